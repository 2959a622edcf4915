"""Conditions on scores, such as MR-2<=10, for a build that must fail when a detector gets worse."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from caltech_eval.analysis.summary import Summary
from caltech_eval.errors import InputError
from caltech_eval.messages import choose, option
from caltech_eval.scoring.protocol import Metric, Protocol

EVERY_CLASS = "*"
_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FORM = re.compile(r"(?:(.+):)?([^:<>]+?)\s*([<>]=?)\s*(\d+(?:[.,]\d*)?|\.\d+)\s*(%?)", re.ASCII)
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
    metric: Metric
    comparison: str
    percent: float

    @classmethod
    def parse(cls, text: str, protocol: Protocol) -> Self:
        parts = _FORM.fullmatch(text.strip())
        flag = option("require", text)
        if not parts:
            raise InputError(f"{flag} is not a condition. Write 'MR-2<=10', or 'car:AP>=50'.")
        class_name, name, comparison, number, percent_sign = parts.groups()
        metric = protocol.metric(name.strip())
        percent = float(number.replace(",", "."))
        if class_name and metric.of_classes is None:
            raise InputError(f"{flag}: {metric.heading} is not given for each class.")
        if 0 < percent < 1 and not percent_sign:
            # Taken for a percentage, AP>=0.5 would let almost any detector pass.
            raise InputError(
                f"{flag}: bounds are percentages. Write {100 * percent:g}, or {number}%."
            )
        return cls(text.strip(), class_name and class_name.strip(), metric, comparison, percent)

    def verdicts(self, summary: Summary) -> Iterator[Verdict]:
        """An undefined score meets no condition."""
        for class_name, value in self._values(summary).items():
            met = _COMPARISONS[self.comparison](round(100 * value, _DECIMALS), self.percent)
            yield Verdict(self.text, summary.detector, summary.subset, class_name, value, met)

    def _values(self, summary: Summary) -> dict[str | None, float]:
        key = self.metric.key
        classes = summary.per_class
        if self.class_name is None:
            return {None: summary.metrics[key]}
        if self.class_name == EVERY_CLASS:
            annotated = [name for name, values in classes.items() if values["counted"]]
            return {name: classes[name][key] for name in annotated or classes}
        name = choose(self.class_name, classes, "class")
        return {name: classes[name][key]}


def judge(requirements: Sequence[Requirement], summaries: Sequence[Summary]) -> list[Verdict]:
    return [verdict for one in requirements for own in summaries for verdict in one.verdicts(own)]
