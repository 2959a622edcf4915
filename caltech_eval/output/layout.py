"""Panels and legends arranged on a figure of a given width. All lengths are in inches.

The figure grows in height to hold them, where Matplotlib's own layouts would shrink the panels.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

from caltech_eval.analysis.panels import Panel
from caltech_eval.errors import InputError
from caltech_eval.output import legends, scatter
from caltech_eval.output.axes import SHORT_LABELS, draw, make_labels_fit
from caltech_eval.output.figure_options import PRINT_TYPE, FigureOptions
from caltech_eval.output.legends import LegendEntry, wrapped
from caltech_eval.output.line_styles import Styles

_NARROWEST_PANEL = 2.1  # in the usual type, and unless more columns are asked for
_NARROWEST_SMALL_PANEL = 0.75
_SMALLEST_AXES = 0.3
_ASPECT = 0.76  # the height of the axes over their width
_TALLEST_AXES = 3.6
_GAP = 0.04
_SMALL_GAP = 0.13  # between the small panels of a row
_TITLE_SHARE = 0.8  # of a panel's width: about that of its axes
_LEAST_BESIDE_LEGEND = 0.3  # of the width that the user gave the axes
_MOST_SCORES_IN_TITLE = 2


class _PlacedPanel(NamedTuple):
    panel: Panel
    ax: Axes
    entries: list[LegendEntry]


@dataclass
class _PanelRow:
    cells: list[_PlacedPanel]
    columns: int
    heading: Text | None = None
    # The room around the axes that titles, labels and ticks take.
    left: float = 0
    right: float = 0
    top: float = 0
    bottom: float = 0
    legends_below: float = 0

    @property
    def is_small(self) -> bool:
        return bool(self.cells[0].panel.grid)

    def step(self, width: float) -> float:
        """From one panel to the next. In a grid, only the first has labels."""
        if self.is_small:
            return (width - self.left - self.right + _SMALL_GAP) / self.columns
        return width / self.columns

    def axes_width(self, width: float) -> float:
        return self.step(width) - (_SMALL_GAP if self.is_small else self.left + self.right)


def fill(figure: Figure, panels: Sequence[Panel], options: FigureOptions, styles: Styles) -> None:
    width = figure.get_figwidth()
    cells = []
    for panel in panels:
        ax = figure.add_subplot()
        if panel.against:
            scatter.draw(ax, panel, styles, options, panels)
            cells.append(_PlacedPanel(panel, ax, []))
            continue
        drawn = draw(ax, panel, styles, options, panels)
        cells.append(
            _PlacedPanel(panel, ax, legends.entries_of(panel, drawn, styles, options.decimals))
        )
    rows = _rows(figure, cells, options)

    shared = None
    sharing = [panel for panel in panels if panel.grid or options.legend == "shared"]
    if options.legend != "none" and any(panel.lines and not panel.against for panel in sharing):
        title = legends.shared_title(sharing)
        entries = legends.shared_entries(sharing, styles, options.decimals)
        shared = legends.add_wide_legend(figure, entries, title, width - 2 * _GAP)
    _place(figure, rows, options, shared)
    if options.legend in ("auto", "below"):
        large = [row for row in rows if not row.is_small]
        if options.legend == "below" or not all(_legends_fit_inside(row, width) for row in large):
            for row in large:
                _add_legends_below(row, width)
            _place(figure, rows, options, shared)
    for cell in cells:
        make_labels_fit(cell.ax)
        if cell.panel.against:
            scatter.label_points(cell.ax, cell.panel, styles)


def _rows(figure: Figure, cells: Sequence[_PlacedPanel], options: FigureOptions) -> list[_PanelRow]:
    width = figure.get_figwidth()
    rows = []
    for grid, members in groupby(cells, key=lambda cell: cell.panel.grid):
        own = list(members)
        narrowest = _NARROWEST_SMALL_PANEL if grid else _NARROWEST_PANEL
        narrowest *= max(matplotlib.rcParams["font.size"] / PRINT_TYPE, 1)
        most = max(int(width / narrowest), 1)
        row_count = math.ceil(len(own) / most)
        columns = min(options.columns or math.ceil(len(own) / row_count), len(own))
        new = [_PanelRow(own[at : at + columns], columns) for at in range(0, len(own), columns)]
        if grid:
            _label_only_the_edges(own, columns)
            heading = wrapped(grid, width, matplotlib.rcParams["axes.titlesize"])
            new[0].heading = figure.text(0.5, 0, heading, ha="center", va="top", parse_math=False)
        for row in new:
            for cell in row.cells:
                _set_title(cell, width / columns, options.decimals)
            _measure(row, figure.dpi)
        left = max(row.left for row in new)
        right = max(row.right for row in new)
        for row in new:  # so that the columns line up
            row.left = left
            row.right = right
        rows += new
    return rows


def _label_only_the_edges(cells: Sequence[_PlacedPanel], columns: int) -> None:
    first_of_last_row = (len(cells) - 1) // columns * columns
    for number, cell in enumerate(cells):
        cell.ax.yaxis.set_visible(number % columns == 0)
        cell.ax.xaxis.set_visible(number >= first_of_last_row)
        for label in (cell.ax.xaxis.label, cell.ax.yaxis.label):
            label.set_text(SHORT_LABELS.get(label.get_text(), label.get_text()))


def _set_title(cell: _PlacedPanel, inches: float, decimals: int) -> None:
    panel = cell.panel
    if not panel.grid:
        size = matplotlib.rcParams["axes.titlesize"]
        title = wrapped(panel.title, _TITLE_SHARE * inches, size)
    else:
        size = matplotlib.rcParams["legend.fontsize"]
        title = wrapped(panel.title, inches, size, most_lines=2)
        if len(panel.lines) <= _MOST_SCORES_IN_TITLE:
            scores = [legends.score_text(line._replace(sd=None), decimals) for line in panel.lines]
            title += "\n" + " / ".join(scores)
    # With a y of its own, the title is not placed again at each drawing, which is slow.
    cell.ax.set_title(title, parse_math=False, usetex=False, fontsize=size, y=1)


def _measure(row: _PanelRow, dpi: float) -> None:
    margins = []
    for cell in row.cells:
        outer = cell.ax.get_tightbbox(bbox_extra_artists=[], for_layout_only=True)
        assert outer is not None
        margins.append(np.abs(np.subtract(outer.extents, cell.ax.bbox.extents)) / dpi)
    row.left, row.bottom, row.right, row.top = np.max(margins, axis=0) + _GAP
    if row.heading:
        row.top += row.heading.get_window_extent().height / dpi + _GAP


def _place(
    figure: Figure, rows: Sequence[_PanelRow], options: FigureOptions, shared: Legend | None
) -> None:
    width = figure.get_figwidth()
    heights = np.array([min(_ASPECT * row.axes_width(width), _TALLEST_AXES) for row in rows])
    around = sum(row.top + row.bottom + row.legends_below for row in rows)
    if shared:
        around += legends.size_of(shared)[1] + 2 * _GAP
        shared.set_loc("lower center")
    if options.height:
        heights *= (options.height - around) / heights.sum()
    if min(*heights, *(row.axes_width(width) for row in rows)) < _SMALLEST_AXES:
        raise InputError("The figure is too small for its panels and legends. Make it larger.")
    height = options.height or around + heights.sum()
    figure.set_size_inches(width, height)

    y = height
    for row, axes_height in zip(rows, heights, strict=True):
        if row.heading:
            row.heading.set_y((y - _GAP) / height)
        y -= row.top + axes_height
        step = row.step(width)
        for column, cell in enumerate(row.cells):
            box = np.array([row.left + column * step, y, row.axes_width(width), axes_height])
            cell.ax.set_position(tuple(box / [width, height, width, height]))
            legend = cell.ax.get_legend()
            if legend and row.legends_below:
                anchor = ((column + 0.5) * step / width, (y - row.bottom + _GAP) / height)
                legend.set_bbox_to_anchor(anchor, figure.transFigure)
        y -= row.bottom + row.legends_below


def _legends_fit_inside(row: _PanelRow, width: float) -> bool:
    for panel, ax, entries in row.cells:
        if entries:
            legend = legends.add_legend(ax, entries, panel.legend_title, row.step(width))
            if not legends.move_to_free_corner(legend, ax):
                return False
    return True


def _add_legends_below(row: _PanelRow, width: float) -> None:
    for panel, ax, entries in row.cells:
        if entries:
            inches = row.step(width) - 2 * _GAP
            legend = legends.add_wide_legend(ax, entries, panel.legend_title, inches)
            legend.set_loc("upper center")
            row.legends_below = max(row.legends_below, legends.size_of(legend)[1] + _GAP)


def fill_axes(ax: Axes, panel: Panel, options: FigureOptions, styles: Styles) -> None:
    """On the user's own axes, whose place is the user's choice."""
    entries = legends.entries_of(panel, draw(ax, panel, styles, options), styles, options.decimals)
    figure = ax.figure
    inches = ax.bbox.width / figure.dpi
    _set_title(_PlacedPanel(panel, ax, entries), inches / _TITLE_SHARE, options.decimals)
    make_labels_fit(ax)
    if not entries or options.legend == "none":
        return
    legend = legends.add_legend(ax, entries, panel.legend_title, inches)
    if legends.move_to_free_corner(legend, ax):
        return
    legend.set_loc("upper left")
    legend.set_bbox_to_anchor((1, 1))
    if figure.figure.get_layout_engine() is None:  # else the engine makes room
        box = ax.get_position()
        share = max(1 - legends.size_of(legend)[0] / inches, _LEAST_BESIDE_LEGEND)
        ax.set_position((box.x0, box.y0, share * box.width, box.height))
        ax.set_in_layout(True)
