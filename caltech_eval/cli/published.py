import click

from caltech_eval.analysis.published import search
from caltech_eval.cli.console import show, table_option
from caltech_eval.errors import InputError
from caltech_eval.output.verdicts import published_table


@click.command()
@click.argument("text", default="")
@table_option
def command(text: str, style: str) -> None:
    """Look up published miss rates, with their sources. TEXT is part of a detector's or a benchmark's name.

    \b
    Example:
      caltech-eval published RPN+BF
    """
    if not (figures := search(text)):
        raise InputError(f"No published figure matches {text!r}. Give a shorter part of the name, or none.")
    show([published_table(figures)], style)
