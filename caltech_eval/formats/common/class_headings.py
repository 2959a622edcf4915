"""The columns of a table of classes, by its header: names, ids, codes and colours."""

import re
from collections.abc import Sequence

from caltech_eval.boxes.classes import WORDNET_CODE
from caltech_eval.errors import InputError
from caltech_eval.tables.cells import (
    heading_key,
    plain_name,
    split_cells,
)
from caltech_eval.tables.column_names import columns_like
from caltech_eval.tables.sheet import Sheet

ClassColumns = dict[str, list[str]]  # under "name", "id", "code" and "colour"

CLASS = r"class|label|category"
# Patterns for a heading without spaces or capitals. The first is the best.
NAME_HEADINGS = (r"displayname", rf"(?:{CLASS})?names?", CLASS)
SURE_ID_HEADINGS = (rf"(?:{CLASS})?id", rf"(?:{CLASS})?(?:index|idx|number|no)")
_ID_HEADINGS = (*SURE_ID_HEADINGS, CLASS)
CHANNEL_HEADINGS = ("r|red", "g|green", "b|blue")

CODE = rf"/[mg]/\w+|{WORDNET_CODE}"  # the first kind is Open Images'


def is_whole(cell: str) -> bool:
    return plain_name(cell).removeprefix("-").isdecimal()


def _is_code(cell: str) -> bool:
    return re.fullmatch(CODE, cell) is not None


def channel_columns(header: Sequence[str]) -> list[int]:
    """The columns of red, green and blue, if it has them all."""
    channels = columns_like(header, CHANNEL_HEADINGS)
    return channels if len(channels) == len(CHANNEL_HEADINGS) else []


def by_headings(sheet: Sheet) -> ClassColumns:
    header = sheet.header
    columns = _cut_into_columns(sheet)
    channels = channel_columns(header)
    coded = [at for at, column in enumerate(columns) if all(map(_is_code, column))]
    alpha = columns_like(header, ["a|alpha"]) if channels else []
    free = [at for at in range(len(columns)) if at not in channels + alpha + coded]
    numbered = [at for at in free if all(map(is_whole, columns[at]))]
    texts = [at for at in free if at not in numbered]
    # Under "class" or "label" there may be ids, and then another column has the names.
    headed = [
        at
        for at in columns_like(header, NAME_HEADINGS)
        if at in texts or (at in numbered and heading_key(header[at]).endswith("name"))
    ]
    last_resort = [] if channels else free[-1:]  # colours need no names
    name_at = next(iter(headed + texts + coded + last_resort), None)
    found = {"name": [""] * len(sheet.lines) if name_at is None else columns[name_at]}
    id_at = _id_column(sheet, {at: columns[at] for at in free if at != name_at})
    if id_at is not None:
        found["id"] = columns[id_at]
    if coded:
        found["code"] = columns[coded[0]]
    if channels:
        found["colour"] = list(map(";".join, zip(*(columns[at] for at in channels), strict=True)))
    return found


def _cut_into_columns(sheet: Sheet) -> list[list[str]]:
    """A text may have the delimiter, so the last column that is no channel takes further cells."""
    header = sheet.header
    rows = [split_cells(line, sheet.delimiter) for line in sheet.lines]
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    start = max(set(range(len(header))) - set(channel_columns(header)), default=0)
    for row in rows:
        stop = start + 1 + len(row) - len(header)
        row[start:stop] = [f"{sheet.delimiter} ".join(filter(None, row[start:stop]))]
    return list(map(list, zip(*rows, strict=True)))


def _id_column(sheet: Sheet, columns: dict[int, list[str]]) -> int | None:
    """`columns` are those that have no other role."""
    for at in filter(columns.__contains__, columns_like(sheet.header, _ID_HEADINGS)):
        are_whole = list(map(is_whole, columns[at]))
        if all(are_whole):
            return at
        if any(are_whole):
            place = sheet.place(are_whole.index(False))
            raise InputError(f"{place}: the class has no id. Give it a whole number.")
    numbered = [at for at, column in columns.items() if all(map(is_whole, column))]
    if 0 in numbered:  # as in a list without a header
        return 0
    if len(numbered) == 1 and len(set(columns[numbered[0]])) == len(sheet.lines):
        raise InputError(
            f"{sheet.file.where} has the column {sheet.header[numbered[0]]!r}, which may hold the "
            'ids of the classes. If it does, call it "id". If not, remove it.'
        )
    return None
