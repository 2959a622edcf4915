"""What a plot shows: named lines, each with its figure."""

from collections.abc import Sequence
from math import isnan
from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.analysis.baselines import Baseline
from caltech_eval.boxes import Floats
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import Curve
from caltech_eval.errors import InputError
from caltech_eval.protocols.metrics import COCO_LEVELS
from caltech_eval.protocols.result import Result

Role = Literal["main", "baseline", "background"]
_MOST_NAMED_CLASSES = 12


class Line(NamedTuple):
    name: str
    value: float
    x: Floats
    y: Floats
    role: Role = "main"


class Panel(NamedTuple):
    title: str
    lines: list[Line]
    precision_recall: bool
    legend_title: str = ""


def _line(name: str, value: float, curve: Curve, precision_recall: bool, role: Role) -> Line:
    if not precision_recall:
        corners = curve if role == "baseline" else curve.corners()
        return Line(name, value, corners.fppi, corners.miss_rate, role)
    hit = np.diff(curve.true_positives, prepend=0).astype(bool)
    turns = curve.take(hit | np.append(hit[1:], True))  # a run of false positives is a straight drop
    return Line(name, value, turns.recall, turns.precision, role)


def panel(
    results: Sequence[Result],
    precision_recall: bool = False,
    metric: str | None = None,
    baselines: Sequence[Baseline] = (),
) -> Panel:
    """Miss rate against FPPI if the metric is a miss rate, and otherwise precision against recall."""
    first = results[0]
    if precision_recall and not metric:
        metric = next((m.key for m in first.definition.metrics if m.key.endswith("_precision")), None)
        if metric is None:
            raise InputError(f"The protocol {first.protocol} has no precision figure. Use --protocol generic.")
    chosen = first.metric(metric)
    if chosen.key == "average_precision" and "AP50" in (m.key for m in first.definition.metrics):
        chosen = first.metric("AP50")  # the curves are those of the first threshold
    precision_recall, lines = not chosen.lower_is_better, []
    for result in results:
        values = dict(zip(result.curves, result.class_values(chosen.key).tolist(), strict=True))
        if len(values) == 1:
            lines.append(_line(result.detector, result.value(chosen.key), result.curve, precision_recall, "main"))
            continue
        defined = {name: value for name, value in values.items() if result.curves[name].counted}
        if precision_recall and defined:
            mean = np.nanmean(summaries.best_precisions(result.outcomes.hits()[0], COCO_LEVELS), axis=0)
            lines.append(Line(f"{result.detector}, all classes", result.value(chosen.key), COCO_LEVELS, mean))
        if not precision_recall or len(results) == 1:
            crowded = len(defined) > _MOST_NAMED_CLASSES
            role: Role = "main" if not precision_recall else "background" if crowded else "baseline"
            for name, value in defined.items():
                label = name if len(results) == 1 else f"{result.detector}: {name}"
                lines.append(_line(label, value, result.curves[name], precision_recall, role))
    for baseline in baselines:
        lines.append(
            _line(baseline.detector, baseline.metrics[chosen.key], baseline.curve, precision_recall, "baseline")
        )
    title = first.protocol if first.subset == "all" and len(first.definition.subsets) == 1 else first.subset
    return Panel(title, lines, precision_recall, chosen.heading)


def worst_first(lines: Sequence[Line], precision_recall: bool) -> list[Line]:
    def badness(line: Line) -> float:
        return np.inf if isnan(line.value) else -line.value if precision_recall else line.value

    return sorted(lines, key=badness)[::-1]
