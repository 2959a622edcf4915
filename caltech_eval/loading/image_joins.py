"""The ways in which the detections' images may be the ground truth's."""

import posixpath
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Decision, Detections, GroundTruth, Ints
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.decisions import BY_FORMAT, DECLARED, asked
from caltech_eval.boxes.images import is_id, video_name
from caltech_eval.errors import InputError
from caltech_eval.formats.common.folders import same_image_error, without_extension
from caltech_eval.formats.common.format import Reading
from caltech_eval.formats.common.frame_names import frame_name, parse_frames, scheme_of
from caltech_eval.loading import unscored
from caltech_eval.loading.frames import locate_frames, refuse_frame_zero
from caltech_eval.loading.image_names import NameIndex, are_compatible, in_other_splits
from caltech_eval.loading.image_numbers import ImageJoin, number_joins
from caltech_eval.loading.options import Options
from caltech_eval.messages import listed, option

_BY_NAME = ("name", "file-name")
_SUGGESTED_FROM = 20_000  # so many names are searched for the nearest


class _ImageNames(NamedTuple):
    own: tuple[str, ...]
    location: str  # the folder that they are below, if they are the names of files
    shown: list[str]  # for messages

    @property
    def whole(self) -> list[str]:
        return [f"{self.location}/{name}" for name in self.own] if self.location else list(self.own)


def image_joins(
    reading: Reading[Detections], truth: GroundTruth, options: Options
) -> list[ImageJoin]:
    """The default comes first."""
    key = reading.images_by
    if key == "row":
        return [_by_row(reading, truth)]
    if key == "frame":
        return [_by_frame(reading, truth, options)]
    if key in ("id", "position"):
        numbers = reading.boxes.images.ids
        return number_joins(numbers, key == "position", truth, options, reading.where)
    if key == "name or id" and options.match_images not in _BY_NAME:
        return _by_name_or_id(reading, truth, options)
    return [_by_name(reading, truth, options)]


def _by_row(reading: Reading[Detections], truth: GroundTruth) -> ImageJoin:
    count = len(reading.boxes.images)
    whole = truth.images.whole
    if count != len(truth.images) and whole is not None and count == len(whole):
        place = NameIndex(truth.images.names).places(whole.names)
        return ImageJoin(place, Decision("images by position among all", BY_FORMAT, ""))
    if count != len(truth.images):
        message = (
            f"{reading.where} has {count:,} images and the ground truth has {len(truth.images):,}. "
            "They are paired by position, so both need the same images in the same order."
        )
        if count < len(truth.images):
            with_boxes = len(np.unique(truth.image))
            message += (
                " MATLAB's training tables, as from objectDetectorTrainingData, drop the images "
                f"without boxes; here {with_boxes:,} have boxes. Run the detector on every image, "
                "or use the table that it was run on as the ground truth."
            )
        raise InputError(message)
    return ImageJoin(np.arange(count), Decision("images by position", BY_FORMAT, ""))


def _by_frame(reading: Reading[Detections], truth: GroundTruth, options: Options) -> ImageJoin:
    found = reading.boxes
    frames = found.images.frames
    assert frames is not None
    if frames.number.min(initial=1) <= 0:
        has_real_box = np.bincount(found.image, found.box[:, 3] > 0, len(frames.video)) > 0
        refuse_frame_zero(frames, has_real_box, options, reading.where)
    located = locate_frames(frames, truth, options, reading.where)
    images = truth.images
    # The kit passes over any other frame, since its annotations list all that are scored.
    if images.complete and not (images.unannotated or images.undecided):
        return ImageJoin(located.place, located.decision)
    strays = {
        at: frame_name(frames.video[at], frames.from_one[at] - 1)
        for at in np.flatnonzero(located.is_unknown & (frames.from_one > 0)).tolist()
    }
    first = unscored.first_undecided(strays, images)
    if first is not None:
        raise InputError(
            f"{reading.where} has detections for frame {frames.number[first]} of "
            f"{video_name(frames.video[first])}, which the ground truth lacks. "
            f"{unscored.unannotated_advice(truth)}"
        )
    return ImageJoin(located.place, located.decision, strays=unscored.unlisted(strays, images))


def _by_name_or_id(
    reading: Reading[Detections], truth: GroundTruth, options: Options
) -> list[ImageJoin]:
    images = reading.boxes.images
    by_number = number_joins(images.ids, False, truth, options, reading.where)
    are_numbers = all(map(is_id, images.names))
    if options.match_images or (are_numbers and options.frame_base is not None):
        return by_number
    try:
        by_name = _by_name(reading, truth, options)
    except InputError as error:
        if are_numbers:
            return by_number
        # Two images may share a name. The ids tell them apart if both files agree on them.
        by_id = by_number[0]
        known_names = [truth.images.names[place] for place in by_id.place.tolist()]
        if by_id.error is None and known_names == list(images.names):
            return [by_id]
        index = NameIndex(truth.images.names)
        if any(index.candidates(name, any_folder=True) for name in images.names):
            raise
        unknown = ImageJoin(np.full(len(images), NOT_FOUND), by_id.decision, error=error)
        return [unknown, *(join._replace(is_default=False) for join in by_number)]

    by_id = by_number[0]
    may_be_ids = are_numbers and truth.images.ids_declared and by_id.error is None
    if may_be_ids and (by_id.place != by_name.place).any():
        choice = option("match_images", "name")
        return [by_id._replace(is_default=False), by_name._replace(is_default=False, choice=choice)]
    if truth.images.ids_declared and by_id.error is None and (by_id.place != by_name.place).any():
        decision = Decision("images by name", "their ids mean other images", "match_images")
        return [by_name._replace(decision=decision)]
    return [by_name]


def _names_of(reading: Reading[Detections]) -> _ImageNames:
    names = reading.boxes.images.names
    if reading.images_by != "file" or not names:
        return _ImageNames(names, "", list(names))
    first = without_extension(reading.files[0].full_name)
    location = first.removesuffix(names[0]).rstrip("/") or "/"
    return _ImageNames(names, location, [file.where for file in reading.files])


def is_named_after_an_image(name: str, truth: GroundTruth) -> bool:
    location, own = posixpath.split(without_extension(name))
    is_frame = truth.images.frames is not None and parse_frames([name]) is not None
    return is_frame or bool(NameIndex(truth.images.names).candidates(own, location))


def _by_name(reading: Reading[Detections], truth: GroundTruth, options: Options) -> ImageJoin:
    names = _names_of(reading)
    scored = truth.images.frames
    frames = parse_frames(names.whole) if scored and scored.base is not None else None
    if frames is not None and (frames.base is not None or options.frame_base is not None):
        place, is_unknown, decision = locate_frames(frames, truth, options, reading.where)
    else:
        index = NameIndex.of(truth.images)
        place = index.places(names.own, names.location, options.match_images == "file-name")
        is_unknown = place == NOT_FOUND
        # A bare frame number is no name: every video has it.
        if frames and scored and (is_unknown.any() or (frames.video != scored.video[place]).any()):
            place, is_unknown, decision = locate_frames(frames, truth, options, reading.where)
        elif options.match_images in _BY_NAME:
            decision = asked("images by name", "match_images")
        else:
            decision = Decision("images by name", DECLARED, "")
    strays = _strays(names, place, is_unknown, truth, reading.where)
    _refuse_twins(names, place)
    return ImageJoin(place, decision, strays=strays)


def _strays(
    names: _ImageNames, place: Ints, is_unknown: Bools, truth: GroundTruth, where: str
) -> unscored.Strays:
    """The images that nobody has annotated. Stops if it is open what becomes of them."""
    images = truth.images
    unknown = np.flatnonzero(is_unknown).tolist()
    if not unknown:
        return {}
    whole = unscored.whole_split(images)
    known = NameIndex(images.names)
    annotated = NameIndex(whole.names if whole else ())
    elsewhere: set[str] = set()
    if unscored.other_splits(images):
        elsewhere = in_other_splits([names.own[at] for at in unknown], images)
    strays = {}
    # One stray name among the names of frames must not get all of them the blame.
    for at in sorted(unknown, key=lambda at: scheme_of(names.own[at]) is not None):
        name = names.own[at]
        if known.candidates(name, names.location):
            raise _unknown_image(names, at, truth, where)
        if name not in elsewhere and not annotated.knows(name, names.location):
            strays[at] = name
    first = unscored.first_undecided(strays, images)
    if first is not None:
        raise _unknown_image(names, first, truth, where)
    none_is_scored = (place == NOT_FOUND).all()
    if none_is_scored and strays:
        raise _unknown_image(names, next(iter(strays)), truth, where)
    if none_is_scored:
        raise unscored.none_left(where)
    return unscored.unlisted(strays, images)


def _refuse_twins(names: _ImageNames, place: Ints) -> None:
    first_of_image: dict[int, int] = {}
    for position, image in enumerate(place.tolist()):
        first = first_of_image.setdefault(image, position)
        if image == NOT_FOUND or first == position:
            continue
        if names.location:
            raise same_image_error(names.shown[first], names.shown[position])
        if not are_compatible(names.own[first], names.own[position]):
            raise InputError(
                f"The detections for {names.own[first]!r} and {names.own[position]!r} fit the "
                "same image of the ground truth. Give the images the same paths in both."
            )


def _unknown_image(names: _ImageNames, position: int, truth: GroundTruth, where: str) -> InputError:
    from difflib import get_close_matches

    name = names.own[position]
    known = truth.images.names
    index = NameIndex(known)
    start = f"{where} has detections for the image {name!r}"
    several = index.candidates(name, names.location)
    if several:
        return InputError(
            f"{start}, which may be {listed((repr(known[place]) for place in several), 3)}. "
            "Give the images the same paths in both."
        )
    if truth.images.whole and NameIndex(truth.images.whole.names).candidates(name, names.location):
        return InputError(
            f"{start}, which is annotated but not on the list of images to score. "
            f"Name the images with {option('images')}, or their split with {option('split')}."
        )
    elsewhere = index.candidates(name, any_folder=True)
    if elsewhere:
        return InputError(
            f"{start}, and the ground truth has {known[elsewhere[0]]!r}, in another folder. "
            f"If the folders mean nothing, give {option('match_images', 'file-name')}."
        )
    (nearest,) = get_close_matches(without_extension(name), known[:_SUGGESTED_FROM], 1, 0)
    start += f", which the ground truth lacks; the nearest name there is {nearest!r}."
    if unscored.first_undecided({position: name}, truth.images) is None:
        advice = f", or check {option('split')}" if truth.split else ""
        return InputError(f"{start} Use the same names in both{advice}.")
    return InputError(f"{start} {unscored.unannotated_advice(truth)}")
