"""JSON decoded straight into typed records, with errors that name the place."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.errors import InputError
from caltech_eval.formats.source import File, Source

Box = tuple[float, float, float, float]
_FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_PART_BYTES = 1 << 17


def begins(pattern: bytes, source: Source) -> bool:
    return any(re.match(rb"(?:\xef\xbb\xbf)?\s*" + pattern, file.head()) for file in source.having(".json")[:1])


@cache
def _decoder(shape: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(shape, strict=False)  # lax, because tools write ids as 1.0


def decode(file: File, shape: Any, lines: bool = False) -> Any:
    """The file as that type or, with `lines`, as a list of them, one to a line."""
    data, where = file.read().removeprefix(codecs.BOM_UTF8), file.where
    try:
        return _decoder(shape).decode_lines(data) if lines else _decoder(shape).decode(data)
    except _FAULTS as error:
        near = ""
        if byte := re.search(r"\(byte (\d+)\)", str(error)):
            at = int(byte[1])
            line, excerpt = data.count(b"\n", 0, at) + 1, data[max(at - 20, 0) : at + 20].decode(errors="replace")
            near = f", line {line}, near {excerpt!r}"
        raise InputError(f"{where}{near}: {error}. Mend the file; it must be UTF-8, with finite numbers.") from None


def decode_list(file: File, item: Any) -> Iterator[list[Any]]:
    """A list of objects, a part at a time: records that never leave the processor's cache decode twice as fast."""
    data, shape, done = file.read(), list[item], 0
    start = data.find(b"[") + 1
    # A cut at "}," that is not between two items leaves a part unbalanced, which fails like any other fault.
    with suppress(*_FAULTS):
        while (end := data.find(b"},", start + _PART_BYTES)) >= 0:
            part = _decoder(shape).decode(b"[%s]" % memoryview(data)[start : end + 1])
            start, done = end + 2, done + len(part)
            yield part
        yield _decoder(shape).decode(b"[" + data[start:])
        return
    yield decode(file, shape)[done:]


def decode_lines(file: File, item: Any) -> Iterator[list[Any]]:
    """An object on each line, likewise a part at a time."""
    data, start, done = file.read(), 0, 0
    with suppress(*_FAULTS):
        while start <= len(data):
            end = data.find(b"\n", start + _PART_BYTES) % (len(data) + 1)  # -1 becomes the end
            part = _decoder(item).decode_lines(memoryview(data)[start:end])
            start, done = end + 1, done + len(part)
            yield part
        return
    yield decode(file, item, lines=True)[done:]


def box_column(boxes: Iterable[Box], count: int) -> Floats:
    return np.fromiter(chain.from_iterable(boxes), np.float64, 4 * count).reshape(-1, 4)
