"""Which lines of a text file are titles, a header and rows, and where the cells end."""

import re
from collections.abc import Sequence
from dataclasses import replace

from caltech_eval.boxes.classes import is_wordnet_code
from caltech_eval.classification import headers
from caltech_eval.classification.grid import Grid, Row, delimiter_of, is_fraction, split_lines
from caltech_eval.classification.headings import Role, is_usual_heading, role_of
from caltech_eval.classification.samples import Options
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.tables.cells import (
    PADDING,
    SPACES,
    as_number,
    count_numbers,
    is_number,
    split_cells,
)

_COMMENT = re.compile(r"\s*[#%]+\s+(?=[^\s,;])")  # "#1" and "%" alone may be labels
_MISSING_VALUE = '""'  # as pandas writes it in a file of one column
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(?:,\d+)?")
_FILE_AND_REST = re.compile(r"(.+?\.[A-Za-z][A-Za-z0-9]{1,4})\s+(.+)")
_LABEL_ROLES = (Role.TRUTH, Role.LABEL, Role.PREDICTION)
_FEWEST_ROWS_FOR_ID = 4
_FEWEST_WORDS_OF_TITLE = 3


def read_grid(file: File, options: Options, has_header: bool = False) -> Grid:
    lines, comment = _without_comments(file)
    delimiter = delimiter_of(lines)
    rows = split_lines(lines, delimiter)
    if has_header:
        top = headers.Top(first_row=1, header=0)
    elif options.no_header:
        top = headers.Top(first_row=0)
    else:
        top = headers.find_top(rows, options, is_spaced=delimiter is SPACES)

    header_line = ""
    if top.header is not None:
        header_line = lines[top.header]
    elif not options.no_header and any(map(is_usual_heading, re.split(r"[,;\s]", comment))):
        header_line = _as_header(comment, rows[top.first_row :])
    body = lines[top.first_row :]
    if header_line and len(rows[-1]) > 1:  # files that were joined repeat their header
        body = [line for line in body if line != header_line]
    if not body:
        raise InputError(f"{file.where} holds no labels or scores, only a header.")
    if len(body) < len(lines):
        first_delimiter = delimiter
        delimiter = delimiter_of([header_line, *body])  # a title may have had another
        if delimiter == first_delimiter and len(rows) == top.first_row + len(body):
            rows = rows[top.first_row :]
        else:
            rows = split_lines(body, delimiter)

    grid = Grid(file, body, delimiter, rows, [], top.may_have_header)
    if header_line:
        grid = _with_header(grid, header_line)
    if not grid.header:
        grid = _without_header(grid, options)
    return grid


def _without_comments(file: File) -> tuple[list[str], str]:
    """The lines that hold something, and the comment just above them."""
    lines: list[str] = []
    comment = ""
    every_line = file.text().splitlines()
    skipped = int(_begins_with_title(every_line))
    for number, line in enumerate(every_line[skipped:], skipped + 1):
        mark = _COMMENT.match(line)
        if mark and not lines:
            comment = line[mark.end() :]
        elif line == _MISSING_VALUE and lines:
            raise InputError(f"{file.where}, line {number}: the value is missing. Fill it in.")
        elif not mark and line.strip(PADDING):
            lines.append(line)
    if not lines:
        raise InputError(f"{file.where} holds no labels or scores.")
    return lines, comment


def _begins_with_title(lines: list[str]) -> bool:
    """A sentence that only an empty line parts from a block of rows."""
    first, gap, *block = [line.strip(PADDING) for line in lines[:4]] + ["", ""]
    words = first.split()
    is_sentence = len(words) >= _FEWEST_WORDS_OF_TITLE and words[0].isalpha()
    if not is_sentence or delimiter_of([first]) is not SPACES or all(map(is_usual_heading, words)):
        return False
    return not gap and all(block[:2]) and lines.count(lines[0]) == 1


def _as_header(comment: str, rows: Sequence[Row]) -> str:
    """numpy.savetxt writes its header as a comment."""
    cells = split_cells(comment, delimiter_of([comment]))
    fits = bool(rows) and len(cells) == len(rows[0]) > 1
    has_marks = delimiter_of([comment]) is not SPACES
    if fits and (has_marks or all(map(is_usual_heading, cells))):
        return comment
    return ""


def _with_header(grid: Grid, line: str) -> Grid:
    delimiter = delimiter_of([line])
    header = split_cells(line, delimiter)
    if delimiter is SPACES and _is_one_heading(line, header, grid):
        header = [line.strip(PADDING)]
    if len(header) == 1:
        return _below_one_heading(grid, header[0])

    widths = set(map(len, grid.rows))
    firsts = grid.first_cells(0)
    if widths == {len(header) + 1} and len(set(firsts)) == len(firsts):
        names_an_id = role_of(header[0]) in (Role.ID, Role.ROW_NUMBER)
        if not names_an_id:  # R gives its row names no heading
            return replace(grid, header=["", *header])
    if max(widths) <= len(header):
        return replace(grid, header=header)
    if role_of(header[-1]) not in _LABEL_ROLES or len(grid.rows) < len(grid.lines):
        row = next(at for at, cells in enumerate(grid.rows) if len(cells) > len(header))
        raise InputError(
            f"{grid.place(row)}: found {len(grid.rows[row])} cells below {len(header)} headings. "
            "Give each column a heading, and put a cell that holds the separator in quotes."
        )
    # The last column holds several labels, or a name with the delimiter in it.
    last = len(header) - 1
    glue = f"{grid.delimiter or ''} "
    rows = [[*row[:last], glue.join(row[last:])] for row in grid.rows]
    return replace(grid, header=header, rows=rows)


def _is_one_heading(line: str, words: Row, grid: Grid) -> bool:
    """Whether it is like "class name", and not like "image label"."""
    rows = grid.rows
    if grid.delimiter is not SPACES:  # only numpy.savetxt mixes delimiters
        return any(len(row) != len(words) or count_numbers(row) < len(row) for row in rows)
    if any(len(row) < len(words) for row in rows):
        return all(len(row) == 1 for row in rows) or count_numbers(rows[-1]) == 0
    roles = list(map(role_of, words))
    has_two_sides = Role.PREDICTION in roles[1:] or {Role.PREDICTION, Role.TRUTH} <= set(roles)
    has_others = roles[0] in (Role.ID, Role.ROW_NUMBER) or Role.SCORE in roles
    has_only_numbers = count_numbers(rows[-1]) == len(rows[-1])
    return is_usual_heading(line) and not (has_two_sides or has_others or has_only_numbers)


def _below_one_heading(grid: Grid, heading: str) -> Grid:
    if grid.width == 1:
        return replace(grid, header=[heading])
    cells = [line.strip(PADDING) for line in grid.lines]
    if role_of(heading) is Role.SCORE and all(map(_DECIMAL_COMMA.fullmatch, cells)):
        return replace(grid, header=[heading], delimiter=";", rows=[[cell] for cell in cells])
    if grid.delimiter is SPACES and not is_number(grid.rows[-1][-1]):
        return replace(grid, header=[heading], rows=[[" ".join(row)] for row in grid.rows])
    return grid  # above several columns, one heading is only a title


def _without_header(grid: Grid, options: Options) -> Grid:
    """Keeps names such as "Boeing 737" and "tench, Tinca tinca" in one cell."""
    if len(grid.rows) < len(grid.lines) or grid.width == 1:
        return grid
    if all(count_numbers(row) == len(row) for row in grid.rows):
        return grid
    if grid.delimiter is SPACES:
        return replace(grid, rows=_spaced_rows(grid, options))
    if grid.delimiter == "," and not options.columns:
        is_prose = all(line.count(",") == line.count(", ") for line in grid.lines)
        has_numbers = any(map(count_numbers, grid.rows))
        firsts = set(grid.first_cells(0))
        may_have_ids = len(firsts) == len(grid.rows) and min(map(len, grid.rows)) > 1
        if is_prose and not has_numbers and not may_have_ids:
            return replace(grid, rows=[[", ".join(row)] for row in grid.rows])
    return grid


def _spaced_rows(grid: Grid, options: Options) -> list[Row]:
    """Rows with words in them: perhaps an id, then a name or numbers, then perhaps a score."""
    rows = grid.rows
    if any('"' in line for line in grid.lines) and len(set(map(len, rows))) == 1:
        return rows  # the quotes say where the cells end
    with_files = [_FILE_AND_REST.fullmatch(line.strip()) for line in grid.lines]
    if all(with_files) and not options.by_position:
        ids = [[match[1]] for match in with_files if match]
        rows = [match[2].split() for match in with_files if match]
    elif _begins_with_ids(rows, options):
        ids = [row[:1] for row in rows]
        rows = [row[1:] for row in rows]
    else:
        ids = [[] for _ in rows]

    if not all(count_numbers(row) == len(row) for row in rows):
        names = [" ".join(row) for row in rows]
        is_listed = names[-1].casefold() in options.class_names
        ends_in_number = all(len(row) > 1 and is_number(row[-1]) for row in rows)
        if ends_in_number and not is_listed and _are_confidences([row[-1] for row in rows]):
            rows = [[" ".join(row[:-1]), row[-1]] for row in rows]
        else:
            rows = [[name] for name in names]
    return [first + rest for first, rest in zip(ids, rows, strict=True)]


def _are_confidences(cells: list[str]) -> bool:
    """Not so the numbers in "Android 4.4"."""
    return any(map(is_fraction, cells)) and all(0 <= as_number(cell) <= 1 for cell in cells)


def _begins_with_ids(rows: Sequence[Row], options: Options) -> bool:
    if "id" in options.columns:
        return not options.by_position
    firsts = [row[0] for row in rows]
    if min(map(len, rows)) < 2 or len(set(firsts)) < len(firsts):
        return False
    if any(" ".join(row).casefold() in options.class_names for row in rows):
        return False
    if all(re.search(r"\d", first) for first in firsts):
        return len(rows) > 1 and not is_wordnet_code(firsts[0])
    ends_in_numbers = all(count_numbers(row[1:]) == len(row) - 1 for row in rows)
    return ends_in_numbers and len(rows) >= _FEWEST_ROWS_FOR_ID
