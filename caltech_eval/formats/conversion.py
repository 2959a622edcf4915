"""Write ground truth or detections in another format, and say what that format cannot hold."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import FLAGS, B, Detections, GroundTruth
from caltech_eval.boxes.classes import PERSON, join_classes, regions_as_flags
from caltech_eval.boxes.images import frame_name
from caltech_eval.errors import InputError, choose, listed
from caltech_eval.formats import bbgt, caltech_results, coco_writing, seq, text_per_image, vbb, voc_xml
from caltech_eval.formats.caltech_datasets import by_video
from caltech_eval.formats.locating import match_names
from caltech_eval.formats.options import Path
from caltech_eval.formats.source import Source
from caltech_eval.formats.writing import Written, write_file, write_folder

Content = str | bytes | Iterable[Written]  # one file, or a folder
_UNIMPORTANT = ("id_zero", "frame_file")


class Target(NamedTuple):
    truth: Callable[[GroundTruth], Content]
    detections: Callable[[Detections, GroundTruth], Content]
    holds: tuple[str, ...] = ()
    for_people: bool = False  # detections have no class, and labels mark the ignore regions


TARGETS = {
    "caltech": Target(
        vbb.write_truth, lambda found, _: caltech_results.write_detections(found), ("visible_box", "occluded"), True
    ),
    "bbgt": Target(
        bbgt.write_truth, lambda found, _: bbgt.write_detections(found), ("visible_box", "occluded", "angle"), True
    ),
    "coco": Target(
        coco_writing.write_truth,
        coco_writing.write_detections,
        ("visible_box", "occluded", "visibility", "height", "area"),
    ),
    "voc": Target(voc_xml.write_truth, lambda found, _: voc_xml.write_detections(found)),
    "yolo": Target(text_per_image.write_yolo, lambda found, _: text_per_image.write_yolo(found)),
    "text": Target(text_per_image.write_text, lambda found, _: text_per_image.write_text(found)),
}


def _of_class(boxes: B, name: str | None) -> B:
    """The list of classes stays whole, so that ground truth and detections keep the same numbers."""
    return boxes.take(boxes.label == boxes.classes.index(choose(name, boxes.classes, "class"))) if name else boxes


def _detections(
    truth: GroundTruth, detections: Detections, to: str, only_class: str | None
) -> tuple[Content, list[str]]:
    target, notes = TARGETS[to], []
    detections = _of_class(detections, only_class)
    if not target.for_people:
        truth, detections = join_classes(truth, detections)
    elif len(detections.used_classes) > 1:
        if not (people := detections.labelled(PERSON)).any():
            raise InputError(f"{to} holds one class. Choose it with --class: {listed(detections.used_classes)}.")
        notes.append(f"{to} holds one class: {np.count_nonzero(~people):,} detections of others are left out.")
        detections = detections.take(people)
    return target.detections(detections, truth), notes


def _truth(truth: GroundTruth, to: str) -> tuple[Content, list[str]]:
    target, flagged, notes = TARGETS[to], truth.flagged, []
    if lost := [name.replace("_", " ") for name in truth.fields if name not in (*target.holds, *FLAGS, *_UNIMPORTANT)]:
        notes.append(f"{to} cannot hold: {listed(lost)}. Some subsets need that.")
    if (to, truth.protocol) == ("bbgt", "caltech"):
        notes.append("bbgt is scored under caltech-csp by default. For the same figures, give --protocol caltech.")
    if truth.filtered_for:
        notes.append(f"{to} cannot say that these boxes are filtered already. Scored again, they give other figures.")
    if target.for_people and "visible_box" not in truth.fields:
        notes.append(f"{to} must give everyone a visible box, and the source has none. All are written as unoccluded.")
    if flagged.any() and to == "yolo":
        notes.append(f"yolo has no ignore regions: {flagged.sum():,} ignored, crowd or difficult boxes are left out.")
        truth = truth.take(~flagged)
    elif flagged.any() and to != "coco":
        kept_as = "ignore regions" if target.for_people else "difficult boxes"
        notes.append(f"{flagged.sum():,} ignored, crowd or difficult boxes are kept as {kept_as}.")
    return target.truth(truth), notes


def converted(
    truth: GroundTruth, detections: Detections | None, to: str, only_class: str | None = None
) -> tuple[Content, list[str]]:
    """The detections if there are any, or else the ground truth, and notes on what is lost."""
    to = choose(to, TARGETS, "target format")
    if (truth if detections is None else detections).relative and to != "yolo":
        raise InputError(f"{to} needs pixels, and the image sizes are unknown. Give --images or --image-size.")
    truth = truth if TARGETS[to].for_people else regions_as_flags(truth)
    return (
        _truth(_of_class(truth, only_class), to)
        if detections is None
        else _detections(truth, detections, to, only_class)
    )


def save(path: Path, content: Content) -> None:
    (write_file if isinstance(content, str | bytes) else write_folder)(path, content)  # type: ignore[arg-type]


def extracted(videos: Source, step: int, truth: GroundTruth | None, to: str, notes: list[str]) -> Iterator[Written]:
    """images/set06_V000_I00029.jpg and so on, then the annotations of those frames."""
    names = []
    for file in videos.expecting(".seq"):
        for number, suffix, data in seq.frames(file, step):
            video = next(iter(by_video([file])), None)
            names.append(f"{file.stem}_I{number:05}" if video is None else frame_name(video, number))
            yield f"images/{names[-1]}{suffix}", data
    if not names:
        raise InputError(f"No video in {videos.where} has {step} frames. Give a smaller --step.")
    if truth is not None:
        index = match_names(names, truth.images.names)
        if (index < 0).any():
            notes.append(
                f"{np.count_nonzero(index < 0):,} frames, such as {names[np.argmin(index)]}, have no annotations."
            )
        content, lost = converted(truth.on_images(index[index >= 0]), None, to)
        notes += lost
        if isinstance(content, str | bytes):
            yield "annotations.json", content
        else:
            yield from ((f"{'labels' if to == 'yolo' else 'annotations'}/{name}", data) for name, data in content)
