"""The cells of one line of a text table."""

import csv
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

from caltech_eval.errors import InputError

SPACES = None  # as a delimiter: any run of spaces or tabs
WHOLE_LINE = "\x1f"  # as a delimiter: one that no text holds, for a single column
DELIMITERS = (";", "\t", ",", SPACES)  # commas come late, because they may be decimal commas
PADDING = ' \t,;"\xa0'  # all that a spreadsheet writes in an empty row
COMMENT_MARKS = ("#", "%")

YES = frozenset({"1", "true", "yes"})  # in lower case
NO = frozenset({"0", "false", "no"})

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_NUMBER = re.compile(
    r"[-+]?(?:(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.IGNORECASE | re.ASCII
)


def is_number(cell: str) -> bool:
    """With a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(cell) is not None


def as_number(cell: str) -> float:
    return float(cell.replace(",", "."))


def may_be_thousands(cell: str) -> bool:
    """As 1,200 may, unless other numbers beside it show that the comma is a decimal comma."""
    return _THOUSANDS.fullmatch(cell) is not None


def unclear_comma(where: str, cell: str) -> InputError:
    return InputError(
        f"{where}: it is not clear what the comma in {cell!r} means. Write numbers with decimal "
        "points, and without thousands separators."
    )


def is_fraction(cell: str) -> bool:
    return is_number(cell) and as_number(cell) % 1 > 0


def count_numbers(cells: list[str]) -> int:
    return sum(map(is_number, cells))


def split_cells(line: str, delimiter: str | None) -> list[str]:
    """The cells without their quotes and padding. Empty cells at the end are dropped."""
    cells = line.split(delimiter)
    if '"' in line:
        if delimiter is SPACES:
            line = line.replace("\t", " ").strip()
        with suppress(csv.Error):  # the quotes then stay, and the cell is reported as damaged
            cells = next(csv.reader([line], delimiter=delimiter or " ", skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def split_row(line: str, delimiter: str | None) -> list[str]:
    """As `split_cells`. A row of plain numbers may also mix its delimiters, as MATLAB allows."""
    cells = split_cells(line, delimiter)
    if delimiter is SPACES:
        return [cell.rstrip(",;") for cell in cells if cell not in (",", ";")]
    if delimiter != ";" and any(" " in cell or "\t" in cell for cell in cells) and all(cells):
        words = " ".join(cells).split()
        if all(map(is_number, words)):
            return words
    return cells


def plain_name(cell: str) -> str:
    """A name without the accidents of typing and saving. NumPy writes the class 3 as 3.000e+00."""
    name = unicodedata.normalize("NFKC", cell).strip().strip('"')
    if is_number(name) and not name.isdecimal():
        number = as_number(name)
        has_decimals = "." in name or "," in name
        if has_decimals and number.is_integer():
            return f"{number:.0f}"
    return name


def value_key(value: str) -> str:
    """The same for "Gate", "gate" and "gate.", as people type one value."""
    return value.casefold().removesuffix(".")


def in_one_spelling(values: Sequence[str]) -> list[str]:
    """Those with one `value_key` get one spelling, in lower case if any is."""
    first: dict[str, str] = {}
    in_order = sorted(set(values), key=str.swapcase)
    spelling = {value: first.setdefault(value_key(value), value) for value in in_order}
    return [spelling[value] for value in values]


def heading_words(heading: str) -> list[str]:
    """The words of a column's heading, without any unit: "BoxWidth (px)" gives box, width."""
    heading = re.sub(r"(?<=.)[(\[].*", "", heading)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return re.findall(r"[^\W_]+", spaced.casefold())


def heading_key(heading: str) -> str:
    """The same for "File Name", "file_name" and "FILENAME"."""
    return "".join(heading_words(heading))
