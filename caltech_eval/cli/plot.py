import click

from caltech_eval.analysis.scoreboard import panels
from caltech_eval.cli.console import say
from caltech_eval.cli.inputs import box_command
from caltech_eval.cli.options import baseline_options, name_option, refuse_given, wanted_baselines
from caltech_eval.evaluation.job import Job
from caltech_eval.files.writing import check_outputs, write_file
from caltech_eval.output.figures import plot_format, save_plot
from caltech_eval.output.plots import figure_of
from caltech_eval.output.scores import curves_csv


@box_command()
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="A .png, .pdf or .svg file, or .csv for the curves alone.",
)
@click.option("--csv", "csv_path", metavar="FILE", help="Also write every point of the curves.")
@click.option("--pr", is_flag=True, help="Precision against recall, under a miss-rate protocol.")
@click.option("--title", help="In place of the subset's name. Give '' for none.")
@click.option(
    "--decimals",
    type=click.IntRange(0, 6),
    default=2,
    metavar="N",
    help="Of the scores in the legend; the kit has 0.",
)
@name_option
@baseline_options
def command(
    job: Job,
    output: str,
    csv_path: str | None,
    pr: bool,
    title: str | None,
    decimals: int,
    names: tuple[str, ...],
    baselines: bool,
    baseline: tuple[str, ...],
) -> None:
    """Draw miss rate against false positives per image, or precision against recall.

    Each subset gets a panel.

    \b
    Example:
      caltech-eval plot data-USA/annotations data-USA/res/Mine --baselines -o reasonable.pdf
    """
    only_curves = output.lower().endswith(".csv")
    if only_curves:
        refuse_given(["title", "decimals", "baselines", "baseline"], "on a CSV file")
    else:
        plot_format(output)  # a wrong extension is reported before the slow part
    results = job.results(names)
    say(*dict.fromkeys(note for result in results for note in result.notes))
    check_outputs(output, csv_path)

    if only_curves:
        write_file(output, curves_csv(results))
    else:
        drawn = panels(job, results, pr, wanted_baselines(baselines, baseline))
        if title is not None:
            drawn = [panel._replace(title=title) for panel in drawn]
        save_plot(figure_of(drawn, decimals), output)
    if csv_path:
        write_file(csv_path, curves_csv(results))
    say(f"Wrote {output} and {csv_path}." if csv_path else f"Wrote {output}.")
