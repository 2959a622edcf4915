"""Scores on test sets that are drawn from the one at hand, and their spread.

This is a percentile bootstrap with two corrections. scripts/interval_coverage.py measures them.

- Resamples of a few videos, or of a class's few objects, vary less than new test sets would.
  They are spread out, as Student's t spreads the normal distribution.
- A mean over small classes is biased, and its resamples show only a part of that.
  The interval is extended on the side where the true value then lies.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from math import sqrt
from statistics import NormalDist

import numpy as np

from caltech_eval.boxes import Floats, Images, Ints
from caltech_eval.errors import InputError
from caltech_eval.messages import option
from caltech_eval.progress import steps
from caltech_eval.scoring.result import Result

CONFIDENCE = 0.95
RESAMPLES = 1000
CAUTION = "This measures test-set sampling, not the noise between training runs."
_TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
_FEWEST_UNITS = 2  # with which a variance can be estimated
# A resample holds 63% of the objects. If the bias falls with the root of their number, the
# resamples lie 0.26 biases from the score, and so 1.26 / 0.26 times as far from the true value.
_SHIFTS_TO_TRUE_VALUE = 5
_RESAMPLES_AT_A_TIME = 50
_MOST_THREADS = 4
# NumPy frees the other threads only while it works, so on small arrays they just get in the way.
_FEWEST_DETECTIONS_FOR_THREADS = 50_000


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


def sampling_units(images: Images) -> tuple[str, Ints]:
    """Frames of a video are correlated, so whole videos are drawn where there are several."""
    video_of_image, videos = images.videos or (np.zeros(0), [])
    if len(videos) > 1:
        return "videos", video_of_image
    return "images", np.arange(len(images))


def resample(
    results: Sequence[Result], metric: str | None, resamples: int, seed: int
) -> tuple[Floats, Resampling]:
    """A row for each resample, and a column for each result.

    The stored outcomes are given weights. Nothing is matched again.
    """
    if resamples < 1 or seed < 0:
        raise InputError(
            f"{option('resamples')} must be 1 or more, and {option('seed')} 0 or more."
        )
    unit_name, unit_of_image = sampling_units(results[0].truth.images)
    unit_count = int(unit_of_image.max()) + 1

    def scores(drawn: Ints) -> list[float]:
        weights = np.bincount(drawn, minlength=unit_count)[unit_of_image]
        weighted = (replace(one, outcomes=one.outcomes.weighted(weights)) for one in results)
        return [one.value(metric) for one in weighted]

    # All the draws come from one generator, in order, so the number of threads changes nothing.
    generator = np.random.default_rng(seed)
    draws = (
        generator.integers(unit_count, size=unit_count) for _ in steps(range(resamples), "Resample")
    )
    is_large = len(results[0].detections) >= _FEWEST_DETECTIONS_FOR_THREADS
    values = np.array(list(_in_threads(scores, draws) if is_large else map(scores, draws)))
    outcomes = results[0].outcomes
    per_unit = np.bincount(unit_of_image[outcomes.truth.image[outcomes.counted]])
    per_class = outcomes.counted_per_class[outcomes.counted_per_class > 0]
    widening = _widening_for_units(per_unit) * _widening_for_classes(per_class)
    resampling = Resampling(resamples, seed, unit_name, unit_count, widening, len(per_class))
    return values, resampling


def _in_threads(
    scores: Callable[[Ints], list[float]], draws: Iterator[Ints]
) -> Iterator[list[float]]:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        while some := list(islice(draws, _RESAMPLES_AT_A_TIME)):
            yield from threads.map(scores, some)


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


def corrected(value: float, resampled: Floats, resampling: Resampling) -> Floats:
    """Two rows: the corrected resamples as they are, and moved by the bias that they suggest."""
    resampled = resampled[~np.isnan(resampled)]
    if not len(resampled):
        return np.full((2, 0), np.nan)
    spread = value + resampling.widening * (resampled - value)
    shift = resampled.mean() - value if resampling.classes > 1 else 0
    rows = np.array([spread, spread - _SHIFTS_TO_TRUE_VALUE * shift])
    # A score is from 0 to 1. And where no resample favours a detector, no correction shall.
    least = 0 if resampled.min() >= 0 else -1
    most = 0 if resampled.max() <= 0 else 1
    return rows.clip(least, most)


def percentiles(rows: Floats) -> tuple[float, float]:
    if not rows.size:
        return np.nan, np.nan
    low, high = np.quantile(rows, _TAILS, axis=1)
    return float(low.min()), float(high.max())


def p_value_of(rows: Floats) -> float:
    if not rows.size:
        return np.nan
    at_most_0 = np.count_nonzero(rows <= 0, axis=1).max()
    at_least_0 = np.count_nonzero(rows >= 0, axis=1).max()
    # The observed sample counts as one more, so that the p-value is never 0.
    one_sided = (min(at_most_0, at_least_0) + 1) / (rows.shape[1] + 1)
    return float(min(2 * one_sided, 1))
