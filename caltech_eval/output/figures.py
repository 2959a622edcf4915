"""Figures made and saved without a display."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from caltech_eval.files.file import Path
from caltech_eval.files.writing import write_file
from caltech_eval.messages import choose, option

_DPI = 300
_MISSING_LETTER = "Glyph"  # how Matplotlib's warning begins; it has no class of its own
# Text stays text, in fonts that publishers accept, and equal figures give equal files.
_SAVING = {"svg.fonttype": "none", "svg.hashsalt": "caltech-eval", "pdf.fonttype": 42}
_UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
}


def blank_figure(width: float) -> Figure:
    figure = Figure(figsize=(width, width), dpi=_DPI)
    figure.set_layout_engine("none")
    FigureCanvasAgg(figure)  # it measures text
    return figure


@contextmanager
def quietly() -> Iterator[None]:
    """While a figure is laid out. `render` speaks of missing letters, once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", f"{_MISSING_LETTER}|Data has no positive")
        yield


def plot_format(path: Path) -> str:
    return choose(os.path.splitext(path)[1].lstrip("."), _UNDATED, "plot file type")


def render(figure: Figure, kind: str, dpi: int = _DPI) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_SAVING), warnings.catch_warnings(record=True) as caught:  # type: ignore[arg-type]
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", _MISSING_LETTER)
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    if caught and kind != "svg":
        advice = f"Give {option('font')} one that has them."
        warnings.warn(f"The font lacks some letters of a name. {advice}", stacklevel=2)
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
