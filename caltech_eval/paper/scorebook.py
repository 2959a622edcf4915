"""What a name in a paper file stands for, and its score in a column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from math import isnan, nan
from typing import Any, NamedTuple

from caltech_eval.analysis.runs import mean_and_sd, place_of_best
from caltech_eval.analysis.summary import Summary
from caltech_eval.boxes.columns import Remembering
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.paper.contents import Fact, Quoted, Typed
from caltech_eval.paper.detector_runs import Need, Run, Runs
from caltech_eval.paper.keys import at
from caltech_eval.paper.score_columns import PaperColumns, ScoreColumn, detector_settings
from caltech_eval.paper.truths import Truths
from caltech_eval.published.baselines import Baseline, is_published_anywhere, named_baseline
from caltech_eval.published.detector_names import Name, plain
from caltech_eval.published.quoted_scores import decimals_of
from caltech_eval.scoring.result import Result

_NEARLY_THE_SAME = 0.8  # difflib's ratio


@dataclass(frozen=True)
class PaperScore:
    """A name's score in a column: that of the user's runs, a baseline's, or else none."""

    name: str
    column: ScoreColumn
    runs: tuple[Run, ...] = ()
    baseline: Baseline | None = None
    why_none: str = ""  # of a published detector

    @property
    def kind(self) -> str:
        """Empty if there is no score."""
        if self.baseline:
            return self.baseline.kind
        return "own" if self.runs else ""

    @property
    def value(self) -> float:
        if self.baseline:
            return self.baseline.metrics[self.column.metric.key]
        return mean_and_sd(self._values)[0] if self.runs else nan

    @property
    def sd(self) -> float | None:
        if self.baseline:
            return self.baseline.sd
        return mean_and_sd(self._values)[1] if len(self.runs) > 1 else None

    @property
    def _values(self) -> list[float]:
        return [one.metrics[self.column.metric.key] for one in self.summaries]

    @property
    def summaries(self) -> list[Summary]:
        return [run.summaries[str(self.column)] for run in self.runs]

    def as_json(self) -> dict[str, Any]:
        key = self.column.metric.key
        signed: Sequence[Baseline | Summary] = [self.baseline] if self.baseline else self.summaries
        return {
            "name": self.name,
            "column": str(self.column),
            "metric": key,
            "kind": self.kind,
            "value": self.value,
            "sd": self.sd,
            "signature": next((one.signature for one in signed), "") or None,
            "source": (self.baseline.source or None) if self.baseline else None,
            "runs": [
                {"path": run.path, "value": one.metrics[key], "signature": one.signature}
                for run, one in zip(self.runs, self.summaries, strict=True)
            ],
            "notes": list(dict.fromkeys(note for one in self.summaries for note in one.notes)),
        }


class BestCheckpoint(NamedTuple):
    """The best checkpoint."""

    column: ScoreColumn
    run: Run
    among: int


class RowDifference(NamedTuple):
    """A row's score less another's."""

    score: PaperScore
    minus: PaperScore

    @property
    def value(self) -> float:
        return self.score.value - self.minus.value

    def as_json(self, column: ScoreColumn) -> dict[str, Any]:
        own = {"column": column.label, "value": self.value, "minus": self.minus.name}
        return self.score.as_json() | own | {"kind": "difference", "sd": None, "runs": []}


class Scorebook(Remembering):
    """A name is one of the file's detectors, or else is quoted or published."""

    def __init__(self, truths: Truths) -> None:
        self.truths = truths
        self.paper = truths.paper
        self.notes = truths.notes
        self.columns = PaperColumns(truths)
        # All that were asked for
        self.scores: dict[tuple[str, str], PaperScore] = {}
        self.differences: dict[tuple[str, str], dict[str, Any]] = {}
        self._needs: dict[tuple[str, str], list[Need]] = {}  # by detector and ground truth
        self._quoted = {name: self._quotes(name, one) for name, one in self.paper.quoted.items()}
        self._facts: dict[str, dict[str, Fact]] = {}
        self._facts_shown: set[str] = set()
        for typed, facts in self.paper.facts.items():
            with at("facts", typed):
                if self._facts.setdefault(self._row_key(self.name(typed)), facts) is not facts:
                    raise InputError("Another [facts] is of the same row. Join them.")

    def _quotes(self, name: str, quoted: Quoted) -> dict[str, Typed]:
        quotes = {}
        for text, typed in quoted.scores.items():
            with at("quoted", name, text):
                column = self.columns.find(text)
                if column.minus:
                    raise InputError("A difference is computed. Quote the score itself.")
                if str(column) in quotes:
                    raise InputError("Another key means the same column. Keep one.")
                self._check_namesake(name, column)
            quotes[str(column)] = typed
        return quotes

    def _check_namesake(self, name: str, column: ScoreColumn) -> None:
        """Only a test server's score may be quoted for one of the file's own detectors."""
        if self.truths.has_boxes(column.truth):
            if name in self.paper.detectors:
                raise InputError(
                    "A detector has that name too, and its scores on a [truth] with a path are "
                    "computed. Rename one."
                )
            return
        namesakes = [one for one in self.paper.detectors if one.casefold() == name.casefold()]
        if namesakes and name not in namesakes:
            raise InputError(f"If this is the detector {namesakes[0]}, spell it so.")

    def fact(self, name: str, heading: str) -> Fact | None:
        self._facts_shown.add(heading)
        return self._facts.get(self._row_key(name), {}).get(heading)

    def warn_of_mistyped_facts(self) -> None:
        for heading in self.columns.facts:
            near = get_close_matches(heading, sorted(self._facts_shown), 1, _NEARLY_THE_SAME)
            if near and near != [heading]:
                self.notes.warn(f"The fact {heading} is shown nowhere. Did you mean {near[0]}?")

    def _row_key(self, name: str) -> str:
        """A published detector's name has several spellings."""
        return name if name in self.paper.detectors or name in self.paper.quoted else plain(name)

    def name(self, typed: str) -> str:
        own = list(self.paper.detectors | self.paper.quoted)
        alike = [name for name in own if name.casefold() == typed.casefold()]
        if typed in own or (not alike and is_published_anywhere(typed)):
            return typed
        if len(alike) != 1:
            raise InputError(
                f"{typed!r} is not a detector of this file ({listed(own)}), nor one that "
                f'`caltech-eval published` lists. To type its scores in, add [quoted."{typed}"].'
            )
        return alike[0]

    def names(self, rows: Iterable[str | list[str]] | None) -> list[list[str]]:
        """In groups. Names that are in no list of their own are a group too."""
        groups: list[list[str]] = [[]]
        only_quoted = [name for name in self.paper.quoted if name not in self.paper.detectors]
        for row in rows or [*only_quoted, *self.paper.detectors]:
            if isinstance(row, str):
                groups[-1].append(self.name(row))
            else:
                groups += [list(map(self.name, row)), []]
        every = [name for group in groups for name in group]
        if not every or len(set(map(self._row_key, every))) < len(every):
            raise InputError("Give one name or more, and each of them once.")
        return [group for group in groups if group]

    def expect(self, names: Iterable[str], needs: Sequence[Need]) -> None:
        """What is expected before the first score is asked for takes only one reading of a run."""
        for name in names:
            for need in needs:
                self._needs.setdefault((name, need.column.truth), []).append(need)
        for need in needs:
            if need.column.minus:
                self.expect([self._subtrahend(need.column)], [Need(need.column._replace(minus=""))])

    def score(self, name: str, column: ScoreColumn) -> PaperScore:
        key = (name, str(column))
        if key not in self.scores:
            self.scores[key] = self._score(name, column)
        return self.scores[key]

    def subtracted(self, column: ScoreColumn) -> PaperScore:
        minus = self.score(self._subtrahend(column), column)
        with at("column", column.name, "minus"):
            if not minus.kind:
                raise InputError(f"{minus.name} has no score in {column}. {minus.why_none}".strip())
        return minus

    def difference(self, name: str, column: ScoreColumn) -> RowDifference:
        difference = RowDifference(self.score(name, column), self.subtracted(column))
        if difference.score.kind:
            self.differences[name, column.label] = difference.as_json(column)
        return difference

    def _subtrahend(self, column: ScoreColumn) -> str:
        with at("column", column.name, "minus"):
            return self.name(column.minus)

    def _score(self, name: str, column: ScoreColumn) -> PaperScore:
        if quote := self._quote(name, column):
            return PaperScore(name, column, baseline=quote)
        if name not in self.paper.detectors:
            return self.published(name, column, with_curve=False)
        score = PaperScore(name, column, runs=tuple(self.runs(name, Need(column))))
        runs_with: dict[str, list[str]] = {}
        for one in score.summaries:
            runs_with.setdefault(repr((one.metrics, one.counts)), []).append(one.detector)
        for first, *alike in runs_with.values():
            if alike and not isnan(score.value):
                self.notes.warn(f"{first} and {listed(alike, 3)} score alike. A copy?")
        return score

    def _quote(self, name: str, column: ScoreColumn) -> Baseline | None:
        typed: Typed | None = self._quoted.get(name, {}).get(str(column))
        if typed is None:
            return None
        return Baseline(
            name=Name(name),
            kind="quoted",
            metrics={column.metric.key: float(typed.value / 100)},
            source=self.paper.quoted[name].source,
            decimals={column.metric.key: decimals_of(typed.value)},
            sd=None if typed.sd is None else float(typed.sd / 100),
        )

    def published(self, name: str, column: ScoreColumn, with_curve: bool) -> PaperScore:
        if not is_published_anywhere(name):
            return PaperScore(name, column)
        if not self.truths.has_boxes(column.truth):
            why = f"On a [truth] without a path, type the score of {name} in as [quoted]."
            return PaperScore(name, column, why_none=why)
        if column.slice.values:
            return PaperScore(name, column, why_none="No score of a slice is published.")
        of_truth = detector_settings(self.paper.truths[column.truth].settings)
        if detector_settings(column.settings) != of_truth:
            return PaperScore(name, column, why_none="It was not scored with these settings.")
        blank = self.columns.blank_result(column)
        if column.criteria:
            return _published_at_point(name, column, blank)
        baseline, why_none = named_baseline(blank, name, column.metric.key, with_curve)
        return PaperScore(name, column, baseline=baseline, why_none=" ".join(why_none))

    def files(self, name: str, truth: str) -> Runs:
        return self.remember(Scorebook._find_runs, name, truth)

    def _find_runs(self, name: str, truth: str) -> Runs:
        return Runs(name, truth, self.truths)

    def runs(self, name: str, need: Need) -> list[Run]:
        """All of a detector's runs or, of its checkpoints, the chosen one. They meet the need."""
        truth = need.column.truth
        if truth not in self.paper.detectors[name].files:
            return []
        files = self.files(name, truth)
        runs = files.every
        if choice := self.choice(name):
            runs = [run for run in runs if run.part == choice.run.part]
            with at("detector", name, truth):
                if not runs:
                    raise InputError(
                        f"None of these is the chosen checkpoint, {choice.run.path}. Give a "
                        "pattern whose * stands for the same text on every ground truth, or lists "
                        "in one order."
                    )
        # Curves come first, since their result gives the score too.
        needs = [need, *self._needs.get((name, truth), [])]
        files.score(runs, sorted(needs, key=lambda one: one.subject is None))
        return runs

    def choice(self, name: str) -> BestCheckpoint | None:
        text = self.paper.detectors[name].best_on
        if text is None:
            return None
        with at("detector", name, "best_on"):
            column = self.columns.find(text)
            has_files = column.truth in self.paper.detectors[name].files
            runs = self.files(name, column.truth).every if has_files else []
            if len(runs) < 2:
                raise InputError(f"It needs two checkpoints or more on {column.truth}.")
            self.files(name, column.truth).score(runs, [Need(column)])
            values = [run.summaries[str(column)].metrics[column.metric.key] for run in runs]
            best = runs[place_of_best(values, column.metric)]
        self.notes.say(f"{name} is {best.path}, the best of {len(runs)} on {column}.")
        return BestCheckpoint(column, best, len(runs))


def _published_at_point(name: str, column: ScoreColumn, blank: Result) -> PaperScore:
    """A recomputed curve has no scores of detections, but it has the miss rate at each FPPI."""
    baseline, _ = named_baseline(blank, name, blank.metric().key, with_curve=False)
    (criterion,) = column.criteria
    measure = column.metric.key.removesuffix(f"_{criterion.key}")
    is_on_curve = criterion.kind == "fppi" and measure in ("miss_rate", "recall")
    if not (baseline and baseline.recomputed and is_on_curve):
        return PaperScore(name, column, why_none=f"No {column.metric.heading} of {name} is known.")
    miss_rate = float(baseline.recomputed.curve.miss_rates_at(criterion.value))
    value = miss_rate if measure == "miss_rate" else 1 - miss_rate
    return PaperScore(name, column, baseline=replace(baseline, metrics={column.metric.key: value}))
