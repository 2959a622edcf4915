"""Where a detector's errors are, and what each kind costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import inf
from typing import NamedTuple, Unpack

import numpy as np

from caltech_eval.boxes import Bools, Floats, Images, Ints
from caltech_eval.engine import error_kinds
from caltech_eval.engine.error_kinds import KINDS, NOT_FALSE, WRONG_CLASS, pairs_of_any_class
from caltech_eval.engine.operating_points import (
    BEST_F1,
    EVERY_DETECTION,
    Criterion,
    OperatingPoint,
    PointKeywords,
    only_criterion,
    reaches,
)
from caltech_eval.engine.ranking import falling, stable_order
from caltech_eval.notebook import html_cells, percent
from caltech_eval.scoring.result import Result

CROWDED_IOU = 0.1  # with another object, as in the paper on repulsion loss

_USUAL_FPPIS = (Criterion("fppi", 0.1), Criterion("fppi", 1.0))
_HEIGHTS = (0, 30, 50, 80, 120, 200, inf)
_VISIBILITIES = (0, 0.35, 0.65, 0.9, inf)
_OCCLUDED_SHARES = (0, 0.1, 0.4, 0.8, inf)  # EuroCity's tags
_WORST_SHOWN = 8


class FalsePositives(NamedTuple):
    kind: str
    number: int
    if_removed: float  # the score without this kind


class Group(NamedTuple):
    name: str
    counted: int
    missed: int
    false_positives: int = 0


class ErrorsByPlace(NamedTuple):
    """The errors in every video, or else in every image."""

    names: list[str]
    counted: Ints
    missed: Ints
    false_positives: Ints

    def group(self, place: int) -> Group:
        numbers = (self.counted, self.missed, self.false_positives)
        return Group(self.names[place], *(int(column[place]) for column in numbers))


@dataclass(frozen=True)
class Breakdown:
    thresholds: dict[str, OperatingPoint]  # the usual ones, and `point`
    point: OperatingPoint  # at which the errors are counted
    false_positives: list[FalsePositives]
    by_height: list[Group]
    by_visibility: list[Group]
    by_occlusion: list[Group]
    by_crowding: list[Group]
    places: ErrorsByPlace = field(repr=False)
    false_rows: Ints  # of result.detections, from the highest score down
    false_kinds: list[str]  # of those rows
    missed_rows: Ints  # of result.truth, the tallest first

    @property
    def worst(self) -> list[Group]:
        """The places with the most misses."""
        return [group for (group,) in worst_for_all([self])]

    def _repr_html_(self) -> str:
        kinds = [[one.kind, one.number, percent(one.if_removed)] for one in self.false_positives]
        headings = ["Kind", "Number", "Score without, %"]
        tables = [html_cells(f"False positives at {self.point.at}", headings, kinds)]
        for name in ("height", "visibility", "occlusion", "crowding"):
            groups: list[Group] = getattr(self, f"by_{name}")
            rows = [
                [one.name, one.counted, one.missed, percent(one.missed / one.counted)]
                for one in groups
            ]
            if rows:
                headings = ["", "Counted", "Missed", "Miss rate, %"]
                tables.append(html_cells(f"Misses by {name}", headings, rows))
        return "".join(tables)


def break_down(
    result: Result, metric: str | None = None, **point: Unpack[PointKeywords]
) -> Breakdown:
    """Sort a detector's errors by kind, and its misses by height, occlusion, crowding and video.

    Parameters
    ----------
    result : Result
    metric : str, optional
        The score in which the cost of each kind of false positive is given.
    **point
        Where errors are counted: `score`, `precision`, `fppi` or `best_f1`, as for `evaluate`.
        By default that is the result's own point, or else one false positive per image or,
        where the metric is a precision, the best F1.

    Returns
    -------
    Breakdown
        With `thresholds`, `false_positives`, `by_height`, `by_visibility`, `by_occlusion`,
        `by_crowding` and `worst`.

    Examples
    --------
    >>> [errors.kind for errors in ce.break_down(result).false_positives]
    ['background', 'poor localisation', 'duplicate']
    """
    result = result.at(**point)
    outcomes = result.outcomes
    truth = result.truth
    counted_at = counting_criterion(result, metric).on(result.joint_curve)
    is_kept = reaches(result.detections.score, counted_at.score)

    kinds = false_positive_kinds(result)
    ranked = stable_order(*falling(result.detections.score))
    false_rows = ranked[is_kept[ranked] & (kinds[ranked] != NOT_FALSE)]
    false_positives = []
    for code, kind in enumerate(KINDS):
        if code != WRONG_CLASS or len(truth.classes) > 1:
            without = replace(result, outcomes=outcomes.without(kinds == code))
            number = int(np.count_nonzero(kinds[false_rows] == code))
            false_positives.append(FalsePositives(kind, number, without.value(metric)))

    missed = outcomes.counted & ~outcomes.found_with(is_kept)
    height = truth.xywh[:, 3]
    tallest_first = stable_order(*falling(height))

    def groups(members: dict[str, Bools]) -> list[Group]:
        every = [
            Group(name, int((inside & outcomes.counted).sum()), int((inside & missed).sum()))
            for name, inside in members.items()
        ]
        return [group for group in every if group.counted]

    is_crowded = _is_crowded(result)
    return Breakdown(
        thresholds={one.at: one for one in (*_usual_points(result), counted_at)},
        point=counted_at,
        false_positives=false_positives,
        by_height=groups(_bins(None if truth.relative else height, _HEIGHTS, "g")),
        by_visibility=groups(_bins(truth.visibility, _VISIBILITIES, ".0%")),
        by_occlusion=groups(_occlusion_levels(result)),
        by_crowding=groups({"isolated": ~is_crowded, "crowded": is_crowded}),
        places=_places(result, missed, false_rows),
        false_rows=false_rows,
        false_kinds=[KINDS[code] for code in kinds[false_rows].tolist()],
        missed_rows=tallest_first[missed[tallest_first]],
    )


def counting_criterion(result: Result, metric: str | None) -> Criterion:
    """That of the result's operating point, or else the one that suits the metric."""
    if result.criteria:
        return only_criterion(result.criteria, "This")
    if not result.metric(metric).lower_is_better:
        return BEST_F1
    last_fppi = _USUAL_FPPIS[-1]
    ends_sooner = result.joint_curve.fppi[-1] < last_fppi.value
    return EVERY_DETECTION if ends_sooner else last_fppi


def at_one_kind_of_point(results: Sequence[Result], metric: str | None) -> list[Result]:
    """For errors that stand side by side. If only some reach 1 FPPI, all are taken at 0.1."""
    is_asked = any(result.criteria for result in results)
    if is_asked or len({counting_criterion(result, metric) for result in results}) == 1:
        return list(results)
    return [replace(result, criteria=_USUAL_FPPIS[:1]) for result in results]


def _usual_points(result: Result) -> list[OperatingPoint]:
    curve = result.joint_curve
    return [fppi.on(curve) for fppi in _USUAL_FPPIS if fppi.value <= curve.fppi[-1]]


def false_positive_kinds(result: Result) -> Ints:
    return error_kinds.false_positive_kinds(result.outcomes, result.rules.strict)


def _bins(values: Floats | None, edges: Sequence[float], number_format: str) -> dict[str, Bools]:
    if values is None:
        return {}
    *bounded, (last, _) = pairwise(edges)
    bins = {
        f"{low:{number_format}} to {high:{number_format}}": (values >= low) & (values < high)
        for low, high in bounded
    }
    return bins | {f"{last:{number_format}} or more": values >= last}


def _occlusion_levels(result: Result) -> dict[str, Bools]:
    truth = result.truth
    if truth.occluded_percent is not None:
        return _bins(truth.occluded_percent / 100, _OCCLUDED_SHARES, ".0%")
    level = truth.occluded
    if level is None:
        return {}
    if result.definition.grades_occlusion or (level > 1).any():
        return {"none": level <= 0, "partial": level == 1, "heavy": level > 1}
    return {"none": level <= 0, "occluded": level > 0}


def _is_crowded(result: Result) -> Bools:
    """An object that is too small to count still makes a crowd. An ignore region does not."""
    truth = result.truth
    is_object = ~truth.flag("ignore", "crowd", "has_other_label")
    is_crowded = np.zeros(len(truth), dtype=bool)
    geometry = result.outcomes.given.geometry
    for pairs in pairs_of_any_class(truth, is_object, truth, CROWDED_IOU, geometry):
        is_crowded[pairs.box[pairs.box != pairs.detection]] = True
    return is_crowded


def videos_or_images(images: Images) -> tuple[list[str], Ints]:
    """Their names, and the one that each image belongs to."""
    group_of_image, names = images.videos or (np.arange(len(images)), images.names)
    return list(names), group_of_image


def _places(result: Result, missed: Bools, false_rows: Ints) -> ErrorsByPlace:
    names, group_of_image = videos_or_images(result.truth.images)

    def per_group(image: Ints) -> Ints:
        return np.bincount(group_of_image[image], minlength=len(names))

    counted_boxes = per_group(result.truth.image[result.outcomes.counted])
    misses = per_group(result.truth.image[missed])
    false_positives = per_group(result.detections.image[false_rows])
    return ErrorsByPlace(names, counted_boxes, misses, false_positives)


def worst_for_all(errors: Sequence[Breakdown]) -> list[list[Group]]:
    """The places where the detectors together miss most, with each detector's errors there."""
    missed = np.sum([one.places.missed for one in errors], axis=0)
    false_positives = np.sum([one.places.false_positives for one in errors], axis=0)
    worst = np.lexsort((-false_positives, -missed))[:_WORST_SHOWN]
    worst = worst[(missed + false_positives)[worst] > 0]
    return [[one.places.group(place) for one in errors] for place in worst.tolist()]
