"""CVC-14's own annotations: a text file per image, which is named after the time."""

import re

from caltech_eval.boxes import GroundTruth, Images
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import fixed_rows
from caltech_eval.formats.common.folders import begins_with_numbers, text_table
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading

_EXPECTED = "centre x, centre y, width, height, and seven further numbers"
_WIDTH = 11
_TIME = re.compile(r"\d{4}(_\d\d){5}_\d{6}_?")
# Both cameras use the same names, and only these folders tell them apart.
_RIVAL_FOLDERS = ({"visible", "fir"}, {"train", "newtest"})


def _recognises(source: Source, hints: Hints) -> bool:
    files = source.having(".txt")
    has_its_names = bool(files) and all(_TIME.fullmatch(file.stem) for file in files)
    return has_its_names and begins_with_numbers(source, hints, _WIDTH)


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    table = text_table(source, hints)
    folders = {part for file in table.files for part in file.folder.lower().split("/")}
    for rivals in _RIVAL_FOLDERS:
        if rivals <= folders:
            raise InputError(
                f"{source.where} holds both {' and '.join(sorted(rivals))}. Give a folder with the "
                "day's and the night's annotations of one camera and one split."
            )
    rows = fixed_rows(table, "cx cy w h", _EXPECTED, _WIDTH)
    truth = rows.truth(Images.named([file.stem for file in table.files])).as_one_class("person")
    return [rows.reading(truth, images_by="file", classes_by="name")]


CVC14 = Format("cvc14", truth=Reader("CVC-14's annotations", _recognises, _read), suffix=".txt")
