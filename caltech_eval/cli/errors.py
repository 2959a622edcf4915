from collections import Counter
from math import inf

import click

from caltech_eval.cli.console import say, show
from caltech_eval.cli.inputs import box_command
from caltech_eval.engine.error_kinds import KINDS
from caltech_eval.engine.operating_points import BEST_F1, OperatingPoint, only_criterion
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.files.writing import check_outputs, write_file
from caltech_eval.output.error_tables import MOST_CLASSES_IN_MATRIX, confusion_table
from caltech_eval.output.spreadsheets import columns_csv
from caltech_eval.output.table_cells import Cell, threshold_cell
from caltech_eval.output.tables import PrintedTable, as_csv
from caltech_eval.scoring.box_table import TableColumns
from caltech_eval.scoring.result import Result


@box_command(
    main=("output", "score", "per_image", "confusion", "subset"), detectors=1, at_point=True
)
@click.option("-o", "--output", metavar="FILE.csv", help="A row for every box.")
@click.option("--per-image", metavar="FILE.csv", help="A row for every image.")
@click.option(
    "--confusion",
    multiple=True,
    metavar="FILE",
    help="The confusion matrix: .csv, .png, .pdf or .svg. By default, at the best F1.",
)
def command(
    job: Job,
    output: str | None,
    per_image: str | None,
    confusion: tuple[str, ...],
) -> None:
    """Write what happened to every ground-truth box and detection, and why.

    The outcome is true positive, missed, ignored, duplicate, wrong class, poor localisation or
    background. Detections under an operating point, such as --score or --fppi, are left out.

    \b
    Example:
      caltech-eval errors data-USA/annotations data-USA/res/Mine -o boxes.csv --per-image images.csv
    """
    for path in filter(None, [output, per_image]):
        if not _is_csv(path):
            raise InputError(f"The table is a CSV file, so {path} should end in .csv.")
    criterion = only_criterion(job.criteria or [BEST_F1], "The table of errors")
    (result,) = job.results_on_only_subset()
    say(*result.notes)
    check_outputs(output, per_image, *confusion)
    table = result.box_table()
    boxes = table.by_box()
    point = criterion.on(result.joint_curve)
    least_score = point.score
    title = f"{result.detector}, {_where(point)}"

    files = {path: _confusion_file(result, least_score, title, path) for path in confusion}
    if output:
        files[output] = columns_csv(boxes)
    if per_image:
        files[per_image] = columns_csv(table.by_image())
    for path, content in files.items():
        write_file(path, content)

    counts = _outcome_counts(boxes)
    rows: list[list[Cell]] = [[*kind, number] for kind, number in counts.most_common()]
    rows.sort(key=lambda row: row[0] == "detection")
    whose = f"{result.detector}, {result.title}"
    if job.criteria:
        whose += f", {_where(point)}"
    tables = [PrintedTable(["Box", "Outcome", "Number"], rows, whose)]
    if result.slices:
        tables.append(_slice_table(result, least_score if job.criteria else -inf, whose))
    if len(result.truth.classes) > 1:
        tables.append(confusion_table(result.confusion(least_score, MOST_CLASSES_IN_MATRIX), title))
    show(tables)
    say(*(f"Wrote {path}." for path in files))


def _outcome_counts(boxes: TableColumns) -> Counter[tuple[str, str]]:
    return Counter(zip(boxes["side"].tolist(), boxes["outcome"].tolist(), strict=True))


def _slice_table(whole: Result, least_score: float, title: str) -> PrintedTable:
    """Every slice is counted at the score threshold of the whole."""
    outcomes = [("ground truth", "true positive"), ("ground truth", "missed")]
    outcomes += [("detection", kind) for kind in KINDS]
    rows: list[list[Cell]] = []
    for one in whole.slices:
        counts = _outcome_counts(one.at(score=least_score).box_table().by_box())
        rows.append([*one.slice.values(), *(counts[outcome] for outcome in outcomes)])
    headings = [name.capitalize() for _, name in outcomes]
    return PrintedTable([*whole.slices[0].slice, *headings], rows, f"{title}, by slice")


def _where(point: OperatingPoint) -> str:
    if not point.is_reached:
        return f"without detections: no score threshold gives {point.at}"
    return f"at {point.at}: scores of {threshold_cell(point)} or more"


def _is_csv(path: str) -> bool:
    return path.lower().endswith(".csv")


def _confusion_file(result: Result, least_score: float, title: str, path: str) -> str | bytes:
    if _is_csv(path):
        return as_csv(confusion_table(result.confusion(least_score))) + "\n"
    from caltech_eval.output.charts import detection_confusion_figure
    from caltech_eval.output.figures import plot_format, render

    return render(detection_confusion_figure(result, least_score, title), plot_format(path))
