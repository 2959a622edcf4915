"""What `classify` and `segment` share."""

import os

import click

from caltech_eval.cli.console import MOST_CLASSES_UNASKED, json_option, say, show, show_json, table_option
from caltech_eval.cli.options import Function
from caltech_eval.output.confusion import confusion_json, confusion_tables
from caltech_eval.protocols.confusion import ConfusionResult


def output_options(function: Function) -> Function:
    plot = click.option("--plot", metavar="FILE", help="Draw the confusion matrix: .png, .pdf or .svg.")
    per_class = click.option("--per-class", is_flag=True, help="List the classes, however many there are.")
    return json_option(table_option(per_class(plot(function))))


def present(result: ConfusionResult, path: str, as_json: bool, style: str, per_class: bool, plot: str | None) -> None:
    name = os.path.splitext(os.path.basename(os.path.abspath(path)))[0]
    if plot:
        from caltech_eval.output.charts import confusion_figure
        from caltech_eval.output.figures import save_plot

        save_plot(confusion_figure(result.matrix, result.classes, name), plot)
    if as_json or style == "csv":
        say(*result.notes)
    if as_json:
        show_json(confusion_json(result, name))
    elif style == "csv":
        show(confusion_tables(result, per_class)[:1], style)
    else:
        show(confusion_tables(result, per_class or len(result.classes) <= MOST_CLASSES_UNASKED), style)
