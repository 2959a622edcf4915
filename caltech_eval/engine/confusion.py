"""One accumulating confusion matrix, and every figure that derives from it."""

from typing import Self

import numpy as np

from caltech_eval.boxes import Array, Floats, Ints
from caltech_eval.engine.curves import defined_mean, ratio
from caltech_eval.errors import InputError

MAX_CLASSES = 22_000  # ImageNet-21k fits; the matrix then takes 3.9 GB
_CHUNK = 1 << 18


class Confusion:
    """Rows are truth and columns are predictions. Without a number of classes, it grows to fit the labels."""

    def __init__(self, classes: int | None = None, ignore: int | None = None) -> None:
        self.classes, self.ignore = classes, ignore
        self.reset()

    def reset(self) -> None:
        self.counts: Ints = np.zeros((0, 0), dtype=np.int64)
        self._fit(self.classes or 0)

    def _fit(self, size: int) -> None:
        if size > min(self.classes or MAX_CLASSES, MAX_CLASSES):
            raise InputError(
                f"The label {size - 1} is beyond the last class, {min(self.classes or MAX_CLASSES, MAX_CLASSES) - 1}."
            )
        if size > len(self.counts):
            self.counts = np.pad(self.counts, (0, size - len(self.counts)))

    def add(self, truth: Array, predicted: Array) -> None:
        """Count pairs of whole numbers. Nothing is counted if any is out of range."""
        truth, predicted, ignored = truth.ravel(), predicted.ravel(), 0
        if self.ignore is not None and not (kept := truth != self.ignore).all():
            # Counting the ignored as (0, 0) and taking them off again is faster than picking out the rest.
            truth, predicted, ignored = truth * kept, predicted * kept, len(kept) - int(np.count_nonzero(kept))
        if not len(truth):
            return
        if (least := min(truth.min(), predicted.min())) < 0:
            raise InputError(f"The label {least} is negative. Classes are numbered from 0.")
        self._fit(int(max(truth.max(), predicted.max())) + 1)
        size = len(self.counts)
        narrow, chunk = np.uint16 if size < 256 else np.int64, max(_CHUNK, size * size)
        for start in range(0, len(truth), chunk):
            cell = truth[start : start + chunk].astype(narrow) * size + predicted[start : start + chunk].astype(narrow)
            self.counts += np.bincount(cell, minlength=size * size).reshape(size, size)
        self.counts[0, 0] -= ignored

    def merge(self, *others: Self) -> Self:
        for other in others:
            if (other.classes, other.ignore) != (self.classes, self.ignore):
                raise InputError("Only matrices with the same classes and ignore label can be merged.")
            self._fit(size := len(other.counts))
            self.counts[:size, :size] += other.counts
        return self


def class_figures(counts: Ints) -> dict[str, Floats]:
    true, actual, predicted = np.diagonal(counts), counts.sum(axis=1), counts.sum(axis=0)
    return {
        "true_positives": true,
        "false_positives": predicted - true,
        "false_negatives": actual - true,
        "true_negatives": counts.sum() - actual - predicted + true,
        "precision": ratio(true, predicted),
        "recall": ratio(true, actual),
        "f1": ratio(2 * true, actual + predicted),
        "iou": ratio(true, actual + predicted - true),
    }


def overall_figures(counts: Ints) -> dict[str, float]:
    total, classes = float(counts.sum()), class_figures(counts)
    accuracy = float(ratio(np.trace(counts), total))
    chance = float(ratio(counts.sum(axis=0, dtype=float) @ counts.sum(axis=1, dtype=float), total**2))
    means = {f"mean_{name}": defined_mean(classes[name]) for name in ("precision", "recall", "f1", "iou")}
    return {"overall_accuracy": accuracy, "kappa": float(ratio(accuracy - chance, 1 - chance)), **means}
