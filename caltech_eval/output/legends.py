"""Legends, and the search for a corner in which one covers no curve."""

import math
import textwrap
from collections.abc import Sequence
from typing import Final, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from caltech_eval.analysis.panels import Panel
from caltech_eval.analysis.plot_lines import PlotLine, best_first
from caltech_eval.output.line_styles import Styles
from caltech_eval.output.table_cells import DASH, printable, score_cell

POINTS_PER_INCH = 72
_CORNERS: Final = ("lower left", "upper right", "lower right", "upper left")
_CLEARANCE = 2  # in points, between a legend and a curve
_LETTER_WIDTH = 0.62  # of the type size, on average
_HANDLE_INCHES = 0.4
_MOST_SCORES_IN_A_ROW = 4


class LegendEntry(NamedTuple):
    handle: Line2D
    text: str
    is_bold: bool


def score_text(line: PlotLine, decimals: int) -> str:
    cell = score_cell(line.value, line.metric, decimals, line.baseline)
    if not cell.decimals and not math.isnan(cell.value):
        rounded = math.floor(100 * cell.value + 0.5) / 100  # the kit rounds halves up
        cell = cell._replace(value=rounded)
    return str(cell._replace(sd=line.sd, marks=""))  # the marks follow the name


def legend_entry(line: PlotLine, decimals: int) -> str:
    unit = "" if math.isnan(line.value) else "%"
    return f"{score_text(line, decimals):>2}{unit} {line.name} {line.marks}".rstrip()


def entries_of(
    panel: Panel, drawn: Sequence[Line2D], styles: Styles, decimals: int
) -> list[LegendEntry]:
    """In the order in which the lines lie, from the top down."""
    handles = {id(line): handle for line, handle in zip(panel.lines, drawn, strict=True)}
    return [
        LegendEntry(handles[id(line)], legend_entry(line, decimals), styles[line].stands_out)
        for line in _top_down(panel)
    ]


def _top_down(panel: Panel) -> list[PlotLine]:
    lines = best_first(panel.lines, panel.lower_is_better)
    return lines[::-1] if panel.lower_is_better else lines


def shared_entries(panels: Sequence[Panel], styles: Styles, decimals: int) -> list[LegendEntry]:
    """One for each name, with its score in each panel if those are few."""
    scores: dict[tuple[str, str], list[str]] = {}
    first_line: dict[tuple[str, str], PlotLine] = {}
    marks: dict[tuple[str, str], str] = {}
    for number, panel in enumerate(panels):
        for line in panel.lines if panel.grid else _top_down(panel):
            key = (line.name, line.origin)
            first_line.setdefault(key, line)
            marks[key] = marks.get(key) or line.marks
            scores.setdefault(key, [DASH] * len(panels))[number] = score_text(line, decimals)
    has_scores = len(panels) <= _MOST_SCORES_IN_A_ROW and not panels[0].grid
    entries = []
    for name, line in first_line.items():
        text = f"{line.name} {marks[name]}".rstrip()
        if has_scores:
            text = f"{' / '.join(scores[name])}  {text}"
        handle = Line2D([], [], **styles[line].keywords())
        entries.append(LegendEntry(handle, text, styles[line].stands_out))
    return entries


def shared_title(panels: Sequence[Panel]) -> str:
    metrics = " / ".join(dict.fromkeys(panel.score_name for panel in panels if panel.score_name))
    marks = dict.fromkeys(meaning for panel in panels for meaning in panel.key)
    return "\n".join([f"{metrics}, in %" if metrics else "In %", *marks])


def wrapped(text: str, inches: float, size: str | float, most_lines: int | None = None) -> str:
    """Broken into lines that fit a width, in type of that size."""
    points = FontProperties(size=size).get_size_in_points()
    letters = max(int(inches * POINTS_PER_INCH / (_LETTER_WIDTH * points)), 4)
    wrapper = textwrap.TextWrapper(letters, max_lines=most_lines, placeholder="…")
    return "\n".join(wrapper.fill(printable(line)) for line in text.split("\n"))


def add_legend(
    owner: Axes | Figure,
    entries: Sequence[LegendEntry],
    title: str,
    inches: float,
    columns: int = 1,
) -> Legend:
    size = matplotlib.rcParams["legend.fontsize"]
    legend = owner.legend(
        [entry.handle for entry in entries],
        ["name"] * len(entries),  # set below, or Matplotlib would hide _mine and typeset $x$
        title=wrapped(title, inches, size) or None,
        title_fontsize=matplotlib.rcParams["legend.title_fontsize"] or size,
        ncols=columns,
        loc="lower left",
    )
    legend.get_title().set(usetex=False)
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        shown = wrapped(entry.text, inches - _HANDLE_INCHES, size)
        text.set(text=shown, parse_math=False, usetex=False)
        if entry.is_bold:
            text.set_fontweight("bold")
    return legend


def add_wide_legend(
    owner: Axes | Figure, entries: Sequence[LegendEntry], title: str, inches: float
) -> Legend:
    """In as many columns as fit the width."""
    legend = add_legend(owner, entries, title, inches)
    spacing = legend.columnspacing * legend.prop.get_size_in_points() / POINTS_PER_INCH
    most_columns = int((inches + spacing) / (size_of(legend)[0] + spacing))
    rows = math.ceil(len(entries) / max(most_columns, 1))
    legend.remove()
    columns = math.ceil(len(entries) / rows)
    legend = add_legend(owner, entries, title.replace("\n", "; "), inches, columns)
    legend.set_frame_on(False)
    return legend


def size_of(legend: Legend) -> tuple[float, float]:
    """In inches."""
    assert legend.figure is not None
    box = legend.get_window_extent()
    return box.width / legend.figure.dpi, box.height / legend.figure.dpi


def move_to_free_corner(legend: Legend, ax: Axes) -> bool:
    """False if the legend would cover a curve in every corner."""
    curves = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    bands = [ax.transData.transform_path(p) for band in ax.collections for p in band.get_paths()]
    for corner in _CORNERS:
        legend.set_loc(corner)
        box = legend.get_window_extent()
        is_inside = all(ax.bbox.contains(x, y) for x, y in box.corners())
        box = box.padded(_CLEARANCE * ax.figure.dpi / POINTS_PER_INCH)
        covers_curve = any(curve.intersects_bbox(box, filled=False) for curve in curves)
        covers_band = any(band.intersects_bbox(box) for band in bands)
        if is_inside and not covers_curve and not covers_band:
            return True
    return False
