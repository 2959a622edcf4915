"""How much a score owes to which videos or images happen to be in the test set.

This is a percentile bootstrap with two corrections. scripts/interval_coverage.py measures them.

- Resamples of a few videos, or of a class's few objects, vary less than new test sets would.
  They are spread out, as Student's t spreads the normal distribution.
- A mean over small classes is biased, and its resamples show only a part of that.
  The interval is extended on the side where the true value then lies.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isnan, sqrt
from statistics import NormalDist
from typing import Literal, Unpack

import numpy as np

from caltech_eval.analysis.disagreement import Disagreement, disagreement_of
from caltech_eval.boxes import Floats, Images, Ints
from caltech_eval.engine.operating_points import PointKeywords
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.notebook import html_cells, percent
from caltech_eval.scoring.result import DETECTOR_SETTINGS, Result

CONFIDENCE = 0.95
RESAMPLES = 1000
MARGIN = 5.0  # points
CAUTION = "This measures test-set sampling, not the noise between training runs."
_TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
_FEWEST_UNITS = 2  # with which a variance can be estimated
# A resample holds 63% of the objects. If the bias falls with the root of their number, the
# resamples lie 0.26 biases from the score, and so 1.26 / 0.26 times as far from the true value.
_SHIFTS_TO_TRUE_VALUE = 5
_DECIMALS = 10  # a loss of 0.05 must not exceed a margin of 5 by its last bit

Side = Literal["first", "second"]


@dataclass(frozen=True)
class Resampling:
    resamples: int
    seed: int
    unit: str  # "videos" or "images"
    units: int
    widening: float  # the factor by which the resamples are spread out
    classes: int  # that have objects

    def __str__(self) -> str:
        return (
            f"{CONFIDENCE:.0%} interval from {self.resamples:,} resamples of {self.units:,} "
            f"{self.unit}, seed {self.seed}. {CAUTION}"
        )


@dataclass(frozen=True)
class Interval:
    value: float
    interval: tuple[float, float]
    resampling: Resampling


@dataclass(frozen=True)
class Comparison:
    metric: str
    values: tuple[float, float]
    difference: float  # the first minus the second
    interval: tuple[float, float]
    p_value: float
    resampling: Resampling
    better: Side | None  # None if the interval holds 0
    worse: Side | None  # no part of the interval favours it, or it loses by more than the margin
    margin: float  # in points
    fails: bool  # the first is worse, or nobody can tell because a score is undefined
    finders: Disagreement

    def _repr_html_(self) -> str:
        finders = self.finders
        rows: list[list[object]] = [
            ["First, %", percent(self.values[0])],
            ["Second, %", percent(self.values[1])],
            ["Difference, in points", percent(self.difference)],
            ["Its interval", " to ".join(map(percent, self.interval))],
            ["p", f"{self.p_value:.2g}"],
            ["Better, beyond the noise", self.better or "neither"],
            ["Objects that only the first finds", finders.only_first],
            ["Objects that only the second finds", finders.only_second],
        ]
        return html_cells(self.metric, ["", ""], rows, [str(self.resampling)])


def interval(
    result: Result, metric: str | None = None, resamples: int = RESAMPLES, seed: int = 0
) -> Interval:
    """A 95% bootstrap interval for a score. Whole videos are drawn, if there are several.

    Parameters
    ----------
    result : Result
    metric : str, optional
        By default, the protocol's headline.
    resamples, seed : int

    Returns
    -------
    Interval
        With the `value`, the `interval` as (low, high), and the `resampling` in words.

    Examples
    --------
    >>> low, high = ce.interval(result, resamples=200).interval
    >>> low < result.value() < high
    True
    """
    value = result.value(metric)
    resampled, resampling = _resample([result], metric, resamples, seed)
    corrected = _corrected(value, resampled[:, 0], resampling)
    return Interval(value, _percentiles(corrected), resampling)


def compare(
    first: Result,
    second: Result,
    metric: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    *,
    margin: float = MARGIN,
    **point: Unpack[PointKeywords],
) -> Comparison:
    """Whether two detectors really differ, by a paired bootstrap.

    Parameters
    ----------
    first, second : Result
        Under the same protocol, subset and settings, on the same ground truth.
    metric, resamples, seed
        As for `interval`. With an operating point, the metric may be "precision", "recall", "F1"
        or "miss rate" there.
    margin : float
        A loss of more percentage points than this is `worse`, whatever the interval says.
    **point
        The operating point, as for `break_down`.

    Returns
    -------
    Comparison
        With the `difference` (first minus second), its `interval`, and a two-sided `p_value`.
        `better` and `worse` are "first", "second" or None. `fails` is what `--fail-if-worse`
        tests, and `finders` says who finds whom.

    Examples
    --------
    >>> other = ce.evaluate(truth, ce.load_detections(DEMO / "res/Sliding-window", truth))
    >>> ce.compare(result, other, resamples=200).p_value < 0.05
    True
    """
    if not 0 <= margin < inf:
        raise InputError(f"{option('margin')} is in percentage points, and must be 0 or more.")
    first = first.at(**point)
    second = second.at(**point)
    _refuse_other_questions(first, second)
    values = (first.value(metric), second.value(metric))
    difference = values[0] - values[1]
    resampled, resampling = _resample([first, second], metric, resamples, seed)
    differences = _corrected(difference, resampled[:, 0] - resampled[:, 1], resampling)
    # By chance alone, all the videos favour one detector or the other this often.
    p_value = max(_p_value(differences), 2 * 0.5**resampling.units)

    sign = -1 if first.metric(metric).lower_is_better else 1
    gain = sign * difference  # of the first
    least_gain, most_gain = _percentiles(sign * differences)
    is_beyond_noise = (least_gain > 0 or most_gain < 0) and p_value < 1 - CONFIDENCE
    better: Side | None = None
    if is_beyond_noise:
        better = "first" if least_gain > 0 else "second"
    worse: Side | None = None
    if _is_worse(gain, most_gain, margin):
        worse = "first"
    elif _is_worse(-gain, -least_gain, margin):
        worse = "second"
    return Comparison(
        metric=first.metric(metric).key,
        values=values,
        difference=difference,
        interval=_percentiles(differences),
        p_value=p_value,
        resampling=resampling,
        better=better,
        worse=worse,
        margin=margin,
        fails=worse == "first" or isnan(difference),
        finders=disagreement_of(first, second, metric),
    )


def _is_worse(gain: float, most_gain: float, margin: float) -> bool:
    loss = round(-100 * gain, _DECIMALS)
    may_be_better = round(100 * most_gain, _DECIMALS) > 0
    return loss > margin or (loss > 0 and not may_be_better)


def _refuse_other_questions(first: Result, second: Result) -> None:
    if len({(one.protocol, one.subset, one.truth.images.names) for one in (first, second)}) > 1:
        raise InputError(
            "Results can be compared only under the same protocol and subset, on the same images."
        )
    changed = (first.changes.keys() | second.changes.keys()) - set(DETECTOR_SETTINGS)
    differing = [name for name in changed if first.changes.get(name) != second.changes.get(name)]
    if differing:
        raise InputError(f"These results have different settings: {listed(sorted(differing))}.")
    if first.fingerprint != second.fingerprint:
        raise InputError("Results can be compared only on the same ground-truth boxes.")
    if first.criteria != second.criteria:
        raise InputError("Results can be compared only at the same operating point.")


def sampling_units(images: Images) -> tuple[str, Ints]:
    """Frames of a video are correlated, so whole videos are drawn where there are several."""
    video_of_image, videos = images.videos or (np.zeros(0), [])
    if len(videos) > 1:
        return "videos", video_of_image
    return "images", np.arange(len(images))


def _resample(
    results: Sequence[Result], metric: str | None, resamples: int, seed: int
) -> tuple[Floats, Resampling]:
    """A row for each resample on which all the scores are defined, and a column for each result.

    The stored outcomes are given weights. Nothing is matched again.
    """
    if resamples < 1 or seed < 0:
        raise InputError(
            f"{option('resamples')} must be 1 or more, and {option('seed')} 0 or more."
        )
    unit_name, unit_of_image = sampling_units(results[0].truth.images)
    unit_count = int(unit_of_image.max()) + 1
    generator = np.random.default_rng(seed)
    values = np.empty((resamples, len(results)))
    for row in range(resamples):
        drawn = generator.integers(unit_count, size=unit_count)
        weights = np.bincount(drawn, minlength=unit_count)[unit_of_image]
        for column, result in enumerate(results):
            resampled = replace(result, outcomes=result.outcomes.weighted(weights))
            values[row, column] = resampled.value(metric)
    is_defined = ~np.isnan(values).any(axis=1)
    outcomes = results[0].outcomes
    per_unit = np.bincount(unit_of_image[outcomes.truth.image[outcomes.counted]])
    per_class = outcomes.counted_per_class[outcomes.counted_per_class > 0]
    widening = _widening_for_units(per_unit) * _widening_for_classes(per_class)
    resampling = Resampling(resamples, seed, unit_name, unit_count, widening, len(per_class))
    return values[is_defined], resampling


def _widening_for_units(objects: Ints) -> float:
    """As in Hesterberg's expanded percentile interval. `objects` has a number for each unit."""
    from scipy.special import stdtrit

    # Kish's effective number: a few crowded videos may hold most of the people.
    effective = objects.sum() ** 2 / max((objects**2).sum(), 1)
    units = max(effective, _FEWEST_UNITS)
    t_over_normal = stdtrit(units - 1, _TAILS[1]) / NormalDist().inv_cdf(_TAILS[1])
    return float(t_over_normal * sqrt(units / (units - 1)))


def _widening_for_classes(objects: Ints) -> float:
    """A class of n objects adds 1/n to the variance of the mean. Resamples show (n - 1)/n of it."""
    if len(objects) < 2:
        return 1
    objects = np.maximum(objects, _FEWEST_UNITS)
    variance = 1 / objects
    shown = variance * (objects - 1) / objects
    return sqrt(variance.sum() / shown.sum())


def _corrected(value: float, resampled: Floats, resampling: Resampling) -> Floats:
    """Two rows: the corrected resamples as they are, and moved by the bias that they suggest."""
    if not len(resampled):
        return np.full((2, 0), np.nan)
    spread = value + resampling.widening * (resampled - value)
    shift = resampled.mean() - value if resampling.classes > 1 else 0
    rows = np.array([spread, spread - _SHIFTS_TO_TRUE_VALUE * shift])
    # A score is from 0 to 1. And where no resample favours a detector, no correction shall.
    least = 0 if resampled.min() >= 0 else -1
    most = 0 if resampled.max() <= 0 else 1
    return rows.clip(least, most)


def _percentiles(rows: Floats) -> tuple[float, float]:
    if not rows.size:
        return np.nan, np.nan
    low, high = np.quantile(rows, _TAILS, axis=1)
    return float(low.min()), float(high.max())


def _p_value(rows: Floats) -> float:
    if not rows.size:
        return np.nan
    at_most_0 = np.count_nonzero(rows <= 0, axis=1).max()
    at_least_0 = np.count_nonzero(rows >= 0, axis=1).max()
    # The observed sample counts as one more, so that the p-value is never 0.
    one_sided = (min(at_most_0, at_least_0) + 1) / (rows.shape[1] + 1)
    return float(min(2 * one_sided, 1))
