"""What annotation files leave unsaid about their images: which there are, and their sizes."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from caltech_eval.boxes import Decision, GroundTruth, Images
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File
from caltech_eval.files.input_log import log_picture_folder
from caltech_eval.files.pictures import PICTURES, picture_size
from caltech_eval.files.source import Source, open_file, open_source
from caltech_eval.formats.common.folders import images_of
from caltech_eval.formats.common.format import Reading, used_option
from caltech_eval.formats.common.image_lists import read_image_list
from caltech_eval.formats.registry import FORMATS
from caltech_eval.loading.image_names import NameIndex, count_known, picture_places
from caltech_eval.loading.options import ASKED, Options, asked
from caltech_eval.messages import counted, option

_BESIDE = "it lies with the annotations"


def describe_images(reading: Reading[GroundTruth], source: Source, options: Options) -> GroundTruth:
    truth = reading.boxes
    if reading.pictures:
        truth = _with_sizes(truth, dict(enumerate(reading.pictures)))
    is_read_already = used_option("images") in reading.decisions
    given = open_source(options.images) if options.images and not is_read_already else None
    is_list = given is not None and given.alone and not given.having(*PICTURES, ".seq")
    if given is not None and not is_list:
        log_picture_folder(given.where)
        truth = _with_given_pictures(truth, given).deciding(asked("", "images"))
    elif not truth.images.complete:
        truth = _with_own_pictures(truth, reading.files, source)
    if given is not None and is_list:
        truth = _with_list(truth, given.files[0], ASKED, reading.boxes.images.complete)
    elif given is None and (listing := _own_image_list(reading, source)):
        truth = _with_list(truth, listing, _BESIDE, is_complete=False)
    if options.image_size:
        sizes = np.tile(np.array(options.image_size, dtype=float), (len(truth.images), 1))
        truth = replace(truth, images=replace(truth.images, sizes=sizes))
        truth = truth.deciding(
            asked("images of {:g} by {:g}".format(*options.image_size), "image_size")
        )
    return truth


def _own_image_list(reading: Reading[GroundTruth], source: Source) -> File | None:
    find = FORMATS[reading.boxes.format].image_lists
    found = find(source, reading) if find else []
    if len(found) > 1:
        raise InputError(
            f"{source.where} has several image sets. Name the one to score, as in "
            f"{option('images', found[-1].where)}."
        )
    return found[0] if found else None


def _with_own_pictures(truth: GroundTruth, files: Sequence[File], source: Source) -> GroundTruth:
    find = FORMATS[truth.format].pictures
    if source.alone or find is None:
        return truth
    pictures, place = find(source, files)
    if not pictures:
        return truth
    return _with_pictures(truth, pictures, os.path.normpath(place), _BESIDE)


def _with_given_pictures(truth: GroundTruth, source: Source) -> GroundTruth:
    pictures = source.having(*PICTURES)
    if pictures:
        return _with_pictures(truth, pictures, source.where, ASKED)
    if not source.having(".seq"):
        raise InputError(
            f"{source.where} holds no image files. Give {option('images')} a folder of them, or a "
            "list of names."
        )
    return truth


def _with_pictures(
    truth: GroundTruth, pictures: list[File], where: str, reason: str
) -> GroundTruth:
    """Takes the sizes and, if the ground truth may lack some, the images without objects."""
    names = images_of(pictures).names
    place = picture_places(pictures, truth.images.names)
    if (place == NOT_FOUND).all() and not truth.images.complete:
        if reason != ASKED:
            return truth
        raise InputError(
            f"No image file in {where} is named like the annotated {truth.images.names[0]!r}."
        )
    picture_of = {
        at: file for at, file in zip(place.tolist(), pictures, strict=True) if at != NOT_FOUND
    }
    if truth.images.complete:
        return _with_sizes(truth, picture_of).deciding(
            Decision(f"sizes from {where}", reason, "images")
        )

    empty = {
        name: file for name, file, at in zip(names, pictures, place, strict=True) if at == NOT_FOUND
    }
    by_name = {truth.images.names[at]: file for at, file in picture_of.items()} | empty
    if empty:
        all_names = sorted({*truth.images.names, *empty})
        place_of_name = {name: at for at, name in enumerate(all_names)}
        new_place = np.array([place_of_name[name] for name in truth.images.names])
        sizes = np.full((len(all_names), 2), np.nan)
        sizes[new_place] = truth.images.sizes
        truth = truth.over(Images.named(all_names, sizes), new_place)
    truth = replace(truth, images=replace(truth.images, complete=True))
    picture_of = {
        at: by_name[name] for at, name in enumerate(truth.images.names) if name in by_name
    }
    value = f"sizes and {counted(len(empty), 'image')} without annotations from {where}"
    return _with_sizes(truth, picture_of).deciding(Decision(value, reason, "images"))


def _with_sizes(truth: GroundTruth, picture_of: dict[int, File]) -> GroundTruth:
    sizes = truth.images.sizes.copy()
    for place, file in picture_of.items():
        if np.isnan(sizes[place, 0]):
            sizes[place] = picture_size(file) or np.nan
    return replace(truth, images=replace(truth.images, sizes=sizes))


def _with_list(truth: GroundTruth, file: File, reason: str, is_complete: bool) -> GroundTruth:
    """The same annotations over the listed images, in the list's order."""
    index = NameIndex(truth.images.names)
    wanted, dropped_lines = read_image_list(file, partial(count_known, index=index))
    old_place = index.places(wanted.names)
    is_known = old_place != NOT_FOUND
    if not is_known.any() or (is_complete and not is_known.all()):
        raise InputError(
            f"{file.where} lists {wanted.names[int(np.argmin(is_known))]!r}, but the ground truth "
            f"has names such as {truth.images.names[0]!r}."
        )
    for place in np.flatnonzero(~is_known).tolist():
        if (
            index.candidates(wanted.names[place], any_folder=True)
            and "/" not in wanted.names[place]
        ):
            raise InputError(
                f"{file.where} lists {wanted.names[place]!r}, which several images are called."
            )
    if len(np.unique(old_place[is_known])) < is_known.sum():
        raise InputError(
            f"{file.where} lists an image twice, in different spellings. List it once."
        )

    known = truth.images
    names = [
        known.names[at] if at != NOT_FOUND else name
        for at, name in zip(old_place, wanted.names, strict=True)
    ]
    images = replace(wanted, names=tuple(names))
    images = images.with_sizes(np.where(is_known[:, None], known.sizes[old_place], np.nan))
    if is_known.all() and not wanted.ids_declared and (is_complete or known.ids_declared):
        images = replace(images, ids=known.ids[old_place], ids_declared=known.ids_declared)
    if is_known.all() and known.frames is not None:
        images = replace(images, frames=known.frames.take(old_place))
    new_place = np.full(len(known), NOT_FOUND)
    new_place[old_place[is_known]] = np.flatnonzero(is_known)
    images = replace(images, left_out=known.take(new_place == NOT_FOUND).names)

    value = f"images from {file.where}, {np.count_nonzero(~is_known):,} of them without annotations"
    if images.left_out:
        value += f", and {counted(len(images.left_out), 'other')} left out"
    return truth.over(images, new_place).deciding(Decision(value, reason, "images"), *dropped_lines)


def with_blacklist(truth: GroundTruth, options: Options) -> GroundTruth:
    """ILSVRC's pairs of an image's index and a WordNet id."""
    if not options.blacklist:
        return truth
    file = open_file(options.blacklist)
    image_of_id = dict(zip(map(str, truth.images.ids.tolist()), truth.images.names, strict=True))
    classes = {name: name for name in truth.classes}
    classes |= dict(zip(truth.class_list.codes, truth.classes, strict=False))
    with parsing(
        file.where, "a blacklist of image indices and class codes that the ground truth has"
    ):
        pairs = [line.replace(",", " ").replace(";", " ").split() for line in file.lines()]
        blacklist = frozenset(
            (image_of_id[image], classes[code])
            for image, code in filter(None, pairs)
            if image in image_of_id
        )
    value = counted(len(blacklist), "blacklisted pair")
    return replace(truth, blacklist=blacklist).deciding(asked(value, "blacklist"))
