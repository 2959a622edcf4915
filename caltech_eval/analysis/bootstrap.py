"""How much a score owes to which videos or images happen to be in the test set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from caltech_eval.analysis.finders import Finders, who_finds_whom
from caltech_eval.boxes import Floats, Images, Ints
from caltech_eval.errors import InputError
from caltech_eval.messages import counted, option
from caltech_eval.scoring.result import Result

CONFIDENCE = 0.95
RESAMPLES = 1000
CAUTION = "This measures test-set sampling, not the noise between training runs."
_FEW_UNITS = 20
_RARE = 5  # objects of a class


@dataclass(frozen=True)
class Resampling:
    resamples: int
    seed: int
    unit: str  # "videos" or "images"
    units: int
    rare_classes: int = 0

    def __str__(self) -> str:
        text = (
            f"{CONFIDENCE:.0%} interval from {self.resamples:,} resamples of {self.units:,} "
            f"{self.unit}, seed {self.seed}. {CAUTION}"
        )
        if self.units < _FEW_UNITS:
            text += f" With so few {self.unit} it is likely to be too narrow."
        if self.rare_classes:
            rare = counted(self.rare_classes, "class has", "classes have")
            text += f" {rare} under {_RARE} objects, which shifts it: many resamples lack them."
        return text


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
    better: Literal["first", "second"] | None  # None if the interval holds 0
    finders: Finders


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
    values, resampling = _resample([result], metric, resamples, seed)
    return Interval(result.value(metric), _percentiles(values[:, 0]), resampling)


def compare(
    first: Result,
    second: Result,
    metric: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Comparison:
    """Whether two detectors really differ, by a paired bootstrap.

    Parameters
    ----------
    first, second : Result
        Under the same protocol and subset, on the same images.
    metric, resamples, seed
        As for `interval`.

    Returns
    -------
    Comparison
        With the `difference` (first minus second), its `interval`, and a two-sided `p_value`.
        `better` is "first", "second" or None, and `finders` says who finds whom.

    Examples
    --------
    >>> other = ce.evaluate(truth, ce.load_detections(DEMO / "res/Sliding-window", truth))
    >>> ce.compare(result, other, resamples=200).p_value < 0.05
    True
    """
    if len({(one.protocol, one.subset, one.truth.images.names) for one in (first, second)}) > 1:
        raise InputError(
            "Results can be compared only under the same protocol and subset, on the same images."
        )
    if len(first.truth) != len(second.truth):
        raise InputError("Results can be compared only on the same ground-truth boxes.")
    resampled, resampling = _resample([first, second], metric, resamples, seed)
    differences = resampled[:, 0] - resampled[:, 1]
    values = (first.value(metric), second.value(metric))
    low, high = _percentiles(differences)
    better: Literal["first", "second"] | None = None
    if low > 0 or high < 0:
        better = "first" if (high < 0) == first.metric(metric).lower_is_better else "second"
    return Comparison(
        metric=first.metric(metric).key,
        values=values,
        difference=values[0] - values[1],
        interval=(low, high),
        p_value=_p_value(differences),
        resampling=resampling,
        better=better,
        finders=who_finds_whom(first, second, metric),
    )


def sampling_units(images: Images) -> tuple[str, Ints]:
    """Frames of a video are correlated, so whole videos are drawn where there are several."""
    if images.frames is not None:
        videos, video_of_image = np.unique(images.frames.video, return_inverse=True)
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
    objects = results[0].outcomes.counted_per_class
    rare = int(np.count_nonzero((objects > 0) & (objects < _RARE))) if len(objects) > 1 else 0
    return values[is_defined], Resampling(resamples, seed, unit_name, unit_count, rare)


def _percentiles(values: Floats) -> tuple[float, float]:
    if not len(values):
        return np.nan, np.nan
    low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def _p_value(differences: Floats) -> float:
    if not len(differences):
        return np.nan
    smaller_tail = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    # The observed sample counts as one more, so that the p-value is never 0.
    one_sided = (smaller_tail + 1) / (len(differences) + 1)
    return float(min(2 * one_sided, 1))
