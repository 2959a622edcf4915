"""The further keys of a training loop's targets, as attributes of the images and the objects."""

import os
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np

from caltech_eval.boxes import Ints, Texts
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.tensors import as_array
from caltech_eval.messages import spell

Values = dict[str, str | list[str]]  # of one image: a text of its own, or a list for its objects

_NEAR_MISS = 0.8  # difflib's ratio
_OTHER_NAMES = {
    "boxes": ("bbox", "box", "xyxy", "gt_boxes", "gt_bboxes"),
    "labels": ("category", "categories", "category_id", "class", "classes", "class_id", "cls"),
}


@cache
def refuse_near_miss(key: str, known: frozenset[str], given: frozenset[str]) -> None:
    """Taken for an attribute, a misspelt "iscrowd" would count the crowds."""
    meant = get_close_matches(key.lower(), known - given, 1, _NEAR_MISS)
    meant += [name for name, others in _OTHER_NAMES.items() if key in others and name not in given]
    if meant:
        raise InputError(
            f"The targets' key {key!r} is unknown. If it means {meant[0]!r}, call it that. "
            "Otherwise rename it or leave it out."
        )


def values_of(entry: Mapping[str, Any], keys: Collection[str]) -> Values:
    """Pictures, masks and other things that are no plain values are passed over."""
    values: Values = {}
    for key in keys:
        value = entry[key]
        if getattr(value, "ndim", 2) < 2:
            value = as_array(value).tolist()
        if _is_plain(value):
            values[str(key)] = spell(value)
        elif isinstance(value, list | tuple) and all(map(_is_plain, value)):
            values[str(key)] = list(map(spell, value))
    return values


def _is_plain(value: object) -> bool:
    return isinstance(value, str | Number | os.PathLike)


def of_whole_image(values: Values) -> Values:
    """A dictionary that holds many images repeats an image's value for each of its boxes."""
    repeated = {
        key: own[0] for key, own in values.items() if isinstance(own, list) and len(set(own)) == 1
    }
    return values | repeated


def columns(of_images: Sequence[Values], counts: Ints) -> tuple[dict[str, Texts], dict[str, Texts]]:
    """The attributes of the images, and those of the objects. Each image has so many objects."""
    for_images = {}
    for_objects = {}
    for key in dict.fromkeys(chain.from_iterable(of_images)):
        own = [values.get(key) for values in of_images]
        pairs = list(zip(own, counts.tolist(), strict=True))
        if all(
            one is None or (isinstance(one, list) and len(one) == count) for one, count in pairs
        ):
            texts = [text for one, count in pairs for text in one or [""] * count]
            for_objects[key] = np.array(texts, dtype=object)
        elif all(not isinstance(one, list) or len(one) == 1 for one in own):
            for_images[key] = np.array(["".join(one or "") for one in own], dtype=object)
    return for_images, for_objects
