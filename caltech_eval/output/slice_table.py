"""The table of a subset's slices."""

from collections.abc import Iterator, Sequence

from caltech_eval.analysis.runs import RunSummary, badness
from caltech_eval.analysis.summary import Summary
from caltech_eval.output.scores import summary_cell
from caltech_eval.output.table_cells import DECIMALS, Cell, Percent, with_ranks
from caltech_eval.output.tables import PrintedTable
from caltech_eval.scoring.protocol import Metric

_METRICS_OF_ONE_DETECTOR = 3
_FEW_COUNTED = 50
_COUNTS = ("images", "counted")


def slice_tables(
    summaries: Sequence[Summary],
    metrics: Sequence[Metric],
    decimals: int = DECIMALS,
    runs: Sequence[RunSummary] = (),
    worst_first: bool = False,
) -> list[PrintedTable]:
    """For each subset that has slices: a row for each slice, and a column for each detector."""
    subsets: dict[str, dict[str, list[Summary]]] = {}
    for summary in summaries:
        if summary.slice:
            subsets.setdefault(summary.subset, {}).setdefault(summary.part, []).append(summary)
    lead = metrics[0]

    def first_detectors_badness(own: list[Summary]) -> tuple[bool, float]:
        score = badness(own[0].metrics[lead.key], lead.lower_is_better)
        return own[0].counts["counted"] > 0, score

    tables = []
    for of_part in subsets.values():
        slices = list(of_part.values())
        if worst_first:
            slices.sort(key=first_detectors_badness, reverse=True)
        tables.append(_table(slices, metrics, decimals, {one.subset: one for one in runs}))
    return tables


def _table(
    slices: list[list[Summary]],
    metrics: Sequence[Metric],
    decimals: int,
    runs: dict[str, RunSummary],
) -> PrintedTable:
    """Each slice has the summary of every detector."""
    first, *others = slices[0]
    lead = metrics[0]
    shown = [lead] if others else metrics[:_METRICS_OF_ONE_DETECTOR]
    headings = [one.detector for one in slices[0]] if others else [one.heading for one in shown]
    where = None if others else next(iter(first.operating_points), None)
    rows = []
    for own in slices:
        cells = [summary_cell(one, metric.key, decimals) for one in own for metric in shown]
        if others:
            cells = with_ranks(cells, lead.lower_is_better)
        if of_runs := runs.get(own[0].part):
            cells.append(Percent(of_runs.mean[lead.key], decimals, sd=of_runs.sd[lead.key]))
        row: list[Cell] = [*own[0].slice.values(), *(own[0].counts[key] for key in _COUNTS), *cells]
        if where:
            point = own[0].operating_points[where]
            row += [Percent(point.precision, decimals), Percent(point.recall, decimals), point.fppi]
        rows.append(row)
    headings += ["Mean ± sd"] if runs else []
    headings += ["Precision", "Recall", "FPPI"] if where else []
    about = lead.heading if others else first.detector
    title = f"{first.protocol}, {first.subset}, by {' and '.join(first.slice)}: {about}"
    columns = [*first.slice, *map(str.capitalize, _COUNTS), *headings]
    return PrintedTable(columns, rows, title, footnotes=list(_footnotes(slices, lead, where)))


def _footnotes(slices: list[list[Summary]], lead: Metric, where: str | None) -> Iterator[str]:
    every = [one for own in slices for one in own]
    if where:
        yield f"Precision, recall and FPPI are at {every[0].operating_points[where].at}."
    if any(0 < one.counts["counted"] < _FEW_COUNTED for one in every):
        yield f"A score of under {_FEW_COUNTED} counted objects is a rough one."
    if lead.lower_is_better and any(one.metrics[lead.key] == 0 for one in every):
        yield "A log-average is 0 as soon as one of its miss rates is, whatever the others are."
    yield "The JSON and CSV outputs have each slice's signature."
