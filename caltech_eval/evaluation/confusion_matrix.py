"""The result of classification and of segmentation, and a matrix that a training loop can fill."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import Any, Self

from caltech_eval.boxes import ClassList, Decision, Ints
from caltech_eval.engine.confusion import Confusion, class_measures, overall_measures
from caltech_eval.engine.curves import Curve
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.tensors import whole_numbers
from caltech_eval.messages import listed
from caltech_eval.notebook import data_frame, html_table
from caltech_eval.version import __version__

_FINGERPRINT_DIGITS = 12


@dataclass(frozen=True, eq=False)
class ConfusionResult:
    """A confusion matrix and the scores that follow from it.

    Attributes
    ----------
    matrix : array of int
        A row for each true class, and a column for each predicted class.
    classes : list of str
        The names of the rows and columns.
    metrics : dict of str to float
        The overall scores, as fractions. The first is the headline. NaN means undefined.
    per_class : dict of str to dict
        Each class's counts, precision, recall, F1 and IoU.
    notes : tuple of str
        What qualifies the scores.
    protocol : str
        The protocol's name, with any changed settings.
    curves : dict of str to Curve
        Each class against the rest, if the predictions were scores.
    positive : str or None
        Of two classes, the one that is being detected.
    decisions : tuple
        How the input was read. Each has a `value`, a `reason`, and the `option` that changes it.

    Examples
    --------
    >>> scored = ce.classify(["cat", "dog", "dog"], ["cat", "dog", "cat"])
    >>> scored.matrix.tolist()
    [[1, 0], [1, 1]]
    >>> scored.per_class["dog"]["recall"]
    0.5
    """

    matrix: Ints
    classes: Sequence[str]
    metrics: dict[str, float]
    per_class: dict[str, dict[str, Any]]
    notes: tuple[str, ...] = ()
    protocol: str = "confusion"
    curves: Mapping[str, Curve] = field(default_factory=dict)
    positive: str | None = None
    decisions: tuple[Decision, ...] = ()

    @classmethod
    def of(
        cls,
        matrix: Ints,
        classes: Sequence[str],
        protocol: str = "confusion",
        notes: Sequence[str] = (),
    ) -> Self:
        """The result for a matrix of counts."""
        titles = list(ClassList.indexed(classes).titles)  # ImageNet has two classes called crane
        measures = class_measures(matrix)
        columns = {key: values.tolist() for key, values in measures.items()}
        per_class = {}
        undefined = []
        for number, title in enumerate(titles):
            values = {key: column[number] for key, column in columns.items()}
            per_class[title] = values
            if isnan(values["precision"]) or isnan(values["recall"]):
                undefined.append(title)
        notes = list(notes)
        if undefined:
            notes.append(
                f"Never true or never predicted: {listed(undefined)}. "
                "Undefined values are left out of the means."
            )
        return cls(matrix, titles, overall_measures(measures), per_class, tuple(notes), protocol)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each class."""
        rows = self.per_class.values()
        columns = {key: [row[key] for row in rows] for key in next(iter(rows), ())}
        return data_frame({"class": list(self.per_class), **columns})

    def _repr_html_(self) -> str:
        keys = ("precision", "recall", "f1", "iou")
        rows = [("mean", {key: self.metrics[f"mean_{key}"] for key in keys})]
        rows += self.per_class.items()
        caption = f"{self.protocol}: accuracy {self.metrics['overall_accuracy']:.2%}"
        return html_table(caption, rows, [*self.notes, f"Signature: {self.signature}"])

    @property
    def signature(self) -> str:
        """The protocol, a fingerprint of the true classes' sizes, and the version."""
        totals = self.matrix.sum(axis=1)
        digest = hashlib.sha256(totals[totals > 0].astype("<i8").tobytes()).hexdigest()
        return (
            f"{self.protocol}|truth={digest[:_FINGERPRINT_DIGITS]}|counted={totals.sum()}"
            f"|caltech-eval={__version__}"
        )


class ConfusionMatrix(Confusion):
    """Counts class numbers over any number of batches or tiles.

    Parameters
    ----------
    classes : int or list of str, optional
        The number of classes, or their names. Without it, the matrix grows to fit the labels.
    ignore : int, optional
        Where the true label is this number, nothing is counted.

    Examples
    --------
    >>> matrix = ce.ConfusionMatrix(["road", "car"], ignore=255)
    >>> matrix.update([[0, 1], [1, 255]], [[0, 1], [0, 1]])
    >>> matrix.compute().metrics["mean_iou"]
    0.5
    """

    def __init__(
        self, classes: int | Sequence[str] | None = None, ignore: int | None = None
    ) -> None:
        self.names: list[str] = []
        if isinstance(classes, str):
            raise InputError("classes= must be a number or a list of names, not one string.")
        if isinstance(classes, Collection):
            self.names = [str(name) for name in classes]
            classes = len(self.names)
        super().__init__(classes, ignore)

    def update(self, truth: Any, predicted: Any) -> None:
        """Count two arrays or tensors of class numbers, which have the same shape."""
        truth = whole_numbers(truth, "Labels")
        predicted = whole_numbers(predicted, "Predictions")
        if truth.shape != predicted.shape:
            raise InputError(
                f"The labels have the shape {truth.shape}, and the predictions {predicted.shape}."
            )
        self.add(truth, predicted)

    def compute(self) -> ConfusionResult:
        """The scores of all that was counted so far."""
        names = self.names or [str(label) for label in range(len(self.counts))]
        return ConfusionResult.of(self.counts.copy(), names)
