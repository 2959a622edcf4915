"""Which column a heading, or the user's word for one, means."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from caltech_eval.tables.cells import heading_key


class ColumnChoice(NamedTuple):
    """The user's word that a column, given by its heading or its number, has a role."""

    role: str
    column: str


def find_column(header: Sequence[str], name: str) -> int | None:
    """By its heading, however that is spelt, or else by its number from 1."""
    for spelling in (str, str.casefold, heading_key):
        headings = list(map(spelling, header))
        if spelling(name) and spelling(name) in headings:
            return headings.index(spelling(name))
    return int(name) - 1 if name.isdecimal() and int(name) > 0 else None


def columns_like(header: Sequence[str], patterns: Sequence[str]) -> list[int]:
    """The columns whose `heading_key` fits a pattern, those of the first pattern first."""
    keys = list(map(heading_key, header))
    return [at for pattern in patterns for at, key in enumerate(keys) if re.fullmatch(pattern, key)]


def heads_a_series(header: Sequence[str], next_line: str = "") -> bool:
    """pandas heads a column without a name 0, and R heads it x. Row numbers may stand before it."""
    counts_on = next_line in ("1", "y")  # then 0 and x are the first values
    return list(header) in (["0"], ["x"], ["", "0"], ["", "x"]) and not counts_on


def is_numbered(header: Sequence[str]) -> bool:
    """pandas heads the columns of an array 0, 1, 2, ..., and gives its index no heading."""
    numbers = header[1:] if header and not header[0] else header
    return bool(numbers) and list(numbers) == [str(number) for number in range(len(numbers))]
