"""A class whose name ends in a number, in a row of words: `speed limit 30 10 20 50 60`.

That number may just as well begin the box, and the row have one column too many.

1. In quotes, or between commas, the name is one cell, and there is no doubt.
2. The number must be whole, and the rest of the name must be no number, and no class itself.
3. In the ground truth, the boxes of such a class must be proper corners, in pixels.
4. In detections, the ground truth must have a name of the same kind.
"""

from collections.abc import Collection
from functools import partial

from caltech_eval.boxes import Array, GroundTruth
from caltech_eval.formats.common.box_rows import BOX_NUMBERS
from caltech_eval.formats.common.format import Confirm, WrongFormatError, WrongRowError
from caltech_eval.tables.cells import is_number
from caltech_eval.tables.table import Table


def doubt_about_names(table: Table, names: Array, count: int) -> Confirm | None:
    """Rules 1 and 2, and the check of 3 or 4. `count` numbers should follow the class."""
    distinct = dict.fromkeys(names.tolist())
    numbered = dict.fromkeys(filter(_ends_in_number, distinct))
    if not numbered:
        return None
    rows = [row for row, name in enumerate(names.tolist()) if name in numbered]
    rows = [row for row in rows if table.cells(row)[0] != names[row].strip()]
    if not rows:
        return None
    for row in rows:
        stem, _, number = names[row].rpartition(" ")
        if is_number(stem.split()[0]) or not number.isdecimal() or stem in distinct:
            raise WrongRowError(
                f"{table.place(row)}: there are more than {count} numbers after the "
                f"class. If the class is called {names[row]!r}, put that in quotes. "
                "If one of them is a score, these are detections, which come second."
            )
    confirm = _confirm_boxes if count == BOX_NUMBERS else _confirm_names
    return partial(confirm, numbered, table.place(rows[0]))


def _ends_in_number(name: str) -> bool:
    return " " in name and is_number(name.rpartition(" ")[2])


def _confirm_boxes(numbered: Collection[str], place: str, truth: GroundTruth) -> None:
    box = truth.box[truth.labelled(numbered)]
    if truth.relative or (box[:, 2:] <= box[:, :2]).any():
        raise WrongFormatError(
            f"{place}: there are five numbers after the class. If the first is part "
            "of its name, put the name in quotes. If these are detections, give them second."
        )


def _confirm_names(numbered: Collection[str], place: str, truth: GroundTruth) -> None:
    known = {name.rpartition(" ")[0].casefold() for name in filter(_ends_in_number, truth.classes)}
    for name in numbered:
        if name.rpartition(" ")[0].casefold() not in known:
            raise WrongRowError(
                f"{place}: there are six numbers after the class. If the class is "
                f"called {name!r}, put that in quotes. Otherwise remove the further column."
            )
