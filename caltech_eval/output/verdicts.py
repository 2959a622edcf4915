"""The words for a diagnosis, a verification and a comparison."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from math import isnan
from typing import Any

from caltech_eval.analysis.bootstrap import Comparison
from caltech_eval.analysis.diagnosis import Diagnosis
from caltech_eval.analysis.kit_verification import ExperimentCheck, KitVerification
from caltech_eval.analysis.summary import summarise
from caltech_eval.analysis.variants import Variant
from caltech_eval.analysis.verification import Verification
from caltech_eval.messages import counted, listed
from caltech_eval.output.error_tables import disagreement_tables
from caltech_eval.output.scores import score_table
from caltech_eval.output.table_cells import Cell, Percent, printable
from caltech_eval.output.tables import PrintedTable, as_text
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import Result

SLICES_BY_CHANCE = "Among many slices, about one in twenty differs by chance."
_EXTRA_DECIMALS = 2
_KIT_DECIMALS = 4  # it writes fractions with six
_STALE_CACHE = (
    "The kit's files have other detections than these results. If they are of this detector, they "
    "are stale: the kit reuses its files by their names, even after the results change. "
    "Delete dt-{0}.mat and ev-*-{0}.mat, and run it again."
)


def _lines(texts: Iterable[str]) -> str:
    return "\n".join(map(printable, texts))


def diagnosis_text(diagnosis: Diagnosis, protocol: str, subset: str, metric: Metric) -> str:
    score = "cannot be scored"
    if diagnosis.computed is not None:
        score = f"{metric.heading} {diagnosis.computed:.2%}"
    lines = [f"{protocol}, {subset}, as it is: {score}."]
    for finding in diagnosis.findings:
        lines += ["", finding.kind, textwrap.indent(printable(finding.message), "  ")]
    if not diagnosis.findings:
        lines.append("None of the usual mistakes was found.")
    for conditions, one in diagnosis.slices.items():
        title = printable(f"{subset}, {conditions}")
        lines += ["", diagnosis_text(one, protocol, title, metric)]
    return "\n".join(lines)


def _variant_table(title: str, variants: Sequence[Variant], computed: float) -> str:
    rows: list[list[Cell]] = [
        [one.description, Percent(one.value), Percent(one.value - computed), one.options]
        for one in variants
    ]
    return as_text(PrintedTable(["Variant", "Gives, %", "Change", "Options"], rows, title))


def explanation_text(verdict: Verification) -> str:
    if not verdict.explanations:
        return (
            f"None of the {verdict.variants_tried} variants tried gives the claim. Try other "
            "annotations with `verify --also-truth`, and `caltech-eval check`. The detections may "
            "also come from another run."
        )
    title = (
        f"Of {verdict.variants_tried} variants tried, these give the claim. "
        "Among so many, a match of few digits can be chance."
    )
    return _variant_table(title, verdict.explanations, verdict.computed)


def decimals_beside(claim: str) -> int:
    """The computed score shows a few more than the claim."""
    return len(claim.partition(".")[2]) + _EXTRA_DECIMALS


def outcome_text(reproduced: bool, tolerance: float) -> str:
    outcome = "Reproduced" if reproduced else "Not reproduced"
    return f"{outcome} within {tolerance:g} points" if tolerance else outcome


def verification_text(verdict: Verification, effects: bool) -> str:
    decimals = decimals_beside(verdict.claim)
    computed = "undefined" if isnan(verdict.computed) else f"{verdict.computed:.{decimals}%}"
    outcome = outcome_text(verdict.reproduced, verdict.tolerance)
    parts = [f"{outcome}: the claim is {verdict.claim}%, and these files give {computed}."]
    if not verdict.reproduced:
        parts.append(explanation_text(verdict))
    if effects:
        parts.append(_variant_table("Every variant tried", verdict.variants, verdict.computed))
    parts.append(_lines([*verdict.notes, f"Signature: {verdict.signature}"]))
    return "\n\n".join(parts)


def kit_verification_text(verdict: KitVerification) -> str:
    checks = verdict.experiments
    differing = [check for check in checks if check.differences]
    outcome = "all equal"
    if differing:
        outcome = f"differences in {listed(check.subset for check in differing)}"
    scope = f"{counted(len(checks), 'experiment')}, {counted(verdict.boxes, 'box', 'boxes')}"
    rows: list[list[Cell]] = [
        [
            check.subset,
            check.boxes,
            Percent(check.computed, decimals=_KIT_DECIMALS),
            Percent(check.kit_score, decimals=_KIT_DECIMALS),
            "as written" if check.score_is_written else "from its matches",
            check.frames_differing,
        ]
        for check in checks
    ]
    columns = ["Experiment", "Boxes", "MR-2", "The kit's", "Its score is", "Frames that differ"]
    table = PrintedTable(columns, rows, warnings=verdict.notes)
    parts = [printable(f"{verdict.detector}: {scope}, {outcome}."), as_text(table)]
    parts += map(_differences_text, differing)
    if any(one.kind == "a stale cache" for check in differing for one in check.differences):
        parts.append(printable(_STALE_CACHE.format(verdict.detector)))
    return "\n\n".join(parts)


def _differences_text(check: ExperimentCheck) -> str:
    lines = [f"{check.file}:"]
    for one in check.differences:
        place = f"{one.frame}, " if one.frame else ""
        lines.append(f"  {place}{one.kind}: {one.description}.")
    if variant := check.explanation:
        lines.append(f"  All is equal with {variant.description}: {variant.options}")
    return _lines(lines)


def difference_text(comparison: Comparison, first: Result, second: Result) -> str:
    heading = first.metric(comparison.metric).heading
    return (
        f"{first.detector} minus {second.detector}: {difference_cell(comparison)} points of "
        f"{heading}, p = {comparison.p_value:.2g}."
    )


def difference_cell(comparison: Comparison) -> Percent:
    return Percent(comparison.difference, interval=comparison.interval)


def comparison_text(comparison: Comparison, first: Result, second: Result) -> str:
    metric = first.metric(comparison.metric)
    numbers = difference_text(comparison, first, second)
    table = as_text(score_table([summarise(one, metric.key) for one in (first, second)], [metric]))
    differences = disagreement_tables(
        comparison.finders, first.detector, second.detector, metric.heading
    )
    verdict = comparison_verdict(comparison, first, second)
    conclusion = _lines([numbers, verdict, str(comparison.resampling)])
    return "\n\n".join([table, *map(as_text, differences), conclusion])


def slice_comparison_text(comparisons: Sequence[Comparison], first: Result, second: Result) -> str:
    names = {"first": first.detector, "second": second.detector}
    rows: list[list[Cell]] = []
    for comparison, one, other in zip(comparisons, first.slices, second.slices, strict=True):
        scores = [Percent(result.value(comparison.metric)) for result in (one, other)]
        difference = difference_cell(comparison)
        worse = names[comparison.worse] if comparison.worse else ""
        rows.append([*one.slice.values(), one.counts.counted, *scores, difference, worse])
    columns = [*first.slices[0].slice, "Counted", *names.values(), "Difference", "Worse"]
    title = f"{first.metric(comparisons[0].metric).heading} of each slice"
    return as_text(PrintedTable(columns, rows, title, footnotes=[SLICES_BY_CHANCE]))


def comparison_verdict(comparison: Comparison, first: Result, second: Result) -> str:
    names = {"first": first.detector, "second": second.detector}
    if isnan(comparison.difference):
        return "The difference is undefined."
    if comparison.better:
        return f"{names[comparison.better]} is better, beyond the noise of the test set."
    if comparison.worse is None:
        return "The difference is within the noise of the test set."
    loser = names[comparison.worse]
    low, high = comparison.interval
    if low < 0 < high:
        return (
            f"{loser} is worse by more than the margin of {comparison.margin:g} points. "
            "The interval holds 0 all the same, so a larger test set may give another difference."
        )
    return f"{loser} is worse, and no part of the interval favours it."


def comparison_json(comparison: Comparison, first: Result, second: Result) -> dict[str, Any]:
    return asdict(comparison) | {
        "finders": comparison.finders.as_json(),
        "seed": comparison.resampling.seed,
        "notes": [str(comparison.resampling)],
        "results": [summarise(one, comparison.metric).as_json() for one in (first, second)],
    }
