"""Rank and match all the detections of a data set."""

from typing import Literal

import numpy as np

from caltech_eval.boxes import Ints
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.matching import ANY_OVERLAP, MAX_RUNS, Matching, Role, match, runs_where
from caltech_eval.engine.outcomes import Matches, Outcomes
from caltech_eval.engine.ranking import falling, place_in_run, running_total, stable_order

# The order of equal scores: by image and then by row; by row alone; or by falling image, with
# an image's later rows matched first.
Ties = Literal["image", "row", "reversed"]


def match_all(
    given: MatchInput,
    matching: Matching,
    ties: Ties,
    max_detections: int | None = None,
    min_score: float | None = None,
) -> Outcomes:
    """Only the best `max_detections` of each image and class take part, if above `min_score`."""
    detections = given.detections
    ranking = _ranking(given, ties)
    if min_score is not None:
        ranking = ranking[detections.score[ranking] > min_score]

    # The matcher visits the detections group by group. `rank` is each one's place in the ranking.
    group = given.group(detections)
    later_first = []
    if ties == "reversed":
        later_first = [*falling(detections.score[ranking]), len(detections) - ranking]
    rank = stable_order(group.take(ranking), *later_first)
    rows = ranking.take(rank)
    group = group.take(rows)
    place_in_group = place_in_run(group)

    over_cap = 0
    if max_detections is not None and place_in_group.max(initial=0) >= max_detections:
        is_kept = place_in_group < max_detections
        over_cap = len(rows) - int(np.count_nonzero(is_kept))
        stays_ranked = np.zeros(len(ranking), dtype=bool)
        stays_ranked[rank] = is_kept
        ranking = ranking[stays_ranked]
        rank = running_total(stays_ranked)[rank[is_kept]]
        rows = rows[is_kept]
        group = group[is_kept]
        place_in_group = place_in_group[is_kept]

    least_iou = ANY_OVERLAP if matching.pair_first else float(given.thresholds.min(initial=1))
    pairs = given.pairs(rows, group, least_iou, is_region=given.roles[0] == Role.REGION)
    thresholds_per_pass = MAX_RUNS // len(given.roles)
    passes = []
    for start in range(0, len(given.thresholds), thresholds_per_pass):
        thresholds = given.box_thresholds[start : start + thresholds_per_pass]
        accepted, runs = match(pairs, given.roles, thresholds, matching)
        order = stable_order(rank[pairs.detection[accepted]])
        matched = pairs.take(accepted[order])
        runs = runs[order]
        if given.truth.uncredited is not None:
            is_uncredited = given.truth.uncredited & (given.roles == Role.COUNTED)
            runs &= ~runs_where(is_uncredited, len(thresholds))[matched.box]
        places = place_in_group[matched.detection]
        passes.append(Matches(rank[matched.detection], matched.box, runs, places, len(thresholds)))

    label = detections.label if len(ranking) == len(detections) else detections.label[ranking]
    class_starts = running_total(np.bincount(label, minlength=len(given.truth.class_list)))
    return Outcomes(given, ranking, class_starts, tuple(passes), over_cap)


def _ranking(given: MatchInput, ties: Ties) -> Ints:
    """The detections' rows, class by class, from the highest score down."""
    detections = given.detections
    keys = [detections.label, *falling(detections.score)]
    if ties == "image":
        keys.append(detections.image)
    elif ties == "reversed":
        keys.append(len(given.truth.images) - detections.image)
    return stable_order(*keys)
