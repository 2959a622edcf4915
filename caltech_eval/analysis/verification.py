"""Is a claimed figure reproduced? If it is not, which known variant of the evaluation gives it?"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, NamedTuple

from caltech_eval.analysis.published import agrees, look_up
from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.formats.locating import match_names
from caltech_eval.protocols.evaluation import PROTOCOLS, apply, evaluate
from caltech_eval.protocols.result import Result, spell
from caltech_eval.protocols.rules import Protocol, Settings


@dataclass(frozen=True)
class Variant:
    description: str
    value: float
    options: str  # those that give it on the command line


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


class _Trial(NamedTuple):
    description: str
    options: str
    truth: GroundTruth
    protocol: Protocol
    subset: str | None
    settings: Settings


def _claim(claim: str | float, result: Result, computed: float) -> tuple[Decimal, list[str]]:
    if number := re.fullmatch(r"\s*(\d{0,3}[.,]?\d{1,15})\s*%?\s*", str(claim), re.ASCII):
        if (percent := Decimal(number[1].replace(",", "."))) > 100:
            raise InputError(f"The claim {claim} is more than 100. Give it as a percentage, such as 9.58.")
        return percent, []
    figures = look_up(str(claim), result)
    precise = [figure for figure in figures if figure.percent.same_quantum(figures[0].percent)]
    chosen = next((figure for figure in precise if agrees(computed, figure.percent)), figures[0])
    others = (figure for figure in figures if not agrees(float(chosen.percent) / 100, figure.percent))
    return chosen.percent, [
        f"{f.detector}, {f.annotations} annotations: {f.percent}% was read in {f.source} ({f.note})."
        for f in (chosen, *others)
    ]


def _trials(result: Result, truth: GroundTruth, others: Sequence[GroundTruth], settings: Settings) -> Iterator[_Trial]:
    protocol, subset = result.definition, result.subset
    siblings = [PROTOCOLS[name] for name in protocol.siblings]
    for other in others:
        for rules in (protocol, *siblings):
            named = f"the annotations {other.name}" + (f" under {rules.name}" if rules is not protocol else "")
            yield _Trial(named, f"--protocol {rules.name}", other, rules, other.filtered_for or subset, settings)
    for name in protocol.subsets:
        yield _Trial(f"the subset {name}", f"--subset {name}", truth, protocol, name, settings)
    for rules in (protocol, *siblings):
        kept, label = subset if subset in rules.subsets else None, f"the protocol {rules.name}"
        yield _Trial(label, f"--protocol {rules.name}", truth, rules, kept, settings)
        if rules.faults:
            faulty = {**settings, "bug_for_bug": True}
            yield _Trial(f"{label}, bug for bug", f"--protocol {rules.name} --bug-for-bug", truth, rules, kept, faulty)
    for description, changes in protocol.variants.items():
        options = " ".join(f"--set {name}={spell(value)}" for name, value in changes.items())
        yield _Trial(description, options, truth, protocol, subset, {**settings, **changes})


def _on(truth: GroundTruth, detections: Detections) -> Detections:
    """The same detections over another version of the annotations, which may spell or order the images differently."""
    if truth.images.names == detections.images.names:
        return detections
    index = match_names(detections.images.names, truth.images.names)
    if (index < 0).all():
        raise InputError(f"{truth.name} has none of the images of the first ground truth.")
    moved = replace(detections, images=truth.images, image=index[detections.image])
    return moved.take(moved.image >= 0)


def _variants(
    result: Result,
    truth: GroundTruth,
    detections: Detections,
    others: Sequence[GroundTruth],
    metric: str,
    settings: Settings,
) -> Iterator[Variant]:
    for other in result.definition.metrics:
        if other.key != metric and other.lower_is_better == result.metric(metric).lower_is_better:
            yield Variant(
                f"{other.heading} in place of {result.metric(metric).heading}",
                result.value(other.key),
                f"--metric {other.heading}",
            )
    over = {id(annotations): _on(annotations, detections) for annotations in (truth, *others)}
    seen: set[object] = {result.rules}
    for trial in _trials(result, truth, others, settings):
        try:
            tried = apply(trial.truth, over[id(trial.truth)], trial.protocol, trial.subset, trial.settings)
            value = tried.value(metric)
        except InputError:  # this variant needs something that the files lack
            continue
        # Equal rules are one variant, and so are the protocols that agree on another version of the annotations.
        if (key := tried.rules if trial.truth is truth else (trial.truth, value)) not in seen:
            seen.add(key)
            edition = f" ({tried.annotations})" if trial.truth is not truth and tried.annotations else ""
            yield Variant(trial.description + edition, value, trial.options)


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
    **settings: Any,
) -> Verification:
    """`claim` is a percentage or a published detector's name. Give "9.50" as text: a float forgets its last zero."""
    result = evaluate(truth, detections, protocol, subset, **settings)
    computed = result.value(metric)
    percent, sources = _claim(claim, result, computed)
    verdict = Verification(
        agrees(computed, percent), computed, str(percent), result.signature, [*sources, *result.notes]
    )
    if verdict.reproduced and not always_try:
        return verdict
    variants = list(_variants(result, truth, detections, also_truth, result.metric(metric).key, settings))
    explanations = [variant for variant in variants if agrees(variant.value, percent) and not verdict.reproduced]
    if not verdict.reproduced and percent and agrees(computed / 100, percent):
        explanations.append(
            Variant("the claim is a fraction, not a percentage", computed, f"--claim {percent.scaleb(2):f}")
        )
    return replace(verdict, variants_tried=len(variants), explanations=explanations, variants=variants)
