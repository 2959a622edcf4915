"""When a score is absurd, its diagnosis goes into the notes without being asked for."""

from contextlib import suppress
from dataclasses import replace

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import score
from caltech_eval.scoring.metrics import AVERAGE_PRECISION
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings

ABSURD_MISS_RATE = 0.85
ABSURD_AP = 0.05
SOUND_AP = 0.5


def with_likely_causes(
    result: Result, truth: GroundTruth, detections: Detections, settings: Settings
) -> Result:
    if not _is_absurd(result) or not len(detections):
        return result
    # Some subsets are hard for every detector, so the protocol's first subset must be absurd too.
    first_subset = result.subset if detections.only_part else None
    if result.definition.subset(first_subset) != result.subset:
        with suppress(InputError):  # it may need columns that the chosen subset did not
            if not _is_absurd(score(truth, detections, result.definition, first_subset, settings)):
                return result

    from caltech_eval.analysis.diagnosis import Search  # most runs never need it

    search = Search(truth, result.definition, result.subset, None, settings)
    findings = search.diagnose(detections, result).findings
    if result.counts.true_positives < result.counts.false_positives:
        # A high score threshold explains little if the detections above it are poor.
        findings = [finding for finding in findings if finding.kind != "short-curve"]
    causes = [f"{result.detector}, likely cause ({one.kind}): {one.message}" for one in findings]
    return replace(result, notes=(*result.notes, *causes))


def _is_absurd(result: Result) -> bool:
    if not result.metric().lower_is_better:
        return result.value() < ABSURD_AP
    # In a crowd, one false positive per image is so few that a sound detector misses most.
    has_ap = any(metric.key == AVERAGE_PRECISION.key for metric in result.definition.metrics)
    is_sound = has_ap and result.average_precision > SOUND_AP
    return result.value() > ABSURD_MISS_RATE and not is_sound
