"""SCUT's far-infrared pedestrians, as dbEval_scut.m scores them.

That is Caltech's dbEval with other constants. Walking and riding people are counted, occlusion is
a flag, the aspect ratio is 0.46, and the headline is the miss rate from 0.0001 FPPI.
"""

from math import inf

from caltech_eval.boxes import Detections
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.benchmark import (
    Benchmark,
    DataSet,
    Edition,
    Leaderboard,
    short_names,
    videos,
)
from caltech_eval.scoring.metrics import MISS_RATE, MISS_RATE_4, RECALL
from caltech_eval.scoring.people import VARIANTS, PeopleRules
from caltech_eval.scoring.people_steps import EVERY_LEVEL, NONE, PARTIAL
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.rules import Settings

ASPECT_RATIO = 0.46
BORDER = (10, 10, 700, 570)
WALKING = "walk_person"
RIDING = "ride_person"
# The last is not SCUT's: `convert` gives it to the boxes that a file flags.
REGION_LABELS = ("people", "person?", "people?", "squat_person", "ignore")


class ScutRules(PeopleRules, frozen=True, kw_only=True):
    occlusion: tuple[int, ...] = EVERY_LEVEL


def keep_walking_and_riding(detections: Detections, *, only_class: str | None) -> Detections:
    """Not in the kit, whose files have no classes. Both labels are people to a detector."""
    has_own_labels = detections.labelled([WALKING, RIDING])
    if has_own_labels.any() and not only_class:
        return detections.take(has_own_labels)
    return steps.keep_people(detections, only_class=only_class)


GROUND_TRUTH = (
    Step(steps.keep_labels, also_counted=(WALKING, RIDING), ignored_labels=REGION_LABELS),
    Step(steps.ignore_by_height, tallest_counts=False),
    Step(steps.ignore_by_occlusion),
    Step(steps.ignore_at_border, border=BORDER),
    Step(steps.set_truth_aspect_ratio, reshape_truth="counted", aspect_ratio=ASPECT_RATIO),
)
DETECTIONS = (
    Step(keep_walking_and_riding),
    Step(steps.set_detection_aspect_ratio, reshape_detections=True, aspect_ratio=ASPECT_RATIO),
    Step(steps.drop_by_height, expansion=1.25, shortest_detection="product"),
)


def _only(counted: str, ignored: str) -> Settings:
    labels = {"also_counted": (counted,), "ignored_labels": (*REGION_LABELS, ignored)}
    return {"height": (50, inf), **labels}


SUBSETS: dict[str, Settings] = {
    "Reasonable": {"height": (50, inf)},
    "All": {"height": (20, inf)},
    "Reasonable-walk-person": _only(WALKING, ignored=RIDING),
    "Reasonable-ride-person": _only(RIDING, ignored=WALKING),
    "Scale=near": {"height": (80, inf), "occlusion": (NONE,)},
    "Scale=medium": {"height": (30, 80), "occlusion": (NONE,)},
    "Scale=far": {"height": (20, 30), "occlusion": (NONE,)},
    "Occ=none": {"height": (50, inf), "occlusion": (NONE,)},
    "Occ=partial": {"height": (50, inf), "occlusion": (PARTIAL,)},
}

SCUT = Protocol(
    name="scut",
    reference="SCUT's dbEval_scut.m",
    rules=ScutRules.of(GROUND_TRUTH, DETECTIONS),
    metrics=(MISS_RATE_4, MISS_RATE, RECALL),
    subsets=SUBSETS,
    subset_aliases={"R": "Reasonable", "Overall": "All", **short_names(SUBSETS)},
    subset_headings={
        "Reasonable-walk-person": "Walk-person",
        "Reasonable-ride-person": "Ride-person",
    },
    variants={**VARIANTS, "Caltech's aspect ratio": {"aspect_ratio": 0.41}},
)

_ANNOTATIONS = "SCUT test annotations"
BENCHMARK = Benchmark(
    protocols=(SCUT,),
    datasets=(
        DataSet(
            name="SCUT",
            protocol="scut",
            image_size=(720, 576),
            videos=videos(11, 4, 4, 2, 3, 12, 10, 8, 2, 3, 2),
            step=25,
        ),
    ),
    fingerprints={
        _ANNOTATIONS: (
            "4351a85783d5 19e6798be97d 05aad1e8d776 619fd6e3cb30 5ed4d5ddd169 44b0f24890e1 "
            "e00a029ad324 186d7b3cbcaf 0b69167e8691"
        )
    },
    leaderboards=(
        Leaderboard(
            edition=Edition("scut", "test", "original"),
            protocols=("scut",),
            usual_for=("scut",),
            annotations=(_ANNOTATIONS,),
        ),
    ),
)
