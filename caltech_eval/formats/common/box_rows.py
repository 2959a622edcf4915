"""The rows of a box table, with their columns by role."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from caltech_eval.boxes import (
    FLAGS,
    Array,
    B,
    Bools,
    ClassList,
    Convention,
    Decision,
    Detections,
    Floats,
    GroundTruth,
    Images,
    Ints,
    Texts,
    encode,
)
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.boxes.conventions import first_non_finite
from caltech_eval.boxes.decisions import used_option
from caltech_eval.boxes.images import is_id
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.formats.common.column_roles import (
    BOX_ROLES,
    PLACE_ROLES,
    Layout,
    check_unused_columns,
    chosen_columns,
    convention_of,
    find_layout,
    may_tell_runs,
    names_a_box,
)
from caltech_eval.formats.common.format import Hints, Reading
from caltech_eval.messages import listed
from caltech_eval.tables.cells import (
    NO,
    YES,
    as_number,
    count_numbers,
    heading_key,
    is_number,
    plain_name,
)
from caltech_eval.tables.column_names import ColumnChoice, is_numbered
from caltech_eval.tables.sheet import Dropped, Line, Sheet, read_sheets
from caltech_eval.tables.table import Table

BOX_NUMBERS = 4
_WORDS = re.compile(r'[^\s,;"]+')
_TEXT_ROLES = {
    "image",
    "image_id",
    "class",
    "class_id",
    *PLACE_ROLES,
    *FLAGS,
    "occluded",
    "truncated",
    "split",
}
_HIGHEST_LEVEL = 3  # of occlusion
_PERCENT_DECIMALS = 9  # 0.4 must not become a little more than 40
_ROW_NUMBERS = ("", "unnamed0", "index")
_FLAG_VALUES = YES | NO | {"", "-1"}  # Open Images writes -1 for "not known"


class _BoxVocabulary(NamedTuple):
    choices: tuple[ColumnChoice, ...]

    def is_row(self, line: Line) -> bool:
        return count_numbers(line.cells) >= BOX_NUMBERS and not _is_pandas_default(line.cells)

    def is_header(self, line: Line) -> bool:
        if len(line.cells) < BOX_NUMBERS:
            return False
        return _is_pandas_default(line.cells) or names_a_box(line.cells, self.choices)

    def is_note(self, line: Line, header: Line | None) -> bool:
        """Unless it looks like the rows below it, cut short or mistyped."""
        if header is not None or line.is_marked:
            return True
        words = _WORDS.findall(line.text)
        is_numeric = [word.lstrip("+-.")[:1].isdigit() for word in words]
        mostly_numbers = 2 * sum(is_numeric) > len(words)
        ends_in_numbers = is_numeric[-2:] == [True, True]
        if mostly_numbers or ends_in_numbers or sum(is_numeric) >= BOX_NUMBERS:
            return False
        rows = [text for text in line.lines[line.position + 1 :] if _has_box(text)]
        first_words = {_WORDS.findall(row)[0].casefold() for row in rows}
        return bool(rows) and words[0].casefold() not in first_words


def _is_pandas_default(cells: list[str]) -> bool:
    return len(cells) > BOX_NUMBERS and cells[0] in ("", "0") and is_numbered(cells)


def box_table(files: Sequence[File], choices: tuple[ColumnChoice, ...] = ()) -> Table:
    return Table(list(map(_without_pandas_default, read_sheets(files, _BoxVocabulary(choices)))))


def _without_pandas_default(sheet: Sheet) -> Sheet:
    """That header names nothing, so the format's order holds."""
    if not _is_pandas_default(sheet.header):
        return sheet
    lines = sheet.lines
    if not sheet.header[0]:  # the row numbers
        lines = [line.partition(sheet.delimiter or " ")[2] or line for line in lines]
    dropped = [*sheet.dropped, Dropped("title", ",".join(sheet.header))]
    return replace(sheet, lines=lines, header=[], dropped=dropped)


def has_box_rows(file: File) -> bool:
    lines = file.head().decode(errors="replace").splitlines()
    return any(_has_box(line) for line in lines)


def begins_with_box(file: File) -> bool:
    first_line, _, _ = file.head().decode("utf-8-sig", errors="replace").strip().partition("\n")
    return _has_box(first_line.strip())


def _has_box(line: str) -> bool:
    return count_numbers(_WORDS.findall(line)) >= BOX_NUMBERS


@dataclass(frozen=True, eq=False, repr=False)
class BoxRows:
    table: Table
    columns: dict[str, Array]  # by role
    declared: bool = False  # the header or the user named the box's columns
    facts: tuple[str, ...] = ()
    used_options: tuple[Decision, ...] = ()  # for the columns that the user named
    attributes: Mapping[str, Texts] = field(default_factory=dict)  # the columns without a role
    runs_by: tuple[str, ...] = ()  # those of them that may tell runs apart

    @classmethod
    def in_order(cls, table: Table, order: str, columns: Iterable[Array]) -> Self:
        """`order` has the roles of the first columns, such as "class x y w h"."""
        return cls(table, dict(zip(order.split(), columns, strict=False)))

    def __len__(self) -> int:
        return len(self.table)

    @property
    def convention(self) -> Convention:
        convention = convention_of(self.columns)
        assert convention is not None
        return convention

    @cached_property
    def box(self) -> Floats:
        return np.column_stack([self.columns[role] for role in BOX_ROLES[self.convention]])

    @property
    def has_box(self) -> Bools:
        """A row that names an image and has no box says that the image has no objects."""
        return ~np.isnan(self.box[:, 0])

    @property
    def decisions(self) -> tuple[Decision, ...]:
        return (*self.table.decisions, *self.used_options)

    def frames(self) -> Ints:
        number = self.columns["frame"]
        whole = number.astype(np.int64)
        self.table.refuse_rows(number != whole, "the number of a frame or an image must be whole.")
        return whole

    def distinct(self, role: str) -> tuple[Ints, tuple[str, ...]]:
        """A text column, as each row's place among the column's distinct values."""
        if role not in self.columns:
            return np.zeros(len(self), dtype=np.int64), ("",)
        spelling, spellings = encode(self.columns[role].tolist())
        name_of_spelling, names = encode(map(plain_name, spellings))
        return name_of_spelling[spelling], names

    def flag(self, role: str) -> Bools | None:
        if role not in self.columns:
            return None
        codes, values = self.distinct(role)
        for code, value in enumerate(values):
            if value.casefold() not in _FLAG_VALUES:
                self.table.refuse_rows(codes == code, f"{role} is {value!r}. Write 0 or 1.")
        return np.array([value.casefold() in YES for value in values], dtype=bool)[codes]

    def amounts(self, role: str) -> Floats:
        """A column of numbers, or of words for yes and no."""
        codes, values = self.distinct(role)
        if not all(map(is_number, filter(None, values))) or set(values) <= _FLAG_VALUES:
            return np.array(self.flag(role), dtype=np.float64)
        is_blank = np.array([not value for value in values])[codes]
        self.table.refuse_rows(is_blank & self.has_box, f"{role} is missing. Fill it in.")
        return np.array([max(as_number(value or "0"), 0) for value in values])[codes]

    def truth(self, images: Images, image: Ints | None = None, **more: Any) -> GroundTruth:
        """Without `image`, each file has the rows of one image."""
        columns: dict[str, Any] = {flag: self.flag(flag) for flag in FLAGS}
        columns["visibility"] = self.columns.get("visibility")
        if "occluded" in self.columns:
            occluded = self.amounts("occluded")
            are_levels = np.isin(occluded, range(_HIGHEST_LEVEL + 1)).all()
            if are_levels:
                columns["occluded"] = occluded
            if not are_levels or not occluded.any():
                columns["occluded_percent"] = _as_percent(occluded)
        if "truncated" in self.columns:
            columns["truncated_percent"] = _as_percent(self.amounts("truncated"))
        return GroundTruth(images=images, **self._shared_columns(image), **(columns | more))

    def detections(self, images: Images, image: Ints | None = None) -> Detections:
        columns = self._shared_columns(image)
        return Detections(
            images=images, score=self.columns["score"], runs_by=self.runs_by, **columns
        )

    def reading(self, boxes: B, **more: Any) -> Reading[B]:
        """With what there is to say about the table, and `more` of the format's own."""
        reading = Reading(
            boxes=boxes,
            files=self.table.files,
            classes_by="name" if "class_id" in self.columns else "name or number",
            facts=self.facts,
            decisions=self.decisions,
        )
        return replace(reading, **more)

    def _shared_columns(self, image: Ints | None) -> dict[str, Any]:
        label, class_list = self._classes()
        return {
            "image": self.table.file_of_row if image is None else image,
            "box": self.box,
            "convention": self.convention,
            "label": label,
            "class_list": class_list,
            "attributes": self.attributes,
        }

    def _classes(self) -> tuple[Ints, ClassList]:
        label, names = self.distinct("class")
        if len(names) > 1 and NO_CLASS in names:
            lacks_class = self.has_box & (label == names.index(NO_CLASS))
            self.table.refuse_rows(lacks_class, "the class is missing. Give every box its class.")
        if "class_id" not in self.columns:
            return label, ClassList.named(names)
        # With both columns, the id says which class it is, since two may share a name.
        id_code, ids = self.distinct("class_id")
        first_rows = np.unique(id_code, return_index=True)[1]
        own_names = tuple(names[code] for code in label[first_rows].tolist())
        own_ids = tuple(int(text) if is_id(text) else None for text in ids)
        return id_code, ClassList(own_names, own_ids, "id")


def _as_percent(shares: Floats) -> Floats:
    """They are fractions unless one is above 1."""
    return shares if (shares > 1).any() else (100 * shares).round(_PERCENT_DECIMALS)


def read_rows(table: Table, order: str, hints: Hints, unwanted: Collection[str] = ()) -> BoxRows:
    """`order` lists the columns of a file without a header, such as "frame x y w h score"."""
    header = table.header
    layout = find_layout(table, order, hints.columns, unwanted)
    numbers = [at for role, at in layout.roles.items() if role not in _TEXT_ROLES]
    texts = [at for role, at in layout.roles.items() if role in _TEXT_ROLES]
    cells = table.read(
        layout.width,
        numbers,
        [*texts, *layout.doubtful, *layout.dismissed],
        expected=", ".join(header) or order.replace(" ", ", "),
        blanks=bool(header),
    )
    layout = check_unused_columns(table, layout, cells)
    used = [choice.column for choice in hints.columns if chosen_columns(header, [choice])]
    rows = BoxRows(
        table,
        columns={role: cells[position] for role, position in layout.roles.items()},
        declared=layout.declared,
        facts=_unused_fact(layout, header),
        used_options=tuple(used_option(f"columns:{column}") for column in used),
        attributes={
            header[at]: _tidied(cells[at])
            for at in (*layout.unknown, *layout.dismissed)
            if heading_key(header[at]) not in _ROW_NUMBERS
        },
        runs_by=tuple(header[at] for at in layout.unknown if may_tell_runs(header[at])),
    )
    _check_numbers(rows)
    return rows


def _check_numbers(rows: BoxRows) -> None:
    box = rows.box
    if "image" in rows.columns and len(rows):
        rows.table.refuse_totals(rows.columns["image"])
        box = np.where(np.isnan(box).all(axis=1, keepdims=True), 0, box)
    check_finite(rows.table, box)
    if "frame" in rows.columns:
        check_finite(rows.table, rows.columns["frame"][:, None])


def fixed_rows(table: Table, order: str, expected: str, width: int) -> BoxRows:
    """For a format that has no header, and so many columns. All but the class are numbers."""
    texts = [0] if order.startswith("class") else []
    cells = table.read(width, range(len(texts), width), texts, expected=expected)
    rows = BoxRows.in_order(table, order, (cells[position] for position in range(width)))
    check_finite(table, rows.box)
    return rows


def _tidied(cells: Array) -> Texts:
    codes, spellings = encode(cells.tolist())
    return np.array([spelling.strip() for spelling in spellings], dtype=object)[codes]


def _unused_fact(layout: Layout, header: list[str]) -> tuple[str, ...]:
    unused = sorted(set(range(layout.width)) - set(layout.roles.values()))
    names = [header[at] if header and header[at] else str(at + 1) for at in unused]
    return (f"columns without a role: {listed(names)}",) if names else ()


def check_finite(table: Table, values: Floats) -> None:
    row = first_non_finite(values)
    if row is not None:
        raise InputError(
            f"{table.place(row)}: {values[row].tolist()} is not finite, or a number is missing. "
            "Fix or remove the row."
        )


def numbers_at_end(cells: list[str]) -> int:
    """How many numbers end a row. Its first cell is a name, even if that is a number."""
    count = 0
    while count < len(cells) - 1 and is_number(cells[-1 - count]):
        count += 1
    return count


def names_and_numbers(
    table: Table, count: int, expected: str, marked: Bools | None = None
) -> list[Array]:
    """The columns of rows with a name, which may have several words, and then `count` numbers.

    The rows that are `marked` end in a further word.
    """
    names = np.empty(len(table), dtype=object)
    values = np.empty((len(table), count))
    if marked is None:
        marked = np.zeros(len(table), dtype=bool)
    for width, same_width in table.rows_by_width().items():
        for has_mark in (False, True):
            rows = same_width[marked[same_width] == has_mark]
            if not len(rows):
                continue
            words = max(width - has_mark - count, 1)
            numbers = range(words, words + count)
            cells = table.read(
                words + count + has_mark, numbers, range(words), rows=rows, expected=expected
            )
            names[rows] = cells[0]
            for word in range(1, words):
                names[rows] += " " + cells[word]
            values[rows] = np.column_stack([cells[position] for position in numbers])
    return [names, *values.T]


def ends_in(table: Table, mark: str, expected: str) -> Bools:
    marked = np.zeros(len(table), dtype=bool)
    for width, rows in table.rows_by_width().items():
        last = table.read(width, (), [width - 1], rows=rows, expected=expected)[width - 1]
        marked[rows] = [cell.strip().casefold() == mark for cell in last.tolist()]
    return marked
