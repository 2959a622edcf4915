"""Where a detector's errors are, and what each kind costs. It all follows from the stored outcomes."""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np

from caltech_eval.analysis.operating_points import OperatingPoint, at_best_f1, at_fppi
from caltech_eval.boxes import Bools, Floats, Ints
from caltech_eval.boxes.images import video_name
from caltech_eval.engine.curves import Curve
from caltech_eval.engine.matching import Kind
from caltech_eval.engine.outcomes import HIT, IGNORED, MISS
from caltech_eval.engine.ranking import falling, stable_order
from caltech_eval.protocols.result import Result

KINDS = ("background", "poor localisation", "duplicate")
NEAR = 0.1  # the least overlap at which a false positive is about an object at all
_HEIGHTS, _VISIBILITIES = (0, 30, 50, 80, 120, 200, inf), (0, 0.35, 0.65, 0.9, inf)
_WORST = 8


class FalsePositives(NamedTuple):
    kind: str
    number: int
    if_removed: float  # the headline figure without this kind


class Group(NamedTuple):
    name: str
    counted: int
    missed: int
    false_positives: int = 0


@dataclass(frozen=True)
class Breakdown:
    thresholds: dict[str, OperatingPoint]  # the counts below are at the last
    false_positives: list[FalsePositives]
    by_height: list[Group]
    by_visibility: list[Group]
    worst: list[Group]  # videos, or else images
    false_rows: Ints  # of result.detections, best first
    missed_rows: Ints  # of result.truth, tallest first


def false_positive_kinds(result: Result) -> Ints:
    """For each detection, an index into KINDS, or -1 if it is no false positive."""
    scene, false = result.outcomes.scene, result.outcomes.detection_outcome == MISS
    rows = np.flatnonzero(false)[stable_order(scene.group(scene.detections)[false])]
    needed = np.broadcast_to(scene.thresholds[0], len(scene.truth))
    pairs = scene.pairs(rows, np.zeros(len(scene.truth), dtype=bool), float(needed.min(initial=NEAR)))
    counted = scene.kinds[0, pairs.box] == Kind.COUNTED
    enough = (np.greater if result.rules.strict else np.greater_equal)(pairs.overlap, needed[pairs.box])
    kinds = np.where(false, 0, -1)
    kinds[rows[pairs.visit[counted]]] = 1
    kinds[rows[pairs.visit[counted & enough]]] = 2
    return kinds


def _bins(values: Floats, edges: tuple[float, ...], unit: str, counted: Bools, missed: Bools) -> list[Group]:
    groups = []
    for low, high in pairwise(edges):
        inside = counted & (values >= low) & ((values < high) | (high == inf))
        name = f"{low:{unit}} or more" if high == inf else f"{low:{unit}} to {high:{unit}}"
        groups.append(Group(name, int(inside.sum()), int((inside & missed).sum())))
    return [group for group in groups if group.counted]


def _worst(result: Result, counted: Bools, missed: Bools, false: Ints) -> list[Group]:
    images = result.truth.images
    names, unit = list(images.names), np.arange(len(images))
    if images.frames is not None:
        videos, unit = np.unique(images.frames.video, return_inverse=True)
        names = [video_name(video) for video in videos]
    columns = result.truth.image[counted], result.truth.image[missed], result.detections.image[false]
    tallies = [np.bincount(unit[column], minlength=len(names)).tolist() for column in columns]
    groups = sorted(map(Group, names, *tallies), key=lambda group: (-group.missed, -group.false_positives))
    return [group for group in groups[:_WORST] if group.missed or group.false_positives]


def break_down(result: Result, metric: str | None = None) -> Breakdown:
    outcomes, truth, score = result.outcomes, result.truth, result.detections.score
    ranked = stable_order(*falling(score))
    ranked = ranked[outcomes.detection_outcome[ranked] != IGNORED]
    curve = Curve.of(score[ranked], outcomes.detection_outcome[ranked] == HIT, result.counts.counted, len(truth.images))
    thresholds = {f"{fppi:g} FPPI": at_fppi(curve, fppi) for fppi in (0.1, 1)}
    if not result.metric(metric).lower_is_better:
        thresholds["the best F1"] = at_best_f1(curve)
    kept = score >= list(thresholds.values())[-1].score

    kinds = false_positive_kinds(result)
    costs = [replace(result, outcomes=outcomes.without(kinds == code)).value(metric) for code in range(len(KINDS))]
    counted = outcomes.truth_outcome != IGNORED
    missed, false = counted & ~np.append(kept, False)[outcomes.found_by], ranked[(kept & (kinds >= 0))[ranked]]
    visibility = truth.fields.get("visibility", np.full(len(truth), np.nan))
    tallest = stable_order(*falling(truth.xywh[:, 3]))
    return Breakdown(
        thresholds,
        [FalsePositives(kind, int((kinds[false] == code).sum()), costs[code]) for code, kind in enumerate(KINDS)],
        [] if truth.relative else _bins(truth.xywh[:, 3], _HEIGHTS, "g", counted, missed),
        _bins(visibility, _VISIBILITIES, ".0%", counted, missed),
        _worst(result, counted, missed, false),
        false,
        tallest[missed[tallest]],
    )
