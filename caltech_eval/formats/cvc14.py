"""CVC-14's own annotations: a text file per image, which is named after the time."""

import re

import numpy as np

from caltech_eval.boxes import ClassList, GroundTruth, Images
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import check_finite
from caltech_eval.formats.common.folders import first_row, text_table
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.tables.cells import is_number

_ORDER = "centre x, centre y, width, height, and seven further numbers"
_WIDTH = 11
_BOX = range(4)
_TIME = re.compile(r"\d{4}(_\d\d){5}_\d{6}_?")
# Both cameras use the same names, and only these folders tell them apart.
_RIVAL_FOLDERS = ({"visible", "fir"}, {"train", "newtest"})


def _recognises(source: Source, hints: Hints) -> bool:
    files = source.having(".txt")
    if not files or not all(_TIME.fullmatch(file.stem) for file in files):
        return False
    row = first_row(source, hints)
    return len(row) == _WIDTH and all(map(is_number, row))


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    table = text_table(source, hints)
    folders = {part for file in table.files for part in file.folder.lower().split("/")}
    for rivals in _RIVAL_FOLDERS:
        if rivals <= folders:
            raise InputError(
                f"{source.where} holds both {' and '.join(sorted(rivals))}. Give a folder with the "
                "day's and the night's annotations of one camera and one split."
            )
    cells = table.read(_WIDTH, range(_WIDTH), (), expected=_ORDER)
    box = np.column_stack([cells[position] for position in _BOX])
    check_finite(table, box)
    truth = GroundTruth(
        images=Images.named([file.stem for file in table.files]),
        class_list=ClassList.named(["person"]),
        image=table.file_of_row,
        label=np.zeros_like(table.file_of_row),
        box=box,
        convention="cxcywh",
    )
    return [Reading(boxes=truth, files=table.files, images_by="file", decisions=table.decisions)]


CVC14 = Format("cvc14", truth=Reader("CVC-14's annotations", _recognises, _read), suffix=".txt")
