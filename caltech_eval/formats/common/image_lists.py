"""A list of images: a name on each line, perhaps with an index, or with a width and a height.

With a header, it may be any table that has a column of names.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Decision, Images, Texts
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.files.source import LITTER
from caltech_eval.formats.common.box_rows import check_finite
from caltech_eval.formats.common.folders import has_extension, without_extension
from caltech_eval.tables.cells import PADDING, SPACES
from caltech_eval.tables.column_names import columns_like, heads_a_series
from caltech_eval.tables.sheet import Dropped, Line, Sheet, read_sheets
from caltech_eval.tables.table import Table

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
_ROWS_TRIED = 100


class _ListedImage(NamedTuple):
    name: str
    numbers: tuple[float, ...] = ()


class _ListVocabulary(NamedTuple):
    count_known: CountKnown
    is_csv: bool = False

    def is_row(self, line: Line) -> bool:
        return self.count_known([line.text, *line.cells]) > 0 or any(map(has_extension, line.cells))

    def is_header(self, line: Line) -> bool:
        if line.position == 0 and heads_a_series(line.cells, *line.texts_below[:1]):
            return len(line.cells) > 1 or self.is_csv
        name_column = _column(line.cells, *_NAME_HEADINGS)
        if line.delimiter is SPACES and len(line.cells) > 1:
            is_one_heading = _column([line.text], *_NAME_HEADINGS) is not None
            if is_one_heading or name_column != 0:  # or else a sentence
                return False
        return name_column is not None and not re.search(r"\d", line.text)

    def is_note(self, line: Line, header: Line | None) -> bool:
        if line.is_marked:
            return line.text.lstrip()[1:2].isspace()
        below = [" ".join(cells).strip(PADDING) for cells in line.below]
        forms = (has_extension, _LINE_FORMS[_INDEX].fullmatch)
        is_unlike_names = any(not form(line.text) and all(map(form, below)) for form in forms)
        return header is not None or (bool(below) and is_unlike_names)


def read_image_list(file: File, count_known: CountKnown) -> tuple[Images, tuple[Decision, ...]]:
    """`count_known` says how many of some names the data set has.

    That tells the name "photo 1" from the name "photo" with the index 1.
    """
    (sheet,) = read_sheets([file], _ListVocabulary(count_known, file.suffix == ".csv"))
    if len(sheet.header) > 1:
        entries = _table_entries(Table([sheet]))
    else:
        sheet = _only_names(sheet, count_known)
        entries = _plain_entries(sheet.lines, count_known)
    Table([sheet]).refuse_totals([entry.name for entry in entries])
    return _images(entries, file), sheet.decisions


def _only_names(sheet: Sheet, count_known: CountKnown) -> Sheet:
    """`ls > list.txt` also lists the list itself, and what the system leaves in folders."""
    names = []
    dropped = list(sheet.dropped)
    own_name = os.path.basename(sheet.file.where)
    for line in sheet.lines:
        name = line.strip(PADDING)
        before, _, comment = name.partition(" # ")
        if comment and (has_extension(before) or count_known([before]) > count_known([name])):
            name = before
            dropped.append(Dropped("comment", comment))
        file_name = name.replace("\\", "/").rpartition("/")[2]
        if file_name == own_name or (LITTER.search(file_name) and not count_known([name])):
            dropped.append(Dropped("other file", name))
        else:
            names.append(name.strip(PADDING))
    return replace(sheet, lines=names, dropped=dropped)


def _images(entries: list[_ListedImage], file: File) -> Images:
    entries = list(dict.fromkeys(entries))
    if not entries:
        raise InputError(f"{file.where} lists no image. Write a name on each line.")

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


class ImageTable(NamedTuple):
    names: list[str]
    columns: dict[str, Texts]
    decisions: tuple[Decision, ...]


class _AttributeVocabulary(_ListVocabulary):
    """Its header names the column of images, or else is the last line above a known image."""

    def is_header(self, line: Line) -> bool:
        below = line.below[0] if line.below else []
        if len(line.cells) < max(len(below), 2):
            return False
        if len(below) > 1 and _column(line.cells, *_NAME_HEADINGS) is not None:
            return True
        # Below such a header, a line that has no image gives the units.
        above = (replace(line, position=position).cells for position in range(line.position))
        is_headed = any(
            len(cells) > 1 and _column(cells, *_NAME_HEADINGS) is not None for cells in above
        )
        return not is_headed and self.count_known(below) > 0

    def is_row(self, line: Line) -> bool:
        return len(line.cells) > 1 and super().is_row(line)


def read_attributes(file: File, count_known: CountKnown) -> ImageTable:
    """A table with a row for each image, and a column for each attribute."""
    table = Table(read_sheets([file], _AttributeVocabulary(count_known)))
    header = table.header
    if not header or not len(table):
        raise InputError(
            f"{file.where} needs a header and a row for each image, as in image,camera,weather."
        )
    cells = table.read(len(header), (), range(len(header)), expected=", ".join(header), blanks=True)
    texts = [
        np.array([cell.strip() for cell in cells[at].tolist()], dtype=object)
        for at in range(len(header))
    ]
    # The names are in the column that has the most of them, and on a tie under their heading.
    headed = _column(header, *_NAME_HEADINGS)
    name_column = max(
        range(len(header)),
        key=lambda at: (count_known(texts[at][:_ROWS_TRIED].tolist()), at == headed),
    )
    columns = {
        heading: texts[at] for at, heading in enumerate(header) if heading and at != name_column
    }
    return ImageTable(texts[name_column].tolist(), columns, table.decisions)


def _column(header: Sequence[str], *patterns: str) -> int | None:
    return next(iter(columns_like(header, patterns)), None)


def _table_entries(table: Table) -> list[_ListedImage]:
    header = table.header
    name_column = len(header) - 1 if heads_a_series(header) else _column(header, *_NAME_HEADINGS)
    assert name_column is not None
    columns = [_column(header, pattern) for pattern in _SIZE_HEADINGS]
    if None in columns:
        columns = [_column(header, _INDEX_HEADING)]
    numbers = [column for column in columns if column is not None and column != name_column]
    cells = table.read(len(header), numbers, [name_column], expected=", ".join(header), blanks=True)
    values = np.column_stack([np.zeros((len(table), 0)), *(cells[column] for column in numbers)])
    check_finite(table, values)
    table.refuse_rows((values % 1).any(axis=1), "sizes and ids are whole, with no separator.")
    names = [name.strip() for name in cells[name_column].tolist()]
    if "" in names:
        raise InputError(f"{table.place(names.index(''))}: the image is missing. Name it.")
    return [
        _ListedImage(name, tuple(row)) for name, row in zip(names, values.tolist(), strict=True)
    ]


def _plain_entries(lines: list[str], count_known: CountKnown) -> list[_ListedImage]:
    lines = list(dict.fromkeys(lines))
    readings = [_with_numbers(lines, count) for count in _LINE_FORMS]
    readings.append([_ListedImage(line) for line in lines])

    def known_names(entries: list[_ListedImage]) -> int:
        return count_known([entry.name for entry in entries])

    return max(filter(None, readings), key=known_names, default=[])


def _with_numbers(lines: list[str], count: int) -> list[_ListedImage]:
    """The entries, if every line ends in that many numbers and the names are then distinct."""
    entries = []
    for line in lines:
        match = _LINE_FORMS[count].fullmatch(line)
        if not match:
            return []
        entries.append(_ListedImage(match[1], tuple(map(int, match.groups()[1:]))))
    return entries if len({entry.name for entry in entries}) == len(entries) else []
