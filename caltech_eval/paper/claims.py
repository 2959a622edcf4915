"""Whether the numbers that a paper prints still hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

from caltech_eval.analysis.verification import Verification, verify_runs
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.output.table_cells import Percent, printable
from caltech_eval.output.verdicts import decimals_beside, explanation_text, outcome_text
from caltech_eval.paper.contents import Typed
from caltech_eval.paper.detector_runs import Need
from caltech_eval.paper.keys import at
from caltech_eval.paper.score_columns import ScoreColumn
from caltech_eval.paper.scorebook import PaperScore, Scorebook
from caltech_eval.published.quoted_scores import agrees


@dataclass(frozen=True)
class Claim:
    name: str
    column: str
    claim: str  # in percent, as it was typed
    reproduced: bool
    computed: float
    sd: float | None
    verification: Verification | None  # where the score itself is not reproduced
    tolerance: float  # in points

    def __str__(self) -> str:
        decimals = decimals_beside(self.claim.split()[0])  # without any "± 0.21"
        computed = Percent(self.computed, decimals, sd=self.sd)
        outcome = outcome_text(self.reproduced, self.tolerance)
        text = printable(
            f"{outcome}: {self.name}, {self.column}. "
            f"The claim is {self.claim}, and the files give {computed}."
        )
        if self.verification is None:
            return text
        return f"{text}\n\n{explanation_text(self.verification)}\n"


class ClaimToCheck(NamedTuple):
    keys: tuple[str, ...]
    name: str
    column: ScoreColumn
    typed: Typed
    tolerance: float


def claims_to_check(book: Scorebook) -> Iterator[ClaimToCheck]:
    for typed_name, claims in book.paper.claims.items():
        with at("claims", typed_name):
            name = book.name(typed_name)
            if name not in book.paper.detectors:
                raise InputError(
                    f"A claim needs a detector with files of its own, and {name!r} is none of "
                    f"this file's ({listed(book.paper.detectors)}). Give both the same name."
                )
        for text, typed in claims.scores.items():
            keys = ("claims", typed_name, text)
            with at(*keys):
                column = book.columns.find(text)
            book.expect([name], [Need(column)])
            yield ClaimToCheck(keys, name, column, typed, claims.tolerance)


def check_claim(claim: ClaimToCheck, book: Scorebook) -> Claim:
    keys, name, column, typed, tolerance = claim
    with at(*keys):
        score = book.score(name, column)
        if not score.runs:
            raise InputError(f"{name} has no detections there, so nothing can confirm this.")
        value, sd = score.value, score.sd
        if column.minus:
            value, sd = book.difference(name, column).value, None
        has_score = agrees(value, typed.value, tolerance)
        has_sd = typed.sd is None or agrees(nan if sd is None else sd, typed.sd, tolerance)
        # The variants are of the protocol's own metrics.
        can_explain = not has_score and not column.minus and not column.criteria
        verification = _explained(claim, score, book) if can_explain else None
    reproduced = has_score and has_sd
    label = column.label if column.minus else str(column)  # as among the results
    return Claim(name, label, str(typed), reproduced, value, sd, verification, tolerance)


def _explained(claim: ClaimToCheck, score: PaperScore, book: Scorebook) -> Verification:
    column = claim.column
    files = book.files(claim.name, column.truth)
    return verify_runs(
        book.truths.boxes(column.truth),
        ((run.path, files.detections(run)) for run in score.runs),
        claim.typed.value,
        book.truths.protocol(column.truth),
        column.subset,
        column.metric.key,
        files.settings(column),
        claim.tolerance,
    )
