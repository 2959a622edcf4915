"""Whether the numbers that a paper prints still hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import nan

from caltech_eval.analysis.verification import Verification, verify_runs
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.output.table_cells import Percent, printable
from caltech_eval.output.verdicts import decimals_beside, explanation_text, outcome_text
from caltech_eval.paper.file import Typed
from caltech_eval.paper.keys import at
from caltech_eval.paper.scorebook import PaperScore, Scorebook
from caltech_eval.published.results import agrees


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


def check_claims(book: Scorebook) -> Iterator[Claim]:
    for typed_name, claims in book.paper.claims.items():
        with at("claims", typed_name):
            name = book.name(typed_name)
            if name not in book.paper.detectors:
                raise InputError(
                    f"A claim needs a detector with files of its own, and {name!r} is none of "
                    f"this file's ({listed(book.paper.detectors)}). Give both the same name."
                )
        for column, typed in claims.scores.items():
            with at("claims", typed_name, column):
                score = book.score(name, book.inputs.column(column))
                yield _check(score, typed, claims.tolerance)


def _check(score: PaperScore, typed: Typed, tolerance: float) -> Claim:
    if not score.runs:
        raise InputError(f"{score.name} has no detections there, so nothing can confirm this.")
    has_score = agrees(score.value, typed.value, tolerance)
    has_sd = typed.sd is None or agrees(nan if score.sd is None else score.sd, typed.sd, tolerance)
    verification = None
    if not has_score:
        first = score.runs[0]
        verification = verify_runs(
            first.truth,
            {run.path: run.detections for run in score.runs},
            typed.value,
            first.protocol,
            score.column.subset,
            score.column.metric.key,
            first.settings,
            tolerance,
        )
    reproduced = has_score and has_sd
    column = str(score.column)
    return Claim(
        score.name, column, str(typed), reproduced, score.value, score.sd, verification, tolerance
    )
