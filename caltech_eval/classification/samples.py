"""What one input of `classify` holds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from caltech_eval.boxes import Array, Decision
from caltech_eval.boxes.arrays import are_whole
from caltech_eval.classification.label_options import PredictionKind
from caltech_eval.classification.label_table import LabelColumn

_ROUNDING_PER_CLASS = 0.005  # probabilities may be written with two decimals
_MAX_ROUNDING = 0.05


@dataclass(frozen=True, eq=False)
class Samples:
    values: Array  # a row per sample; a short row is filled with its first value
    where: str
    from_text: bool = False
    has_short_rows: bool = False
    columns: Sequence[LabelColumn] = ()  # of a text file, those that the values come from
    column_classes: Sequence[str] = ()  # the class of each column, if a header names them
    declared_kind: PredictionKind | None = None
    stated_labels: Collection[tuple[str, int]] = ()  # beside scores: each with its best column
    other_column: str = ""  # the column to score instead, if these labels only copy the truth
    decisions: Sequence[Decision] = ()

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[object]], where: str) -> Self:
        """Rows of any length as one array. To repeat a row's first label changes no score."""
        widths = set(map(len, rows))
        if len(widths) > 1:
            width = max(widths)
            rows = [[*row, *[row[0]] * (width - len(row))] for row in rows]
        return cls(np.array(rows), where, has_short_rows=len(widths) > 1)

    def noting(self, decision: Decision) -> Self:
        return replace(self, decisions=[*self.decisions, decision])

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_names(self) -> bool:
        return self.values.dtype.kind == "U"

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def headings(self) -> list[str]:
        return [column.title for column in self.columns]

    def uses(self, column: LabelColumn) -> bool:
        return any(column.position == own.position for own in self.columns)

    def place_of(self, row: int) -> str:
        if not self.columns:
            return f"{self.where}, sample {row + 1}"
        return self.columns[0].table.sheet.place(row)


def is_whole(values: Array) -> bool:
    if values.dtype.kind != "f":
        return values.dtype.kind in "biu"
    # The first row usually gives the answer, which saves a pass over a large table.
    return bool(are_whole(values[:1]).all() and are_whole(values).all())


def is_zero_or_one(values: Array) -> bool:
    return values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())


def are_probabilities(scores: Array) -> bool:
    """Whether each row adds up to 1, or to 100."""
    tolerance = min(_ROUNDING_PER_CLASS * scores.shape[1], _MAX_ROUNDING)
    if not scores.min() >= 0:
        return False
    totals = scores.sum(axis=1, dtype=np.float64)
    return any(np.allclose(totals, whole, rtol=tolerance) for whole in (1, 100))
