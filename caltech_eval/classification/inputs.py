"""The two inputs of `classify`, from arrays, data frames, .npy files or text, row for row."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.boxes import Array
from caltech_eval.classification import names
from caltech_eval.classification.columns import read_predictions, read_truth
from caltech_eval.classification.grid import Grid, text_file
from caltech_eval.classification.headers import settle_first_rows
from caltech_eval.classification.id_columns import find_column
from caltech_eval.classification.layout import read_grid
from caltech_eval.classification.pairing import in_order_of_truth
from caltech_eval.classification.samples import Options, Samples, filled
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.npy import NPY_MAGIC, load_npy
from caltech_eval.files.source import open_file
from caltech_eval.formats.memory.arrays import as_array
from caltech_eval.messages import option

_OTHER_FORMATS = (".json", ".jsonl", ".xml", ".yaml", ".yml", ".xlsx", ".mat", ".pt", ".pkl")


def read_pair(labels: Any, predictions: Any, options: Options) -> tuple[Samples, Samples]:
    opened = [_open(labels, "labels", options), _open(predictions, "predictions", options)]
    (first, second), decisions = settle_first_rows(opened, options)
    _refuse_idle_options(first, second, options)

    truth = read_truth(first, options) if isinstance(first, Grid) else first
    truth = names.tidied(replace(truth, decisions=[*decisions, *truth.decisions]))
    if isinstance(second, Grid):
        is_truth_file = isinstance(first, Grid) and _is_one_table(first, second, truth, options)
        predicted = read_predictions(second, options, truth, is_truth_file)
    else:
        predicted = second
    predicted = names.tidied(in_order_of_truth(truth, predicted, options))

    declared = options.class_names
    declared.update(name.casefold() for name in (*truth.column_classes, *predicted.column_classes))
    split_truth = names.split_cells_of_labels(truth, predicted, declared)
    predicted = names.split_cells_of_labels(predicted, truth, declared)
    truth = names.as_numbers_if_all_are(split_truth, declared)
    predicted = names.as_numbers_if_all_are(predicted, declared)
    if predicted.rival_score and np.array_equal(truth.values, predicted.values):
        raise InputError(
            f"The column {predicted.headings[0]} of {predicted.where} equals the ground truth, so "
            f"it may be a copy. Give {option('columns', {'prediction': predicted.rival_score})}, "
            f"or {option('columns', {'prediction': predicted.headings[0]})} if it is no copy."
        )
    return truth, predicted


def _is_one_table(first: Grid, second: Grid, truth: Samples, options: Options) -> bool:
    """Whether one file serves as both inputs, with other columns for the predictions."""
    if first.where != second.where:
        return False
    if len(truth.headings) > 1 and not first.header and not options.columns:
        raise InputError(
            f"{first.where} is both inputs, but has no header. Add one, or give "
            f"{option('columns', {'label': '1', 'prediction': '2'})}."
        )
    return first.width > len(truth.headings) + len(truth.ids)


def _refuse_idle_options(first: Grid | Samples, second: Grid | Samples, options: Options) -> None:
    grids = [given for given in (first, second) if isinstance(given, Grid)]
    if options.no_header and not grids:
        raise InputError(f"{option('no_header')} is for text files. Leave it out.")
    for role, given in (("label", first), ("prediction", second), ("score", second)):
        if role in options.columns and not isinstance(given, Grid):
            raise InputError(f"{given.where} is an array, so it has no {role} column to choose.")
    if not options.by_position:
        for name in options.columns.get("id", ()):
            if all(grid.width == 1 or find_column(grid, name) is None for grid in grids):
                raise InputError(f"Neither input has a column {name!r} for the ids.")


def _open(given: Any, what: str, options: Options) -> Grid | Samples:
    if isinstance(given, str | os.PathLike):
        file = open_file(given)
        if file.head().startswith(NPY_MAGIC):
            return _from_array(load_npy(file), file.where)
        if file.suffix in _OTHER_FORMATS:
            raise InputError(f"{file.where} is a {file.suffix} file. Save it as CSV or as .npy.")
        return read_grid(file, options)
    if hasattr(given, "columns") and any(isinstance(name, str) for name in given.columns):
        has_named_index = any(given.index.names)
        file = text_file(what, given.to_csv(index=has_named_index))  # a pandas data frame
        return read_grid(file, options, has_header=True)
    if isinstance(given, list | tuple) and given:
        if all(isinstance(row, list | tuple) and row for row in given):
            has_short_rows = len(set(map(len, given))) > 1
            return replace(_from_array(filled(given), what), has_short_rows=has_short_rows)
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
