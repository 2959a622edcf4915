"""A classifier's labels, ranked lists or single scores, brought to one form."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Array, ClassList, Decision, Ints
from caltech_eval.boxes.class_names import ClassIndex
from caltech_eval.boxes.classes import PERSON_NAMES
from caltech_eval.boxes.decisions import ASKED, asked
from caltech_eval.classification.label_options import LabelOptions
from caltech_eval.classification.labels import (
    BOOLEANS,
    are_numbers,
    distinct,
    names_of,
    numbered_for,
    respelt,
    spelt_alike,
    title_of,
)
from caltech_eval.classification.samples import Samples, is_zero_or_one
from caltech_eval.engine import sample_metrics
from caltech_eval.engine.curves import Curve
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.tensors import whole_numbers
from caltech_eval.messages import choose, listed, option

_POSITIVE_NAMES = (*PERSON_NAMES, "positive", "pos", "true", "yes")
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


def from_labels(truth: Samples, predictions: Samples, options: LabelOptions) -> Predictions:
    """One label for each sample, or a ranked list."""
    guesses = predictions.values
    where = predictions.where
    decisions = []
    if not predictions.has_names:
        guesses = whole_numbers(guesses, f"The labels in {where}").astype(np.int64)
        if options.shift is not None:
            guesses += options.shift
            value = f"the predicted classes plus {options.shift}"
            decisions.append(asked(value, "shift"))
    class_list = options.classes
    has_numbers = is_zero_or_one(truth.values) or is_zero_or_one(guesses)
    if has_numbers and not any(map(options.lists, BOOLEANS)):
        truth = replace(truth, values=_booleans_as_numbers(truth.values))
        guesses = _booleans_as_numbers(guesses)

    labels, guesses = spelt_alike(truth, guesses, where, class_list)
    classes = np.unique(np.r_[labels.ravel(), guesses[:, 0]])
    names = classes.tolist()
    if labels.dtype.kind == "U":
        _refuse_other_names(distinct(labels), distinct(guesses), where, options)
    else:
        if options.shift is None:
            _refuse_shifted(labels, guesses, where)
        if class_list is not None:
            class_list = numbered_for(class_list, labels, truth.where)
        names = [title_of(class_list, number) for number in names]

    is_same = labels[:, :, None] == guesses[:, None, :]
    return Predictions(
        classes=names,
        truth=np.searchsorted(classes, labels),
        predicted=np.searchsorted(classes, guesses[:, 0]),
        rank=np.where(is_same.any(axis=2), is_same.argmax(axis=2), _NOT_GUESSED),
        depth=guesses.shape[1],
        decisions=decisions,
    )


def _booleans_as_numbers(labels: Array) -> Array:
    if labels.dtype.kind == "U" and all(name.casefold() in BOOLEANS for name in distinct(labels)):
        return respelt(labels, lambda name: BOOLEANS[name.casefold()])
    return labels


def _refuse_other_names(
    labels: list[str], guesses: list[str], where: str, options: LabelOptions
) -> None:
    has_one_class = len(labels) == 1 and not are_numbers(guesses)
    if (
        set(labels).isdisjoint(guesses)
        and not has_one_class
        and not any(map(options.lists, guesses))
    ):
        raise InputError(
            f"No label of {where} ({listed(guesses, 3)}) is a true class ({listed(labels, 3)}). "
            f"To join numbers and names, give {option('classes')}. To choose other columns, give "
            f"{option('columns')}."
        )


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
    options: LabelOptions,
    positive: str | None,
    threshold: float | None,
) -> Predictions:
    refuse_unusable_scores(predictions)
    labels, _ = spelt_alike(truth, truth.values[0], truth.where, options.classes)
    present, index = np.unique(labels[:, 0], return_inverse=True)
    classes = names_of(present, options.classes, truth.where).tolist()
    if positive is None and predictions.headings != ["0"]:  # pandas heads any series 0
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
    reason = ASKED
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
        curves={chosen: sample_metrics.score_curve(np.sort(score), score[index == chosen])},
        decisions=[Decision(value, reason, "threshold")],
    )


def _usual_threshold(score: Array, where: str) -> tuple[float, str]:
    if score.min() < 0:
        return 0, "some scores are negative"
    if score.max() <= 1:
        return _PROBABILITY_THRESHOLD, "all scores are between 0 and 1"
    raise InputError(
        f"The scores in {where} run from {score.min():g} to {score.max():g}, so neither 0 nor 0.5 "
        f"can divide the classes. Give {option('threshold')}."
    )
