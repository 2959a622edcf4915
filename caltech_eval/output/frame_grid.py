"""Frames with their boxes, arranged at their printed size. Lengths are in inches."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import Normal, Stroke
from matplotlib.text import Text
from PIL import Image

from caltech_eval.boxes import Boxes, Floats
from caltech_eval.engine.operating_points import reaches
from caltech_eval.engine.outcomes import IGNORED, MATCHED, UNMATCHED
from caltech_eval.errors import InputError
from caltech_eval.output import legends
from caltech_eval.output.drawn_boxes import boxes_on
from caltech_eval.output.figure_options import COLUMN_WIDTHS, SMALLEST_TYPE, FigureOptions, styled
from caltech_eval.output.figures import blank_figure, quietly
from caltech_eval.output.picture_fit import checked_extent
from caltech_eval.output.table_cells import printable
from caltech_eval.scoring.result import Result

_GAP = 0.04
_USUAL_ROOM = 2.6  # for the height of a row, so that three fit a page
_NARROWEST_FRAME = 0.3
_MOST_PIXELS_PER_INCH = 600
_CASING = 0.7  # in points, both sides together
_LABEL_INSET = 1.5  # in points
_LAST_LEFT_LABEL = 0.7  # of the picture's width; further right, a label would run off it

LoadedImage = tuple[int, Image.Image]  # an image, and its picture


class _BoxStyle(NamedTuple):
    """Its line is light in a black casing, which shows on any photograph and in grey."""

    name: str
    colour: str
    points: float
    dashes: tuple[float, ...] = ()  # in widths of the line
    has_black_gaps: bool = True

    def keywords(self) -> dict[str, Any]:
        outline: dict[str, Any] = {"linewidth": self.points + _CASING, "foreground": "black"}
        if self.has_black_gaps:
            outline["dashes"] = {"dash_offset": 0, "dash_list": None}
        return {
            "color": self.colour,
            "linewidth": self.points,
            "linestyle": (0, self.dashes) if self.dashes else "-",
            "path_effects": [Stroke(**outline), Normal()],
        }


_TRUE = _BoxStyle("true positive", "#3dffa0", 1.0)
_FALSE = _BoxStyle("false positive", "#ff7a7a", 1.1, (3.2, 1.8))
_MISSED = _BoxStyle("missed", "#ffee33", 1.1, (1, 1))
_IGNORED = _BoxStyle("ignored", "#e6eeff", 0.6, (9, 3, 2, 3), has_black_gaps=False)


def frame_grid(
    results: Sequence[Result], frames: Sequence[LoadedImage], options: FigureOptions
) -> Figure:
    """A row for each frame and a column for each result, at its operating point."""
    width = options.inches or COLUMN_WIDTHS["single" if len(results) == 1 else "double"]
    figure = blank_figure(width)
    column_width = (width + _GAP) / len(results) - _GAP
    with styled(options, in_print=True), quietly():
        headings = [_heading(figure, result.detector, column_width) for result in results]
        heading_sizes = [one.get_window_extent().size for one in headings]
        heading_width, heading_height = np.max(heading_sizes, axis=0) / figure.dpi
        above = heading_height + 2 * _GAP
        below = 0 if options.legend == "none" else legends.size_of(_legend(figure))[1] + _GAP
        around = above + below + _GAP * (len(frames) - 1)
        room = options.height - around if options.height else _USUAL_ROOM * len(frames)
        sizes = _frame_sizes(frames, column_width, room)
        height = options.height or around + sizes[:, 1].sum()
        figure.set_size_inches(width, height)

        step = min(max(sizes[0, 0], heading_width), column_width) + _GAP
        middles = width / 2 + step * (np.arange(len(results)) - (len(results) - 1) / 2)
        top = height - above
        for heading, middle in zip(headings, middles, strict=True):
            heading.set_position((middle / width, (top + _GAP) / height))
        for frame, size in zip(frames, sizes, strict=True):
            places = [np.r_[middle - size[0] / 2, top - size[1], size] for middle in middles]
            axes = [figure.add_axes(place / [width, height, width, height]) for place in places]
            _fill_row(axes, results, frame, size)
            top -= size[1] + _GAP
    return figure


def _fill_row(
    axes: Sequence[Axes], results: Sequence[Result], frame: LoadedImage, size: Floats
) -> None:
    image, picture = frame
    right, bottom = checked_extent(results[0].truth, image, picture)
    pixels = _pixels(picture, size)
    for ax, result in zip(axes, results, strict=True):
        ax.imshow(pixels, extent=(0, right, bottom, 0), aspect="auto")
        ax.set_axis_off()
        _add_boxes(ax, result, image)


def _heading(figure: Figure, name: str, inches: float) -> Text:
    text = legends.wrapped(printable(name), inches, matplotlib.rcParams["font.size"])
    return figure.text(0, 0, text, ha="center", va="bottom", parse_math=False, usetex=False)


def _legend(figure: Figure) -> Legend:
    entries = [
        legends.LegendEntry(Line2D([], [], **kind.keywords()), kind.name, False)
        for kind in (_TRUE, _FALSE, _MISSED, _IGNORED)
    ]
    legend = legends.add_wide_legend(figure, entries, "", figure.get_figwidth())
    legend.set_loc("lower center")
    return legend


def _frame_sizes(frames: Sequence[LoadedImage], column_width: float, room: float) -> Floats:
    """The width and height of each row's pictures. All have one width, and share the room."""
    shapes = np.array([(1, picture.height / picture.width) for _, picture in frames])
    width = min(column_width, room / shapes[:, 1].sum())
    if width < _NARROWEST_FRAME:
        raise InputError("The figure is too small for its frames. Make it larger, or draw fewer.")
    return width * shapes


def _pixels(picture: Image.Image, inches: Floats) -> Image.Image:
    """No more than a printer can show, since each column holds a copy."""
    smaller = picture.copy()
    smaller.thumbnail(tuple(np.ceil(inches * _MOST_PIXELS_PER_INCH).tolist()))
    return smaller


def _add_boxes(ax: Axes, result: Result, image: int) -> None:
    """The errors are drawn last, so that nothing hides them."""
    is_kept = reaches(result.detections.score, result.threshold)
    truth, detections = boxes_on(result, image, is_kept)
    layers = [
        (_IGNORED, truth, IGNORED),
        (_TRUE, detections, MATCHED),
        (_MISSED, truth, UNMATCHED),
        (_FALSE, detections, UNMATCHED),
    ]
    for kind, side, outcome in layers:
        boxes = side.boxes.take(side.outcomes == outcome)
        for x, y, width, height in boxes.xywh.tolist():
            ax.add_artist(
                Rectangle((x, y), width, height, fill=False, label=kind.name, **kind.keywords())
            )
        if len(result.truth.classes) > 1 and kind is not _IGNORED:
            _name_classes(ax, boxes, kind.colour)


def _name_classes(ax: Axes, boxes: Boxes, colour: str) -> None:
    backing = {"facecolor": "black", "alpha": 0.7, "linewidth": 0, "pad": 0.6}
    _, picture_width = ax.get_xlim()
    for name, (left, top, right, _) in zip(boxes.label_names, boxes.xyxy.clip(min=0), strict=True):
        x, side, inwards = left, "left", _LABEL_INSET
        if left > _LAST_LEFT_LABEL * picture_width:
            x, side, inwards = min(right, picture_width), "right", -_LABEL_INSET
        offset = (inwards, -_LABEL_INSET)
        text = ax.annotate(printable(name), (x, top), offset, textcoords="offset points")
        text.set(color=colour, size=SMALLEST_TYPE, ha=side, va="top", bbox=backing)
        text.set(parse_math=False, usetex=False, clip_on=True, clip_box=ax.bbox)
