"""MATLAB's two functions, with their outputs in their order."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.formats.arrays import detections_by_image, truth_by_class
from caltech_eval.formats.matlab_tables import frame_columns
from caltech_eval.protocols.evaluation import evaluate
from caltech_eval.protocols.result import Result


def evaluate_detection_miss_rate(
    detections: Any, truth: Any, threshold: float = 0.5, *, bug_for_bug: bool = False
) -> tuple[Any, Any, Any]:
    """Log-average miss rate, FPPI and miss rate, as evaluateDetectionMissRate gives them.

    `detections` has (boxes, scores) or (boxes, scores, labels) for each image, and boxes are x, y, width, height.
    `truth` has the boxes of each image, or is {class: boxes of each image}, which makes each output a sequence with an
    entry per class. Either may be a data frame laid out like MATLAB's table.

    A class with no detections scores 1 and one with no objects NaN. `bug_for_bug` gives MATLAB's 0 for both.
    """
    result, per_class = _score(detections, truth, threshold, bug_for_bug)
    for note in result.notes:
        logging.getLogger("caltech_eval").warning(note)
    curves = list(result.curves.values())
    rates = [curve.miss_rate for curve in curves]
    if bug_for_bug:
        rates = [np.nan_to_num(rate, nan=not c.false_positives[-1]) for rate, c in zip(rates, curves, strict=True)]
    return _outputs(per_class, result.class_values(), [curve.fppi for curve in curves], rates)


def evaluate_detection_precision(
    detections: Any, truth: Any, threshold: float = 0.5, *, bug_for_bug: bool = False
) -> tuple[Any, Any, Any]:
    """Average precision, recall and precision, as evaluateDetectionPrecision gives them.

    The inputs are those of `evaluate_detection_miss_rate`. A class with no objects is NaN, or 0 with `bug_for_bug`.
    """
    result, per_class = _score(detections, truth, threshold, bug_for_bug)
    curves = [c.take((c.true_positives + c.false_positives > 0) & (c.counted > 0)) for c in result.curves.values()]
    recalls, precisions = [np.r_[0.0, c.recall] for c in curves], [np.r_[1.0, c.precision] for c in curves]
    return _outputs(per_class, result.class_values("AP"), recalls, precisions)


def _score(detections: Any, truth: Any, threshold: float, bug_for_bug: bool) -> tuple[Result, bool]:
    if hasattr(detections, "columns"):
        detections = zip(*list(frame_columns(detections).values())[:3], strict=True)
    if hasattr(truth, "columns"):
        columns, per_class = frame_columns(truth), len(truth.columns) > 1
    else:
        per_class = isinstance(truth, Mapping)
        columns = dict(truth) if per_class else {"": list(truth)}
    annotations = truth_by_class(columns)
    found = detections_by_image(list(detections), annotations)
    return evaluate(annotations, found, "matlab", overlap=threshold, bug_for_bug=bug_for_bug), per_class


def _outputs(
    per_class: bool, values: Floats, first: Sequence[Floats], second: Sequence[Floats]
) -> tuple[Any, Any, Any]:
    return (values, first, second) if per_class else (float(values[0]), first[0], second[0])
