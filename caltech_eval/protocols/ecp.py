"""EuroCity Persons: pedestrians, or riders with `only_class="rider"`."""

from dataclasses import replace
from math import inf
from typing import Literal

import numpy as np

from caltech_eval.boxes import B, Bools, Detections, Floats, GroundTruth, Ints
from caltech_eval.boxes.classes import PERSON, is_unnamed
from caltech_eval.engine.matching import Kind
from caltech_eval.engine.outcomes import Scene
from caltech_eval.errors import choose
from caltech_eval.formats.ecp import IMAGE_SIZE
from caltech_eval.protocols.metrics import MISS_RATE, MISS_RATE_4
from caltech_eval.protocols.people import ANY, PeopleRules, need_field
from caltech_eval.protocols.rules import Protocol, Range, Settings, need_pixels

_LABELS = {"pedestrian": PERSON, "rider": ("rider", "cyclist")}
_GROUPS = {"pedestrian": "person-group-far-away", "rider": "rider+vehicle-group-far-away"}


class EcpRules(PeopleRules, frozen=True, kw_only=True):
    neighbours: Literal["ignore", "enforce"] = "ignore"  # riders when scoring pedestrians, and the reverse
    occlusion: Range = ANY  # percent; the upper end is excluded
    truncation: Range = ANY

    def scene(self, truth: GroundTruth, detections: Detections) -> Scene:
        need_pixels(truth, detections)
        name = choose(self.only_class or self.person, _LABELS, "EuroCity class")
        return PeopleRules.scene(self.changed({"person": name, "only_class": None}), truth, detections)

    def annotations(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Ints]:
        scored, walking = truth.labelled(_LABELS[self.person]), self.person == "pedestrian"
        neighbour = truth.labelled([label for labels in _LABELS.values() for label in labels]) & ~scored
        group = truth.labelled([_GROUPS[self.person]]) & ~(truth.flag("depiction") & walking)
        corners = truth.xyxy
        if not walking:
            corners = np.where(scored[:, None], truth.fields.get("corners_with_vehicle", corners), corners)
        truth = _clipped(truth, corners)
        counted = (
            scored & self.qualifies(truth) & ~(truth.flag("unusual") & walking) & ~truth.flag("ignore", "difficult")
        )
        kinds = np.where(group | truth.flag("crowd"), Kind.REGION, np.where(counted, Kind.COUNTED, Kind.BYSTANDER))
        plays = scored | group | (neighbour & (self.neighbours == "ignore"))
        return truth.take(plays), kinds[plays]

    def qualifies(self, truth: GroundTruth) -> Bools:
        passes = super().qualifies(truth)
        for field, (low, high) in (("occluded", self.occlusion), ("truncated", self.truncation)):
            if (low, high) != ANY:
                percent = need_field(
                    truth, f"{field}_percent", f"{field} tag", "--set occlusion=0,inf --set truncation=0,inf"
                )
                passes &= (percent >= low) & (percent < high)
        return passes

    def candidates(self, detections: Detections) -> Detections:
        if any(map(is_unnamed, detections.used_classes)):
            return _clipped(found := super().candidates(detections), found.xyxy)
        return _clipped(found := detections.take(detections.labelled(_LABELS[self.person])), found.xyxy)


def _clipped(boxes: B, corners: Floats) -> B:
    return replace(boxes, box=np.clip(corners, [0, 0, -inf, -inf], [inf, inf, *IMAGE_SIZE]), convention="xyxy")


def _setup(height: Range, occlusion: Range, truncation: float) -> Settings:
    return {"height": height, "occlusion": occlusion, "truncation": (0, truncation)}


ECP = Protocol(
    "ecp",
    "the EuroCity Persons benchmark script",
    EcpRules(person="pedestrian", expansion=1.25, shortest_detection="above", union="remainders", floor=1e-10),
    (MISS_RATE, MISS_RATE_4._replace(shown=False)),
    {
        "reasonable": _setup((40, inf), (0, 40), 40),
        "small": _setup((30, 60), (0, 40), 40),
        "occluded": _setup((40, inf), (40, 80), 80),
        "all": _setup((20, inf), (0, 80), 80),
    },
    variants={
        'the "enforce" rule for the other person class': {"neighbours": "enforce"},
        'the "ignore" rule for the other person class': {"neighbours": "ignore"},
        "no height filter on detections": {"expansion": None},
    },
    # The benchmark's document and its script disagree on the default, so a figure must say which it used.
    always_stated=("neighbours",),
)
PROTOCOLS = [ECP]
