"""The list of scored images, and the video frames that they may be."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from caltech_eval.boxes.arrays import Array, Bools, Floats, Ints, encode

VIDEOS_PER_SET = 1000  # a video's number is its set times this, plus its place in the set
MAX_ID_DIGITS = 18  # more would not fit a 64-bit integer


class Frames(NamedTuple):
    """A video and a frame number for each image."""

    video: Ints
    number: Ints  # as it was written
    base: int | None  # the number of a video's first frame, if that is known

    @property
    def from_one(self) -> Ints:
        return self.number + 1 - (self.base or 0)

    @property
    def step(self) -> int:
        """Benchmarks score the frames step, 2 * step, ..., counted from 1."""
        return max(int(np.gcd.reduce(self.from_one)), 1)

    def take(self, chosen: Bools | Ints) -> "Frames":
        return Frames(self.video[chosen], self.number[chosen], self.base)


def video_name(video: int) -> str:
    set_number, place = divmod(video, VIDEOS_PER_SET)
    return f"set{set_number:02}/V{place:03}"


def is_id(text: str) -> bool:
    return text.isdecimal() and len(text) <= MAX_ID_DIGITS


def natural_key(name: str) -> list[str | int]:
    """Text and numbers in turn, so that img2 sorts before img10."""
    return [int(part) if is_id(part) else part for part in re.split(r"(\d{1,18})", name)]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Images:
    names: tuple[str, ...]
    sizes: Floats  # width and height; NaN where unknown
    ids: Ints  # what a COCO results file calls each image
    ids_declared: bool = False  # the file gave the ids; otherwise `named` made them up
    frames: Frames | None = None
    attributes: Mapping[str, Array] = field(default_factory=dict)  # texts, such as the camera
    complete: bool = True  # false if images without objects may be missing from the list
    file_order: Ints | None = None  # if the list was sorted: each image's place in its file

    # For the detections that are on other images
    is_chosen: bool = False  # the user has said which images to score, so they are left out
    whole: "Images | None" = None  # all the annotated images, if some are not scored
    unannotated: str | None = None  # the user's word on one without annotations: "empty" or "skip"
    undecided: tuple[str, ...] = ()  # the user has chosen these, but the ground truth lacks them
    without_id: tuple[str, ...] = ()  # empty ones that were added by name: their ids are made up
    lacks_names: bool = False  # empty ones were added by id, and are called by it
    of_other_splits: "Images | None" = None  # the images of the splits that were not read

    @classmethod
    def named(
        cls, names: Sequence[str], sizes: object = np.nan, ids: Sequence[int] | Ints | None = None
    ) -> Self:
        """Without ids, images go by their names if those are numbers, and else from 1."""
        given_sizes = np.array(sizes if names else np.nan, dtype=np.float64)
        known_sizes = np.where(given_sizes > 0, given_sizes, np.nan)
        return cls(
            names=tuple(names),
            sizes=np.broadcast_to(known_sizes, (len(names), 2)),
            ids=np.array(_made_up_ids(names) if ids is None else ids, dtype=np.int64),
            ids_declared=ids is not None,
        )

    @classmethod
    def numbered(cls, ids: Ints, frames: Frames | None = None) -> Self:
        """For a file that gives its images no names."""
        return replace(cls.named([""] * len(ids), ids=ids), frames=frames)

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<{len(self):,} images>"

    @property
    def videos(self) -> tuple[Ints, Sequence[str]] | None:
        """The video of each image, as a place among their names. None if they are no frames."""
        if self.frames is not None:
            numbers, video = np.unique(self.frames.video, return_inverse=True)
            return video, list(map(video_name, numbers.tolist()))
        return encode(self.attributes["video"].tolist()) if "video" in self.attributes else None

    def take(self, chosen: Bools | Ints) -> Self:
        index = np.arange(len(self))[chosen]
        return replace(
            self,
            names=tuple(self.names[i] for i in index.tolist()),
            sizes=self.sizes[index],
            ids=self.ids[index],
            frames=None if self.frames is None else self.frames.take(index),
            attributes={name: values[index] for name, values in self.attributes.items()},
            file_order=None if self.file_order is None else self.file_order[index],
        )

    def extended(self, names: Sequence[str]) -> Self:
        """With further images at the end, of which only the names are known."""
        count = len(names)
        blanks = np.full(count, "", dtype=object)
        return replace(
            self,
            names=(*self.names, *names),
            sizes=np.concatenate([self.sizes, np.full((count, 2), np.nan)]),
            ids=np.r_[self.ids, self.ids.max(initial=0) + 1 + np.arange(count)],
            frames=None,
            file_order=None,
            attributes={name: np.r_[values, blanks] for name, values in self.attributes.items()},
        )

    def with_sizes(self, sizes: Floats) -> Self:
        """Fills in the sizes that are unknown."""
        return replace(self, sizes=np.where(np.isnan(self.sizes), sizes, self.sizes))


def _made_up_ids(names: Sequence[str]) -> Sequence[int]:
    if all(map(is_id, names)):
        numbers = [int(name) for name in names]
        if len(set(numbers)) == len(numbers):
            return numbers
    return range(1, len(names) + 1)
