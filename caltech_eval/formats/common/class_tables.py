"""A text file of classes: their names, and perhaps their ids, codes and colours.

A header says which column is which. Without one, a row is a name, and whatever all the rows have
before or after it: a colour, a code or an id. In a table of colours, the last three numbers are
surely the colour. In a list of classes, they may be part of the name.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from caltech_eval.boxes import Decision
from caltech_eval.boxes.classes import WORDNET_CODE, Colour
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.tables.cells import (
    COMMENT_MARKS,
    PADDING,
    SPACES,
    count_numbers,
    heading_key,
    plain_name,
    split_cells,
)
from caltech_eval.tables.column_names import columns_like, heads_a_series, is_numbered
from caltech_eval.tables.sheet import ROWS_LOOKED_AT, Line, Sheet, read_sheets

ClassColumns = dict[str, list[str]]  # under "name", "id", "code" and "colour"

_CLASS = r"class|label|category"
# Patterns for a heading without spaces or capitals. The first is the best.
_NAME_HEADINGS = (r"displayname", rf"(?:{_CLASS})?names?", _CLASS)
_ID_HEADINGS = (rf"(?:{_CLASS})?id", rf"(?:{_CLASS})?(?:index|idx|number|no)", _CLASS)
_CHANNEL_HEADINGS = ("r|red", "g|green", "b|blue")
_LIST_HEADINGS = r"classes|classnames?|labels|labelname|names|categories"
_SHEET_HEADINGS = rf"{_CLASS}|name"  # in other files than spreadsheets, they may be classes

_CODE = rf"/[mg]/\w+|{WORDNET_CODE}"  # the first kind is Open Images'
_WHOLE = r"\d{1,15}(?:\.0+|\.\d+[eE]\+0\d)?"  # a spreadsheet may write 1.0 or 1.00E+00
_GAP = r'"?[\s,;:]+"?'
_BRACKET_GAP = r'[\s,;:"()\[\]]+'
_CHANNEL_GAPS = (r"\s+", r"\s*[,;:]\s*", r'"[,;\s]+"')  # a colour keeps to one of them
_COLOUR = "(?:{})".format("|".join(gap.join([_WHOLE] * 3) for gap in _CHANNEL_GAPS))
_LAST_COLOUR = rf"(?P<field>{_COLOUR})[)\]]*"
_CODED_ROW = rf"(?P<field>{_CODE}){_GAP}(?P<name>.+)"
_CVAT_ROW = r"(?P<name>[^:]+):(?P<field>\d+,\d+,\d+|(?=::$)):.*"  # of its labelmap

# What a row without a header may have besides its name. They are taken off in this order.
_Fields = Sequence[tuple[str, str]]
_COLOUR_FIRST: _Fields = (
    ("id", rf"(?P<field>{_WHOLE}){_GAP}(?P<name>{_COLOUR}{_BRACKET_GAP}.+)"),
    ("colour", rf"[(\[]?(?P<field>{_COLOUR}){_BRACKET_GAP}(?P<name>.+)"),
)
_LIST_FIELDS: _Fields = (
    ("colour", _CVAT_ROW),
    *_COLOUR_FIRST,
    ("code", rf"(?P<field>{WORDNET_CODE}){_GAP}(?P<name>{_WHOLE}{_GAP}.+)"),
    ("id", rf"(?P<field>{_WHOLE}){_GAP}(?P<name>.+)"),
    ("code", _CODED_ROW),
    ("colour", rf"(?P<name>.+?){_BRACKET_GAP}(?P<field>{_COLOUR}){_GAP}(?:0|255)"),  # and alpha
    ("colour", rf"(?P<name>.+?){_BRACKET_GAP}{_LAST_COLOUR}"),
    ("id", rf'(?P<name>.+?)[,;\t] *"?(?P<field>{_WHOLE})'),  # "limit: 30" is a name
)
_COLOUR_FIELDS: _Fields = (
    ("colour", _CVAT_ROW),
    ("colour", rf"(?:(?P<name>.*?){_BRACKET_GAP})?{_LAST_COLOUR}"),
    *_COLOUR_FIRST,
    ("id", rf"(?P<field>{_WHOLE})(?:\s+|{_GAP}(?=\D))(?P<name>.+)"),  # "4:3" is a name
)
_ENDS_IN_CHANNEL = rf"(?P<name>.*[^\W\d])(?P<gap>{_BRACKET_GAP})[12]?\d?\d"
_OPAQUE = "255"
_MARKS = "".join(COMMENT_MARKS)


class ClassTable(NamedTuple):
    names: list[str]
    ids: list[int]  # the rows' numbers from 0, if the file gives none
    codes: list[str]  # empty if the file has none
    colours: list[Colour]  # likewise, or if they are not wanted
    decisions: tuple[Decision, ...]


@dataclass(frozen=True)
class _ClassVocabulary:
    of_colours: bool

    @property
    def fields(self) -> _Fields:
        return _COLOUR_FIELDS if self.of_colours else _LIST_FIELDS

    def is_row(self, line: Line) -> bool:
        if line.is_marked or _is_header_of_pandas(line):
            return False
        has_number = line.delimiter is not SPACES and count_numbers(line.cells) > 0
        # A title may begin with a number, as a row with an id does.
        patterns = (pattern for kind, pattern in self.fields if kind != "id")
        has_field = any(re.fullmatch(pattern, line.text.strip(PADDING)) for pattern in patterns)
        return (has_number or has_field) and not self.is_note(line, None)

    def is_header(self, line: Line) -> bool:
        if line.is_marked or line.delimiter is SPACES or len(line.cells) < 2 or not line.below:
            return False
        if _channels(line.cells):
            return True
        if self.of_colours:
            return False  # any other line is a title, and the rows say where the colour is
        is_aligned_text = any("\t\t" in text for text in (line.text, *line.texts_below))
        # In a plain list, "label, tag" is a class.
        heads_all = line.position == 0 and min(map(len, line.below)) > 1
        heads_rows = heads_all or any(map(_is_whole, line.below[0]))
        return heads_rows and not is_aligned_text and bool(columns_like(line.cells, _NAME_HEADINGS))

    def is_note(self, line: Line, header: Line | None) -> bool:
        text = line.text.strip(PADDING)
        after_marks = text.lstrip(_MARKS)[:1]
        if text.startswith("#") and (after_marks == " " or self.of_colours):
            return True
        if _is_header_of_pandas(line):
            return True
        if header is not None:
            return not line.is_marked or after_marks != header.delimiter  # "#" may be a class
        if self.of_colours and re.search(rf"\d{_GAP}\d", text):
            return False  # it may be a damaged colour
        others = line.texts_below
        if line.is_marked:
            others = [other for other in line.lines if not other.startswith(COMMENT_MARKS)]
        heads_ids = bool(columns_like(text.split()[:1], _ID_HEADINGS[:2])) and " " in text
        usual = _field_of_most(others, self.fields, heads_ids)
        return usual is not None and not usual.fullmatch(text)


def _is_header_of_pandas(line: Line) -> bool:
    """It numbers the columns that have no name: 0,1,2."""
    cells = re.split("[,;\t]", line.text)
    if line.position > 0 or len(cells) < 2 or not is_numbered(cells):
        return False
    heads_an_index = not cells[0]
    return heads_an_index or all(any(map(str.isalpha, text)) for text in line.texts_below)


def read_class_table(file: File, of_colours: bool = False) -> ClassTable:
    vocabulary = _ClassVocabulary(of_colours)
    (sheet,) = read_sheets([file], vocabulary)
    if not sheet.lines:
        raise InputError(f"{file.where} lists no class. Write a name on each line.")
    columns = _by_headings(sheet) if sheet.header else _by_fields(sheet, vocabulary)
    ids = [int(plain_name(cell)) for cell in columns.get("id", ())]
    colours = enumerate(columns.get("colour", ()) if of_colours else ())
    return ClassTable(
        names=columns["name"],
        ids=ids or list(range(len(sheet.lines))),
        codes=columns.get("code", []),
        colours=[_colour(text, sheet, row) for row, text in colours if text],
        decisions=sheet.decisions,
    )


def _colour(text: str, sheet: Sheet, row: int) -> Colour:
    channels = list(map(plain_name, re.split(_BRACKET_GAP, text)))
    if len(channels) != len(_CHANNEL_HEADINGS) or not all(map(str.isdecimal, channels)):
        raise InputError(f"{sheet.place(row)}: red, green and blue are whole numbers up to 255.")
    red, green, blue = map(int, channels)
    return red, green, blue


def _is_whole(cell: str) -> bool:
    return plain_name(cell).removeprefix("-").isdecimal()


def _is_code(cell: str) -> bool:
    return re.fullmatch(_CODE, cell) is not None


# ---- Without a header


def _by_fields(sheet: Sheet, vocabulary: _ClassVocabulary) -> ClassColumns:
    names = [line.strip(PADDING) for line in sheet.lines]
    _refuse_odd_lines(names, sheet, vocabulary.fields)
    columns: ClassColumns = {}
    for kind, pattern in vocabulary.fields:
        if kind in columns or not re.fullmatch(pattern, names[0]):
            continue
        rows = _fitting(pattern, names)
        rests = [(row["name"] or "").strip(PADDING) for row in rows]
        would_merge = vocabulary.of_colours and kind == "id" and len(set(rests)) < len(rests)
        if len(rows) < len(names) or _are_one_word(rests) or would_merge:
            continue
        columns[kind] = [row["field"] for row in rows]
        names = rests
        if pattern in (_CVAT_ROW, _CODED_ROW):
            break  # all the rest is the name
    columns["name"] = names
    if "colour" in columns:
        _refuse_other_channels(columns, sheet, vocabulary.of_colours)
    return columns


def _fitting(pattern: str, lines: Sequence[str]) -> list[re.Match[str]]:
    return list(filter(None, map(re.compile(pattern).fullmatch, lines)))


def _are_one_word(names: list[str]) -> bool:
    """Then the numbers belong to the names, as in "2 wheeler" and "3 wheeler"."""
    return len(names) > 1 and len(set(names)) == 1 and any(names)


def _refuse_other_channels(columns: ClassColumns, sheet: Sheet, of_colours: bool) -> None:
    rows = _fitting(_ENDS_IN_CHANNEL, columns["name"])
    stems = [row["name"] for row in rows]
    has_fourth = len(rows) == len(sheet.lines) and not _are_one_word(stems)
    has_fourth &= all(row["gap"] in columns["colour"][0] for row in rows[:1])
    has_other_order = False
    if of_colours:  # "zone 1" may be a name: the masks show whether the colours are right
        has_fourth &= all(colour.endswith(_OPAQUE) for colour in columns["colour"])
        titles = (line.text for line in sheet.dropped if line.kind == "title")
        has_other_order = any(map(_heads_another_order, titles))
    if has_fourth or has_other_order:
        raise InputError(
            f"{sheet.file.where} seems to have a fourth channel, or its columns in another order. "
            "Part them with commas, below a header such as name,b,g,r,id."
        )


def _heads_another_order(title: str) -> bool:
    """A header that only spaces part is taken for a title."""
    words = re.split(_BRACKET_GAP, title.strip(PADDING))
    channels = _channels(words)
    is_at_an_end = 0 in channels or len(words) - 1 in channels
    return bool(channels) and not (is_at_an_end and channels == sorted(channels))


def _field_of_most(
    lines: Sequence[str], fields: _Fields, are_ids: bool = False
) -> re.Pattern[str] | None:
    """A number that only a space sets off may be part of a name, unless such numbers count."""
    lines = [line.strip(PADDING) for line in lines[:ROWS_LOOKED_AT] if line.strip(PADDING)]
    for kind, pattern in fields:
        rows = _fitting(pattern, lines)
        spaced = [int(float(row["field"])) for row in rows if kind == "id" and _is_spaced(row)]
        counts = [list(range(first, first + len(rows))) for first in (0, 1)]
        if 2 * len(rows) <= len(lines):
            continue
        if len(rows) == 1:  # by chance, unless it begins as "0,cat" does
            is_sure = kind != "colour" and not spaced and rows[0].start("field") == 0
        else:
            is_sure = are_ids or not spaced or spaced in counts
        if is_sure:
            return rows[0].re
    return None


def _is_spaced(row: re.Match[str]) -> bool:
    return row[0].startswith(f"{row['field']} ")


def _refuse_odd_lines(lines: list[str], sheet: Sheet, fields: _Fields) -> None:
    pattern = _field_of_most(lines, fields)
    bare_marks = [row for row, line in enumerate(lines) if not line.strip(_MARKS)]
    if pattern is not None:
        odd = [row for row, line in enumerate(lines) if not pattern.fullmatch(line)]
        if odd:
            raise InputError(
                f"{sheet.place(odd[0])}: {lines[odd[0]][:60]!r} is not like the other lines, such "
                f"as {next(filter(pattern.fullmatch, lines))[:60]!r}. Fix or remove it."
            )
    elif bare_marks and sheet.dropped:
        raise InputError(
            f"{sheet.place(bare_marks[0])}: {lines[bare_marks[0]]!r} may be a class, or belong to "
            'the comments. Remove them, or write each class with its id, as in "0 person".'
        )
    elif len(lines) > 1 and _may_be_heading(lines, sheet.file):
        raise InputError(
            f"{sheet.file.where} begins with {lines[0]!r}, which may be a header or class 0. "
            'Remove a header, or write each class with its id, as in "0 person".'
        )


def _may_be_heading(lines: list[str], file: File) -> bool:
    first, second = lines[:2]
    heads_sheet = heads_a_series([first], second) or columns_like([first], [_SHEET_HEADINGS])
    is_sheet = file.suffix in (".csv", ".tsv")
    return bool(columns_like([first], [_LIST_HEADINGS]) or (is_sheet and heads_sheet))


# ---- With a header


def _channels(header: Sequence[str]) -> list[int]:
    """The columns of red, green and blue, if it has them all."""
    channels = columns_like(header, _CHANNEL_HEADINGS)
    return channels if len(channels) == len(_CHANNEL_HEADINGS) else []


def _by_headings(sheet: Sheet) -> ClassColumns:
    header = sheet.header
    columns = _cut_into_columns(sheet)
    channels = _channels(header)
    coded = [at for at, column in enumerate(columns) if all(map(_is_code, column))]
    alpha = columns_like(header, ["a|alpha"]) if channels else []
    free = [at for at in range(len(columns)) if at not in channels + alpha + coded]
    numbered = [at for at in free if all(map(_is_whole, columns[at]))]
    texts = [at for at in free if at not in numbered]
    # Under "class" or "label" there may be ids, and then another column has the names.
    headed = [
        at
        for at in columns_like(header, _NAME_HEADINGS)
        if at in texts or (at in numbered and heading_key(header[at]).endswith("name"))
    ]
    last_resort = [] if channels else free[-1:]  # colours need no names
    name_at = next(iter(headed + texts + coded + last_resort), None)
    found = {"name": [""] * len(sheet.lines) if name_at is None else columns[name_at]}
    id_at = _id_column(sheet, {at: columns[at] for at in free if at != name_at})
    if id_at is not None:
        found["id"] = columns[id_at]
    if coded:
        found["code"] = columns[coded[0]]
    if channels:
        found["colour"] = list(map(";".join, zip(*(columns[at] for at in channels), strict=True)))
    return found


def _cut_into_columns(sheet: Sheet) -> list[list[str]]:
    """A text may have the delimiter, so the last column that is no channel takes further cells."""
    header = sheet.header
    rows = [split_cells(line, sheet.delimiter) for line in sheet.lines]
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    start = max(set(range(len(header))) - set(_channels(header)), default=0)
    for row in rows:
        stop = start + 1 + len(row) - len(header)
        row[start:stop] = [f"{sheet.delimiter} ".join(filter(None, row[start:stop]))]
    return list(map(list, zip(*rows, strict=True)))


def _id_column(sheet: Sheet, columns: dict[int, list[str]]) -> int | None:
    """`columns` are those that have no other role."""
    for at in filter(columns.__contains__, columns_like(sheet.header, _ID_HEADINGS)):
        are_whole = list(map(_is_whole, columns[at]))
        if all(are_whole):
            return at
        if any(are_whole):
            place = sheet.place(are_whole.index(False))
            raise InputError(f"{place}: the class has no id. Give it a whole number.")
    numbered = [at for at, column in columns.items() if all(map(_is_whole, column))]
    if 0 in numbered:  # as in a list without a header
        return 0
    if len(numbered) == 1 and len(set(columns[numbered[0]])) == len(sheet.lines):
        raise InputError(
            f"{sheet.file.where} has the column {sheet.header[numbered[0]]!r}, which may hold the "
            'ids of the classes. If it does, call it "id". If not, remove it.'
        )
    return None
