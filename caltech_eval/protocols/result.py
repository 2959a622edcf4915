"""One detector under one protocol and subset: every box's outcome, and all that derives from it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth
from caltech_eval.engine.curves import Curve, defined_mean
from caltech_eval.engine.matching import Kind
from caltech_eval.engine.outcomes import HIT, IGNORED, MISS, Outcomes
from caltech_eval.engine.ranking import stable_order
from caltech_eval.errors import InputError
from caltech_eval.protocols import metrics
from caltech_eval.protocols.editions import EDITIONS
from caltech_eval.protocols.rules import Metric, Protocol, Rules, Settings
from caltech_eval.version import __version__


class Counts(NamedTuple):
    images: int
    counted: int
    ignored: int
    true_positives: int
    false_positives: int
    ignored_detections: int


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    detector: str
    definition: Protocol
    subset: str
    rules: Rules
    changes: Settings  # the settings that differ from the protocol's own
    outcomes: Outcomes
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Result {self.detector} {self.protocol} {self.subset}: {self.metric().heading} {self.value():.2%}>"

    @property
    def protocol(self) -> str:
        return self.definition.name

    @property
    def truth(self) -> GroundTruth:
        """The annotations that played, as the matcher saw them. `outcomes.truth_outcome` has a value for each."""
        return self.outcomes.scene.truth

    @property
    def detections(self) -> Detections:
        """The detections that played, as the matcher saw them. `outcomes.detection_outcome` has a value for each."""
        return self.outcomes.scene.detections

    def metric(self, name: str | None = None) -> Metric:
        return self.definition.metric(name)

    def shown_metrics(self, lead: str | None = None) -> list[Metric]:
        first = self.metric(lead)
        return [first, *(metric for metric in self.definition.metrics if metric.shown and metric is not first)]

    def class_values(self, name: str | None = None) -> Floats:
        metric = self.metric(name)
        if metric.of_classes is None:
            return np.full(len(self.truth.classes), np.nan)
        return self.outcomes.remember(metric.of_classes, self.rules)

    def value(self, name: str | None = None) -> float:
        """One metric, as a fraction. NaN where it is undefined."""
        overall = self.metric(name).overall
        return self.outcomes.remember(overall, self.rules) if overall else defined_mean(self.class_values(name))

    @property
    def metrics(self) -> dict[str, float]:
        return {metric.key: self.value(metric.key) for metric in self.definition.metrics}

    @property
    def per_class(self) -> dict[str, dict[str, float]]:
        columns = {m.key: self.class_values(m.key).tolist() for m in self.definition.metrics if m.of_classes}
        return {name: {key: columns[key][label] for key in columns} for label, name in enumerate(self.truth.classes)}

    @property
    def log_average_miss_rate(self) -> float:
        return self.value(metrics.MISS_RATE.key)

    @property
    def average_precision(self) -> float:
        return self.value(metrics.AVERAGE_PRECISION.key)

    @property
    def reference_miss_rates(self) -> Floats:
        """The nine miss rates behind the average; a row per class where there are several."""
        return metrics.miss_rates(self.outcomes, self.rules).squeeze()

    @cached_property
    def curves(self) -> dict[str, Curve]:
        return {name: self.outcomes.curve(label) for label, name in enumerate(self.truth.classes)}

    @property
    def curve(self) -> Curve:
        if len(self.curves) > 1:
            raise InputError(f"This result has {len(self.curves)} classes. Take one from .curves by its name.")
        return next(iter(self.curves.values()))

    @cached_property
    def counts(self) -> Counts:
        counted = int(self.outcomes.hits()[0].counted.sum())
        tally = [int(np.count_nonzero(self.outcomes.detection_outcome == kind)) for kind in (HIT, MISS, IGNORED)]
        return Counts(len(self.truth.images), counted, len(self.truth) - counted, *tally)

    @cached_property
    def fingerprint(self) -> str:
        """Of the scored ground truth. File formats and names do not enter it."""
        truth, kinds = self.truth, self.outcomes.scene.kinds[0].astype(np.int64)
        rows = np.column_stack([truth.image, truth.label, kinds != Kind.COUNTED, truth.xywh + 0.0])
        ordered = rows[stable_order(truth.image, truth.label, np.minimum(kinds, 1))].astype("<f8")
        return hashlib.sha256(f"{len(truth.images)}:".encode() + ordered.tobytes()).hexdigest()[:12]

    @property
    def annotations(self) -> str | None:
        """Which published version of a benchmark's annotations this is, if it is a known one."""
        return EDITIONS.get(self.fingerprint)

    @property
    def signature(self) -> str:
        settings = [f"{name}={spell(value)}" for name, value in self.changes.items()]
        scored = [f"truth={self.fingerprint}", f"images={self.counts.images}", f"counted={self.counts.counted}"]
        return "|".join([self.protocol, self.subset, *settings, *scored, f"caltech-eval={__version__}"])


def spell(value: object) -> str:
    """A setting as `--set` takes it."""
    if isinstance(value, tuple | list):
        return ",".join(map(spell, value)) + ("," if len(value) < 2 else "")
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
