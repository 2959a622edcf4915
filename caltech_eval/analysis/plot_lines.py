"""The lines of a plot, each with its name and its score."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.analysis.runs import badness, mean_and_sd
from caltech_eval.boxes import Floats
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import Curve
from caltech_eval.engine.operating_points import at_best_f1
from caltech_eval.published.baselines import Baseline
from caltech_eval.scoring.metrics import COCO_LEVELS
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import Result

LineOrigin = Literal["files", "published", "class"]
_POINTS = 300  # of a line that is sampled


class PlotLine(NamedTuple):
    name: str
    value: float
    x: Floats
    y: Floats
    origin: LineOrigin = "files"
    sd: float | None = None  # of several runs' scores
    band: Floats | None = None  # the standard deviation of their y at each x
    baseline: Baseline | None = None
    metric: str = ""  # the key of `value` among the baseline's scores

    @property
    def marks(self) -> str:
        """A recomputed curve is as exact as the user's own, so only a traced one is marked."""
        return self.baseline.marks if self.baseline and self.baseline.traced else ""


class RunCurves(NamedTuple):
    """All that a plot needs of a result. It is small, so that many runs can be kept."""

    value: float
    class_values: Floats
    curves: list[Curve]  # of each class
    envelopes: Floats | None  # of each class's precision, unless the metric is a miss rate
    f1: PlotLine | None

    @classmethod
    def of(cls, result: Result, metric: Metric, with_f1: bool) -> "RunCurves":
        value = result.value(metric)
        labels = range(len(result.truth.classes))
        envelopes = None
        if not metric.lower_is_better:
            envelopes = summaries.best_precisions(result.outcomes.true_positives(), COCO_LEVELS)
        return cls(
            value,
            result.class_values(metric) if len(labels) > 1 else np.array([value]),
            [result.outcomes.curves.curve(label).thinned() for label in labels],
            envelopes,
            _f1_of(result.joint_curve) if with_f1 else None,
        )


def curve_line(name: str, value: float, curve: Curve, metric: Metric) -> PlotLine:
    """Miss rate against FPPI if the metric is a miss rate, and else precision against recall."""
    if metric.lower_is_better:
        corners = curve.corners()
        line = PlotLine(name, value, corners.fppi, corners.miss_rate)
        # Without a false positive, the whole curve lies to the left of a logarithmic axis.
        return line if curve.false_positives[-1] else carried_on(line)
    turns = curve.thinned()
    precision = turns.precision
    return PlotLine(name, value, np.r_[0, turns.recall], np.r_[precision[0], precision])


def carried_on(line: PlotLine) -> PlotLine:
    """The last miss rate goes on to 1 FPPI, as it does in the score."""
    if not line.x[-1] < 1:
        return line
    band = None if line.band is None else np.r_[line.band, line.band[-1]]
    return line._replace(x=np.r_[line.x, 1], y=np.r_[line.y, line.y[-1]], band=band)


def baseline_line(baseline: Baseline, metric: Metric) -> PlotLine:
    name = str(baseline.name)
    value = baseline.metrics[metric.key]
    if baseline.traced:
        line = PlotLine(
            name, value, np.array(baseline.traced.fppi), np.array(baseline.traced.miss_rate)
        )
    else:
        assert baseline.recomputed is not None
        curve = baseline.recomputed.curve  # it holds only the corners
        if metric.lower_is_better:
            line = PlotLine(name, value, curve.fppi, curve.miss_rate)
        else:
            line = curve_line(name, value, curve, metric)
    return line._replace(origin="published", baseline=baseline, metric=metric.key)


def class_line(name: str, runs: Sequence[RunCurves], label: int, metric: Metric) -> PlotLine:
    values = [float(run.class_values[label]) for run in runs]
    curves = [run.curves[label] for run in runs]
    if len(runs) == 1:
        return curve_line(name, values[0], curves[0], metric)
    if not metric.lower_is_better:
        return _mean_line(name, values, COCO_LEVELS, [one[label] for one in _envelopes(runs)])
    least = 1 / max(curves[0].images, 1)
    fppi = np.geomspace(least, max(least, *(curve.fppi[-1] for curve in curves)), _POINTS)
    return _mean_line(name, values, fppi, [curve.miss_rates_at(fppi) for curve in curves])


def all_classes_line(name: str, runs: Sequence[RunCurves]) -> PlotLine:
    """The mean of the classes' precision envelopes."""
    means = [np.nanmean(one, axis=0) for one in _envelopes(runs)]
    return _mean_line(name, [run.value for run in runs], COCO_LEVELS, means)


def _envelopes(runs: Sequence[RunCurves]) -> list[Floats]:
    return [run.envelopes for run in runs if run.envelopes is not None]


def f1_line(name: str, runs: Sequence[RunCurves]) -> PlotLine:
    """F1 over all classes, against the score threshold."""
    lines = [run.f1 for run in runs if run.f1]
    thresholds = np.unique(np.concatenate([line.x for line in lines]))
    f1 = [np.interp(thresholds, line.x, line.y, right=0) for line in lines]
    return _mean_line(name, [line.value for line in lines], thresholds, f1)


def _f1_of(curve: Curve) -> PlotLine:
    best = at_best_f1(curve)
    scores = curve.score[np.isfinite(curve.score)]
    lowest, highest = (scores.min(), scores.max()) if len(scores) else (0, 0)
    thresholds = np.union1d(np.linspace(lowest, highest, _POINTS), best.score)
    thresholds = thresholds[np.isfinite(thresholds)]
    return PlotLine("", best.f1, thresholds, _f1_at(curve, thresholds))


def _f1_at(curve: Curve, thresholds: Floats) -> Floats:
    kept = np.searchsorted(-curve.score, -thresholds, "right")
    true = np.r_[0, curve.true_positives][kept]
    false = np.r_[0, curve.false_positives][kept]
    return 2 * true / np.maximum(true + false + curve.counted, 1)


def _mean_line(name: str, values: Sequence[float], x: Floats, ys: Sequence[Floats]) -> PlotLine:
    if len(values) == 1:
        return PlotLine(name, values[0], x, ys[0])
    mean, sd = mean_and_sd(values)
    return PlotLine(name, mean, x, np.mean(ys, axis=0), sd=sd, band=np.std(ys, axis=0, ddof=1))


def best_first(lines: Sequence[PlotLine], lower_is_better: bool) -> list[PlotLine]:
    return sorted(lines, key=lambda line: badness(line.value, lower_is_better))
