"""Results as flat tables, with a row for each record and every digit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import nan

import msgspec
import numpy as np

from caltech_eval.analysis.runs import RunSummary
from caltech_eval.analysis.summary import Summary
from caltech_eval.boxes import Array
from caltech_eval.engine.operating_points import OperatingPoint
from caltech_eval.output.table_cells import Cell, Percent
from caltech_eval.output.tables import PrintedTable, csv_text
from caltech_eval.scoring.result import Result

_CURVE_COLUMNS = ("score", "fppi", "miss_rate", "recall", "precision")
_ROWS_AT_ONCE = 1 << 14

FlatRow = dict[str, Cell]


def table_of(records: Sequence[FlatRow]) -> PrintedTable:
    columns = list(dict.fromkeys(key for record in records for key in record))
    return PrintedTable(columns, [[record.get(key, "") for key in columns] for record in records])


def _percents(scores: Mapping[str, float]) -> FlatRow:
    return {f"{key}_percent": Percent(value) for key, value in scores.items()}


def _points(points: Mapping[str, OperatingPoint]) -> FlatRow:
    record: FlatRow = {}
    for where, point in points.items():
        record[f"{where}_score"] = point.score
        record |= {f"{where}_{key}": number for key, number in point.counts.items()}
        record |= _percents({f"{where}_{key}": share for key, share in point.shares.items()})
    return record


def _identity(summary: Summary, attributes: Iterable[str]) -> FlatRow:
    whose = {"detector": summary.detector, "protocol": summary.protocol, "subset": summary.title}
    return {**whose, **{f"slice_{name}": summary.slice.get(name, "") for name in attributes}}


def _attributes(summaries: Sequence[Summary]) -> list[str]:
    return list(dict.fromkeys(name for summary in summaries for name in summary.slice))


def flat_table(summaries: Sequence[Summary], runs: Sequence[RunSummary] = ()) -> PrintedTable:
    own = next(summary for summary in summaries if not summary.baseline)
    has_baselines = any(summary.baseline for summary in summaries)
    attributes = _attributes(summaries)
    records = []
    for summary in summaries:
        record = _identity(summary, attributes)
        record |= _percents({key: summary.metrics.get(key, nan) for key in own.metrics})
        for key in own.intervals:
            low, high = summary.intervals.get(key, (nan, nan))
            record |= _percents({f"{key}_low": low, f"{key}_high": high})
        record |= {key: summary.counts.get(key, nan) for key in own.counts}
        record["baseline"] = int(summary.baseline is not None)
        record["signature"] = summary.signature
        record["notes"] = " ".join(summary.notes)
        if has_baselines:
            record["kind"] = summary.baseline.kind if summary.baseline else ""
        records.append(record | _points(summary.operating_points))
    for one in runs:
        named = {f"best ({one.best_detector})": one.best, "mean": one.mean, "sd": one.sd}
        for name, scores in named.items():
            identity = {"detector": name, "protocol": own.protocol, "subset": one.subset}
            records.append({**identity, **_percents(scores)})
    return table_of(records)


def flat_class_table(summaries: Sequence[Summary]) -> PrintedTable:
    attributes = _attributes(summaries)
    records = []
    for summary in summaries:
        for name, values in summary.per_class.items():
            record = _identity(summary, attributes) | {"class": name, "counted": values["counted"]}
            record |= _percents({key: values[key] for key in summary.metrics if key in values})
            record |= _points({where: values[where] for where in summary.operating_points})
            records.append(record | {"signature": summary.signature})
    return table_of(records)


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


def columns_csv(columns: Mapping[str, Array]) -> str:
    """As `csv_text` would write them, but fast enough for millions of rows."""
    parts = [csv_text([list(columns)])]
    for start in range(0, len(next(iter(columns.values()))), _ROWS_AT_ONCE):
        cells = [_cells(column[start : start + _ROWS_AT_ONCE]) for column in columns.values()]
        parts += ["\n".join(map(",".join, zip(*cells, strict=True))), "\n"]
    return "".join(parts)


def _cells(column: Array) -> list[str]:
    values = column.tolist()
    if column.dtype == object:
        quoted = {text: csv_text([[text, ""]]).removesuffix(",\n") for text in set(values)}
        return list(map(quoted.__getitem__, values))
    # msgspec spells numbers ten times as fast as Python does, and NaN as null.
    cells = msgspec.json.encode(values).decode()[1:-1].replace("null", "").split(",")
    for row in np.flatnonzero(np.isinf(column)).tolist():  # and infinity as null too
        cells[row] = str(values[row])
    return cells
