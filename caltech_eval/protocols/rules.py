"""The settings that every box protocol has, and the record that defines a protocol."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, Self

import msgspec
import numpy as np

from caltech_eval.boxes import Boxes, Detections, Floats, GroundTruth
from caltech_eval.engine.matching import Matching
from caltech_eval.engine.outcomes import Outcomes, Scene, Ties, score_scene
from caltech_eval.engine.overlap import Geometry
from caltech_eval.errors import InputError, choose

Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Range = tuple[Annotated[float, msgspec.Meta(ge=0)], Annotated[float, msgspec.Meta(ge=0)]]
Settings = Mapping[str, Any]


class Rules(msgspec.Struct, frozen=True, kw_only=True):
    """The defaults are Caltech's matcher and curve. docs/protocols.md explains each setting."""

    overlap: Fraction = 0.5
    strict: bool = False
    later_wins: bool = True
    best_only: bool = False
    pixel: Literal[0, 1] = 0
    union: Literal["areas", "remainders"] = "areas"
    union_epsilon: Fraction = 0.0
    single_precision: bool = False
    ties: Ties = "image"
    max_detections: Annotated[int, msgspec.Meta(ge=1)] | None = None
    min_score: float | None = None
    references: Literal["exact", "rounded", "crowdhuman"] = "exact"
    on_arrival: bool = False
    floor: Fraction = 0.0
    integration: Literal["area", "11-point", "101-point", "steps", "trapezoids"] = "area"
    only_class: str | None = None
    bug_for_bug: bool = False

    def changed(self, settings: Settings) -> Self:
        known = msgspec.structs.asdict(self)
        for name, value in settings.items():
            plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
            known[choose(name.replace("-", "_"), known, "setting of this protocol")] = plain
        try:
            return msgspec.convert(known, type(self), strict=False)
        except msgspec.ValidationError as error:
            given = ", ".join(f"{name}={value}" for name, value in settings.items())
            raise InputError(f"A setting is not valid ({given}): {str(error).replace('$.', '')}.") from None

    def scene(self, truth: GroundTruth, detections: Detections) -> Scene:
        """Which boxes play, and as what."""
        raise NotImplementedError

    def geometry(self, truth: Boxes, detections: Boxes) -> Geometry:
        single = self.single_precision and truth.single and detections.single
        return Geometry(self.pixel, self.union_epsilon, self.union, np.float32 if single else np.float64)

    def outcomes(self, truth: GroundTruth, detections: Detections) -> Outcomes:
        matching = Matching(self.strict, self.later_wins, self.best_only)
        return score_scene(self.scene(truth, detections), matching, self.ties, self.max_detections, self.min_score)


class Metric(NamedTuple):
    key: str
    heading: str
    of_classes: Callable[[Outcomes, Any], Floats] | None
    overall: Callable[[Outcomes, Any], float] | None = None  # by default, the mean of the classes that have a value
    lower_is_better: bool = False
    shown: bool = True  # in tables; JSON has them all


class Fault(NamedTuple):
    """A wrong figure that the reference prints. The rules reproduce it when `bug_for_bug` is set."""

    description: str
    may_apply: Callable[[GroundTruth, Detections, Outcomes], object]


@dataclass(frozen=True, eq=False)
class Protocol:
    name: str
    reference: str  # the program whose numbers it gives
    rules: Rules
    metrics: tuple[Metric, ...]  # the first is the headline
    subsets: Mapping[str, Settings] = field(default_factory=lambda: {"all": {}})  # the first is the default
    faults: tuple[Fault, ...] = ()
    # Settings that the reference takes from the inputs, such as a detector's name.
    adapt: Callable[[GroundTruth, Detections, Any], Settings] = lambda truth, detections, rules: {}
    siblings: tuple[str, ...] = ()  # protocols that papers confuse with this one
    variants: Mapping[str, Settings] = field(default_factory=dict)  # single rules that ports get wrong

    ranks_by_classes_won: bool = False
    always_stated: tuple[str, ...] = ()  # settings that every signature gives

    def metric(self, name: str | None = None) -> Metric:
        """A metric by its key or its heading, or else the headline."""
        known = {spelling: metric for metric in self.metrics[::-1] for spelling in (metric.heading, metric.key)}
        return known[choose(name, known, f"{self.name} metric")] if name else self.metrics[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, so that results can pass between processes."""
        from caltech_eval.protocols.evaluation import find_protocol

        return find_protocol, (self.name,)

    def __repr__(self) -> str:
        return f"<protocol {self.name}>"


def need_pixels(*boxes: Boxes) -> None:
    if any(len(some) and some.relative for some in boxes):
        raise InputError(
            "This protocol measures in pixels, but the boxes are fractions of images whose sizes are unknown. "
            "Give --images FOLDER or --image-size WIDTH HEIGHT, or use --protocol generic."
        )
