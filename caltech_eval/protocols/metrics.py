"""The figures that several protocols report."""

from collections.abc import Callable
from functools import partial

import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import Hits
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.protocols.rules import Metric, Rules

_FROM_0_0001 = tuple(10.0 ** (quarter / 4) for quarter in range(-16, 1))
_ROUNDED = tuple(round(fppi, 4) for fppi in _FROM_0_0001)
# The reference FPPI values of MR-2 and of MR-4.
REFERENCES = {
    "exact": (_FROM_0_0001[8:], _FROM_0_0001),
    "rounded": (_ROUNDED[8:], _FROM_0_0001),
    "crowdhuman": (_ROUNDED[8:], _ROUNDED[::2]),
}

# Recall levels are floating-point multiples of their step, as in the programs, and that shows in the results.
ELEVEN_LEVELS, COCO_LEVELS = np.arange(11) * 0.1, np.linspace(0, 1, 101)
INTEGRATIONS: dict[str, Callable[[Hits], Floats]] = {
    "area": summaries.area_under_envelope,
    "11-point": lambda hits: summaries.best_precisions(hits, ELEVEN_LEVELS).mean(axis=1),
    "101-point": lambda hits: summaries.best_precisions(hits, COCO_LEVELS, 2.0**-52).mean(axis=1),
    "steps": summaries.area_under_steps,
    "trapezoids": summaries.area_under_trapezoids,
}


def miss_rates(outcomes: Outcomes, rules: Rules, wide: bool = False) -> Floats:
    return summaries.miss_rates(outcomes.hits()[0], REFERENCES[rules.references][wide], rules.on_arrival)


def log_average_miss_rate(outcomes: Outcomes, rules: Rules, wide: bool = False) -> Floats:
    return summaries.log_average(miss_rates(outcomes, rules, wide), rules.floor)


def reference_precisions(outcomes: Outcomes, rules: Rules) -> Floats:
    """The kit's precision-recall mode takes its nine FPPI values for recall levels."""
    return summaries.precisions(outcomes.hits()[0], REFERENCES[rules.references][0])


def average_precision(outcomes: Outcomes, rules: Rules) -> Floats:
    return INTEGRATIONS[rules.integration](outcomes.hits()[0])


def _average_precision_or_zero(outcomes: Outcomes, rules: Rules) -> Floats:
    values = average_precision(outcomes, rules)
    # The area comes out as 0 only if there are no detections either.
    zero = (rules.integration != "area") | (np.diff(outcomes.class_starts) == 0)
    return np.where(np.isnan(values) & zero & rules.bug_for_bug, 0, values)


MISS_RATE = Metric("log_average_miss_rate", "MR-2", log_average_miss_rate, lower_is_better=True)
MISS_RATE_4 = Metric("log_average_miss_rate_4", "MR-4", partial(log_average_miss_rate, wide=True), lower_is_better=True)
MEAN_PRECISION = Metric(
    "mean_precision", "precision", lambda *given: reference_precisions(*given).mean(axis=1), shown=False
)
AVERAGE_PRECISION = Metric("average_precision", "AP", average_precision)
# For references that score a class without ground truth as 0.
AVERAGE_PRECISION_OR_ZERO = AVERAGE_PRECISION._replace(of_classes=_average_precision_or_zero)
