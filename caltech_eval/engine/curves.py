"""A detector's trade-off in two forms: every point, and its true positives alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from caltech_eval.boxes import Array, Bools, Floats, Ints
from caltech_eval.engine.ranking import running_total


def ratio(part: Array | float, whole: Array | float) -> Floats:
    """Division that gives NaN, and no warning, where there is nothing to divide by."""
    return np.divide(part, np.where(whole, whole, np.nan))


def defined_mean(values: Floats) -> float:
    """The mean of the values that are not NaN."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else float("nan")


@dataclass(frozen=True, eq=False)
class Curve:
    """One point for each detection, from the highest score down. Equal scores are not merged.

    Attributes
    ----------
    score : ndarray of float
    true_positives, false_positives : ndarray of int
        How many there are up to each point.
    fppi, miss_rate, recall, precision : ndarray of float
        `fppi` is false positives per image.
    counted, images : int
        The number of counted ground-truth boxes, and of the images that FPPI divides by.

    Examples
    --------
    >>> curve = result.curve
    >>> curve.true_positives[:3].tolist(), curve.images
    ([1, 2, 3], 600)
    """

    score: Floats
    true_positives: Ints
    false_positives: Ints
    counted: int
    images: int

    @property
    def fppi(self) -> Floats:
        return ratio(self.false_positives, self.images)

    @property
    def recall(self) -> Floats:
        return ratio(self.true_positives, self.counted)

    @property
    def miss_rate(self) -> Floats:
        return 1 - self.recall

    @property
    def precision(self) -> Floats:
        return ratio(self.true_positives, self.true_positives + self.false_positives)

    def miss_rates_at(self, fppi: Floats | float) -> Floats:
        """As in the score: at the last point at or below each FPPI, and 1 before the first."""
        return np.r_[1, self.miss_rate][np.searchsorted(self.fppi, fppi, "right")]

    def take(self, points: Bools | Ints) -> Self:
        return replace(
            self,
            score=self.score[points],
            true_positives=self.true_positives[points],
            false_positives=self.false_positives[points],
        )

    def corners(self) -> Self:
        """Only the points where the staircase turns, which draw the same miss-rate curve."""
        turns = np.ones(len(self.score), dtype=bool)
        turns[1:-1] = np.diff(self.true_positives, 2) != 0
        # A logarithmic axis cannot show FPPI 0, so the line begins at the first false positive.
        turns[np.flatnonzero(self.false_positives == 1)[:1]] = True
        return self.take(turns)

    def thinned(self) -> Self:
        """Without the middle of each run of false positives, which no plot shows."""
        is_true = np.diff(self.true_positives, prepend=0).astype(bool)
        next_is_true = np.append(is_true[1:], True)
        return self.take(is_true | next_is_true | (self.false_positives == 1))

    def thresholds(self) -> Self:
        """Only the points that a score threshold can give: the last of equal scores."""
        return self.take(Curves.alone(self).is_threshold)


@dataclass(frozen=True, eq=False, repr=False)
class Curves:
    """The curves of all classes end to end, so that thousands cost no more than one."""

    score: Floats
    true_positives: Ints
    false_positives: Ints
    starts: Ints  # where each curve begins, and where the last ends
    counted: Ints  # for each curve
    images: Ints

    @classmethod
    def of(cls, score: Floats, is_true: Bools, starts: Ints, counted: Ints, images: Ints) -> Self:
        own_start = starts[:-1].repeat(np.diff(starts))
        true_before = running_total(is_true)
        true = true_before[1:] - true_before[own_start]
        detections = np.arange(1, len(score) + 1) - own_start
        return cls(score, true, detections - true, starts, counted, images)

    @classmethod
    def alone(cls, curve: Curve) -> Self:
        starts = np.array([0, len(curve.score)])
        totals = np.array([curve.counted]), np.array([curve.images])
        return cls(curve.score, curve.true_positives, curve.false_positives, starts, *totals)

    def curve(self, place: int) -> Curve:
        own = slice(self.starts[place], self.starts[place + 1])
        totals = int(self.counted[place]), int(self.images[place])
        if own.start == own.stop:  # the references give a detector that finds nothing one point
            zero = np.zeros(1, dtype=np.int64)
            return Curve(np.zeros(1), zero, zero, *totals)
        return Curve(self.score[own], self.true_positives[own], self.false_positives[own], *totals)

    @cached_property
    def owner(self) -> Ints:
        """The curve that each point is on."""
        return np.arange(len(self.counted)).repeat(np.diff(self.starts))

    @property
    def is_threshold(self) -> Bools:
        is_last = np.ones(len(self.score), dtype=bool)
        is_last[:-1] = (self.score[1:] != self.score[:-1]) | (self.owner[1:] != self.owner[:-1])
        return is_last


@dataclass(frozen=True, eq=False, repr=False)
class TruePositives:
    """The true positives of all classes, class by class and from the highest score down.

    They are few, and they fix the whole curve, so the scores are computed from them.
    """

    label: Ints
    false_before: Ints  # the false positives of the class that rank higher
    place_in_group: Ints  # the detections of the same image and class that rank higher
    counted: Ints  # the counted boxes of each class
    images: Ints  # what each class's FPPI divides by
    false_in_all: Ints | None = None  # of each class

    @cached_property
    def class_starts(self) -> Ints:
        """Where each class begins, and where the last ends."""
        return np.searchsorted(self.label, np.arange(len(self.counted) + 1))

    @cached_property
    def true_so_far(self) -> Ints:
        """1, 2, 3, ... within each class."""
        return np.arange(1, len(self.label) + 1) - self.each(self.class_starts[:-1])

    @property
    def precision(self) -> Floats:
        return self.true_so_far / (self.true_so_far + self.false_before)

    def each(self, of_class: Array) -> Array:
        """Its class's value for each true positive."""
        return of_class.repeat(self.class_starts[1:] - self.class_starts[:-1])

    def count(self, chosen: Bools) -> Ints:
        """How many of each class are chosen."""
        return np.diff(np.searchsorted(np.flatnonzero(chosen), self.class_starts))

    def per_counted(self, values: Array) -> Floats:
        """Each class's sum of one value per true positive, over its number of counted boxes."""
        sums = np.zeros(len(self.counted))
        has_some = np.diff(self.class_starts) > 0
        sums[has_some] = np.add.reduceat(values, self.class_starts[:-1][has_some])
        return ratio(sums, self.counted)
