"""One table, written for a terminal, Markdown or a spreadsheet. `latex` writes it too."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import isnan
from typing import NamedTuple, TypeVar

from rich.cells import cell_len

from caltech_eval.output.table_cells import (
    BEST,
    SECOND,
    Cell,
    Label,
    Percent,
    cell_text,
    printable,
    rank_of,
)

Width = TypeVar("Width", int, float)


class GroupHeading(NamedTuple):
    """A heading above several columns."""

    label: Label
    first: int
    columns: int

    def width(self, widths: Sequence[Width], gap: Width) -> Width:
        return sum(widths[self.first : self.first + self.columns]) + gap * (self.columns - 1)


@dataclass(frozen=True)
class PrintedTable:
    columns: Sequence[str | Label]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    footnotes: Sequence[str] = ()  # for the author; in LaTeX they are comments
    warnings: Sequence[str] = ()  # for the author too, and set apart from the routine
    key: Sequence[str] = ()  # what the marks mean, which the reader needs too
    # For each column, the headings above its own, from the top. Neighbours share equal ones.
    groups: Sequence[tuple[Label, ...]] = ()
    centred: Collection[int] = ()  # the columns of ticks
    rules: Collection[int] = ()  # the rows that have a rule above them

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        return [
            any(not isinstance(row[place], str | Label) for row in self.rows)
            for place in range(len(self.columns))
        ]

    @property
    def alignment(self) -> str:
        """A letter for each column, as in LaTeX."""
        letters = ["r" if is_numeric else "l" for is_numeric in self.numeric]
        return "".join("c" if place in self.centred else one for place, one in enumerate(letters))

    @property
    def headings(self) -> list[str]:
        """In one line, each after its group."""
        pairs = zip(self.groups or [()] * len(self.columns), self.columns, strict=True)
        return [" ".join(filter(None, map(str, [*above, own]))) for above, own in pairs]

    @property
    def spans(self) -> list[list["GroupHeading"]]:
        """The lines of shared headings. One without any text is left out."""
        lines = []
        for level in range(max(map(len, self.groups), default=0)):
            line = []
            first = 0
            for above, members in groupby(labels[: level + 1] for labels in self.groups):
                count = len(list(members))
                line.append(
                    GroupHeading(above[level] if level < len(above) else Label(""), first, count)
                )
                first += count
            lines.append(line)
        return [line for line in lines if any(span.label.text for span in line)]

    @property
    def notes(self) -> list[str]:
        return [*self.warnings, *self.key, *self.footnotes]

    def widths(self, width_of: Callable[[Cell], Width], gap: Width) -> list[Width]:
        """Of the columns, so that their cells and the headings above them have room."""
        widths = [max(map(width_of, cells)) for cells in zip(self.columns, *self.rows, strict=True)]
        for span in (span for line in reversed(self.spans) for span in line):
            widths[span.first] += max(width_of(span.label) - span.width(widths, gap), 0)
        return widths

    def transposed(self, corner: str) -> "PrintedTable":
        first_column, *rows = zip(self.columns, *self.rows, strict=True)
        return replace(self, columns=[corner, *map(str, first_column[1:])], rows=rows, rules=())


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


# ---- For a terminal

_COLUMN_GAP = "   "
_TERMINAL_BOLD = "\x1b[1m%s\x1b[0m"
_BEST_MARK = "*"


def as_text(table: PrintedTable, colour: bool = False) -> str:
    """No cell is cut to fit the window: a long line is better than half a number."""
    columns = list(zip(table.columns, *table.rows, strict=True))
    heading, *rows = zip(*map(_texts, columns), strict=True)
    in_words = replace(table, columns=heading, rows=rows)
    widths = in_words.widths(lambda text: cell_len(cell_text(text)), len(_COLUMN_GAP))
    aligned = [
        _aligned(column, width, is_numeric, colour)
        for column, width, is_numeric in zip(columns, widths, table.numeric, strict=True)
    ]
    rule = "───".join("─" * width for width in widths)
    heading, *rows = zip(*aligned, strict=True)
    lines = [_span_line(line, widths) for line in table.spans]
    lines += [_COLUMN_GAP.join(heading).rstrip(), rule]
    for number, row in enumerate(rows):
        if number in table.rules:
            lines.append(rule)
        lines.append(_COLUMN_GAP.join(row).rstrip())
    notes = [*table.key, *table.footnotes]
    if any(rank_of(cell) == BEST for row in table.rows for cell in row):
        notes.insert(0, f"A {_BEST_MARK} after a score marks the best.")
    return _paragraphs(
        printable(table.title),
        "\n".join(lines),
        attention_text(table.warnings),
        "\n".join(map(printable, notes)),
    )


def attention_text(warnings: Sequence[str]) -> str:
    return "\n".join(["Needs attention:", *map(printable, warnings)]) if warnings else ""


def _texts(column: Sequence[Cell]) -> list[str]:
    """Of a heading and its cells."""
    texts = list(map(cell_text, column))
    marks = [_BEST_MARK if rank_of(cell) == BEST else " " for cell in column]
    if _BEST_MARK not in marks:
        return texts
    return [f"{text} {mark}" for text, mark in zip(texts, marks, strict=True)]


def _aligned(column: Sequence[Cell], width: int, is_numeric: bool, colour: bool) -> list[str]:
    padded = []
    for row, text in enumerate(_texts(column)):
        padding = " " * (width - cell_len(text))
        if colour and (row == 0 or rank_of(column[row]) == BEST):
            text = _TERMINAL_BOLD % text
        padded.append(padding + text if is_numeric else text + padding)
    return padded


def _span_line(spans: Sequence[GroupHeading], widths: Sequence[int]) -> str:
    parts = []
    for span in spans:
        text = cell_text(span.label)
        spare = span.width(widths, len(_COLUMN_GAP)) - cell_len(text)
        filler = "─" if text else " "
        parts.append(filler * (spare // 2) + text + filler * (spare - spare // 2))
    return _COLUMN_GAP.join(parts).rstrip()


# ---- Markdown

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_|$<>&~\[]")
_MARKDOWN_ALIGNMENTS = {"l": ":---", "c": ":---:", "r": "---:"}
_MARKDOWN_OF_RANK = {BEST: "**%s**", SECOND: "<ins>%s</ins>"}  # GitHub does not show <u>


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


def _markdown_cell(cell: Cell) -> str:
    if not isinstance(cell, Percent):
        return _escape_markdown(cell_text(cell))
    number = _MARKDOWN_OF_RANK.get(cell.rank, "%s") % cell.number
    return f"{number}{cell.spread} {_escape_markdown(cell.marks)}".rstrip()


def as_markdown(table: PrintedTable) -> str:
    """Markdown has no rules, so an empty row stands for one."""
    rows = [
        list(map(_escape_markdown, table.headings)),
        [_MARKDOWN_ALIGNMENTS[letter] for letter in table.alignment],
    ]
    for number, row in enumerate(table.rows):
        if number in table.rules:
            rows.append([""] * len(row))
        rows.append(list(map(_markdown_cell, row)))
    lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return _paragraphs(_escape_markdown(table.title), lines, *map(_escape_markdown, table.notes))


# ---- For a spreadsheet


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from taking a name for a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return "'" + text if is_formula else text


def _spreadsheet_cell(cell: object) -> object:
    if isinstance(cell, Percent):
        cell = 100 * cell.value  # with every digit
    if isinstance(cell, float) and isnan(cell):
        return ""
    return spreadsheet_text(str(cell)) if isinstance(cell, str | Label) else cell


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_spreadsheet_cell, row) for row in rows)
    return buffer.getvalue()


def as_csv(table: PrintedTable) -> str:
    return csv_text([table.headings, *table.rows]).removesuffix("\n")
