"""Build everything that a paper file asks for."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.input_log import logging_inputs
from caltech_eval.files.writing import write_folder
from caltech_eval.messages import command_line, listed
from caltech_eval.output.latex import as_latex, macro, macro_name
from caltech_eval.output.table_cells import Label
from caltech_eval.output.tables import PrintedTable, as_csv, as_markdown
from caltech_eval.paper.build_notes import Listener, Notes
from caltech_eval.paper.claims import Claim, check_claim, claims_to_check
from caltech_eval.paper.contents import DrawingRecipe
from caltech_eval.paper.keys import KeyedError, refuse_unknown
from caltech_eval.paper.paper_file import VERSION, read_paper_file
from caltech_eval.paper.paper_tables import PaperTable
from caltech_eval.paper.scorebook import PaperScore, Scorebook
from caltech_eval.paper.truths import Truths

_RESULTS = "results.json"
_NUMBERS = "numbers.tex"

Macros = dict[str, list[tuple[str, str, str]]]  # by the file's key: each name, text and place


@dataclass(frozen=True, repr=False)
class Paper:
    files: dict[str, str | bytes]
    tables: dict[str, PrintedTable]
    results: list[dict[str, Any]]
    claims: list[Claim]
    notes: list[str]
    warnings: list[str]  # those of the notes that need attention

    def __repr__(self) -> str:
        held = sum(claim.reproduced for claim in self.claims)
        return f"<Paper: {len(self.files)} files; {held} of {len(self.claims)} claims reproduced>"

    def __bool__(self) -> bool:
        """So that `assert ce.build_paper(...)` can fail."""
        return self.reproduced

    @property
    def reproduced(self) -> bool:
        return all(claim.reproduced for claim in self.claims)


class _EarlierBuild(msgspec.Struct):
    """What results.json says of the build that wrote it."""

    files: list[str]


def build_paper(
    path: Path, output: Path | None = None, *, say: Listener = None, warn: Listener = None
) -> Paper:
    """Build a paper's tables, figures and macros from its file, and check its claims.

    Parameters
    ----------
    path : str or path
        The paper file; see docs/paper.md.
    output : str or path, optional
        The folder to write. It is written even if a claim fails.
    say : callable, optional
        It gets each note as soon as there is one.
    warn : callable, optional
        It gets the notes that need attention, in place of `say`.

    Returns
    -------
    Paper
        `reproduced` says whether all the `claims` hold. `files` has the content of each output
        by its name, `results` has every value with its signature, and `notes` what qualifies them.
        `warnings` has the notes that need attention.

    Examples
    --------
    >>> paper = ce.build_paper(DEMO / "paper.toml")
    >>> paper.reproduced, "main.tex" in paper.files
    (True, True)
    """
    # The file's keys have their Python names, so messages must use those.
    with logging_inputs(), command_line(False):
        try:
            truths = Truths(read_paper_file(path), os.path.dirname(path), Notes(say, warn))
            paper = _build(Scorebook(truths))
        except KeyedError as error:
            raise InputError(f"{path}: {error}") from None
        if output is not None:
            _refuse_other_files(output, list(paper.files))
            write_folder(output, paper.files.items())
    return paper


def _build(book: Scorebook) -> Paper:
    # All say first what they will need, so that each run is read once. Only a chosen checkpoint,
    # a drawing and a claim that fails need its boxes again.
    recipes = [PaperTable(name, book) for name in book.paper.tables]
    to_check = list(claims_to_check(book))
    files, captions = _figures(book) if book.paper.figures else ({}, {})
    tables = {one.name: one.printed() for one in recipes}
    _refuse_unused_latex(book.paper.latex, list(tables.values()), book)
    book.warn_of_mistyped_facts()
    for one in recipes:
        files[f"{one.name}.tex"] = as_latex(tables[one.name]) + "\n"
        files[f"{one.name}.md"] = as_markdown(tables[one.name]) + "\n"
        files[f"{one.name}.csv"] = as_csv(one.for_spreadsheet()) + "\n"
    macros = {f"table.{one.name}": list(one.macros()) for one in recipes} | captions
    files[_NUMBERS] = "".join(f"{line}\n" for line in _macro_lines(macros))
    claims = [check_claim(claim, book) for claim in to_check]

    scores = [score for score in book.scores.values() if score.kind]
    _say_notes(scores, book.notes)
    results = [*(score.as_json() for score in scores), *book.differences.values()]
    record = {"version": VERSION, "results": results, "claims": claims, "files": [*files, _RESULTS]}
    files[_RESULTS] = msgspec.json.format(msgspec.json.encode(record)) + b"\n"
    return Paper(files, tables, results, claims, book.notes.every, book.notes.warnings)


def _figures(book: Scorebook) -> tuple[dict[str, str | bytes], Macros]:
    """Their files, and a macro for the caption of each drawing."""
    from caltech_eval.output.figures import render
    from caltech_eval.paper.drawings import drawing
    from caltech_eval.paper.paper_plots import plots

    figures = dict(plots(book))
    captions: Macros = {}
    for name, (recipe, options) in book.paper.figures.items():
        if isinstance(recipe, DrawingRecipe):
            figures[name], caption = drawing(name, recipe, options, book)
            book.notes.say(f"Figure {name}: {caption}")
            captions[f"figure.{name}"] = [(macro_name(name, "Caption"), caption, f"figure {name}")]
    files: dict[str, str | bytes] = {}
    for name, (recipe, _) in book.paper.figures.items():
        files |= {f"{name}.{kind}": render(figures[name], kind) for kind in recipe.formats}
    return files, captions


def _say_notes(scores: Sequence[PaperScore], notes: Notes) -> None:
    """Routine notes are said of a row's first score on each ground truth. The files have all."""
    first_scores: dict[tuple[str, str], PaperScore] = {}
    for score in scores:
        first = first_scores.setdefault((score.name, score.column.truth), score)
        for summary in score.summaries:
            notes.warn(*summary.warnings)
            if score is first:
                notes.say(*summary.notes)
    if copied := dict.fromkeys(score.name for score in scores if score.kind == "copied"):
        notes.warn(
            f"A language model copied scores of {listed(copied)}. Check them at their source."
        )


def _refuse_unused_latex(
    latex: Mapping[str, str], tables: Sequence[PrintedTable], book: Scorebook
) -> None:
    texts = [truth.title for truth in book.paper.truths.values()]
    for table in tables:
        labels = [*table.columns, *(cell for row in table.rows for cell in row)]
        labels += [label for above in table.groups for label in above]
        texts += [label.text for label in labels if isinstance(label, Label)]
    refuse_unknown(latex, list(dict.fromkeys(texts)), "latex")


def _macro_lines(macros: Macros) -> Iterator[str]:
    yield r"% The number in each cell, in percent. In the text, write \Name{} to keep the space."
    places: dict[str, str] = {}
    for key, own in macros.items():
        for name, text, place in own:
            if places.setdefault(name, place) != place:
                raise KeyedError(
                    f"{key}: the macro \\{name} would mean both ({places[name]}) and "
                    f"({place}). Make the names differ in a letter or a digit."
                )
            yield macro(name, text, place)


def _refuse_other_files(output: Path, names: Sequence[str]) -> None:
    """A table called main must not replace the author's main.tex, nor may an old one linger."""
    earlier: list[str] = []
    with suppress(OSError, msgspec.DecodeError), open(os.path.join(output, _RESULTS), "rb") as file:
        earlier = msgspec.json.decode(file.read(), type=_EarlierBuild).files
    for name in [*names, *earlier]:
        path = os.path.join(output, name)
        if name not in earlier and os.path.lexists(path):
            raise InputError(
                f"{path} exists, and is not from an earlier build. Nothing was written: "
                "move it away, or choose another folder."
            )
        if name not in names and os.path.lexists(path):
            raise InputError(
                f"{path} is from an earlier build, and would keep its old numbers. "
                "Nothing was written: remove it."
            )
