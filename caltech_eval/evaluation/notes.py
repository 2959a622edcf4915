"""What must be said beside a score. Where there is nothing to say, there is no note."""

from collections import Counter
from collections.abc import Iterator
from math import isclose, isnan
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.evaluation.damage import padded_window
from caltech_eval.messages import counted, listed, option, setting
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings

_CLASSES_NAMED = 20
_SAME_SCORE = 1e-12
_MOST_DECIMALS = 12


def routine(
    result: Result, truth: GroundTruth, detections: Detections, settings: Settings
) -> list[str]:
    """What the protocol does to every detector's boxes, however sound."""
    name = result.detector or "The detector"
    notes = about_ignored(result)
    implied = result.definition.adapt(truth, detections, result.rules)
    for key, text in result.definition.adapt_notes.items():
        if key in implied and key not in settings:
            notes.append(f"{name}: {text} (see {setting(key)}).")
    return notes


def warnings(result: Result, truth: GroundTruth, detections: Detections) -> list[str]:
    name = result.detector or "The detector"
    notes = [*_about_classes(result), *truth.caveats, *detections.caveats]
    notes += [f"{name}: {finding.message}" for finding in padded_window(result)]
    scores = result.detections.score
    if not len(detections):
        notes.append(f"{name} has no detections at all.")
    elif not len(scores):
        notes.append(
            f"{name}: no detection is of the class and the heights that {result.subset} scores."
        )
    elif len(scores) > 1 and (scores == scores[0]).all():
        notes.append(f"{name}: all scores are equal, so the order of the rows decides the curve.")
    if result.outcomes.over_cap:
        notes.append(
            f"{name}: {counted(result.outcomes.over_cap, 'detection')} left out by the cap of "
            f"{result.rules.max_detections:,} per image and class "
            f"(see {setting('max_detections')})."
        )
    return notes


def about_ignored(result: Result) -> list[str]:
    if not result.counts.ignored or result.truth.ignored_by is None:
        return []
    reasons = Counter(result.truth.ignored_by[~result.outcomes.counted].tolist())
    parts = [f"{number:,} {reason or 'for their area'}" for reason, number in reasons.most_common()]
    where = f" in {result.subset}" if len(result.definition.subsets) > 1 else ""
    boxes = counted(len(result.truth), "ground-truth box", "ground-truth boxes")
    return [f"Ignored{where}: {result.counts.ignored:,} of {boxes} ({', '.join(parts)})."]


def _about_classes(result: Result) -> list[str]:
    has_truth = result.outcomes.counted_per_class > 0
    if not has_truth.any():
        return [f"No ground-truth box is counted in {result.subset}, so its scores are undefined."]
    notes = []
    unlisted = () if result.rules.only_class else result.detections.unlisted_classes
    if unlisted:
        notes.append(
            "Not in the ground truth's list of classes, so their detections are left out: "
            f"{listed(unlisted, _CLASSES_NAMED)}."
        )
    if result.rules.bug_for_bug:
        return notes
    names = np.array(result.truth.classes, dtype=object)
    if not has_truth.all():
        undefined = listed(names[~has_truth], _CLASSES_NAMED)
        notes.append(f"Without ground truth, so undefined and left out of the mean: {undefined}.")
    is_detected = result.outcomes.detections_per_class > 0
    never_found = has_truth & ~is_detected
    if never_found.any() and (unlisted or (is_detected & ~has_truth).any()):
        notes.append(
            f"Without detections, so never found: {listed(names[never_found], _CLASSES_NAMED)}. "
            "Are some of these the same classes?"
        )
    return notes


class _ChangedScore(NamedTuple):
    heading: str
    ours: str
    theirs: str


def _differences(result: Result, other: Result) -> Iterator[_ChangedScore]:
    """In the two leading metrics, with enough decimals to show them."""
    for metric in result.shown_metrics()[:2]:
        ours = result.value(metric.key)
        theirs = other.value(metric.key)
        if (isnan(ours) and isnan(theirs)) or isclose(ours, theirs, rel_tol=0, abs_tol=_SAME_SCORE):
            continue
        decimals = 2
        while f"{ours:.{decimals}%}" == f"{theirs:.{decimals}%}" and decimals < _MOST_DECIMALS:
            decimals += 1
        texts = ["undefined" if isnan(one) else f"{one:.{decimals}%}" for one in (ours, theirs)]
        yield _ChangedScore(metric.heading, *texts)


def about_faults(result: Result, faulty: Result, faults: list[str]) -> list[str]:
    """The reference's own score, if one of its faults moves one of the leading metrics."""
    first = next(_differences(result, faulty), None)
    if first is None:
        return []
    return [
        f"{result.detector or 'Detector'}, {first.heading}, {result.subset}: the reference "
        f"program gives {first.theirs}, not {first.ours}, because {' and '.join(faults)}. "
        f"{setting('bug_for_bug', True)} reproduces that."
    ]


def about_predecessor(result: Result, earlier: Result) -> list[str]:
    scores = [
        f"{one.heading} is {one.theirs}, not {one.ours}" for one in _differences(result, earlier)
    ]
    if not scores:
        return []
    return [
        f"{result.detector or 'Detector'}: under {earlier.definition.reference} "
        f"({option('protocol', earlier.protocol)}), {', and '.join(scores)}."
    ]


def about_short_curve(result: Result, metric: str | None = None) -> str:
    """A score cut-off in the detector ends the curve early, and so raises the miss rate.

    Empty unless the curve ends before the last FPPI that the score uses.
    """
    counts = result.counts
    last_fppi = counts.false_positives / counts.images / len(result.truth.classes)
    could_find_more = len(result.detections) and counts.true_positives < counts.counted
    if not (result.metric(metric).lower_is_better and last_fppi < 1 and could_find_more):
        return ""
    return (
        f"The curve ends at {last_fppi:.3g} false positives per image, and its last miss rate is "
        f"carried on to 1. The lowest score is {np.fmin.reduce(result.detections.score):.4g}"
    )
