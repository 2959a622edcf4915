"""Which column of a box table has which role.

A header decides, or else the format's order. A column without a role stops the run if it could
change the result.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from caltech_eval.boxes import Array, Convention
from caltech_eval.errors import InputError
from caltech_eval.messages import choose, listed, option
from caltech_eval.tables.cells import as_number, heading_key, heading_words, is_number, plain_name
from caltech_eval.tables.column_names import ColumnChoice, columns_like, find_column
from caltech_eval.tables.table import Cells, Table

BOX_ROLES: dict[Convention, tuple[str, ...]] = {
    "xyxy": ("x", "y", "x2", "y2"),
    "cxcywh": ("cx", "cy", "w", "h"),
    "xywh": ("x", "y", "w", "h"),
}
PLACE_ROLES = ("set", "folder", "video", "camera")  # with the image's name, these identify it
UNUSED = "unused"

_BOX = r"(?:b?box|bb|bndbox|rect)?"
_SIDE = r"(?:gt|true|pred|predicted|det|detected)?"
_NUMBERED = r"(?:id|name|no|num|number|idx|index)?"
_IMAGE = r"(?:image|img|im)"
# For each role, patterns for its heading without spaces or capitals. The first is the best.
_PATTERNS = {
    "image": (
        rf"{_IMAGE}(?:file)?(?:name|path)?|file(?:name|path)?|path|picture|photo",
        rf"{_IMAGE}id",
    ),
    "frame": (rf"frame{_NUMBERED}|{_IMAGE}(?:index|idx|number|no)",),
    "set": (r"set(?:id)?",),
    "folder": (r"folder|dir|directory",),
    "video": (rf"(?:video|vid|sequence|seq|clip|scene){_NUMBERED}",),
    "camera": (rf"(?:camera|cam){_NUMBERED}",),
    "split": (r"split|subset",),
    "class": (
        rf"{_SIDE}(?:class|category|label|cls)name",
        rf"{_SIDE}(?:class|category|label|cls)",
        rf"{_SIDE}(?:class|category|label|cls)(?:id|idx|index)",
    ),
    "score": (rf"{_SIDE}(?:scores?|confidence|conf|prob|probability)",),
    "x": (rf"{_BOX}(?:x|xmin|minx|x1|left|xtl|xtopleft)",),
    "y": (rf"{_BOX}(?:y|ymin|miny|y1|top|ytl|ytopleft)",),
    "x2": (rf"{_BOX}(?:xmax|maxx|x2|right|xbr)",),
    "y2": (rf"{_BOX}(?:ymax|maxy|y2|bottom|ybr)",),
    "cx": (rf"{_BOX}(?:cx|xc|xcent(?:er|re)|cent(?:er|re)x)",),
    "cy": (rf"{_BOX}(?:cy|yc|ycent(?:er|re)|cent(?:er|re)y)",),
    # A bare "width" may be the image's, so it is the box's only if no heading says "box".
    "w": (r"(?:b?box|bb|rect)(?:w|width)", r"w", r"width"),
    "h": (r"(?:b?box|bb|rect)(?:h|height)", r"h", r"height"),
    "image_width": (rf"{_IMAGE}(?:w|width)",),
    "image_height": (rf"{_IMAGE}(?:h|height)",),
    "difficult": (r"(?:is)?difficult",),
    "crowd": (r"(?:is)?(?:crowd|groupof)",),
    "ignore": (r"(?:is)?ignored?",),
    "visibility": (r"visibility|visratio",),
    # Tools mean many things by these headings, so only the user gives a column such a role.
    "occluded": (),
    "truncated": (),
}
ROLES = (*_PATTERNS, UNUSED)
_CORNERS_FROM_ZERO = {"0": "1", "1": "2"}  # x0, y0, x1, y1
_SIDES = {role for roles in BOX_ROLES.values() for role in roles}
_IMAGE_SIDES = {"w": "image_width", "h": "image_height"}

_NEVER_A_CLASS = (
    "id index idx unnamed row area source pose occluded truncated depiction inside depth "
    "time timestamp date note notes comment comments annotator track url split subset "
    "distance range speed age weather light lighting night daytime timeofday"
)
_MAY_BE_A_CLASS = "class label category cls type species object name tag"
_MAY_BE_A_SIDE = "x y w h width height left top right bottom"
_MAY_BE_A_PLACE = "video vid sequence seq camera cam clip scene view"
_MAY_BE_AN_ANGLE = "angle rotation theta"
_MAY_BE_A_SPLIT = "split subset"
_MAY_BE_A_RUN = "model run epoch checkpoint ckpt detector method experiment seed trial weights"
_SECOND_ROLES = {"class": "class_id", "image": "image_id"}


# ---- By their headings


def convention_of(roles: Collection[str]) -> Convention | None:
    for convention, needed in BOX_ROLES.items():
        if all(role in roles for role in needed):
            return convention
    return None


@lru_cache(maxsize=64)
def candidate_columns(
    header: tuple[str, ...], choices: tuple[ColumnChoice, ...]
) -> dict[str, list[int]]:
    """For each role, the columns whose headings fit it, best first."""
    chosen = chosen_columns(header, choices)
    taken = {position for positions in chosen.values() for position in positions}
    keys = _keys(header)
    found = {}
    for role, patterns in _PATTERNS.items():
        positions = [at for at in columns_like(keys, patterns) if at not in taken]
        if positions:
            found[role] = positions
    return found | chosen


def chosen_columns(header: Sequence[str], choices: Sequence[ColumnChoice]) -> dict[str, list[int]]:
    """The columns that the user has named, as far as this table has them."""
    chosen: dict[str, list[int]] = {}
    for choice in choices:
        role = choose(choice.role, ROLES, "role of a column")
        position = find_column(header, choice.column)
        if position is None:
            continue
        if role in chosen and role != UNUSED and position not in chosen[role]:
            raise InputError(f"Two columns of one table were named as the {role}. Name one.")
        chosen.setdefault(role, []).append(position)
    return chosen


def names_a_box(cells: Sequence[str], choices: tuple[ColumnChoice, ...]) -> bool:
    """Whether these cells are a header. Columns that were chosen by number say nothing of that."""
    by_heading = tuple(choice for choice in choices if not choice.column.isdecimal())
    return convention_of(candidate_columns(tuple(cells), by_heading)) is not None


def may_tell_runs(heading: str) -> bool:
    """Unlike "model score" or "run time", which measure something."""
    words = [word for word in heading_words(heading) if word not in ("name", "id", "number")]
    return bool(words) and words[-1] in _MAY_BE_A_RUN.split()


def _has_word(heading: str, words: str) -> bool:
    return not set(words.split()).isdisjoint(heading_words(heading))


def _keys(header: Sequence[str]) -> list[str]:
    keys = [heading_key(heading) for heading in header]
    if not any(re.fullmatch(rf"{_BOX}x0", key) for key in keys):
        return keys
    renumbered = []
    for key in keys:
        is_corner = re.fullmatch(rf"{_BOX}[xy][01]", key)
        renumbered.append(key[:-1] + _CORNERS_FROM_ZERO[key[-1]] if is_corner else key)
    return renumbered


# ---- The layout of a table


@dataclass(frozen=True)
class Layout:
    width: int
    roles: dict[str, int]  # each role's column
    declared: bool  # the header or the user named the box's columns
    rivals: dict[int, str] = field(default_factory=dict)  # columns that also fit a filled role
    unknown: tuple[int, ...] = ()  # columns whose headings fit no role
    class_is_wanted: bool = False
    dismissed: tuple[int, ...] = ()  # those that the user has called unused

    @property
    def doubtful(self) -> list[int]:
        """The columns without a role, which must be shown to be harmless."""
        return [*self.rivals, *self.unknown]


def find_layout(
    table: Table, order: str, choices: tuple[ColumnChoice, ...], unwanted: Collection[str]
) -> Layout:
    header = table.header
    usual = {role: position for position, role in enumerate(order.split())}
    if header:
        return _headed_layout(table, header, usual, choices, unwanted)

    chosen = {role: found[0] for role, found in chosen_columns([], choices).items()}
    declared = convention_of(chosen) is not None
    kept = {role: at for role, at in usual.items() if not (declared and role in _SIDES)}
    roles = {role: at for role, at in kept.items() if at not in chosen.values()} | chosen
    roles.pop(UNUSED, None)
    missing = usual.keys() - _SIDES - roles.keys()
    if declared and len(table) and len(chosen) == len(table.cells(0)):
        missing.discard("class")  # the user has named every column
    if convention_of(roles) is None or missing:
        raise InputError(
            f"{table.files[0].where} has no header that names its columns, such as "
            "image,class,x,y,w,h or image,class,x1,y1,x2,y2. Add one, or name each column by its "
            f"number, as in {option('columns', {'image': '1'})}."
        )
    width = max(len(table.cells(0)) if len(table) else 0, max(roles.values()) + 1)
    return Layout(width, roles, declared)


def _headed_layout(
    table: Table,
    header: list[str],
    usual: dict[str, int],
    choices: tuple[ColumnChoice, ...],
    unwanted: Collection[str],
) -> Layout:
    candidates = dict(candidate_columns(tuple(header), choices))
    if max(max(positions) for positions in candidates.values()) >= len(header):
        raise InputError(f"{table.files[0].where} has only {len(header)} columns.")
    called_unused = tuple(candidates.get(UNUSED, ()))
    dismissed = [at for role in (UNUSED, *unwanted) for at in candidates.pop(role, [])]
    _add_vague_headings(candidates, header, dismissed)
    convention = convention_of(candidates)
    assert convention is not None  # or the line would be no header
    for side in _SIDES - set(BOX_ROLES[convention]):
        _set_aside(side, candidates, dismissed)
    for side, image_side in _IMAGE_SIDES.items():
        if len(candidates.get(side, ())) > 1 and heading_key(header[candidates[side][-1]]) != side:
            candidates.setdefault(image_side, [candidates[side][-1]])
            candidates[side] = candidates[side][:-1]

    if "frame" in usual and "frame" not in candidates and "image" in candidates:
        candidates["frame"] = candidates.pop("image")
    taken = {at for positions in candidates.values() for at in positions}.union(dismissed)
    class_is_wanted = "class" not in candidates and "class" not in unwanted
    for role, position in usual.items():
        if role in _SIDES or role in candidates:
            continue
        # A column under a heading that we do not know keeps its usual place.
        if position in taken or position >= len(header):
            raise missing_column(table, role)
        candidates[role] = [position]
        taken.add(position)

    return Layout(
        width=len(header),
        roles={role: positions[0] for role, positions in candidates.items()},
        declared=True,
        rivals={at: role for role, positions in candidates.items() for at in positions[1:]},
        unknown=tuple(at for at in range(len(header)) if at not in taken),
        dismissed=called_unused,
        class_is_wanted=class_is_wanted and (not usual or "class" in usual),
    )


def missing_column(table: Table, role: str) -> InputError:
    return InputError(
        f"{table.files[0].where} has no {role} column. Add one, or name it with "
        f"{option('columns', {role: 'HEADING'})}."
    )


def _add_vague_headings(
    candidates: dict[str, list[int]], header: list[str], dismissed: list[int]
) -> None:
    """What "name" and "index" mean depends on the other columns."""
    taken = {at for positions in candidates.values() for at in positions}.union(dismissed)
    free = {heading_key(heading): at for at, heading in enumerate(header) if at not in taken}
    has_image = "image" in candidates or "frame" in candidates
    if "name" in free and has_image:
        candidates["class"] = [free["name"], *candidates.get("class", [])]
    elif "name" in free:
        candidates["image"] = [free["name"]]
    elif "index" in free and not has_image:
        candidates["frame"] = [free["index"]]


def _set_aside(side: str, candidates: dict[str, list[int]], dismissed: list[int]) -> None:
    """Beside the corners, a width and a height add nothing to the box, but may be the image's."""
    positions = candidates.pop(side, [])
    if positions and side in _IMAGE_SIDES and _IMAGE_SIDES[side] not in candidates:
        candidates[_IMAGE_SIDES[side]] = positions[-1:]
        positions = positions[:-1]
    dismissed += positions


# ---- Columns without a role


def check_unused_columns(table: Table, layout: Layout, cells: Cells) -> Layout:
    """The layout, with a role for any second column of ids beside the names."""
    header = table.header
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
    if _has_word(heading, _MAY_BE_AN_ANGLE) and not values <= {"", "0"}:
        return "angle"
    if _has_word(heading, _MAY_BE_A_SPLIT) and len(values) > 1:
        return "split"
    if _has_word(heading, _MAY_BE_A_PLACE) and len(values) > 1:
        return "video"
    if _has_word(heading, _MAY_BE_A_SIDE):
        size_is_vague = "w" in layout.roles and heading_key(header[layout.roles["w"]]) == "width"
        return "w" if size_is_vague else ""
    if not layout.class_is_wanted:
        return ""
    if _has_word(heading, _MAY_BE_A_CLASS):
        return "class"
    is_measurement = any(is_number(value) and not value.lstrip("-").isdecimal() for value in values)
    if (
        is_measurement
        or not heading
        or _has_word(heading, _NEVER_A_CLASS)
        or may_tell_runs(heading)
    ):
        return ""
    return "class"


def _message(table: Table, heading: str, role: str) -> str:
    start = f"{table.files[0].where} has the column {heading!r}"
    dismiss = f"If it does not matter, give {option('columns', {UNUSED: heading})}."
    if role == "angle":
        return f"{start}, and rotated boxes are not read from a table. {dismiss}"
    if role == "split":
        name_it = option("columns", {role: heading})
        return f"{start} with several values. If it is the split, give {name_it}. {dismiss}"
    meaning = {"w": "a side of the box", "video": "a video or a camera", "class": "the class"}
    return (
        f"{start}, which may be {meaning[role]}. If it is, name its role, as in "
        f"{option('columns', {role: heading})}. {dismiss}"
    )
