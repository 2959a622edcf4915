"""What the headings of a box table say about its columns."""

import re
from collections.abc import Sequence
from functools import lru_cache

from caltech_eval.boxes import Convention
from caltech_eval.errors import InputError
from caltech_eval.formats.common.format import ColumnChoice
from caltech_eval.messages import choose
from caltech_eval.tables.cells import heading_key, heading_words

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
    "difficult": (r"difficult",),
    "crowd": (r"(?:is)?(?:crowd|groupof)",),
    "ignore": (r"ignore",),
    "visibility": (r"visibility|visratio",),
}
ROLES = (*_PATTERNS, UNUSED)
_CORNERS_FROM_ZERO = {"0": "1", "1": "2"}  # x0, y0, x1, y1


def convention_of(roles: Sequence[str] | dict[str, object]) -> Convention | None:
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
        positions = [
            position
            for pattern in patterns
            for position, key in enumerate(keys)
            if position not in taken and re.fullmatch(pattern, key)
        ]
        if positions:
            found[role] = positions
    return found | chosen


def chosen_columns(header: Sequence[str], choices: Sequence[ColumnChoice]) -> dict[str, list[int]]:
    """The columns that the user has named, as far as this table has them."""
    keys = [heading_key(heading) for heading in header]
    chosen: dict[str, list[int]] = {}
    for choice in choices:
        role = choose(choice.role, ROLES, "role of a column")
        if choice.column in header:
            position = list(header).index(choice.column)
        elif heading_key(choice.column) in keys:
            position = keys.index(heading_key(choice.column))
        elif choice.column.isdecimal() and int(choice.column) > 0:
            position = int(choice.column) - 1
        else:
            continue
        if role in chosen and role != UNUSED and position not in chosen[role]:
            raise InputError(f"Two columns of one table were named as the {role}. Name one.")
        chosen.setdefault(role, []).append(position)
    return chosen


def names_a_box(cells: Sequence[str], choices: tuple[ColumnChoice, ...]) -> bool:
    """Whether these cells are a header. Columns that were chosen by number say nothing of that."""
    by_heading = tuple(choice for choice in choices if not choice.column.isdecimal())
    return convention_of(list(candidate_columns(tuple(cells), by_heading))) is not None


def has_word(heading: str, words: str) -> bool:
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
