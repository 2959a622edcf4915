"""One table, written for a terminal, Markdown, LaTeX or a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import NamedTuple


class Percent(NamedTuple):
    value: float  # a fraction
    best: bool = False
    interval: tuple[float, float] | None = None

    def __str__(self) -> str:
        if isnan(self.value):
            return "n/a"
        return f"{100 * self.value:.2f}" + (
            " [{:.2f}, {:.2f}]".format(*(100 * end for end in self.interval)) if self.interval else ""
        )


Cell = str | int | float | Percent


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    footnotes: Sequence[str] = field(default_factory=list)

    @property
    def numeric(self) -> list[bool]:
        return [any(not isinstance(row[i], str) for row in self.rows) for i in range(len(self.columns))]

    def transposed(self, corner: str) -> "Table":
        first, *rows = zip(self.columns, *self.rows, strict=True)
        return Table([corner, *map(str, first[1:])], rows, self.title, self.footnotes)


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return "n/a" if isnan(cell) else f"{cell:.6g}"
    return f"{cell:,}" if isinstance(cell, int) else printable(str(cell))


def _is_best(cell: Cell) -> bool:
    return isinstance(cell, Percent) and cell.best


def as_text(table: Table, colour: bool = False) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text

    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, numeric in zip(table.columns, table.numeric, strict=True):
        drawn.add_column(Text(printable(column)), justify="right" if numeric else "left")
    for row in table.rows:
        drawn.add_row(*(Text(cell_text(cell), "bold" if _is_best(cell) else "") for cell in row))
    # Wider than any table, since a figure cut short to fit the window would be worse than a long line.
    buffer = io.StringIO()
    Console(file=buffer, width=100_000, force_terminal=colour).print(drawn)
    body = "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())
    return "\n\n".join(filter(None, [printable(table.title), body, "\n".join(map(printable, table.footnotes))]))


def _cells(row: Sequence[Cell], escape: Callable[[str], str], bold: str) -> list[str]:
    return [bold % cell_text(cell) if _is_best(cell) else escape(cell_text(cell)) for cell in row]


def as_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_|$<>&~]|\[(?![\d.]+, [\d.]+\]$)", r"\\\g<0>", text)

    rule = ["---:" if numeric else ":---" for numeric in table.numeric]
    rows = [_cells(table.columns, escape, ""), rule, *(_cells(row, escape, "**%s**") for row in table.rows)]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join(
        filter(None, [escape(printable(table.title)), body, *(escape(printable(n)) for n in table.footnotes)])
    )


_LATEX = {letter: "\\" + letter for letter in "&%$#_{}"} | {"[": "{[}", "*": "{*}"}  # both may follow a \\
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}


def as_latex(table: Table) -> str:
    def line(row: Sequence[Cell]) -> str:
        return " & ".join(_cells(row, lambda text: text.translate(str.maketrans(_LATEX)), r"\textbf{%s}")) + r" \\"

    comments = [
        f"% {printable(text)}" for text in (table.title, *table.footnotes, r"Needs \usepackage{booktabs}.") if text
    ]
    begin = r"\begin{tabular}{" + "".join("r" if numeric else "l" for numeric in table.numeric) + "}"
    body = [r"\toprule", line(table.columns), r"\midrule", *map(line, table.rows), r"\bottomrule"]
    return "\n".join([*comments, begin, *body, r"\end{tabular}"])


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from taking a name for a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r") else text


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    def value(cell: object) -> object:
        if isinstance(cell, str):
            return spreadsheet_text(cell)
        return "" if isinstance(cell, float) and isnan(cell) else cell

    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([value(cell) for cell in row] for row in rows)
    return buffer.getvalue()


def as_csv(table: Table) -> str:
    """Percentages keep every digit."""
    rows = ([100 * cell.value if isinstance(cell, Percent) else cell for cell in row] for row in table.rows)
    return csv_text([table.columns, *rows]).removesuffix("\n")


WRITERS: dict[str, Callable[[Table], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "latex": as_latex,
    "csv": as_csv,
}
