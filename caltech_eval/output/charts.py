"""Bar charts, shaded precision-recall curves and the confusion matrix."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from caltech_eval.boxes import Floats, Ints
from caltech_eval.engine.curves import ratio
from caltech_eval.output.error_tables import JOINED_CLASSES
from caltech_eval.output.table_cells import printable
from caltech_eval.scoring.result import Result

_BLUE = "#0072b2"
_GREEN_AND_RED = ("#009e73", "#d55e00")
_LONGEST_NAME = 28

_BARS_WIDTH = 6.4
_INCHES_PER_BAR = 0.2
_ROOM_FOR_LABELS = 1.2
_INCHES_PER_CLASS = 0.33
_MOST_CLASSES = 40
_MOST_CLASSES_WITH_NUMBERS = 22
_LEAST_SHARE_WRITTEN = 0.0005
_DARK_SHARE = 0.4


def _short_names(names: Iterable[str]) -> list[str]:
    return [
        printable(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…")
        for name in names
    ]


def bars(
    title: str, label: str, values: Mapping[str, Sequence[float]], parts: Sequence[str] = ()
) -> Figure:
    """A bar for each name, the longest on top. Each may be split into two named parts."""
    names = sorted(values, key=lambda name: sum(values[name]))
    colours = _GREEN_AND_RED if parts else (_BLUE,)
    table = np.array([values[name] for name in names]).reshape(len(names), len(colours))
    height = np.clip(1.2 + _INCHES_PER_BAR * len(names), 3, 300)
    figure = Figure(figsize=(_BARS_WIDTH, height), layout="constrained")
    ax = figure.add_subplot()
    places = range(len(names))
    for part, colour in enumerate(colours):
        drawn = ax.barh(places, table[:, part], left=table[:, :part].sum(axis=1), color=colour)
    number_format = ".2f" if table.dtype.kind == "f" else "d"
    texts = [" + ".join(format(value, number_format) for value in row) for row in table]
    ax.bar_label(drawn, texts, padding=3, fontsize=8)
    ax.set_yticks(places, _short_names(names), parse_math=False)
    longest = table.sum(axis=1).max(initial=0)
    ax.set(title=title, xlabel=label)
    ax.set(xlim=(0, _ROOM_FOR_LABELS * longest or 1), ylim=(-0.7, len(names) - 0.3))
    if parts and names:
        ax.legend(parts, loc="lower right")
    return figure


def shaded_curves(curves: Iterable[tuple[str, Floats, Floats]]) -> Iterator[Figure]:
    """Each title, precision and recall in turn. One figure is reused, as making one is slow."""
    figure = Figure()
    ax = figure.add_subplot(xlim=(0, 1), ylim=(0, 1.05), xlabel="Recall", ylabel="Precision")
    for title, precision, recall in curves:
        envelope = np.maximum.accumulate(np.r_[0, precision][::-1])[::-1]
        area = ax.fill_between(np.r_[0, recall], envelope, step="pre", color=_BLUE, alpha=0.2)
        (line,) = ax.plot(recall, precision, "-o", color=_BLUE, markersize=3)
        ax.set_title(printable(title), parse_math=False)
        yield figure
        area.remove()
        line.remove()


def confusion_figure(counts: Ints, classes: Sequence[str], title: str) -> Figure:
    totals = counts.sum(axis=1, keepdims=True)
    shown = np.flatnonzero(counts.sum(axis=0) + totals[:, 0])
    if len(shown) > _MOST_CLASSES:
        title += f": the {_MOST_CLASSES} most confused of {len(shown):,} classes"
        shown = _most_confused(counts)
    names = [classes[label] for label in shown.tolist()]
    return _matrix_figure(ratio(counts[np.ix_(shown, shown)], totals[shown]), names, names, title)


def detection_confusion_figure(result: Result, least_score: float, title: str) -> Figure:
    matrix = result.confusion(least_score, _MOST_CLASSES_WITH_NUMBERS - 1)
    shares = ratio(matrix.counts, matrix.counts.sum(axis=1, keepdims=True))
    figure = _matrix_figure(shares, matrix.rows, matrix.columns, title)
    if matrix.is_joined:
        figure.axes[0].set_xlabel(f"predicted. {JOINED_CLASSES}")
    return figure


def _matrix_figure(shares: Floats, rows: list[str], columns: list[str], title: str) -> Figure:
    """Each row is in shares of its total."""
    side = np.clip(2.5 + _INCHES_PER_CLASS * len(rows), 4.5, 10)
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    ax = figure.add_subplot()
    square_root = PowerNorm(0.5, 0, 100)  # it lets small confusions show
    image = ax.imshow(100 * shares, cmap="Blues", norm=square_root)
    figure.colorbar(image, label="% of the true class", shrink=0.7, ticks=[0, 1, 5, 20, 50, 100])

    places = range(len(rows))
    slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(places, _short_names(columns), minor=False, parse_math=False, size=8, **slanted)
    ax.set_yticks(places, _short_names(rows), parse_math=False, size=8)
    ax.set(xlabel="predicted", ylabel="true")
    ax.set_title(printable(title), parse_math=False)
    if len(rows) <= _MOST_CLASSES_WITH_NUMBERS:
        _write_shares(ax, shares)
    return figure


def _most_confused(counts: Ints) -> Ints:
    true, predicted = np.nonzero(counts)
    errors = np.where(true == predicted, 0, counts[true, predicted])
    pairs = np.column_stack([true, predicted])[np.argsort(-errors, kind="stable")]
    classes = list(dict.fromkeys(pairs.ravel().tolist()))
    return np.array(classes[:_MOST_CLASSES])


def _write_shares(ax: Axes, shares: Floats) -> None:
    for (y, x), share in np.ndenumerate(shares):
        if share >= _LEAST_SHARE_WRITTEN:
            colour = "white" if share > _DARK_SHARE else "black"
            text = f"{100 * share:.1f}"
            ax.text(x, y, text, ha="center", va="center", size=7, color=colour, in_layout=False)
