from pathlib import Path

import click

from caltech_eval.analysis.lines import panel
from caltech_eval.analysis.summary import summarise
from caltech_eval.cli.console import show
from caltech_eval.evaluation.job import Job
from caltech_eval.loading.options import Options
from caltech_eval.output.figures import save_plot
from caltech_eval.output.plots import figure_of
from caltech_eval.output.scores import score_table

DATA = Path(__file__).parent.parent / "data" / "demo"
ONLY_VIDEO = "UsaTest01001"


@click.command()
@click.option(
    "-o",
    "--output",
    default="caltech-eval-demo.png",
    metavar="FILE",
    show_default=True,
    help="The plot.",
)
def command(output: str) -> None:
    """Score three made-up detectors on a small synthetic data set, and plot them.

    \b
    Example:
      caltech-eval demo -o demo.pdf
    """
    results = Job(
        truth_path=DATA / "annotations",
        paths=sorted((DATA / "res").iterdir()),
        truth_options=Options(dataset=ONLY_VIDEO),
    ).results()
    curves = panel(results)._replace(title="Reasonable (synthetic data)")
    save_plot(figure_of([curves]), output)
    click.echo("This data is synthetic: neither the people nor the detectors are real.\n")
    show([score_table(list(map(summarise, results)), results[0].shown_metrics())])
    click.echo(f"\nThe plot is in {output}. For real data:")
    click.echo("  caltech-eval evaluate data-USA/annotations data-USA/res/*")
