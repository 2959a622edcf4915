"""The steps of the pedestrian protocols. docs/matlab-map.md says where each is in dbEval.m.

A person who fails a test is not removed. Their box is ignored: it is no miss, and a detection on
it is no false positive. `ignored_by` keeps the first test that each box failed.
"""

from dataclasses import replace
from math import inf
from typing import Literal

import numpy as np

from caltech_eval.boxes import Bools, Boxes, Detections, Floats, GroundTruth
from caltech_eval.boxes.classes import PERSON_NAMES, is_unnamed, loose_name
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option, setting
from caltech_eval.scoring.attributes import are_percent
from caltech_eval.scoring.rules import Range

ANY = (0.0, inf)  # a range that limits nothing
COUNTED = ""  # in `ignored_by`
REGION_LABELS = ("people", "person?", "ignore")
NONE, PARTIAL, HEAVY = 0, 1, 2  # the levels of occlusion
EVERY_LEVEL = (NONE, PARTIAL, HEAVY)

Border = tuple[float, float, float, float]  # left, top, right, bottom
Unoccluded = Literal["infinite", "one", "by-flag"]
Reshaped = Literal["nobody", "counted", "persons"]
Shortest = Literal["product", "quotient", "above"]


def ignore(truth: GroundTruth, fails: Bools, reason: str) -> GroundTruth:
    ignored_by = truth.ignored_by
    if ignored_by is None:
        ignored_by = np.full(len(truth), COUNTED, dtype=object)
    failing = np.flatnonzero(fails)
    ignored_by = ignored_by.copy()
    ignored_by[failing[ignored_by[failing] == COUNTED]] = reason
    return replace(truth, ignored_by=ignored_by)


def is_counted(truth: GroundTruth) -> Bools:
    if truth.ignored_by is None:
        return np.ones(len(truth), dtype=bool)
    return truth.ignored_by == COUNTED


def ignore_by_label(truth: GroundTruth, has_other_label: Bools) -> GroundTruth:
    """The boxes that are no person at all, such as groups, unlike people who fail a filter."""
    truth = replace(truth, has_other_label=has_other_label)
    return ignore(truth, has_other_label, "by their label")


def need_column(truth: GroundTruth, column: Floats | None, what: str, way_out: str) -> Floats:
    if column is not None:
        return column
    if not len(truth):
        return np.zeros(0)
    raise InputError(
        f"This subset needs each person's {what}, which the ground truth "
        f"({truth.name or truth.format}) lacks. Use the benchmark's own annotations. For a score "
        f"that is not comparable, give {way_out} or {option('protocol', 'generic')}."
    )


def check_class(truth: GroundTruth, detections: Detections, only_class: str | None) -> None:
    if only_class and not any(boxes.labelled([only_class]).any() for boxes in (truth, detections)):
        names = dict.fromkeys(filter(None, truth.used_classes + detections.used_classes))
        raise InputError(
            f"No box has the class {only_class!r}. "
            f"Choose {setting('only_class')} from: {listed(names, 20)}."
        )


def is_person(boxes: Boxes, only_class: str | None, other_labels: tuple[str, ...] = ()) -> Bools:
    """The class that was asked for, or the only class, or the one that is called person."""
    used = boxes.used_classes
    if only_class and boxes.labelled([only_class]).any():
        return boxes.labelled([only_class])
    # The only class of a pedestrian benchmark's file is the person, however that is spelt.
    is_pedestrian_file = isinstance(boxes, GroundTruth) and boxes.people_labels is not None
    has_other_label = boxes.labelled([*REGION_LABELS, *other_labels]).any()
    if is_pedestrian_file and len(boxes.classes) == 1 and not has_other_label:
        return np.ones(len(boxes), dtype=bool)
    if len(used) == 1 and is_unnamed(used[0]):
        return np.ones(len(boxes), dtype=bool)
    has_person_class = any(loose_name(name) in PERSON_NAMES for name in boxes.classes)
    if has_person_class or boxes.labelled([*REGION_LABELS, *other_labels]).all():
        return boxes.labelled(PERSON_NAMES)
    raise InputError(
        f"{boxes.name or 'The input'} has the classes {listed(used)}, and none is called person. "
        f"Name the one to score with {setting('only_class')}, or score them all with "
        f"{option('protocol', 'generic')}."
    )


# ---- Ground truth


def keep_labels(
    truth: GroundTruth,
    *,
    only_class: str | None,
    also_counted: tuple[str, ...],
    ignored_labels: tuple[str, ...] | None,
) -> GroundTruth:
    """People are counted, boxes with an ignored label are ignored, and the rest are removed."""
    known_labels = (*also_counted, *(ignored_labels or ()))
    if truth.people_labels is not None:
        known_labels += truth.people_labels.regions + truth.people_labels.removed
    person = is_person(truth, only_class, known_labels) | truth.labelled(also_counted)
    truth = ignore_by_label(truth.with_xywh(truth.xywh), ~person)
    if ignored_labels is None:  # any other label is ignored
        return truth
    return truth.take(person | truth.labelled(ignored_labels))


def ignore_flagged(truth: GroundTruth) -> GroundTruth:
    """Boxes that the file itself marks as ignore, difficult or crowd."""
    return ignore(truth, truth.flagged, "by their flag")


def round_boxes(truth: GroundTruth, *, round_truth: bool) -> GroundTruth:
    if not round_truth:
        return truth
    if truth.visible_box is not None:
        truth = replace(truth, visible_box=_round(truth.visible_box))
    return truth.with_xywh(_round(truth.xywh))


def _round(values: Floats) -> Floats:
    """Halves go away from zero, as in MATLAB."""
    whole = np.trunc(values)
    return whole + np.sign(values) * (np.abs(values - whole) >= 0.5)


def ignore_by_height(truth: GroundTruth, *, height: Range, tallest_counts: bool) -> GroundTruth:
    shortest, tallest = height
    own_height = truth.xywh[:, 3] if truth.height is None else truth.height
    truth = ignore(truth, own_height < shortest, f"for a height under {shortest:g} px")
    if tallest_counts:
        return ignore(truth, own_height > tallest, f"for a height over {tallest:g} px")
    return ignore(truth, own_height >= tallest, f"for a height of {tallest:g} px or more")


def ignore_by_visibility(
    truth: GroundTruth, *, visibility: Range, unoccluded: Unoccluded, whole_is_hidden: bool
) -> GroundTruth:
    """Both ends of the range count."""
    if truth.visible_box is not None and (truth.visibility is None or unoccluded != "one"):
        truth = replace(truth, visibility=_visible_fraction(truth, unoccluded, whole_is_hidden))
    if visibility == ANY:
        return truth
    least, most = visibility
    way_out = setting("visibility", ANY)
    visible = need_column(truth, truth.visibility, "visibility", way_out)
    if truth.visible_box is None and are_percent(visible):
        raise InputError("Most people have a visibility far above 1. Give fractions, not percent.")
    is_missing = np.isnan(visible) & is_counted(truth) & ~truth.flagged
    if truth.visible_box is None and is_missing.any():
        image = truth.images.names[truth.image[is_missing.argmax()]]
        raise InputError(f"A person in {image!r} has no visibility, which this subset needs.")
    # A stored fraction cannot tell "no visible box", which is infinite here, from "all visible".
    if unoccluded == "infinite" and (least == inf or most == 1):
        need_column(truth, truth.visible_box, "visible box, not just the visible fraction", way_out)
    too_little = "for being occluded" if least == inf else f"for being under {least:.0%} visible"
    truth = ignore(truth, ~(visible >= least), too_little)
    return ignore(truth, visible > most, "for being too visible")


def _visible_fraction(truth: GroundTruth, unoccluded: Unoccluded, whole_is_hidden: bool) -> Floats:
    """The area of the visible box over the area of the full box."""
    assert truth.visible_box is not None
    box = truth.xywh
    visible = truth.visible_box
    with np.errstate(all="ignore"):
        fraction = (visible[:, 2] * visible[:, 3]) / (box[:, 2] * box[:, 3])
    if whole_is_hidden:
        fraction[(visible == box).all(axis=1)] = 0
    nothing_hidden = ~visible.any(axis=1)  # the visible box is four zeros
    if unoccluded == "by-flag" and truth.occluded is not None:
        nothing_hidden |= ~truth.flag("occluded")
    return np.where(nothing_hidden, inf if unoccluded == "infinite" else 1.0, fraction)


def ignore_by_occlusion(truth: GroundTruth, *, occlusion: tuple[int, ...]) -> GroundTruth:
    if occlusion == EVERY_LEVEL:
        return truth
    way_out = setting("occlusion", EVERY_LEVEL)
    level = need_column(truth, truth.occluded, "occlusion level", way_out)
    return ignore(truth, ~np.isin(level, occlusion), "for their level of occlusion")


def ignore_by_aspect(truth: GroundTruth, *, aspect: float, aspect_ratio: float) -> GroundTruth:
    """w / h must be within `aspect` of the usual ratio or, if that is negative, outside it."""
    if not aspect:
        return truth
    _, _, w, h = truth.xywh.T
    with np.errstate(all="ignore"):
        deviation = np.abs(w / h - aspect_ratio)
    passes = deviation < aspect if aspect > 0 else deviation > -aspect
    return ignore(truth, ~passes, "for their aspect ratio")


def shift_boxes(truth: GroundTruth, *, shift_truth: float) -> GroundTruth:
    if not shift_truth:
        return truth
    return truth.with_xywh(truth.xywh + [shift_truth, shift_truth, 0, 0])


def ignore_at_border(
    truth: GroundTruth, *, border: Border | None, border_after_reshaping: bool, aspect_ratio: float
) -> GroundTruth:
    if border is None:
        return truth
    left, top, right, bottom = border
    box = reshape(truth.xywh, aspect_ratio) if border_after_reshaping else truth.xywh
    x, y, w, h = box.T
    is_inside = (x >= left) & (y >= top) & (x + w <= right) & (y + h <= bottom)
    return ignore(truth, ~is_inside, "at the image's border")


def set_upright(truth: GroundTruth) -> GroundTruth:
    """A rotated box becomes the upright box around its ellipse."""
    if truth.angle is None or not truth.angle.any():
        return truth
    box = truth.xywh
    size = box[:, 2:]
    angle = np.radians(truth.angle)[:, None]
    new_size = np.hypot(size * np.cos(angle), size[:, ::-1] * np.sin(angle))
    upright = np.hstack([box[:, :2] + (size - new_size) / 2, new_size])
    return truth.with_xywh(np.where(angle == 0, box, upright))


def set_truth_aspect_ratio(
    truth: GroundTruth, *, reshape_truth: Reshaped, aspect_ratio: float
) -> GroundTruth:
    if reshape_truth == "nobody":
        return truth
    chosen = is_counted(truth)
    if reshape_truth == "persons":
        chosen = ~truth.flag("has_other_label")
    return truth.with_xywh(np.where(chosen[:, None], reshape(truth.xywh, aspect_ratio), truth.xywh))


def reshape(box: Floats, aspect_ratio: float, height_factor: float = 1.0) -> Floats:
    """Scale the height, and make the width that share of it, about the centre.

    It goes through differences, as bbApply's resize does, which gives the same last bits.
    """
    reshaped = box.copy()
    x, y, w, h = reshaped.T  # these are views, so the steps below change `reshaped`
    if height_factor != 1:
        taller = (height_factor - 1) * h
        y -= taller / 2
        h += taller
    wider = h * aspect_ratio - w
    x -= wider / 2
    w += wider
    return reshaped


# ---- Detections


def keep_people(detections: Detections, *, only_class: str | None) -> Detections:
    """A detector may have other classes too. Their boxes are removed."""
    return detections.take(is_person(detections, only_class))


def set_detection_aspect_ratio(
    detections: Detections, *, reshape_detections: bool, height_factor: float, aspect_ratio: float
) -> Detections:
    if detections.reshaped or (not reshape_detections and height_factor == 1):
        return detections
    return detections.with_xywh(reshape(detections.xywh, aspect_ratio, height_factor))


def drop_by_height(
    detections: Detections, *, height: Range, expansion: float | None, shortest_detection: Shortest
) -> Detections:
    """Removes the detections outside the people's range of heights, widened by `expansion`."""
    if expansion is None:
        return detections
    return detections.take(fits_height(detections, height, expansion, shortest_detection))


def fits_height(
    detections: Detections, height: Range, expansion: float, shortest_detection: Shortest
) -> Bools:
    shortest, tallest = height
    own_height = detections.xywh[:, 3]
    if shortest_detection == "product":  # this differs from the quotient in the last bit
        is_tall_enough = own_height >= shortest * (1 / expansion)
    elif shortest_detection == "quotient":
        is_tall_enough = own_height >= shortest / expansion
    else:
        is_tall_enough = own_height > shortest / expansion
    return is_tall_enough & (own_height < tallest * expansion)


def as_written(values: Floats, number_format: str) -> Floats:
    """The numbers as they come back from a text file that was written in that format."""
    rounded = [float(format(value, number_format)) for value in values.ravel().tolist()]
    return np.array(rounded).reshape(values.shape)
