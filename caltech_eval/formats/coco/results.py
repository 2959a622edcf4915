"""COCO's results: a list of detections, or a whole annotation file with scores."""

import re
from collections.abc import Sequence

import msgspec
import numpy as np

from caltech_eval.boxes import ClassList, Codes, Detections, Images
from caltech_eval.boxes.conventions import convert, enclosing_corners
from caltech_eval.boxes.images import is_id
from caltech_eval.errors import InputError
from caltech_eval.files import json_files
from caltech_eval.files.source import Source
from caltech_eval.formats.coco.annotations import Category, Id, Image, category_list, integers
from caltech_eval.formats.common.format import ClassKey, Hints, ImageKey, Reading
from caltech_eval.formats.common.records import Box, box_column, enclosed_fact, joined_parts

_SIMPLEST = (
    '[{"image_id": 1, "category_id": 1, "bbox": [x, y, w, h], "score": 0.9}]. Every detection '
    "needs a score, and the number of its class, not its name"
)
_MASK = re.compile(rb'"segmentation"\s*:\s*(?:\{|\[\s*\[\s*\d)')  # run lengths, or a polygon
_MASK_CAVEAT = "The detections have masks too. Only their boxes are scored, so this is no mask AP."
_KEYPOINT_CAVEAT = "The detections have keypoints too. Only their boxes are scored."


class _CocoResult(msgspec.Struct, gc=False):
    image_id: Id
    bbox: Box
    score: float
    category_id: int = 1
    file_name: str = ""  # Ultralytics writes it, since its ids are not the annotations'
    image_name: str = ""  # as KAIST's detectors call it


class _Oriented(msgspec.Struct, gc=False):
    """Ultralytics' oriented box: four points in place of `bbox`."""

    image_id: Id
    poly: tuple[float, float, float, float, float, float, float, float]
    score: float
    category_id: int = 1
    file_name: str = ""
    image_name: str = ""

    @property
    def bbox(self) -> Box:
        corners = enclosing_corners(np.array([self.poly]))
        return tuple(convert(corners, "xyxy", "xywh")[0])


class _ResultsFile(msgspec.Struct):
    annotations: list[_CocoResult]
    images: list[Image] = []
    categories: list[Category] = []


def read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    file = source.only(".json")
    keys = json_files.opening_keys(source)
    is_oriented = "poly" in keys and "bbox" not in keys
    if json_files.is_list(file):
        if "segmentation" in keys and "bbox" not in keys:
            raise InputError(f"{file.where} has masks without boxes. Only boxes can be scored.")
        content = _ResultsFile([])
        parts = json_files.decode_list(file, _Oriented if is_oriented else _CocoResult, _SIMPLEST)
    else:
        content = json_files.decode(file, _ResultsFile, _SIMPLEST)
        parts = iter([content.annotations])

    image_codes = Codes[Id | tuple[Id, str]]()
    class_codes = Codes[int]()
    columns = []
    for records in parts:
        image_keys = [record.image_id for record in records]
        if keys & {"file_name", "image_name"} and not content.images:
            image_keys = [(one.image_id, one.file_name or one.image_name) for one in records]
        part = {
            "image": image_codes.of(image_keys),
            "label": class_codes.of([record.category_id for record in records]),
            "box": box_column([record.bbox for record in records]),
            "score": np.fromiter([record.score for record in records], np.float64, len(records)),
        }
        columns.append(part)

    images, images_by = _images(list(image_codes), content.images, file.where)
    class_list, classes_by = _classes(list(class_codes), content.categories, file.where)
    found = Detections(images=images, class_list=class_list, **joined_parts(columns))
    if _MASK.search(file.head()):
        found = found.with_caveat(_MASK_CAVEAT)
    if "keypoints" in keys and not content.categories:
        found = found.with_caveat(_KEYPOINT_CAVEAT)
    facts = enclosed_fact(len(found), "rotated box") if is_oriented else ()
    reading = Reading(
        boxes=found, files=[file], images_by=images_by, classes_by=classes_by, facts=facts
    )
    return [reading]


def _images(
    keys: Sequence[Id | tuple[Id, str]], listing: Sequence[Image], where: str
) -> tuple[Images, ImageKey]:
    listed_names = {image.id: image.name for image in listing}
    pairs = [key if isinstance(key, tuple) else (key, listed_names.get(key, "")) for key in keys]
    names = [name or str(image_id) for image_id, name in pairs]
    has_names = any(name for _, name in pairs)
    ids = [image_id for image_id, _ in pairs]
    if all(isinstance(image_id, int) for image_id in ids):
        images = Images.named(names, ids=integers(ids, where))
        return images, "name or id" if has_names else "id"
    if not has_names and all(map(is_id, names)):  # ids that are written as text, or names
        return Images.named(names, ids=list(map(int, names))), "name or id"
    return Images.named(names), "name"


def _classes(
    used_ids: list[int], categories: Sequence[Category], where: str
) -> tuple[ClassList, ClassKey]:
    integers(used_ids, where)
    if not any(category.name for category in categories):
        return ClassList.numbered(used_ids, "id"), "id"
    listed = category_list(categories, where)
    unlisted = [number for number in used_ids if number not in listed.place_of_id]
    if unlisted:
        raise InputError(
            f"{where} uses the category {unlisted[0]}, which it does not list. Add it."
        )
    return listed.take(listed.place_of_id[number] for number in used_ids), "name"
