"""The colour, pattern and weight of each line.

The user's method is heavy, so that it stands out in grey too, and has a colour of its own.
A baseline's colour and dashes follow from its name, so they are the same in every figure. Where
two lines would look alike in grey, the second gets markers.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import matplotlib
from matplotlib.colors import is_color_like, to_hex

from caltech_eval.analysis.plot_lines import PlotLine
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.published.baselines import is_published_anywhere
from caltech_eval.published.bundled_curves import recomputed, traced
from caltech_eval.published.detector_names import plain

# Okabe and Ito's colours, and mostly Paul Tol's, which colour-blind readers can tell apart.
_OWN_COLOURS = ("#d55e00", "#000000", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_BASELINE_COLOURS = (
    *("#332288", "#44aa99", "#aa4499", "#999933", "#33bbee", "#882255", "#117733"),
    *("#777777", "#9970ff", "#8c6d31", "#4477aa", "#ee77aa", "#66bb33"),
)
# At print size, only these are told apart: solid, dashed, dotted, and dash-dotted.
_DASHES = ((), (5, 2), (1, 1.5), (6, 1.5, 1, 1.5))
_MARKERS = "os^Dv*"
_HEAVY, _LIGHT, _MARKER_EDGE = 1.6, 0.75, 0.55  # times lines.linewidth
_SAYS_OWN = re.compile(r"\b(ours?|mine|proposed)\b", re.IGNORECASE)


class Style(NamedTuple):
    colour: str
    dashes: tuple[float, ...]
    weight: float = 1.0
    marker: int | None = None  # a number for its shape, and for whether it is filled

    @property
    def stands_out(self) -> bool:
        return self.weight == _HEAVY

    def keywords(self) -> dict[str, Any]:
        rounds, shape = divmod(self.marker or 0, len(_MARKERS))
        return {
            "color": self.colour,
            "linestyle": (0, self.dashes) if self.dashes else "-",
            "marker": "" if self.marker is None else _MARKERS[shape],
            "markerfacecolor": self.colour if rounds % 2 else "white",
            "markeredgewidth": _MARKER_EDGE * matplotlib.rcParams["lines.linewidth"],
            "linewidth": self.weight * matplotlib.rcParams["lines.linewidth"],
            "zorder": 3 if self.stands_out else 2,
        }


class Styles:
    """For all the lines of one figure or of one paper."""

    def __init__(self, lines: Sequence[PlotLine], options: FigureOptions) -> None:
        names = list(dict.fromkeys(line.name for line in lines))
        self._colours = {_find(name, names): _checked(one) for name, one in options.colours.items()}
        self._of_key: dict[_Key, Style] = {}
        own = _own_keys(lines, [_find(name, names) for name in options.highlight])
        others = [line for line in lines if _key(line) not in own]
        self._style_own(own, _HEAVY if others else 1.0)
        self._style_others(others, _LIGHT if own else 1.0)

    def _style_own(self, keys: Sequence["_Key"], weight: float) -> None:
        palette = [colour for colour in _own_palette() if colour not in self._colours.values()]
        for number, key in enumerate(keys):
            colour = self._colours.get(key.name) or _in_turn(palette or _OWN_COLOURS, number)
            self._add(key, Style(colour, _in_turn(_DASHES, number), weight))

    def _style_others(self, lines: Sequence[PlotLine], weight: float) -> None:
        """Classes go in their order, and baselines by their names."""
        reserved = {style.colour for style in self._of_key.values()} | set(self._colours.values())
        classes = list(dict.fromkeys(_key(line) for line in lines if line.origin == "class"))
        baselines = sorted(set(map(_key, lines)) - set(classes), key=_published_first)
        for key in [*classes, *baselines]:
            first = classes.index(key) if key in classes else _number_of(key.name)
            colour = self._colours.get(key.name) or self._least_used_colour(first, reserved)
            self._add(key, Style(colour, _in_turn(_DASHES, first), weight))

    def __getitem__(self, line: PlotLine) -> Style:
        return self._of_key[_key(line)]

    def _add(self, key: "_Key", style: Style) -> None:
        others = self._of_key.values()
        if any((one.dashes, one.weight) == (style.dashes, style.weight) for one in others):
            style = style._replace(marker=sum(one.marker is not None for one in others))
        self._of_key[key] = style

    def _least_used_colour(self, first: int, reserved: set[str]) -> str:
        steps = range(first, first + len(_BASELINE_COLOURS))
        colours = [_in_turn(_BASELINE_COLOURS, step) for step in steps]
        uses = Counter(style.colour for style in self._of_key.values())
        allowed = [colour for colour in colours if colour not in reserved] or colours
        return min(allowed, key=uses.__getitem__)


class _Key(NamedTuple):
    name: str
    is_published: bool


def _key(line: PlotLine) -> _Key:
    return _Key(line.name, line.origin == "published")


def _own_keys(lines: Sequence[PlotLine], highlighted: Sequence[str]) -> list[_Key]:
    names = highlighted or _own_names(lines)
    # A published detector may be there twice: from the user's files, and as it was published.
    in_files = {line.name for line in lines if line.origin == "files"}
    meant = [line for line in lines if line.origin != "published" or line.name not in in_files]
    return list(dict.fromkeys(_key(line) for line in meant if line.name in names))


def _in_turn(choices: Sequence[Any], number: int) -> Any:
    return choices[number % len(choices)]


def _own_names(lines: Sequence[PlotLine]) -> list[str]:
    """Of the detectors from files: those called "Ours" or the like, or else the unpublished."""
    names = list(dict.fromkeys(line.name for line in lines if line.origin == "files"))
    if len(names) < 2:
        return names
    unpublished = [name for name in names if not is_published_anywhere(name)]
    return [name for name in names if _SAYS_OWN.search(name)] or unpublished or names


def _own_palette() -> Iterator[str]:
    cycle = matplotlib.rcParams["axes.prop_cycle"]
    is_users = cycle != matplotlib.rcParamsDefault["axes.prop_cycle"] and "color" in cycle.keys
    return map(to_hex, cycle.by_key()["color"] if is_users else _OWN_COLOURS)


def _method(name: str) -> str:
    return plain(name.partition(" (")[0])


@cache
def _numbers() -> dict[str, int]:
    """The published detectors with curves. Neighbours here tend to share a plot."""
    names = [one.detector for one in recomputed()] + [one.method for one in traced()]
    return dict(zip(dict.fromkeys(map(plain, names)), count(), strict=False))


def _number_of(name: str) -> int:
    return _numbers().get(_method(name), zlib.crc32(name.encode(errors="replace")))


def _published_first(key: _Key) -> tuple[bool, str, bool]:
    """Where two names lead to one style, the earlier in this order keeps it."""
    return _method(key.name) not in _numbers(), key.name, key.is_published


def _find(wanted: str, names: Sequence[str]) -> str:
    alike = [name for name in names if plain(name) == plain(wanted)]
    alike = alike or [name for name in names if _method(name) == plain(wanted)]
    if wanted not in names and len(alike) != 1:
        raise InputError(f"No line is named {wanted!r}. Choose from: {listed(names, 20)}.")
    return wanted if wanted in names else alike[0]


def _checked(colour: str) -> str:
    if not is_color_like(colour):
        raise InputError(f"{colour!r} is not a colour. Write one as #0072b2, or as red.")
    return to_hex(colour)
