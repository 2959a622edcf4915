"""LabelMe: a JSON file per image."""

import math

import msgspec
import numpy as np

from caltech_eval.boxes import GroundTruth
from caltech_eval.boxes.conventions import enclosing_corners
from caltech_eval.errors import parsing
from caltech_eval.files import json_files
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.folders import annotated_images, files_of_images, pictures_beside
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.records import Drawing, Shape, drawn_truth, with_regions

_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_IGNORED = "__ignore__"  # LabelMe's own label for what is no class
_KINDS = {
    "rectangle": "box",
    "polygon": "polygon",
    "circle": "circle",
    "mask": "mask",
    "rotation": "rotated box",
    "oriented_rectangle": "rotated box",
}


class _Outline(msgspec.Struct):
    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None  # early versions had only polygons
    group_id: int | str | None = None


class _LabelMeFile(msgspec.Struct, rename="camel"):
    shapes: list[_Outline]
    image_width: float | None = None
    image_height: float | None = None


def _recognises(source: Source, hints: Hints) -> bool:
    return not json_files.opening_keys(source).isdisjoint({"shapes", "imageData"})


def _shape(outline: _Outline) -> Shape:
    if outline.shape_type in _WITHOUT_AREA:
        return Shape(outline.label, ())
    points = outline.points
    if outline.shape_type == "circle":
        (x, y), edge = points
        radius = math.dist((x, y), edge)
        points = [(x - radius, y - radius), (x + radius, y + radius)]
    corners = enclosing_corners(np.reshape(points, (1, -1)))[0]
    group = None if outline.shape_type == "rectangle" else outline.group_id
    return Shape(outline.label, corners, _KINDS[outline.shape_type or "polygon"], group)


def _drawing(file: File) -> Drawing:
    content = json_files.decode(file, _LabelMeFile)
    with parsing(file.where, "LabelMe's rectangles, polygons, circles or masks"):
        shapes = list(map(_shape, content.shapes))
    return Drawing((content.image_width, content.image_height), shapes)


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    files = files_of_images(source, ".json")
    images = annotated_images(files, hints, complete=False)
    truth, facts = drawn_truth(images, list(map(_drawing, files)))
    truth = with_regions(truth, _IGNORED)
    reading = Reading(
        boxes=truth, files=files, images_by="file", classes_by="name or number", facts=facts
    )
    return [reading]


LABELME = Format(
    "labelme",
    truth=Reader("LabelMe's JSON", _recognises, _read),
    suffix=".json",
    pictures=pictures_beside,
)
