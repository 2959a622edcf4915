"""Build everything that a paper file asks for."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.input_log import logging_inputs
from caltech_eval.files.writing import write_folder
from caltech_eval.messages import command_line
from caltech_eval.output.latex import as_latex, macro
from caltech_eval.output.table_cells import Label
from caltech_eval.output.tables import Table, as_csv, as_markdown
from caltech_eval.paper.claims import Claim, check_claims
from caltech_eval.paper.file import VERSION, read_paper_file
from caltech_eval.paper.inputs import PaperInputs
from caltech_eval.paper.keys import KeyedError, refuse_unknown
from caltech_eval.paper.scorebook import Scorebook
from caltech_eval.paper.tables import PaperTable

_RESULTS = "results.json"
_NUMBERS = "numbers.tex"


@dataclass(frozen=True, repr=False)
class Paper:
    files: dict[str, str | bytes]
    tables: dict[str, Table]
    results: list[dict[str, Any]]
    claims: list[Claim]
    notes: list[str]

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
    path: Path, output: Path | None = None, *, say: Callable[[str], None] | None = None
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

    Returns
    -------
    Paper
        `reproduced` says whether all the `claims` hold. `files` has the content of each output
        by its name, `results` has every value with its signature, and `notes` what qualifies them.

    Examples
    --------
    >>> paper = ce.build_paper(DEMO / "paper.toml")
    >>> paper.reproduced, "main.tex" in paper.files
    (True, True)
    """
    notes: list[str] = []

    def say_once(*texts: str) -> None:
        for text in texts:
            if text not in notes:
                notes.append(text)
                if say:
                    say(text)

    # The file's keys have their Python names, so messages must use those.
    with logging_inputs(), command_line(False):
        try:
            inputs = PaperInputs(read_paper_file(path), os.path.dirname(path), say_once)
            paper = _build(Scorebook(inputs), notes)
        except KeyedError as error:
            raise InputError(f"{path}: {error}") from None
        if output is not None:
            _refuse_other_files(output, list(paper.files))
            write_folder(output, paper.files.items())
    return paper


def _build(book: Scorebook, notes: list[str]) -> Paper:
    files: dict[str, str | bytes] = {}
    if book.paper.figures:  # they come first, since their results serve the tables too
        from caltech_eval.paper.figures import figure_files

        files.update(figure_files(book))
    recipes = [PaperTable(name, book) for name in book.paper.tables]
    tables = {one.name: one.printed() for one in recipes}
    _refuse_unused_latex(book.paper.latex, list(tables.values()), book)
    for one in recipes:
        files[f"{one.name}.tex"] = as_latex(tables[one.name]) + "\n"
        files[f"{one.name}.md"] = as_markdown(tables[one.name]) + "\n"
        files[f"{one.name}.csv"] = as_csv(one.for_spreadsheet()) + "\n"
    files[_NUMBERS] = "".join(f"{line}\n" for line in _macros(recipes))
    claims = list(check_claims(book))

    results = [score.as_json() for score in book.scores.values() if score.kind]
    for result in results:
        book.inputs.say(*result["notes"])
    if any(result["kind"] == "copied" for result in results):
        book.inputs.say("A language model copied the scores marked §. Check them at their source.")
    record = {"version": VERSION, "results": results, "claims": claims, "files": [*files, _RESULTS]}
    files[_RESULTS] = msgspec.json.format(msgspec.json.encode(record)) + b"\n"
    return Paper(files, tables, results, claims, notes)


def _refuse_unused_latex(
    latex: Mapping[str, str], tables: Sequence[Table], book: Scorebook
) -> None:
    texts = [truth.title for truth in book.paper.truths.values()]
    for table in tables:
        labels = [*table.columns, *(row[0] for row in table.rows)]
        texts += [label.text for label in labels if isinstance(label, Label)]
    refuse_unknown(latex, list(dict.fromkeys(texts)), "latex")


def _macros(tables: Sequence[PaperTable]) -> Iterator[str]:
    yield r"% The number in each cell, in percent. In the text, write \Name{} to keep the space."
    places: dict[str, str] = {}
    for table in tables:
        for name, text, place in table.macros():
            if places.setdefault(name, place) != place:
                raise KeyedError(
                    f"table.{table.name}: the macro \\{name} would mean both ({places[name]}) and "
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
