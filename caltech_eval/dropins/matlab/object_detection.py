"""evaluateObjectDetection: from its arguments to the boxes that are scored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.benchmarks.matlab import MATLAB_R2024B
from caltech_eval.boxes import ClassList, Detections, GroundTruth
from caltech_eval.boxes.classes import NO_CLASS, loose_name
from caltech_eval.dropins.matlab import arguments
from caltech_eval.dropins.matlab.detection_metrics import ObjectDetectionMetrics
from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import evaluate_with, score
from caltech_eval.formats.memory.per_image import categories_of, detections_by_image
from caltech_eval.formats.memory.tensors import label_text
from caltech_eval.messages import listed


def evaluate_object_detection(
    detections: Any,
    truth: Any,
    thresholds: float | Sequence[float] = 0.5,
    *,
    classes: Sequence[str] | None = None,
    bug_for_bug: bool = False,
) -> ObjectDetectionMetrics:
    """MATLAB's evaluateObjectDetection, as of R2024b.

    Parameters
    ----------
    detections, truth
        As for `evaluate_detection_miss_rate`. They may also be the `Detections` and the
        `GroundTruth` that were loaded from files.
    thresholds : float or list of float
        The IoUs that a match needs. They keep their order.
    classes : list of str, optional
        All the classes, in order. By default they are the categories of the detections' labels,
        or else the ground truth's classes and then those that only the detector has.
    bug_for_bug : bool
        Give MATLAB's values where they are wrong: an AP of 0 for a class without objects, and
        confusion matrices that lose boxes. Rank a score of NaN first, and do not refuse it.

    Returns
    -------
    ObjectDetectionMetrics

    Examples
    --------
    >>> found = [([[10, 10, 20, 40], [50, 10, 20, 40]], [0.9, 0.8], ["person", "person"])]
    >>> objects = [([[14, 10, 20, 40], [50, 10, 20, 40]], ["person", "pole"])]
    >>> metrics = ce.evaluate_object_detection(found, objects, [0.5, 0.75])
    >>> metrics.dataset_metrics["mAP"].tolist()
    [0.5, 0.0]
    """
    overlaps = np.ravel(thresholds).tolist()
    if not overlaps or len(set(overlaps)) != len(overlaps):
        raise InputError(f"thresholds must be distinct numbers from 0 to 1, not {thresholds}.")
    annotations, found = _read(detections, truth, classes)
    first, *others = [{"overlap": overlap, "bug_for_bug": bug_for_bug} for overlap in overlaps]
    results = [evaluate_with(annotations, found, MATLAB_R2024B, None, first)]
    results += [score(annotations, found, MATLAB_R2024B, None, settings) for settings in others]
    arguments.log_notes(results[0])
    return ObjectDetectionMetrics(tuple(results))


def _read(
    detections: Any, truth: Any, classes: Sequence[str] | None
) -> tuple[GroundTruth, Detections]:
    annotations = truth if isinstance(truth, GroundTruth) else arguments.read_truth(truth)
    if isinstance(detections, Detections):
        return _with_classes(annotations, classes or annotations.classes), detections
    rows = arguments.rows_of(detections)
    found = detections_by_image(rows)
    if annotations.classes != (NO_CLASS,):
        categories = categories_of(row[2] for row in rows if len(row) > 2)
        annotations = _with_classes(
            annotations, classes or categories or _classes_of_both(annotations, found)
        )
    return annotations, arguments.attached(found, annotations)


def _classes_of_both(truth: GroundTruth, detections: Detections) -> list[str]:
    known = {NO_CLASS, *map(loose_name, truth.classes)}
    return [*truth.classes, *(name for name in detections.classes if loose_name(name) not in known)]


def _with_classes(truth: GroundTruth, classes: Sequence[str]) -> GroundTruth:
    names = list(dict.fromkeys(map(label_text, classes)))
    if tuple(names) == truth.classes:
        return truth
    missing = [name for name in truth.classes if name not in names]
    if missing:
        raise InputError(
            f"The classes are {listed(names)}, but the ground truth has {listed(missing)} too. "
            "Give both inputs the same categories, or list them all in classes."
        )
    new_place = np.array([names.index(name) for name in truth.classes], dtype=np.int64)
    return truth.relabelled(replace(ClassList.named(names), declared=True), new_place)
