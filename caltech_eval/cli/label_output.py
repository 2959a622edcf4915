"""What `classify` and `segment` share."""

import click

from caltech_eval.cli.console import echo, say, show
from caltech_eval.cli.shared_options import Callback, json_option, refuse_given, table_option
from caltech_eval.evaluation.confusion_matrix import ConfusionResult
from caltech_eval.files.source import distinct_names
from caltech_eval.files.writing import check_outputs
from caltech_eval.output.label_tables import confusion_json, confusion_tables, read_lines


def output_options(function: Callback) -> Callback:
    plot = click.option(
        "--plot", metavar="FILE", help="Draw the confusion matrix: .png, .pdf or .svg."
    )
    per_class = click.option(
        "--per-class", is_flag=True, help="List the classes, however many there are."
    )
    return json_option(table_option(per_class(plot(function))))


def check_output_options(as_json: bool, *plots: str | None) -> None:
    """A mistake in them is reported before the slow part."""
    if as_json:
        refuse_given(["style"], "with --json")
    for path in filter(None, plots):
        from caltech_eval.output.figures import plot_format

        plot_format(path)


def present(
    result: ConfusionResult,
    predictions: str,
    as_json: bool,
    style: str,
    per_class: bool,
    plot: str | None,
    curves: str | None = None,
) -> None:
    (name,) = distinct_names([predictions])
    say(*read_lines(result))
    check_outputs(plot, curves)
    if curves:
        from caltech_eval.analysis.panels import classifier_panels
        from caltech_eval.output.figures import save_plot
        from caltech_eval.output.plots import figure_of

        save_plot(figure_of(classifier_panels(result, name)), curves)
    if plot:
        from caltech_eval.output.charts import confusion_figure
        from caltech_eval.output.figures import save_plot

        save_plot(confusion_figure(result.matrix, result.classes, name), plot)

    if as_json or style == "csv":
        say(*result.notes)
    if as_json:
        for part in confusion_json(result, name):
            echo(part, nl=False)
    else:
        show(confusion_tables(result, per_class, only_one=style == "csv"), style)
