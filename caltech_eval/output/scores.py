"""Results arranged as tables."""

from collections.abc import Iterable, Iterator, Sequence
from math import isnan, nan
from typing import TYPE_CHECKING

from caltech_eval.analysis.requirements import Gate, Verdict
from caltech_eval.analysis.runs import RunSummary
from caltech_eval.analysis.summary import Summary
from caltech_eval.messages import listed
from caltech_eval.output.table_cells import (
    DECIMALS,
    Cell,
    Label,
    Percent,
    marked_row,
    score_cell,
    threshold_cell,
    with_ranks,
)
from caltech_eval.output.tables import PrintedTable
from caltech_eval.published.marks import EITHER_VERSION_MARK, MARKS
from caltech_eval.scoring.metrics import AVERAGE_PRECISION
from caltech_eval.scoring.protocol import Metric

if TYPE_CHECKING:  # most runs have no baseline
    from caltech_eval.published.baselines import Baseline

MEANING_OF_MARK = {
    MARKS["recomputed"]: "Recomputed from published detections.",
    MARKS["traced"]: "From the legend of a published plot.",
    MARKS["copied"]: "Copied from a publication.",
    EITHER_VERSION_MARK: "Its paper does not say which of the new annotations it used.",
}
_TRANSCRIBED = (
    f"A language model copied the scores marked {MARKS['copied']}. Check them before you cite them."
)
_SHOWN_COUNTS = ("true_positives", "false_positives", "classes_won")
_MOST_METRICS_BESIDE_COUNTS = 5
_MOST_SUBSETS_ACROSS = 5
_REQUIREMENT_DECIMALS = 4

_SubsetAndMetric = tuple[str, Metric]


def score_table(
    summaries: Sequence[Summary],
    metrics: Sequence[Metric],
    decimals: int = DECIMALS,
    runs: Sequence[RunSummary] = (),
    upright: bool = False,
) -> PrintedTable:
    """A row for each detector: several metrics of one subset, or one metric of several subsets.

    `upright` turns a table with more subsets than detectors, so that it fits a terminal.
    """
    own = [summary for summary in summaries if not summary.baseline]
    baselines = [summary.baseline for summary in summaries if summary.baseline]
    first = own[0]
    subset_titles: dict[str, str] = {}  # as the first detector has them
    for summary in own:
        subset_titles.setdefault(summary.subset, summary.heading)
    subsets = list(subset_titles)
    if len(subsets) > 1:
        title = f"{first.protocol}, {metrics[0].heading}"
        metrics = metrics[:1]
        columns = {subset_titles[subset]: (subset, metrics[0]) for subset in subsets}
    else:
        size = "{counted:,} counted in {images:,} images".format(**first.counts)
        title = f"{first.protocol}, {first.heading}: {size}"
        columns = {metric.heading: (first.subset, metric) for metric in metrics}
    editions = dict.fromkeys(summary.annotations for summary in summaries if summary.annotations)
    if editions:
        title += f" ({listed(editions)})"

    counts = []
    if len(subsets) == 1 and len(metrics) <= _MOST_METRICS_BESIDE_COUNTS:
        counts = [key for key in _SHOWN_COUNTS if key in first.counts]
    rows = _detector_rows(summaries, list(columns.values()), counts, decimals)
    detector_count = len(rows)
    for row in _run_rows(runs, list(columns.values()), decimals):
        rows.append([*row, *[""] * len(counts)])
    table = PrintedTable(
        columns=["Detector", *columns, *(key.replace("_", " ").capitalize() for key in counts)],
        rows=rows,
        title=title,
        footnotes=[*_footnotes(own, metrics), *sources_of(baselines)],
        warnings=list(dict.fromkeys(note for summary in own for note in summary.warnings)),
        key=[*key_of(baselines), *_about_runs(runs, next(iter(columns)))],
        rules=[detector_count],
    )
    if upright and len(subsets) > max(len(rows), _MOST_SUBSETS_ACROSS):
        return table.transposed("Subset")
    return table


def summary_cell(summary: Summary | None, key: str, decimals: int) -> Percent:
    if summary is None or key not in summary.metrics:
        return Percent(nan)
    cell = score_cell(summary.metrics[key], key, decimals, summary.baseline)
    return cell._replace(interval=summary.intervals.get(key))


def _detector_rows(
    summaries: Sequence[Summary],
    columns: Sequence[_SubsetAndMetric],
    counts: Sequence[str],
    decimals: int,
) -> list[list[Cell]]:
    detectors: dict[tuple[str, bool], dict[str, Summary]] = {}
    for summary in summaries:
        detectors.setdefault(summary.row, {})[summary.subset] = summary
    ranked_columns = []
    for subset, metric in columns:
        cells = [summary_cell(one.get(subset), metric.key, decimals) for one in detectors.values()]
        ranked_columns.append(with_ranks(cells, metric.lower_is_better))
    rows = []
    for place, of_subset in enumerate(detectors.values()):
        first = next(iter(of_subset.values()))
        row = marked_row(Label(first.detector), [column[place] for column in ranked_columns])
        rows.append(row + [first.counts.get(key, nan) for key in counts])
    return rows


def _run_rows(
    runs: Sequence[RunSummary], columns: Sequence[_SubsetAndMetric], decimals: int
) -> list[list[Cell]]:
    if not runs:
        return []
    of_subset = {one.subset: one for one in runs}
    best: list[Cell] = [f"Best ({runs[0].best_detector})"]
    mean: list[Cell] = ["Mean ± sd"]
    for subset, metric in columns:
        one = of_subset[subset]
        best.append(Percent(one.best[metric.key], decimals))
        mean.append(Percent(one.mean[metric.key], decimals, sd=one.sd[metric.key]))
    return [best, mean]


def _about_runs(runs: Sequence[RunSummary], first_heading: str) -> list[str]:
    if not runs:
        return []
    return [
        f"Of {runs[0].runs} runs, the best was chosen on {first_heading}; "
        "sd is the sample standard deviation."
    ]


def key_of(baselines: Iterable["Baseline"]) -> list[str]:
    marks = "".join(baseline.marks for baseline in baselines)
    return [f"{mark} {meaning}" for mark, meaning in MEANING_OF_MARK.items() if mark in marks]


def sources_of(baselines: Iterable["Baseline"]) -> list[str]:
    """Of the published baselines that are not their authors' own detections."""
    lines: list[str] = []
    for baseline in baselines:
        if baseline.kind == "copied":
            lines.insert(0, _TRANSCRIBED)
        if baseline.kind in ("traced", "copied") or baseline.from_third_party:
            lines.append(f"{MARKS[baseline.kind]} {baseline.source}.")
    return list(dict.fromkeys(lines))


def definition(summary: Summary, metric: Metric) -> str:
    better = "lower" if metric.lower_is_better else "higher"
    return f"{metric.heading}: {summary.definitions[metric.key]}, in %; {better} is better."


def _footnotes(own: Sequence[Summary], metrics: Sequence[Metric]) -> Iterator[str]:
    # AP is defined even where it does not lead, because it means many things.
    defined = [metrics[0], *(one for one in metrics if one.heading == AVERAGE_PRECISION.heading)]
    yield from dict.fromkeys(definition(one, metric) for metric in defined for one in own)
    yield from dict.fromkeys(note for one in own for note in one.notes if note not in one.warnings)
    detectors_of: dict[str, list[str]] = {}
    for summary in own:
        detectors_of.setdefault(summary.signature, []).append(summary.detector)
    detector_count = len({summary.detector for summary in own})
    for signature, detectors in detectors_of.items():
        whose = f" ({listed(detectors, 2)})" if len(detectors) < detector_count else ""
        yield f"Signature{whose}: {signature}"


def requirement_lines(gate: Gate) -> list[str]:
    """Those that are not met come last, where a build's log ends."""
    verdicts = sorted(gate.verdicts, key=lambda verdict: not verdict.met)
    lines = list(map(_verdict_line, verdicts))
    if verdicts and gate.met:
        lines.append("Every requirement is met.")
    return lines


def _verdict_line(verdict: Verdict) -> str:
    outcome = "Met" if verdict.met else "Not met"
    whose = ", ".join(filter(None, [verdict.detector, verdict.subset, verdict.class_name]))
    start = f"{outcome}: {verdict.requirement}. {whose}"
    point = verdict.point
    if point is not None and not point.is_reached:
        return f"{start} has no score threshold for {point.at}."
    where = "over the whole curve"
    if point is not None:
        where = f"at {point.at}, with the threshold {threshold_cell(point)}"
    return f"{start} has {_compared_value(verdict)} ({verdict.metric} {where})."


def _compared_value(verdict: Verdict) -> str:
    if isnan(verdict.value):
        return "no score"
    shown = f"{verdict.compared:.{_REQUIREMENT_DECIMALS}f}"
    if float(shown) == verdict.bound != verdict.compared:  # 10.00004 must not look like 10
        shown = str(verdict.compared)
    return shown + verdict.unit
