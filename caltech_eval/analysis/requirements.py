"""Conditions on scores, such as MR-2<=10, for a build that must fail when a detector gets worse."""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from caltech_eval.analysis.summary import Summary
from caltech_eval.errors import InputError
from caltech_eval.files.cells import as_number
from caltech_eval.messages import choose, option
from caltech_eval.scoring.protocol import Protocol

EVERY_CLASS = "*"
_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FORM = re.compile(r"(?:(.+):)?([^:<>]+?)\s*([<>]=?)\s*(\d+(?:[.,]\d*)?|\.\d+)\s*(%?)", re.ASCII)
_AT_SCORE = ("precision", "recall", "f1")
_DECIMALS = 10  # 0.1 times 100 must not fail a bound of 10 by its last bit


@dataclass(frozen=True)
class Verdict:
    requirement: str
    detector: str
    subset: str
    class_name: str | None
    value: float
    met: bool


class Requirement(NamedTuple):
    text: str
    class_name: str | None
    key: str  # of a metric, or of what the score threshold gives
    at_score: bool
    comparison: str
    percent: float

    @classmethod
    def parse(cls, text: str, protocol: Protocol, has_threshold: bool) -> Self:
        parts = _FORM.fullmatch(text.strip())
        flag = option("require", text)
        if not parts:
            raise InputError(f"{flag} is not a condition. Write 'MR-2<=10', or 'car:AP>=50'.")
        class_name, name, comparison, number, percent_sign = parts.groups()
        key = name.strip().casefold()
        at_score = has_threshold and key in _AT_SCORE
        if key == "f1" and not at_score:
            raise InputError(f"{flag}: F1 is that of a threshold. Give one with {option('score')}.")
        if not at_score:
            metric = protocol.metric(name.strip())
            key = metric.key
            if class_name and metric.of_classes is None:
                raise InputError(f"{flag}: {metric.heading} is not given for each class.")
        percent = as_number(number)
        if 0 < percent < 1 and not percent_sign:
            # Taken for a percentage, AP>=0.5 would let almost any detector pass.
            raise InputError(
                f"{flag}: bounds are percentages. Write {100 * percent:g}, or {number}%."
            )
        class_name = class_name and class_name.strip()
        return cls(text.strip(), class_name, key, at_score, comparison, percent)

    def verdicts(self, summary: Summary) -> Iterator[Verdict]:
        """An undefined score meets no condition."""
        for class_name, value in self._values(summary).items():
            met = _COMPARISONS[self.comparison](round(100 * value, _DECIMALS), self.percent)
            yield Verdict(self.text, summary.detector, summary.subset, class_name, value, met)

    def _values(self, summary: Summary) -> dict[str | None, float]:
        classes = summary.per_class
        if self.class_name is None:
            return {None: self._value({**summary.metrics, **summary.operating_points})}
        if self.class_name == EVERY_CLASS:
            names = [name for name, values in classes.items() if values["counted"]] or list(classes)
        else:
            names = [choose(self.class_name, classes, "class")]
        return {name: self._value(classes[name]) for name in names}

    def _value(self, values: Mapping[str, Any]) -> float:
        return (values["at_score"].shares if self.at_score else values)[self.key]


def judge(requirements: Sequence[Requirement], summaries: Sequence[Summary]) -> list[Verdict]:
    return [verdict for one in requirements for own in summaries for verdict in one.verdicts(own)]
