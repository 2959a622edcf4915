"""What a user may say about an input. Each option overrides a guess."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from caltech_eval.boxes import Convention
from caltech_eval.formats.source import Source

Path = str | os.PathLike[str]
Read = TypeVar("Read")


@dataclass(frozen=True, kw_only=True)
class Options:
    format: str | None = None
    boxes: Convention | None = None
    relative: bool | None = None  # boxes are fractions of the image
    frame_base: int | None = None  # the number of a video's first frame, or of an indexed file's first image
    scale: tuple[float, float] | None = None  # multiplies x and y
    offset: tuple[float, float] | None = None  # added after scaling
    image_size: tuple[float, float] | None = None
    images: Path | None = None  # a folder of pictures, or a list of images
    classes: Path | Sequence[str] | None = None  # the names behind class numbers or codes
    shared_classes: Path | None = None  # the detections' list, for a ground truth that has none of its own
    variable: str | None = None  # in a MAT-file
    truncate: bool = False  # turn fractions into whole pixels as Cartucho's YOLO converter does
    dataset: str | None = None
    step: int | None = None
    blacklist: Path | None = None


class Reader(NamedTuple, Generic[Read]):
    name: str
    description: str
    recognises: Callable[[Source], object]
    read: Read
