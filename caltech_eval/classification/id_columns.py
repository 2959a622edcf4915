"""Which columns of a text file say what sample a row is, and so hold no labels or scores."""

import re
from collections.abc import Collection

from caltech_eval.boxes.classes import is_wordnet_code
from caltech_eval.classification.grid import Grid, is_file_name
from caltech_eval.classification.headings import Role, role_of
from caltech_eval.classification.samples import NO_ID, IdColumn, Options
from caltech_eval.errors import InputError
from caltech_eval.messages import option
from caltech_eval.tables.cells import heading_key, is_number, plain_name

_FEWEST_ROWS = 3  # fewer values differ by chance
_MANY_ROWS = 30  # so many labels in a row hardly ever all differ


def find_column(grid: Grid, name: str) -> int | None:
    """By its heading, in any letter case, or else by its number from 1."""
    for spell in (str, str.casefold, heading_key):
        found = [at for at, heading in enumerate(grid.header) if spell(heading) == spell(name)]
        if len(found) == 1:
            return found[0]
    if name.isdecimal() and 1 <= int(name) <= grid.width:
        return int(name) - 1
    return None


def id_columns(
    grid: Grid, options: Options, classes: Collection[str], true_ids: Collection[str] = ()
) -> dict[int, IdColumn]:
    """`classes` holds the classes that are known so far, in lower case."""
    if grid.width == 1:
        return {}
    chosen = {}
    if not options.by_position:
        for name in options.columns.get("id", ()):
            column = find_column(grid, name)
            if column is not None:
                chosen[column] = IdColumn(grid.title(column), grid.texts(column))
    if grid.header:
        found = _by_heading(grid, classes)
        # The other ids must not pair the rows, but they are still no labels.
        if chosen:
            found = {at: IdColumn(column.heading, []) for at, column in found.items()}
        return found | chosen
    if chosen or options.by_position:
        return chosen
    if _first_column_is_id(grid, classes, true_ids):
        return {0: IdColumn(grid.title(0), grid.texts(0))}
    return {}


def _by_heading(grid: Grid, classes: Collection[str]) -> dict[int, IdColumn]:
    found = {}
    for column, heading in enumerate(grid.header):
        role = role_of(heading)
        if heading.casefold() in classes or grid.has_fractions(column):
            continue
        may_be_id = role is Role.UNKNOWN and (column == 0 or heading_key(heading).endswith("id"))
        if role not in (Role.ID, Role.ROW_NUMBER) and not may_be_id:
            continue
        values = grid.texts(column)
        if not any(values):
            continue
        title = grid.title(column)
        if role is Role.ID:
            found[column] = IdColumn(title, values)
        elif role is Role.ROW_NUMBER:
            found[column] = IdColumn(title, values, "row number")
        elif _all_differ(values) and len(values) >= _FEWEST_ROWS and not heading.isdecimal():
            are_classes = any(value.casefold() in classes for value in values)
            if not are_classes or is_run(values):
                found[column] = IdColumn(title, values, "distinct")
    return found


def _all_differ(values: list[str]) -> bool:
    return len(set(values)) == len(values)


def is_run(values: list[str]) -> bool:
    """Whether they are consecutive whole numbers, in any order."""
    names = [plain_name(value) for value in values]
    if not all(name.isdecimal() for name in names):
        return False
    numbers = sorted(map(int, names))
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _first_column_is_id(grid: Grid, classes: Collection[str], true_ids: Collection[str]) -> bool:
    if min(map(len, grid.rows)) < 2 or grid.has_fractions(0):
        return False
    values = grid.texts(0)
    names = [plain_name(value) for value in values]
    if all(map(is_file_name, values)) or set(names) == set(map(plain_name, true_ids)):
        return True
    if not _all_differ(values):
        return False
    known = sum(name.casefold() in classes for name in names)
    second_repeats = not _all_differ(grid.first_cells(1))
    if not all(map(is_number, values)):
        if known:
            return False
        is_numbered = all(re.search(r"\d", value) for value in values)
        is_wordnet = is_wordnet_code(values[0])
        if grid.is_numeric(1) or len(values) >= _MANY_ROWS or (is_numbered and not is_wordnet):
            return True
        if not second_repeats:
            return False
    else:
        repeats_first = any(row[0] in row[1:] for row in grid.rows)
        if len(values) < _FEWEST_ROWS or (known == len(values) and not repeats_first):
            return False
        few_are_classes = 2 * known <= len(values)
        is_like_id = is_run(values) or len(values) >= _MANY_ROWS
        if is_like_id and few_are_classes and (second_repeats or grid.has_fractions(1)):
            return True
        if is_run(values) and grid.width > 2 and grid.has_fractions(1):
            return True
        if not is_run(values) and not (few_are_classes and grid.width == 2):
            return False
    raise InputError(
        f"The first column of {grid.where} may hold ids or labels. Add a header, or give "
        f"{option('columns', {'id': '1'})} or {option('columns', {'id': NO_ID})}."
    )
