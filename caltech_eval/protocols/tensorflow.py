"""The TensorFlow Object Detection API's PASCAL and Open Images V2 metrics, and CorLoc."""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth
from caltech_eval.engine.curves import ratio
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.engine.ranking import falling, run_starts, stable_order
from caltech_eval.protocols.metrics import AVERAGE_PRECISION, average_precision
from caltech_eval.protocols.objects import VARIANTS, ObjectRules
from caltech_eval.protocols.rules import Metric, Protocol, Rules


class TensorFlowRules(ObjectRules, frozen=True, kw_only=True):
    def select(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
        return truth, detections.take(detections.has_area)


def _corloc(outcomes: Outcomes, rules: Rules) -> Floats:
    """The share of the images that hold a class in which its top detection is on any of its boxes."""
    scene, truth = outcomes.scene, outcomes.scene.truth
    group, truth_group = scene.group(scene.detections), scene.group(truth)
    order = stable_order(group, *falling(scene.detections.score))
    located = scene.pairs(order[run_starts(group[order])], np.zeros(len(truth), dtype=bool), rules.overlap).box
    weights = np.ones(len(truth.images)) if outcomes.weights is None else outcomes.weights

    def images(groups: Floats) -> Floats:
        image, label = np.divmod(np.unique(groups), len(truth.classes))
        return np.bincount(label, weights[image], len(truth.classes))

    return ratio(images(truth_group[located]), images(truth_group))


def _pooled_precision(outcomes: Outcomes, rules: Rules) -> float:
    return float(average_precision(outcomes.pooled(), rules)[0])


_RULES = TensorFlowRules(best_only=True, later_wins=False, ties="reversed", max_detections=10_000, min_score=-10)
_CORLOC = Metric("corloc", "CorLoc", _corloc)
PASCAL = Protocol(
    "tf-pascal",
    "TensorFlow's pascal_voc_detection_metrics",
    _RULES.changed({"difficult": "difficult", "ignore": "difficult"}),
    (AVERAGE_PRECISION, _CORLOC),
    siblings=("tf-weighted-pascal", "openimages-v2", "voc2012"),
    variants=VARIANTS,
)
WEIGHTED = replace(
    PASCAL,
    name="tf-weighted-pascal",
    reference="TensorFlow's weighted_pascal_voc_detection_metrics",
    metrics=(AVERAGE_PRECISION._replace(overall=_pooled_precision), _CORLOC),
    siblings=("tf-pascal",),
)
OPEN_IMAGES = replace(
    PASCAL,
    name="openimages-v2",
    reference="TensorFlow's oid_V2_detection_metrics",
    rules=_RULES.changed({"crowd": "region", "ignore": "region"}),
    siblings=("tf-pascal",),
)
PROTOCOLS = [PASCAL, WEIGHTED, OPEN_IMAGES]
