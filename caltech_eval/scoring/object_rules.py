"""The settings of the protocols that score every class alike."""

from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from caltech_eval.boxes import FLAGS, Detections, Floats, GroundTruth, Ints
from caltech_eval.engine.matching import Role
from caltech_eval.messages import choose
from caltech_eval.scoring import object_steps as steps
from caltech_eval.scoring.procedure import Procedure, StepFunction
from caltech_eval.scoring.rules import Fraction, Rules, Settings

# The values of the settings `ignore`, `difficult` and `crowd`.
Treatment = Literal["counted", "difficult", "region", "bystander", "spare"]
_ROLES = {
    "counted": Role.COUNTED,
    "difficult": Role.DIFFICULT,
    "region": Role.REGION,
    "bystander": Role.BYSTANDER,
    "spare": Role.SPARE,
}

# Single rules that ports of any of these benchmarks get wrong.
VARIANTS: dict[str, Settings] = {
    "1 added to widths and heights": {"pixel": 1},
    "nothing added to widths and heights": {"pixel": 0},
    "flagged boxes counted": {"ignore": "counted", "difficult": "counted", "crowd": "counted"},
}

_STEPS = (
    steps.need_pixels_to_add,
    steps.share_classes,
    steps.drop_blacklisted,
    steps.keep_one_class,
)


class ObjectRules(Rules, frozen=True, kw_only=True):
    """By default every box counts, whatever its flags. docs/settings.md explains each setting."""

    ignore: Treatment = "counted"
    difficult: Treatment = "counted"
    crowd: Treatment = "counted"
    class_overlaps: tuple[tuple[str, Fraction], ...] = ()

    STANDARD: ClassVar[Procedure] = Procedure(both=_STEPS)
    OPTIONAL: ClassVar[tuple[StepFunction, ...]] = _STEPS

    def prepare(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
        truth, detections = super().prepare(truth, detections)
        ignored_by = np.full(len(truth), "", dtype=object)
        for flag in self._acting_flags():
            ignored_by[truth.flag(flag)] = f"by the flag {flag}"
        return replace(truth, ignored_by=ignored_by), detections

    def _acting_flags(self) -> list[str]:
        return [flag for flag in FLAGS if getattr(self, flag) != "counted"]

    def roles(self, truth: GroundTruth) -> Ints:
        roles = np.full(len(truth), Role.COUNTED)
        for flag in self._acting_flags():
            roles[truth.flag(flag)] = _ROLES[getattr(self, flag)]
        return roles

    def ignoring_roles(self) -> set[Role]:
        return {_ROLES[getattr(self, flag)] for flag in self._acting_flags()}

    def thresholds(self, truth: GroundTruth) -> Floats:
        of_class = np.full(len(truth.class_list), self.overlap)
        for name, overlap in self.class_overlaps:
            of_class[truth.classes.index(choose(name, truth.classes, "class"))] = overlap
        return of_class[truth.label][None]
