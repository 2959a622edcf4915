"""The toolbox's text annotations: a file per image, in the versions 0 to 3 of bbGt."""

import re
from collections.abc import Iterator

import numpy as np

from caltech_eval.boxes import GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.files.writing import Written
from caltech_eval.formats.common.box_rows import BoxRows, check_finite
from caltech_eval.formats.common.folders import (
    annotated_images,
    begins_with_numbers,
    text_files,
    text_table,
)
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading, Writer
from caltech_eval.formats.common.text_writing import file_per_image
from caltech_eval.tables.sheet import passed_over
from caltech_eval.tables.table import Table

_ORDER = "class, x, y, w, h, occluded, the visible x, y, w, h, and perhaps ignore and angle"
_WIDTHS = (10, 11, 12)  # of the versions up to 1, of version 2, and of version 3
_LATEST_VERSION = 3
_VERSION = re.compile(r"bbGt version\s*=\s*(\d+)", re.IGNORECASE)


def _versions(table: Table) -> list[int | None]:
    found = [_VERSION.search("".join(text for _, text in sheet.dropped)) for sheet in table.sheets]
    return [int(version[1]) if version else None for version in found]


def _recognises(source: Source, hints: Hints) -> bool:
    table = text_table(source, hints)
    if not text_files(source) or table.header:
        return False
    has_its_row = any(begins_with_numbers(source, hints, width, named=True) for width in _WIDTHS)
    return has_its_row or any(version is not None for version in _versions(table))


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    source.expecting(".txt")
    table = text_table(source, hints)
    for file, version in zip(table.files, _versions(table), strict=True):
        if version is not None and version > _LATEST_VERSION:
            raise InputError(f"{file.where} is of bbGt version {version}. Only 0 to 3 are read.")
    class_names = np.empty(len(table), dtype=object)
    values = np.zeros((len(table), max(_WIDTHS) - 1))
    for width, rows in table.rows_by_width().items():
        width = min(max(width, min(_WIDTHS)), max(_WIDTHS))
        cells = table.read(width, range(1, width), [0], rows=rows, expected=_ORDER)
        class_names[rows] = cells[0]
        for position in range(1, width):
            values[rows, position - 1] = cells[position]
    check_finite(table, values)
    truth = BoxRows.in_order(table, "class x y w h", [class_names, *values.T]).truth(
        annotated_images(table.files, hints),
        occluded=values[:, 4],
        visible_box=values[:, 5:9],
        ignore=values[:, 9] > 0,
        angle=values[:, 10],
    )
    dropped = (line for sheet in table.sheets for line in sheet.dropped)
    decisions = passed_over([line for line in dropped if not _VERSION.search(line.text)])
    return [Reading(boxes=truth, files=table.files, images_by="file", decisions=decisions)]


def _write(truth: GroundTruth) -> Iterator[Written]:
    """Version 3, with fractions kept: the toolbox rounds them as it reads."""
    box = truth.xywh
    visible = np.zeros_like(box) if truth.visible_box is None else truth.visible_box
    occluded = truth.occluded
    if occluded is None:
        occluded = visible.any(axis=1) & (visible != box).any(axis=1)
    angle = np.zeros(len(truth)) if truth.angle is None else truth.angle
    numbers = np.column_stack([box, occluded, visible, truth.flagged, angle]).tolist()
    rows = [[name, *row] for name, row in zip(truth.label_names, numbers, strict=True)]
    return file_per_image(truth, rows, f"% bbGt version={_LATEST_VERSION}\n")


BBGT = Format(
    "bbgt",
    truth=Reader("bbGt text annotations", _recognises, _read),
    truth_writer=Writer(
        _write,
        for_people=True,
        columns=("visible_box", "occluded", "angle"),
        flags_as="ignore regions",
    ),
    suffix=".txt",
)
