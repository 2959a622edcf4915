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


def _point(curve: Curve, kept: int, score: float | None = None) -> OperatingPoint:
    true, false = (int(curve.true_positives[kept - 1]), int(curve.false_positives[kept - 1])) if kept else (0, 0)
    if score is None:
        score = float(curve.score[kept - 1]) if true + false else nan
    f1 = 2 * true / (true + false + curve.counted) if curve.counted else nan
    return OperatingPoint(
        score, float(ratio(true, true + false)), float(ratio(true, curve.counted)), f1, false / curve.images
    )


def at_score(curve: Curve, score: float) -> OperatingPoint:
    return _point(curve, int(np.count_nonzero(~(curve.score < score))), score)


def at_best_f1(curve: Curve) -> OperatingPoint:
    points = curve.thresholds()
    half_f1 = points.true_positives / np.maximum(points.true_positives + points.false_positives + points.counted, 1)
    return _point(points, int(half_f1.argmax()) + 1 if curve.counted else 0)


def at_fppi(curve: Curve, fppi: float) -> OperatingPoint:
    """The lowest threshold that stays within that many false positives per image."""
    points = curve.thresholds()
    return _point(points, int(np.searchsorted(points.fppi, fppi, "right")))
