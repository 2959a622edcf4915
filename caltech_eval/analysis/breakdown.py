"""Where a detector's errors are, and what each kind costs."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from caltech_eval.analysis.operating_points import OperatingPoint, at_best_f1, at_fppi
from caltech_eval.boxes import Bools, Floats, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.images import video_name
from caltech_eval.engine.curves import Curve
from caltech_eval.engine.outcomes import IGNORED, MATCHED, UNMATCHED
from caltech_eval.engine.ranking import falling, stable_order
from caltech_eval.scoring.result import Result

KINDS = ("background", "poor localisation", "duplicate")
BACKGROUND, POOR_LOCALISATION, DUPLICATE = range(len(KINDS))
NOT_FALSE = -1
NEAR_IOU = 0.1  # the least at which a false positive is about an object at all

_FPPIS = (0.1, 1)
_HEIGHTS = (0, 30, 50, 80, 120, 200, inf)
_VISIBILITIES = (0, 0.35, 0.65, 0.9, inf)
_WORST_SHOWN = 8


class FalsePositives(NamedTuple):
    kind: str
    number: int
    if_removed: float  # the score without this kind


class Group(NamedTuple):
    name: str
    counted: int
    missed: int
    false_positives: int = 0


@dataclass(frozen=True)
class Breakdown:
    thresholds: dict[str, OperatingPoint]  # the counts below are at the last of these
    false_positives: list[FalsePositives]
    by_height: list[Group]
    by_visibility: list[Group]
    worst: list[Group]  # videos, or else images
    false_rows: Ints  # of result.detections, from the highest score down
    missed_rows: Ints  # of result.truth, the tallest first


def break_down(result: Result, metric: str | None = None) -> Breakdown:
    """Sort a detector's errors by kind, by height, by visibility and by video.

    Errors are counted at the score threshold for one false positive per image or, where the
    metric is a precision, for the best F1.

    Parameters
    ----------
    result : Result
    metric : str, optional
        The score in which the cost of each kind of false positive is given.

    Returns
    -------
    Breakdown
        With `thresholds`, `false_positives`, `by_height`, `by_visibility` and `worst`.

    Examples
    --------
    >>> [errors.kind for errors in ce.break_down(result).false_positives]
    ['background', 'poor localisation', 'duplicate']
    """
    outcomes = result.outcomes
    truth = result.truth
    score = result.detections.score
    ranked = stable_order(*falling(score))
    ranked = ranked[outcomes.detection_outcome[ranked] != IGNORED]
    thresholds = _thresholds(result, ranked, metric)
    is_kept = score >= list(thresholds.values())[-1].score

    kinds = false_positive_kinds(result)
    false_rows = ranked[is_kept[ranked] & (kinds[ranked] != NOT_FALSE)]
    false_positives = []
    for code, kind in enumerate(KINDS):
        without = replace(result, outcomes=outcomes.without(kinds == code))
        number = int(np.count_nonzero(kinds[false_rows] == code))
        false_positives.append(FalsePositives(kind, number, without.value(metric)))

    counted = outcomes.counted
    is_found = outcomes.found_by != NOT_FOUND
    is_found[is_found] = is_kept[outcomes.found_by[is_found]]
    missed = counted & ~is_found
    height = truth.xywh[:, 3]
    tallest_first = stable_order(*falling(height))
    by_height = []
    if not truth.relative:
        by_height = _bins(height, _HEIGHTS, "g", counted, missed)
    by_visibility = []
    if truth.visibility is not None:
        by_visibility = _bins(truth.visibility, _VISIBILITIES, ".0%", counted, missed)
    return Breakdown(
        thresholds=thresholds,
        false_positives=false_positives,
        by_height=by_height,
        by_visibility=by_visibility,
        worst=_worst(result, missed, false_rows),
        false_rows=false_rows,
        missed_rows=tallest_first[missed[tallest_first]],
    )


def _thresholds(result: Result, ranked: Ints, metric: str | None) -> dict[str, OperatingPoint]:
    """On one curve for all the classes."""
    is_true = result.outcomes.detection_outcome[ranked] == MATCHED
    counts = result.counts
    curve = Curve.of(result.detections.score[ranked], is_true, counts.counted, counts.images)
    thresholds = {f"{fppi:g} FPPI": at_fppi(curve, fppi) for fppi in _FPPIS}
    if not result.metric(metric).lower_is_better:
        thresholds["the best F1"] = at_best_f1(curve)
    return thresholds


def false_positive_kinds(result: Result) -> Ints:
    """For each detection, its place in KINDS, or NOT_FALSE."""
    outcomes = result.outcomes
    is_false = outcomes.detection_outcome == UNMATCHED
    least_iou = float(outcomes.needed_iou.min(initial=NEAR_IOU))
    pairs = outcomes.overlaps(np.flatnonzero(is_false), least_iou)
    pairs = pairs.take(outcomes.counted[pairs.box])
    needed = outcomes.needed_iou[pairs.box]
    would_match = pairs.iou > needed if result.rules.strict else pairs.iou >= needed

    kinds = np.where(is_false, BACKGROUND, NOT_FALSE)
    kinds[pairs.detection] = POOR_LOCALISATION
    kinds[pairs.detection[would_match]] = DUPLICATE
    return kinds


def _bins(
    values: Floats, edges: tuple[float, ...], number_format: str, counted: Bools, missed: Bools
) -> list[Group]:
    groups = []
    for low, high in pairwise(edges):
        inside = counted & (values >= low)
        name = f"{low:{number_format}} or more"
        if high != inf:
            inside &= values < high
            name = f"{low:{number_format}} to {high:{number_format}}"
        if inside.any():
            groups.append(Group(name, int(inside.sum()), int((inside & missed).sum())))
    return groups


def _worst(result: Result, missed: Bools, false_rows: Ints) -> list[Group]:
    images = result.truth.images
    names = list(images.names)
    group_of_image = np.arange(len(images))
    if images.frames is not None:
        videos, group_of_image = np.unique(images.frames.video, return_inverse=True)
        names = [video_name(video) for video in videos]

    def per_group(image: Ints) -> list[int]:
        return np.bincount(group_of_image[image], minlength=len(names)).tolist()

    counted_boxes = per_group(result.truth.image[result.outcomes.counted])
    misses = per_group(result.truth.image[missed])
    false_positives = per_group(result.detections.image[false_rows])
    groups = list(map(Group, names, counted_boxes, misses, false_positives))
    groups.sort(key=lambda group: (-group.missed, -group.false_positives))
    return [group for group in groups[:_WORST_SHOWN] if group.missed or group.false_positives]
