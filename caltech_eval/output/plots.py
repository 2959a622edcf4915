"""The miss-rate plot and the precision-recall plot, at their printed size."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from msgspec.structs import replace

from caltech_eval.analysis.panels import Panel, Subject, panels_by_subset
from caltech_eval.analysis.plot_lines import PlotLine
from caltech_eval.errors import InputError
from caltech_eval.messages import counted, option
from caltech_eval.output import layout
from caltech_eval.output.figure_options import COLUMN_WIDTHS, FigureOptions, styled
from caltech_eval.output.figures import blank_figure, quietly
from caltech_eval.output.line_styles import Styles
from caltech_eval.scoring.result import Result

Results = Result | Sequence[Result]
_OF_WHOLE_FIGURE = ("width", "height", "columns")


def plot(
    results: Results | Mapping[str, Results],
    ax: Axes | None = None,
    *,
    precision_recall: bool = False,
    metric: str | None = None,
    baselines: bool | Sequence[str] = False,
    f1: bool = False,
    per_class: bool | None = None,
    **options: Any,
) -> Axes:
    """Draw miss rate against false positives per image, or precision against recall.

    Sizes, fonts and the cycle of colours follow Matplotlib's rcParams.

    Parameters
    ----------
    results : Result, list of Result, or dict
        Each subset and slice gets a panel. A dictionary maps a name to its runs, which are drawn
        as their mean with a band of one standard deviation.
    ax : matplotlib.axes.Axes, optional
        Draw everything there. By default, a new pyplot figure is made.
    precision_recall : bool
        Draw precision and recall, even though the protocol's headline is a miss rate.
    metric : str, optional
        The score in the legend.
    baselines : bool, or list of str
        Add up to 15 comparable published detectors, or those that are named.
    f1 : bool
        Draw F1 over all classes against the score threshold.
    per_class : bool, optional
        A small panel for each class. By default, if there are more than 12.
    **options
        `width` ("single", "double" or inches), `height`, `columns`, `legend`, `titles`, `xlim`,
        `ylim`, `font`, `font_size`, `colours`, `highlight` and `decimals`; see docs/figures.md.

    Returns
    -------
    matplotlib.axes.Axes
        Of the first panel.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ce.plot(result, Figure().add_subplot()).get_title()
    'Reasonable'
    >>> ce.plot(result, width="single").figure.get_figwidth().item()
    3.25
    """
    style = FigureOptions.of(options)
    if ax is not None:
        _refuse_whole_figure(style, per_class)
        per_class = False
    names: Sequence[str] | None = None
    if baselines is True:
        names = ()  # no names stand for the usual choice
    elif baselines:
        names = baselines
    subject = Subject(metric, precision_recall, f1, per_class)
    panels, why_none = panels_by_subset(named_results(results), subject, names)
    for reason in why_none:
        warnings.warn(reason, stacklevel=2)
    if ax is None:
        return _pyplot_figure(panels, style).axes[0]
    (panel,) = _titled([_overlaid(panels)], style.titles)
    with styled(style, in_print=False), quietly():
        layout.fill_axes(ax, panel, style, Styles(panel.lines, style))
    return ax


def _refuse_whole_figure(options: FigureOptions, per_class: bool | None) -> None:
    given = [name for name in _OF_WHOLE_FIGURE if getattr(options, name)]
    if per_class:
        given.append("per_class")
    if options.legend in ("below", "shared"):
        given.append("legend")
    if given:
        raise InputError(f"{option(given[0])} shapes a whole figure. Leave it out, or give no ax.")


def named_results(results: Results | Mapping[str, Results]) -> list[tuple[str, Result]]:
    named: list[tuple[str, Result]] = []
    if isinstance(results, Mapping):
        for name, runs in results.items():
            if not runs:
                raise InputError(f"{name} has no run to plot.")
            named += [(str(name), run) for run in _as_list(runs)]
    else:
        # Two files of one name need not be runs of one method, so they stay apart.
        uses: Counter[tuple[str, ...]] = Counter()
        for result in _as_list(results):
            key = (result.detector, result.protocol, result.part, result.title)
            uses[key] += 1
            suffix = f" ({uses[key]})" if uses[key] > 1 else ""
            named.append((result.detector + suffix, result))
    if not named:
        raise InputError("There is no result to plot.")
    return named


def _as_list(results: Results) -> list[Result]:
    wholes = [results] if isinstance(results, Result) else results
    return [one for whole in wholes for one in whole.with_slices]


def _overlaid(panels: Sequence[Panel]) -> Panel:
    first, *others = panels
    lines = list(first.lines)
    for other in others:
        lines += [line._replace(name=f"{line.name}, {other.title}") for line in other.lines]
    return first._replace(lines=lines)


def _pyplot_figure(panels: Sequence[Panel], options: FigureOptions) -> Figure:
    from matplotlib import pyplot

    width, height = matplotlib.rcParams["figure.figsize"]
    if options.width is None and options.height is None and len(panels) == 1:
        options = replace(options, height=height)
    figure = pyplot.figure(figsize=(options.inches or width, height), layout="none")
    _fill(figure, panels, options, options.width is not None, ())
    return figure


def figure_of(
    panels: Sequence[Panel], options: FigureOptions | None = None, among: Sequence[PlotLine] = ()
) -> Figure:
    """`among` has the lines of a paper's other figures, so that all of them are styled alike."""
    options = options or FigureOptions()
    figure = blank_figure(
        options.inches or COLUMN_WIDTHS["single" if len(panels) == 1 else "double"]
    )
    _fill(figure, panels, options, True, among)
    return figure


def _fill(
    figure: Figure,
    panels: Sequence[Panel],
    options: FigureOptions,
    in_print: bool,
    among: Sequence[PlotLine],
) -> None:
    lines = [*among, *(line for panel in panels for line in panel.lines)]
    with styled(options, in_print), quietly():
        layout.fill(figure, _titled(panels, options.titles), options, Styles(lines, options))


def _titled(panels: Sequence[Panel], titles: Sequence[str]) -> list[Panel]:
    """One title serves all panels. A grid takes one, as its heading."""
    # A part is a whole grid, known by its heading, or a lone panel, known by its place.
    part_of_panel = [panel.grid or place for place, panel in enumerate(panels)]
    parts = list(dict.fromkeys(part_of_panel))
    if len(titles) > 1 and len(titles) != len(parts):
        raise InputError(f"There are {len(titles)} titles for {counted(len(parts), 'panel')}.")
    if not titles:
        return list(panels)
    title_of = {part: titles[place % len(titles)] for place, part in enumerate(parts)}
    titled = []
    for panel, part in zip(panels, part_of_panel, strict=True):
        if panel.grid:
            heading = title_of[part] or " "  # without any heading it would be no grid
            titled.append(panel._replace(grid=heading))
        else:
            titled.append(panel._replace(title=title_of[part]))
    return titled
