"""Which frames show best how detectors differ, or where one of them fails."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caltech_eval.analysis.breakdown import videos_or_images
from caltech_eval.boxes import Bools, Images, Ints
from caltech_eval.engine.operating_points import reaches
from caltech_eval.engine.outcomes import UNMATCHED
from caltech_eval.scoring.result import Result

# Between two chosen frames of one video, in frames. The first is 10 s of a Caltech video, and the
# others are for videos that are too short for it.
_GAPS = (300, 100, 30, 10, 1)


class FrameChoice(NamedTuple):
    images: list[int]
    reason: str  # it follows "the 3 frames"


def choose_frames(results: Sequence[Result], allowed: Bools, count: int) -> FrameChoice:
    """At most so many of the allowed images. Each result is at its own operating point."""
    merits = _merits(results)
    for reason, merit in merits.items():
        candidates = np.flatnonzero(allowed & (merit > 0))
        if len(candidates):
            best_first = candidates[np.argsort(-merit[candidates], kind="stable")]
            return FrameChoice(_spread_out(best_first, results[0].truth.images, count), reason)
    first = np.flatnonzero(allowed)[:count]
    return FrameChoice(first.tolist(), "at the start, as none has a counted object or an error")


def _merits(results: Sequence[Result]) -> dict[str, Ints]:
    """Reasons to show a frame, with a number for each image. The first that applies is used."""
    truth = results[0].truth
    counted = results[0].outcomes.counted

    def per_image(image_of_box: Ints) -> Ints:
        return np.bincount(image_of_box, minlength=len(truth.images))

    found = []
    false_positives = []
    for result in results:
        is_kept = reaches(result.detections.score, result.threshold)
        is_false = is_kept & (result.outcomes.detection_outcome == UNMATCHED)
        found.append(result.outcomes.found_with(is_kept))
        false_positives.append(per_image(result.detections.image[is_false]))
    found_by_all = np.all(found, axis=0)
    found_by_only_some = np.any(found, axis=0) & ~found_by_all
    differences = per_image(truth.image[found_by_only_some]) + np.ptp(false_positives, axis=0)
    errors = per_image(truth.image[counted & ~found_by_all]) + np.max(false_positives, axis=0)
    worst = "with the most misses and false positives"
    if len(results) > 1:
        worst += ", as the detectors differ in none"
    return {
        "where the detectors differ most": differences,
        worst: errors,
        "with the most objects, as none has an error": per_image(truth.image[counted]),
    }


def _spread_out(best_first: Ints, images: Images, count: int) -> list[int]:
    """Neighbours in a video show the same scene, so they are taken only if nothing else is left."""
    _, video = videos_or_images(images)
    time = np.arange(len(images)) if images.frames is None else images.frames.number
    for gap in _GAPS:
        chosen: list[int] = []
        remaining = best_first
        while len(remaining) and len(chosen) < count:
            best = int(remaining[0])
            chosen.append(best)
            is_near = (video[remaining] == video[best]) & (abs(time[remaining] - time[best]) < gap)
            remaining = remaining[~is_near]
        if len(chosen) == count:
            break
    return chosen
