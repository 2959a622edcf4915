import click

from caltech_eval.cli.console import show, show_json
from caltech_eval.cli.shared_options import json_option, refuse_given, table_option
from caltech_eval.errors import InputError
from caltech_eval.output.publications import published_json, published_table
from caltech_eval.published.quoted_scores import search


@click.command()
@click.argument("text", default="")
@json_option
@table_option
def command(text: str, as_json: bool, style: str) -> None:
    """Look up published scores, with their sources.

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
    if as_json:
        refuse_given(["style"], "with --json")
        show_json(published_json(scores))
    else:
        show([published_table(scores)], style)
