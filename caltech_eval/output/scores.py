"""Results arranged as tables."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf, isnan, nan

from caltech_eval.analysis.summary import Summary
from caltech_eval.errors import listed
from caltech_eval.output.tables import Cell, Percent, Table, csv_text
from caltech_eval.protocols.result import Result
from caltech_eval.protocols.rules import Metric

BASELINE_MARK = "†"
_MEANINGS = {
    "MR-2": "log-average miss rate from 0.01 to 1 false positive per image",
    "MR-4": "log-average miss rate from 0.0001 to 1 false positive per image",
    "AP": "average precision",
}


def _column(summaries: Sequence[Summary | None], metric: Metric) -> list[Cell]:
    values = [summary.metrics.get(metric.key, nan) if summary else nan for summary in summaries]
    defined = [value for value in values if not isnan(value)]
    best = (min if metric.lower_is_better else max)(defined) if len(defined) > 1 else None
    intervals = [summary.intervals.get(metric.key) if summary else None for summary in summaries]
    return [Percent(value, value == best, interval) for value, interval in zip(values, intervals, strict=True)]


def _name(summary: Summary) -> str:
    return f"{summary.detector} {BASELINE_MARK}" if summary.baseline else summary.detector


def explanation(metric: Metric) -> str:
    better = "lower" if metric.lower_is_better else "higher"
    return f"{metric.heading}: {_MEANINGS.get(metric.heading, metric.key.replace('_', ' '))}, in %; {better} is better."


def _footnotes(summaries: Sequence[Summary], metric: Metric) -> list[str]:
    own = [summary for summary in summaries if not summary.baseline]
    notes = [explanation(metric), *dict.fromkeys(note for summary in own for note in summary.notes)]
    if len(own) < len(summaries):
        notes.append(f"{BASELINE_MARK} Baseline, reproduced by this program from its authors' published detections.")
    signers: dict[str, list[str]] = {}
    for summary in own:
        signers.setdefault(summary.signature, []).append(summary.detector)
    detectors = len({summary.detector for summary in own})
    for signature, names in signers.items():
        notes.append(f"Signature{f' ({listed(names, 2)})' if len(names) < detectors else ''}: {signature}")
    return notes


def score_table(summaries: Sequence[Summary], metrics: Sequence[Metric], upright: bool = False) -> Table:
    """A row per detector: several metrics of one subset, or the first metric of several subsets.

    `upright` turns a table with more subsets than detectors, so that it fits a terminal.
    """
    if any(summary.baseline for summary in summaries):  # ranked, to show where the user's detector stands
        sign = 1 if metrics[0].lower_is_better else -1
        leading = {_name(s): sign * s.metrics[metrics[0].key] for s in summaries if s.subset == summaries[0].subset}
        summaries = sorted(summaries, key=lambda summary: leading.get(_name(summary), inf))
    first, subsets = summaries[0], list(dict.fromkeys(summary.subset for summary in summaries))
    cells = {(_name(summary), summary.subset): summary for summary in summaries}
    names = list(dict.fromkeys(name for name, _ in cells))
    editions = listed(dict.fromkeys(filter(None, (summary.annotations for summary in summaries))))
    if len(subsets) > 1:
        title, headings = f"{first.protocol}, {metrics[0].heading}", subsets
        columns = [_column([cells.get((name, subset)) for name in names], metrics[0]) for subset in subsets]
    else:
        title = "{}, {}: {counted:,} counted in {images:,} images".format(first.protocol, first.subset, **first.counts)
        counts = [key for key in ("true_positives", "false_positives", "classes_won") if key in first.counts]
        counts = counts if len(metrics) < 6 else []
        headings = [*(metric.heading for metric in metrics), *(key.replace("_", " ").capitalize() for key in counts)]
        columns = [_column(summaries, metric) for metric in metrics]
        columns += [[summary.counts[key] for summary in summaries] for key in counts]
    rows = list(zip(names, *columns, strict=True))
    title += editions and f" ({editions})"
    table = Table(["Detector", *headings], rows, title, _footnotes(summaries, metrics[0]))
    return table.transposed("Subset") if upright and len(subsets) > max(len(names), 5) else table


def flat_table(summaries: Sequence[Summary]) -> Table:
    """Every figure of every result, a row each, for a spreadsheet."""
    keys, counts, intervals = list(summaries[0].metrics), list(summaries[0].counts), list(summaries[0].intervals)
    columns = ["detector", "protocol", "subset", *(f"{key}_percent" for key in keys)]
    columns += [f"{key}_{end}_percent" for key in intervals for end in ("low", "high")]
    rows: list[list[Cell]] = [
        [
            *(s.detector, s.protocol, s.subset),
            *(Percent(s.metrics.get(key, nan)) for key in keys),
            *(Percent(end) for key in intervals for end in s.intervals.get(key, (nan, nan))),
            *(s.counts[key] for key in counts),
            *(int(s.baseline), s.signature, " ".join(s.notes)),
        ]
        for s in summaries
    ]
    return Table([*columns, *counts, "baseline", "signature", "notes"], rows)


def class_table(summary: Summary, metrics: Sequence[Metric]) -> Table:
    shown = [metric for metric in metrics if metric.of_classes][:3]
    points = [key for key in ("at_score", "at_best_f1") if key in next(iter(summary.per_class.values()))]
    columns = ["Class", *(metric.heading for metric in shown)]
    for key in points:
        columns += ["Score" if key == "at_score" else "Best score", "Precision", "Recall", "F1"]
    rows = []
    for name, figures in summary.per_class.items():
        row: list[Cell] = [name, *(Percent(figures[metric.key]) for metric in shown)]
        for point in (figures[key] for key in points):
            row += [point.score, Percent(point.precision), Percent(point.recall), Percent(point.f1)]
        rows.append(row)
    return Table(columns, rows, f"{summary.detector}, {summary.subset}, by class".replace(", all, by", ", by"))


def curves_csv(results: Iterable[Result]) -> str:
    columns = ("score", "fppi", "miss_rate", "recall", "precision")

    def rows() -> Iterator[Sequence[object]]:
        yield ("detector", "subset", "class", *columns)
        for result in results:
            for name, curve in result.curves.items():
                for point in zip(*(getattr(curve, column).tolist() for column in columns), strict=True):
                    yield (result.detector, result.subset, name, *point)

    return csv_text(rows())
