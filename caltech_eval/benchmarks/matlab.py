"""MATLAB's evaluateDetectionMissRate and evaluateDetectionPrecision, and their successor.

Every box of every class counts as it is: nothing is ignored, reshaped or dropped. Matching and
the miss rate are Caltech's, but of equal IoUs the earlier box wins. IoU is computed in single
precision unless one set of boxes is double. AP is the mean precision at the true positives.

The successor, evaluateObjectDetection, differs in two rules: see NEWER_RULES.
"""

import numpy as np

from caltech_eval.boxes import Bools, Detections, Floats, GroundTruth
from caltech_eval.boxes.classes import NO_CLASS, is_unnamed
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.scoring import object_steps as steps
from caltech_eval.scoring.benchmark import Benchmark
from caltech_eval.scoring.metrics import (
    AVERAGE_PRECISION,
    AVERAGE_PRECISION_OR_ZERO,
    MISS_RATE,
    average_precision,
    log_average_miss_rate,
)
from caltech_eval.scoring.object_rules import VARIANTS, ObjectRules
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Fault, Protocol
from caltech_eval.scoring.rules import Rules


def check_classes(truth: GroundTruth, detections: Detections) -> steps.Both:
    known = set(truth.classes)
    unknown = [name for name in detections.classes if name not in known and not is_unnamed(name)]
    if unknown and not all(map(is_unnamed, known)):
        raise InputError(
            f"MATLAB refuses detections whose categories ({listed(unknown)}) are not classes of "
            f"the ground truth ({listed(truth.classes)}). Remove those, or use the protocol "
            "generic."
        )
    if len(known) > 1 and NO_CLASS in detections.used_classes:
        raise InputError(
            f"The ground truth has the classes {listed(truth.classes)}, so detections need labels."
        )
    return truth, detections


def check_boxes(truth: GroundTruth, detections: Detections) -> steps.Both:
    for boxes, side in ((truth, "Ground truth"), (detections, "Detections")):
        if not boxes.has_area.all():
            row = int(np.argmin(boxes.has_area))
            raise InputError(
                f"{boxes.name or side}, image {boxes.images.names[boxes.image[row]]}: MATLAB "
                f"refuses the box {boxes.xywh[row].tolist()}, which has no area. Remove it, or use "
                "the protocol generic."
            )
    return truth, detections


RULES = ObjectRules.of(
    both=(Step(check_classes), Step(check_boxes), Step(steps.share_classes)),
    later_wins=False,  # assignDetectionsToGroundTruth takes the first maximum
    single_precision=True,  # bboxOverlapRatio
    integration="steps",  # detectorPrecisionRecall
)


def _lacks_a_side(outcomes: Outcomes) -> Bools:
    """The classes without detections, or without objects."""
    return (outcomes.detections_per_class == 0) | (outcomes.counted_per_class == 0)


def _a_class_lacks_a_side(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> bool:
    return bool(_lacks_a_side(outcomes).any())


def _miss_rate(outcomes: Outcomes, rules: Rules) -> Floats:
    values = log_average_miss_rate(outcomes, rules)
    return np.where(_lacks_a_side(outcomes), 0, values) if rules.bug_for_bug else values


MATLAB = Protocol(
    name="matlab",
    reference="MATLAB's evaluateDetectionMissRate and evaluateDetectionPrecision",
    rules=RULES,
    metrics=(MISS_RATE._replace(of_classes=_miss_rate), AVERAGE_PRECISION_OR_ZERO),
    faults=(
        Fault(
            "it scores a class with no detections, or with no objects, as 0", _a_class_lacks_a_side
        ),
    ),
    siblings=("matlab-r2024b", "generic", "caltech"),
    variants=VARIANTS,
)

# ---- evaluateObjectDetection

NEWER_RULES = RULES.changed(
    {
        # A confident box that only grazes an object takes it, so a later, perfect box is false.
        "pair_first": True,
        # FPPI divides by the images that hold the class. False positives in the others count too.
        "fppi_by_class": True,
    }
)


def _has_only_detections(outcomes: Outcomes) -> Bools:
    return (outcomes.detections_per_class > 0) & (outcomes.counted_per_class == 0)


def _a_class_has_only_detections(
    truth: GroundTruth, detections: Detections, outcomes: Outcomes
) -> bool:
    return bool(_has_only_detections(outcomes).any())


def _newer_average_precision(outcomes: Outcomes, rules: Rules) -> Floats:
    values = average_precision(outcomes, rules)
    return np.where(_has_only_detections(outcomes), 0, values) if rules.bug_for_bug else values


MATLAB_R2024B = Protocol(
    name="matlab-r2024b",
    reference="MATLAB's evaluateObjectDetection, as of R2024b",
    rules=NEWER_RULES,
    metrics=(MISS_RATE, AVERAGE_PRECISION._replace(of_classes=_newer_average_precision)),
    faults=(
        Fault(
            "it scores a class with detections but no objects as 0", _a_class_has_only_detections
        ),
    ),
    predecessor=MATLAB.name,
    siblings=(MATLAB.name, "generic"),
    variants={
        "a box below the threshold takes no object": {"pair_first": False},
        "FPPI over all images": {"fppi_by_class": False},
        **VARIANTS,
    },
)

BENCHMARK = Benchmark(protocols=(MATLAB, MATLAB_R2024B))
