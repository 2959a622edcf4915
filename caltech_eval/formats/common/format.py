"""What a format offers, and what its reader reports."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, cast

from caltech_eval.boxes import B, Decision, Detections, GroundTruth, Images
from caltech_eval.errors import InputError
from caltech_eval.files.file import File, Path
from caltech_eval.files.source import Source, open_source
from caltech_eval.files.writing import Written
from caltech_eval.tables.column_names import ColumnChoice

# How a file of detections refers to an image.
ImageKey = Literal[
    "name",
    "file",  # by the name of a file for each image
    "id",  # by the ground truth's id, as COCO's results do
    "name or id",  # by a number that may be either
    "position",  # by its place among the images, from 1
    "frame",  # by video and frame
    "row",  # the file has an entry for every image, in order
]
# How a file refers to a class.
ClassKey = Literal[
    "name",
    "index",  # by its place in a list, from 0, as YOLO does
    "id",
    "name or number",  # by a text that may be any of those
]
Confirm = Callable[[GroundTruth], None]  # raises WrongFormatError if the reading cannot be right
Content = str | bytes | Iterable[Written]  # one file, or a folder of them


class WrongFormatError(InputError):
    """The file is not of this format. Another format may still read it."""


class WrongRowError(WrongFormatError):
    """It can name the row, and so says more than most."""


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What a reader must be told before it can read."""

    columns: tuple[ColumnChoice, ...] = ()
    variable: str | None = None  # of a MAT-file
    videos: Collection[int] | None = None  # read only these
    step: int = 1  # and only every so many frames
    keypoint_numbers: int | None = None  # how many follow the box in a row of a pose model
    scored_images: Images | None = None  # for detections: those of the ground truth
    images: Path | Sequence[str] | None = None  # the user's choice, and so one among splits too
    split: str | None = None

    def chosen_files(self, *suffixes: str) -> list[File]:
        """Of the path that the user has given for the images."""
        is_path = isinstance(self.images, str | os.PathLike)
        return open_source(cast(Path, self.images)).having(*suffixes) if is_path else []


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Reading(Generic[B]):
    """One way to read a source. The boxes are over the file's own images and classes."""

    boxes: B
    files: Sequence[File]  # those that were read
    where: str = ""  # the source, for messages; `loading` fills it in
    images_by: ImageKey = "name"
    classes_by: ClassKey = "name"
    convention_is_open: bool = False  # otherwise the boxes' convention is declared
    units_are_open: bool = False  # pixels, or fractions of the image
    is_default: bool = True  # false for a reading that only the ground truth can confirm
    format_name: str = ""  # where a reader gives readings of several formats
    facts: tuple[str, ...] = ()  # for the line that says how the file was read
    decisions: tuple[Decision, ...] = ()  # likewise: the lines that were dropped, the hints used

    pictures: Sequence[File] = ()  # the data set's pictures, if the file says where they are
    class_file: File | None = None  # likewise, its list of classes
    listed_classes_only: bool = False  # the format's own tools pass over any other class
    keys: frozenset[str] = frozenset()  # optional keys that the file has; they tell its dialect
    videos_by_frame: Collection[int] = ()  # the videos that need a file for each of their frames
    confirm: Confirm | None = None  # of a doubt that only the ground truth can settle


class Reader(NamedTuple, Generic[B]):
    description: str
    recognises: Callable[[Source, Hints], bool]  # a first look; only `read` can confirm it
    read: Callable[[Source, Hints], list[Reading[B]]]


class Writer(NamedTuple, Generic[B]):
    write: Callable[[B], Content]
    for_people: bool = False  # detections have no class, and labels mark the ignore regions
    in_fractions: bool = False
    keeps_ids: bool = False  # so two classes may have one name

    # Of the ground truth
    columns: tuple[str, ...] = ()  # the optional ones that it keeps
    flags_as: str | None = "difficult boxes"  # "" if it has all the flags, and None if it has none
    place: str = "annotations"  # the usual name of the file or folder, beside the images

    # Of detections: what to say where the ground truth is in another format
    beside_other_truth: Callable[[B], str] | None = None


class Format(NamedTuple):
    name: str
    truth: Reader[GroundTruth] | None = None
    detections: Reader[Detections] | None = None
    truth_writer: Writer[GroundTruth] | None = None
    detection_writer: Writer[Detections] | None = None

    # Plain rows of numbers say nothing of their format, so several formats may fit one source.
    plain_rows: Literal["", "file per image", "one file"] = ""
    # Whether the files' names say it, though. It is told whether they are the ground truth.
    is_named: Callable[[Source, bool], bool] | None = None

    # The protocol of its own tools. If we do not offer that, `why_no_protocol` says so.
    protocol: str | Callable[[GroundTruth], str] = "generic"
    why_no_protocol: str = ""

    # Where its tools keep what the annotations leave unsaid
    suffix: str = ""  # of its file for each image
    class_list_levels: int = 0  # so many folders above the files there may be a list of classes
    image_lists: Callable[[Source, Reading[GroundTruth], str | None], list[File]] | None = None
    pictures: Callable[[Source, Sequence[File]], tuple[list[File], str]] | None = None  # and where
    videos: Callable[[Source], Collection[int]] | None = None  # those that it annotates

    def reader(self, of_truth: bool) -> Reader[Any] | None:
        return self.truth if of_truth else self.detections
