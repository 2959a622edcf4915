"""Results go to standard output. Notes and progress go to standard error."""

import sys
from collections.abc import Callable, Iterable

import click
import msgspec

from caltech_eval.output.latex import as_latex
from caltech_eval.output.table_cells import printable
from caltech_eval.output.tables import PrintedTable, as_csv, as_markdown, as_text
from caltech_eval.progress import paused

WRITERS: dict[str, Callable[[PrintedTable], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "latex": as_latex,
    "csv": as_csv,
}


def echo(text: object = "", err: bool = False, nl: bool = True) -> None:
    with paused():
        click.echo(text, err=err, nl=nl)


def say(*notes: str) -> None:
    for note in notes:
        echo(printable(note), err=True)


def show(tables: Iterable[PrintedTable], style: str | None = None) -> None:
    if style in (None, "text"):
        texts = [as_text(table, colour=sys.stdout.isatty()) for table in tables]
    else:
        texts = [WRITERS[str(style)](table) for table in tables]
    echo("\n\n".join(texts))


def show_json(content: object) -> None:
    """NaN becomes null."""
    echo(msgspec.json.format(msgspec.json.encode(content)))
