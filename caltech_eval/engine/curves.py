"""Two forms of a detector's trade-off: every point, for users, and its true positives alone, for the scores."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from caltech_eval.boxes import Array, Bools, Floats, Ints


def ratio(part: Array | float, whole: Array | float) -> Floats:
    """Division that gives NaN, and no warning, where there is nothing to divide by."""
    return np.divide(part, np.where(whole, whole, np.nan))


def defined_mean(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else float("nan")


@dataclass(frozen=True, eq=False)
class Curve:
    """One point per detection, best score first. Equal scores are not merged."""

    score: Floats
    true_positives: Ints
    false_positives: Ints
    counted: int
    images: int

    @classmethod
    def of(cls, score: Floats, hit: Bools, counted: int, images: int) -> Self:
        if not len(score):  # the reference programs give a detector that finds nothing one point
            return cls(np.zeros(1), np.zeros(1, dtype=np.int64), np.zeros(1, dtype=np.int64), int(counted), images)
        return cls(score, np.cumsum(hit), np.cumsum(~hit), int(counted), images)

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

    def take(self, points: Bools | Ints) -> Self:
        columns = self.score[points], self.true_positives[points], self.false_positives[points]
        return type(self)(*columns, self.counted, self.images)

    def corners(self) -> Self:
        """Only the points where the staircase turns, which draw the same miss-rate curve."""
        turns = np.ones(len(self.score), dtype=bool)
        turns[1:-1] = np.diff(self.true_positives, 2) != 0
        # A logarithmic axis cannot show FPPI 0, so the drawn line begins at the first false positive.
        turns[np.flatnonzero(self.false_positives == 1)[:1]] = True
        return self.take(turns)

    def thresholds(self) -> Self:
        """Only the points that a score threshold can give: the last of each run of equal scores."""
        return self.take(np.append(self.score[1:] != self.score[:-1], True))


@dataclass(frozen=True, eq=False)
class Hits:
    """The true positives of all classes, class by class and best first."""

    starts: Ints  # where each class begins, and where the last ends
    false: Ints  # false positives of the class that rank higher
    depth: Ints  # detections of the same image and class that rank higher
    counted: Ints  # per class
    images: int

    @cached_property
    def true(self) -> Ints:
        return np.arange(1, len(self.false) + 1) - self.starts[:-1].repeat(np.diff(self.starts))

    @property
    def precision(self) -> Floats:
        return self.true / (self.true + self.false)

    def by_class(self, values: Array) -> list[Array]:
        return [values[start:stop] for start, stop in pairwise(self.starts.tolist())]

    def per_counted(self, values: Array) -> Floats:
        """Each class's sum of one value per hit, over its number of counted boxes."""
        return ratio(np.array([part.sum() for part in self.by_class(values)]), self.counted)
