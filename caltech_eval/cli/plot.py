from dataclasses import replace
from typing import Any, get_args

import click

from caltech_eval.analysis.panels import Subject, panels_by_subset
from caltech_eval.cli import shared_options
from caltech_eval.cli.console import say
from caltech_eval.cli.inputs import box_command
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.files.writing import check_outputs, write_file
from caltech_eval.output.figure_options import FigureOptions, LegendPlace
from caltech_eval.output.figures import plot_format, save_plot
from caltech_eval.output.plots import figure_of
from caltech_eval.output.spreadsheets import curves_csv

_LIMITS: dict[str, Any] = {"type": (float, float), "metavar": "MIN MAX"}


@box_command(main=("output", "baselines", "subset", "width", "pr", "names"))
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="A .png, .pdf or .svg file, or .csv for the curves alone.",
)
@click.option("--csv", "csv_path", metavar="FILE", help="Also write every point of the curves.")
@click.option("--pr", is_flag=True, help="Precision against recall, under a miss-rate protocol.")
@click.option("--f1", is_flag=True, help="F1 over all classes, against the score threshold.")
@click.option("--per-class", is_flag=True, default=None, help="A small panel for each class.")
@click.option(
    "--name",
    "names",
    multiple=True,
    help="What to call each detector. Those of one name are runs: a mean with a band.",
)
@shared_options.baseline_options
@shared_options.size_options
@click.option("--panel-columns", type=int, metavar="N", help="So many panels in a row.")
@click.option(
    "--legend",
    type=click.Choice(get_args(LegendPlace), case_sensitive=False),
    help="auto takes a free corner, or else goes below.",
)
@click.option("--title", "titles", multiple=True, help="For all panels, or each. '' for none.")
@click.option("--xlim", help="By default, the axes fit the curves.", **_LIMITS)
@click.option("--ylim", help="Miss rates are fractions here: 0.05 1.", **_LIMITS)
@shared_options.font_options
@click.option(
    "--colour", "--color", "colours", multiple=True, metavar="NAME=COLOUR", help="Of one line."
)
@click.option("--highlight", multiple=True, metavar="NAME", help="Your method, drawn heavy.")
@shared_options.decimals_option
def command(
    job: Job,
    output: str,
    csv_path: str | None,
    pr: bool,
    f1: bool,
    per_class: bool | None,
    names: tuple[str, ...],
    baselines: bool,
    baseline: tuple[str, ...],
    **style: Any,
) -> None:
    """Draw miss rate against false positives per image, or precision against recall.

    Each subset and slice gets a panel. The figure has its printed size.

    \b
    Example:
      caltech-eval plot data-USA/annotations data-USA/res/Mine --baselines -o reasonable.pdf
    """
    only_curves = output.lower().endswith(".csv")
    if only_curves:
        shared_options.refuse_given(
            [*style, "f1", "per_class", "baselines", "baseline"], "on a CSV file"
        )
    else:
        plot_format(output)  # a wrong extension is reported before the slow part
    if names and len(names) != len(job.paths):
        raise InputError(f"Give one --name for each of the {len(job.paths)} detectors, in order.")
    figure_options = _figure_options(style)
    results = [one for whole in job.results() for one in whole.with_slices]
    say(*dict.fromkeys(note for result in results for note in result.notes))
    check_outputs(output, csv_path)

    name_of = dict(zip(dict.fromkeys(one.detector for one in results), names, strict=False))
    runs = [(name_of.get(result.detector, result.detector), result) for result in results]
    if len(set(names)) == len(names):  # otherwise the CSV file could not tell the runs apart
        results = [replace(result, detector=name) for name, result in runs]
    if only_curves:
        write_file(output, curves_csv(results))
    else:
        subject = Subject(job.metric, pr, f1, per_class)
        baseline_names = shared_options.wanted_baselines(baselines, baseline)
        panels, why_none = panels_by_subset(runs, subject, baseline_names)
        say(*why_none)
        save_plot(figure_of(panels, figure_options), output)
    if csv_path:
        write_file(csv_path, curves_csv(results))
    say(f"Wrote {output} and {csv_path}." if csv_path else f"Wrote {output}.")


def _figure_options(style: dict[str, Any]) -> FigureOptions:
    """Two flags are named apart from --height and --column, which are about the boxes."""
    style["height"] = style.pop("figure_height")
    style["columns"] = style.pop("panel_columns")
    style["colours"] = dict(shared_options.pairs(style["colours"], "--colour", "Ours=red"))
    return FigureOptions.of(style)
