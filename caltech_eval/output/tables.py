"""One table, written for a terminal, Markdown or a spreadsheet. `latex` writes it too."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from math import isnan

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


@dataclass(frozen=True)
class Table:
    columns: Sequence[str | Label]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    footnotes: Sequence[str] = ()  # for the author; in LaTeX they are comments
    warnings: Sequence[str] = ()  # for the author too, and set apart from the routine
    key: Sequence[str] = ()  # what the marks mean, which the reader needs too
    groups: Sequence[Label] = ()  # for each column, a heading that it shares with its neighbours
    rules: Collection[int] = ()  # the rows that have a rule above them

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        return [
            any(not isinstance(row[place], str | Label) for row in self.rows)
            for place in range(len(self.columns))
        ]

    @property
    def headings(self) -> list[str]:
        """In one line, each after its group."""
        groups = self.groups or [Label("")] * len(self.columns)
        pairs = zip(groups, self.columns, strict=True)
        return [f"{group} {column}".lstrip() for group, column in pairs]

    @property
    def notes(self) -> list[str]:
        return [*self.warnings, *self.key, *self.footnotes]

    def transposed(self, corner: str) -> "Table":
        first_column, *rows = zip(self.columns, *self.rows, strict=True)
        return replace(self, columns=[corner, *map(str, first_column[1:])], rows=rows, rules=())


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


# ---- For a terminal

_COLUMN_GAP = "   "
_TERMINAL_BOLD = "\x1b[1m%s\x1b[0m"
_BEST_MARK = "*"


def as_text(table: Table, colour: bool = False) -> str:
    """No cell is cut to fit the window: a long line is better than half a number."""
    columns = zip(table.headings, *table.rows, strict=True)
    aligned = [
        _aligned(column, is_numeric, colour)
        for column, is_numeric in zip(columns, table.numeric, strict=True)
    ]
    rule = "───".join("─" * width for _, width in aligned)
    heading, *rows = zip(*(texts for texts, _ in aligned), strict=True)
    lines = [_COLUMN_GAP.join(heading).rstrip(), rule]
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
    items = [f"- {printable(text)}" for text in warnings]
    return "\n".join(["Needs attention:", *items]) if items else ""


def _aligned(column: Sequence[Cell], is_numeric: bool, colour: bool) -> tuple[list[str], int]:
    """A heading and its cells, padded to one width, and that width."""
    texts = list(map(cell_text, column))
    is_best = [rank_of(cell) == BEST for cell in column]
    if any(is_best):
        marks = [_BEST_MARK if best else " " for best in is_best]
        texts = [f"{text} {mark}" for text, mark in zip(texts, marks, strict=True)]
    width = max(map(cell_len, texts))
    padded = []
    for row, text in enumerate(texts):
        padding = " " * (width - cell_len(text))
        if colour and (row == 0 or is_best[row]):
            text = _TERMINAL_BOLD % text
        padded.append(padding + text if is_numeric else text + padding)
    return padded, width


# ---- Markdown

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_|$<>&~\[]")
_MARKDOWN_OF_RANK = {BEST: "**%s**", SECOND: "<ins>%s</ins>"}  # GitHub does not show <u>


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


def _markdown_cell(cell: Cell) -> str:
    if not isinstance(cell, Percent):
        return _escape_markdown(cell_text(cell))
    number = _MARKDOWN_OF_RANK.get(cell.rank, "%s") % cell.number
    return f"{number}{cell.spread} {_escape_markdown(cell.marks)}".rstrip()


def as_markdown(table: Table) -> str:
    """Markdown has no rules, so an empty row stands for one."""
    rows = [
        list(map(_escape_markdown, table.headings)),
        ["---:" if is_numeric else ":---" for is_numeric in table.numeric],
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


def as_csv(table: Table) -> str:
    return csv_text([table.headings, *table.rows]).removesuffix("\n")
