"""Whether the numbers that a paper prints still hold."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import nan

from caltech_eval.analysis.verification import Verification, verify_runs
from caltech_eval.errors import InputError
from caltech_eval.output.cells import Percent, printable
from caltech_eval.output.verdicts import decimals_beside, explanation_text
from caltech_eval.paper.cells import Cells, Score
from caltech_eval.paper.file import Typed
from caltech_eval.paper.keys import at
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

    def __str__(self) -> str:
        decimals = decimals_beside(self.claim.split()[0])  # without any "± 0.21"
        computed = Percent(self.computed, decimals, sd=self.sd)
        outcome = "Reproduced" if self.reproduced else "Not reproduced"
        text = printable(
            f"{outcome}: {self.name}, {self.column}. "
            f"The claim is {self.claim}, and the files give {computed}."
        )
        if self.verification is None:
            return text
        return f"{text}\n\n{explanation_text(self.verification)}\n"


def check_claims(cells: Cells) -> Iterator[Claim]:
    for typed_name, claims in cells.paper.claims.items():
        with at("claims", typed_name):
            name = cells.name(typed_name)
        for column, typed in claims.items():
            with at("claims", typed_name, column):
                yield _check(cells.score(name, cells.inputs.column(column)), typed)


def _check(score: Score, typed: Typed) -> Claim:
    if score.kind not in ("own", "recomputed"):
        raise InputError(f"{score.name} has no detections there, so nothing can confirm this.")
    has_score = agrees(score.value, typed.value)
    has_sd = typed.sd is None or agrees(nan if score.sd is None else score.sd, typed.sd)
    verification = None
    if score.runs and not has_score:
        first = score.runs[0]
        verification = verify_runs(
            first.truth,
            {run.path: run.detections for run in score.runs},
            typed.value,
            first.protocol,
            score.column.subset,
            score.column.metric.key,
            first.settings,
        )
    reproduced = has_score and has_sd
    column = str(score.column)
    return Claim(score.name, column, str(typed), reproduced, score.value, score.sd, verification)
