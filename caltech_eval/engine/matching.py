"""The one greedy matcher.

bbGt('evalRes') runs this loop in each image. So do the other reference programs, with small
differences (`Matching`):

    for detection in detections, from the highest score down:
        for candidates in (counted boxes, ignored boxes):
            box = the free candidate of highest overlap, if that reaches the threshold
            if box:
                match them; the box is no longer free, unless its `Role` allows many matches
                break

The overlap is the IoU or, with an ignore region, the intersection over the detection's area.

The rest is only about speed. `match` gives the same result for a whole data set, in two steps.

1. It lists the overlapping pairs of a detection and a box in the order in which the loop would
   prefer them: by detection, counted boxes before ignored ones, and then by falling IoU. The loop
   is then the same as walking down that list and accepting each pair whose two sides are free.
2. A pair depends only on the previous pair of its detection and the previous pair of its box.
   All pairs that wait for nothing are settled together, in all images. That unblocks the next
   ones, and so on for a few rounds.

COCO runs the loop 40 times: at ten IoU thresholds, for four ranges of area. Each such run is one
bit of a 64-bit integer, so "free", "accepted" and so on are integers, and one pass settles all.
parity_tests/engine/test_matcher.py checks every run against the plain loop.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Floats, Ints
from caltech_eval.engine.iou import Pairs
from caltech_eval.engine.ranking import falling, run_starts, stable_order

MAX_RUNS = 63  # in one pass
ANY_OVERLAP = 1e-37  # an IoU that is above 0 in single precision too


class Role(IntEnum):
    """What a ground-truth box is to the matcher. A match with any but a counted one is ignored."""

    COUNTED = 0
    DIFFICULT = 1  # competes with the counted boxes, and takes any number of detections
    REGION = 2  # second choice, for any number; the overlap is a share of the detection's area
    BYSTANDER = 3  # second choice, for any number; the overlap is the IoU
    SPARE = 4  # the same, for one detection


_FIRST_CHOICE = (Role.COUNTED, Role.DIFFICULT)
_MATCHED_ONLY_ONCE = (Role.COUNTED, Role.SPARE)


class Matching(NamedTuple):
    strict: bool = False  # the IoU must exceed the threshold, not just reach it
    later_wins: bool = True  # of two boxes with equal IoU
    best_only: bool = False  # a detection whose best box is taken may not try its second best
    pair_first: bool = False  # any overlap takes a box; the threshold then judges the pair


def run_bit(area_range: int, threshold: int, threshold_count: int) -> int:
    """The bit that stands for the run of one area range at one IoU threshold."""
    return 1 << (area_range * threshold_count + threshold)


def runs_where(is_set: Bools, threshold_count: int) -> Ints:
    """For each box, the bits of all the runs of the area ranges (rows) in which it is set."""
    runs = np.zeros(is_set.shape[1], dtype=np.int64)
    for area_range, row in enumerate(is_set):
        bits = sum(run_bit(area_range, level, threshold_count) for level in range(threshold_count))
        runs += row * bits
    return runs


def match(pairs: Pairs, roles: Ints, thresholds: Floats, matching: Matching) -> tuple[Ints, Ints]:
    """The indices of the accepted pairs, by detection, and the runs in which each is accepted.

    The detections must be numbered in the order of the loop. `roles` has a row for each area
    range, `thresholds` has a row for each IoU threshold, and both have a column for each box.
    """
    if matching.pair_first:
        return _pair_and_then_judge(pairs, roles, thresholds, matching)
    passing_runs = _passing_runs(pairs, len(roles), thresholds, matching.strict)
    first_choice_runs = runs_where(_is_among(roles, _FIRST_CHOICE), len(thresholds))[pairs.box]
    as_first = passing_runs & first_choice_runs
    as_second = passing_runs & ~first_choice_runs

    box_order = roles.shape[1] - pairs.box if matching.later_wins else pairs.box
    by_preference = stable_order(pairs.detection, *falling(pairs.iou), box_order)
    first = by_preference[as_first[by_preference] != 0]
    second = by_preference[as_second[by_preference] != 0]
    if matching.best_only:
        first = first[run_starts(pairs.detection[first])]

    # A box may be counted in one area range and ignored in another, so a pair may come twice.
    tried = np.concatenate([first, second])
    runs = np.concatenate([as_first[first], as_second[second]])
    in_turn = stable_order(pairs.detection[tried])
    tried = tried[in_turn]
    once_runs = runs_where(_is_among(roles, _MATCHED_ONLY_ONCE), len(thresholds))
    accepted_runs = _settle(pairs.detection[tried], pairs.box[tried], runs[in_turn], once_runs)
    accepted = np.flatnonzero(accepted_runs)
    return tried[accepted], accepted_runs[accepted]


def _is_among(roles: Ints, two: tuple[Role, Role]) -> Bools:
    return (roles == int(two[0])) | (roles == int(two[1]))


def _pair_and_then_judge(
    pairs: Pairs, roles: Ints, thresholds: Floats, matching: Matching
) -> tuple[Ints, Ints]:
    """A pair below the threshold is no match, but it has used up its box."""
    at_any_overlap = np.full(thresholds.shape, ANY_OVERLAP)
    paired, runs = match(pairs, roles, at_any_overlap, matching._replace(pair_first=False))
    chosen = pairs.take(paired)
    chosen = chosen._replace(iou=chosen.iou.astype(np.float64))  # MATLAB stores them as doubles
    runs &= _passing_runs(chosen, len(roles), thresholds, matching.strict)
    return paired[runs != 0], runs[runs != 0]


def _passing_runs(pairs: Pairs, range_count: int, thresholds: Floats, strict: bool) -> Ints:
    """For each pair, the runs whose threshold its IoU passes."""
    passes = np.greater if strict else np.greater_equal
    runs = np.zeros(len(pairs.box), dtype=np.int64)
    for level, threshold in enumerate(thresholds.astype(pairs.iou.dtype, copy=False)):
        bits = sum(run_bit(area_range, level, len(thresholds)) for area_range in range(range_count))
        runs += passes(pairs.iou, threshold[pairs.box]) * bits
    return runs


def _settle(detection: Ints, box: Ints, runs: Ints, once_runs: Ints) -> Ints:
    """For each pair, the runs in which no earlier pair has taken its detection or its box."""
    count = len(detection)
    no_pair = count  # stands for "there is no next pair"
    is_first_of_detection = run_starts(detection)
    detection = np.cumsum(is_first_of_detection) - 1
    is_last_of_detection = np.roll(is_first_of_detection, -1)
    next_of_detection = np.where(is_last_of_detection, no_pair, np.arange(1, count + 1))

    # The pairs of a box that takes any number of detections need not wait for one another.
    by_box = stable_order(box)
    followers = np.flatnonzero(~run_starts(box[by_box]) & (once_runs[box[by_box]] != 0))
    next_of_box = np.full(count, no_pair)
    next_of_box[by_box[followers - 1]] = by_box[followers]

    waiting_for = np.append(~is_first_of_detection, -1).astype(np.int64)  # no_pair is never ready
    waiting_for[by_box[followers]] += 1

    accepted_runs = np.zeros_like(runs)
    detection_taken = np.zeros_like(runs)
    box_taken = np.zeros_like(once_runs)
    ready = np.flatnonzero(waiting_for == 0)
    while len(ready):
        ready_detection = detection[ready]
        ready_box = box[ready]
        accepted = runs[ready] & ~(detection_taken[ready_detection] | box_taken[ready_box])
        accepted_runs[ready] = accepted
        detection_taken[ready_detection] |= accepted
        box_taken[ready_box] |= accepted & once_runs[ready_box]

        released = []
        for following in (next_of_detection[ready], next_of_box[ready]):
            waiting_for[following] -= 1
            released.append(following[waiting_for[following] == 0])
        ready = np.sort(np.concatenate(released))  # in order, for the processor's cache
    return accepted_runs
