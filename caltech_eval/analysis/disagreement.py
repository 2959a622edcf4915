"""Who finds whom: the objects that only one of two detectors finds, and where they are."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from caltech_eval.analysis.breakdown import counting_criterion, videos_or_images
from caltech_eval.boxes import Bools, Ints
from caltech_eval.engine.operating_points import Criterion, reaches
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
class Disagreement:
    criteria: tuple[Criterion, Criterion]  # for the score threshold of each detector
    both: int
    only_first: int
    only_second: int
    neither: int
    unit: str  # "video" or "image"
    places: list[Share]  # those with the greatest net difference
    classes: list[ClassShare]  # likewise, in the score

    @property
    def at(self) -> tuple[str, ...]:
        """The criteria in words."""
        return tuple(map(str, self.criteria))

    def as_json(self) -> dict[str, Any]:
        counts = asdict(self)
        del counts["criteria"]
        return {"at": self.at, **counts}


def disagreement_of(first: Result, second: Result, metric: str | None) -> Disagreement:
    """Each detector is at the threshold at which `break_down` counts its errors."""
    criteria = (counting_criterion(first, metric), counting_criterion(second, metric))
    by_first = _matched_objects(first, criteria[0])
    by_second = _matched_objects(second, criteria[1])
    truth = first.truth
    counted = first.outcomes.counted
    kinds = (counted, by_first & ~by_second, by_second & ~by_first)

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
    return Disagreement(
        criteria=criteria,
        both=int((by_first & by_second).sum()),
        only_first=int(kinds[1].sum()),
        only_second=int(kinds[2].sum()),
        neither=int((counted & ~by_first & ~by_second).sum()),
        unit="video" if truth.images.videos else "image",
        places=places[:_MOST_SHOWN],
        classes=classes,
    )


def _matched_objects(result: Result, criterion: Criterion) -> Bools:
    threshold = criterion.on(result.joint_curve).score
    return result.outcomes.found_with(reaches(result.detections.score, threshold))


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
