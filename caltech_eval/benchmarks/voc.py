"""PASCAL VOC's kits (VOCevaldet.m), and the two ports of them that most people run.

Boxes include their last row and column, so a side is x2 - x1 + 1. Within a class, a detection
looks only at the box of highest IoU in its image. If that is at least 0.5, the detection is
ignored if the box is difficult, true if it is free, and false if it is taken.
"""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import Curve
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.scoring import metrics
from caltech_eval.scoring.benchmark import Benchmark
from caltech_eval.scoring.object_rules import VARIANTS, ObjectRules
from caltech_eval.scoring.protocol import Fault, Protocol
from caltech_eval.scoring.rules import Rules

RULES = ObjectRules(
    pixel=1,
    best_only=True,
    later_wins=False,
    ties="row",  # equal scores stay in the order of the results file
    difficult="difficult",
    ignore="difficult",
    integration="area",  # VOCap
)


def _a_class_has_no_truth(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> bool:
    return not outcomes.counted_per_class.all()


VOC2012 = Protocol(
    name="voc2012",
    reference="the VOC 2012 development kit",
    rules=RULES,
    metrics=(metrics.AVERAGE_PRECISION_OR_ZERO,),
    faults=(Fault("it scores a class without ground truth as 0", _a_class_has_no_truth),),
    siblings=("voc2007", "py-faster-rcnn", "tf-pascal", "coco"),
    variants={
        **VARIANTS,
        "area integration": {"integration": "area"},
        "11-point integration": {"integration": "11-point"},
        "101-point integration": {"integration": "101-point"},
    },
    nan_scores="last",
)
VOC2007 = replace(
    VOC2012,
    name="voc2007",
    reference="the VOC 2007 development kit",
    rules=RULES.changed({"integration": "11-point"}),
    siblings=("voc2012", "py-faster-rcnn", "tf-pascal", "coco"),
)
PY_FASTER_RCNN = replace(
    VOC2007,
    name="py-faster-rcnn",
    reference="py-faster-rcnn's voc_eval.py",
    rules=VOC2007.rules.changed({"strict": True}),
    siblings=("voc2007", "voc2012"),
)

# ---- Cartucho/mAP has the AP of VOC 2012, and a miss rate too


def miss_rates_against_precision(curve: Curve, references: tuple[float, ...]) -> list[float]:
    """A fault: it takes 1 - precision for the FPPI, which does not even rise steadily."""
    has_detections = curve.true_positives[-1] + curve.false_positives[-1] > 0
    if not has_detections:
        return [np.nan] * len(references)
    rates = []
    for reference in references:
        at_or_below = curve.miss_rate[1 - curve.precision <= reference]
        rates.append(at_or_below[-1] if len(at_or_below) else 1.0)
    return rates


def _cartucho_miss_rate(outcomes: Outcomes, rules: Rules) -> Floats:
    if not rules.bug_for_bug:
        return metrics.log_average_miss_rate(outcomes, rules)
    counted = outcomes.counted_per_class
    references = metrics.REFERENCES[rules.references]
    curves = map(outcomes.curves.curve, range(len(counted)))
    rates = np.array([miss_rates_against_precision(curve, references) for curve in curves])
    values = np.nan_to_num(summaries.log_average(rates, rules.floor))  # 0 without detections
    return np.where(counted > 0, values, np.nan)


def _always(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> bool:
    return True


CARTUCHO = replace(
    VOC2012,
    name="cartucho",
    reference="Cartucho/mAP",
    rules=RULES.changed({"floor": 1e-10}),
    metrics=(metrics.AVERAGE_PRECISION, metrics.MISS_RATE._replace(of_classes=_cartucho_miss_rate)),
    faults=(Fault("it reads the miss rate against 1 - precision", _always),),
    nan_scores=None,
)

BENCHMARK = Benchmark(protocols=(VOC2007, VOC2012, PY_FASTER_RCNN, CARTUCHO))
