"""COCO's twelve scores for boxes, as pycocotools' COCOeval gives them.

The 100 best detections of each image and class are matched as in Caltech, at ten IoU thresholds.
A crowd is an ignore region. That is repeated for small, medium and large objects: a box of
another size is then ignored, and so is a detection of another size that matches nothing.
AP is the mean of the precision envelope at 101 recalls, over the thresholds and the classes.
"""

from dataclasses import dataclass, replace
from math import inf
from typing import Annotated

import msgspec
import numpy as np

from caltech_eval.boxes import Bools, Detections, Floats, GroundTruth
from caltech_eval.engine import summaries
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.matching import Role
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.messages import listed
from caltech_eval.scoring import annotation_ids
from caltech_eval.scoring.benchmark import Benchmark
from caltech_eval.scoring.metrics import INTEGRATIONS, integrate
from caltech_eval.scoring.object_rules import ObjectRules
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Fault, Metric, Protocol
from caltech_eval.scoring.rules import Fraction, need_pixels

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)  # Params.iouThrs
# Params.areaRng, in square pixels. Both ends are included.
AREA_RANGES = {
    "all": (0, 1e10),
    "small": (0, 32**2),
    "medium": (32**2, 96**2),
    "large": (96**2, 1e10),
}

Thresholds = Annotated[tuple[Fraction, ...], msgspec.Meta(min_length=1)]


class CocoRules(ObjectRules, frozen=True, kw_only=True):
    overlap: Fraction | Thresholds | None = None  # type: ignore[assignment]  # None: the usual ten

    @property
    def iou_thresholds(self) -> Floats:
        return IOU_THRESHOLDS if self.overlap is None else np.atleast_1d(self.overlap)

    def idle_settings(self) -> dict[str, str]:
        return {"class_overlaps": "all classes have the same IoU thresholds"}

    def thresholds(self, truth: GroundTruth) -> Floats:
        return self.iou_thresholds[:, None]

    def match_input(self, truth: GroundTruth, detections: Detections) -> MatchInput:
        """evaluateImg: one run for each range of area."""
        given = super().match_input(truth, detections)
        truth_area = _box_area(given.truth.xywh) if given.truth.area is None else given.truth.area
        is_other_size = given.counted & ~_in_area_ranges(truth_area)
        return replace(
            given,
            roles=np.where(is_other_size, Role.SPARE, given.roles),
            in_range=_in_area_ranges(_box_area(given.detections.xywh)),
        )


def _box_area(xywh: Floats) -> Floats:
    return xywh[:, 2] * xywh[:, 3]


def _in_area_ranges(area: Floats) -> Bools:
    return np.array([(area >= least) & (area <= most) for least, most in AREA_RANGES.values()])


def overwrite_ignore(truth: GroundTruth, *, bug_for_bug: bool) -> GroundTruth:
    """A fault of _prepare: it reads the key `ignore`, and then replaces it with `iscrowd`."""
    return replace(truth, ignore=None) if bug_for_bug else truth


def _has_ignored_boxes(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> bool:
    return bool((truth.flag("ignore") & ~truth.flag("crowd")).any())


RULES = CocoRules.of(
    both=(Step(need_pixels), Step(annotation_ids.confuse_repeated_ids)),
    ground_truth=(Step(overwrite_ignore), Step(annotation_ids.forget_annotation_zero)),
    crowd="region",
    ignore="spare",  # as a box of another size
    max_detections=100,
    integration="101-point",
)

# ---- summarize


def _precision_by_threshold(outcomes: Outcomes, area: str, integration: str) -> Floats:
    by_threshold = outcomes.true_positives_by_threshold(list(AREA_RANGES).index(area))
    return np.array([integrate(found, integration) for found in by_threshold])


def _describe_thresholds(thresholds: Floats) -> str:
    if np.array_equal(thresholds, IOU_THRESHOLDS):
        return "IoU 0.5 to 0.95"
    return f"IoU {listed((f'{value:g}' for value in thresholds), 20)}"


@dataclass(frozen=True)
class AveragePrecision:
    area: str = "all"
    iou: float | None = None  # otherwise the mean over all the thresholds

    def __call__(self, outcomes: Outcomes, rules: CocoRules) -> Floats:
        values = outcomes.remember(_precision_by_threshold, self.area, rules.integration)
        if self.iou is not None:
            values = values[np.isclose(rules.iou_thresholds, self.iou)]
        return values.mean(axis=0) if len(values) else np.full(values.shape[1], np.nan)

    def describe(self, rules: CocoRules) -> str:
        thresholds = rules.iou_thresholds if self.iou is None else np.array([self.iou])
        of_size = "" if self.area == "all" else f" of {self.area} objects"
        return (
            f"average precision{of_size} at {_describe_thresholds(thresholds)}, "
            f"{INTEGRATIONS[rules.integration]}"
        )


@dataclass(frozen=True)
class AverageRecall:
    area: str = "all"
    max_detections: float = inf  # otherwise as many as the setting max_detections keeps

    def __call__(self, outcomes: Outcomes, rules: CocoRules) -> Floats:
        by_threshold = outcomes.true_positives_by_threshold(list(AREA_RANGES).index(self.area))
        return np.mean(
            [summaries.recall(found, self.max_detections) for found in by_threshold], axis=0
        )

    def describe(self, rules: CocoRules) -> str:
        at = _describe_thresholds(rules.iou_thresholds)
        if self.area == "all":
            return f"average recall at {at}, with {self.max_detections:g} per image and class"
        return f"average recall of {self.area} objects at {at}"


@dataclass(frozen=True)
class _Explanation:
    """Unlike a bound method, this equals its copy, and so the protocol does."""

    score: AveragePrecision | AverageRecall

    def __call__(self, rules: CocoRules) -> str:
        return self.score.describe(rules)


_SCORES: dict[str, AveragePrecision | AverageRecall] = {
    "AP": AveragePrecision(),
    "AP50": AveragePrecision(iou=0.5),
    "AP75": AveragePrecision(iou=0.75),
    "APs": AveragePrecision("small"),
    "APm": AveragePrecision("medium"),
    "APl": AveragePrecision("large"),
    "AR1": AverageRecall(max_detections=1),
    "AR10": AverageRecall(max_detections=10),
    "AR100": AverageRecall(max_detections=100),
    "ARs": AverageRecall("small"),
    "ARm": AverageRecall("medium"),
    "ARl": AverageRecall("large"),
}
_METRICS = tuple(
    Metric(key, key, score, meaning=_Explanation(score), reads=("integration",))
    for key, score in _SCORES.items()
)

COCO = Protocol(
    name="coco",
    reference="pycocotools",
    rules=RULES,
    metrics=(*_METRICS, _METRICS[0]._replace(key="average_precision", shown=False)),
    faults=(
        annotation_ids.ANNOTATION_ZERO,
        annotation_ids.REPEATED_IDS,
        Fault('it overwrites the key "ignore" with "iscrowd"', _has_ignored_boxes),
    ),
    variants={
        "no limit of 100 detections": {"max_detections": None},
        "crowds counted": {"crowd": "counted"},
    },
    siblings=("ultralytics", "yolov5"),
    nan_scores="last",
    curve_metric="AP50",
)

BENCHMARK = Benchmark(protocols=(COCO,))
