"""bboxOverlapRatio and bboxPrecisionRecall, which take no scores."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from caltech_eval.boxes import Array, Floats
from caltech_eval.dropins.matlab import arguments
from caltech_eval.engine.curves import ratio
from caltech_eval.engine.iou import Geometry
from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import score
from caltech_eval.formats.memory.tensors import as_boxes
from caltech_eval.messages import choose


def bbox_overlap_ratio(a: Any, b: Any, ratio_type: Literal["Union", "Min"] = "Union") -> Floats:
    """MATLAB's bboxOverlapRatio.

    Parameters
    ----------
    a, b : array, shape (m, 4) and (n, 4)
        Boxes as x, y, width, height.
    ratio_type : {"Union", "Min"}
        The shared area is divided by the union, which gives the IoU, or by the smaller area.

    Returns
    -------
    ndarray, shape (m, n)
        In single precision, unless one of the inputs is double. Python's lists are.

    Examples
    --------
    >>> ce.bbox_overlap_ratio([[0, 0, 10, 10]], [[0, 5, 10, 5], [20, 0, 10, 10]]).tolist()
    [[0.5, 0.0]]
    """
    by_smaller = choose(ratio_type, ("Union", "Min"), "ratio_type") == "Min"
    first = _checked_boxes(a, "a")
    second = _checked_boxes(b, "b")
    dtype = np.float64 if np.float64 in (first.dtype, second.dtype) else np.float32
    rows: Floats = first.astype(dtype)[:, None]
    columns: Floats = second.astype(dtype)[None]

    start = np.maximum(rows[..., :2], columns[..., :2])
    stop = np.minimum(rows[..., :2] + rows[..., 2:], columns[..., :2] + columns[..., 2:])
    sides = np.maximum(stop - start, 0)
    shared = sides[..., 0] * sides[..., 1]
    row_area = rows[..., 2] * rows[..., 3]
    column_area = columns[..., 2] * columns[..., 3]
    if by_smaller:
        return shared / np.minimum(row_area, column_area)
    return Geometry().iou(shared, row_area, column_area, is_region=np.array(False))


def _checked_boxes(value: Any, name: str) -> Array:
    boxes = as_boxes(value, name)
    is_valid = np.isfinite(boxes).all(axis=1) & (boxes[:, 2:] > 0).all(axis=1)
    if not is_valid.all():
        raise InputError(
            f"{name}: the box {boxes[np.argmin(is_valid)].tolist()} is not finite, or has no area."
        )
    return boxes


def bbox_precision_recall(
    boxes: Any, truth: Any, threshold: float = 0.5, *, bug_for_bug: bool = False
) -> tuple[Any, Any]:
    """MATLAB's bboxPrecisionRecall. In each image, the boxes are matched in the order given.

    Parameters
    ----------
    boxes : array, list, or data frame
        The boxes of one image; or, for each image, its boxes or (boxes, labels).
    truth : array, list, dict, or data frame
        The boxes of one image, or as for `evaluate_detection_miss_rate`.
    threshold : float
        The IoU that a match needs.
    bug_for_bug : bool
        A class with no objects scores NaN. MATLAB gives it a precision of 1 and a recall of 0.

    Returns
    -------
    precision, recall : float or ndarray
        With a ground truth by class, each has an entry for each class. As in MATLAB, a class with
        objects but no boxes has a precision of 1.

    Examples
    --------
    >>> ce.bbox_precision_recall([[4, 4, 10, 20], [50, 50, 30, 10]], [[2, 2, 10, 20]])
    (0.5, 1.0)
    """
    if _is_one_image(boxes) and _is_one_image(truth):
        boxes = [boxes]
        truth = [truth]
    annotations = arguments.read_truth(truth)
    found = arguments.read_detections(_with_equal_scores(boxes), annotations)
    outcomes = score(annotations, found, "matlab", None, {"overlap": threshold}).outcomes

    hits = np.diff(outcomes.true_positives().class_starts)
    box_count = outcomes.detections_per_class
    object_count = outcomes.counted_per_class
    precision = np.where(box_count > 0, ratio(hits, box_count), 1)
    recall = ratio(hits, object_count)
    precision[object_count == 0] = 1 if bug_for_bug else np.nan
    recall[object_count == 0] = 0 if bug_for_bug else np.nan
    if arguments.is_by_class(truth, annotations):
        return precision, recall
    return float(precision[0]), float(recall[0])


def _is_one_image(boxes: Any) -> bool:
    """Whether it is one matrix of boxes. A list with an entry for each image is nested deeper."""
    if arguments.is_data_frame(boxes) or isinstance(boxes, Mapping):
        return False
    if not len(boxes) or not arguments.is_sequence(boxes[0]):
        return True
    first = boxes[0]
    return len(first) > 0 and not arguments.is_sequence(first[0])


def _with_equal_scores(boxes: Any) -> list[tuple[Any, ...]]:
    """Equal scores are matched in the order of their rows."""
    rows = []
    for number, entry in enumerate(arguments.rows_of(boxes), 1):
        is_row = arguments.is_data_frame(boxes) or arguments.is_boxes_and_labels(entry)
        own_boxes, *labels = entry if is_row else [entry]
        count = len(as_boxes(own_boxes, f"Boxes, image {number}"))
        rows.append((own_boxes, np.zeros(count), *labels))
    return rows
