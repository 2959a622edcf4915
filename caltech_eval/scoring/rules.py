"""The settings that every box protocol has: those of the matcher and of the curve."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import msgspec
import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth, Ints
from caltech_eval.engine.iou import Geometry
from caltech_eval.engine.match_all import Ties, match_all
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.matching import Matching, Role
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.errors import InputError
from caltech_eval.messages import choose, option, spell
from caltech_eval.scoring.procedure import (
    Procedure,
    Step,
    StepFunction,
    agreed_values,
    with_optional_steps,
)

Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
NotNegative = Annotated[float, msgspec.Meta(ge=0)]
Range = tuple[NotNegative, NotNegative]
Settings = Mapping[str, Any]
Integration = Literal[
    "area", "11-point", "101-point", "steps", "trapezoids", "to-zero", "to-zero-late", "to-corner"
]


class Rules(msgspec.Struct, frozen=True, kw_only=True):
    """A procedure, and a value for every setting. docs/settings.md explains each.

    The defaults are those of bbGt's evalRes and compRoc.
    """

    # Matching
    overlap: Fraction = 0.5
    strict: bool = False
    later_wins: bool = True
    best_only: bool = False
    pair_first: bool = False
    ties: Ties = "image"
    max_detections: Annotated[int, msgspec.Meta(ge=1)] | None = None
    min_score: float | None = None
    # The arithmetic of IoU
    pixel: Literal[0, 1] = 0
    union: Literal["areas", "remainders"] = "areas"
    union_epsilon: Fraction = 0.0
    single_precision: bool = False
    # From the curve to a score
    fppi_by_class: bool = False
    references: Literal["exact", "rounded", "crowdhuman"] = "exact"
    on_arrival: bool = False
    floor: Fraction = 0.0
    integration: Integration = "area"

    only_class: str | None = None
    bug_for_bug: bool = False

    own_procedure: Any = None  # a Procedure, which `of` sets; it is no setting

    STANDARD: ClassVar[Procedure] = Procedure()  # for rules that do not list their steps
    OPTIONAL: ClassVar[tuple[StepFunction, ...]] = ()  # standard steps that are off by default

    @classmethod
    def of(
        cls,
        ground_truth: Sequence[Step] = (),
        detections: Sequence[Step] = (),
        both: Sequence[Step] = (),
        **settings: Any,
    ) -> Self:
        """The rules with these steps, the values that the steps are given, and further values."""
        own = (both, ground_truth, detections)
        procedure = Procedure(
            *(
                with_optional_steps(steps, standard, set(cls.OPTIONAL) & set(standard))
                for steps, standard in zip(own, cls.STANDARD, strict=True)
            )
        )
        values = agreed_values([*both, *ground_truth, *detections], settings)
        rules = cls(own_procedure=procedure)
        procedure.refuse_undeclared(rules.values, cls.__name__)
        return rules.changed(values)

    @property
    def procedure(self) -> Procedure:
        return self.own_procedure or self.STANDARD

    @property
    def values(self) -> dict[str, Any]:
        values = msgspec.structs.asdict(self)
        del values["own_procedure"]
        return values

    def changed(self, settings: Settings) -> Self:
        """The same rules with other values for some settings."""
        if not settings:
            return self
        values = self.values
        for name, value in settings.items():
            plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
            values[choose(name.replace("-", "_"), values, "setting of this protocol")] = plain
        try:
            return msgspec.convert(
                values | {"own_procedure": self.own_procedure}, type(self), strict=False
            )
        except msgspec.ValidationError as error:
            given = ", ".join(f"{name}={spell(value)}" for name, value in settings.items())
            reason = str(error).replace("$.", "")
            raise InputError(f"A setting is not valid ({given}): {reason}.") from None

    def idle_settings(self) -> dict[str, str]:
        """The settings that can have no effect under these rules, each with the reason."""
        return {}

    def prepare(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
        """The boxes that the matcher gets, over the same classes."""
        return self.procedure.run(truth, detections, self.values)

    def roles(self, truth: GroundTruth) -> Ints:
        raise NotImplementedError

    def ignoring_roles(self) -> set[Role]:
        """The roles that an ignored box may have."""
        return {Role.REGION}

    def thresholds(self, truth: GroundTruth) -> Floats:
        """A row for each IoU threshold, with one column, or one for each box."""
        return np.array([[self.overlap]])

    def geometry(self, truth: GroundTruth, detections: Detections) -> Geometry:
        in_single = self.single_precision and truth.single and detections.single
        dtype = np.float32 if in_single else np.float64
        return Geometry(self.pixel, self.union_epsilon, self.union, dtype)

    def match_input(self, truth: GroundTruth, detections: Detections) -> MatchInput:
        truth, detections = self.prepare(truth, detections)
        roles = self.roles(truth)[None]  # one area range
        geometry = self.geometry(truth, detections)
        thresholds = self.thresholds(truth)
        return MatchInput(
            truth, detections, roles, thresholds, geometry, fppi_by_class=self.fppi_by_class
        )

    @property
    def matching(self) -> Matching:
        return Matching(self.strict, self.later_wins, self.best_only, self.pair_first)

    def outcomes(self, given: MatchInput) -> Outcomes:
        return match_all(given, self.matching, self.ties, self.max_detections, self.min_score)


def ways_to_sizes(truth: GroundTruth) -> str:
    if truth.format == "arrays":
        return 'each image the key "image_size"'
    return f"{option('pictures')} a folder of the images, or {option('image_size')}"


def are_fractions(truth: GroundTruth, detections: Detections) -> bool:
    return any(len(boxes) and boxes.relative for boxes in (truth, detections))


def need_pixels(truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
    if are_fractions(truth, detections):
        raise InputError(
            "This protocol measures in pixels, but the boxes are fractions of images whose sizes "
            f"are unknown. Give {ways_to_sizes(truth)}, or {option('protocol', 'generic')}."
        )
    return truth, detections
