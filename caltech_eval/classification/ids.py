"""The ids of the samples: which columns hold them, and which rows they pair."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Decision, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.classes import is_wordnet_code, loose_name
from caltech_eval.boxes.decisions import ASKED
from caltech_eval.classification.headings import ID_ROLES, HeadingRole, Known
from caltech_eval.classification.label_options import NO_ID, LabelOptions
from caltech_eval.classification.label_table import LabelColumn, LabelTable, is_file_name
from caltech_eval.classification.samples import Samples
from caltech_eval.errors import InputError
from caltech_eval.messages import counted, listed, option
from caltech_eval.tables.cells import as_number, is_number, plain_name

_FEWEST_IDS = 3  # fewer values differ by chance, as in two one-hot rows
_MANY_ROWS = 30  # so many labels in a row hardly ever all differ


def id_columns(
    table: LabelTable, options: LabelOptions, classes: Known, true_ids: list[LabelColumn]
) -> list[LabelColumn]:
    if table.width == 1:
        return []
    names = () if options.by_position else options.columns.get("id", ())
    if chosen := list(filter(None, map(table.find, names))):
        return chosen
    if table.header:
        return _headed_ids(table, classes)
    has_ids = not options.by_position and _begins_with_ids(table, classes, true_ids)
    return table.columns[:1] if has_ids else []


def _headed_ids(table: LabelTable, classes: Known) -> list[LabelColumn]:
    def may_hold_ids(column: LabelColumn) -> bool:
        is_class = loose_name(column.heading) in classes
        return not is_class and any(column.cells) and not column.has_fractions

    ids = [column for column in table.columns if column.role in ID_ROLES and may_hold_ids(column)]
    others = [column for column in table.columns if column not in ids]
    if len(others) < 2 or any(column.role is HeadingRole.ID for column in ids):
        return ids
    first = others[0]
    if first.role is HeadingRole.UNKNOWN and not first.heading.isdecimal() and may_hold_ids(first):
        all_differ = len(set(first.texts)) == len(table) >= _FEWEST_IDS
        if all_differ and not all(loose_name(value) in classes for value in first.texts):
            ids.append(first)
    return ids


def _begins_with_ids(table: LabelTable, classes: Known, true_ids: list[LabelColumn]) -> bool:
    first, second = table.columns[:2]
    if min(map(len, table.rows)) < 2 or first.has_fractions:
        return False
    values = _keys([first])
    if all(map(is_file_name, values)) or set(values) == set(_keys(true_ids[:1])):
        return True
    if len(set(values)) < len(values) or len(values) < min(_FEWEST_IDS, table.width):
        return False
    known = sum(loose_name(value) in classes for value in values)
    precede_labels = len(set(second.cells)) < len(second.cells)
    if all(map(is_number, values)):
        numbers = list(map(as_number, values))
        are_numbered = max(numbers) - min(numbers) < len(values) or len(values) >= _MANY_ROWS
        precede_samples = second.has_fractions or (precede_labels and 2 * known <= len(values))
        if are_numbered and precede_samples and known < len(values):
            return True
    elif all(re.search(r"\d", value) for value in values) and not is_wordnet_code(values[0]):
        return not known
    elif known or not (precede_labels or len(values) >= _MANY_ROWS):
        return False
    raise InputError(
        f"The first column of {table.where} may hold ids or labels. Add a header, or give "
        f"{option('columns', {'id': '1'})} or {option('columns', {'id': NO_ID})}."
    )


def in_order_of_truth(
    truth: Samples,
    true_ids: list[LabelColumn],
    predicted: Samples,
    ids: list[LabelColumn],
    options: LabelOptions,
) -> Samples:
    true_ids = _best_ids(truth, true_ids)
    ids = _best_ids(predicted, ids)
    if len(truth) != len(predicted):
        raise InputError(
            f"{truth.where} has {counted(len(truth), 'sample')} and {predicted.where} has "
            f"{len(predicted):,}. Give one row for each sample in both. "
            "A header needs words, such as label."
        )
    if not true_ids and not ids:
        return predicted
    if options.by_position or not true_ids or not ids:
        reason = ASKED if options.by_position else "only one input has ids"
        return predicted.noting(Decision("rows paired by position", reason, "columns"))

    # Several columns, such as a video and a frame, may only together name a sample.
    shared = [(one, other) for one in true_ids for other in ids if one.key == other.key]
    true_ids, ids = map(list, zip(*shared or [(true_ids[0], ids[0])], strict=True))
    if [column.texts for column in true_ids] != [column.texts for column in ids]:
        true_keys, keys = _keys(true_ids), _keys(ids)
        if set(true_keys) != set(keys) and any(map(_only_counts_rows, true_ids + ids)):
            reason = "the row numbers of one input are not the other's ids"
            return predicted.noting(Decision("rows paired by position", reason, "columns"))
        if "id" not in options.columns and _only_counts_rows(ids[0]) and not ids[0].heading:
            raise InputError(
                f"{truth.where} has the row numbers of {predicted.where} in another order. If they "
                f"are ids, give {option('columns', {'id': '1'})}. If the predictions are in the "
                f"order of the labels, give {option('columns', {'id': NO_ID})}."
            )
        order = _order(true_keys, keys, truth.where, predicted.where)
        predicted = replace(predicted, values=predicted.values[order])
    value = f"rows paired by the ids in column {listed(column.title for column in ids)}"
    return predicted.noting(Decision(value, "both have ids", "columns"))


def _best_ids(samples: Samples, ids: list[LabelColumn]) -> list[LabelColumn]:
    """Row numbers may be lost between two files, so they serve only where nothing is better."""
    ids = [column for column in ids if not samples.uses(column)]
    for column in ids:
        column.table.table.refuse_totals(column.texts)
    return [column for column in ids if column.role is not HeadingRole.ROW_NUMBER] or ids


def _only_counts_rows(column: LabelColumn) -> bool:
    counts = (map(str, range(first, first + len(column.texts))) for first in (0, 1))
    return column.role is HeadingRole.ROW_NUMBER and column.texts in map(list, counts)


def _keys(columns: list[LabelColumn]) -> list[str]:
    cells = zip(*(column.texts for column in columns), strict=True)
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
