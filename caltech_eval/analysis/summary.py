"""A result's scores without its boxes, so that hundreds can be kept for one table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import isnan
from typing import Any, Self

from caltech_eval.analysis.bootstrap import Interval
from caltech_eval.analysis.operating_points import OperatingPoint, Wanted
from caltech_eval.engine.curves import Curves
from caltech_eval.published.rivals import Kind, Rival
from caltech_eval.scoring.metrics import AVERAGE_PRECISION
from caltech_eval.scoring.result import Result

_NO_POINTS = Wanted()


@dataclass(frozen=True)
class RivalFacts:
    kind: Kind
    decimals: dict[str, int]  # of each metric that a paper printed
    on_either_version: bool  # of Caltech's new annotations
    from_third_party: bool  # the file of detections is not its authors'
    marks: str


@dataclass(frozen=True, kw_only=True)
class Summary:
    """One entry of the JSON output."""

    detector: str
    protocol: str
    subset: str
    title: str  # the subset, with whatever was changed in it
    signature: str
    annotations: str | None
    metrics: dict[str, float]
    definitions: dict[str, str] = field(default_factory=dict)  # of the metrics, in words
    per_class: dict[str, dict[str, Any]] = field(default_factory=dict)
    counts: dict[str, int]
    operating_points: dict[str, OperatingPoint] = field(default_factory=dict)  # of all classes
    notes: tuple[str, ...] = ()
    baseline: bool = False
    rival: RivalFacts | None = None  # of a baseline
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)

    def with_interval(self, metric: str, found: Interval) -> Self:
        notes = (*self.notes, str(found.resampling))
        return replace(self, intervals={metric: found.interval}, notes=notes)


def summarise(result: Result, wanted: Wanted = _NO_POINTS) -> Summary:
    more: dict[str, list[Any]] = {"counted": result.outcomes.counted_per_class.tolist()}
    joint = {}
    if wanted != _NO_POINTS:
        more |= wanted.points(result.outcomes.curves)
        joint = wanted.points(Curves.alone(result.joint_curve))
    per_class: dict[str, dict[str, Any]] = dict(result.per_class)
    for key, column in more.items():
        for values, value in zip(per_class.values(), column, strict=True):
            values[key] = value
    metrics = result.metrics
    return Summary(
        detector=result.detector,
        protocol=result.protocol,
        subset=result.subset,
        title=result.title,
        signature=result.signature,
        annotations=result.annotations,
        metrics=metrics,
        definitions={key: result.meaning(key) for key in metrics},
        per_class=per_class,
        counts=result.counts._asdict(),
        operating_points={key: point for key, (point,) in joint.items()},
        notes=result.notes,
    )


def summarise_rival(rival: Rival, beside: Result) -> Summary:
    """Only one that was scored from its boxes has a signature and counts."""
    baseline = rival.baseline
    return Summary(
        detector=str(rival.name),
        protocol=beside.protocol,
        subset=beside.subset,
        title=beside.subset,
        signature=baseline.signature if baseline else "",
        annotations=beside.annotations if baseline else None,
        metrics=rival.metrics,
        counts=baseline.counts if baseline else {},
        notes=(rival.source,),
        baseline=True,
        rival=RivalFacts(
            kind=rival.kind,
            decimals=rival.decimals,
            on_either_version=rival.on_either_version,
            from_third_party=bool(baseline and baseline.origin),
            marks=rival.marks,
        ),
    )


def with_classes_won(summaries: Sequence[Summary]) -> list[Summary]:
    """ILSVRC ranks entries by the classes in which each has the best AP. A tie counts for both."""
    best: dict[str, float] = {}
    for summary in summaries:
        for name, value in _class_precisions(summary).items():
            best[name] = max(value, best.get(name, value))
    ranked = []
    for summary in summaries:
        won = sum(value == best[name] for name, value in _class_precisions(summary).items())
        ranked.append(replace(summary, counts=summary.counts | {"classes_won": won}))
    return ranked


def _class_precisions(summary: Summary) -> dict[str, float]:
    values = {name: own[AVERAGE_PRECISION.key] for name, own in summary.per_class.items()}
    return {name: value for name, value in values.items() if not isnan(value)}
