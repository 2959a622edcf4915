"""Which lines of a text file are rows of boxes, and which are titles, a header or comments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.formats.common.format import ColumnChoice
from caltech_eval.formats.common.headings import names_a_box
from caltech_eval.tables.cells import (
    COMMENT_MARKS,
    DELIMITERS,
    PADDING,
    SPACES,
    count_numbers,
    is_number,
    split_cells,
)
from caltech_eval.tables.table import Sheet, Table, split_row

BOX_NUMBERS = 4
_MAX_TITLE_LINES = 20
_IDLE_STARTS = frozenset(PADDING).union(COMMENT_MARKS)
_WORDS = re.compile(r'[^\s,;"]+')


@dataclass(frozen=True, eq=False)
class _Sheet(Sheet):
    has_marked_rows: bool = False  # some begin with the mark of a comment


def box_table(files: Sequence[File], choices: tuple[ColumnChoice, ...] = ()) -> Table:
    sheets = [_read_sheet(file, choices) for file in files]
    if any(sheet.has_marked_rows for sheet in sheets):
        sheets = _settle_marked_rows(sheets)
    table = Table(sheets)
    _refuse_damaged_titles(table)
    return table


def header_of(table: Table) -> list[str]:
    """The header that the files share. An empty list means that the format's order holds."""
    headed = [sheet for sheet in table.sheets if sheet.header]
    for sheet in headed:
        if sheet.header != headed[0].header:
            raise InputError(
                f"{sheet.file.where} has another header than {headed[0].file.where}. "
                "Give them the same."
            )
    return headed[0].header if headed else []


def has_box_rows(file: File) -> bool:
    lines = file.head().decode(errors="replace").splitlines()
    return any(_has_box(line) for line in lines)


def begins_with_box(file: File) -> bool:
    first_line, _, _ = file.head().decode("utf-8-sig", errors="replace").strip().partition("\n")
    return _has_box(first_line.strip())


def _read_sheet(file: File, choices: tuple[ColumnChoice, ...]) -> _Sheet:
    lines = list(filter(None, file.text().splitlines()))
    titles: list[str] = []
    for position, line in enumerate(lines):
        if not line.strip(PADDING):
            continue
        is_pandas_default = _is_numbered_header(line)
        if _has_box(line) and not is_pandas_default and not _is_marked(line):
            return _sheet(file, lines[position:], _delimiter(line), [], titles)
        if is_pandas_default:
            return _below_numbered_header(file, line, lines[position + 1 :], titles)
        for delimiter in DELIMITERS:
            header = split_cells(_unmarked(line), delimiter)
            if len(header) >= BOX_NUMBERS and names_a_box(header, choices):
                rows = lines[position + 1 :]
                first_row = next((row for row in rows if _has_box(row)), None)
                # numpy.savetxt leaves the header's delimiter to the user.
                if first_row and _is_marked(line):
                    delimiter = _delimiter(first_row)
                return _sheet(file, rows, delimiter, header, titles)
        if _is_marked(line) and _has_box(_unmarked(line)):
            first_row = next((row for row in lines[position:] if not _is_marked(row)), "")
            if _has_box(first_row) or not first_row:
                return _sheet(file, lines[position:], _delimiter(first_row or line), [], titles)
        titles.append(line)
        if sum(not _is_marked(title) for title in titles) > _MAX_TITLE_LINES:
            break
    return _Sheet(file, [], titles=titles)


def _sheet(
    file: File, lines: list[str], delimiter: str | None, header: list[str], titles: list[str]
) -> _Sheet:
    """Drops the blank rows and the comments, but not a comment that has the shape of a row."""
    if _IDLE_STARTS.isdisjoint(map(itemgetter(0), lines)):
        return _Sheet(file, lines, delimiter, header, titles)
    rows = []
    has_marked_rows = False
    for line in lines:
        if not line.strip(PADDING):
            continue
        if _is_marked(line):
            if count_numbers(split_row(_unmarked(line), delimiter)) < BOX_NUMBERS:
                continue
            has_marked_rows = True
        rows.append(line)
    return _Sheet(file, rows, delimiter, header, titles, has_marked_rows)


def _is_marked(line: str) -> bool:
    return line.lstrip(" \t").startswith(COMMENT_MARKS)


def _unmarked(line: str) -> str:
    if not _is_marked(line):
        return line
    return line.lstrip(" \t" + "".join(COMMENT_MARKS))


def _delimiter(row: str) -> str | None:
    """The first delimiter under which the row has a box's numbers."""
    for delimiter in DELIMITERS:
        is_present = delimiter is SPACES or delimiter in row
        if is_present and count_numbers(split_cells(row, delimiter)) >= BOX_NUMBERS:
            return delimiter
    return "," if "," in row else SPACES


def _has_box(line: str) -> bool:
    numbers = 0
    for word in _WORDS.finditer(line):
        numbers += is_number(word[0])
        if numbers == BOX_NUMBERS:
            return True
    return False


def _is_numbered_header(line: str) -> bool:
    """pandas heads the columns of an array 0, 1, 2, ..."""
    words = _WORDS.findall(line)
    return len(words) > BOX_NUMBERS and words == [str(number) for number in range(len(words))]


def _below_numbered_header(file: File, header: str, lines: list[str], titles: list[str]) -> _Sheet:
    delimiter = _delimiter(header)
    if delimiter is not SPACES and not split_cells(header, delimiter)[0]:
        lines = [line.partition(delimiter)[2] or line for line in lines]  # pandas' row numbers
    return _sheet(file, lines, delimiter, [], titles)


def _first_cell(line: str, sheet: Sheet) -> str:
    return next(iter(split_row(line, sheet.delimiter)), "")


def _settle_marked_rows(sheets: list[_Sheet]) -> list[_Sheet]:
    """A row that begins with # or % may be commented out, or begin with a name such as #2.jpg."""
    firsts = {
        _first_cell(line, sheet) for sheet in sheets for line in sheet.lines if not _is_marked(line)
    }
    if firsts and all(map(is_number, firsts)):  # the first column holds no names
        return [
            replace(sheet, lines=[line for line in sheet.lines if not _is_marked(line)])
            for sheet in sheets
        ]
    for sheet in sheets:
        for row, line in enumerate(sheet.lines):
            if not _is_marked(line):
                continue
            mark_stands_alone = line.lstrip()[1].isspace()
            name = _first_cell(_unmarked(line), sheet)
            if mark_stands_alone or name in firsts or is_number(name):
                raise InputError(
                    f"{Table([sheet]).place(row)}: {line[:60]!r} may be a comment or a row. "
                    f"Delete the line or, if the {line.lstrip()[0]} is part of a name, "
                    "put that name in quotes."
                )
    return sheets


def _refuse_damaged_titles(table: Table) -> None:
    for sheet in table.sheets:
        titles = [line for line in sheet.titles if not _is_marked(line)]
        if sheet.header or not titles:
            continue
        for title in titles:
            if not sheet.lines or _may_be_a_row(title, sheet):
                line_number = sheet.file.text().splitlines().index(title) + 1
                raise InputError(
                    f"{sheet.file.where}, line {line_number}: {title[:60]!r} is not a whole row "
                    "of a box, nor a header that names a box's columns, such as x,y,w,h. "
                    "Fix or remove the line."
                )


def _may_be_a_row(title: str, sheet: Sheet) -> bool:
    """Whether a line above the rows looks like one of them, cut short or mistyped."""
    words = _WORDS.findall(title)
    is_numeric = [word.lstrip("+-.")[:1].isdigit() for word in words]
    mostly_numbers = 2 * sum(is_numeric) > len(words)
    ends_in_numbers = is_numeric[-2:] == [True, True]
    if mostly_numbers or ends_in_numbers or sum(is_numeric) >= BOX_NUMBERS:
        return True
    first = words[0].casefold()
    return any(_WORDS.findall(line)[0].casefold() == first for line in sheet.lines)
