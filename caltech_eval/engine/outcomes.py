"""What happened to every box. Curves, scores and the bootstrap all derive from this."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from caltech_eval.boxes import Array, Bools, Detections, Floats, GroundTruth, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.columns import Remembering
from caltech_eval.engine.curves import Curve, Curves, TruePositives
from caltech_eval.engine.iou import Pairs
from caltech_eval.engine.match_input import MatchInput, group_of
from caltech_eval.engine.matching import Role, run_bit
from caltech_eval.engine.ranking import falling, running_total, stable_order, start_of_run

# The outcomes, as in the last column of bbGt's evalRes.
MATCHED = 1
UNMATCHED = 0  # a missed box, or a false positive
IGNORED = -1


def _less(of_class: Ints, label: Ints, weights: Array, chosen: Ints) -> Ints:
    """Each class's number, less the weights of its chosen rows."""
    return of_class - np.bincount(label[chosen], weights[chosen], len(of_class)).astype(np.int64)


class Matches(NamedTuple):
    """The detections that matched a box at some of the IoU thresholds, in the ranking's order."""

    rank: Ints  # the detection's place in the ranking
    box: Ints
    runs: Ints  # a bit for each area range and threshold; see `matching`
    place_in_group: Ints  # how many detections of its image and class rank higher
    threshold_count: int

    def in_run(self, area_range: int, threshold: int) -> Ints:
        bit = run_bit(area_range, threshold, self.threshold_count)
        return np.flatnonzero((self.runs & bit).astype(bool))

    def take(self, chosen: Ints) -> "Matches":
        columns = (self.box[chosen], self.runs[chosen], self.place_in_group[chosen])
        return Matches(self.rank[chosen], *columns, self.threshold_count)

    def reranked(self, new_rank: Ints) -> "Matches":
        rank = new_rank[self.rank]
        order = np.argsort(rank, kind="stable")
        return self._replace(rank=rank).take(order[rank[order] != NOT_FOUND])


@dataclass(frozen=True, eq=False)
class Outcomes(Remembering):
    """Unless a method says otherwise, it speaks of the first area range and IoU threshold."""

    given: MatchInput
    _ranking: Ints  # the detections' rows, class by class, from the highest score down
    _class_starts: Ints  # where each class begins in the ranking, and where the last ends
    _passes: tuple[Matches, ...]  # the IoU thresholds, as many at a time as the matcher takes
    over_cap: int = 0  # the number of detections that a cap left out
    _weights: Ints | None = None  # how often each image counts
    _ranked_weights: Ints | None = None  # the same, for each ranked detection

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
        copies = self._points_on_curve
        starts = running_total(copies)[self._class_starts]
        totals = self.true_positives()
        return self._curves(self._ranking.repeat(copies), starts, totals.counted, totals.images)

    @cached_property
    def joint_curve(self) -> Curve:
        """All the classes on one curve, as under one score threshold."""
        rows = self._ranking.repeat(self._points_on_curve)
        if len(self.truth.class_list) > 1:
            rows = rows[stable_order(*falling(self.detections.score[rows]))]
        counted = np.array([self.image_weights[self.truth.image[self.counted]].sum()])
        images = np.array([self.image_weights.sum()])
        return self._curves(rows, np.array([0, len(rows)]), counted, images).curve(0)

    @property
    def _points_on_curve(self) -> Ints:
        """For each ranked detection: none if it is ignored, and else its image's weight."""
        is_scored = self.detection_outcome[self._ranking] != IGNORED
        return is_scored if self._ranked_weights is None else is_scored * self._ranked_weights

    def _curves(self, rows: Ints, starts: Ints, counted: Ints, images: Ints) -> Curves:
        is_true = self.detection_outcome[rows] == MATCHED
        return Curves.of(self.detections.score[rows], is_true, starts, counted, images)

    def true_positives(self) -> TruePositives:
        return self.true_positives_by_threshold()[0]

    def true_positives_by_threshold(self, area_range: int = 0) -> list[TruePositives]:
        """Every score is a function of these."""
        return self.remember(Outcomes._find_true_positives, area_range)

    def _find_true_positives(self, area_range: int) -> list[TruePositives]:
        weights = self.image_weights
        box_weight = weights[self.truth.image] * (self.roles[area_range] == Role.COUNTED)
        counted = np.bincount(self.truth.label, box_weight, len(self.truth.class_list))
        counted = counted.astype(np.int64)
        images = self._images_per_class(box_weight)

        # Take every detection for a false positive first, and then take back the few that matched.
        is_false = self._ranked_weights
        if is_false is None:
            is_false = np.ones(len(self._ranking), dtype=bool)
        if self.given.in_range is not None:
            is_false = is_false * self.given.in_range[area_range].take(self._ranking)
        false_before = running_total(is_false)

        false_if_unmatched = np.diff(false_before[self._class_starts])

        found = []
        for matches in self._passes:
            # Any other match is of an ignored box with a detection that is ignored anyway.
            matters = (is_false[matches.rank] > 0) | (box_weight[matches.box] > 0)
            matches = matches.take(np.flatnonzero(matters))
            match_is_false = is_false[matches.rank]
            match_weight = box_weight[matches.box]
            label = self.truth.label[matches.box]
            false_in_class = false_before[matches.rank] - false_before[self._class_starts[label]]
            for threshold in range(matches.threshold_count):
                chosen = matches.in_run(area_range, threshold)
                taken_back = running_total(match_is_false[chosen])[:-1]  # above each match
                first_of_class = start_of_run(label[chosen])
                taken_back_in_class = taken_back - taken_back[first_of_class]
                # A match with an ignored box has no copy. In a bootstrap, one may have several.
                true = self._copies(match_weight[chosen])
                match = chosen[true]
                true_positives = TruePositives(
                    label=label[match],
                    false_before=false_in_class[match] - taken_back_in_class[true],
                    place_in_group=matches.place_in_group[match],
                    counted=counted,
                    images=images,
                    false_in_all=partial(_less, false_if_unmatched, label, match_is_false, chosen),
                )
                found.append(true_positives)
        return found

    def _copies(self, weights: Ints) -> Ints:
        """Each position, as many times as its weight."""
        if self._weights is None:
            return np.flatnonzero(weights > 0)
        return np.arange(len(weights)).repeat(weights)

    def _images_per_class(self, box_weight: Ints) -> Ints:
        class_count = len(self.truth.class_list)
        if not self.given.fppi_by_class:
            return np.full(class_count, self.image_weights.sum())
        boxes = np.flatnonzero(box_weight)
        _, first_of_group = np.unique(group_of(self.truth)[boxes], return_index=True)
        boxes = boxes[first_of_group]
        images = np.bincount(self.truth.label[boxes], box_weight[boxes], class_count)
        return images.astype(np.int64)

    def weighted(self, weights: Ints) -> Self:
        """As if each image were there that many times."""
        return replace(self, _weights=weights, _ranked_weights=weights[self._ranked_images])

    @cached_property
    def _ranked_images(self) -> Ints:
        return self.detections.image[self._ranking]

    def without(self, false_positives: Bools) -> Self:
        """As if the detector had not made these false positives."""
        in_range = ~false_positives[None]
        if self.given.in_range is not None:
            in_range = in_range & self.given.in_range
        return replace(self, given=replace(self.given, in_range=in_range))

    def pooled(self) -> Self:
        """The classes that have counted boxes, ranked together. A tie goes to the later class."""
        class_count = len(self.truth.class_list)
        has_counted = np.bincount(self.truth.label, self.counted, class_count) > 0
        label = self.detections.label[self._ranking]
        order = stable_order(*falling(self.detections.score[self._ranking]), class_count - label)
        order = order[has_counted[label[order]]]
        new_rank = np.full(len(label), NOT_FOUND)
        new_rank[order] = np.arange(len(order))
        pooled = type(self)(
            replace(self.given, truth=self.truth.as_one_class("")),
            self._ranking[order],
            np.array([0, len(order)]),
            tuple(matches.reranked(new_rank) for matches in self._passes),
        )
        return pooled if self._weights is None else pooled.weighted(self._weights)
