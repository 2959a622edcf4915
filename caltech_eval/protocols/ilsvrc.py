"""ImageNet's detection challenge."""

import numpy as np

from caltech_eval.boxes import B, Detections, Floats, GroundTruth
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.protocols.metrics import AVERAGE_PRECISION, average_precision
from caltech_eval.protocols.objects import VARIANTS, ObjectRules
from caltech_eval.protocols.rules import Metric, Protocol, Rules


class IlsvrcRules(ObjectRules, frozen=True, kw_only=True):
    tolerance: float = 10  # pixels by which a detection may exceed a box, however small the box is

    def select(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
        image, count = {name: index for index, name in enumerate(truth.images.names)}, len(truth.classes)
        blacklist = [
            image[name] * count + truth.classes.index(label) for name, label in truth.unscored if name in image
        ]

        def allowed(boxes: B) -> B:
            return boxes.take(~np.isin(boxes.image * count + boxes.label, blacklist))

        return allowed(truth), allowed(detections)

    def thresholds(self, truth: GroundTruth) -> Floats:
        w, h = truth.xywh[:, 2:].T + self.pixel
        return np.minimum(super().thresholds(truth), w * h / ((w + self.tolerance) * (h + self.tolerance)))


def _median(outcomes: Outcomes, rules: Rules) -> float:
    defined = average_precision(outcomes, rules)[outcomes.hits()[0].counted > 0]
    return float(np.median(defined)) if len(defined) else np.nan


ILSVRC = Protocol(
    "ilsvrc",
    "the ILSVRC development kit",
    IlsvrcRules(pixel=1, later_wins=False),
    (AVERAGE_PRECISION, Metric("median_average_precision", "median AP", None, _median)),
    ranks_by_classes_won=True,
    siblings=("voc2012",),
    variants=VARIANTS | {"no tolerance for small boxes": {"tolerance": 0}},
)
PROTOCOLS = [ILSVRC]
