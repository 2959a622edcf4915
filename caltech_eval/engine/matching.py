"""The one greedy matcher.

Every reference program visits an image's detections from the best score down, and gives each the box that it prefers
among those still free. That equals walking the overlapping pairs in order of (detection, preference) and accepting a
pair when both its sides are free. A pair waits only for the one before it with the same detection and the one before
it with the same box, so the pairs that wait for nothing are settled together, in rounds, across all images.

A protocol may ask for several matchings of the same boxes: one per overlap threshold and per view, which is a way to
mark boxes as counted or not. Each is a lane, one bit of a 64-bit word, and all lanes are settled at once.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Array, Bools, Ints
from caltech_eval.engine.overlap import Pairs
from caltech_eval.engine.ranking import falling, run_starts, stable_order


class Kind(IntEnum):
    """What an annotation is to the matcher. A detection on any but a counted one is ignored."""

    COUNTED = 0
    DIFFICULT = 1  # competes with counted boxes, and absorbs any number of detections
    REGION = 2  # a fallback for any number, measured against the detection's own area
    BYSTANDER = 3  # a fallback for any number, measured against the union
    SPARE = 4  # a fallback for one, measured against the union


_FIRST_CHOICE = (Kind.COUNTED, Kind.DIFFICULT)
_USED_UP = (Kind.COUNTED, Kind.SPARE)


class Matching(NamedTuple):
    strict: bool = False  # the overlap must exceed the threshold, not just reach it
    later_wins: bool = True  # of two boxes with equal overlap
    best_only: bool = False  # a detection whose best box is taken may not try its second best


def lanes_of(views: Bools, levels: int) -> Ints:
    """For each column, all the lanes of the views in which it is set."""
    return (views * (((1 << levels) - 1) << np.arange(len(views))[:, None] * levels)).sum(axis=0)


def match(pairs: Pairs, kinds: Ints, thresholds: Array, matching: Matching) -> tuple[Ints, Ints]:
    """The accepted pairs' indices, by rising visit, and the lanes in which each is accepted.

    `kinds` has a row per view and `thresholds` a row per level; both have a column per box.
    Lane number view * levels + level belongs to each combination.
    """
    levels = len(thresholds)
    view_shifts = np.arange(len(kinds))[:, None] * levels
    passes = np.greater if matching.strict else np.greater_equal
    eligible = np.zeros(len(pairs.box), dtype=np.int64)
    for level, threshold in enumerate(thresholds.astype(pairs.overlap.dtype, copy=False)):
        eligible += passes(pairs.overlap, threshold[pairs.box]) * int(((1 << level) << view_shifts).sum())

    tie = kinds.shape[1] - pairs.box if matching.later_wins else pairs.box
    preferred = stable_order(pairs.visit, *falling(pairs.overlap), tie)
    first_choice = lanes_of(np.isin(kinds, _FIRST_CHOICE), levels)[pairs.box]
    first_lanes, fallback_lanes = eligible & first_choice, eligible & ~first_choice
    first, fallback = (preferred[lanes[preferred] != 0] for lanes in (first_lanes, fallback_lanes))
    if matching.best_only:
        first = first[run_starts(pairs.visit[first])]
    tried, lanes = np.r_[first, fallback], np.r_[first_lanes[first], fallback_lanes[fallback]]
    in_turn = stable_order(pairs.visit[tried])
    tried = tried[in_turn]
    won = _settle(pairs.visit[tried], pairs.box[tried], lanes[in_turn], lanes_of(np.isin(kinds, _USED_UP), levels))
    accepted = np.flatnonzero(won)
    return tried[accepted], won[accepted]


def _settle(visit: Ints, box: Ints, lanes: Ints, used_up: Ints) -> Ints:
    """Accept each pair in the lanes where no earlier pair has taken its detection or its box."""
    end = len(visit)
    new_detection = run_starts(visit)
    detection = np.cumsum(new_detection) - 1
    next_of_detection = np.where(np.roll(new_detection, -1), end, np.arange(1, end + 1))
    by_box = stable_order(box)
    follows = np.flatnonzero(~run_starts(box[by_box]) & (used_up[box[by_box]] != 0))
    next_of_box = np.full(end, end)
    next_of_box[by_box[follows - 1]] = by_box[follows]
    waiting = np.r_[~new_detection, -1].astype(np.int64)  # the extra entry, for "no next pair", never reaches 0
    waiting[by_box[follows]] += 1

    won, matched, taken = np.zeros_like(lanes), np.zeros_like(lanes), np.zeros_like(used_up)
    ready = np.flatnonzero(waiting == 0)
    while len(ready):
        d, b = detection[ready], box[ready]
        won[ready] = accepted = lanes[ready] & ~(matched[d] | taken[b])
        matched[d] |= accepted
        taken[b] |= accepted & used_up[b]
        released = []
        for following in (next_of_detection[ready], next_of_box[ready]):
            waiting[following] -= 1
            released.append(following[waiting[following] == 0])
        ready = np.sort(np.concatenate(released))  # in order, for the processor's cache
    return won
