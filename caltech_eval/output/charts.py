"""Bar charts, shaded precision-recall curves and the confusion matrix."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from caltech_eval.boxes import Floats, Ints
from caltech_eval.engine.curves import ratio
from caltech_eval.output.figures import new_figure
from caltech_eval.output.tables import printable

_MOST_CLASSES, _MOST_WITH_NUMBERS = 40, 22


def _short(names: Iterable[str]) -> list[str]:
    return [printable(name if len(name) <= 28 else name[:27] + "…") for name in names]


def bars(title: str, label: str, values: Mapping[str, Sequence[float]], parts: Sequence[str]) -> Figure:
    """A bar per name, longest on top, split into the named parts."""
    names = sorted(values, key=lambda name: sum(values[name]))
    table = np.array([values[name] for name in names]).reshape(len(names), len(parts) or 1)
    figure, (ax,) = new_figure(size=(6.4, min(max(3, 1.2 + 0.2 * len(names)), 300)))
    for part, colour in enumerate(["#009e73", "#d55e00"] if parts else ["#0072b2"]):
        drawn = ax.barh(range(len(names)), table[:, part], left=table[:, :part].sum(axis=1), color=colour)
    texts = [" + ".join(f"{value:.2f}" if table.dtype.kind == "f" else str(value) for value in row) for row in table]
    ax.bar_label(drawn, texts, padding=3, fontsize=8)
    ax.set_yticks(range(len(names)), _short(names), parse_math=False)
    ax.set(
        title=title, xlabel=label, ylim=(-0.7, len(names) - 0.3), xlim=(0, 1.2 * table.sum(axis=1).max(initial=0) or 1)
    )
    if parts and names:
        ax.legend(parts, loc="lower right")
    return figure


def shaded_curves(curves: Iterable[tuple[str, Floats, Floats]]) -> Iterator[Figure]:
    """Each title, precision and recall in turn, on one figure that is reused because making one is slow."""
    figure = Figure()
    ax = figure.add_subplot(xlim=(0, 1), ylim=(0, 1.05), xlabel="Recall", ylabel="Precision")
    for title, precision, recall in curves:
        envelope = np.maximum.accumulate(np.r_[0, precision, 0][::-1])[::-1][:-1]
        area = ax.fill_between(np.r_[0, recall], envelope, step="pre", color="#0072b2", alpha=0.2)
        (line,) = ax.plot(recall, precision, "-o", color="#0072b2", markersize=3)
        ax.set_title(printable(title), parse_math=False)
        yield figure
        area.remove()
        line.remove()


def confusion_figure(counts: Ints, classes: Sequence[str], title: str) -> Figure:
    """Each row in shares of its total. Of many classes, only those of the largest confusions can be read."""
    shares, shown = (
        ratio(counts, counts.sum(axis=1, keepdims=True)),
        np.flatnonzero(counts.sum(axis=0) + counts.sum(axis=1)),
    )
    if len(shown) > _MOST_CLASSES:
        row, column = np.nonzero(counts)
        worst = np.argsort(-counts[row, column] * (row != column), kind="stable")
        title += f": the {_MOST_CLASSES} most confused of {len(shown):,} classes"
        shown = np.array(list(dict.fromkeys(np.c_[row, column][worst].ravel().tolist()))[:_MOST_CLASSES])
    shares, side = shares[np.ix_(shown, shown)], min(max(4.5, 2.5 + 0.33 * len(shown)), 10)
    figure, (ax,) = new_figure(size=(side + 1, side))
    image = ax.imshow(100 * shares, cmap="Blues", norm=PowerNorm(0.5, 0, 100))  # the root lets small confusions show
    names = _short(classes[label] for label in shown.tolist())
    ax.set_xticks(
        range(len(shown)), names, rotation=45, ha="right", rotation_mode="anchor", parse_math=False, fontsize=8
    )
    ax.set_yticks(range(len(shown)), names, parse_math=False, fontsize=8)
    ax.set(xlabel="predicted", ylabel="true")
    ax.set_title(printable(title), parse_math=False)
    figure.colorbar(image, label="% of the true class", shrink=0.7, ticks=[0, 1, 5, 20, 50, 100])
    for (y, x), share in np.ndenumerate(shares if len(shown) <= _MOST_WITH_NUMBERS else []):
        if share >= 0.0005:
            ax.text(
                x,
                y,
                f"{100 * share:.1f}",
                ha="center",
                va="center",
                fontsize=7,
                color="white" if share > 0.4 else "black",
            )
    return figure
