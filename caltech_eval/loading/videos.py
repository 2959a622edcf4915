"""Which videos and frames of a data set are scored."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caltech_eval.benchmarks.registry import DATASETS, KIT_DATASETS
from caltech_eval.boxes import Decision, GroundTruth
from caltech_eval.boxes.decisions import asked
from caltech_eval.boxes.images import VIDEOS_PER_SET, video_name
from caltech_eval.errors import InputError
from caltech_eval.formats.common import frame_names
from caltech_eval.loading.options import Options
from caltech_eval.messages import choose, counted, listed, option
from caltech_eval.scoring.benchmark import DataSet


class VideoChoice(NamedTuple):
    """The annotated videos that are to be scored."""

    dataset: DataSet
    name: str  # as the user spelt it
    videos: list[int]
    other_videos: frozenset[int]
    step: int
    reason: str


def find_dataset(wanted: str) -> DataSet:
    """A data set, or a part: UsaTest02 is its second set, and UsaTest01005 a single video."""
    name, set_place, video_place = re.findall(r"^(.*?)(?:(\d\d)(\d{3})?)?$", wanted, re.DOTALL)[0]
    dataset = DATASETS.get(name)
    if dataset is None or not dataset.videos:
        with_videos = [name for name, dataset in DATASETS.items() if dataset.videos]
        dataset = DATASETS[choose(name, with_videos, "data set")]
    videos = dataset.videos
    if set_place:
        set_number = videos[0] // VIDEOS_PER_SET + int(set_place) - 1
        videos = tuple(video for video in videos if video // VIDEOS_PER_SET == set_number)
    if video_place:
        videos = tuple(video for video in videos if video % VIDEOS_PER_SET == int(video_place) - 1)
    if not videos:
        raise InputError(
            f"{dataset.name} has no part {wanted}. Sets and videos count from 1: UsaTest01005."
        )
    return replace(dataset, videos=videos)


def select_videos(
    annotated: Collection[int], options: Options, where: str, usual: str = ""
) -> VideoChoice:
    name, reason = options.dataset or usual, "its names fit"
    if not name:
        name, reason = _dataset_of_videos(set(annotated), where)
    dataset = find_dataset(name)
    videos = [video for video in dataset.videos if video in annotated]
    if not videos and usual and not options.dataset:  # such as its training sets
        videos = sorted(annotated)
    if not videos:
        has = listed(map(video_name, sorted(annotated)), 2) or "no file named like that"
        choices = listed((name for name, one in DATASETS.items() if one.videos), 12)
        wanted = listed(map(video_name, dataset.videos), 2)
        raise InputError(
            f"{where} has none of the videos of {name} ({wanted}); "
            f"it has {has}. Choose with {option('dataset')}: {choices}."
        )
    others = frozenset(annotated).difference(videos)
    return VideoChoice(dataset, name, videos, others, options.step or dataset.step, reason)


def _dataset_of_videos(annotated: set[int], where: str) -> tuple[str, str]:
    folders = where.casefold().replace("\\", "/").split("/")
    for dataset in KIT_DATASETS:
        if dataset.folder.casefold() in folders and dataset.is_test_set:
            return dataset.name, f"it is in {dataset.folder}"
    usual = KIT_DATASETS[0]
    own = {video for one in KIT_DATASETS if one.folder == usual.folder for video in one.videos}
    foreign = annotated - own
    if not foreign:
        return usual.name, "the default"
    for dataset in DATASETS.values():
        if foreign <= set(dataset.videos) and not dataset.folder:
            return dataset.name, f"{usual.name} has no {video_name(min(foreign))}"
    raise InputError(
        f"{where} has the video {video_name(min(foreign))}, which {usual.name} lacks. "
        f"Name the data set with {option('dataset')}."
    )


def with_videos(truth: GroundTruth, chosen: VideoChoice, options: Options) -> GroundTruth:
    dataset = chosen.dataset
    value = f"{chosen.name}, {counted(len(chosen.videos), 'video')}"
    if chosen.other_videos:
        value += f" and not the other {len(chosen.other_videos)}"
    decision = Decision(value, chosen.reason, "dataset")
    step = Decision(f"frame step {chosen.step}", "the data set's own", "step")
    if options.dataset:
        decision = asked(value, "dataset")
    if options.step:
        step = asked(step.value, "step")
    truth = as_dataset(truth, dataset).deciding(decision, step)
    if len(chosen.videos) < len(dataset.videos):
        truth = truth.with_caveat(
            f"This is not the full benchmark: only {len(chosen.videos)} of the "
            f"{len(dataset.videos)} videos of {chosen.name} are annotated here, so the score is "
            "not comparable with published ones."
        )
    if chosen.step != dataset.step:
        truth = truth.with_caveat(
            f"This is not the standard benchmark: the frame step is {chosen.step}, "
            f"not {dataset.step}."
        )
    return replace(truth, dataset=chosen.name, other_videos=chosen.other_videos)


def as_dataset(truth: GroundTruth, dataset: DataSet) -> GroundTruth:
    images = truth.images
    size = frame_names.padded_size(images.names) or dataset.image_size
    if size:
        images = images.with_sizes(np.array(size))
    if not images.ids_declared and dataset.first_image_id != 1:
        images = replace(images, ids=np.arange(len(images)) + dataset.first_image_id)
    protocol = dataset.protocol_of_format.get(truth.format, dataset.protocol)
    return replace(
        truth, images=images, protocol=protocol, dataset=dataset.name, people_labels=dataset.labels
    )
