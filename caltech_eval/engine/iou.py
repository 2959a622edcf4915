"""Which detections overlap which ground-truth boxes, and their intersection over union (IoU)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Floats, Ints
from caltech_eval.engine.ranking import running_total
from caltech_eval.errors import InputError

# Real data has about one overlapping pair per detection. A pile of equal boxes has their product.
MAX_PAIRS = 2_000_000
MAX_PAIRS_PER_DETECTION = 10
PAIRS_AT_ONCE = 1 << 16  # few enough to stay in the processor's cache

X, Y = 0, 1
_ROUNDING_MARGIN = 0.99


class Span(NamedTuple):
    """Boxes along one axis."""

    start: Floats
    stop: Floats
    length: Floats


class Geometry(NamedTuple):
    """How a reference program computes IoU, down to the order of its additions."""

    pixel: int = 0  # 1 where a side includes both its ends
    epsilon: float = 0.0  # added to every denominator
    union: Literal["areas", "remainders"] = "areas"
    dtype: type = np.float64

    def span(self, boxes: Boxes, rows: Ints, axis: int) -> Span:
        start: Floats = boxes.box[:, axis][rows].astype(self.dtype, copy=False)
        second: Floats = boxes.box[:, axis + 2][rows].astype(self.dtype, copy=False)
        if boxes.convention == "xyxy":
            return Span(start, second, second - start + self.pixel)
        return Span(start, start + second, second + self.pixel)

    def iou(self, shared: Floats, own: Floats, other: Floats, is_region: Bools) -> Floats:
        """From three areas. For a region, the detection's own area stands in for the union."""
        if self.union == "remainders":
            own = own - shared + shared
            union = own + (other - shared)
        else:
            union = own + other - shared
        denominator = np.where(is_region, own, union) + self.epsilon
        return np.divide(shared, denominator, out=np.zeros_like(shared), where=shared > 0)


class Pairs(NamedTuple):
    """Each entry is a detection and a ground-truth box that overlap."""

    detection: Ints  # a position in the list of detections that was given
    box: Ints  # a row of the ground truth
    iou: Floats

    def take(self, chosen: Bools | Ints) -> "Pairs":
        return Pairs(self.detection[chosen], self.box[chosen], self.iou[chosen])


def overlapping_pairs(
    detections: Boxes,
    detection_group: Ints,
    truth: Boxes,
    truth_group: Ints,
    least_iou: float,
    geometry: Geometry,
    rows: Ints | None = None,
    is_region: Bools | None = None,
) -> Pairs:
    """The pairs within one group, such as an image and a class, that have at least that IoU.

    `rows` lists the detections to use, and `detection_group` their groups, in rising order.
    """
    if rows is None:
        rows = np.arange(len(detections))
    if is_region is None:
        is_region = np.zeros(len(truth), dtype=bool)
    detections = _without_centres(detections)
    truth = _without_centres(truth)
    found_x = geometry.span(detections, rows, X)
    truth_x = geometry.span(truth, np.arange(len(truth)), X)
    truth_y = geometry.span(truth, np.arange(len(truth)), Y)

    no_rows = np.zeros(0, dtype=np.int64)
    parts = [Pairs(no_rows, no_rows, found_x.start[:0])]
    room = MAX_PAIRS + MAX_PAIRS_PER_DETECTION * len(rows)
    for detection, box in _pairs_in_groups(detection_group, truth_group):
        right = np.minimum(found_x.stop[detection], truth_x.stop[box])
        left = np.maximum(found_x.start[detection], truth_x.start[box])
        across = np.maximum(right - left + geometry.pixel, 0)
        # IoU cannot exceed the shared part of the detection's width, which rules out most pairs.
        near = np.flatnonzero(across >= found_x.length[detection] * (least_iou * _ROUNDING_MARGIN))
        detection = detection[near]
        box = box[near]

        found_y = geometry.span(detections, rows[detection], Y)
        bottom = np.minimum(found_y.stop, truth_y.stop[box])
        top = np.maximum(found_y.start, truth_y.start[box])
        shared = across[near] * np.maximum(bottom - top + geometry.pixel, 0)
        own_area = found_x.length[detection] * found_y.length
        box_area = truth_x.length[box] * truth_y.length[box]
        iou = geometry.iou(shared, own_area, box_area, is_region[box])
        parts.append(Pairs(detection, box, iou).take(np.flatnonzero(iou >= least_iou)))
        room -= len(parts[-1].box)
        if room < 0:
            raise _too_many_pairs(truth.images.names[truth.image[box[0]]])
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def _without_centres(boxes: Boxes) -> Boxes:
    return boxes.with_xywh(boxes.xywh) if boxes.convention == "cxcywh" else boxes


def _pairs_in_groups(detection_group: Ints, truth_group: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Every box with every detection of its group, some boxes at a time."""
    first_partner = np.searchsorted(detection_group, truth_group, "left")
    partners = np.searchsorted(detection_group, truth_group, "right") - first_partner
    pairs_before = running_total(partners)
    # A box's k-th pair has the number pairs_before + k, and the detection first_partner + k.
    pair_to_detection = first_partner - pairs_before[:-1]
    cuts = np.searchsorted(pairs_before, np.arange(0, pairs_before[-1], PAIRS_AT_ONCE)).tolist()
    for start, stop in pairwise(dict.fromkeys([*cuts, len(truth_group)])):
        pair = np.arange(pairs_before[start], pairs_before[stop])
        detection = pair + pair_to_detection[start:stop].repeat(partners[start:stop])
        yield detection, np.arange(start, stop).repeat(partners[start:stop])


def _too_many_pairs(image: str) -> InputError:
    return InputError(
        f"The pairs of a detection and a ground-truth box that overlap are past the limit of "
        f"{MAX_PAIRS:,} and {MAX_PAIRS_PER_DETECTION} per detection. Look for a pile of nearly "
        f"equal boxes in image {image!r}."
    )
