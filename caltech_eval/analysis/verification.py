"""Is a claimed score reproduced? If it is not, which known variant of the evaluation gives it?"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from math import inf
from statistics import fmean

from caltech_eval.analysis.variants import Variant, try_variants
from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.evaluation.damage import refuse_damage
from caltech_eval.evaluation.evaluate import SettingValue, evaluate_with, on_slice
from caltech_eval.evaluation.slices import By, slices_of
from caltech_eval.messages import listed, option
from caltech_eval.published.editions import edition_of
from caltech_eval.published.quoted_scores import (
    agrees,
    agrees_if_cut,
    decimals_of,
    look_up,
    on_other_annotations,
)
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings

_PERCENTAGE = re.compile(r"\s*(\d{0,3}[.,]?\d{1,15})\s*%?\s*", re.ASCII)


@dataclass(frozen=True)
class Verification:
    reproduced: bool
    computed: float
    claim: str  # in percent, with the digits that were printed
    signature: str
    notes: list[str]
    variants_tried: int = 0
    explanations: list[Variant] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    tolerance: float = 0  # in points

    def __bool__(self) -> bool:
        """So that `assert ce.verify(...)` can fail."""
        return self.reproduced


def verify(
    truth: GroundTruth,
    detections: Detections,
    claim: str | float,
    protocol: str | Protocol | None = None,
    subset: str | None = None,
    *,
    also_truth: Sequence[GroundTruth] = (),
    metric: str | None = None,
    always_try: bool = False,
    tolerance: float = 0,
    by: By = (),
    as_is: bool = False,
    **settings: SettingValue,
) -> Verification:
    """Check a paper's score to the digits that it prints, and explain a difference.

    Parameters
    ----------
    truth, detections, protocol, subset, as_is, **settings
        As for `evaluate`.
    claim : str or float
        A percentage, or the name of a published detector. Give "9.50" as text, because a float
        forgets its last zero.
    also_truth : list of GroundTruth, optional
        Other versions of the annotations to try.
    metric : str, optional
        By default, the protocol's headline.
    always_try : bool
        Try the variants even if the claim is reproduced.
    tolerance : float
        A claim within so many percentage points is reproduced too.
    by : str or list of str, optional
        As for `evaluate`. Each slice is a variant to try.

    Returns
    -------
    Verification
        With `reproduced` and `computed`. The `explanations` are the `variants` that give the claim.

    Examples
    --------
    >>> on_all = ce.evaluate(truth, detections, subset="All").value()
    >>> verdict = ce.verify(truth, detections, f"{100 * on_all:.3f}")
    >>> verdict.reproduced, verdict.explanations[0].description
    (False, 'the subset All')
    """
    _check_tolerance(tolerance)
    result = evaluate_with(truth, detections, protocol, subset, settings)
    if not as_is:
        refuse_damage(result)
    truth = truth.for_images_of(detections)
    slices = slices_of(result, by)
    computed = result.value(metric)
    percent, sources = _read_claim(claim, result, metric)
    reproduced = agrees(computed, percent, tolerance)
    if reproduced and not sources and not result.metric(metric).lower_is_better:
        _refuse_possible_fraction(str(claim), percent)
    if not reproduced and not sources:
        sources = _listed_elsewhere(percent, result, metric)
    notes = [*sources, *result.notes]
    verdict = Verification(
        reproduced, computed, str(percent), result.signature, notes, tolerance=tolerance
    )
    if reproduced and not always_try:
        return verdict

    key = result.metric(metric).key
    tried = try_variants(result, truth, detections, settings, key, also_truth)
    variants = [*_other_metrics(result, key), *(variant for variant, _ in tried)]
    for one in slices:
        value = on_slice(result, truth, detections, settings, one).value(key)
        options = " ".join(option("where", str(condition)) for condition in one.conditions)
        variants.append(Variant(f"the slice {one}", value, options))
    return _explained(verdict, variants)


def verify_runs(
    truth: GroundTruth,
    runs: Iterable[tuple[str, Detections]],
    percent: Decimal,
    protocol: Protocol | None,
    subset: str,
    metric: str,
    settings: Settings,
    tolerance: float,
) -> Verification:
    """`verify` for the mean of several runs. Each run alone is a variant too."""
    keywords = {"metric": metric, "always_try": True, "tolerance": tolerance, **settings}
    keywords["as_is"] = True  # the paper file has looked for damage
    verdicts = {
        name: verify(truth, found, f"{percent:f}%", protocol, subset, **keywords)
        for name, found in runs
    }
    values: dict[tuple[str, str], list[float]] = {}
    for verdict in verdicts.values():
        for one in verdict.variants:
            values.setdefault((one.description, one.options), []).append(one.value)
    variants = [
        Variant(description, fmean(own), options)
        for (description, options), own in values.items()
        if len(own) == len(verdicts)
    ]
    if len(verdicts) > 1:
        variants += [Variant(f"{name} alone", one.computed, "") for name, one in verdicts.items()]
    mean = fmean(one.computed for one in verdicts.values())
    reproduced = agrees(mean, percent, tolerance)
    return _explained(replace(verdict, reproduced=reproduced, computed=mean), variants)


def _check_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < inf:
        raise InputError(f"{option('tolerance')} is in percentage points, and must be 0 or more.")


def _refuse_possible_fraction(claim: str, percent: Decimal) -> None:
    """A broken run with an AP of 0.5% must not reproduce a paper's 0.5."""
    if 0 < percent <= 1 and "%" not in claim:
        raise InputError(
            f"The claim {percent} may be a fraction or a percentage. "
            f"Write {percent.scaleb(2):f}, or else {percent}%."
        )


def _listed_elsewhere(percent: Decimal, result: Result, metric: str | None) -> list[str]:
    found = on_other_annotations(percent, result, metric)
    found = [one for one in found if one.name.is_called(result.detector)] or found
    if not found:
        return []
    whose = listed(dict.fromkeys(f"{one.name} on the {one.edition.annotations}" for one in found))
    return [f"{percent} is listed for {whose} annotations. {_about_own_annotations(result)}"]


def _about_own_annotations(result: Result) -> str:
    return f"The score here is on the {result.annotations}."


def _explained(verdict: Verification, variants: list[Variant]) -> Verification:
    verdict = replace(verdict, variants_tried=len(variants), variants=variants)
    if verdict.reproduced:
        return replace(verdict, explanations=[])
    percent = Decimal(verdict.claim)
    explanations = [one for one in variants if agrees(one.value, percent, verdict.tolerance)]
    if agrees_if_cut(verdict.computed, percent):
        reason = "the claim is this score with its digits cut, not rounded"
        last_digit = Decimal(1).scaleb(-decimals_of(percent))
        explanations.insert(0, Variant(reason, verdict.computed, f"--tolerance {last_digit:f}"))
    if percent and agrees(verdict.computed / 100, percent):
        reason = "the claim is a fraction, not a percentage"
        explanations.append(Variant(reason, verdict.computed, f"--claim {percent.scaleb(2):f}"))
    return replace(verdict, explanations=explanations)


def read_percent(text: str) -> Decimal | None:
    """With the digits that were typed. None if the text is no number."""
    number = _PERCENTAGE.fullmatch(text)
    if not number:
        return None
    percent = Decimal(number[1].replace(",", "."))
    if percent > 100:
        raise InputError(f"{text} is more than 100. Give it as a percentage, such as 9.58.")
    return percent


def _read_claim(
    claim: str | float, result: Result, metric: str | None
) -> tuple[Decimal, list[str]]:
    """The claimed percentage and, if it was looked up, its source."""
    percent = read_percent(str(claim))
    if percent is not None:
        return percent, []

    found = look_up(str(claim), result, metric)
    source = (
        f"{found.name}, {found.edition.annotations} annotations: {found.percent}% was read in "
        f"{found.source} ({found.note}), and transcribed by a model."
    )
    if result.annotations and found.edition != edition_of(result):
        source += f" {_about_own_annotations(result)}"
    return found.percent, [source]


def _other_metrics(result: Result, key: str) -> Iterator[Variant]:
    claimed = result.metric(key)
    for other in result.definition.metrics:
        if other.key != key and other.lower_is_better == claimed.lower_is_better:
            description = f"{other.heading} in place of {claimed.heading}"
            yield Variant(description, result.value(other.key), f"--metric {other.heading}")
