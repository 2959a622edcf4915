"""One self-contained HTML page."""

import base64
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count, groupby
from typing import NamedTuple, Unpack

import jinja2
from matplotlib.figure import Figure

from caltech_eval.analysis.bootstrap import Interval, interval
from caltech_eval.analysis.breakdown import Breakdown, at_one_kind_of_point, break_down
from caltech_eval.analysis.disagreement import disagreement_of
from caltech_eval.analysis.panels import Subject, panels_by_subset
from caltech_eval.analysis.resampling import RESAMPLES
from caltech_eval.analysis.runs import badness
from caltech_eval.analysis.scoreboard import best_first
from caltech_eval.analysis.summary import Summary, summarise, summarise_baseline
from caltech_eval.engine.operating_points import PointKeywords, at_best_f1
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.source import Source, open_source
from caltech_eval.messages import listed
from caltech_eval.notebook import Page
from caltech_eval.output.answers import Bootstrap, answer, slice_differences
from caltech_eval.output.charts import detection_confusion_figure
from caltech_eval.output.drawn_boxes import Crop, crops
from caltech_eval.output.error_tables import (
    MOST_CLASSES_IN_MATRIX,
    breakdown_tables,
    confusion_table,
    disagreement_tables,
)
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.output.figures import render
from caltech_eval.output.plots import figure_of, named_results
from caltech_eval.output.scores import score_table, sources_of
from caltech_eval.output.slice_table import slice_tables
from caltech_eval.output.table_cells import Percent, cell_text, rank_of, threshold_cell
from caltech_eval.output.tables import PrintedTable
from caltech_eval.output.thresholds import class_table
from caltech_eval.published.baselines import Baseline, find_baselines
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import Result
from caltech_eval.version import __version__

MOST_DETAILED = 16  # detectors; each costs a bootstrap, a curve and a column
_CROPS_PER_SHEET = 16
_PLOT_DPI = 220
_FIGURE_OPTIONS = FigureOptions(width=4)
_F1_OPTIONS = FigureOptions(width=2.4, legend="none", ylim=(0, 1))
_F1_COLOUR = "#444444"  # no detector's in the other plots
_MOST_F1_TICKS = 5

Plot = tuple[str, str]  # a description, and the image


class _ExampleImage(NamedTuple):
    source: str
    image: str
    caption: str
    frame: int  # a place in its section's `frames`


class _Details(NamedTuple):
    """What cannot stand side by side, of one detector on one subset."""

    name: str
    by_class: list[PrintedTable]
    confusion: Plot | None
    sheets: dict[str, list[_ExampleImage]]
    frames: list[Plot]


class _Errors(NamedTuple):
    """The part of the page for the detectors on one subset."""

    title: str
    names: list[str]
    at: list[str]  # the operating point; several only if the results came with their own
    tables: list[PrintedTable]
    comparisons: list[tuple[str, list[PrintedTable]]]
    details: list[_Details]


def report(
    results: Sequence[Result],
    images: Path | None = None,
    metric: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    *,
    pictures: Path | None = None,
    **point: Unpack[PointKeywords],
) -> str:
    """A web page that says who is better, with scores, curves among the baselines, and errors.

    Parameters
    ----------
    results : list of Result
        Some detectors on some subsets. Their slices get a table, with the worst first. Of more
        than 16 detectors, the first and the best are shown in full, and the rest by their scores.
    images, pictures : path, optional
        Either is a folder of images or .seq videos, to show the top false positives and the misses.
    metric, resamples, seed
        As for `interval`.
    **point
        Where errors are counted, as for `break_down`.

    Returns
    -------
    str
        HTML that needs no other file.

    Examples
    --------
    >>> "Errors of Two-stage" in ce.report([result], resamples=20)
    True
    """
    if not results:
        raise InputError("There is no result to report.")
    of_detector: dict[str, list[Result]] = {}
    for name, result in named_results(results):
        of_detector.setdefault(name, []).append(replace(result.at(**point), detector=name))
    in_turn = chain(*of_detector.values())
    return report_page(in_turn, pictures or images, metric, Bootstrap(resamples, seed))


def report_page(
    results: Iterable[Result], pictures: Path | None, metric: str | None, bootstrap: Bootstrap
) -> str:
    """The results come detector by detector, each slice by itself. Only some are kept in memory."""
    summaries, detailed = _summaries_and_detailed(results, metric)
    metrics = detailed[0].shown_metrics(metric)
    source = open_source(pictures) if pictures else None
    wholes = [result for result in detailed if not result.slice] or detailed
    slices = [result for result in detailed if result not in wholes]
    subsets = _grouped(wholes, lambda result: result.part)
    answers = [answer(own, metric, bootstrap) for own in subsets]

    names = list(dict.fromkeys(summary.detector for summary in summaries))
    detailed_names = list(dict.fromkeys(result.detector for result in detailed))
    # Intervals of several detectors overlap even where their paired difference is clear.
    if len(names) == 1:
        intervals = {own[0].part: one.interval for own, one in zip(subsets, answers, strict=True)}
        intervals |= {one.part: interval(one, metric, *bootstrap) for one in slices}
        summaries = [_with_interval(one, metrics[0], intervals.get(one.part)) for one in summaries]
    of_slices = [one for one in summaries if one.slice and one.detector in detailed_names]
    of_wholes = [one for one in summaries if not one.slice] or summaries
    by_slice = slice_tables(of_slices, metrics, worst_first=True)
    for own, one in zip(subsets, answers, strict=True):
        own_slices = [result for result in slices if result.subset == own[0].subset]
        by_slice += slice_differences(own_slices, one.pairs, metric, bootstrap)

    loader = jinja2.PackageLoader("caltech_eval.output", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.filters |= {"cell": cell_text, "rank": rank_of, "listed": listed}
    page = environment.get_template("report.html").render(
        names=names,
        detailed_names=detailed_names,
        protocol=detailed[0].definition,
        answers=answers,
        scores=_scores(of_wholes, subsets, metrics, metric),
        slices=by_slice,
        plots=_plots(wholes, metric),
        f1_plots=_f1_plots(subsets[0]),
        subsets=[_errors(own, metric, source) for own in _grouped(wholes, _question)],
        has_pictures=source is not None,
        version=__version__,
    )
    return Page(page)


def _summaries_and_detailed(
    results: Iterable[Result], metric: str | None
) -> tuple[list[Summary], list[Result]]:
    """The scores of all, and the results of the first detector and of the best others."""

    def first_score(own: list[Result]) -> float:
        return badness(own[0].value(metric), own[0].metric(metric).lower_is_better)

    summaries = []
    kept: list[list[Result]] = []
    for _, of_detector in groupby(results, lambda result: result.detector):
        kept.append(list(of_detector))
        summaries += [_scores_only(result, metric) for result in kept[-1]]
        if len(kept) > MOST_DETAILED:
            kept.remove(max(reversed(kept[1:]), key=first_score))
    return summaries, list(chain(*kept))


def _scores_only(result: Result, metric: str | None) -> Summary:
    """Without the classes, of which there may be thousands."""
    summary = summarise(result, metric, with_best_f1=bool(result.slice))
    return replace(summary, per_class={})


def _grouped(results: Sequence[Result], key: Callable[[Result], Hashable]) -> list[list[Result]]:
    groups: dict[Hashable, list[Result]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return list(groups.values())


def _question(result: Result) -> Hashable:
    """Only answers to the same question can share the rows of a table."""
    return result.protocol, result.title, result.fingerprint, result.truth.images.names


def _with_interval(summary: Summary, metric: Metric, bounds: Interval | None) -> Summary:
    return summary.with_interval(metric.key, bounds) if bounds else summary


class _Scores(NamedTuple):
    table: PrintedTable
    own_rows: list[int]  # the user's detectors, if there are baselines among them
    sources: list[str]


def _scores(
    own: Sequence[Summary],
    subsets: Sequence[Sequence[Result]],
    metrics: Sequence[Metric],
    metric: str | None,
) -> _Scores:
    key = metrics[0].key
    baselines = []
    first_choice: list[Baseline] = []
    notes = []
    for first, *_ in subsets:
        comparable, why_none = find_baselines(first, metric=metric, first_choice=first_choice)
        first_choice = first_choice or comparable
        scores = {one.detector: one.metrics[key] for one in own if one.subset == first.subset}
        comparable = [one for one in comparable if not one.is_among(scores, key)]
        baselines += [summarise_baseline(baseline, first) for baseline in comparable]
        notes += why_none
    summaries = best_first([*own, *baselines], metrics[0]) if baselines else own
    table = score_table(summaries, metrics)
    sources = sources_of(one.baseline for one in baselines if one.baseline)
    footnotes = [note for note in table.footnotes if note not in sources]
    rows = dict.fromkeys(summary.row for summary in summaries)
    own_rows = [place for place, (_, is_baseline) in enumerate(rows) if not is_baseline]
    table = replace(table, footnotes=[*footnotes, *notes])
    return _Scores(table, own_rows if baselines else [], sources)


def _embedded(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _drawn(figure: Figure, dpi: int = _PLOT_DPI) -> str:
    return _embedded(render(figure, "png", dpi), "png")


def _plots(results: Sequence[Result], metric: str | None) -> list[Plot]:
    """The table of the classes stands in for a panel for each."""
    runs = [(result.detector, result) for result in results]
    has_one_curve = bool(results[0].definition.curve_metric)
    subject = Subject(None if has_one_curve else metric, per_class=False)
    panels, _ = panels_by_subset(runs, subject, baseline_names=())
    lines = [line for panel in panels for line in panel.lines]
    return [(panel.title, _drawn(figure_of([panel], _FIGURE_OPTIONS, lines))) for panel in panels]


def _f1_plots(results: Sequence[Result]) -> list[Plot]:
    """One for each detector, since the scores of two may be on quite different scales."""
    plots = []
    for result in results:
        (panel,), _ = panels_by_subset([(result.detector, result)], Subject(f1=True), None)
        (line,) = panel.lines
        best = at_best_f1(result.joint_curve)
        title = f"{result.detector}\nbest F1 {Percent(best.f1)}%"
        if best.is_reached:
            title += f" at {cell_text(threshold_cell(best))}"
        figure = figure_of([panel._replace(title=title)], _F1_OPTIONS)
        (ax,) = figure.axes
        ax.lines[0].set_color(_F1_COLOUR)
        if len(line.x) > 1:  # `plot` shows a range of at least 0.1
            ax.set_xlim(line.x[0], line.x[-1])
            ax.locator_params("x", nbins=_MOST_F1_TICKS)
        plots.append((f"{result.detector} on {panel.title}", _drawn(figure)))
    return plots


def _errors(results: Sequence[Result], metric: str | None, pictures: Source | None) -> _Errors:
    at_point = at_one_kind_of_point(results, metric)
    errors = [break_down(result, metric) for result in at_point]
    return _Errors(
        title=results[0].title,
        names=[result.detector for result in results],
        at=list(dict.fromkeys(one.point.at for one in errors)),
        tables=breakdown_tables(at_point, errors, metric),
        comparisons=_comparisons(at_point, metric),
        details=[_details(*both, metric, pictures) for both in zip(results, errors, strict=True)],
    )


def _comparisons(
    results: Sequence[Result], metric: str | None
) -> list[tuple[str, list[PrintedTable]]]:
    first, *others = results
    heading = first.metric(metric).heading
    comparisons = []
    for other in others:
        disagreement = disagreement_of(first, other, metric)
        tables = disagreement_tables(disagreement, first.detector, other.detector, heading)
        comparisons.append((f"{first.detector} and {other.detector}", tables))
    return comparisons


def _details(
    result: Result, errors: Breakdown, metric: str | None, pictures: Source | None
) -> _Details:
    least_score = errors.point.score
    by_class = []
    confusion = None
    if len(result.truth.classes) > 1:
        matrix = result.confusion(least_score, MOST_CLASSES_IN_MATRIX)
        summary = summarise(result, metric, with_best_f1=True)
        by_class.append(class_table(summary, result.shown_metrics(metric)))
        by_class.append(confusion_table(matrix, "Confusion matrix"))
        figure = detection_confusion_figure(result, least_score, result.detector)
        confusion = ("The confusion matrix", _drawn(figure, _PLOT_DPI // 2))
    sheets, frames = _sheets(result, errors, least_score, pictures) if pictures else ({}, [])
    return _Details(result.detector, by_class, confusion, sheets, frames)


def _sheets(
    result: Result, errors: Breakdown, least_score: float, pictures: Source
) -> tuple[dict[str, list[_ExampleImage]], list[Plot]]:
    false = result.detections.take(errors.false_rows[:_CROPS_PER_SHEET])
    missed = result.truth.take(errors.missed_rows[:_CROPS_PER_SHEET])
    wanted = [*map(Crop, false.image, false.xyxy), *map(Crop, missed.image, missed.xyxy)]
    details = zip(false.label_names, false.score, errors.false_kinds, strict=False)
    captions = [f"{name} {score:.4g}, {kind}" for name, score, kind in details]
    captions += [f"{name}, missed" for name in missed.label_names]

    cropped, whole = crops(result, pictures, wanted, least_score)
    names = result.truth.images.names
    frame_of_image = dict(zip(whole, count(), strict=False))
    sheets: dict[str, list[_ExampleImage]] = {}
    for position, jpeg in sorted(cropped.items()):
        title = "Top false positives" if position < len(false) else "Largest misses"
        image = wanted[position].image
        source = _embedded(jpeg, "jpeg")
        picture = _ExampleImage(source, names[image], captions[position], frame_of_image[image])
        sheets.setdefault(title, []).append(picture)
    return sheets, [(names[image], _embedded(jpeg, "jpeg")) for image, jpeg in whole.items()]
