"""Match a whole data set, and keep what happened to every box."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeVar

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Detections, Floats, GroundTruth, Ints
from caltech_eval.engine.curves import Curve, Hits
from caltech_eval.engine.matching import Kind, Matching, lanes_of, match
from caltech_eval.engine.overlap import Geometry, Pairs, overlapping_pairs
from caltech_eval.engine.ranking import falling, place_in_run, running_total, stable_order

Argument = TypeVar("Argument")
Value = TypeVar("Value")
HIT, MISS, IGNORED = 1, 0, -1  # MISS is a missed box or a false positive
# Equal scores rank by image and then row, by row alone, or by falling image with an image's later rows matched first.
Ties = Literal["image", "row", "reversed"]


@dataclass(frozen=True, eq=False)
class Scene:
    """The boxes that a protocol lets play, over the same images and classes."""

    truth: GroundTruth
    detections: Detections
    kinds: Ints  # a row per view, a column per annotation
    thresholds: Floats  # a row per level; one column, or one per annotation
    geometry: Geometry
    in_view: Bools | None = None  # a row per view: the detections that are false positives if they match nothing
    void: Bools | None = None  # per view: annotations that a detection uses up without getting the credit

    def group(self, boxes: Boxes) -> Ints:
        return boxes.image * len(self.truth.classes) + boxes.label

    def pairs(self, rows: Ints, by_own_area: Bools, least: float) -> Pairs:
        """The overlaps of some detections, given by rising group, with the annotations of their image and class."""
        groups, truth = self.group(self.detections)[rows], self.truth
        return overlapping_pairs(
            self.detections, rows, groups, truth, self.group(truth), by_own_area, least, self.geometry
        )


class Claims(NamedTuple):
    """Detections that found a box, in ranking order."""

    rank: Ints  # position in the ranking
    box: Ints
    lanes: Ints
    depth: Ints  # how many detections of its image and class come before it


@dataclass(frozen=True, eq=False)
class Outcomes:
    scene: Scene
    ranking: Ints  # detection rows, class by class, best first
    class_starts: Ints  # where each class begins in the ranking, and where the last ends
    claims: Claims
    weights: Ints | None = None  # how often each image counts
    ranked_weights: Ints | None = None  # the same for each ranked detection
    _known: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def remember(self, function: Callable[[Self, Argument], Value], argument: Argument) -> Value:
        """The function of these outcomes, computed once."""
        if (function, argument) not in self._known:
            self._known[function, argument] = function(self, argument)
        return self._known[function, argument]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": {}}

    def weighted(self, weights: Ints) -> Self:
        """As if each image were there that many times."""
        return replace(self, weights=weights, ranked_weights=weights[self._ranked_image])

    @cached_property
    def _ranked_image(self) -> Ints:
        return self.scene.detections.image[self.ranking]

    def without(self, false_positives: Bools) -> Self:
        """As if the detector had not made these false positives."""
        in_view = self.scene.in_view
        return replace(self, scene=replace(self.scene, in_view=~false_positives[None] & (in_view is None or in_view)))

    def pooled(self) -> Self:
        """The classes that have counted boxes, ranked together as one. Of equal scores the later class is first."""
        scene = self.scene
        counted = np.bincount(scene.truth.label, scene.kinds[0] == Kind.COUNTED, len(self.class_starts))
        label = scene.detections.label[self.ranking]
        order = stable_order(*falling(scene.detections.score[self.ranking]), len(counted) - label)
        order, rank = order[counted[label[order]] > 0], np.full(len(label), -1)
        rank[order] = np.arange(len(order))
        claims = self.claims._replace(rank=rank[self.claims.rank])
        claims = Claims(*(column[np.argsort(claims.rank)[np.count_nonzero(claims.rank < 0) :]] for column in claims))
        scene = replace(scene, truth=replace(scene.truth, label=np.zeros_like(scene.truth.label), classes=("",)))
        pooled = type(self)(scene, self.ranking[order], np.array([0, len(order)]), claims)
        return pooled if self.weights is None else pooled.weighted(self.weights)

    def hits(self, view: int = 0) -> list[Hits]:
        """The true positives at each overlap threshold. Every score is a function of these."""
        return self.remember(Outcomes._find_hits, view)

    def _find_hits(self, view: int) -> list[Hits]:
        truth, in_view, levels = self.scene.truth, self.scene.in_view, len(self.scene.thresholds)
        weights = np.ones(len(truth.images), dtype=bool) if self.weights is None else self.weights
        counts = self.scene.kinds[view] == Kind.COUNTED
        counted = np.bincount(truth.label, weights[truth.image] * counts, len(truth.classes)).astype(np.int64)
        # Treat every detection as a false positive, then take back the few that claimed a box.
        alarm = np.ones(len(self.ranking), dtype=bool) if self.ranked_weights is None else self.ranked_weights
        if in_view is not None:
            alarm = alarm * in_view[view].take(self.ranking)
        alarms_before = running_total(alarm)
        rank, box, lanes, depth = self.claims
        claim_alarm, claim_before = alarm[rank], alarms_before[rank]
        credit = (weights[truth.image] * counts)[box].astype(np.int64)
        found = []
        for level in range(levels):
            lane = np.flatnonzero(lanes & (1 << (view * levels + level)) != 0)
            taken_back = running_total(claim_alarm[lane])
            starts = np.searchsorted(lane, np.searchsorted(rank, self.class_starts))
            earlier_classes = (alarms_before[self.class_starts] - taken_back[starts])[:-1].repeat(np.diff(starts))
            false = claim_before[lane] - taken_back[:-1] - earlier_classes
            copies = credit[lane]
            hit = np.arange(len(lane)).repeat(copies)
            found.append(Hits(running_total(copies)[starts], false[hit], depth[lane[hit]], counted, int(weights.sum())))
        return found

    @cached_property
    def detection_outcome(self) -> Ints:
        """HIT, MISS or IGNORED for each detection row, in the first view at the first threshold."""
        scene, first = self.scene, self.claims.lanes & 1 != 0
        outcome = np.full(len(scene.detections), IGNORED, dtype=np.int8)
        outcome[self.ranking] = MISS
        if scene.in_view is not None:
            outcome[~scene.in_view[0]] = IGNORED
        counted = scene.kinds[0, self.claims.box[first]] == Kind.COUNTED
        outcome[self.ranking[self.claims.rank[first]]] = np.where(counted, HIT, IGNORED)
        return outcome

    @cached_property
    def found_by(self) -> Ints:
        """For each annotation, the row of the detection that hit it, or -1."""
        first = (self.claims.lanes & 1 != 0) & (self.scene.kinds[0, self.claims.box] == Kind.COUNTED)
        rows = np.full(len(self.scene.truth), -1)
        rows[self.claims.box[first]] = self.ranking[self.claims.rank[first]]
        return rows

    @property
    def truth_outcome(self) -> Ints:
        return np.where(self.scene.kinds[0] != Kind.COUNTED, IGNORED, np.where(self.found_by < 0, MISS, HIT))

    def ranked(self, label: int) -> Ints:
        return self.ranking[self.class_starts[label] : self.class_starts[label + 1]]

    def curve(self, label: int) -> Curve:
        rows = self.ranked(label)
        rows = rows[self.detection_outcome[rows] != IGNORED]
        hits = self.hits()[0]
        return Curve.of(
            self.scene.detections.score[rows], self.detection_outcome[rows] == HIT, hits.counted[label], hits.images
        )


def score_scene(
    scene: Scene, matching: Matching, ties: Ties, most: int | None = None, above: float | None = None
) -> Outcomes:
    """Match the `most` best detections of each image and class, among those that score `above` a value."""
    detections, truth = scene.detections, scene.truth
    tie = {"image": [detections.image], "row": [], "reversed": [len(truth.images) - detections.image]}[ties]
    ranking = stable_order(detections.label, *falling(detections.score), *tie)
    if above is not None:
        ranking = ranking[detections.score[ranking] > above]
    group = scene.group(detections)
    later_first = [*falling(detections.score[ranking]), len(detections) - ranking] if ties == "reversed" else []
    visit_rank = stable_order(group.take(ranking), *later_first)
    visits = ranking.take(visit_rank)
    depth = place_in_run(group.take(visits))
    if most is not None and depth.max(initial=0) >= most:
        within, kept = depth < most, np.zeros(len(ranking), dtype=bool)
        kept[visit_rank] = within
        ranking, visit_rank = ranking[kept], running_total(kept)[visit_rank[within]]
        visits, depth = visits[within], depth[within]

    pairs = scene.pairs(visits, scene.kinds[0] == Kind.REGION, float(scene.thresholds.min(initial=1)))
    thresholds = np.broadcast_to(scene.thresholds, (len(scene.thresholds), len(truth)))
    accepted, lanes = match(pairs, scene.kinds, thresholds, matching)
    visit, box = pairs.visit[accepted], pairs.box[accepted]
    if scene.void is not None:
        lanes &= ~lanes_of(scene.void, len(thresholds))[box]
    order = stable_order(visit_rank[visit])
    claims = Claims(visit_rank[visit[order]], box[order], lanes[order], depth[visit[order]])
    starts = [bisect_left(ranking, label, key=detections.label.item) for label in range(len(truth.classes) + 1)]
    return Outcomes(scene, ranking, np.array(starts), claims)
