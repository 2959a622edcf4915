"""KAIST multispectral, which has two official programs: the MATLAB devkit and a Python script."""

from dataclasses import replace
from math import inf
from typing import Literal

import numpy as np

from caltech_eval.boxes import Bools, Detections, GroundTruth
from caltech_eval.engine.matching import Kind
from caltech_eval.engine.outcomes import Outcomes, Scene
from caltech_eval.errors import InputError
from caltech_eval.formats.image_lists import NIGHT_VIDEOS
from caltech_eval.protocols.annotation_zero import ANNOTATION_ZERO, with_void_annotation
from caltech_eval.protocols.caltech import rewritten
from caltech_eval.protocols.metrics import MISS_RATE, MISS_RATE_4
from caltech_eval.protocols.people import VARIANTS, PeopleRules, need_field, with_boxes
from caltech_eval.protocols.rules import Fault, Protocol, Settings

_EVERY_LEVEL = (0, 1, 2)


class KaistRules(PeopleRules, frozen=True, kw_only=True):
    occlusion: tuple[int, ...] = _EVERY_LEVEL
    time_of_day: Literal["all", "day", "night"] = "all"

    def scene(self, truth: GroundTruth, detections: Detections) -> Scene:
        if self.time_of_day != "all":
            if truth.images.frames is None:
                raise InputError("Day and night are told by image names such as set06/V000/I00019, which these lack.")
            chosen = (truth.images.frames.video >= NIGHT_VIDEOS) == (self.time_of_day == "night")
            truth, detections = truth.on_images(chosen), detections.on_images(chosen)
        if not detections.out_of_scope.isdisjoint(truth.images.names):
            half = "night" if detections.name.lower().endswith("night") else "day"
            raise InputError(f"By its name, {detections.name} covers only the {half}. Give --subset Reasonable-{half}.")
        return super().scene(truth, detections)

    def qualifies(self, truth: GroundTruth) -> Bools:
        if self.occlusion == _EVERY_LEVEL:
            return super().qualifies(truth)
        level = need_field(truth, "occluded", "occlusion level", "--set occlusion=0,1,2")
        return super().qualifies(truth) & np.isin(level, self.occlusion)

    def candidates(self, detections: Detections) -> Detections:
        if detections.format == "kaist":  # the devkit moves per-image results to 1-based pixels, through a text file
            box = rewritten(detections.xywh + [1, 1, 0, 0], ".4f")
            detections = replace(with_boxes(detections, box), score=rewritten(detections.score, ".8f"))
        return super().candidates(detections)


class KaistPythonRules(KaistRules, frozen=True, kw_only=True):
    def scene(self, truth: GroundTruth, detections: Detections) -> Scene:
        if self.bug_for_bug:
            truth = truth.take(np.isin(truth.image, detections.image))
        return with_void_annotation(super().scene(truth, detections), self)


def _has_unseen_people(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> object:
    scene = outcomes.scene
    return not np.isin(scene.truth.image[scene.kinds[0] == Kind.COUNTED], scene.detections.image).all()


def _setup(low: float, high: float, *occlusion: int) -> Settings:
    return {"height": (low, high), "occlusion": occlusion}


def _by_time_of_day(name: str, setup: Settings) -> dict[str, Settings]:
    return {f"{name}-{time}": {**setup, "time_of_day": time} for time in ("all", "day", "night")}


_SUBSETS = {
    **_by_time_of_day("Reasonable", _setup(55, inf, 0, 1)),
    "Scale=near": _setup(115, inf, 0),
    "Scale=medium": _setup(45, 115, 0),
    "Scale=far": _setup(1, 45, 0),
    **{f"Occ={name}": _setup(1, inf, level) for level, name in enumerate(["none", "partial", "heavy"])},
    "Reasonable_small": _setup(50, 75, 0, 1),
    "Reasonable_occ=heavy": _setup(50, inf, 2),
    "All": _setup(20, inf, *_EVERY_LEVEL),
    **_by_time_of_day("All(h>=1)", _setup(1, inf, *_EVERY_LEVEL)),
}
_SHARED: Settings = {"ignored_labels": ("people", "person?", "cyclist"), "border": (5, 5, 635, 507)}

DEVKIT = Protocol(
    "kaist",
    "the KAIST MATLAB devkit",
    KaistRules(round_truth=True, floor=1e-10).changed(_SHARED),
    (MISS_RATE, MISS_RATE_4._replace(shown=False)),
    _SUBSETS,
    siblings=("kaist-python",),
    variants=VARIANTS,
)
SCRIPT = replace(
    DEVKIT,
    name="kaist-python",
    reference="KAIST's Python evaluation_script",
    rules=KaistPythonRules(references="rounded").changed(_SHARED),
    faults=(Fault("it drops the people in images without detections", _has_unseen_people), ANNOTATION_ZERO),
    siblings=("kaist",),
)
PROTOCOLS = [DEVKIT, SCRIPT]
