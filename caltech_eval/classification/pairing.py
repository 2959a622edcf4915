"""Which row of the predictions belongs to which row of the ground truth."""

from collections import Counter
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Decision, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.classification.samples import NO_ID, IdColumn, Options, Samples
from caltech_eval.errors import InputError
from caltech_eval.messages import counted, listed, option
from caltech_eval.tables.cells import heading_key, plain_name

_TOTALS = ("total", "grandtotal")


def in_order_of_truth(truth: Samples, predictions: Samples, options: Options) -> Samples:
    _refuse_total_row(truth)
    _refuse_total_row(predictions)
    if len(truth.values) != len(predictions.values):
        raise InputError(
            f"{truth.where} has {counted(len(truth.values), 'sample')} and {predictions.where} has "
            f"{len(predictions.values):,}. Give one row for each sample in both. "
            "A header needs words, such as label."
        )
    if not truth.ids and not predictions.ids:
        return predictions
    if options.by_position:
        return _by_position(predictions, "the option says so")
    if not truth.ids or not predictions.ids:
        return _by_position(predictions, "only one input has ids")

    true_columns, columns = _key_columns(truth, predictions)
    headings = listed(column.heading for column in columns)
    decision = Decision(f"rows paired by the ids in column {headings}", "both have ids", "columns")
    predictions_by_id = replace(predictions, decisions=[*predictions.decisions, decision])
    if [column.values for column in true_columns] == [column.values for column in columns]:
        return predictions_by_id

    true_ids = _keys(true_columns)
    ids = _keys(columns)
    pair = (true_columns[0], columns[0])
    if set(true_ids) != set(ids) and any(map(_only_counts_rows, pair)):
        return _by_position(predictions, "the row numbers of one input are not the other's ids")
    order = _order(true_ids, ids, truth.where, predictions.where)
    stated = predictions.stated_labels
    return replace(
        predictions_by_id,
        values=predictions.values[order],
        stated_labels=None if stated is None else stated[order],
        place=lambda row: predictions.place_of(int(order[row])),
    )


def _refuse_total_row(samples: Samples) -> None:
    for column in samples.ids:
        if heading_key(column.values[-1]) in _TOTALS:
            place = samples.place_of(len(column.values) - 1)
            raise InputError(f"{place}: the row {column.values[-1]!r} is no sample. Remove it.")


def _by_position(predictions: Samples, reason: str) -> Samples:
    decision = Decision("rows paired by position", reason, "columns")
    return replace(predictions, decisions=[*predictions.decisions, decision])


def _only_counts_rows(column: IdColumn) -> bool:
    counts = (map(str, range(first, first + len(column.values))) for first in (0, 1))
    return column.is_row_number and column.values in map(list, counts)


def _key_columns(truth: Samples, predictions: Samples) -> tuple[list[IdColumn], list[IdColumn]]:
    """The id columns to compare. A row number serves only where there is nothing better."""
    true_columns = _strongest(truth)
    columns = _strongest(predictions)
    by_key = {heading_key(column.heading): column for column in columns}
    shared = [column for column in true_columns if heading_key(column.heading) in by_key]
    for column in shared:
        if len(set(column.values)) == len(column.values):
            return [column], [by_key[heading_key(column.heading)]]
    if shared:  # such as a video and a frame, which only together name a sample
        return shared, [by_key[heading_key(column.heading)] for column in shared]
    for true_column in true_columns:
        for column in columns:
            if set(true_column.values) == set(column.values):
                return [true_column], [column]
    return true_columns[:1], columns[:1]


def _strongest(samples: Samples) -> list[IdColumn]:
    return [column for column in samples.ids if not column.is_row_number] or list(samples.ids)


def _keys(columns: list[IdColumn]) -> list[str]:
    cells = zip(*(column.values for column in columns), strict=True)
    return ["/".join(map(plain_name, row)) for row in cells]


def _order(true_ids: list[str], ids: list[str], truth_where: str, where: str) -> Ints:
    fix = (
        f"Choose the ids with {option('columns', {'id': 'NAME'})}, or pair the rows by position "
        f"with {option('columns', {'id': NO_ID})}."
    )
    for own_ids, own_where in ((true_ids, truth_where), (ids, where)):
        ((commonest, uses),) = Counter(own_ids).most_common(1)
        if uses > 1:
            raise InputError(f"{own_where} has the id {commonest!r} in {uses} rows. {fix}")

    if all(name.isdecimal() for name in true_ids + ids) and set(true_ids) != set(ids):
        true_ids = [name.lstrip("0") for name in true_ids]  # spreadsheets drop leading zeros
        ids = [name.lstrip("0") for name in ids]
    row_of_id = {name: row for row, name in enumerate(ids)}
    if row_of_id.keys() == set(true_ids):
        order = np.array([row_of_id[name] for name in true_ids])
    else:
        from caltech_eval.loading.image_names import match_names  # slow to import

        order = match_names(true_ids, ids)
    is_alone = (order == NOT_FOUND) | (np.bincount(order + 1)[order + 1] > 1)
    if is_alone.any():
        missing = true_ids[int(is_alone.argmax())]
        raise InputError(f"{where} has no row for the id {missing!r} of {truth_where}. {fix}")
    return order
