"""What the matcher is given: the boxes after a protocol's steps, and the role of each."""

from dataclasses import dataclass

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Detections, Floats, GroundTruth, Ints
from caltech_eval.engine.iou import Geometry, Grouped, Pairs, overlapping_pairs
from caltech_eval.engine.matching import Role


def group_of(boxes: Boxes) -> Ints:
    """A number for each pair of an image and a class. Only boxes of one group can match."""
    return boxes.image * len(boxes.class_list) + boxes.label


@dataclass(frozen=True, eq=False, repr=False)
class MatchInput:
    """The ground truth and the detections are over the same images and classes.

    Most protocols have one area range, which holds every box. The first is the main one.
    """

    truth: GroundTruth
    detections: Detections
    roles: Ints  # a row for each area range, a column for each ground-truth box
    thresholds: Floats  # a row for each IoU threshold; one column, or one for each box
    geometry: Geometry
    # A row for each area range: the detections that are false positives if they match nothing.
    in_range: Bools | None = None
    fppi_by_class: bool = False  # FPPI divides by the images that hold the class, not by all

    @property
    def counted(self) -> Bools:
        return self.roles[0] == Role.COUNTED

    @property
    def box_thresholds(self) -> Floats:
        """The thresholds, with a column for each box."""
        return np.broadcast_to(self.thresholds, (len(self.thresholds), len(self.truth)))

    def pairs(
        self, rows: Ints, group: Ints, least_iou: float, is_region: Bools | None = None
    ) -> Pairs:
        """The pairs of some detections, which must be listed by rising group."""
        detections = Grouped(self.detections, group, rows)
        truth = Grouped(self.truth, group_of(self.truth))
        return overlapping_pairs(detections, truth, least_iou, self.geometry, is_region)
