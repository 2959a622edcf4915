"""Tables of the classes, and of what a score threshold gives."""

from collections.abc import Sequence

from caltech_eval.analysis.operating_points import OperatingPoint
from caltech_eval.analysis.summary import Summary
from caltech_eval.output.cells import DECIMALS, Cell, Percent
from caltech_eval.output.tables import Table
from caltech_eval.scoring.protocol import Metric

_METRICS_PER_CLASS = 3
_SHARES = ("Precision", "Recall", "F1")
_NAMES = {
    "at_score": "the score given",
    "at_precision": "the precision given",
    "at_best_f1": "the best F1",
}
_SCORE_HEADINGS = {"at_score": "Score", "at_precision": "Least score", "at_best_f1": "Best score"}


def _shares(point: OperatingPoint, decimals: int) -> list[Cell]:
    return [Percent(share, decimals) for share in point.shares.values()]


def class_table(summary: Summary, metrics: Sequence[Metric], decimals: int = DECIMALS) -> Table:
    shown = [metric for metric in metrics if metric.of_classes][:_METRICS_PER_CLASS]
    columns = ["Class", "Counted", *(metric.heading for metric in shown)]
    for where in summary.operating_points:
        columns += [_SCORE_HEADINGS[where], *_SHARES]
    rows = []
    for name, values in summary.per_class.items():
        row: list[Cell] = [name, values["counted"]]
        row += [Percent(values[metric.key], decimals) for metric in shown]
        for where in summary.operating_points:
            row += [values[where].score, *_shares(values[where], decimals)]
        rows.append(row)
    return Table(columns, rows, f"{_whose(summary)}, by class")


def threshold_table(summary: Summary, decimals: int = DECIMALS) -> Table:
    rows: list[list[Cell]] = [
        [_NAMES[where], point.score, *point.counts.values(), *_shares(point, decimals)]
        for where, point in summary.operating_points.items()
    ]
    title = f"{_whose(summary)}, one threshold for all classes"
    return Table(["For", "Score", "TP", "FP", "FN", *_SHARES], rows, title)


def _whose(summary: Summary) -> str:
    return summary.detector if summary.title == "all" else f"{summary.detector}, {summary.title}"
