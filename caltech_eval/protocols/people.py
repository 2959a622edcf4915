"""How the pedestrian benchmarks choose, filter and reshape their boxes before matching."""

from dataclasses import replace
from math import inf
from typing import Literal

import numpy as np

from caltech_eval.boxes import B, Bools, Boxes, Detections, Floats, GroundTruth, Ints
from caltech_eval.boxes.classes import PERSON, REGION_LABELS, is_unnamed
from caltech_eval.engine.matching import Kind
from caltech_eval.engine.outcomes import Scene
from caltech_eval.errors import InputError, listed
from caltech_eval.protocols.rules import Positive, Range, Rules, Settings, need_pixels

ASPECT_RATIO = 0.41
ANY = (0.0, inf)
# Single rules that ports of any of these benchmarks get wrong.
VARIANTS: dict[str, Settings] = {
    "no border rule": {"border": None},
    "union used for ignored boxes": {"ignored_by_union": True},
    "no height filter on detections": {"expansion": None},
    "the upper height included": {"tallest_counts": True},
    "the upper height excluded": {"tallest_counts": False},
    "detections reshaped": {"reshape_detections": True},
}


class PeopleRules(Rules, frozen=True, kw_only=True):
    person: str = "person"  # what the benchmark calls the class
    also_counted: tuple[str, ...] = ()
    ignored_labels: tuple[str, ...] | None = REGION_LABELS  # others are removed; None ignores all
    ignored_by_union: bool = False
    round_truth: bool = False
    shift_truth: float = 0.0
    height: Range = ANY
    tallest_counts: bool = True
    visibility: Range = ANY
    unoccluded: Literal["infinite", "one", "by-flag"] = "one"
    whole_is_hidden: bool = False  # a visible box that equals the full box means nothing is visible
    aspect: float = 0.0  # w / h must be this near to 0.41 or, if negative, this far from it
    border: tuple[float, float, float, float] | None = None
    border_after_reshaping: bool = False
    reshape_truth: Literal["nobody", "counted", "persons"] = "nobody"
    reshape_detections: bool = False
    height_factor: Positive = 1.0
    expansion: Positive | None = None  # of the height range, for detections; None keeps them all
    shortest_detection: Literal["product", "quotient", "above"] = "quotient"

    def __post_init__(self) -> None:
        if self.height[0] > self.height[1] or self.visibility[0] > self.visibility[1]:
            raise ValueError("a range must give its lower end first")
        if 1 < self.visibility[0] < inf:
            raise ValueError("visibility is a fraction, such as 0.65")

    def scene(self, truth: GroundTruth, detections: Detections) -> Scene:
        need_pixels(truth, detections)
        if self.only_class and not any(boxes.labelled([self.only_class]).any() for boxes in (truth, detections)):
            names = dict.fromkeys(filter(None, truth.used_classes + detections.used_classes))
            raise InputError(f"No box has the class {self.only_class!r}. Choose --class from: {listed(names, 20)}.")
        people, kinds = self.annotations(truth, detections)
        found = self.within_heights(self.candidates(detections))
        if (self.reshape_detections or self.height_factor != 1) and not found.reshaped:
            found = with_boxes(found, reshape(found.xywh, self.height_factor))
        people, found = self._as_one_class(people), self._as_one_class(found)
        return Scene(people, found, kinds[None], np.array([[self.overlap]]), self.geometry(truth, detections))

    def _as_one_class(self, boxes: B) -> B:
        return replace(boxes, label=np.zeros_like(boxes.label), classes=(self.person,))

    def is_person(self, boxes: Boxes) -> Bools:
        used = boxes.used_classes
        if self.only_class and boxes.labelled([self.only_class]).any():
            return boxes.labelled([self.only_class])
        if len(used) == 1 and is_unnamed(used[0]):
            return boxes.labelled(used)
        # Annotations may hold nobody but ignore regions, and the benchmarks' own formats have fixed labels.
        nobody = boxes.labelled(REGION_LABELS).all() or boxes.format in ("vbb", "vbb-json", "bbgt")
        if (named := boxes.labelled(PERSON)).any() or nobody:
            return named
        raise InputError(
            f"{boxes.name or 'The input'} has the classes {listed(used)}, and none is called person. "
            "Name the one to score with --class, or score them all with --protocol generic."
        )

    def annotations(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Ints]:
        """The annotations that play, and the kind of each."""
        ignored = Kind.BYSTANDER if self.ignored_by_union else Kind.REGION
        if truth.filtered_for:
            return truth, np.where(truth.flag("ignore"), ignored, Kind.COUNTED)
        person = self.is_person(truth) | truth.labelled(self.also_counted)
        plays = person | (self.ignored_labels is None or truth.labelled(self.ignored_labels))
        truth, person = truth.take(plays), person[plays]
        if self.round_truth:
            fields = {name: _round(column) for name, column in truth.fields.items() if name == "visible_box"}
            truth = replace(with_boxes(truth, _round(truth.xywh)), fields={**truth.fields, **fields})
        counted = person & ~truth.flagged & self.qualifies(truth)
        if "visible_box" in truth.fields and "visibility" not in truth.fields:  # it cannot be told after reshaping
            truth = replace(truth, fields={**truth.fields, "visibility": self.visible_fraction(truth)})
        box = truth.xywh + [self.shift_truth, self.shift_truth, 0, 0]
        if self.border:
            x, y, w, h = (reshape(box) if self.border_after_reshaping else box).T
            counted &= (x >= self.border[0]) & (y >= self.border[1])
            counted &= (x + w <= self.border[2]) & (y + h <= self.border[3])
        box = _upright(box, truth.fields.get("angle"))
        if self.reshape_truth != "nobody":
            box = np.where((counted if self.reshape_truth == "counted" else person)[:, None], reshape(box), box)
        return with_boxes(truth, box), np.where(counted, Kind.COUNTED, ignored)

    def qualifies(self, truth: GroundTruth) -> Bools:
        _, _, w, h = truth.xywh.T
        height = truth.fields.get("height", h)
        passes = (height >= self.height[0]) & (
            height <= self.height[1] if self.tallest_counts else height < self.height[1]
        )
        if self.visibility != ANY:
            visible = self.visible_fraction(truth)
            passes &= (visible >= self.visibility[0]) & (visible <= self.visibility[1])
        if self.aspect:
            with np.errstate(all="ignore"):
                deviation = np.abs(w / h - ASPECT_RATIO)
            passes &= deviation < self.aspect if self.aspect > 0 else deviation > -self.aspect
        return passes

    def visible_fraction(self, truth: GroundTruth) -> Floats:
        # A stored fraction cannot tell "no visible box", which the kit takes as infinite, from "all visible".
        if "visibility" in truth.fields and (self.unoccluded == "one" or "visible_box" not in truth.fields):
            if self.unoccluded == "infinite" and (self.visibility[0] == inf or self.visibility[1] == 1):
                need_field(truth, "visible_box", "visible box, only a visible fraction", "--visibility 0 inf")
            return truth.fields["visibility"]
        box, visible = truth.xywh, need_field(truth, "visible_box", "visibility", "--visibility 0 inf").reshape(-1, 4)
        with np.errstate(all="ignore"):
            fraction = (visible[:, 2] * visible[:, 3]) / (box[:, 2] * box[:, 3])
        if self.whole_is_hidden:
            fraction[(visible == box).all(axis=1)] = 0
        unoccluded = ~visible.any(axis=1)
        if self.unoccluded == "by-flag" and "occluded" in truth.fields:
            unoccluded |= ~truth.flag("occluded")
        return np.where(unoccluded, inf if self.unoccluded == "infinite" else 1.0, fraction)

    def candidates(self, detections: Detections) -> Detections:
        return detections.take(self.is_person(detections))

    def within_heights(self, detections: Detections) -> Detections:
        if self.expansion is None:
            return detections
        height, (low, high) = detections.xywh[:, 3], self.height
        if self.height_factor != 1 and not detections.reshaped:
            height = height + (self.height_factor - 1) * height  # what reshaping will make of it
        # Caltech multiplies by the reciprocal, which differs from dividing in the last bit.
        low = low * (1 / self.expansion) if self.shortest_detection == "product" else low / self.expansion
        tall_enough = height > low if self.shortest_detection == "above" else height >= low
        return detections.take(tall_enough & (height < high * self.expansion))


def need_field(truth: GroundTruth, name: str, what: str, option: str) -> Floats:
    if name not in truth.fields and len(truth):
        raise InputError(
            f"This subset needs each person's {what}, which the ground truth ({truth.name or truth.format}) lacks. "
            f"Use the benchmark's own annotations; or, for a figure that is not comparable, give {option} "
            "or --protocol generic."
        )
    return truth.fields.get(name, np.empty(0))


def with_boxes(boxes: B, xywh: Floats) -> B:
    return replace(boxes, box=xywh, convention="xywh")


def reshape(box: Floats, factor: float = 1.0) -> Floats:
    """Scale the height and make the width 0.41 of it, about the centre. Differences give the kit's exact bits."""
    x, y, w, h = box.T
    taller = (factor - 1) * h
    h = h + taller
    wider = h * ASPECT_RATIO - w
    return np.column_stack([x - wider / 2, y - taller / 2, w + wider, h])


def _round(values: Floats) -> Floats:
    """Halves go away from zero, as in MATLAB."""
    whole = np.trunc(values)
    return whole + np.sign(values) * (np.abs(values - whole) >= 0.5)


def _upright(box: Floats, degrees: Floats | None) -> Floats:
    """The upright box around the ellipse of a rotated one."""
    if degrees is None or not degrees.any():
        return box
    size, angle = box[:, 2:], np.radians(degrees)[:, None]
    turned = np.hypot(size * np.cos(angle), size[:, ::-1] * np.sin(angle))
    return np.where(angle == 0, box, np.hstack([box[:, :2] + (size - turned) / 2, turned]))
