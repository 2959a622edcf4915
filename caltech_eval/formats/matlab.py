"""Tables and struct arrays that users saved from MATLAB, in MAT-files of version 7 or 7.3.

Detections have columns of boxes, scores and perhaps labels. Ground truth has a column of boxes
for each class, or one of boxes and one of labels. Both have a row for each image.
"""

import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.errors import InputError, missing_extra
from caltech_eval.files.isolation import parse_apart
from caltech_eval.files.source import Source
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.memory.arrays import label_text
from caltech_eval.formats.memory.per_image import (
    Columns,
    detections_by_image,
    frame_columns,
    truth_by_class,
)
from caltech_eval.messages import listed, option

_NUMBERS = "iuf"  # kinds of NumPy type
_TEXTS = "OU"


class Workspace(NamedTuple):
    """The variables that hold boxes. A text in place of the boxes says what is wrong with them."""

    names: list[str]
    truths: dict[str, GroundTruth | str]
    detections: dict[str, Detections | str]


def _columns(value: Any) -> Columns:
    if hasattr(value, "columns"):
        return frame_columns(value)
    if not isinstance(value, np.ndarray):
        return {}
    if value.dtype.names:
        return {name: list(value[name].ravel()) for name in value.dtype.names}
    if value.dtype == object and value.ndim == 2 and value.shape[1] in (2, 3):
        return {f"column {number}": list(column) for number, column in enumerate(value.T, 1)}
    return {}


def _filled_cells(column: Sequence[Any]) -> list[Any]:
    return [cell for cell in map(np.asarray, column) if cell.size]


def _holds(column: Sequence[Any], kinds: str) -> bool:
    return all(cell.dtype.kind in kinds for cell in _filled_cells(column))


def _holds_boxes(column: Sequence[Any]) -> bool:
    has_four_columns = all(cell.shape[-1:] == (4,) for cell in _filled_cells(column))
    return has_four_columns and _holds(column, _NUMBERS)


def _has_one_per_box(boxes: Sequence[Any], column: Sequence[Any]) -> bool:
    return all(np.size(cell) * 4 == np.size(box) for box, cell in zip(boxes, column, strict=True))


def _detection_rows(columns: Columns) -> list[tuple[Any, ...]]:
    """Boxes, then scores, then perhaps labels. A column of file names may stand before them."""
    values = list(columns.values())
    for start, (boxes, scores) in enumerate(pairwise(values)):
        if _holds_boxes(boxes) and _holds(scores, _NUMBERS) and _has_one_per_box(boxes, scores):
            return list(zip(*values[start : start + 3], strict=True))
    return []


def _truth_columns(columns: Columns) -> Columns:
    box_columns = {name: column for name, column in columns.items() if _holds_boxes(column)}
    if not any(map(_filled_cells, box_columns.values())):
        return box_columns
    if _detection_rows(columns):
        return {}
    boxes, *other_boxes = box_columns.values()
    last = list(columns.values())[-1]
    if other_boxes or not _holds(last, _TEXTS) or not _has_one_per_box(boxes, last):
        return box_columns
    return _split_by_label(boxes, last)


def _split_by_label(boxes: Sequence[Any], label_cells: Sequence[Any]) -> Columns:
    labels = [
        np.array([label_text(label) for label in np.asarray(cell).ravel()], dtype=str)
        for cell in label_cells
    ]
    used = sorted({name for cell in labels for name in cell.tolist()})
    rows = [(np.reshape(box, (-1, 4)), names) for box, names in zip(boxes, labels, strict=True)]
    classes = getattr(label_cells[0], "categories", used)
    return {name: [box[names == name] for box, names in rows] for name in classes}


def read_workspace(data: bytes) -> Workspace:
    import tempfile

    import matio

    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        copy = Path(scratch, "copy.mat")  # mat-io reads only from a path
        copy.write_bytes(data)
        variables = matio.load_from_mat(copy)

    workspace = Workspace(list(variables), {}, {})
    for name, value in variables.items():
        columns = _columns(value)
        try:
            if truth := _truth_columns(columns):
                workspace.truths[name] = truth_by_class(truth)
        except InputError as error:
            workspace.truths[name] = str(error)
        try:
            if rows := _detection_rows(columns):
                workspace.detections[name] = detections_by_image(rows)
        except InputError as error:
            workspace.detections[name] = str(error)
    return workspace


def _read(source: Source, hints: Hints, is_truth: bool) -> list[Reading[Any]]:
    if find_spec("matio") is None:
        raise missing_extra("matlab", "Reading MATLAB tables")
    file = source.only(".mat")
    workspace = parse_apart(read_workspace, file, "a MAT-file")
    candidates = workspace.truths if is_truth else workspace.detections
    what = "ground truth" if is_truth else "detections"
    name = hints.variable
    if not candidates:
        raise InputError(
            f"{file.where} holds no table or struct array of {what}; "
            f"its variables are {listed(workspace.names)}."
        )
    if name is None and len(candidates) > 1:
        raise InputError(
            f"{file.where} holds these candidates for {what}: {listed(candidates, 30)}. "
            f"Name one with {option('variable', of_truth=is_truth)}."
        )
    name = name or next(iter(candidates))
    if name not in candidates:
        problem = f"does not hold {what}" if name in workspace.names else "is not there"
        raise InputError(
            f"{file.where}: the variable {name} {problem}. These do: {listed(candidates, 30)}."
        )
    boxes = candidates[name]
    if isinstance(boxes, str):
        raise InputError(f"{file.where}, variable {name}: {boxes}")
    reading = Reading(
        boxes=boxes,
        files=[file],
        images_by="row",
        facts=(f"variable {name}",),
        used_hints=("variable",),
    )
    return [reading]


def _recognises(source: Source, hints: Hints) -> bool:
    return bool(source.having(".mat")) and not source.having(".xml")


_DESCRIPTION = "a MATLAB table or struct array"
MATLAB = Format(
    "matlab",
    truth=Reader(_DESCRIPTION, _recognises, lambda source, hints: _read(source, hints, True)),
    detections=Reader(_DESCRIPTION, _recognises, lambda source, hints: _read(source, hints, False)),
)
