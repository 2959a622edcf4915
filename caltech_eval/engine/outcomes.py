"""What happened to every box. Curves, scores and the bootstrap all derive from this."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from caltech_eval.boxes import Bools, Detections, Floats, GroundTruth, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.columns import Remembering
from caltech_eval.engine.curves import Curve, Curves, TruePositives
from caltech_eval.engine.iou import Pairs
from caltech_eval.engine.match_input import MatchInput, group_of
from caltech_eval.engine.ranked_matches import Matches, RankedMatches
from caltech_eval.engine.ranking import falling, stable_order

# The outcomes, as in the last column of bbGt's evalRes.
MATCHED = 1
UNMATCHED = 0  # a missed box, or a false positive
IGNORED = -1


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes(Remembering):
    """Unless a method says otherwise, it speaks of the first area range and IoU threshold."""

    given: MatchInput
    _ranking: Ints  # the detections' rows, class by class, from the highest score down
    _class_starts: Ints  # where each class begins in the ranking, and where the last ends
    _passes: tuple[Matches, ...]  # the IoU thresholds, as many at a time as the matcher takes
    over_cap: int = 0  # the number of detections that a cap left out
    _weights: Ints | None = None  # how often each image counts
    _unweighted: "Outcomes | None" = None  # it keeps the work that the weights do not change

    @property
    def truth(self) -> GroundTruth:
        return self.given.truth

    @property
    def detections(self) -> Detections:
        return self.given.detections

    @property
    def counted(self) -> Bools:
        return self.given.counted

    @property
    def roles(self) -> Ints:
        """A row for each area range, and a column for each ground-truth box."""
        return self.given.roles

    @property
    def needed_iou(self) -> Floats:
        """The threshold for each ground-truth box."""
        return self.given.box_thresholds[0]

    @property
    def threshold_count(self) -> int:
        return len(self.given.thresholds)

    @property
    def image_weights(self) -> Ints:
        if self._weights is None:
            return np.ones(len(self.truth.images), dtype=np.int64)
        return self._weights

    @property
    def counted_per_class(self) -> Ints:
        return self.true_positives().counted

    @property
    def detections_per_class(self) -> Ints:
        return np.diff(self._class_starts)

    def ranked_rows(self, label: int) -> Ints:
        """The detections of a class, from the highest score down."""
        return self._ranking[self._class_starts[label] : self._class_starts[label + 1]]

    def matches(self, area_range: int = 0, threshold: int = 0) -> tuple[Ints, Ints]:
        """The rows of the detections that matched a box, counted or not, and those boxes."""
        number, level = divmod(threshold, self._passes[0].threshold_count)
        matches = self._passes[number]
        chosen = matches.in_run(area_range, level)
        return self._ranking[matches.rank[chosen]], matches.box[chosen]

    def overlaps(self, rows: Ints, least_iou: float) -> Pairs:
        """Some detections' IoUs with the boxes of their image and class. Both sides are rows."""
        group = group_of(self.detections)
        rows = rows[stable_order(group[rows])]
        pairs = self.given.pairs(rows, group[rows], least_iou)
        return pairs._replace(detection=rows[pairs.detection])

    @property
    def is_ranked(self) -> Bools:
        """False for a detection that a cap or a least score has left out."""
        is_ranked = np.zeros(len(self.detections), dtype=bool)
        is_ranked[self._ranking] = True
        return is_ranked

    def found_with(self, is_kept: Bools) -> Bools:
        """The counted boxes that one of these detections has matched."""
        return np.append(is_kept, False)[self.found_by]

    @cached_property
    def detection_outcome(self) -> Ints:
        """MATCHED, UNMATCHED or IGNORED for each detection."""
        outcome = np.full(len(self.detections), IGNORED, dtype=np.int8)
        outcome[self._ranking] = UNMATCHED
        if self.given.in_range is not None:
            outcome[~self.given.in_range[0]] = IGNORED
        rows, boxes = self.matches()
        outcome[rows] = np.where(self.counted[boxes], MATCHED, IGNORED)
        return outcome

    @cached_property
    def found_by(self) -> Ints:
        """For each counted box, the row of the detection that matched it. Otherwise NOT_FOUND."""
        rows, boxes = self.matches()
        found_by = np.full(len(self.truth), NOT_FOUND)
        found_by[boxes] = rows
        return np.where(self.counted, found_by, NOT_FOUND)

    @property
    def truth_outcome(self) -> Ints:
        """MATCHED, UNMATCHED or IGNORED for each ground-truth box."""
        outcome = np.where(self.found_by == NOT_FOUND, UNMATCHED, MATCHED)
        return np.where(self.counted, outcome, IGNORED)

    @cached_property
    def curves(self) -> Curves:
        """One for each class."""
        rows = self._on_curve(self._ranking)
        labels = np.arange(len(self._class_starts))
        starts = np.searchsorted(self.detections.label[rows], labels)
        totals = self.true_positives()
        return self._curves(rows, starts, totals.counted, totals.images)

    @cached_property
    def joint_curve(self) -> Curve:
        """All the classes on one curve, as under one score threshold."""
        rows = self._on_curve(self._plain._joint_ranking)
        counted = np.array([self.image_weights[self.truth.image[self.counted]].sum()])
        images = np.array([self.image_weights.sum()])
        return self._curves(rows, np.array([0, len(rows)]), counted, images).curve(0)

    @property
    def _plain(self) -> "Outcomes":
        return self._unweighted or self

    @cached_property
    def _joint_ranking(self) -> Ints:
        if len(self.truth.class_list) == 1:
            return self._ranking
        return self._ranking[stable_order(*falling(self.detections.score[self._ranking]))]

    def _on_curve(self, rows: Ints) -> Ints:
        """Without the ignored detections, and each as often as its image counts."""
        rows = rows[self._plain.detection_outcome[rows] != IGNORED]
        if self._weights is None:
            return rows
        return rows.repeat(self._weights[self.detections.image[rows]])

    def _curves(self, rows: Ints, starts: Ints, counted: Ints, images: Ints) -> Curves:
        is_true = self._plain.detection_outcome[rows] == MATCHED
        return Curves.of(self.detections.score[rows], is_true, starts, counted, images)

    def true_positives(self) -> TruePositives:
        return self.true_positives_by_threshold()[0]

    def true_positives_by_threshold(self, area_range: int = 0) -> list[TruePositives]:
        """Every score is a function of these."""
        return self.remember(Outcomes._find_true_positives, area_range)

    def _find_true_positives(self, area_range: int) -> list[TruePositives]:
        if self._unweighted is None:
            return list(self._ranked_matches(area_range).true_positives(self.image_weights, None))
        matches = self._unweighted.remember(Outcomes._ranked_matches, area_range)
        ranked_weights = self.image_weights.take(self._unweighted._ranked_images)
        return list(matches.true_positives(self.image_weights, ranked_weights))

    def _ranked_matches(self, area_range: int) -> RankedMatches:
        return RankedMatches.of(
            self.given, self._ranking, self._class_starts, self._passes, area_range
        )

    def weighted(self, weights: Ints) -> Self:
        """As if each image were there that many times."""
        return replace(self, _weights=weights, _unweighted=self._plain)

    @cached_property
    def _ranked_images(self) -> Ints:
        return self.detections.image[self._ranking]

    def without(self, false_positives: Bools) -> "Outcomes":
        """As if the detector had not made these false positives."""
        in_range = ~false_positives[None]
        if self.given.in_range is not None:
            in_range = in_range & self.given.in_range
        return self._weighted_alike(
            replace(self._plain, given=replace(self.given, in_range=in_range))
        )

    def _weighted_alike(self, other: "Outcomes") -> "Outcomes":
        return other if self._weights is None else other.weighted(self._weights)

    def pooled(self) -> "Outcomes":
        """The classes that have counted boxes, ranked together. A tie goes to the later class."""
        return self._weighted_alike(self._plain._pooled)

    @cached_property
    def _pooled(self) -> "Outcomes":
        class_count = len(self.truth.class_list)
        has_counted = np.bincount(self.truth.label, self.counted, class_count) > 0
        label = self.detections.label[self._ranking]
        order = stable_order(*falling(self.detections.score[self._ranking]), class_count - label)
        order = order[has_counted[label[order]]]
        new_rank = np.full(len(label), NOT_FOUND)
        new_rank[order] = np.arange(len(order))
        detections = self.detections.as_one_class("")
        return Outcomes(
            replace(self.given, truth=self.truth.as_one_class(""), detections=detections),
            self._ranking[order],
            np.array([0, len(order)]),
            tuple(matches.reranked(new_rank) for matches in self._passes),
        )
