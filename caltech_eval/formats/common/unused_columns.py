"""A column without a role stops the run if it could change the result."""

from dataclasses import replace

from caltech_eval.boxes import Array
from caltech_eval.errors import InputError
from caltech_eval.formats.common.headings import UNUSED, has_word
from caltech_eval.formats.common.layouts import Layout
from caltech_eval.formats.common.rows import header_of
from caltech_eval.messages import listed, option
from caltech_eval.tables.cells import as_number, heading_key, is_number, plain_name
from caltech_eval.tables.table import Columns, Table

_NEVER_A_CLASS = (
    "id index idx unnamed row area source pose occluded truncated depiction inside depth "
    "time timestamp date note notes comment comments annotator track url split subset"
)
_MAY_BE_A_CLASS = "class label category cls type species object name tag"
_MAY_BE_A_SIDE = "x y w h width height left top right bottom"
_MAY_BE_A_PLACE = "video vid sequence seq camera cam clip scene view"
_MAY_BE_AN_ANGLE = "angle rotation theta"
_MAY_BE_A_SPLIT = "split subset"
_SECOND_ROLES = {"class": "class_id", "image": "image_id"}


def check_unused_columns(table: Table, layout: Layout, cells: Columns) -> Layout:
    """The layout, with a role for any second column of ids beside the names."""
    header = header_of(table)
    roles = dict(layout.roles)
    for position, role in layout.rivals.items():
        first = cells[layout.roles[role]]
        second = cells[position]
        holds_ids = all(plain_name(cell).isdecimal() or not cell for cell in set(second.tolist()))
        if role in _SECOND_ROLES and holds_ids and _determines(second, first):
            roles[_SECOND_ROLES[role]] = position
            if role == "class" or _determines(first, second):
                continue
        if role in _SECOND_ROLES and _determines(first, second):
            continue
        if role not in _SECOND_ROLES and _are_equal(first, second):
            continue
        both = listed([header[layout.roles[role]], header[position]])
        raise InputError(
            f"{table.files[0].where} has two columns that may be the {role}: {both}. "
            f"Name the right one, as in {option('columns', {role: header[position]})}."
        )

    for position in layout.unknown:
        role = _possible_role(header[position], cells[position], layout, header)
        if role:
            raise InputError(_message(table, header[position], role))
    return replace(layout, roles=roles)


def _determines(first: Array, second: Array) -> bool:
    """Whether each value of the first column always comes with one value of the second."""
    return len(set(zip(first.tolist(), second.tolist(), strict=True))) == len(set(first.tolist()))


def _are_equal(first: Array, second: Array) -> bool:
    if first.dtype == object:
        return first.tolist() == second.tolist()
    return all(map(is_number, second)) and first.tolist() == list(map(as_number, second))


def _possible_role(heading: str, column: Array, layout: Layout, header: list[str]) -> str:
    values = {plain_name(cell) for cell in set(column.tolist())}
    if values <= {""}:
        return ""
    if has_word(heading, _MAY_BE_AN_ANGLE) and not values <= {"", "0"}:
        return "angle"
    if has_word(heading, _MAY_BE_A_SPLIT) and len(values) > 1:
        return "split"
    if has_word(heading, _MAY_BE_A_PLACE) and len(values) > 1:
        return "video"
    if has_word(heading, _MAY_BE_A_SIDE):
        size_is_vague = "w" in layout.roles and heading_key(header[layout.roles["w"]]) == "width"
        return "w" if size_is_vague else ""
    if not layout.class_is_wanted:
        return ""
    if has_word(heading, _MAY_BE_A_CLASS):
        return "class"
    is_measurement = any(is_number(value) and not value.lstrip("-").isdecimal() for value in values)
    if is_measurement or not heading or has_word(heading, _NEVER_A_CLASS):
        return ""
    return "class"


def _message(table: Table, heading: str, role: str) -> str:
    start = f"{table.files[0].where} has the column {heading!r}"
    dismiss = f"If it does not matter, give {option('columns', {UNUSED: heading})}."
    if role == "angle":
        return f"{start}, and rotated boxes are not read from a table. {dismiss}"
    if role == "split":
        return f"{start} with several values. Keep the rows of one split. {dismiss}"
    meaning = {"w": "a side of the box", "video": "a video or a camera", "class": "the class"}
    return (
        f"{start}, which may be {meaning[role]}. If it is, name its role, as in "
        f"{option('columns', {role: heading})}. {dismiss}"
    )
