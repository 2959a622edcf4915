"""Which detections overlap which ground-truth boxes, and their intersection over union (IoU)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Convention, Floats, Ints
from caltech_eval.engine.ranking import ranges, running_total, stable_order
from caltech_eval.errors import InputError

# Real data has about one overlapping pair per detection. A pile of equal boxes has their product.
MAX_PAIRS = 2_000_000
MAX_PAIRS_PER_DETECTION = 10
PAIRS_AT_ONCE = 1 << 16  # few enough to stay in the processor's cache

X, Y = 0, 1
_ROUNDING_MARGIN = 0.99
_SWEEP_ABOVE = 8  # boxes for each detection; with fewer, sorting costs more than it saves
_STRIPS = 1024
_LEAST_EXTENT = 1e-9


class Extent(NamedTuple):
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

    def span(self, box: Floats, convention: Convention, axis: int) -> Extent:
        start: Floats = box[:, axis].astype(self.dtype)
        second: Floats = box[:, axis + 2].astype(self.dtype)
        if convention == "xyxy":
            return Extent(start, second, second - start + self.pixel)
        return Extent(start, start + second, second + self.pixel)

    def shared(self, first: Extent, first_rows: Ints, second: Extent, second_rows: Ints) -> Floats:
        """The length that each pair has in common."""
        stop = np.minimum(first.stop[first_rows], second.stop[second_rows])
        start = np.maximum(first.start[first_rows], second.start[second_rows])
        return np.maximum(stop - start + self.pixel, 0)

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


class Grouped(NamedTuple):
    """Boxes with a group each, such as an image and a class. Only those of one group pair up."""

    boxes: Boxes
    group: Ints
    rows: Ints | None = None  # the boxes to use, if not all


def overlapping_pairs(
    detections: Grouped,
    truth: Grouped,
    least_iou: float,
    geometry: Geometry,
    is_region: Bools | None = None,
) -> Pairs:
    """The pairs that have at least that IoU. The detections must be listed by rising group."""
    no_rows = np.zeros(0, dtype=np.int64)
    parts = [Pairs(no_rows, no_rows, np.zeros(0, dtype=geometry.dtype))]
    room = MAX_PAIRS + MAX_PAIRS_PER_DETECTION * len(detections.group)
    for part in pairs_in_parts(detections, truth, least_iou, geometry, is_region):
        parts.append(part)
        room -= len(part.box)
        if room < 0:
            raise _too_many_pairs(truth.boxes.images.names[truth.boxes.image[part.box[0]]])
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def pairs_in_parts(
    detections: Grouped,
    truth: Grouped,
    least_iou: float,
    geometry: Geometry,
    is_region: Bools | None = None,
) -> Iterator[Pairs]:
    """The same, some at a time, and so without a limit."""
    found = _without_centres(detections.boxes)
    annotated = _without_centres(truth.boxes)
    if is_region is None:
        is_region = np.zeros(len(annotated), dtype=bool)
    rows = np.arange(len(found)) if detections.rows is None else detections.rows
    truth_spans = [geometry.span(annotated.box, annotated.convention, axis) for axis in (X, Y)]

    # Detections whose group has no box need no further look.
    position, first, count = _partners_in_groups(detections.group, truth.group)
    box_of = found.box.take(rows[position], axis=0)
    # Pairs are ruled out along one axis, before the overlap across it is computed.
    axes = (X, Y)  # people stand side by side, so most pairs are apart in x
    if least_iou > 0 and count.sum() > _SWEEP_ABOVE * len(position):
        found_x = geometry.span(box_of, found.convention, X)
        group = detections.group[position]
        truth_x = truth_spans[X]
        order, first, count = _partners_nearby(found_x, group, truth_x, truth.group, least_iou)
        position = position[order]
        box_of = box_of.take(order, axis=0)
        axes = (Y, X)  # after the sweep, only y can rule out more
    found_along, found_across = (geometry.span(box_of, found.convention, axis) for axis in axes)
    truth_along, truth_across = (truth_spans[axis] for axis in axes)

    for detection, box in _pairs_of(first, count):
        along = geometry.shared(found_along, detection, truth_along, box)
        # IoU cannot exceed the shared part of the detection's side, which rules out most pairs.
        least_shared = found_along.length[detection] * (least_iou * _ROUNDING_MARGIN)
        near = np.flatnonzero(along >= least_shared)
        detection = detection[near]
        box = box[near]
        shared = geometry.shared(found_across, detection, truth_across, box) * along[near]
        own_area = found_along.length[detection] * found_across.length[detection]
        box_area = truth_along.length[box] * truth_across.length[box]
        iou = geometry.iou(shared, own_area, box_area, is_region[box])
        passing = np.flatnonzero(iou >= least_iou)
        yield Pairs(position[detection[passing]], box[passing], iou[passing])


def _without_centres(boxes: Boxes) -> Boxes:
    return boxes.with_xywh(boxes.xywh) if boxes.convention == "cxcywh" else boxes


def _partners_in_groups(detection_group: Ints, truth_group: Ints) -> tuple[Ints, Ints, Ints]:
    """The detections in groups with a box; for each box, its first among those, and how many."""
    groups, group_of_box = np.unique(truth_group, return_inverse=True)
    first = np.searchsorted(detection_group, groups, "left")
    count = np.searchsorted(detection_group, groups, "right") - first
    return ranges(first, count), running_total(count)[group_of_box], count[group_of_box]


def _partners_nearby(
    found_x: Extent, detection_group: Ints, truth_x: Extent, truth_group: Ints, least_iou: float
) -> tuple[Ints, Ints, Ints]:
    """The same in a crowd, with the detections of each group in order from left to right.

    A detection that shares half of its width with a box has its centre within the box's sides.
    With a smaller share, the centre may lie beyond them by the rest of that half.
    """
    left = truth_x.start.astype(np.float64)
    right = left + truth_x.length
    origin = left.min()
    strips_per_pixel = _STRIPS / max(right.max() - origin, _LEAST_EXTENT)

    def place(group: Ints, x: Floats, strips_further: int = 0) -> Ints:
        """A number that orders by group, and then by narrow upright strips of the image."""
        strip = ((x - origin) * strips_per_pixel + strips_further).clip(0, _STRIPS - 1)
        return group * _STRIPS + strip.astype(np.int64)

    centre = place(detection_group, found_x.start + found_x.length / 2)
    order = stable_order(detection_group, centre % _STRIPS)
    centre = centre[order]
    reach = max(0.5 - least_iou * _ROUNDING_MARGIN, 0) * max(found_x.length.max(), 0)
    first = np.searchsorted(centre, place(truth_group, left - reach, -1), "left")
    end = np.searchsorted(centre, place(truth_group, right + reach, 1), "right")
    return order, first, np.maximum(end - first, 0)


def _pairs_of(first: Ints, count: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Every box with each of its partners, some boxes at a time."""
    pairs_before = running_total(count)
    cuts = np.searchsorted(pairs_before, np.arange(0, pairs_before[-1], PAIRS_AT_ONCE)).tolist()
    for start, stop in pairwise(dict.fromkeys([*cuts, len(count)])):
        own = slice(start, stop)
        yield ranges(first[own], count[own]), np.arange(start, stop).repeat(count[own])


def _too_many_pairs(image: str) -> InputError:
    return InputError(
        f"The pairs of a detection and a ground-truth box that overlap are past the limit of "
        f"{MAX_PAIRS:,} and {MAX_PAIRS_PER_DETECTION} per detection. Look for a pile of nearly "
        f"equal boxes in image {image!r}."
    )
