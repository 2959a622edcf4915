"""One panel: its lines, and limits and ticks that fit them and those of the panels beside it."""

import math
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from caltech_eval.analysis.panels import Panel
from caltech_eval.analysis.plot_lines import PlotLine
from caltech_eval.boxes import Floats
from caltech_eval.errors import InputError
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.output.line_styles import Styles

Limits = tuple[float, float]

_LABELS = {
    "fppi": ("false positives per image", "miss rate"),
    "fppw": ("false positives per window", "miss rate"),
    "precision-recall": ("recall", "precision"),
    "roc": ("false positive rate", "true positive rate"),
    "f1": ("score threshold", "F1"),
}
SHORT_LABELS = {
    "false positives per image": "FPPI",
    "false positives per window": "FPPW",
    "false positive rate": "FPR",
    "true positive rate": "TPR",
}
_SCORED_FPPI = (0.01, 1)  # the axis always shows these
_MOST_FPPI = 10
_LEAST_FPPW = 1e-6
# The kit's ticks, and further ones for detectors that go below its plot.
_MISS_RATE_TICKS = (1, 0.80, 0.64, 0.50, 0.40, 0.30, 0.20, 0.10, 0.05, 0.02, 0.01, 0.005, 0.002)
_FEWEST_TICKS = 3
_TICK_ROOM = 1.15  # times the size of a label
_LARGEST_RATE = 2
_MARGIN = 0.04  # of the curves' range
_LEAST_IN_GRID = 0.05
_ROOM_BELOW = 0.3
_LEAST_RANGE = 0.1
_UNIT = (0, 1.02)
_GRID_UNIT = (-0.04, 1.06)
_GRID_MISS_RATES = (0.8 * _LEAST_IN_GRID, 1.1)
_BAND_OPACITY = 0.2
_MARKER_SPACING = 0.14  # of the axes' diagonal
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def draw(
    ax: Axes, panel: Panel, styles: Styles, options: FigureOptions, figure: Sequence[Panel] = ()
) -> list[Line2D]:
    """Gives the drawn lines in the panel's order. The title and the legend come later.

    Among the panels of the `figure`, those with the same axes get the same limits.
    """
    if options.ylim and options.ylim[1] > _LARGEST_RATE:
        raise InputError("The limits of y are fractions, such as 0.05 and 1, and not percentages.")
    drawn = []
    for place, line in enumerate(panel.lines):
        keywords = styles[line].keywords()
        is_one_point = np.ptp(line.x) == np.ptp(line.y) == 0
        # In a grid all panels have one range, and a class that is always found must still show.
        y = line.y.clip(min=_LEAST_IN_GRID) if panel.grid and panel.lower_is_better else line.y
        if is_one_point:
            keywords["marker"] = keywords["marker"] or "o"
        elif np.isfinite(line.x + line.y).any():
            # Each line's markers begin elsewhere, so that they hide no others.
            keywords["markevery"] = (_MARKER_SPACING * place / len(panel.lines), _MARKER_SPACING)
        drawn += ax.plot(line.x, y, **keywords)
        if line.band is not None:
            edges = (line.y - line.band).clip(0, 1), (line.y + line.band).clip(0, 1)
            ax.fill_between(line.x, *edges, color=keywords["color"], alpha=_BAND_OPACITY, lw=0)
    alike = [other for other in figure if other.axes == panel.axes and not other.grid]
    together = panel._replace(
        lines=[line for other in alike or [panel] for line in other.lines],
        least_fppi=min(other.least_fppi for other in [panel, *alike]),
    )
    if panel.lower_is_better:
        _set_logarithmic(ax, together, options)
    else:
        _set_linear(ax, together, options)
    ax.set(xlabel=_LABELS[panel.axes][0], ylabel=_LABELS[panel.axes][1], axisbelow=True)
    ax.grid(not panel.grid)
    return drawn


def _set_linear(ax: Axes, panel: Panel, options: FigureOptions) -> None:
    if panel.grid:  # small panels have one range in every figure
        ax.set(xlim=options.xlim or (0, 1), ylim=options.ylim or _GRID_UNIT)
        for axis, limits in ((ax.xaxis, options.xlim), (ax.yaxis, options.ylim)):
            if not limits:
                axis.set_ticks([0, 0.5, 1], ["0", ".5", "1"])
        return
    x = _defined([line.x for line in panel.lines])
    left, right = _padded(x.min(), x.max()) if len(x) else (0, 1)
    if panel.axes != "f1":
        left, right = 0, min(right, 1)
    left, right = options.xlim or (left, right)
    y = _values_within(panel.lines, (left, right))
    bottom, top = _padded(y.min(), y.max()) if len(y) else _UNIT
    ax.set(xlim=(left, right), ylim=options.ylim or (max(bottom, 0), min(top, _UNIT[1])))


def _set_logarithmic(ax: Axes, panel: Panel, options: FigureOptions) -> None:
    if any(limits and limits[0] <= 0 for limits in (options.xlim, options.ylim)):
        raise InputError("The axes of a miss-rate plot are logarithmic, so limits must be above 0.")
    left, right = options.xlim or (_SCORED_FPPI if panel.grid else _fitting_rates(panel))
    y = _values_within(panel.lines, (left, right))
    # A curve that drops towards 0 after the scored range must not squeeze that range.
    scored = _values_within(panel.lines, (left, min(right, _SCORED_FPPI[1])))
    y = np.log(y[y > 0].clip(min=_ROOM_BELOW * scored[scored > 0].min(initial=1)))
    bottom, top = np.exp(_padded(y.min(), y.max())) if len(y) else (0.5, 1)
    if panel.grid:
        bottom, top = _GRID_MISS_RATES
    bottom, top = options.ylim or (bottom, top if panel.grid else min(top, 1.01))
    ax.set(xscale="log", yscale="log")

    powers = range(math.ceil(math.log10(left)), math.floor(math.log10(right)) + 1)
    x_ticks = {10.0**power: _power_of_ten(power) for power in powers}
    if not x_ticks:
        x_ticks = {limit: f"{limit:g}" for limit in (left, right)}
    first = 1 if panel.grid else 0  # there, the first would touch the last of the panel before
    ax.set_xticks(list(x_ticks)[first:], list(x_ticks.values())[first:])
    ticks = [0.1, 0.3, 1] if panel.grid and not options.ylim else _miss_rate_ticks(bottom, top)
    ax.set_yticks(ticks, list(map(_tick_label, ticks)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set(xlim=(left, right), ylim=(bottom, top))


def _power_of_ten(power: int) -> str:
    """As in the kit. A font's own raised digits stay legible, where a formula's would shrink."""
    if matplotlib.rcParams["text.usetex"]:
        return f"$10^{{{power}}}$"
    return "10" + str(power).translate(_RAISED)


def _fitting_rates(panel: Panel) -> Limits:
    """Of false positives: all that the score uses, and more only as far as a curve goes."""
    x = _defined([line.x[line.x > 0] for line in panel.lines])
    least = _LEAST_FPPW if panel.axes == "fppw" else panel.least_fppi
    first, last = _SCORED_FPPI
    if panel.least_fppi < first / 10:  # MR-4 is scored from further left
        first = least
    return max(x.min(initial=first), least), min(x.max(initial=last), _MOST_FPPI)


def _defined(columns: Sequence[Floats]) -> Floats:
    values = np.concatenate([np.zeros(0), *columns])
    return values[np.isfinite(values)]


def _values_within(lines: Sequence[PlotLine], window: Limits) -> Floats:
    """The y of the lines and their bands, with the points from which they enter the window."""
    parts = []
    for line in lines:
        first = max(int(np.searchsorted(line.x, window[0])) - 1, 0)
        own = slice(first, np.searchsorted(line.x, window[1], "right"))
        parts.append(line.y[own])
        if line.band is not None:
            lower = np.maximum(line.y - line.band, line.y / 2)  # a band may reach 0
            parts += [lower[own], (line.y + line.band)[own]]
    return _defined(parts)


def _padded(low: float, high: float) -> Limits:
    margin = max(_MARGIN * (high - low), (_LEAST_RANGE - (high - low)) / 2)
    return low - margin, high + margin


def _miss_rate_ticks(bottom: float, top: float) -> list[float]:
    candidates = [tick for tick in _MISS_RATE_TICKS if bottom <= tick <= top]
    if len(candidates) < _FEWEST_TICKS:
        evenly = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(bottom, top)
        candidates = [round(tick, 10) for tick in evenly[::-1] if bottom <= tick <= top]
    return candidates


def _tick_label(tick: float) -> str:
    """As in the kit: .05, .10, ..., 1."""
    if tick >= 1:
        return f"{tick:g}"
    return np.format_float_positional(tick, min_digits=2).lstrip("0")


def make_labels_fit(ax: Axes) -> None:
    """Once the axes have their size: fewer ticks where labels would touch, and a shorter label."""
    if (
        ax.xaxis.get_visible()
        and ax.xaxis.label.get_window_extent().width > _TICK_ROOM * ax.bbox.width
    ):
        ax.set_xlabel(SHORT_LABELS.get(ax.get_xlabel(), ax.get_xlabel()))
    for dimension, axis in enumerate((ax.xaxis, ax.yaxis)):
        if axis.get_scale() != "log" or not axis.get_visible():
            continue  # Matplotlib chooses those of a linear axis
        kept: dict[float, str] = {}
        last_place = math.inf
        for tick, label in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True):
            place = ax.transData.transform((tick, tick))[dimension]
            if abs(place - last_place) >= _TICK_ROOM * label.get_window_extent().size[dimension]:
                kept[tick] = label.get_text()
                last_place = place
        if len(kept) < len(axis.get_ticklocs()):
            axis.set_ticks(list(kept), list(kept.values()))
