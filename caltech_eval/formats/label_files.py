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

_ID_HEADING = re.compile(r"|id|index|(?:image|img|file|sample|window)s?[ _]?(?:id|name|path)?|name|path", re.IGNORECASE)
_HEADING = re.compile(
    r"y_?true|"
    r"(?:(?:true|predicted|actual|y)[ _]?)?(?:labels?|class|category|pred(?:iction|icted)?s?|truth|target|scores?)",
    re.IGNORECASE,
)


class Samples(NamedTuple):
    """A row per sample. Short rows are filled with their first value."""

    values: Array
    where: str
    ids: list[str] | None = None
    columns: list[str] | None = None
    typed: bool = False  # from text, not from an array


def _read_text(file: File) -> Samples:
    lines = [line for line in file.opening().lines() if WORDS.search(line) and line[0] not in "#%"]
    last, opening = WORDS.findall(lines[-1] if lines else ""), lines[:20]
    headers = [at for at, line in enumerate(opening) if _HEADING.fullmatch(heading_cells(line)[-1])]
    words, fractional = sum(not is_number(word) for word in last), any("." in word for word in last if is_number(word))

    def is_data(line: str) -> bool:
        own = WORDS.findall(line)
        if not own or line.strip() in opening[: max(headers, default=-1) + 1] or line.lstrip()[0] in "#%":
            return False
        unnamed_columns = fractional and len(own) > 1 and own == [str(number) for number in range(len(own))]
        return words == len(last) or (
            any(map(is_number, own)) and sum(not is_number(w) for w in own) <= words and not unnamed_columns
        )

    table = Table([file], is_data, least_columns=1)
    if not len(table):
        raise InputError(f"{file.where} holds no labels or scores.")
    rows, heading = table.sample, [heading_cells(line) for line in table.above[0][-1:] if line.lstrip()[0] not in "#%"]
    names = heading[0] if heading and len(heading[0]) == len(rows[0]) else None
    firsts = [row[0] for row in rows]
    unique_text = (
        len(set(firsts)) == len(firsts) and not is_number(firsts[0]) and ("." in firsts[0] or is_number(rows[0][-1]))
    )
    has_ids = len(rows[0]) > 1 and bool(unique_text or (names and _ID_HEADING.fullmatch(names[0])))
    if fractional:
        read = table.read(
            {at: object if at < has_ids else float for at in range(len(rows[0]))}, "as many scores as the first"
        )
        ids, values = read.pop(0).tolist() if has_ids else None, np.column_stack(list(read.values()))
    else:
        rows = list(table.rows())
        ids, width = [row.pop(0) for row in rows] if has_ids else None, max(map(len, rows))
        if [] in rows:
            raise InputError(f"{table.place(rows.index([]))}: there is no label. Add it.")
        values = np.array([row + row[:1] * (width - len(row)) for row in rows])
        numeric = [all(map(is_number, row)) for row in rows]
        if sum(numeric) > 0.9 * len(rows) and not all(numeric):
            raise InputError(f"{table.place(numeric.index(False))}: this is not a number, as the other rows are.")
        values = values.astype(float) if all(numeric) else values
    return Samples(values, file.where, ids, names and names[has_ids:], typed=True)


def _samples(given: Any, what: str) -> Samples:
    if not isinstance(given, str | os.PathLike):
        samples = Samples(as_array(given), what)
    elif (file := open_file(given)).head().startswith(b"\x93NUMPY"):
        with parsing(file.where, "an array of numbers or text, without pickles"):
            plain = file.where.endswith(file.name)  # not compressed, so it can be mapped and need not be copied
            samples = Samples(np.load(file.where, "r") if plain else np.load(io.BytesIO(file.read())), file.where)
    else:
        samples = _read_text(file)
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
