"""The user's options for reading the inputs of `classify`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from caltech_eval.boxes import ClassList
from caltech_eval.boxes.classes import loose_name

PredictionKind = Literal["labels", "scores", "localisation"]
KINDS = ("labels", "scores", "localisation")
ROLES = ("id", "label", "prediction", "score")
NO_ID = "none"  # as the name of the id column: pair the rows by position


@dataclass(frozen=True)
class LabelOptions:
    kind: PredictionKind | None = None
    classes: ClassList | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # names for each role
    no_header: bool = False
    shift: int | None = None

    @cached_property
    def class_names(self) -> frozenset[str]:
        """The names and codes of the class list, as `loose_name` gives them."""
        if self.classes is None:
            return frozenset()
        return frozenset(map(loose_name, (*self.classes.names, *self.classes.codes)))

    def lists(self, name: str) -> bool:
        return loose_name(name) in self.class_names

    @property
    def chosen(self) -> list[str]:
        """The headings and numbers of the columns, whatever their roles."""
        return [name for names in self.columns.values() for name in names if name != NO_ID]

    @property
    def by_position(self) -> bool:
        return list(self.columns.get("id", ())) == [NO_ID]
