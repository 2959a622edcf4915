"""Write ground truth or detections in another format, and say what that format cannot hold."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.benchmarks.registry import DATASETS, benchmarks
from caltech_eval.boxes import FLAGS, B, Detections, GroundTruth
from caltech_eval.boxes.classes import NO_CLASS, PERSON_NAMES
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.writing import write_file, write_folder
from caltech_eval.formats.common.format import Content, Writer
from caltech_eval.formats.registry import TARGETS, find_format
from caltech_eval.messages import choose, counted, listed, option, setting
from caltech_eval.scoring.object_steps import regions_as_flags, share_classes

# Every format has the first three in some form. The flags have notes of their own.
_NEVER_LOST = ("image", "label", "box", *FLAGS, "annotation_id")
_FLAGGED = "ignored, crowd or difficult"


class Converted(NamedTuple):
    content: Content
    notes: list[str]  # on what is lost or changed
    place: str = ""  # of ground truth: its usual name, beside the images

    def save(self, path: Path) -> None:
        if isinstance(self.content, str | bytes):
            write_file(path, self.content)
        else:
            write_folder(path, self.content, one_run=True)


def converted(
    truth: GroundTruth, detections: Detections | None, to: str, only_class: str | None = None
) -> Converted:
    """The detections if there are any, or else the ground truth."""
    to = choose(to, TARGETS, "target format")
    truth_format, detection_format = map(find_format, TARGETS[to])
    writer = truth_format.truth_writer if detections is None else detection_format.detection_writer
    assert writer is not None
    boxes = truth if detections is None else detections
    if boxes.relative and not writer.in_fractions:
        raise InputError(
            f"{to} needs pixels, and the image sizes are unknown. "
            f"Give {option('pictures')} or {option('image_size')}."
        )
    if not writer.for_people:
        truth = regions_as_flags(truth)
    if detections is None:
        return _convert_truth(_of_class(truth, only_class), writer, to)
    detections.refuse_mixed_runs()
    if only_class and detections.classes == (NO_CLASS,):
        detections = detections.as_one_class(choose(only_class, truth.classes, "class"))
    return _convert_detections(truth, _of_class(detections, only_class), writer, to)


def _of_class(boxes: B, name: str | None) -> B:
    """The list of classes stays whole, so that both sides keep the same class numbers."""
    if not name:
        return boxes
    place = boxes.classes.index(choose(name, boxes.classes, "class"))
    return boxes.take(boxes.label == place)


def _convert_detections(
    truth: GroundTruth, detections: Detections, writer: Writer[Any], to: str
) -> Converted:
    notes = []
    for prepare in filter(None, (benchmark.before_conversion for benchmark in benchmarks())):
        detections, said = prepare(truth, detections)
        notes += said
    if not writer.for_people:
        # Scoring leaves out the classes that a declared list lacks. A conversion loses no box.
        open_list = replace(truth.class_list, declared=False)
        _, detections = share_classes(
            replace(truth, class_list=open_list), detections, only_class=None
        )
        class_list = replace(detections.class_list, declared=truth.class_list.declared)
        detections = replace(detections, class_list=class_list)  # COCO keeps declared ids
        if writer.beside_other_truth and truth.format != TARGETS[to].truth_format:
            notes.append(writer.beside_other_truth(detections))
    elif len(detections.used_classes) > 1:
        is_person = detections.labelled(PERSON_NAMES)
        if not is_person.any():
            raise InputError(
                f"{to} holds one class. Choose it with {setting('only_class')}: "
                f"{listed(detections.used_classes)}."
            )
        others = int(np.count_nonzero(~is_person))
        lost = counted(others, "detection of others is", "detections of others are")
        notes.append(f"{to} holds one class: {lost} left out.")
        detections = detections.take(is_person)
    return Converted(writer.write(_with_plain_names(detections, writer)), notes)


def _with_plain_names(boxes: B, writer: Writer[B]) -> B:
    """Roboflow adds an empty class with a real one's name. Only the empty one gets its id added."""
    if writer.keeps_ids:
        return boxes
    own = boxes.class_list
    names = np.where(boxes.boxes_per_class > 0, own.names, own.titles).tolist()
    return replace(boxes, class_list=replace(own, names=tuple(names)))


def _convert_truth(truth: GroundTruth, writer: Writer[Any], to: str) -> Converted:
    if truth.filtered_for and truth.subset_lists:
        raise InputError(f"{truth.name} has the boxes of several subsets. Convert one gt file.")
    notes = []
    kept = (*_NEVER_LOST, *writer.columns)
    lost = [name.replace("_", " ") for name in truth.columns() if name not in kept]
    if lost:
        notes.append(f"{to} cannot hold: {listed(lost)}. Some subsets need that.")
    others = [one.protocol_of_format for one in DATASETS.values() if one.protocol == truth.protocol]
    if protocol := next(filter(None, (of.get(TARGETS[to].truth_format) for of in others)), None):
        notes.append(
            f"{to} is scored under {protocol} by default. "
            f"For the same scores, give {option('protocol', truth.protocol)}."
        )
    if truth.filtered_for:
        notes.append(
            f"{to} cannot say that these boxes are filtered already. They will give other scores."
        )
    if writer.for_people and truth.visible_box is None:
        notes.append(
            f"{to} must give everyone a visible box, and the source has none. "
            "All are written as unoccluded."
        )

    flagged = int(truth.flagged.sum())
    boxes = counted(flagged, f"{_FLAGGED} box is", f"{_FLAGGED} boxes are")
    if flagged and writer.flags_as is None:
        notes.append(f"{to} has no ignore regions: {boxes} left out.")
        truth = truth.take(~truth.flagged)
    elif flagged and writer.flags_as:
        notes.append(f"{boxes} kept as {writer.flags_as}.")
    return Converted(writer.write(_with_plain_names(truth, writer)), notes, writer.place)
