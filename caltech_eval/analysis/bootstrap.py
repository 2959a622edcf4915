"""How much a score owes to which videos or images happen to be in the test set."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isnan
from typing import Literal, Unpack

from caltech_eval.analysis.disagreement import Disagreement, disagreement_of
from caltech_eval.analysis.resampling import (
    CONFIDENCE,
    RESAMPLES,
    Resampling,
    corrected,
    p_value_of,
    percentiles,
    resample,
)
from caltech_eval.boxes import Floats
from caltech_eval.engine.operating_points import PointKeywords
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.notebook import html_cells, percent
from caltech_eval.scoring.result import DETECTOR_SETTINGS, Result

MARGIN = 5.0  # points
_DECIMALS = 10  # a loss of 0.05 must not exceed a margin of 5 by its last bit

Contender = Literal["first", "second"]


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
    better: Contender | None  # None if the interval holds 0, or p is 0.05 or more
    worse: (
        Contender | None
    )  # no part of the interval favours it, or it loses by more than the margin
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
    resampled, resampling = resample([result], metric, resamples, seed)
    spread = corrected(value, resampled[:, 0], resampling)
    return Interval(value, percentiles(spread), resampling)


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
    first, second = first.at(**point), second.at(**point)
    (comparison,) = compare_each([first], second, metric, resamples, seed, margin)
    return comparison


def compare_each(
    firsts: Sequence[Result],
    second: Result,
    metric: str | None,
    resamples: int,
    seed: int,
    margin: float = MARGIN,
) -> list[Comparison]:
    """Several detectors with one, which is resampled only once."""
    if not 0 <= margin < inf:
        raise InputError(f"{option('margin')} is in percentage points, and must be 0 or more.")
    for first in firsts:
        _refuse_other_questions(first, second)
    resampled, resampling = resample([*firsts, second], metric, resamples, seed)
    *of_firsts, of_second = resampled.T
    return [
        _comparison(first, second, metric, own - of_second, resampling, margin)
        for first, own in zip(firsts, of_firsts, strict=True)
    ]


def _comparison(
    first: Result,
    second: Result,
    metric: str | None,
    resampled_differences: Floats,
    resampling: Resampling,
    margin: float,
) -> Comparison:
    values = (first.value(metric), second.value(metric))
    difference = values[0] - values[1]
    differences = corrected(difference, resampled_differences, resampling)
    # By chance alone, all the videos favour one detector or the other this often.
    p_value = max(p_value_of(differences), 2 * 0.5**resampling.units)

    sign = -1 if first.metric(metric).lower_is_better else 1
    gain = sign * difference  # of the first
    least_gain, most_gain = percentiles(sign * differences)
    is_beyond_noise = (least_gain > 0 or most_gain < 0) and p_value < 1 - CONFIDENCE
    better: Contender | None = None
    if is_beyond_noise:
        better = "first" if least_gain > 0 else "second"
    worse: Contender | None = None
    if _is_worse(gain, most_gain, margin):
        worse = "first"
    elif _is_worse(-gain, -least_gain, margin):
        worse = "second"
    return Comparison(
        metric=first.metric(metric).key,
        values=values,
        difference=difference,
        interval=percentiles(differences),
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
