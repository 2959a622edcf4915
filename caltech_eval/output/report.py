"""One self-contained HTML page."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import jinja2

from caltech_eval.analysis.bootstrap import RESAMPLES, interval
from caltech_eval.analysis.breakdown import NEAR_IOU, Breakdown, Group, break_down
from caltech_eval.analysis.lines import panel
from caltech_eval.analysis.summary import Summary, summarise, summarise_rival
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.source import Source, open_source
from caltech_eval.output.figures import render
from caltech_eval.output.pictures import Crop, crops
from caltech_eval.output.plots import figure_of
from caltech_eval.output.scores import class_table, score_table
from caltech_eval.output.tables import Cell, Percent, Table, cell_text
from caltech_eval.published.rivals import find_rivals
from caltech_eval.scoring.result import Result
from caltech_eval.version import __version__

_CROPS_PER_SHEET = 24
_PLOT_DPI = 170

Sheet = list[tuple[str, str]]  # each crop's image, and its caption


class _Errors(NamedTuple):
    """One detector's part of the page."""

    name: str
    at: str  # the threshold at which errors are counted
    tables: list[Table]
    by_class: list[Table]
    sheets: list[tuple[str, Sheet]]


def report(
    results: Sequence[Result],
    images: Path | None = None,
    metric: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> str:
    """A web page with scores and intervals, curves among the baselines, and the errors.

    Parameters
    ----------
    results : list of Result
        Some detectors on some subsets. Errors are broken down on the first subset.
    images : path, optional
        A folder of images or .seq videos, to show the top false positives and the misses.
    metric, resamples, seed
        As for `interval`.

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
    first = results[0]
    metrics = first.shown_metrics(metric)
    pictures = open_source(images) if images else None
    summaries = []
    detectors = []
    for result in results:
        found = interval(result, metric, resamples, seed)
        summary = summarise(result, best_f1=True).with_interval(metrics[0].key, found)
        summaries.append(summary)
        if result.subset == first.subset:
            detectors.append(_errors(result, summary, metric, pictures))

    plots = []
    notes = []
    for subset in dict.fromkeys(result.subset for result in results):
        own = [result for result in results if result.subset == subset]
        rivals, why_none = find_rivals(own[0], metric=metric)
        summaries += [summarise_rival(rival, own[0]) for rival in rivals]
        rivals, _ = find_rivals(own[0], metric=metric, with_curves=True)
        notes += why_none
        figure = figure_of([panel(own, metric=metric, rivals=rivals)])
        plots.append((own[0].title, _embedded(render(figure, "png", _PLOT_DPI), "png")))
    scores = score_table(summaries, metrics)

    loader = jinja2.PackageLoader("caltech_eval.output", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.filters["cell"] = cell_text
    return environment.get_template("report.html").render(
        protocol=first.definition,
        subset=first.title,
        scores=replace(scores, footnotes=[*scores.footnotes, *notes]),
        plots=plots,
        detectors=detectors,
        has_pictures=pictures is not None,
        version=__version__,
    )


def _embedded(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _errors(
    result: Result, summary: Summary, metric: str | None, pictures: Source | None
) -> _Errors:
    errors = break_down(result, metric)
    by_class = []
    if len(summary.per_class) > 1:
        by_class.append(class_table(summary, result.shown_metrics(metric)))
    return _Errors(
        name=result.detector,
        at=list(errors.thresholds)[-1],
        tables=_tables(result, errors, metric),
        by_class=by_class,
        sheets=_sheets(result, errors, pictures) if pictures else [],
    )


def _tables(result: Result, errors: Breakdown, metric: str | None) -> list[Table]:
    heading = result.metric(metric).heading
    unit = "Video" if result.truth.images.frames else "Image"
    points: list[list[Cell]] = [
        [name, point.score, Percent(1 - point.recall), Percent(point.precision)]
        for name, point in errors.thresholds.items()
    ]
    kinds: list[list[Cell]] = [
        [one.kind, one.number, Percent(one.if_removed)] for one in errors.false_positives
    ]
    meaning = (
        f"{heading} is {Percent(result.value(metric))} with them all. A duplicate fits an object "
        f"that is taken. Poor localisation has an IoU of {NEAR_IOU} or more with an object. "
        "The rest is background."
    )
    tables = [
        Table(["For", "Score", "Miss rate, %", "Precision, %"], points, "Score thresholds"),
        Table(["Kind", "Number", f"{heading} without, %"], kinds, "False positives", [meaning]),
        _misses("Misses by height", "Pixels", errors.by_height),
        _misses("Misses by visibility", "Visible", errors.by_visibility),
        Table(
            [unit, "Counted", "Missed", "False positives"], errors.worst, f"Worst {unit.lower()}s"
        ),
    ]
    return [table for table in tables if table.rows]


def _misses(title: str, heading: str, groups: Sequence[Group]) -> Table:
    rows: list[list[Cell]] = [
        [group.name, group.counted, group.missed, Percent(group.missed / group.counted)]
        for group in groups
    ]
    return Table([heading, "Counted", "Missed", "Miss rate, %"], rows, title)


def _sheets(result: Result, errors: Breakdown, pictures: Source) -> list[tuple[str, Sheet]]:
    false_rows = errors.false_rows[:_CROPS_PER_SHEET]
    false = result.detections.take(false_rows)
    missed = result.truth.take(errors.missed_rows[:_CROPS_PER_SHEET])
    wanted = [
        *map(Crop, false.image, false.xyxy, false_rows),
        *map(Crop, missed.image, missed.xyxy),
    ]
    captions = [f"score {score:.4g}" for score in false.score] + missed.label_names
    least_score = list(errors.thresholds.values())[-1].score

    sheets: dict[str, Sheet] = {}
    for position, jpeg in sorted(crops(result, pictures, wanted, least_score).items()):
        title = "Top false positives" if position < len(false) else "Largest misses"
        image_name = result.truth.images.names[wanted[position].image]
        crop = (_embedded(jpeg, "jpeg"), f"{image_name} {captions[position]}")
        sheets.setdefault(title, []).append(crop)
    return list(sheets.items())
