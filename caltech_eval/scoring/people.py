"""The settings of the pedestrian protocols, which score one class."""

from math import inf
from typing import ClassVar

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, Ints
from caltech_eval.engine.matching import Role
from caltech_eval.errors import InputError
from caltech_eval.messages import setting
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.people_steps import (
    ANY,
    REGION_LABELS,
    Border,
    Reshaped,
    Shortest,
    Unoccluded,
)
from caltech_eval.scoring.procedure import Procedure, StepFunction, settings_of_all
from caltech_eval.scoring.rules import Positive, Range, Rules, Settings, need_pixels

# Single rules that ports of any of these benchmarks get wrong.
VARIANTS: dict[str, Settings] = {
    "no border rule": {"border": None},
    "union used for ignored boxes": {"ignored_by_union": True},
    "no height filter on detections": {"expansion": None},
    "the upper height included": {"tallest_counts": True},
    "the upper height excluded": {"tallest_counts": False},
    "detections reshaped": {"reshape_detections": True},
}

_STANDARD = Procedure(
    both=(need_pixels,),
    ground_truth=(
        steps.keep_labels,
        steps.ignore_flagged,
        steps.round_boxes,
        steps.ignore_by_height,
        steps.ignore_by_visibility,
        steps.ignore_by_aspect,
        steps.shift_boxes,
        steps.ignore_at_border,
        steps.set_upright,
        steps.set_truth_aspect_ratio,
    ),
    detections=(steps.keep_people, steps.set_detection_aspect_ratio, steps.drop_by_height),
)
WINDOW_HEIGHT_FACTOR = 100 / 128  # of a padded window, the person fills so much
_NOT_OPTIONAL = (steps.keep_labels, steps.ignore_flagged, steps.keep_people)


class PeopleRules(Rules, frozen=True, kw_only=True):
    """By default every person counts, and no box is changed. docs/settings.md explains each."""

    person: str = "person"
    also_counted: tuple[str, ...] = ()
    ignored_labels: tuple[str, ...] | None = REGION_LABELS
    ignored_by_union: bool = False
    round_truth: bool = False
    shift_truth: float = 0.0
    height: Range = ANY
    tallest_counts: bool = True
    visibility: Range = ANY
    unoccluded: Unoccluded = "one"
    whole_is_hidden: bool = False
    aspect: float = 0.0
    aspect_ratio: Positive = 0.41
    border: Border | None = None
    border_after_reshaping: bool = False
    reshape_truth: Reshaped = "nobody"
    reshape_detections: bool = False
    height_factor: Positive = 1.0
    expansion: Positive | None = None
    shortest_detection: Shortest = "quotient"

    STANDARD: ClassVar[Procedure] = _STANDARD
    OPTIONAL: ClassVar[tuple[StepFunction, ...]] = tuple(
        step for stage in _STANDARD for step in stage if step not in _NOT_OPTIONAL
    )

    def __post_init__(self) -> None:
        if self.height[0] > self.height[1] or self.visibility[0] > self.visibility[1]:
            raise ValueError("a range must give its lower end first")
        if 1 < self.visibility[0] < inf:
            raise ValueError("visibility is a fraction, such as 0.65")

    @property
    def class_name(self) -> str:
        return self.person

    def idle_settings(self) -> dict[str, str]:
        unread = _STANDARD.settings - self.procedure.settings
        idle = dict.fromkeys(unread, "it has no such step")
        if self.border is None:
            idle["border_after_reshaping"] = f"it needs {setting('border')}"
        if self.expansion is None:
            idle["shortest_detection"] = f"it needs {setting('expansion')}"
        reshapes = (
            self.reshape_truth != "nobody" or self.reshape_detections or self.height_factor != 1
        )
        if not (reshapes or self.aspect or self.border_after_reshaping):
            idle["aspect_ratio"] = "no box is reshaped"
        return idle

    def prepare(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
        if truth.blacklist:
            raise InputError("A pedestrian protocol takes no blacklist. Leave it out.")
        procedure = self.procedure
        if steps.keep_labels in procedure.ground_truth:
            steps.check_class(truth, detections, self.only_class)
        if truth.filtered_for:  # the steps have been applied to this file already
            truth = steps.ignore(truth, truth.flagged, "by the file")
            still_due = (steps.set_truth_aspect_ratio,) if truth.needs_reshaping else ()
            procedure = procedure._replace(ground_truth=still_due)
        truth, detections = procedure.run(truth, detections, self.values)
        name = self.class_name
        return truth.as_one_class(name), detections.remember(Detections.as_one_class, name=name)

    def settings_of_filtering(self) -> set[str]:
        """Those that a ground truth which is filtered already cannot follow."""
        return settings_of_all(self.procedure.ground_truth) - {"only_class", "bug_for_bug"}

    def roles(self, truth: GroundTruth) -> Ints:
        ignored = Role.BYSTANDER if self.ignored_by_union else Role.REGION
        return np.where(steps.is_counted(truth), Role.COUNTED, ignored)
