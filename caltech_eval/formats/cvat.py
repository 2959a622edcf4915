"""CVAT's annotations.xml, exported for images or for video."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from caltech_eval.boxes import GroundTruth, Images
from caltech_eval.boxes.conventions import enclosing_corners
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.source import Source
from caltech_eval.files.xml_files import parse_xml
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.frame_names import MAX_FRAMES
from caltech_eval.formats.common.records import Drawing, Shape, attribute_columns, drawn_truth
from caltech_eval.formats.common.splits import choose_split
from caltech_eval.tables.cells import YES, in_one_spelling

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_WITHOUT_AREA = ("points", "polyline", "skeleton")
_NO_GROUP = "0"


class _CvatImage(NamedTuple):
    name: str
    size: tuple[float, float]
    subset: str
    elements: list[tuple[str, "Element"]]  # each shape, with its label


def _recognises(source: Source, hints: Hints) -> bool:
    return any(b"<annotations" in file.head() for file in source.having(".xml")[:1])


def _numbers(element: "Element", *keys: str) -> list[float]:
    return [float(element.attrib[key]) for key in keys]


def _shape(label: str, element: "Element") -> Shape:
    if element.tag in _WITHOUT_AREA:
        return Shape(label, ())
    angle = math.radians(float(element.get("rotation", 0)))
    cos = abs(round(math.cos(angle), 15))  # so that a quarter turn is exact
    sin = abs(round(math.sin(angle), 15))
    if element.tag == "box":
        left, top, right, bottom = _numbers(element, "xtl", "ytl", "xbr", "ybr")
        if not angle:
            return Shape(label, (left, top, right, bottom))
        half_width = ((right - left) * cos + (bottom - top) * sin) / 2
        half_height = ((right - left) * sin + (bottom - top) * cos) / 2
        centre = ((left + right) / 2, (top + bottom) / 2)
        return Shape(label, _around(*centre, half_width, half_height), "rotated box")
    if element.tag == "ellipse":
        x, y, radius_x, radius_y = _numbers(element, "cx", "cy", "rx", "ry")
        half_width = math.hypot(radius_x * cos, radius_y * sin)
        half_height = math.hypot(radius_x * sin, radius_y * cos)
        return Shape(label, _around(x, y, half_width, half_height), "ellipse")
    if element.tag == "polygon":
        points = element.attrib["points"].replace(";", ",").split(",")
        return Shape(label, enclosing_corners(np.array([points], dtype=float))[0], "polygon")
    if element.tag == "mask":
        left, top, width, height = _numbers(element, "left", "top", "width", "height")
        return Shape(label, (left, top, left + width, top + height), "mask")
    raise ValueError(f"it has a <{element.tag}>, which is not read; export without those")


def _attributes(element: "Element") -> dict[str, str]:
    return {one.get("name", ""): (one.text or "").strip() for one in element.findall("attribute")}


def _tags(picture: _CvatImage, labels: Collection[str]) -> dict[str, str]:
    """Whether it has each of the tags, and the attributes of those that it has."""
    values = dict.fromkeys(labels, "false")
    for label, element in picture.elements:
        if element.tag == "tag":
            values |= {label: "true", **_attributes(element)}
    return values


def _drawing(picture: _CvatImage) -> Drawing:
    """Polygons and masks with one label and one group are one object, as in CVAT's COCO export."""
    shapes = []
    for label, element in picture.elements:
        if element.tag != "tag":
            group = element.get("group_id", _NO_GROUP)
            is_part = group != _NO_GROUP and element.tag in ("polygon", "mask")
            attributes = {"occluded": element.get("occluded", ""), **_attributes(element)}
            shape = _shape(label, element)
            shapes.append(shape._replace(group=group if is_part else None, attributes=attributes))
    return Drawing(picture.size, shapes)


def _around(x: float, y: float, half_width: float, half_height: float) -> tuple[float, ...]:
    return x - half_width, y - half_height, x + half_width, y + half_height


def _image_pictures(root: "Element") -> list[_CvatImage]:
    pictures = []
    images = root.findall("image")
    subsets = in_one_spelling([image.get("subset", "") for image in images])
    for image, subset in zip(images, subsets, strict=True):
        width, height = _numbers(image, "width", "height")
        elements = [(element.get("label", ""), element) for element in image]
        pictures.append(_CvatImage(image.attrib["name"], (width, height), subset, elements))
    return pictures


def _video_pictures(root: "Element") -> list[_CvatImage]:
    """Every frame of the video, with the shapes that its tracks have there."""
    tracks = root.findall("track")
    if (
        len({track.get("task_id") for track in tracks}) > 1
        or len(root.findall(".//tasks/task")) > 1
    ):
        raise ValueError("it has the tracks of several videos; export one task")
    width = float(root.findtext("meta//original_size/width", "0"))
    height = float(root.findtext("meta//original_size/height", "0"))
    first = int(root.findtext("meta//start_frame", "0"))
    count = int(root.findtext("meta//size", "0"))
    step = int(root.findtext("meta//frame_filter", "").partition("step=")[2] or 1)
    if count > MAX_FRAMES:
        raise ValueError(f"it claims {count:,} frames, and the limit is {MAX_FRAMES:,}")
    frames: dict[int, list[tuple[str, Element]]] = {first + step * k: [] for k in range(count)}
    for track in tracks:
        for element in track:
            if element.get("outside") != "1":  # that marks where the object has left the picture
                frame = int(element.attrib["frame"])
                frames.setdefault(frame, []).append((track.attrib["label"], element))
    return [
        _CvatImage(f"frame_{frame:06}", (width, height), "", frames[frame])
        for frame in sorted(frames)
    ]


def _names(pictures: list[_CvatImage], where: str) -> list[str]:
    subsets = {picture.subset for picture in pictures}
    names = [picture.name for picture in pictures]
    if len(subsets) > 1:
        names = [f"{picture.subset}/{picture.name}" for picture in pictures]
    if len(set(names)) < len(names):
        raise InputError(f"Tasks in {where} have images of the same name. Export one task.")
    return names


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    file = source.only(".xml")
    with parsing(file.where, "CVAT's XML"):
        root = parse_xml(file)
        pictures = _image_pictures(root)
        if not pictures:
            pictures = _video_pictures(root)
        elif root.find("track") is not None:
            raise ValueError("it has both images and tracks; export it for images")
        subsets = sorted({picture.subset for picture in pictures} - {""})
        split = ""
        others = None
        if subsets and (hints.split or hints.images is None):
            split = choose_split(subsets, hints.split, file.where)
            others = Images.named([picture.name for picture in pictures if picture.subset != split])
            pictures = [picture for picture in pictures if picture.subset == split]
        drawings = list(map(_drawing, pictures))
    images = Images.named(_names(pictures, file.where))
    tags = sorted({tag.get("label", "") for tag in root.iter("tag")})
    attributes = attribute_columns([_tags(picture, tags) for picture in pictures])
    images = replace(images, attributes=attributes, of_other_splits=others)
    truth, facts = drawn_truth(images, drawings)
    if "difficult" in truth.attributes:  # CVAT's own export to VOC takes it so
        is_difficult = [value.casefold() in YES for value in truth.attributes["difficult"]]
        truth = replace(truth, difficult=np.array(is_difficult))
    reading = Reading(
        boxes=replace(truth, split=split),
        files=[file],
        classes_by="name or number",
        facts=facts,
        listed_classes_only=True,
    )
    return [reading]


CVAT = Format(
    "cvat", truth=Reader("CVAT's XML", _recognises, _read), protocol="voc2012", class_list_levels=1
)
