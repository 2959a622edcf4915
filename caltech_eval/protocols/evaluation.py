"""The list of protocols, and `evaluate`, which applies one."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.errors import InputError, choose, listed
from caltech_eval.protocols import (
    caltech,
    citypersons,
    coco,
    crowdhuman,
    ecp,
    ilsvrc,
    kaist,
    matlab,
    objects,
    tensorflow,
    voc,
)
from caltech_eval.protocols.result import Result
from caltech_eval.protocols.rules import Protocol, Settings

_BENCHMARKS = (caltech, citypersons, kaist, crowdhuman, ecp, matlab, objects, voc, tensorflow, coco, ilsvrc)
PROTOCOLS = {protocol.name: protocol for module in _BENCHMARKS for protocol in module.PROTOCOLS}

# What an already filtered file has had applied to it, and so cannot change.
_FIXED_BY_FILTERING = {"height", "visibility", "aspect", "border", "round_truth", "shift_truth", "reshape_truth"}
_FIXED_BY_FILTERING |= {"also_counted", "ignored_labels", "border_after_reshaping", "whole_is_hidden", "tallest_counts"}


def find_protocol(name: str | Protocol | None, truth: GroundTruth | None = None) -> Protocol:
    if isinstance(name, Protocol):
        return name
    return PROTOCOLS[choose(name or (truth.protocol if truth is not None else ""), PROTOCOLS, "protocol")]


def find_subset(name: str | None, protocol: Protocol, truth: GroundTruth | None) -> str:
    name = (
        name
        or (truth.filtered_for if truth is not None and len(protocol.subsets) > 1 else "")
        or next(iter(protocol.subsets))
    )
    short = {subset.removesuffix("-all").casefold(): subset for subset in reversed(list(protocol.subsets))}
    return choose(short.get(name.casefold(), name), protocol.subsets, f"{protocol.name} subset")


def evaluate(
    truth: GroundTruth,
    detections: Detections,
    protocol: str | Protocol | None = None,
    subset: str | None = None,
    **settings: Any,
) -> Result:
    """Score one detector. The protocol follows from the ground truth and the subset is its first, unless given.

    Any of the protocol's rules can be given as a keyword: overlap=0.7, height=(30, 80), bug_for_bug=True.
    """
    result = apply(truth, detections, protocol, subset, settings)
    return replace(result, notes=(*result.notes, *_fault_notes(result, truth, detections, settings)))


def apply(
    truth: GroundTruth, detections: Detections, protocol: str | Protocol | None, subset: str | None, settings: Settings
) -> Result:
    """`evaluate`, without working out what the reference's faults would have given."""
    if detections.images is not truth.images and detections.images.names != truth.images.names:
        raise InputError("These detections were loaded for another ground truth. Load them again with this one.")
    definition = find_protocol(protocol, truth)
    subset = find_subset(subset, definition, truth)
    own = definition.rules.changed(definition.subsets[subset])
    implied = definition.adapt(truth, detections, own.changed(settings))
    rules = own.changed({**implied, **settings})
    stated, values = definition.always_stated, msgspec.structs.asdict(rules)
    changes = {name: value for name, value in values.items() if value != getattr(own, name) or name in stated}
    if (
        truth.filtered_for
        and hasattr(rules, "height")
        and (subset.casefold() != truth.filtered_for.casefold() or changes.keys() & _FIXED_BY_FILTERING)
    ):
        raise InputError(
            f"{truth.name} is already filtered for {truth.filtered_for}, and has lost the labels and visibility that "
            "another subset or filter needs. Use the gt file of that subset, or the full annotations."
        )
    outcomes = rules.outcomes(truth, detections)
    notes = list(truth.caveats)
    if "height_factor" in implied and "height_factor" not in settings:
        notes.append(f"{detections.name}: heights times 100/128, as in the kit (see --height-factor).")
    counted, classes = outcomes.hits()[0].counted, outcomes.scene.truth.classes
    if not counted.any():
        notes.append(f"No annotation is counted in {subset}, so its figures are undefined.")
    elif not counted.all() and not rules.bug_for_bug:
        empty = [name for name, count in zip(classes, counted, strict=True) if not count]
        notes.append(f"Without ground truth, so undefined and left out of the mean: {listed(empty, 20)}.")
        detected = np.diff(outcomes.class_starts) > 0
        unfound = [name for name, count, seen in zip(classes, counted, detected, strict=True) if count and not seen]
        if unfound and (detected & (counted == 0)).any():
            notes.append(
                f"Without detections, so never found: {listed(unfound, 20)}. Are some of these the same classes?"
            )
    return Result(detections.name, definition, subset, rules, changes, outcomes, tuple(notes))


def _fault_notes(result: Result, truth: GroundTruth, detections: Detections, settings: Settings) -> list[str]:
    faults = [f.description for f in result.definition.faults if f.may_apply(truth, detections, result.outcomes)]
    if result.rules.bug_for_bug or not faults:
        return []
    faulty = apply(truth, detections, result.definition, result.subset, {**settings, "bug_for_bug": True})
    for metric in result.shown_metrics()[:2]:
        right, wrong = result.value(metric.key), faulty.value(metric.key)
        if not np.isclose(right, wrong, rtol=0, atol=1e-12, equal_nan=True):
            break
    else:
        return []
    digits = next(digits for digits in range(2, 13) if f"{right:.{digits}%}" != f"{wrong:.{digits}%}")
    return [
        f"{result.detector or 'Detector'}, {metric.heading}, {result.subset}: "
        f"the reference program gives {wrong:.{digits}%}, "
        f"not {f'{right:.{digits}%}'.replace('nan%', 'undefined')}, because {' and '.join(faults)}. "
        "--bug-for-bug reproduces that."
    ]
