"""A table in LaTeX, and a macro for each of its numbers. Only booktabs is needed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial

from caltech_eval.output.table_cells import (
    BEST,
    DASH,
    SECOND,
    TICK,
    Cell,
    Label,
    Percent,
    cell_text,
    printable,
)
from caltech_eval.output.tables import GroupHeading, PrintedTable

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
        "‖": r"\textbardbl{}",
        TICK: r"\ifdefined\checkmark\checkmark\else$\surd$\fi{}",  # the first needs amssymb
        **dict.fromkeys("✗✘✕", r"$\times$"),
        **dict.fromkeys("✔√", r"$\surd$"),
        **dict.fromkeys("★☆", r"$\star$"),
        "\N{INCREMENT}": r"$\Delta$",
        "\N{GREEK LUNATE EPSILON SYMBOL}": r"$\epsilon$",
        "\N{ASTERISK OPERATOR}": r"$\ast$",
        "≈": r"$\approx$",
        "∞": r"$\infty$",
        "\N{MINUS SIGN}": "$-$",
        "±": r"$\pm$",
        "↓": r"$\downarrow$",
        "↑": r"$\uparrow$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")  # TeX would join two of these into a dash or a quote
# Of the capitals, only those that look like no Latin letter have a command.
_GREEK = re.compile("[\N{GREEK SMALL LETTER ALPHA}-\N{GREEK SMALL LETTER OMEGA}ΓΔΘΛΞΠΣΦΨΩ]")
_GREEK_COMMANDS = {"lamda": r"\lambda", "Lamda": r"\Lambda", "omicron": "o"}
# Beyond Latin letters, dashes, quotation marks and a few signs
_UNKNOWN_TO_PDFLATEX = re.compile("[^\0-\u017f\u2013\u2014\u2018\u2019\u201c\u201d•…←→€™]")
_ARROWS = ("↓", "↑")
_MISS_RATE = re.compile(r"\bMR-([24])\b")
_OF_RANK = {BEST: r"\textbf{%s}", SECOND: r"\underline{%s}"}

# A table that is too wide for a two-column page gets narrower gaps, and then smaller type.
_PAGE_WIDTH = 496  # in points
# Widths as shares of the type size, in Computer Modern. Times is narrower.
_NARROW_LETTERS, _NARROW, _CAPITAL, _OTHER = " .,:;-()[]fijlrt", 0.33, 0.74, 0.56
_SPREAD_SIZE = 7.5  # \scriptsize
# The command, the type size, and the gap between columns. Small type is wide for its size.
_SETTINGS = (
    ("", 10, 12),
    (r"\setlength{\tabcolsep}{4pt}", 10, 8),
    (r"\setlength{\tabcolsep}{3pt}\small", 9, 6),
    (r"\setlength{\tabcolsep}{2pt}\footnotesize", 8.5, 4),
    (r"\setlength{\tabcolsep}{2pt}\scriptsize", 7.5, 4),
)

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
_SPELT_OUT = {"+": "Plus", "*": "Star", **dict(zip("0123456789", _DIGITS, strict=True))}


def escape(text: str) -> str:
    escaped = printable(text).translate(_ESCAPES)
    escaped = _LIGATURE.sub(r"\1{}", escaped).replace(DASH, "--")
    return _GREEK.sub(_greek_letter, escaped)


def _greek_letter(letter: re.Match[str]) -> str:
    """Ablations are named after their parameters, and pdfLaTeX has those only in formulas."""
    name = unicodedata.name(letter[0]).split()[-1].lower()
    if letter[0].isupper():
        name = name.capitalize()
    command = _GREEK_COMMANDS.get(name, "\\" + name)
    return f"${command}$"


def letters_that_pdflatex_lacks(table: PrintedTable) -> list[str]:
    printed = [*_tabular(table), *map(escape, table.key)]
    return list(dict.fromkeys(_UNKNOWN_TO_PDFLATEX.findall("".join(printed))))


def _marks(marks: str) -> str:
    if marks in _ARROWS:
        return rf"\,{escape(marks)}"
    return rf"\textsuperscript{{{escape(marks)}}}" if marks else ""


def _cell(cell: Cell) -> str:
    if isinstance(cell, Label):
        return (cell.latex or escape(cell.text)) + _marks(cell.marks)
    if not isinstance(cell, Percent):
        return escape(cell_text(cell))
    return _OF_RANK.get(cell.rank, "%s") % _with_minus(escape(cell.number), "$-$") + _after_number(
        cell
    )


def _with_minus(number: str, minus: str) -> str:
    """A hyphen is too short for a minus sign."""
    return minus + number[1:] if re.match(r"-\d", number) else number


def _heading(cell: Cell) -> str:
    if isinstance(cell, Label) and cell.latex:
        return _cell(cell)
    return with_raised_exponent(_cell(cell))


def with_raised_exponent(latex: str) -> str:
    return _MISS_RATE.sub(r"MR$^{-\1}$", latex)


def _after_number(cell: Percent) -> str:
    spread = escape(cell.spread).replace(" ", r"\,")
    marks = rf"\rlap{{{_marks(cell.marks)}}}" if cell.marks else ""
    return (rf"{{\scriptsize{spread}}}" if spread else "") + marks


def _column(heading: Cell, *cells: Cell) -> list[str]:
    """Where some scores have a spread, the others get as much room, so that the digits line up."""
    texts = list(map(_cell, cells))
    spreads = [cell for cell in cells if isinstance(cell, Percent) and cell.spread]
    if not spreads:
        return [_heading(heading), *texts]
    room = _after_number(max(spreads, key=lambda cell: len(cell.spread))._replace(marks=""))
    for row, cell in enumerate(cells):
        if isinstance(cell, Percent) and not cell.spread:
            texts[row] += rf"\phantom{{{room}}}"
    return [rf"\multicolumn{{1}}{{c}}{{{_heading(heading)}}}", *texts]


def _row(texts: Sequence[str]) -> str:
    return " & ".join(texts) + r" \\"


def _span_lines(spans: Sequence[GroupHeading]) -> Iterator[str]:
    headings = []
    rules = []
    for label, first, columns in spans:
        if label.text:
            headings.append(rf"\multicolumn{{{columns}}}{{c}}{{{_heading(label)}}}")
            rules.append(rf"\cmidrule(lr){{{first + 1}-{first + columns}}}")
        else:
            headings += [""] * columns
    yield _row(headings)
    yield " ".join(rules)


def _text_width(text: str, size: float) -> float:
    shares = (
        _NARROW if c in _NARROW_LETTERS else _CAPITAL if c.isupper() else _OTHER for c in text
    )
    return size * sum(shares)


def _cell_width(cell: Cell, size: float) -> float:
    if isinstance(cell, Percent):
        return _text_width(cell.number, size) + _text_width(cell.spread, _SPREAD_SIZE)
    return _text_width(cell_text(cell), size)


def setting_that_fits(table: PrintedTable) -> str | None:
    """The command that brings the table within a page's width, by an estimate, if any does."""
    for command, size, gap in _SETTINGS:
        widths = table.widths(partial(_cell_width, size=size), float(gap))
        if sum(widths) + gap * len(widths) <= _PAGE_WIDTH:
            return command
    return None


def _tabular(table: PrintedTable) -> Iterator[str]:
    heading, *rows = zip(*map(_column, table.columns, *table.rows), strict=True)
    yield r"\begin{tabular}{" + table.alignment + "}"
    yield r"\toprule"
    for spans in table.spans:
        yield from _span_lines(spans)
    yield _row(heading)
    yield r"\midrule"
    for number, row in enumerate(rows):
        if number in table.rules:
            yield r"\midrule"
        yield _row(row)
    yield r"\bottomrule"
    yield r"\end{tabular}"


def as_latex(table: PrintedTable) -> str:
    comments = [table.title, *table.warnings, *table.footnotes, r"Needs \usepackage{booktabs}."]
    lines = [f"% {printable(text)}" for text in comments if text]
    setting = setting_that_fits(table)
    if setting is None:
        setting, _, _ = _SETTINGS[-1]
    if not table.key and not setting:
        return "\n".join([*lines, *_tabular(table)])
    if not table.key:
        return "\n".join([*lines, "{" + setting + "%", *_tabular(table)]) + "}%"
    # The key is set to the table's width, in one box with it, so that \resizebox takes both.
    lines += ["{" + setting + r"\sbox0{%", *_tabular(table)]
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
    number = _with_minus(escape(text), r"\ensuremath{-}")
    return rf"\newcommand{{\{name}}}{{{number}}} % {printable(comment)}"
