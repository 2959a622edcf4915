"""Which images are scored, and their sizes."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from caltech_eval.boxes import Decision, GroundTruth, Images, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.decisions import ASKED, BESIDE, asked, used_option
from caltech_eval.errors import InputError
from caltech_eval.files.file import File, Path
from caltech_eval.files.input_log import log_picture_folder
from caltech_eval.files.pictures import PICTURES, picture_size
from caltech_eval.files.source import Source, open_source
from caltech_eval.formats.common.folders import files_of_split, images_of
from caltech_eval.formats.common.format import Reading
from caltech_eval.formats.common.frame_names import by_video, parse_frames
from caltech_eval.formats.common.image_lists import read_image_list
from caltech_eval.formats.common.splits import choose_split
from caltech_eval.formats.registry import find_format
from caltech_eval.loading.image_names import NameIndex, count_known, in_other_splits, picture_places
from caltech_eval.loading.options import Options
from caltech_eval.messages import counted, option


def describe_images(reading: Reading[GroundTruth], source: Source, options: Options) -> GroundTruth:
    truth = _with_sizes(reading.boxes, reading.pictures, np.arange(len(reading.pictures)))
    lists_its_images = truth.images.complete
    truth = _changing_images(truth, unannotated=options.unannotated)
    are_empty = options.unannotated == "empty" if options.unannotated else not lists_its_images

    if are_empty and not lists_its_images:
        truth = _with_own_pictures(truth, reading.files, source, options.split)
    if options.split or options.images is None:
        truth = _on_own_list(truth, reading, source, options, are_empty)
    if options.images is not None and used_option("images") not in reading.decisions:
        truth = _on_chosen_images(truth, options.images, options.split, are_empty)
    if options.images is not None or options.split:
        truth = _changing_images(truth, is_chosen=True)

    if options.pictures:
        truth = _with_given_sizes(truth, open_source(options.pictures))
    if options.image_size:
        sizes = np.tile(np.array(options.image_size, dtype=float), (len(truth.images), 1))
        width, height = options.image_size
        truth = _changing_images(truth, sizes=sizes)
        truth = truth.deciding(asked(f"images of {width:g} by {height:g}", "image_size"))
    return truth


def _changing_images(truth: GroundTruth, **changes: Any) -> GroundTruth:
    return replace(truth, images=replace(truth.images, **changes))


# ---- The images to score


def _with_own_pictures(
    truth: GroundTruth, files: Sequence[File], source: Source, split: str | None
) -> GroundTruth:
    """Labelling tools write no file for a picture without objects, but keep it with the others."""
    find = find_format(truth.format).pictures
    pictures, where = find(source, files) if find and not source.alone else ([], "")
    pictures = files_of_split(pictures, split)
    place = picture_places(pictures, truth.images.names)
    if (place == NOT_FOUND).all():
        return truth
    empty = [name for name, at in zip(images_of(pictures).names, place, strict=True) if at < 0]
    truth = _on_images(truth, np.arange(len(truth.images)), empty)
    if empty:  # they have moved the other images
        place = picture_places(pictures, truth.images.names)
    truth = _with_sizes(truth, pictures, place)
    folder = os.path.normpath(where)
    value = f"sizes and {counted(len(empty), 'image')} without annotations from {folder}"
    return truth.deciding(Decision(value, BESIDE, "images"))


def _on_own_list(
    truth: GroundTruth,
    reading: Reading[GroundTruth],
    source: Source,
    options: Options,
    are_empty: bool,
) -> GroundTruth:
    """Such as VOC's image sets."""
    find = find_format(truth.format).image_lists
    lists = {file.stem: file for file in find(source, reading, options.split)} if find else {}
    if not lists:
        return truth
    split = choose_split(lists, options.split, source.where)
    annotated = truth.images.names
    truth = _on_list(truth, lists[split], BESIDE, are_empty)
    kept = set(truth.images.names)
    others = [name for name in annotated if name not in kept]
    in_other_folders = truth.images.of_other_splits or Images.named([])
    truth = _changing_images(truth, of_other_splits=in_other_folders.extended(others))
    return replace(truth, split=split)


def _on_chosen_images(
    truth: GroundTruth, chosen: Path | Sequence[str], split: str | None, are_empty: bool
) -> GroundTruth:
    if not isinstance(chosen, str | os.PathLike):
        wanted = Images.named(list(dict.fromkeys(map(str, chosen))))
        return _on_names(truth, wanted, "your list", ASKED, are_empty)
    source = open_source(chosen)
    if source.alone and not source.having(*PICTURES, ".seq"):
        return _on_list(truth, source.files[0], ASKED, are_empty)
    pictures = _pictures_in(source, "images")
    if not pictures:
        return _on_videos(truth, source)
    pictures = files_of_split(pictures, split) or pictures
    place = picture_places(pictures, truth.images.names)
    further = _further_names(truth, images_of(pictures).names, place, source.where)
    known = np.unique(place[place != NOT_FOUND])
    chosen_truth = _on_images(truth, known, further if are_empty else [])
    place = picture_places(pictures, chosen_truth.images.names)
    chosen_truth = _with_sizes(chosen_truth, pictures, place)
    return _accounted(chosen_truth, truth, further, source.where, ASKED, are_empty)


def _on_videos(truth: GroundTruth, source: Source) -> GroundTruth:
    frames = truth.images.frames or parse_frames(truth.images.names)
    videos = list(by_video(source.having(".seq")))
    if frames is None or not np.isin(frames.video, videos).any():
        raise InputError(f"No video in {source.where} has an image of the ground truth.")
    chosen = _on_images(truth, np.flatnonzero(np.isin(frames.video, videos)), [])
    return _accounted(chosen, truth, [], source.where, ASKED, are_empty=True)


def _on_list(truth: GroundTruth, file: File, reason: str, are_empty: bool) -> GroundTruth:
    index = NameIndex(truth.images.names)
    wanted, dropped_lines = read_image_list(file, partial(count_known, index=index))
    return _on_names(truth, wanted, file.where, reason, are_empty).deciding(*dropped_lines)


def _on_names(
    truth: GroundTruth, wanted: Images, where: str, reason: str, are_empty: bool
) -> GroundTruth:
    """In the list's order, unless the ground truth's ids or frames give an order of their own."""
    known = truth.images
    place = NameIndex.of(known).places(wanted.names)
    further = _further_names(truth, wanted.names, place, where)
    is_known = place != NOT_FOUND
    if len(np.unique(place[is_known])) < is_known.sum():
        raise InputError(f"{where} lists an image twice, in different spellings. List it once.")
    empty = further if are_empty else []
    added = set(empty)
    is_scored = is_known | np.array([name in added for name in wanted.names])
    wanted = wanted.take(is_scored)
    if known.ids_declared and known.complete and not wanted.ids_declared:
        chosen = _on_images(truth, np.sort(place[is_known]), empty)
    else:
        chosen = _in_order_of(truth, wanted, place[is_scored], empty)
    chosen = _with_listed_sizes(chosen, wanted)
    return _accounted(chosen, truth, further, where, reason, are_empty)


def _with_listed_sizes(truth: GroundTruth, wanted: Images) -> GroundTruth:
    """They replace those of the annotations."""
    if np.isnan(wanted.sizes).all():
        return truth
    place = NameIndex(truth.images.names).places(wanted.names)
    is_known = place != NOT_FOUND
    sizes = np.full((len(truth.images), 2), np.nan)
    sizes[place[is_known]] = wanted.sizes[is_known]
    return _changing_images(truth, sizes=np.where(np.isnan(sizes), truth.images.sizes, sizes))


def _in_order_of(
    truth: GroundTruth, wanted: Images, place: Ints, further: list[str]
) -> GroundTruth:
    order = place.copy()
    order[place == NOT_FOUND] = len(truth.images) + np.arange(len(further))
    listed_truth = with_empty_images(truth, further).on_images(order)
    images = replace(listed_truth.images, complete=True, file_order=None)
    keeps_ids = not further and (truth.images.complete or truth.images.ids_declared)
    if wanted.ids_declared or not keeps_ids:
        images = replace(images, ids=wanted.ids, ids_declared=wanted.ids_declared)
    return replace(listed_truth, images=images)


def _on_images(truth: GroundTruth, places: Ints, empty: Sequence[str]) -> GroundTruth:
    """Some of its images, and further ones that are empty."""
    added = len(truth.images) + np.arange(len(empty))
    # They are added first, so that they do not get the ids of images that are left out.
    truth = with_empty_images(truth, empty).on_images(np.r_[places, added])
    if empty and truth.images.ids_declared:
        truth = _changing_images(truth, without_id=tuple(empty))
    elif empty:
        names = truth.images.names
        by_name = sorted(range(len(names)), key=names.__getitem__)
        truth = truth.on_images(np.array(by_name))
        truth = _changing_images(truth, ids=Images.named(truth.images.names).ids)
    return _changing_images(truth, complete=True)


def with_empty_images(truth: GroundTruth, names: Sequence[str]) -> GroundTruth:
    """They come last."""
    if not names:
        return truth
    images = truth.images.extended(names)
    if truth.images.frames is not None and (frames := parse_frames(images.names)):
        images = replace(images, frames=frames._replace(base=truth.images.frames.base))
    return replace(truth, images=images)


def _further_names(truth: GroundTruth, names: Sequence[str], place: Ints, where: str) -> list[str]:
    """Those that the ground truth lacks, and its other splits too."""
    further = unknown_names(truth, names, place, where)
    elsewhere = in_other_splits(further, truth.images)
    return [name for name in further if name not in elsewhere]


def unknown_names(truth: GroundTruth, names: Sequence[str], place: Ints, where: str) -> list[str]:
    """Those that the ground truth lacks."""
    further = [name for name, at in zip(names, place.tolist(), strict=True) if at == NOT_FOUND]
    if not names:
        raise InputError(f"{option('images')} names no image.")
    index = NameIndex(truth.images.names)
    for name in further:
        if "/" not in name and index.candidates(name, any_folder=True):
            raise InputError(f"{where} has {name!r}, which several images are called.")
    if len(further) == len(names):
        raise InputError(
            f"{where} has {names[0]!r}, but the ground truth has names such as "
            f"{truth.images.names[0]!r}."
        )
    return further


def _accounted(
    chosen: GroundTruth,
    whole: GroundTruth,
    further: list[str],
    where: str,
    reason: str,
    are_empty: bool,
) -> GroundTruth:
    """Says what was added and left out, and keeps what is needed to join the detections."""
    added = len(further) if are_empty else 0
    left_out = len(whole.images) + added - len(chosen.images)
    images = chosen.images
    parts = [f"images from {where}"]
    if further:
        treatment = "empty" if are_empty else "not scored"
        parts.append(f"{len(further):,} of them without annotations, so {treatment}")
    if further and not are_empty and images.unannotated is None:
        images = replace(images, undecided=tuple(further))
    if left_out:
        boxes = counted(len(whole) - len(chosen), "box", "boxes")
        parts.append(f"{counted(left_out, 'other image')} with {boxes} left out")
        images = replace(images, whole=whole.images.whole or whole.images)
    return replace(chosen, images=images).deciding(Decision(", ".join(parts), reason, "images"))


# ---- Their sizes


def _pictures_in(source: Source, name: str) -> list[File]:
    """Empty if it holds only videos."""
    log_picture_folder(source.where)
    if not source.having(*PICTURES, ".seq"):
        raise InputError(f"{option(name)}: {source.where} holds no image files or .seq videos.")
    return source.having(*PICTURES)


def _with_given_sizes(truth: GroundTruth, source: Source) -> GroundTruth:
    pictures = _pictures_in(source, "pictures")
    place = picture_places(pictures, truth.images.names)
    if pictures and (place == NOT_FOUND).all():
        example = truth.images.names[0]
        raise InputError(
            f"No image file in {source.where} is named like the annotated {example!r}."
        )
    return _with_sizes(truth, pictures, place).deciding(
        asked(f"pictures from {source.where}", "pictures")
    )


def _with_sizes(truth: GroundTruth, pictures: Sequence[File], place: Ints) -> GroundTruth:
    """`place` has the image of each picture. Only sizes that are unknown are read."""
    if not pictures:
        return truth
    sizes = truth.images.sizes.copy()
    for at, file in zip(place.tolist(), pictures, strict=True):
        if at != NOT_FOUND and np.isnan(sizes[at, 0]):
            sizes[at] = picture_size(file) or np.nan
    return _changing_images(truth, sizes=sizes)
