"""Figures made and saved without a display."""

import io
import math
import os
import warnings

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from caltech_eval.errors import choose
from caltech_eval.formats.options import Path
from caltech_eval.formats.writing import write_file

# Text stays text, in fonts that publishers accept, and equal figures give equal files.
_SAVING = {"svg.fonttype": "none", "svg.hashsalt": "caltech-eval", "pdf.fonttype": 42}
_UNDATED: dict[str, dict[str, None]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


def new_figure(panels: int = 1, size: tuple[float, float] = (6.4, 4.8)) -> tuple[Figure, list[Axes]]:
    columns = min(panels, 2 if panels == 4 else 3)
    rows = math.ceil(panels / columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]


def plot_format(path: Path) -> str:
    return choose(os.path.splitext(path)[1].lstrip("."), _UNDATED, "plot file type")


def render(figure: Figure, kind: str, dpi: int = 200) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_SAVING), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|constrained_layout")  # a name's script or length is no fault
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return buffer.getvalue()


def save_plot(figure: Figure, path: Path) -> None:
    """Write a PNG, PDF or SVG file, by its extension."""
    write_file(path, render(figure, plot_format(path)))
