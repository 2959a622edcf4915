from pathlib import Path

import click

from caltech_eval.analysis.lines import panel
from caltech_eval.analysis.summary import summarise
from caltech_eval.cli.console import show
from caltech_eval.formats.loading import load_detections, load_ground_truth
from caltech_eval.output.figures import save_plot
from caltech_eval.output.plots import figure_of
from caltech_eval.output.scores import score_table
from caltech_eval.protocols.evaluation import evaluate

DATA = Path(__file__).parent.parent / "data" / "demo"


@click.command()
@click.option("-o", "--output", default="caltech-eval-demo.png", metavar="FILE", show_default=True, help="The plot.")
def command(output: str) -> None:
    """Score three made-up detectors on a small synthetic data set, and plot them.

    \b
    Example:
      caltech-eval demo -o demo.pdf
    """
    truth = load_ground_truth(DATA / "annotations", dataset="UsaTest01001")
    results = [evaluate(truth, load_detections(path, truth)) for path in sorted((DATA / "res").iterdir())]
    save_plot(figure_of([panel(results)._replace(title="Reasonable (synthetic data)")]), output)
    click.echo("This data is synthetic: neither the people nor the detectors are real.\n")
    show([score_table([summarise(result) for result in results], results[0].definition.metrics[:2])])
    click.echo(
        f"\nThe plot is in {output}. For real data:\n  caltech-eval evaluate data-USA/annotations data-USA/res/*"
    )
