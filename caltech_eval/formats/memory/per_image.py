"""Boxes in the form that MATLAB's functions take: an entry for each image, paired by position."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.boxes import ClassList, Detections, GroundTruth, Images, encode, owners
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.boxes.conventions import first_non_finite
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.tensors import as_boxes, as_column, label_text

PerImageColumns = dict[str, Sequence[Any]]  # of a table with a row for each image


def frame_columns(frame: Any) -> PerImageColumns:
    """A data frame's columns. mat-io splits a column of single boxes into name_1 to name_4."""
    columns: PerImageColumns = {}
    for name in frame.columns:
        stem = re.sub(r"_[1-4]$", "", str(name))
        parts = [f"{stem}_{number}" for number in range(1, 5)]
        if frame[name].dtype != object and all(part in frame.columns for part in parts):
            columns[stem] = list(frame[parts].to_numpy()[:, None])
        else:
            columns[name] = list(frame[name].to_numpy())
    return columns


def _box_columns(cells: Iterable[Any], what: str) -> dict[str, Any]:
    """From the boxes of each image."""
    blocks = [as_boxes(boxes, f"{what}, image {number}") for number, boxes in enumerate(cells, 1)]
    box = np.concatenate([np.zeros((0, 4)), *blocks], dtype=np.float64, casting="unsafe")
    image = owners(blocks)
    row = first_non_finite(box)
    if row is not None:
        raise InputError(f"{what}, image {image[row] + 1}: {box[row].tolist()} is not finite.")
    images = Images.named([str(number + 1) for number in range(len(blocks))])
    none_is_double = all(block.dtype != np.float64 for block in blocks if block.size)
    return {"images": images, "image": image, "box": box, "single": none_is_double}


def _box_counts(columns: dict[str, Any]) -> list[int]:
    return np.bincount(columns["image"], minlength=len(columns["images"])).tolist()


def truth_by_class(columns: Mapping[Any, Sequence[Any]]) -> GroundTruth:
    """From the boxes of each image, for each class."""
    lengths = {len(column) for column in columns.values()}
    if len(lengths) != 1 or lengths == {0}:
        raise InputError(
            "The ground truth needs at least one class, and one entry per image in every class."
        )
    parts = [_box_columns(column, "Ground truth") for column in columns.values()]
    return GroundTruth(
        images=parts[0]["images"],
        class_list=replace(ClassList.named(map(label_text, columns)), declared=True),
        image=np.concatenate([part["image"] for part in parts]),
        label=owners([part["image"] for part in parts]),
        box=np.concatenate([part["box"] for part in parts]),
        single=all(part["single"] for part in parts),
    )


def categories_of(label_cells: Iterable[Any]) -> list[str]:
    """The categories of categorical arrays, used or not, in their order."""
    label_types = {getattr(cell, "dtype", None): None for cell in label_cells}
    names = [name for one in label_types for name in getattr(one, "categories", ())]
    return list(dict.fromkeys(map(label_text, names)))


def truth_by_image(rows: Sequence[Sequence[Any]]) -> GroundTruth:
    """From boxes and labels for each image. The classes are the labels' categories, if any."""
    if not rows:
        raise InputError("The ground truth needs an entry for each image, and has none.")
    box_cells, label_cells = zip(*rows, strict=True)
    columns = _box_columns(box_cells, "Ground truth")
    labels: list[str] = []
    for number, (cell, count) in enumerate(zip(label_cells, _box_counts(columns), strict=True), 1):
        where = f"Ground truth, image {number}"
        labels += map(label_text, as_column(cell, count, "labels", where).tolist())
    label, names = encode(labels, categories_of(label_cells) or sorted(set(labels)))
    class_list = replace(ClassList.named(names), declared=True)
    return GroundTruth(class_list=class_list, label=label, **columns)


def detections_by_image(rows: Sequence[Sequence[Any]]) -> Detections:
    """From boxes, scores and perhaps labels for each image."""
    for number, row in enumerate(rows, 1):
        if not isinstance(row, tuple | list) or len(row) not in (2, 3):
            raise InputError(
                f"Detections, image {number}: give (boxes, scores) or (boxes, scores, labels)."
            )
    columns = _box_columns([row[0] for row in rows], "Detections")
    scores = []
    labels: list[str] = []
    label_cells = []
    for number, (row, count) in enumerate(zip(rows, _box_counts(columns), strict=True), 1):
        where = f"Detections, image {number}"
        if not count:
            continue
        score = as_column(row[1], count, "scores", where)
        if score.dtype.kind != "f":
            raise InputError(f"{where}: scores must be floating-point numbers, not {score.dtype}.")
        scores.append(score)
        has_labels = len(row) == 3 and row[2] is not None
        own_labels = row[2] if has_labels else [NO_CLASS] * count
        labels += map(label_text, as_column(own_labels, count, "labels", where).tolist())
        label_cells.append(own_labels)

    score = np.concatenate([np.zeros(0), *scores])
    if any(own.dtype != np.float64 for own in scores):
        # MATLAB joins singles with doubles into singles, which can create ties.
        score = score.astype(np.float32).astype(np.float64)
    label, names = encode(labels, sorted(categories_of(label_cells)))
    return Detections(class_list=ClassList.named(names), label=label, score=score, **columns)
