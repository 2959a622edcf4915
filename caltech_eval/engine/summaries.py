"""Curves reduced to one number per class. A class without counted boxes gives NaN."""

from collections.abc import Sequence

import numpy as np

from caltech_eval.boxes import Floats, Ints
from caltech_eval.engine.curves import Hits, ratio
from caltech_eval.engine.ranking import running_total


def miss_rates(hits: Hits, references: Sequence[float], on_arrival: bool = False) -> Floats:
    """The miss rate at each reference FPPI: at the last point not beyond it or, on arrival, the first to reach it."""
    found = [
        np.searchsorted(fppi, references, "left" if on_arrival else "right")
        for fppi in hits.by_class(hits.false / max(hits.images, 1))
    ]
    return 1 - ratio(np.reshape(found, (-1, len(references))), hits.counted[:, None])


def log_average(rates: Floats, floor: float = 0.0) -> Floats:
    with np.errstate(divide="ignore"):  # one miss rate of 0 makes the average 0
        return np.exp(np.log(np.maximum(rates, floor)).mean(axis=-1))


def _first_to_reach(hits: Hits, recalls: Sequence[float] | Floats) -> Ints:
    """For each class and recall level, the first hit that reaches it, or else the end of the class."""
    counted = np.maximum(hits.counted, 1)[:, None]
    # The programs compare rounded quotients, so 3/10 misses the level 3 * 0.1. Start low and let them decide.
    needed = np.floor(np.multiply(recalls, counted))
    needed += needed / counted < recalls
    return np.minimum(hits.starts[:-1, None] + np.maximum(needed.astype(np.int64) - 1, 0), hits.starts[1:, None])


def _where_counted(hits: Hits, values: Floats) -> Floats:
    return np.where(hits.counted[:, None] > 0, values, np.nan)


def precisions(hits: Hits, recalls: Sequence[float]) -> Floats:
    """The precision on reaching each recall level, 0 where it is never reached."""
    first = _first_to_reach(hits, recalls)
    return _where_counted(hits, np.append(hits.precision, 0)[first] * (first < hits.starts[1:, None]))


def best_precisions(hits: Hits, recalls: Floats, epsilon: float = 0.0) -> Floats:
    """The best precision at each recall level or beyond."""
    first, end = _first_to_reach(hits, recalls), hits.starts[1:, None]
    precision = np.append(hits.true / (hits.true + hits.false + epsilon), 0)
    spans = np.hstack([first, end])
    best = np.maximum.reduceat(precision, spans.ravel()).reshape(spans.shape)[:, :-1] * (first < end)
    return _where_counted(hits, np.maximum.accumulate(best[:, ::-1], axis=1)[:, ::-1])


def area_under_envelope(hits: Hits) -> Floats:
    areas = [np.maximum.accumulate(precision[::-1]).sum() for precision in hits.by_class(hits.precision)]
    return ratio(np.array(areas), hits.counted)


def area_under_steps(hits: Hits) -> Floats:
    return hits.per_counted(hits.precision)


def area_under_trapezoids(hits: Hits) -> Floats:
    """From the first detection's point on: there is no point at recall 0."""
    earlier = hits.true + hits.false - 1
    return hits.per_counted((hits.precision + (hits.true - 1) / np.maximum(earlier, 1)) / 2 * (earlier > 0))


def recall(hits: Hits, most: int) -> Floats:
    """With only the `most` best detections of each image and class."""
    return ratio(np.diff(running_total(hits.depth < most)[hits.starts]), hits.counted)
