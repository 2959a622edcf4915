"""Curves reduced to one number for each class. A class without counted boxes gives NaN."""

from collections.abc import Sequence

import numpy as np

from caltech_eval.boxes import Floats, Ints
from caltech_eval.engine.curves import TruePositives, ratio


def miss_rates(
    found: TruePositives, references: Sequence[float], on_arrival: bool = False
) -> Floats:
    """The miss rate at each reference FPPI, with a row for each class.

    It is that of the last point at or below the reference or, with `on_arrival`, of the first
    point at or above it.
    """
    fppi = found.false_before / found.each(np.maximum(found.images, 1))
    is_within = np.less if on_arrival else np.less_equal
    true_positives = [found.count(is_within(fppi, reference)) for reference in references]
    return 1 - ratio(np.column_stack(true_positives), found.counted[:, None])


def log_average(rates: Floats, floor: float = 0.0) -> Floats:
    """The geometric mean of each row."""
    with np.errstate(divide="ignore"):  # one miss rate of 0 makes the average 0
        return np.exp(np.log(np.maximum(rates, floor)).mean(axis=-1))


def _first_to_reach(found: TruePositives, recalls: Sequence[float] | Floats) -> Ints:
    """For each class and recall, the first true positive that reaches it, or the class's end."""
    counted = np.maximum(found.counted, 1)[:, None]
    # The programs compare rounded quotients, so 3/10 misses the level 3 * 0.1. Do as they do.
    needed = np.floor(np.multiply(recalls, counted))
    needed += needed / counted < recalls
    place_in_class = np.maximum(needed.astype(np.int64) - 1, 0)
    return np.minimum(found.class_starts[:-1, None] + place_in_class, found.class_starts[1:, None])


def _at_recalls(found: TruePositives, values: Floats, recalls: Sequence[float] | Floats) -> Floats:
    """The value of the first true positive to reach each recall; 0 where none does."""
    first = _first_to_reach(found, recalls)
    reached = np.where(first < found.class_starts[1:, None], np.append(values, 0)[first], 0)
    return np.where(found.counted[:, None] > 0, reached, np.nan)


def precisions(found: TruePositives, recalls: Sequence[float]) -> Floats:
    """The precision on reaching each recall; 0 where it is never reached."""
    return _at_recalls(found, found.precision, recalls)


def best_precisions(found: TruePositives, recalls: Floats, epsilon: float = 0.0) -> Floats:
    """The envelope at each recall; 0 where that is never reached."""
    return _at_recalls(found, _envelope(found.label, _precision(found, epsilon)), recalls)


def _precision(found: TruePositives, epsilon: float) -> Floats:
    return found.true_so_far / (found.true_so_far + found.false_before + epsilon)


def _envelope(label: Ints, precision: Floats) -> Floats:
    """At each point, the best precision from there to the end of its class."""
    # NumPy orders complex numbers by their real part first, so each class starts afresh.
    pairs = np.empty(len(label), dtype=np.complex128)
    pairs.real = -label[::-1]
    pairs.imag = precision[::-1]
    return np.maximum.accumulate(pairs).imag[::-1]


def mean_of_envelope(found: TruePositives, recalls: Floats, epsilon: float = 0.0) -> Floats:
    """The mean of `best_precisions` at evenly spaced recalls from 0 to 1.

    It makes no value for every class at every recall, since there may be thousands of classes.
    """
    precision = _precision(found, epsilon)
    reached = _levels_reached(found.true_so_far / found.each(found.counted), recalls)
    # A true positive stands for the recalls that it is the first of its class to reach.
    reached_before = np.empty(len(reached) + 1, dtype=np.int64)
    reached_before[1:] = reached
    reached_before[found.class_starts] = 0
    steps = np.flatnonzero(reached > reached_before[:-1])
    newly_reached = reached.take(steps) - reached_before.take(steps)
    label = found.label.take(steps)
    envelope = _envelope(label, np.maximum.reduceat(precision, steps))
    sums = np.bincount(label, envelope * newly_reached, len(found.counted))
    return np.where(found.counted > 0, sums / len(recalls), np.nan)


def _levels_reached(recall: Floats, levels: Floats) -> Ints:
    """How many of the evenly spaced levels each recall reaches. Only the nearest is in doubt."""
    last = len(levels) - 1
    nearest = np.minimum((recall * last + 0.5).astype(np.int64), last)
    return nearest + (recall >= levels.take(nearest))


def area_under_envelope(found: TruePositives) -> Floats:
    return found.per_counted(_envelope(found.label, found.precision))


def area_under_steps(found: TruePositives) -> Floats:
    return found.per_counted(found.precision)


def area_under_trapezoids(found: TruePositives) -> Floats:
    """From the first detection's point on: there is no point at recall 0."""
    earlier_detections = found.true_so_far + found.false_before - 1
    precision_before = (found.true_so_far - 1) / np.maximum(earlier_detections, 1)
    heights = (found.precision + precision_before) / 2
    return found.per_counted(np.where(earlier_detections > 0, heights, 0))


def area_at_recalls(found: TruePositives, recalls: Floats, run_out: float) -> Floats:
    """By trapezoids under the envelope, which is interpolated linearly at those recalls.

    The curve falls to 0 at `run_out` past its last recall.
    """
    assert found.false_in_all is not None
    false_in_all = found.false_in_all
    areas = np.where(found.counted > 0, 0.0, np.nan)
    for label in np.flatnonzero(np.diff(found.class_starts)).tolist():
        false_before = found.false_before[slice(*found.class_starts[label : label + 2])]
        # Two points for each true positive: its own, and the last before the next true positive.
        true = np.arange(1, len(false_before) + 1).repeat(2)
        false = np.r_[false_before.repeat(2)[1:], false_in_all[label]]
        recall = true / found.counted[label]
        precision = true / (true + false)
        end = 1.0 if run_out == np.inf else recall[-1] + run_out
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        heights = np.interp(recalls, np.r_[0, recall, end], np.r_[envelope[0], envelope, 0])
        areas[label] = np.sum(np.diff(recalls) * (heights[1:] + heights[:-1]) / 2)
    return areas


def recall(found: TruePositives, max_detections: float) -> Floats:
    """With only so many of the best detections of each image and class."""
    if max_detections == np.inf:
        return ratio(np.diff(found.class_starts), found.counted)
    return ratio(found.count(found.place_in_group < max_detections), found.counted)
