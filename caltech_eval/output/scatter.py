"""The score against a fact, such as time: a point for each detector, with its name beside it."""

from collections.abc import Sequence
from itertools import product
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.path import Path
from matplotlib.text import Annotation
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from caltech_eval.analysis.panels import Panel
from caltech_eval.boxes import Floats
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.output.legends import POINTS_PER_INCH
from caltech_eval.output.line_styles import Styles
from caltech_eval.output.table_cells import printable

# The largest value over the smallest. Beyond it, an axis is logarithmic.
_WIDEST_LINEAR_FACTS = 30
_WIDEST_LINEAR_SCORES = 5
_WIDEST_WITH_STEPS = 1000  # up to this, it has ticks between its powers of ten
_MOST_TICKS = 6
_MOST_POWERS = 20
_COVERING = 4  # to cover something is so many times worse than to draw a line across it
_MARGIN = 0.12  # of the points' range, for their names
_OWN_SIZE = 2.4  # times lines.markersize
_OTHER_SIZE = 1.2
# Where a name may stand, the best first: right, left, above, below, and then the corners.
_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1))
_DISTANCES = (4.5, 13, 22, 31, 40)  # in points; beyond the first, a line leads to the point
_ACROSS: dict[int, Literal["left", "center", "right"]] = {1: "left", 0: "center", -1: "right"}
_UP: dict[int, Literal["bottom", "center", "top"]] = {1: "bottom", 0: "center", -1: "top"}


def draw(
    ax: Axes, panel: Panel, styles: Styles, options: FigureOptions, figure: Sequence[Panel]
) -> None:
    """All the panels of the `figure` get the same limits."""
    size = matplotlib.rcParams["lines.markersize"]
    for point in panel.lines:
        style = styles[point]
        ax.errorbar(
            point.x,
            point.y,
            None if point.sd is None else 100 * point.sd,
            color=style.colour,
            marker="*" if style.stands_out else "o",
            markersize=size * (_OWN_SIZE if style.stands_out else _OTHER_SIZE),
            markeredgewidth=0,
            linewidth=matplotlib.rcParams["patch.linewidth"],
        )
    points = [point for other in figure for point in other.lines]
    x = np.concatenate([point.x for point in points])
    y = np.array([[100 * (one.value + sign * (one.sd or 0)) for sign in (-1, 1)] for one in points])
    y_limits = options.ylim and (100 * options.ylim[0], 100 * options.ylim[1])
    ax.set_xscale(_scale(x, options.xlim, _WIDEST_LINEAR_FACTS))
    ax.set_yscale(_scale(y, y_limits, _WIDEST_LINEAR_SCORES))
    ax.set_xlim(options.xlim or _with_margin(x, ax.get_xscale()))
    ax.set_ylim(y_limits or _with_margin(y, ax.get_yscale()))
    for axis in (ax.xaxis, ax.yaxis):
        _set_ticks(axis)
    ax.set_xlabel(printable(panel.against), parse_math=False, usetex=False)
    ax.set_ylabel(printable(f"{panel.score_name} (%)".lstrip()), parse_math=False, usetex=False)
    ax.set_axisbelow(True)
    ax.grid(True)


def _scale(values: Floats, limits: tuple[float, float] | None, widest: float) -> str:
    is_positive = min([values.min(), *(limits or ())]) > 0
    return "log" if is_positive and values.max() > widest * values.min() else "linear"


def _set_ticks(axis: Axis) -> None:
    """They must not depend on the size of the axes, which depends on their labels."""
    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10]))
        return
    low, high = axis.get_view_interval()
    steps = (1, 2, 5) if high < _WIDEST_WITH_STEPS * low else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=_MOST_POWERS))
    axis.set_major_formatter(FuncFormatter(lambda tick, _: f"{tick:g}"))
    axis.set_minor_locator(NullLocator())


def _with_margin(values: Floats, scale: str) -> tuple[float, float]:
    if scale == "log":
        low, high = np.exp(_with_margin(np.log(values), "linear"))
        return low, high
    low, high = values.min(), values.max()
    margin = _MARGIN * ((high - low) or abs(high) or 1)
    return low - margin, high + margin


def label_points(ax: Axes, panel: Panel, styles: Styles) -> None:
    """Once the axes have their size. Each name takes the first place where it covers nothing."""
    radius = (_DISTANCES[0] - 1) * ax.figure.dpi / POINTS_PER_INCH
    centres = ax.transData.transform([(point.x[0], point.y[0]) for point in panel.lines])
    taken = [Bbox([centre, centre]).padded(radius) for centre in centres]
    for point in sorted(panel.lines, key=lambda one: not styles[one].stands_out):
        place = point.x[0], point.y[0]
        label = ax.annotate(printable(point.name), place, (0, 0), textcoords="offset points")
        label.set(fontsize=matplotlib.rcParams["legend.fontsize"], parse_math=False, usetex=False)
        if styles[point].stands_out:
            label.set_fontweight("bold")
        distance, direction = min(
            product(_DISTANCES, _DIRECTIONS),
            key=lambda choice: _collisions(label, choice[0], choice[1], taken),
        )
        taken.append(_moved(label, distance, direction))
        if distance > _DISTANCES[0]:
            line = {"arrowstyle": "-", "color": "0.5", "linewidth": 0.4, "shrinkA": 0}
            ax.annotate("", place, label.xyann, textcoords="offset points", arrowprops=line)


def _moved(label: Annotation, distance: float, direction: tuple[int, int]) -> Bbox:
    across, up = direction
    step = distance / np.hypot(across, up)
    label.xyann = (across * step, up * step)
    label.set(horizontalalignment=_ACROSS[across], verticalalignment=_UP[up])
    return label.get_window_extent()


def _collisions(
    label: Annotation, distance: float, direction: tuple[int, int], taken: Sequence[Bbox]
) -> int:
    """What the name would cover there, and what the line to it would cross."""
    ax = label.axes
    assert ax is not None
    box = _moved(label, distance, direction)
    point = ax.transData.transform(label.xy)
    leader = Path([point, point + np.multiply(label.xyann, ax.figure.dpi / POINTS_PER_INCH)])
    crossed = [one for one in taken if leader.intersects_bbox(one) and not one.contains(*point)]
    is_inside = all(ax.bbox.contains(x, y) for x, y in box.corners())
    return _COVERING * (box.count_overlaps(taken) + (0 if is_inside else len(taken))) + len(crossed)
