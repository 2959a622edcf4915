"""What a paper file says, section by section. `file.py` reads it, and docs/paper.md explains it."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from caltech_eval.engine.operating_points import Criterion, criteria_of
from caltech_eval.output.figure_options import Decimals, FigureOptions

Some = Annotated[list[str], msgspec.Meta(min_length=1)]
RowNames = Annotated[list[str | list[str]], msgspec.Meta(min_length=1)]
PlotFormat = Literal["pdf", "png", "svg"]
Toml = dict[str, Any]
Fact = bool | Decimal | str


class Truth(NamedTuple):
    path: str | None  # a test server's annotations are secret, so its scores are all quoted
    reading: Toml  # the keywords of its loader
    title: str
    protocol: str | None
    settings: Toml  # with `where` and `region`
    by: list[str]


class Files(NamedTuple):
    """A detector's results on one ground truth."""

    path: str | list[str]  # each may be a pattern
    reading: Toml
    settings: Toml
    as_is: bool


class Detector(NamedTuple):
    files: dict[str, Files]  # by the ground truth's name
    best_on: str | None  # the column on which one checkpoint is chosen


class Typed(NamedTuple):
    """A score in percent, with the digits that were typed."""

    value: Decimal
    sd: Decimal | None = None

    def __str__(self) -> str:
        return str(self.value) if self.sd is None else f"{self.value} ± {self.sd}"


class Quoted(NamedTuple):
    source: str
    scores: dict[str, Typed]  # by column


class Claims(NamedTuple):
    scores: dict[str, Typed]  # by column
    tolerance: float  # in points


class ColumnRecipe(Struct, kw_only=True):
    score: str
    metric: str | None = None
    heading: str | None = None
    minus: str | None = None
    threshold: float | None = None  # elsewhere called score
    precision: float | None = None
    fppi: float | None = None
    best_f1: bool = False

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return criteria_of(self.threshold, self.precision, self.fppi, self.best_f1)


class TableRecipe(Struct, kw_only=True):
    columns: Some
    rows: RowNames | None = None  # by default, every detector
    headings: dict[str, str] = {}
    corner: str = "Method"
    decimals: Decimals | None = None
    marks: bool = True
    bold: bool = True
    underline: bool = True


class _AnyFigure(Struct, kw_only=True):
    panels: Some
    rows: RowNames | None = None
    formats: Annotated[tuple[PlotFormat, ...], msgspec.Meta(min_length=1)] = ("pdf",)


class PlotRecipe(_AnyFigure, kw_only=True):
    precision_recall: bool = False
    f1: bool = False
    per_class: bool | None = None
    against: str | None = None  # a fact


class DrawingRecipe(_AnyFigure, kw_only=True):
    """Frames with their boxes."""

    pictures: str
    image: str | list[str] = []
    frames: int | None = None
    score: float | None = None
    precision: float | None = None
    fppi: float | None = None
    best_f1: bool = False

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return criteria_of(self.score, self.precision, self.fppi, self.best_f1)


FigureRecipe = PlotRecipe | DrawingRecipe


@dataclass(frozen=True)
class PaperFile:
    truths: dict[str, Truth]
    detectors: dict[str, Detector]
    quoted: dict[str, Quoted]
    facts: dict[str, dict[str, Fact]]  # of each row
    columns: dict[str, tuple[ColumnRecipe, Toml]]  # with their settings
    latex: dict[str, str]
    style: FigureOptions
    tables: dict[str, TableRecipe]
    figures: dict[str, tuple[FigureRecipe, FigureOptions]]
    claims: dict[str, Claims]
