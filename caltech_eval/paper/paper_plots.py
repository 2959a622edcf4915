"""A paper file's plots, in which each name keeps one style."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np
from matplotlib.figure import Figure

from caltech_eval.analysis.panels import Panel, Subject, panel_title, panels_of
from caltech_eval.analysis.plot_lines import PlotLine
from caltech_eval.errors import InputError
from caltech_eval.messages import choose
from caltech_eval.output.plots import figure_of
from caltech_eval.paper.contents import PlotRecipe
from caltech_eval.paper.detector_runs import Need
from caltech_eval.paper.keys import at
from caltech_eval.paper.score_columns import ScoreColumn
from caltech_eval.paper.scorebook import Scorebook


def plots(book: Scorebook) -> Iterator[tuple[str, Figure]]:
    every = [
        PaperPlot(name, recipe, book)
        for name, (recipe, _) in book.paper.figures.items()
        if isinstance(recipe, PlotRecipe)
    ]
    panels = {plot.name: plot.panels() for plot in every}
    lines = [line for own in panels.values() for panel in own for line in panel.lines]
    for name, own in panels.items():
        _, options = book.paper.figures[name]
        with at("figure", name):
            figure = figure_of(own, options, among=lines)
        yield name, figure


class PaperPlot:
    def __init__(self, name: str, recipe: PlotRecipe, book: Scorebook) -> None:
        self.name = name
        self.recipe = recipe
        self.book = book
        # Only a scatter plot can show a row that has nothing but a typed score.
        every_row = None if self.recipe.against else list(book.paper.detectors)
        with at("figure", name, "rows"):
            groups = book.names(self.recipe.rows or every_row)
        self.rows = [row for group in groups for row in group]
        with at("figure", name, "panels"):
            columns = book.columns.with_slices(self.recipe.panels)
            self.needs = [self._need(column) for same in columns for column in same]
        book.expect(self.rows, self.needs)
        self._left_out: dict[str, list[str]] = {}  # why, for each row

    def _need(self, column: ScoreColumn) -> Need:
        recipe = self.recipe
        column.refuse_difference()
        if recipe.against:
            return Need(column)
        if column.criteria:
            raise InputError(f"{column.name} is at one point of a curve. Name the curve's column.")
        blank = self.book.columns.blank_result(column)
        metric = None if column.metric == blank.metric() else column.metric.key
        subject = Subject(metric, recipe.precision_recall, recipe.f1, recipe.per_class)
        drawn = subject.metric_of(blank)
        if column.scores_of and drawn != column.metric:  # its name stands for another metric
            column = column._replace(scores_of=f"{column.scores_of}:{drawn.heading}")
        return Need(column._replace(metric=drawn), subject)

    def panels(self) -> list[Panel]:
        panels = []
        has_several_truths = len({column.truth for column, _ in self.needs}) > 1
        for column, subject in self.needs:
            with at("figure", self.name, "panels"):
                own = [self._scatter(column)] if subject is None else self._curves(column, subject)
            for panel in own:
                if column.heading is not None and not column.slice.values:
                    panel = panel._replace(title=column.heading)
                elif has_several_truths and not panel.grid:
                    title = self.book.truths.title(column.truth)
                    panel = panel._replace(title=f"{title}, {panel.title}")
                panels.append(panel)
        for row, reasons in self._left_out.items():
            share = f" of {len(reasons)} of its panels" if len(reasons) < len(self.needs) else ""
            self.book.notes.warn(f"Figure {self.name}: {row} is left out{share}. {reasons[0]}")
        return panels

    def _leave_out(self, row: str, reason: str) -> None:
        self._left_out.setdefault(row, []).append(reason)

    def _curves(self, column: ScoreColumn, subject: Subject) -> list[Panel]:
        book = self.book
        detectors = {}
        baselines = []
        for row in self.rows:
            if row not in book.paper.detectors:
                published = book.published(row, column, with_curve=True)
                if published.baseline:
                    baselines.append(published.baseline)
                else:
                    self._leave_out(row, published.why_none or "A typed score has no curve.")
            elif runs := book.runs(row, Need(column, subject)):
                detectors[row] = [run.curves[str(column), subject] for run in runs]
                book.score(row, column)  # for results.json
            elif self.recipe.rows:
                self._leave_out(row, f"It has no files on {column.truth}.")
        if not detectors and not baselines:
            raise InputError(f"None of the rows has a curve on {column}.")
        return panels_of(book.columns.blank_result(column), detectors, subject, baselines)

    def _scatter(self, column: ScoreColumn) -> Panel:
        book = self.book
        with at("figure", self.name, "against"):
            heading = choose(str(self.recipe.against), book.columns.facts, "fact")
            if self.recipe.precision_recall or self.recipe.f1 or self.recipe.per_class:
                raise InputError("A scatter plot has no curves to choose among.")
        _, options = book.paper.figures[self.name]
        points = []
        for row in self.rows:
            score = book.score(row, column)
            fact = book.fact(row, heading)
            if fact is None:
                self._leave_out(row, f"It has no fact {heading!r}.")
            elif not isinstance(fact, Decimal) or not fact.is_finite():
                self._leave_out(row, f"Its {heading!r} is no number. Write it without quotes.")
            elif np.isnan(score.value):
                self._leave_out(row, score.why_none or f"It has no score in {column}.")
            elif not _is_within(float(fact), options.xlim):
                self._leave_out(row, f"Its {heading!r} is outside xlim.")
            elif not _is_within(score.value, options.ylim):
                self._leave_out(row, "Its score is outside ylim, which is in fractions.")
            else:
                x, y = np.array([float(fact)]), np.array([100 * score.value])
                is_own = row in book.paper.detectors
                points.append(
                    PlotLine(row, score.value, x, y, "files" if is_own else "published", score.sd)
                )
        if not points:
            row, reasons = next(iter(self._left_out.items()))
            raise InputError(f"None of the rows can be plotted. {row}: {reasons[-1]}")
        title = column.subset
        if book.truths.has_boxes(column.truth):
            title = panel_title(book.columns.blank_result(column))
        return Panel(title, points, "scatter", column.metric.heading, against=heading)


def _is_within(value: float, limits: tuple[float, float] | None) -> bool:
    return limits is None or limits[0] <= value <= limits[1]
