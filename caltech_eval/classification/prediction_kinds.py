"""What a table of numbers holds: labels, marks of 0 and 1, ranked lists or scores."""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Array, Bools, Decision
from caltech_eval.classification.label_options import PredictionKind
from caltech_eval.classification.labels import are_numbers
from caltech_eval.classification.samples import Samples, are_probabilities, is_whole, is_zero_or_one
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.tensors import whole_numbers
from caltech_eval.messages import option

NUMBERS_PER_BOX_GUESS = 5  # ILSVRC's label, left, top, right and bottom
_FEWEST_BOXES = 21  # fewer rows of ranked labels may look like boxes by chance
_FEWEST_ROWS_TO_COUNT = 3
_FEWEST_ROW_NUMBERS = 10
_LEAST_SHARE_OF_TRUE_LABELS = 0.6


def true_labels(truth: Samples) -> tuple[Samples, Bools]:
    """The labels, with each mark as its column's class, and which samples have any label."""
    has_label = np.ones(len(truth.values), dtype=bool)
    if truth.has_names:
        return truth, has_label
    values = whole_numbers(truth.values, f"The labels in {truth.where}").astype(np.int64)
    if truth.width == 1 or truth.has_short_rows or not is_zero_or_one(values):
        is_no_list = truth.width > 1 and (
            values.min() < 0 or _repeats_a_label(values) or _begins_with_row_numbers(values)
        )
        if is_no_list:
            raise InputError(
                f"The rows of {truth.where} are neither lists of distinct classes nor marks of 0 "
                "and 1. Write one sample's labels on each line, or save a CSV file with a header."
            )
        return replace(truth, values=values, column_classes=()), has_label

    counts = values.sum(axis=1)
    if not counts.any():
        raise InputError(f"{truth.where} holds only zeros, so no sample has a true label.")
    marked_first = np.argsort(-values, axis=1, kind="stable")[:, : counts.max()]
    is_marked = np.arange(counts.max()) < counts[:, None]
    form = "one-hot" if (counts == 1).all() else "multi-hot (multi-label)"
    decision = Decision(f"{truth.where} as {form} rows", "it holds only 0 and 1", "columns")
    names = truth.column_classes or [str(number) for number in range(truth.width)]
    classes = np.array(names, dtype=np.int64 if are_numbers(names) else str)
    labels = classes[np.where(is_marked, marked_first, marked_first[:, :1])]
    return replace(truth, values=labels, column_classes=names).noting(decision), counts > 0


def kind_of(predictions: Samples, truth: Samples) -> tuple[PredictionKind, str]:
    """The kind and the reason for it."""
    values = predictions.values
    where = predictions.where
    if predictions.declared_kind:
        return predictions.declared_kind, "the columns are named so"
    if _are_guesses_with_boxes(values):
        if values.size >= _FEWEST_BOXES * NUMBERS_PER_BOX_GUESS:
            return "localisation", "each label is followed by a box"
        if not is_whole(values) or _repeats_a_label(values):
            raise _unclear(where, "labels with boxes, or scores", "localisation", "scores")
    if predictions.from_text and _may_be_several_models(predictions, truth):
        raise InputError(
            f"The columns of {where} may each be another model's. If so, score one with "
            f"{option('columns', {'prediction': 'NUMBER'})}. If not, say what they hold with "
            f"{option('kind', 'scores')} or {option('kind', 'labels')}."
        )
    if predictions.has_names:
        return "labels", "they are names"
    if not is_whole(values):
        _refuse_mixed_columns(predictions)
        return "scores", "they are not all whole numbers"
    if _begins_with_row_numbers(values) and len(np.unique(truth.values)) < len(values):
        raise InputError(f"The first column of {where} holds row numbers. Remove it.")
    if predictions.width > 1 and not predictions.has_short_rows:
        if values.dtype.kind in "fb" and not predictions.from_text:
            return "scores", "the array has several columns, and its type is not integer"
        if is_zero_or_one(values):
            if predictions.width == 2:
                raise _unclear(where, "one-hot marks, or two ranked labels", "scores", "labels")
            return "scores", "they are marks of 0 and 1"
        if _repeats_a_label(values):
            return "scores", "a ranked list would not repeat a class"
    if not truth.has_names:
        _refuse_unlikely_labels(predictions, truth)
    return "labels", "they are whole numbers"


def _unclear(
    where: str, readings: str, first: PredictionKind, second: PredictionKind
) -> InputError:
    return InputError(
        f"{where} may hold {readings}. Give {option('kind', first)} or {option('kind', second)}."
    )


def _may_be_several_models(predictions: Samples, truth: Samples) -> bool:
    values = predictions.values
    if predictions.width == 1 or predictions.has_short_rows:
        return False
    classes, label = np.unique(truth.values[:, 0], return_inverse=True)
    if not predictions.has_names and not is_whole(values):
        if len(classes) != 2:
            return False
        # Of two classes' scores, one rises where the other falls. Models' scores rise together.
        first, second = (values[label == at].mean(axis=0) for at in (0, 1))
        return bool((first < second).all() or (first > second).all())
    if truth.width > 1 or truth.has_names != predictions.has_names:
        return False
    # Models agree on many samples. A ranked list repeats no label, and marks have one 1.
    ordered = np.sort(values, axis=1)
    has_repeats = (ordered[:, 1:] == ordered[:, :-1]).any()
    is_one_hot = is_zero_or_one(values) and (values.sum(axis=1) == 1).all()
    are_marks = is_one_hot and not is_zero_or_one(classes)  # two classes do not have three marks
    return bool(has_repeats and not are_marks and np.isin(values, classes).all())


def _repeats_a_label(values: Array) -> bool:
    """A row's first label may come again, because it fills short rows."""
    later = np.sort(np.where(values[:, 1:] == values[:, :1], np.nan, values[:, 1:]), axis=1)
    return bool((later[:, 1:] == later[:, :-1]).any())


def _begins_with_row_numbers(values: Array) -> bool:
    if values.shape[1] == 1 or len(values) < _FEWEST_ROW_NUMBERS:
        return False
    second_repeats = len(np.unique(values[:, 1])) < len(values)
    return bool((np.diff(values[:, 0]) == 1).all()) and second_repeats


def _are_guesses_with_boxes(values: Array) -> bool:
    if values.shape[1] % NUMBERS_PER_BOX_GUESS or not is_whole(values[:, ::NUMBERS_PER_BOX_GUESS]):
        return False
    guesses = values.reshape(len(values), -1, NUMBERS_PER_BOX_GUESS)
    _, left, top, right, bottom = np.moveaxis(guesses, 2, 0)
    has_box = (right > left) & (bottom > top)
    fills_short_row = (guesses == values[:, :1, None]).all(axis=2)
    return bool(has_box[:, 0].all() and (has_box | fills_short_row).all())


def _refuse_mixed_columns(predictions: Samples) -> None:
    """Whole numbers at the side of a table of fractions may be ids or labels."""
    values = predictions.values
    if predictions.width == 1 or len(values) < _FEWEST_ROWS_TO_COUNT:
        return
    for column in (0, predictions.width - 1):
        own = values[:, column]
        if is_whole(own) and own.any() and not are_probabilities(values):
            fix = "Remove that column"
            if predictions.from_text:
                fix = f"Choose the columns with {option('columns', {'prediction': 'NUMBER'})}"
            raise InputError(
                f"Column {column + 1} of {predictions.where} has only whole numbers, so it may "
                f"hold ids or labels. {fix}, or give {option('kind', 'scores')} if all are scores."
            )


def _refuse_unlikely_labels(predictions: Samples, truth: Samples) -> None:
    values = predictions.values
    share = np.isin(values, truth.values).mean()
    has_many_classes = len(np.unique(values)) > 2 * len(np.unique(truth.values))
    if share <= _LEAST_SHARE_OF_TRUE_LABELS and has_many_classes:
        raise InputError(
            f"Many entries of {predictions.where} are no true label. If they have decimal commas, "
            f"save them with points. Otherwise give {option('kind', 'scores')} or "
            f"{option('kind', 'labels')}."
        )
