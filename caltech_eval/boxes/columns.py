"""One row per box, held as columns: what ground truth and detections share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from caltech_eval.boxes.arrays import NOT_FOUND, Bools, Floats, Ints, Texts
from caltech_eval.boxes.classes import ClassList, loose_name
from caltech_eval.boxes.conventions import Convention, convert
from caltech_eval.boxes.decisions import Decision
from caltech_eval.boxes.images import Images

_PIXEL_DECIMALS = 9
Value = TypeVar("Value")


class Remembering:
    """An object that keeps what was computed from it. That is not pickled, and goes with it."""

    _KEPT_FOR_REUSE: ClassVar[int | None] = None  # the latest results of each function, or all

    def remember(self, function: Callable[..., Value], /, *arguments: Any, **named: Any) -> Value:
        """function(self, ...), which is not computed again for equal arguments."""
        call = (arguments, named)
        earlier = self._remembered.get(function, [])
        for earlier_call, value in earlier:
            if earlier_call == call:
                return value
        value = function(self, *arguments, **named)
        if value is not self:  # to hold that would keep the object from being freed
            self._remembered[function] = [(call, value), *earlier][: self._KEPT_FOR_REUSE]
        return value

    @cached_property
    def _remembered(self) -> dict[Callable[..., Any], list[tuple[Any, Any]]]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_remembered": {}}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Boxes(Remembering):
    """The columns that ground truth and detections share.

    Through `remember`, subsets share their work on the detections, and detectors theirs on the
    ground truth.
    """

    images: Images
    class_list: ClassList
    image: Ints  # a place in `images`
    label: Ints  # a place in `class_list`
    # Boxes stay in the convention of their file: converting moves last bits, and those decide ties.
    box: Floats
    convention: Convention = "xywh"
    relative: bool = False  # fractions of the image, not pixels
    single: bool = False  # stored in less than double precision

    attributes: Mapping[str, Texts] = field(default_factory=dict)  # further columns of the file

    # Only for the table of every box: each one's row before a protocol's steps, and the rows that
    # each step has removed.
    input_row: Ints | None = None
    removed: tuple[tuple[str, Ints], ...] = ()

    name: str = ""
    format: str = "arrays"
    notes: tuple[str, ...] = ()  # how the file was read
    decisions: tuple[Decision, ...] = ()
    caveats: tuple[str, ...] = ()  # what must be said beside every score

    _KEPT_FOR_REUSE: ClassVar[int] = 1  # detections are many, and so are large to keep

    def __post_init__(self) -> None:
        for name, column in self.columns().items():
            read_only = column.view()
            read_only.flags.writeable = False
            object.__setattr__(self, name, read_only)

    def __len__(self) -> int:
        return len(self.image)

    def __repr__(self) -> str:
        size = f"{len(self):,} boxes in {len(self.images):,} images"
        return f"<{type(self).__name__} {self.name!r}: {size}>"

    def columns(self) -> dict[str, Any]:
        """The columns that these boxes have, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def classes(self) -> tuple[str, ...]:
        return self.class_list.titles

    @property
    def class_ids(self) -> tuple[int | None, ...]:
        return self.class_list.ids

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
    def boxes_per_class(self) -> Ints:
        if len(self.class_list) == 1:
            return np.array([len(self)])
        return np.bincount(self.label, minlength=len(self.class_list))

    @property
    def used_classes(self) -> list[str]:
        return [self.classes[label] for label in np.flatnonzero(self.boxes_per_class).tolist()]

    @property
    def label_names(self) -> list[str]:
        classes = self.classes
        return [classes[label] for label in self.label.tolist()]

    def labelled(self, names: Iterable[str]) -> Bools:
        """The boxes of the classes with these names, in any letter case."""
        wanted = set(map(loose_name, names))
        is_wanted = np.array([loose_name(name) in wanted for name in self.classes], dtype=bool)
        return is_wanted[self.label]

    def take(self, rows: Bools | Ints) -> Self:
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        taken = {name: column.take(rows, axis=0) for name, column in self.columns().items()}
        attributes = {name: column[rows] for name, column in self.attributes.items()}
        return replace(self, attributes=attributes, **taken)

    def on_images(self, chosen: Bools | Ints) -> Self:
        """The boxes of some of the images, which are numbered anew in the order chosen."""
        images = self.images.take(chosen)
        new_place = np.full(len(self.images), NOT_FOUND)
        new_place[chosen] = np.arange(len(images))
        return self.over(images, new_place)

    def over(self, images: Images, new_place: Ints) -> Self:
        """The boxes over another list of images. Those of an image without a place are dropped."""
        if _changes_nothing(new_place):
            return replace(self, images=images)
        moved = replace(self, images=images, image=new_place[self.image])
        return moved.take(moved.image != NOT_FOUND)

    def of_classes(self, places: Sequence[int]) -> Self:
        """The boxes of some of the classes, which are numbered anew in the order chosen."""
        new_place = np.full(len(self.class_list), NOT_FOUND)
        new_place[list(places)] = np.arange(len(places))
        return self.relabelled(self.class_list.take(places), new_place)

    def relabelled(self, class_list: ClassList, new_place: Ints) -> Self:
        """The boxes over another list of classes. Those of a class without a place are dropped."""
        if _changes_nothing(new_place):
            return replace(self, class_list=class_list)
        moved = replace(self, class_list=class_list, label=new_place[self.label])
        return moved.take(moved.label != NOT_FOUND)

    def as_one_class(self, name: str) -> Self:
        return replace(self, class_list=ClassList.named([name]), label=np.zeros_like(self.label))

    def with_xywh(self, box: Floats) -> Self:
        return replace(self, box=box, convention="xywh")

    def with_corners(self, box: Floats) -> Self:
        return replace(self, box=box, convention="xyxy")

    def in_pixels(self) -> Self:
        convention: Convention = "xyxy" if self.convention == "xyxy" else "xywh"
        sides = np.tile(self.images.sizes[self.image], 2)
        box = convert(self.box, self.convention, convention) * sides
        # Rounding undoes the error of making fractions, which could put a height of 50 under 50.
        return replace(self, box=box.round(_PIXEL_DECIMALS), convention=convention, relative=False)

    def moved(self, scale: Sequence[float], offset: Sequence[float]) -> Self:
        shift = np.r_[offset, 0, 0]
        if self.convention == "xyxy":
            shift = np.tile(offset, 2)
        return replace(self, box=self.box * np.tile(scale, 2) + shift)

    def deciding(self, *decisions: Decision) -> Self:
        return replace(self, decisions=(*self.decisions, *decisions))

    def with_caveat(self, caveat: str) -> Self:
        return replace(self, caveats=(*self.caveats, caveat))


def _changes_nothing(new_place: Ints) -> bool:
    return bool((new_place == np.arange(len(new_place))).all())


B = TypeVar("B", bound=Boxes)
