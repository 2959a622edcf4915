"""The TensorFlow Object Detection API's PASCAL and Open Images V2 metrics, and CorLoc.

Matching is VOC's, without the extra pixel. Detections without an area are dropped, and so are
those with a score of -10 or less. Of equal scores the later ranks first, because the program
reverses a rising sort. In Open Images, a group of objects is an ignore region.
"""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Detections, Floats, Ints
from caltech_eval.engine.curves import ratio
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.engine.ranking import falling, run_starts, stable_order
from caltech_eval.scoring.benchmark import Benchmark
from caltech_eval.scoring.metrics import AVERAGE_PRECISION, average_precision
from caltech_eval.scoring.object_rules import VARIANTS, ObjectRules
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Metric, Protocol
from caltech_eval.scoring.rules import Rules


def drop_without_area(detections: Detections) -> Detections:
    """PerImageEvaluation._remove_invalid_boxes"""
    return detections.take(detections.has_area)


RULES = ObjectRules.of(
    detections=[Step(drop_without_area)],
    # non_max_suppression, which is set to suppress nothing
    max_detections=10_000,
    min_score=-10,
    # _compute_tp_fp_for_single_class
    best_only=True,
    later_wins=False,
    ties="reversed",
)


def _corloc(outcomes: Outcomes, rules: Rules) -> Floats:
    """Of the images that hold a class, the share where its top detection is on one of its boxes."""
    truth = outcomes.truth
    detections = outcomes.detections
    order = stable_order(detections.image, detections.label, *falling(detections.score))
    is_top = run_starts(detections.image[order]) | run_starts(detections.label[order])
    located = outcomes.overlaps(order[is_top], rules.overlap).box

    class_count = len(truth.classes)
    image_and_class = truth.image * class_count + truth.label
    in_selection = image_and_class[~truth.flag("is_outside")]

    def images_per_class(rows: Ints) -> Floats:
        image, label = np.divmod(np.intersect1d(image_and_class[rows], in_selection), class_count)
        return np.bincount(label, outcomes.image_weights[image], class_count)

    return ratio(images_per_class(located), images_per_class(np.arange(len(truth))))


def _pooled_precision(outcomes: Outcomes, rules: Rules) -> float:
    return float(average_precision(outcomes.pooled(), rules)[0])


CORLOC = Metric(
    "corloc",
    "CorLoc",
    _corloc,
    meaning="the share of images whose top detection of a class is right",
    reads=(),
)
PASCAL = Protocol(
    name="tf-pascal",
    reference="TensorFlow's pascal_voc_detection_metrics",
    rules=RULES.changed({"difficult": "difficult", "ignore": "difficult"}),
    metrics=(AVERAGE_PRECISION, CORLOC),
    siblings=("tf-weighted-pascal", "openimages-v2", "voc2012"),
    variants=VARIANTS,
    nan_scores="last",  # and so under min_score
)
WEIGHTED = replace(
    PASCAL,
    name="tf-weighted-pascal",
    reference="TensorFlow's weighted_pascal_voc_detection_metrics",
    metrics=(AVERAGE_PRECISION._replace(overall=_pooled_precision), CORLOC),
    siblings=("tf-pascal",),
)
OPEN_IMAGES = replace(
    PASCAL,
    name="openimages-v2",
    reference="TensorFlow's oid_V2_detection_metrics",
    rules=RULES.changed({"crowd": "region", "ignore": "region"}),
    siblings=("tf-pascal",),
)

BENCHMARK = Benchmark(protocols=(PASCAL, WEIGHTED, OPEN_IMAGES))
