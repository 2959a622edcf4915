from typing import Any

import click

from caltech_eval.cli.confusion import output_options, present
from caltech_eval.formats.writing import protect
from caltech_eval.protocols.classification import classify

_READING = ("kind", "classes", "shift", "positive", "threshold")


@click.command()
@click.argument("labels")
@click.argument("predictions")
@output_options
@click.option(
    "--curves", metavar="FILE", help="Draw ROC, precision-recall and, for two classes, miss rate against FPPW."
)
@click.option(
    "--top", type=click.IntRange(1), multiple=True, metavar="K", help="A further top-k error; 1 to 5 are given."
)
@click.option("--kind", type=click.Choice(["labels", "scores", "localisation"]), help="What PREDICTIONS holds.")
@click.option("--classes", metavar="FILE", help="The classes' names.")
@click.option("--shift", type=click.IntRange(-9, 9), metavar="N", help="Add this to predicted class or column numbers.")
@click.option("--positive", metavar="CLASS", help="Of two classes, the one that a single score speaks for.")
@click.option("--threshold", type=float, help="The single score that decides: 0.5 for probabilities, or else 0.")
def command(labels: str, predictions: str, curves: str | None, top: tuple[int, ...], **given: Any) -> None:
    """Score a classifier: accuracy, kappa, top-k error, each class's precision and recall and, from scores, curves.

    Both files are .npy, CSV or text, with a row per sample. PREDICTIONS holds labels, ranked lists or scores.

    \b
    Example:
      caltech-eval classify labels.npy scores.npy --plot confusion.png
    """
    protect([labels, predictions, given["classes"]], curves, given["plot"])
    result = classify(
        labels, predictions, top=sorted({1, 2, 3, 4, 5, *top}), **{key: given.pop(key) for key in _READING}
    )
    if curves:
        from caltech_eval.analysis.lines import classifier_panels
        from caltech_eval.output.figures import save_plot
        from caltech_eval.output.plots import figure_of

        save_plot(figure_of(classifier_panels(result)), curves)
    present(result, predictions, **given)
