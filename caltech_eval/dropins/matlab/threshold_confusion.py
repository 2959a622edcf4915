"""confusionMatrix at one score threshold, and the boxes that MATLAB loses from it."""

import numpy as np

from caltech_eval.boxes import Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine.detection_confusion import DetectionConfusion


def confusion_at(confusion: DetectionConfusion, least_score: float | None) -> Ints:
    scores = confusion.given.detections.score
    if least_score is None:
        return confusion.matrix(is_kept=np.ones(len(scores), dtype=bool))
    return confusion.matrix(is_kept=scores >= least_score)


def faulty_confusion_at(confusion: DetectionConfusion, least_score: float | None) -> Ints:
    truth = confusion.given.truth
    scores = confusion.given.detections.score
    if not len(scores) or not len(truth):  # MATLAB then counts nothing at all
        return np.zeros_like(confusion_at(confusion, None))
    if least_score is None:
        return confusion_at(confusion, None)

    # MATLAB counts a hit above the threshold, and a miss below it. A hit that is neither vanishes.
    is_above = scores > least_score
    is_neither = ~is_above & ~(scores < least_score)
    found = np.flatnonzero(confusion.found_by != NOT_FOUND)
    vanished = found[is_neither[confusion.found_by[found]]]
    counts = confusion.matrix(is_kept=is_above)
    counts[:, -1] -= np.bincount(truth.label[vanished], minlength=len(counts))
    return counts
