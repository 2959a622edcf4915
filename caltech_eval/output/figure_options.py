"""How a figure looks: the options that `plot`, `ce.plot` and a paper file share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Literal

import msgspec

from caltech_eval.errors import InputError
from caltech_eval.output.table_cells import DECIMALS, MOST_DECIMALS

COLUMN_WIDTHS = {"single": 3.25, "double": 6.875}  # in inches, as in CVPR's template
SMALLEST_TYPE = 6  # in points
PRINT_TYPE = 8
_SMALLER_BY = 1.5  # ticks and legends

Inches = Annotated[float, msgspec.Meta(ge=1, le=50)]
Decimals = Annotated[int, msgspec.Meta(ge=0, le=MOST_DECIMALS)]
LegendPlace = Literal["auto", "below", "shared", "none"]

_ON_ANY_AXES: dict[str, Any] = {
    "grid.color": "0.88",
    "grid.linewidth": 0.5,
    "legend.labelspacing": 0.2,
    "legend.handlelength": 2.6,  # enough to show the dashes
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.0,
    "legend.borderpad": 0.3,
    "legend.borderaxespad": 0.3,
    "legend.framealpha": 1.0,
}
_IN_PRINT: dict[str, Any] = {
    "lines.linewidth": 1.2,
    "lines.markersize": 3.4,
    "patch.linewidth": 0.5,
    "axes.linewidth": 0.6,
    "axes.titlesize": "medium",
    "axes.titlepad": 3,
    "axes.labelpad": 2,
    **{f"{axis}tick.major.{key}": 2 for axis in "xy" for key in ("size", "pad")},
}


class FigureOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/figures.md explains each."""

    width: Literal["single", "double"] | Inches | None = None
    height: Inches | None = None
    columns: Annotated[int, msgspec.Meta(ge=1)] | None = None
    legend: LegendPlace = "auto"
    titles: tuple[str, ...] = ()
    xlim: tuple[float, float] | None = None
    ylim: tuple[float, float] | None = None
    font: str | None = None
    font_size: Annotated[float, msgspec.Meta(ge=SMALLEST_TYPE, le=72)] | None = None
    colours: dict[str, str] = {}
    highlight: tuple[str, ...] = ()
    decimals: Decimals = DECIMALS

    def __post_init__(self) -> None:
        for name, limits in (("xlim", self.xlim), ("ylim", self.ylim)):
            if limits and not -1e15 < limits[0] < limits[1] < 1e15:
                raise ValueError(f"{name} takes two numbers, the lower one first")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "FigureOptions":
        given = {name: value for name, value in options.items() if value is not None}
        try:
            return msgspec.convert(given, cls)
        except msgspec.ValidationError as error:
            reason = str(error).replace("$.", "")
            raise InputError(f"An option of the figure is not valid: {reason}.") from None

    @property
    def inches(self) -> float | None:
        return COLUMN_WIDTHS[self.width] if isinstance(self.width, str) else self.width


@contextmanager
def styled(options: FigureOptions, in_print: bool) -> Iterator[None]:
    """Our defaults give way to the user's rcParams, and those to the options."""
    import matplotlib

    defaults = dict(_ON_ANY_AXES)
    asked: dict[str, Any] = {}
    if in_print:
        defaults |= _IN_PRINT
    if options.font_size:
        asked |= _type_sizes(options.font_size)
    elif in_print:
        is_users = matplotlib.rcParams["font.size"] != matplotlib.rcParamsDefault["font.size"]
        defaults |= _type_sizes(matplotlib.rcParams["font.size"] if is_users else PRINT_TYPE)
    if options.font:
        _check_font(options.font)
        asked["font.family"] = [options.font, "DejaVu Sans"]  # the second has ± and ‡ for certain
    now: Any = matplotlib.rcParams
    untouched: Any = matplotlib.rcParamsDefault
    kept = {key: value for key, value in defaults.items() if now[key] == untouched[key]}
    with matplotlib.rc_context(kept | asked):  # type: ignore[arg-type]
        yield


def _type_sizes(size: float) -> dict[str, float]:
    smaller = max(size - _SMALLER_BY, SMALLEST_TYPE)
    keys = ("xtick.labelsize", "ytick.labelsize", "legend.fontsize")
    return {"font.size": size, **dict.fromkeys(keys, smaller)}


def _check_font(name: str) -> None:
    from matplotlib import font_manager

    try:
        font_manager.findfont(font_manager.FontProperties(family=[name]), fallback_to_default=False)
    except ValueError:
        raise InputError(
            f"The font {name!r} is not installed. STIXGeneral, which looks like Times, always is."
        ) from None
