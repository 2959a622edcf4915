"""Which column of a box table has which role."""

from collections.abc import Collection
from dataclasses import dataclass, field

from caltech_eval.boxes import Convention
from caltech_eval.errors import InputError
from caltech_eval.formats.common.format import Hints
from caltech_eval.formats.common.headings import (
    BOX_ROLES,
    UNUSED,
    candidate_columns,
    chosen_columns,
    convention_of,
)
from caltech_eval.formats.common.rows import header_of
from caltech_eval.messages import option
from caltech_eval.tables.cells import heading_key
from caltech_eval.tables.table import Table

_SIDES = {role for roles in BOX_ROLES.values() for role in roles}
_IMAGE_SIDES = {"w": "image_width", "h": "image_height"}


@dataclass(frozen=True)
class Layout:
    width: int
    roles: dict[str, int]  # each role's column
    convention: Convention
    declared: bool  # the header or the user named the box's columns
    rivals: dict[int, str] = field(default_factory=dict)  # columns that also fit a filled role
    unknown: tuple[int, ...] = ()  # columns whose headings fit no role
    class_is_wanted: bool = False

    @property
    def doubtful(self) -> list[int]:
        """The columns without a role, which must be shown to be harmless."""
        return [*self.rivals, *self.unknown]


def find_layout(table: Table, order: str, hints: Hints, unwanted: Collection[str]) -> Layout:
    header = header_of(table)
    usual = {role: position for position, role in enumerate(order.split())}
    if header:
        return _headed_layout(table, header, usual, hints, unwanted)

    chosen = {role: found[0] for role, found in chosen_columns([], hints.columns).items()}
    declared = convention_of(list(chosen)) is not None
    kept = {role: at for role, at in usual.items() if not (declared and role in _SIDES)}
    roles = {role: at for role, at in kept.items() if at not in chosen.values()} | chosen
    roles.pop(UNUSED, None)
    convention = convention_of(list(roles))
    missing = usual.keys() - _SIDES - roles.keys()
    if declared and len(table) and len(chosen) == len(table.cells(0)):
        missing.discard("class")  # the user has named every column
    if convention is None or missing:
        raise InputError(
            f"{table.files[0].where} has no header that names its columns, such as "
            "image,class,x,y,w,h or image,class,x1,y1,x2,y2. Add one, or name each column by its "
            f"number, as in {option('columns', {'image': '1'})}."
        )
    width = max(len(table.cells(0)) if len(table) else 0, max(roles.values()) + 1)
    return Layout(width, roles, convention, declared)


def _headed_layout(
    table: Table, header: list[str], usual: dict[str, int], hints: Hints, unwanted: Collection[str]
) -> Layout:
    candidates = dict(candidate_columns(tuple(header), hints.columns))
    if max(max(positions) for positions in candidates.values()) >= len(header):
        raise InputError(f"{table.files[0].where} has only {len(header)} columns.")
    dismissed = [at for role in (UNUSED, *unwanted) for at in candidates.pop(role, [])]
    _add_vague_headings(candidates, header, dismissed)
    convention = convention_of(list(candidates))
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
            raise InputError(
                f"{table.files[0].where} has no {role} column. Add one, or name it with "
                f"{option('columns', {role: 'HEADING'})}."
            )
        candidates[role] = [position]
        taken.add(position)

    return Layout(
        width=len(header),
        roles={role: positions[0] for role, positions in candidates.items()},
        convention=convention,
        declared=True,
        rivals={at: role for role, positions in candidates.items() for at in positions[1:]},
        unknown=tuple(at for at in range(len(header)) if at not in taken),
        class_is_wanted=class_is_wanted and (not usual or "class" in usual),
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
