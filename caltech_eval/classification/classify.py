"""A classifier's labels, ranked lists or scores against the true labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isnan
from typing import Any

import numpy as np

from caltech_eval.boxes import Bools, Decision, Ints
from caltech_eval.boxes.decisions import ASKED
from caltech_eval.classification.class_scores import class_columns, from_scores, ranks
from caltech_eval.classification.label_inputs import read_pair
from caltech_eval.classification.label_options import KINDS, ROLES, LabelOptions, PredictionKind
from caltech_eval.classification.prediction_kinds import NUMBERS_PER_BOX_GUESS, kind_of, true_labels
from caltech_eval.classification.predictions import (
    Predictions,
    from_labels,
    from_one_score,
    positive_class,
    refuse_unusable_scores,
)
from caltech_eval.engine import sample_metrics
from caltech_eval.engine.confusion import Confusion
from caltech_eval.engine.curves import Curve, defined_mean
from caltech_eval.errors import InputError
from caltech_eval.evaluation.confusion_matrix import ConfusionResult
from caltech_eval.formats.common.class_lists import Classes, read_class_list
from caltech_eval.messages import choose, counted, option

USUAL_TOP = (1, 2, 3, 4, 5)
FPPW = 1e-4  # false positives per window, at which Dalal and Triggs give the miss rate
_AREAS = {
    "roc_auc": sample_metrics.roc_area,
    "average_precision": sample_metrics.precision_recall_area,
}


def top_k_error(labels: Any, scores: Any, k: int = 5) -> float:
    """The share of samples whose true class is not among the k highest scores.

    Parameters
    ----------
    labels : array or path
        The true class of each sample, as a column number from 0.
    scores : array or path
        A row for each sample and a column for each class. Of equal scores, the lower class
        ranks first.
    k : int, default 5

    Returns
    -------
    float
        With several true labels, a sample contributes the share of them that is missed.

    Examples
    --------
    >>> ce.top_k_error([0, 2], [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1]], k=2)
    0.5
    """
    if k < 1:
        raise InputError(f"k must be 1 or more, not {k}.")
    options = LabelOptions(kind="scores")
    truth, predictions = read_pair(labels, scores, options)
    truth, has_label = true_labels(truth)
    refuse_unusable_scores(predictions)
    if not truth.has_names and not truth.column_classes:
        options = replace(options, shift=0)
    columns = class_columns(truth, predictions, options).of_truth
    return _top_k(ranks(columns, predictions.values)[has_label], columns[has_label], k)


def classify(
    labels: Any,
    predictions: Any,
    *,
    kind: PredictionKind | None = None,
    classes: Classes | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    no_header: bool = False,
    shift: int | None = None,
    positive: str | None = None,
    threshold: float | None = None,
    top: Sequence[int] = USUAL_TOP,
) -> ConfusionResult:
    """Score a classifier.

    Parameters
    ----------
    labels : array, data frame or path
        The true labels, a row for each sample: numbers, names, or marks of 0 and 1.
    predictions : array, data frame or path
        For each sample: a label, a ranked list, a score for each class, or one score.
    kind : {"labels", "scores", "localisation"}, optional
        What `predictions` holds, if the values do not tell.
    classes : path, list of str or dict of int to str, optional
        The names of the classes.
    columns : dict, optional
        The column for each of the roles "id", "label", "prediction" and "score": a heading, a
        number from 1, or a list of them. ``{"id": "none"}`` pairs the rows by position.
    no_header : bool, default False
        The first line of each text file is a sample.
    shift : int, optional
        Add this to the predicted class numbers, or to the numbers of the score columns.
    positive : str, optional
        Of two classes, the one that is being detected.
    threshold : float, optional
        For one score a sample: the lowest score that means the positive class. The default is
        0.5 for probabilities, and 0 for scores with both signs.
    top : sequence of int, default (1, 2, 3, 4, 5)
        The values of k for the top-k error.

    Returns
    -------
    ConfusionResult

    Raises
    ------
    InputError
        If an input is damaged, or can be read in two ways.

    Examples
    --------
    >>> scored = ce.classify(["cat", "dog", "dog", "cat"], ["cat", "dog", "cat", "cat"])
    >>> scored.metrics["overall_accuracy"]
    0.75
    >>> ce.classify([0, 1], [[0.9, 0.1], [0.2, 0.8]]).metrics["mean_roc_auc"]
    1.0
    """
    options = _options(kind, classes, columns or {}, no_header, shift)
    truth, given = read_pair(labels, predictions, options)
    truth, has_label = true_labels(truth)
    reason = ASKED
    if kind is None:
        kind, reason = kind_of(given, truth)
    read_as = Decision(f"the predictions as {kind}, {given.width:,} a sample", reason, "kind")

    has_one_score = kind == "scores" and given.width == 1
    if threshold is not None and isnan(threshold):
        raise InputError(f"{option('threshold')} needs a number.")
    if has_one_score and (truth.width > 1 or not has_label.all()):
        raise InputError(
            f"One score for each sample needs one true label for each, unlike {truth.where}. "
            f"Choose its column with {option('columns', {'label': 'NAME'})}."
        )
    if has_one_score:
        found = from_one_score(truth, given, options, positive, threshold)
    elif kind == "scores":
        found = from_scores(truth, has_label, given, options)
    elif kind == "labels":
        found = from_labels(truth, given, options)
    elif given.width % NUMBERS_PER_BOX_GUESS:
        raise InputError(f"{given.where} needs five numbers for each guess: a label and a box.")
    else:
        guesses = replace(given, values=given.values[:, ::NUMBERS_PER_BOX_GUESS])
        found = from_labels(truth, guesses, options)
    decided = {decision.option for decision in found.decisions}
    for name, value in (("shift", shift), ("threshold", threshold)):
        if value is not None and name not in decided:
            raise InputError(f"{option(name)} has no effect on {read_as.value}. Leave it out.")
    if positive is not None and (not found.curves or len(found.classes) != 2):
        raise InputError(f"{option('positive')} needs scores, and two classes.")

    result = _count(found, has_label, top)
    if given.other_column and result.metrics["overall_accuracy"] == 1:
        raise InputError(
            f"The column {given.headings[0]} of {given.where} equals the ground truth, so it may "
            f"be a copy. Give {option('columns', {'prediction': given.other_column})}, or "
            f"{option('columns', {'prediction': given.headings[0]})} if it is no copy."
        )
    of_list = options.classes.decisions if options.classes else ()
    decisions = (*of_list, *truth.decisions, *given.decisions, read_as, *found.decisions)
    result = replace(result, decisions=decisions)
    if found.curves:
        result = _with_curves(result, found.curves, positive)
    return result


def _options(
    kind: PredictionKind | None,
    classes: Classes | None,
    columns: Mapping[str, str | Sequence[str]],
    no_header: bool,
    shift: int | None,
) -> LabelOptions:
    if kind is not None and kind not in KINDS:
        raise InputError(f"{option('kind')} must be labels, scores or localisation, not {kind!r}.")
    chosen = {}
    for role, names in columns.items():
        if not isinstance(names, list | tuple):
            names = [str(names)]
        chosen[choose(role, ROLES, "column role")] = [str(name) for name in names]
    if "score" in chosen and ("prediction" in chosen or kind not in (None, "scores")):
        raise InputError("Either predicted labels or scores are scored. Choose one of the two.")
    class_list = None if classes is None else read_class_list(classes)
    return LabelOptions(kind, class_list, chosen, no_header, shift)


def _count(found: Predictions, has_label: Bools, top: Sequence[int]) -> ConfusionResult:
    truth = found.truth[has_label]
    predicted = found.predicted[has_label]
    # Of several true labels, the matrix takes the predicted one if it is among them.
    is_right = (truth == predicted[:, None]).any(axis=1)
    matrix = Confusion(len(found.classes))
    matrix.add(np.where(is_right, predicted, truth[:, 0]), predicted)

    notes = []
    if truth.shape[1] > 1:
        notes.append(
            "Some samples have several true labels. For the accuracy and the matrix, the top "
            "prediction is right if it is any of them."
        )
    if not has_label.all():
        unlabelled = counted(int(np.count_nonzero(~has_label)), "sample")
        notes.append(f"Without a true label: {unlabelled}. Those count only in the curves.")
    result = ConfusionResult.of(matrix.counts, found.classes, "classification", notes)
    for k in top:
        if k < 1 or (k > found.depth and k not in USUAL_TOP):
            raise InputError(f"{option('top')} must be from 1 to the number of guesses, not {k}.")
        error = np.nan
        if k <= found.depth:
            error = _top_k(found.rank[has_label], truth, k)
        result.metrics[f"top_{k}_error"] = error
    return result


def _top_k(rank: Ints, truth: Ints, k: int) -> float:
    """With several true labels, a sample contributes the share of them that is missed."""
    is_repeat = np.triu(truth[:, :, None] == truth[:, None, :], 1).any(axis=1)
    missed = ((rank >= k) & ~is_repeat).sum(axis=1)
    return float((missed / (~is_repeat).sum(axis=1)).mean())


def _with_curves(
    result: ConfusionResult, by_number: Mapping[int, Curve], wanted: str | None
) -> ConfusionResult:
    curves = {result.classes[number]: curve for number, curve in by_number.items()}
    for key, area in _AREAS.items():
        for name, values in result.per_class.items():
            values[key] = area(curves[name]) if name in curves else np.nan
        areas = [values[key] for values in result.per_class.values()]
        result.metrics[f"mean_{key}"] = defined_mean(np.array(areas))
    if len(by_number) == 1:
        positive: int | None = next(iter(by_number))
    else:
        positive = positive_class(result.classes, wanted)
    if positive is None:
        return replace(result, curves=curves)

    curve = by_number[positive]
    reached = curve.miss_rate[curve.fppi <= FPPW]
    result.metrics["miss_rate_at_1e-4_fppw"] = float(reached[-1]) if len(reached) else np.nan
    notes = list(result.notes)
    if curve.images < 1 / FPPW:
        negatives = counted(curve.images, "negative")
        notes.append(f"With {negatives}, 1e-4 false positives per window means none.")
    return replace(result, curves=curves, notes=tuple(notes), positive=result.classes[positive])
