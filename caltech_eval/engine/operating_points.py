"""The operating point: which detections are kept.

A `Criterion` is what the user asks for, such as 0.1 FPPI. On a curve it gives an `OperatingPoint`:
the score threshold that meets it, and the counts there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isnan, nan
from numbers import Real
from typing import Literal, NamedTuple, TypedDict

import numpy as np

from caltech_eval.boxes import Bools, Floats, Ints
from caltech_eval.engine.curves import Curve, Curves
from caltech_eval.errors import InputError
from caltech_eval.messages import option, spell

# What there is to measure at a point: the attribute of `OperatingPoint`, and its heading.
MEASURES = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "miss_rate": "miss rate",
    "fppi": "FPPI",
}

PointKind = Literal["score", "precision", "fppi", "best_f1"]
_RANGES: dict[PointKind, tuple[float, float, str]] = {
    "score": (-inf, inf, "a number"),
    "precision": (0, 1, "a fraction, such as 0.9"),
    "fppi": (0, inf, "0 or more"),
}


@dataclass(frozen=True)
class OperatingPoint:
    """Of keeping the detections that score at least `score`.

    If no threshold meets the criterion, `score` is NaN and nothing is kept.
    """

    score: float
    precision: float
    recall: float
    f1: float
    fppi: float
    true_positives: int
    false_positives: int
    false_negatives: int
    miss_rate: float
    next_score: float  # the highest that is left out; NaN if there is none
    at: str  # the criterion, in words

    @property
    def is_reached(self) -> bool:
        return not isnan(self.score)

    def measure(self, name: str) -> float:
        """Undefined where the point is not reached: to keep nothing is no way to a low FPPI."""
        return getattr(self, name) if self.is_reached else nan

    @property
    def counts(self) -> dict[str, int]:
        keys = ("true_positives", "false_positives", "false_negatives")
        return {key: getattr(self, key) for key in keys}

    @property
    def shares(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1}


class Criterion(NamedTuple):
    """How a score threshold is chosen."""

    kind: PointKind
    value: float = 0

    def __str__(self) -> str:
        if self == EVERY_DETECTION:
            return "every detection"
        if self.kind == "best_f1":
            return "the best F1"
        if self.kind == "fppi":
            return f"{spell(self.value)} FPPI"
        return f"a {self.kind} of {spell(self.value)}"

    @property
    def key(self) -> str:
        """In JSON."""
        return f"at_{self.kind}"

    def on(self, curve: Curve) -> OperatingPoint:
        return self.on_each(Curves.alone(curve))[0]

    def on_each(self, curves: Curves) -> list[OperatingPoint]:
        if self.kind == "score":
            owners = curves.owner[reaches(curves.score, self.value)]
            kept = np.bincount(owners, minlength=len(curves.counted))
            return [replace(point, score=self.value) for point in _points(curves, kept, str(self))]
        return _points(curves, _kept_for_greatest(curves, self._merit(curves)), str(self))

    def _merit(self, curves: Curves) -> Floats:
        """How good each point of the curves is. NaN rules a point out."""
        true = curves.true_positives
        detections = true + curves.false_positives
        if self.kind == "precision":
            is_precise = true / np.maximum(detections, 1) >= self.value
            return np.where(is_precise, true, nan)
        if self.kind == "fppi":
            fppi = curves.false_positives / np.maximum(curves.images[curves.owner], 1)
            # As the kit reads a miss rate: at the last point that is within the FPPI.
            return np.where(fppi <= self.value, detections, nan)
        counted = curves.counted[curves.owner]
        f1 = 2 * true / np.maximum(detections + counted, 1)
        return np.where(counted > 0, f1, nan)


BEST_F1 = Criterion("best_f1")
EVERY_DETECTION = Criterion("score", -inf)


class PointKeywords(TypedDict, total=False):
    """The ways to ask for an operating point, in Python as on the command line."""

    score: float | None
    precision: float | None
    fppi: float | None
    best_f1: bool


def criteria_of(
    score: float | None = None,
    precision: float | None = None,
    fppi: float | None = None,
    best_f1: bool = False,
) -> tuple[Criterion, ...]:
    given: dict[PointKind, float | None] = {"score": score, "precision": precision, "fppi": fppi}
    criteria = [_checked(kind, value) for kind, value in given.items() if value is not None]
    return (*criteria, BEST_F1) if best_f1 else tuple(criteria)


def _checked(kind: PointKind, value: object) -> Criterion:
    least, most, wanted = _RANGES[kind]
    if not isinstance(value, Real) or not least <= float(value) <= most:
        raise InputError(f"{option(kind, value)} is not valid. It must be {wanted}.")
    return Criterion(kind, float(value))


def only_criterion(criteria: Sequence[Criterion], what: str) -> Criterion:
    """For something that is taken at one point."""
    if not criteria:
        ways = ", ".join(map(option, _RANGES))
        raise InputError(
            f"{what} depends on the score threshold. Give {ways} or {option('best_f1', True)}; "
            f"{option('score', -inf)} keeps every detection."
        )
    if len(criteria) > 1:
        given = " and ".join(option(criterion.kind) for criterion in criteria)
        raise InputError(f"{what} is taken at one operating point, not at {given}. Keep one.")
    return criteria[0]


def measure_named(name: str) -> str | None:
    """The key in MEASURES, if the name is one of them as people type it."""
    key = "_".join(name.casefold().replace("-", " ").split())
    return key if key in MEASURES else None


def reaches(scores: Floats, threshold: float) -> Bools:
    """The detections that a threshold keeps. A score of NaN ranks first, as in the engine."""
    return np.fmin(scores, inf, dtype=np.float64) >= threshold


def at_score(curve: Curve, score: float) -> OperatingPoint:
    """What it gives to keep the detections with at least this score.

    Parameters
    ----------
    curve : Curve
    score : float

    Returns
    -------
    OperatingPoint
        With `score`, `precision`, `recall`, `f1`, `miss_rate`, `fppi`, `true_positives`,
        `false_positives` and `false_negatives`.

    Examples
    --------
    >>> ce.at_score(result.curve, 0.9).recall < ce.at_score(result.curve, 0.5).recall
    True
    """
    return Criterion("score", score).on(curve)


def at_best_f1(curve: Curve) -> OperatingPoint:
    """The score threshold with the highest F1.

    Parameters
    ----------
    curve : Curve

    Returns
    -------
    OperatingPoint

    Examples
    --------
    >>> ce.at_best_f1(result.curve).f1 >= ce.at_score(result.curve, 0.5).f1
    True
    """
    return BEST_F1.on(curve)


def at_precision(curve: Curve, precision: float) -> OperatingPoint:
    """The score threshold with the best recall, among those with at least this precision.

    Parameters
    ----------
    curve : Curve
    precision : float
        A fraction. If no threshold reaches it, no detection is kept and the score is NaN.

    Returns
    -------
    OperatingPoint

    Examples
    --------
    >>> ce.at_precision(result.curve, 0.95).precision >= 0.95
    True
    """
    return _checked("precision", precision).on(curve)


def at_fppi(curve: Curve, fppi: float) -> OperatingPoint:
    """The lowest score threshold that stays within so many false positives per image.

    Parameters
    ----------
    curve : Curve
    fppi : float

    Returns
    -------
    OperatingPoint

    Examples
    --------
    >>> ce.at_fppi(result.curve, 0.1).fppi
    0.1
    """
    return _checked("fppi", fppi).on(curve)


def _kept_for_greatest(curves: Curves, merit: Floats) -> Ints:
    """How many detections of each curve the highest threshold with the greatest merit keeps."""
    allowed = np.flatnonzero(curves.is_threshold & ~np.isnan(merit))
    owner = curves.owner[allowed]
    greatest = np.full(len(curves.counted), -np.inf)
    np.maximum.at(greatest, owner, merit[allowed])
    winners = allowed[merit[allowed] == greatest[owner]]
    owners, first = np.unique(curves.owner[winners], return_index=True)
    kept = np.zeros(len(curves.counted), dtype=np.int64)
    kept[owners] = winners[first] - curves.starts[owners] + 1
    return kept


def _points(curves: Curves, kept: Ints, at: str) -> list[OperatingPoint]:
    """With the first so many points of each curve."""
    nowhere = len(curves.score)
    end = curves.starts[:-1] + kept
    last = np.where(kept > 0, end - 1, nowhere)
    following = np.where(end < curves.starts[1:], end, nowhere)
    scores = np.append(curves.score, nan)
    columns = (
        scores[last],
        scores[following],
        np.append(curves.true_positives, 0)[last],
        np.append(curves.false_positives, 0)[last],
        curves.counted,
        curves.images,
    )
    points = []
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for lowest, next_score, true, false, counted, images in rows:
        point = OperatingPoint(
            score=lowest if true + false else nan,
            precision=_share(true, true + false),
            recall=_share(true, counted),
            f1=_share(2 * true, true + false + counted) if counted else nan,
            fppi=_share(false, images),
            true_positives=true,
            false_positives=false,
            false_negatives=counted - true,
            miss_rate=_share(counted - true, counted),
            next_score=next_score,
            at=at,
        )
        points.append(point)
    return points


def _share(part: int, whole: int) -> float:
    return part / whole if whole else nan
