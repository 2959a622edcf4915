"""Which benchmark a ground truth is, and so which protocol is its own.

A benchmark is recognised by its own format, or by its whole naming scheme together with its
image size. One key or a short name that looks alike is not enough.
"""

import re
from dataclasses import replace

import numpy as np

from caltech_eval.benchmarks.registry import DATASETS
from caltech_eval.boxes import Decision, Frames, GroundTruth, Images
from caltech_eval.boxes.decisions import asked
from caltech_eval.errors import InputError
from caltech_eval.formats.common import frame_names
from caltech_eval.formats.common.folders import same_image_error, without_extension
from caltech_eval.formats.common.format import Reading
from caltech_eval.formats.registry import find_format
from caltech_eval.loading.options import Options
from caltech_eval.loading.videos import as_dataset, select_videos, with_videos
from caltech_eval.messages import option
from caltech_eval.scoring.benchmark import DataSet


def in_frame_order(reading: Reading[GroundTruth]) -> GroundTruth:
    """Files and rows that are named after video frames come in the order of those frames."""
    truth = reading.boxes
    names = list(truth.images.names)
    is_per_image = reading.images_by == "file"
    if not is_per_image and (truth.images.file_order is None or truth.images.complete):
        return truth
    frames = frame_names.parse_frames(names)
    if frames is None and is_per_image:  # the folders above may name the set and the video
        paths = [file.full_name for file in reading.files]
        frames = frame_names.parse_frames(paths)
        names = [without_extension(path[path.lower().rfind("set") :]) for path in paths]
    if frames is None:
        return truth
    order = np.lexsort([frames.number, frames.video])
    in_order = frames.take(order)
    repeats = (np.diff(in_order.video) == 0) & (np.diff(in_order.number) == 0)
    if is_per_image and repeats.any():
        first = int(np.argmax(repeats))
        raise same_image_error(*(reading.files[at].where for at in order[first : first + 2]))
    truth = replace(truth, images=replace(truth.images, names=tuple(names))).on_images(order)
    if truth.images.ids_declared:
        return truth
    return replace(truth, images=replace(truth.images, ids=np.arange(len(order)) + 1))


def with_frames(truth: GroundTruth, options: Options) -> GroundTruth:
    """Marks the images as video frames, if they are named as such."""
    names = truth.images.names
    frames = frame_names.parse_frames(names)
    if frames is None:
        return truth
    is_asked = bool(options.dataset or options.step or options.frame_base is not None)
    scheme = frame_names.scheme_of(names[0])
    if (
        scheme
        and scheme.is_ordinary
        and not is_asked
        and not _dataset_of_frames(frames, truth.images, sampled=True)
    ):
        return truth  # img00000001 is an ordinary name
    if options.frame_base is not None:
        frames = frames._replace(base=options.frame_base)
        truth = truth.deciding(asked(f"frames from {options.frame_base}", "frame_base"))
    elif frames.base is None:
        frames, truth = _with_first_frame(frames, truth)
    return replace(truth, images=replace(truth.images, frames=frames))


def _with_first_frame(frames: Frames, truth: GroundTruth) -> tuple[Frames, GroundTruth]:
    if frames.number.min() == 0:
        decision = Decision("frames from 0", "there is a frame 0", "frame_base")
        return frames._replace(base=0), truth.deciding(decision)
    steps = {dataset.step for dataset in DATASETS.values() if dataset.step > 1}
    for base in (0, 1):
        if any(frames._replace(base=base).step % step == 0 for step in steps):
            reason = "only that makes them all scored frames"
            decision = Decision(f"frames from {base}", reason, "frame_base")
            return frames._replace(base=base), truth.deciding(decision)
    return frames, truth


def _has_own_names(images: Images, pattern: re.Pattern[str], dataset: DataSet) -> bool:
    has_names = len(images) > 0 and all(map(pattern.search, images.names))
    return has_names and _has_size(images, dataset, tolerance=1)


def _has_size(images: Images, dataset: DataSet, tolerance: int = 0) -> bool:
    known = images.sizes[~np.isnan(images.sizes[:, 0])]
    size = frame_names.padded_size(images.names) or dataset.image_size
    return size is not None and bool((np.abs(known - size) <= tolerance).all())


def _dataset_of_frames(frames: Frames, images: Images, sampled: bool = False) -> DataSet | None:
    """`sampled` asks for a data set that scores every one of these frames."""
    videos = set(frames.video.tolist())
    same_size = [one for one in DATASETS.values() if one.videos and _has_size(images, one)]
    fitting = [one for one in same_size if videos <= set(one.videos)]
    with_step = [one for one in fitting if frames.step % one.step == 0]
    if with_step or sampled:
        return next(iter(with_step), None)
    # Training sets and other frame steps are still a benchmark's, if the size is stated.
    has_sizes = not np.isnan(images.sizes).all()
    return next(iter(fitting or (same_size if has_sizes else [])), None)


def _recognise(reading: Reading[GroundTruth], truth: GroundTruth) -> tuple[DataSet, str] | None:
    for dataset in DATASETS.values():
        if truth.format in dataset.own_formats:
            return dataset, "this is its format"
        if dataset.own_names and _has_own_names(truth.images, dataset.own_names, dataset):
            return dataset, "the images have its names"
        if dataset.json_keys and dataset.json_keys <= reading.keys:
            return dataset, "the file has all its keys"
        if (
            dataset.classes
            and dataset.classes == set(truth.classes)
            and _has_size(truth.images, dataset)
        ):
            return dataset, "the file has its classes and its image size"
    images = truth.images
    has_names_and_size = "the images have its names and its size"
    if images.frames is not None:
        of_frames = _dataset_of_frames(images.frames, images)
        return (of_frames, has_names_and_size) if of_frames else None
    for dataset in DATASETS.values():
        has_names = dataset.image_names and all(map(dataset.image_names.search, images.names))
        if has_names and truth.visibility is not None and _has_size(images, dataset):
            return dataset, has_names_and_size
    return None


def with_benchmark(
    reading: Reading[GroundTruth], truth: GroundTruth, options: Options
) -> GroundTruth:
    """The ground truth with its data set, if it is a benchmark's, and its usual protocol."""
    truth = with_frames(_with_names_of_rows(reading, truth), options)
    recognised = _recognise(reading, truth)
    frames = truth.images.frames
    if options.dataset or options.step or _has_every_frame(truth.images, recognised):
        if frames is None:
            raise InputError(
                f"{option('dataset')} and {option('step')} need video frames, and the images of "
                f"{reading.where} are not named as such."
            )
        usual = recognised[0].name if recognised else ""
        chosen = select_videos(set(frames.video.tolist()), options, reading.where, usual)
        is_scored = np.isin(frames.video, chosen.videos) & (frames.from_one % chosen.step == 0)
        return with_videos(as_dataset(truth, chosen.dataset).on_images(is_scored), chosen, options)
    if recognised is None:
        return _with_protocol_of_format(truth)

    dataset, reason = recognised
    truth = as_dataset(truth, dataset).deciding(Decision(dataset.name, reason, "protocol"))
    full_count = sum(dataset.scored_frames.values())
    if frames is not None and full_count and len(truth.images) != full_count:
        return truth.with_caveat(
            f"This is not the full benchmark: it has {len(truth.images):,} images, "
            f"and {dataset.name} has {full_count:,}."
        )
    if frames is not None and frames.step % dataset.step:
        return truth.with_caveat(
            f"Every annotated frame is scored, but {dataset.name} scores one in {dataset.step}. "
            f"For the benchmark's score, give {option('step', dataset.step)}."
        )
    if frames is not None and full_count:
        return replace(truth, images=replace(truth.images, complete=True))
    return truth


def _has_every_frame(images: Images, recognised: tuple[DataSet, str] | None) -> bool:
    """Such annotations are scored on the benchmark's frames, as those in its own format are."""
    frames = images.frames
    if frames is None or recognised is None or images.is_chosen:
        return False
    dataset, _ = recognised
    is_within = np.isin(frames.video, dataset.videos).all()
    are_mostly_consecutive = 2 * np.count_nonzero(np.diff(frames.number) == 1) > len(images)
    return bool(
        is_within and are_mostly_consecutive and (frames.from_one % dataset.step == 0).any()
    )


def _with_names_of_rows(reading: Reading[GroundTruth], truth: GroundTruth) -> GroundTruth:
    """The kit's caches list their images without naming them."""
    for dataset in DATASETS.values():
        if truth.format in dataset.own_formats and reading.images_by == "row":
            counts = {video: count * dataset.step for video, count in dataset.scored_frames.items()}
            images = frame_names.frame_images(counts, dataset.step)
            if len(images) == len(truth.images):
                return replace(truth, images=images)
    return truth


def _with_protocol_of_format(truth: GroundTruth) -> GroundTruth:
    format = find_format(truth.format)
    if format.why_no_protocol:
        return replace(truth, why_no_protocol=format.why_no_protocol)
    protocol = format.protocol(truth) if callable(format.protocol) else format.protocol
    return replace(truth, protocol=protocol)
