"""A score for each class: which column is which class, and each class's curve."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Array, Bools, ClassList, Decision, Ints
from caltech_eval.boxes.classes import loose_name
from caltech_eval.classification.labels import (
    are_numbers,
    class_index,
    distinct,
    numbered_for,
    respelt,
    title_of,
)
from caltech_eval.classification.predictions import Predictions, names_of, refuse_unusable_scores
from caltech_eval.classification.samples import Options, Samples
from caltech_eval.engine import class_scores
from caltech_eval.engine.curves import Curve
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.tables.cells import plain_name

# Transposing is fast only in blocks that stay in the processor's cache.
_COLUMNS_AT_ONCE = 64
_ROWS_AT_ONCE = 256
_CLEARLY_BETTER = 0.3  # in accuracy


class ClassColumns(NamedTuple):
    of_truth: Ints  # the column of each true label
    classes: Sequence[str]
    decision: Decision


def from_scores(
    truth: Samples, has_label: Bools, predictions: Samples, options: Options
) -> Predictions:
    refuse_unusable_scores(predictions)
    columns = class_columns(truth, predictions, options)
    scores = predictions.values
    if predictions.stated_labels is not None:
        _refuse_other_labels(predictions.stated_labels, predictions, columns.classes)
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
    return np.column_stack([class_scores.places(scores, labels) for labels in truth.T])


def class_columns(truth: Samples, predictions: Samples, options: Options) -> ClassColumns:
    headings = list(predictions.column_classes)
    # pandas heads any columns 0, 1, 2, ..., whichever classes they stand for.
    is_default_header = list(predictions.headings) == list(map(str, range(predictions.width)))
    labels = truth.values
    has_names = truth.has_names
    if truth.column_classes and not are_numbers(truth.column_classes):
        labels = np.array(truth.column_classes)[labels]
        has_names = True
    elif truth.column_classes and headings and not is_default_header:
        labels = np.array(truth.column_classes, dtype=np.int64)[labels]

    if has_names:
        if headings and not are_numbers(headings):
            return _by_name(labels, headings, "the header names them", truth, predictions, options)
        if options.classes is not None:
            names = _listed_names(options.classes, headings, is_default_header)
            return _by_name(labels, names, "the class list names them", truth, predictions, options)
        if truth.column_classes:
            reason = "the ground truth's header names them"
            return _by_name(labels, truth.column_classes, reason, truth, predictions, options)
        raise InputError(
            f"The labels are names, so the {predictions.width} columns of {predictions.where} "
            f"need a header with those names, or {option('classes')}."
        )
    if headings and are_numbers(headings) and not is_default_header:
        return _by_number(labels, headings, predictions, options)
    if headings and not are_numbers(headings) and options.classes is not None:
        names_of_labels = names_of(labels, options.classes, truth.where)
        reason = "the header names them"
        return _by_name(names_of_labels, headings, reason, truth, predictions, options)
    return _by_position(truth, predictions, options)


def _listed_names(classes: ClassList, headings: list[str], is_default_header: bool) -> list[str]:
    if not headings or is_default_header:
        return list(classes.titles)
    numbers = np.array(headings, dtype=np.int64)
    return names_of(numbers, classes, "The header").tolist()


def _by_name(
    labels: Array,
    names: Sequence[str],
    reason: str,
    truth: Samples,
    predictions: Samples,
    options: Options,
) -> ClassColumns:
    where = predictions.where
    if options.shift is not None:
        raise InputError(f"{option('shift')} has no effect, because the columns have names.")
    if len(names) != predictions.width:
        raise InputError(
            f"{where} has {predictions.width} columns of scores for {len(names)} classes. "
            f"Give it a header, or correct {option('classes')}."
        )
    spell = class_index(distinct(labels), options.classes, truth.where, where).title
    classes = [spell(name) for name in names]
    column_of = {name: column for column, name in enumerate(classes)}
    if len(column_of) < len(classes):
        raise InputError(f"Two columns of {where} are of one class. Give each its own heading.")
    missing = [name for name in distinct(labels) if spell(name) not in column_of]
    if missing:
        raise InputError(
            f"{where} has no column of scores for {listed(missing)}. It has {listed(classes)}."
        )
    of_truth = respelt(labels, lambda name: column_of[spell(name)])
    decision = Decision(f"the columns as {listed(classes, 3)}", reason, "classes")
    return ClassColumns(of_truth, classes, decision)


def _by_number(
    labels: Ints, headings: Sequence[str], predictions: Samples, options: Options
) -> ClassColumns:
    numbers = [int(heading) + (options.shift or 0) for heading in headings]
    column_of = {number: column for column, number in enumerate(numbers)}
    missing = [name for name in distinct(labels) if int(name) not in column_of]
    if missing or len(column_of) < len(numbers):
        raise InputError(
            f"{predictions.where} needs one column of scores for each of the labels "
            f"{listed(distinct(labels))}, but has {listed(numbers)}. "
            f"If the header counts from another number, give {option('shift')}."
        )
    class_list = options.classes
    if class_list is not None:
        class_list = numbered_for(class_list, np.array(numbers), predictions.where)
    classes = [title_of(class_list, number) for number in numbers]
    decision = Decision(f"the columns as {listed(classes, 3)}", "the header numbers them", "shift")
    return ClassColumns(respelt(labels, lambda name: column_of[int(name)]), classes, decision)


def _by_position(truth: Samples, predictions: Samples, options: Options) -> ClassColumns:
    labels = truth.values
    count = predictions.width
    class_list = options.classes
    for size in (len(class_list or ()), len(truth.column_classes)):
        if size and size != count:
            raise InputError(f"{predictions.where} has {count} columns, for {size} classes.")
    if class_list is not None and options.shift is None and not truth.column_classes:
        stated = numbered_for(class_list, labels, truth.where)
        if stated.ids != tuple(range(count)):
            of_truth = respelt(labels, lambda name: stated.place_of_id[int(name)])
            value = f"the columns as {listed(stated.titles, 3)}"
            decision = Decision(value, "the class list numbers them", "classes")
            return ClassColumns(of_truth, stated.titles, decision)

    first, reason = _first_class(truth, predictions, options.shift)
    if labels.min() < first or labels.max() >= first + count:
        raise InputError(
            f"The labels run from {labels.min()} to {labels.max()}, but {predictions.where} has "
            f"{count} columns. If its first is not class {first}, give {option('shift')}."
        )
    classes: Sequence[str] = [str(first + column) for column in range(count)]
    if class_list is not None:
        classes = class_list.titles
    decision = Decision(f"the first column of scores as class {first}", reason, "shift")
    return ClassColumns(labels - first, classes, decision)


def _first_class(truth: Samples, predictions: Samples, shift: int | None) -> tuple[int, str]:
    labels = truth.values
    if shift is not None:
        return shift, "the option says so"
    if labels.max() == predictions.width:
        return 1, "the labels reach the number of columns"
    if labels.min() <= 0 or labels.max() > predictions.width or truth.column_classes:
        return 0, "the labels count from 0"
    if not truth.from_text:
        offset = labels[:, 0] - predictions.values.argmax(axis=1)
        if np.mean(offset == 1) <= np.mean(offset == 0) + _CLEARLY_BETTER:
            return 0, "arrays count from 0"
    raise InputError(
        f"The labels do not settle whether {predictions.where} begins with class 0 or 1. "
        f"Give {option('shift', 0)} or {option('shift', 1)}."
    )


def _refuse_other_labels(labels: Array, predictions: Samples, classes: Sequence[str]) -> None:
    """A column of predicted labels beside the scores must agree with them."""
    column_of: dict[str, int] = {}
    for names in (predictions.column_classes, classes):
        column_of |= {loose_name(name): column for column, name in enumerate(names)}
    stated = [plain_name(name) for name in labels.tolist()]
    best = predictions.values.argmax(axis=1).tolist()
    for row, name in enumerate(stated):
        if column_of.get(loose_name(name), best[row]) != best[row]:
            raise InputError(
                f"In {predictions.where}, a predicted label ({name}) is not the class with the "
                f"highest score ({classes[best[row]]}). Choose the columns to score with "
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
        yield from map(class_scores.score_curve, columns, positives[start:])
