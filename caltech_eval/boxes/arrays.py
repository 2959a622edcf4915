"""The types of columns, and ways to turn values into indices."""

from collections.abc import Hashable, Iterable, Sequence, Sized
from typing import Any, TypeVar

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
# The same type, under names that tell a reader what a column holds.
Floats = Array
Ints = Array
Bools = Array
Texts = Array

NOT_FOUND = -1
Value = TypeVar("Value", bound=Hashable)


class Codes(dict[Value, int]):
    """Numbers values in the order in which they first appear."""

    def __missing__(self, value: Value) -> int:
        return self.setdefault(value, len(self))

    def of(self, values: Iterable[Value]) -> Ints:
        return np.fromiter(map(self.__getitem__, values), np.int64)


def encode(values: Iterable[Value], known: Iterable[Value] = ()) -> tuple[Ints, tuple[Value, ...]]:
    """Each value's index among the distinct values, and those values, the known ones first."""
    codes = Codes[Value]()
    codes.of(known)
    return codes.of(values), tuple(codes)


def owners(groups: Sequence[Sized]) -> Ints:
    """For the items of all the groups, end to end, the group that each is from."""
    return np.arange(len(groups)).repeat([len(group) for group in groups])


def look_up(values: Ints, known: Ints) -> Ints:
    """Each value's position among the known ones, or NOT_FOUND."""
    if not len(known):
        return np.full(len(values), NOT_FOUND)
    order = np.argsort(known, kind="stable")
    nearest = np.searchsorted(known[order], values).clip(max=len(known) - 1)
    position = order[nearest]
    return np.where(known[position] == values, position, NOT_FOUND)


def are_whole(values: Floats) -> Bools:
    return np.isfinite(values) & (values == np.floor(values))
