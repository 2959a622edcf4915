"""KAIST multispectral, which has two official programs: a MATLAB devkit and a Python script.

The images are every 20th frame of the test videos, by day and by night. A person is counted if
their height and their occlusion level are the subset's, and they are inside the image's border.
No box is reshaped, and no detection is dropped. Matching is Caltech's.
"""

from dataclasses import replace
from math import inf
from typing import Literal

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, PeopleLabels
from caltech_eval.boxes.images import VIDEOS_PER_SET
from caltech_eval.engine.outcomes import Outcomes
from caltech_eval.errors import InputError
from caltech_eval.messages import option
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.annotation_ids import ANNOTATION_ZERO, forget_annotation_zero
from caltech_eval.scoring.benchmark import (
    Benchmark,
    DataSet,
    Edition,
    Leaderboard,
    OtherProgram,
    short_names,
    videos,
)
from caltech_eval.scoring.metrics import MISS_RATE, MISS_RATE_4, RECALL, hidden
from caltech_eval.scoring.people import VARIANTS, PeopleRules
from caltech_eval.scoring.people_steps import EVERY_LEVEL, HEAVY, NONE, PARTIAL
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Fault, Protocol
from caltech_eval.scoring.rules import Settings

BORDER = (5, 5, 635, 507)
REGION_LABELS = ("people", "person?", "cyclist")
DAY_VIDEOS = videos(6, 5, 3, 3)
NIGHT_VIDEOS = videos(9, 1, 2, 2)
NIGHT_SETS = (3, 4, 5, 9, 10, 11)  # the first three are for training

TimeOfDay = Literal["all", "day", "night"]


class KaistRules(PeopleRules, frozen=True, kw_only=True):
    occlusion: tuple[int, ...] = EVERY_LEVEL
    time_of_day: TimeOfDay = "all"


def keep_time_of_day(
    truth: GroundTruth, detections: Detections, *, time_of_day: TimeOfDay
) -> tuple[GroundTruth, Detections]:
    if detections.only_part not in ("", time_of_day):
        part = detections.only_part
        raise InputError(
            f"By its name, {detections.name} covers only the {part}. "
            f"Give {option('subset', f'Reasonable-{part}')}."
        )
    if time_of_day == "all":
        return truth, detections
    if truth.images.frames is None:
        raise InputError("Day and night need image names such as set06/V000/I00019.")
    is_night = np.isin(truth.images.frames.video // VIDEOS_PER_SET, NIGHT_SETS)
    chosen = is_night if time_of_day == "night" else ~is_night
    return truth.on_images(chosen), detections.on_images(chosen)


def count_pixels_from_one(detections: Detections) -> Detections:
    """The devkit moves per-image results by one pixel, as it joins them in a text file."""
    if not detections.pixels_from_zero:
        return detections
    box = steps.as_written(detections.xywh + [1, 1, 0, 0], ".4f")
    score = steps.as_written(detections.score, ".8f")
    return replace(detections.with_xywh(box), score=score, pixels_from_zero=False)


def keep_person_category(truth: GroundTruth) -> GroundTruth:
    """The script loads no other category. Its own file has groups as persons that are flagged."""
    if truth.annotation_id is None:  # text files, whose labels became those flags
        return truth
    return truth.take(~truth.labelled((*REGION_LABELS, "ignore", "__ignore__")))


def drop_unseen_people(
    truth: GroundTruth, detections: Detections, *, bug_for_bug: bool
) -> tuple[GroundTruth, Detections]:
    """A fault of the script: it passes over an image without detections, people and all."""
    if bug_for_bug:
        truth = truth.take(np.isin(truth.image, detections.image))
    return truth, detections


def _has_unseen_people(truth: GroundTruth, detections: Detections, outcomes: Outcomes) -> bool:
    images_of_people = outcomes.truth.image[outcomes.counted]
    return not np.isin(images_of_people, outcomes.detections.image).all()


# ---- The procedure

IMAGES = (Step(keep_time_of_day),)
LABELS = (Step(steps.keep_labels, ignored_labels=REGION_LABELS), Step(steps.ignore_flagged))
SCRIPT_LABELS = (Step(keep_person_category), *LABELS)
FILTERS = (
    Step(steps.ignore_by_height, tallest_counts=True),  # hRng
    Step(steps.ignore_by_occlusion),  # vType
    Step(steps.ignore_at_border, border=BORDER),  # xRng and yRng
)
DETECTIONS = (Step(count_pixels_from_one), Step(steps.keep_people))

# kaist_eval_full.m, through bbGt('loadAll'), which rounds the boxes as it reads them.
DEVKIT_RULES = KaistRules.of(
    both=IMAGES,
    ground_truth=(*LABELS, Step(steps.round_boxes, round_truth=True), *FILTERS),
    detections=DETECTIONS,
    floor=1e-10,
)
# evaluation_script.py, which descends from CityPersons' script.
SCRIPT_RULES = KaistRules.of(
    both=(*IMAGES, Step(drop_unseen_people)),
    ground_truth=(*SCRIPT_LABELS, *FILTERS, Step(forget_annotation_zero)),
    detections=DETECTIONS,
    references="rounded",
)

# ---- The subsets


def by_time_of_day(name: str, settings: Settings) -> dict[str, Settings]:
    return {f"{name}-{time}": {**settings, "time_of_day": time} for time in ("all", "day", "night")}


SUBSETS: dict[str, Settings] = {
    **by_time_of_day("Reasonable", {"height": (55, inf), "occlusion": (NONE, PARTIAL)}),
    "Scale=near": {"height": (115, inf), "occlusion": (NONE,)},
    "Scale=medium": {"height": (45, 115), "occlusion": (NONE,)},
    "Scale=far": {"height": (1, 45), "occlusion": (NONE,)},
    "Occ=none": {"height": (1, inf), "occlusion": (NONE,)},
    "Occ=partial": {"height": (1, inf), "occlusion": (PARTIAL,)},
    "Occ=heavy": {"height": (1, inf), "occlusion": (HEAVY,)},
    "Reasonable_small": {"height": (50, 75), "occlusion": (NONE, PARTIAL)},
    "Reasonable_occ=heavy": {"height": (50, inf), "occlusion": (HEAVY,)},
    "All": {"height": (20, inf), "occlusion": EVERY_LEVEL},
    **by_time_of_day("All(h>=1)", {"height": (1, inf), "occlusion": EVERY_LEVEL}),
}
BY_TIME_OF_DAY = {
    **dict.fromkeys(["Reasonable", "R"], "Reasonable-all"),
    "Day": "Reasonable-day",
    "Night": "Reasonable-night",
}
_TWO_SENSES = {
    "all": {
        "Reasonable-all": "day and night together, as most papers mean",
        "All": "every height from 20 px",
        "All(h>=1)-all": "every height",
    },
    "heavy": {
        "Occ=heavy": "heavy occlusion at any height, as most papers mean",
        "Reasonable_occ=heavy": "the same from 50 px",
    },
}

DEVKIT = Protocol(
    name="kaist",
    reference="the KAIST MATLAB devkit",
    rules=DEVKIT_RULES,
    metrics=(MISS_RATE, hidden(MISS_RATE_4), RECALL),
    subsets=SUBSETS,
    subset_aliases={
        **BY_TIME_OF_DAY,
        **short_names(SUBSETS, but="heavy"),
        **dict.fromkeys(["Small", "RS"], "Reasonable_small"),
        "HO": "Reasonable_occ=heavy",
        "All(h>=1)": "All(h>=1)-all",
    },
    subset_headings={"Reasonable-day": "Day", "Reasonable-night": "Night", "All": "All heights"},
    two_senses=_TWO_SENSES,
    grades_occlusion=True,
    siblings=("kaist-python",),
    variants=VARIANTS,
    shifts=(1, -1),  # see count_pixels_from_one; results are published with and without it
)
SCRIPT = replace(
    DEVKIT,
    name="kaist-python",
    reference="KAIST's Python evaluation_script",
    rules=SCRIPT_RULES,
    faults=(
        Fault(
            "it drops the people in images without detections",
            _has_unseen_people,
            moves_baselines=True,
        ),
        ANNOTATION_ZERO,
    ),
    siblings=("kaist",),
    nan_scores="last",
)

_ANNOTATIONS = "improved KAIST test annotations"


def _before_conversion(truth: GroundTruth, detections: Detections) -> tuple[Detections, list[str]]:
    """No other format says that its pixels count from 0."""
    if not detections.pixels_from_zero:
        return detections, []
    if truth.protocol == DEVKIT.name:
        note = "The boxes are moved by one pixel, as KAIST's devkit moves per-frame results."
        return count_pixels_from_one(detections), [note]
    return detections, [
        "KAIST's protocols move these boxes by one pixel, and will not move the converted "
        f"ones. For those protocols, convert with {option('offset', (1, 1))}."
    ]


BENCHMARK = Benchmark(
    before_conversion=_before_conversion,
    protocols=(DEVKIT, SCRIPT),
    datasets=(
        DataSet(
            name="KAIST",
            protocol="kaist",
            image_size=(640, 512),
            labels=PeopleLabels(regions=(*REGION_LABELS, "ignore"), removed=("person-fa",)),
            first_image_id=0,
            json_keys=frozenset({"im_name", "ignore", "height", "occlusion"}),
            videos=DAY_VIDEOS + NIGHT_VIDEOS,
            step=20,
            parts={"day": DAY_VIDEOS, "night": NIGHT_VIDEOS},
        ),
    ),
    fingerprints={
        _ANNOTATIONS: (
            "d8d14e99d7b4 84203fbf228a 7432d03a70c3 50047aba26f9 4309267b43e3 fe7e3be5629d "
            "9e9caf913588 70ef451fde7f b489b7ab1998 796e40853d2a bab125594c7a 4f7c81d93cc2 "
            "9344ef39b034 067949a650c9"
        )
    },
    leaderboards=(
        Leaderboard(
            edition=Edition("kaist", "test", "sanitized"),
            protocols=("kaist", "kaist-python"),
            usual_for=("kaist", "kaist-python"),
            annotations=(_ANNOTATIONS,),
        ),
    ),
    other_programs=(OtherProgram(SCRIPT.name, "the Python script", gives_usual_scores=True),),
)
