"""COCO's twelve figures for boxes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from caltech_eval.boxes import Bools, Detections, Floats, GroundTruth
from caltech_eval.engine import summaries
from caltech_eval.engine.matching import Kind
from caltech_eval.engine.outcomes import Outcomes, Scene
from caltech_eval.protocols.annotation_zero import ANNOTATION_ZERO, with_void_annotation
from caltech_eval.protocols.metrics import INTEGRATIONS
from caltech_eval.protocols.objects import ObjectRules
from caltech_eval.protocols.rules import Fault, Fraction, Metric, Protocol, need_pixels

# One view of the boxes for each range of areas. Both ends are included.
_SIZES = {"": (0, 1e10), "s": (0, 32**2), "m": (32**2, 96**2), "l": (96**2, 1e10)}
_OVERLAPS = np.linspace(0.5, 0.95, 10)


class CocoRules(ObjectRules, frozen=True, kw_only=True):
    overlap: Fraction | None = None  # type: ignore[assignment]  # None is the usual ten

    def scene(self, truth: GroundTruth, detections: Detections) -> Scene:
        need_pixels(truth, detections)
        scene = ObjectRules.scene(self.changed({"ignore": "counted"}) if self.bug_for_bug else self, truth, detections)
        people, found = scene.truth.xywh, scene.detections.xywh
        in_range = _in_ranges(scene.truth.fields.get("area", people[:, 2] * people[:, 3]))
        kinds = np.where(in_range | (scene.kinds != Kind.COUNTED), scene.kinds, Kind.SPARE)
        return with_void_annotation(replace(scene, kinds=kinds, in_view=_in_ranges(found[:, 2] * found[:, 3])), self)

    def thresholds(self, truth: GroundTruth) -> Floats:
        return self.overlaps[:, None]

    @property
    def overlaps(self) -> Floats:
        return _OVERLAPS if self.overlap is None else np.array([self.overlap])


def _in_ranges(area: Floats) -> Bools:
    return np.array([(area >= low) & (area <= high) for low, high in _SIZES.values()])


def _by_overlap(outcomes: Outcomes, view_and_integration: tuple[int, str]) -> Floats:
    view, integration = view_and_integration
    return np.array([INTEGRATIONS[integration](hits) for hits in outcomes.hits(view)])


def _precision(outcomes: Outcomes, rules: CocoRules, view: int = 0, overlap: float | None = None) -> Floats:
    values = outcomes.remember(_by_overlap, (view, rules.integration))
    values = values if overlap is None else values[rules.overlaps == overlap]
    return values.mean(axis=0) if len(values) else np.full(values.shape[1], np.nan)


def _recall(outcomes: Outcomes, rules: CocoRules, view: int = 0, most: int = 100) -> Floats:
    return np.mean([summaries.recall(hits, most) for hits in outcomes.hits(view)], axis=0)


_BY_SIZE = list(enumerate(_SIZES))[1:]
_FIGURES: dict[str, Callable[[Outcomes, CocoRules], Floats]] = {
    "AP": _precision,
    "AP50": partial(_precision, overlap=0.5),
    "AP75": partial(_precision, overlap=0.75),
    **{f"AP{size}": partial(_precision, view=view) for view, size in _BY_SIZE},
    **{f"AR{most}": partial(_recall, most=most) for most in (1, 10, 100)},
    **{f"AR{size}": partial(_recall, view=view) for view, size in _BY_SIZE},
}
COCO = Protocol(
    "coco",
    "pycocotools",
    CocoRules(crowd="region", ignore="spare", max_detections=100, integration="101-point"),
    (
        *(Metric(key, key, figure) for key, figure in _FIGURES.items()),
        Metric("average_precision", "AP", _precision, shown=False),
    ),
    faults=(
        ANNOTATION_ZERO,
        Fault(
            'it overwrites the field "ignore" with "iscrowd"',
            lambda truth, detections, outcomes: (truth.flag("ignore") & ~truth.flag("crowd")).any(),
        ),
    ),
    variants={"no limit of 100 detections": {"max_detections": None}, "crowds counted": {"crowd": "counted"}},
)
PROTOCOLS = [COCO]
