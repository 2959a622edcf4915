"""What a score threshold gives."""

from dataclasses import dataclass, replace
from math import nan
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Floats, Ints
from caltech_eval.engine.curves import Curve, Curves


@dataclass(frozen=True)
class OperatingPoint:
    """Of keeping the detections that score at least `score`."""

    score: float
    precision: float
    recall: float
    f1: float
    fppi: float
    true_positives: int
    false_positives: int
    false_negatives: int

    @property
    def counts(self) -> dict[str, int]:
        keys = ("true_positives", "false_positives", "false_negatives")
        return {key: getattr(self, key) for key in keys}

    @property
    def shares(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1}


class Wanted(NamedTuple):
    """Which operating points to give."""

    score: float | None = None
    precision: float | None = None
    best_f1: bool = False

    def points(self, curves: Curves) -> dict[str, list[OperatingPoint]]:
        """Under its key in the JSON, each kind of point on each curve."""
        found = {}
        if self.score is not None:
            found["at_score"] = _at_score(curves, self.score)
        if self.precision is not None:
            found["at_precision"] = _at_precision(curves, self.precision)
        if self.best_f1:
            found["at_best_f1"] = _at_best_f1(curves)
        return found


def at_score(curve: Curve, score: float) -> OperatingPoint:
    """What it gives to keep the detections with at least this score.

    Parameters
    ----------
    curve : Curve
    score : float

    Returns
    -------
    OperatingPoint
        With `score`, `precision`, `recall`, `f1`, `fppi`, `true_positives`, `false_positives`
        and `false_negatives`.

    Examples
    --------
    >>> ce.at_score(result.curve, 0.9).recall < ce.at_score(result.curve, 0.5).recall
    True
    """
    return _at_score(Curves.alone(curve), score)[0]


def at_best_f1(curve: Curve) -> OperatingPoint:
    """The score threshold with the highest F1.

    Parameters
    ----------
    curve : Curve

    Returns
    -------
    OperatingPoint

    Examples
    --------
    >>> ce.at_best_f1(result.curve).f1 >= ce.at_score(result.curve, 0.5).f1
    True
    """
    return _at_best_f1(Curves.alone(curve))[0]


def at_precision(curve: Curve, precision: float) -> OperatingPoint:
    """The score threshold with the best recall, among those with at least this precision.

    Parameters
    ----------
    curve : Curve
    precision : float
        A fraction. If no threshold reaches it, no detection is kept and the score is NaN.

    Returns
    -------
    OperatingPoint

    Examples
    --------
    >>> ce.at_precision(result.curve, 0.95).precision >= 0.95
    True
    """
    return _at_precision(Curves.alone(curve), precision)[0]


def at_fppi(curve: Curve, fppi: float) -> OperatingPoint:
    """The lowest score threshold that stays within so many false positives per image.

    Parameters
    ----------
    curve : Curve
    fppi : float

    Returns
    -------
    OperatingPoint

    Examples
    --------
    >>> ce.at_fppi(result.curve, 0.1).fppi
    0.1
    """
    curves = Curves.alone(curve)
    lowest_last = np.arange(len(curve.score))
    return _at_greatest(curves, np.where(curve.fppi <= fppi, lowest_last, nan))[0]


def _at_score(curves: Curves, score: float) -> list[OperatingPoint]:
    kept = np.bincount(curves.owner[~(curves.score < score)], minlength=len(curves.counted))
    return [replace(point, score=score) for point in _points(curves, kept)]


def _at_best_f1(curves: Curves) -> list[OperatingPoint]:
    counted = curves.counted[curves.owner]
    detections = curves.true_positives + curves.false_positives
    f1 = 2 * curves.true_positives / np.maximum(detections + counted, 1)
    return _at_greatest(curves, np.where(counted > 0, f1, nan))


def _at_precision(curves: Curves, precision: float) -> list[OperatingPoint]:
    true = curves.true_positives
    is_precise = true / np.maximum(true + curves.false_positives, 1) >= precision
    return _at_greatest(curves, np.where(is_precise, true, nan))


def _at_greatest(curves: Curves, merit: Floats) -> list[OperatingPoint]:
    """The highest threshold that gives each curve's greatest merit. NaN rules a point out."""
    allowed = np.flatnonzero(curves.is_threshold & ~np.isnan(merit))
    owner = curves.owner[allowed]
    greatest = np.full(len(curves.counted), -np.inf)
    np.maximum.at(greatest, owner, merit[allowed])
    winners = allowed[merit[allowed] == greatest[owner]]
    owners, first = np.unique(curves.owner[winners], return_index=True)
    kept = np.zeros(len(curves.counted), dtype=np.int64)
    kept[owners] = winners[first] - curves.starts[owners] + 1
    return _points(curves, kept)


def _points(curves: Curves, kept: Ints) -> list[OperatingPoint]:
    """With the first so many points of each curve."""
    last = np.where(kept > 0, curves.starts[:-1] + kept - 1, len(curves.score))
    columns = (
        np.append(curves.score, nan)[last],
        np.append(curves.true_positives, 0)[last],
        np.append(curves.false_positives, 0)[last],
        curves.counted,
        curves.images,
    )
    points = []
    for lowest, true, false, counted, images in zip(*(c.tolist() for c in columns), strict=True):
        point = OperatingPoint(
            score=lowest if true + false else nan,
            precision=_share(true, true + false),
            recall=_share(true, counted),
            f1=_share(2 * true, true + false + counted) if counted else nan,
            fppi=_share(false, images),
            true_positives=true,
            false_positives=false,
            false_negatives=counted - true,
        )
        points.append(point)
    return points


def _share(part: int, whole: int) -> float:
    return part / whole if whole else nan
