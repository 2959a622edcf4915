"""A text file of classes: their names, and perhaps their ids, codes and colours.

`class_headings.py` finds the columns below a header, and `class_fields.py` those without one.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from caltech_eval.boxes import Decision
from caltech_eval.boxes.classes import Colour
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.formats.common.class_fields import (
    BRACKET_GAP,
    GAP,
    MARKS,
    by_fields,
    field_of_most,
    fields_of,
)
from caltech_eval.formats.common.class_headings import (
    CHANNEL_HEADINGS,
    NAME_HEADINGS,
    SURE_ID_HEADINGS,
    by_headings,
    channel_columns,
    is_whole,
)
from caltech_eval.tables.cells import (
    COMMENT_MARKS,
    PADDING,
    SPACES,
    count_numbers,
    plain_name,
)
from caltech_eval.tables.column_names import columns_like, is_numbered
from caltech_eval.tables.sheet import Line, Sheet, read_sheets


class ClassTable(NamedTuple):
    names: list[str]
    ids: list[int]  # the rows' numbers from 0, if the file gives none
    codes: list[str]  # empty if the file has none
    colours: list[Colour]  # likewise, or if they are not wanted
    decisions: tuple[Decision, ...]


@dataclass(frozen=True)
class _ClassVocabulary:
    of_colours: bool

    def is_row(self, line: Line) -> bool:
        if line.is_marked or _is_header_of_pandas(line):
            return False
        has_number = line.delimiter is not SPACES and count_numbers(line.cells) > 0
        # A title may begin with a number, as a row with an id does.
        patterns = (pattern for kind, pattern in fields_of(self.of_colours) if kind != "id")
        has_field = any(re.fullmatch(pattern, line.text.strip(PADDING)) for pattern in patterns)
        return (has_number or has_field) and not self.is_note(line, None)

    def is_header(self, line: Line) -> bool:
        if line.is_marked or line.delimiter is SPACES or len(line.cells) < 2 or not line.below:
            return False
        if channel_columns(line.cells):
            return True
        if self.of_colours:
            return False  # any other line is a title, and the rows say where the colour is
        is_aligned_text = any("\t\t" in text for text in (line.text, *line.texts_below))
        # In a plain list, "label, tag" is a class.
        heads_all = line.position == 0 and min(map(len, line.below)) > 1
        heads_rows = heads_all or any(map(is_whole, line.below[0]))
        return heads_rows and not is_aligned_text and bool(columns_like(line.cells, NAME_HEADINGS))

    def is_note(self, line: Line, header: Line | None) -> bool:
        text = line.text.strip(PADDING)
        after_marks = text.lstrip(MARKS)[:1]
        if text.startswith("#") and (after_marks == " " or self.of_colours):
            return True
        if _is_header_of_pandas(line):
            return True
        if header is not None:
            return not line.is_marked or after_marks != header.delimiter  # "#" may be a class
        if self.of_colours and re.search(rf"\d{GAP}\d", text):
            return False  # it may be a damaged colour
        others = line.texts_below
        if line.is_marked:
            others = [other for other in line.lines if not other.startswith(COMMENT_MARKS)]
        heads_ids = bool(columns_like(text.split()[:1], SURE_ID_HEADINGS)) and " " in text
        usual = field_of_most(others, fields_of(self.of_colours), heads_ids)
        return usual is not None and not usual.fullmatch(text)


def _is_header_of_pandas(line: Line) -> bool:
    """It numbers the columns that have no name: 0,1,2."""
    cells = re.split("[,;\t]", line.text)
    if line.position > 0 or len(cells) < 2 or not is_numbered(cells):
        return False
    heads_an_index = not cells[0]
    return heads_an_index or all(any(map(str.isalpha, text)) for text in line.texts_below)


def read_class_table(file: File, of_colours: bool = False) -> ClassTable:
    (sheet,) = read_sheets([file], _ClassVocabulary(of_colours))
    if not sheet.lines:
        raise InputError(f"{file.where} lists no class. Write a name on each line.")
    columns = by_headings(sheet) if sheet.header else by_fields(sheet, of_colours)
    ids = [int(plain_name(cell)) for cell in columns.get("id", ())]
    colours = enumerate(columns.get("colour", ()) if of_colours else ())
    return ClassTable(
        names=columns["name"],
        ids=ids or list(range(len(sheet.lines))),
        codes=columns.get("code", []),
        colours=[_colour(text, sheet, row) for row, text in colours if text],
        decisions=sheet.decisions,
    )


def _colour(text: str, sheet: Sheet, row: int) -> Colour:
    channels = list(map(plain_name, re.split(BRACKET_GAP, text)))
    if len(channels) != len(CHANNEL_HEADINGS) or not all(map(str.isdecimal, channels)):
        raise InputError(f"{sheet.place(row)}: red, green and blue are whole numbers up to 255.")
    red, green, blue = map(int, channels)
    return red, green, blue
