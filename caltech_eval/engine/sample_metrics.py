"""Measures of a table of scores with a row for each sample and a column for each class."""

import numpy as np

from caltech_eval.boxes import Array, Ints
from caltech_eval.engine.curves import Curve, ratio

_CELLS_AT_ONCE = 1 << 18  # few enough to stay in the processor's cache


def places(scores: Array, labels: Ints) -> Ints:
    """How many classes rank above each row's label. On a tie the lower class does, as in argmax."""
    class_count = scores.shape[1]
    found = np.empty(len(labels), dtype=np.int64)
    step = max(_CELLS_AT_ONCE // class_count, 1)
    for start in range(0, len(labels), step):
        block = scores[start : start + step]
        label = labels[start : start + step, None]
        own_score = np.take_along_axis(block, label, axis=1)
        is_ahead = block > own_score
        is_equal = block == own_score
        if np.count_nonzero(is_equal) > len(block):  # each label's score equals itself
            is_ahead |= is_equal & (np.arange(class_count) < label)
        found[start : start + step] = is_ahead.view(np.uint8).sum(axis=1, dtype=np.uint32)
    return found


def score_curve(all_scores: Array, positive_scores: Array) -> Curve:
    """One class against the rest. `all_scores` must be sorted. `images` holds the negatives.

    Equal scores pass a threshold together. The curve turns only at the positives' scores, so it
    has a point just above and a point at each of those, and one at the end.
    """
    positive_scores = np.sort(positive_scores)
    levels = np.unique(positive_scores)[::-1]

    def passing(scores: Array) -> Ints:
        up_to_level = np.searchsorted(scores, levels, "right")
        below_level = np.searchsorted(scores, levels, "left")
        return len(scores) - np.append(np.column_stack([up_to_level, below_level]), 0)

    true = passing(positive_scores)
    kept = passing(all_scores)
    lowest_kept = all_scores[np.minimum(len(all_scores) - kept, len(all_scores) - 1)]
    threshold = np.where(kept > 0, lowest_kept, np.inf)
    negatives = len(all_scores) - len(positive_scores)
    return Curve(threshold, true, kept - true, len(positive_scores), negatives)


def roc_area(curve: Curve) -> float:
    true = np.r_[0, curve.true_positives]
    false_gained = np.diff(curve.false_positives, prepend=0)
    trapezoids = false_gained @ (true[1:] + true[:-1]) / 2
    return float(ratio(trapezoids, curve.counted * curve.images))


def precision_recall_area(curve: Curve) -> float:
    true_gained = np.diff(curve.true_positives, prepend=0)
    return float(ratio(true_gained @ np.nan_to_num(curve.precision), curve.counted))
