"""The ways in which four numbers describe a box."""

from typing import Literal

import numpy as np

from caltech_eval.boxes.arrays import Floats

Convention = Literal["xywh", "xyxy", "cxcywh"]
CONVENTIONS: dict[Convention, str] = {
    "xywh": "x y w h",
    "xyxy": "corners",
    "cxcywh": "centre and size",
}
MAX_COORDINATE = 1e15  # areas stay finite, even in single precision


def convert(box: Floats, source: Convention, target: Convention) -> Floats:
    if source == target:
        return box
    converted = box.astype(np.result_type(box, np.float32))  # a copy; single precision stays so
    x, y, w, h = converted.T  # these are views, so the steps below change `converted`

    # First to x, y, w, h, and from there to the target.
    if source == "xyxy":
        w -= x
        h -= y
    elif source == "cxcywh":
        x -= w / 2
        y -= h / 2

    if target == "xyxy":
        w += x
        h += y
    elif target == "cxcywh":
        x += w / 2
        y += h / 2
    return converted


def enclosing_corners(points: Floats) -> Floats:
    """The corners of the smallest upright box around each row of x1, y1, x2, y2, x3, ..."""
    x = points[:, 0::2]
    y = points[:, 1::2]
    return np.column_stack([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)])


def first_non_finite(rows: Floats) -> int | None:
    """The first row with NaN or a number past MAX_COORDINATE."""
    if not rows.size:
        return None
    if rows.min() > -MAX_COORDINATE and rows.max() < MAX_COORDINATE:
        return None
    is_finite = (np.abs(rows) < MAX_COORDINATE).all(axis=1)
    return int(np.argmin(is_finite))
