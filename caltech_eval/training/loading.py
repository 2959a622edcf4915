"""What a loop has handed over, as a ground truth and detections."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import ClassList, Convention, Detections, GroundTruth, Images, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.classes import NO_CLASS, PERSON_NAMES, is_unnamed, loose_name
from caltech_eval.boxes.conventions import MAX_COORDINATE, first_non_finite
from caltech_eval.errors import InputError
from caltech_eval.formats.common.format import ImageKey, Reading
from caltech_eval.formats.memory import target_attributes
from caltech_eval.formats.memory.image_rows import ImageId
from caltech_eval.loading.in_memory import attach_detections, describe_truth
from caltech_eval.loading.options import Options
from caltech_eval.messages import counted
from caltech_eval.training.accumulator import Accumulator
from caltech_eval.training.wiring import refuse_other_ids

WHERE = "The evaluator"
_MOST_INVERTED = 0.25  # of the targets, if they are corners
_FEWEST_TO_JUDGE = 4


class Loaded(NamedTuple):
    truth: GroundTruth
    detections: Detections
    notes: list[str]


@dataclass(frozen=True)
class Loader:
    truth: GroundTruth | None  # None where the targets are the ground truth
    boxes: Convention
    truth_boxes: Convention
    classes: ClassList | None
    options: Options
    name: str
    has_read_boxes: bool = False  # an earlier epoch's detections were in units that fit

    def load(self, gathered: Accumulator) -> Loaded:
        ids = _sorted_ids(gathered)
        truth = self.truth
        notes = []
        if truth is None:
            truth = self._from_targets(gathered, ids)
        elif gathered.without_ids:
            _check_count(len(ids), len(truth.images))
            notes.append("The images have no ids, so they were taken in the ground truth's order.")
        found, places, said = self.attach(gathered, truth)
        truth = truth.for_images_of(found)
        if self.truth is not None and gathered.attributes:
            truth = _with_image_attributes(truth, gathered, ids, places)
            found = replace(found, images=replace(found.images, attributes=truth.images.attributes))
        if gathered.reruns:
            images_twice = counted(len(gathered.reruns), "image")
            said.append(f"{images_twice} came twice with nearly equal boxes. One copy counts.")
        if unseen := len(truth.images) - len(set(places.tolist()) - {NOT_FOUND}):
            said.append(f"{counted(unseen, 'image')} had no update, and so no detections.")
        return Loaded(truth, found, [*notes, *said])

    def _from_targets(self, gathered: Accumulator, ids: list[ImageId]) -> GroundTruth:
        if not ids:
            raise InputError("There is nothing to score. Call update first.")
        with_detections, with_targets = gathered.detections.rows, gathered.truth.rows
        are_many = min(len(with_detections), len(with_targets)) >= _FEWEST_TO_JUDGE
        if are_many and with_detections.keys().isdisjoint(with_targets):
            refuse_other_ids(list(with_detections), list(with_targets))
        model_gives_numbers = gathered.detections.has_boxes and not gathered.detections.has_names
        by_name = self.classes is None and not model_gives_numbers
        columns = gathered.truth.columns(ids, self.truth_boxes, by_name)
        _refuse_sizes_as_corners(columns)
        truth = GroundTruth(images=_images(gathered, ids), **columns)
        if truth.area is not None:
            own_area = truth.xywh[:, 2] * truth.xywh[:, 3]
            truth = replace(truth, area=np.where(truth.area > 0, truth.area, own_area))
        if gathered.attributes:
            values = [gathered.attributes.get(image, {}) for image in ids]
            counts = np.bincount(truth.image, minlength=len(ids))
            of_images, of_objects = target_attributes.columns(values, counts)
            images = replace(truth.images, attributes=of_images)
            truth = replace(truth, images=images, attributes=of_objects)
        return describe_truth(truth, self.classes, self.options.relative, "The ground truth")

    def attach(
        self, gathered: Accumulator, truth: GroundTruth
    ) -> tuple[Detections, Ints, list[str]]:
        """The detections, the place of each of their images in the ground truth, and notes."""
        ids = _sorted_ids(gathered)
        images = _images(gathered, ids)
        images_by: ImageKey = "name" if ids and isinstance(ids[0], str) else "id"
        if self.truth is None:
            images_by = "row"
        elif gathered.without_ids:
            images_by = "position"
            images = replace(images, ids=images.ids + 1)

        by_name = self.classes is None and not all(map(is_unnamed, truth.classes))
        columns = gathered.detections.columns(ids, self.boxes, by_name)
        columns.setdefault("score", np.zeros(0))
        found, notes = _without_undefined(Detections(images=images, name=self.name, **columns))
        has_one_class = self.classes is None and len(truth.classes) == 1
        if has_one_class and found.classes == ("0",):
            found = found.as_one_class(NO_CLASS)  # a model with one class calls it 0
            if self.truth is None and truth.classes[0] not in (NO_CLASS, "0"):
                notes.append(f"The label 0 was taken for the only class, {truth.classes[0]}.")
        are_names = by_name and gathered.detections.has_names
        reading = Reading(
            boxes=found,
            files=[],
            images_by=images_by,
            classes_by="name" if are_names else "name or number",
            units_are_open=True,
        )
        options = self._with_known_units(truth, gathered)
        found, places = attach_detections(reading, truth, WHERE, self.classes, options)
        return found, places, notes

    def _with_known_units(self, truth: GroundTruth, gathered: Accumulator) -> Options:
        """Without image sizes only one unit fits. Boxes that later collapse or explode keep it."""
        has_sizes = bool(gathered.sizes) or not np.isnan(truth.images.sizes).all()
        has_one_unit = truth.relative or not has_sizes
        if self.has_read_boxes and has_one_unit and len(truth) and self.options.relative is None:
            return replace(self.options, relative=truth.relative)
        return self.options


def with_person_class(found: Detections, truth: GroundTruth) -> Detections:
    """A model that has called nothing a person this time misses them all, and is no error."""
    if _names_people(found):
        return found
    has_names = not all(map(is_unnamed, found.classes))
    # The numbers are the ground truth's own, so its person would have come with that name.
    has_own_numbers = truth.people_labels is None and _names_people(truth)
    if has_names or (has_own_numbers and len(found.classes) > 1 and not found.unjoined_classes):
        return replace(found, class_list=found.class_list.extended(["person"]))
    return found


def _names_people(boxes: Detections | GroundTruth) -> bool:
    return any(loose_name(name) in PERSON_NAMES for name in boxes.classes)


def _sorted_ids(gathered: Accumulator) -> list[ImageId]:
    """This is the order of ties, whichever process saw which image."""
    if len(set(map(type, gathered.ids))) > 1:
        raise InputError("Some image ids are numbers and some are text. Make them all alike.")
    return sorted(gathered.ids)


def _images(gathered: Accumulator, ids: list[ImageId]) -> Images:
    numbers = [image_id for image_id in ids if not isinstance(image_id, str)]
    sizes: object = np.nan
    if gathered.sizes:
        sizes = [gathered.sizes.get(image, [np.nan, np.nan]) for image in ids]
    return Images.named(list(map(str, ids)), sizes, numbers or None)


def _with_image_attributes(
    truth: GroundTruth, gathered: Accumulator, ids: list[ImageId], places: Ints
) -> GroundTruth:
    values: list[target_attributes.Values] = [{}] * len(truth.images)
    for image, place in zip(ids, places.tolist(), strict=True):
        if place != NOT_FOUND:
            values[place] = target_attributes.of_whole_image(gathered.attributes.get(image, {}))
    # The targets' objects are not the ground truth's, so no list is taken for theirs.
    of_images, _ = target_attributes.columns(values, np.full(len(values), NOT_FOUND))
    attributes = {**of_images, **truth.images.attributes}
    return replace(truth, images=replace(truth.images, attributes=attributes))


def _without_undefined(found: Detections) -> tuple[Detections, list[str]]:
    """A model that has diverged gives NaN, and that must not end the training."""
    if first_non_finite(found.box) is None and not np.isnan(found.score).any():
        return found, []
    is_defined = (np.abs(found.box) < MAX_COORDINATE).all(axis=1) & ~np.isnan(found.score)
    lost = counted(int(np.count_nonzero(~is_defined)), "detection")
    return found.take(is_defined), [f"Left out, since a box or a score is not finite: {lost}."]


def _refuse_sizes_as_corners(columns: dict[str, Any]) -> None:
    box = columns["box"]
    if columns["convention"] == "xyxy" and len(box) >= _FEWEST_TO_JUDGE:
        is_inverted = (box[:, 2] < box[:, 0]) | (box[:, 3] < box[:, 1])
        if is_inverted.mean() > _MOST_INVERTED:
            raise InputError(
                "Many targets are not corners (x1, y1, x2, y2). For x, y, width and height, give "
                'Evaluator(boxes="xywh"), or truth_boxes= for the ground truth alone.'
            )


def _check_count(given: int, annotated: int) -> None:
    if given != annotated:
        raise InputError(
            f"{counted(given, 'image')} came without an id, and the ground truth has "
            f'{annotated:,}. Give each image its "image_id", or give them all in order.'
        )
