"""The classes of a ground truth: its own names or numbers, and any list that names them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import ClassList, Decision, GroundTruth, encode
from caltech_eval.boxes.class_names import ClassIndex, refuse_two_spellings
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.boxes.decisions import BESIDE, asked
from caltech_eval.boxes.images import is_id
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats.common.class_lists import own_class_file, read_class_list
from caltech_eval.formats.common.format import Reading
from caltech_eval.formats.registry import find_format
from caltech_eval.loading.options import Options
from caltech_eval.messages import listed, option

_SORTED_DIGITS = 20


def name_truth_classes(
    reading: Reading[GroundTruth], source: Source, options: Options
) -> GroundTruth:
    truth = reading.boxes
    own = truth.class_list
    if reading.classes_by == "name":
        if not own.declared:
            _refuse_two_spellings(own.names, options, source.where)
        return truth
    listing, decision = _listing(reading, source, options)
    truth = with_class_list(truth, listing, options, source.where)
    if listing is None:
        return truth
    unlisted = truth.classes[len(listing) :]
    if unlisted and reading.listed_classes_only:
        truth = truth.of_classes(range(len(listing)))
        truth = truth.with_caveat(f"Not in the class list, so not scored: {listed(unlisted)}.")
    return truth.deciding(decision, *listing.decisions)


def with_class_list(
    truth: GroundTruth, listing: ClassList | None, options: Options, where: str
) -> GroundTruth:
    """Over the listed classes, followed by any others in alphabetical order."""
    own = truth.class_list
    if listing is None or own.names == (NO_CLASS,):
        return truth if own.numbering != "none" else _sorted_classes(truth, options, where)
    places = _places_in_list(own, listing, where)
    unlisted = [name for name, place in zip(own.names, places, strict=True) if place is None]
    unlisted.sort(key=_order)
    _refuse_two_spellings(unlisted, options, where)
    place_of_unlisted = {name: place for place, name in enumerate(unlisted, len(listing))}
    new_place = [
        place_of_unlisted[name] if place is None else place
        for name, place in zip(own.names, places, strict=True)
    ]
    return truth.relabelled(listing.extended(unlisted), np.array(new_place, dtype=np.int64))


def _listing(
    reading: Reading[GroundTruth], source: Source, options: Options
) -> tuple[ClassList | None, Decision]:
    yours = asked("classes from your list", "classes")
    if reading.boxes.classes == (NO_CLASS,):
        return None, yours
    if options.classes is not None:
        return read_class_list(options.classes), yours
    shared = None if options.shared_classes is None else read_class_list(options.shared_classes)
    file = reading.class_file or own_class_file(
        source, find_format(reading.boxes.format).class_list_levels
    )
    if file is None:
        return shared, yours
    own = read_class_list(file)
    if shared is not None and shared.numbering == "index" and shared.names != own.names:
        raise InputError(
            f"{file.where} differs from the list of {option('classes')}. "
            f"Name the ground truth's list with {option('classes', of_truth=True)}."
        )
    return own, Decision(f"classes from {file.where}", BESIDE, "classes")


def _places_in_list(own: ClassList, listing: ClassList, where: str) -> list[int | None]:
    """Each class's place in the list, or None for a name that is not there."""
    index = ClassIndex(listing, where)
    digits_are_names = own.numbering == "none" and _digits_are_names(own, listing, where)

    places: list[int | None] = []
    for name, number in zip(own.names, own.ids, strict=True):
        if number is None and is_id(name) and not digits_are_names:
            number = int(name)
        if number is not None and number not in listing.place_of_id:
            raise InputError(
                f"{where} uses the class number {number}, but the class list has only "
                f"{listed(listing.place_of_id, 3)}. Give each number with its name."
            )
        places.append(index.place(name) if number is None else listing.place_of_id[number])
    return places


def _digits_are_names(own: ClassList, listing: ClassList, where: str) -> bool:
    digits = [name for name in own.names if is_id(name)]
    if not digits or not set(digits) <= set(listing.names):
        return False
    if any(not is_id(name) for name in own.names):
        return True
    places = [listing.place_of_id.get(int(name)) for name in digits]
    if None not in places and [listing.names[at or 0] for at in places] != digits:
        raise InputError(
            f"The class numbers of {where} ({listed(digits)}) may be names in the class list, or "
            "places in it. Leave the list out: the numbers need no names."
        )
    return True


def _order(name: str) -> str:
    """Alphabetical, with numbers by their value."""
    return name.rjust(_SORTED_DIGITS) if name.isdecimal() else name


def _sorted_classes(truth: GroundTruth, options: Options, where: str) -> GroundTruth:
    names = truth.class_list.names
    _refuse_two_spellings(names, options, where)
    new_place, in_order = encode(names, sorted(names, key=_order))
    class_list = ClassList.named(in_order)
    numbers = [int(name) for name in in_order if is_id(name)]
    if len(set(numbers)) == len(in_order):
        class_list = replace(class_list, ids=tuple(numbers), numbering="id")
    return truth.relabelled(class_list, new_place)


def _refuse_two_spellings(names: Sequence[str], options: Options, where: str) -> None:
    if not options.exact_names:
        refuse_two_spellings(names, where)
