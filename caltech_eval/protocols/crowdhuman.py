"""CrowdHuman: miss rate, AP and the Jaccard index, on full, visible or head boxes."""

from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np

from caltech_eval.boxes import B, Detections, Floats, GroundTruth
from caltech_eval.engine.assignment import assignment_counts
from caltech_eval.engine.curves import ratio
from caltech_eval.engine.outcomes import Outcomes, Scene
from caltech_eval.errors import InputError
from caltech_eval.protocols.metrics import AVERAGE_PRECISION, MISS_RATE, MISS_RATE_4
from caltech_eval.protocols.people import PeopleRules, need_field, with_boxes
from caltech_eval.protocols.rules import Metric, Protocol, Settings

_SCORE_THRESHOLDS = 0.1 * np.arange(10)


class CrowdHumanRules(PeopleRules, frozen=True, kw_only=True):
    body: Literal["full", "visible", "head"] = "full"
    clip: bool = True
    jaccard: bool = True  # it takes longer than all the rest

    def scene(self, truth: GroundTruth, detections: Detections) -> Scene:
        if self.body != "full":
            box = need_field(truth, f"{self.body}_box", f"{self.body} box", "--subset full").reshape(-1, 4)
            ignore = truth.flag("ignore", "head_ignore") if self.body == "head" else truth.flag("ignore")
            truth = replace(with_boxes(truth, box), fields={**truth.fields, "ignore": ignore})
        scene, sizes = super().scene(truth, detections), truth.images.with_sizes(detections.images.sizes).sizes
        if not self.clip:
            return scene
        if np.isnan(sizes[scene.detections.image]).any():
            raise InputError(
                "CrowdHuman clips boxes to their image, and neither file gives the images' sizes. "
                "Give --images FOLDER or --image-size WIDTH HEIGHT, or --set clip=false."
            )
        return replace(scene, truth=_clipped(scene.truth, sizes), detections=_clipped(scene.detections, sizes))


def _clipped(boxes: B, sizes: Floats) -> B:
    last = np.hstack([sizes - 1, sizes])[boxes.image]
    return replace(boxes, box=np.fmin(np.maximum(boxes.xyxy, 0), last), convention="xyxy")


@lru_cache(maxsize=2)  # a paired bootstrap reweights two scenes again and again
def _jaccard_by_image(scene: Scene, overlap: float) -> tuple[Floats, Floats]:
    matched, detections, people = assignment_counts(scene, overlap, _SCORE_THRESHOLDS)
    return matched / (people + detections - matched + 1e-6), people + detections > 0


def jaccard_indices(outcomes: Outcomes, rules: CrowdHumanRules) -> Floats:
    """At each score threshold, the mean over the images that hold anything."""
    index, occupied = _jaccard_by_image(outcomes.scene, rules.overlap)
    weights = np.ones(index.shape[1]) if outcomes.weights is None else outcomes.weights
    return ratio((index * weights).sum(axis=1), (occupied * weights).sum(axis=1))


def _jaccard_index(outcomes: Outcomes, rules: CrowdHumanRules) -> float:
    return float(np.fmax.reduce(jaccard_indices(outcomes, rules))) if rules.jaccard else np.nan


_VARIANTS: dict[str, Settings] = {
    "boxes not clipped to the image": {"clip": False},
    "Caltech's reference points and sampling": {"references": "exact", "on_arrival": False},
    "an overlap of exactly 0.5 accepted": {"strict": False, "union_epsilon": 0},
    "union used for ignored boxes": {"ignored_by_union": True},
    "only people at least 50 pixels tall": {"height": (50, np.inf), "expansion": 1.25},
}
CROWDHUMAN = Protocol(
    "crowdhuman",
    "CrowdDet's evaluation toolkits",
    CrowdHumanRules(
        ignored_labels=None,
        strict=True,
        later_wins=False,
        union_epsilon=1e-6,
        references="crowdhuman",
        on_arrival=True,
        integration="trapezoids",
    ),
    (MISS_RATE, MISS_RATE_4, AVERAGE_PRECISION, Metric("jaccard_index", "JI", None, _jaccard_index)),
    {body: {"body": body} for body in ("full", "visible", "head")},
    siblings=("citypersons", "generic"),
    variants=_VARIANTS,
)
PROTOCOLS = [CROWDHUMAN]
