"""Lists, NumPy arrays, and tensors on any device, as NumPy arrays."""

from typing import Any

import numpy as np

from caltech_eval.boxes import Array
from caltech_eval.errors import InputError

_LARGEST_EXACT_INTEGER = 2**53


def as_array(value: Any) -> Array:
    """Python's own numbers become doubles, as MATLAB's are."""
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        value = [as_array(tensor) for tensor in value]
    elif hasattr(value, "detach"):  # a PyTorch tensor
        value = value.detach().cpu()
        if "float16" in str(value.dtype):  # NumPy has no bfloat16
            value = value.float()
    elif hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):  # CuPy
        value = value.get()
    try:
        array = np.asarray(() if value is None else value)
    except ValueError:
        raise InputError("Rows of unequal length were given where an array is needed.") from None
    if isinstance(value, list | tuple | int) and array.dtype.kind in "iu":
        return array.astype(np.float64)
    return array


def whole_numbers(values: Any, what: str) -> Array:
    array = as_array(values)
    if array.dtype.kind in "iu":
        return array
    if array.dtype.kind == "b":
        return array.astype(np.int64)
    if array.dtype.kind == "f" and (np.abs(array) < _LARGEST_EXACT_INTEGER).all():
        whole = array.astype(np.int64)
        if (whole == array).all():
            return whole
    raise InputError(f"{what} must be whole numbers.")


def as_boxes(value: Any, where: str) -> Array:
    box = as_array(value)
    is_valid = box.dtype.kind in "iuf" and box.shape[-1:] == (4,) and box.ndim <= 2
    if box.size and not is_valid:
        raise InputError(
            f"{where}: boxes must be numbers in four columns, not {box.dtype} of shape {box.shape}."
        )
    return box.reshape(-1, 4)


def as_column(value: Any, count: int, what: str, where: str) -> Array:
    column = as_array(value).reshape(-1)
    if len(column) != count:
        raise InputError(
            f"{where}: there are {count} boxes but {len(column)} {what}. Give one for each box."
        )
    return column


def label_text(label: Any) -> str:
    """MAT-files wrap text in further arrays, and whole numbers may arrive as floats."""
    while isinstance(label, np.ndarray) and label.size == 1:
        label = label.item()
    is_nan = label != label
    if label is None or is_nan:
        raise InputError("A label is undefined. Give every box its class.")
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return str(label)
