"""The result of classification and of segmentation, and the matrix that a training loop can fill."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from caltech_eval.boxes import Ints
from caltech_eval.engine.confusion import Confusion, class_figures, overall_figures
from caltech_eval.engine.curves import Curve
from caltech_eval.errors import InputError, listed
from caltech_eval.formats.arrays import whole_numbers
from caltech_eval.version import __version__


@dataclass(frozen=True, eq=False)
class ConfusionResult:
    matrix: Ints  # rows are truth
    classes: Sequence[str]
    metrics: dict[str, float]  # the first is the headline
    per_class: dict[str, dict[str, Any]]
    notes: tuple[str, ...] = ()
    protocol: str = "confusion"
    curves: Mapping[str, Curve] = field(default_factory=dict)  # of each class against the rest, given scores

    positive: str | None = None  # of two classes, the one that is being detected

    @classmethod
    def of(
        cls, matrix: Ints, classes: Sequence[str], protocol: str = "confusion", notes: Sequence[str] = ()
    ) -> "ConfusionResult":
        uses = Counter(classes)  # ImageNet has two classes called crane
        classes = [f"{name} ({at})" if uses[name] > 1 else name for at, name in enumerate(classes)]
        columns = {key: values.tolist() for key, values in class_figures(matrix).items()}
        per_class = {name: {key: columns[key][at] for key in columns} for at, name in enumerate(classes)}
        if undefined := [name for name, own in per_class.items() if np.isnan(own["precision"] + own["recall"])]:
            notes = [
                *notes,
                f"Never true or never predicted: {listed(undefined)}. Undefined values are left out of the means.",
            ]
        return cls(matrix, classes, overall_figures(matrix), per_class, tuple(notes), protocol)

    @property
    def signature(self) -> str:
        """The fingerprint is of the number of samples in each true class."""
        totals = self.matrix.sum(axis=1)
        fingerprint = hashlib.sha256(totals[totals > 0].astype("<i8").tobytes()).hexdigest()[:12]
        return f"{self.protocol}|truth={fingerprint}|counted={totals.sum()}|caltech-eval={__version__}"


class ConfusionMatrix(Confusion):
    """Accumulates class numbers over batches or tiles. `classes` is their number or their names, if known."""

    def __init__(self, classes: int | Sequence[str] | None = None, ignore: int | None = None) -> None:
        self.names: list[str] = list(map(str, classes)) if isinstance(classes, Collection) else []
        super().__init__(len(classes) if isinstance(classes, Collection) else classes, ignore)

    def update(self, truth: Any, predicted: Any) -> None:
        """Arrays or tensors of the same shape. Where the truth is the ignore label, nothing is counted."""
        truth, predicted = whole_numbers(truth, "Labels"), whole_numbers(predicted, "Predictions")
        if truth.shape != predicted.shape:
            raise InputError(f"The labels have the shape {truth.shape}, and the predictions {predicted.shape}.")
        self.add(truth, predicted)

    def compute(self) -> ConfusionResult:
        return ConfusionResult.of(self.counts.copy(), self.names or [str(label) for label in range(len(self.counts))])
