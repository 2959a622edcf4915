"""A table in LaTeX, and a macro for each of its numbers. Only booktabs is needed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby

from caltech_eval.output.table_cells import (
    BEST,
    DASH,
    SECOND,
    Cell,
    Label,
    Percent,
    cell_text,
    printable,
)
from caltech_eval.output.tables import Table

_ESCAPES = str.maketrans(
    {
        **{letter: "\\" + letter for letter in "&%$#_{}"},
        "[": "{[}",  # this and the star would be read as part of the \\ before them
        "*": "{*}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "§": r"\S{}",
        "¶": r"\P{}",
        "±": r"$\pm$",
        "↓": r"$\downarrow$",
        "↑": r"$\uparrow$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")  # TeX would join two of these into a dash or a quote
_GREEK = re.compile("[\N{GREEK SMALL LETTER ALPHA}-\N{GREEK SMALL LETTER OMEGA}]")
_GREEK_COMMANDS = {"lamda": r"\lambda", "omicron": "o"}
_ARROWS = ("↓", "↑")
_OF_RANK = {BEST: r"\textbf{%s}", SECOND: r"\underline{%s}"}

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_SPELT_OUT = {"+": "Plus", "*": "Star", **dict(zip("0123456789", _DIGITS, strict=True))}


def escape(text: str) -> str:
    escaped = printable(text).translate(_ESCAPES)
    escaped = _LIGATURE.sub(r"\1{}", escaped).replace(DASH, "--")
    return _GREEK.sub(_greek_letter, escaped)


def _greek_letter(letter: re.Match[str]) -> str:
    """Ablations are named after their parameters, and pdfLaTeX has those only in formulas."""
    name = unicodedata.name(letter[0]).split()[-1].lower()
    command = _GREEK_COMMANDS.get(name, "\\" + name)
    return f"${command}$"


def _marks(marks: str) -> str:
    if marks in _ARROWS:
        return rf"\,{escape(marks)}"
    return rf"\textsuperscript{{{escape(marks)}}}" if marks else ""


def _cell(cell: Cell) -> str:
    if isinstance(cell, Label):
        return (cell.latex or escape(cell.text)) + _marks(cell.marks)
    if not isinstance(cell, Percent):
        return escape(cell_text(cell))
    return _OF_RANK.get(cell.rank, "%s") % escape(cell.number) + _after_number(cell)


def _after_number(cell: Percent) -> str:
    spread = escape(cell.spread).replace(" ", r"\,")
    marks = rf"\rlap{{{_marks(cell.marks)}}}" if cell.marks else ""
    return (rf"{{\scriptsize{spread}}}" if spread else "") + marks


def _column(heading: Cell, *cells: Cell) -> list[str]:
    """Where some scores have a spread, the others get as much room, so that the digits line up."""
    texts = list(map(_cell, cells))
    spreads = [cell for cell in cells if isinstance(cell, Percent) and cell.spread]
    if not spreads:
        return [_cell(heading), *texts]
    room = _after_number(max(spreads, key=lambda cell: len(cell.spread))._replace(marks=""))
    for row, cell in enumerate(cells):
        if isinstance(cell, Percent) and not cell.spread:
            texts[row] += rf"\phantom{{{room}}}"
    return [rf"\multicolumn{{1}}{{c}}{{{_cell(heading)}}}", *texts]


def _row(texts: Sequence[str]) -> str:
    return " & ".join(texts) + r" \\"


def _group_lines(groups: Sequence[Label]) -> Iterator[str]:
    headings = []
    rules = []
    first = 1
    for group, members in groupby(groups):
        span = len(list(members))
        headings.append(rf"\multicolumn{{{span}}}{{c}}{{{_cell(group)}}}" if group.text else "")
        if group.text:
            rules.append(rf"\cmidrule(lr){{{first}-{first + span - 1}}}")
        first += span
    if groups:
        yield _row(headings)
        yield " ".join(rules)


def _tabular(table: Table) -> Iterator[str]:
    alignment = "".join("r" if is_numeric else "l" for is_numeric in table.numeric)
    heading, *rows = zip(*map(_column, table.columns, *table.rows), strict=True)
    yield r"\begin{tabular}{" + alignment + "}"
    yield r"\toprule"
    yield from _group_lines(table.groups)
    yield _row(heading)
    yield r"\midrule"
    for number, row in enumerate(rows):
        if number in table.rules:
            yield r"\midrule"
        yield _row(row)
    yield r"\bottomrule"
    yield r"\end{tabular}"


def as_latex(table: Table) -> str:
    comments = [table.title, *table.warnings, *table.footnotes, r"Needs \usepackage{booktabs}."]
    lines = [f"% {printable(text)}" for text in comments if text]
    if not table.key:
        return "\n".join([*lines, *_tabular(table)])
    # The key is set to the table's width, in one box with it, so that \resizebox takes both.
    lines += [r"{\sbox0{%", *_tabular(table)]
    lines[-1] += "}%"
    lines.append(r"\begin{minipage}{\wd0}\usebox0\par\smallskip\scriptsize\raggedright")
    lines += map(escape, table.key)
    lines.append(r"\end{minipage}}%")
    return "\n".join(lines)


def macro_name(*texts: str) -> str:
    """Letters alone, as TeX needs: "RPN+BF" and "Occ=heavy" give RPNPlusBFOccHeavy."""
    words = []
    for letter in unicodedata.normalize("NFKD", " ".join(texts)):
        if letter in _SPELT_OUT:
            words.append(f" {_SPELT_OUT[letter]} ")
        elif letter.isalpha() and not letter.isascii():
            spelt = unicodedata.name(letter, "").split()[-1]  # ALPHA, or IDEOGRAPH-4E2D
            words.append(f" {macro_name(spelt.lower())} ")
        elif not unicodedata.combining(letter):
            words.append(letter)
    return "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z]+", "".join(words)))


def macro(name: str, text: str, comment: str) -> str:
    return rf"\newcommand{{\{name}}}{{{escape(text)}}} % {printable(comment)}"
