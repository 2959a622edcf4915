"""What is said under a paper's table, and what is wrong with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan

from caltech_eval.messages import listed
from caltech_eval.output.latex import letters_that_pdflatex_lacks, setting_that_fits
from caltech_eval.output.scores import definition, key_of, sources_of
from caltech_eval.output.tables import PrintedTable
from caltech_eval.paper.contents import TableRecipe
from caltech_eval.paper.score_columns import UNKNOWN_METRIC, ScoreColumn
from caltech_eval.paper.scorebook import PaperScore, Scorebook
from caltech_eval.published.baselines import Baseline
from caltech_eval.published.detector_names import USUAL_VARIANTS, Name


@dataclass(frozen=True)
class TableNotes:
    book: Scorebook
    recipe: TableRecipe
    columns: Sequence[ScoreColumn]
    headings: Mapping[str, str]  # the user's own
    scores: Mapping[str, Sequence[PaperScore]]  # of each row

    def _every_score(self) -> list[PaperScore]:
        subtracted = [self.book.subtracted(column) for column in self.columns if column.minus]
        return [*(score for scores in self.scores.values() for score in scores), *subtracted]

    def _meanings_of_marks(self) -> Iterator[str]:
        scores = self._every_score()
        yield from key_of(_baselines_of(scores))
        for score in scores:
            if score.baseline and score.kind == "quoted":
                yield f"{score.baseline.marks} {score.name}: {score.baseline.source.rstrip('.')}."

    def key(self) -> Iterator[str]:
        """For the reader."""
        if self.recipe.marks:
            yield from self._meanings_of_marks()
        scores = self._every_score()
        for score in scores:
            if score.baseline and _has_other_variant(score.name, score.baseline.name):
                title = self.book.truths.title(score.column.truth)
                yield f"On {title}, {score.name} is {score.baseline.name}."
        yield from _about_runs(scores)
        for name in filter(self.book.paper.detectors.__contains__, self.scores):
            if choice := self.book.choice(name):
                column, _, count = choice
                place = self.book.columns.description(column)
                yield f"{name} is the best of {count} checkpoints, chosen on {place}."
        for column, *own in zip(self.columns, *self.scores.values(), strict=True):
            yield from self._about_column(column)
            if not count_alike(own):
                yield from filter(None, map(self._own_settings, own))

    def _about_column(self, column: ScoreColumn) -> Iterator[str]:
        if column.name:
            heading = self.headings.get(column.name, column.heading or column.name)
            minus = ""
            if column.minus:
                other = self.book.subtracted(column)
                marks = other.baseline.marks if other.baseline and self.recipe.marks else ""
                minus = f", minus {other.name} {marks}".rstrip()
            yield f"{heading}: {self.book.columns.description(column)}{minus}."
        elif changes := self.book.columns.changes(column):
            yield f"{self.book.truths.title(column.truth)} has changed settings ({changes})."

    def _own_settings(self, score: PaperScore) -> str:
        files = self.book.files(score.name, score.column.truth).files if score.runs else None
        only_class = files and files.settings.get("only_class")
        return f"{score.name} is scored on the class {only_class} alone." if only_class else ""

    def footnotes(self) -> Iterator[str]:
        """For the author."""
        scores = self._every_score()
        own = [(score, one) for score in scores for one in score.summaries]
        yield from (definition(one, score.column.metric) for score, one in own)
        yield from sources_of(_baselines_of(scores))
        if not self.recipe.marks:
            yield from (
                f"{row}: {sources_text(own)}"
                for row, own in self.scores.items()
                if sources_text(own)
            )
        yield from (note for _, one in own for note in one.notes)
        names: dict[str, dict[str, None]] = {}
        for score, one in own:
            names.setdefault(one.signature, {})[score.name] = None
        yield from (f"Signature ({listed(who, 4)}): {text}" for text, who in names.items())

    def warnings(self, table: PrintedTable) -> Iterator[str]:
        for row, scores in self.scores.items():
            if gaps := [score for score in scores if score.why_none]:
                more = f", and in {len(gaps) - 1} more" if len(gaps) > 1 else ""
                yield f"{row} has a dash in {gaps[0].column.label}{more}. {gaps[0].why_none}"
        for column, *scores in zip(self.columns, *self.scores.values(), strict=True):
            if not any(score.kind for score in scores):
                yield f"No row has a score in {column.label}."
            elif all(isnan(score.value) for score in scores):
                yield f"{column.label} is undefined under its settings, or nobody is counted."
            elif not count_alike(scores):
                yield f"In {column.label} the rows count different objects, so none is in bold."
            elif column.metric.key == UNKNOWN_METRIC and self.recipe.bold:
                yield f"To have the best in bold, give [truth.{column.truth}] a protocol."
        if setting_that_fits(table) is None:
            yield "It may be wider than a page. Split it, or give fewer decimals."
        if letters := letters_that_pdflatex_lacks(table):
            yield f"pdfLaTeX may lack {listed(letters)}. Give that text's LaTeX under [latex]."


def count_alike(scores: Sequence[PaperScore]) -> bool:
    """Whether the user's own rows are all scored on the same objects."""
    return len({one.counts["counted"] for score in scores for one in score.summaries}) < 2


def _baselines_of(scores: Sequence[PaperScore]) -> list[Baseline]:
    return [score.baseline for score in scores if score.baseline]


def sources_text(row: Sequence[PaperScore]) -> str:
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
