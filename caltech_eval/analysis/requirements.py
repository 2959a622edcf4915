"""Conditions on scores, such as MR-2<=10, for a build that must fail when a detector gets worse."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from math import nan
from typing import NamedTuple, Self, Unpack

from caltech_eval.engine.operating_points import (
    MEASURES,
    Criterion,
    OperatingPoint,
    PointKeywords,
    measure_named,
    only_criterion,
)
from caltech_eval.errors import InputError
from caltech_eval.messages import choose, option
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result
from caltech_eval.tables.cells import as_number

EVERY_CLASS = "*"
_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FORM = re.compile(r"(?:(.+):)?([^:<>]+?)\s*([<>]=?)\s*(\d+(?:[.,]\d*)?|\.\d+)\s*(%?)", re.ASCII)
_DECIMALS = 10  # 0.1 times 100 must not fail a bound of 10 by its last bit


@dataclass(frozen=True)
class Verdict:
    requirement: str
    detector: str
    subset: str  # and the slice, if it is one
    class_name: str | None
    value: float  # as in the rest of the JSON
    met: bool
    metric: str
    point: OperatingPoint | None  # None for a metric of the whole curve
    compared: float  # the value in the bound's unit
    bound: float
    unit: str


@dataclass(frozen=True)
class Gate:
    verdicts: list[Verdict]

    @property
    def met(self) -> bool:
        return all(verdict.met for verdict in self.verdicts)

    def __bool__(self) -> bool:
        """So that `assert ce.require(...)` can fail."""
        return self.met


def require(result: Result, *conditions: str, **point: Unpack[PointKeywords]) -> Gate:
    """Test conditions on a result, as `evaluate --require` does.

    Parameters
    ----------
    result : Result
        If it has `slices`, the conditions must hold for each of them too.
    *conditions : str
        Such as "MR-2<=10", "car:AP>=50" or "recall>=80". Bounds are percentages, but for FPPI.
    **point
        Where precision, recall, F1, the miss rate and FPPI are taken: `score`, `precision`,
        `fppi` or `best_f1`, as for `evaluate`. By default, the result's own point.

    Returns
    -------
    Gate
        It is true, and `met`, if all its `verdicts` are met. Each has the `value` that was tested.

    Examples
    --------
    >>> assert ce.require(result, "MR-2<=20")
    >>> ce.require(result, "recall>=90", fppi=0.1).met
    False
    """
    if not conditions or not all(isinstance(text, str) for text in conditions):
        raise InputError('Give one condition or more, each as a text such as "MR-2<=10".')
    result = result.at(**point)
    parsed = [Requirement.parse(text, result.definition, result.criteria) for text in conditions]
    verdicts = [one.verdicts(part) for part in result.with_slices for one in parsed]
    return Gate(list(chain.from_iterable(verdicts)))


class Requirement(NamedTuple):
    text: str
    class_name: str | None
    key: str  # of a metric, or of a measure at the operating point
    criterion: Criterion | None  # None for a metric of the whole curve
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str, protocol: Protocol, criteria: Sequence[Criterion]) -> Self:
        text = text.strip()
        flag = option("require", text)
        parts = _FORM.fullmatch(text)
        if not parts:
            raise InputError(f'{flag} is not a condition. Write "MR-2<=10", or "car:AP>=50".')
        class_name, name, comparison, number, percent_sign = parts.groups()
        key = measure_named(name)
        criterion = None
        if key is not None:
            # A point that is chosen by its precision is no test of the precision; likewise FPPI.
            informative = [criterion for criterion in criteria if criterion.kind != key]
            criterion = only_criterion(informative or criteria, f"{flag}: {MEASURES[key]}")
        else:
            metric = protocol.metric(name.strip())
            key = metric.key
            if class_name and metric.of_classes is None:
                raise InputError(f"{flag}: {metric.heading} is not given for each class.")
        if key == "fppi" and percent_sign:
            raise InputError(f"{flag}: FPPI is a number per image. Leave out the %.")
        if key != "fppi":
            _check_percentage(number, percent_sign, flag)
        class_name = class_name and class_name.strip()
        return cls(text, class_name, key, criterion, comparison, as_number(number))

    def verdicts(self, result: Result) -> list[Verdict]:
        if self.class_name is None:
            if self.criterion is None:
                return [self._verdict(result, None, result.value(self.key))]
            point = self.criterion.on(result.joint_curve)
            return [self._verdict(result, None, point.measure(self.key), point)]

        names = result.truth.classes
        if self.class_name == EVERY_CLASS:
            labels = result.outcomes.counted_per_class.nonzero()[0].tolist()
        else:
            labels = [names.index(choose(self.class_name, names, "class"))]
        if not labels:  # no class has ground truth, and that must not pass for all of them
            return [self._verdict(result, None, nan)]
        if self.criterion is None:
            values = result.class_values(self.key).tolist()
            return [self._verdict(result, names[label], values[label]) for label in labels]
        points = self.criterion.on_each(result.outcomes.curves)
        return [
            self._verdict(result, names[label], points[label].measure(self.key), points[label])
            for label in labels
        ]

    def _verdict(
        self,
        result: Result,
        class_name: str | None,
        value: float,
        point: OperatingPoint | None = None,
    ) -> Verdict:
        """An undefined value meets no condition."""
        is_percentage = self.key != "fppi"
        compared = round(100 * value if is_percentage else value, _DECIMALS)
        return Verdict(
            requirement=self.text,
            detector=result.detector,
            subset=result.part,
            class_name=class_name,
            value=value,
            met=_COMPARISONS[self.comparison](compared, self.bound),
            metric=MEASURES[self.key] if self.criterion else result.metric(self.key).heading,
            point=point,
            compared=compared,
            bound=self.bound,
            unit="%" if is_percentage else "",
        )


def _check_percentage(number: str, percent_sign: str, flag: str) -> None:
    percent = as_number(number)
    if percent > 100:
        raise InputError(f"{flag}: bounds are percentages, from 0 to 100.")
    if 0 < percent <= 1 and not percent_sign:
        # Taken for a percentage, AP>=0.5 would let almost any detector pass.
        raise InputError(f"{flag}: bounds are percentages. Write {100 * percent:g}, or {number}%.")
