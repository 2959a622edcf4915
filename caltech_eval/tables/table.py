"""Rows of text from one or more files, and their columns as arrays.

NumPy splits a regular table. Where it cannot, `csv` splits each row, which copes with decimal
commas and empty cells, and finds the line that is at fault.
"""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from caltech_eval.boxes import Array, Bools, Decision
from caltech_eval.errors import InputError
from caltech_eval.tables.cells import (
    SPACES,
    as_number,
    is_number,
    may_be_thousands,
    split_row,
    unclear_comma,
)
from caltech_eval.tables.sheet import Sheet, passed_over

Cells = dict[int, Array]  # the cells of each column, by its position from 0

_MOST_QUOTED = 40  # characters, in a message
_TOTALS = ("total", "grand total", "sum")
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t ])"(?:[^"]|"")*$')


class Table:
    """The rows of some files, end to end."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self.sheets = sheets
        self.files = [sheet.file for sheet in sheets]
        self._lines = list(chain.from_iterable(sheet.lines for sheet in sheets))
        self._numbers: dict[int, Cells] = {}  # by the rows' width
        self._delimiters = {sheet.delimiter for sheet in sheets if sheet.lines}

    def __len__(self) -> int:
        return len(self._lines)

    @cached_property
    def file_of_row(self) -> Array:
        return np.arange(len(self.sheets)).repeat([len(sheet.lines) for sheet in self.sheets])

    def cells(self, row: int) -> list[str]:
        delimiter = self.sheets[self.file_of_row[row]].delimiter
        return split_row(self._lines[row], delimiter)

    def has_delimiter(self, row: int) -> bool:
        delimiter = self.sheets[self.file_of_row[row]].delimiter
        return delimiter is SPACES or delimiter in self._lines[row]

    @cached_property
    def widths(self) -> Array:
        """The number of cells in each row."""
        widths: list[int] = []
        for sheet in self.sheets:
            text = "".join(sheet.lines)
            if sheet.delimiter is SPACES and '"' not in text and "," not in text:
                widths += map(len, map(str.split, sheet.lines))
            else:
                widths += [len(split_row(line, sheet.delimiter)) for line in sheet.lines]
        return np.array(widths, dtype=np.int64)

    def rows_by_width(self) -> dict[int, Array]:
        present = np.flatnonzero(np.bincount(self.widths)).tolist()
        return {width: np.flatnonzero(self.widths == width) for width in present}

    def place(self, row: int) -> str:
        """The file and the line of a row, for messages."""
        sheet_number = self.file_of_row[row]
        rows_before = row - int(np.searchsorted(self.file_of_row, sheet_number))
        return self.sheets[sheet_number].place(rows_before)

    def refuse_rows(self, is_wrong: Bools, problem: str) -> None:
        if is_wrong.any():
            raise InputError(f"{self.place(int(np.argmax(is_wrong)))}: {problem}")

    def refuse_totals(self, names: Sequence[str] | Array) -> None:
        """A spreadsheet adds such a row at the end. `names` say what each row is of."""
        if len(names) and names[-1].strip(" :").casefold() in _TOTALS:
            raise InputError(f"{self.place(len(self) - 1)} is a row of totals. Remove it.")

    @cached_property
    def header(self) -> list[str]:
        """The one that the files share. It is empty if they have none."""
        headed = [sheet for sheet in self.sheets if sheet.header]
        for sheet in headed:
            if sheet.header != headed[0].header:
                raise InputError(
                    f"{sheet.file.where} has another header than {headed[0].file.where}. "
                    "Give them the same."
                )
        return headed[0].header if headed else []

    @property
    def decisions(self) -> tuple[Decision, ...]:
        return passed_over([line for sheet in self.sheets for line in sheet.dropped])

    def read(
        self,
        width: int,
        numbers: Collection[int],
        texts: Collection[int] = (),
        *,
        rows: Array | None = None,
        expected: str,
        blanks: bool = False,
    ) -> Cells:
        """Some columns of the rows, which must all have `width` cells.

        With `blanks`, a row may end early, and a number that is left out is NaN.
        `expected` says in an error what a row should hold.
        """
        if rows is None or len(rows) == len(self):
            rows = np.arange(len(self))
            lines = self._lines
        else:
            lines = [self._lines[row] for row in rows.tolist()]
        if lines and len(self._delimiters) == 1:
            (delimiter,) = self._delimiters
            # Several formats may ask for the same numbers, which are slow to parse.
            known = self._numbers.setdefault(width, {}) if lines is self._lines else {}
            new = [position for position in numbers if position not in known]
            with suppress(ValueError):
                cells = _split_by_numpy(lines, delimiter, width, new, texts)
                cells |= {position: known[position] for position in numbers if position in known}
                known |= {position: cells[position] for position in new if position not in texts}
                return cells

        grid = self._split_by_csv(rows, width, expected, blanks)
        columns = {position: grid[:, position] for position in texts}
        values = self._as_numbers(grid[:, list(numbers)], rows, expected, blanks)
        return columns | dict(zip(numbers, values.T, strict=True))

    def _split_by_csv(self, rows: Array, width: int, expected: str, blanks: bool) -> Array:
        grid = np.full((len(rows), width), "", dtype=object)
        for place, row in enumerate(rows.tolist()):
            line = self._lines[row]
            if line.count('"') % 2 and _OPEN_QUOTE.search(line):
                raise InputError(
                    f"{self.place(row)}: a quote is not closed. Close it, or remove the line "
                    "break from that cell."
                )
            cells = self.cells(row)
            if len(cells) > width or (len(cells) < width and not blanks):
                raise self._fault(row, f"found {len(cells)} columns, not {width}", expected)
            grid[place, : len(cells)] = cells
        return grid

    def _as_numbers(self, grid: Array, rows: Array, expected: str, blanks: bool) -> Array:
        cells = grid.ravel().tolist()
        row_of_cell = rows.repeat(grid.shape[1])
        for place, cell in enumerate(cells):
            if not is_number(cell) and (cell or not blanks):
                problem = (
                    f"{cell[:_MOST_QUOTED]!r} is not a number" if cell else "a number is missing"
                )
                raise self._fault(row_of_cell[place], problem, expected)
        self._refuse_thousands(cells, row_of_cell)
        values = [as_number(cell or "nan") for cell in cells]
        return np.array(values, dtype=np.float64).reshape(grid.shape)

    def _refuse_thousands(self, cells: list[str], row_of_cell: Array) -> None:
        """A comma in a number is a decimal comma only where it cannot separate thousands."""
        with_comma = [place for place, cell in enumerate(cells) if "," in cell]
        if not with_comma:
            return
        file_of_cell = self.file_of_row[row_of_cell]
        has_point = np.array(["." in cell for cell in cells])
        beside_point = np.isin(file_of_cell[with_comma], file_of_cell[has_point])
        if beside_point.any() or all(may_be_thousands(cells[at]) for at in with_comma):
            place = with_comma[int(np.argmax(beside_point))]
            raise unclear_comma(self.place(row_of_cell[place]), cells[place])

    def _fault(self, row: int, problem: str, expected: str) -> InputError:
        return InputError(f"{self.place(row)}: {problem}. Each row should be: {expected}.")


def _split_by_numpy(
    lines: list[str],
    delimiter: str | None,
    width: int,
    numbers: Collection[int],
    texts: Collection[int],
) -> Cells:
    types: list[tuple[str, Any]] = [(str(position), "U1") for position in range(width)]
    for position in numbers:
        types[position] = (str(position), np.float64)
    for position in texts:
        types[position] = (str(position), object)
    records = np.loadtxt(lines, types, delimiter=delimiter, quotechar='"', comments=None, ndmin=1)
    if len(records) != len(lines):
        raise ValueError("an open quote has joined two lines")
    return {position: records[str(position)] for position in (*numbers, *texts)}
