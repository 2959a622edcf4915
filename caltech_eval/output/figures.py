"""Figures made and saved without a display."""

import io
import math
import os
import warnings

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from caltech_eval.files.file import Path
from caltech_eval.files.writing import write_file
from caltech_eval.messages import choose

PANEL_SIZE = (6.4, 4.8)  # in inches
_MOST_COLUMNS = 3
# Text stays text, in fonts that publishers accept, and equal figures give equal files.
_SAVING = {"svg.fonttype": "none", "svg.hashsalt": "caltech-eval", "pdf.fonttype": 42}
_UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
}


def new_figure(
    panels: int = 1, size: tuple[float, float] = PANEL_SIZE
) -> tuple[Figure, list[Axes]]:
    columns = 2 if panels == 4 else min(panels, _MOST_COLUMNS)
    rows = math.ceil(panels / columns)
    width, height = size
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]


def plot_format(path: Path) -> str:
    return choose(os.path.splitext(path)[1].lstrip("."), _UNDATED, "plot file type")


def render(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_SAVING), warnings.catch_warnings():  # type: ignore[arg-type]
        # A name's script or length is no fault.
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return buffer.getvalue()


def save_plot(figure: Figure, path: Path) -> None:
    """Write a figure with its text kept as text, in fonts that publishers accept.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
    path : str or path
        It ends in .png, .pdf or .svg.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> figure = Figure()
    >>> ax = ce.plot(result, figure.add_subplot())
    >>> ce.save_plot(figure, "reasonable.pdf")
    """
    write_file(path, render(figure, plot_format(path)))
