"""Columns from the records of JSON and XML files."""

import struct
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import ClassList, Floats, GroundTruth, Images, Ints, Texts, encode, owners
from caltech_eval.boxes.conventions import enclosing_corners
from caltech_eval.errors import InputError
from caltech_eval.messages import counted, spell
from caltech_eval.tables.cells import as_number, is_number

Box = tuple[float, float, float, float]
BoxColumns = dict[str, Any]  # of boxes, by name
_FOUR_DOUBLES = struct.Struct("4d")
_HALF_TURN = 180


def box_column(boxes: Iterable[Sequence[float]]) -> Floats:
    return np.frombuffer(bytearray().join(starmap(_FOUR_DOUBLES.pack, boxes))).reshape(-1, 4)


def named_classes(names: Iterable[str]) -> BoxColumns:
    """The columns for boxes of which each has the name of its class."""
    label, distinct = encode(names)
    return {"label": label, "class_list": ClassList.named(distinct)}


def one_class(name: str, image: Ints) -> BoxColumns:
    """The columns for boxes that are on these images, and all of one class."""
    return {"image": image, "label": np.zeros_like(image), "class_list": ClassList.named([name])}


def joined_parts(parts: Sequence[BoxColumns]) -> BoxColumns:
    """Columns that were gathered a part at a time. A part that lacks one has NaN there."""
    examples = {name: column for part in parts for name, column in part.items()}
    for name, example in examples.items():
        for part in parts:
            if name not in part:
                part[name] = np.full((len(part["box"]), *example.shape[1:]), np.nan)
    return {name: np.concatenate([part[name] for part in parts]) for name in examples}


def refuse_repeated_images(names: Sequence[object], where: str) -> None:
    """For formats with one entry per image, where a second could replace the first or add to it."""
    repeated = [name for name, uses in Counter(names).items() if uses > 1]
    if repeated:
        raise InputError(
            f"{where} has more than one entry for the image {repeated[0]!r}. "
            "Give each image one entry, with all its boxes."
        )


def attribute_columns(records: Sequence[Mapping[str, Any]]) -> dict[str, Texts]:
    """A column of texts for each key whose values are single. Dictionaries are opened."""
    keys = dict.fromkeys(chain.from_iterable(records))
    columns: dict[str, Texts] = {}
    for key in keys:
        values = [record.get(key) for record in records]
        kinds = set(map(type, values))
        if dict in kinds:
            columns |= attribute_columns([one if isinstance(one, dict) else {} for one in values])
        elif kinds <= {str, int, float, bool, type(None)} and kinds != {type(None)}:
            texts = ["" if value is None else spell(value) for value in values]
            columns[key] = np.array(texts, dtype=object)
    return columns


def with_regions(truth: GroundTruth, label: str) -> GroundTruth:
    """The boxes with that label as ignore regions for every class. Each class gets a copy."""
    if label not in truth.classes:
        return truth
    region = truth.classes.index(label)
    classes = [place for place in range(len(truth.classes)) if place != region]
    is_region = truth.label == region
    copies = np.where(is_region, len(classes), 1)
    truth = truth.take(np.arange(len(truth)).repeat(copies))
    is_copy = is_region.repeat(copies)
    new_label = truth.label.copy()
    new_label[is_copy] = classes * int(is_region.sum())
    return replace(truth, label=new_label, ignore=is_copy, crowd=is_copy).of_classes(classes)


def with_rotation_caveat(truth: GroundTruth, angles: Iterable[str]) -> GroundTruth:
    """In COCO's and VOC's formats, CVAT writes a box upright, and its rotation as an attribute."""
    count = sum(is_number(angle) and as_number(angle) % _HALF_TURN != 0 for angle in angles)
    if not count:
        return truth
    return truth.with_caveat(
        f"{counted(count, 'box has', 'boxes have')} a rotation, which this format's own tools do "
        "not use, and nor do we. To score the box around each, export CVAT's own XML."
    )


def enclosed_fact(count: int, kind: str) -> tuple[str, ...]:
    if not count:
        return ()
    plural = f"{kind}es" if kind.endswith("x") else ""
    return (f"{counted(count, kind, plural)} taken as the enclosing box",)


# ---- What labelling tools draw


class Shape(NamedTuple):
    name: str
    corners: Sequence[float]  # empty for a point or a line
    kind: str = "box"
    group: object = None  # the shapes of one name and one group are the parts of one object
    attributes: Mapping[str, str] = {}


class Drawing(NamedTuple):
    """The annotation of one image."""

    size: Sequence[float | None]  # 0 or None where it is not given
    shapes: list[Shape]


def _objects(drawing: Drawing) -> list[Shape]:
    objects: dict[object, Shape] = {}
    for place, shape in enumerate(drawing.shapes):
        if not len(shape.corners):
            continue
        key = place if shape.group is None else (shape.name, shape.group)
        if key in objects:
            points = np.array([[*objects[key].corners, *shape.corners]])
            shape = objects[key]._replace(corners=enclosing_corners(points)[0])
        objects[key] = shape
    return list(objects.values())


def drawn_truth(images: Images, drawings: Sequence[Drawing]) -> tuple[GroundTruth, tuple[str, ...]]:
    """The boxes around the objects of each image, and what there is to say about the shapes."""
    objects_of_image = list(map(_objects, drawings))
    objects = list(chain.from_iterable(objects_of_image))
    sizes = Images.named(images.names, [drawing.size for drawing in drawings]).sizes
    truth = GroundTruth(
        images=replace(images, sizes=sizes),
        image=owners(objects_of_image),
        box=box_column(one.corners for one in objects),
        convention="xyxy",
        attributes=attribute_columns([one.attributes for one in objects]),
        **named_classes(one.name for one in objects),
    )
    kinds = Counter(one.kind for one in objects if one.kind != "box")
    facts = [fact for kind in sorted(kinds) for fact in enclosed_fact(kinds[kind], kind)]
    without_area = sum(not len(shape.corners) for one in drawings for shape in one.shapes)
    if without_area:
        facts.append(f"{counted(without_area, 'shape')} without an area (points, lines) not used")
    return truth, tuple(facts)
