"""The confusion matrix of a detector: which class each object was taken for."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from caltech_eval.boxes import Bools, Ints
from caltech_eval.engine.match_all import Ties, match_all
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.matching import Matching
from caltech_eval.engine.outcomes import UNMATCHED

_OTHERS = "other classes"


class NamedMatrix(NamedTuple):
    counts: Ints
    classes: list[str]
    is_joined: bool  # the last of the classes stands for several

    @property
    def rows(self) -> list[str]:
        return [*self.classes, "(nothing)"]

    @property
    def columns(self) -> list[str]:
        return [*self.classes, "(missed)"]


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
        return _counts(*self._entries(is_kept), len(self.given.truth.class_list) + 1)

    def named_matrix(self, is_kept: Bools, most_classes: int) -> NamedMatrix:
        """The same for the classes that occur. Of too many, the least confused are joined."""
        names = self.given.truth.classes
        unmatched = len(names)
        true, detected = self._entries(is_kept)
        is_confused = (true != detected) & (true != unmatched) & (detected != unmatched)
        labels = np.concatenate([true, detected])
        uses = np.bincount(labels, minlength=unmatched + 1)[:unmatched]
        confusions = np.bincount(labels, np.tile(is_confused, 2), unmatched + 1)[:unmatched]
        shown = np.flatnonzero(uses)
        others = []
        if len(shown) > most_classes:
            shown = np.sort(np.lexsort([-uses, -confusions])[: most_classes - 1])
            others = [_OTHERS]
        classes = [names[label] for label in shown.tolist()] + others
        place = np.full(unmatched + 1, len(shown))
        place[shown] = np.arange(len(shown))
        place[unmatched] = len(classes)
        return NamedMatrix(
            _counts(place[true], place[detected], len(classes) + 1), classes, bool(others)
        )

    def _entries(self, is_kept: Bools) -> tuple[Ints, Ints]:
        """The row and the column of each object and of each false detection."""
        truth = self.given.truth
        label = self.given.detections.label
        unmatched = len(truth.class_list)
        counted = self.given.counted
        label_if_kept = np.append(np.where(is_kept, label, unmatched), unmatched)
        false = label[self.is_false & is_kept]
        true = np.concatenate([truth.label[counted], np.full(len(false), unmatched)])
        return true, np.concatenate([label_if_kept[self.found_by[counted]], false])


def _counts(rows: Ints, columns: Ints, size: int) -> Ints:
    return np.bincount(rows * size + columns, minlength=size * size).reshape(size, size)
