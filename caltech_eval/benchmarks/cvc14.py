"""CVC-14, as DeformCAT's script scores it. Its owners published no script.

That is KAIST's Python script with another border. Nobody is marked as occluded, so a person is
counted if they are 55 pixels tall and inside the border. An image's name is the time at which it
was taken, and that tells the night from the day.
"""

import re
from dataclasses import replace
from math import inf

import numpy as np

from caltech_eval.benchmarks import kaist
from caltech_eval.boxes import Detections, Floats, GroundTruth
from caltech_eval.engine import summaries
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.errors import InputError
from caltech_eval.scoring import metrics
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.annotation_ids import forget_annotation_zero
from caltech_eval.scoring.benchmark import Benchmark, DataSet, Edition, Leaderboard
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.rules import Rules

BORDER = (5, 5, 635, 466)
DAY_HOURS = range(6, 20)
ADDED_TO_MISS_RATES = 1e-5
_NAME = re.compile(r"2014_\d\d_\d\d_(?P<hour>\d\d)_\d\d_\d\d_\d{6}")


def keep_time_of_day(
    truth: GroundTruth, detections: Detections, *, time_of_day: kaist.TimeOfDay
) -> tuple[GroundTruth, Detections]:
    if time_of_day == "all":
        return truth, detections
    times = [_NAME.search(name) for name in truth.images.names]
    if not all(times):
        raise InputError("Day and night need image names such as 2014_05_05_17_29_22_483000.")
    is_day = np.array([int(time["hour"]) in DAY_HOURS for time in times if time])
    chosen = is_day if time_of_day == "day" else ~is_day
    return truth.on_images(chosen), detections.on_images(chosen)


def _log_average_miss_rate(outcomes: Outcomes, rules: Rules) -> Floats:
    """A fault of the script: it adds a little to each miss rate, before the logarithm."""
    added = ADDED_TO_MISS_RATES if rules.bug_for_bug else 0
    return summaries.log_average(metrics.miss_rates(outcomes, rules) + added, rules.floor)


RULES = kaist.KaistRules.of(
    both=(Step(keep_time_of_day), Step(kaist.drop_unseen_people)),
    ground_truth=(
        *kaist.SCRIPT_LABELS,
        Step(steps.ignore_by_height),
        Step(steps.ignore_at_border, border=BORDER),
        Step(forget_annotation_zero),
    ),
    detections=kaist.DETECTIONS,
    references="rounded",
)

CVC14 = replace(
    kaist.SCRIPT,
    name="cvc14",
    reference="DeformCAT's evaluation_script",
    rules=RULES,
    metrics=(
        metrics.MISS_RATE._replace(of_classes=_log_average_miss_rate),
        metrics.hidden(metrics.MISS_RATE_4),
        metrics.RECALL,
    ),
    subsets=kaist.by_time_of_day("Reasonable", {"height": (55, inf)}),
    subset_aliases={**kaist.BY_TIME_OF_DAY, "All": "Reasonable-all"},
    two_senses={},
    grades_occlusion=False,
    siblings=(),
    shifts=(),
)

_VISIBLE = "CVC-14's visible boxes in 1,304 images"
_VISIBLE_IN_HALVES = "CVC-14's visible boxes in 1,304 images, with their half pixels"
_THERMAL = "CVC-14's thermal boxes in 1,304 images"
BENCHMARK = Benchmark(
    protocols=(CVC14,),
    datasets=(
        DataSet(
            name="CVC-14",
            protocol="cvc14",
            image_size=(640, 471),
            first_image_id=0,
            own_formats=("cvc14",),
            own_names=_NAME,
        ),
    ),
    fingerprints={
        _VISIBLE: "cd9a387aef72 5389a1fc9225 1acdccf451f2",
        _VISIBLE_IN_HALVES: "bc76aec22a9d f39a089fdcbe 46ad5703a907",
        _THERMAL: "bf9bc3031f57 4e8916c79c51 51639b7b399b",
    },
    leaderboards=(
        Leaderboard(
            edition=Edition("cvc14", "test", "visible-1304"),
            protocols=("cvc14",),
            usual_for=("cvc14",),
            annotations=(_VISIBLE, _VISIBLE_IN_HALVES),
        ),
        Leaderboard(
            edition=Edition("cvc14", "test", "thermal-1304"),
            protocols=("cvc14",),
            annotations=(_THERMAL,),
        ),
    ),
)
