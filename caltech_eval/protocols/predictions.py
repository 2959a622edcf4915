"""A classifier's output in any of its forms, brought to one: each sample's class and each true label's place."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.boxes import Array, Ints
from caltech_eval.boxes.classes import PERSON
from caltech_eval.engine import class_scores
from caltech_eval.engine.curves import Curve
from caltech_eval.errors import InputError, choose, listed
from caltech_eval.formats.arrays import whole_numbers
from caltech_eval.formats.label_files import Samples

Kind = Literal["labels", "scores", "localisation"]
_POSITIVE = (*PERSON, "positive", "pos", "true", "yes")
_COLUMNS_AT_ONCE, _ROWS_AT_ONCE = 64, 256
_NOWHERE = np.iinfo(np.int64).max


class Predictions(NamedTuple):
    classes: list[str]
    truth: Ints  # a row of true classes per sample
    predicted: Ints
    place: Ints  # of each true class among the guesses, from 0
    depth: float  # the number of guesses per sample
    curves: dict[int, Curve]
    notes: tuple[str, ...] = ()


def guess_kind(table: Samples) -> Kind:
    values = table.values
    if values.dtype.kind == "U":
        return "labels"
    sample = values[:: max(len(values) // 500, 1)] if values.shape[1] > 1 else values
    whole = np.isfinite(sample) & (sample == np.round(sample * 1.0))
    if values.shape[1] % 5 == 0 and whole[:, ::5].all() and len(sample) > 20:
        _, left, top, right, bottom = sample.reshape(-1, 5).T
        if (right > left).all() and (bottom > top).all():  # ILSVRC's five numbers per guess
            return "localisation"
    if not whole.all() or (values.dtype.kind == "f" and values.shape[1] > 1 and not table.typed):
        return "scores"
    if values.shape[1] == 2 and np.isin(sample, (0, 1)).all():
        raise InputError(
            f"{table.where} may hold two scores or two ranked labels. Give --kind scores or --kind labels."
        )
    # A ranked list names no class twice, but for the first, which fills short rows.
    later = np.sort(np.where(sample[:, 1:] == sample[:, :1], np.nan, sample[:, 1:]), axis=1)
    return "scores" if (later[:, 1:] == later[:, :-1]).any() else "labels"


def positive_class(classes: Sequence[str], wanted: str | None) -> int | None:
    """Of two classes, the one that is being detected."""
    if len(classes) != 2:
        return None
    if wanted is not None:
        return classes.index(choose(str(wanted), classes, "class"))
    if all(name.lstrip("-").isdecimal() for name in classes):
        return 1
    return next((at for at, name in enumerate(classes) if name.casefold() in _POSITIVE), None)


def _spelt(labels: Array, names: dict[str, str]) -> list[str]:
    return [names.get(label, label) for label in labels.astype(str).ravel().tolist()]


def from_guesses(truth: Array, table: Samples, shift: int | None, names: dict[str, str]) -> Predictions:
    """One label per sample, or a ranked list."""
    guesses, where = table.values, table.where
    if guesses.dtype.kind != "U":
        guesses = whole_numbers(guesses, f"The labels in {where}").astype(np.int64) + (shift or 0)
    if "U" in (truth.dtype.kind, guesses.dtype.kind):
        sides = _spelt(truth, names), _spelt(guesses, names)
        usual = {name.casefold(): name for side in sides[::-1] for name in side[::-1]}
        truth, guesses = (np.reshape([usual[name.casefold()] for name in side], (len(truth), -1)) for side in sides)
    elif shift is None and len(np.unique(truth)) >= 10:
        offset = truth.min() - guesses.min()
        if abs(offset) == 1 and offset == truth.max() - guesses.max():
            raise InputError(f"The classes of {where} seem to be one off. Give --shift {offset} if so, or --shift 0.")
    if np.isin(guesses, truth).mean() <= 0.6 and len(np.unique(guesses)) > 2 * len(np.unique(truth)):
        raise InputError(f"Many entries of {where} are no true label. If they are scores, give --kind scores.")
    classes, same = np.unique(np.r_[truth.ravel(), guesses[:, 0]]), truth[:, :, None] == guesses[:, None, :]
    indices = np.searchsorted(classes, truth), np.searchsorted(classes, guesses[:, 0])
    place = np.where(same.any(axis=2), same.argmax(axis=2), _NOWHERE)
    return Predictions(_spelt(classes, names), *indices, place, guesses.shape[1], {})


def _refuse_nan(table: Samples) -> None:
    if table.values.dtype.kind == "U":
        raise InputError(f"{table.where} holds text, such as {table.values[0, 0]!s}, where scores are needed.")
    if np.isnan(table.values.min()):
        raise InputError(f"{table.where}, sample {np.isnan(table.values).any(axis=1).argmax() + 1}: a score is NaN.")


def from_one_score(
    truth: Array, table: Samples, positive: str | None, threshold: float | None, names: dict[str, str]
) -> Predictions:
    _refuse_nan(table)
    present, index = np.unique(truth[:, 0], return_inverse=True)
    classes, score = _spelt(present, names), table.values[:, 0]
    if (chosen := positive_class(classes, positive)) is None:
        raise InputError(
            f"One score per sample needs two classes, one named by --positive. Here are {listed(classes)}."
        )
    if threshold is None:
        threshold = 0.5 if score.min() >= 0 and score.max() <= 1 else 0
    predicted = np.where(score >= threshold, chosen, 1 - chosen)
    curves = {chosen: class_scores.score_curve(np.sort(score), score[index == chosen])}
    note = f"A score of {threshold:g} or more counts as {classes[chosen]} (--threshold)."
    return Predictions(classes, index[:, None], predicted, (index != predicted)[:, None] * 1, 1, curves, (note,))


def score_columns(truth: Array, table: Samples, shift: int | None, names: dict[str, str]) -> tuple[Ints, list[str]]:
    """Each true label's column, and the columns' classes."""
    count, where = table.values.shape[1], table.where
    if truth.dtype.kind == "U":
        classes = list(dict.fromkeys(names.values())) or table.columns or []
        if len(classes) != count:
            raise InputError(f"The labels are names, so the {count} columns of {where} need a header or --classes.")
        present, index = np.unique(truth, return_inverse=True)
        columns = np.array([classes.index(choose(name, classes, "column")) for name in present.tolist()])
        return columns[index].reshape(truth.shape), classes
    if shift is None and 0 < truth.min() <= truth.max() < count:
        raise InputError(f"The labels do not settle whether {where} begins with class 0 or 1. Give --shift 0 or 1.")
    first = int(truth.max() == count) if shift is None else shift
    if truth.min() < first or truth.max() >= first + count:
        raise InputError(f"The labels run from {truth.min()} to {truth.max()}, but {where} has {count} columns.")
    listed_from = 0 if "0" in names else first
    return truth - first, [names.get(str(column + listed_from), str(column + first)) for column in range(count)]


def places(truth: Ints, table: Samples) -> Ints:
    _refuse_nan(table)
    return np.column_stack([class_scores.places(table.values, labels) for labels in truth.T])


def _curves(scores: Array, truth: Ints) -> Iterator[Curve]:
    label, row = np.divmod(np.unique(truth * len(truth) + np.arange(len(truth))[:, None]), len(truth))
    positives = np.split(scores[row, label], np.searchsorted(label, np.arange(1, scores.shape[1])))
    for start in range(0, scores.shape[1], _COLUMNS_AT_ONCE):
        block = scores[:, start : start + _COLUMNS_AT_ONCE]
        columns = np.empty(block.shape[::-1], block.dtype)
        for top in range(0, len(block), _ROWS_AT_ONCE):  # transposing is fast only within the processor's cache
            columns[:, top : top + _ROWS_AT_ONCE] = block[top : top + _ROWS_AT_ONCE].T
        columns.sort(axis=1)
        yield from map(class_scores.score_curve, columns, positives[start:])


def from_scores(truth: Array, table: Samples, shift: int | None, names: dict[str, str], typed: bool) -> Predictions:
    if shift is None and not typed and truth.dtype.kind != "U" and truth.max() < table.values.shape[1]:
        # Arrays count from 0, unless counting from 1 is plainly the better fit. Text may well count from 1.
        offset = truth[:, 0] - table.values.argmax(axis=1)
        shift = None if np.mean(offset == 1) > np.mean(offset == 0) + 0.3 else 0
    truth, classes = score_columns(truth, table, shift, names)
    place, curves = places(truth, table), dict(enumerate(_curves(table.values, truth)))
    return Predictions(classes, truth, table.values.argmax(axis=1), place, np.inf, curves)
