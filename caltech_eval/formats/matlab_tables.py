"""Tables and struct arrays that users saved from MATLAB, in MAT-files of version 7 or 7.3."""

import re
import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.errors import InputError, listed, needs_extra
from caltech_eval.formats.arrays import as_column, detections_by_image, label_text, truth_by_class
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.source import Source, parsing

Columns = dict[str, Sequence[Any]]


def frame_columns(frame: Any) -> Columns:
    """A data frame's columns. mat-io splits a numeric column of boxes, one per image, into name_1 to name_4."""
    columns: Columns = {}
    for name in frame.columns:
        stem = re.sub(r"_[1-4]$", "", str(name))
        if all(f"{stem}_{n}" in frame.columns for n in range(1, 5)) and frame[name].dtype != object:
            columns[stem] = list(frame[[f"{stem}_{n}" for n in range(1, 5)]].to_numpy()[:, None])
        else:
            columns[name] = list(frame[name].to_numpy())
    return columns


def _columns(value: Any) -> Columns:
    if hasattr(value, "columns"):
        return frame_columns(value)
    if isinstance(value, np.ndarray) and value.dtype.names:
        return {name: list(value[name].ravel()) for name in value.dtype.names}
    if isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 2 and value.shape[1] in (2, 3):
        return {f"column {number}": list(column) for number, column in enumerate(value.T, 1)}
    return {}


def _holds(column: Sequence[Any], kinds: str, width: int | None = None) -> bool:
    cells = [cell for cell in map(np.asarray, column) if cell.size]
    return all(cell.dtype.kind in kinds and width in (None, cell.shape[-1] if cell.ndim else 1) for cell in cells)


def _one_per_box(boxes: Sequence[Any], column: Sequence[Any]) -> bool:
    return all(np.size(cell) * 4 == np.size(box) for box, cell in zip(boxes, column, strict=True))


def _detection_rows(columns: Columns) -> list[tuple[Any, ...]] | None:
    """Boxes, then scores, then perhaps labels. A column of file names may stand before them."""
    values = list(columns.values())
    for start, (boxes, scores) in enumerate(pairwise(values)):
        if _holds(boxes, "iuf", 4) and _holds(scores, "iuf") and _one_per_box(boxes, scores):
            return list(zip(*values[start : start + 3], strict=True))
    return None


def _truth_columns(columns: Columns) -> Columns | None:
    boxes = {name: column for name, column in columns.items() if _holds(column, "iuf", 4)}
    annotated = any(np.size(cell) for column in boxes.values() for cell in column)
    if not boxes or (annotated and _detection_rows(columns)):
        return None
    (first, *others), last = boxes.values(), list(columns.values())[-1]
    if others or not annotated or not _holds(last, "OU") or not _one_per_box(first, last):
        return boxes
    labels = [np.array([label_text(label) for label in as_column(cell, np.size(cell), "", "")]) for cell in last]
    names = {name for cell in labels for name in cell.tolist()}
    classes = list(getattr(last[0], "categories", sorted(names)))
    return {
        name: [np.reshape(b, (-1, 4))[cell == name] for b, cell in zip(first, labels, strict=True)] for name in classes
    }


def _choose(source: Source, options: Options, shape: Callable[[Columns], Any], what: str, flag: str) -> tuple[Any, str]:
    import tempfile

    with needs_extra("matlab", "Reading MATLAB tables"):
        import matio
    file = source.the(".mat")
    with parsing(file.where, "a MAT-file"), warnings.catch_warnings(), tempfile.TemporaryDirectory() as scratch:
        warnings.simplefilter("ignore")  # about other variables of the workspace
        (copy := Path(scratch, "copy.mat")).write_bytes(file.read())  # mat-io reads only from a path
        variables = matio.load_from_mat(copy)
        found = {name: shaped for name, value in variables.items() if (shaped := shape(_columns(value)))}
    name = options.variable or (next(iter(found)) if len(found) == 1 else "")
    if name not in found:
        if found:
            raise InputError(
                f"{file.where} holds these candidates for {what}: {listed(found, 30)}. Name one with {flag}."
            )
        raise InputError(
            f"{file.where} holds no table or struct array of {what}; its variables are {listed(variables)}."
        )
    return found[name], f"variable {name}"


def _read_truth(source: Source, options: Options) -> GroundTruth:
    columns, how = _choose(source, options, _truth_columns, "ground truth", "--truth-variable")
    return truth_by_class(columns).noting(how)


def _read_detections(source: Source, truth: GroundTruth, options: Options) -> Detections:
    rows, how = _choose(source, options, _detection_rows, "detections", "--variable")
    try:
        return detections_by_image(rows, truth).noting(how)
    except InputError as error:
        raise InputError(f"{source.where}, {how}: {error}") from None


def _is_mat(source: Source) -> bool:
    return bool(source.having(".mat")) and not source.having(".xml")


TRUTH = [Reader("matlab", "a MATLAB table or struct array", _is_mat, _read_truth)]
DETECTIONS = [Reader("matlab", "a MATLAB table or struct array", _is_mat, _read_detections)]
