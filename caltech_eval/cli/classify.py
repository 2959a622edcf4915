import click

from caltech_eval.classification.classify import USUAL_TOP, classify
from caltech_eval.classification.label_options import KINDS, PredictionKind
from caltech_eval.cli.label_output import check_output_options, output_options, present
from caltech_eval.cli.shared_options import SectionedCommand, pairs


@click.command(cls=SectionedCommand, main=("classes", "plot", "curves", "as_json"))
@click.argument("labels")
@click.argument("predictions")
@output_options
@click.option(
    "--curves",
    metavar="FILE",
    help="Draw ROC, precision-recall and, for two classes, miss rate against FPPW.",
)
@click.option(
    "--top",
    type=click.IntRange(1),
    multiple=True,
    metavar="K",
    help="A further top-k error; 1 to 5 are always given.",
)
@click.option("--kind", type=click.Choice(KINDS), help="What PREDICTIONS holds.")
@click.option(
    "--column",
    multiple=True,
    metavar="ROLE=NAME",
    help="The heading or number of the id, label, prediction or score column.",
)
@click.option("--no-header", is_flag=True, help="The first line of each file is a sample.")
@click.option("--classes", metavar="FILE", help="The names of the classes.")
@click.option(
    "--shift",
    type=click.IntRange(-9, 9),
    metavar="N",
    help="Add this to predicted class or column numbers.",
)
@click.option("--positive", metavar="CLASS", help="Of two classes, the one that is detected.")
@click.option(
    "--threshold",
    type=float,
    help="The lowest single score that means the positive class: 0.5 for probabilities, or 0.",
)
def command(
    labels: str,
    predictions: str,
    as_json: bool,
    style: str,
    per_class: bool,
    plot: str | None,
    curves: str | None,
    top: tuple[int, ...],
    kind: PredictionKind | None,
    column: tuple[str, ...],
    no_header: bool,
    classes: str | None,
    shift: int | None,
    positive: str | None,
    threshold: float | None,
) -> None:
    """Score a classifier: accuracy, kappa, top-k error, precision, recall and curves.

    Both files are .npy, CSV or text, with a row for each sample. PREDICTIONS holds labels, ranked
    lists or scores.

    \b
    Example:
      caltech-eval classify labels.npy scores.npy --plot confusion.png
    """
    check_output_options(as_json, plot, curves)
    result = classify(
        labels,
        predictions,
        kind=kind,
        classes=classes,
        columns=_columns(column),
        no_header=no_header,
        shift=shift,
        positive=positive,
        threshold=threshold,
        top=sorted({*USUAL_TOP, *top}),
    )
    present(result, predictions, as_json, style, per_class, plot, curves)


def _columns(texts: tuple[str, ...]) -> dict[str, list[str]]:
    """A role may be given several times, as for the scores of several classes."""
    columns: dict[str, list[str]] = {}
    for role, name in pairs(texts, "--column", "label=species"):
        columns.setdefault(role.casefold(), []).append(name)
    return columns
