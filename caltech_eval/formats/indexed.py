"""One file of numbers for all images, which are counted from 1: the toolbox's and ILSVRC's."""

import numpy as np

from caltech_eval.boxes import Detections, Images
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import read_rows
from caltech_eval.formats.common.folders import (
    begins_with_numbers,
    first_row,
    only_table,
    text_files,
)
from caltech_eval.formats.common.format import Format, Hints, ImageKey, Reader, Reading, Writer
from caltech_eval.formats.common.text_writing import rows_text

_TOOLBOX_ORDER = "frame x y w h score"
_ILSVRC_ORDER = "frame class score x y x2 y2"


def _reader(description: str, order: str, images_by: ImageKey) -> Reader[Detections]:
    def recognises(source: Source, hints: Hints) -> bool:
        if len(text_files(source)) != 1:
            return False
        if not first_row(source, hints):
            return order == _TOOLBOX_ORDER
        return begins_with_numbers(source, hints, len(order.split()))

    def read(source: Source, hints: Hints) -> list[Reading[Detections]]:
        rows = read_rows(only_table(source, hints), order, hints)
        numbers, image = np.unique(rows.frames(), return_inverse=True)
        found = rows.detections(Images.numbered(numbers), image)
        return [rows.reading(found, images_by=images_by, classes_by="id")]

    return Reader(description, recognises, read)


def _write(found: Detections) -> str:
    return rows_text(np.column_stack([found.image + 1, found.xywh, found.score]).tolist(), ",")


INDEXED = Format(
    "indexed",
    detections=_reader("one indexed text file", _TOOLBOX_ORDER, "position"),
    detection_writer=Writer(_write, for_people=True),
    plain_rows="one file",
)
ILSVRC = Format(
    "ilsvrc",
    detections=_reader("ILSVRC's predictions", _ILSVRC_ORDER, "id"),
    plain_rows="one file",
)
