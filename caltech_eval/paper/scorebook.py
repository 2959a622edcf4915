"""What a name in a paper file stands for, and its score in a column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import nan
from typing import Any

from caltech_eval.analysis.runs import mean_and_sd, place_of_best
from caltech_eval.analysis.summary import Summary
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.paper.file import Typed
from caltech_eval.paper.inputs import Column, PaperInputs, Run
from caltech_eval.paper.keys import at
from caltech_eval.published.baselines import Baseline, is_published_anywhere, named_baseline
from caltech_eval.published.names import Name
from caltech_eval.published.results import decimals_of


@dataclass(frozen=True)
class PaperScore:
    """A name's score in a column: that of the user's runs, a baseline's, or else none."""

    name: str
    column: Column
    runs: tuple[Run, ...] = ()
    baseline: Baseline | None = None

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
        return [run.summary(self.column) for run in self.runs]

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


class Scorebook:
    """A name is one of the file's detectors, or else is quoted or published."""

    def __init__(self, inputs: PaperInputs) -> None:
        self.inputs = inputs
        self.paper = inputs.paper
        self.scores: dict[tuple[str, str], PaperScore] = {}  # all that were asked for
        self._quoted = {
            name: self.by_column(quoted.scores, "quoted", name)
            for name, quoted in self.paper.quoted.items()
        }

    def by_column(self, table: dict[str, Any], *keys: str) -> dict[str, Any]:
        """The table under the columns' full names, since one column has several spellings."""
        by_name = {}
        for text, value in table.items():
            with at(*keys, text):
                column = str(self.inputs.column(text))
                if column in by_name:
                    raise InputError("Another key means the same column. Keep one.")
            by_name[column] = value
        return by_name

    def name(self, typed: str) -> str:
        own = [*self.paper.detectors, *self.paper.quoted]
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
        for row in rows or [*self.paper.quoted, *self.paper.detectors]:
            if isinstance(row, str):
                groups[-1].append(self.name(row))
            else:
                groups += [list(map(self.name, row)), []]
        every = [name for group in groups for name in group]
        if not every or len(set(every)) < len(every):
            raise InputError("Give one name or more, and each of them once.")
        return [group for group in groups if group]

    def score(self, name: str, column: Column) -> PaperScore:
        key = (name, str(column))
        if key not in self.scores:
            self.scores[key] = self._score(name, column)
        return self.scores[key]

    def _score(self, name: str, column: Column) -> PaperScore:
        if name in self.paper.detectors:
            return PaperScore(name, column, runs=self._scored_runs(name, column))
        baseline = self._quote(name, column) or self.published(name, column, with_curve=False)
        return PaperScore(name, column, baseline=baseline)

    def _quote(self, name: str, column: Column) -> Baseline | None:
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

    def published(self, name: str, column: Column, with_curve: bool) -> Baseline | None:
        if not is_published_anywhere(name):
            return None
        blank = self.inputs.blank_result(column)
        baseline, why_none = named_baseline(blank, name, column.metric.key, with_curve)
        self.inputs.say(*why_none)
        return baseline

    def _scored_runs(self, name: str, column: Column) -> tuple[Run, ...]:
        runs = self.runs(name, column.truth)
        with at("detector", name, column.truth):
            summaries = [run.summary(column) for run in runs]
        for first, second in combinations(summaries, 2):
            if (first.metrics, first.counts) == (second.metrics, second.counts):
                self.inputs.say(f"{first.detector} and {second.detector} score alike. A copy?")
        return tuple(runs)

    def runs(self, name: str, truth: str) -> list[Run]:
        """All of a detector's runs or, of its checkpoints, the chosen one."""
        runs = self.inputs.runs(name, truth)
        choice = self.choice(name)
        if choice is None or not runs:
            return runs
        chosen = [run for run in runs if run.part == choice[1].part]
        with at("detector", name, truth):
            if not chosen:
                raise InputError(
                    f"None of these is the chosen checkpoint, {choice[1].path}. Give a pattern "
                    "whose * stands for the same text on every ground truth, or lists in one order."
                )
        return chosen

    def choice(self, name: str) -> tuple[Column, Run, int] | None:
        """The column on which a checkpoint is chosen, that checkpoint, and how many there are."""
        text = self.paper.detectors[name].best_on
        if text is None:
            return None
        with at("detector", name, "best_on"):
            column = self.inputs.column(text)
            runs = self.inputs.runs(name, column.truth)
            if len(runs) < 2:
                raise InputError(f"It needs two checkpoints or more on {column.truth}.")
            values = [run.summary(column).metrics[column.metric.key] for run in runs]
            best = runs[place_of_best(values, column.metric)]
        self.inputs.say(f"{name} is {best.path}, the best of {len(runs)} on {column}.")
        return column, best, len(runs)
