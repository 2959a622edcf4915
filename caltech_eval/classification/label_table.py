"""A text file of labels or scores: what its rows and its header look like."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.boxes.classes import loose_name
from caltech_eval.classification.headings import (
    ID_ROLES,
    LABEL_ROLES,
    Role,
    is_one_heading,
    is_usual_heading,
    role_of,
)
from caltech_eval.classification.options import Options
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.tables.cells import (
    DELIMITERS,
    SPACES,
    WHOLE_LINE,
    count_numbers,
    heading_key,
    heading_words,
    is_fraction,
    is_number,
    split_cells,
)
from caltech_eval.tables.columns import find_column, is_numbered
from caltech_eval.tables.sheet import Line, Sheet, read_sheets
from caltech_eval.tables.table import Table

Row = list[str]

# A table of scores may have thousands of columns, which only NumPy splits fast enough.
# Its first rows suggest the layout, and reading the columns then checks every row.
_WIDE = 32
_ROWS_OF_WIDE_TABLE = 64
_FEWEST_NUMBERED_COLUMNS = 3  # a row "0,1" may well be two probabilities
_FEWEST_WORDS_OF_SENTENCE = 3
_QUOTED = re.compile(r'"[^"]*"')
_FILE_NAME = re.compile(r".+\.[A-Za-z][A-Za-z0-9]{1,4}")
_COMMENT = re.compile(r"\s*[#%]+\s+[^\s,;]")  # "#1" and "%" alone may be labels
_ROW_NAME = re.compile(r'"\d+"[\s,;]')  # R numbers its rows so, and gives that column no heading
_MISSING_VALUE = '""'  # as pandas writes it in a file of one column


def is_file_name(cell: str) -> bool:
    return _FILE_NAME.fullmatch(cell) is not None


def _column(rows: Sequence[Row], position: int) -> list[str]:
    return [row[position] if position < len(row) else "" for row in rows]


@dataclass(frozen=True)
class _LabelVocabulary:
    options: Options
    known_header: str | None  # its text, where something else has shown that it is one

    def is_row(self, line: Line) -> bool:
        if line.delimiter != _delimiter(line):
            return False
        if self.options.no_header and self.known_header is None:
            return True
        if line.split_so_that(self.is_header):
            return False
        label = line.cells[-1]
        is_class = label in _column(line.below, len(line.cells) - 1) or self.options.lists(label)
        return (
            is_class or count_numbers(line.cells) == len(line.cells) or is_file_name(line.cells[0])
        )

    def is_header(self, line: Line) -> bool:
        if self.known_header is not None:
            return line.text == self.known_header and line.delimiter == _header_delimiter(line)
        cells = line.cells
        if self.options.no_header or any(map(is_fraction, cells)) or any(map(is_file_name, cells)):
            return False
        if line.delimiter != _header_delimiter(line):
            return False
        # A header that is repeated whole comes from joining two files.
        below = [row for row in line.below if row != cells or len(cells) == 1]
        if below and _have_row_names(line.texts_below) and len(below[0]) == len(cells) + 1:
            return True
        if len(cells) == 1 and line.delimiter != WHOLE_LINE and _have_columns(below):
            return False  # above several columns, one heading is only a title
        return self._has_heading(cells, below) or _stands_above_numbers(cells, below)

    def _has_heading(self, cells: Row, below: Sequence[Row]) -> bool:
        if len(cells) > 1 and role_of(cells[0]) is Role.ROW_NUMBER:  # such as pandas' index
            return cells[0] not in _column(below, 0)
        chosen = set(map(heading_key, self.options.chosen_headings))
        if any(heading_key(cell) in chosen for cell in cells):
            return True
        if re.search(r"\d", cells[0]) and not is_usual_heading(cells[0].rstrip("0123456789")):
            return False  # an id
        if len(cells) > 1 and heading_words(cells[0])[-1:] == ["id"]:
            return True
        return any(
            is_usual_heading(cell)
            and cell not in _column(below, at)
            and not self.options.lists(cell)
            for at, cell in enumerate(cells)
        )

    def is_note(self, line: Line, header: Line | None) -> bool:
        if line.is_marked:
            return _COMMENT.match(line.text) is not None
        cells = split_cells(line.text, _delimiter(line) or WHOLE_LINE)
        words = cells[0].split()
        is_sentence = len(cells) == 1 and len(words) >= _FEWEST_WORDS_OF_SENTENCE
        if header is not None:
            is_narrower = len(cells) < len(header.cells)
            speaks_of_labels = len(words) > 1 and any(map(is_usual_heading, words))
            return is_narrower or is_sentence or speaks_of_labels or line.stands_apart
        is_heading = len(cells) == 1 and is_usual_heading(cells[0])
        return is_heading or (is_sentence and words[0].isalpha() and line.stands_apart)


def _delimiter(line: Line) -> str | None:
    """The first that the line has. A line of one cell takes it from the rows below."""
    for texts in ([line.text], line.texts_below):
        bare = _QUOTED.sub("", "\n".join(texts))
        for delimiter in DELIMITERS:
            if delimiter is not SPACES and delimiter in bare:
                return delimiter
    return SPACES


def _header_delimiter(line: Line) -> str | None:
    """Spaces part the headings in "image label", but not in "true label"."""
    delimiter = _delimiter(line)
    own = replace(line, delimiter=delimiter)
    heads_scores = len(own.cells) == 1 and role_of(own.cells[0]) is Role.SCORE
    if heads_scores and all(map(is_number, line.texts_below)):
        return WHOLE_LINE  # any comma is a decimal comma
    if delimiter is not SPACES:
        return delimiter
    are_wide_enough = all(len(row) >= len(own.cells) for row in own.below)
    are_headings = all(map(is_usual_heading, own.cells)) and not is_one_heading(" ".join(own.cells))
    has_columns = _have_columns(own.below) or (are_headings and len(own.cells) > 1)
    return SPACES if are_wide_enough and has_columns else WHOLE_LINE


def _have_row_names(lines: Sequence[str]) -> bool:
    return all(map(_ROW_NAME.match, lines))


def _have_columns(rows: Sequence[Row]) -> bool:
    """Whether they are more than one name each, whose words or commas have been split."""
    return bool(rows) and all(
        len(row) > 1 and (is_file_name(row[0]) or is_number(row[0]) or any(map(is_fraction, row)))
        for row in rows
    )


def _stands_above_numbers(cells: Row, below: Sequence[Row]) -> bool:
    if not below or len(below[0]) not in (len(cells), len(cells) + 1):  # R has no first heading
        return False
    columns = [_column(below, at) for at in range(len(below[0]) - len(cells), len(below[0]))]
    if is_numbered(cells) and len(cells) >= _FEWEST_NUMBERED_COLUMNS:
        values = {cell for column in columns for cell in column}
        return values <= {"0", "1"} or not all(map(str.isdecimal, values))
    below_words = [
        column
        for cell, column in zip(cells, columns, strict=True)
        if not is_number(cell) and all(map(is_number, column))
    ]
    return len(below_words) > 1 or any(any(map(is_fraction, column)) for column in below_words)


@dataclass(frozen=True, eq=False)
class Column:
    table: "LabelTable"
    position: int
    heading: str

    @property
    def title(self) -> str:
        """As the user can name it: by its heading, or by its number from 1."""
        return self.heading or str(self.position + 1)

    @property
    def key(self) -> str:
        return heading_key(self.heading)

    @cached_property
    def role(self) -> Role:
        return role_of(self.heading) if self.table.header else Role.UNKNOWN

    @cached_property
    def cells(self) -> list[str]:
        """Of a wide table, only the first ones. `texts` has them all."""
        return _column(self.table.rows, self.position)

    @cached_property
    def texts(self) -> list[str]:
        table, at = self.table, self.position
        if not table.is_wide:
            return self.cells
        read = table.table.read(table.width, (), [at], expected="like the first", blanks=True)
        return [cell.strip() for cell in read[at].tolist()]

    @cached_property
    def is_numeric(self) -> bool:
        """A few damaged cells do not make it a column of text. They are reported when read."""
        cells = list(filter(None, self.cells[:_ROWS_OF_WIDE_TABLE]))
        return bool(cells) and 2 * count_numbers(cells) >= len(cells)

    @cached_property
    def has_fractions(self) -> bool:
        cells = (cell for cell in self.cells if not cell.isdecimal())
        return self.is_numeric and any(map(is_fraction, cells))


@dataclass(frozen=True, eq=False)
class LabelTable:
    sheet: Sheet
    rows: list[Row]  # the cells of its lines; of a wide table, only of the first lines

    def __len__(self) -> int:
        return len(self.sheet.lines)

    @property
    def header(self) -> Row:
        return self.sheet.header

    @property
    def where(self) -> str:
        return self.sheet.file.where

    @property
    def is_wide(self) -> bool:
        return len(self.rows) < len(self)

    @cached_property
    def width(self) -> int:
        return max(len(self.header), *map(len, self.rows))

    @cached_property
    def table(self) -> Table:
        return Table([self.sheet])

    @cached_property
    def glue(self) -> str:
        """What stood between the words of a name, if the delimiter may have split names."""
        if self.sheet.delimiter is SPACES:
            return " "
        is_prose = all(line.count(",") == line.count(", ") for line in self.sheet.lines)
        return ", " if self.sheet.delimiter == "," and is_prose else ""

    @cached_property
    def columns(self) -> list[Column]:
        headings = self.header + [""] * (self.width - len(self.header))
        return [Column(self, position, heading) for position, heading in enumerate(headings)]

    def columns_besides(self, taken: list[Column]) -> list[Column]:
        """And without those that are empty."""
        return [one for one in self.columns if one not in taken and (one.heading or any(one.cells))]

    def find(self, name: str) -> Column | None:
        position = find_column(self.header, name)
        return self.columns[position] if position is not None and position < self.width else None

    def joined(self, glue: str, start: int, stop: int = sys.maxsize) -> Self:
        """With these cells of each row as one."""
        rows = [[*row[:start], glue.join(row[start:stop]), *row[stop:]] for row in self.rows]
        return replace(self, rows=rows)

    def numbers(self, columns: list[Column]) -> Floats:
        expected = "the same number of scores"
        width = len(self.header or self.rows[0])
        held = [one.position for one in columns if one.position < width]  # a longer row is reported
        read = self.table.read(width, held, expected=expected, blanks=True)
        values = np.column_stack([read[column.position] for column in columns])
        is_missing = np.isnan(values).any(axis=1)
        if is_missing.any():
            place = self.sheet.place(int(is_missing.argmax()))
            raise InputError(f"{place}: a score is missing or NaN. Each row needs {expected}.")
        return values

    def first_row_may_be_header(self) -> bool:
        """As far as this file can tell. It has no header that says so itself."""
        first, *others = self.rows
        if self.header or not others:
            return False
        if first == ["0"] and self.sheet.file.suffix == ".csv":
            return True  # pandas heads a series so
        if all(cell.isdecimal() for cell in first):  # class numbers above their scores
            return len(set(first)) == len(first) and self.columns[0].has_fractions
        is_typed = is_number(first[0]) or is_file_name(first[0]) or any(map(is_fraction, first))
        return not is_typed and self.labels_of(others).isdisjoint(self.labels_of([first]))

    def labels_of(self, rows: Sequence[Row]) -> set[str]:
        """Whatever may be a label in these rows, as `loose_name` gives it."""
        words = {cell for row in rows for cell in row}
        return set(map(loose_name, words))


def read_label_table(file: File, options: Options, known_header: str | None = None) -> LabelTable:
    (sheet,) = read_sheets([file], _LabelVocabulary(options, known_header))
    if not sheet.lines:
        only = ", only a header" if sheet.header else ""
        raise InputError(f"{file.where} holds no labels or scores{only}.")
    is_wide = count_numbers(split_cells(sheet.lines[0], sheet.delimiter)) > _WIDE
    lines = sheet.lines[:_ROWS_OF_WIDE_TABLE] if is_wide else sheet.lines
    rows = [split_cells(line, sheet.delimiter) for line in lines]
    if sheet.delimiter is SPACES and all(any(map(is_file_name, row[:-1])) for row in rows):
        rows = list(map(_with_whole_file_name, rows))
    table = LabelTable(sheet, rows)
    if table.width == 1 and _MISSING_VALUE in (every_line := file.text().splitlines()):
        number = every_line.index(_MISSING_VALUE) + 1
        raise InputError(f"{file.where}, line {number}: the value is missing. Fill it in.")
    return _below_header(table) if sheet.header else table


def _with_whole_file_name(words: Row) -> Row:
    """A file's name may have spaces."""
    end = next(at for at, word in enumerate(words) if is_file_name(word)) + 1
    return [" ".join(words[:end]), *words[end:]]


def _below_header(table: LabelTable) -> LabelTable:
    """With as many cells in a row as there are headings."""
    header = table.header
    widths = set(map(len, table.rows))
    if max(widths) <= len(header):
        return table
    has_row_names = len(set(table.columns[0].cells)) == len(table.rows)
    names_an_id = role_of(header[0]) in ID_ROLES
    lacks_heading = _have_row_names(table.sheet.lines) or (len(header) > 1 and not names_an_id)
    if widths == {len(header) + 1} and has_row_names and lacks_heading:
        return replace(table, sheet=replace(table.sheet, header=["", *header]))  # as R writes them
    is_label = len(header) == 1 or role_of(header[-1]) in LABEL_ROLES
    if not is_label or table.is_wide:
        row = next(at for at, cells in enumerate(table.rows) if len(cells) > len(header))
        raise InputError(
            f"{table.sheet.place(row)}: found {len(table.rows[row])} cells below {len(header)} "
            "headings. Give each column a heading, and put a cell that holds the separator in "
            "quotes."
        )
    # The last column holds several labels, or a name with the delimiter in it.
    return table.joined(f"{table.sheet.delimiter or ''} ", len(header) - 1)
