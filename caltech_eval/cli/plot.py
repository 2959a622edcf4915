import click

from caltech_eval.analysis.baselines import find_baselines
from caltech_eval.analysis.lines import panel
from caltech_eval.cli.console import say
from caltech_eval.cli.inputs import Inputs, box_command
from caltech_eval.cli.options import baseline_options, name_option
from caltech_eval.formats.writing import write_file
from caltech_eval.output.figures import plot_format, save_plot
from caltech_eval.output.plots import figure_of
from caltech_eval.output.scores import curves_csv


@box_command()
@click.option(
    "-o", "--output", required=True, metavar="FILE", help="A .png, .pdf or .svg file, or .csv for the curves alone."
)
@click.option("--csv", "csv_path", metavar="FILE", help="Also write every point of the curves.")
@click.option("--pr", is_flag=True, help="Precision against recall, under a miss-rate protocol.")
@click.option("--title", help="In place of the subset's name. Give '' for none.")
@click.option(
    "--decimals", type=click.IntRange(0, 6), default=2, metavar="N", help="Of the legend's figures; the kit has 0."
)
@name_option
@baseline_options
def command(
    inputs: Inputs,
    output: str,
    csv_path: str | None,
    pr: bool,
    title: str | None,
    decimals: int,
    names: tuple[str, ...],
    baselines: bool,
    baseline: tuple[str, ...],
) -> None:
    """Draw miss rate against false positives per image, or precision against recall. Each subset gets a panel.

    \b
    Example:
      caltech-eval plot data-USA/annotations data-USA/res/Mine --baselines -o reasonable.pdf
    """
    inputs.protect(output, csv_path)
    drawn = not output.lower().endswith(".csv") and plot_format(output)
    results = inputs.results(names)
    say(*dict.fromkeys(note for result in results for note in result.notes))
    if drawn:
        panels = []
        for own in ([result for result in results if result.subset == subset] for subset in inputs.subsets):
            found, why_not = find_baselines(own[0], baseline) if baselines or baseline else ([], [])
            say(*why_not)
            panels.append(panel(own, pr, inputs.metric, found))
        save_plot(figure_of([p if title is None else p._replace(title=title) for p in panels], decimals), output)
    for path in filter(None, [csv_path, None if drawn else output]):
        write_file(path, curves_csv(results))
    say(f"Wrote {' and '.join(filter(None, [output, csv_path]))}.")
