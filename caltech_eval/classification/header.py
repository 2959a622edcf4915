"""How the header of a file of labels is found.

`tables.sheet` looks at the top lines, and `_LabelVocabulary` tells it which of them is a header by
its own words. A first line that remains in doubt is then settled by `with_header_settled`.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, takewhile

from caltech_eval.boxes.classes import loose_name
from caltech_eval.classification.headings import (
    ID_ROLES,
    LABEL_ROLES,
    HeadingRole,
    class_headings,
    is_one_heading,
    is_usual_heading,
    role_of,
)
from caltech_eval.classification.label_options import LabelOptions
from caltech_eval.classification.label_table import LabelRow, LabelTable, cells_at, is_file_name
from caltech_eval.classification.labels import BOOLEANS, distinct
from caltech_eval.classification.samples import Samples
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.messages import option
from caltech_eval.tables.cells import (
    DELIMITERS,
    SPACES,
    WHOLE_LINE,
    count_numbers,
    heading_key,
    heading_words,
    is_fraction,
    is_number,
    split_cells,
)
from caltech_eval.tables.column_names import is_numbered
from caltech_eval.tables.sheet import Line, read_sheets

Input = LabelTable | Samples

# A table of scores may have thousands of columns, which only NumPy splits fast enough.
# Its first rows suggest the layout, and reading the columns then checks every row.
_WIDE = 32
_ROWS_OF_WIDE_TABLE = 64
_MOST_TOP_LINES = 5  # titles and a header, with the first row
_FEWEST_NUMBERED_COLUMNS = 3  # a row "0,1" may well be two probabilities
_FEWEST_WORDS_OF_SENTENCE = 3
_QUOTED = re.compile(r'"[^"]*"')
_COMMENT = re.compile(r"\s*[#%]+\s+[^\s,;]")  # "#1" and "%" alone may be labels
_ROW_NAME = re.compile(r'"\d+"[\s,;]')  # R numbers its rows so, and gives that column no heading
_MISSING_VALUE = '""'  # as pandas writes it in a file of one column
_BOOLEAN = r'"?(true|false)"?'
_BOOLEAN_CELL = re.compile(rf"(?<![^,;\t\n]){_BOOLEAN}(?![^,;\t\r\n])", re.IGNORECASE)
_BOOLEAN_MARKS = re.compile(rf"(?:.*[,;\t])?{_BOOLEAN}[,;\t]{_BOOLEAN}", re.IGNORECASE)


@dataclass(frozen=True)
class _LabelVocabulary:
    options: LabelOptions
    known_header: str | None  # its text, where something else has shown that it is one

    def is_row(self, line: Line) -> bool:
        if line.delimiter != _delimiter(line):
            return False
        if self.options.no_header and self.known_header is None:
            return True
        if line.split_so_that(self.is_header):
            return False
        label = line.cells[-1]
        is_class = label in cells_at(line.below, len(line.cells) - 1) or self.options.lists(label)
        return (
            is_class or count_numbers(line.cells) == len(line.cells) or is_file_name(line.cells[0])
        )

    def is_header(self, line: Line) -> bool:
        if self.known_header is not None:
            return line.text == self.known_header and line.delimiter == _header_delimiter(line)
        cells = line.cells
        if self.options.no_header or any(map(is_fraction, cells)) or any(map(is_file_name, cells)):
            return False
        if line.delimiter != _header_delimiter(line):
            return False
        is_zero_chosen = any("0" in names.split(",") for names in self.options.chosen)
        if is_zero_chosen and line.position == 0 and cells[0] == "0":
            return True  # columns are numbered from 1, so 0 is a heading: that of pandas
        # A header that is repeated whole comes from joining two files.
        below = [row for row in line.below if row != cells or len(cells) == 1]
        if below and _have_row_names(line.texts_below) and len(below[0]) == len(cells) + 1:
            return True
        if len(cells) == 1 and line.delimiter != WHOLE_LINE and _have_columns(below):
            return False  # above several columns, one heading is only a title
        return self._has_heading(cells, below) or _stands_above_numbers(cells, below)

    def _has_heading(self, cells: LabelRow, below: Sequence[LabelRow]) -> bool:
        if len(cells) > 1 and role_of(cells[0]) is HeadingRole.ROW_NUMBER:  # such as pandas' index
            return cells[0] not in cells_at(below, 0)
        chosen = set(map(heading_key, self.options.chosen))
        if any(heading_key(cell) in chosen and not cell.isdecimal() for cell in cells):
            return True
        if re.search(r"\d", cells[0]) and not is_usual_heading(cells[0].rstrip("0123456789")):
            return False  # an id
        if len(cells) > 1 and heading_words(cells[0])[-1:] == ["id"]:
            return True
        return any(
            is_usual_heading(cell)
            and cell not in cells_at(below, at)
            and not self.options.lists(cell)
            for at, cell in enumerate(cells)
        )

    def is_note(self, line: Line, header: Line | None) -> bool:
        if line.is_marked:
            return _COMMENT.match(line.text) is not None
        cells = split_cells(line.text, _delimiter(line) or WHOLE_LINE)
        words = cells[0].split()
        is_sentence = len(cells) == 1 and len(words) >= _FEWEST_WORDS_OF_SENTENCE
        if header is not None:
            is_narrower = len(cells) < len(header.cells)
            speaks_of_labels = len(words) > 1 and any(map(is_usual_heading, words))
            return is_narrower or is_sentence or speaks_of_labels or line.stands_apart
        is_heading = len(cells) == 1 and is_usual_heading(cells[0])
        return is_heading or (is_sentence and words[0].isalpha() and line.stands_apart)


def _delimiter(line: Line) -> str | None:
    """The first that the line has. A line of one cell takes it from the rows below."""
    for texts in ([line.text], line.texts_below):
        bare = _QUOTED.sub("", "\n".join(texts))
        for delimiter in DELIMITERS:
            if delimiter is not SPACES and delimiter in bare:
                return delimiter
    return SPACES


def _header_delimiter(line: Line) -> str | None:
    """Spaces part the headings in "image label", but not in "true label"."""
    delimiter = _delimiter(line)
    own = replace(line, delimiter=delimiter)
    heads_scores = len(own.cells) == 1 and role_of(own.cells[0]) is HeadingRole.SCORE
    if heads_scores and all(map(is_number, line.texts_below)):
        return WHOLE_LINE  # any comma is a decimal comma
    if delimiter is not SPACES:
        return delimiter
    are_wide_enough = all(len(row) >= len(own.cells) for row in own.below)
    are_headings = all(map(is_usual_heading, own.cells)) and not is_one_heading(" ".join(own.cells))
    has_columns = _have_columns(own.below) or (are_headings and len(own.cells) > 1)
    return SPACES if are_wide_enough and has_columns else WHOLE_LINE


def _have_row_names(lines: Sequence[str]) -> bool:
    return all(map(_ROW_NAME.match, lines))


def _have_columns(rows: Sequence[LabelRow]) -> bool:
    """Whether they are more than one name each, whose words or commas have been split."""
    return bool(rows) and all(
        len(row) > 1 and (is_file_name(row[0]) or is_number(row[0]) or any(map(is_fraction, row)))
        for row in rows
    )


def _hold_only_marks(rows: Sequence[LabelRow]) -> bool:
    return set(chain(*rows)) <= {"0", "1"}


def _stands_above_numbers(cells: LabelRow, below: Sequence[LabelRow]) -> bool:
    if not below or len(below[0]) not in (len(cells), len(cells) + 1):  # R has no first heading
        return False
    columns = [cells_at(below, at) for at in range(len(below[0]) - len(cells), len(below[0]))]
    if is_numbered(cells) and len(cells) >= _FEWEST_NUMBERED_COLUMNS:
        return _hold_only_marks(columns) or not all(map(str.isdecimal, chain(*columns)))
    below_words = [
        column
        for cell, column in zip(cells, columns, strict=True)
        if not is_number(cell) and all(map(is_number, column))
    ]
    return len(below_words) > 1 or any(any(map(is_fraction, column)) for column in below_words)


def read_label_table(
    file: File, options: LabelOptions, known_header: str | None = None
) -> LabelTable:
    (sheet,) = read_sheets([_with_marks_as_numbers(file)], _LabelVocabulary(options, known_header))
    if not sheet.lines:
        only = ", only a header" if sheet.header else ""
        raise InputError(f"{file.where} holds no labels or scores{only}.")
    is_wide = count_numbers(split_cells(sheet.lines[0], sheet.delimiter)) > _WIDE
    lines = sheet.lines[:_ROWS_OF_WIDE_TABLE] if is_wide else sheet.lines
    rows = [split_cells(line, sheet.delimiter) for line in lines]
    if sheet.delimiter is SPACES and all(any(map(is_file_name, row[:-1])) for row in rows):
        rows = list(map(_with_whole_file_name, rows))
    table = LabelTable(sheet, rows)
    if table.width == 1 and _MISSING_VALUE in (every_line := file.text().splitlines()):
        number = every_line.index(_MISSING_VALUE) + 1
        raise InputError(f"{file.where}, line {number}: the value is missing. Fill it in.")
    return _below_header(table) if sheet.header else table


def _with_marks_as_numbers(file: File) -> File:
    """pandas' get_dummies writes True and False for 1 and 0, below the names of the classes."""
    lines = file.head().decode("utf-8-sig", errors="replace").splitlines()[:_MOST_TOP_LINES]
    top = list(takewhile(lambda line: not _BOOLEAN_MARKS.fullmatch(line), lines))
    if len(top) in (0, len(lines)) or not re.search("[,;\t]", top[-1]):
        return file
    if any(role_of(heading) in LABEL_ROLES for heading in re.split("[,;\t]", top[-1])):
        return file  # they are labels
    text = _BOOLEAN_CELL.sub(lambda cell: str(BOOLEANS[cell[1].casefold()]), file.text())
    return File(file.name, file.where, partial(io.BytesIO, text.encode()))


def _with_whole_file_name(words: LabelRow) -> LabelRow:
    """A file's name may have spaces."""
    end = next(at for at, word in enumerate(words) if is_file_name(word)) + 1
    return [" ".join(words[:end]), *words[end:]]


def _below_header(table: LabelTable) -> LabelTable:
    """With as many cells in a row as there are headings."""
    header = table.header
    is_one_column = table.sheet.delimiter == WHOLE_LINE
    has_headings = is_one_column and " " in header[0] and not is_one_heading(header[0])
    if has_headings and _have_columns([row[0].split() for row in table.rows]):
        raise InputError(
            f"{table.where} has more words in its header than in its rows. Put a heading of "
            "several words in quotes."
        )
    widths = set(map(len, table.rows))
    if max(widths) <= len(header):
        return table
    has_row_names = len(set(table.columns[0].cells)) == len(table.rows)
    names_an_id = role_of(header[0]) in ID_ROLES
    lacks_heading = _have_row_names(table.sheet.lines) or (len(header) > 1 and not names_an_id)
    if widths == {len(header) + 1} and has_row_names and lacks_heading:
        return replace(table, sheet=replace(table.sheet, header=["", *header]))  # as R writes them
    is_label = len(header) == 1 or role_of(header[-1]) in LABEL_ROLES
    if not is_label or table.is_wide:
        row = next(at for at, cells in enumerate(table.rows) if len(cells) > len(header))
        raise InputError(
            f"{table.sheet.place(row)}: found {len(table.rows[row])} cells below {len(header)} "
            "headings. Give each column a heading, and put a cell that holds the separator in "
            "quotes."
        )
    # The last column holds several labels, or a name with the delimiter in it.
    return table.joined(f"{table.sheet.delimiter or ''} ", len(header) - 1)


def with_header_settled(given: Input, other: Input, options: LabelOptions) -> Input:
    """A first row that may be a header is one if the class list or the other input says so."""
    if not isinstance(given, LabelTable) or not _may_have_header(given, other, options):
        return given
    first, second = given.rows[:2]
    if options.lists(second[-1]) and not first[0].isdecimal():
        reason = "it names no class of the list"
    elif len(given) == len(other) + 1:
        reason = "the other input has one row less"
    elif len(given) == len(other) and _may_have_header(other, given, options):
        headings = ",".join(first) if is_numbered(first) else first[-1]
        raise InputError(
            f"{given.sheet.place(0)}: {given.sheet.lines[0][:60]!r} may be a header or a sample. "
            f"If it is a header, name the columns, as in {option('columns', {'label': headings})}. "
            f"If not, give {option('no_header', True)}."
        )
    else:
        return given
    headed = read_label_table(given.sheet.file, options, known_header=given.sheet.lines[0])
    return replace(headed, header_reason=reason)


def _may_have_header(table: Input, other: Input, options: LabelOptions) -> bool:
    if not isinstance(table, LabelTable) or table.header or options.no_header or len(table) == 1:
        return False
    first, *below = table.rows
    if all(map(str.isdecimal, first)):
        if table.columns[0].has_fractions:
            return len(set(first)) == len(first)  # class numbers above their scores
        is_from_pandas = is_numbered(first) and table.sheet.file.suffix == ".csv"
        return is_from_pandas and (len(first) == 1 or _hold_only_marks(below))
    if is_number(first[0]) or is_file_name(first[0]) or any(map(is_fraction, first)):
        return False
    names = set(map(loose_name, [*first, " ".join(first)]))
    if not names.isdisjoint({*BOOLEANS, *options.class_names, *_sure_labels(table)}):
        return False
    return all(map(str.isdecimal, names & _sure_labels(other)))  # numbers may head classes


def _sure_labels(given: Input) -> set[str]:
    """Whatever may be a label, outside a first row that may be a header."""
    if isinstance(given, Samples):
        return set(map(loose_name, distinct(given.values) if given.has_names else ()))
    cells = {cell for row in given.rows[0 if given.header else 1 :] for cell in row}
    scored = [column.heading for column in given.columns if column.has_fractions]
    return set(map(loose_name, [*cells, *class_headings(scored if len(scored) > 1 else [])]))
