"""Results go to standard output; notes and progress go to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

import click
import msgspec

from caltech_eval.output.tables import WRITERS, Table, as_text, printable

T = TypeVar("T")
MOST_CLASSES_UNASKED = 40  # listed one by one without --per-class

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, with fractions at full precision.")
table_option = click.option(
    "--table",
    "style",
    type=click.Choice(list(WRITERS), case_sensitive=False),
    default="text",
    help="How to write tables.",
)


def say(*notes: str) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr, flush=True)


def show(tables: Iterable[Table], style: str = "text") -> None:
    texts = (as_text(table, sys.stdout.isatty()) if style == "text" else WRITERS[style](table) for table in tables)
    click.echo("\n\n".join(texts))


def show_json(content: object) -> None:
    """NaN becomes null."""
    click.echo(msgspec.json.format(msgspec.json.encode(content)))


def progress(items: Sequence[T], description: str) -> Iterable[T]:
    if len(items) < 3 or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, console=Console(stderr=True, soft_wrap=True), transient=True)
