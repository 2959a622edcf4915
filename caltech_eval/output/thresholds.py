"""Tables of the classes, and of what a score threshold gives."""

from collections.abc import Sequence

from caltech_eval.analysis.summary import Summary
from caltech_eval.engine.operating_points import OperatingPoint
from caltech_eval.output.table_cells import DECIMALS, Cell, Percent, threshold_cell
from caltech_eval.output.tables import PrintedTable
from caltech_eval.scoring.protocol import WHOLE_SET, Metric

_METRICS_PER_CLASS = 3
_SHARES = ("Precision", "Recall", "F1")
_NAMES = {
    "at_score": "the score given",
    "at_precision": "the precision given",
    "at_fppi": "the FPPI given",
    "at_best_f1": "the best F1",
}
_SCORE_HEADINGS = {
    "at_score": "Score",
    "at_precision": "Least score",
    "at_fppi": "FPPI's score",
    "at_best_f1": "Best score",
}


def _shares(point: OperatingPoint, decimals: int) -> list[Cell]:
    return [Percent(share, decimals) for share in point.shares.values()]


def class_table(
    summary: Summary, metrics: Sequence[Metric], decimals: int = DECIMALS
) -> PrintedTable:
    shown = [metric for metric in metrics if metric.of_classes][:_METRICS_PER_CLASS]
    columns = ["Class", "Counted", *(metric.heading for metric in shown)]
    for where in summary.operating_points:
        columns += [_SCORE_HEADINGS[where], *_SHARES]
    rows = []
    for name, values in summary.per_class.items():
        row: list[Cell] = [name, values["counted"]]
        row += [Percent(values[metric.key], decimals) for metric in shown]
        for where in summary.operating_points:
            row += [threshold_cell(values[where]), *_shares(values[where], decimals)]
        rows.append(row)
    return PrintedTable(columns, rows, f"{_whose(summary)}, by class{_where(summary)}")


def threshold_table(summary: Summary, decimals: int = DECIMALS) -> PrintedTable:
    rows = []
    for where, point in summary.operating_points.items():
        row: list[Cell] = [_NAMES[where], threshold_cell(point), *point.counts.values()]
        row += [*_shares(point, decimals), Percent(point.miss_rate, decimals), point.fppi]
        rows.append(row)
    title = f"{_whose(summary)}, one threshold for all classes{_where(summary)}"
    return PrintedTable(
        ["For", "Score", "TP", "FP", "FN", *_SHARES, "Miss rate", "FPPI"], rows, title
    )


def _where(summary: Summary) -> str:
    points = [point.at for point in summary.operating_points.values()]
    return f": at {', at '.join(points)}" if points else ""


def _whose(summary: Summary) -> str:
    return (
        summary.detector if summary.title == WHOLE_SET else f"{summary.detector}, {summary.title}"
    )
