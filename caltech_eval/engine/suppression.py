"""Greedy non-maximum suppression, to show what it would change."""

import numpy as np

from caltech_eval.boxes import Bools, Detections
from caltech_eval.engine.iou import Geometry, Grouped, overlapping_pairs
from caltech_eval.engine.match_input import group_of
from caltech_eval.engine.ranking import falling, stable_order


def survivors(detections: Detections, iou: float) -> Bools:
    group = group_of(detections)
    order = stable_order(group, *falling(detections.score))
    ranked = Grouped(detections.take(order), group[order])
    pairs = overlapping_pairs(ranked, ranked, iou, Geometry())
    pairs = pairs.take(pairs.detection > pairs.box)
    worse = pairs.detection
    better = pairs.box

    # A box survives unless a better survivor overlaps it. Each round settles one more link of
    # every chain of such boxes.
    is_kept = np.ones(len(order), dtype=bool)
    while True:
        is_suppressed = np.bincount(worse[is_kept[better]], minlength=len(order)) > 0
        if (is_kept != is_suppressed).all():
            break
        is_kept = ~is_suppressed
    survives = np.empty_like(is_kept)
    survives[order] = is_kept
    return survives
