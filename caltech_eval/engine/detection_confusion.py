"""The confusion matrix of a detector: which class each object was taken for."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from caltech_eval.boxes import Bools, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine.match_all import Ties, match_all
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.matching import Matching
from caltech_eval.engine.outcomes import UNMATCHED


class DetectionConfusion(NamedTuple):
    """A matching in which a detection may take an object of any class.

    So its diagonal can differ from the true positives behind AP: a confident box of the wrong
    class takes the object here, and not there. Ignored boxes, and their matches, are left out.
    """

    given: MatchInput
    found_by: Ints  # for each ground-truth box, the row of its detection, or NOT_FOUND
    is_false: Bools  # for each detection

    @classmethod
    def of(cls, given: MatchInput, matching: Matching, ties: Ties) -> Self:
        """At the first IoU threshold."""
        blind = replace(
            given,
            truth=given.truth.as_one_class(""),
            detections=given.detections.as_one_class(""),
            thresholds=given.thresholds[:1],
        )
        outcomes = match_all(blind, matching, ties)
        return cls(given, outcomes.found_by, outcomes.detection_outcome == UNMATCHED)

    def matrix(self, is_kept: Bools) -> Ints:
        """With only some of the detections; the others' objects are missed.

        Rows are true classes and columns are detected ones. The last column counts the missed
        objects, and the last row the false detections.
        """
        truth = self.given.truth
        detected_label = self.given.detections.label
        unmatched = len(truth.class_list)
        found = np.flatnonzero(self.found_by != NOT_FOUND)
        found = found[is_kept[self.found_by[found]]]
        taken_for = np.full(len(truth), unmatched)
        taken_for[found] = detected_label[self.found_by[found]]

        counted = self.given.counted
        counts = np.zeros((unmatched + 1, unmatched + 1), dtype=np.int64)
        np.add.at(counts, (truth.label[counted], taken_for[counted]), 1)
        np.add.at(counts[unmatched], detected_label[self.is_false & is_kept], 1)
        return counts
