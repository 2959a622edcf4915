"""A result's scores without its boxes, so that hundreds can be kept for one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isnan
from typing import TYPE_CHECKING, Any, Self

from caltech_eval.engine.operating_points import BEST_F1, OperatingPoint
from caltech_eval.scoring.metrics import AVERAGE_PRECISION
from caltech_eval.scoring.result import Result

if TYPE_CHECKING:  # most runs have neither
    from caltech_eval.analysis.bootstrap import Interval
    from caltech_eval.published.baselines import Baseline

_BASELINE_KEYS = ("kind", "decimals", "on_either_version", "from_third_party", "marks")  # in JSON


@dataclass(frozen=True, kw_only=True)
class Summary:
    """One detector or baseline on one subset: an entry of the JSON output."""

    detector: str
    protocol: str
    subset: str
    slice: Mapping[str, str] = field(default_factory=dict)  # its value of each attribute
    part: str  # the subset and the slice
    title: str  # the subset, with whatever was changed in it
    heading: str  # the same, where no reader can take it for another subset
    signature: str
    annotations: str | None
    metrics: dict[str, float]
    definitions: dict[str, str] = field(default_factory=dict)  # of the metrics, in words
    per_class: dict[str, dict[str, Any]] = field(default_factory=dict)
    counts: dict[str, int]
    operating_points: dict[str, OperatingPoint] = field(default_factory=dict)  # of all classes
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # those of the notes that are not routine
    baseline: "Baseline | None" = None  # None for the user's own detector
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def row(self) -> tuple[str, bool]:
        """Its row in a table. The name is not enough: a user's detector may have a baseline's."""
        return self.detector, self.baseline is not None

    def with_interval(self, metric: str, interval: "Interval") -> Self:
        notes = (*self.notes, str(interval.resampling))
        return replace(self, intervals={metric: interval.interval}, notes=notes)

    def as_json(self) -> dict[str, Any]:
        entry = dict(vars(self))
        del entry["part"], entry["heading"]
        baseline = entry.pop("baseline")
        intervals = entry.pop("intervals")
        about = baseline and {key: getattr(baseline, key) for key in _BASELINE_KEYS}
        return entry | {"baseline": baseline is not None, "rival": about, "intervals": intervals}


def summarise(result: Result, lead: str | None = None, with_best_f1: bool = False) -> Summary:
    """`lead` may be a metric at the operating point, which the protocol's own do not include."""
    criteria = dict.fromkeys([*result.criteria, BEST_F1] if with_best_f1 else result.criteria)
    metrics = {metric.key: metric for metric in (*result.definition.metrics, result.metric(lead))}
    of_classes: dict[str, list[Any]] = {
        key: result.class_values(metric).tolist()
        for key, metric in metrics.items()
        if metric.of_classes
    }
    of_classes["counted"] = result.outcomes.counted_per_class.tolist()
    for criterion in criteria:
        of_classes[criterion.key] = criterion.on_each(result.outcomes.curves)
    per_class = {
        name: {key: column[label] for key, column in of_classes.items()}
        for label, name in enumerate(result.truth.classes)
    }
    return Summary(
        detector=result.detector,
        protocol=result.protocol,
        subset=result.subset,
        slice=result.slice,
        part=result.part,
        title=result.title,
        heading=result.heading,
        signature=result.signature,
        annotations=result.annotations,
        metrics={key: result.value(metric) for key, metric in metrics.items()},
        definitions={key: result.meaning(metric) for key, metric in metrics.items()},
        per_class=per_class,
        counts=result.counts._asdict(),
        operating_points={one.key: one.on(result.joint_curve) for one in criteria},
        notes=result.notes,
        warnings=result.warnings,
    )


def summarise_baseline(baseline: "Baseline", beside: Result) -> Summary:
    """Only one that was scored from its boxes has a signature and counts."""
    recomputed = baseline.recomputed
    return Summary(
        detector=str(baseline.name),
        protocol=beside.protocol,
        subset=beside.subset,
        part=beside.subset,
        title=beside.subset,
        heading=beside.definition.heading(beside.subset),
        signature=baseline.signature,
        annotations=beside.annotations if recomputed else None,
        metrics=baseline.metrics,
        counts=recomputed.counts if recomputed else {},
        notes=(baseline.source,),
        baseline=baseline,
    )


def with_classes_won(summaries: Sequence[Summary]) -> list[Summary]:
    """ILSVRC ranks entries by the classes in which each has the best AP. A tie counts for both."""
    best: dict[tuple[str, str], float] = {}
    for summary in summaries:
        for name, value in _class_precisions(summary).items():
            best[name] = max(value, best.get(name, value))
    ranked = []
    for summary in summaries:
        won = sum(value == best[name] for name, value in _class_precisions(summary).items())
        ranked.append(replace(summary, counts=summary.counts | {"classes_won": won}))
    return ranked


def _class_precisions(summary: Summary) -> dict[tuple[str, str], float]:
    values = {name: own[AVERAGE_PRECISION.key] for name, own in summary.per_class.items()}
    return {(summary.part, name): value for name, value in values.items() if not isnan(value)}
