"""What a label is: a number, a name or several names in a cell, and of which class."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Array, ClassList, Decision
from caltech_eval.boxes.class_names import ClassIndex, refuse_two_spellings
from caltech_eval.boxes.classes import is_wordnet_code, loose_name
from caltech_eval.classification.samples import Samples
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.tables.cells import as_number, is_number, plain_name

BOOLEANS = {"false": 0, "true": 1}

_SEPARATORS = ("|", ";", ",", " ")  # of several labels in one cell
_MISSING = {"nan", "na", "n/a", "#n/a", "<na>", "null"}
_MOSTLY = 0.9


def distinct(values: Array) -> list[str]:
    return [str(value) for value in np.unique(values).tolist()]


def respelt(values: Array, spell: Callable[[str], object]) -> Array:
    """Calls `spell` once for each distinct value."""
    present, index = np.unique(values, return_inverse=True)
    return np.array([spell(str(value)) for value in present.tolist()])[index.reshape(values.shape)]


def classes_in(truth: Samples) -> set[str]:
    """The classes that the ground truth may have, as `loose_name` gives them."""
    if truth.column_classes:
        return set(map(loose_name, truth.column_classes))
    if not truth.has_names and truth.width > 1 and np.isin(truth.values, (0, 1)).all():
        return set(map(str, range(truth.width)))
    names = set(map(plain_name, distinct(truth.values)))
    separator = _separator(names)
    if separator:
        names.update(part for name in list(names) for part in _parts(name, separator))
    return set(map(loose_name, names))


def tidied(samples: Samples) -> Samples:
    if not samples.has_names:
        return samples
    values = respelt(samples.values, lambda name: " ".join(plain_name(name).split()))
    return replace(samples, values=values)


def _separator(names: Collection[str]) -> str:
    return next((mark for mark in _SEPARATORS if any(mark in name for name in names)), "")


def _parts(name: str, separator: str) -> list[str]:
    return [plain_name(part) for part in name.split(separator) if part.strip()] or [name]


def split_cells_of_labels(samples: Samples, other: Samples, declared: set[str]) -> Samples:
    """Splits cells such as "3 7" and "cat|dog", but not "hot dog".

    `declared` holds the classes of a class list or a header, as `loose_name` gives them.
    """
    if not samples.has_names or not samples.from_text:
        return samples
    names = distinct(samples.values)
    separator = _separator(names)
    if not separator:
        return samples
    others = distinct(other.values) if other.has_names else []
    reason = _reason_to_split(names, others, declared, separator, samples.where)
    if not reason:
        return samples
    rows = []
    for cells in samples.values.tolist():
        if samples.has_short_rows:
            cells = dict.fromkeys(cells)
        rows.append([part for cell in cells for part in _parts(cell, separator)])
    split = Samples.of_rows(rows, samples.where)
    samples = replace(samples, values=split.values, has_short_rows=split.has_short_rows)
    value = f"several labels in a cell of {samples.where}"
    return samples.noting(Decision(value, reason, "classes"))


def _reason_to_split(
    names: list[str], others: list[str], declared: set[str], separator: str, where: str
) -> str:
    compounds = {name: _parts(name, separator) for name in names if separator in name}
    if not declared.isdisjoint(map(loose_name, compounds)):
        return ""
    if separator == "|":
        return "a bar separates them"
    classes = declared | {loose_name(name) for name in (*names, *others) if separator not in name}

    def is_class(part: str) -> bool:
        return is_number(part) or is_wordnet_code(part) or loose_name(part) in classes

    made_of_classes = [name for name, parts in compounds.items() if all(map(is_class, parts))]
    if len(made_of_classes) == len(compounds):
        return "each part is a class"
    # Names share words, but they do not use the same words in another order.
    is_reordered = len(set(map(frozenset, compounds.values()))) < len(compounds)
    if 2 * len(made_of_classes) >= len(compounds) or is_reordered:
        example = (made_of_classes or list(compounds))[0]
        raise InputError(
            f"In {where}, {example!r} may be one label or several. "
            f"List the classes with {option('classes')}."
        )
    return ""


def as_numbers_if_all_are(samples: Samples, declared: set[str]) -> Samples:
    """Text becomes numbers if all of it is numbers. A missing value stops the run."""
    if not samples.has_names:
        return samples
    names = distinct(samples.values)
    for name in names:
        if not name or (name.casefold() in _MISSING and loose_name(name) not in declared):
            raise _not_a_label(samples, name, "marks a missing value")
    texts = [name for name in names if not is_number(name)]
    if not texts:
        values = respelt(samples.values, as_number)
        return replace(samples, values=values, from_text=True)
    unlisted = [name for name in texts if loose_name(name) not in declared]
    if unlisted and np.isin(samples.values, texts).mean() < 1 - _MOSTLY:
        raise _not_a_label(samples, unlisted[0], "is not a number, as nearly all others are")
    return samples


def _not_a_label(samples: Samples, name: str, problem: str) -> InputError:
    row = int((samples.values == name).any(axis=1).argmax())
    return InputError(
        f"{samples.place_of(row)}: {name[:40]!r} {problem}. "
        f"Fix it or, if it is a class, list the classes with {option('classes')}."
    )


# ---- Which class a label is


def numbered_for(classes: ClassList, numbers: Array, where: str) -> ClassList:
    """The class list with the ids that these labels use. A plain list states no ids."""
    present = set(map(int, distinct(numbers)))
    if classes.numbering == "index" and are_numbers(classes.names):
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


def names_of(labels: Array, classes: ClassList | None, where: str) -> Array:
    """Numbers get their names from the class list, unless they are among its names."""
    if labels.dtype.kind == "U" or classes is None or set(distinct(labels)) <= set(classes.names):
        return labels.astype(str)
    numbered = numbered_for(classes, labels, where)
    return respelt(labels, lambda number: title_of(numbered, int(number)))


def spelt_alike(
    truth: Samples, others: Array, where: str, classes: ClassList | None
) -> tuple[Array, Array]:
    """Both as numbers, or else both as names, in the class list's or the truth's spelling."""
    if not truth.has_names and others.dtype.kind != "U":
        return truth.values, others
    labels = names_of(truth.values, classes, truth.where)
    others = names_of(others, classes, where)
    classes = classes or ClassList.named([])
    listed_classes = ClassIndex(classes, truth.where)
    unlisted = [name for name in distinct(labels) if name not in listed_classes]
    refuse_two_spellings(unlisted, truth.where)
    index = ClassIndex(classes.extended(unlisted), where)
    return respelt(labels, index.title), respelt(others, index.title)


def title_of(classes: ClassList | None, number: int) -> str:
    if classes is None or number not in classes.place_of_id:
        return str(number)
    return classes.titles[classes.place_of_id[number]]


def are_numbers(names: Iterable[str]) -> bool:
    return all(name.removeprefix("-").isdecimal() for name in names)
