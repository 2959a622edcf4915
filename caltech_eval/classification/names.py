"""Labels that are written as text: one name, several names in a cell, or numbers."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Array, Decision
from caltech_eval.boxes.classes import is_wordnet_code
from caltech_eval.classification.samples import Samples, filled
from caltech_eval.errors import InputError
from caltech_eval.messages import option
from caltech_eval.tables.cells import as_number, is_number, plain_name

_SEPARATORS = ("|", ";", ",", " ")  # of several labels in one cell
_MISSING = {"nan", "na", "n/a", "#n/a", "<na>", "null"}
_MOSTLY = 0.9


def distinct(values: Array) -> list[str]:
    return [str(value) for value in np.unique(values).tolist()]


def respelt(values: Array, spell: Callable[[str], object]) -> Array:
    """Calls `spell` once for each distinct value."""
    present, index = np.unique(values, return_inverse=True)
    return np.array([spell(str(value)) for value in present.tolist()])[index.reshape(values.shape)]


def vocabulary(truth: Samples) -> set[str]:
    """The classes that the ground truth may have, in lower case."""
    if truth.column_classes:
        return {name.casefold() for name in truth.column_classes}
    if not truth.has_names and truth.width > 1 and np.isin(truth.values, (0, 1)).all():
        return set(map(str, range(truth.width)))
    names = {plain_name(name).casefold() for name in distinct(truth.values)}
    separator = _separator(names)
    if separator:
        names.update(part for name in list(names) for part in _parts(name, separator))
    return names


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

    `declared` holds the classes of a class list or a header, in lower case.
    """
    if not samples.has_names or not samples.from_text:
        return samples
    names = {name.casefold() for name in distinct(samples.values)}
    separator = _separator(names)
    if not separator:
        return samples
    others = set()
    if other.has_names:
        others = {name.casefold() for name in distinct(other.values)}
    reason = _reason_to_split(names, others, declared, separator, samples.where)
    if not reason:
        return samples
    rows = []
    for cells in samples.values.tolist():
        if samples.has_short_rows:
            cells = dict.fromkeys(cells)
        rows.append([part for cell in cells for part in _parts(cell, separator)])
    decision = Decision(f"several labels in a cell of {samples.where}", reason, "classes")
    return replace(
        samples,
        values=filled(rows),
        has_short_rows=len(set(map(len, rows))) > 1,
        decisions=[*samples.decisions, decision],
    )


def _reason_to_split(
    names: set[str], others: set[str], declared: set[str], separator: str, where: str
) -> str:
    compounds = {name: _parts(name, separator) for name in names if separator in name}
    parts = {part for own in compounds.values() for part in own}
    if not declared.isdisjoint(compounds):
        return ""
    if all(is_number(part) or is_wordnet_code(part) for part in parts):
        return "they are class numbers"
    if parts <= declared:
        return "each part is a listed class"
    if separator == "|":
        return "a bar separates them"

    singles = {name for name in names | others if separator not in name}
    if len(compounds) == len(names) and others <= singles and not parts.isdisjoint(others):
        return "the other input has the parts, and never the whole"
    made_of_classes = sorted(name for name in compounds if singles.issuperset(compounds[name]))
    if len(made_of_classes) == len(compounds) > 1:
        return "each part is also a label by itself"
    # Names share words, but they do not use the same words in another order.
    is_reordered = len(set(map(frozenset, compounds.values()))) < len(compounds)
    if 2 * len(made_of_classes) >= len(compounds) or is_reordered:
        example = (made_of_classes or sorted(compounds))[0]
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
        if not name or (name.casefold() in _MISSING and name.casefold() not in declared):
            raise _not_a_label(samples, name, "marks a missing value")
    texts = [name for name in names if not is_number(name)]
    if not texts:
        values = respelt(samples.values, as_number)
        return replace(samples, values=values, from_text=True)
    unlisted = [name for name in texts if name.casefold() not in declared]
    if unlisted and np.isin(samples.values, texts).mean() < 1 - _MOSTLY:
        raise _not_a_label(samples, unlisted[0], "is not a number, as nearly all others are")
    return samples


def _not_a_label(samples: Samples, name: str, problem: str) -> InputError:
    row = int((samples.values == name).any(axis=1).argmax())
    return InputError(
        f"{samples.place_of(row)}: {name[:40]!r} {problem}. "
        f"Fix it or, if it is a class, list the classes with {option('classes')}."
    )
