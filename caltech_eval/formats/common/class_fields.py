"""The columns of a table of classes that has no header.

A row is a name, and whatever fields all the rows have before or after it: a colour, a code or an
id. In a table of colours, the last three numbers are surely the colour. In a list of classes, they
may be part of the name.
"""

import re
from collections.abc import Sequence

from caltech_eval.boxes.classes import WORDNET_CODE
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.formats.common.class_headings import (
    CLASS,
    CODE,
    ClassColumns,
    channel_columns,
)
from caltech_eval.tables.cells import (
    COMMENT_MARKS,
    PADDING,
)
from caltech_eval.tables.column_names import columns_like, heads_a_series
from caltech_eval.tables.sheet import MOST_QUOTED, ROWS_LOOKED_AT, Sheet

_LIST_HEADINGS = r"classes|classnames?|labels|labelname|names|categories"
_SHEET_HEADINGS = rf"{CLASS}|name"  # in other files than spreadsheets, they may be classes

_WHOLE = r"\d{1,15}(?:\.0+|\.\d+[eE]\+0\d)?"  # a spreadsheet may write 1.0 or 1.00E+00
GAP = r'"?[\s,;:]+"?'
BRACKET_GAP = r'[\s,;:"()\[\]]+'
_CHANNEL_GAPS = (r"\s+", r"\s*[,;:]\s*", r'"[,;\s]+"')  # a colour keeps to one of them
_COLOUR = "(?:{})".format("|".join(gap.join([_WHOLE] * 3) for gap in _CHANNEL_GAPS))
_LAST_COLOUR = rf"(?P<field>{_COLOUR})[)\]]*"
_CODED_ROW = rf"(?P<field>{CODE}){GAP}(?P<name>.+)"
_CVAT_ROW = r"(?P<name>[^:]+):(?P<field>\d+,\d+,\d+|(?=::$)):.*"  # of its labelmap

# What a row without a header may have besides its name. They are taken off in this order.
_Fields = Sequence[tuple[str, str]]
_COLOUR_FIRST: _Fields = (
    ("id", rf"(?P<field>{_WHOLE}){GAP}(?P<name>{_COLOUR}{BRACKET_GAP}.+)"),
    ("colour", rf"[(\[]?(?P<field>{_COLOUR}){BRACKET_GAP}(?P<name>.+)"),
)
_LIST_FIELDS: _Fields = (
    ("colour", _CVAT_ROW),
    *_COLOUR_FIRST,
    ("code", rf"(?P<field>{WORDNET_CODE}){GAP}(?P<name>{_WHOLE}{GAP}.+)"),
    ("id", rf"(?P<field>{_WHOLE}){GAP}(?P<name>.+)"),
    ("code", _CODED_ROW),
    ("colour", rf"(?P<name>.+?){BRACKET_GAP}(?P<field>{_COLOUR}){GAP}(?:0|255)"),  # and alpha
    ("colour", rf"(?P<name>.+?){BRACKET_GAP}{_LAST_COLOUR}"),
    ("id", rf'(?P<name>.+?)[,;\t] *"?(?P<field>{_WHOLE})'),  # "limit: 30" is a name
)
_COLOUR_FIELDS: _Fields = (
    ("colour", _CVAT_ROW),
    ("colour", rf"(?:(?P<name>.*?){BRACKET_GAP})?{_LAST_COLOUR}"),
    *_COLOUR_FIRST,
    ("id", rf"(?P<field>{_WHOLE})(?:\s+|{GAP}(?=\D))(?P<name>.+)"),  # "4:3" is a name
)
_ENDS_IN_CHANNEL = rf"(?P<name>.*[^\W\d])(?P<gap>{BRACKET_GAP})[12]?\d?\d"
_OPAQUE = "255"
MARKS = "".join(COMMENT_MARKS)


def fields_of(of_colours: bool) -> _Fields:
    return _COLOUR_FIELDS if of_colours else _LIST_FIELDS


def by_fields(sheet: Sheet, of_colours: bool) -> ClassColumns:
    names = [line.strip(PADDING) for line in sheet.lines]
    fields = fields_of(of_colours)
    _refuse_odd_lines(names, sheet, fields)
    columns: ClassColumns = {}
    for kind, pattern in fields:
        if kind in columns or not re.fullmatch(pattern, names[0]):
            continue
        rows = _fitting(pattern, names)
        rests = [(row["name"] or "").strip(PADDING) for row in rows]
        # The numbers of "1 cent", "2 cent" and "1 euro" are no ids: two names would be the same.
        would_merge = of_colours and kind == "id" and len(set(rests)) < len(rests)
        if len(rows) < len(names) or _are_one_word(rests) or would_merge:
            continue
        columns[kind] = [row["field"] for row in rows]
        names = rests
        if pattern in (_CVAT_ROW, _CODED_ROW):
            break  # all the rest is the name
    columns["name"] = names
    if "colour" in columns:
        _refuse_other_channels(columns, sheet, of_colours)
    return columns


def _fitting(pattern: str, lines: Sequence[str]) -> list[re.Match[str]]:
    return list(filter(None, map(re.compile(pattern).fullmatch, lines)))


def _are_one_word(names: list[str]) -> bool:
    """Then the numbers belong to the names, as in "2 wheeler" and "3 wheeler"."""
    return len(names) > 1 and len(set(names)) == 1 and any(names)


def _refuse_other_channels(columns: ClassColumns, sheet: Sheet, of_colours: bool) -> None:
    rows = _fitting(_ENDS_IN_CHANNEL, columns["name"])
    stems = [row["name"] for row in rows]
    all_end_in_number = len(rows) == len(sheet.lines) and not _are_one_word(stems)
    # A fourth channel is set off as the other three are.
    has_fourth = all_end_in_number and rows[0]["gap"] in columns["colour"][0]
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
    words = re.split(BRACKET_GAP, title.strip(PADDING))
    channels = channel_columns(words)
    is_at_an_end = 0 in channels or len(words) - 1 in channels
    return bool(channels) and not (is_at_an_end and channels == sorted(channels))


def field_of_most(
    lines: Sequence[str], fields: _Fields, are_ids: bool = False
) -> re.Pattern[str] | None:
    """A number that only a space sets off may be part of a name, unless such numbers count."""
    lines = [line.strip(PADDING) for line in lines[:ROWS_LOOKED_AT] if line.strip(PADDING)]
    for kind, pattern in fields:
        rows = _fitting(pattern, lines)
        fits_most = len(rows) > len(lines) / 2
        if not fits_most:
            continue
        spaced = [int(float(row["field"])) for row in rows if kind == "id" and _is_spaced(row)]
        if len(rows) == 1:  # by chance, unless it begins as "0,cat" does
            is_sure = kind != "colour" and not spaced and rows[0].start("field") == 0
        else:
            counts_the_rows = spaced in (list(range(len(rows))), list(range(1, len(rows) + 1)))
            is_sure = are_ids or not spaced or counts_the_rows
        if is_sure:
            return rows[0].re
    return None


def _is_spaced(row: re.Match[str]) -> bool:
    return row[0].startswith(f"{row['field']} ")


def _refuse_odd_lines(lines: list[str], sheet: Sheet, fields: _Fields) -> None:
    pattern = field_of_most(lines, fields)
    bare_marks = [row for row, line in enumerate(lines) if not line.strip(MARKS)]
    if pattern is not None:
        odd = [row for row, line in enumerate(lines) if not pattern.fullmatch(line)]
        if odd:
            usual = next(filter(pattern.fullmatch, lines))
            raise InputError(
                f"{sheet.place(odd[0])}: {lines[odd[0]][:MOST_QUOTED]!r} is not like the other "
                f"lines, such as {usual[:MOST_QUOTED]!r}. Fix or remove it."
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
