"""The selection: which images and objects are scored.

A condition on an image's attribute chooses images, as if there were no others. An object that
fails a condition is ignored, as COCO ignores one of another size: it is no miss, and its detection
is no false positive. Detections have a size and a place too, so those outside are left out unless
they match.
"""

import operator
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from caltech_eval.boxes import Array, Bools, Boxes, Detections, Floats, GroundTruth, encode
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.images import natural_key
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.matching import Role
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option, spell
from caltech_eval.scoring.attributes import SIZES, image_attributes, object_attributes, size_of
from caltech_eval.scoring.rules import are_fractions, ways_to_sizes
from caltech_eval.tables.cells import as_number, heading_key, is_number

KEYWORDS = ("where", "region")
NO_VALUE = "(none)"  # of an image or an object that lacks the attribute
OUTSIDE = "outside the selection"  # in `ignored_by`

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FORM = re.compile(r"([^=!<>]+)(==?|!=|<=?|>=?)([^=].*)")  # a value may be "<18"
_NO_NUMBER = ("nan", "na", "n/a", "#n/a", "null", "none")  # as pandas, R and spreadsheets write it
_FEWEST_CORNERS = 3
_VALUES_NAMED = 30


class Condition(NamedTuple):
    name: str
    comparison: str
    values: tuple[str, ...]  # one of which it must equal, or none; or the bound of an ordering

    def __str__(self) -> str:
        return f"{self.name}{self.comparison}{','.join(self.values)}"

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = _FORM.fullmatch(_composed(text.strip())) if isinstance(text, str) else None
        if not parts:
            raise InputError(
                f"{option('where', text)} is not a condition. Write 'camera=gate', "
                "'camera=gate,lobby', 'weather!=rain' or 'distance<30'."
            )
        name, comparison, value = (part.strip() for part in parts.groups())
        if comparison not in _ORDERINGS:
            values = tuple(one.strip() for one in value.split(","))
            return cls(name, comparison.replace("==", "="), values)
        if not is_number(value) or np.isnan(as_number(value)):
            raise InputError(f"{option('where', text)}: {value!r} is not a number.")
        return cls(name, comparison, (value,))

    def holds(self, column: Array, must_occur: bool = True) -> Bools:
        if self.comparison in _ORDERINGS:
            compare = _ORDERINGS[self.comparison]
            return compare(as_numbers(column, self.name), as_number(self.values[0]))
        code, present = encode(column.tolist())
        texts = value_texts(present)
        chosen = np.zeros(len(texts), dtype=bool)
        whole = ",".join(self.values)
        values = [whole] if whole in texts else self.values  # a value may have a comma in it
        for value in values:
            places = _places_of(value, texts)
            if not places and must_occur:
                choices = listed(in_order(texts), _VALUES_NAMED)
                flag = option("where", str(self))
                raise InputError(f"{flag}: {self.name} is never {value!r}. It is: {choices}.")
            chosen[places] = True
        if self.comparison == "!=":
            chosen = ~chosen
        return chosen[code]


def value_texts(values: Iterable[object]) -> list[str]:
    """Among numbers, NA means that there is no value. Among words, it may be North America."""
    texts = list(map(_value_text, values))
    distinct = set(texts) - {NO_VALUE}
    gaps = {text for text in distinct if text.casefold() in _NO_NUMBER}
    others = distinct - gaps
    if gaps and others and all(map(is_number, others)):
        return [NO_VALUE if text in gaps else text for text in texts]
    return texts


def _value_text(value: object) -> str:
    is_nan = value != value
    return NO_VALUE if value == "" or is_nan else _composed(spell(value))


def _composed(text: str) -> str:
    """An accent may be stored apart from its letter, as macOS does."""
    return unicodedata.normalize("NFC", text)


def in_order(texts: Iterable[str]) -> list[str]:
    """Each once. Numbers go by their size, and the lack of a value comes last."""
    distinct = set(texts)
    values = sorted(distinct - {NO_VALUE})
    values.sort(key=as_number if all(map(is_number, values)) else natural_key)
    return [*values, NO_VALUE] if NO_VALUE in distinct else values


def _places_of(value: str, texts: list[str]) -> list[int]:
    """The value as it is spelt, or else in another letter case, or else as the same number."""
    for spelling in (str, str.casefold, _as_plain_number):
        places = [at for at, text in enumerate(texts) if spelling(text) == spelling(value)]
        if places:
            return places
    return []


def _as_plain_number(text: str) -> str:
    """The same for 6, 06, 6.0 and set06."""
    digits = text.removeprefix("set")
    return spell(as_number(digits)) if is_number(digits) else text


def as_numbers(column: Array, name: str) -> Floats:
    """NaN where the value is missing."""
    if column.dtype != object:
        return column
    code, present = encode(column.tolist())
    texts = ["nan" if text == NO_VALUE else text for text in value_texts(present)]
    words = [text for text in texts if not is_number(text)]
    if words:
        raise InputError(f"{name} is no number: it has values such as {listed(words, 3)}.")
    return np.array([as_number(text) for text in texts])[code]


def find_attribute(name: str, attributes: Mapping[str, Array]) -> str | None:
    """By its name, however that is spelt."""
    if name in attributes:
        return name
    return next((known for known in attributes if heading_key(known) == heading_key(name)), None)


def unknown_attribute(name: str, truth: GroundTruth, more: Sequence[str] = ()) -> InputError:
    of_images = listed(image_attributes(truth.images), _VALUES_NAMED) or "none"
    of_objects = listed([*object_attributes(truth), *more], _VALUES_NAMED)
    return InputError(
        f"There is no attribute named {name!r}. The images have: {of_images}. The objects have: "
        f"{of_objects}. To add some, give {option('attributes')} a table with a row for each image."
    )


class Selection(NamedTuple):
    conditions: tuple[Condition, ...] = ()
    region: tuple[float, ...] = ()  # x and y of each corner

    @classmethod
    def split_from(cls, settings: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """The keywords of a selection travel with the settings of a protocol. This parts them."""
        others = {name: value for name, value in settings.items() if name not in KEYWORDS}
        where = settings.get("where") or ()
        texts = where if isinstance(where, list | tuple) else [where]
        conditions = [one if isinstance(one, Condition) else Condition.parse(one) for one in texts]
        return cls(tuple(dict.fromkeys(conditions)), _polygon(settings.get("region"))), others

    @property
    def changes(self) -> dict[str, str]:
        """As a title and a signature state it."""
        stated = {
            "where": " & ".join(map(str, self.conditions)),
            "region": ",".join(map(spell, self.region)),
        }
        return {name: text for name, text in stated.items() if text}

    def on_run(self, detections: Detections) -> tuple[Detections, Self]:
        """The detections of the chosen model or epoch, and what remains of the selection."""
        remaining = []
        for condition in self.conditions:
            if name := find_attribute(condition.name, detections.run_columns):
                detections = detections.take(condition.holds(detections.attributes[name]))
            else:
                remaining.append(condition)
        detections.refuse_mixed_runs()
        return detections, self._replace(conditions=tuple(remaining))

    def only_run(self, detections: Detections) -> Detections:
        """For where nothing else may be chosen."""
        chosen, others = self.on_run(detections)
        if others.conditions:
            condition = others.conditions[0]
            runs_by = listed(detections.runs_by) or "no column"
            raise InputError(
                f"{option('where', str(condition))}: here it can only choose one of the runs in "
                f"{detections.name}, which {runs_by} tells apart."
            )
        return chosen

    def on_images(
        self, truth: GroundTruth, detections: Detections
    ) -> tuple[GroundTruth, Detections, "Selection", "Selection"]:
        """The boxes of the chosen images.

        Also the conditions that have left images out, and what remains to be done to the objects.
        """
        of_images = image_attributes(truth.images) if self.conditions else {}
        is_chosen = np.ones(len(truth.images), dtype=bool)
        acting = []
        remaining = []
        for condition in self.conditions:
            if name := find_attribute(condition.name, of_images):
                holds = condition.holds(of_images[name])
                is_chosen &= holds
                if not holds.all():
                    acting.append(condition._replace(name=name))
            else:
                remaining.append(condition)
        if not is_chosen.any():
            raise InputError(f"No image has {listed(acting)}. {_ranges(acting, of_images)}")
        if acting:
            truth = truth.on_images(is_chosen)
            new_place = np.where(is_chosen, is_chosen.cumsum() - 1, NOT_FOUND)
            detections = detections.over(truth.images, new_place)
        return truth, detections, Selection(tuple(acting)), Selection(tuple(remaining), self.region)

    def on_objects(self, given: MatchInput) -> tuple[MatchInput, "Selection"]:
        """With the objects outside ignored. Also the part of the selection that has any effect."""
        if self == Selection():
            return given, self
        truth, detections = given.truth, given.detections
        attributes = object_attributes(truth)
        is_inside = np.ones(len(truth), dtype=bool)
        may_be_false = np.ones(len(detections), dtype=bool)
        acting = []
        for condition in self.conditions:
            name = find_attribute(condition.name, attributes)
            if name is None:
                raise unknown_attribute(condition.name, truth)
            holds = condition.holds(attributes[name])
            holds_too = _holds_of_detections(condition, name, truth, detections)
            is_inside &= holds
            may_be_false &= holds_too
            if not (holds[given.counted].all() and holds_too.all()):
                acting.append(condition._replace(name=name))
        region: tuple[float, ...] = ()
        if self.region:
            _need_pixels("The region", truth, detections)
            stands_inside = _stand_in(self.region, truth)
            found_inside = _stand_in(self.region, detections)
            is_inside &= stands_inside
            may_be_false &= found_inside
            if not (stands_inside[given.counted].all() and found_inside.all()):
                region = self.region
        effect = Selection(tuple(acting), region)
        if given.counted.any() and not is_inside[given.counted].any():
            counted = {name: values[given.counted] for name, values in attributes.items()}
            what = listed([*acting, "the region"] if region else acting)
            hint = _ranges(acting, counted) or "Its corners are in pixels."
            raise InputError(f"No counted object is within {what}. {hint}")
        return _narrowed(given, is_inside, may_be_false), effect


def _holds_of_detections(
    condition: Condition, name: str, truth: GroundTruth, detections: Detections
) -> Bools:
    """True where they lack the attribute."""
    if name in SIZES:
        _need_pixels(f"The {name}", truth, detections)
        return condition.holds(size_of(name, detections), must_occur=False)
    if own_name := find_attribute(name, detections.attributes):
        return condition.holds(detections.attributes[own_name], must_occur=False)
    return np.ones(len(detections), dtype=bool)


def _need_pixels(what: str, truth: GroundTruth, detections: Detections) -> None:
    if are_fractions(truth, detections):
        raise InputError(
            f"{what} is in pixels, but the boxes are fractions of images whose sizes are unknown. "
            f"Give {ways_to_sizes(truth)}."
        )


def _narrowed(given: MatchInput, is_inside: Bools, may_be_false: Bools) -> MatchInput:
    is_outside = given.counted & ~is_inside
    truth = given.truth
    if truth.ignored_by is not None:
        truth = replace(truth, ignored_by=np.where(is_outside, OUTSIDE, truth.ignored_by))
    roles = np.where((given.roles == Role.COUNTED) & ~is_inside, Role.SPARE, given.roles)
    in_range = may_be_false[None] if given.in_range is None else may_be_false & given.in_range
    return replace(given, truth=truth, roles=roles, in_range=in_range)


def _ranges(conditions: Sequence[Condition], attributes: Mapping[str, Array]) -> str:
    """What there is, for a message."""
    sentences = []
    for name in dict.fromkeys(condition.name for condition in conditions):
        texts = in_order(value_texts(attributes[name].tolist()))
        numbers = [as_number(text) for text in texts if is_number(text)]
        if len(numbers) > _VALUES_NAMED:
            sentences.append(f"{name} runs from {min(numbers):g} to {max(numbers):g}.")
        else:
            sentences.append(f"{name} is: {listed(texts, _VALUES_NAMED)}.")
    return " ".join(sentences)


def _polygon(region: Any) -> tuple[float, ...]:
    """From "x,y,x,y,...", a list of those numbers, or a list of points."""
    if region is None:
        return ()
    given = region.split(",") if isinstance(region, str) else region
    try:
        numbers = np.array(given, dtype=float).ravel()
    except (TypeError, ValueError):
        numbers = np.zeros(0)
    if len(numbers) % 2 or len(numbers) < 2 * _FEWEST_CORNERS or not np.isfinite(numbers).all():
        raise InputError(
            f"{option('region')} takes x and y of three corners or more, in pixels: "
            "0,0,100,0,100,100,0,100."
        )
    return tuple(numbers.tolist())


def _stand_in(polygon: Sequence[float], boxes: Boxes) -> Bools:
    """Whether the middle of each box's bottom edge is in the polygon, or on its border."""
    left, top, width, height = boxes.xywh.T
    x = left + width / 2
    y = top + height
    corners = np.reshape(polygon, (-1, 2))
    is_inside = np.zeros(len(boxes), dtype=bool)
    is_on_border = np.zeros(len(boxes), dtype=bool)
    # A ray from a point inside crosses an odd number of edges.
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        side = (x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)
        is_level_with_edge = (y1 > y) != (y2 > y)
        is_left_of_edge = (side > 0) == (y2 > y1)
        is_inside ^= is_level_with_edge & is_left_of_edge
        is_between_corners = ((x - x1) * (x - x2) <= 0) & ((y - y1) * (y - y2) <= 0)
        is_on_border |= (side == 0) & is_between_corners
    return is_inside | is_on_border
