"""How much a figure owes to which videos or images happen to be in the test set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from caltech_eval.boxes import Floats, Images, Ints
from caltech_eval.errors import InputError
from caltech_eval.protocols.result import Result

CONFIDENCE = 0.95
CAUTION = "This measures test-set sampling, not the noise between training runs."
_FEW_UNITS = 20


@dataclass(frozen=True)
class Resampling:
    resamples: int
    seed: int
    unit: str  # "videos" or "images"
    units: int

    def __str__(self) -> str:
        few = f" With so few {self.unit} it is likely to be too narrow." * (self.units < _FEW_UNITS)
        return (
            f"{CONFIDENCE:.0%} interval from {self.resamples:,} resamples of {self.units:,} {self.unit}, "
            f"seed {self.seed}. {CAUTION}{few}"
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


def sampling_units(images: Images) -> tuple[str, Ints]:
    """Frames of a video are correlated, so whole videos are drawn where there are several."""
    if images.frames is not None and len(videos := np.unique(images.frames.video)) > 1:
        return "videos", np.searchsorted(videos, images.frames.video)
    return "images", np.arange(len(images))


def _resample(results: Sequence[Result], metric: str | None, resamples: int, seed: int) -> tuple[Floats, Resampling]:
    """Each result's figure on the same resamples. The stored outcomes are reweighted; nothing is matched again."""
    if resamples < 1 or seed < 0:
        raise InputError("The number of resamples must be positive, and the seed not negative.")
    name, unit = sampling_units(results[0].truth.images)
    generator, count = np.random.default_rng(seed), int(unit.max()) + 1
    values = np.empty((resamples, len(results)))
    for row in values:
        weights = np.bincount(generator.integers(count, size=count), minlength=count)[unit]
        row[:] = [replace(result, outcomes=result.outcomes.weighted(weights)).value(metric) for result in results]
    return values[~np.isnan(values).any(axis=1)], Resampling(resamples, seed, name, count)


def _percentiles(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]) if len(values) else (np.nan, np.nan)
    return float(low), float(high)


def interval(result: Result, metric: str | None = None, resamples: int = 1000, seed: int = 0) -> Interval:
    values, resampling = _resample([result], metric, resamples, seed)
    return Interval(result.value(metric), _percentiles(values[:, 0]), resampling)


def compare(
    first: Result, second: Result, metric: str | None = None, resamples: int = 1000, seed: int = 0
) -> Comparison:
    """A paired bootstrap of the first detector's figure minus the second's, with a two-sided p-value."""
    if len({(r.protocol, r.subset, r.truth.images.names) for r in (first, second)}) > 1:
        raise InputError("Results can be compared only under the same protocol and subset, on the same images.")
    values, resampling = _resample([first, second], metric, resamples, seed)
    differences = values[:, 0] - values[:, 1]
    # The observed sample counts as one more, so that the p-value is never 0.
    tail = (min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0)) + 1) / (len(differences) + 1)
    a, b = first.value(metric), second.value(metric)
    p_value = float(min(2 * tail, 1)) if len(differences) else np.nan
    return Comparison(first.metric(metric).key, (a, b), a - b, _percentiles(differences), p_value, resampling)
