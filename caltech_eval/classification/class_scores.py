"""A score for each class: which column is which class, and each class's curve."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Array, Bools, Decision, Ints
from caltech_eval.boxes.classes import loose_name
from caltech_eval.boxes.decisions import ASKED
from caltech_eval.classification.label_options import LabelOptions
from caltech_eval.classification.labels import (
    are_numbers,
    distinct,
    names_of,
    numbered_for,
    spelt_alike,
)
from caltech_eval.classification.predictions import Predictions, refuse_unusable_scores
from caltech_eval.classification.samples import Samples
from caltech_eval.engine import sample_metrics
from caltech_eval.engine.curves import Curve
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.tables.cells import plain_name
from caltech_eval.tables.column_names import is_numbered

# Transposing is fast only in blocks that stay in the processor's cache.
_COLUMNS_AT_ONCE = 64
_ROWS_AT_ONCE = 256
_CLEARLY_BETTER = 0.3  # in accuracy


class ClassScoreColumns(NamedTuple):
    of_truth: Ints  # the column of each true label
    classes: Sequence[str]
    decision: Decision


def from_scores(
    truth: Samples, has_label: Bools, predictions: Samples, options: LabelOptions
) -> Predictions:
    refuse_unusable_scores(predictions)
    columns = class_columns(truth, predictions, options)
    scores = predictions.values
    _refuse_other_labels(predictions, columns.classes)
    return Predictions(
        classes=columns.classes,
        truth=columns.of_truth,
        predicted=scores.argmax(axis=1),
        rank=ranks(columns.of_truth, scores),
        depth=np.inf,
        curves=dict(enumerate(_curves(scores, columns.of_truth, has_label))),
        decisions=[columns.decision],
    )


def ranks(truth: Ints, scores: Array) -> Ints:
    return np.column_stack([sample_metrics.places(scores, labels) for labels in truth.T])


def class_columns(truth: Samples, predictions: Samples, options: LabelOptions) -> ClassScoreColumns:
    where = predictions.where
    of_columns, reason, keyword = _classes_of_columns(truth, predictions, options)
    if len(of_columns) != predictions.width:
        raise InputError(
            f"{where} has {predictions.width} columns of scores for {len(of_columns)} classes. "
            f"Give it a header, or correct {option('classes')}."
        )
    labels, of_columns = spelt_alike(truth, of_columns, where, options.classes)
    if len(distinct(of_columns)) < len(of_columns):
        raise InputError(f"Two columns of {where} are of one class. Give each its own heading.")
    missing = labels[~np.isin(labels, of_columns)]
    if len(missing):
        fix = f" If they are others, give {option('shift')} or {option('classes')}."
        raise InputError(
            f"{where} has no column of scores for {listed(distinct(missing))}. "
            f"Its {len(of_columns)} columns are {listed(of_columns.tolist())}."
            + (fix if keyword == "shift" else "")
        )
    order = np.argsort(of_columns)
    of_truth = order[np.searchsorted(of_columns[order], labels)]
    overrides_ids = options.shift is not None or bool(truth.column_classes)
    if options.classes is not None and overrides_ids and not _has_header(predictions):
        classes = options.classes.titles
    else:
        classes = names_of(of_columns, options.classes, where).tolist()
    decision = Decision(f"the columns of scores as {listed(classes, 3)}", reason, keyword)
    return ClassScoreColumns(of_truth, classes, decision)


def _has_header(predictions: Samples) -> bool:
    """pandas heads any columns 0, 1, 2, ..., whichever classes they stand for."""
    return bool(predictions.column_classes) and not is_numbered(predictions.headings)


def _classes_of_columns(
    truth: Samples, predictions: Samples, options: LabelOptions
) -> tuple[Array, str, str]:
    """A name or a number for each column, the reason, and the option that changes it."""
    headings = predictions.column_classes
    class_list = options.classes
    from_zero = np.arange(predictions.width)
    has_header = _has_header(predictions)
    if has_header and not are_numbers(headings) and (truth.has_names or class_list):
        return np.array(headings), "the header names them", "classes"
    if has_header and are_numbers(headings) and (not truth.has_names or class_list):
        numbers = np.array([int(heading) + (options.shift or 0) for heading in headings])
        return numbers, "the header numbers them", "shift"

    if truth.has_names and class_list is None:
        raise InputError(
            f"The labels are names, so the {predictions.width} columns of {predictions.where} "
            f"need a header with those names, or {option('classes')}."
        )
    if class_list is not None and (truth.has_names or len(class_list) != predictions.width):
        return np.array(class_list.titles), "the class list names them", "classes"
    if truth.column_classes and options.shift is None:
        numbers = min(map(int, truth.column_classes)) + np.arange(len(truth.column_classes))
        return numbers, "the true labels' columns count so", "shift"
    if class_list is not None and options.shift is None:
        ids = np.array(numbered_for(class_list, truth.values, truth.where).ids)
        if not np.array_equal(ids, from_zero):
            return ids, "the class list numbers them", "classes"
    first, reason = _first_class(truth, predictions, options.shift)
    return first + from_zero, reason, "shift"


def _first_class(truth: Samples, predictions: Samples, shift: int | None) -> tuple[int, str]:
    labels = truth.values
    if shift is not None:
        return shift, ASKED
    if labels.max() == predictions.width:
        return 1, "the labels reach the number of columns"
    if labels.min() <= 0 or labels.max() > predictions.width:
        return 0, "the labels count from 0"
    if not truth.from_text:
        offset = labels[:, 0] - predictions.values.argmax(axis=1)
        if np.mean(offset == 1) <= np.mean(offset == 0) + _CLEARLY_BETTER:
            return 0, "arrays count from 0"
    raise InputError(
        f"The labels do not settle whether {predictions.where} begins with class 0 or 1. "
        f"Give {option('shift', 0)} or {option('shift', 1)}."
    )


def _refuse_other_labels(predictions: Samples, classes: Sequence[str]) -> None:
    """A column of predicted labels beside the scores must agree with them."""
    column_of: dict[str, int] = {}
    for names in (predictions.column_classes, classes):
        column_of |= {loose_name(name): column for column, name in enumerate(names)}
    for name, best in sorted(predictions.stated_labels):
        if column_of.get(loose_name(plain_name(name)), best) != best:
            raise InputError(
                f"In {predictions.where}, a predicted label ({name}) is not the class with the "
                f"highest score ({classes[best]}). Choose the columns to score with "
                f"{option('kind', 'labels')} or {option('kind', 'scores')}."
            )


def _curves(scores: Array, truth: Ints, has_label: Bools) -> Iterator[Curve]:
    sample_count, class_count = scores.shape
    # One number for each pair of a class and a sample, so that they sort by class.
    pairs = truth * sample_count + np.arange(sample_count)[:, None]
    label, row = np.divmod(np.unique(pairs[has_label]), sample_count)
    positives = np.split(scores[row, label], np.searchsorted(label, np.arange(1, class_count)))
    for start in range(0, class_count, _COLUMNS_AT_ONCE):
        block = scores[:, start : start + _COLUMNS_AT_ONCE]
        columns = np.empty(block.shape[::-1], block.dtype)
        for top in range(0, sample_count, _ROWS_AT_ONCE):
            columns[:, top : top + _ROWS_AT_ONCE] = block[top : top + _ROWS_AT_ONCE].T
        columns.sort(axis=1)
        yield from map(sample_metrics.score_curve, columns, positives[start:])
