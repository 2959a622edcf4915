"""MATLAB's evaluateDetectionMissRate and evaluateDetectionPrecision."""

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth
from caltech_eval.boxes.classes import is_unnamed
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.errors import InputError, listed
from caltech_eval.protocols.metrics import AVERAGE_PRECISION_OR_ZERO, MISS_RATE, log_average_miss_rate
from caltech_eval.protocols.objects import VARIANTS, ObjectRules
from caltech_eval.protocols.rules import Fault, Protocol, Rules


class MatlabRules(ObjectRules, frozen=True, kw_only=True):
    def select(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
        for boxes, what in ((truth, "Ground truth"), (detections, "Detections")):
            if not (valid := boxes.has_area).all():
                row = int(np.argmin(valid))
                raise InputError(
                    f"{boxes.name or what}, image {boxes.images.names[boxes.image[row]]}: MATLAB refuses the box "
                    f"{boxes.xywh[row].tolist()}, which has no area. Remove it, or use the protocol generic."
                )
        return truth, detections

    def outcomes(self, truth: GroundTruth, detections: Detections) -> Outcomes:
        known = {name.casefold() for name in truth.classes}
        unknown = [name for name in detections.classes if name.casefold() not in known and not is_unnamed(name)]
        if unknown and not all(map(is_unnamed, truth.classes)):
            raise InputError(
                f"MATLAB refuses detections whose categories ({listed(unknown)}) are not classes of the ground truth "
                f"({listed(truth.classes)}). Remove those categories, or use the protocol generic."
            )
        if len(truth.classes) > 1 and "" in detections.used_classes:
            raise InputError(f"The ground truth has the classes {listed(truth.classes)}, so detections need labels.")
        return super().outcomes(truth, detections)


def _degenerate(outcomes: Outcomes) -> Floats:
    return (np.diff(outcomes.class_starts) == 0) | (outcomes.hits()[0].counted == 0)


def _miss_rate(outcomes: Outcomes, rules: Rules) -> Floats:
    return np.where(_degenerate(outcomes) & rules.bug_for_bug, 0, log_average_miss_rate(outcomes, rules))


MATLAB = Protocol(
    "matlab",
    "MATLAB's evaluateDetectionMissRate and evaluateDetectionPrecision",
    MatlabRules(later_wins=False, single_precision=True, integration="steps"),
    (MISS_RATE._replace(of_classes=_miss_rate), AVERAGE_PRECISION_OR_ZERO),
    faults=(
        Fault(
            "it scores a class with no detections, or with no objects, as 0",
            lambda truth, detections, outcomes: _degenerate(outcomes).any(),
        ),
    ),
    siblings=("generic", "caltech"),
    variants=VARIANTS,
)
PROTOCOLS = [MATLAB]
