"""CrowdHuman, as CrowdDet's toolkits score it: miss rate, AP and the Jaccard index.

Every person counts, whatever their size, unless they are flagged. All boxes are clipped to the
image. Matching is Caltech's, but the IoU must exceed 0.5, and of equal IoUs the earlier box wins.
The Jaccard index pairs the boxes anew, for the greatest total IoU.
"""

from dataclasses import replace
from functools import lru_cache
from math import inf
from typing import Literal

import numpy as np

from caltech_eval.boxes import B, Bools, Detections, Floats, GroundTruth
from caltech_eval.engine.assignment import assignment_counts
from caltech_eval.engine.curves import ratio
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.errors import InputError
from caltech_eval.messages import option, setting
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.benchmark import Benchmark, DataSet, Edition, Leaderboard
from caltech_eval.scoring.metrics import AVERAGE_PRECISION, MISS_RATE, MISS_RATE_4, RECALL
from caltech_eval.scoring.people import PeopleRules
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Metric, Protocol

Body = Literal["full", "visible", "head"]
_SCORE_THRESHOLDS = 0.1 * np.arange(10)  # of the Jaccard index
_JACCARD_EPSILON = 1e-6


class CrowdHumanRules(PeopleRules, frozen=True, kw_only=True):
    body: Body = "full"
    clip: bool = True  # to the image, after the steps
    jaccard: bool = True  # it takes longer than all the rest

    def prepare(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
        truth, detections = super().prepare(truth, detections)
        return clip_to_images(truth, detections) if self.clip else (truth, detections)


def choose_body(truth: GroundTruth, *, body: Body) -> GroundTruth:
    """Each person has three boxes."""
    if body == "full":
        return truth
    column = truth.visible_box if body == "visible" else truth.head_box
    box = steps.need_column(truth, column, f"{body} box", option("subset", "full"))
    if body == "head":
        truth = replace(truth, ignore=truth.flag("ignore", "head_ignore"))
    return truth.with_xywh(box.reshape(-1, 4))


def clip_to_images(truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
    """Image.clip_all_boader. The sizes are in the file of detections."""
    sizes = truth.images.with_sizes(detections.images.sizes).sizes
    if np.isnan(sizes[detections.image]).any():
        raise InputError(
            "CrowdHuman clips boxes to their image, and neither file gives the images' sizes. "
            f"Give {option('pictures')} or {option('image_size')}, or {setting('clip', False)}."
        )
    greatest = np.hstack([sizes - 1, sizes])

    def clipped(boxes: B) -> B:
        return boxes.with_corners(np.fmin(np.maximum(boxes.xyxy, 0), greatest[boxes.image]))

    return clipped(truth), clipped(detections)


GROUND_TRUTH = (
    Step(choose_body),  # Image.load_gt_boxes
    Step(steps.keep_labels, ignored_labels=None),  # any tag but `person` is an ignore region
    Step(steps.ignore_flagged),
)
DETECTIONS = (Step(steps.keep_people),)
RULES = CrowdHumanRules.of(
    GROUND_TRUTH,
    DETECTIONS,
    # Image.compare_caltech
    strict=True,
    later_wins=False,
    union_epsilon=1e-6,
    # Database.eval_MR: the FPPI values have four decimals, and the miss rate is taken at the
    # first point at or above each.
    references="crowdhuman",
    on_arrival=True,
    # Database.eval_AP
    integration="trapezoids",
)


@lru_cache(maxsize=2)  # a paired bootstrap asks for the same two again and again
def _jaccard_by_image(given: MatchInput, iou: float) -> tuple[Floats, Bools]:
    pairs, detections, people = assignment_counts(given, iou, _SCORE_THRESHOLDS)
    index = pairs / (people + detections - pairs + _JACCARD_EPSILON)
    return index, people + detections > 0


def jaccard_indices(outcomes: Outcomes, rules: CrowdHumanRules) -> Floats:
    """At each score threshold, the mean over the images that hold anything."""
    index, holds_anything = _jaccard_by_image(outcomes.given, rules.overlap)
    weights = outcomes.image_weights
    return ratio((index * weights).sum(axis=1), (holds_anything * weights).sum(axis=1))


def _best_jaccard_index(outcomes: Outcomes, rules: CrowdHumanRules) -> float:
    if not rules.jaccard:
        return np.nan
    return float(np.fmax.reduce(jaccard_indices(outcomes, rules)))


JACCARD_INDEX = Metric(
    "jaccard_index",
    "JI",
    of_classes=None,
    overall=_best_jaccard_index,
    meaning="the Jaccard index, at the best of ten score thresholds",
    reads=(),
)

CROWDHUMAN = Protocol(
    name="crowdhuman",
    reference="CrowdDet's evaluation toolkits",
    rules=RULES,
    metrics=(MISS_RATE, MISS_RATE_4, AVERAGE_PRECISION, JACCARD_INDEX, RECALL),
    subsets={"full": {"body": "full"}, "visible": {"body": "visible"}, "head": {"body": "head"}},
    siblings=("citypersons", "generic"),
    variants={
        "boxes not clipped to the image": {"clip": False},
        "Caltech's reference points and sampling": {"references": "exact", "on_arrival": False},
        "an IoU of exactly 0.5 accepted": {"strict": False, "union_epsilon": 0},
        "union used for ignored boxes": {"ignored_by_union": True},
        "only people at least 50 pixels tall": {"height": (50, inf), "expansion": 1.25},
    },
    nan_scores=None,
)

BENCHMARK = Benchmark(
    protocols=(CROWDHUMAN,),
    datasets=(DataSet(name="CrowdHuman", protocol="crowdhuman", own_formats=("odgt",)),),
    leaderboards=(
        Leaderboard(
            edition=Edition("crowdhuman", "val", "crowdhuman"),
            protocols=("crowdhuman",),
            usual_for=("crowdhuman",),
            images=4370,
        ),
    ),
)
