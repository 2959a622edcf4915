"""Whether the first lines of a file are a header or samples."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os.path import splitext
from typing import NamedTuple

from caltech_eval.boxes import Decision
from caltech_eval.classification.grid import Grid, Row, is_file_name, is_fraction
from caltech_eval.classification.headings import is_usual_heading, marked_class
from caltech_eval.classification.samples import Options, Samples
from caltech_eval.errors import InputError
from caltech_eval.messages import option
from caltech_eval.tables.cells import count_numbers, heading_key, is_number

_MAX_TITLE_LINES = 20
_ROWS_TO_COMPARE = 1000
_BOOLEANS = {"true", "false"}
_FEWEST_NUMBERED_COLUMNS = 3  # a row "0,1" may well be two probabilities


class Top(NamedTuple):
    first_row: int
    header: int | None = None
    may_have_header: bool = False


def find_top(rows: Sequence[Row], options: Options, is_spaced: bool) -> Top:
    """From one file alone. `settle_first_rows` decides what this leaves open."""
    line = _named_header(rows, options, is_spaced)
    if line is not None:
        return Top(line + 1, line)
    first_row = _first_typed_row(rows, is_spaced)
    below = rows[first_row + 1 :]
    if below and _is_numbered_header(rows[first_row], below):
        return Top(first_row + 1, first_row)
    if first_row and len(rows[first_row - 1]) >= min(map(len, rows[first_row:])):
        return Top(first_row, first_row - 1)
    return Top(first_row, None, bool(below) and _may_be_header(rows[first_row], below, is_spaced))


def _named_header(rows: Sequence[Row], options: Options, is_spaced: bool) -> int | None:
    """The line that has a usual heading, or one that the user has named."""
    chosen = {heading_key(name) for names in options.columns.values() for name in names}
    chosen = {key for key in chosen if not key.isdecimal()} - {"", "none"}
    found = None
    for line, row in enumerate(rows[:_MAX_TITLE_LINES]):
        below = rows[line + 1 :]
        if _is_sample(row, below, options):
            break
        cells = row
        if is_spaced and not any(map(is_number, rows[-1])):
            cells = [" ".join(row)]  # one word of a class's name does not make a header
        is_chosen = any(heading_key(cell) in chosen for cell in [*row, " ".join(row)])
        if is_chosen or any(map(is_usual_heading, cells)):
            found = line
            if len(cells) > 1 and not is_spaced and len(row) >= len(rows[-1]):
                break
        elif found is not None:
            # What was found is only a title, if a header of more columns follows.
            is_wider = len(row) > len(rows[found]) and not is_spaced
            if is_wider and _first_typed_row(rows, is_spaced) == line + 1:
                found = line
            break
    return found


def _is_sample(row: Row, below: Sequence[Row], options: Options) -> bool:
    begins_numbered_header = row[:2] == ["0", "1"]
    if (is_number(row[0]) and not begins_numbered_header) or count_numbers(row) == len(row):
        return True
    if len(row) > 1 and (is_file_name(row[0]) or is_fraction(row[1])):
        return True
    if len(row) == 1:
        label = row[0].casefold()
        later = {other[0].casefold() for other in below if len(other) == 1}
        is_boolean = bool(later) and later | {label} <= _BOOLEANS
        return label in later or label in options.class_names or is_boolean
    # A header that is repeated whole comes from joining two files.
    others = [other for other in below[:_ROWS_TO_COMPARE] if other != row]
    if row[0] and any(_pattern(other[0]) == _pattern(row[0]) for other in others):
        return True
    named = [column for column, cell in enumerate(row) if is_usual_heading(cell)]
    return any(other[at : at + 1] == [row[at]] for at in named for other in others)


def _pattern(cell: str) -> str:
    """The same for img_7 and img_12."""
    return re.sub(r"\d+", "0", cell)


def _first_typed_row(rows: Sequence[Row], is_spaced: bool) -> int:
    """Where the columns of numbers or file names begin. Text above them is no sample."""
    last = rows[-1]
    typed = []
    # Between the first word of a line and its last, names may have any number of words.
    for column in (0, -1) if is_spaced else range(len(last)):
        for has_type in (is_number, is_file_name):
            cells = (row[column] for row in rows[len(rows) // 2 :] if column < len(row))
            if has_type(last[column]) and all(map(has_type, cells)):
                typed.append((column, has_type))
    first_words_repeat = len({row[0] for row in rows}) < len(rows)
    if typed and typed[0][0] == 0:
        typed = typed[:1]  # a title such as "Run 3" may have a number further on
    elif is_spaced and first_words_repeat and not any(map(is_fraction, last)):
        return 0  # any number is part of a name, as in "Boeing 737"
    extensions = tuple(splitext(cell)[1] for cell in last if is_file_name(cell))
    for line, row in enumerate(rows[:_MAX_TITLE_LINES]):
        names_a_file = any(cell.endswith(extensions) for cell in row)  # perhaps with spaces in it
        if names_a_file or any(at < len(row) and has_type(row[at]) for at, has_type in typed):
            firsts = [other[0] for other in rows]
            is_repeated = any(firsts.count(first) > 1 for first in firsts[:line] if first)
            return 0 if is_repeated else line
    return 0


def _is_numbered_header(row: Row, below: Sequence[Row]) -> bool:
    """pandas heads the columns of an array 0, 1, 2, ..., and gives its index no heading."""
    if not row[0]:
        return all(other[0] for other in below)
    has_names = count_numbers(row) < len(row) and not any(map(is_fraction, row))
    if has_names and is_number(row[0]) and len(set(row)) == len(row) > 2:
        return all(map(is_fraction, below[-1][:2]))  # some of the classes are digits
    if row != [str(number) for number in range(len(row))]:
        return False
    cells = {cell for other in below for cell in other}
    if not any(map(is_number, cells)):
        return True
    are_no_labels = cells <= {"0", "1"} or any(map(is_fraction, cells))
    return len(row) >= _FEWEST_NUMBERED_COLUMNS and are_no_labels


def _may_be_header(row: Row, below: Sequence[Row], is_spaced: bool) -> bool:
    if all(cell.isdecimal() for cell in row):  # class numbers above their scores
        has_fractions = any(is_fraction(cell) for other in below for cell in other)
        return len(set(row)) == len(row) and has_fractions
    if count_numbers(row) or any(map(is_file_name, row)):
        return False
    if is_spaced:
        row = [" ".join(row)]
        later = {" ".join(other).casefold() for other in below}
        later.update(word for name in list(later) for word in name.split())
        words = row[0].casefold().split()
        return row[0].casefold() not in later | _BOOLEANS and not later.issuperset(words)
    later = {cell.casefold() for other in below for cell in other}
    return not any(cell.casefold() in later | _BOOLEANS for cell in row)


def settle_first_rows(
    inputs: Sequence[Grid | Samples], options: Options
) -> tuple[list[Grid | Samples], list[Decision]]:
    """Decides on first rows that may be headers, from the class list and the other input."""
    inputs = [
        _settle_as_sample(given, other, options)
        for given, other in zip(inputs, reversed(inputs), strict=True)
    ]
    settled = []
    decisions = []
    for given, other in zip(inputs, reversed(inputs), strict=True):
        if not isinstance(given, Grid) or not given.may_have_header:
            settled.append(given)
            continue
        reason = _reason_for_header(given, other, options)
        if reason:
            value = f"the first line of {given.where} as a header"
            decisions.append(Decision(value, reason, "no_header"))
            given = replace(given, header=given.rows[0], rows=given.rows[1:], lines=given.lines[1:])
        settled.append(replace(given, may_have_header=False))
    return settled, decisions


def _settle_as_sample(
    given: Grid | Samples, other: Grid | Samples, options: Options
) -> Grid | Samples:
    if not isinstance(given, Grid) or not given.may_have_header:
        return given
    known = options.class_names
    if isinstance(other, Grid):
        rows = other.rows[1:] if other.may_have_header else other.rows
        known |= {cell.casefold() for row in rows for cell in row}
        scored = [name for at, name in enumerate(other.header) if other.has_fractions(at)]
        if len(scored) > 1:  # the headings of scores are classes
            known |= {marked_class(name).casefold() or name.casefold() for name in scored}
    elif other.has_names:
        known |= {name.casefold() for name in set(other.values.ravel().tolist())}
    if any(cell.casefold() in known and not is_number(cell) for cell in given.rows[0]):
        return replace(given, may_have_header=False)
    return given


def _reason_for_header(grid: Grid, other: Grid | Samples, options: Options) -> str:
    """Why the first row is a header, or "" if it is a sample."""
    if grid.rows[1][-1].casefold() in options.class_names:
        return "it names no class of the list"
    other_count = len(other.lines) if isinstance(other, Grid) else len(other.values)
    if not isinstance(other, Grid) or not other.may_have_header:
        if len(grid.lines) == other_count + 1:
            return "it names no class, and the other input has one row less"
        return ""
    raise InputError(
        f"{grid.place(0)}: {grid.lines[0][:60]!r} may be a header or a sample. If it is a header, "
        f"name the columns, as in {option('columns', {'label': grid.rows[0][-1]})}. "
        f"If not, give {option('no_header', True)}."
    )
