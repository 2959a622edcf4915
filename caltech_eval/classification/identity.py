"""Which labels are the same class: numbers, names in either letter case, and a class list."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from caltech_eval.boxes import Array, ClassList
from caltech_eval.classification.names import distinct
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option


def numbered_for(classes: ClassList, numbers: Array, where: str) -> ClassList:
    """The class list with the ids that these labels use. A plain list states no ids."""
    present = set(map(int, distinct(numbers)))
    if classes.numbering == "index" and all(name.isdecimal() for name in classes.names):
        named = tuple(map(int, classes.names))
        if present <= set(named):
            return replace(classes, ids=named)
    if present <= classes.place_of_id.keys():
        return classes
    from_one = tuple(range(1, len(classes) + 1))
    if classes.numbering == "index" and present <= set(from_one):
        return replace(classes, ids=from_one)
    raise InputError(
        f"{where} has the label {max(present - classes.place_of_id.keys())}, but "
        f"{option('classes')} lists {listed(classes.ids)}. Give each class with its number."
    )


class Spelling:
    """Gives each class one name, whichever way a label spells it."""

    def __init__(self, true_names: Sequence[str], classes: ClassList | None, where: str) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._folded: dict[str, set[str]] = defaultdict(set)
        if classes is not None:
            for spellings in (classes.titles, classes.names, classes.codes):
                for spelling, title in zip(spellings, classes.titles, strict=False):
                    self._add(spelling, title)
        unlisted = [name for name in true_names if name.casefold() not in self._folded]
        for name in unlisted:
            self._add(name, name)
        self._by_letters = {_letters(name): name for name in self._exact if _letters(name)}
        for name in unlisted:
            spellings_in_truth = sorted(self._folded[name.casefold()])
            if len(spellings_in_truth) > 1:
                raise InputError(
                    f"{where} has the labels {listed(spellings_in_truth)}, which differ only in "
                    f"letter case. Spell them alike, or list the classes with {option('classes')}."
                )

    def _add(self, spelling: str, title: str) -> None:
        self._exact[spelling].add(title)
        self._folded[spelling.casefold()].add(title)

    def _refuse_misspelling(self, name: str) -> None:
        alike = self._by_letters.get(_letters(name))
        if alike:
            raise InputError(
                f"The prediction {name!r} may mean the class {alike!r}. Spell them alike or, if "
                f"they are two classes, list both with {option('classes')}."
            )

    def knows(self, name: str) -> bool:
        return name.casefold() in self._folded

    def __call__(self, name: str) -> str:
        if not self.knows(name):  # a class that is never true
            self._refuse_misspelling(name)
            self._add(name, name)
        titles = self._exact.get(name) or self._folded[name.casefold()]
        if len(titles) > 1:
            raise InputError(
                f"The label {name!r} may be any of {listed(sorted(titles))}. "
                "Write those names, or the classes' numbers."
            )
        return next(iter(titles))


def _letters(name: str) -> str:
    """The same for "hot dog", "hot_dog" and "Hot-Dog"."""
    return "".join(filter(str.isalnum, name.casefold()))


def title_of(classes: ClassList | None, number: int) -> str:
    if classes is None or number not in classes.place_of_id:
        return str(number)
    return classes.titles[classes.place_of_id[number]]


def are_numbers(names: Iterable[str]) -> bool:
    return all(name.removeprefix("-").isdecimal() for name in names)
