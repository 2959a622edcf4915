"""The data sets of Caltech's kit: which videos each has, and which frames are scored."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import Images
from caltech_eval.boxes.images import Frames, frame_name, video_name
from caltech_eval.errors import InputError, choose, listed
from caltech_eval.formats.options import Options
from caltech_eval.formats.source import File

MAX_FRAMES = 1_000_000


class Dataset(NamedTuple):
    name: str
    folder: str
    videos: list[int]
    step: int
    image_size: Any = np.nan


def _videos(first_set: int, *counts: int) -> list[int]:
    return [number * 1000 + video for number, count in enumerate(counts, first_set) for video in range(count)]


_TEST, _TRAIN = _videos(6, 19, 12, 11, 12, 12), _videos(0, 15, 6, 12, 13, 12, 13)
DATASETS = {
    dataset.name: dataset
    for dataset in [
        Dataset("UsaTest", "data-USA", _TEST, 30, (640, 480)),
        Dataset("UsaTrain", "data-USA", _TRAIN, 30, (640, 480)),
        Dataset("Usa", "data-USA", _TRAIN + _TEST, 30, (640, 480)),
        Dataset("InriaTrain", "data-INRIA", _videos(0, 2), 1),
        Dataset("InriaTest", "data-INRIA", _videos(1, 1), 1),
        Dataset("TudBrussels", "data-TudBrussels", _videos(0, 1), 1),
        Dataset("ETH", "data-ETH", _videos(0, 1, 1, 1), 1),
        Dataset("Daimler", "data-Daimler", _videos(0, 1), 1),
        Dataset("Japan", "data-Japan", _videos(0, 6, 6, 4, 6, 6, 6, 6, 6, 5, 5, 6, 6, 5), 30),
        Dataset("Pietro", "data-Pietro", _videos(0, 1), 1),
    ]
}

# Scored frames of the test videos that do not have 61. The kit's caches list images without naming them.
_TEST_FRAMES = {6002: 59, 6003: 59, 7004: 65, 7005: 72, 7011: 60, 8000: 59, 8001: 59, 8009: 56, 8010: 56}
_TEST_FRAMES |= {9000: 62, 9001: 62, 9004: 59, 9005: 66, 9011: 62, 10011: 57}


def usa_test_images() -> Images:
    names = [frame_name(video, 30 * k + 29) for video in _TEST for k in range(_TEST_FRAMES.get(video, 61))]
    return Images.named(names, DATASETS["UsaTest"].image_size)


def find_dataset(wanted: str) -> Dataset:
    """A data set by name, or a part of one: UsaTest02 is its second set, UsaTest01005 its first set's fifth video."""
    parts = re.fullmatch(r"(.*?)(?:(\d\d)(\d{3})?)?", wanted, re.DOTALL)
    assert parts
    dataset = DATASETS[choose(parts[1], DATASETS, "dataset")]
    videos = dataset.videos
    if parts[2]:
        chosen_set = videos[0] // 1000 + int(parts[2]) - 1
        videos = [v for v in videos if v // 1000 == chosen_set and (not parts[3] or v % 1000 == int(parts[3]) - 1)]
    if not videos:
        raise InputError(f"{dataset.name} has no part {wanted}. Its sets and videos are numbered from 1: UsaTest01005.")
    return dataset._replace(videos=videos)


def known_frames(images: Images) -> Frames:
    if images.frames is None or images.frames.base is None:
        raise InputError(
            f"The ground truth's names, such as {images.names[0]!r}, do not say which video frame each image is. "
            "Name images as in set06_V000_I00029, or give --truth-frame-base."
        )
    return images.frames


def by_video(files: Iterable[File]) -> dict[int, File]:
    """The files named like set06/V000.txt or set06_V000.txt."""
    found: dict[int, File] = {}
    for file in files:
        if name := re.search(r"set(\d\d)[/_]V(\d{3})(?:\.[a-z]+)+$", file.full_name, re.IGNORECASE):
            video = int(name[1]) * 1000 + int(name[2])
            if video in found:
                raise InputError(
                    f"{found[video].where} and {file.where} are for the same video. "
                    "Name each detector's or data set's own folder, as in res/*."
                )
            found[video] = file
    return found


class Selection(NamedTuple):
    """The annotated videos that are to be scored."""

    videos: list[int]
    step: int
    image_size: Any
    described: dict[str, Any]  # arguments for GroundTruth

    def images(self, frame_counts: Mapping[int, int], where: str) -> Images:
        for video, count in frame_counts.items():
            if not 0 <= count <= MAX_FRAMES:
                raise InputError(f"{where}: {video_name(video)} claims {count:,} frames; the limit is {MAX_FRAMES:,}.")
        names = [frame_name(v, f) for v, count in frame_counts.items() for f in range(self.step - 1, count, self.step)]
        return Images.named(names, self.image_size)


def select_videos(present: Iterable[int], options: Options, where: str) -> Selection:
    annotated = set(present)
    folders = where.casefold().replace("\\", "/").split("/")
    fitting = [d.name for d in DATASETS.values() if d.folder.casefold() in folders and d.name != "InriaTrain"]
    name = options.dataset or [*fitting, "UsaTest"][0]
    dataset = find_dataset(name)
    videos = [video for video in dataset.videos if video in annotated]
    if not videos:
        raise InputError(
            f"{where} has none of the videos of {name} ({listed(map(video_name, dataset.videos), 2)}); it has "
            f"{listed(map(video_name, sorted(annotated)), 2) or 'no file named like that'}. "
            f"Choose with --dataset: {listed(DATASETS, 10)}."
        )
    step, caveats = options.step or dataset.step, []
    if len(videos) < len(dataset.videos):
        caveats.append(
            f"This is not the full benchmark: only {len(videos)} of the {len(dataset.videos)} videos of {name} are "
            "annotated here, so the figure is not comparable with published ones."
        )
    if step != dataset.step:
        caveats.append(f"This is not the standard benchmark: the frame step is {step}, not {dataset.step}.")
    described = {
        "protocol": "caltech",
        "dataset": name,
        "other_videos": frozenset(annotated - set(videos)),
        "caveats": tuple(caveats),
        "notes": (f"{name}, {len(videos)} videos, frame step {step}",),
    }
    return Selection(videos, step, dataset.image_size, described)
