"""What a cell of a table may hold, and which cells of a column are the best."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from math import isfinite, isnan
from typing import TYPE_CHECKING, NamedTuple

from caltech_eval.engine.operating_points import OperatingPoint

if TYPE_CHECKING:  # `classify` prints tables too, and needs no benchmark
    from caltech_eval.published.baselines import Baseline

UNDEFINED = "n/a"
DASH = "\N{EN DASH}"
TICK = "\N{CHECK MARK}"
DECIMALS = 2
MOST_DECIMALS = 8
BEST, SECOND = 1, 2
_THRESHOLD_DIGITS = range(6, 18)  # 17 tell any two floats apart


class Percent(NamedTuple):
    value: float  # a fraction
    decimals: int = DECIMALS
    interval: tuple[float, float] | None = None
    sd: float | None = None  # the standard deviation of several runs
    marks: str = ""  # they say where the score comes from
    rank: int = 0  # BEST, SECOND or neither
    if_undefined: str = UNDEFINED
    is_signed: bool = False  # a difference, whose + is printed too

    def digits(self, fraction: float) -> str:
        return f"{100 * fraction:.{self.decimals}f}"

    @property
    def number(self) -> str:
        if isnan(self.value):
            return self.if_undefined
        digits = self.digits(self.value)
        if not self.is_signed:
            return digits
        return f"{Decimal(digits):+f}" if float(digits) else digits.lstrip("-")

    @property
    def sd_number(self) -> str:
        return "" if self.sd is None or isnan(self.sd) else self.digits(self.sd)

    @property
    def spread(self) -> str:
        """What follows the number."""
        if isnan(self.value):
            return ""
        if self.sd is not None:
            return f" ± {self.sd_number}"
        if self.interval:
            return f" [{', '.join(map(self.digits, self.interval))}]"
        return ""

    def __str__(self) -> str:
        return f"{self.number}{self.spread} {self.marks}".rstrip()


class Label(NamedTuple):
    """A name or a heading."""

    text: str
    marks: str = ""  # where a row comes from, or a column's better direction
    latex: str = ""  # the user's own LaTeX, in place of the text

    def __str__(self) -> str:
        return f"{self.text} {self.marks}" if self.marks else self.text


Cell = str | int | float | Decimal | Percent | Label


def score_cell(value: float, key: str, decimals: int, baseline: "Baseline | None") -> Percent:
    """The score of one metric. A baseline's has its marks, and only the digits that are known."""
    if baseline is None:
        return Percent(value, decimals)
    return Percent(value, baseline.known_decimals(key, decimals), marks=baseline.marks)


def threshold_cell(point: OperatingPoint) -> Decimal | float:
    """Short, but such that it keeps the same detections when it is typed back in."""
    if not isfinite(point.score):
        return point.score
    exact = Decimal(str(point.score).removesuffix(".0"))
    for digits in _THRESHOLD_DIGITS:
        rounded_down = Context(digits, ROUND_FLOOR).plus(exact)
        if not float(rounded_down) <= point.next_score:
            break
    return rounded_down


def printable(text: str) -> str:
    """Control characters, which could command a terminal, are spelt out."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return UNDEFINED if isnan(cell) else f"{cell:.6g}"
    if isinstance(cell, Decimal):
        return f"{cell:g}"
    if isinstance(cell, int):
        return f"{cell:,}"
    return printable(str(cell))


def rank_of(cell: Cell) -> int:
    return cell.rank if isinstance(cell, Percent) else 0


def with_ranks(column: Sequence[Percent], lower_is_better: bool) -> list[Percent]:
    """The best and the second, by the printed digits: what looks equal is a tie."""
    printed = [float(cell.number) for cell in column if not isnan(cell.value)]
    if len(printed) < 2:
        return list(column)
    best_first = sorted(set(printed), reverse=not lower_is_better)
    places = (BEST, SECOND) if len(printed) > 2 else (BEST,)  # the second of two is the worst
    ranks = dict(zip(best_first, places, strict=False))
    return [
        cell if isnan(cell.value) else cell._replace(rank=ranks.get(float(cell.number), 0))
        for cell in column
    ]


def marked_row(name: Label, cells: Sequence[Cell]) -> list[Cell]:
    """Marks that all the scores of a row share stand once, after its name."""
    marks = {one.marks for one in cells if isinstance(one, Percent) and not isnan(one.value)}
    if len(marks) != 1:
        return [name, *cells]
    unmarked = [one._replace(marks="") if isinstance(one, Percent) else one for one in cells]
    return [name._replace(marks=marks.pop()), *unmarked]
