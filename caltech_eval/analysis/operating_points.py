"""What a score threshold gives."""

from dataclasses import dataclass
from math import nan

import numpy as np

from caltech_eval.engine.curves import Curve, ratio


@dataclass(frozen=True)
class OperatingPoint:
    """Of keeping the detections that score at least `score`."""

    score: float
    precision: float
    recall: float
    f1: float
    fppi: float


def at_score(curve: Curve, score: float) -> OperatingPoint:
    """What it gives to keep the detections with at least this score.

    Parameters
    ----------
    curve : Curve
    score : float

    Returns
    -------
    OperatingPoint
        With `score`, `precision`, `recall`, `f1` and `fppi`.

    Examples
    --------
    >>> ce.at_score(result.curve, 0.9).recall < ce.at_score(result.curve, 0.5).recall
    True
    """
    kept = len(curve.score) - int(np.count_nonzero(curve.score < score))
    return _point(curve, kept, score)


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
    points = curve.thresholds()
    if not curve.counted:
        return _point(points, 0)
    detections = points.true_positives + points.false_positives
    f1 = 2 * points.true_positives / (detections + points.counted)
    return _point(points, int(f1.argmax()) + 1)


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
    points = curve.thresholds()
    return _point(points, int(np.searchsorted(points.fppi, fppi, "right")))


def _point(curve: Curve, kept: int, score: float | None = None) -> OperatingPoint:
    """With the first `kept` points of the curve."""
    true = int(curve.true_positives[kept - 1]) if kept else 0
    false = int(curve.false_positives[kept - 1]) if kept else 0
    if score is None:
        score = float(curve.score[kept - 1]) if true + false else nan
    return OperatingPoint(
        score=score,
        precision=float(ratio(true, true + false)),
        recall=float(ratio(true, curve.counted)),
        f1=2 * true / (true + false + curve.counted) if curve.counted else nan,
        fppi=float(ratio(false, curve.images)),
    )
