"""A paper file's figures, in which each name keeps one style."""

from collections.abc import Iterator

from caltech_eval.analysis.panels import Panel, Subject, panels_of
from caltech_eval.errors import InputError
from caltech_eval.files.writing import Written
from caltech_eval.output.figures import render
from caltech_eval.output.plots import figure_of
from caltech_eval.paper.file import FigureRecipe
from caltech_eval.paper.inputs import Column
from caltech_eval.paper.keys import at
from caltech_eval.paper.scorebook import Scorebook


def figure_files(book: Scorebook) -> Iterator[Written]:
    figures = book.paper.figures
    panels = {name: _panels(name, book) for name in figures}
    lines = [line for own in panels.values() for panel in own for line in panel.lines]
    for name, (recipe, options) in figures.items():
        with at("figure", name):
            figure = figure_of(panels[name], options, among=lines)
        for kind in dict.fromkeys(recipe.formats):
            yield f"{name}.{kind}", render(figure, kind)


def _panels(figure: str, book: Scorebook) -> list[Panel]:
    recipe, _ = book.paper.figures[figure]
    with at("figure", figure, "rows"):
        groups = book.names(recipe.rows or list(book.paper.detectors))
    names = [name for group in groups for name in group]
    panels = []
    with at("figure", figure, "panels"):
        columns = book.inputs.with_slices(recipe.panels)
        has_several_truths = len({column.truth for column in columns}) > 1
        for column in columns:
            truth_title = book.paper.truths[column.truth].title
            for panel in _panels_of_column(column, names, recipe, book):
                if has_several_truths and not panel.grid:
                    panel = panel._replace(title=f"{truth_title}, {panel.title}")
                panels.append(panel)
    return panels


def _panels_of_column(
    column: Column, names: list[str], recipe: FigureRecipe, book: Scorebook
) -> list[Panel]:
    blank = book.inputs.blank_result(column)
    is_headline = column.metric == blank.metric()
    metric = None if is_headline else column.metric.key
    subject = Subject(metric, recipe.precision_recall, recipe.f1, recipe.per_class)
    column = column._replace(metric=subject.metric_of(blank))
    detectors = {}
    baselines = []
    for name in names:
        if name in book.paper.detectors:
            if runs := book.runs(name, column.truth):
                detectors[name] = [run.result(column) for run in runs]
                book.score(name, column)  # for results.json
        elif baseline := book.published(name, column, with_curve=True):
            baselines.append(baseline)
        elif name in book.paper.quoted:
            book.inputs.say(f"{name} has only the scores that you typed, so it has no curve.")
    if not detectors and not baselines:
        raise InputError(f"None of the rows has a curve on {column}.")
    return panels_of(blank, detectors, subject, baselines)
