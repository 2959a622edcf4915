"""The two inputs of `classify`, from arrays, data frames, .npy files or text, row for row."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.boxes import Array, Decision
from caltech_eval.boxes.classes import loose_name
from caltech_eval.classification import labels as names
from caltech_eval.classification.columns import read_predictions, read_truth
from caltech_eval.classification.headings import mark_and_class
from caltech_eval.classification.ids import id_columns, in_order_of_truth
from caltech_eval.classification.label_table import Column, LabelTable, read_label_table
from caltech_eval.classification.options import Options
from caltech_eval.classification.samples import Samples
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.npy import NPY_MAGIC, load_npy
from caltech_eval.files.objects import frame_as_csv
from caltech_eval.files.source import open_file
from caltech_eval.formats.memory.arrays import as_array
from caltech_eval.messages import option

_OTHER_FORMATS = (".json", ".jsonl", ".xml", ".yaml", ".yml", ".xlsx", ".mat", ".pt", ".pkl")
_BOOLEANS = {"true", "false"}
_FEWEST_ON_ONE_LINE = 3  # fewer may be the words of one name

Input = LabelTable | Samples


def read_pair(labels: Any, predictions: Any, options: Options) -> tuple[Samples, Samples]:
    first = _open(labels, "labels", options)
    second = _open(predictions, "predictions", options)
    first, second, decisions = _settle_first_rows(first, second, options)
    _refuse_idle_options(first, second, options)
    _refuse_one_line_of_samples(first, options)

    truth, true_ids = _truth(first, options)
    truth = replace(truth, decisions=[*decisions, *truth.decisions])
    ids: list[Column] = []
    if isinstance(second, LabelTable):
        classes = names.classes_in(truth) | options.class_names
        ids = id_columns(second, options, classes, true_ids)
        is_one_table = labels is predictions or first.where == second.where
        taken = ids + _true_columns(second, ids, truth, options) if is_one_table else ids
        second = read_predictions(second, taken, options, truth, classes)
    predicted = names.tidied(second)

    headed = (*truth.column_classes, *predicted.column_classes)
    declared = {*options.class_names, *map(loose_name, headed)}
    split_truth = names.split_cells_of_labels(truth, predicted, declared)
    predicted = names.split_cells_of_labels(predicted, truth, declared)
    truth = names.as_numbers_if_all_are(split_truth, declared)
    predicted = names.as_numbers_if_all_are(predicted, declared)
    predicted = in_order_of_truth(truth, true_ids, predicted, ids, options)
    return truth, predicted


def _truth(given: Input, options: Options) -> tuple[Samples, list[Column]]:
    if isinstance(given, Samples):
        return names.tidied(given), []
    ids = id_columns(given, options, options.class_names, [])
    return names.tidied(read_truth(given, ids, options)), ids


def _refuse_one_line_of_samples(truth: Input, options: Options) -> None:
    has_header = isinstance(truth, LabelTable) and bool(truth.header)
    is_one_long_row = len(truth) == 1 and truth.width >= _FEWEST_ON_ONE_LINE
    if is_one_long_row and not has_header and not options.kind:
        raise InputError(
            f"{truth.where} has all its labels on one line, which makes them one sample's. "
            f"Write a line for each sample or, if there is only one, give {option('kind')}."
        )


def _settle_first_rows(
    first: Input, second: Input, options: Options
) -> tuple[Input, Input, list[Decision]]:
    """A first row that may be a header is one if the other input or the class list says so."""
    doubtful = [
        given
        for given, other in ((first, second), (second, first))
        if isinstance(given, LabelTable) and _may_have_header(given, other, options)
    ]
    headed = {}
    decisions = []
    for table in doubtful:
        other = second if table is first else first
        if options.lists(table.rows[1][-1]) and not table.rows[0][0].isdecimal():
            reason = "it names no class of the list"
        elif len(table) == len(other) + 1:
            reason = "the other input has one row less"
        elif len(doubtful) > 1 and len(table) == len(other):
            raise _header_or_sample(table)
        else:
            continue
        headed[id(table)] = read_label_table(table.sheet.file, options, table.sheet.lines[0])
        decisions.append(
            Decision(f"the first line of {table.where} as a header", reason, "no_header")
        )
    return headed.get(id(first), first), headed.get(id(second), second), decisions


def _may_have_header(table: LabelTable, other: Input, options: Options) -> bool:
    if options.no_header or not table.first_row_may_be_header():
        return False
    known = {*options.class_names, *_BOOLEANS}
    if isinstance(other, LabelTable):
        known |= other.labels_of(other.rows[1:] if other.first_row_may_be_header() else other.rows)
        scored = [one.heading for one in other.columns if one.heading and one.has_fractions]
        if len(scored) > 1:  # the headings of scores are classes
            known |= {loose_name(mark_and_class(name)[1]) for name in scored}
    elif other.has_names:
        known |= set(map(loose_name, names.distinct(other.values)))
    words = [cell for cell in table.rows[0] if not cell.isdecimal()]
    return known.isdisjoint(map(loose_name, [*words, " ".join(words)]))


def _header_or_sample(table: LabelTable) -> InputError:
    return InputError(
        f"{table.sheet.place(0)}: {table.sheet.lines[0][:60]!r} may be a header or a sample. If it "
        f"is a header, name the columns, as in {option('columns', {'label': table.rows[0][-1]})}. "
        f"If not, give {option('no_header', True)}."
    )


def _true_columns(
    table: LabelTable, ids: list[Column], truth: Samples, options: Options
) -> list[Column]:
    """Of a file that serves as both inputs, if it has other columns for the predictions."""
    free = table.columns_besides(ids)
    if len(free) > 1 and not table.header and not options.columns:
        raise InputError(
            f"{table.where} is both inputs, but has no header. Add one, or give "
            f"{option('columns', {'label': '1', 'prediction': '2'})}."
        )
    columns = list(filter(truth.uses, free))
    return columns if columns != free else []


def _refuse_idle_options(first: Input, second: Input, options: Options) -> None:
    tables = [given for given in (first, second) if isinstance(given, LabelTable)]
    if options.no_header and not tables:
        raise InputError(f"{option('no_header')} is for text files. Leave it out.")
    for role, given in (("label", first), ("prediction", second), ("score", second)):
        if role in options.columns and not isinstance(given, LabelTable):
            raise InputError(f"{given.where} is an array, so it has no {role} column to choose.")
    if not options.by_position:
        for name in options.columns.get("id", ()):
            if all(table.width == 1 or table.find(name) is None for table in tables):
                raise InputError(f"Neither input has a column {name!r} for the ids.")


def _open(given: Any, what: str, options: Options) -> Input:
    if isinstance(given, str | os.PathLike):
        file = open_file(given)
        if file.head().startswith(NPY_MAGIC):
            return _from_array(load_npy(file), file.where)
        if file.suffix in _OTHER_FORMATS:
            raise InputError(f"{file.where} is a {file.suffix} file. Save it as CSV or as .npy.")
        return read_label_table(file, options)
    if hasattr(given, "columns") and any(isinstance(name, str | tuple) for name in given.columns):
        file = frame_as_csv(given, what)
        return read_label_table(file, options, known_header=file.text().partition("\n")[0])
    if isinstance(given, list | tuple) and given:
        if all(isinstance(row, list | tuple) and row for row in given):
            rows = Samples.of_rows(given, what)
            return replace(rows, values=_from_array(rows.values, what).values)
        with parsing(what, "an array"):
            given = np.asarray(given)  # whole numbers stay whole
    return _from_array(as_array(given), what)


def _from_array(values: Array, where: str) -> Samples:
    if values.dtype.kind == "O":
        values = np.where(np.equal(values, np.array(None)), "nan", values)
    if values.dtype.kind in "OST":
        with parsing(where, "labels"):
            values = np.array(values.tolist()).astype(str)
    if values.ndim not in (1, 2) or not values.size or values.dtype.kind not in "biufU":
        raise InputError(
            f"{where} needs a row per sample, not {values.dtype} of shape {values.shape}."
        )
    return Samples(values.reshape(len(values), -1), where)
