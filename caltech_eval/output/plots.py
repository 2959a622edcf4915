"""The miss-rate plot and the precision-recall plot."""

import math
import warnings
from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from caltech_eval.analysis.lines import Line, Panel, best_first, panel, plotted_metric
from caltech_eval.output.figures import new_figure
from caltech_eval.output.tables import UNDEFINED, printable
from caltech_eval.published.rivals import Rival, find_rivals
from caltech_eval.scoring.result import Result

# The window and the ticks of the kit's plot, and further ticks for detectors that go below it.
_KIT_FPPI = (2e-4, 50)
_KIT_LOWEST_MISS_RATE = 0.035
_KIT_TICKS = (0.05, 0.10, 0.20, 0.30, 0.40, 0.50, 0.64, 0.80, 1)
_LOWER_TICKS = (0.001, 0.002, 0.005, 0.01, 0.02)
_ROOM_BELOW = 0.8

_UNIT_SQUARE = {"xlim": (0, 1), "ylim": (0, 1.02)}
_LOG_LOG = {"xscale": "log", "yscale": "log", "ylabel": "miss rate"}
_AXES: dict[str, dict[str, Any]] = {
    "precision-recall": {**_UNIT_SQUARE, "xlabel": "recall", "ylabel": "precision"},
    "roc": {**_UNIT_SQUARE, "xlabel": "false positive rate", "ylabel": "true positive rate"},
    "fppw": {
        **_LOG_LOG,
        "xlim": (1e-6, 1),
        "ylim": (0.005, 1),
        "xlabel": "false positives per window",
    },
    "fppi": {**_LOG_LOG, "xlim": _KIT_FPPI, "xlabel": "false positives per image"},
}

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes go on from there.
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_LINE_STYLES: dict[str, dict[str, Any]] = {
    "main": {"linewidth": 1.8, "zorder": 3},
    "main among others": {"linewidth": 2.6, "zorder": 3},
    "baseline": {"linewidth": 1.1, "zorder": 2},
    "background": {"linewidth": 0.6, "zorder": 1.9, "color": "0.75"},
}

# So many entries fit into the empty corner of each kind of plot.
_LEGEND_INSIDE_MISS_RATE = 16
_LEGEND_INSIDE_SQUARE = 6
_LEGEND_ROWS = 26
_LEGEND_IN_LARGE_TYPE = 6


def plot(
    results: Result | Sequence[Result],
    ax: Axes | None = None,
    *,
    precision_recall: bool = False,
    metric: str | None = None,
    baselines: bool | Sequence[str] = False,
) -> Axes:
    """Draw miss rate against false positives per image, or precision against recall.

    Parameters
    ----------
    results : Result, or list of Result
        Of one subset.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    precision_recall : bool
        Draw precision and recall, even though the protocol's headline is a miss rate.
    metric : str, optional
        The score in the legend.
    baselines : bool, or list of str
        Add up to 15 comparable published detectors, or those that are named.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ce.plot(result, Figure().add_subplot()).get_title()
    'Reasonable'
    """
    if isinstance(results, Result):
        results = [results]
    found: list[Rival] = []
    if baselines and results:
        names = () if baselines is True else baselines
        key = plotted_metric(results[0], precision_recall, metric).key
        found, why_none = find_rivals(results[0], names, key, with_curves=True)
        for reason in why_none:
            warnings.warn(reason, stacklevel=2)
    shown = panel(results, precision_recall, metric, found)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    draw(ax, shown)
    return ax


def figure_of(panels: Sequence[Panel], decimals: int = 2) -> Figure:
    figure, axes = new_figure(len(panels))
    for ax, shown in zip(axes, panels, strict=True):
        draw(ax, shown, decimals)
    return figure


def draw(ax: Axes, shown: Panel, decimals: int = 2) -> None:
    has_others = any(line.emphasis != "main" for line in shown.lines)
    styles = cycle(product(_DASHES, _COLOURS))
    named = []
    handles = {}
    for line in sorted(shown.lines, key=lambda line: line.emphasis != "main"):
        if line.emphasis == "background":
            ax.plot(line.x, line.y, **_LINE_STYLES["background"])
            continue
        dashes, colour = next(styles)
        stands_out = has_others and line.emphasis == "main"
        style = _LINE_STYLES["main among others" if stands_out else line.emphasis]
        is_one_point = len(np.unique(line.x)) == len(np.unique(line.y)) == 1
        marker = "o" if is_one_point else None
        handles[id(line)] = ax.plot(line.x, line.y, dashes, color=colour, marker=marker, **style)[0]
        named.append(line)

    ax.set(**_AXES[shown.axes])
    if shown.axes == "fppi":
        _set_miss_rate_ticks(ax, shown.lines)
    ax.grid(color="0.88", linewidth=0.6)
    ax.set_axisbelow(True)
    ax.set_title(printable(shown.title), parse_math=False)

    # The legend lists the lines in the order in which they lie, from the top down.
    named = best_first(named, shown.higher_is_better)
    if not shown.higher_is_better:
        named.reverse()
    if named:
        _add_legend(ax, shown, named, [handles[id(line)] for line in named], decimals)


def legend_entry(line: Line, decimals: int) -> str:
    if math.isnan(line.value):
        return f"{UNDEFINED} {line.name}"
    percent = 100 * line.value
    if line.decimals is not None:
        decimals = min(decimals, line.decimals)
    if not decimals:
        percent = math.floor(percent + 0.5)  # the kit rounds halves up
    return f"{percent:2.{decimals}f}% {line.name}"


def _add_legend(
    ax: Axes, shown: Panel, lines: list[Line], handles: list[Line2D], decimals: int
) -> None:
    most_inside = _LEGEND_INSIDE_SQUARE if shown.higher_is_better else _LEGEND_INSIDE_MISS_RATE
    place: dict[str, Any] = {"loc": "lower right" if shown.axes == "roc" else "lower left"}
    if len(lines) > most_inside:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    legend = ax.legend(
        handles,
        ["name"] * len(lines),  # set below, or Matplotlib would hide _mine and typeset $x$
        title=shown.legend_title or None,
        ncols=math.ceil(len(lines) / _LEGEND_ROWS),
        fontsize=8 if len(lines) > _LEGEND_IN_LARGE_TYPE else 10,
        title_fontsize=8,
        labelspacing=0.25,
        framealpha=0.92,
        **place,
    )
    has_others = any(line.emphasis != "main" for line in shown.lines)
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=printable(legend_entry(line, decimals)), parse_math=False, usetex=False)
        text.set_fontweight("bold" if has_others and line.emphasis == "main" else "normal")


def _set_miss_rate_ticks(ax: Axes, lines: Sequence[Line]) -> None:
    in_scored_range = [line.y[(line.x <= 1) & (line.y > 0)] for line in lines]
    least = np.concatenate([[1.0], *in_scored_range]).min()
    bottom = _KIT_LOWEST_MISS_RATE if least >= _KIT_LOWEST_MISS_RATE else _ROOM_BELOW * least
    ticks = [tick for tick in _LOWER_TICKS if tick >= bottom] + list(_KIT_TICKS)
    ax.set_ylim(bottom, 1)
    ax.set_yticks(ticks, [_tick_label(tick) for tick in ticks])
    ax.yaxis.set_minor_locator(NullLocator())


def _tick_label(tick: float) -> str:
    """As in the kit: .05, .10, ..., 1."""
    if tick == 1:
        return "1"
    decimals = 3 if tick < 0.01 else 2
    return f"{tick:.{decimals}f}".lstrip("0")
