"""One table, written for a terminal, Markdown, LaTeX or a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import NamedTuple

from rich.cells import cell_len

UNDEFINED = "n/a"


class Percent(NamedTuple):
    value: float  # a fraction
    best: bool = False
    interval: tuple[float, float] | None = None
    decimals: int = 2

    def __str__(self) -> str:
        if isnan(self.value):
            return UNDEFINED
        text = f"{100 * self.value:.{self.decimals}f}"
        if self.interval:
            low, high = self.interval
            text += f" [{100 * low:.2f}, {100 * high:.2f}]"
        return text


Cell = str | int | float | Percent


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    footnotes: Sequence[str] = field(default_factory=list)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        places = range(len(self.columns))
        return [any(not isinstance(row[place], str) for row in self.rows) for place in places]

    def transposed(self, corner: str) -> "Table":
        first_column, *rows = zip(self.columns, *self.rows, strict=True)
        return Table([corner, *map(str, first_column[1:])], rows, self.title, self.footnotes)


def printable(text: str) -> str:
    """Control characters, which could command a terminal, are spelt out."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return UNDEFINED if isnan(cell) else f"{cell:.6g}"
    if isinstance(cell, int):
        return f"{cell:,}"
    return printable(str(cell))


def _is_best(cell: Cell) -> bool:
    return isinstance(cell, Percent) and cell.best


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def _marked_up(row: Sequence[Cell], escape: Callable[[str], str], bold: str) -> list[str]:
    return [bold % cell_text(cell) if _is_best(cell) else escape(cell_text(cell)) for cell in row]


# ---- For a terminal

_COLUMN_GAP = "   "
_TERMINAL_BOLD = "\x1b[1m%s\x1b[0m"


def as_text(table: Table, colour: bool = False) -> str:
    """No cell is cut to fit the window: a long line is better than half a number."""
    rows = [table.columns, *table.rows]
    texts = [list(map(cell_text, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    numeric = table.numeric
    lines = []
    for row, row_texts in zip(rows, texts, strict=True):
        cells = []
        for cell, text, width, is_numeric in zip(row, row_texts, widths, numeric, strict=True):
            padding = " " * (width - cell_len(text))
            if colour and (row is table.columns or _is_best(cell)):
                text = _TERMINAL_BOLD % text
            cells.append(padding + text if is_numeric else text + padding)
        lines.append(_COLUMN_GAP.join(cells).rstrip())
    lines.insert(1, "─" * (sum(widths) + len(_COLUMN_GAP) * (len(widths) - 1)))
    body = "\n".join(lines)
    footnotes = "\n".join(map(printable, table.footnotes))
    return _paragraphs(printable(table.title), body, footnotes)


# ---- Markdown

# Every character of markup, but not the bracket that opens an interval.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_|$<>&~]|\[(?![\d.]+, [\d.]+\]$)")


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


def as_markdown(table: Table) -> str:
    heading, *body = (
        _marked_up(row, _escape_markdown, "**%s**") for row in (table.columns, *table.rows)
    )
    alignment = ["---:" if is_numeric else ":---" for is_numeric in table.numeric]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (heading, alignment, *body))
    footnotes = map(_escape_markdown, table.footnotes)
    return _paragraphs(_escape_markdown(table.title), lines, *footnotes)


# ---- LaTeX

_LATEX_ESCAPES = str.maketrans(
    {
        **{letter: "\\" + letter for letter in "&%$#_{}"},
        "[": "{[}",  # this and the star would be read as part of the \\ before them
        "*": "{*}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def _latex_row(row: Sequence[Cell]) -> str:
    cells = _marked_up(row, lambda text: text.translate(_LATEX_ESCAPES), r"\textbf{%s}")
    return " & ".join(cells) + r" \\"


def as_latex(table: Table) -> str:
    comments = [table.title, *table.footnotes, r"Needs \usepackage{booktabs}."]
    alignment = "".join("r" if is_numeric else "l" for is_numeric in table.numeric)
    lines = [
        *(f"% {printable(text)}" for text in comments if text),
        r"\begin{tabular}{" + alignment + "}",
        r"\toprule",
        _latex_row(table.columns),
        r"\midrule",
        *map(_latex_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines)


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
    return spreadsheet_text(cell) if isinstance(cell, str) else cell


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_spreadsheet_cell, row) for row in rows)
    return buffer.getvalue()


def as_csv(table: Table) -> str:
    return csv_text([table.columns, *table.rows]).removesuffix("\n")


WRITERS: dict[str, Callable[[Table], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "latex": as_latex,
    "csv": as_csv,
}
