"""What a plot shows: named lines, each with its score."""

from collections.abc import Iterator, Sequence
from math import inf, isnan
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import Curve
from caltech_eval.errors import InputError
from caltech_eval.messages import option
from caltech_eval.published.rivals import EITHER_VERSION_MARK, MARKS, Rival
from caltech_eval.scoring.metrics import COCO_LEVELS
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import Result

if TYPE_CHECKING:
    from caltech_eval.labels.confusion import ConfusionResult

Axes = Literal["fppi", "fppw", "precision-recall", "roc"]
Emphasis = Literal["main", "baseline", "background"]  # a line in the background has no name
_MOST_NAMED_CLASSES = 12


class Line(NamedTuple):
    name: str
    value: float
    x: Floats
    y: Floats
    emphasis: Emphasis = "main"
    decimals: int | None = None  # all that are known of a score from a paper


class Panel(NamedTuple):
    title: str
    lines: list[Line]
    axes: Axes
    legend_title: str = ""

    @property
    def higher_is_better(self) -> bool:
        return self.axes in ("precision-recall", "roc")


def panel(
    results: Sequence[Result],
    precision_recall: bool = False,
    metric: str | None = None,
    rivals: Sequence[Rival] = (),
) -> Panel:
    """Miss rate against FPPI if the metric is a miss rate, and else precision against recall."""
    if not results:
        raise InputError("There is no result to plot.")
    first = results[0]
    chosen = plotted_metric(first, precision_recall, metric)
    lines = []
    for result in results:
        own = list(_lines_of(result, chosen, is_alone=len(results) == 1))
        if result.title != first.title:
            own = [line._replace(name=f"{line.name}, {result.title}") for line in own]
        lines += own
    lines += [_rival_line(rival, chosen) for rival in rivals]
    title = first.title
    if list(first.definition.subsets) == ["all"]:
        title = first.protocol + title.removeprefix("all")
    axes: Axes = "fppi" if chosen.lower_is_better else "precision-recall"
    legend_title = [chosen.heading]
    if any(rival.kind == "traced" for rival in rivals):
        legend_title.append(f"{MARKS['traced']} traced from a paper")
    if any(rival.on_either_version for rival in rivals):
        legend_title.append(f"{EITHER_VERSION_MARK} annotations' version unknown")
    return Panel(title, lines, axes, "\n".join(legend_title))


def _rival_line(rival: Rival, metric: Metric) -> Line:
    value = rival.metrics[metric.key]
    if rival.baseline is not None:
        return _line(str(rival.name), value, rival.baseline.curve, metric, "baseline")
    assert rival.traced_curve is not None
    marks = MARKS[rival.kind] + EITHER_VERSION_MARK * rival.on_either_version
    decimals = rival.decimals[metric.key]
    return Line(f"{rival.name} {marks}", value, *rival.traced_curve, "baseline", decimals)


def plotted_metric(result: Result, precision_recall: bool, metric: str | None) -> Metric:
    keys = [one.key for one in result.definition.metrics]
    if precision_recall and not metric:
        metric = next((key for key in keys if key.endswith("_precision")), None)
        if metric is None:
            raise InputError(
                f"The protocol {result.protocol} has no score of precision. "
                f"Use {option('protocol', 'generic')}."
            )
    chosen = result.metric(metric)
    if precision_recall and chosen.lower_is_better:
        raise InputError(f"{chosen.heading} is a miss rate, and no score of precision and recall.")
    if "AP50" in keys:  # COCO's curves are those of its first IoU threshold
        return result.metric("AP50" if result.outcomes.threshold_count > 1 else "AP")
    return chosen


def _lines_of(result: Result, metric: Metric, is_alone: bool) -> Iterator[Line]:
    if len(result.curves) == 1:
        yield _line(result.detector, result.value(metric.key), result.curve, metric, "main")
        return
    values = dict(zip(result.curves, result.class_values(metric.key).tolist(), strict=True))
    classes = [name for name, curve in result.curves.items() if curve.counted]
    emphasis: Emphasis = "main"
    if classes and not metric.lower_is_better:
        precisions = summaries.best_precisions(result.outcomes.true_positives(), COCO_LEVELS)
        mean = np.nanmean(precisions, axis=0)
        yield Line(f"{result.detector}, all classes", result.value(metric.key), COCO_LEVELS, mean)
        if not is_alone:
            return
        emphasis = "background" if len(classes) > _MOST_NAMED_CLASSES else "baseline"
    for name in classes:
        label = name if is_alone else f"{result.detector}: {name}"
        yield _line(label, values[name], result.curves[name], metric, emphasis)


def _line(name: str, value: float, curve: Curve, metric: Metric, emphasis: Emphasis) -> Line:
    if metric.lower_is_better:
        corners = curve if emphasis == "baseline" else curve.corners()
        return Line(name, value, corners.fppi, corners.miss_rate, emphasis)
    # A run of false positives is a straight drop, so its two ends are enough.
    is_true = np.diff(curve.true_positives, prepend=0).astype(bool)
    next_is_true = np.append(is_true[1:], True)
    turns = curve.take(is_true | next_is_true)
    return Line(name, value, turns.recall, turns.precision, emphasis)


def classifier_panels(result: "ConfusionResult") -> list[Panel]:
    """ROC and precision-recall curves and, for two classes, miss rate against FPPW."""
    if not result.curves:
        raise InputError("Curves need scores, and the predictions are labels.")
    names = [name for name, curve in result.curves.items() if curve.counted]
    if result.positive:
        names = [result.positive]
    emphasis: Emphasis = "background" if len(names) > _MOST_NAMED_CLASSES else "main"
    roc = []
    precision = []
    for name in names:
        curve = result.curves[name]
        values = result.per_class[name]
        roc.append(Line(name, values["roc_auc"], curve.fppi, curve.recall, emphasis))
        average = values["average_precision"]
        precision.append(Line(name, average, curve.recall, curve.precision, emphasis))
    mean_area = result.metrics["mean_roc_auc"]
    mean_ap = result.metrics["mean_average_precision"]
    panels = [
        Panel(f"ROC, mean area {mean_area:.2%}", roc, "roc", "area"),
        Panel(f"Precision and recall, mAP {mean_ap:.2%}", precision, "precision-recall", "AP"),
    ]
    if result.positive:
        curve = result.curves[result.positive]
        miss_rate = result.metrics["miss_rate_at_1e-4_fppw"]
        line = Line(result.positive, miss_rate, curve.fppi, curve.miss_rate)
        panels.insert(0, Panel("Per window", [line], "fppw", "miss rate at 1e-4"))
    return panels


def best_first(lines: Sequence[Line], higher_is_better: bool) -> list[Line]:
    def badness(line: Line) -> float:
        if isnan(line.value):
            return inf
        return -line.value if higher_is_better else line.value

    return sorted(lines, key=badness)
