"""One row per box, held as columns."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeVar

import numpy as np

from caltech_eval.boxes.images import Images
from caltech_eval.boxes.types import Array, Bools, Floats, Ints

Convention = Literal["xywh", "xyxy", "cxcywh"]
FLAGS = ("ignore", "difficult", "crowd")
Name = TypeVar("Name", bound=Hashable)


def convert(box: Floats, source: Convention, target: Convention) -> Floats:
    if source == target:
        return box
    first, second = box[:, :2], box[:, 2:]
    near = first - second / 2 if source == "cxcywh" else first
    size = second - first if source == "xyxy" else second
    if target == "xyxy":
        return np.hstack([near, near + size])
    return np.hstack([near + size / 2 if target == "cxcywh" else near, size])


def owners(groups: Sequence[Sized]) -> Ints:
    """For the items of all the groups, end to end, the group that each is from."""
    return np.arange(len(groups)).repeat([len(group) for group in groups])


def _read_only(column: Array) -> Array:
    view = column.view()
    view.flags.writeable = False
    return view


class Codes(dict[Name, int]):
    """Numbers values in the order in which they first appear."""

    def __missing__(self, value: Name) -> int:
        return self.setdefault(value, len(self))

    def of(self, values: Iterable[Name]) -> Ints:
        return np.fromiter(map(self.__getitem__, values), np.int64)


def encode(values: Iterable[Name], known: Iterable[Name] = ()) -> tuple[Ints, tuple[Name, ...]]:
    """Each value's index among the distinct values, and those values: the known ones, then by first appearance."""
    codes = Codes[Name]()
    codes.of(known)
    return codes.of(values), tuple(codes)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Boxes:
    images: Images
    image: Ints  # index into images
    # Boxes stay in the convention of their file, because converting moves last bits and those decide ties.
    box: Floats
    convention: Convention = "xywh"
    relative: bool = False  # fractions of the image, not pixels
    single: bool = False  # stored in less than double precision, which MATLAB then computes in
    label: Ints  # index into classes
    classes: tuple[str, ...]
    fields: Mapping[str, Array] = field(default_factory=dict)  # further columns; see docs/formats.md
    name: str = ""
    format: str = "arrays"
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, _read_only(value))
        object.__setattr__(self, "fields", {name: _read_only(column) for name, column in self.fields.items()})

    def __len__(self) -> int:
        return len(self.image)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {len(self):,} boxes in {len(self.images):,} images>"

    @property
    def xywh(self) -> Floats:
        return convert(self.box, self.convention, "xywh")

    @property
    def xyxy(self) -> Floats:
        return convert(self.box, self.convention, "xyxy")

    @property
    def has_area(self) -> Bools:
        box = self.xywh
        return (box[:, 2] > 0) & (box[:, 3] > 0)

    @property
    def used_classes(self) -> list[str]:
        counts = np.bincount(self.label, minlength=len(self.classes))
        return [name for name, count in zip(self.classes, counts, strict=True) if count]

    @property
    def label_names(self) -> list[str]:
        return [self.classes[label] for label in self.label.tolist()]

    def flag(self, *names: str) -> Bools:
        """Where any of these fields is set. A field that the file lacked is false."""
        flagged = np.zeros(len(self), dtype=bool)
        for name in self.fields.keys() & names:
            flagged |= self.fields[name] > 0
        return flagged

    @property
    def flagged(self) -> Bools:
        """Marked in any of the ways that formats have for "do not count this"."""
        return self.flag(*FLAGS)

    def labelled(self, names: Iterable[str]) -> Bools:
        wanted = {name.casefold() for name in names}
        return np.array([name.casefold() in wanted for name in self.classes], dtype=bool)[self.label]

    def take(self, rows: Bools | Ints) -> Self:
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        columns: dict[str, Any] = {
            name: value.take(rows, axis=0) for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **columns, fields={name: value[rows] for name, value in self.fields.items()})

    def on_images(self, chosen: Bools | Ints) -> Self:
        """The boxes of some of the images, which are numbered anew in the order chosen."""
        images = self.images.take(chosen)
        renumbered = np.full(len(self.images), -1)
        renumbered[chosen] = np.arange(len(images))
        kept = self.take(renumbered[self.image] >= 0)
        return replace(kept, images=images, image=renumbered[kept.image])

    def in_pixels(self) -> Self:
        """Rounding undoes the error of making fractions, which could put a height of 50 just under 50."""
        convention: Convention = "xyxy" if self.convention == "xyxy" else "xywh"
        box = convert(self.box, self.convention, convention) * np.tile(self.images.sizes[self.image], 2)
        return replace(self, box=box.round(9), convention=convention, relative=False)

    def moved(self, scale: Sequence[float], offset: Sequence[float]) -> Self:
        shift = np.tile(offset, 2) if self.convention == "xyxy" else np.r_[offset, 0, 0]
        return replace(self, box=self.box * np.tile(scale, 2) + shift)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


B = TypeVar("B", bound=Boxes)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class GroundTruth(Boxes):
    protocol: str = "generic"  # the one that this kind of file is usually scored under
    class_ids: tuple[int, ...] = ()  # what a results file calls each class, if the file says
    class_codes: Mapping[str, str] = field(default_factory=dict)  # the names behind codes such as WordNet ids
    dataset: str = ""  # the kit's name for the videos, as the user spelt it
    other_videos: frozenset[int] = frozenset()  # annotated, but outside the dataset
    filtered_for: str = ""  # the subset that the file has been reduced to already
    caveats: tuple[str, ...] = ()  # what must be said beside every figure
    unscored: frozenset[tuple[str, str]] = frozenset()  # (image, class) pairs that a blacklist removes


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Detections(Boxes):
    score: Floats
    reshaped: bool = False  # to the Caltech kit's aspect ratio, as its caches are
    # Images that the file cannot speak of, such as the day images for KAIST's night file.
    out_of_scope: frozenset[str] = frozenset()
