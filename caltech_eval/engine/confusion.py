"""One accumulating confusion matrix, and every measure that derives from it."""

from typing import Self

import numpy as np

from caltech_eval.boxes import Array, Floats, Ints
from caltech_eval.engine.curves import defined_mean, ratio
from caltech_eval.errors import InputError

MAX_CLASSES = 22_000  # ImageNet-21k fits; the matrix then takes 3.9 GB
_SAMPLES_AT_ONCE = 1 << 18  # few enough to stay in the processor's cache
_MOST_WAITING = 1 << 20
_MAX_CLASSES_IN_16_BITS = 255


class Confusion:
    """Rows are true classes and columns are predicted ones.

    Without a number of classes, it grows to fit the labels.
    """

    def __init__(self, classes: int | None = None, ignore: int | None = None) -> None:
        self.classes = classes
        self.ignore = ignore
        self.reset()

    def reset(self) -> None:
        """Forget all that was counted."""
        self._counts: Ints = np.zeros((0, 0), dtype=np.int64)
        self._size = 0
        # With many classes, a batch is far smaller than the matrix. Its pairs wait here.
        self._waiting: list[Ints] = []
        self._waiting_count = 0
        self._grow(self.classes or 0)

    def _grow(self, size: int) -> None:
        if self.classes and size > self.classes:
            raise InputError(f"The label {size - 1} is beyond the last class, {self.classes - 1}.")
        if size > MAX_CLASSES:
            raise InputError(f"{size:,} classes are past a matrix's limit of {MAX_CLASSES:,}.")
        self._size = max(self._size, size)

    @property
    def counts(self) -> Ints:
        return self._up_to_date()

    def _up_to_date(self) -> Ints:
        old_size = len(self._counts)
        if self._size > old_size:
            counts = np.zeros((self._size, self._size), dtype=np.int64)
            counts[:old_size, :old_size] = self._counts
            self._counts = counts
        for truth, predicted in self._waiting:
            np.add.at(self._counts.reshape(-1), truth * self._size + predicted, 1)
        self._waiting = []
        self._waiting_count = 0
        return self._counts

    def add(self, truth: Array, predicted: Array) -> None:
        """Count pairs of whole numbers. Nothing is counted if any is out of range."""
        truth = truth.ravel()
        predicted = predicted.ravel()
        ignored = 0
        if self.ignore is not None:
            is_kept = truth != self.ignore
            ignored = len(truth) - int(np.count_nonzero(is_kept))
        if ignored:
            # To count them as (0, 0) and take them off again is faster than to pick out the rest.
            truth = truth * is_kept
            predicted = predicted * is_kept
        if not len(truth):
            return
        least = min(truth.min(), predicted.min())
        if least < 0:
            raise InputError(f"The label {least} is negative. Classes are numbered from 0.")
        self._grow(int(max(truth.max(), predicted.max())) + 1)
        for start in range(0, len(truth), _SAMPLES_AT_ONCE):
            stop = start + _SAMPLES_AT_ONCE
            self._count(truth[start:stop], predicted[start:stop])
        if ignored:
            if not len(self._counts):
                self._counts = np.zeros((1, 1), dtype=np.int64)
            self._counts[0, 0] -= ignored

    def _count(self, truth: Array, predicted: Array) -> None:
        size = self._size
        if size * size > len(truth):
            self._waiting.append(np.array([truth, predicted], dtype=np.int64))
            self._waiting_count += len(truth)
            if self._waiting_count > _MOST_WAITING:
                self._up_to_date()
            return
        dtype = np.uint16 if size <= _MAX_CLASSES_IN_16_BITS else np.int64
        cell = truth.astype(dtype) * size + predicted.astype(dtype)
        self.counts[:] += np.bincount(cell, minlength=size * size).reshape(size, size)

    def merge(self, *others: Self) -> Self:
        """Add what other matrices have counted."""
        for other in others:
            if (other.classes, other.ignore) != (self.classes, self.ignore):
                raise InputError("Only matrices with the same classes and ignore can be merged.")
            size = len(other.counts)
            self._grow(size)
            self.counts[:size, :size] += other.counts
        return self


def class_measures(counts: Ints) -> dict[str, Floats]:
    right = np.diagonal(counts)
    actual = counts.sum(axis=1)
    predicted = counts.sum(axis=0)
    return {
        "true_positives": right,
        "false_positives": predicted - right,
        "false_negatives": actual - right,
        "true_negatives": actual.sum() - actual - predicted + right,
        "precision": ratio(right, predicted),
        "recall": ratio(right, actual),
        "f1": ratio(2 * right, actual + predicted),
        "iou": ratio(right, actual + predicted - right),
    }


def overall_measures(classes: dict[str, Floats]) -> dict[str, float]:
    """From what `class_measures` gives."""
    right = classes["true_positives"].astype(float)
    actual = right + classes["false_negatives"]
    predicted = right + classes["false_positives"]
    total = actual.sum()
    accuracy = float(ratio(right.sum(), total))
    by_chance = float(ratio(predicted @ actual, total**2))
    measures = {
        "overall_accuracy": accuracy,
        "kappa": float(ratio(accuracy - by_chance, 1 - by_chance)),
    }
    for name in ("precision", "recall", "f1", "iou"):
        measures[f"mean_{name}"] = defined_mean(classes[name])
    return measures
