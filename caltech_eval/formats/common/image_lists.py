"""A list of images: a name on each line, perhaps with an index, or with a width and a height.

With a header, it may be any table that has a column of names.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Images
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.formats.common.columns import check_finite
from caltech_eval.formats.common.folders import has_extension, without_extension
from caltech_eval.tables.cells import DELIMITERS, PADDING, SPACES, heading_key, split_cells
from caltech_eval.tables.table import Sheet, Table

CountKnown = Callable[[Sequence[str]], int]

# Patterns for a heading without spaces or capitals. Of those for the name, the first is the best.
_NAME_HEADINGS = (
    r"(?:image|img|file)s?(?:name|path|list)?s?|names?|paths?",
    r"(?:image|img|file)?ids?",
)
_SIZE_HEADINGS = (r"(?:image|img)?w(?:idth)?", r"(?:image|img)?h(?:eight)?")
_INDEX_HEADING = r"(?:image|img)?(?:id|index|idx)"

_INDEX = 1  # how many numbers follow the name
_SIZE = 2
_NUMBER = r'[\s,;]+"?(-?\d{1,9})(?:\.0+)?"?'
_LINE_FORMS = {count: re.compile(r'(.+?)"?' + _NUMBER * count) for count in (_SIZE, _INDEX)}
_TOTALS = ("total", "sum")


class _Entry(NamedTuple):
    name: str
    numbers: tuple[float, ...] = ()


def read_image_list(file: File, count_known: CountKnown) -> Images:
    """`count_known` says how many of some names the data set has.

    That tells the name "photo 1" from the name "photo" with the index 1.
    """
    lines = [line for line in file.text().splitlines() if line.strip(PADDING)]
    lines = [line for line in lines if not line.startswith("# ")]
    sheet = _below_header(file, lines, count_known)
    if len(sheet.header) > 1:
        entries = _table_entries(sheet)
    else:
        entries = _plain_entries([line.strip(PADDING) for line in sheet.lines], count_known)
    entries = list(dict.fromkeys(entries))
    if not entries:
        raise InputError(f"{file.where} lists no image. Write a name on each line.")
    if entries[-1].name.casefold() in _TOTALS:
        raise InputError(f"{file.where} ends in a row of totals. Remove it.")

    names = [entry.name.replace("\\", "/") for entry in entries]
    stems = [without_extension(name) for name in names]
    if len(set(stems)) == len(stems):
        names = stems
    numbers = np.array([entry.numbers for entry in entries])
    if numbers.shape[1] == _SIZE:
        return Images.named(names, numbers)
    # VOC's lists for one class have 1, 0 or -1 after each name, which is no index.
    has_ids = numbers.shape[1] == _INDEX and len(np.unique(numbers)) == len(names)
    if has_ids and numbers.min() >= 0:
        return Images.named(names, ids=numbers[:, 0])
    return Images.named(names)


def _column(header: Sequence[str], *patterns: str) -> int | None:
    keys = [heading_key(heading) for heading in header]
    fitting = (at for one in patterns for at, key in enumerate(keys) if re.fullmatch(one, key))
    return next(fitting, None)


def _below_header(file: File, lines: list[str], count_known: CountKnown) -> Sheet:
    """Without the titles that stand above the header, or above the names."""
    for position, line in enumerate(lines):
        delimiter = next((one for one in DELIMITERS if one and one in line), SPACES)
        cells = split_cells(line, delimiter)
        if count_known([line, *cells]) or any(map(has_extension, cells)):
            break
        if delimiter is SPACES and _column([line], *_NAME_HEADINGS) is not None:
            cells = [line]  # one heading of several words
        name_column = _column(cells, *_NAME_HEADINGS)
        is_sentence = delimiter is SPACES and name_column != 0
        if name_column is not None and not is_sentence and not re.search(r"\d", line):
            return Sheet(file, lines[position + 1 :], delimiter, cells)
    first, *others = [line.strip(PADDING) for line in lines] or [""]
    if others and not count_known([first]):
        for has_form in (has_extension, _LINE_FORMS[_INDEX].fullmatch):
            if not has_form(first) and all(map(has_form, others)):
                return Sheet(file, lines[1:])
    return Sheet(file, lines)


def _table_entries(sheet: Sheet) -> list[_Entry]:
    header = sheet.header
    name_column = _column(header, *_NAME_HEADINGS)
    assert name_column is not None
    columns = [_column(header, pattern) for pattern in _SIZE_HEADINGS]
    if None in columns:
        columns = [_column(header, _INDEX_HEADING)]
    numbers = [column for column in columns if column is not None and column != name_column]
    table = Table([sheet])
    cells = table.read(len(header), numbers, [name_column], expected=", ".join(header), blanks=True)
    values = np.column_stack([np.zeros((len(table), 0)), *(cells[column] for column in numbers)])
    check_finite(table, values)
    names = [name.strip() for name in cells[name_column].tolist()]
    if "" in names:
        raise InputError(f"{table.place(names.index(''))}: the image is missing. Name it.")
    return [_Entry(name, tuple(row)) for name, row in zip(names, values.tolist(), strict=True)]


def _plain_entries(lines: list[str], count_known: CountKnown) -> list[_Entry]:
    lines = list(dict.fromkeys(lines))
    readings = [_with_numbers(lines, count) for count in _LINE_FORMS]
    readings.append([_Entry(line) for line in lines])

    def known_names(entries: list[_Entry]) -> int:
        return count_known([entry.name for entry in entries])

    return max(filter(None, readings), key=known_names, default=[])


def _with_numbers(lines: list[str], count: int) -> list[_Entry]:
    """The entries, if every line ends in that many numbers and the names are then distinct."""
    entries = []
    for line in lines:
        match = _LINE_FORMS[count].fullmatch(line)
        if not match:
            return []
        entries.append(_Entry(match[1], tuple(map(int, match.groups()[1:]))))
    return entries if len({entry.name for entry in entries}) == len(entries) else []
