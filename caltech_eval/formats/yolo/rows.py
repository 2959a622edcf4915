"""YOLO's text file per image. Every coordinate is a fraction of the image.

    box       class cx cy w h
    polygon   class x1 y1 x2 y2 x3 y3 ...      an oriented box is a polygon of four points
    pose      class cx cy w h, then x y or x y visibility for each keypoint

A prediction has its confidence next and, if it was tracked, then its track id.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import B, ClassList, Floats, Ints, convert
from caltech_eval.boxes.arrays import are_whole
from caltech_eval.boxes.conventions import enclosing_corners
from caltech_eval.errors import InputError
from caltech_eval.formats.common.box_rows import BOX_NUMBERS
from caltech_eval.formats.common.format import Reading, WrongRowError
from caltech_eval.tables.table import Table

CLASS_FILE = "classes.txt"
ORIENTED_NUMBERS = 8
_LEAST_POLYGON_NUMBERS = 6
_MAX_CLASS = 1 << 31


class Block(NamedTuple):
    """The rows that have one length."""

    rows: Ints
    values: Floats  # after the class

    @property
    def length(self) -> int:
        return self.values.shape[1]


def read_blocks(table: Table) -> tuple[Ints, list[Block]]:
    """Each row's class index, and the numbers after it."""
    index = np.zeros(len(table))
    blocks = []
    for width, rows in table.rows_by_width().items():
        width = max(width, BOX_NUMBERS + 1)
        try:
            cells = table.read(width, range(width), rows=rows, expected="class, cx, cy, w, h")
        except InputError as error:
            raise WrongRowError(str(error)) from None
        index[rows] = cells[0]
        blocks.append(Block(rows, np.column_stack([cells[at] for at in range(1, width)])))
    is_index = are_whole(index) & (index >= 0) & (index < _MAX_CLASS)
    if not is_index.all():
        place = table.place(int(np.argmin(is_index)))
        raise WrongRowError(f"{place}: the class must be a whole number from 0.")
    return index.astype(np.int64), blocks


def is_polygon(length: int) -> bool:
    return length >= _LEAST_POLYGON_NUMBERS and length % 2 == 0


def enclosing_box(points: Floats) -> Floats:
    return convert(enclosing_corners(points), "xyxy", "cxcywh")


def box_columns(table: Table, index: Ints, box: Floats) -> dict[str, Any]:
    used, label = np.unique(index, return_inverse=True)
    return {
        "image": table.file_of_row,
        "class_list": ClassList.numbered(used.tolist(), "index"),
        "label": label,
        "box": box,
        "convention": "cxcywh",
        "relative": True,
    }


def yolo_reading(boxes: B, table: Table, facts: Iterable[str]) -> Reading[B]:
    return Reading(
        boxes=boxes,
        files=table.files,
        images_by="file",
        classes_by="index",
        facts=tuple(facts),
        decisions=table.decisions,
    )
