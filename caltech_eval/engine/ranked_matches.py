"""From the matches to the true positives, each with the number of false positives above it.

The bootstrap gives each image a weight, and asks a thousand times. So whatever does not depend on
the weights is found once, in `RankedMatches`, and `true_positives` does only the rest.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from caltech_eval.boxes import Bools, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine.curves import TruePositives
from caltech_eval.engine.match_input import MatchInput, group_of
from caltech_eval.engine.matching import Role, run_bit
from caltech_eval.engine.ranking import repeated_positions, running_total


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


class _AtThreshold(NamedTuple):
    """The matches at one IoU threshold."""

    chosen: Ints  # among those of the pass
    class_starts: Ints  # where each class begins among the chosen, and where the last ends


class _Pass(NamedTuple):
    """Matches that are true positives, or that spare a detection from being a false one."""

    matches: Matches
    image: Ints
    label: Ints
    is_counted: Bools  # its box is
    could_be_false: Bools  # its detection would be a false positive without it
    thresholds: list[_AtThreshold]


class RankedMatches(NamedTuple):
    """Of one area range."""

    given: MatchInput
    is_counted: Bools  # for each box
    could_be_false: Bools  # for each ranked detection
    class_starts: Ints  # in the ranking
    passes: list[_Pass]

    @classmethod
    def of(
        cls,
        given: MatchInput,
        ranking: Ints,
        class_starts: Ints,
        passes: Sequence[Matches],
        area_range: int,
    ) -> Self:
        is_counted = given.roles[area_range] == Role.COUNTED
        could_be_false = np.ones(len(ranking), dtype=bool)
        if given.in_range is not None:
            could_be_false = given.in_range[area_range].take(ranking)
        own_passes = []
        for matches in passes:
            # Any other match is of an ignored box with a detection that is ignored anyway.
            matters = could_be_false[matches.rank] | is_counted[matches.box]
            matches = matches.take(np.flatnonzero(matters))
            first_of_class = np.searchsorted(matches.rank, class_starts)
            chosen = (matches.in_run(area_range, level) for level in range(matches.threshold_count))
            own = _Pass(
                matches,
                given.truth.image[matches.box],
                given.truth.label[matches.box],
                is_counted[matches.box],
                could_be_false[matches.rank],
                [_AtThreshold(one, np.searchsorted(one, first_of_class)) for one in chosen],
            )
            own_passes.append(own)
        return cls(given, is_counted, could_be_false, class_starts, own_passes)

    def true_positives(self, weights: Ints, ranked_weights: Ints | None) -> Iterator[TruePositives]:
        """For each IoU threshold. `ranked_weights` has each detection's, unless all are 1."""
        truth = self.given.truth
        box_weight = weights[truth.image] * self.is_counted
        counted = np.bincount(truth.label, box_weight, len(truth.class_list)).astype(np.int64)
        images = self._images_per_class(weights, box_weight)

        # Take every detection for a false positive first, and then take back the few that matched.
        if ranked_weights is None:
            false_before = running_total(self.could_be_false)
        else:
            false_before = running_total(ranked_weights * self.could_be_false)
        false_before_class = false_before[self.class_starts]
        for own in self.passes:
            weight = weights[own.image]
            copies = weight * own.is_counted  # a match with an ignored box is no true positive
            spared = weight * own.could_be_false
            false_before_match = false_before[own.matches.rank]
            for chosen, class_starts in own.thresholds:
                spared_before = running_total(spared.take(chosen))
                at_class_start = false_before_class - spared_before[class_starts]
                at_match = false_before_match.take(chosen) - spared_before[:-1]
                true = repeated_positions(copies.take(chosen))
                match = chosen.take(true)
                label = own.label.take(match)
                yield TruePositives(
                    label=label,
                    false_before=at_match.take(true) - at_class_start.take(label),
                    place_in_group=own.matches.place_in_group.take(match),
                    counted=counted,
                    images=images,
                    false_in_all=np.diff(at_class_start),
                )

    def _images_per_class(self, weights: Ints, box_weight: Ints) -> Ints:
        truth = self.given.truth
        class_count = len(truth.class_list)
        if not self.given.fppi_by_class:
            return np.full(class_count, weights.sum())
        boxes = np.flatnonzero(box_weight)
        _, first_of_group = np.unique(group_of(truth)[boxes], return_index=True)
        boxes = boxes[first_of_group]
        return np.bincount(truth.label[boxes], box_weight[boxes], class_count).astype(np.int64)
