"""The words for a verification, a comparison, and the published figures."""

from collections.abc import Sequence
from math import isnan

from caltech_eval.analysis.bootstrap import Comparison
from caltech_eval.analysis.published import Published
from caltech_eval.analysis.summary import summarise
from caltech_eval.analysis.verification import Variant, Verification
from caltech_eval.output.scores import score_table
from caltech_eval.output.tables import Cell, Percent, Table, as_text, printable
from caltech_eval.protocols.result import Result


def _variant_table(title: str, variants: Sequence[Variant], computed: float) -> str:
    rows: list[list[Cell]] = [
        [v.description, Percent(v.value), Percent(v.value - computed), v.options] for v in variants
    ]
    return as_text(Table(["Variant", "Gives, %", "Change", "Options"], rows, title))


def verification_text(verdict: Verification, effects: bool) -> str:
    digits, tried = len(verdict.claim.partition(".")[2]) + 2, verdict.variants_tried
    computed = "undefined" if isnan(verdict.computed) else f"{verdict.computed:.{digits}%}"
    outcome = "Reproduced" if verdict.reproduced else "Not reproduced"
    parts = [f"{outcome}: the claim is {verdict.claim}%, and these files give {computed}."]
    if verdict.explanations:
        title = f"Of {tried} variants tried, these give the claim. Among so many, a match of few digits can be chance."
        parts.append(_variant_table(title, verdict.explanations, verdict.computed))
    elif not verdict.reproduced:
        parts.append(
            f"None of the {tried} variants tried gives the claim. Try other annotations with --also-truth, and "
            "`caltech-eval check`. The detections may also come from another run."
        )
    if effects:
        parts.append(_variant_table("Every variant tried", verdict.variants, verdict.computed))
    return "\n\n".join([*parts, "\n".join(map(printable, [*verdict.notes, f"Signature: {verdict.signature}"]))])


def comparison_text(found: Comparison, first: Result, second: Result) -> str:
    metric, (low, high) = first.metric(found.metric), found.interval
    better = first if (found.difference < 0) == metric.lower_is_better else second
    verdict = f"{better.detector} is better, beyond" if low > 0 or high < 0 else "The difference is within"
    lines = [
        f"{first.detector} minus {second.detector}: {Percent(found.difference, interval=found.interval)} points of "
        f"{metric.heading}, p = {found.p_value:.2g}.",
        f"{verdict} the noise of the test set." if not isnan(low) else "The difference is undefined.",
        str(found.resampling),
    ]
    return "\n\n".join(
        [as_text(score_table([summarise(first), summarise(second)], [metric])), "\n".join(map(printable, lines))]
    )


def published_table(figures: Sequence[Published]) -> Table:
    rows = [
        [
            f.detector,
            f.benchmark,
            f.annotations,
            f.subset,
            str(f.percent),
            "reproduced" if f.reproduced else "only read",
            f.source,
            f.note,
        ]
        for f in figures
    ]
    notes = [
        "reproduced: this program gives the figure from the authors' detections. only read: copied from the source."
    ]
    return Table(
        ["Detector", "Benchmark", "Annotations", "Subset", "MR-2, %", "Status", "Source", "Note"], rows, "", notes
    )
