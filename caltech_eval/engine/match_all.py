"""Rank and match all the detections of a data set."""

from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.boxes import Detections, Ints
from caltech_eval.engine.match_input import MatchInput, group_of
from caltech_eval.engine.matching import ANY_OVERLAP, MAX_RUNS, Matching, Role, match, runs_where
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.engine.ranked_matches import Matches
from caltech_eval.engine.ranking import falling, place_in_run, running_total, stable_order

# The order of equal scores: by image and then by row; by row alone; or by falling image, with
# an image's later rows matched first.
Ties = Literal["image", "row", "reversed"]


class _MatchingOrder(NamedTuple):
    ranking: Ints  # the detections' rows, class by class, from the highest score down
    class_starts: Ints  # where each class begins in that, and where the last ends
    over_cap: int
    # The matcher visits the detections group by group. These are in that order.
    rows: Ints
    rank: Ints  # each one's place in the ranking
    group: Ints
    place_in_group: Ints


def match_all(
    given: MatchInput,
    matching: Matching,
    ties: Ties,
    max_detections: int | None = None,
    min_score: float | None = None,
) -> Outcomes:
    """Only the best `max_detections` of each image and class take part, if above `min_score`."""
    order = given.detections.remember(_order, ties=ties, most=max_detections, min_score=min_score)
    least_iou = ANY_OVERLAP if matching.pair_first else float(given.thresholds.min(initial=1))
    pairs = given.pairs(order.rows, order.group, least_iou, given.roles[0] == Role.REGION)
    thresholds_per_pass = MAX_RUNS // len(given.roles)
    passes = []
    for start in range(0, len(given.thresholds), thresholds_per_pass):
        thresholds = given.box_thresholds[start : start + thresholds_per_pass]
        accepted, runs = match(pairs, given.roles, thresholds, matching)
        by_rank = stable_order(order.rank[pairs.detection[accepted]])
        matched = pairs.take(accepted[by_rank])
        runs = runs[by_rank]
        if given.truth.uncredited is not None:
            is_uncredited = given.truth.uncredited & (given.roles == Role.COUNTED)
            runs &= ~runs_where(is_uncredited, len(thresholds))[matched.box]
        rank = order.rank[matched.detection]
        places = order.place_in_group[matched.detection]
        passes.append(Matches(rank, matched.box, runs, places, len(thresholds)))
    return Outcomes(given, order.ranking, order.class_starts, tuple(passes), order.over_cap)


def _order(
    detections: Detections, ties: Ties, most: int | None, min_score: float | None
) -> _MatchingOrder:
    ranking = _ranking(detections, ties)
    if min_score is not None:
        ranking = ranking[detections.score[ranking] > min_score]
    later_first = []
    if ties == "reversed":
        later_first = [*falling(detections.score[ranking]), len(detections) - ranking]
    group = group_of(detections).take(ranking)
    rank = stable_order(group, *later_first)
    group = group.take(rank)
    place_in_group = place_in_run(group)

    over_cap = 0
    if most is not None and place_in_group.max(initial=0) >= most:
        kept = np.flatnonzero(place_in_group < most)
        over_cap = len(rank) - len(kept)
        stays_ranked = np.zeros(len(ranking), dtype=bool)
        stays_ranked[rank[kept]] = True
        ranking = ranking[stays_ranked]
        rank = running_total(stays_ranked)[rank[kept]]
        group = group[kept]
        place_in_group = place_in_group[kept]

    label = detections.label if len(ranking) == len(detections) else detections.label[ranking]
    class_starts = running_total(np.bincount(label, minlength=len(detections.class_list)))
    return _MatchingOrder(
        ranking, class_starts, over_cap, ranking.take(rank), rank, group, place_in_group
    )


def _ranking(detections: Detections, ties: Ties) -> Ints:
    keys = [detections.label, *falling(detections.score)]
    if ties == "image":
        keys.append(detections.image)
    elif ties == "reversed":
        keys.append(len(detections.images) - detections.image)
    return stable_order(*keys)
