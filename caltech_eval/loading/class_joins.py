"""Which of the ground truth's classes each class of the detections is.

A class is its id or index wherever both files have one. Names join them only where they do not.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, ClassList, Decision, Detections, GroundTruth, Ints, encode
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.class_names import ClassIndex
from caltech_eval.boxes.classes import NO_CLASS, is_unnamed
from caltech_eval.boxes.decisions import ASKED, BY_FORMAT
from caltech_eval.boxes.images import is_id
from caltech_eval.errors import InputError
from caltech_eval.formats.common.format import ClassKey, Reading
from caltech_eval.loading.best_reading import Sample, best_fitting, is_beyond_chance
from caltech_eval.loading.options import Options
from caltech_eval.messages import counted, listed, option

_ONLY_ONE = "no other numbering fits the classes"
_FEWEST_TO_RENAME = 3  # matched boxes
# COCO numbers its 80 classes from 1 to 90, with these gaps.
_UNUSED_COCO_IDS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
_COCO_IDS = [number for number in range(1, 91) if number not in _UNUSED_COCO_IDS]
_PLACE_OF_COCO_ID = {number: place for place, number in enumerate(_COCO_IDS)}

DESCRIPTIONS = {
    "name": "class numbers as names",
    "id": "classes by id",
    "id-1": "class numbers as the ids less 1",
    "from-0": "classes counted from 0",
    "from-1": "classes counted from 1",
    "coco91": "classes by COCO's ids from 1 to 90",
}


class ClassNumbering(NamedTuple):
    way: str
    titles: list[str]  # for each of the detector's classes
    strays: list[int]  # the numbers that mean no class


class Numbers:
    """A detector's class numbers, and the list that they refer to."""

    def __init__(
        self,
        numbers: Sequence[int],
        listing: ClassList | None,
        truth: GroundTruth,
        index: ClassIndex,
    ) -> None:
        self.numbers = numbers
        self.has_listing = listing is not None
        self.target = listing or truth.class_list
        self._truth = truth.class_list
        self._index = index
        self._known_titles = set(self._truth.titles)
        self._is_truths_list = self.target.names == self._truth.names
        # Without a list, the numbers that the ground truth happens to use say nothing of others.
        self._is_open_ended = not self.target.declared

    def own_way(self) -> str:
        """The numbering of the list itself."""
        return "from-0" if self.target.numbering == "index" else "id"

    def possible_ways(self, key: ClassKey) -> list[str]:
        """The likeliest first. Only the documented ways for this kind of file are included."""
        if self.target.numbering == "none":
            return ["name"] if key == "name or number" else []
        if self.target.numbering == "index":
            ways = ["from-1", "from-0"] if key == "id" else ["from-0", "from-1"]
            if len(self.target) == len(_COCO_IDS) or self._is_open_ended:
                ways.append("coco91")
            if not self._is_truths_list and self._truth.numbering == "id":
                ways.append("id")
        elif self._is_open_ended:
            ways = ["id", "from-1", "id-1"]
        elif key == "index":
            ways = ["from-0", "id", "id-1"]
        else:
            ways = ["id", "from-0", "from-1", "id-1"]
        return [*ways, "name"] if key == "name or number" else ways

    def read(self, way: str) -> ClassNumbering:
        titles = []
        strays = []
        for number in self.numbers:
            title = self._title(way, number)
            if title is None:
                strays.append(number)
                title = self._unknown(number)
            titles.append(title)
        return ClassNumbering(way, titles, strays)

    def _title(self, way: str, number: int) -> str | None:
        if way == "name":
            title = self._index.title(str(number))
            return title if title in self._known_titles else None
        if way == "id" and self.target.numbering == "index":
            place = self._truth.place_of_id.get(number)
            return None if place is None else self._truth.titles[place]

        shifted = {
            "from-1": number - 1,
            "id-1": number + 1,
            "coco91": _PLACE_OF_COCO_ID.get(number, -1),
        }
        wanted = shifted.get(way, number)
        place = self.target.place_of_id.get(wanted)
        if way in ("from-0", "from-1", "coco91") and not self._is_open_ended:
            place = wanted if 0 <= wanted < len(self.target) else None
        if place is None:
            return self._unknown(wanted) if self._is_open_ended and wanted >= 0 else None
        if self._is_truths_list:
            return self._truth.titles[place]
        return self._index.title(self.target.names[place], self.target.ids[place])

    def _unknown(self, number: int) -> str:
        """A name for a class that only the detector has. It must not be a known class's."""
        return f"id {number}" if str(number) in self._known_titles else str(number)


def join_classes(
    reading: Reading[Detections], listing: ClassList | None, truth: GroundTruth, options: Options
) -> Detections:
    """The detections with their classes named as in the ground truth.

    Classes that cannot be joined stay as they are, because a pedestrian protocol may not need
    them. `unjoined_classes` then holds the error for the protocols that do.
    """
    found = reading.boxes
    key = reading.classes_by
    own = found.class_list
    if not len(own) or own.names == (NO_CLASS,):
        return found
    index = ClassIndex.of(truth, reading.where, options.exact_names)
    if key in ("index", "id") or (key == "name or number" and _are_numbers(own.names, truth)):
        numbers = Numbers([int(name) for name in own.names], listing, truth, index)
        return _by_number(reading, numbers, truth, options)

    titles = [
        index.title(_listed_name(name, listing, key), class_id)
        for name, class_id in zip(own.names, own.ids, strict=True)
    ]
    truth_has_no_names = truth.used_classes and all(map(is_unnamed, truth.used_classes))
    both_have_numbers = all(map(is_id, [*titles, *truth.classes]))
    if truth_has_no_names and set(truth.classes).isdisjoint(titles) and not both_have_numbers:
        return _lone_or_unjoined(retitled(found, titles), truth, reading.where)
    return retitled(found, titles)


def _are_numbers(names: Sequence[str], truth: GroundTruth) -> bool:
    """A name like "007" is no number if the ground truth has it, or if "7" is another class."""
    if not all(map(is_id, names)):
        return False
    padded = {name for name in names if name != str(int(name))}
    are_distinct = len(set(map(int, names))) == len(names)
    return are_distinct and padded.isdisjoint(truth.classes)


def _listed_name(name: str, listing: ClassList | None, key: ClassKey) -> str:
    """The name behind a code, such as Open Images' /m/01g317."""
    if listing is None or key == "name":
        return name
    place = listing.place_of_code.get(name)
    if place is None and is_id(name) and name not in listing.names:
        place = listing.place_of_id.get(int(name))
    if place is None:
        return name
    return listing.titles[place]


def retitled(found: Detections, titles: Sequence[str], *decisions: Decision) -> Detections:
    new_place, distinct = encode(titles)
    ids = dict(zip(titles, found.class_list.ids, strict=True))
    class_list = ClassList(distinct, tuple(ids[title] for title in distinct))
    return found.relabelled(class_list, new_place).deciding(*decisions)


def _by_number(
    reading: Reading[Detections], numbers: Numbers, truth: GroundTruth, options: Options
) -> Detections:
    found = reading.boxes
    key = reading.classes_by
    where = reading.where
    found = replace(found, class_list=replace(found.class_list, ids=tuple(numbers.numbers)))

    def joined(numbering: ClassNumbering, reason: str) -> Detections:
        decision = Decision(DESCRIPTIONS[numbering.way], reason, "match_classes")
        return retitled(found, numbering.titles, decision)

    if options.match_classes:
        numbering = numbers.read(options.match_classes)
        _refuse_strays(numbering, numbers, where)
        return joined(numbering, ASKED)
    if truth.people_labels is not None and len(numbers.numbers) == 1 and not numbers.has_listing:
        # On a pedestrian benchmark, a detector's only class is the person, whatever its number.
        return _unjoined(found, truth, where)
    is_fixed = options.own_numbering and numbers.target.numbering != "none"
    if is_fixed or _shares_numbering(key, numbers, found, truth):
        numbering = numbers.read(numbers.own_way())
        if numbers.has_listing or key == "index":
            _refuse_strays(numbering, numbers, where)
        return joined(numbering, BY_FORMAT)

    numberings = _distinct([numbers.read(way) for way in numbers.possible_ways(key)])
    if not numberings:
        if numbers.has_listing:
            _refuse_strays(numbers.read(numbers.own_way()), numbers, where)
        return _lone_or_unjoined(found, truth, where)
    choice = _choose(numberings, key, numbers, found, truth)
    if choice is None:
        ways = "; ".join(
            f"{option('match_classes', one.way)} for {DESCRIPTIONS[one.way]}" for one in numberings
        )
        return _unjoined(found, truth, where, f" Or give {ways}.")
    return joined(*choice)


def _shares_numbering(
    key: ClassKey, numbers: Numbers, found: Detections, truth: GroundTruth
) -> bool:
    target = numbers.target
    if key == "name or number":
        # Two files of one format, or two dictionaries of one training loop, number alike.
        are_alike = found.format == truth.format and target.numbering != "none"
        return (
            are_alike and target.names == truth.class_list.names and not _names_are_numbers(target)
        )
    return key == target.numbering and (
        key == "index" or target.declared or found.format == truth.format
    )


def _names_are_numbers(classes: ClassList) -> bool:
    """Other numbers than their ids, so that a number in a file may be either."""
    pairs = zip(classes.names, classes.ids, strict=True)
    return any(is_id(name) and int(name) != class_id for name, class_id in pairs)


def _refuse_strays(numbering: ClassNumbering, numbers: Numbers, where: str) -> None:
    if numbering.strays:
        size = counted(len(numbers.target), "class", "classes")
        raise InputError(
            f"{where} uses the class number {numbering.strays[0]}, but the class list has only "
            f"{size}: {listed(numbers.target.titles, 3)}. "
            f"Give the detector's own list with {option('classes')}."
        )


def _distinct(numberings: list[ClassNumbering]) -> list[ClassNumbering]:
    """Those under which every number means a class, without repeats."""
    kept: list[ClassNumbering] = []
    for numbering in numberings:
        if not numbering.strays and all(numbering.titles != other.titles for other in kept):
            kept.append(numbering)
    return kept


def _as_spelt(key: ClassKey, numbers: Numbers) -> list[str] | None:
    """The classes, if the file holds names and the ground truth's are such numbers too."""
    if key != "name or number":
        return None
    numbering = numbers.read("name" if numbers.target.declared else "id")
    return None if numbering.strays else numbering.titles


def _choose(
    numberings: list[ClassNumbering],
    key: ClassKey,
    numbers: Numbers,
    found: Detections,
    truth: GroundTruth,
) -> tuple[ClassNumbering, str] | None:
    """A way that is not trusted must not be contradicted by any class's matches."""
    trusted_ways = _trusted_ways(key, numbers)
    if len(numberings) == 1 and numberings[0].way in trusted_ways:
        return numberings[0], _ONLY_ONE
    sample = Sample(truth, [found])
    matched_class = sample.fit(found).detection_label
    is_matched = matched_class != NOT_FOUND
    agreements = [_agreement(one, matched_class, sample.truth) for one in numberings]
    qualities = [agrees.astype(float) for agrees in agreements]
    readings = [numbering.titles for numbering in numberings]
    as_spelt = _as_spelt(key, numbers)
    default = readings.index(as_spelt) if as_spelt in readings else 0
    choice = best_fitting(qualities, int(is_matched.sum()), default)
    if choice is None:
        return None
    place, reason = choice
    if as_spelt in readings and place != default:
        # To call "1" something else than the ground truth's "1" needs more than a few boxes.
        explains_all = agreements[place].sum() == is_matched.sum() >= _FEWEST_TO_RENAME
        if not explains_all and not is_beyond_chance(qualities[place], qualities[default]):
            return None
    needs_proof = numberings[place].way not in trusted_ways
    if needs_proof and _is_contradicted(agreements[place][is_matched], matched_class[is_matched]):
        return None
    return numberings[place], reason


def _trusted_ways(key: ClassKey, numbers: Numbers) -> set[str]:
    """A model's own order of classes need not be that of the ground truth's ids."""
    if numbers.has_listing or numbers.target.numbering != "id" or not numbers.target.declared:
        return set(DESCRIPTIONS)
    return set() if key == "index" else {"id", "name"}


def _agreement(numbering: ClassNumbering, matched_class: Ints, sample: GroundTruth) -> Bools:
    """The sampled boxes whose best match has their class under this numbering."""
    place_of_title = {title: place for place, title in enumerate(sample.classes)}
    places = [place_of_title.get(title, NOT_FOUND) for title in numbering.titles]
    return np.array([*places, NOT_FOUND])[matched_class] == sample.label


def _is_contradicted(agrees: Bools, detector_class: Ints) -> bool:
    """Whether some class of the detector lies mostly on objects of other classes."""
    return bool((2 * np.bincount(detector_class, agrees) < np.bincount(detector_class)).any())


def _lone_or_unjoined(found: Detections, truth: GroundTruth, where: str) -> Detections:
    annotated = truth.used_classes or truth.classes
    if len(found.used_classes) == 1 and len(annotated) == 1 and truth.people_labels is None:
        decision = Decision(f"its class as {annotated[0]!r}", "each file has one class", "classes")
        return retitled(found, [annotated[0]] * len(found.classes), decision)
    return _unjoined(found, truth, where)


def _unjoined(found: Detections, truth: GroundTruth, where: str, more: str = "") -> Detections:
    if not truth.classes:
        return found
    message = (
        f"{where} has the classes {listed(found.used_classes)}, and the ground truth has "
        f"{listed(filter(None, truth.used_classes)) or 'none'}. "
        f"Name the class numbers with {option('classes')}.{more}"
    )
    return replace(found, unjoined_classes=message)
