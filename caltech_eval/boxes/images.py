"""The list of scored images, and the video frames that their names stand for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from caltech_eval.boxes.types import Bools, Floats, Ints

_EXTENSIONS = re.compile(r"(?:\.(?:jpe?g|png|bmp|tiff?|webp|txt|csv|xml|json))+$", re.IGNORECASE)

# Each pattern captures set, video and frame. The number is the scheme's first frame: None where converters disagree.
_FRAME_SCHEMES = [
    (re.compile(rf"{pattern}(?:\.[a-z]+)*$".replace("/", r"/\\"), re.IGNORECASE | re.ASCII), base)
    for pattern, base in [
        (r"set(\d\d)[_/]V(\d{3})[_/](?:[a-z]+[_/])?I(\d{5})", 0),
        (r"(\d\d)_V(\d{3})_(\d{1,6})_squared", 0),
        (r"img(0\d|10)([01]\d)(\d{4})", 0),
        (r"set(\d\d)[_/]V(\d{3})[_/](?:[a-z]+[/])?(\d{1,6})", None),
    ]
]


class Frames(NamedTuple):
    video: Ints  # set * 1000 + video
    number: Ints  # as written in the name
    base: int | None

    @property
    def from_one(self) -> Ints:
        return self.number + 1 - (self.base or 0)

    @property
    def step(self) -> int:
        """Benchmarks score frames step, 2 * step, ..., counted from 1."""
        return max(int(np.gcd.reduce(self.from_one)), 1)


def without_extension(name: str) -> str:
    return _EXTENSIONS.sub("", name.strip().replace("\\", "/"))


def parse_frames(names: Sequence[str]) -> Frames | None:
    """The frames behind names such as set06_V000_I00029.jpg, if one scheme fits them all."""
    for pattern, base in _FRAME_SCHEMES:
        if names and pattern.search(names[0]):
            parts = [match.groups() for match in map(pattern.search, names) if match]
            if len(parts) == len(names):
                numbers = np.fromiter(map(int, chain.from_iterable(parts)), np.int64).reshape(-1, 3)
                return Frames(numbers[:, 0] * 1000 + numbers[:, 1], numbers[:, 2], base)
    return None


def video_name(video: int) -> str:
    return f"set{video // 1000:02}/V{video % 1000:03}"


def frame_name(video: int, frame: int) -> str:
    """The kit's name for a frame counted from 0."""
    return f"set{video // 1000:02}_V{video % 1000:03}_I{frame:05}"


@dataclass(frozen=True, eq=False)
class Images:
    names: tuple[str, ...]
    sizes: Floats  # width and height, NaN where unknown
    ids: Ints  # what a COCO results file calls each image
    frame_base: int | None = None  # the first frame's number, where the naming scheme leaves it open

    @classmethod
    def named(cls, names: Sequence[str], sizes: object = np.nan, ids: Sequence[int] | Ints | None = None) -> Self:
        """Without ids, images go by their names if those are numbers, and otherwise by their position from 1."""
        if ids is None:
            numbers = dict.fromkeys(int(name) for name in names if name.isdecimal() and len(name) < 19)
            ids = list(numbers if len(numbers) == len(names) else range(1, len(names) + 1))
        known = np.array(sizes if names else np.nan, dtype=np.float64)
        known = np.broadcast_to(np.where(known > 0, known, np.nan), (len(names), 2))
        return cls(tuple(names), known, np.array(ids, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<{len(self):,} images>"

    @cached_property
    def frames(self) -> Frames | None:
        frames = parse_frames(self.names)
        return frames if frames is None or self.frame_base is None else frames._replace(base=self.frame_base)

    def take(self, chosen: Bools | Ints) -> Self:
        index = np.arange(len(self))[chosen]
        names = tuple(self.names[i] for i in index.tolist())
        return replace(self, names=names, sizes=self.sizes[index], ids=self.ids[index])

    def with_sizes(self, sizes: Floats) -> Self:
        """Fills in the sizes that are unknown."""
        return replace(self, sizes=np.where(np.isnan(self.sizes), sizes, self.sizes))
