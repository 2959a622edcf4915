"""CityPersons, as its eval_script scores it (eval_MR_multisetup.py).

The script is pycocotools, changed to follow Caltech. A pedestrian is counted if their height and
visibility are in the subset's ranges, both ends included. Every other box is an ignore region.
No box is reshaped, and there is no border rule. Matching is Caltech's.
"""

import re
from dataclasses import replace
from math import inf

from caltech_eval.boxes import GroundTruth
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.annotation_ids import ANNOTATION_ZERO, forget_annotation_zero
from caltech_eval.scoring.benchmark import Benchmark, DataSet, Edition, Leaderboard
from caltech_eval.scoring.metrics import MISS_RATE, MISS_RATE_4, RECALL, hidden
from caltech_eval.scoring.mixed_overlaps import find_borrowed_boxes, use_borrowed_boxes
from caltech_eval.scoring.people import VARIANTS, PeopleRules
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.rules import Settings


class CityPersonsRules(PeopleRules, frozen=True, kw_only=True):
    mixed_overlaps: bool = False


def read_only_ignore(truth: GroundTruth) -> GroundTruth:
    """The script does not read `iscrowd`. That counts only in a file that lacks `ignore`."""
    return truth if truth.ignore is None else replace(truth, crowd=None)


GROUND_TRUTH = (
    Step(read_only_ignore),
    Step(steps.keep_labels),  # _prepare: the file has riders and groups as flagged pedestrians
    Step(steps.ignore_flagged),
    Step(steps.ignore_by_height, tallest_counts=True),  # _prepare: HtRng
    Step(steps.ignore_by_visibility),  # _prepare: VisRng
    Step(forget_annotation_zero),  # evaluateImg, and only with bug_for_bug
)
DETECTIONS = (
    Step(find_borrowed_boxes),  # only in early copies of the script, with mixed_overlaps
    Step(steps.keep_people),
    Step(steps.drop_by_height, expansion=1.25),  # evaluateImg: expFilter
    Step(use_borrowed_boxes),  # likewise
)
# accumulate: the nine FPPI values are written with four decimals.
RULES = CityPersonsRules.of(GROUND_TRUTH, DETECTIONS, person="pedestrian", references="rounded")

OFFICIAL_SUBSETS: dict[str, Settings] = {
    "Reasonable": {"height": (50, inf), "visibility": (0.65, inf)},
    "Reasonable_small": {"height": (50, 75), "visibility": (0.65, inf)},
    "Reasonable_occ=heavy": {"height": (50, inf), "visibility": (0.2, 0.65)},
    "All": {"height": (20, inf), "visibility": (0.2, inf)},
}
SUBSETS: dict[str, Settings] = OFFICIAL_SUBSETS | {
    # CSP and VLPD added these. Their "heavy" is not the official one above.
    "bare": {"height": (50, inf), "visibility": (0.9, inf)},
    "partial": {"height": (50, inf), "visibility": (0.65, 0.9)},
    "heavy": {"height": (50, inf), "visibility": (0, 0.65)},
    "middle": {"height": (75, 100), "visibility": (0.65, inf)},
    "large": {"height": (100, inf), "visibility": (0.65, inf)},
    "Reasonable+heavy": {"height": (50, inf), "visibility": (0.2, inf)},
}
# What papers call the official subsets.
ALIASES = {
    "R": "Reasonable",
    "RS": "Reasonable_small",
    "Small": "Reasonable_small",
    "HO": "Reasonable_occ=heavy",
}

CITYPERSONS = Protocol(
    name="citypersons",
    reference="CityPersons' eval_script",
    rules=RULES,
    metrics=(MISS_RATE, hidden(MISS_RATE_4), RECALL),
    subsets=SUBSETS,
    faults=(ANNOTATION_ZERO,),
    subset_aliases=ALIASES | {"R+HO": "Reasonable+heavy", "Medium": "middle"},
    subset_headings={"heavy": "Heavy from 0%"},
    two_senses={
        "heavy": {
            "Reasonable_occ=heavy": "20% to 65% visible, the official subset and Pedestron's",
            "heavy": "0% to 65% visible, as in CSP",
        }
    },
    variants={**VARIANTS, "ALFNet's copy of the script": {"mixed_overlaps": True}},
    nan_scores="last",
)

_ANNOTATIONS = "CityPersons validation annotations"
BENCHMARK = Benchmark(
    protocols=(CITYPERSONS,),
    datasets=(
        DataSet(
            name="CityPersons",
            protocol="citypersons",
            image_size=(2048, 1024),
            own_formats=("citypersons-mat",),
            json_keys=frozenset({"im_name", "ignore", "height", "vis_ratio"}),
            image_names=re.compile(r"[a-z-]+_\d{6}_\d{6}_leftImg8bit"),
        ),
    ),
    fingerprints={
        _ANNOTATIONS: (
            "861146b185d0 9b7acd76d5b7 2f74075c7918 951297aae592 e4741b8c07d2 d75e9ff08ff4 "
            "f9a117379f04 f2b485b199fa b068d2da203f 52211376438e"
        )
    },
    leaderboards=(
        Leaderboard(
            edition=Edition("citypersons", "val", "citypersons"),
            protocols=("citypersons",),
            usual_for=("citypersons",),
            annotations=(_ANNOTATIONS,),
        ),
    ),
)
