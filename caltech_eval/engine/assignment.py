"""The one-to-one pairing of greatest total IoU, which the Jaccard index uses."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Floats, Ints
from caltech_eval.engine.iou import Grouped, Pairs, overlapping_pairs
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.ranking import run_starts, running_total, stable_order
from caltech_eval.errors import InputError
from caltech_eval.messages import setting

MAX_CELLS = 50_000_000  # of one cluster of boxes that all compete with each other
_PAIRS_PER_BLOCK = 64  # enough to hide the cost of calling the solver, with a matrix still small


class AssignmentCounts(NamedTuple):
    """A row for each score threshold, and a column for each image."""

    pairs: Ints
    detections: Ints
    boxes: Ints


def assignment_counts(given: MatchInput, iou: float, score_thresholds: Floats) -> AssignmentCounts:
    """Detections and boxes that are unpaired and lie mostly within an ignored box are left out."""
    # In image order, so that the order of a file cannot choose among equally good pairings.
    detections = given.detections.take(stable_order(given.detections.image))
    truth = given.truth
    pairs = _pairs_above(given, detections, given.counted, iou, are_regions=False)
    detection_in_region = _lie_in_regions(given, detections, iou)
    box_in_region = _lie_in_regions(given, truth, iou)

    counts = []
    for threshold in score_thresholds:
        is_kept = detections.score > threshold
        possible = pairs.take(is_kept[pairs.detection])
        chosen = possible.take(_best_pairing(possible, len(detections), len(truth)))
        detection_counts = is_kept & ~detection_in_region
        detection_counts[chosen.detection] = True
        box_counts = given.counted & ~box_in_region
        box_counts[chosen.box] = True
        images = (
            truth.image[chosen.box],
            detections.image[detection_counts],
            truth.image[box_counts],
        )
        counts.append([np.bincount(image, minlength=len(truth.images)) for image in images])
    return AssignmentCounts(*np.array(counts).transpose(1, 0, 2))


def _pairs_above(
    given: MatchInput, boxes: Boxes, targets: Bools, iou: float, are_regions: bool
) -> Pairs:
    """The pairs of these boxes with some of the ground truth's. Both sides are rows."""
    rows = stable_order(boxes.image)
    truth = given.truth.take(targets)
    is_region = np.full(len(truth), are_regions)
    listed = Grouped(boxes, boxes.image[rows], rows)
    pairs = overlapping_pairs(listed, Grouped(truth, truth.image), iou, given.geometry, is_region)
    pairs = pairs.take(pairs.iou > iou)
    return Pairs(rows[pairs.detection], np.flatnonzero(targets)[pairs.box], pairs.iou)


def _lie_in_regions(given: MatchInput, boxes: Boxes, iou: float) -> Bools:
    pairs = _pairs_above(given, boxes, ~given.counted, iou, are_regions=True)
    return np.bincount(pairs.detection, minlength=len(boxes)) > 0


def _best_pairing(pairs: Pairs, detection_count: int, box_count: int) -> Ints:
    """The indices of the chosen pairs.

    Clusters of pairs that share no detection or box are independent. Most have one pair. The
    others go to the solver in blocks of a few clusters.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nodes = detection_count + box_count
    links = coo_array((pairs.iou, (pairs.detection, pairs.box + detection_count)), (nodes, nodes))
    _, cluster_of_node = connected_components(links, directed=False)
    cluster = cluster_of_node.astype(np.int64)[pairs.detection]
    sizes = np.bincount(cluster)
    is_alone = sizes[cluster] == 1

    contested = np.flatnonzero(~is_alone)
    block_of_cluster = running_total(np.where(sizes == 1, 0, sizes)) // _PAIRS_PER_BLOCK
    block = block_of_cluster[cluster[contested]]
    by_block = stable_order(block)
    contested = contested[by_block]
    chosen = _solve_blocks(pairs.take(contested), block[by_block])
    return np.concatenate([np.flatnonzero(is_alone), contested[chosen]])


def _solve_blocks(pairs: Pairs, block: Ints) -> Ints:
    from scipy.optimize import linear_sum_assignment

    no_pair = -1
    iou = np.append(pairs.iou, 0)  # the last is that of no_pair
    row = _renumbered(pairs.detection, block)
    column = _renumbered(pairs.box, block)
    chosen = [np.zeros(0, dtype=np.int64)]
    starts = np.flatnonzero(run_starts(block))
    if not len(starts):
        return chosen[0]
    heights = np.maximum.reduceat(row, starts) + 1
    widths = np.maximum.reduceat(column, starts) + 1
    if (heights * widths > MAX_CELLS).any():
        raise InputError(
            "A cluster of overlapping boxes is past the Jaccard index's limit. "
            f"Give {setting('jaccard', False)}."
        )
    spans = pairwise([*starts.tolist(), len(block)])
    for (start, stop), height, width in zip(spans, heights, widths, strict=True):
        pair_at = np.full((height, width), no_pair)
        pair_at[row[start:stop], column[start:stop]] = np.arange(start, stop)
        chosen.append(pair_at[linear_sum_assignment(iou[pair_at], maximize=True)])
    every = np.concatenate(chosen)
    return every[every != no_pair]


def _renumbered(values: Ints, block: Ints) -> Ints:
    """The values numbered 0, 1, 2, ... in rising order within each block."""
    order = stable_order(block, values)
    number = np.cumsum(run_starts(values[order]))
    first_of_block = np.maximum.accumulate(number * run_starts(block[order]))
    renumbered = np.empty_like(values)
    renumbered[order] = number - first_of_block
    return renumbered
