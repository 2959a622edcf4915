"""Results arranged as tables."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf, isnan, nan

from caltech_eval.analysis.summary import Summary
from caltech_eval.messages import listed
from caltech_eval.output.tables import Cell, Percent, Table, csv_text
from caltech_eval.published.rivals import EITHER_VERSION_MARK, MARKS, Kind
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import Result

_KINDS_OF_RIVAL: dict[Kind, str] = {
    "recomputed": "Baseline, reproduced by this program from published detections.",
    "traced": "The score in the legend of a paper's plot, from which its curve was traced.",
    "copied": "Copied from a paper or a table by a language model. Check it before you cite it.",
}
_DECIMALS = 2
_SHOWN_COUNTS = ("true_positives", "false_positives", "classes_won")
_MOST_METRICS_BESIDE_COUNTS = 5
_MOST_SUBSETS_ACROSS = 5
_METRICS_PER_CLASS = 3
_OPERATING_POINTS = {"at_score": "Score", "at_best_f1": "Best score"}
_CURVE_COLUMNS = ("score", "fppi", "miss_rate", "recall", "precision")


def score_table(
    summaries: Sequence[Summary], metrics: Sequence[Metric], upright: bool = False
) -> Table:
    """A row for each detector: several metrics of one subset, or one metric of several subsets.

    `upright` turns a table with more subsets than detectors, so that it fits a terminal.
    """
    # A baseline has no changed settings, so a subset takes its title from a user's detector.
    titles: dict[str, str] = {}
    for summary in summaries:
        titles.setdefault(summary.subset, summary.title)
    first = summaries[0]
    if any(summary.baseline for summary in summaries):
        summaries = _ranked(summaries, metrics[0])
    names = list(dict.fromkeys(map(_row_name, summaries)))

    if len(titles) > 1:
        title = f"{first.protocol}, {metrics[0].heading}"
        columns = _subset_columns(summaries, names, titles, metrics[0])
        shown = metrics[:1]
    else:
        size = "{counted:,} counted in {images:,} images".format(**first.counts)
        title = f"{first.protocol}, {first.title}: {size}"
        columns = _metric_columns(summaries, metrics)
        shown = metrics
    editions = dict.fromkeys(summary.annotations for summary in summaries if summary.annotations)
    if editions:
        title += f" ({listed(editions)})"
    rows = list(zip(names, *columns.values(), strict=True))
    table = Table(["Detector", *columns], rows, title, _footnotes(summaries, shown))
    if upright and len(titles) > max(len(names), _MOST_SUBSETS_ACROSS):
        return table.transposed("Subset")
    return table


def _row_name(summary: Summary) -> str:
    rival = summary.rival
    if rival is None:
        return summary.detector
    return f"{summary.detector} {MARKS[rival.kind]}{EITHER_VERSION_MARK * rival.on_either_version}"


def _percent(summary: Summary, key: str) -> Percent:
    """A score from a paper gets no digit that the paper did not print."""
    decimals = summary.rival.decimals.get(key, _DECIMALS) if summary.rival else _DECIMALS
    value = summary.metrics.get(key, nan)
    return Percent(value, interval=summary.intervals.get(key), decimals=min(decimals, _DECIMALS))


def _ranked(summaries: Sequence[Summary], metric: Metric) -> list[Summary]:
    """The best on the first subset comes first, to show where the user's detector stands."""
    sign = 1 if metric.lower_is_better else -1
    badness = {
        _row_name(summary): sign * summary.metrics[metric.key]
        for summary in summaries
        if summary.subset == summaries[0].subset
    }
    return sorted(summaries, key=lambda summary: badness.get(_row_name(summary), inf))


def _subset_columns(
    summaries: Sequence[Summary], names: Sequence[str], titles: dict[str, str], metric: Metric
) -> dict[str, list[Cell]]:
    columns = {}
    for subset, title in titles.items():
        of_name = {_row_name(one): one for one in summaries if one.subset == subset}
        columns[title] = _column([of_name.get(name) for name in names], metric)
    return columns


def _metric_columns(
    summaries: Sequence[Summary], metrics: Sequence[Metric]
) -> dict[str, list[Cell]]:
    columns = {metric.heading: _column(summaries, metric) for metric in metrics}
    if len(metrics) <= _MOST_METRICS_BESIDE_COUNTS:
        for key in _SHOWN_COUNTS:
            if any(key in summary.counts for summary in summaries):
                heading = key.replace("_", " ").capitalize()
                columns[heading] = [summary.counts.get(key, nan) for summary in summaries]
    return columns


def _column(summaries: Sequence[Summary | None], metric: Metric) -> list[Cell]:
    values = [summary.metrics.get(metric.key, nan) if summary else nan for summary in summaries]
    defined = [value for value in values if not isnan(value)]
    best = None
    if len(defined) > 1:
        best = min(defined) if metric.lower_is_better else max(defined)
    cells: list[Cell] = []
    for summary, value in zip(summaries, values, strict=True):
        cell = _percent(summary, metric.key) if summary else Percent(nan)
        cells.append(cell._replace(best=value == best))
    return cells


def _definitions(summaries: Sequence[Summary], metrics: Sequence[Metric]) -> Iterator[str]:
    """Of the leading metric, and of AP, which means many things."""
    for metric in metrics:
        if metric is metrics[0] or metric.heading == "AP":
            better = "lower" if metric.lower_is_better else "higher"
            for meaning in dict.fromkeys(one.definitions[metric.key] for one in summaries):
                yield f"{metric.heading}: {meaning}, in %; {better} is better."


def _about_rivals(summaries: Sequence[Summary]) -> Iterator[str]:
    for kind, meaning in _KINDS_OF_RIVAL.items():
        for summary in summaries:
            if summary.rival is None or summary.rival.kind != kind:
                continue
            yield f"{MARKS[kind]} {meaning}"
            if kind != "recomputed" or summary.rival.from_third_party:
                yield from (f"{MARKS[kind]} {note}." for note in summary.notes)
    if any(summary.rival and summary.rival.on_either_version for summary in summaries):
        yield f"{EITHER_VERSION_MARK} Its paper does not say which of the new annotations it used."


def _footnotes(summaries: Sequence[Summary], metrics: Sequence[Metric]) -> list[str]:
    own = [summary for summary in summaries if not summary.baseline]
    notes = list(_definitions(own, metrics))
    notes += dict.fromkeys(note for summary in own for note in summary.notes)
    notes += dict.fromkeys(_about_rivals(summaries))
    detectors_of: dict[str, list[str]] = {}
    for summary in own:
        detectors_of.setdefault(summary.signature, []).append(summary.detector)
    detector_count = len({summary.detector for summary in own})
    for signature, detectors in detectors_of.items():
        whose = f" ({listed(detectors, 2)})" if len(detectors) < detector_count else ""
        notes.append(f"Signature{whose}: {signature}")
    return notes


def flat_table(summaries: Sequence[Summary]) -> Table:
    """Every score of every result, a row each, for a spreadsheet."""
    first = summaries[0]
    rows = []
    for summary in summaries:
        row: dict[str, Cell] = {
            "detector": summary.detector,
            "protocol": summary.protocol,
            "subset": summary.title,
        }
        for key in first.metrics:
            row[f"{key}_percent"] = _percent(summary, key)._replace(interval=None)
        for key in first.intervals:
            low, high = summary.intervals.get(key, (nan, nan))
            row[f"{key}_low_percent"] = Percent(low)
            row[f"{key}_high_percent"] = Percent(high)
        for key in first.counts:
            row[key] = summary.counts.get(key, nan)
        row["baseline"] = int(summary.baseline)
        row["signature"] = summary.signature
        row["notes"] = " ".join(summary.notes)
        if any(one.rival for one in summaries):
            row["kind"] = summary.rival.kind if summary.rival else ""
        rows.append(row)
    return Table(list(rows[0]), [list(row.values()) for row in rows])


def class_table(summary: Summary, metrics: Sequence[Metric]) -> Table:
    shown = [metric for metric in metrics if metric.of_classes][:_METRICS_PER_CLASS]
    any_class = next(iter(summary.per_class.values()))
    points = [key for key in _OPERATING_POINTS if key in any_class]
    columns = ["Class", *(metric.heading for metric in shown)]
    for key in points:
        columns += [_OPERATING_POINTS[key], "Precision", "Recall", "F1"]
    rows = []
    for name, values in summary.per_class.items():
        row: list[Cell] = [name, *(Percent(values[metric.key]) for metric in shown)]
        for key in points:
            point = values[key]
            row += [point.score, Percent(point.precision), Percent(point.recall), Percent(point.f1)]
        rows.append(row)
    subset = "" if summary.title == "all" else f", {summary.title}"
    return Table(columns, rows, f"{summary.detector}{subset}, by class")


def curves_csv(results: Iterable[Result]) -> str:
    return csv_text(_curve_rows(results))


def _curve_rows(results: Iterable[Result]) -> Iterator[Sequence[object]]:
    yield ("detector", "subset", "class", *_CURVE_COLUMNS)
    for result in results:
        title = result.title
        for name, curve in result.curves.items():
            columns = [getattr(curve, column).tolist() for column in _CURVE_COLUMNS]
            for point in zip(*columns, strict=True):
                yield (result.detector, title, name, *point)
