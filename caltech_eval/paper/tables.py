"""A paper file's table, as the `Table` that every style is written from."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import isnan

from caltech_eval.errors import InputError
from caltech_eval.evaluation.slices import Slice
from caltech_eval.messages import listed
from caltech_eval.output.latex import macro_name
from caltech_eval.output.scores import definition, key_of, sources_of
from caltech_eval.output.table_cells import (
    DASH,
    Cell,
    Label,
    Percent,
    marked_row,
    score_cell,
    with_ranks,
)
from caltech_eval.output.tables import Table
from caltech_eval.paper.inputs import Column
from caltech_eval.paper.keys import at
from caltech_eval.paper.scorebook import PaperScore, Scorebook
from caltech_eval.published.baselines import Baseline
from caltech_eval.published.names import USUAL_VARIANTS, Name
from caltech_eval.scoring.protocol import Protocol

_LONGEST_HEADING = 10


class PaperTable:
    def __init__(self, name: str, book: Scorebook) -> None:
        self.name = name
        self.book = book
        self.paper = book.paper
        self.recipe = self.paper.tables[name]
        with at("table", name, "columns"):
            columns = book.inputs.with_slices(self.recipe.columns)
            if len(set(map(str, columns))) < len(columns):
                raise InputError("A column is there twice.")
        # The columns of a benchmark stand together, under its title.
        truths = [column.truth for column in columns]
        self.columns = sorted(columns, key=lambda column: truths.index(column.truth))
        self.headings = book.by_column(self.recipe.headings, "table", name, "headings")
        with at("table", name, "headings"):
            for column in self.headings.keys() - set(map(str, columns)):
                raise InputError(f"The table has no column {column}.")
        with at("table", name, "rows"):
            self.groups = book.names(self.recipe.rows)
            self.scores = {
                row: [book.score(row, column) for column in self.columns]
                for group in self.groups
                for row in group
            }

    def printed(self) -> Table:
        ranked = [
            with_ranks(list(map(self._cell, scores)), column.metric.lower_is_better)
            for column, *scores in zip(self.columns, *self.scores.values(), strict=True)
        ]
        rows = zip(self.scores, *ranked, strict=True)
        headings = [
            self._label(self._heading(column), "↓" if column.metric.lower_is_better else "↑")
            for column in self.columns
        ]
        return Table(
            columns=[self._label(self.recipe.corner), *headings],
            rows=[marked_row(self._label(name), cells) for name, *cells in rows],
            groups=[Label(""), *map(self._group, self.columns)],
            rules=list(accumulate(map(len, self.groups))),
            key=list(dict.fromkeys(self._key())),
            footnotes=list(dict.fromkeys(self._footnotes())),
        )

    def for_spreadsheet(self) -> Table:
        """The printed digits as plain numbers. A standard deviation has a column of its own."""
        columns: dict[str, list[Cell]] = {self.recipe.corner: list(self.scores)}
        for column, *scores in zip(self.columns, *self.scores.values(), strict=True):
            cells = [self._cell(score)._replace(if_undefined="") for score in scores]
            columns[str(column)] = [cell.number for cell in cells]
            if any(cell.sd is not None for cell in cells):
                columns[f"{column} sd"] = [cell.sd_number for cell in cells]
        columns["source"] = list(map(_sources, self.scores.values()))
        return Table(list(columns), list(zip(*columns.values(), strict=True)))

    def macros(self) -> Iterator[tuple[str, str, str]]:
        """The name, the text and the place of each cell's number."""
        for score in self._every_score():
            column = score.column
            protocol = self.book.inputs.protocol(column.truth)
            words = [self.name, score.name, column.truth]
            if protocol.has_subsets:
                words.append(column.subset)
            for name, value in column.slice.values:
                words += [name, _with_signs_spelt(value)]
            if column.metric != protocol.metric():
                words.append(column.metric.heading)
            cell = self._cell(score)
            place = f"{self.name}, {score.name}, {column}"
            yield macro_name(*words), cell.number, place
            if cell.sd is not None:
                yield macro_name(*words, "Sd"), cell.sd_number, f"{place}, sd"

    def _every_score(self) -> list[PaperScore]:
        return [score for scores in self.scores.values() for score in scores]

    def _cell(self, score: PaperScore) -> Percent:
        decimals = self.recipe.decimals
        if decimals is None:
            decimals = self.paper.style.decimals
        cell = score_cell(score.value, score.column.metric.key, decimals, score.baseline)
        return cell._replace(sd=score.sd, if_undefined=DASH)

    def _label(self, text: str, marks: str = "") -> Label:
        return Label(text, marks, self.paper.latex.get(text, ""))

    def _varies(self, column: Column) -> tuple[bool, bool]:
        """Whether a heading must name the subset, and the metric."""
        has_subsets = self.book.inputs.protocol(column.truth).has_subsets
        metrics = {other.metric.key for other in self.columns if other.truth == column.truth}
        return has_subsets, len(metrics) > 1 or not has_subsets

    def _heading(self, column: Column) -> str:
        if str(column) in self.headings:
            return self.headings[str(column)]
        by_subset, by_metric = self._varies(column)
        words = []
        if by_subset:
            words.append(_short(column.subset, self.book.inputs.protocol(column.truth)))
        words += [f"{name} {text}" for name, text in column.slice.values]
        if by_metric:
            words.append(column.metric.heading)
        return " ".join(words)

    def _group(self, column: Column) -> Label:
        label = self._label(self.paper.truths[column.truth].title)
        _, by_metric = self._varies(column)
        if by_metric or not label.text:
            return label
        metric = f" ({column.metric.heading})"
        return Label(label.text + metric, latex=label.latex and label.latex + metric)

    def _place(self, column: Column) -> str:
        title = self.paper.truths[column.truth].title or column.truth
        has_subsets, _ = self._varies(column)
        subset = f" {column.subset}" if has_subsets else ""
        return f"{title}{subset} ({column.metric.heading})"

    def _key(self) -> Iterator[str]:
        scores = self._every_score()
        yield from key_of(_baselines_of(scores))
        for score in scores:
            baseline = score.baseline
            if baseline and baseline.kind == "quoted":
                yield f"{baseline.marks} {score.name}: {baseline.source.rstrip('.')}."
            elif baseline and _has_other_variant(score.name, baseline.name):
                title = self.paper.truths[score.column.truth].title
                yield f"On {title}, {score.name} is {baseline.name}."
        yield from _about_runs(scores)
        for name in filter(self.paper.detectors.__contains__, self.scores):
            if choice := self.book.choice(name):
                column, _, count = choice
                yield f"{name} is the best of {count} checkpoints, chosen on {self._place(column)}."
        for column in self.columns:
            whole = self.book.inputs.blank_result(column._replace(slice=Slice()))
            if changes := whole.stated_changes:
                yield f"{self.paper.truths[column.truth].title} has changed settings ({changes})."

    def _footnotes(self) -> Iterator[str]:
        scores = self._every_score()
        own = [(score, one) for score in scores for one in score.summaries]
        yield from (definition(one, score.column.metric) for score, one in own)
        yield from sources_of(_baselines_of(scores))
        yield from (note for _, one in own for note in one.notes)
        names: dict[str, dict[str, None]] = {}
        for score, one in own:
            names.setdefault(one.signature, {})[score.name] = None
        yield from (f"Signature ({listed(who, 4)}): {text}" for text, who in names.items())


def _short(subset: str, protocol: Protocol) -> str:
    """Reasonable_occ=heavy is HO in papers, and Reasonable-day is Day."""
    if subset in protocol.subset_headings:
        return protocol.subset_headings[subset]
    if len(subset) <= _LONGEST_HEADING:
        return subset
    aliases = [alias for alias, name in protocol.subset_aliases.items() if name == subset]
    aliases = [alias for alias in aliases if len(alias) <= _LONGEST_HEADING]
    return max(aliases, key=len, default=subset)


def _baselines_of(scores: Sequence[PaperScore]) -> list[Baseline]:
    return [score.baseline for score in scores if score.baseline]


def _sources(row: Sequence[PaperScore]) -> str:
    sources = [f"{one.kind}: {one.source}" for one in _baselines_of(row) if one.source]
    return "; ".join(dict.fromkeys(sources))


def _has_other_variant(typed: str, published: Name) -> bool:
    return published.key not in [Name(typed, variant).key for variant in USUAL_VARIANTS]


def _about_runs(scores: Sequence[PaperScore]) -> Iterator[str]:
    """How many runs each mean is of: once, if all are alike."""
    averaged = [score for score in scores if len(score.runs) > 1 and not isnan(score.value)]
    places: dict[int, dict[str, None]] = {}
    for score in averaged:
        places.setdefault(len(score.runs), {})[f"{score.name} on {score.column.truth}"] = None
    for count, where in places.items():
        whose = f" ({listed(where, 99)})" if len(places) > 1 else ""
        yield f"±: mean and sample standard deviation of {count} runs{whose}."


def _with_signs_spelt(value: str) -> str:
    """A macro has only letters, and -1 is not 1, nor is 1.5 15."""
    value = re.sub(r"(?<!\w)-(?=\d)", " minus ", value)
    return re.sub(r"(?<=\d)\.(?=\d)", " point ", value)
