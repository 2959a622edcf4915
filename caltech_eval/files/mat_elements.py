"""Just enough of the level-5 MAT format to pick parts of a file without parsing the rest.

A MAT-file is a sequence of elements. Each starts with a tag that gives its type and size, so an
element can be stepped over. That matters for a vbb file, which holds every frame of a video
while one in thirty is scored. Nothing is allocated on the word of a tag.
Damage raises ValueError, KeyError or struct.error.
"""

import math
import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache

from caltech_eval.files.file import EXPANSION_ALLOWANCE

_HEADER_BYTES = 128
_BYTE_ORDERS = {b"IM": "<", b"MI": ">"}  # by the header's last two bytes
_TAG_BYTES = 8
_FLAGS_BYTES = 16  # the first element of an array, with its tag
_MAX_DIMENSIONS = 32
_ARRAYS_REMEMBERED = 256

# Types of element
_MATRIX = 14
_COMPRESSED = 15
_UTF8 = 16
_STRUCT_CODES = {1: "b", 2: "B", 3: "h", 4: "H", 5: "i", 6: "I", 7: "f", 9: "d", 12: "q", 13: "Q"}
_STRUCT_CODES |= {_UTF8: "B", 17: "H", 18: "I"}

# Classes of array
_CELL = 1
_STRUCT = 2


class Matrix:
    """One array of a MAT-file, at the position of its tag."""

    __slots__ = ("_array_class", "_content", "_data", "_end", "_tag", "count", "name")

    def __init__(self, data: bytes, position: int, tag: struct.Struct) -> None:
        self._data = data
        self._tag = tag
        element_type, size = tag.unpack_from(data, position)
        start = position + _TAG_BYTES
        self._end = self._content = start + size
        if element_type != _MATRIX or self._end > len(data):
            raise ValueError("it is cut short or damaged")
        self._array_class = self.count = 0
        self.name = b""
        if not size:
            return
        flags, _ = tag.unpack_from(data, start + _TAG_BYTES)
        self._array_class = flags & 0xFF
        dimensions, name_position = self._values(start + _FLAGS_BYTES)
        self.count = math.prod(dimensions[:_MAX_DIMENSIONS])
        _, name_start, name_stop, self._content = self._element(name_position)
        self.name = data[name_start:name_stop]
        if not 0 <= self.count <= size:
            raise ValueError(f"an array claims {self.count:,} entries in {size:,} bytes")

    @property
    def is_struct(self) -> bool:
        return self._array_class == _STRUCT

    def numbers(self) -> Sequence[float]:
        if not self.count:
            return ()
        values, _ = self._values(self._content)
        return values

    def text(self) -> str:
        if not self.count:
            return ""
        element_type, start, stop, _ = self._element(self._content)
        if element_type == _UTF8:
            return self._data[start:stop].decode()
        letters, _ = self._values(self._content)
        return "".join(map(chr, letters))

    def cells(self) -> list[int]:
        """The position of each cell, for `at`."""
        if self.count and self._array_class != _CELL:
            raise ValueError("a cell array is missing")
        return self._positions(self._content, self.count)

    def numbers_of_cells(self) -> list[Sequence[float]]:
        return [self.at(position).numbers() for position in self.cells()]

    def records(self) -> list[dict[str, int]]:
        """The position of each field of each record, for `at`."""
        if not self.count:
            return []
        if self._array_class != _STRUCT:
            raise ValueError("a structure is missing")
        (length,), names_position = self._values(self._content)
        _, names_start, names_stop, first_field = self._element(names_position)
        names = [
            self._data[start : start + length].partition(b"\0")[0].decode()
            for start in range(names_start, names_stop, length)
        ]
        positions = self._positions(first_field, self.count * len(names))
        return [
            dict(zip(names, positions[first : first + len(names)], strict=True))
            for first in range(0, len(positions), len(names))
        ]

    def at(self, position: int) -> "Matrix":
        return Matrix(self._data, position, self._tag)

    def numbers_at(self, position: int) -> Sequence[float]:
        _, size = self._tag.unpack_from(self._data, position)
        return _numbers(self._data[position : position + _TAG_BYTES + size], self._tag.format)

    def _element(self, position: int) -> tuple[int, int, int, int]:
        """Its type, the start and the stop of its data, and the position of the next."""
        element_type, size = self._tag.unpack_from(self._data, position)
        small_size = element_type >> 16
        if small_size:  # up to four bytes of data fill the second half of the tag
            start = position + 4
            return element_type & 0xFFFF, start, start + min(small_size, 4), start + 4
        start = position + _TAG_BYTES
        if start + size > self._end:
            raise ValueError("an element runs past its array")
        padding = -size % _TAG_BYTES
        return element_type, start, start + size, start + size + padding

    def _values(self, position: int) -> tuple[tuple[int, ...], int]:
        """An element's numbers, and the position of the next."""
        element_type, start, stop, following = self._element(position)
        code = _STRUCT_CODES[element_type]
        count = (stop - start) // struct.calcsize(code)
        byte_order = self._tag.format[0]
        return struct.unpack_from(f"{byte_order}{count}{code}", self._data, start), following

    def _positions(self, position: int, count: int) -> list[int]:
        # Local names, because this loop runs once for every frame of every video.
        read_tag = self._tag.unpack_from
        data = self._data
        positions = []
        for _ in range(count):
            positions.append(position)
            position += _TAG_BYTES + read_tag(data, position)[1]
        if position > self._end:
            raise ValueError("an element runs past its array")
        return positions


@lru_cache(maxsize=_ARRAYS_REMEMBERED)
def _numbers(element: bytes, tag_format: str) -> Sequence[float]:
    """Most small arrays of a vbb file, such as ids and flags, repeat byte for byte."""
    return Matrix(element, 0, struct.Struct(tag_format)).numbers()


def is_hdf5(data: bytes) -> bool:
    """Version 7.3 is another format altogether."""
    return data.startswith(b"MATLAB 7.3")


def variables(data: bytes) -> dict[str, Matrix]:
    byte_order = _BYTE_ORDERS.get(data[_HEADER_BYTES - 2 : _HEADER_BYTES])
    if byte_order is None or is_hdf5(data):
        raise ValueError("it is not a MAT-file of version 5 to 7")
    tag = struct.Struct(f"{byte_order}II")
    found = {}
    position = _HEADER_BYTES
    allowance = EXPANSION_ALLOWANCE
    while position < len(data):
        element_type, size = tag.unpack_from(data, position)
        start = position + _TAG_BYTES
        if element_type == _COMPRESSED:
            expanded = _expand(data[start : start + size], allowance)
            allowance -= len(expanded)
            matrix = Matrix(expanded, 0, tag)
        else:
            matrix = Matrix(data, position, tag)
        found[matrix.name.decode()] = matrix
        position = start + size
    return found


def _expand(packed: bytes, allowance: int) -> bytes:
    stream = zlib.decompressobj()
    expanded = stream.decompress(packed, allowance + 1)
    if len(expanded) > allowance:
        raise ValueError(f"it expands past the limit of {EXPANSION_ALLOWANCE >> 20} MiB")
    if not stream.eof:
        raise ValueError("it is cut short")
    return expanded
