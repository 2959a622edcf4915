"""Boxes that a program holds in memory: lists, NumPy arrays, or tensors on any device."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from caltech_eval.boxes import Array, Detections, Floats, GroundTruth, Images, Ints, encode, owners
from caltech_eval.errors import InputError, listed
from caltech_eval.formats.layout import first_non_finite


def as_array(value: Any) -> Array:
    """Python's own numbers are doubles, as MATLAB's are."""
    if hasattr(value, "detach"):  # a PyTorch tensor; NumPy has no bfloat16
        value = value.detach().cpu()
        value = value.float() if "float16" in str(value.dtype) else value
    elif hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):  # CuPy
        value = value.get()
    try:
        array = np.asarray(() if value is None else value)
    except ValueError:
        raise InputError("Rows of unequal length were given where an array is needed.") from None
    return array.astype(np.float64) if isinstance(value, list | tuple | int) and array.dtype.kind in "iu" else array


def whole_numbers(values: Any, what: str) -> Array:
    array = as_array(values)
    if array.dtype.kind in "iu":
        return array
    if array.dtype.kind not in "bf" or not (np.abs(array * 1.0) < 2**53).all() or (array % 1).any():
        raise InputError(f"{what} must be whole numbers.")
    return array.astype(np.int64)


def as_boxes(value: Any, where: str) -> Array:
    box = as_array(value)
    if box.size and (box.dtype.kind not in "iuf" or box.shape[-1:] != (4,) or box.ndim > 2):
        raise InputError(f"{where}: boxes must be numbers in four columns, not {box.dtype} of shape {box.shape}.")
    return box.reshape(-1, 4)


def as_column(value: Any, count: int, what: str, where: str) -> Array:
    column = as_array(value).ravel()
    if len(column) != count:
        raise InputError(f"{where}: there are {count} boxes but {len(column)} {what}. Give one for each box.")
    return column


def label_text(label: Any) -> str:
    """MAT-files wrap text in further arrays, and whole numbers may arrive as floats."""
    while isinstance(label, np.ndarray) and label.size == 1:
        label = label.item()
    if label is None or label != label:
        raise InputError("A label is undefined. Give every box its class.")
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def stack(blocks: Sequence[Array], what: str) -> tuple[Ints, Floats]:
    """Each box's block, and all the boxes."""
    box = np.concatenate([np.zeros((0, 4)), *blocks], dtype=np.float64, casting="unsafe")
    block = owners(blocks)
    if (row := first_non_finite(box)) is not None:
        raise InputError(f"{what}, image {block[row] + 1}: the box {box[row].tolist()} is not finite.")
    return block, box


def _single(blocks: Sequence[Array]) -> bool:
    return all(block.dtype != np.float64 for block in blocks if block.size)


def truth_by_class(columns: dict[str, Sequence[Any]], names: Sequence[str] = ()) -> GroundTruth:
    """From MATLAB's form: for each class, the boxes of each image."""
    lengths = {len(column) for column in columns.values()}
    if len(lengths) != 1 or not (count := lengths.pop()):
        raise InputError("The ground truth needs at least one class, and one entry per image in every class.")
    blocks = [[as_boxes(boxes, f"Ground truth, image {n}") for n, boxes in enumerate(c, 1)] for c in columns.values()]
    images, boxes = zip(*(stack(column, "Ground truth") for column in blocks), strict=True)
    return GroundTruth(
        images=Images.named(names or [str(number + 1) for number in range(count)]),
        image=np.concatenate(images),
        box=np.concatenate(boxes),
        single=all(map(_single, blocks)),
        label=owners(images),
        classes=tuple(map(label_text, columns)),
        protocol="matlab",
    )


def detections_by_image(rows: Sequence[Sequence[Any]], truth: GroundTruth) -> Detections:
    """From MATLAB's form: boxes, scores and perhaps labels for each image, paired with the ground truth by position."""
    if len(rows) != len(truth.images):
        raise InputError(f"There are detections for {len(rows)} images and ground truth for {len(truth.images)}.")
    blocks, scores, labels, categories = [], [], list[str](), set[str]()
    for number, row in enumerate(rows, 1):
        where = f"Detections, image {number}"
        if not isinstance(row, tuple | list) or len(row) not in (2, 3):
            raise InputError(f"{where}: give (boxes, scores) or (boxes, scores, labels).")
        blocks.append(as_boxes(row[0], where))
        if count := len(blocks[-1]):
            scores.append(as_column(row[1], count, "scores", where))
            if scores[-1].dtype.kind != "f":
                raise InputError(f"{where}: scores must be floating-point numbers, not {scores[-1].dtype}.")
            given = row[2] if len(row) == 3 and row[2] is not None else [""] * count
            labels += map(label_text, as_column(given, count, "labels", where).tolist())
            categories.update(map(label_text, getattr(getattr(given, "dtype", None), "categories", ())))
    image, box = stack(blocks, "Detections")
    # Joining single with double gives single in MATLAB, which can create ties.
    joined = np.float32 if any(score.dtype != np.float64 for score in scores) else np.float64
    label, classes = encode(labels, sorted(categories))
    if truth.classes == ("",) and len(set(labels)) > 1:
        raise InputError(
            f"The detections have the classes {listed(classes)}. Give the ground truth as {{class: boxes}}."
        )
    return Detections(
        images=truth.images,
        image=image,
        box=box,
        single=_single(blocks),
        score=np.concatenate([np.zeros(0), *scores]).astype(joined).astype(np.float64),
        label=label,
        classes=classes,
    )
