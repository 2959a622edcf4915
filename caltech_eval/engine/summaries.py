"""Curves reduced to one number for each class. A class without counted boxes gives NaN."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from caltech_eval.boxes import Floats, Ints
from caltech_eval.engine.curves import TruePositives, ratio
from caltech_eval.engine.ranking import running_total


def miss_rates(
    found: TruePositives, references: Sequence[float], on_arrival: bool = False
) -> Floats:
    """The miss rate at each reference FPPI, with a row for each class.

    It is that of the last point at or below the reference or, with `on_arrival`, of the first
    point at or above it.
    """
    images = np.maximum(found.images, 1).repeat(np.diff(found.class_starts))
    fppi = found.false_before / images
    side: Literal["left", "right"] = "left" if on_arrival else "right"
    true_positives = [np.searchsorted(own, references, side) for own in found.by_class(fppi)]
    recall = ratio(np.reshape(true_positives, (-1, len(references))), found.counted[:, None])
    return 1 - recall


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


def _where_counted(found: TruePositives, values: Floats) -> Floats:
    return np.where(found.counted[:, None] > 0, values, np.nan)


def precisions(found: TruePositives, recalls: Sequence[float]) -> Floats:
    """The precision on reaching each recall; 0 where it is never reached."""
    first = _first_to_reach(found, recalls)
    is_reached = first < found.class_starts[1:, None]
    return _where_counted(found, np.where(is_reached, np.append(found.precision, 0)[first], 0))


def best_precisions(found: TruePositives, recalls: Floats, epsilon: float = 0.0) -> Floats:
    """The best precision at each recall or beyond; 0 where it is never reached."""
    first = _first_to_reach(found, recalls)
    class_end = found.class_starts[1:, None]
    precision = found.true_so_far / (found.true_so_far + found.false_before + epsilon)
    # The best from each level up to the next, and then the best of those from the right.
    edges = np.hstack([first, class_end])
    best = np.maximum.reduceat(np.append(precision, 0), edges.ravel()).reshape(edges.shape)
    best = np.where(first < class_end, best[:, :-1], 0)
    return _where_counted(found, np.maximum.accumulate(best[:, ::-1], axis=1)[:, ::-1])


def area_under_envelope(found: TruePositives) -> Floats:
    """At each recall, the envelope is the best precision from there on."""
    areas = [np.maximum.accumulate(own[::-1]).sum() for own in found.by_class(found.precision)]
    return ratio(np.array(areas), found.counted)


def area_under_steps(found: TruePositives) -> Floats:
    return found.per_counted(found.precision)


def area_under_trapezoids(found: TruePositives) -> Floats:
    """From the first detection's point on: there is no point at recall 0."""
    earlier_detections = found.true_so_far + found.false_before - 1
    precision_before = (found.true_so_far - 1) / np.maximum(earlier_detections, 1)
    heights = (found.precision + precision_before) / 2
    return found.per_counted(np.where(earlier_detections > 0, heights, 0))


def recall(found: TruePositives, max_detections: float) -> Floats:
    """With only so many of the best detections of each image and class."""
    kept_before = running_total(found.place_in_group < max_detections)
    return ratio(np.diff(kept_before[found.class_starts]), found.counted)
