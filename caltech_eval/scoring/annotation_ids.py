"""Two faults of pycocotools and its descendants, which keep track of boxes by their ids."""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, Ints
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.scoring.protocol import Fault


def forget_annotation_zero(truth: GroundTruth, *, bug_for_bug: bool) -> GroundTruth:
    """They record "no match" as the id 0."""
    if not bug_for_bug or truth.annotation_id is None:
        return truth
    return replace(truth, uncredited=truth.annotation_id == 0)


def _annotation_zero_is_matched(
    truth: GroundTruth, detections: Detections, outcomes: Outcomes
) -> bool:
    ids = outcomes.truth.annotation_id
    _, boxes = outcomes.matches()
    return ids is not None and bool((ids[boxes] == 0).any())


def _last_with_same_id(truth: GroundTruth) -> Ints:
    rows = np.arange(len(truth))
    if truth.annotation_id is None:
        return rows
    _, last_of_id, id_of_row = np.unique(
        truth.annotation_id[::-1], return_index=True, return_inverse=True
    )
    last_row = len(truth) - 1 - last_of_id[id_of_row][::-1]
    return np.where(np.isnan(truth.annotation_id), rows, last_row)


def confuse_repeated_ids(
    truth: GroundTruth, detections: Detections, *, bug_for_bug: bool
) -> tuple[GroundTruth, Detections]:
    """They look each annotation up by its id, and so get the last one that has it."""
    if bug_for_bug and _ids_repeat(truth, detections, None):
        by_image = np.argsort(truth.image, kind="stable")
        truth = truth.take(_last_with_same_id(truth)[by_image])
    return truth, detections


def _ids_repeat(truth: GroundTruth, detections: Detections, outcomes: Outcomes | None) -> bool:
    return bool((_last_with_same_id(truth) != np.arange(len(truth))).any())


ANNOTATION_ZERO = Fault(
    "it takes a match with the annotation of id 0 for a false positive", _annotation_zero_is_matched
)
REPEATED_IDS = Fault("it confuses boxes whose annotation ids repeat", _ids_repeat)
