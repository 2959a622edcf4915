"""A classifier's labels, ranked lists or scores against the true labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.boxes import Ints
from caltech_eval.engine import class_scores
from caltech_eval.engine.confusion import Confusion
from caltech_eval.engine.curves import Curve, defined_mean
from caltech_eval.formats.class_lists import ClassList, class_names
from caltech_eval.formats.label_files import read_pair
from caltech_eval.protocols import predictions as forms
from caltech_eval.protocols.confusion import ConfusionResult

FPPW = 1e-4
_AREAS = {"roc_auc": class_scores.roc_area, "average_precision": class_scores.precision_recall_area}


def _top_k(place: Ints, truth: Ints, k: int) -> float:
    """With several true labels, a sample contributes the share of them that were missed."""
    distinct = ~np.triu(truth[:, :, None] == truth[:, None, :], 1).any(axis=1)
    return float((((place >= k) & distinct).sum(axis=1) / distinct.sum(axis=1)).mean())


def top_k_error(labels: Any, scores: Any, k: int = 5) -> float:
    """The share of samples whose class is not among the k best of their row. Labels are column numbers."""
    truth, table = read_pair(labels, scores)
    columns, _ = forms.score_columns(truth.values, table, 0, {})
    return _top_k(forms.places(columns, table), columns, k)


def classify(
    labels: Any,
    predictions: Any,
    *,
    kind: forms.Kind | None = None,
    classes: ClassList = None,
    shift: int | None = None,
    positive: str | None = None,
    threshold: float | None = None,
    top: Sequence[int] = (1, 2, 3, 4, 5),
) -> ConfusionResult:
    """Each input is an array or a path, with a row per sample. docs/classification.md has the forms and options."""
    (given, table), names = read_pair(labels, predictions), class_names(classes)
    kind, truth = kind or forms.guess_kind(table), given.values
    if kind != "scores":
        guesses = table.values[:, :: 5 if kind == "localisation" else 1]
        found = forms.from_guesses(truth, table._replace(values=guesses), shift, names)
    elif table.values.shape[1] == 1:
        found = forms.from_one_score(truth, table, positive, threshold, names)
    else:
        found = forms.from_scores(truth, table, shift, names, given.typed)

    # Of several true labels, the matrix takes the predicted one if it is among them.
    right, matrix = (found.truth == found.predicted[:, None]).any(axis=1), Confusion(len(found.classes))
    matrix.add(np.where(right, found.predicted, found.truth[:, 0]), found.predicted)
    notes = [f"The predictions were read as {kind}, {table.values.shape[1]:,} a sample (--kind).", *found.notes]
    result = ConfusionResult.of(matrix.counts, found.classes, "classification", notes)
    for k in top:
        result.metrics[f"top_{k}_error"] = _top_k(found.place, found.truth, k) if k <= found.depth else np.nan
    curves = {result.classes[label]: curve for label, curve in found.curves.items()}
    return _with_curves(result, curves, forms.positive_class(result.classes, positive)) if curves else result


def _with_curves(result: ConfusionResult, curves: dict[str, Curve], positive: int | None) -> ConfusionResult:
    for key, area in _AREAS.items():
        for name, figures in result.per_class.items():
            figures[key] = area(curves[name]) if name in curves else np.nan
        result.metrics[f"mean_{key}"] = defined_mean(np.array([figures[key] for figures in result.per_class.values()]))
    if positive is None:
        return replace(result, curves=curves)
    curve = curves[result.classes[positive]]
    reached = curve.miss_rate[curve.fppi <= FPPW]
    result.metrics["miss_rate_at_1e-4_fppw"] = float(reached[-1]) if len(reached) else np.nan
    few = [f"With {curve.images:,} negatives, 1e-4 false positives per window means none."] * (curve.images < 1 / FPPW)
    return replace(result, curves=curves, notes=(*result.notes, *few), positive=result.classes[positive])
