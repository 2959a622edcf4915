import click

from caltech_eval.analysis.lines import panel
from caltech_eval.cli.console import say
from caltech_eval.cli.inputs import Inputs, box_command, name_option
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
def command(
    inputs: Inputs,
    output: str,
    csv_path: str | None,
    pr: bool,
    title: str | None,
    decimals: int,
    names: tuple[str, ...],
) -> None:
    """Draw miss rate against false positives per image, or precision against recall. Each subset gets a panel.

    \b
    Example:
      caltech-eval plot data-USA/annotations data-USA/res/* -o reasonable.pdf --csv curves.csv
    """
    inputs.protect(output, csv_path)
    drawn = not output.lower().endswith(".csv") and plot_format(output)
    results = inputs.results(names)
    say(*dict.fromkeys(note for result in results for note in result.notes))
    if drawn:
        panels = [panel([r for r in results if r.subset == subset], pr, inputs.metric) for subset in inputs.subsets]
        save_plot(figure_of([p if title is None else p._replace(title=title) for p in panels], decimals), output)
    for path in filter(None, [csv_path, None if drawn else output]):
        write_file(path, curves_csv(results))
    say(f"Wrote {' and '.join(filter(None, [output, csv_path]))}.")
