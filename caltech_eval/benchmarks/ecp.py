"""EuroCity Persons, as its benchmark script scores it: pedestrians, or else riders.

A person of the scored class is counted if their height, occlusion and truncation are in the
subset's ranges. Groups are ignore regions. Any other ignored person absorbs a detection by IoU,
not by the detection's own area. All boxes are clipped to the image. Matching is Caltech's.
"""

from dataclasses import replace
from math import inf
from typing import Literal

import numpy as np

from caltech_eval.boxes import B, Detections, GroundTruth, Ints
from caltech_eval.boxes.classes import PERSON_NAMES, is_unnamed
from caltech_eval.engine.matching import Role
from caltech_eval.messages import choose, setting
from caltech_eval.scoring import people_steps as steps
from caltech_eval.scoring.benchmark import Benchmark, DataSet, Edition, Leaderboard
from caltech_eval.scoring.metrics import MISS_RATE, MISS_RATE_4, RECALL, hidden
from caltech_eval.scoring.people import PeopleRules
from caltech_eval.scoring.people_steps import ANY
from caltech_eval.scoring.procedure import Step
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.rules import Range

IMAGE_SIZE = (1920, 1024)
_LABELS = {"pedestrian": PERSON_NAMES, "rider": ("rider", "cyclist")}
_GROUP_LABELS = {"pedestrian": "person-group-far-away", "rider": "rider+vehicle-group-far-away"}

Neighbours = Literal["ignore", "enforce"]  # riders when scoring pedestrians, and the reverse


def scored_class(only_class: str | None, person: str) -> str:
    return choose(only_class or person, _LABELS, "EuroCity class")


class EcpRules(PeopleRules, frozen=True, kw_only=True):
    neighbours: Neighbours = "ignore"
    occlusion: Range = ANY  # in percent; the upper end is outside
    truncation: Range = ANY

    @property
    def class_name(self) -> str:
        return scored_class(self.only_class, self.person)

    def idle_settings(self) -> dict[str, str]:
        return super().idle_settings() | {"ignored_by_union": "its labels decide that"}

    def roles(self, truth: GroundTruth) -> Ints:
        roles = np.where(steps.is_counted(truth), Role.COUNTED, Role.BYSTANDER)
        return np.where(truth.flag("crowd"), Role.REGION, roles)

    def ignoring_roles(self) -> set[Role]:
        return {Role.BYSTANDER, Role.REGION}


def keep_labels(
    truth: GroundTruth, *, only_class: str | None, person: str, neighbours: Neighbours
) -> GroundTruth:
    name = scored_class(only_class, person)
    is_scored = truth.labelled(_LABELS[name])
    if any(map(is_unnamed, truth.used_classes)):
        is_scored = steps.is_person(truth, only_class=None)
    is_neighbour = truth.labelled([*_LABELS["pedestrian"], *_LABELS["rider"]]) & ~is_scored
    is_group = truth.labelled([_GROUP_LABELS[name]])
    if name == "pedestrian":
        is_group &= ~truth.flag("depiction")
        is_unusual = is_scored & truth.flag("sitting_or_behind_glass")
        truth = steps.ignore(truth, is_unusual, "for sitting, lying or being behind glass")
    elif truth.corners_with_vehicle is not None:  # a rider's box includes what they ride
        corners = np.where(is_scored[:, None], truth.corners_with_vehicle, truth.xyxy)
        truth = truth.with_corners(corners)
    truth = steps.ignore_by_label(truth, ~is_scored)
    truth = replace(truth, crowd=truth.flag("crowd") | is_group)
    is_kept = is_scored | is_group
    if neighbours == "ignore":
        is_kept |= is_neighbour
    return truth.take(is_kept)


def clip_to_image(boxes: B) -> B:
    width, height = IMAGE_SIZE
    return boxes.with_corners(np.clip(boxes.xyxy, [0, 0, -inf, -inf], [inf, inf, width, height]))


def ignore_by_tags(truth: GroundTruth, *, occlusion: Range, truncation: Range) -> GroundTruth:
    way_out = f"{setting('occlusion', ANY)} {setting('truncation', ANY)}"
    tags = [
        ("occlusion", occlusion, truth.occluded_percent),
        ("truncation", truncation, truth.truncated_percent),
    ]
    for name, (least, most), column in tags:
        if (least, most) != ANY:
            percent = steps.need_column(truth, column, f"{name} tag", way_out)
            truth = steps.ignore(truth, (percent < least) | (percent >= most), f"for their {name}")
    return truth


def keep_class(detections: Detections, *, only_class: str | None, person: str) -> Detections:
    if any(map(is_unnamed, detections.used_classes)):
        return steps.keep_people(detections, only_class=None)
    return detections.take(detections.labelled(_LABELS[scored_class(only_class, person)]))


GROUND_TRUTH = (
    Step(keep_labels, person="pedestrian", neighbours="ignore"),
    Step(steps.ignore_flagged),
    Step(clip_to_image),
    Step(steps.ignore_by_height, tallest_counts=True),
    Step(ignore_by_tags),
)
DETECTIONS = (
    Step(keep_class),
    Step(clip_to_image),
    Step(steps.drop_by_height, expansion=1.25, shortest_detection="above"),
)
# The script sums the union from the intersection and what remains of each box.
RULES = EcpRules.of(GROUND_TRUTH, DETECTIONS, union="remainders", floor=1e-10)

ECP = Protocol(
    name="ecp",
    reference="the EuroCity Persons benchmark script",
    rules=RULES,
    subset_aliases={"R": "reasonable", "RS": "small", "HO": "occluded", "Heavy": "occluded"},
    metrics=(MISS_RATE, hidden(MISS_RATE_4), RECALL),
    subsets={
        "reasonable": {"height": (40, inf), "occlusion": (0, 40), "truncation": (0, 40)},
        "small": {"height": (30, 60), "occlusion": (0, 40), "truncation": (0, 40)},
        "occluded": {"height": (40, inf), "occlusion": (40, 80), "truncation": (0, 80)},
        "all": {"height": (20, inf), "occlusion": (0, 80), "truncation": (0, 80)},
    },
    variants={
        'the "enforce" rule for the other person class': {"neighbours": "enforce"},
        'the "ignore" rule for the other person class': {"neighbours": "ignore"},
        "no height filter on detections": {"expansion": None},
    },
    # The benchmark's document and its script disagree on the default, so a score must say which.
    always_stated=("neighbours",),
    nan_scores=None,
)

BENCHMARK = Benchmark(
    protocols=(ECP,),
    datasets=(
        DataSet(
            name="EuroCity Persons", protocol="ecp", image_size=IMAGE_SIZE, own_formats=("ecp",)
        ),
    ),
    leaderboards=(
        Leaderboard(
            edition=Edition("ecp", "val", "original"),
            protocols=("ecp",),
            usual_for=("ecp",),
        ),
    ),
)
