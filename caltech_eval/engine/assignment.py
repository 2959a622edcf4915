"""The one-to-one pairing of greatest total overlap, which the Jaccard index uses in place of greedy matching."""

from itertools import pairwise

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Floats, Ints
from caltech_eval.engine.matching import Kind
from caltech_eval.engine.outcomes import Scene
from caltech_eval.engine.overlap import Pairs, overlapping_pairs
from caltech_eval.engine.ranking import run_starts, running_total, stable_order
from caltech_eval.errors import InputError

MAX_CELLS = 50_000_000  # of one cluster of boxes that all compete with each other
_BLOCK = 64  # pairs per call of the solver: enough to hide the cost of a call, few enough to keep the matrix small


def _pairs_above(scene: Scene, boxes: Boxes, targets: Bools, overlap: float, by_own_area: bool) -> Pairs:
    rows, truth = stable_order(boxes.image), scene.truth.take(targets)
    measure = np.full(len(truth), by_own_area)
    found = overlapping_pairs(boxes, rows, boxes.image[rows], truth, truth.image, measure, overlap, scene.geometry)
    above = found.overlap > overlap
    return Pairs(rows[found.visit[above]], np.flatnonzero(targets)[found.box[above]], found.overlap[above])


def _best_pairing(pairs: Pairs, detections: int, boxes: int) -> Ints:
    """The chosen pairs. Clusters that share no box are independent, so the solver gets them in small blocks."""
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((pairs.overlap, (pairs.visit, pairs.box + detections)), (detections + boxes,) * 2)
    cluster = connected_components(links, directed=False)[1].astype(np.int64)[pairs.visit]
    sizes = np.bincount(cluster)
    chosen, contested = [np.flatnonzero(sizes[cluster] == 1)], np.flatnonzero(sizes[cluster] > 1)
    block = (running_total(sizes * (sizes > 1)) // _BLOCK)[cluster[contested]]
    places = []
    for side in (pairs.visit[contested], pairs.box[contested]):
        order, place = stable_order(block, side), np.empty_like(side)
        number = np.cumsum(run_starts(side[order]))
        place[order] = number - np.maximum.accumulate(number * run_starts(block[order]))
        places.append(place[stable_order(block)])
    contested, starts = contested[stable_order(block)], np.flatnonzero(run_starts(np.sort(block)))
    heights, widths = (np.maximum.reduceat(place, starts) + 1 if len(starts) else starts for place in places)
    if (heights * widths > MAX_CELLS).any():
        raise InputError("A cluster of overlapping boxes is past the Jaccard index's limit. Give --set jaccard=false.")
    overlap = np.append(pairs.overlap, 0)
    for (start, stop), height, width in zip(pairwise([*starts.tolist(), len(block)]), heights, widths, strict=True):
        pair = np.full((height, width), -1)
        pair[places[0][start:stop], places[1][start:stop]] = contested[start:stop]
        chosen.append(pair[linear_sum_assignment(overlap[pair], maximize=True)])
    every = np.concatenate(chosen)
    return every[every >= 0]


def assignment_counts(scene: Scene, overlap: float, thresholds: Floats) -> Ints:
    """Pairs, detections and counted boxes, per score threshold and image.

    Detections and boxes that are unpaired and lie mostly within an ignored box are left out.
    """
    # In image order, so that the choice among equally good pairings does not depend on how a file interleaves images.
    detections = scene.detections.take(stable_order(scene.detections.image))
    truth, counted = scene.truth, scene.kinds[0] == Kind.COUNTED
    pairs = _pairs_above(scene, detections, counted, overlap, by_own_area=False)
    sheltered_detection, sheltered_box = (
        np.bincount(_pairs_above(scene, boxes, ~counted, overlap, by_own_area=True).visit, minlength=len(boxes)) > 0
        for boxes in (detections, truth)
    )
    counts = []
    for threshold in thresholds:
        kept = detections.score > threshold
        live = Pairs(*(column[kept[pairs.visit]] for column in pairs))
        chosen = _best_pairing(live, len(detections), len(truth))
        found, people = kept & ~sheltered_detection, counted & ~sheltered_box
        found[live.visit[chosen]] = people[live.box[chosen]] = True
        images = truth.image[live.box[chosen]], detections.image[found], truth.image[people]
        counts.append([np.bincount(image, minlength=len(truth.images)) for image in images])
    return np.array(counts).transpose(1, 0, 2)
