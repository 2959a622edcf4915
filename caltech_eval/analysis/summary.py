"""A result's figures without its boxes, so that hundreds can be kept for one table."""

from dataclasses import dataclass, field
from typing import Any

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


def summarise(result: Result) -> Summary:
    return Summary(
        detector=result.detector,
        protocol=result.protocol,
        subset=result.subset,
        signature=result.signature,
        annotations=result.annotations,
        metrics=result.metrics,
        per_class=result.per_class,
        counts=result.counts._asdict(),
        notes=result.notes,
    )
