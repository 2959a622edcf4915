"""The two inputs of `classify`, from arrays, data frames, .npy files or text, row for row."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.boxes import Array
from caltech_eval.boxes.classes import loose_name
from caltech_eval.classification import labels as names
from caltech_eval.classification.column_choice import read_predictions, read_truth
from caltech_eval.classification.header import Input, read_label_table, with_header_settled
from caltech_eval.classification.headings import HeadingRole
from caltech_eval.classification.ids import id_columns, in_order_of_truth
from caltech_eval.classification.label_options import LabelOptions
from caltech_eval.classification.label_table import LabelColumn, LabelTable
from caltech_eval.classification.samples import Samples
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.npy import NPY_MAGIC, load_npy
from caltech_eval.files.python_objects import frame_as_csv
from caltech_eval.files.source import open_file
from caltech_eval.formats.memory.tensors import as_array
from caltech_eval.messages import option

_OTHER_FORMATS = (".json", ".jsonl", ".xml", ".yaml", ".yml", ".xlsx", ".mat", ".pt", ".pkl")
_FEWEST_ON_ONE_LINE = 3  # fewer may be the words of one name


def read_pair(labels: Any, predictions: Any, options: LabelOptions) -> tuple[Samples, Samples]:
    first = _open(labels, "labels", options)
    second = _open(predictions, "predictions", options)
    first, second = (
        with_header_settled(first, second, options),
        with_header_settled(second, first, options),
    )
    _refuse_idle_options(first, second, options)
    _refuse_one_line_of_samples(first, options)

    truth, true_ids = _truth(first, options)
    ids: list[LabelColumn] = []
    if isinstance(second, LabelTable):
        classes = names.classes_in(truth) | options.class_names
        ids = id_columns(second, options, classes, true_ids)
        is_one_file = bool(truth.columns) and first.where == second.where
        is_one_table = is_one_file or labels is predictions
        taken = ids + _true_columns(second, ids, truth, options) if is_one_table else ids
        second = read_predictions(second, taken, options, truth, classes)
        if "label" not in options.columns:
            _refuse_doubtful_truth(truth, second, is_one_table)
    predicted = names.tidied(second)

    headed = (*truth.column_classes, *predicted.column_classes)
    declared = {*options.class_names, *map(loose_name, headed)}
    split_truth = names.split_cells_of_labels(truth, predicted, declared)
    predicted = names.split_cells_of_labels(predicted, truth, declared)
    truth = names.as_numbers_if_all_are(split_truth, declared)
    predicted = names.as_numbers_if_all_are(predicted, declared)
    predicted = in_order_of_truth(truth, true_ids, predicted, ids, options)
    return truth, predicted


def _truth(given: Input, options: LabelOptions) -> tuple[Samples, list[LabelColumn]]:
    if isinstance(given, Samples):
        return names.tidied(given), []
    ids = id_columns(given, options, options.class_names, [])
    return names.tidied(read_truth(given, ids, options)), ids


def _refuse_doubtful_truth(truth: Samples, predicted: Samples, is_one_table: bool) -> None:
    """Under "label" or "class" there may also be a model's output, or a feature."""
    if len(truth.columns) != 1 or len(predicted.columns) != 1:
        return
    (taken,), (other,) = truth.columns, predicted.columns
    if (
        taken.role is not HeadingRole.LABEL
        or other.role is not HeadingRole.UNKNOWN
        or other.has_fractions
    ):
        return
    columns = taken.table.columns
    has_its_score = is_one_table and any(column.role is HeadingRole.SCORE for column in columns)
    has_both = not is_one_table and other.key in {column.key for column in columns if column.key}
    if has_its_score or has_both:
        choices = (option("columns", {"label": column.title}) for column in (taken, other))
        raise InputError(
            f"The true labels of {truth.where} may be under {taken.title} or {other.title}. "
            f"Give {' or '.join(choices)}."
        )


def _refuse_one_line_of_samples(truth: Input, options: LabelOptions) -> None:
    has_header = isinstance(truth, LabelTable) and bool(truth.header)
    is_one_long_row = len(truth) == 1 and truth.width >= _FEWEST_ON_ONE_LINE
    if is_one_long_row and not has_header and not options.kind:
        raise InputError(
            f"{truth.where} has all its labels on one line, which makes them one sample's. "
            f"Write a line for each sample or, if there is only one, give {option('kind')}."
        )


def _true_columns(
    table: LabelTable, ids: list[LabelColumn], truth: Samples, options: LabelOptions
) -> list[LabelColumn]:
    """Of a file that serves as both inputs, if it has other columns for the predictions."""
    free = table.columns_besides(ids)
    columns = list(filter(truth.uses, free))
    if len(free) > 1 and not options.columns and (columns == free or not table.header):
        raise InputError(
            f"{table.where} is both inputs, but has no header that tells the true labels from the "
            f"predictions. Add one, or give {option('columns', {'label': '1', 'prediction': '2'})}."
        )
    return columns if columns != free else []


def _refuse_idle_options(first: Input, second: Input, options: LabelOptions) -> None:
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


def _open(given: Any, what: str, options: LabelOptions) -> Input:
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
