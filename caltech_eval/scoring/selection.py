"""The selection: which images and objects are scored.

A condition on an image's attribute chooses images, as if there were no others. An object that
fails a condition is ignored, as COCO ignores one of another size: it is no miss, and its detection
is no false positive. Detections have a size and a place too, so those outside are left out unless
they match.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from caltech_eval.boxes import Bools, Detections, GroundTruth
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.matching import Role
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option, spell
from caltech_eval.scoring.attributes import SIZES, image_attributes, object_attributes, size_of
from caltech_eval.scoring.conditions import (
    Condition,
    find_attribute,
    unknown_attribute,
    what_there_is,
)
from caltech_eval.scoring.region import read_polygon, stand_in
from caltech_eval.scoring.rules import are_fractions, ways_to_sizes

KEYWORDS = ("where", "region")


class Selection(NamedTuple):
    conditions: tuple[Condition, ...] = ()
    region: tuple[float, ...] = ()  # x and y of each corner

    @classmethod
    def split_from(cls, settings: Mapping[str, Any]) -> tuple[Self, dict[str, Any]]:
        """The keywords of a selection travel with the settings of a protocol. This parts them."""
        others = {name: value for name, value in settings.items() if name not in KEYWORDS}
        return cls.of(settings.get("where"), settings.get("region")), others

    @classmethod
    def of(cls, where: Any, region: Any = None) -> Self:
        """`where` is a condition or a list of them, as texts or parsed."""
        where = where or ()
        texts = where if isinstance(where, list | tuple) else [where]
        conditions = [one if isinstance(one, Condition) else Condition.parse(one) for one in texts]
        return cls(tuple(dict.fromkeys(conditions)), read_polygon(region))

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
            raise InputError(f"No image has {listed(acting)}. {what_there_is(acting, of_images)}")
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
            stands_inside = stand_in(self.region, truth)
            found_inside = stand_in(self.region, detections)
            is_inside &= stands_inside
            may_be_false &= found_inside
            if not (stands_inside[given.counted].all() and found_inside.all()):
                region = self.region
        effect = Selection(tuple(acting), region)
        if given.counted.any() and not is_inside[given.counted].any():
            counted = {name: values[given.counted] for name, values in attributes.items()}
            what = listed([*acting, "the region"] if region else acting)
            hint = what_there_is(acting, counted) or "Its corners are in pixels."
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
    truth = replace(given.truth, is_outside=is_outside)
    if truth.ignored_by is not None:
        ignored_by = np.where(is_outside, "outside the selection", truth.ignored_by)
        truth = replace(truth, ignored_by=ignored_by)
    roles = np.where((given.roles == Role.COUNTED) & ~is_inside, Role.SPARE, given.roles)
    in_range = may_be_false[None] if given.in_range is None else may_be_false & given.in_range
    return replace(given, truth=truth, roles=roles, in_range=in_range)
