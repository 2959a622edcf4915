"""A classifier's labels, ranked lists or single scores, brought to one form."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Array, ClassList, Decision, Ints
from caltech_eval.boxes.class_names import ClassIndex
from caltech_eval.boxes.classes import PERSON_NAMES
from caltech_eval.classification.labels import (
    are_numbers,
    class_index,
    distinct,
    names_of,
    numbered_for,
    respelt,
    title_of,
)
from caltech_eval.classification.options import Options
from caltech_eval.classification.samples import Samples
from caltech_eval.engine import class_scores
from caltech_eval.engine.curves import Curve
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.arrays import whole_numbers
from caltech_eval.messages import choose, listed, option

_POSITIVE_NAMES = (*PERSON_NAMES, "positive", "pos", "true", "yes")
_BOOLEANS = {"false": 0, "true": 1}
_NOT_GUESSED = np.iinfo(np.int64).max
_PROBABILITY_THRESHOLD = 0.5


class Predictions(NamedTuple):
    classes: Sequence[str]
    truth: Ints  # a row of true classes for each sample
    predicted: Ints
    rank: Ints  # of each true class among the guesses, from 0
    depth: float  # the number of guesses for each sample
    curves: Mapping[int, Curve] = {}
    decisions: Sequence[Decision] = ()


def from_labels(truth: Samples, predictions: Samples, options: Options) -> Predictions:
    """One label for each sample, or a ranked list."""
    labels = truth.values
    guesses = predictions.values
    if predictions.has_names and options.shift is not None:
        raise InputError(f"{option('shift')} is for class numbers, and the predictions are names.")
    if not predictions.has_names:
        guesses = whole_numbers(guesses, f"The labels in {predictions.where}").astype(np.int64)
        guesses = guesses + (options.shift or 0)
    if truth.has_names != predictions.has_names and options.classes is None:
        labels = _booleans_as_numbers(labels)
        guesses = _booleans_as_numbers(guesses)

    class_list = options.classes
    if "U" in (labels.dtype.kind, guesses.dtype.kind):
        labels, guesses = _as_names(labels, guesses, class_list, truth.where, predictions.where)
        classes = np.unique(np.r_[labels.ravel(), guesses[:, 0]])
        names = classes.tolist()
    else:
        if options.shift is None:
            _refuse_shifted(labels, guesses, predictions.where)
        classes = np.unique(np.r_[labels.ravel(), guesses[:, 0]])
        if class_list is not None:
            class_list = numbered_for(class_list, labels, truth.where)
        names = [title_of(class_list, number) for number in classes.tolist()]

    is_same = labels[:, :, None] == guesses[:, None, :]
    return Predictions(
        classes=names,
        truth=np.searchsorted(classes, labels),
        predicted=np.searchsorted(classes, guesses[:, 0]),
        rank=np.where(is_same.any(axis=2), is_same.argmax(axis=2), _NOT_GUESSED),
        depth=guesses.shape[1],
    )


def _booleans_as_numbers(labels: Array) -> Array:
    if labels.dtype.kind == "U" and all(name.casefold() in _BOOLEANS for name in distinct(labels)):
        return respelt(labels, lambda name: _BOOLEANS[name.casefold()])
    return labels


def _as_names(
    labels: Array, guesses: Array, classes: ClassList | None, truth_where: str, where: str
) -> tuple[Array, Array]:
    labels = names_of(labels, classes, truth_where)
    guesses = names_of(guesses, classes, where)
    index = class_index(distinct(labels), classes, truth_where, where)
    has_one_class = len(distinct(labels)) == 1 and not are_numbers(distinct(guesses))
    if not any(name in index for name in distinct(guesses)) and not has_one_class:
        raise InputError(
            f"No label of {where} ({listed(distinct(guesses), 3)}) is a class of {truth_where} "
            f"({listed(distinct(labels), 3)}). To join numbers and names, give "
            f"{option('classes')}. To choose other columns, give {option('columns')}."
        )
    return respelt(labels, index.title), respelt(guesses, index.title)


def _refuse_shifted(labels: Array, guesses: Array, where: str) -> None:
    """One side may count its classes from 0, and the other from 1."""
    true_classes = np.unique(labels)
    classes = np.unique(guesses)
    offset = int(true_classes[0] - classes[0])
    is_one_off = abs(offset) == 1 and offset == true_classes[-1] - classes[-1]
    if is_one_off and len(true_classes) > 1:
        raise InputError(
            f"The classes of {where} seem to be one off. If so, give "
            f"{option('shift', offset)}. If not, give {option('shift', 0)}."
        )
    if {tuple(true_classes), tuple(classes)} == {(-1, 1), (0, 1)}:
        raise InputError(
            f"One input calls the negative class -1, and the other 0. Write it alike in {where}, "
            f"or give {option('shift', 0)} if they are two classes."
        )


def positive_class(classes: Sequence[str], wanted: str | None) -> int | None:
    """Of two classes, the one that is being detected."""
    if len(classes) != 2:
        return None
    if wanted is not None:
        return classes.index(choose(str(wanted), classes, "class"))
    if are_numbers(classes):
        return int(int(classes[1]) > int(classes[0]))
    return next((at for at, name in enumerate(classes) if name.casefold() in _POSITIVE_NAMES), None)


def refuse_unusable_scores(predictions: Samples) -> None:
    values = predictions.values
    if predictions.has_names:
        raise InputError(
            f"{predictions.where} holds text, such as {values[0, 0]!s}, where scores are needed."
        )
    if predictions.has_short_rows:
        raise InputError(f"{predictions.where} needs the same number of scores in each row.")
    if np.isnan(values.min()):
        row = int(np.isnan(values).any(axis=1).argmax())
        raise InputError(f"{predictions.place_of(row)}: a score is NaN. Check the classifier.")


def from_one_score(
    truth: Samples,
    predictions: Samples,
    options: Options,
    positive: str | None,
    threshold: float | None,
) -> Predictions:
    refuse_unusable_scores(predictions)
    if options.shift is not None:
        raise InputError(f"{option('shift')} has no effect on one score for each sample.")
    classes, index = _two_classes(truth, options.classes)
    if positive is None and list(predictions.headings) != ["0"]:  # pandas heads any series 0
        named = ClassIndex(ClassList.named(classes), predictions.where)
        heading = "".join(predictions.column_classes)
        positive = named.title(heading) if heading in named else None
    chosen = positive_class(classes, positive)
    if chosen is None:
        raise InputError(
            f"One score for each sample needs two classes, one named by {option('positive')}. "
            f"Here are {listed(classes)}."
        )

    score = predictions.values[:, 0]
    reason = "the option says so"
    if threshold is None:
        threshold, reason = _usual_threshold(score, predictions.where)
    value = f"a score of {threshold:g} or more as the class {classes[chosen]}"
    predicted = np.where(score >= threshold, chosen, 1 - chosen)
    return Predictions(
        classes=classes,
        truth=index[:, None],
        predicted=predicted,
        rank=(index != predicted).astype(np.int64)[:, None],
        depth=1,
        curves={chosen: class_scores.score_curve(np.sort(score), score[index == chosen])},
        decisions=[Decision(value, reason, "threshold")],
    )


def _two_classes(truth: Samples, class_list: ClassList | None) -> tuple[list[str], Ints]:
    labels = truth.values[:, 0]
    if truth.has_names:
        known = class_index(distinct(labels), class_list, truth.where, truth.where)
        labels = respelt(labels, known.title)
    present, index = np.unique(labels, return_inverse=True)
    return names_of(present, class_list, truth.where).tolist(), index


def _usual_threshold(score: Array, where: str) -> tuple[float, str]:
    if score.min() < 0:
        return 0, "some scores are negative"
    if score.max() <= 1:
        return _PROBABILITY_THRESHOLD, "all scores are between 0 and 1"
    raise InputError(
        f"The scores in {where} run from {score.min():g} to {score.max():g}, so neither 0 nor 0.5 "
        f"can divide the classes. Give {option('threshold')}."
    )
