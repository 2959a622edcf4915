"""MATLAB's tables, struct arrays and cell arrays of boxes, with a row for each image.

Detections have columns of boxes, scores and perhaps labels. Ground truth has a column of boxes
for each class, or one of boxes and one of labels.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.formats.memory.per_image import (
    PerImageColumns,
    detections_by_image,
    frame_columns,
    truth_by_class,
    truth_by_image,
)

_NUMBERS = "iuf"  # kinds of NumPy type
_TEXTS = "OUT"


def columns_of(value: Any) -> PerImageColumns:
    """Nothing, if the value is no kind of table."""
    if hasattr(value, "columns"):
        return frame_columns(value)
    if not isinstance(value, np.ndarray):
        return {}
    if value.dtype.names:
        return {name: _cells(value[name].ravel()) for name in value.dtype.names}
    if value.dtype == object and value.ndim == 2 and value.shape[1] in (2, 3):
        return {f"column {number}": _cells(column) for number, column in enumerate(value.T, 1)}
    return {}


def _cells(column: Any) -> list[Any]:
    """mat-io gives an entry that was never set as an object of its own kind."""
    unset = np.zeros((0, 0))
    return [unset if type(cell).__name__ == "MatlabCanonicalEmpty" else cell for cell in column]


def _filled_cells(column: Sequence[Any]) -> list[Any]:
    return [cell for cell in map(np.asarray, column) if cell.size]


def _holds(column: Sequence[Any], kinds: str) -> bool:
    return all(cell.dtype.kind in kinds for cell in _filled_cells(column))


def _holds_boxes(column: Sequence[Any]) -> bool:
    has_four_columns = all(cell.shape[-1:] == (4,) for cell in _filled_cells(column))
    return has_four_columns and _holds(column, _NUMBERS)


def _has_one_per_box(boxes: Sequence[Any], column: Sequence[Any]) -> bool:
    return all(np.size(cell) * 4 == np.size(box) for box, cell in zip(boxes, column, strict=True))


def _detection_rows(columns: PerImageColumns) -> list[tuple[Any, ...]]:
    """Boxes, then scores, then perhaps labels. A column of file names may stand before them."""
    values = list(columns.values())
    for start, (boxes, scores) in enumerate(pairwise(values)):
        if _holds_boxes(boxes) and _holds(scores, _NUMBERS) and _has_one_per_box(boxes, scores):
            return list(zip(*values[start : start + 3], strict=True))
    return []


def lists_label_definitions(columns: PerImageColumns) -> bool:
    """A labeler's list of labels. Its empty columns look like classes without boxes."""
    return {"Name", "Type"} <= columns.keys() and not _holds_boxes(columns["Name"])


def table_detections(columns: PerImageColumns) -> Detections | None:
    rows = _detection_rows(columns)
    return detections_by_image(rows) if rows else None


def table_truth(columns: PerImageColumns) -> GroundTruth | None:
    box_columns = {name: column for name, column in columns.items() if _holds_boxes(column)}
    if not box_columns:
        return None
    if not any(map(_filled_cells, box_columns.values())):
        return truth_by_class(box_columns)
    if _detection_rows(columns):
        return None
    boxes, *other_boxes = box_columns.values()
    last = list(columns.values())[-1]
    if other_boxes or not _holds(last, _TEXTS) or not _has_one_per_box(boxes, last):
        return truth_by_class(box_columns)
    return truth_by_image(list(zip(boxes, last, strict=True)))
