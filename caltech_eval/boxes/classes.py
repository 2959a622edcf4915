"""The list of classes. A class is its place in the list: names may repeat, or be numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

from caltech_eval.boxes.decisions import Decision

NO_CLASS = ""  # the name of the one class of a file that has no class column

# What data sets and detectors call a person. The misspelling is in published annotations.
PERSON_NAMES = ("person", "pedestrian", "pedestrain", "persons", "pedestrians", "human", "ped")

WORDNET_CODE = r"n\d{8}"  # as ImageNet names its classes: n01443537

_GAP = re.compile(r"(?<=[^\W_])[\s_/.,'-]+(?=[^\W_])")  # between two words

Colour = tuple[int, int, int]  # of a class in a mask: red, green and blue

# "index": the ids are places in a list, from 0, as in YOLO. "id": any numbers, as in COCO.
Numbering = Literal["none", "index", "id"]


@dataclass(frozen=True, eq=False, repr=False)
class ClassList:
    names: tuple[str, ...]
    ids: tuple[int | None, ...]
    numbering: Numbering = "none"
    declared: bool = False  # a file lists these classes, so there are no others
    codes: tuple[str, ...] = ()  # such as WordNet's n01443537, if the list has them
    decisions: tuple[Decision, ...] = ()  # on the lines of its file that were passed over

    @classmethod
    def named(cls, names: Iterable[str]) -> Self:
        names = tuple(names)
        return cls(names, (None,) * len(names))

    @classmethod
    def numbered(cls, ids: Iterable[int], numbering: Numbering) -> Self:
        ids = tuple(ids)
        return cls(tuple(map(str, ids)), ids, numbering)

    @classmethod
    def indexed(cls, names: Iterable[str]) -> Self:
        """A plain list of names, which numbers them from 0."""
        names = tuple(names)
        return cls(names, tuple(range(len(names))), "index", declared=True)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def titles(self) -> tuple[str, ...]:
        """A distinct name for each class: classes that share one get their id after it."""
        uses = Counter(self.names)
        titles = []
        for name, class_id in zip(self.names, self.ids, strict=True):
            titles.append(name if uses[name] == 1 else f"{name} ({class_id})")
        return tuple(titles)

    @cached_property
    def place_of_id(self) -> dict[int, int]:
        return {number: place for place, number in enumerate(self.ids) if number is not None}

    @cached_property
    def place_of_code(self) -> dict[str, int]:
        return {code: place for place, code in enumerate(self.codes) if code}

    def take(self, places: Iterable[int]) -> Self:
        places = list(places)
        return type(self)(
            names=tuple(self.names[place] for place in places),
            ids=tuple(self.ids[place] for place in places),
            numbering=self.numbering,
            declared=self.declared,
            codes=tuple(self.codes[place] for place in places if self.codes),
        )

    def extended(self, names: Iterable[str]) -> Self:
        """With further classes, which have no ids."""
        names = tuple(names)
        codes = self.codes + ("",) * len(names) if self.codes else ()
        ids = self.ids + (None,) * len(names)
        return type(self)(self.names + names, ids, self.numbering, self.declared, codes)


class PeopleLabels(NamedTuple):
    """The labels of a pedestrian data set that are no classes of their own."""

    regions: tuple[str, ...] = ()  # groups and doubtful people
    removed: tuple[str, ...] = ()  # things that are no people


def loose_name(name: str) -> str:
    """The same for names that differ only as people type them. See `class_names`."""
    folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return _GAP.sub(_closed, folded).removesuffix(".") or folded


def _closed(gap: re.Match[str]) -> str:
    """A gap between two digits stays, since 1-2 is not 12."""
    neighbours = gap.string[gap.start() - 1] + gap.string[gap.end()]
    return gap[0] if neighbours.isdecimal() else ""


def is_wordnet_code(name: str) -> bool:
    return re.fullmatch(WORDNET_CODE, name) is not None


def is_unnamed(name: str) -> bool:
    """Whether a class has only a number, or not even that."""
    return name.isdecimal() or name == NO_CLASS
