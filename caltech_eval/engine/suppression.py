"""Greedy non-maximum suppression, to show what it would change."""

import numpy as np

from caltech_eval.boxes import Bools, Detections
from caltech_eval.engine.overlap import Geometry, overlapping_pairs
from caltech_eval.engine.ranking import falling, stable_order


def survivors(detections: Detections, overlap: float) -> Bools:
    group = detections.image * len(detections.classes) + detections.label
    order, by_union = stable_order(group, *falling(detections.score)), np.zeros(len(group), dtype=bool)
    ranked, group = detections.take(order), group[order]
    pairs = overlapping_pairs(ranked, np.arange(len(group)), group, ranked, group, by_union, overlap, Geometry())
    worse, better = pairs.visit[pairs.visit > pairs.box], pairs.box[pairs.visit > pairs.box]
    # A box survives if no survivor before it overlaps it. Each pass settles one more link of every such chain.
    kept, previous = np.ones(len(group), dtype=bool), None
    while previous is None or (kept != previous).any():
        previous, kept = kept, np.bincount(worse[kept[better]], minlength=len(group)) == 0
    survived = np.empty_like(kept)
    survived[order] = kept
    return survived
