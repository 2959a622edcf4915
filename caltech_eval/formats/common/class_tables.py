"""A table of classes whose header says which column has the names, and which the ids."""

import re
from typing import NamedTuple

from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.tables.cells import SPACES, count_numbers, plain_name, split_cells
from caltech_eval.tables.columns import columns_like
from caltech_eval.tables.sheet import Line, Sheet, read_sheets

CODE = r"/[mg]/\w+|n\d{8}"  # of Open Images, and of WordNet

_CLASS = r"class|label|category"
# Patterns for a heading without spaces or capitals. The first is the best.
_NAME_HEADINGS = (r"displayname", rf"(?:{_CLASS})?names?", _CLASS)
_ID_HEADINGS = (rf"(?:{_CLASS})?id", rf"(?:{_CLASS})?(?:index|idx|number|no)", _CLASS)


class ClassTable(NamedTuple):
    sheet: Sheet
    columns: list[list[str]]
    names: list[str]
    ids: list[int]  # empty if there is no such column
    codes: list[str]  # likewise


class _ClassVocabulary:
    def is_row(self, line: Line) -> bool:
        begins_with_code = re.match(CODE, line.text) is not None
        return begins_with_code or (line.delimiter is not SPACES and count_numbers(line.cells) > 0)

    def is_header(self, line: Line) -> bool:
        has_columns = line.delimiter is not SPACES and len(line.cells) > 1
        heads_columns = bool(line.below) and len(line.below[0]) > 1
        return has_columns and heads_columns and bool(columns_like(line.cells, _NAME_HEADINGS))

    def is_note(self, line: Line, header: Line | None) -> bool:
        return line.is_marked or header is not None


def read_class_table(file: File) -> ClassTable | None:
    """None if the file has no such header."""
    (sheet,) = read_sheets([file], _ClassVocabulary())
    if not sheet.header:
        return None
    columns = _columns(sheet)
    numbered = [at for at, column in enumerate(columns) if all(map(_is_whole, column))]
    coded = [at for at, column in enumerate(columns) if all(map(_is_code, column))]
    # Under "class" or "label" there may be names, numbers or codes.
    name_at = min(columns_like(sheet.header, _NAME_HEADINGS), key=lambda at: at in numbered + coded)
    others = [at for at in range(len(columns)) if at != name_at and at not in coded]
    id_at = _id_column(sheet, columns, others, numbered)
    return ClassTable(
        sheet,
        columns,
        names=columns[name_at],
        ids=[] if id_at is None else [int(plain_name(cell)) for cell in columns[id_at]],
        codes=columns[coded[0]] if coded else [],
    )


def _is_whole(cell: str) -> bool:
    return plain_name(cell).isdecimal()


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
    numbers = [at for at in others if at in numbered and sheet.header[at]]
    if len(numbers) == 1 and len(set(columns[numbers[0]])) == len(sheet.lines):
        raise InputError(
            f"{sheet.file.where} has the column {sheet.header[numbers[0]]!r}, which may hold the "
            'ids of the classes. If it does, call it "id". If not, remove it.'
        )
    has_index = not sheet.header[0] and 0 in numbered  # as pandas writes it
    return 0 if has_index else None
