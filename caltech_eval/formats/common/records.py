"""Columns from the records of JSON and XML files."""

import struct
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import ClassList, Floats, GroundTruth, Texts, encode, owners
from caltech_eval.errors import InputError
from caltech_eval.messages import counted, spell

Box = tuple[float, float, float, float]
_FOUR_DOUBLES = struct.Struct("4d")


def box_column(boxes: Iterable[Sequence[float]]) -> Floats:
    return np.frombuffer(bytearray().join(starmap(_FOUR_DOUBLES.pack, boxes))).reshape(-1, 4)


def refuse_repeated_images(names: Sequence[object], where: str) -> None:
    """For formats with one entry per image, where a second could replace the first or add to it."""
    for name, uses in Counter(names).most_common(1):
        if uses > 1:
            raise InputError(
                f"{where} has more than one entry for the image {name!r}. "
                "Give each image one entry, with all its boxes."
            )


class Shape(NamedTuple):
    """An object that a labelling tool has outlined."""

    name: str
    corners: Sequence[float]
    kind: str = "box"
    attributes: Mapping[str, str] = {}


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


def joined(parts: Sequence[Shape]) -> Shape:
    """The one object that several outlines are the parts of."""
    corners = np.array([part.corners for part in parts])
    return parts[0]._replace(corners=(*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)))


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


def shape_columns(shapes_of_image: Sequence[Sequence[Shape]]) -> dict[str, Any]:
    shapes = list(chain.from_iterable(shapes_of_image))
    label, names = encode(shape.name for shape in shapes)
    return {
        "image": owners(shapes_of_image),
        "box": box_column(shape.corners for shape in shapes),
        "convention": "xyxy",
        "label": label,
        "class_list": ClassList.named(names),
        "attributes": attribute_columns([shape.attributes for shape in shapes]),
    }


def enclosed_fact(count: int, kind: str) -> tuple[str, ...]:
    if not count:
        return ()
    plural = f"{kind}es" if kind.endswith("x") else ""
    return (f"{counted(count, kind, plural)} taken as the enclosing box",)


def shape_facts(shapes_of_image: Sequence[Sequence[Shape]]) -> tuple[str, ...]:
    kinds = [shape.kind for shape in chain.from_iterable(shapes_of_image)]
    other_kinds = sorted(set(kinds) - {"box"})
    return tuple(fact for kind in other_kinds for fact in enclosed_fact(kinds.count(kind), kind))
