"""Which lines of a text file are rows, and which are its header, titles and comments.

    Results of run 3        a title
    # saved by hand         a comment
    image;x;y;w;h           the header, which also gives the delimiter
    a.jpg;10;20;30;60       the first row

The caller's `Vocabulary` knows what its rows and its headings look like: a header of boxes names
four sides, and one of classes has a heading such as "name". A note is a line that cannot be a row,
even a damaged one. The rules are the same for every table:

1. Blank lines are skipped. The others are read from the top, until one is surely a row, or 20 have
   been read. A line that begins with # or % is never that row, and does not count.
2. The header is the first of those lines that names columns or, if the next lines do so too, the
   last of that run. A line that begins with # or % may be the header, as numpy.savetxt writes it,
   but never takes the place of one without that mark. The rows begin below the header.
3. A line above the header is a title if the vocabulary takes it for a note, and else stops the run.
   Without a header, the rows begin at the first line that is no note.
4. The delimiter is the first of semicolon, tab, comma, spaces and none under which the vocabulary
   knows the header. If that is missing or begins with # or %, the first sure row decides. Without
   either, it is the first that splits the first row.
5. A line that repeats the header comes from joining two files, and is dropped. It stays where it
   may be a row: below a single heading, or below the headings 0 and 1.
6. A note that begins with # or % is a comment. A row that begins so is dropped where the first
   column holds only numbers, and kept where the mark is plainly part of a name. Otherwise it stops
   the run. Any other such line stays among the rows, where the caller reports it.

Every line that is dropped is kept in `Sheet.dropped`, and is reported.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Literal, NamedTuple, Protocol, Self

from caltech_eval.boxes import Decision
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.messages import counted
from caltech_eval.tables.cells import (
    COMMENT_MARKS,
    DELIMITERS,
    PADDING,
    SPACES,
    WHOLE_LINE,
    is_number,
    split_cells,
    split_row,
)

_MOST_TITLES = 20
ROWS_LOOKED_AT = 200  # to tell what the rows are like
MOST_QUOTED = 60  # characters of a line, in a message
_IDLE_STARTS = frozenset(PADDING).union(COMMENT_MARKS)  # of a line that may be blank or a comment

DroppedKind = Literal["title", "comment", "repeated header", "other file"]


@dataclass(frozen=True, eq=False, repr=False)
class Line:
    """A line of a file, split at one delimiter."""

    lines: Sequence[str]  # the whole file
    position: int
    delimiter: str | None = SPACES

    @property
    def text(self) -> str:
        return self.lines[self.position]

    @property
    def is_marked(self) -> bool:
        return _is_marked(self.text)

    @cached_property
    def cells(self) -> list[str]:
        """Without the mark of a comment."""
        return split_cells(_unmarked(self.text), self.delimiter)

    @property
    def texts_below(self) -> list[str]:
        """The next lines that hold something."""
        following = self.lines[self.position + 1 : self.position + 1 + ROWS_LOOKED_AT]
        return [text for text in following if text.strip(PADDING) and not _is_marked(text)]

    @cached_property
    def below(self) -> list[list[str]]:
        return [split_cells(text, self.delimiter) for text in self.texts_below]

    @property
    def stands_apart(self) -> bool:
        """Whether a blank line parts it from a block of lines. Some files have one after each."""
        following = self.lines[self.position + 1 : self.position + 4]
        return [bool(line.strip(PADDING)) for line in following] == [False, True, True]

    def split_so_that(self, is_known: Callable[["Line"], bool]) -> Self | None:
        for delimiter in (*DELIMITERS, WHOLE_LINE):
            line = type(self)(self.lines, self.position, delimiter)
            if line.cells and is_known(line):
                return line
        return None


class Vocabulary(Protocol):
    def is_row(self, line: Line) -> bool:
        """Whether it is surely a row, and so no header."""

    def is_header(self, line: Line) -> bool:
        """Whether it names columns."""

    def is_note(self, line: Line, header: Line | None) -> bool:
        """Whether a line that is neither can be passed over: it cannot be a row, even a bad one."""


class Dropped(NamedTuple):
    kind: DroppedKind
    text: str


def passed_over(dropped: Sequence[Dropped], start: str = "") -> tuple[Decision, ...]:
    decisions = []
    for kind, count in Counter(line.kind for line in dropped).items():
        example = next(line.text for line in dropped if line.kind == kind).strip(PADDING)
        value = f"{start}{counted(count, kind)} passed over"
        decisions.append(Decision(value, f"such as {example[:MOST_QUOTED]!r}", ""))
    return tuple(decisions)


@dataclass(frozen=True, eq=False, repr=False)
class Sheet:
    """One file's part of a table."""

    file: File
    lines: list[str]  # the rows, and nothing else
    delimiter: str | None = SPACES
    header: list[str] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    has_marked_rows: bool = False  # some begin with the mark of a comment

    @property
    def decisions(self) -> tuple[Decision, ...]:
        """For a file whose name the report does not give otherwise."""
        return passed_over(self.dropped, f"{self.file.where} with ")

    def place(self, row: int) -> str:
        """The file and the line of a row, for messages."""
        # Walk up from the end of the file, past this row's successors and the lines between them.
        lines = self.file.text().splitlines()
        for wanted in reversed(self.lines[row:]):
            while lines and not lines.pop().endswith(wanted):
                pass
        return f"{self.file.where}, line {len(lines) + 1}"


def read_sheets(files: Sequence[File], vocabulary: Vocabulary) -> list[Sheet]:
    sheets = [_read_sheet(file, vocabulary) for file in files]
    if any(sheet.has_marked_rows for sheet in sheets):
        return _settle_marked_rows(sheets)
    return sheets


def _read_sheet(file: File, vocabulary: Vocabulary) -> Sheet:
    lines = file.text().splitlines()
    above, header, first_row = _read_top(lines, vocabulary)
    start = above[-1].position + 1 if above else 0
    if header is not None:
        start = header.position + 1
        above = [line for line in above if line.position < header.position]

    dropped = []
    for line in above:
        is_commented_row = line.is_marked and line.split_so_that(vocabulary.is_row) is not None
        if vocabulary.is_note(line, header) and (header or not is_commented_row):
            dropped.append(Dropped("comment" if line.is_marked else "title", line.text))
        elif header is None:
            start = line.position
            break
        else:
            raise InputError(
                f"{file.where}, line {line.position + 1}: {line.text[:MOST_QUOTED]!r} may be a "
                f"title or a row, since {header.text[:MOST_QUOTED]!r} below it reads as a "
                "header. Remove the title, or put a header above the rows."
            )

    # numpy.savetxt leaves the header's delimiter to the user.
    deciding = first_row if first_row and (header is None or header.is_marked) else header
    if deciding is None and start < len(lines):
        deciding = Line(lines, start).split_so_that(lambda line: len(line.cells) > 1)
    sheet = Sheet(file, [], deciding.delimiter if deciding else SPACES, dropped=dropped)
    return _with_rows(sheet, lines, start, header, vocabulary)


def _read_top(
    lines: list[str], vocabulary: Vocabulary
) -> tuple[list[Line], Line | None, Line | None]:
    """Rules 1 and 2: the lines that were read, the header among them, and the row below them."""
    above: list[Line] = []
    header = None
    unmarked_count = 0
    for position, text in enumerate(lines):
        if not text.strip(PADDING):
            continue
        line = Line(lines, position)
        row = None if line.is_marked else line.split_so_that(vocabulary.is_row)
        unmarked_count += not line.is_marked
        if row is not None or unmarked_count > _MOST_TITLES:
            return above, header, row
        as_header = line.split_so_that(vocabulary.is_header)
        may_replace = header is not None and (header.is_marked or not line.is_marked)
        if header is None or (may_replace and as_header and text != header.text):
            header = as_header
        elif not line.is_marked:
            break  # the run of headers has ended
        above.append(line)
    return above, header, None


def _with_rows(
    sheet: Sheet, lines: list[str], start: int, header: Line | None, vocabulary: Vocabulary
) -> Sheet:
    """The lines from `start` on, without blank ones, comments and repeats of the header."""
    rows = list(filter(None, lines[start:]))
    sheet = replace(sheet, lines=rows, header=header.cells if header else [])
    repeats = set()
    if header and len(header.cells) > 1 and set(header.cells) != {"0", "1"}:  # rule 5
        repeats = {header.text, f"\N{BOM}{header.text}"}
    all_begin_plainly = _IDLE_STARTS.isdisjoint(map(itemgetter(0), rows))
    if all_begin_plainly and (not repeats or repeats.isdisjoint(rows)):
        return sheet  # as most files are; the loop below is slow

    rows = []
    dropped = list(sheet.dropped)
    has_marked_rows = False
    for position, text in enumerate(lines[start:], start):
        if text in repeats:
            dropped.append(Dropped("repeated header", text))
        elif _is_marked(text):
            line = Line(lines, position, sheet.delimiter)
            is_row = bool(line.cells) and vocabulary.is_row(line)
            if not is_row and vocabulary.is_note(line, header):
                dropped.append(Dropped("comment", text))
            else:
                rows.append(text)
                has_marked_rows |= is_row
        elif text.strip(PADDING):
            rows.append(text)
    return replace(sheet, lines=rows, dropped=dropped, has_marked_rows=has_marked_rows)


def _is_marked(text: str) -> bool:
    return text.lstrip(" \t").startswith(COMMENT_MARKS)


def _unmarked(text: str) -> str:
    return text.lstrip(" \t" + "".join(COMMENT_MARKS)) if _is_marked(text) else text


def _settle_marked_rows(sheets: list[Sheet]) -> list[Sheet]:
    """A row that begins with # or % may be commented out, or begin with a name such as #2.jpg."""

    def first_cell(text: str, sheet: Sheet) -> str:
        return next(iter(split_row(text, sheet.delimiter)), "")

    firsts = {
        first_cell(text, sheet) for sheet in sheets for text in sheet.lines if not _is_marked(text)
    }
    if firsts and all(map(is_number, firsts)):
        return list(map(_without_marked_rows, sheets))
    for sheet in sheets:
        for row, text in enumerate(sheet.lines):
            if not _is_marked(text):
                continue
            mark_stands_alone = text.lstrip()[1:2].isspace()
            name = first_cell(_unmarked(text), sheet)
            if mark_stands_alone or name in firsts or is_number(name):
                raise InputError(
                    f"{sheet.place(row)}: {text[:MOST_QUOTED]!r} may be a comment or a row. "
                    f"Delete the line or, if the {text.lstrip()[0]} is part of a name, "
                    "put that name in quotes."
                )
    return sheets


def _without_marked_rows(sheet: Sheet) -> Sheet:
    comments = [Dropped("comment", text) for text in sheet.lines if _is_marked(text)]
    rows = [text for text in sheet.lines if not _is_marked(text)]
    return replace(sheet, lines=rows, dropped=[*sheet.dropped, *comments])
