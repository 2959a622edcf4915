"""evaluateDetectionMissRate and evaluateDetectionPrecision, with their outputs in their order."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.dropins.matlab import arguments
from caltech_eval.engine.curves import Curve
from caltech_eval.evaluation.evaluate import evaluate
from caltech_eval.scoring.result import Result

# One score and two arrays or, for a ground truth by class, a sequence of each.
Outputs = tuple[Any, Any, Any]


def evaluate_detection_miss_rate(
    detections: Any, truth: Any, threshold: float = 0.5, *, bug_for_bug: bool = False
) -> Outputs:
    """MATLAB's evaluateDetectionMissRate.

    Parameters
    ----------
    detections : list, or data frame
        For each image, (boxes, scores) or (boxes, scores, labels). A box is x, y, width, height.
    truth : list, dict, or data frame
        For each image, its boxes or (boxes, labels); or {class: boxes of each image}. Data frames
        are laid out like MATLAB's tables.
    threshold : float
        The IoU that a match needs.
    bug_for_bug : bool
        A class with no detections scores 1, and one with no objects NaN. MATLAB gives 0 for both.

    Returns
    -------
    log_average_miss_rate : float
    fppi, miss_rate : ndarray
        With a ground truth by class, each output has an entry for each class.

    Examples
    --------
    >>> found = [([[10, 10, 20, 40]], [0.9]), ([], [])]
    >>> people = [[[11, 10, 20, 40]], [[5, 5, 20, 40]]]
    >>> score, fppi, miss_rate = ce.evaluate_detection_miss_rate(found, people)
    >>> round(score, 6)
    0.5
    """
    scored = _score(detections, truth, threshold, bug_for_bug)
    arguments.log_notes(scored.result)
    curves = scored.result.curves.values()
    fppis = [curve.fppi for curve in curves]
    miss_rates = [_miss_rate(curve, bug_for_bug) for curve in curves]
    return scored.outputs(scored.result.class_values(), fppis, miss_rates)


def evaluate_detection_precision(
    detections: Any, truth: Any, threshold: float = 0.5, *, bug_for_bug: bool = False
) -> Outputs:
    """MATLAB's evaluateDetectionPrecision.

    Parameters
    ----------
    detections, truth, threshold
        As for `evaluate_detection_miss_rate`.
    bug_for_bug : bool
        A class with no objects scores NaN. MATLAB gives 0.

    Returns
    -------
    average_precision : float
    recall, precision : ndarray
        With a ground truth by class, each output has an entry for each class.

    Examples
    --------
    >>> found = [([[10, 10, 20, 40]], [0.9]), ([], [])]
    >>> people = [[[11, 10, 20, 40]], [[5, 5, 20, 40]]]
    >>> score, recall, precision = ce.evaluate_detection_precision(found, people)
    >>> score, recall.tolist()
    (0.5, [0.0, 0.5])
    """
    scored = _score(detections, truth, threshold, bug_for_bug)
    recalls = []
    precisions = []
    for curve in scored.result.curves.values():
        has_detections = curve.true_positives + curve.false_positives > 0
        defined = curve.take(has_detections & (curve.counted > 0))
        recalls.append(np.r_[0.0, defined.recall])  # MATLAB's curves begin at (0, 1)
        precisions.append(np.r_[1.0, defined.precision])
    return scored.outputs(scored.result.class_values("AP"), recalls, precisions)


def _miss_rate(curve: Curve, bug_for_bug: bool) -> Floats:
    if curve.counted or not bug_for_bug:
        return curve.miss_rate
    has_detections = curve.false_positives[-1] > 0
    return np.full(len(curve.score), 0.0 if has_detections else 1.0)


class _MatlabResult(NamedTuple):
    result: Result
    by_class: bool

    def outputs(self, values: Floats, first: Sequence[Floats], second: Sequence[Floats]) -> Outputs:
        if self.by_class:
            return values, first, second
        return float(values[0]), first[0], second[0]


def _score(detections: Any, truth: Any, threshold: float, bug_for_bug: bool) -> _MatlabResult:
    annotations = arguments.read_truth(truth)
    found = arguments.read_detections(detections, annotations)
    result = evaluate(
        annotations, found, "matlab", overlap=threshold, bug_for_bug=bug_for_bug, as_is=True
    )
    return _MatlabResult(result, arguments.is_by_class(truth, annotations))
