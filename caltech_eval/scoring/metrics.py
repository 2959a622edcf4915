"""The metrics that several protocols report."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import TruePositives
from caltech_eval.engine.operating_points import (
    MEASURES,
    Criterion,
    measure_named,
    only_criterion,
)
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.errors import InputError
from caltech_eval.messages import option
from caltech_eval.scoring.protocol import Metric, Protocol
from caltech_eval.scoring.rules import Rules

# dbEval's samples = 10.^(-2:.25:0), and the same from 0.0001 for MR-4.
_FROM_0_0001 = tuple(10.0 ** (quarter / 4) for quarter in range(-16, 1))
_FROM_0_01 = _FROM_0_0001[-9:]
_ROUNDED_FROM_0_0001 = tuple(round(fppi, 4) for fppi in _FROM_0_0001)
_ROUNDED_FROM_0_01 = _ROUNDED_FROM_0_0001[-9:]
# The reference FPPI values, by the setting `references`.
REFERENCES = {"exact": _FROM_0_01, "rounded": _ROUNDED_FROM_0_01, "crowdhuman": _ROUNDED_FROM_0_01}
REFERENCES_4 = {
    "exact": _FROM_0_0001,
    "rounded": _FROM_0_0001,
    "crowdhuman": _ROUNDED_FROM_0_0001[::2],
}

# The programs' recall levels are floating-point multiples of a step, and that shows in results.
ELEVEN_LEVELS = np.arange(11) * 0.1
COCO_LEVELS = np.linspace(0, 1, 101)
COCO_EPSILON = 2.0**-52

INTEGRATIONS = {
    "area": "the area under the precision envelope",
    "11-point": "the mean of the precision envelope at 11 recalls",
    "101-point": "the mean of the precision envelope at 101 recalls",
    "steps": "the mean precision at the true positives, without an envelope",
    "trapezoids": "the area under the precision curve by trapezoids",
    "to-zero": "by trapezoids at 101 recalls, with a drop to 0 at the last recall",
    "to-zero-late": "by trapezoids at 101 recalls, with a drop to 0 within 0.01 of the last recall",
    "to-corner": "by trapezoids at 101 recalls, with a line from the curve's end to recall 1",
}
# How far past its last recall the curve reaches a precision of 0, though no further than recall 1.
_CURVE_ENDS = {"to-zero": 0.0, "to-zero-late": 0.01, "to-corner": np.inf}


def integrate(found: TruePositives, integration: str) -> Floats:
    """Each class's average precision."""
    if integration == "area":
        return summaries.area_under_envelope(found)
    if integration == "11-point":
        return summaries.mean_of_envelope(found, ELEVEN_LEVELS)
    if integration == "101-point":
        return summaries.mean_of_envelope(found, COCO_LEVELS, COCO_EPSILON)
    if integration in _CURVE_ENDS:
        return summaries.area_at_recalls(found, COCO_LEVELS, _CURVE_ENDS[integration])
    if integration == "steps":
        return summaries.area_under_steps(found)
    return summaries.area_under_trapezoids(found)


def miss_rates(outcomes: Outcomes, rules: Rules) -> Floats:
    """The nine miss rates of each class."""
    references = REFERENCES[rules.references]
    return summaries.miss_rates(outcomes.true_positives(), references, rules.on_arrival)


def log_average_miss_rate(outcomes: Outcomes, rules: Rules) -> Floats:
    return summaries.log_average(miss_rates(outcomes, rules), rules.floor)


def log_average_miss_rate_4(outcomes: Outcomes, rules: Rules) -> Floats:
    references = REFERENCES_4[rules.references]
    rates = summaries.miss_rates(outcomes.true_positives(), references, rules.on_arrival)
    return summaries.log_average(rates, rules.floor)


def reference_precisions(outcomes: Outcomes, rules: Rules) -> Floats:
    """dbEval's precision-recall mode takes its nine FPPI values for recalls."""
    return summaries.precisions(outcomes.true_positives(), REFERENCES[rules.references])


def mean_precision(outcomes: Outcomes, rules: Rules) -> Floats:
    return reference_precisions(outcomes, rules).mean(axis=1)


def average_precision(outcomes: Outcomes, rules: Rules) -> Floats:
    return integrate(outcomes.true_positives(), rules.integration)


def recall(outcomes: Outcomes, rules: Rules) -> Floats:
    return summaries.recall(outcomes.true_positives(), np.inf)


def _average_precision_or_zero(outcomes: Outcomes, rules: Rules) -> Floats:
    values = average_precision(outcomes, rules)
    if not rules.bug_for_bug:
        return values
    becomes_zero = np.isnan(values)
    if rules.integration == "area":  # the area is 0 only if there are no detections either
        becomes_zero &= outcomes.detections_per_class == 0
    return np.where(becomes_zero, 0, values)


def describe_average_precision(rules: Rules) -> str:
    return f"average precision at IoU {rules.overlap:g}, {INTEGRATIONS[rules.integration]}"


_MISS_RATE_SETTINGS = ("fppi_by_class", "references", "on_arrival", "floor")
MISS_RATE = Metric(
    "log_average_miss_rate",
    "MR-2",
    log_average_miss_rate,
    lower_is_better=True,
    meaning="log-average miss rate from 0.01 to 1 false positive per image",
    reads=_MISS_RATE_SETTINGS,
)
MISS_RATE_4 = Metric(
    "log_average_miss_rate_4",
    "MR-4",
    log_average_miss_rate_4,
    lower_is_better=True,
    meaning="log-average miss rate from 0.0001 to 1 false positive per image",
    reads=_MISS_RATE_SETTINGS,
)
MEAN_PRECISION = Metric(
    "mean_precision",
    "precision",
    mean_precision,
    shown=False,
    meaning="mean precision at nine recalls from 0.01 to 1",
    reads=("references",),
)
AVERAGE_PRECISION = Metric(
    "average_precision",
    "AP",
    average_precision,
    meaning=describe_average_precision,
    reads=("integration",),
)
RECALL = Metric(
    "recall", "recall", recall, shown=False, meaning="recall with every detection kept", reads=()
)
# For references that score a class without ground truth as 0.
AVERAGE_PRECISION_OR_ZERO = AVERAGE_PRECISION._replace(of_classes=_average_precision_or_zero)


def hidden(metric: Metric) -> Metric:
    """The metric, in JSON but not in tables."""
    return metric._replace(shown=False)


# ---- At an operating point


def _of_classes_at(criterion: Criterion, measure: str, outcomes: Outcomes, rules: Rules) -> Floats:
    threshold = Criterion("score", criterion.on(outcomes.joint_curve).score)
    return np.array([point.measure(measure) for point in threshold.on_each(outcomes.curves)])


def _overall_at(criterion: Criterion, measure: str, outcomes: Outcomes, rules: Rules) -> float:
    return criterion.on(outcomes.joint_curve).measure(measure)


@cache
def _metric_at(criterion: Criterion, measure: str) -> Metric:
    return Metric(
        f"{measure}_{criterion.key}",
        f"{MEASURES[measure]} at {criterion}",
        of_classes=partial(_of_classes_at, criterion, measure),
        overall=partial(_overall_at, criterion, measure),
        lower_is_better=measure == "miss_rate",
        meaning="with one score threshold for all classes",
    )


def find_metric(name: str | None, protocol: Protocol, criteria: Sequence[Criterion]) -> Metric:
    """With an operating point, "recall" is the recall there, and not with every detection."""
    for criterion in criteria:
        for known in MEASURES:
            if name == _metric_at(criterion, known).key:
                return _metric_at(criterion, known)
    measure = measure_named(name or "")
    is_protocols = any(metric.heading == measure for metric in protocol.metrics)
    if measure is None or (is_protocols and not criteria):
        return protocol.metric(name)
    if measure == "fppi":
        raise InputError(f"FPPI is no score. It can be a condition of {option('require')}.")
    criterion = only_criterion(criteria, MEASURES[measure])
    if criterion.kind == measure:
        raise InputError(f"At {criterion}, detectors differ in their recall. Take that as metric.")
    return _metric_at(criterion, measure)
