"""The usual mistakes in a detector's output. Each function proposes the fixes that may help."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.analysis.alignment import Alignment, alignments
from caltech_eval.boxes import ClassList, Convention, Detections, GroundTruth, encode
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.class_names import ClassIndex
from caltech_eval.boxes.conventions import CONVENTIONS
from caltech_eval.loading.class_joins import Numbers
from caltech_eval.loading.image_numbers import name_numbers

Keywords = Mapping[str, Any]  # of load_detections

FRAME_BASES = (0, 1, 2, -1)
_CONVENTION_NAMES = {
    "xywh": "x, y, width and height",
    "xyxy": "corners (x1, y1, x2, y2)",
    "cxcywh": "a centre and a size",
}
_CLASS_NUMBERS = {
    "from-0": "places in the list of classes, from 0",
    "from-1": "places in the list of classes, from 1",
    "id-1": "the ids less 1",
    "coco91": "COCO's ids from 1 to 90",
}
_PRINTED_DIGITS = 10


class Fix(NamedTuple):
    mistakes: dict[str, str]  # the description of each, by its kind
    detections: Detections  # once they are fixed
    keywords: list[Keywords]  # the ways that may load them so


def shifted_images(truth: GroundTruth, found: Detections) -> Iterator[Fix]:
    """Numbered images can all be one off without any number falling out of range."""
    for shift, neighbour in ((1, "after"), (-1, "before")):
        place = np.arange(len(truth.images)) + shift
        place[place == len(truth.images)] = NOT_FOUND
        mistake = f"Each image's detections belong to the image {neighbour} it."
        keywords: list[Keywords] = [{"frame_base": base} for base in FRAME_BASES]
        yield Fix({"frame-shift": mistake}, found.over(found.images, place), keywords)


def ids_from_names(truth: GroundTruth, found: Detections) -> Iterator[Fix]:
    """Some tools write the number in a file's name where COCO wants the image's id."""
    place_of_number = name_numbers(truth.images)
    ids = truth.images.ids.tolist()
    place = np.array([place_of_number.get(number, NOT_FOUND) for number in ids])
    new_image = place[found.image]
    if (new_image != NOT_FOUND).all() and (new_image != found.image).any():
        mistake = "Each image id is the number in a file's name, and not the ground truth's id."
        keywords: list[Keywords] = [{"match_images": "name"}]
        yield Fix({"image-ids": mistake}, found.over(found.images, place), keywords)


def shifted_classes(truth: GroundTruth, found: Detections) -> Iterator[Fix]:
    """Models number their classes from 0 or from 1, whatever the ground truth's ids are."""
    ids = [number for number in found.class_ids if number is not None]
    if len(ids) < len(found.classes) or len(truth.class_list.place_of_id) < 2:
        return
    numbers = Numbers(ids, None, truth, ClassIndex.of(truth, found.name))
    for way, meaning in _CLASS_NUMBERS.items():
        numbering = numbers.read(way)
        if numbering.strays or numbering.titles == list(found.classes):
            continue
        place, titles = encode(numbering.titles)
        fixed = replace(found.relabelled(ClassList.named(titles), place), unjoined_classes="")
        mistake = f"The class numbers are {meaning}, and not the ground truth's ids."
        yield Fix({"class-shift": mistake}, fixed, [{"match_classes": way}])


def misread_boxes(truth: GroundTruth, found: Detections, height_factor: float) -> list[Fix]:
    """Another convention, other units, or both. The simpler fixes come first."""
    fixes = []
    for convention in CONVENTIONS:
        as_read = _with_convention(found, convention)
        if as_read.mistakes:
            fixes.append(as_read)
        for mistake, fixed, keywords in _other_units(truth, as_read.detections, height_factor):
            mistakes = as_read.mistakes | {"scale": f"The coordinates are {mistake}."}
            fixes.append(Fix(mistakes, fixed, [{**as_read.keywords[0], **keywords}]))
    return sorted(fixes, key=lambda fix: len(fix.mistakes))


def _with_convention(found: Detections, convention: Convention) -> Fix:
    if convention == found.convention:
        return Fix({}, found, [{}])
    kind = "centre-boxes" if "cxcywh" in (convention, found.convention) else "corner-boxes"
    mistake = (
        f"The boxes are {_CONVENTION_NAMES[convention]}, "
        f"but were read as {_CONVENTION_NAMES[found.convention]}."
    )
    return Fix({kind: mistake}, replace(found, convention=convention), [{"boxes": convention}])


def _other_units(
    truth: GroundTruth, found: Detections, height_factor: float
) -> Iterator[tuple[str, Detections, Keywords]]:
    has_sizes = not np.isnan(found.images.sizes[found.image]).any()
    if len(found) and has_sizes and not truth.relative and np.abs(found.box).mean() < 1:
        yield "fractions of the image", found.in_pixels(), {"relative": True}
    objects = truth.take(~truth.flag("ignore", "crowd"))
    for alignment in alignments(objects, found, height_factor):
        scale, offset = alignment
        image = "a padded image" if offset.any() else "an image of another size"
        mistake = f"those of {image} (x times {scale[0]:.4g}, y times {scale[1]:.4g})"
        moved = found.moved(scale.tolist(), offset.tolist())
        yield mistake, moved, _keywords_of(alignment, found)


def _keywords_of(alignment: Alignment, found: Detections) -> Keywords:
    """The alignment comes on top of any scale and offset that the detections were loaded with."""
    earlier = found.origin.options if found.origin else {}
    scale = alignment.scale * earlier.get("scale", 1)
    offset = alignment.scale * earlier.get("offset", 0) + alignment.offset
    pairs = {"scale": scale}
    if offset.any() or "offset" in earlier:
        pairs["offset"] = offset
    return {
        name: tuple(float(f"{value:.{_PRINTED_DIGITS}g}") for value in pair)
        for name, pair in pairs.items()
    }
