"""One file of numbers for all images, which are counted from 1: the toolbox's and ILSVRC's."""

import numpy as np

from caltech_eval.boxes import Detections, Images
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import read_rows
from caltech_eval.formats.common.folders import first_row, text_files, text_table
from caltech_eval.formats.common.format import Format, Hints, ImageKey, Reader, Reading
from caltech_eval.formats.common.text_writing import rows_text
from caltech_eval.tables.cells import is_number

_TOOLBOX_ORDER = "frame x y w h score"
_ILSVRC_ORDER = "frame class score x y x2 y2"


def _reader(description: str, order: str, images_by: ImageKey) -> Reader[Detections]:
    def recognises(source: Source, hints: Hints) -> bool:
        if len(text_files(source)) != 1:
            return False
        row = first_row(source, hints)
        if not row:
            return order == _TOOLBOX_ORDER
        return len(row) == len(order.split()) and all(map(is_number, row))

    def read(source: Source, hints: Hints) -> list[Reading[Detections]]:
        if len(text_files(source)) != 1:
            source.only(".txt", ".csv", ".tsv")
        table = text_table(source, hints)
        rows = read_rows(table, order, hints)
        number = rows.columns["frame"]
        if (number % 1).any():
            place = table.place(int(np.argmax(number % 1 != 0)))
            raise InputError(f"{place}: the image's number must be whole. Each row is: {order}.")
        numbers, image = np.unique(number.astype(np.int64), return_inverse=True)
        found = Detections(
            images=Images.numbered(numbers),
            image=image,
            score=rows.columns["score"],
            runs_by=rows.runs_by,
            **rows.box_columns(),
        )
        reading = Reading(
            boxes=found,
            files=table.files,
            images_by=images_by,
            classes_by="id",
            facts=rows.facts,
            decisions=rows.decisions,
        )
        return [reading]

    return Reader(description, recognises, read)


def _write(found: Detections) -> str:
    return rows_text(np.column_stack([found.image + 1, found.xywh, found.score]).tolist(), ",")


INDEXED = Format(
    "indexed",
    detections=_reader("one indexed text file", _TOOLBOX_ORDER, "position"),
    write_detections=_write,
    plain_rows="one file",
)
ILSVRC = Format(
    "ilsvrc",
    detections=_reader("ILSVRC's predictions", _ILSVRC_ORDER, "id"),
    plain_rows="one file",
)
