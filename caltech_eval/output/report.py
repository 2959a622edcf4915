"""One self-contained HTML page."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple, Unpack

import jinja2
from matplotlib.figure import Figure

from caltech_eval.analysis.bootstrap import interval
from caltech_eval.analysis.breakdown import Breakdown, break_down
from caltech_eval.analysis.disagreement import disagreement_of
from caltech_eval.analysis.panels import Subject, panels_by_subset
from caltech_eval.analysis.resampling import RESAMPLES
from caltech_eval.analysis.scoreboard import best_first
from caltech_eval.analysis.summary import Summary, summarise, summarise_baseline
from caltech_eval.engine.operating_points import PointKeywords
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.source import Source, open_source
from caltech_eval.notebook import Page
from caltech_eval.output.charts import detection_confusion_figure
from caltech_eval.output.error_tables import (
    MOST_CLASSES_IN_MATRIX,
    breakdown_tables,
    confusion_table,
    disagreement_tables,
)
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.output.figures import render
from caltech_eval.output.pictures import Crop, crops
from caltech_eval.output.plots import figure_of, named_results
from caltech_eval.output.scores import score_table, sources_of
from caltech_eval.output.slices import slice_tables
from caltech_eval.output.table_cells import cell_text, rank_of
from caltech_eval.output.tables import Table
from caltech_eval.output.thresholds import class_table
from caltech_eval.published.baselines import Baseline, find_baselines
from caltech_eval.scoring.result import Result
from caltech_eval.version import __version__

_CROPS_PER_SHEET = 16
_PLOT_DPI = 220
_FIGURE_OPTIONS = FigureOptions(width=4)

Plot = tuple[str, str]  # a description, and the image


class _Picture(NamedTuple):
    source: str
    image: str
    caption: str
    frame: int  # a place in its section's `frames`


class _Errors(NamedTuple):
    """The part of the page for one detector on one subset."""

    name: str
    at: str  # the threshold at which errors are counted
    tables: list[Table]
    by_class: list[Table]
    confusion: Plot | None
    sheets: dict[str, list[_Picture]]
    frames: list[Plot]


class _Subset(NamedTuple):
    title: str
    detectors: list[_Errors]
    comparisons: list[tuple[str, list[Table]]]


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
    """A web page with scores and intervals, curves among the baselines, and the errors.

    Parameters
    ----------
    results : list of Result
        Some detectors on some subsets. The first detector is compared with each of the others.
        Their slices get a table, with the worst first.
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
    results = [
        replace(result.at(**point), detector=name) for name, result in named_results(results)
    ]
    metrics = results[0].shown_metrics(metric)
    folder = pictures or images
    source = open_source(folder) if folder else None
    of_slices = [_with_interval(one, metric, resamples, seed) for one in results if one.slice]
    results = [result for result in results if not result.slice] or results
    summaries = []
    baselines = []
    first_choice: list[Baseline] = []
    notes = []
    subsets = []
    for subset in dict.fromkeys(result.subset for result in results):
        own = [result for result in results if result.subset == subset]
        detectors = []
        for result in own:
            summary = _with_interval(result, metric, resamples, seed)
            summaries.append(summary)
            detectors.append(_errors(result, summary, metric, source))
        subsets.append(_Subset(own[0].title, detectors, _comparisons(own, metric)))
        comparable, why_none = find_baselines(own[0], metric=metric, first_choice=first_choice)
        first_choice = first_choice or comparable
        scores = {result.detector: result.value(metric) for result in own}
        comparable = [one for one in comparable if not one.is_among(scores, metrics[0].key)]
        baselines += [summarise_baseline(baseline, own[0]) for baseline in comparable]
        notes += why_none

    table = score_table(
        best_first(summaries + baselines, metrics[0]) if baselines else summaries, metrics
    )
    sources = sources_of(one.baseline for one in baselines if one.baseline)
    footnotes = [note for note in table.footnotes if note not in sources]
    loader = jinja2.PackageLoader("caltech_eval.output", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.filters |= {"cell": cell_text, "rank": rank_of}
    page = environment.get_template("report.html").render(
        names=", ".join(dict.fromkeys(result.detector for result in results)),
        protocol=results[0].definition,
        scores=replace(table, footnotes=[*footnotes, *notes]),
        sources=sources,
        slices=slice_tables(of_slices, metrics, worst_first=True),
        plots=_plots(results, metric),
        subsets=subsets,
        has_pictures=source is not None,
        version=__version__,
    )
    return Page(page)


def _with_interval(result: Result, metric: str | None, resamples: int, seed: int) -> Summary:
    bounds = interval(result, metric, resamples, seed)
    summary = summarise(result, metric, with_best_f1=True)
    return summary.with_interval(result.metric(metric).key, bounds)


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
    first_subset = [(name, result) for name, result in runs if result.subset == results[0].subset]
    panels += panels_by_subset(first_subset, Subject(f1=True), baseline_names=None)[0]
    lines = [line for panel in panels for line in panel.lines]
    return [(panel.title, _drawn(figure_of([panel], _FIGURE_OPTIONS, lines))) for panel in panels]


def _comparisons(results: Sequence[Result], metric: str | None) -> list[tuple[str, list[Table]]]:
    first, *others = results
    heading = first.metric(metric).heading
    comparisons = []
    for other in others:
        if other.fingerprint == first.fingerprint:
            disagreement = disagreement_of(first, other, metric)
            tables = disagreement_tables(disagreement, first.detector, other.detector, heading)
            comparisons.append((f"{first.detector} and {other.detector}", tables))
    return comparisons


def _errors(
    result: Result, summary: Summary, metric: str | None, pictures: Source | None
) -> _Errors:
    errors = break_down(result, metric)
    least_score = errors.point.score
    by_class = []
    confusion = None
    if len(summary.per_class) > 1:
        matrix = result.confusion(least_score, MOST_CLASSES_IN_MATRIX)
        by_class.append(class_table(summary, result.shown_metrics(metric)))
        by_class.append(confusion_table(matrix, "Confusion matrix"))
        figure = detection_confusion_figure(result, least_score, result.detector)
        confusion = ("The confusion matrix", _drawn(figure, _PLOT_DPI // 2))
    sheets, frames = _sheets(result, errors, least_score, pictures) if pictures else ({}, [])
    tables = breakdown_tables(result, errors, metric)
    return _Errors(result.detector, errors.point.at, tables, by_class, confusion, sheets, frames)


def _sheets(
    result: Result, errors: Breakdown, least_score: float, pictures: Source
) -> tuple[dict[str, list[_Picture]], list[Plot]]:
    false = result.detections.take(errors.false_rows[:_CROPS_PER_SHEET])
    missed = result.truth.take(errors.missed_rows[:_CROPS_PER_SHEET])
    wanted = [*map(Crop, false.image, false.xyxy), *map(Crop, missed.image, missed.xyxy)]
    details = zip(false.label_names, false.score, errors.false_kinds, strict=False)
    captions = [f"{name} {score:.4g}, {kind}" for name, score, kind in details]
    captions += [f"{name}, missed" for name in missed.label_names]

    cropped, whole = crops(result, pictures, wanted, least_score)
    names = result.truth.images.names
    frame_of_image = dict(zip(whole, count(), strict=False))
    sheets: dict[str, list[_Picture]] = {}
    for position, jpeg in sorted(cropped.items()):
        title = "Top false positives" if position < len(false) else "Largest misses"
        image = wanted[position].image
        source = _embedded(jpeg, "jpeg")
        picture = _Picture(source, names[image], captions[position], frame_of_image[image])
        sheets.setdefault(title, []).append(picture)
    return sheets, [(names[image], _embedded(jpeg, "jpeg")) for image, jpeg in whole.items()]
