"""The names of videos and frames, as Caltech's kit, its heirs and their converters write them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Frames, Images
from caltech_eval.boxes.images import VIDEOS_PER_SET
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.messages import option

MAX_FRAMES = 1_000_000  # of one video


class Scheme(NamedTuple):
    pattern: re.Pattern[str]  # it captures the set, the video and the frame
    base: int | None  # the first frame's number; None where converters disagree
    padded_size: tuple[int, int] | None = None  # if its converter pads each frame at the bottom
    is_ordinary: bool = False  # any data set may have such names


def _scheme(pattern: str, base: int | None) -> Scheme:
    with_extensions = rf"{pattern}(?:\.[a-z]+)*$"
    any_slash = with_extensions.replace("/", r"/\\")
    return Scheme(re.compile(any_slash, re.IGNORECASE | re.ASCII), base)


SCHEMES = (
    # set06_V000_I00029. A modality may stand before or after the frame.
    _scheme(r"set(\d\d)[_/]V(\d{3})[_/](?:[a-z]+[_/])?I(\d{5})(?:_visible|_lwir)?", 0),
    _scheme(r"(\d\d)_V(\d{3})_(\d{1,6})_squared", 0)._replace(padded_size=(640, 640)),
    _scheme(r"img(0\d|10)([01]\d)(\d{4})", 0)._replace(is_ordinary=True),  # img06000029
    _scheme(r"set(\d\d)[_/]V(\d{3})[_/](?:[a-z]+[/])?(\d{1,6})", None),  # set06/V000/30
)
_VIDEO_FILE = re.compile(r"set(\d\d)[/_]V(\d{3})(?:\.[a-z]+)+$", re.IGNORECASE)


def scheme_of(name: str) -> Scheme | None:
    return next((scheme for scheme in SCHEMES if scheme.pattern.search(name)), None)


def padded_size(names: Sequence[str]) -> tuple[int, int] | None:
    """The size of the frames, if their names are those of the converter that pads them."""
    scheme = scheme_of(names[0]) if names else None
    return scheme.padded_size if scheme else None


def parse_frames(names: Sequence[str]) -> Frames | None:
    """The frames behind the names, if one scheme fits them all."""
    scheme = scheme_of(names[0]) if names else None
    if scheme is None:
        return None
    parts = [match.groups() for match in map(scheme.pattern.search, names) if match]
    if len(parts) < len(names):
        return None
    set_number, video, frame = np.fromiter(map(int, chain(*parts)), np.int64).reshape(-1, 3).T
    return Frames(set_number * VIDEOS_PER_SET + video, frame, scheme.base)


def frame_name(video: int, frame: int) -> str:
    """The kit's name for a frame counted from 0."""
    set_number, place = divmod(video, VIDEOS_PER_SET)
    return f"set{set_number:02}_V{place:03}_I{frame:05}"


def frame_images(frame_counts: dict[int, int], step: int) -> Images:
    """The frames step, 2 * step, ... of each video, counted from 1."""
    pairs = [
        (video, frame)
        for video, count in frame_counts.items()
        for frame in range(step - 1, count, step)
    ]
    videos, frames = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    images = Images.named([frame_name(video, frame) for video, frame in pairs])
    return replace(images, frames=Frames(videos, frames, 0))


def known_frames(images: Images) -> Frames:
    if images.frames is None or images.frames.base is None:
        raise InputError(
            f"The ground truth's names, such as {images.names[0]!r}, do not say which video frame "
            "each image is. Name images as in set06_V000_I00029, or give "
            f"{option('frame_base', of_truth=True)}."
        )
    return images.frames


def video_of(file: File) -> int | None:
    """For a file named like set06/V000.txt or set06_V000.txt."""
    match = _VIDEO_FILE.search(file.full_name) if "v" in file.name.lower() else None
    return int(match[1]) * VIDEOS_PER_SET + int(match[2]) if match else None


def by_video(files: Iterable[File]) -> dict[int, File]:
    found: dict[int, File] = {}
    for file in files:
        video = video_of(file)
        if video in found:
            raise InputError(
                f"{found[video].where} and {file.where} are for the same video. "
                "Name each detector's or data set's own folder, as in res/*."
            )
        if video is not None:
            found[video] = file
    return found
