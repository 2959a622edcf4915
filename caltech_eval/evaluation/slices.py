"""Slices: a result for each value of an attribute, or for each range of a number."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Array, Ints, encode
from caltech_eval.errors import InputError
from caltech_eval.messages import option, spell
from caltech_eval.scoring.attributes import image_attributes, object_attributes
from caltech_eval.scoring.conditions import (
    NO_VALUE,
    Condition,
    as_numbers,
    find_attribute,
    in_order,
    unknown_attribute,
    value_texts,
)
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings
from caltech_eval.scoring.selection import Selection
from caltech_eval.tables.cells import as_number, is_number

MOST_SLICES = 1000
By = str | Sequence[str] | None


class Slice(NamedTuple):
    values: tuple[tuple[str, str], ...] = ()  # each attribute, with its value or its range
    conditions: tuple[Condition, ...] = ()

    def __str__(self) -> str:
        return " & ".join(map(str, self.conditions))

    def narrow(self, settings: Settings) -> Settings:
        """The settings with this slice's conditions added to their own."""
        selection, _ = Selection.split_from(settings)
        return {**settings, "where": [*selection.conditions, *self.conditions]}


class _Division(NamedTuple):
    """By one attribute."""

    name: str
    slices: list[Slice]
    place: Ints  # the slice of each image, or of each object
    is_of_images: bool


def slices_of(whole: Result, by: By) -> list[Slice]:
    """Those that hold an image or, where objects are divided, a counted object."""
    texts = [by] if isinstance(by, str) else by or ()
    divisions = [_division(whole, text) for text in dict.fromkeys(texts)]
    _refuse_twice([one.name for one in divisions])
    if not divisions:
        return []
    places = [one.place for one in divisions]
    if not all(one.is_of_images for one in divisions):
        counted = whole.outcomes.counted
        image = whole.truth.image[counted]
        places = [one.place[image if one.is_of_images else counted] for one in divisions]
    combinations = np.unique(np.column_stack(places), axis=0).tolist()
    if len(combinations) > MOST_SLICES:
        raise InputError(
            f"{option('by')} would make {len(combinations):,} slices, and the limit is "
            f"{MOST_SLICES:,}. For a number, give edges, as in {option('by', 'height=30,50,80')}."
        )
    slices = []
    for combination in combinations:
        parts = [one.slices[at] for one, at in zip(divisions, combination, strict=True)]
        values = tuple(value for part in parts for value in part.values)
        conditions = tuple(condition for part in parts for condition in part.conditions)
        slices.append(Slice(values, conditions))
    return slices


def _refuse_twice(names: list[str]) -> None:
    """Two of the slices would get the same label."""
    for name in names:
        if names.count(name) > 1:
            raise InputError(
                f"{option('by')} has {name} twice. Give all its edges at once, as in "
                f"{option('by', 'height=30,50,80')}."
            )


def _division(whole: Result, text: str) -> _Division:
    wanted, _, edges = (part.strip() for part in str(text).partition("="))
    attributes = image_attributes(whole.truth.images)
    is_of_images = find_attribute(wanted, attributes) is not None
    if not is_of_images:
        attributes = object_attributes(whole.truth)
    name = find_attribute(wanted, attributes)
    if name is None:
        raise unknown_attribute(wanted, whole.truth)
    if edges:
        slices, place = _by_ranges(name, attributes[name], edges.split(","), text)
    else:
        slices, place = _by_values(name, attributes[name])
    return _Division(name, slices, place, is_of_images)


def _by_values(name: str, column: Array) -> tuple[list[Slice], Ints]:
    texts = value_texts(column.tolist())
    values = in_order(texts)
    slices = [Slice(((name, text),), (Condition(name, "=", (text,)),)) for text in values]
    return slices, encode(texts, values)[0]


def _by_ranges(name: str, column: Array, texts: list[str], given: str) -> tuple[list[Slice], Ints]:
    """Each range holds its lower edge. There is one below the first edge, and one from the last."""
    edges = [as_number(text) if is_number(text.strip()) else np.nan for text in texts]
    if not np.isfinite(edges).all() or any(low >= high for low, high in pairwise(edges)):
        raise InputError(
            f"{option('by', given)}: the edges must be rising numbers, as in height=30,50,80. "
            f"To score some values only, give {option('where')}."
        )
    spelt = list(map(spell, edges))
    at_least = [Condition(name, ">=", (edge,)) for edge in spelt]
    under = [Condition(name, "<", (edge,)) for edge in spelt]
    ranges: dict[str, tuple[Condition, ...]] = {f"under {spelt[0]}": (under[0],)}
    for place, (low, high) in enumerate(pairwise(spelt)):
        ranges[f"{low} to {high}"] = (at_least[place], under[place + 1])
    ranges[f"{spelt[-1]} or more"] = (at_least[-1],)
    ranges[NO_VALUE] = (Condition(name, "=", (NO_VALUE,)),)
    slices = [Slice(((name, text),), conditions) for text, conditions in ranges.items()]
    numbers = as_numbers(column, name)
    slice_of = np.searchsorted(edges, numbers, "right")
    slice_of[np.isnan(numbers)] = len(slices) - 1
    return slices, slice_of
