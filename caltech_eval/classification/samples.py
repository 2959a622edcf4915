"""What one input of `classify` holds, and the user's options for reading it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.boxes import Array, ClassList, Decision
from caltech_eval.boxes.classes import loose_name

Kind = Literal["labels", "scores", "localisation"]
KINDS = ("labels", "scores", "localisation")
ROLES = ("id", "label", "prediction", "score")
NO_ID = "none"  # as the name of the id column: pair the rows by position

_ROUNDING_PER_CLASS = 0.005  # probabilities may be written with two decimals
_MAX_ROUNDING = 0.05


@dataclass(frozen=True)
class Options:
    kind: Kind | None = None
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
    def chosen_headings(self) -> list[str]:
        """Columns are numbered from 1, so 0 is a heading: that of pandas."""
        names = [name for names in self.columns.values() for name in names if name != NO_ID]
        return [name for name in names if name == "0" or not name.isdecimal()]

    @property
    def by_position(self) -> bool:
        return list(self.columns.get("id", ())) == [NO_ID]


class IdColumn(NamedTuple):
    heading: str
    values: list[str]
    is_row_number: bool = False  # those may be lost between two files


@dataclass(frozen=True, eq=False)
class Samples:
    values: Array  # a row per sample; a short row is filled with its first value
    where: str
    from_text: bool = False
    has_short_rows: bool = False
    ids: Sequence[IdColumn] = ()
    headings: Sequence[str] = ()  # of the columns of `values`
    column_classes: Sequence[str] = ()  # the class of each column, if a header names them
    declared_kind: Kind | None = None
    stated_labels: Array | None = None  # predicted labels that stand beside the scores
    other_column: str = ""  # the column to score instead, if these labels only copy the truth
    place: Callable[[int], str] | None = None  # a row's file and line, for messages
    decisions: Sequence[Decision] = ()

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_names(self) -> bool:
        return self.values.dtype.kind == "U"

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def place_of(self, row: int) -> str:
        if self.place is None:
            return f"{self.where}, sample {row + 1}"
        return self.place(row)


def filled(rows: Sequence[Sequence[object]]) -> Array:
    """Rows of any length as one array. To repeat a row's first label changes no score."""
    width = max(map(len, rows))
    return np.array([[*row, *[row[0]] * (width - len(row))] for row in rows])


def is_whole(values: Array) -> bool:
    if values.dtype.kind != "f":
        return values.dtype.kind in "biu"
    # The first row usually gives the answer, which saves a pass over a large table.
    parts = (values[:1], values)
    return all((np.isfinite(part) & (part == np.round(part))).all() for part in parts)


def is_zero_or_one(values: Array) -> bool:
    return values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())


def are_probabilities(scores: Array) -> bool:
    """Whether each row adds up to 1, or to 100."""
    tolerance = min(_ROUNDING_PER_CLASS * scores.shape[1], _MAX_ROUNDING)
    if not scores.min() >= 0:
        return False
    totals = scores.sum(axis=1, dtype=np.float64)
    return any(np.allclose(totals, whole, rtol=tolerance) for whole in (1, 100))
