"""ImageNet's detection challenge, as the development kit scores it (eval_detection.m).

Boxes include their last row and column. A small box needs less IoU: a detection may be ten pixels
wider and taller than it. A detection matches the free box of highest IoU. The pairs of an image
and a class that are on the blacklist are left out. Entries rank by the classes that they win.
"""

import numpy as np

from caltech_eval.boxes import Floats, GroundTruth
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.scoring.benchmark import Benchmark
from caltech_eval.scoring.metrics import AVERAGE_PRECISION, average_precision
from caltech_eval.scoring.object_rules import VARIANTS, ObjectRules
from caltech_eval.scoring.protocol import Metric, Protocol
from caltech_eval.scoring.rules import Rules


class IlsvrcRules(ObjectRules, frozen=True, kw_only=True):
    tolerance: float = 10  # in pixels

    def thresholds(self, truth: GroundTruth) -> Floats:
        w, h = truth.xywh[:, 2:].T + self.pixel
        iou_with_larger_box = w * h / ((w + self.tolerance) * (h + self.tolerance))
        return np.minimum(super().thresholds(truth), iou_with_larger_box)


def _median_average_precision(outcomes: Outcomes, rules: Rules) -> float:
    defined = average_precision(outcomes, rules)[outcomes.counted_per_class > 0]
    return float(np.median(defined)) if len(defined) else np.nan


MEDIAN = Metric(
    "median_average_precision",
    "median AP",
    of_classes=None,
    overall=_median_average_precision,
    meaning="the median of the classes' average precision",
    reads=("integration",),
)
ILSVRC = Protocol(
    name="ilsvrc",
    reference="the ILSVRC development kit",
    rules=IlsvrcRules(pixel=1, later_wins=False, integration="area"),
    metrics=(AVERAGE_PRECISION, MEDIAN),
    ranks_by_classes_won=True,
    siblings=("voc2012",),
    variants={**VARIANTS, "no tolerance for small boxes": {"tolerance": 0}},
)

BENCHMARK = Benchmark(protocols=(ILSVRC,))
