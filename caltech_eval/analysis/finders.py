"""Who finds whom: the objects that only one of two detectors finds, and where they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from caltech_eval.analysis.breakdown import counting_point, videos_or_images
from caltech_eval.boxes import Bools, Ints
from caltech_eval.engine.operating_points import reaches
from caltech_eval.scoring.result import Result

_MOST_SHOWN = 8


@dataclass(frozen=True)
class Share:
    """What a video, an image or a class has of those objects."""

    name: str
    counted: int
    only_first: int
    only_second: int


@dataclass(frozen=True)
class ClassShare(Share):
    difference: float  # of the class's score, the first minus the second


@dataclass(frozen=True)
class Finders:
    at: tuple[str, str]  # the score threshold of each detector, in words
    both: int
    only_first: int
    only_second: int
    neither: int
    unit: str  # "video" or "image"
    places: list[Share]  # those with the greatest net difference
    classes: list[ClassShare]  # likewise, in the score


class Found(NamedTuple):
    at: str
    boxes: Bools

    @classmethod
    def by(cls, result: Result, metric: str | None) -> "Found":
        point = counting_point(result, metric)
        is_kept = reaches(result.detections.score, point.score)
        return cls(point.at, result.outcomes.found_with(is_kept))


def who_finds_whom(first: Result, second: Result, metric: str | None) -> Finders:
    """Each detector is at the threshold at which `break_down` counts its errors."""
    one = Found.by(first, metric)
    other = Found.by(second, metric)
    truth = first.truth
    counted = first.outcomes.counted
    kinds = (counted, one.boxes & ~other.boxes, other.boxes & ~one.boxes)

    def shares(names: Sequence[str], group_of_box: Ints) -> list[Share]:
        counts = [np.bincount(group_of_box[kind], minlength=len(names)).tolist() for kind in kinds]
        return list(map(Share, names, *counts))

    names, group_of_image = videos_or_images(truth.images)
    places = shares(names, group_of_image[truth.image])
    places = [place for place in places if place.only_first != place.only_second]
    places.sort(key=lambda place: -abs(place.only_first - place.only_second))
    classes = []
    if len(truth.classes) > 1:
        classes = _class_shares(first, second, metric, shares(truth.classes, truth.label))
    return Finders(
        at=(one.at, other.at),
        both=int((one.boxes & other.boxes).sum()),
        only_first=int(kinds[1].sum()),
        only_second=int(kinds[2].sum()),
        neither=int((counted & ~one.boxes & ~other.boxes).sum()),
        unit="video" if truth.images.frames else "image",
        places=places[:_MOST_SHOWN],
        classes=classes,
    )


def _class_shares(
    first: Result, second: Result, metric: str | None, shares: Sequence[Share]
) -> list[ClassShare]:
    # The classes with ground truth come first in both, and each detector's own follow.
    with_truth = np.flatnonzero(first.outcomes.counted_per_class)
    differences = first.class_values(metric)[with_truth] - second.class_values(metric)[with_truth]
    greatest = np.argsort(-np.abs(differences), kind="stable")[:_MOST_SHOWN]
    return [
        ClassShare(**vars(shares[with_truth[place]]), difference=float(differences[place]))
        for place in greatest.tolist()
        if differences[place]
    ]
