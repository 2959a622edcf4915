"""What a detector's class numbers may mean."""

from collections.abc import Sequence
from typing import NamedTuple

from caltech_eval.boxes import ClassList, GroundTruth
from caltech_eval.boxes.class_names import ClassIndex
from caltech_eval.formats.common.format import ClassKey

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


class Numbering(NamedTuple):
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
        self.target = listing or truth.class_list
        self._truth = truth.class_list
        self._index = index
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

    def read(self, way: str) -> Numbering:
        titles = []
        strays = []
        known_titles = set(self._truth.titles)
        for number in self.numbers:
            title = self._title(way, number, known_titles)
            if title is None:
                strays.append(number)
                title = self._unknown(number, known_titles)
            titles.append(title)
        return Numbering(way, titles, strays)

    def _title(self, way: str, number: int, known_titles: set[str]) -> str | None:
        if way == "name":
            title = self._index.title(str(number))
            return title if title in known_titles else None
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
            return (
                self._unknown(wanted, known_titles) if self._is_open_ended and wanted >= 0 else None
            )
        if self._is_truths_list:
            return self._truth.titles[place]
        return self._index.title(self.target.names[place], self.target.ids[place])

    @staticmethod
    def _unknown(number: int, known_titles: set[str]) -> str:
        """A name for a class that only the detector has. It must not be a known class's."""
        return f"id {number}" if str(number) in known_titles else str(number)
