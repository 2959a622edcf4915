"""What a figure shows: which lines go into which panel."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from caltech_eval.analysis import plot_lines
from caltech_eval.analysis.plot_lines import PlotLine, RunCurves
from caltech_eval.boxes import Ints
from caltech_eval.errors import InputError
from caltech_eval.messages import option, setting
from caltech_eval.published.baselines import Baseline, find_baselines
from caltech_eval.published.marks import EITHER_VERSION_MARK, MARKS
from caltech_eval.scoring.metrics import MISS_RATE_4
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import Result

if TYPE_CHECKING:
    from caltech_eval.evaluation.confusion_matrix import ConfusionResult

Axes = Literal["fppi", "fppw", "precision-recall", "roc", "f1", "scatter"]
Detectors = Mapping[str, Sequence[RunCurves]]  # the runs of each, on one subset

_MOST_CLASS_LINES = 12  # in one panel
_MOST_CLASS_PANELS = 80
_LEAST_FPPI = 0.001
_LEAST_FPPI_OF_MR_4 = 0.0001


class Panel(NamedTuple):
    title: str
    lines: list[PlotLine]
    axes: Axes
    score_name: str = ""
    key: tuple[str, ...] = ()  # what the marks in the legend mean
    grid: str = ""  # the heading of the grid of small panels that this one belongs to
    least_fppi: float = _LEAST_FPPI  # the axis need not go further
    against: str = ""  # what the x of a scatter plot is; its lines are single points

    @property
    def legend_title(self) -> str:
        return "\n".join([self.score_name, *self.key])

    @property
    def lower_is_better(self) -> bool:
        return self.axes in ("fppi", "fppw")


class Subject(NamedTuple):
    """What to draw. By default, the curve behind the protocol's headline."""

    metric: str | None = None
    precision_recall: bool = False
    f1: bool = False
    per_class: bool | None = None  # a small panel for each class; by default, if they are many

    def metric_of(self, result: Result) -> Metric:
        if self.f1 and (self.precision_recall or self.per_class):
            raise InputError(f"{option('f1')} draws one curve for all classes. Give it alone.")
        keys = [one.key for one in result.definition.metrics]
        name = self.metric
        if self.precision_recall and not name:
            name = next((key for key in keys if key.endswith("_precision")), None)
            if name is None:
                raise InputError(
                    f"The protocol {result.protocol} has no score of precision. "
                    f"Use {option('protocol', 'generic')}."
                )
        chosen = result.metric(name)
        if self.precision_recall and chosen.lower_is_better:
            raise InputError(
                f"{chosen.heading} is a miss rate, and no score of precision and recall."
            )
        curve_metric = result.definition.curve_metric
        if not curve_metric:
            return chosen
        # The curves are those of the first IoU threshold, and of all sizes.
        headline = result.metric()
        drawn = result.metric(curve_metric) if result.outcomes.threshold_count > 1 else headline
        if chosen.heading not in (headline.heading, drawn.heading):
            raise InputError(
                f"The curves are those of {drawn.heading}, and not of {chosen.heading}. "
                f"For another IoU, give {setting('overlap', 0.75)} or the like."
            )
        return drawn

    def curves_of(self, result: Result) -> RunCurves:
        return RunCurves.of(result, self.metric_of(result), self.f1)


def panels_by_subset(
    runs: Sequence[tuple[str, Result]], subject: Subject, baseline_names: Sequence[str] | None
) -> tuple[list[Panel], list[str]]:
    """The panels of results under their detectors' names, and why any baselines are missing."""
    of_subset: dict[tuple[str, str], list[tuple[str, Result]]] = {}
    for name, result in runs:
        of_subset.setdefault((result.protocol, result.part), []).append((name, result))
    panels = []
    notes = []
    first_choice: list[Baseline] = []
    for named in of_subset.values():
        detectors = by_detector(named, subject)
        _, first = named[0]
        baselines: list[Baseline] = []
        if baseline_names is not None:
            key = subject.metric_of(first).key
            baselines, why_none = find_baselines(
                first, baseline_names, key, with_curves=True, first_choice=first_choice
            )
            first_choice = first_choice or baselines
            scores = {name: own[0].value for name, own in detectors.items()}
            baselines = [one for one in baselines if not one.is_among(scores, key)]
            notes += why_none
        panels += panels_of(first, detectors, subject, baselines)
    return panels, notes


def by_detector(runs: Sequence[tuple[str, Result]], subject: Subject) -> Detectors:
    """Results of one name are runs, unless they were scored differently."""
    _, first = runs[0]
    detectors: dict[str, list[RunCurves]] = {}
    for name, result in runs:
        if result.title != first.title:
            name = f"{name}, {result.title}"
        detectors.setdefault(name, []).append(subject.curves_of(result))
    return detectors


def panels_of(
    like: Result, detectors: Detectors, subject: Subject, baselines: Sequence[Baseline] = ()
) -> list[Panel]:
    """One panel, or a grid. `like` is any result on that subset."""
    metric = subject.metric_of(like)
    title = panel_title(like)
    if subject.f1:
        if baselines:
            raise InputError("The scores of published detectors are not known, so they have no F1.")
        shown = [plot_lines.f1_line(name, runs) for name, runs in detectors.items()]
        return [Panel(title, shown, "f1", "best F1")]

    axes: Axes = "fppi" if metric.lower_is_better else "precision-recall"
    least_fppi = _LEAST_FPPI_OF_MR_4 if metric.key == MISS_RATE_4.key else _LEAST_FPPI
    empty = Panel(title, [], axes, metric.heading, _key(baselines), least_fppi=least_fppi)
    counted = like.outcomes.counted_per_class
    if len(counted) > 1 and counted.any():
        return _class_panels(empty, like, detectors, metric, subject.per_class)
    shown = [plot_lines.class_line(name, runs, 0, metric) for name, runs in detectors.items()]
    shown += [plot_lines.baseline_line(baseline, metric) for baseline in baselines]
    return [empty._replace(lines=shown)]


def panel_title(like: Result) -> str:
    return like.heading if like.definition.has_subsets else like.with_changes(like.protocol)


def _key(baselines: Sequence[Baseline]) -> tuple[str, ...]:
    parts = []
    if any(baseline.kind == "traced" for baseline in baselines):
        parts.append(f"{MARKS['traced']} traced from a paper")
    if any(baseline.on_either_version for baseline in baselines):
        parts.append(f"{EITHER_VERSION_MARK} annotations' version unknown")
    return tuple(parts)


def _class_panels(
    empty: Panel, like: Result, detectors: Detectors, metric: Metric, per_class: bool | None
) -> list[Panel]:
    counted = like.outcomes.counted_per_class
    labels = np.flatnonzero(counted).tolist()
    means = []
    if not metric.lower_is_better:
        means = [plot_lines.all_classes_line(name, runs) for name, runs in detectors.items()]
    are_many = len(labels) * len(detectors) > _MOST_CLASS_LINES
    if means and not per_class and (len(detectors) > 1 or (are_many and per_class is False)):
        return [empty._replace(lines=means)]

    def lines_of(label: int) -> list[PlotLine]:
        own = [plot_lines.class_line(name, runs, label, metric) for name, runs in detectors.items()]
        # The curve of a rare class may be too short to see.
        return list(map(plot_lines.carried_on, own)) if metric.lower_is_better else own

    names = like.truth.classes
    if per_class or (are_many and per_class is None):
        labels, heading = _most_frequent(counted, _MOST_CLASS_PANELS, empty.title)
        small = empty._replace(grid=heading)
        first = [small._replace(title="all classes", lines=means)] if means else []
        return first + [small._replace(title=names[one], lines=lines_of(one)) for one in labels]

    shown = [line._replace(name=f"{line.name}, all classes") for line in means]
    for label in _most_frequent(counted, _MOST_CLASS_LINES, "")[0]:
        for line in lines_of(label):
            name = names[label] if len(detectors) == 1 else f"{line.name}: {names[label]}"
            shown.append(line._replace(name=name, origin="class"))
    return [empty._replace(lines=shown)]


def _most_frequent(counted: Ints, most: int, title: str) -> tuple[list[int], str]:
    """So many of the classes that have ground truth, in their order, and a heading for them."""
    present = int(np.count_nonzero(counted))
    if present > most:
        title += f": the {most} most frequent of {present:,} classes"
    chosen = np.argsort(-counted, kind="stable")[: min(most, present)]
    return sorted(chosen.tolist()), title


def classifier_panels(result: "ConfusionResult", classifier: str) -> list[Panel]:
    """ROC and precision-recall curves and, for two classes, miss rate against FPPW."""
    if not result.curves:
        raise InputError("Curves need scores, and the predictions are labels.")
    names = [result.positive] if result.positive else list(result.curves)
    counted = np.array([result.curves[name].counted for name in names])
    most = _MOST_CLASS_PANELS // 2
    labels, more = _most_frequent(counted, most, "")
    roc = []
    precision = []
    for name in (names[label] for label in labels):
        curve = result.curves[name]
        values = result.per_class[name]
        roc.append(PlotLine(name, values["roc_auc"], curve.fppi, curve.recall, "class"))
        average = values["average_precision"]
        precision.append(PlotLine(name, average, curve.recall, curve.precision, "class"))
    mean_area = result.metrics["mean_roc_auc"]
    mean_ap = result.metrics["mean_average_precision"]
    panels = [
        Panel(f"ROC, mean area {mean_area:.2%}", roc, "roc", "area"),
        Panel(f"Precision and recall, mAP {mean_ap:.2%}", precision, "precision-recall", "AP"),
    ]
    if result.positive:
        curve = result.curves[result.positive]
        miss_rate = result.metrics["miss_rate_at_1e-4_fppw"]
        line = PlotLine(result.positive, miss_rate, curve.fppi, curve.miss_rate, "class")
        panels.insert(0, Panel("Per window", [line], "fppw", "miss rate at 1e-4"))
    if len(labels) <= _MOST_CLASS_LINES:
        return panels
    return [
        Panel(line.name, [line._replace(name=classifier)], whole.axes, grid=whole.title + more)
        for whole in panels
        for line in whole.lines
    ]
