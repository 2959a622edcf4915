"""A region of the image, as a polygon, and who stands in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Floats
from caltech_eval.errors import InputError
from caltech_eval.messages import option

_FEWEST_CORNERS = 3


def read_polygon(region: Any) -> tuple[float, ...]:
    """From "x,y,x,y,...", a list of those numbers, or a list of points."""
    if region is None:
        return ()
    given = region.split(",") if isinstance(region, str) else region
    try:
        numbers = np.array(given, dtype=float).ravel()
    except (TypeError, ValueError):
        numbers = np.zeros(0)
    if len(numbers) % 2 or len(numbers) < 2 * _FEWEST_CORNERS or not np.isfinite(numbers).all():
        raise InputError(
            f"{option('region')} takes x and y of three corners or more, in pixels: "
            "0,0,100,0,100,100,0,100."
        )
    if _edges_cross(numbers.reshape(-1, 2)):
        raise InputError(
            f"The edges of {option('region')} cross. Give its corners in order around it: "
            "0,0,100,0,100,100,0,100."
        )
    return tuple(numbers.tolist())


def _edges_cross(corners: Floats) -> bool:
    """Two edges cross if the ends of each lie on opposite sides of the other."""
    x, y = corners.T
    along_x, along_y = (np.roll(corners, -1, axis=0) - corners).T[:, :, None]
    side = along_x * (y - y[:, None]) - along_y * (x - x[:, None])  # of each corner, for each edge
    straddles = side * np.roll(side, -1, axis=1) < 0
    return bool((straddles & straddles.T).any())


def stand_in(polygon: Sequence[float], boxes: Boxes) -> Bools:
    """Whether the middle of each box's bottom edge is in the polygon, or on its border."""
    left, top, width, height = boxes.xywh.T
    x = left + width / 2
    y = top + height
    corners = np.reshape(polygon, (-1, 2))
    is_inside = np.zeros(len(boxes), dtype=bool)
    is_on_border = np.zeros(len(boxes), dtype=bool)
    # A ray from a point inside crosses an odd number of edges.
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        side = (x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)
        is_level_with_edge = (y1 > y) != (y2 > y)
        is_left_of_edge = (side > 0) == (y2 > y1)
        is_inside ^= is_level_with_edge & is_left_of_edge
        is_between_corners = ((x - x1) * (x - x2) <= 0) & ((y - y1) * (y - y2) <= 0)
        is_on_border |= (side == 0) & is_between_corners
    return is_inside | is_on_border
