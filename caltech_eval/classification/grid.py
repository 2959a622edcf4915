"""A text file of labels or scores, as a header and rows of cells."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.tables.cells import (
    SPACES,
    as_number,
    count_numbers,
    is_number,
    split_cells,
    split_row,
)
from caltech_eval.tables.sheet import Sheet
from caltech_eval.tables.table import Table

Row = list[str]

# A table of scores may have thousands of columns, which only NumPy splits fast enough.
# Its first rows suggest the layout, and reading the columns then checks every row.
_WIDE = 32
_ROWS_OF_WIDE_TABLE = 64
_QUOTED = re.compile(r'"[^"]*"')
_FILE_NAME = re.compile(r".+\.[A-Za-z][A-Za-z0-9]{1,4}")


@dataclass(frozen=True, eq=False)
class Grid:
    file: File
    lines: list[str]  # below the header
    delimiter: str | None
    rows: list[Row]  # the cells of the lines; of a wide table, only of the first lines
    header: Row
    may_have_header: bool = False  # the first row may be a header, and the other file must tell

    @property
    def where(self) -> str:
        return self.file.where

    @cached_property
    def width(self) -> int:
        return max(len(self.header), *map(len, self.rows))

    @cached_property
    def _table(self) -> Table:
        return Table([Sheet(self.file, self.lines, self.delimiter)])

    def place(self, row: int) -> str:
        return self._table.place(row)

    def title(self, column: int) -> str:
        """The column as the user can name it: by its heading, or by its number from 1."""
        if self.header and self.header[column]:
            return self.header[column]
        return str(column + 1)

    def first_cells(self, column: int) -> list[str]:
        return [row[column] if column < len(row) else "" for row in self.rows]

    def texts(self, column: int) -> list[str]:
        if len(self.rows) == len(self.lines):
            return self.first_cells(column)
        read = self._table.read(self.width, (), [column], expected="like the first", blanks=True)
        return [cell.strip() for cell in read[column].tolist()]

    def is_numeric(self, column: int) -> bool:
        """A few damaged cells do not make it a column of text. They are reported when read."""
        uses = Counter(filter(None, self.first_cells(column)))
        numbers = sum(count for cell, count in uses.items() if is_number(cell))
        return bool(uses) and 2 * numbers >= uses.total()

    def has_fractions(self, column: int) -> bool:
        cells = {cell for cell in self.first_cells(column) if not cell.isdecimal()}
        return any(map(is_fraction, cells)) and self.is_numeric(column)

    def numbers(self, columns: Sequence[int]) -> Floats:
        table = self._table
        for row, cells in enumerate(self.rows):
            if not self.header and len(cells) != len(self.rows[0]):
                raise InputError(
                    f"{self.place(row)}: found {len(cells)} cells, and the first row has "
                    f"{len(self.rows[0])}. Each row needs the same number of scores."
                )
        if self.delimiter is SPACES and len(self.rows) == len(self.lines):
            # A cell may hold spaces, so the rows are given with a delimiter that is clear.
            chosen = zip(*map(self.first_cells, columns), strict=True)
            table = _Renumbered(self._table, list(map(";".join, chosen)))
            width = len(columns)
            columns = range(width)
        else:
            width = self.width
        read = table.read(width, columns, expected="the same number of scores", blanks=True)
        values = np.column_stack([read[column] for column in columns])
        is_missing = np.isnan(values).any(axis=1)
        if is_missing.any():
            raise InputError(
                f"{self.place(int(is_missing.argmax()))}: a score is missing or NaN. "
                "Each row needs the same number of scores."
            )
        return values


class _Renumbered(Table):
    """Rewritten rows, whose errors name the lines of the original."""

    def __init__(self, original: Table, lines: list[str]) -> None:
        super().__init__([Sheet(original.files[0], lines, ";")])
        self._original = original

    def place(self, row: int) -> str:
        return self._original.place(row)


def is_fraction(cell: str) -> bool:
    return is_number(cell) and as_number(cell) % 1 > 0


def is_file_name(cell: str) -> bool:
    return _FILE_NAME.fullmatch(cell) is not None


def text_file(where: str, text: str) -> File:
    return File(where, where, lambda: io.BytesIO(text.encode()))


def delimiter_of(lines: Sequence[str]) -> str | None:
    """The one that most lines have. On a tie the comma loses: it may be a decimal comma."""
    bare = [_QUOTED.sub("", line) if '"' in line else line for line in lines]
    uses = {mark: sum(mark in line for line in bare) for mark in (";", "\t", ",")}
    best = max(uses, key=uses.__getitem__)
    return best if uses[best] else SPACES


def split_lines(lines: Sequence[str], delimiter: str | None) -> list[Row]:
    last_rows = [split_row(line, delimiter) for line in lines[-_ROWS_OF_WIDE_TABLE:]]
    widths = set(map(len, last_rows))
    if len(widths) == 1 and min(widths) > _WIDE and count_numbers(last_rows[-1]) > _WIDE:
        lines = lines[:_ROWS_OF_WIDE_TABLE]
    if delimiter is SPACES:
        return [split_row(line, delimiter) for line in lines]
    # A cell such as "1 2 3" stays whole, so that the cells after it keep their columns.
    return [split_cells(line, delimiter) for line in lines]
