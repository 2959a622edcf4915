"""LabelMe: a JSON file per image."""

import math
from dataclasses import replace

import msgspec
import numpy as np

from caltech_eval.boxes import GroundTruth, Images
from caltech_eval.boxes.conventions import enclosing_corners
from caltech_eval.errors import parsing
from caltech_eval.files import json_files
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.folders import annotated_images, files_of_images, pictures_beside
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.records import Shape, shape_columns, shape_facts, with_regions
from caltech_eval.messages import counted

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


class _Annotation(msgspec.Struct, rename="camel"):
    shapes: list[_Outline]
    image_width: float | None = None
    image_height: float | None = None


def _recognises(source: Source, hints: Hints) -> bool:
    return not json_files.opening_keys(source).isdisjoint({"shapes", "imageData"})


def _points(outline: _Outline) -> list[tuple[float, float]]:
    if outline.shape_type != "circle":
        return outline.points
    (x, y), edge = outline.points
    radius = math.dist((x, y), edge)
    return [(x - radius, y - radius), (x + radius, y + radius)]


def _shapes(annotation: _Annotation, file: File) -> list[Shape]:
    """Outlines with one label and one group id are the parts of one object."""
    objects: dict[object, list[_Outline]] = {}
    for place, outline in enumerate(annotation.shapes):
        if outline.shape_type not in _WITHOUT_AREA:
            is_part = outline.group_id is not None and outline.shape_type != "rectangle"
            key = (outline.label, outline.group_id) if is_part else place
            objects.setdefault(key, []).append(outline)
    shapes = []
    with parsing(file.where, "LabelMe's rectangles, polygons, circles or masks"):
        for parts in objects.values():
            points = np.array([point for part in parts for point in _points(part)])
            kind = _KINDS[parts[0].shape_type or "polygon"]
            shapes.append(Shape(parts[0].label, enclosing_corners(points.reshape(1, -1))[0], kind))
    return shapes


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    files = files_of_images(source, ".json")
    images = annotated_images(files, hints, complete=False)
    annotations = [json_files.decode(file, _Annotation) for file in files]
    shapes = list(map(_shapes, annotations, files))
    sizes = [(annotation.image_width, annotation.image_height) for annotation in annotations]
    facts = shape_facts(shapes)
    outlines = [outline for annotation in annotations for outline in annotation.shapes]
    passed_over = sum(outline.shape_type in _WITHOUT_AREA for outline in outlines)
    if passed_over:
        facts += (f"{counted(passed_over, 'shape')} without an area (points, lines) not used",)
    images = replace(images, sizes=Images.named(images.names, sizes).sizes)
    reading = Reading(
        boxes=with_regions(GroundTruth(images=images, **shape_columns(shapes)), _IGNORED),
        files=files,
        images_by="file",
        classes_by="name or number",
        facts=facts,
    )
    return [reading]


LABELME = Format(
    "labelme",
    truth=Reader("LabelMe's JSON", _recognises, _read),
    suffix=".json",
    pictures=pictures_beside,
)
