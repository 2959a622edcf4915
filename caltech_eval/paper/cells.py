"""What a name in a paper file stands for, and its score in a column."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from math import nan
from typing import Any

from caltech_eval.analysis.runs import mean_and_sd, place_of_best
from caltech_eval.analysis.summary import Summary, summarise_rival
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.paper.file import Typed
from caltech_eval.paper.inputs import Column, Inputs, Run
from caltech_eval.paper.keys import at
from caltech_eval.published.results import decimals_of
from caltech_eval.published.rivals import Rival, is_published_anywhere, named_rival


@dataclass(frozen=True, kw_only=True)
class Score:
    """One cell. Without a `kind`, it is empty."""

    name: str
    column: Column
    kind: str = ""  # "own", "quoted", or that of a rival
    value: float = nan
    sd: float | None = None
    decimals: int | None = None  # all that are known
    runs: tuple[Run, ...] = ()
    rival: Summary | None = None
    source: str = ""

    @property
    def summaries(self) -> list[Summary]:
        return [run.summary(self.column.subset) for run in self.runs]

    def as_json(self) -> dict[str, Any]:
        key = self.column.metric.key
        signed = [self.rival] if self.rival else self.summaries
        return {
            "name": self.name,
            "column": str(self.column),
            "metric": key,
            "kind": self.kind,
            "value": self.value,
            "sd": self.sd,
            "signature": next((one.signature for one in signed), "") or None,
            "source": self.source or None,
            "runs": [
                {"path": run.path, "value": one.metrics[key], "signature": one.signature}
                for run, one in zip(self.runs, self.summaries, strict=True)
            ],
            "notes": list(dict.fromkeys(note for one in self.summaries for note in one.notes)),
        }


class Cells:
    """A name is one of the file's detectors, or else is quoted or published."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.paper = inputs.paper
        self.scores: dict[tuple[str, str], Score] = {}  # all that were asked for
        self._quoted = {
            name: self.by_column(quoted.scores, "quoted", name)
            for name, quoted in self.paper.quoted.items()
        }

    def by_column(self, table: dict[str, Any], *keys: str) -> dict[str, Any]:
        """The table under the columns' full names, since one column has several spellings."""
        found = {}
        for text, value in table.items():
            with at(*keys, text):
                column = str(self.inputs.column(text))
                if column in found:
                    raise InputError("Another key means the same column. Keep one.")
            found[column] = value
        return found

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

    def score(self, name: str, column: Column) -> Score:
        key = (name, str(column))
        if key not in self.scores:
            self.scores[key] = self._score(name, column)
        return self.scores[key]

    def _score(self, name: str, column: Column) -> Score:
        if name in self.paper.detectors:
            return self._own_score(name, column)
        typed: Typed | None = self._quoted.get(name, {}).get(str(column))
        if typed is not None:
            return Score(
                name=name,
                column=column,
                kind="quoted",
                value=float(typed.value / 100),
                sd=None if typed.sd is None else float(typed.sd / 100),
                decimals=decimals_of(typed.value),
                source=self.paper.quoted[name].source,
            )
        rival = self.rival(name, column, with_curve=False)
        if rival is None:
            return Score(name=name, column=column)
        return Score(
            name=name,
            column=column,
            kind=rival.kind,
            value=rival.metrics[column.metric.key],
            decimals=rival.decimals.get(column.metric.key),
            rival=summarise_rival(rival, self.inputs.blank_result(column)),
            source=rival.source,
        )

    def rival(self, name: str, column: Column, with_curve: bool) -> Rival | None:
        if not is_published_anywhere(name):
            return None
        blank = self.inputs.blank_result(column)
        rival, why_none = named_rival(blank, name, column.metric.key, with_curve)
        self.inputs.say(*why_none)
        return rival

    def _own_score(self, name: str, column: Column) -> Score:
        runs = self.runs(name, column.truth)
        if not runs:
            return Score(name=name, column=column)
        with at("detector", name, column.truth):
            summaries = [run.summary(column.subset) for run in runs]
        for first, second in combinations(summaries, 2):
            if (first.metrics, first.counts) == (second.metrics, second.counts):
                self.inputs.say(f"{first.detector} and {second.detector} score alike. A copy?")
        mean, sd = mean_and_sd([one.metrics[column.metric.key] for one in summaries])
        spread = sd if len(runs) > 1 else None
        return Score(name=name, column=column, kind="own", value=mean, sd=spread, runs=tuple(runs))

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
            values = [run.summary(column.subset).metrics[column.metric.key] for run in runs]
            best = runs[place_of_best(values, column.metric)]
        self.inputs.say(f"{name} is {best.path}, the best of {len(runs)} on {column}.")
        return column, best, len(runs)
