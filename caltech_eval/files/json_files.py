"""JSON decoded straight into typed records, with errors that name the place."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, TypedDict

import msgspec

from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.files.source import Source

_FAULTS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
# Records that never leave the processor's cache decode twice as fast, so lists are cut in parts.
_PART_BYTES = 1 << 17
_EXCERPT_BYTES = 20
_KEY = re.compile(rb'"([^"\\,:{}]+)"\s*:')
_SAMPLES = 16
_SAMPLE_BYTES = 1 << 12
_LONGEST_KEY = 64


def opening_keys(source: Source) -> frozenset[str]:
    """The keys, at any depth, near the start of the source's first JSON file."""
    return source.remember(_opening_keys)


def _opening_keys(source: Source) -> frozenset[str]:
    heads = [file.head().decode(errors="replace") for file in source.having(".json")[:1]]
    return frozenset(re.findall(r'"(\w+)"\s*:', "".join(heads)))


def sampled_keys(raw: msgspec.Raw) -> set[str]:
    """The keys, at any depth, of a small list, or of parts from all over a large one."""
    data = memoryview(raw)
    step = max(len(data) // _SAMPLES, _SAMPLE_BYTES)
    # The parts of a small list overlap, so that no key is cut.
    parts = (
        data[start : start + _SAMPLE_BYTES + _LONGEST_KEY] for start in range(0, len(data), step)
    )
    return {key.decode(errors="replace") for part in parts for key in set(_KEY.findall(part))}


def decode_keys(raw: msgspec.Raw, keys: list[str]) -> list[dict[str, Any]]:
    """Only these keys of each object in a list that is known to be valid."""
    shape = TypedDict("shape", dict.fromkeys(keys, Any), total=False)  # type: ignore[misc]
    return msgspec.json.decode(raw, type=list[shape])


def is_list(file: File) -> bool:
    return file.head().removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")


@cache
def _decoder(shape: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(shape, strict=False)  # not strict, because tools write ids as 1.0


def decode(file: File, shape: Any, simplest: str = "", lines: bool = False) -> Any:
    """The file as that type or, with `lines`, as a list of them, one to a line.

    `simplest` is an example of the layout, for a file that has another.
    """
    data = file.read().removeprefix(codecs.BOM_UTF8)
    try:
        if lines:
            return _decoder(shape).decode_lines(data)
        return _decoder(shape).decode(data)
    except msgspec.ValidationError as error:
        example = f" The simplest that is: {simplest}." if simplest else ""
        raise InputError(
            f"{file.where} is in a layout that is not read: {error}.{example}"
        ) from None
    except _FAULTS as error:
        file.text()  # another encoding has a message of its own
        advice = _advice(data)
        raise InputError(f"{file.where}{_place(error, data)}: {error}. {advice}") from None


def _place(error: Exception, data: bytes) -> str:
    byte = re.search(r"\(byte (\d+)\)", str(error))
    if not byte:
        return ""
    position = int(byte[1])
    line = data.count(b"\n", 0, position) + 1
    excerpt = data[max(position - _EXCERPT_BYTES, 0) : position + _EXCERPT_BYTES]
    return f", line {line}, near {excerpt.decode(errors='replace')!r}"


def _advice(data: bytes) -> str:
    if re.search(rb"[:,\[]\s*-?(?:NaN|Infinity)", data):
        return "JSON cannot hold NaN or Infinity: the program that wrote them has a fault."
    return "Fix the file."


def decode_list(file: File, item: Any, simplest: str = "") -> Iterator[list[Any]]:
    """A list of objects, a part at a time."""
    return _in_parts(file.blocks(_PART_BYTES), item, lambda: decode(file, list[item], simplest))


def decode_inner_list(
    file: File, key: str, raw: msgspec.Raw, item: Any, simplest: str
) -> Iterator[list[Any]]:
    """The same for the list that the file has under that key."""
    data = memoryview(raw)
    blocks = (bytes(data[at : at + _PART_BYTES]) for at in range(0, len(data), _PART_BYTES))

    def decode_whole() -> list[Any]:
        """Only so can an error name its place in the file."""
        shape = msgspec.defstruct("shape", [(key, list[item])])
        return getattr(decode(file, shape, simplest), key)

    return _in_parts(blocks, item, decode_whole)


def _in_parts(
    blocks: Iterable[bytes], item: Any, decode_whole: Callable[[], list[Any]]
) -> Iterator[list[Any]]:
    decoder = _decoder(list[item])
    pending: list[bytes] = []
    done = 0
    # A cut at "}," that is not between two items leaves a part unbalanced, which then fails.
    with suppress(*_FAULTS):
        for block in blocks:
            before, cut, after = block.rpartition(b"},")
            if cut:
                part = decoder.decode(b"".join([*pending, before, b"}]"]))
                pending = [b"["]
                done += len(part)
                yield part
            pending.append(after)
        yield decoder.decode(b"".join(pending))
        return
    yield decode_whole()[done:]


def decode_lines(file: File, item: Any) -> Iterator[list[Any]]:
    """An object on each line, a part at a time."""
    data = file.read()
    start = 0
    done = 0
    with suppress(*_FAULTS):
        while start <= len(data):
            end = data.find(b"\n", start + _PART_BYTES)
            if end < 0:
                end = len(data)
            part = _decoder(item).decode_lines(memoryview(data)[start:end])
            start = end + 1
            done += len(part)
            yield part
        return
    yield decode(file, item, lines=True)[done:]
