"""Protocols that score every class alike, and `generic`, which is for people's own data sets."""

from dataclasses import replace
from typing import Literal

import numpy as np

from caltech_eval.boxes import FLAGS, Detections, Floats, GroundTruth, Ints
from caltech_eval.boxes.classes import join_classes, keep_class, regions_as_flags
from caltech_eval.engine.matching import Kind
from caltech_eval.engine.outcomes import Scene
from caltech_eval.errors import choose
from caltech_eval.protocols.metrics import AVERAGE_PRECISION, MISS_RATE, MISS_RATE_4
from caltech_eval.protocols.rules import Fraction, Protocol, Rules, Settings, need_pixels

Treatment = Literal["counted", "difficult", "region", "bystander", "spare"]


class ObjectRules(Rules, frozen=True, kw_only=True):
    # What each flag of the ground truth makes of its box.
    ignore: Treatment = "counted"
    difficult: Treatment = "counted"
    crowd: Treatment = "counted"
    class_overlaps: tuple[tuple[str, Fraction], ...] = ()

    def scene(self, truth: GroundTruth, detections: Detections) -> Scene:
        if self.pixel:
            need_pixels(truth, detections)
        if self.only_class and detections.classes == ("",):
            detections = replace(detections, classes=(choose(self.only_class, truth.classes, "class"),))
        truth, detections = self.select(*join_classes(regions_as_flags(truth), detections))
        if self.only_class:
            name = choose(self.only_class, truth.classes, "class")
            truth, detections = keep_class(truth, name), keep_class(detections, name)
        return Scene(
            truth, detections, self.kinds(truth)[None], self.thresholds(truth), self.geometry(truth, detections)
        )

    def select(self, truth: GroundTruth, detections: Detections) -> tuple[GroundTruth, Detections]:
        return truth, detections

    def kinds(self, truth: GroundTruth) -> Ints:
        kinds = np.full(len(truth), Kind.COUNTED)
        for flag in FLAGS:
            if (kind := Kind[getattr(self, flag).upper()]) != Kind.COUNTED:
                kinds[truth.flag(flag)] = kind
        return kinds

    def thresholds(self, truth: GroundTruth) -> Floats:
        own = {choose(name, truth.classes, "class"): overlap for name, overlap in self.class_overlaps}
        return np.array([own.get(name, self.overlap) for name in truth.classes])[truth.label][None]


VARIANTS: dict[str, Settings] = {
    "1 added to widths and heights": {"pixel": 1},
    "nothing added to widths and heights": {"pixel": 0},
    "flagged boxes counted": {"ignore": "counted", "difficult": "counted", "crowd": "counted"},
}
GENERIC = Protocol(
    "generic",
    "Caltech's matcher and curve, without its filters",
    ObjectRules(ignore="region", difficult="bystander", crowd="region"),
    (MISS_RATE, AVERAGE_PRECISION, MISS_RATE_4._replace(shown=False)),
    siblings=("matlab", "caltech", "voc2012"),
    variants=VARIANTS,
)
PROTOCOLS = [GENERIC]
