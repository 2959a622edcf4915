"""Which detections overlap which boxes, and by how much."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Floats, Ints
from caltech_eval.engine.ranking import running_total
from caltech_eval.errors import InputError

# Real data has about one overlapping pair per detection. A pile of identical boxes has their product.
MAX_PAIRS, MAX_PAIRS_PER_DETECTION = 2_000_000, 10
_CHUNK = 1 << 16  # pairs at a time: small enough to stay in the processor's cache


class Geometry(NamedTuple):
    """How a reference program computes overlap, down to the order of its additions."""

    pixel: int = 0  # 1 where both ends of a side are included
    epsilon: float = 0.0  # added to every denominator
    union: Literal["areas", "remainders"] = "areas"
    dtype: type = np.float64

    def edges(self, boxes: Boxes, rows: Ints, axis: int) -> tuple[Floats, Floats, Floats]:
        """Near edge, far edge and length along one axis."""
        box = boxes.xywh if boxes.convention == "cxcywh" else boxes.box
        near: Floats = box[:, axis][rows].astype(self.dtype, copy=False)
        second: Floats = box[:, axis + 2][rows].astype(self.dtype, copy=False)
        if boxes.convention == "xyxy":
            return near, second, second - near + self.pixel
        return near, near + second, second + self.pixel

    def ratio(self, shared: Floats, own: Floats, other: Floats, by_own_area: Bools) -> Floats:
        if self.union == "remainders":
            own = own - shared + shared
            union = own + (other - shared)
        else:
            union = own + other - shared
        denominator = np.where(by_own_area, own, union) + self.epsilon
        return np.divide(shared, denominator, out=np.zeros_like(shared), where=shared > 0)


class Pairs(NamedTuple):
    visit: Ints  # position in the list of detections that was given
    box: Ints
    overlap: Floats


def overlapping_pairs(
    detections: Boxes,
    visits: Ints,
    visit_group: Ints,
    truth: Boxes,
    truth_group: Ints,
    by_own_area: Bools,
    least: float,
    geometry: Geometry,
) -> Pairs:
    """The pairs of one group whose overlap is at least `least`. `visits` lists detections by rising group."""
    first = np.searchsorted(visit_group, truth_group, "left")
    partners = np.searchsorted(visit_group, truth_group, "right") - first
    before = running_total(partners)
    left, right, width = geometry.edges(detections, visits, 0)
    every_box = np.arange(len(truth))
    (box_left, box_right, box_width), (box_top, box_bottom, box_height) = (
        geometry.edges(truth, every_box, axis) for axis in (0, 1)
    )
    found, total = [Pairs(first[:0], first[:0], left[:0])], 0
    cuts = dict.fromkeys([*np.searchsorted(before, np.arange(0, before[-1], _CHUNK)).tolist(), len(truth)])
    for start, stop in pairwise(cuts):
        box = np.repeat(every_box[start:stop], partners[start:stop])
        visit = np.arange(before[start], before[stop]) + (first - before[:-1])[start:stop].repeat(partners[start:stop])
        across = np.minimum(right[visit], box_right[box]) - np.maximum(left[visit], box_left[box]) + geometry.pixel
        # Overlap cannot exceed the shared part of the detection's width. The margin allows for rounding.
        near = np.flatnonzero(np.maximum(across, 0) >= width[visit] * (least * 0.99))
        visit, box, across = visit[near], box[near], across[near]
        top, bottom, height = geometry.edges(detections, visits[visit], 1)
        down = np.minimum(bottom, box_bottom[box]) - np.maximum(top, box_top[box]) + geometry.pixel
        shared = np.maximum(across, 0) * np.maximum(down, 0)
        overlap = geometry.ratio(shared, width[visit] * height, box_width[box] * box_height[box], by_own_area[box])
        passing = np.flatnonzero(overlap >= least)
        found.append(Pairs(visit[passing], box[passing], overlap[passing]))
        total += len(passing)
        if total > (limit := MAX_PAIRS + MAX_PAIRS_PER_DETECTION * len(visits)):
            raise InputError(
                f"More than {limit:,} pairs of a detection and an annotation overlap, which is past the limit. "
                f"Look for a pile of identical boxes in image {truth.images.names[truth.image[start]]!r}."
            )
    return Pairs(*(np.concatenate(column) for column in zip(*found, strict=True)))
