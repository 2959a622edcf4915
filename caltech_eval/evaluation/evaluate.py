"""Score one detector under one protocol and subset."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.benchmarks.registry import ANNOTATIONS, BUILT_IN, FALLBACK, find_protocol
from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.engine.operating_points import criteria_of
from caltech_eval.errors import InputError
from caltech_eval.evaluation import cached_subsets, notes
from caltech_eval.evaluation.damage import refuse_damage
from caltech_eval.evaluation.slices import By, Slice, slices_of
from caltech_eval.messages import counted, option, setting
from caltech_eval.progress import steps
from caltech_eval.scoring.box_table import LoadedBoxes
from caltech_eval.scoring.protocol import Protocol, digest
from caltech_eval.scoring.result import Result, Slices
from caltech_eval.scoring.rules import Rules, Settings
from caltech_eval.scoring.selection import Selection

SettingValue = bool | float | str | Sequence[Any] | None


def evaluate(
    truth: GroundTruth,
    detections: Detections,
    protocol: str | Protocol | None = None,
    subset: str | None = None,
    *,
    overlap: float | Sequence[float] | None = None,
    height: tuple[float, float] | None = None,
    visibility: tuple[float, float] | None = None,
    height_factor: float | None = None,
    only_class: str | None = None,
    bug_for_bug: bool | None = None,
    where: str | Sequence[str] | None = None,
    region: str | Sequence[Any] | None = None,
    by: By = (),
    as_is: bool = False,
    score: float | None = None,
    precision: float | None = None,
    fppi: float | None = None,
    best_f1: bool = False,
    **settings: SettingValue,
) -> Result:
    """Score one detector.

    Parameters
    ----------
    truth : GroundTruth
    detections : Detections
        They must have been loaded for this ground truth.
    protocol : str or Protocol, optional
        By default, the one that the ground truth's benchmark or format has.
    subset : str, optional
        By default, the protocol's first.
    overlap : float, optional
        The IoU that a match needs. Under "coco" it may be a list of thresholds.
    height, visibility : (float, float), optional
        The ranges in which a person is counted: in pixels, and as a fraction.
    height_factor : float, optional
        Multiplies the heights of the detections.
    only_class : str, optional
        The one class to score, or to take for the person.
    bug_for_bug : bool, optional
        Reproduce the reference program's wrong scores too.
    where : str or list of str, optional
        Conditions on the images or objects to score, such as "camera=gate" or "height<50".
    region : list of float, optional
        A polygon in pixels, as x, y, x, y, ... Only those who stand in it are scored.
    by : str or list of str, optional
        An attribute, such as "camera" or "height=30,50,80". The result then has `slices`.
    as_is : bool
        Score results that look damaged.
    score, precision, fppi, best_f1 : optional
        The operating point: a score threshold, the best recall at a precision or within so many
        false positives per image, or the best F1. It does not change the benchmark's scores.
    **settings
        Any other setting of the protocol; see docs/settings.md. One that it lacks is refused.

    Returns
    -------
    Result

    Examples
    --------
    >>> ce.evaluate(truth, detections)
    <Result Two-stage caltech Reasonable: MR-2 19.57%>
    >>> ce.evaluate(truth, detections, "caltech", "All", overlap=0.75).title
    'All (overlap=0.75)'
    >>> ce.evaluate(truth, detections, fppi=0.1).operating_point.false_positives
    60
    """
    named = {
        "overlap": overlap,
        "height": height,
        "visibility": visibility,
        "height_factor": height_factor,
        "only_class": only_class,
        "bug_for_bug": bug_for_bug,
        "where": where,
        "region": region,
    }
    given = {name: value for name, value in named.items() if value is not None} | settings
    criteria = criteria_of(score, precision, fppi, best_f1)
    result = replace(evaluate_with(truth, detections, protocol, subset, given), criteria=criteria)
    if not as_is:
        refuse_damage(result)
    return replace(result, slices=Slices(sliced(result, truth, detections, given, by)))


def sliced(
    whole: Result, truth: GroundTruth, detections: Detections, settings: Settings, by: By
) -> Iterator[Result]:
    """A result for each slice. The notes of the whole hold for them too, and are not repeated."""
    for one in steps(slices_of(whole, by), "Slice"):
        yield on_slice(whole, truth, detections, settings, one)


def on_slice(
    whole: Result, truth: GroundTruth, detections: Detections, settings: Settings, one: Slice
) -> Result:
    result = score(truth, detections, whole.definition, whole.subset, one.narrow(settings))
    return replace(result, detector=whole.detector, criteria=whole.criteria, slice=dict(one.values))


def evaluate_with(
    truth: GroundTruth,
    detections: Detections,
    protocol: str | Protocol | None,
    subset: str | None,
    settings: Settings,
    detector: str = "",
) -> Result:
    """`evaluate`, with the settings in a dictionary.

    `detector` renames the result and its notes. Rules that go by a name still see the file's.
    """
    result = score(truth, detections, protocol, subset, settings)
    if detector:
        result = replace(result, detector=detector)
    routine = notes.routine(result, truth, detections, settings)
    said = [*notes.warnings(result, truth, detections), *routine]
    faults = [
        fault.description
        for fault in result.definition.faults
        if fault.may_apply(truth, detections, result.outcomes)
    ]
    if faults and not result.rules.bug_for_bug:
        faulty_settings = {**settings, "bug_for_bug": True}
        with suppress(InputError):  # where the reference fails, it has no score to report
            faulty = score(truth, detections, result.definition, result.subset, faulty_settings)
            said += notes.about_faults(result, faulty, faults)
    if predecessor := result.definition.predecessor:
        earlier = score(truth, detections, predecessor, None, settings)
        said += notes.about_predecessor(result, earlier)
    return replace(result, notes=tuple(said), routine_notes=tuple(routine))


def score(
    truth: GroundTruth,
    detections: Detections,
    protocol: str | Protocol | None,
    subset: str | None,
    settings: Settings,
) -> Result:
    """A result without notes, for those who try many."""
    if not isinstance(truth, GroundTruth) or not isinstance(detections, Detections):
        raise InputError(
            "Give what load_ground_truth returns, and then what load_detections returns. "
            f"These are a {type(truth).__name__} and a {type(detections).__name__}."
        )
    truth = truth.for_images_of(detections)
    selection, settings = Selection.split_from(settings)
    definition = protocol_for(protocol, truth)
    subset = subset_for(subset, definition, truth)
    truth = cached_subsets.for_subset(truth, definition, subset)
    subset_rules = definition.rules.changed(definition.subsets[subset])
    asked_rules = subset_rules.changed(settings)
    definition.refuse_idle(settings, asked_rules)
    implied = definition.adapt(truth, detections, asked_rules)
    rules = subset_rules.changed({**implied, **settings}) if implied else asked_rules
    changes = _changes(definition, subset, subset_rules, rules)
    cached_subsets.check_truth(truth, subset, rules, changes)
    cached_subsets.check_detections(detections, subset, changes)
    detections, selection = selection.on_run(detections)
    truth, detections, of_images, of_objects = selection.on_images(truth, detections)
    inputs = LoadedBoxes(truth, _with_nan_ranked(detections, definition, rules))
    given, of_objects = of_objects.on_objects(rules.match_input(*inputs))
    # The signature states only what has left something out.
    acting = Selection(of_images.conditions + of_objects.conditions, of_objects.region)
    changes |= acting.changes
    outcomes = rules.outcomes(given)
    return Result(
        detections.name, definition, subset, rules, changes, outcomes, inputs, ANNOTATIONS
    )


def protocol_for(protocol: str | Protocol | None, truth: GroundTruth | None) -> Protocol:
    if protocol:
        return find_protocol(protocol)
    if truth is None:
        raise InputError('Name a protocol, such as "coco" or "generic".')
    if truth.why_no_protocol:
        example = option("protocol", FALLBACK)
        raise InputError(f"{truth.why_no_protocol} Name a protocol, such as {example}.")
    return find_protocol(truth.protocol or FALLBACK)


def subset_for(name: str | None, protocol: Protocol, truth: GroundTruth | None) -> str:
    if not name and truth is not None and len(protocol.subsets) > 1:
        name = truth.filtered_for
    return protocol.subset(name)


def _changes(protocol: Protocol, subset: str, subset_rules: Rules, rules: Rules) -> dict[str, Any]:
    """What the signature must say, so that no other protocol can pass for a built-in one."""
    built_in = BUILT_IN.get(protocol.name)
    changes = {}
    usual = subset_rules
    if built_in is not protocol:
        has_same_code = built_in and built_in.code_digest() == protocol.code_digest()
        if built_in and has_same_code and subset in built_in.subsets:
            usual = built_in.rules.changed(built_in.subsets[subset])
        else:
            changes["rules"] = digest([protocol.code_digest(), subset_rules.values])
    for name, value in rules.values.items():
        if value != getattr(usual, name) or name in protocol.always_stated:
            changes[name] = value
    return changes


def _with_nan_ranked(detections: Detections, protocol: Protocol, rules: Rules) -> Detections:
    is_nan = np.isnan(detections.score)
    if not is_nan.any():
        return detections
    if rules.bug_for_bug and protocol.nan_scores == "first":
        return detections  # as the engine ranks them
    if rules.bug_for_bug and protocol.nan_scores == "last":
        return replace(detections, score=np.where(is_nan, -np.inf, detections.score))
    image = detections.images.names[detections.image[np.argmax(is_nan)]]
    bug_for_bug = setting("bug_for_bug", True)
    way_out = f"The reference program's order is then undefined, even with {bug_for_bug}."
    if protocol.nan_scores:
        way_out = f"{bug_for_bug} ranks them {protocol.nan_scores}, as the reference does."
    raise InputError(
        f"{detections.name or 'The detector'} has {counted(int(is_nan.sum()), 'score')} of NaN, "
        f"the first in image {image!r}. Fix the detector, or remove those boxes. {way_out}"
    )
