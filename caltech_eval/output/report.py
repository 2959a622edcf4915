"""One self-contained HTML page."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import jinja2

from caltech_eval.analysis.baselines import find_baselines
from caltech_eval.analysis.bootstrap import interval
from caltech_eval.analysis.breakdown import NEAR, Breakdown, Group, break_down
from caltech_eval.analysis.lines import panel
from caltech_eval.analysis.summary import summarise, summarise_baseline
from caltech_eval.formats.options import Path
from caltech_eval.formats.source import Source, open_source
from caltech_eval.output.figures import render
from caltech_eval.output.pictures import Crop, crops
from caltech_eval.output.plots import figure_of
from caltech_eval.output.scores import class_table, score_table
from caltech_eval.output.tables import Cell, Percent, Table, cell_text
from caltech_eval.protocols.result import Result
from caltech_eval.version import __version__

_CROPS = 24


def _embedded(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _misses(title: str, heading: str, groups: Sequence[Group]) -> Table:
    rows: list[list[Cell]] = [[g.name, g.counted, g.missed, Percent(g.missed / g.counted)] for g in groups]
    return Table([heading, "Counted", "Missed", "Miss rate, %"], rows, title)


def _tables(result: Result, errors: Breakdown, metric: str | None) -> list[Table]:
    lead, unit = result.metric(metric), "Video" if result.truth.images.frames else "Image"
    points: list[list[Cell]] = [
        [name, point.score, Percent(1 - point.recall), Percent(point.precision)]
        for name, point in errors.thresholds.items()
    ]
    kinds: list[list[Cell]] = [[kind.kind, kind.number, Percent(kind.if_removed)] for kind in errors.false_positives]
    meaning = (
        f"{lead.heading} is {Percent(result.value(metric))} with them all. A duplicate fits an object that is taken; "
        f"poor localisation overlaps one by {NEAR} or more; the rest is background."
    )
    tables = [
        Table(["For", "Score", "Miss rate, %", "Precision, %"], points, "Score thresholds"),
        Table(["Kind", "Number", f"{lead.heading} without, %"], kinds, "False positives", [meaning]),
        _misses("Misses by height", "Pixels", errors.by_height),
        _misses("Misses by visibility", "Visible", errors.by_visibility),
        Table([unit, "Counted", "Missed", "False positives"], errors.worst, f"Worst {unit.lower()}s"),
    ]
    return [table for table in tables if table.rows]


def _sheets(result: Result, errors: Breakdown, pictures: Source) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    names, least = result.truth.images.names, list(errors.thresholds.values())[-1].score
    false, missed = result.detections.take(errors.false_rows[:_CROPS]), result.truth.take(errors.missed_rows[:_CROPS])
    wanted = [*map(Crop, false.image, false.xyxy, errors.false_rows), *map(Crop, missed.image, missed.xyxy)]
    captions = [f"score {score:.4g}" for score in false.score] + missed.label_names
    made = sorted(crops(result, pictures, wanted, least).items())
    for title, is_false in (("Top false positives", True), ("Largest misses", False)):
        own = ((at, data) for at, data in made if (at < len(false)) == is_false)
        if sheet := [(_embedded(data, "jpeg"), f"{names[wanted[at].image]} {captions[at]}") for at, data in own]:
            yield title, sheet


def report(
    results: Sequence[Result],
    images: Path | None = None,
    metric: str | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> str:
    """The page for some detectors on some subsets. Errors are broken down on the first subset."""
    first, pictures = results[0], open_source(images) if images else None
    lead, subsets = first.metric(metric), list(dict.fromkeys(result.subset for result in results))
    summaries = [
        summarise(r, best_f1=True).with_interval(lead.key, interval(r, metric, resamples, seed)) for r in results
    ]
    plots, notes = [], list[str]()
    for subset in subsets:
        own = [result for result in results if result.subset == subset]
        baselines, why_not = find_baselines(own[0])
        summaries, notes = summaries + [summarise_baseline(baseline) for baseline in baselines], notes + why_not
        plots.append((subset, _embedded(render(figure_of([panel(own, False, metric, baselines)]), "png", 170), "png")))
    scores = score_table(summaries, first.shown_metrics(metric))
    detectors: list[dict[str, Any]] = []
    for result, summary in zip(results, summaries, strict=False):
        if result.subset == first.subset:
            errors = break_down(result, metric)
            by_class = [class_table(summary, first.shown_metrics(metric))] * (len(summary.per_class) > 1)
            sheets = list(_sheets(result, errors, pictures)) if pictures else []
            described = {"name": result.detector, "at": list(errors.thresholds)[-1], "by_class": by_class}
            detectors.append(described | {"tables": _tables(result, errors, metric), "sheets": sheets})
    environment = jinja2.Environment(loader=jinja2.PackageLoader("caltech_eval.output", "."), autoescape=True)
    environment.filters["cell"] = cell_text
    return environment.get_template("report.html").render(
        protocol=first.definition,
        subset=first.subset,
        scores=replace(scores, footnotes=[*scores.footnotes, *notes]),
        plots=plots,
        detectors=detectors,
        has_pictures=pictures is not None,
        version=__version__,
    )
