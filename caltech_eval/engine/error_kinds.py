"""Why a detection is false, and what each box lies on.

The kinds are TIDE's (Bolya et al., 2020), tested in its order. A false positive that has an IoU of
0.1 or more with a counted box of its class, but too little to match, is poorly localised.
Otherwise, one that would match a box of another class has the wrong class, and one that would match
a box that is taken is a duplicate. The rest is background.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Floats, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine.iou import Geometry, Grouped, Pairs, pairs_in_parts
from caltech_eval.engine.matching import ANY_OVERLAP
from caltech_eval.engine.outcomes import UNMATCHED, Outcomes
from caltech_eval.engine.ranking import stable_order

KINDS = ("background", "poor localisation", "duplicate", "wrong class")
BACKGROUND, POOR_LOCALISATION, DUPLICATE, WRONG_CLASS = range(len(KINDS))
NOT_FALSE = -1
NEAR_IOU = 0.1


def pairs_of_any_class(
    first: Boxes, chosen: Bools, second: Boxes, least_iou: float, geometry: Geometry
) -> Iterator[Pairs]:
    """Some of the first boxes with the second boxes of their image. Both sides are rows."""
    rows = np.flatnonzero(chosen)
    rows = rows[stable_order(first.image[rows])]
    listed = Grouped(first, first.image[rows], rows)
    for pairs in pairs_in_parts(listed, Grouped(second, second.image), least_iou, geometry):
        yield pairs._replace(detection=rows[pairs.detection])


def false_positive_kinds(outcomes: Outcomes, strict: bool) -> Ints:
    """For each detection, its place in KINDS, or NOT_FALSE. `strict` is as in `Matching`."""
    truth = outcomes.truth
    detections = outcomes.detections
    is_false = outcomes.detection_outcome == UNMATCHED
    is_near, fits_own_class, fits_other_class = np.zeros((3, len(detections)), dtype=bool)
    counted = outcomes.counted
    least_iou = float(outcomes.needed_iou.min(initial=NEAR_IOU))
    geometry = outcomes.given.geometry
    for pairs in pairs_of_any_class(detections, is_false, truth, least_iou, geometry):
        pairs = pairs.take(counted[pairs.box])
        needed = outcomes.needed_iou[pairs.box]
        would_match = pairs.iou > needed if strict else pairs.iou >= needed
        is_own_class = detections.label[pairs.detection] == truth.label[pairs.box]
        is_near[pairs.detection[is_own_class]] = True
        fits_own_class[pairs.detection[is_own_class & would_match]] = True
        fits_other_class[pairs.detection[~is_own_class & would_match]] = True

    tests = [~is_false, is_near & ~fits_own_class, fits_other_class, fits_own_class]
    return np.select(tests, [NOT_FALSE, POOR_LOCALISATION, WRONG_CLASS, DUPLICATE], BACKGROUND)


class Nearest(NamedTuple):
    """For each box, its best IoU with a box of the other side, and that box's row."""

    iou: Floats
    row: Ints

    @classmethod
    def none(cls, count: int) -> "Nearest":
        return cls(np.zeros(count), np.full(count, NOT_FOUND))

    def improve(self, own: Ints, other: Ints, iou: Floats) -> None:
        np.maximum.at(self.iou, own, iou)
        is_best = iou == self.iou[own]
        self.row[own[is_best]] = other[is_best]


def nearest_boxes(outcomes: Outcomes, is_kept: Bools) -> tuple[Nearest, Nearest]:
    """Of the ground truth among the kept detections, and of those among the ground truth."""
    truth = outcomes.truth
    detections = outcomes.detections
    of_truth = Nearest.none(len(truth))
    of_detections = Nearest.none(len(detections))
    geometry = outcomes.given.geometry
    for pairs in pairs_of_any_class(detections, is_kept, truth, ANY_OVERLAP, geometry):
        of_truth.improve(pairs.box, pairs.detection, pairs.iou)
        of_detections.improve(pairs.detection, pairs.box, pairs.iou)
    return of_truth, of_detections
