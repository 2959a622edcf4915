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
from caltech_eval.protocols.confusion import ConfusionResult
from caltech_eval.protocols.metrics import COCO_LEVELS
from caltech_eval.protocols.result import Result

Axes = Literal["fppi", "fppw", "precision-recall", "roc"]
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
    axes: Axes
    legend_title: str = ""

    @property
    def higher_is_better(self) -> bool:
        return self.axes in ("precision-recall", "roc")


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
    if not results:
        raise InputError("There is no result to plot.")
    first = results[0]
    if precision_recall and not metric:
        metric = next((m.key for m in first.definition.metrics if m.key.endswith("_precision")), None)
        if metric is None:
            raise InputError(f"The protocol {first.protocol} has no precision figure. Use --protocol generic.")
    chosen = first.metric(metric)
    if "AP50" in (m.key for m in first.definition.metrics):  # COCO's curves are those of its first threshold
        chosen = first.metric("AP50" if len(first.outcomes.scene.thresholds) > 1 else "AP")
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
    return Panel(title, lines, "precision-recall" if precision_recall else "fppi", chosen.heading)


def classifier_panels(result: ConfusionResult) -> list[Panel]:
    """ROC and precision-recall curves and, for a window classifier, miss rate against false positives per window."""
    if not result.curves:
        raise InputError("Curves need scores, and the predictions are labels.")
    names = [result.positive] if result.positive else [name for name, c in result.curves.items() if c.counted]
    role: Role = "background" if len(names) > _MOST_NAMED_CLASSES else "main"
    own = [(name, result.per_class[name], result.curves[name]) for name in names]
    roc = [Line(name, figures["roc_auc"], c.fppi, c.recall, role) for name, figures, c in own]
    precision = [Line(name, figures["average_precision"], c.recall, c.precision, role) for name, figures, c in own]
    panels = [
        Panel(f"ROC, mean area {result.metrics['mean_roc_auc']:.2%}", roc, "roc", "area"),
        Panel(
            f"Precision and recall, mAP {result.metrics['mean_average_precision']:.2%}",
            precision,
            "precision-recall",
            "AP",
        ),
    ]
    windows = [
        Line(name, result.metrics["miss_rate_at_1e-4_fppw"], c.fppi, c.miss_rate)
        for name, _, c in own
        if result.positive
    ]
    return [Panel("Per window", windows, "fppw", "miss rate at 1e-4"), *panels] if windows else panels


def worst_first(lines: Sequence[Line], higher_is_better: bool) -> list[Line]:
    def badness(line: Line) -> float:
        return np.inf if isnan(line.value) else -line.value if higher_is_better else line.value

    return sorted(lines, key=badness)[::-1]
