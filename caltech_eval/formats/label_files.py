"""Labels, ranked lists and scores of a classifier, from .npy, CSV or text."""

import io
import os
import re
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import Array
from caltech_eval.errors import InputError
from caltech_eval.formats.arrays import as_array, whole_numbers
from caltech_eval.formats.locating import match_names
from caltech_eval.formats.source import File, open_file, parsing
from caltech_eval.formats.table import WORDS, Table, heading_cells, is_number

_ID_HEADING = r"id|index|(?:image|img|file|sample|window)s?_?(?:id|name|path)?|name|path"
_LABEL = r"labels?|class(?:_?id|_?name)?|category"
# For each side, the headings that mark its column, most telling first.
_HEADINGS = {
    "labels": (rf"(?:true|actual|gt)_?(?:{_LABEL})?|y_?true|(?:ground_?)?truth|target", _LABEL),
    "predictions": (rf"(?:y_?)?pred(?:iction|icted)?s?_?(?:{_LABEL})?", r"scores?|prob(?:ability)?|confidence", _LABEL),
}


class Samples(NamedTuple):
    """A row per sample. Short rows are filled with their first value."""

    values: Array
    where: str
    ids: list[str] | None = None
    columns: list[str] | None = None
    typed: bool = False  # from text, not from an array


def _headed(names: list[str], *patterns: str) -> list[int]:
    """The columns that the first fitting pattern names."""
    plain = [name.casefold().replace(" ", "_") for name in names]
    found = ([at for at, name in enumerate(plain) if re.fullmatch(pattern, name)] for pattern in patterns)
    return next(filter(None, found), [])


def _table(file: File) -> tuple[Table, list[str]]:
    """The rows, and the header's cells. Rows may be all words, so titles are told by comparison with a later row."""
    lines = [line for line in file.opening().lines() if WORDS.search(line) and line[0] not in "#%"]
    numbers = [word for line in lines[-1:] for word in WORDS.findall(line) if is_number(word)]
    patterns = [_ID_HEADING, *_HEADINGS["labels"], *_HEADINGS["predictions"]]
    headers = [
        at for at, line in enumerate(lines[:5]) if lines.count(line) == 1 and _headed(heading_cells(line), *patterns)
    ]
    above = lines[: headers[-1] + 1] if headers else []

    def is_data(line: str) -> bool:
        words = WORDS.findall(line)
        if not words or line.strip() in above or line.lstrip()[0] in "#%":
            return False
        unnamed_columns = len(words) > 1 and words == list(map(str, range(len(words)))) and "." in "".join(numbers)
        return 2 * sum(map(is_number, words)) >= len(numbers) and not unnamed_columns

    table = Table([file], is_data, least_columns=1)
    if not len(table):
        raise InputError(f"{file.where} holds no labels or scores.")
    candidates = (heading_cells(line) for line in above[-1:] or table.above[0][-1:])
    return table, next((cells for cells in candidates if len(cells) >= len(table.sample[0])), [])


def _id_column(rows: list[list[str]], names: list[str]) -> int | None:
    if len(rows[0]) == 1:
        return None
    firsts = [row[0] for row in rows]
    file_names = (
        len(set(firsts)) == len(firsts) and not is_number(firsts[0]) and ("." in firsts[0] or is_number(rows[0][-1]))
    )
    return next(iter(_headed(names, _ID_HEADING, "") or [0] * file_names), None)


def _score_columns(rows: list[list[str]], columns: list[int]) -> list[int]:
    """The numeric ones, if any of their numbers has a fraction."""
    numeric = [at for at in columns if at < len(rows[0]) and is_number(rows[0][at])]
    cells = (row[at] for row in rows for at in numeric if at < len(row))
    return numeric if any(is_number(cell) and not float(cell).is_integer() for cell in cells) else []


def _read_scores(table: Table, columns: list[int], identity: int | None) -> tuple[Array, list[str] | None]:
    types: dict[int, type] = dict.fromkeys(columns, float)
    read = table.read(types if identity is None else types | {identity: object}, "the same number of scores")
    ids = None if identity is None else [name.strip() for name in read[identity].tolist()]
    return np.column_stack([read[at] for at in columns]), ids


def _read_labels(table: Table, columns: list[int], identity: int | None) -> tuple[Array, list[str] | None]:
    """Without chosen columns, every cell but the id is a label, however many a row has."""
    cells = list(table.rows())
    rows = [[c for at, c in enumerate(row) if c and at != identity and (at in columns or not columns)] for row in cells]
    numeric = [all(map(is_number, row)) for row in rows]
    if [] in rows or 0.9 * len(rows) < sum(numeric) < len(rows):
        place = table.place(rows.index([]) if [] in rows else numeric.index(False))
        raise InputError(f"{place}: the label is missing, or is not a number as the others are. Mend it.")
    width = max(map(len, rows))
    values = np.array([row + row[:1] * (width - len(row)) for row in rows]).astype(float if all(numeric) else str)
    return values, None if identity is None else ["".join(row[identity : identity + 1]) for row in cells]


def _read_text(file: File, side: str) -> Samples:
    table, names = _table(file)
    identity, chosen = _id_column(table.sample, names), _headed(names, *_HEADINGS[side])
    others = [at for at in range(len(table.sample[0])) if at not in (identity, *_headed(names, *_HEADINGS["labels"]))]
    per_class = _score_columns(table.sample, [at for at in others if at not in chosen]) if side == "predictions" else []
    scores = per_class if len(per_class) > 1 or not chosen else _score_columns(table.sample, chosen)
    values, ids = _read_scores(table, scores, identity) if scores else _read_labels(table, chosen, identity)
    return Samples(values, file.where, ids, [names[at] for at in scores or others if names], typed=True)


def _samples(given: Any, what: str) -> Samples:
    if not isinstance(given, str | os.PathLike):
        samples = Samples(as_array(given), what)
    elif (file := open_file(given)).head().startswith(b"\x93NUMPY"):
        with parsing(file.where, "an array of numbers or text, without pickles"):
            plain = file.where.endswith(file.name)  # not compressed, so it can be mapped; "c" never writes to it
            samples = Samples(np.load(file.where, "c") if plain else np.load(io.BytesIO(file.read())), file.where)
    else:
        samples = _read_text(file, what)
    values = np.asarray(samples.values, str if samples.values.dtype.kind in "OS" else None)
    if values.ndim not in (1, 2) or not values.size or values.dtype.kind not in "biufU":
        raise InputError(f"{samples.where} needs a row per sample, not {values.dtype} of shape {values.shape}.")
    return samples._replace(values=values.reshape(len(values), -1))


def read_pair(labels: Any, predictions: Any) -> tuple[Samples, Samples]:
    """From arrays or paths. Rows are paired by id where both sides have ids, and otherwise by position."""
    truth, table = _samples(labels, "labels"), _samples(predictions, "predictions")
    if len(truth.values) != len(table.values):
        raise InputError(
            f"{truth.where} has {len(truth.values):,} samples and {table.where} has {len(table.values):,}. "
            "Give one row for each, in both."
        )
    if truth.ids and table.ids and truth.ids != table.ids:
        index = match_names(truth.ids, table.ids)
        if (index < 0).any() or len(np.unique(index)) < len(index):
            raise InputError(
                f"{table.where} needs one row for each id of {truth.where}: {truth.ids[np.argmin(index)]!r}."
            )
        table = table._replace(values=table.values[index])
    if truth.values.dtype.kind == "U":
        return truth, table
    values = whole_numbers(truth.values, f"The labels in {truth.where}").astype(np.int64)
    one_hot = values.shape[1] > 1 and values.min() == 0 and values.max() == 1 and (values.sum(axis=1) == 1).all()
    return truth._replace(values=values.argmax(axis=1)[:, None] if one_hot else values), table
