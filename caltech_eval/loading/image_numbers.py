"""Which image a number means: an id, the number in an image's name, or a position."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Decision, GroundTruth, Images, Ints
from caltech_eval.boxes.arrays import NOT_FOUND, look_up
from caltech_eval.boxes.decisions import ASKED, BY_FORMAT
from caltech_eval.boxes.images import is_id, natural_key
from caltech_eval.errors import FrameShiftError, InputError
from caltech_eval.formats.common.folders import without_extension
from caltech_eval.loading.options import Options
from caltech_eval.loading.unscored import (
    Strays,
    first_undecided,
    none_left,
    other_splits,
    unannotated_advice,
    unknown_ids,
    unlisted,
    whole_split,
)
from caltech_eval.messages import listed, option

_NO_NUMBER = np.iinfo(np.int64).min
_ORDERS = {
    "position": "images numbered from {}",
    "natural": "images numbered from {}, with img2 before img10",
    "file-order": "images numbered from {}, in the order of the ground truth's file",
}


class ImageJoin(NamedTuple):
    place: Ints  # for each image of the file, its place in the ground truth or NOT_FOUND
    decision: Decision
    is_default: bool = True
    choice: str = ""  # the options that ask for this way
    error: InputError | None = None  # why it cannot be right, should it fit best
    strays: Mapping[int, str] = {}  # those that `unannotated` is for
    is_by_position: bool = False
    is_by_id: bool = False


class _ImageNumbering(NamedTuple):
    """A number for each image of the ground truth."""

    numbers: Ints
    description: str
    way: str
    base: int | None = None
    of_whole: Ints | None = None  # the numbers of all the annotated images, if some are not scored


def _numbered(images: Images) -> list[tuple[int, int]]:
    """The number and the place of each image whose name is a number."""
    stems = (without_extension(name).rpartition("/")[2] for name in images.names)
    return [(int(stem), place) for place, stem in enumerate(stems) if is_id(stem)]


def _refuse_shared_names(numbers: Ints, images: Images, where: str) -> None:
    """Numbers that are all names of images are no positions, even if those names are ambiguous."""
    uses = Counter(number for number, _ in _numbered(images))
    shared = [number for number in numbers.tolist() if uses[number] > 1]
    if shared and all(number in uses for number in numbers.tolist()):
        names = [images.names[place] for number, place in _numbered(images) if number == shared[0]]
        raise InputError(
            f"{where} has detections for the image {shared[0]}, which may be {listed(names, 3)}. "
            "Write each image's folder too or, if the numbers are places in the list of images, "
            f"give {option('match_images', 'position')}."
        )


def name_numbers(images: Images) -> dict[int, int]:
    """The place of each image whose name is a number that no other's is."""
    numbered = _numbered(images)
    uses = Counter(number for number, _ in numbered)
    return {number: place for number, place in numbered if uses[number] == 1}


def _by_name(images: Images) -> _ImageNumbering:
    numbers = np.full(len(images), _NO_NUMBER)
    places = name_numbers(images)
    numbers[list(places.values())] = list(places)
    return _ImageNumbering(numbers, "images by the number in their name", "name")


def _by_id(images: Images) -> _ImageNumbering:
    numbers = images.ids
    if images.without_id:  # theirs are made up, so no detector can mean them
        numbers = np.where(np.isin(images.names, images.without_id), _NO_NUMBER, numbers)
    return _ImageNumbering(numbers, "images by id", "id")


def _by_position(images: Images, order: str, base: int) -> _ImageNumbering:
    position = np.arange(len(images))
    if order == "natural":
        keys = [natural_key(name) for name in images.names]
        position = np.argsort(sorted(range(len(images)), key=keys.__getitem__))
    elif order == "file-order" and images.file_order is not None:
        position = np.argsort(np.argsort(images.file_order))
    return _ImageNumbering(position + base, _ORDERS[order].format(base), order, base)


def _asked_numbering(images: Images, options: Options) -> _ImageNumbering:
    if options.match_images in ("name", "file-name"):
        return _by_name(images)
    if options.match_images == "id":
        return _by_id(images)
    base = 1 if options.frame_base is None else options.frame_base
    return _by_position(images, options.match_images or "position", base)


def _numberings(images: Images, are_positions: bool) -> list[_ImageNumbering]:
    """The documented way comes first."""
    has_fixed_order = images.ids_declared or images.frames is not None
    if are_positions:
        orders = ["position", "file-order"] if has_fixed_order else list(_ORDERS)
        return [_by_position(images, order, 1) for order in orders]
    if has_fixed_order:
        return [_by_id(images)]
    positions = [_by_position(images, order, base) for base in (1, 0) for order in _ORDERS]
    by_name = _by_name(images)
    if (by_name.numbers != _NO_NUMBER).all():
        return [by_name, *positions]
    return [*positions, by_name]


def number_joins(
    numbers: Ints, are_positions: bool, truth: GroundTruth, options: Options, where: str
) -> list[ImageJoin]:
    """The ways to read the numbers. Only the first may have an error."""
    is_asked = options.match_images is not None or options.frame_base is not None

    def numberings_of(images: Images) -> list[_ImageNumbering]:
        return (
            [_asked_numbering(images, options)] if is_asked else _numberings(images, are_positions)
        )

    numberings = numberings_of(truth.images)
    if len(numberings) > 1 and not are_positions:
        _refuse_shared_names(numbers, truth.images, where)
    whole = whole_split(truth.images)
    if whole:
        # The detector may have run on the chosen images, or on all, and have numbered those.
        of_whole = [_among(numbering, whole, truth.images) for numbering in numberings_of(whole)]
        is_on_chosen = np.isin(numbers, numberings[0].numbers).all()
        numberings = [*numberings, *of_whole] if is_on_chosen else [*of_whole, *numberings]
    joins: list[ImageJoin] = []
    for numbering in numberings:
        place = look_up(numbers, numbering.numbers)
        is_unknown = (place == NOT_FOUND) & ~np.isin(numbers, _left_out(numbering, truth.images))
        strays = {at: str(numbers[at]) for at in np.flatnonzero(is_unknown).tolist()}
        error = _stray_error(strays, numbering, not joins, truth, where) if strays else None
        if error is None and len(numbers) and (place == NOT_FOUND).all():
            error = none_left(where)
        if joins and (error is not None or any((place == join.place).all() for join in joins)):
            continue
        choice = option("match_images", numbering.way)
        if numbering.base == 0:
            choice += f" {option('frame_base', 0)}"
        used_option = "match_images" if options.frame_base is None else "frame_base"
        decision = Decision(numbering.description, ASKED if is_asked else BY_FORMAT, used_option)
        joins.append(
            ImageJoin(
                place,
                decision,
                is_default=not joins,
                choice=choice,
                error=error,
                strays=unlisted(strays, truth.images),
                is_by_position=numbering.base is not None,
                is_by_id=numbering.way == "id",
            )
        )
    return joins


def _left_out(numbering: _ImageNumbering, images: Images) -> Sequence[int] | Ints:
    """The numbers of the images that are annotated and not scored."""
    if numbering.of_whole is not None:
        return numbering.of_whole
    others = other_splits(images)
    if others is None:
        return []
    numbers: list[int] = []
    if numbering.way == "name":
        numbers = [number for number, _ in _numbered(others)]
    elif numbering.way == "id" and others.ids_declared:
        numbers = others.ids.tolist()
    # If each split numbers its images anew, a number tells nothing.
    return [] if np.isin(numbers, numbering.numbers).any() else numbers


def _stray_error(
    strays: Strays, numbering: _ImageNumbering, is_default: bool, truth: GroundTruth, where: str
) -> InputError | None:
    """None if the number is a further image, and the user has said what becomes of those."""
    images = truth.images
    undecided = first_undecided(strays, images)
    stray = int(strays[next(iter(strays)) if undecided is None else undecided])
    error = _unknown_number(stray, numbering, truth, where)
    # A position beyond the last image, or an id that is one off, is no further image.
    may_be_further = numbering.base is None and not isinstance(error, FrameShiftError)
    if not (is_default and may_be_further) or undecided is not None:
        return error
    if (images.without_id or images.undecided) and numbering.way == "id":
        return unknown_ids(f"{where} has detections for the image id {stray}")
    return None


def _among(numbering: _ImageNumbering, whole: Images, chosen: Images) -> _ImageNumbering:
    """A numbering of all the annotated images, for the chosen ones."""
    number_of = dict(zip(whole.names, numbering.numbers.tolist(), strict=True))
    numbers = np.array([number_of.get(name, _NO_NUMBER) for name in chosen.names])
    has_own_ids = numbering.way == "id" and chosen.ids_declared
    if has_own_ids or numbering.way == "name":  # then the empty images have their numbers too
        own = (_by_id(chosen) if has_own_ids else _by_name(chosen)).numbers
        is_added = (numbers == _NO_NUMBER) & ~np.isin(own, numbering.numbers)
        numbers = np.where(is_added, own, numbers)
    description = numbering.description + (" among all" if numbering.base is not None else "")
    return numbering._replace(numbers=numbers, description=description, of_whole=numbering.numbers)


def _unknown_number(
    stray: int, numbering: _ImageNumbering, truth: GroundTruth, where: str
) -> InputError:
    known = numbering.numbers
    names = truth.images.names
    if numbering.of_whole is not None and truth.images.whole is not None:
        known = numbering.of_whole
        names = truth.images.whole.names
    start = f"{where} has detections for the image id {stray}"
    if (known == _NO_NUMBER).all():
        return InputError(f"{start}, but no image of the ground truth has a number for a name.")
    first = int(np.argmin(np.where(known == _NO_NUMBER, known.max(), known)))
    last = int(known.argmax())
    start += (
        f", but the ground truth's ids run from {known[first]} ({names[first]!r}) "
        f"to {known[last]} ({names[last]!r})."
    )
    base = 1 if stray > known[last] else 0  # what the detector would count from
    is_one_off = stray in (known[first] - 1, known[last] + 1)
    truth_has_other_base = known[first] == 1 - base
    if is_one_off and truth_has_other_base:
        return FrameShiftError(
            f"{start} If it counts from {base}, give {option('frame_base', base)}."
        )
    if numbering.way != "name" and stray in name_numbers(truth.images):
        return InputError(
            f"{start} If it is the number in a file's name, give {option('match_images', 'name')}."
        )
    if numbering.base is None:
        return InputError(
            f"{start} Check that the two belong together. {unannotated_advice(truth)}"
        )
    if not truth.images.complete:
        return InputError(f"{start} List every image, empty ones too, with {option('images')}.")
    return InputError(f"{start} Check that the two belong together.")
