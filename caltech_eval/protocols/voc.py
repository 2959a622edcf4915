"""PASCAL VOC's kits, and the two ports of them that most people run."""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import Curve
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.protocols import metrics
from caltech_eval.protocols.objects import VARIANTS, ObjectRules
from caltech_eval.protocols.rules import Fault, Protocol, Rules

_KIT = ObjectRules(pixel=1, best_only=True, later_wins=False, ties="row", difficult="difficult", ignore="difficult")
_VARIANTS = VARIANTS | {f"{name} integration": {"integration": name} for name in ("area", "11-point", "101-point")}

VOC2012 = Protocol(
    "voc2012",
    "the VOC 2012 development kit",
    _KIT,
    (metrics.AVERAGE_PRECISION_OR_ZERO,),
    faults=(
        Fault(
            "it scores a class without ground truth as 0",
            lambda truth, detections, outcomes: not outcomes.hits()[0].counted.all(),
        ),
    ),
    siblings=("voc2007", "py-faster-rcnn", "tf-pascal", "coco"),
    variants=_VARIANTS,
)
VOC2007 = replace(
    VOC2012,
    name="voc2007",
    reference="the VOC 2007 development kit",
    rules=_KIT.changed({"integration": "11-point"}),
    siblings=("voc2012", "py-faster-rcnn", "tf-pascal", "coco"),
)
PY_FASTER_RCNN = replace(
    VOC2007,
    name="py-faster-rcnn",
    reference="py-faster-rcnn's voc_eval.py",
    rules=VOC2007.rules.changed({"strict": True}),
    siblings=("voc2007", "voc2012"),
)


def _against_precision(curve: Curve, references: tuple[float, ...]) -> list[float]:
    """Cartucho's axis is 1 - precision, which does not rise steadily, so it cannot be searched."""
    if not curve.true_positives[-1] + curve.false_positives[-1]:
        return [np.nan] * len(references)
    return [np.append(1.0, curve.miss_rate[1 - curve.precision <= reference])[-1] for reference in references]


def _cartucho_miss_rate(outcomes: Outcomes, rules: Rules) -> Floats:
    if not rules.bug_for_bug:
        return metrics.log_average_miss_rate(outcomes, rules)
    counted, references = outcomes.hits()[0].counted, metrics.REFERENCES[rules.references][0]
    rates = np.array([_against_precision(outcomes.curve(label), references) for label in range(len(counted))])
    return np.where(counted > 0, np.nan_to_num(summaries.log_average(rates, rules.floor)), np.nan)


CARTUCHO = replace(
    VOC2012,
    name="cartucho",
    reference="Cartucho/mAP",
    rules=_KIT.changed({"floor": 1e-10}),
    metrics=(metrics.AVERAGE_PRECISION, metrics.MISS_RATE._replace(of_classes=_cartucho_miss_rate)),
    faults=(Fault("it reads the miss rate against 1 - precision", lambda truth, detections, outcomes: True),),
)
PROTOCOLS = [VOC2007, VOC2012, PY_FASTER_RCNN, CARTUCHO]
