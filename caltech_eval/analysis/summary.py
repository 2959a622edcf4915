"""A result's figures without its boxes, so that hundreds can be kept for one table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import isnan
from typing import Any

from caltech_eval.analysis.baselines import Baseline
from caltech_eval.analysis.bootstrap import Interval
from caltech_eval.analysis.operating_points import at_best_f1, at_score
from caltech_eval.protocols.editions import EDITIONS
from caltech_eval.protocols.result import Result


@dataclass(frozen=True, kw_only=True)
class Summary:
    """One entry of the JSON output."""

    detector: str
    protocol: str
    subset: str
    signature: str
    annotations: str | None
    metrics: dict[str, float]
    per_class: dict[str, dict[str, Any]]
    counts: dict[str, int]
    notes: tuple[str, ...] = ()
    baseline: bool = False
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)

    def with_interval(self, metric: str, found: Interval) -> "Summary":
        return replace(self, intervals={metric: found.interval}, notes=(*self.notes, str(found.resampling)))


def summarise(result: Result, best_f1: bool = False, score: float | None = None) -> Summary:
    per_class: dict[str, dict[str, Any]] = dict(result.per_class)
    for name, figures in per_class.items():
        if score is not None:
            figures["at_score"] = at_score(result.curves[name], score)
        if best_f1:
            figures["at_best_f1"] = at_best_f1(result.curves[name])
    return Summary(
        detector=result.detector,
        protocol=result.protocol,
        subset=result.subset,
        signature=result.signature,
        annotations=result.annotations,
        metrics=result.metrics,
        per_class=per_class,
        counts=result.counts._asdict(),
        notes=result.notes,
    )


def summarise_baseline(baseline: Baseline) -> Summary:
    shared = {
        name: getattr(baseline, name) for name in ("detector", "protocol", "subset", "signature", "metrics", "counts")
    }
    notes = (f"{baseline.detector} is by {baseline.authors}",)
    return Summary(**shared, annotations=EDITIONS.get(baseline.fingerprint), per_class={}, notes=notes, baseline=True)


def with_classes_won(summaries: Sequence[Summary]) -> list[Summary]:
    """ILSVRC ranked its entries by the classes in which each had the best AP. A tie is a win for both."""
    scores = [{name: figures["average_precision"] for name, figures in s.per_class.items()} for s in summaries]
    won = [
        sum(not isnan(ap) and all(ap >= other.get(name, 0) for other in scores) for name, ap in own.items())
        for own in scores
    ]
    return [replace(s, counts=s.counts | {"classes_won": count}) for s, count in zip(summaries, won, strict=True)]
