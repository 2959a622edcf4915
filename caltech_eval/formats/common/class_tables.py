"""A table of classes whose header says which column has the names, and which the ids."""

import re
from typing import NamedTuple

from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.tables.cells import (
    DELIMITERS,
    SPACES,
    count_numbers,
    heading_key,
    plain_name,
    split_cells,
)
from caltech_eval.tables.columns import columns_like
from caltech_eval.tables.sheet import Line, Sheet, read_sheets

CODE = r"/[mg]/\w+|n\d{8}"  # of Open Images, and of WordNet

_CLASS = r"class|label|category"
# Patterns for a heading without spaces or capitals. The first is the best.
_NAME_HEADINGS = (r"displayname", rf"(?:{_CLASS})?names?", _CLASS)
_ID_HEADINGS = (rf"(?:{_CLASS})?id", rf"(?:{_CLASS})?(?:index|idx|number|no)", _CLASS)
_CHANNELS = 3  # a colour's may come first


class ClassTable(NamedTuple):
    sheet: Sheet
    columns: list[list[str]]
    names: list[str]
    ids: list[int]  # empty if there is no such column
    codes: list[str]  # likewise


class _ClassVocabulary:
    def is_row(self, line: Line) -> bool:
        if _is_comment(line):
            return False
        begins_with_code = re.match(CODE, line.text) is not None
        return begins_with_code or (line.delimiter is not SPACES and count_numbers(line.cells) > 0)

    def is_header(self, line: Line) -> bool:
        if line.is_marked or line.delimiter is SPACES or len(line.cells) < 2 or not line.below:
            return False
        is_aligned_text = any("\t\t" in text for text in (line.text, *line.texts_below))
        # In a plain list, "label, tag" is a class.
        heads_all = line.position == 0 and min(map(len, line.below)) > 1
        heads_rows = heads_all or any(map(_is_whole, line.below[0]))
        return heads_rows and not is_aligned_text and bool(columns_like(line.cells, _NAME_HEADINGS))

    def is_note(self, line: Line, header: Line | None) -> bool:
        return _is_comment(line) or (header is not None and line.position < header.position)


def _is_comment(line: Line) -> bool:
    """Unless the mark alone is the name of a class."""
    return line.is_marked and line.text.lstrip()[1:2] not in DELIMITERS


def read_class_table(file: File) -> ClassTable | None:
    """None if the file has no such header."""
    (sheet,) = read_sheets([file], _ClassVocabulary())
    if not sheet.header or not sheet.lines:
        return None
    columns = _columns(sheet)
    numbered = [at for at, column in enumerate(columns) if all(map(_is_whole, column))]
    coded = [at for at, column in enumerate(columns) if all(map(_is_code, column))]
    texts = [at for at in range(len(columns)) if at not in numbered + coded]
    name_at = _name_column(sheet.header, texts, numbered)
    others = [at for at in range(len(columns)) if at != name_at and at not in coded]
    id_at = _id_column(sheet, columns, others, numbered)
    return ClassTable(
        sheet,
        columns,
        names=columns[name_at],
        ids=[] if id_at is None else [int(plain_name(cell)) for cell in columns[id_at]],
        codes=columns[coded[0]] if coded else [],
    )


def _name_column(header: list[str], texts: list[int], numbered: list[int]) -> int:
    """Under "class" or "label" there may be ids or codes, and then another column has the names."""
    headed = columns_like(header, _NAME_HEADINGS)
    of_numbers = [at for at in numbered if heading_key(header[at]).endswith("name")]
    with_names = [at for at in headed if at in texts + of_numbers]
    return next(iter(with_names + texts), len(header) - 1)


def _is_whole(cell: str) -> bool:
    return plain_name(cell).removeprefix("-").isdecimal()


def _is_code(cell: str) -> bool:
    return re.fullmatch(CODE, cell) is not None


def _columns(sheet: Sheet) -> list[list[str]]:
    """The last takes the rest of the row, since a name may have commas."""
    last = len(sheet.header) - 1
    rows = []
    for line in sheet.lines:
        cells = split_cells(line, sheet.delimiter) + [""] * last
        rows.append([*cells[:last], f"{sheet.delimiter} ".join(filter(None, cells[last:]))])
    return [list(column) for column in zip(*rows, strict=True)]


def _id_column(
    sheet: Sheet, columns: list[list[str]], others: list[int], numbered: list[int]
) -> int | None:
    for at in columns_like(sheet.header, _ID_HEADINGS):
        if at in others and at in numbered:
            return at
        if at in others and any(map(_is_whole, columns[at])):
            row = [_is_whole(cell) for cell in columns[at]].index(False)
            raise InputError(f"{sheet.place(row)}: the class has no id. Give it a whole number.")
    numbers = [at for at in others if at in numbered]
    if 0 in numbers and len(numbers) != _CHANNELS:  # as in a list without a header
        return 0
    if len(numbers) == 1 and len(set(columns[numbers[0]])) == len(sheet.lines):
        raise InputError(
            f"{sheet.file.where} has the column {sheet.header[numbers[0]]!r}, which may hold the "
            'ids of the classes. If it does, call it "id". If not, remove it.'
        )
    return None
