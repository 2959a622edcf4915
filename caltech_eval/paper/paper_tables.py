"""A paper file's table, as the `PrintedTable` that every style is written from."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, groupby
from math import isnan, nan

from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.output.latex import escape, macro_name, with_raised_exponent
from caltech_eval.output.table_cells import (
    BEST,
    DASH,
    SECOND,
    TICK,
    Cell,
    Label,
    Percent,
    marked_row,
    score_cell,
    with_ranks,
)
from caltech_eval.output.tables import PrintedTable
from caltech_eval.paper.contents import Fact
from caltech_eval.paper.detector_runs import Need
from caltech_eval.paper.keys import at
from caltech_eval.paper.score_columns import UNKNOWN_METRIC, ScoreColumn
from caltech_eval.paper.scorebook import PaperScore, Scorebook
from caltech_eval.paper.table_headings import Heading, headings_of
from caltech_eval.paper.table_notes import TableNotes, count_alike, sources_text


class PaperTable:
    def __init__(self, name: str, book: Scorebook) -> None:
        self.name = name
        self.book = book
        self.paper = book.paper
        self.recipe = self.paper.tables[name]
        with at("table", name, "columns"):
            self.columns = self._find_columns()  # a text is the name of a fact
            labels = list(map(_label_of, self.columns))
            if len(set(labels)) < len(labels):
                raise InputError("A column is there twice.")
        self.score_columns = [column for column in self.columns if isinstance(column, ScoreColumn)]
        self.headings = book.columns.by_label(self.recipe.headings, "table", name, "headings")
        with at("table", name, "headings"):
            if others := self.headings.keys() - set(labels):
                raise InputError(f"The table has no column {listed(sorted(others))}.")
        with at("table", name, "rows"):
            self.groups = book.names(self.recipe.rows)
        self.rows = [row for group in self.groups for row in group]
        book.expect(self.rows, list(map(Need, self.score_columns)))

    def _find_columns(self) -> list[ScoreColumn | str]:
        """Between one fact and the next, the columns of a benchmark stand together."""
        columns: list[ScoreColumn | str] = []
        fact = self.book.columns.fact
        for are_facts, texts in groupby(self.recipe.columns, lambda text: bool(fact(text))):
            if are_facts:
                columns += [fact(text) or text for text in texts]
                continue
            own = [one for same in self.book.columns.with_slices(list(texts)) for one in same]
            truths = [column.truth for column in own]
            columns += sorted(own, key=lambda column: truths.index(column.truth))
        return columns

    @cached_property
    def _scores(self) -> dict[str, list[PaperScore]]:
        with at("table", self.name, "rows"):
            return {
                row: [self.book.score(row, column) for column in self.score_columns]
                for row in self.rows
            }

    def printed(self) -> PrintedTable:
        headings = headings_of(self.columns, self.headings, self.book.truths)
        own_headings = [
            self._label(heading.own, _arrow(column))
            for heading, column in zip(headings, self.columns, strict=True)
        ]
        notes = TableNotes(self.book, self.recipe, self.score_columns, self.headings, self._scores)
        rows = zip(self.rows, *map(self._printed_cells, self.columns), strict=True)
        table = PrintedTable(
            columns=[self._label(self.recipe.corner), *own_headings],
            rows=[marked_row(self._label(name), cells) for name, *cells in rows],
            groups=[(), *map(self._above, headings)],
            centred=[place for place, one in enumerate(self.columns, 1) if self._has_ticks(one)],
            rules=list(accumulate(map(len, self.groups))),
            key=list(dict.fromkeys(notes.key())),
            footnotes=list(dict.fromkeys(notes.footnotes())),
        )
        self.book.notes.warn(*(f"Table {self.name}: {text}" for text in notes.warnings(table)))
        return table

    def for_spreadsheet(self) -> PrintedTable:
        """The printed digits as plain numbers. A standard deviation has a column of its own."""
        columns: list[list[Cell]] = [[self.recipe.corner, *self.rows]]  # each with its heading
        for column in self.columns:
            if not isinstance(column, ScoreColumn):
                facts = (self.book.fact(row, column) for row in self.rows)
                columns.append([column, *map(_plain_fact, facts)])
                continue
            cells = [self._cell(row, column) for row in self.rows]
            numbers = ("" if isnan(cell.value) else Decimal(cell.number) for cell in cells)
            columns.append([column.label, *numbers])
            if any(cell.sd is not None for cell in cells):
                columns.append([f"{column.label} sd", *(cell.sd_number for cell in cells)])
        columns.append(["source", *map(sources_text, self._scores.values())])
        headings, *rows = zip(*columns, strict=True)
        return PrintedTable(headings, rows)

    def macros(self) -> Iterator[tuple[str, str, str]]:
        """The name, the text and the place of each score's number."""
        for row in self.rows:
            for column in self.score_columns:
                words = [self.name, row, *self._words(column)]
                cell = self._cell(row, column)
                place = f"{self.name}, {row}, {column.label}"
                yield macro_name(*words), cell.number, place
                if cell.sd is not None:
                    yield macro_name(*words, "Sd"), cell.sd_number, f"{place}, sd"

    def _words(self, column: ScoreColumn) -> list[str]:
        protocol = self.book.truths.protocol(column.truth)
        words = [column.name or column.truth]
        if not column.name and self.book.truths.has_subsets(column.truth):
            words.append(column.subset)
        for name, value in column.slice.values:
            words += [name, _with_signs_spelt(value)]
        if not column.name and (protocol is None or column.metric != protocol.metric()):
            words.append(column.metric.heading)
        return words

    # ---- Cells

    def _printed_cells(self, column: ScoreColumn | str) -> Sequence[Cell]:
        if not isinstance(column, ScoreColumn):
            return [self._fact_cell(row, column) for row in self.rows]
        cells = [self._cell(row, column) for row in self.rows]
        scores = [self.book.score(row, column) for row in self.rows]
        if column.minus or column.metric.key == UNKNOWN_METRIC or not count_alike(scores):
            return cells
        is_shown = {BEST: self.recipe.bold, SECOND: self.recipe.bold and self.recipe.underline}
        return [
            cell if is_shown.get(cell.rank) else cell._replace(rank=0)
            for cell in with_ranks(cells, column.metric.lower_is_better)
        ]

    def _cell(self, row: str, column: ScoreColumn) -> Percent:
        cell = self._score_cell(self.book.score(row, column))
        if not column.minus:
            return cell
        difference = self.book.difference(row, column)
        decimals = min(cell.decimals, self._score_cell(difference.minus).decimals)
        if row == difference.minus.name:
            return Percent(nan, if_undefined=DASH)
        return cell._replace(value=difference.value, decimals=decimals, sd=None, is_signed=True)

    def _score_cell(self, score: PaperScore) -> Percent:
        decimals = self.recipe.decimals
        if decimals is None:
            decimals = self.paper.style.decimals
        cell = score_cell(score.value, score.column.metric.key, decimals, score.baseline)
        marks = cell.marks if self.recipe.marks else ""
        return cell._replace(sd=score.sd, if_undefined=DASH, marks=marks)

    def _fact_cell(self, row: str, heading: str) -> Cell:
        fact = self.book.fact(row, heading)
        if fact is None:
            return Label("" if self._has_ticks(heading) else DASH)
        if isinstance(fact, bool):
            return Label(TICK if fact else "")
        return self._label(fact) if isinstance(fact, str) else fact

    def _has_ticks(self, column: ScoreColumn | str) -> bool:
        if isinstance(column, ScoreColumn):
            return False
        return any(isinstance(self.book.fact(row, column), bool) for row in self.rows)

    def _label(self, text: str, marks: str = "") -> Label:
        return Label(text, marks, self.paper.latex.get(text, ""))

    def _above(self, heading: Heading) -> tuple[Label, ...]:
        title = self._label(heading.benchmark)
        if heading.benchmark_metric and title.text:
            metric = f" ({heading.benchmark_metric})"
            title = Label(
                title.text + metric,
                latex=title.latex and title.latex + with_raised_exponent(escape(metric)),
            )
        return title, self._label(heading.shared)


def _label_of(column: ScoreColumn | str) -> str:
    return column.label if isinstance(column, ScoreColumn) else column


def _arrow(column: ScoreColumn | str) -> str:
    if not isinstance(column, ScoreColumn) or column.metric.key == UNKNOWN_METRIC:
        return ""
    return "↓" if column.metric.lower_is_better else "↑"


def _plain_fact(fact: Fact | None) -> Cell:
    if isinstance(fact, bool):
        return str(fact).lower()
    return "" if fact is None else fact


def _with_signs_spelt(value: str) -> str:
    """A macro has only letters, and -1 is not 1, nor is 1.5 15."""
    value = re.sub(r"(?<!\w)-(?=\d)", " minus ", value)
    return re.sub(r"(?<=\d)\.(?=\d)", " point ", value)
