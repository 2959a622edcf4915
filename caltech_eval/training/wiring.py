"""Mistakes in how a loop hands over its boxes. They show whatever the model is worth, and raise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from caltech_eval.boxes import Bools, ClassList, Detections, GroundTruth
from caltech_eval.boxes.class_names import ClassIndex
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.engine.iou import Geometry, Grouped, overlapping_pairs
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.image_rows import ImageId
from caltech_eval.messages import listed, option

_SAME_BOX_IOU = 0.85  # a loader may round a box, or move it by a pixel
_ENOUGH_TARGETS = 50
_FEWEST_AT_ODDS = 3
_AT_ODDS_RATIO = 3  # some targets differ for good reasons, such as boxes cut at the image's edge


def refuse_other_ids(of_detections: Sequence[ImageId], of_targets: Sequence[ImageId]) -> None:
    raise InputError(
        f"The detections have the image ids {listed(of_detections, 3)}, and the targets have "
        f"{listed(of_targets, 3)}. Give an image the same id on both sides, or on one side only."
    )


def refuse_other_names(name_of_label: Mapping[int, str], listing: ClassList) -> None:
    index = ClassIndex(listing, "classes=")
    for label, name in name_of_label.items():
        place = listing.place_of_id.get(label)
        if place is not None and index.place(name) not in (place, None):
            raise InputError(
                f"The label {label} is called {name!r}, but in classes= it is "
                f"{listing.titles[place]!r}. Leave classes= out, or give the model's own list."
            )


@dataclass
class TargetCheck:
    """Where there are both targets and a loaded ground truth, the first targets are compared.

    A model gives its boxes in the terms of its targets. So if those are of a resized image, or
    number their classes otherwise, the detections do too.
    """

    same: int = 0
    elsewhere: int = 0
    of_other_class: int = 0
    example: str = ""

    @property
    def is_done(self) -> bool:
        return self.same >= _ENOUGH_TARGETS

    def add(self, readings: Sequence[Detections], truth: GroundTruth) -> None:
        """The same targets in each of the units that they may have. The best reading counts."""
        matches = [(targets, *_matches(targets, truth)) for targets in readings]
        targets, has_box, has_class = max(matches, key=lambda match: int(match[1].sum()))
        self.same += int(has_class.sum())
        self.elsewhere += int((~has_box).sum())
        self.of_other_class += int((has_box & ~has_class).sum())
        if not has_class.all():
            self.example = _describe(targets, int(has_class.argmin()))
        self.refuse_if_at_odds(_FEWEST_AT_ODDS)

    def refuse_if_at_odds(self, fewest: int = 1) -> None:
        if contradiction := self._contradiction(fewest):
            self.same = self.elsewhere = self.of_other_class = 0  # a mended loop starts afresh
            raise InputError(contradiction)

    def _contradiction(self, fewest: int) -> str:
        if self.elsewhere >= max(fewest, _AT_ODDS_RATIO * self.same):
            return (
                f"The targets contradict the ground truth, which has no box like {self.example}. "
                "If the loader resizes or pads the images, bring the detections back to the "
                'original pixels, and then give only "image_id" as the target. Otherwise check '
                f"the image ids or the images' order, and {option('boxes')}."
            )
        if self.of_other_class >= max(fewest, self.same):
            return (
                f"The targets' labels contradict the ground truth, as for {self.example}. Give "
                f"{option('classes')} the name of each label, or give {option('match_classes')}. "
                'If you renumber the detections yourself, give only "image_id" as the target.'
            )
        return ""


def _matches(targets: Detections, truth: GroundTruth) -> tuple[Bools, Bools]:
    """For each target, whether the ground truth has its box, and whether with its class too."""
    annotated = Grouped(truth, truth.image)
    pairs = overlapping_pairs(Grouped(targets, targets.image), annotated, _SAME_BOX_IOU, Geometry())
    rows = np.arange(len(targets))
    has_box = np.isin(rows, pairs.detection)
    if not _has_classes(targets, truth):
        return has_box, has_box
    given_names = np.array(targets.classes, dtype=object)[targets.label[pairs.detection]]
    true_names = np.array(truth.classes, dtype=object)[truth.label[pairs.box]]
    return has_box, np.isin(rows, pairs.detection[given_names == true_names])


def _describe(targets: Detections, row: int) -> str:
    box = ", ".join(f"{number:.4g}" for number in targets.xyxy[row].tolist())
    image = targets.images.names[targets.image[row]]
    name = targets.classes[targets.label[row]]
    return f"{name or 'the one'} at {box} in {image}"


def _has_classes(targets: Detections, truth: GroundTruth) -> bool:
    """A pedestrian benchmark's other labels are ignore regions, which a loader may call people."""
    is_labelled = targets.classes != (NO_CLASS,) and not targets.unjoined_classes
    return is_labelled and truth.people_labels is None and len(truth.classes) > 1
