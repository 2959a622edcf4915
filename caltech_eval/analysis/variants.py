"""The known ways in which another evaluation of the same files may differ from ours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from caltech_eval.benchmarks.registry import find_protocol
from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.class_names import ClassIndex
from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import score
from caltech_eval.loading.class_joins import retitled
from caltech_eval.loading.image_names import match_names
from caltech_eval.messages import spell
from caltech_eval.progress import steps
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings


@dataclass(frozen=True)
class Variant:
    description: str
    value: float
    options: str  # those that give it on the command line


class _Trial(NamedTuple):
    description: str
    options: str
    truth: GroundTruth
    protocol: Protocol
    subset: str | None
    settings: Settings
    shift: float = 0  # of the detections, in pixels


def try_variants(
    result: Result,
    truth: GroundTruth,
    detections: Detections,
    settings: Settings,
    key: str,
    other_truths: Sequence[GroundTruth] = (),
) -> Iterator[tuple[Variant, Result]]:
    """Each variant with its value of the metric `key`, and its whole result."""
    detections_for = {truth: detections}
    seen: set[object] = {(result.rules, 0)}
    for trial in steps(list(_trials(result, truth, other_truths, settings)), "Variant"):
        if trial.truth not in detections_for:
            detections_for[trial.truth] = _for_other_truth(detections, trial.truth)
        found = detections_for[trial.truth]
        if trial.shift:
            found = found.moved((1, 1), (trial.shift, trial.shift))
        try:
            tried = score(trial.truth, found, trial.protocol, trial.subset, trial.settings)
            value = tried.value(key)
        except InputError:  # this variant needs something that the files lack
            continue
        # Equal rules are one variant. So are the protocols that agree on other annotations.
        identity: object = (tried.rules, trial.shift)
        description = trial.description
        if trial.truth is not truth:
            identity = (trial.truth, value)
            description += f" ({tried.annotations})" if tried.annotations else ""
        if identity not in seen:
            seen.add(identity)
            yield Variant(description, value, trial.options), tried


def _trials(
    result: Result, truth: GroundTruth, other_truths: Sequence[GroundTruth], settings: Settings
) -> Iterator[_Trial]:
    own = result.definition
    as_given = _Trial("", "", truth, own, result.subset, settings)
    protocols = [own, *map(find_protocol, own.siblings)]

    for other in other_truths:
        for protocol in protocols:
            description = f"the annotations {other.name}"
            if protocol is not own:
                description += f" under {protocol.name}"
            subset = other.filtered_for or result.subset
            options = f"--protocol {protocol.name}, with {other.name} as TRUTH"
            yield _Trial(description, options, other, protocol, subset, settings)

    for name in own.subsets:
        options = f"--subset {name}"
        yield as_given._replace(description=f"the subset {name}", options=options, subset=name)

    for protocol in protocols:
        trial = as_given._replace(
            description=f"the protocol {protocol.name}",
            options=f"--protocol {protocol.name}",
            protocol=protocol,
            subset=result.subset if result.subset in protocol.subsets else None,
        )
        yield trial
        if protocol.faults:
            yield trial._replace(
                description=f"{trial.description}, bug for bug",
                options=f"{trial.options} --bug-for-bug",
                settings={**settings, "bug_for_bug": True},
            )
        for shift in own.shifts:
            description = f"the detections moved by {shift:+g} px"
            options = f"--offset {_offset_after(shift, result.inputs.detections)}"
            if protocol is not own:
                description += f" under {protocol.name}"
                options += f" {trial.options}"
            yield trial._replace(description=description, options=options, shift=shift)

    for description, changes in own.variants.items():
        options = " ".join(f"--set {name}={spell(value)}" for name, value in changes.items())
        changed = {**settings, **changes}
        yield as_given._replace(description=description, options=options, settings=changed)


def _offset_after(shift: float, detections: Detections) -> str:
    """The shift comes on top of any offset that the detections were loaded with."""
    x, y = detections.origin.options.get("offset", (0, 0)) if detections.origin else (0, 0)
    return f"{x + shift:g} {y + shift:g}"


def _for_other_truth(detections: Detections, truth: GroundTruth) -> Detections:
    """Another version of the annotations may spell or order its images and classes differently."""
    place = match_names(detections.images.names, truth.images.names)
    if (place == NOT_FOUND).all():
        raise InputError(f"{truth.name} has none of the images of the first ground truth.")
    index = ClassIndex.of(truth, detections.name)
    titles = [index.title(name) for name in detections.classes]
    return retitled(detections.over(truth.images, place), titles)
