"""Which columns of a text file hold the ids that pair its rows with another file's."""

import re
from collections.abc import Collection

from caltech_eval.boxes.classes import is_wordnet_code, loose_name
from caltech_eval.classification.headings import Role, role_of
from caltech_eval.classification.label_table import LabelTable, is_file_name
from caltech_eval.classification.samples import (
    NO_ID,
    IdColumn,
    Options,
)
from caltech_eval.errors import InputError
from caltech_eval.messages import option
from caltech_eval.tables.cells import (
    as_number,
    is_number,
    plain_name,
)
from caltech_eval.tables.columns import find_column

_FEWEST_IDS = 3  # fewer values differ by chance
_MANY_ROWS = 30  # so many labels in a row hardly ever all differ

Known = Collection[str]  # the classes that are known so far, as `loose_name` gives them


def id_columns(
    table: LabelTable, options: Options, classes: Known, true_ids: Collection[str] = ()
) -> dict[int, IdColumn]:
    """An id without values does not pair the rows, but is no label either."""
    if table.width == 1:
        return {}
    names = () if options.by_position else options.columns.get("id", ())
    positions = [find_in(table, name) for name in names]
    chosen = {at: IdColumn(table.title(at), table.texts(at)) for at in positions if at is not None}
    if table.header:
        headed = _headed_ids(table, classes)
        if chosen:
            headed = {at: IdColumn(column.heading, []) for at, column in headed.items()}
        return headed | chosen
    if chosen or options.by_position or not _first_column_holds_ids(table, classes, true_ids):
        return chosen
    return {0: IdColumn(table.title(0), table.texts(0))}


def _headed_ids(table: LabelTable, classes: Known) -> dict[int, IdColumn]:
    found = {}
    for column, heading in enumerate(table.header):
        role = role_of(heading)
        if role not in (Role.ID, Role.ROW_NUMBER) or loose_name(heading) in classes:
            continue
        if any(table.first_cells(column)) and not table.has_fractions(column):
            is_row_number = role is Role.ROW_NUMBER
            found[column] = IdColumn(table.title(column), table.texts(column), is_row_number)
    first = min(set(range(table.width)) - found.keys(), default=0)
    heading = table.header[first]
    has_id = any(not column.is_row_number for column in found.values())
    is_unknown = role_of(heading) is Role.UNKNOWN and loose_name(heading) not in classes
    if has_id or not is_unknown or heading.isdecimal() or first == table.width - 1:
        return found
    values = table.texts(first)
    are_classes = all(loose_name(value) in classes for value in values)
    if len(set(values)) == len(values) >= _FEWEST_IDS and not (
        are_classes or table.has_fractions(first)
    ):
        found[first] = IdColumn(heading, values)
    return found


def _first_column_holds_ids(table: LabelTable, classes: Known, true_ids: Collection[str]) -> bool:
    if min(map(len, table.rows)) < 2 or table.has_fractions(0):
        return False
    values = list(map(plain_name, table.texts(0)))
    if all(map(is_file_name, values)) or set(values) == set(map(plain_name, true_ids)):
        return True
    known = sum(loose_name(value) in classes for value in values)
    if len(set(values)) < len(values) or len(values) < _FEWEST_IDS or known == len(values):
        return False
    seconds = table.first_cells(1)
    are_many = len(values) >= _MANY_ROWS
    if not all(map(is_number, values)):
        are_numbered = all(re.search(r"\d", value) for value in values)
        if are_many or (are_numbered and not is_wordnet_code(values[0])):
            return not known
        if known or len(set(seconds)) == len(seconds):
            return False
    else:
        precede_labels = len(set(seconds)) < len(seconds) and 2 * known <= len(values)
        if (are_many or _are_consecutive(values)) and (precede_labels or table.has_fractions(1)):
            return True
    raise InputError(
        f"The first column of {table.where} may hold ids or labels. Add a header, or give "
        f"{option('columns', {'id': '1'})} or {option('columns', {'id': NO_ID})}."
    )


def _are_consecutive(values: list[str]) -> bool:
    """In any order. The values all differ."""
    numbers = list(map(as_number, values))
    return max(numbers) - min(numbers) == len(numbers) - 1


def find_in(table: LabelTable, name: str) -> int | None:
    column = find_column(table.header, name)
    return column if column is not None and column < table.width else None
