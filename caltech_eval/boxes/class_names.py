"""Whether two names are of one class. Boxes, labels and class lists all go by this rule.

Names that are spelt alike are one class. So are names that differ only in letter case, in what
stands between their words, or in a final point: "Hot_Dog" is "hot dog". If the ground truth itself
has two such spellings, a class list must say whether they are one class or two.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

from caltech_eval.boxes.classes import PERSON_NAMES, ClassList, loose_name
from caltech_eval.boxes.ground_truth import GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option


class ClassIndex:
    """Finds names among the classes of a list. `where` is the input that has the names."""

    def __init__(self, classes: ClassList, where: str, exact_names: bool = False) -> None:
        self.classes = classes
        self._where = where
        self._in_use: Sequence[bool] = [True] * len(classes)
        self._exact: dict[str, set[int]] = defaultdict(set)
        self._loose: dict[str, set[int]] = defaultdict(set)
        for spellings in (classes.names, classes.titles, classes.codes):
            for place, spelling in enumerate(spellings):
                self._exact[spelling].add(place)
                if not exact_names:
                    self._loose[loose_name(spelling)].add(place)

    @classmethod
    def of(cls, truth: GroundTruth, where: str, exact_names: bool = False) -> Self:
        """Among boxes, every word for a person means the ground truth's class of people."""
        index = cls(truth.class_list, where, exact_names)
        index._in_use = (truth.boxes_per_class > 0).tolist()
        people = set().union(*(index._loose.get(name, ()) for name in PERSON_NAMES))
        if len(people) == 1:
            index._loose |= dict.fromkeys(PERSON_NAMES, people)
        return index

    def __contains__(self, name: str) -> bool:
        return name in self._exact or loose_name(name) in self._loose

    def place(self, name: str, class_id: int | None = None) -> int | None:
        """The id tells classes of one name apart."""
        places = self._exact.get(name) or self._loose.get(loose_name(name))
        if not places:
            return None
        # Roboflow adds an empty category, which may have the name of a real one.
        in_use = sorted(place for place in places if self._in_use[place]) or [min(places)]
        same_id = None if class_id is None else self.classes.place_of_id.get(class_id)
        if same_id in in_use:
            return same_id
        if len(in_use) > 1:
            titles = listed(self.classes.titles[place] for place in in_use)
            raise InputError(
                f"{self._where} has the class {name!r}, which may be any of {titles}. "
                "Write those names, or the classes' ids."
            )
        return in_use[0]

    def title(self, name: str, class_id: int | None = None) -> str:
        """The list's name for the class, or else the name as it is."""
        place = self.place(name, class_id)
        return name if place is None else self.classes.titles[place]


def refuse_two_spellings(names: Iterable[str], where: str) -> None:
    """For the classes of a ground truth that no list has."""
    first_spelling: dict[str, str] = {}
    for name in sorted(names):
        first = first_spelling.setdefault(loose_name(name), name)
        if first != name:
            raise InputError(
                f"{where} has the classes {first!r} and {name!r}, which differ only in letter "
                f"case, spaces or punctuation. Give {option('classes')} a list with both if "
                "they are two classes, or with one if they are the same."
            )
