"""What must be said beside a score. Where there is nothing to say, there is no note."""

from collections import Counter
from math import isclose, isnan

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.messages import counted, listed, setting
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings

_CLASSES_NAMED = 20
_SAME_SCORE = 1e-12
_MOST_DECIMALS = 12


def qualifiers(
    result: Result, truth: GroundTruth, detections: Detections, settings: Settings
) -> list[str]:
    name = result.detector or "The detector"
    notes = [*_about_classes(result), *truth.caveats, *detections.caveats, *_about_ignored(result)]
    implied = result.definition.adapt(truth, detections, result.rules)
    if "height_factor" in implied and "height_factor" not in settings:
        notes.append(
            f"{name}: heights times 100/128, as in the kit (see {setting('height_factor')})."
        )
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


def _about_ignored(result: Result) -> list[str]:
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
    if has_truth.all() or result.rules.bug_for_bug:
        return []
    names = np.array(result.truth.classes, dtype=object)
    undefined = listed(names[~has_truth], _CLASSES_NAMED)
    notes = [f"Without ground truth, so undefined and left out of the mean: {undefined}."]
    is_detected = result.outcomes.detections_per_class > 0
    never_found = has_truth & ~is_detected
    if never_found.any() and (is_detected & ~has_truth).any():
        notes.append(
            f"Without detections, so never found: {listed(names[never_found], _CLASSES_NAMED)}. "
            "Are some of these the same classes?"
        )
    return notes


def about_faults(result: Result, faulty: Result, faults: list[str]) -> list[str]:
    """The reference's own score, if one of its faults moves one of the leading metrics."""
    for metric in result.shown_metrics()[:2]:
        right = result.value(metric.key)
        wrong = faulty.value(metric.key)
        if (isnan(right) and isnan(wrong)) or isclose(right, wrong, rel_tol=0, abs_tol=_SAME_SCORE):
            continue
        decimals = 2
        while f"{right:.{decimals}%}" == f"{wrong:.{decimals}%}" and decimals < _MOST_DECIMALS:
            decimals += 1
        ours = "undefined" if isnan(right) else f"{right:.{decimals}%}"
        return [
            f"{result.detector or 'Detector'}, {metric.heading}, {result.subset}: the reference "
            f"program gives {wrong:.{decimals}%}, not {ours}, because {' and '.join(faults)}. "
            f"{setting('bug_for_bug', True)} reproduces that."
        ]
    return []
