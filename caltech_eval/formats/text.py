"""A text file per image, with a class and a box on each line: Cartucho's, Padilla's and KAIST's.

These files do not say whether the box is two corners or a place and a size, nor whether it is in
pixels. KAIST's have the score last, and the others have it first.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from caltech_eval.boxes import Array, B, Detections, GroundTruth, Images
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.files.writing import Written
from caltech_eval.formats.common.box_rows import (
    BOX_NUMBERS,
    BoxRows,
    check_finite,
    ends_in,
    names_and_numbers,
    numbers_at_end,
    read_rows,
)
from caltech_eval.formats.common.folders import (
    annotated_images,
    first_row,
    images_of,
    text_files,
    text_table,
)
from caltech_eval.formats.common.format import (
    Confirm,
    Format,
    Hints,
    Reader,
    Reading,
    Writer,
)
from caltech_eval.formats.common.numbered_classes import doubt_about_names
from caltech_eval.formats.common.text_writing import file_per_image
from caltech_eval.messages import option
from caltech_eval.tables.table import Table

_DIFFICULT = "difficult"
_TRUTH_ORDER = "class x y x2 y2"
_SCORE_FIRST = "class score x y x2 y2"
_SCORE_LAST = "class x y x2 y2 score"
_SCORED_NUMBERS = BOX_NUMBERS + 1


def _recognises(source: Source, hints: Hints) -> bool:
    row = first_row(source, hints)
    if row and row[-1].casefold() == _DIFFICULT:
        row.pop()
    if not row or text_table(source, hints).header or hints.columns:
        return bool(text_files(source))
    return numbers_at_end(row) >= BOX_NUMBERS


def _has_named_columns(table: Table, hints: Hints) -> bool:
    return bool(table.header) or any(choice.column.isdecimal() for choice in hints.columns)


def _refuse_several_images(rows: BoxRows) -> None:
    if "image" not in rows.columns:
        return
    file = rows.table.file_of_row
    image, _ = rows.distinct("image")
    is_another = image != image[np.searchsorted(file, file)]
    advice = "Join the tables into one, or give each image its own file."
    rows.table.refuse_rows(is_another, f"a file of this folder has a second image. {advice}")


def _reading(boxes: B, rows: BoxRows, confirm: Confirm | None) -> Reading[B]:
    _refuse_several_images(rows)
    reading = rows.reading(boxes, images_by="file", confirm=confirm)
    return replace(reading, convention_is_open=not rows.declared, units_are_open=True)


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    table = text_table(source, hints)
    if _has_named_columns(table, hints):
        rows = read_rows(table, _TRUTH_ORDER, hints, unwanted=["score"])
        difficult = rows.flag("difficult")
        confirm = None
    else:
        expected = "class, four numbers, and perhaps the word difficult"
        difficult = ends_in(table, _DIFFICULT, expected)
        columns = names_and_numbers(table, BOX_NUMBERS, expected, marked=difficult)
        rows = BoxRows.in_order(table, _TRUTH_ORDER, columns)
        check_finite(table, rows.box)
        confirm = doubt_about_names(table, rows.columns["class"], BOX_NUMBERS)
    truth = rows.truth(annotated_images(table.files, hints, complete=False), difficult=difficult)
    return [_reading(truth, rows, confirm)]


def _scored_columns(source: Source, hints: Hints) -> tuple[list[Array], Confirm | None]:
    table = text_table(source, hints)
    if len(table) and table.widths.max() <= _SCORED_NUMBERS:
        raise no_scores_error(source)
    try:
        columns = names_and_numbers(table, _SCORED_NUMBERS, "class, score, four numbers")
    except InputError:
        if all(numbers_at_end(table.cells(row)) == BOX_NUMBERS for row in range(len(table))):
            raise no_scores_error(source) from None
        raise
    return columns, doubt_about_names(table, columns[0], _SCORED_NUMBERS)


def no_scores_error(source: Source) -> InputError:
    return InputError(
        f"{source.where} holds boxes without scores, so they cannot be ranked. Write each box's "
        "confidence too (save_conf=True in Ultralytics). "
        "If this is the ground truth, give it first. If it is the class that the rows lack, name "
        f"each column with {option('columns')}."
    )


def _read_detections(order: str, source: Source, hints: Hints) -> list[Reading[Detections]]:
    table = text_table(source, hints)
    confirm = None
    if _has_named_columns(table, hints):
        rows = read_rows(table, order, hints)
    else:
        columns, confirm = source.remember(_scored_columns, hints)
        rows = BoxRows.in_order(table, order, columns)
    found = rows.detections(source.remember(_images, hints))
    if order == _SCORE_LAST:
        found = replace(found, pixels_from_zero=True)
    return [_reading(found, rows, confirm)]


def _images(source: Source, hints: Hints) -> Images:
    return images_of(text_table(source, hints).files)


def _write_truth(truth: GroundTruth) -> Iterator[Written]:
    rows = []
    for name, box, flagged in zip(
        truth.label_names, truth.xyxy.tolist(), truth.flagged, strict=True
    ):
        rows.append([name, *box, _DIFFICULT] if flagged else [name, *box])
    return file_per_image(truth, rows)


def _write_detections(found: Detections) -> Iterator[Written]:
    numbers = np.column_stack([found.score, found.xyxy]).tolist()
    rows = [[name, *row] for name, row in zip(found.label_names, numbers, strict=True)]
    return file_per_image(found, rows)


def _recognises_score_last(source: Source, hints: Hints) -> bool:
    return _recognises(source, hints) and not _has_named_columns(text_table(source, hints), hints)


TEXT = Format(
    "text",
    truth=Reader("per-image text", _recognises, _read_truth),
    detections=Reader(
        "per-image text, the score first", _recognises, partial(_read_detections, _SCORE_FIRST)
    ),
    truth_writer=Writer(_write_truth),
    detection_writer=Writer(_write_detections),
    protocol="voc2012",
    suffix=".txt",
    plain_rows="file per image",
)
KAIST = Format(
    "kaist",
    detections=Reader(
        "per-image text, the score last",
        _recognises_score_last,
        partial(_read_detections, _SCORE_LAST),
    ),
    plain_rows="file per image",
)
