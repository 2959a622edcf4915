"""The miss-rate plot and the precision-recall plot."""

import math
import warnings
from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from caltech_eval.analysis.baselines import find_baselines
from caltech_eval.analysis.lines import Line, Panel, panel, worst_first
from caltech_eval.output.figures import new_figure
from caltech_eval.output.tables import printable
from caltech_eval.protocols.result import Result

_KIT_TICKS = (0.05, 0.10, 0.20, 0.30, 0.40, 0.50, 0.64, 0.80, 1)
_KIT_FPPI, _KIT_LOWEST = (2e-4, 50), 0.035
# Okabe and Ito's colours, which colour-blind readers can tell apart; dashes carry on where they run out.
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_SQUARE, _LOG = (
    {"xlim": (0, 1), "ylim": (0, 1.02)},
    {"xlim": (1e-6, 1), "ylim": (0.005, 1), "xscale": "log", "yscale": "log"},
)
_AXES: dict[str, dict[str, Any]] = {
    "precision-recall": _SQUARE | {"xlabel": "recall", "ylabel": "precision"},
    "roc": _SQUARE | {"xlabel": "false positive rate", "ylabel": "true positive rate"},
    "fppw": _LOG | {"xlabel": "false positives per window", "ylabel": "miss rate"},
}
_DASHES = ("-", "--", "-.", ":")


def legend_entry(line: Line, decimals: int) -> str:
    if math.isnan(line.value):
        return f"n/a {line.name}"
    percent = 100 * line.value if decimals else math.floor(100 * line.value + 0.5)  # the kit rounds halves up
    return f"{percent:2.{decimals}f}% {line.name}"


def draw(ax: Axes, shown: Panel, decimals: int = 2) -> None:
    among_others = any(line.role != "main" for line in shown.lines)
    styles, handles, entries = cycle(product(_DASHES, _COLOURS)), {}, []
    for line in sorted(shown.lines, key=lambda line: line.role != "main"):
        if line.role == "background":
            ax.plot(line.x, line.y, color="0.75", linewidth=0.6, zorder=1.9)
            continue
        dashes, colour = next(styles)
        width, layer = (2.6 if among_others else 1.8, 3) if line.role == "main" else (1.1, 2)
        marker = "o" if len(np.unique(line.x)) == len(np.unique(line.y)) == 1 else None
        (handles[id(line)],) = ax.plot(
            line.x, line.y, dashes, color=colour, linewidth=width, zorder=layer, marker=marker
        )
        entries.append(line)
    if shown.axes == "fppi":
        _miss_rate_axes(ax, shown.lines)
    else:
        ax.set(**_AXES[shown.axes])
    ax.grid(color="0.88", linewidth=0.6)
    ax.set_axisbelow(True)
    ax.set_title(printable(shown.title), parse_math=False)
    entries = worst_first(entries, shown.higher_is_better)[:: -1 if shown.higher_is_better else 1]
    beside = len(entries) > (6 if shown.higher_is_better else 16)
    if not entries:
        return
    legend = ax.legend(
        [handles[id(line)] for line in entries],
        ["name"] * len(entries),  # set below: Matplotlib would hide _mine and typeset $x$
        title=shown.legend_title or None,
        loc="upper left" if beside else "lower right" if shown.axes == "roc" else "lower left",
        bbox_to_anchor=(1, 1) if beside else None,
        ncols=math.ceil(len(entries) / 26) or 1,
        fontsize=8 if len(entries) > 6 else 10,
        title_fontsize=8,
        labelspacing=0.25,
        framealpha=0.92,
    )
    for text, line in zip(legend.get_texts(), entries, strict=True):
        bold = among_others and line.role == "main"
        text.set(text=printable(legend_entry(line, decimals)), parse_math=False, usetex=False)
        text.set_fontweight("bold" if bold else "normal")


def _miss_rate_axes(ax: Axes, lines: Sequence[Line]) -> None:
    # The kit's window, opened downward for detectors that have outgrown it.
    scored = np.concatenate([[1.0], *(line.y[(line.x <= 1) & (line.y > 0)] for line in lines)])
    lowest = _KIT_LOWEST if scored.min() >= _KIT_LOWEST else 0.8 * scored.min()
    ticks = [tick for tick in (0.001, 0.002, 0.005, 0.01, 0.02) if tick >= lowest] + list(_KIT_TICKS)
    ax.set(xlim=_KIT_FPPI, ylim=(lowest, 1), xscale="log", yscale="log")
    ax.set(xlabel="false positives per image", ylabel="miss rate")
    ax.set_yticks(ticks, ["1" if tick == 1 else f"{tick:.{2 + (tick < 0.01)}f}".lstrip("0") for tick in ticks])
    ax.yaxis.set_minor_locator(NullLocator())


def figure_of(panels: Sequence[Panel], decimals: int = 2) -> Figure:
    figure, axes = new_figure(len(panels))
    for ax, shown in zip(axes, panels, strict=True):
        draw(ax, shown, decimals)
    return figure


def plot(
    results: Result | Sequence[Result],
    ax: Axes | None = None,
    *,
    precision_recall: bool = False,
    metric: str | None = None,
    baselines: bool | Sequence[str] = False,
) -> Axes:
    """Draw the results of one subset on `ax`, or on a new pyplot figure. `baselines` is True, or their names."""
    results = [results] if isinstance(results, Result) else results
    found, why_not = find_baselines(results[0], () if baselines is True else baselines) if baselines else ([], [])
    for reason in why_not:
        warnings.warn(reason, stacklevel=2)
    shown = panel(results, precision_recall, metric, found)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    draw(ax, shown)
    return ax
