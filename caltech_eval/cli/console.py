"""Results go to standard output. Notes and progress go to standard error."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import click
import msgspec

from caltech_eval.output.latex import as_latex
from caltech_eval.output.table_cells import printable
from caltech_eval.output.tables import Table, as_csv, as_markdown, as_text

Item = TypeVar("Item")
_FEWEST_FOR_PROGRESS = 3
WRITERS: dict[str, Callable[[Table], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "latex": as_latex,
    "csv": as_csv,
}


def say(*notes: str) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr, flush=True)


def show(tables: Iterable[Table], style: str | None = None) -> None:
    if style in (None, "text"):
        texts = [as_text(table, colour=sys.stdout.isatty()) for table in tables]
    else:
        texts = [WRITERS[str(style)](table) for table in tables]
    click.echo("\n\n".join(texts))


def show_json(content: object) -> None:
    """NaN becomes null."""
    click.echo(msgspec.json.format(msgspec.json.encode(content)))


def progress(items: Sequence[Item], description: str = "Scoring") -> Iterable[Item]:
    if len(items) < _FEWEST_FOR_PROGRESS or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, console=Console(stderr=True, soft_wrap=True), transient=True)
