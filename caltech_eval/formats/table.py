"""The one reader of text tables, as programs, people and spreadsheets write them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby, islice
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Array, Bools, Ints
from caltech_eval.errors import InputError
from caltech_eval.formats.source import File

_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.IGNORECASE | re.ASCII)
WORDS = re.compile(r'[^\s,;"]+')
_IDLE = r'[ \t,;"]*(?:[%#][^\n]*)?'  # a blank row or a comment
_IDLE_LINES = re.compile(rf"\n(?![\w-]){_IDLE}(?=\n)")
_DECIMAL_POINT = re.compile(r'(?<![^\s,;"])-?\d+\.\d+(?![^\s,;"])')
_DECIMAL_COMMA = re.compile(r"(?<!\d)(\d+),(\d+)")
_QUOTED_DECIMAL_COMMA = re.compile(r'"(-?\d+),(\d+(?:[eE][-+]?\d+)?)"')
_SPACED_NAME = re.compile(r"^ *([^\W\d]\S*(?: [^\W\d]\S*)+)(?=[ \t]+[-+.\d])", re.MULTILINE)
_MARK = re.compile(r'[ \t,;]+"?difficult"?[ \t,;]*$', re.MULTILINE | re.IGNORECASE)
_MAX_TITLE_LINES = 20


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text.strip()) is not None


def split(line: str, delimiter: str | None) -> list[str]:
    if '"' not in line:
        return line.split(delimiter)
    return np.loadtxt([line], dtype=object, delimiter=delimiter, quotechar='"', comments=None, ndmin=1).tolist()


def _is_data(line: str) -> bool:
    words = WORDS.findall(line)
    numbers = sum(map(is_number, words))
    unnamed_columns = len(words) > 3 and words == [str(i) for i in range(len(words))]  # pandas' default header
    mistyped = numbers < 4 <= sum(word.lstrip("+-.")[:1].isdigit() for word in words)  # to be refused, not skipped
    return (
        (numbers >= 4 or mistyped or 2 * numbers > len(words))
        and not unnamed_columns
        and line.lstrip(' \t"')[0] not in "%#"
    )


class _Part(NamedTuple):
    """One file's rows, with nothing else between them."""

    file: File
    above: list[str]  # titles, comments and the header
    body: str = ""
    delimiter: str | None = None  # None: any white space
    width: int = 0
    marked: list[bool] | None = None


def _with_decimal_points(body: str, first: str, where: str) -> str:
    """A comma is a decimal mark where it is quoted, or where something else separates the columns."""
    if (comma := body.find(",")) < 0:
        return body
    cells = re.split(r"[\s;]+", body[body.rfind("\n", 0, comma) + 1 : body.find("\n", comma)].strip())
    bare = (";" in first or len(cells) >= 4) and all(is_number(cell.replace(",", ".")) for cell in cells if "," in cell)
    pattern = _DECIMAL_COMMA if bare else _QUOTED_DECIMAL_COMMA
    if not (bare or '"' in body) or not (found := pattern.search(body)):
        return body
    if pointed := _DECIMAL_POINT.search(body):
        raise InputError(f"{where} has both {found[0]} and {pointed[0]}. Save it without thousands separators.")
    return pattern.sub(r"\1.\2", body)


def _tidy(file: File, is_data: Callable[[str], bool], least_columns: int) -> _Part:
    text = file.text()
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    above: list[str] = []
    for line in re.finditer(r"[^\n]+", text):
        if is_data(line[0]) or len(above) > _MAX_TITLE_LINES:
            start = line.start()
            break
        if WORDS.search(line[0]):
            above.append(line[0])
    else:
        return _Part(file, above)
    body, first = _IDLE_LINES.sub("", text[start:] + "\n"), line[0]
    marked = None
    if least_columns > 1 and ("difficult" in body or "Difficult" in body or "DIFFICULT" in body):
        body, marked = _MARK.sub("", body), [bool(_MARK.search(row)) for row in body.split("\n")[:-1]]
    body = _with_decimal_points(body, first, file.where)
    first = body[: body.find("\n")]
    delimiter = max(";\t,", key=first.count)
    if least_columns == 1 and delimiter not in first and any(map(is_number, first.split())):
        least_columns = 2  # "img.jpg 65" is two cells, and "traffic light" is one
    has_text = not all(map(is_number, WORDS.findall(first)))
    # Names may hold spaces and headed columns may be blank, so those tables are split at their delimiter alone.
    if (has_text or (above and delimiter * 2 in first)) and first.count(delimiter) >= least_columns - 1:
        return _Part(file, above, body, delimiter, len(split(first, delimiter)), marked)
    body = body.replace(",", " ").replace(";", " ")
    if has_text:
        body = _SPACED_NAME.sub(r'"\1"', body)
    return _Part(file, above, body, None, len(split(body[: body.find("\n")], None)), marked)


class Table:
    """The rows of some files, end to end. By default, rows are told from titles by having a box's numbers."""

    def __init__(
        self, files: Sequence[File], is_data: Callable[[str], bool] = _is_data, least_columns: int = 4
    ) -> None:
        self.files = files
        self._parts = [_tidy(file, is_data, least_columns) for file in files]
        self._filled = [part for part in self._parts if part.body]
        self.counts = np.array([part.body.count("\n") for part in self._parts], dtype=np.int64)

    def __len__(self) -> int:
        return int(self.counts.sum())

    @property
    def file_of_row(self) -> Ints:
        return np.arange(len(self.files)).repeat(self.counts)

    @property
    def marked(self) -> Bools:
        """The rows that end in the word `difficult`."""
        marks = (part.marked or [False] * count for part, count in zip(self._parts, self.counts.tolist(), strict=True))
        return np.fromiter(chain.from_iterable(marks), dtype=bool)

    @property
    def above(self) -> list[list[str]]:
        """For each file, the titles, comments and header that come before its rows."""
        return [part.above for part in self._parts]

    def rows(self) -> Iterator[list[str]]:
        """Each row's cells as text, without trailing blanks. Slower than `read`, but rows may differ in length."""
        for part in self._filled:
            for line in re.finditer(r"[^\n]+", part.body):
                cells = [cell.strip() for cell in split(line[0], part.delimiter)]
                while cells and not cells[-1]:
                    cells.pop()
                yield cells

    @cached_property
    def sample(self) -> list[list[str]]:
        """The first rows, for telling formats apart."""
        return list(islice(self.rows(), 400))

    def place(self, row: int) -> str:
        """File and line of a row, for messages."""
        index = int(np.searchsorted(np.cumsum(self.counts), row, "right"))
        part, rows_after = self._parts[index], int(self.counts[: index + 1].sum()) - row
        lines = enumerate(re.split(r"\r\n?|\n", part.file.text()), 1)
        return f"{part.file.where}, line {[n for n, line in lines if not re.fullmatch(_IDLE, line)][-rows_after]}"

    def read(self, types: Mapping[int, type], expected: str, optional: int = 0) -> dict[int, Array]:
        """Columns by position, as float or object (text). The last `optional` ones are 0 in files that lack them."""
        blocks, row, needed = [np.zeros(0, [(str(i), kind) for i, kind in types.items()])], 0, max(types) + 1 - optional
        for (delimiter, width), group in groupby(self._filled, lambda part: (part.delimiter, part.width)):
            parts = list(group)
            if width < needed:
                raise InputError(f"{self.place(row)}: found {width} columns, expected {needed}: {expected}.")
            dtype = [(str(i), types.get(i, "U1")) for i in range(width)]
            lines = chain.from_iterable(io.BytesIO(part.body.encode()) for part in parts)
            try:
                block = np.loadtxt(
                    lines, dtype, delimiter=delimiter, quotechar='"', comments=None, encoding="utf-8", ndmin=1
                )
            except ValueError:
                block = blocks[0]
            if len(block) != sum(part.body.count("\n") for part in parts):
                raise self._first_fault(parts, row, types, expected)
            blocks.append(block)
            row += len(block)
        return {
            i: np.concatenate([b[str(i)] if str(i) in (b.dtype.names or ()) else np.zeros(len(b)) for b in blocks])
            for i in types
        }

    def _first_fault(self, parts: list[_Part], start: int, types: Mapping[int, type], expected: str) -> InputError:
        lines = chain.from_iterable(part.body.split("\n")[:-1] for part in parts)
        for row, line in enumerate(lines, start):
            cells = split(line, parts[0].delimiter)
            wrong = [i for i, cell in enumerate(cells) if types.get(i) is float and not is_number(cell)]
            if len(cells) != parts[0].width or wrong or line.count('"') % 2:
                problem = f"found {len(cells)} columns where the first row has {parts[0].width}"
                if len(cells) == parts[0].width:
                    problem = f"{cells[wrong[0]][:40]!r} is not a number" if wrong else "a quote is not closed"
                return InputError(f"{self.place(row)}: {problem}. Each row should be: {expected}.")
        return InputError(f"{parts[0].file.where} is not a table of: {expected}.")


def heading_cells(line: str) -> list[str]:
    line = line.lstrip("#% ")
    delimiter = max(";\t,", key=line.count)
    if delimiter not in line:
        return line.split()
    return [
        cell.strip() for cell in next(csv.reader([line[:100_000].rstrip(delimiter + " ")], delimiter=delimiter), [])
    ]
