"""A text file of labels or scores: its rows, its columns and what they hold."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from caltech_eval.boxes import Decision, Floats
from caltech_eval.classification.headings import (
    HeadingRole,
    role_of,
)
from caltech_eval.errors import InputError
from caltech_eval.tables.cells import (
    SPACES,
    count_numbers,
    heading_key,
    is_fraction,
)
from caltech_eval.tables.column_names import find_column
from caltech_eval.tables.sheet import Sheet
from caltech_eval.tables.table import Table

LabelRow = list[str]

_CELLS_LOOKED_AT = 64
_FILE_NAME = re.compile(r".+\.[A-Za-z][A-Za-z0-9]{1,4}")


def is_file_name(cell: str) -> bool:
    return _FILE_NAME.fullmatch(cell) is not None


def cells_at(rows: Sequence[LabelRow], position: int) -> list[str]:
    return [row[position] if position < len(row) else "" for row in rows]


@dataclass(frozen=True, eq=False)
class LabelColumn:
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
    def role(self) -> HeadingRole:
        return role_of(self.heading) if self.table.header else HeadingRole.UNKNOWN

    @cached_property
    def cells(self) -> list[str]:
        """Of a wide table, only the first ones. `texts` has them all."""
        return cells_at(self.table.rows, self.position)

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
        cells = list(filter(None, self.cells[:_CELLS_LOOKED_AT]))
        return bool(cells) and 2 * count_numbers(cells) >= len(cells)

    @cached_property
    def has_fractions(self) -> bool:
        cells = (cell for cell in self.cells if not cell.isdecimal())
        return self.is_numeric and any(map(is_fraction, cells))


@dataclass(frozen=True, eq=False)
class LabelTable:
    sheet: Sheet
    rows: list[LabelRow]  # the cells of its lines; of a wide table, only of the first lines
    header_reason: str = ""  # why the first line is a header, if its own words did not say so

    def __len__(self) -> int:
        return len(self.sheet.lines)

    @property
    def header(self) -> LabelRow:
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

    @property
    def decisions(self) -> list[Decision]:
        """On the lines that are no samples."""
        decisions = list(self.sheet.decisions)
        if self.header_reason:
            value = f"the first line of {self.where} as a header"
            decisions.append(Decision(value, self.header_reason, "no_header"))
        return decisions

    @cached_property
    def glue(self) -> str:
        """What stood between the words of a name, if the delimiter may have split names."""
        if self.sheet.delimiter is SPACES:
            return " "
        is_prose = all(line.count(",") == line.count(", ") for line in self.sheet.lines)
        return ", " if self.sheet.delimiter == "," and is_prose else ""

    @cached_property
    def columns(self) -> list[LabelColumn]:
        headings = self.header + [""] * (self.width - len(self.header))
        return [LabelColumn(self, position, heading) for position, heading in enumerate(headings)]

    def columns_besides(self, taken: list[LabelColumn]) -> list[LabelColumn]:
        """And without those that are empty."""
        return [one for one in self.columns if one not in taken and (one.heading or any(one.cells))]

    def find(self, name: str) -> LabelColumn | None:
        position = find_column(self.header, name)
        return self.columns[position] if position is not None and position < self.width else None

    def joined(self, glue: str, start: int, stop: int = sys.maxsize) -> Self:
        """With these cells of each row as one."""
        rows = [[*row[:start], glue.join(row[start:stop]), *row[stop:]] for row in self.rows]
        return replace(self, rows=rows)

    def numbers(self, columns: list[LabelColumn]) -> Floats:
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
