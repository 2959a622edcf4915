"""The paper file, version 1. Users store it, so what it accepts today it must always accept."""

import io
import re
import tomllib
from decimal import Decimal
from typing import Any

from caltech_eval.analysis.verification import read_percent
from caltech_eval.benchmarks.registry import PROTOCOLS
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.source import open_file
from caltech_eval.loading.options import DECLARATIONS, options_for
from caltech_eval.output.figure_options import FigureOptions
from caltech_eval.paper.contents import (
    Claims,
    ColumnRecipe,
    Detector,
    DrawingRecipe,
    Fact,
    FigureRecipe,
    Files,
    PaperFile,
    PlotRecipe,
    Quoted,
    Some,
    TableRecipe,
    Toml,
    Truth,
    Typed,
)
from caltech_eval.paper.keys import KeyedError, at, checked, key_path, record, refuse_unknown, split
from caltech_eval.scoring.result import DETECTOR_SETTINGS
from caltech_eval.scoring.selection import KEYWORDS

VERSION = 1
_SECTIONS = ("truth", "detector", "quoted", "facts", "column", "table", "figure", "claims")
_DRAWING_OPTIONS = ("width", "height", "font", "font_size", "legend")
_FILE_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
_PLUS_MINUS = re.compile(r"±|\+/?-|\$?\\pm\$?")
_SIGN = re.compile(r"\s*[-+\N{MINUS SIGN}]")
_MOST_QUOTED = 100  # characters of a faulty line
_TOML_ADVICE = (
    'Put quotes around a name with other characters than letters, as in [detector."RPN+BF"], '
    "and 'single quotes' around a text with a backslash."
)

_TRUTH_OPTIONS = options_for("each", "both", "truth")
_DETECTION_OPTIONS = options_for("each", "both", "detections")


def read_paper_file(path: Path) -> PaperFile:
    text = io.StringIO(open_file(path).text(), newline=None).read()  # with any line ending
    try:
        content = tomllib.loads(text)
        as_typed = tomllib.loads(text, parse_float=Decimal)  # a float would forget its last zero
    except tomllib.TOMLDecodeError as error:
        raise _not_toml(str(error), text) from None
    version = checked(content.get("version", VERSION), int, "version")
    if version != VERSION:
        raise KeyedError(f"version is {version}, and this release reads {VERSION}. Upgrade it.")
    refuse_unknown(content, ("version", *_SECTIONS, "latex", "style"))

    truths = {name: _truth(name, table) for name, table in _section(content, "truth").items()}
    style = checked(content.get("style", {}), Toml, "style")
    paper = PaperFile(
        truths=truths,
        detectors={
            name: _detector(name, table, truths)
            for name, table in _section(content, "detector").items()
        },
        quoted={name: _quoted(name, table) for name, table in _section(as_typed, "quoted").items()},
        facts=_facts(_section(as_typed, "facts")),
        columns={name: _column(name, table) for name, table in _section(content, "column").items()},
        latex=_latex(content.get("latex", {})),
        style=record(style, FigureOptions, "style"),
        tables={
            name: record(table, TableRecipe, "table", name)
            for name, table in _section(content, "table").items()
        },
        figures={
            name: _figure(name, table, style) for name, table in _section(content, "figure").items()
        },
        claims={
            name: _claims(name, table, list(truths))
            for name, table in _section(as_typed, "claims").items()
        },
    )
    _check_names(paper)
    return paper


def _not_toml(problem: str, text: str) -> KeyedError:
    """It quotes the line, so that an unseen character such as a no-break space shows."""
    place = re.search(r"at line (\d+)", problem)
    if place:
        line = text.split("\n")[int(place[1]) - 1]
        problem += f" in {line[:_MOST_QUOTED]!r}"
    return KeyedError(f"it is not TOML: {problem}. {_TOML_ADVICE}")


def _section(content: Toml, section: str) -> dict[str, Toml]:
    tables = checked(content.get(section, {}), Toml, section)
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise KeyedError(f"{section}.{name} needs a heading with a name: [{section}.NAME].")
    return tables


def _settings() -> list[str]:
    """Of any protocol, and of a selection."""
    names = {name for protocol in PROTOCOLS.values() for name in protocol.rules.values}
    return [*KEYWORDS, *sorted(names)]


def _truth(name: str, table: Toml) -> Truth:
    known = ["path", *_TRUTH_OPTIONS, "title", "protocol", "by", *_settings()]
    refuse_unknown(table, known, "truth", name)
    if ":" in name or name == "best_on":
        raise KeyedError(f"truth.{name}: that name is taken, or has a colon. Choose another.")
    path: str | None = None
    reading: Toml = {}
    others = dict(table)
    if table.keys() - {"title", "protocol"}:
        path, reading, others = _input(table, str, "truth", name)
    title = checked(others.pop("title", name), str, "truth", name, "title")
    protocol = checked(others.pop("protocol", None), str | None, "truth", name, "protocol")
    by = checked(others.pop("by", []), str | list[str], "truth", name, "by")
    return Truth(path, reading, title, protocol, others, [by] if isinstance(by, str) else by)


def _input(table: Toml, kind_of_path: Any, *keys: str) -> tuple[Any, Toml, Toml]:
    """Its path, its reading options, and the other keys."""
    if "path" not in table:
        raise lacks_path(*keys)
    others = dict(table)
    path = checked(others.pop("path"), kind_of_path, *keys, "path")
    reading = {}
    for name, declared in DECLARATIONS.items():
        if name in others:
            kind = str if declared.choices else declared.kind  # a choice may be in any letter case
            reading[name] = checked(others.pop(name), kind, *keys, name)
    return path, reading, others


def lacks_path(*keys: str, why: str = "") -> KeyedError:
    return KeyedError(f"{key_path(*keys)}: It lacks the required field `path`. {why}".rstrip())


def _detector(name: str, table: Toml, truths: dict[str, Truth]) -> Detector:
    keywords = ["path", *_DETECTION_OPTIONS, *DETECTOR_SETTINGS, "where", "as_is"]
    for_all = [key for key in keywords if key != "path" and key not in truths]
    refuse_unknown(table, [*truths, "best_on", *for_all], "detector", name)
    shared = {key: value for key, value in table.items() if key in for_all}
    files = {}
    for truth in truths:
        if truth not in table:
            continue
        if truths[truth].path is None:
            raise lacks_path("truth", truth, why=f"{name} has files to score on it.")
        own = table[truth] if isinstance(table[truth], dict) else {"path": table[truth]}
        refuse_unknown(own, keywords, "detector", name, truth)
        path, reading, others = _input(shared | own, str | Some, "detector", name, truth)
        as_is = checked(others.pop("as_is", False), bool, "detector", name, "as_is")
        files[truth] = Files(path, reading, others, as_is)
    if not files:
        raise KeyedError(f'detector.{name} has no files. Add a line like TRUTH = "results.json".')
    return Detector(files, checked(table.get("best_on"), str | None, "detector", name, "best_on"))


def _quoted(name: str, table: Toml) -> Quoted:
    scores = dict(table)
    with at("quoted", name, "source"):
        source = scores.pop("source", None)
        if not isinstance(source, str) or not source.strip():
            raise InputError("Say where the scores are from, such as a paper and its table.")
    typed = _sure_percentages(scores, "quoted", name)
    for column, score in typed.items():
        with at("quoted", name, column):
            if score.value < 0:
                raise InputError("No score is under 0.")
    return Quoted(source, typed)


def _latex(table: Any) -> dict[str, str]:
    latex = checked(table, dict[str, str], "latex")
    for text, code in latex.items():
        with at("latex", text):
            if not set(code).isdisjoint("\t\r\b\f"):  # from \textbf, \ref, \bf or \footnote
                raise InputError("Put LaTeX in single quotes. Double ones use up its backslashes.")
    return latex


def _facts(tables: dict[str, Toml]) -> dict[str, dict[str, Fact]]:
    """A heading may be typed in any letter case, and is spelt as at first."""
    spellings: dict[str, str] = {}
    facts: dict[str, dict[str, Fact]] = {name: {} for name in tables}
    for name, table in tables.items():
        for typed, value in table.items():
            heading = spellings.setdefault(typed.casefold(), typed)
            with at("facts", name, typed):
                if not isinstance(value, bool | int | Decimal | str):
                    raise InputError("A fact is a text in quotes, a number, true or false.")
                if heading in facts[name]:
                    raise InputError(f"{heading} is the same fact. Keep one.")
            facts[name][heading] = value if isinstance(value, bool | str) else Decimal(value)
    return facts


def _column(name: str, table: Toml) -> tuple[ColumnRecipe, Toml]:
    refuse_unknown(table, [*ColumnRecipe.__struct_fields__, *_settings()], "column", name)
    with at("column", name, "score"):
        if isinstance(table.get("score"), int | float):
            raise InputError('It names a column, such as "city:R". For a score, give threshold.')
    return split(table, ColumnRecipe, "column", name)


def _sure_percentages(table: Toml, *keys: str) -> dict[str, Typed]:
    typed = _scores(table, *keys)
    for column, score in typed.items():
        if 0 < score.value < 1 and "%" not in str(table[column]):
            with at(*keys, column):
                raise InputError(
                    f"{score.value} may be a fraction or a percentage. "
                    f'Write "{score.value.scaleb(2):f}", or else "{score.value}%".'
                )
    return typed


def _claims(name: str, table: Toml, truths: list[str]) -> Claims:
    scores = dict(table)
    if "tolerance" not in scores or "tolerance" in truths:
        return Claims(_scores(scores, "claims", name), 0)
    with at("claims", name, "tolerance"):
        points = read_percent(str(scores.pop("tolerance")))
        if points is None:
            raise InputError("It is a number of percentage points, such as 0.05.")
    # Within a tolerance, a detector that finds nothing would reproduce the fraction 0.347.
    return Claims(_sure_percentages(scores, "claims", name), float(points))


def _scores(table: Toml, *keys: str) -> dict[str, Typed]:
    scores = {}
    for column, text in table.items():
        with at(*keys, column):
            sign = _SIGN.match(str(text))
            parts = _PLUS_MINUS.split(str(text)[sign.end() if sign else 0 :], maxsplit=1)
            numbers = list(map(read_percent, parts))
            percents = [number for number in numbers if number is not None]
            if len(percents) < len(numbers):
                raise InputError(f'{text!r} is no percentage. Write "9.58", or "9.58 ± 0.21".')
        if sign and "+" not in sign[0]:
            percents[0] = -percents[0]
        scores[column] = Typed(*percents)
    return scores


def _figure(name: str, table: Toml, style: Toml) -> tuple[FigureRecipe, FigureOptions]:
    recipe: FigureRecipe
    if "pictures" in table:
        refuse_unknown(table, DrawingRecipe.__struct_fields__ + _DRAWING_OPTIONS, "figure", name)
        recipe, options = split(table, DrawingRecipe, "figure", name)
    else:
        known = (*PlotRecipe.__struct_fields__, "pictures", *FigureOptions.__struct_fields__)
        refuse_unknown(table, known, "figure", name)
        recipe, options = split(table, PlotRecipe, "figure", name)
    return recipe, record(style | options, FigureOptions, "figure", name)


def _check_names(paper: PaperFile) -> None:
    has_claims = any(claims.scores for claims in paper.claims.values())
    if not paper.tables and not paper.figures and not has_claims:
        raise KeyedError("it asks for nothing. Add a [table.NAME], [figure.NAME] or [claims.NAME].")
    for name in paper.columns:
        with at("column", name):
            if name in paper.truths:
                raise InputError("A [truth] has that name too. Rename one.")
            if set(name) & set(":[]"):
                raise InputError("Its name must have no colon and no brackets.")
    for row, facts in paper.facts.items():
        for name in facts:
            with at("facts", row, name):
                if name in paper.truths or name in paper.columns:
                    raise InputError("A [truth] or a [column] has that name too. Rename one.")
    _check_file_names(paper)


def _check_file_names(paper: PaperFile) -> None:
    for section, names in (("table", paper.tables), ("figure", paper.figures)):
        taken = {"numbers"}
        for name in names:
            with at(section, name):
                if not _FILE_NAME.fullmatch(name):
                    raise InputError("Its files get this name. Use only letters, digits and - _ .")
                if name.casefold() in taken:
                    raise InputError(f"Another file is called {name.casefold()}. Rename this.")
            taken.add(name.casefold())
