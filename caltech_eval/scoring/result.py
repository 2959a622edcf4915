"""One detector under one protocol and subset: every box's outcome, and all that follows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any, Literal, NamedTuple, Self, Unpack, get_args

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth
from caltech_eval.engine.curves import Curve, defined_mean
from caltech_eval.engine.detection_confusion import DetectionConfusion, NamedMatrix
from caltech_eval.engine.operating_points import (
    Criterion,
    OperatingPoint,
    PointKeywords,
    criteria_of,
    only_criterion,
    reaches,
)
from caltech_eval.engine.outcomes import IGNORED, MATCHED, UNMATCHED, Outcomes
from caltech_eval.errors import InputError
from caltech_eval.messages import choose, spell
from caltech_eval.notebook import data_frame, html_table
from caltech_eval.scoring import fingerprints, metrics
from caltech_eval.scoring.box_table import BoxTable, LoadedBoxes
from caltech_eval.scoring.protocol import Metric, Protocol
from caltech_eval.scoring.rules import Rules, Settings
from caltech_eval.version import __version__

_MOST_IN_MATRIX = 2000  # classes
# These say how to read one detector, or which class to show. They leave the subset as it is.
DETECTOR_SETTINGS = ("height_factor", "only_class")

FrameKind = Literal["result", "class", "image", "box", "confusion"]


class Counts(NamedTuple):
    images: int
    counted: int
    ignored: int
    true_positives: int
    false_positives: int
    ignored_detections: int


class Slices(list["Result"]):
    def _repr_html_(self) -> str:
        if not self:
            return "There are no slices."
        shown = self[0].shown_metrics()
        rows = [(one.part, {metric.heading: one.value(metric) for metric in shown}) for one in self]
        return html_table(self[0].detector, rows, ())


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `evaluate` gives. Scores are fractions, and NaN where they are undefined.

    A notebook shows it as a table, and `to_frame` gives data frames.

    Attributes
    ----------
    log_average_miss_rate, average_precision : float
        Where the protocol has them. `value` gives any metric by its name.
    metrics : dict
        Every metric of the protocol. The first is the headline.
    per_class : dict
        The same for each class.
    counts : Counts
        Images, counted and ignored boxes, true and false positives, and ignored detections.
    curve, curves : Curve, and dict of Curve
        For the only class, or for each class.
    joint_curve : Curve
        All the classes on one curve, as under one score threshold.
    operating_point : OperatingPoint
        The threshold on that curve, and its counts, if one was given to `evaluate` or to `at`.
    slices : list of Result
        One for each value or range, if `evaluate` was given `by`. Each names its own in `slice`.
    reference_miss_rates : ndarray
        The nine miss rates behind the log-average.
    signature : str
        The protocol, the subset, any changed setting, and `fingerprint`. Cite it with the score.
    fingerprint : str
        A digest of the scored ground truth.
    annotations : str or None
        Which published version of a benchmark's annotations that is.
    notes : tuple of str
        What must be said beside the score. `warnings` has those that are not routine.
    truth, detections : GroundTruth, Detections
        The boxes as the matcher saw them.
    outcomes
        Its `truth_outcome` and `detection_outcome` have a value for each of those boxes:
        1 if it is matched, 0 if it is a miss or a false positive, and -1 if it is ignored.

    Examples
    --------
    >>> result = ce.evaluate(truth, detections)
    >>> round(result.log_average_miss_rate, 4), result.counts.counted
    (0.1957, 464)
    """

    detector: str
    definition: Protocol
    subset: str
    rules: Rules
    changes: Settings  # how the rules differ from the built-in protocol's
    outcomes: Outcomes
    inputs: LoadedBoxes
    known_annotations: Mapping[str, str]  # by fingerprint
    notes: tuple[str, ...] = ()
    routine_notes: tuple[str, ...] = ()  # those of the notes that any sound run may have
    criteria: tuple[Criterion, ...] = ()  # the operating points that were asked for
    slice: Mapping[str, str] = field(default_factory=dict)  # its value of each attribute
    slices: Sequence["Result"] = ()

    def __repr__(self) -> str:
        score = f"{self.metric().heading} {self.value():.2%}"
        return f"<Result {self.detector} {self.protocol} {self.title}: {score}>"

    def _repr_html_(self) -> str:
        shown = self.shown_metrics()
        rows = [(self.detector, {metric.heading: self.value(metric.key) for metric in shown})]
        if len(self.truth.classes) > 1:
            for name, values in self.per_class.items():
                rows.append((name, {m.heading: values[m.key] for m in shown if m.key in values}))
        for one in self.slices:
            rows.append((one.part, {m.heading: one.value(m) for m in shown}))
        notes = [*self.notes, f"Signature: {self.signature}"]
        return html_table(f"{self.protocol}, {self.title}", rows, notes)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(note for note in self.notes if note not in self.routine_notes)

    @property
    def protocol(self) -> str:
        return self.definition.name

    @property
    def title(self) -> str:
        """The subset's name, with whatever was changed in it."""
        return self.with_changes(self.subset)

    @property
    def heading(self) -> str:
        """The title for tables and plots, where "All" might be taken for another subset."""
        return self.with_changes(self.definition.heading(self.subset))

    def with_changes(self, name: str) -> str:
        return f"{name} ({self.stated_changes})" if self.stated_changes else name

    @property
    def stated_changes(self) -> str:
        """The changed settings that make it another subset, as a title gives them."""
        unsaid = (*DETECTOR_SETTINGS, *self.definition.always_stated)
        stated = {name: value for name, value in self.changes.items() if name not in unsaid}
        settings = [f"{name}={spell(value)}" for name, value in stated.items() if name != "where"]
        return ", ".join(filter(None, [stated.get("where"), *settings]))

    @property
    def part(self) -> str:
        """Its subset and its slice, which the results of all detectors have in common."""
        return ", ".join([self.subset, *(f"{name}={text}" for name, text in self.slice.items())])

    @property
    def with_slices(self) -> list["Result"]:
        """Itself, and then its slices."""
        parts = [
            replace(one, detector=self.detector, criteria=self.criteria) for one in self.slices
        ]
        return [replace(self, slices=()), *parts] if parts else [self]

    @property
    def truth(self) -> GroundTruth:
        return self.outcomes.truth

    @property
    def detections(self) -> Detections:
        return self.outcomes.detections

    def at(self, **point: Unpack[PointKeywords]) -> Self:
        """The same result at an operating point: `score`, `precision`, `fppi` or `best_f1`."""
        return replace(self, criteria=criteria_of(**point) or self.criteria)

    @property
    def operating_point(self) -> OperatingPoint:
        return only_criterion(self.criteria, "This").on(self.joint_curve)

    @property
    def threshold(self) -> float:
        """The lowest score that is kept. Without an operating point, every detection is."""
        return self.operating_point.score if self.criteria else -inf

    def metric(self, name: str | Metric | None = None) -> Metric:
        if isinstance(name, Metric):
            return name
        return metrics.find_metric(name, self.definition, self.criteria)

    def shown_metrics(self, lead: str | None = None) -> list[Metric]:
        first = self.metric(lead)
        others = [metric for metric in self.definition.metrics if metric is not first]
        return [first, *(metric for metric in others if metric.shown)]

    def meaning(self, name: str | Metric | None = None) -> str:
        """What a metric is, in words."""
        metric = self.metric(name)
        if callable(metric.meaning):
            return metric.meaning(self.rules)
        return metric.meaning or metric.key.replace("_", " ")

    def class_values(self, name: str | Metric | None = None) -> Floats:
        metric = self.metric(name)
        if metric.of_classes is None:
            return np.full(len(self.truth.classes), np.nan)
        return self.outcomes.remember(metric.of_classes, self.rules)

    def value(self, name: str | Metric | None = None) -> float:
        """A metric by its key or its heading, such as "MR-4" or "AP50", or else the headline.

        At an operating point, "precision", "recall", "F1" and "miss rate" are taken there.
        """
        overall = self.metric(name).overall
        if overall is not None:
            return self.outcomes.remember(overall, self.rules)
        return defined_mean(self.class_values(name))

    @property
    def metrics(self) -> dict[str, float]:
        return {metric.key: self.value(metric) for metric in self.definition.metrics}

    @property
    def _class_columns(self) -> dict[str, Floats]:
        of_classes = [metric for metric in self.definition.metrics if metric.of_classes]
        return {metric.key: self.class_values(metric) for metric in of_classes}

    @property
    def per_class(self) -> dict[str, dict[str, float]]:
        columns = {key: column.tolist() for key, column in self._class_columns.items()}
        return {
            name: {key: column[label] for key, column in columns.items()}
            for label, name in enumerate(self.truth.classes)
        }

    @property
    def log_average_miss_rate(self) -> float:
        return self.value(metrics.MISS_RATE.key)

    @property
    def average_precision(self) -> float:
        return self.value(metrics.AVERAGE_PRECISION.key)

    @property
    def reference_miss_rates(self) -> Floats:
        return metrics.miss_rates(self.outcomes, self.rules).squeeze()

    @cached_property
    def curves(self) -> dict[str, Curve]:
        curves = self.outcomes.curves
        return {name: curves.curve(label) for label, name in enumerate(self.truth.classes)}

    @property
    def joint_curve(self) -> Curve:
        return self.outcomes.joint_curve

    @property
    def curve(self) -> Curve:
        if len(self.curves) > 1:
            raise InputError(
                f"This result has {len(self.curves)} classes. Take one from .curves by its name."
            )
        return next(iter(self.curves.values()))

    @cached_property
    def counts(self) -> Counts:
        counted = int(self.outcomes.counted_per_class.sum())
        outcome = self.outcomes.detection_outcome
        return Counts(
            images=len(self.truth.images),
            counted=counted,
            ignored=len(self.truth) - counted,
            true_positives=int(np.count_nonzero(outcome == MATCHED)),
            false_positives=int(np.count_nonzero(outcome == UNMATCHED)),
            ignored_detections=int(np.count_nonzero(outcome == IGNORED)),
        )

    def box_table(self) -> BoxTable:
        return BoxTable(self.inputs, self.rules, self.outcomes, self.threshold)

    def confusion(self, threshold: float, most_classes: int = _MOST_IN_MATRIX) -> NamedMatrix:
        is_kept = self.outcomes.is_ranked & reaches(self.detections.score, threshold)
        return self._confusion.named_matrix(is_kept, most_classes)

    @cached_property
    def _confusion(self) -> DetectionConfusion:
        return DetectionConfusion.of(self.outcomes.given, self.rules.matching, self.rules.ties)

    def to_frame(
        self,
        by: FrameKind = "result",
        score: float | None = None,
        *,
        precision: float | None = None,
        fppi: float | None = None,
        best_f1: bool = False,
    ) -> Any:
        """A pandas data frame.

        Parameters
        ----------
        by : {"result", "class", "image", "box", "confusion"}
            What a row is. "box" and "image" give the tables of the command `errors`.
            "confusion" has a row for each true class and a column for each detected one.
        score, precision, fppi, best_f1 : optional
            For the last three, leave out the detections under this operating point.
        """
        kind = choose(by, get_args(FrameKind), "kind of row")
        criteria = criteria_of(score, precision, fppi, best_f1)
        at_point = replace(self, criteria=criteria) if criteria else self
        if kind == "box":
            return data_frame(at_point.box_table().by_box())
        if kind == "image":
            return data_frame(at_point.box_table().by_image())
        if kind == "confusion":
            matrix = self.confusion(at_point.threshold)
            return data_frame(dict(zip(matrix.columns, matrix.counts.T, strict=True)), matrix.rows)
        if criteria:
            raise InputError(f"{criteria[0].kind}= has no effect on the rows of a {kind}.")
        if kind == "result":
            rows = [one._row for one in self.with_slices]
            keys = dict.fromkeys([*rows[-1], *rows[0]])
            return data_frame({key: [row.get(key) for row in rows] for key in keys})
        whose = {"detector": self.detector, "protocol": self.protocol, "subset": self.title}
        classes = {"class": self.truth.classes, "counted": self.outcomes.counted_per_class}
        return data_frame({**whose, **classes, **self._class_columns})

    @property
    def _row(self) -> dict[str, Any]:
        whose = {"detector": self.detector, "protocol": self.protocol, "subset": self.title}
        values = {**self.metrics, **self.counts._asdict(), "signature": self.signature}
        return whose | {f"slice_{name}": text for name, text in self.slice.items()} | values

    @cached_property
    def fingerprint(self) -> str:
        return fingerprints.fingerprint(self.outcomes)

    @property
    def annotations(self) -> str | None:
        return self.known_annotations.get(self.fingerprint)

    @property
    def signature(self) -> str:
        parts = [self.protocol, self.subset]
        changes = (f"{name}={spell(value)}" for name, value in self.changes.items())
        parts += [change.replace("|", "%7C") for change in changes]  # a value is the user's text
        parts.append(f"truth={self.fingerprint}")
        if marks := fingerprints.marks(self.outcomes, self.rules.ignoring_roles()):
            parts.append(f"marks={marks}")
        parts += [f"images={self.counts.images}", f"counted={self.counts.counted}"]
        return "|".join([*parts, f"caltech-eval={__version__}"])
