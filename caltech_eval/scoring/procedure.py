"""A procedure: the steps that prepare the boxes for the matcher, in order.

A step is a plain function. Its keyword-only parameters are the settings that it reads, so the
steps of a protocol say which settings it has.
"""

import inspect
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import B, Detections, GroundTruth
from caltech_eval.errors import InputError

StepFunction = Callable[..., Any]


class Step:
    """A step, with the values that a benchmark gives its settings."""

    def __init__(self, function: StepFunction, **settings: Any) -> None:
        unknown = settings.keys() - set(settings_of(function))
        if unknown:
            raise TypeError(f"The step {function.__name__} has no setting {unknown.pop()!r}.")
        self.function = function
        self.settings = settings


class Procedure(NamedTuple):
    both: tuple[StepFunction, ...] = ()  # these come first; each takes and gives the two together
    ground_truth: tuple[StepFunction, ...] = ()
    detections: tuple[StepFunction, ...] = ()

    @property
    def steps(self) -> tuple[StepFunction, ...]:
        return (*self.both, *self.ground_truth, *self.detections)

    @property
    def settings(self) -> set[str]:
        return settings_of_all(self.steps)

    def refuse_undeclared(self, declared: Container[str], rules_name: str) -> None:
        for step in self.steps:
            undeclared = [name for name in settings_of(step) if name not in declared]
            if undeclared:
                raise InputError(
                    f"The step {_name_of(step)} reads the setting {undeclared[0]}, which "
                    f"{rules_name} lacks. Make a subclass of {rules_name} with that field."
                )

    def run(
        self, truth: GroundTruth, detections: Detections, values: Mapping[str, Any]
    ) -> tuple[GroundTruth, Detections]:
        def arguments(step: StepFunction) -> dict[str, Any]:
            return {name: values[name] for name in settings_of(step)}

        for step in self.both:
            new_truth, new_detections = step(truth, detections, **arguments(step))
            truth = _after(step, truth, new_truth)
            detections = _after(step, detections, new_detections)
        calls = [(step, arguments(step)) for step in self.ground_truth]
        truth = truth.remember(_run_steps, calls=calls)
        for step in self.detections:
            detections = _after(step, detections, detections.remember(step, **arguments(step)))
        return truth, detections


def agreed_values(steps: Sequence[Step], further: Mapping[str, Any]) -> dict[str, Any]:
    """A setting has one value in a protocol, so all who give it must give the same."""
    givers = [(f"the step {_name_of(step.function)}", step.settings) for step in steps]
    givers.append(("the rules' own keywords", dict(further)))
    values: dict[str, Any] = {}
    first_giver: dict[str, str] = {}
    for giver, settings in givers:
        for name, value in settings.items():
            if name in values and _plain(value) != _plain(values[name]):
                raise InputError(
                    f"The setting {name} is {values[name]!r} in {first_giver[name]}, but {value!r} "
                    f"in {giver}. A protocol has one value for each setting. Give the same value, "
                    "or write a step with a setting of another name."
                )
            values[name] = value
            first_giver.setdefault(name, giver)
    return values


def _plain(value: Any) -> Any:
    """So that a tuple, a list and an array of the same numbers are equal."""
    return np.array(value, dtype=object).tolist()


def _name_of(step: StepFunction) -> str:
    return getattr(step, "__name__", "")


def _run_steps(
    truth: GroundTruth, calls: Sequence[tuple[StepFunction, dict[str, Any]]]
) -> GroundTruth:
    for step, settings in calls:
        truth = _after(step, truth, step(truth, **settings))
    return truth


def _after(step: StepFunction, before: B, after: B) -> B:
    """Notes which rows the step has removed, if the boxes are being followed."""
    if before.input_row is None or after.input_row is None or len(after) == len(before):
        return after
    gone = before.input_row[~np.isin(before.input_row, after.input_row)]
    return replace(after, removed=(*after.removed, (_name_of(step), gone)))


@cache
def settings_of(step: StepFunction) -> tuple[str, ...]:
    parameters = inspect.signature(step).parameters.values()
    return tuple(one.name for one in parameters if one.kind is one.KEYWORD_ONLY)


def settings_of_all(steps: Iterable[StepFunction]) -> set[str]:
    return {name for step in steps for name in settings_of(step)}


def with_optional_steps(
    own: Sequence[Step], standard: Sequence[StepFunction], optional: Iterable[StepFunction]
) -> tuple[StepFunction, ...]:
    """A benchmark's steps, and the optional ones that it leaves out, at their standard places.

    An optional step does nothing until a user gives its setting, as in `border=(5, 5, 635, 475)`.
    """
    steps = [step.function for step in own]
    missing = set(optional).difference(steps)
    place = len(steps)
    for function in reversed(standard):
        if function in missing:
            steps.insert(place, function)
        elif function in steps:
            place = min(place, steps.index(function))
    return tuple(steps)
