"""Which of several readings of the detections fits the ground truth.

A wrong reading does not match the ground truth by chance. So each reading is tried on a sample
of images, and the readings are compared box by box.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine.iou import Geometry, Grouped, overlapping_pairs
from caltech_eval.engine.ranking import falling, place_in_run, stable_order

FITS = "that fits the ground truth"
NO_BETTER = "the default; no other reading fits the ground truth better"

_SAMPLE_IMAGES = 200
_BOXES_PER_IMAGE = 50
_DETECTIONS_PER_BOX = 2  # more of the low scores would only add matches by chance
_MATCH_IOU = 0.5
_CLEAR_IOU_GAIN = 0.05

# A reading beats another if it is better on several times as many boxes, and those boxes are
# either a good share of all that could match, or too many to be chance.
_DECISIVE_RATIO = 3
_DECISIVE_SHARE = 1 / 3
_DECISIVE_DEVIATIONS = 4
# With less than that it may still be right, and then the user is asked.
_NOTICEABLE_SHARE = 0.15
_TIGHT_IOU = 0.8  # chance seldom gives this, so fewer such matches are noticeable
_NOTICEABLE_TIGHT_SHARE = 0.05


class Fit(NamedTuple):
    """For each sampled ground-truth box, how well a reading matches it."""

    quality: Floats  # 0 where nothing matches
    detection_label: Ints  # of the best match; NOT_FOUND where there is none


class Sample:
    """Some images that have both ground truth and, under some reading, detections."""

    def __init__(self, truth: GroundTruth, readings: Sequence[Detections]) -> None:
        count = len(truth.images)
        most_found = np.max([np.bincount(one.image, minlength=count) for one in readings], axis=0)
        has_both = (np.bincount(truth.image, minlength=count) > 0) & (most_found > 0)
        candidates = np.flatnonzero(has_both)
        is_sampled = np.zeros(count, dtype=bool)
        is_sampled[candidates[:: math.ceil(len(candidates) / _SAMPLE_IMAGES) or 1]] = True

        rows = np.flatnonzero(is_sampled[truth.image])
        # Sorted, so that the order of a file's rows cannot change the sample.
        rows = rows[np.lexsort([*truth.box[rows].T, truth.image[rows]])]
        self.truth = truth.take(rows[place_in_run(truth.image[rows]) < _BOXES_PER_IMAGE])
        all_boxes = np.bincount(truth.image[rows], minlength=count)
        self._detections_wanted = _DETECTIONS_PER_BOX * (all_boxes + is_sampled)
        sampled_boxes = np.bincount(self.truth.image, minlength=count)
        self.possible_matches = int(np.minimum(sampled_boxes, most_found).sum())

    def fit(
        self, found: Detections, prepare: Callable[[Detections], Detections] | None = None
    ) -> Fit:
        """`prepare` brings the sampled detections into the units of the ground truth."""
        found = found.take(self._detections_wanted[found.image] > 0)
        found = found.take(stable_order(found.image, *falling(found.score)))
        found = found.take(place_in_run(found.image) < self._detections_wanted[found.image])
        if prepare is not None:
            found = prepare(found)
        quality = np.zeros(len(self.truth))
        label = np.full(len(self.truth), NOT_FOUND)
        if found.relative != self.truth.relative:
            return Fit(quality, label)
        truth = Grouped(self.truth, self.truth.image)
        pairs = overlapping_pairs(Grouped(found, found.image), truth, _MATCH_IOU, Geometry())
        worst_first = np.argsort(pairs.iou, kind="stable")  # so that the best is written last
        quality[pairs.box[worst_first]] = pairs.iou[worst_first]
        label[pairs.box[worst_first]] = found.label[pairs.detection[worst_first]]
        return Fit(quality, label)


def _wins_and_losses(first: Floats, second: Floats) -> tuple[int, int]:
    wins = np.count_nonzero(first > second + _CLEAR_IOU_GAIN)
    losses = np.count_nonzero(second > first + _CLEAR_IOU_GAIN)
    return int(wins), int(losses)


def _beats(first: Floats, second: Floats, possible: int) -> bool:
    wins, losses = _wins_and_losses(first, second)
    if wins <= _DECISIVE_RATIO * losses:
        return False
    return is_beyond_chance(first, second) or wins >= _DECISIVE_SHARE * possible


def is_beyond_chance(first: Floats, second: Floats) -> bool:
    """Whether the first reading wins on too many boxes for a fair coin."""
    wins, losses = _wins_and_losses(first, second)
    return wins > losses and wins - losses >= _DECISIVE_DEVIATIONS * math.sqrt(wins + losses)


def _may_beat(first: Floats, second: Floats, possible: int) -> bool:
    wins, losses = _wins_and_losses(first, second)
    more_tight = int((first >= _TIGHT_IOU).sum() - (second >= _TIGHT_IOU).sum())
    return (
        wins - losses > _NOTICEABLE_SHARE * possible
        or more_tight > _NOTICEABLE_TIGHT_SHARE * possible
        or _beats(first, second, possible)
    )


def best_fitting(
    qualities: Sequence[Floats], possible: int, default: int | None
) -> tuple[int, str] | None:
    """The chosen reading and the reason, or None if the ground truth leaves the choice open."""
    for place, quality in enumerate(qualities):
        others = [other for at, other in enumerate(qualities) if at != place]
        if quality.any() and all(_beats(quality, other, possible) for other in others):
            return place, FITS
    if default is None:
        return None
    if any(_may_beat(quality, qualities[default], possible) for quality in qualities):
        return None
    return default, NO_BETTER
