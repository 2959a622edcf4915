"""WiderPerson, as its Evaluation folder scores it. That code descends from WIDER FACE's.

A subset is a list of the counted boxes, not a rule. Matching is VOC's, and every other box is
like a difficult one. The curve has points only at 1,000 thresholds of the rescaled scores.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth, Ints
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import TruePositives
from caltech_eval.engine.matching import Role
from caltech_eval.engine.outcomes import MATCHED, UNMATCHED, Outcomes
from caltech_eval.errors import InputError
from caltech_eval.messages import option
from caltech_eval.scoring import metrics
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.benchmark import Benchmark, DataSet
from caltech_eval.scoring.people import PeopleRules
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.rules import Rules

_STEPS = 1000
THRESHOLDS = 1 - (np.arange(_STEPS) + 1) / _STEPS  # 0.999 down to 0
Level = Literal["easy", "medium", "hard"]


class WiderPersonRules(PeopleRules, frozen=True, kw_only=True):
    level: Level = "hard"

    def roles(self, truth: GroundTruth) -> Ints:
        return np.where(steps.is_counted(truth), Role.COUNTED, Role.DIFFICULT)

    def ignoring_roles(self) -> set[Role]:
        return {Role.DIFFICULT}

    def idle_settings(self) -> dict[str, str]:
        return super().idle_settings() | {"ignored_by_union": "it always uses the union"}


def rescale_scores(truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
    """From 0 to 1. The search for the highest score starts just above 0."""
    lowest = detections.score.min(initial=np.inf)
    highest = detections.score.max(initial=np.finfo(np.float64).tiny)
    if highest <= lowest:  # the script divides by zero
        return truth, replace(detections, score=np.ones(len(detections)))
    return truth, replace(detections, score=(detections.score - lowest) / (highest - lowest))


def skip_empty_images(truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
    """Detections in an image without any box are not false. It still counts as an image."""
    return truth, detections.take(np.isin(detections.image, truth.image))


def ignore_unlisted(truth: GroundTruth, *, level: Level) -> GroundTruth:
    """The script never reads a box's class."""
    is_listed = truth.in_list(level)
    if is_listed is None:
        raise InputError(
            "WiderPerson's subsets are lists of boxes. Put widerperson_val_info.mat in the folder "
            f"of annotations or beside it, or give it with {option('images')}."
        )
    return steps.ignore(truth, ~is_listed, f"for not being on the {level} list")


RULES = WiderPersonRules.of(
    both=(Step(rescale_scores), Step(skip_empty_images)),
    ground_truth=(Step(ignore_unlisted),),
    detections=(Step(steps.keep_people),),
    pixel=1,
    best_only=True,
    later_wins=False,
)


def _at_thresholds(outcomes: Outcomes) -> TruePositives:
    """A true positive enters the curve with all the false ones that pass the same threshold."""
    detections = outcomes.detections
    outcome = outcomes.detection_outcome
    first_passed = np.searchsorted(-THRESHOLDS, -detections.score, "left")
    weight = outcomes.image_weights[detections.image]  # 1, unless the images are resampled

    def count_at_each_threshold(kind: int) -> Ints:
        counts = np.bincount(first_passed, weight * (outcome == kind), len(THRESHOLDS))
        return counts.astype(np.int64)

    false_so_far = count_at_each_threshold(UNMATCHED).cumsum()
    false_before = false_so_far.repeat(count_at_each_threshold(MATCHED))
    return replace(outcomes.true_positives(), false_before=false_before)


def _miss_rate(outcomes: Outcomes, rules: Rules) -> Floats:
    references = metrics.REFERENCES[rules.references]
    rates = summaries.miss_rates(_at_thresholds(outcomes), references, rules.on_arrival)
    return summaries.log_average(rates, rules.floor)


def _average_precision(outcomes: Outcomes, rules: Rules) -> Floats:
    return metrics.integrate(_at_thresholds(outcomes), rules.integration)


WIDERPERSON = Protocol(
    name="widerperson",
    reference="WiderPerson's MATLAB evaluation",
    rules=RULES,
    metrics=(
        metrics.MISS_RATE._replace(of_classes=_miss_rate),
        metrics.AVERAGE_PRECISION._replace(of_classes=_average_precision),
        metrics.RECALL._replace(shown=True),
    ),
    subsets={level: {"level": level} for level in ("hard", "medium", "easy")},
)

BENCHMARK = Benchmark(
    protocols=(WIDERPERSON,),
    datasets=(DataSet(name="WiderPerson", protocol="widerperson", own_formats=("widerperson",)),),
)
