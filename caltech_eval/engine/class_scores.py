"""Figures from a table of scores with a row per sample and a column per class."""

import numpy as np

from caltech_eval.boxes import Array, Floats, Ints
from caltech_eval.engine.curves import Curve, ratio

_CELLS = 1 << 18  # compared at a time, to stay in the processor's cache


def places(scores: Array, labels: Ints) -> Ints:
    """How many classes come before each label in its row. Of equal scores the lower class comes first, as in argmax."""
    found, step = np.empty(len(labels), dtype=np.int64), max(_CELLS // scores.shape[1], 1)
    for start in range(0, len(labels), step):
        block, label = scores[start : start + step], labels[start : start + step, None]
        own = np.take_along_axis(block, label, axis=1)
        ahead = block > own
        if np.count_nonzero(equal := block == own) > len(own):
            ahead |= equal & (np.arange(scores.shape[1]) < label)
        found[start : start + step] = ahead.view(np.uint8).sum(axis=1, dtype=np.uint32)
    return found


def score_curve(ascending: Array, positives: Array) -> Curve:
    """One class against the rest, given everyone's scores in order and its own. `images` holds the negatives.

    Equal scores pass a threshold together. The curve turns only at the positives' scores, so it has a point just
    above and a point at each of those, and one at the end.
    """
    positives = np.sort(positives)
    levels = np.unique(positives)[::-1]

    def passing(scores: Array) -> Ints:
        below = np.c_[np.searchsorted(scores, levels, "right"), np.searchsorted(scores, levels, "left")]
        return len(scores) - np.append(below, 0)

    true, kept = passing(positives), passing(ascending)
    lowest = ascending[np.minimum(len(ascending) - kept, len(ascending) - 1)]
    return Curve(np.where(kept > 0, lowest, np.inf), true, kept - true, len(positives), len(ascending) - len(positives))


def roc_area(curve: Curve) -> float:
    true, false = np.r_[0, curve.true_positives], np.r_[0, curve.false_positives]
    return float(ratio(np.diff(false) @ (true[1:] + true[:-1]) / 2, curve.counted * curve.images))


def precision_recall_area(curve: Curve) -> float:
    gained: Floats = np.diff(curve.true_positives, prepend=0)
    return float(ratio(gained @ np.nan_to_num(curve.precision), curve.counted))
