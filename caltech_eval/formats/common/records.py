"""Columns from the records of JSON and XML files."""

import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import ClassList, Floats, encode, owners
from caltech_eval.errors import InputError
from caltech_eval.messages import counted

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


def shape_columns(shapes_of_image: Sequence[Sequence[Shape]]) -> dict[str, Any]:
    shapes = list(chain.from_iterable(shapes_of_image))
    label, names = encode(shape.name for shape in shapes)
    return {
        "image": owners(shapes_of_image),
        "box": box_column(shape.corners for shape in shapes),
        "convention": "xyxy",
        "label": label,
        "class_list": ClassList.named(names),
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
