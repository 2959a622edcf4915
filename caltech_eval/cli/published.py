import click

from caltech_eval.cli.console import show
from caltech_eval.cli.options import table_option
from caltech_eval.errors import InputError
from caltech_eval.output.verdicts import published_table
from caltech_eval.published.results import search


@click.command()
@click.argument("text", default="")
@table_option
def command(text: str, style: str) -> None:
    """Look up published miss rates, with their sources.

    TEXT is a part of a detector's or a benchmark's name.

    \b
    Example:
      caltech-eval published RPN+BF
    """
    scores = search(text)
    if not scores:
        raise InputError(
            f"No published score matches {text!r}. Give a shorter part of the name, or none."
        )
    show([published_table(scores)], style)
