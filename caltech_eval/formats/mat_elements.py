"""Just enough of the level-5 MAT format to pick parts of a file without parsing the rest.

A vbb holds every frame of a video and one in thirty is scored. Each element states its size, so the others can be
stepped over, and nothing is allocated on the word of a header. Damage raises ValueError or struct.error.
"""

import math
import struct
import zlib
from collections.abc import Sequence

from caltech_eval.formats.source import EXPANSION_ALLOWANCE

_MATRIX, _COMPRESSED, _UTF8 = 14, 15, 16
_CODES = {1: "b", 2: "B", 3: "h", 4: "H", 5: "i", 6: "I", 7: "f", 9: "d", 12: "q", 13: "Q", 16: "B", 17: "H", 18: "I"}
_CELL, _STRUCT = 1, 2


class Matrix:
    """One array of a MAT-file, at the position of its tag."""

    __slots__ = ("content", "count", "data", "end", "kind", "name", "tag")

    def __init__(self, data: bytes, position: int, tag: struct.Struct) -> None:
        self.data, self.tag = data, tag
        kind, size = tag.unpack_from(data, position)
        self.end = self.content = position + 8 + size
        if kind != _MATRIX or self.end > len(data):
            raise ValueError("it is cut short or damaged")
        self.kind, self.count, self.name = 0, 0, b""
        if size:
            self.kind = tag.unpack_from(data, position + 16)[0] & 0xFF
            dimensions, after = self._values(position + 24)
            self.count = math.prod(dimensions[:32])
            _, start, stop, self.content = self._element(after)
            self.name = data[start:stop]
            if not 0 <= self.count <= size:
                raise ValueError(f"an array claims {self.count:,} entries in {size:,} bytes")

    def _element(self, position: int) -> tuple[int, int, int, int]:
        """Type, start, stop, and the position of the next."""
        kind, size = self.tag.unpack_from(self.data, position)
        if kind >> 16:  # up to four bytes share the tag
            return kind & 0xFFFF, position + 4, position + 4 + min(kind >> 16, 4), position + 8
        if position + 8 + size > self.end:
            raise ValueError("an element runs past its array")
        return kind, position + 8, position + 8 + size, position + 8 + (size + 7 & ~7)

    def _values(self, position: int) -> tuple[tuple[int, ...], int]:
        kind, start, stop, after = self._element(position)
        code = _CODES[kind]
        layout = f"{self.tag.format[0]}{(stop - start) // struct.calcsize(code)}{code}"
        return struct.unpack_from(layout, self.data, start), after

    def numbers(self) -> Sequence[float]:
        return self._values(self.content)[0] if self.count else ()

    def text(self) -> str:
        if not self.count:
            return ""
        codes, _ = self._values(self.content)
        return bytes(codes).decode() if self._element(self.content)[0] == _UTF8 else "".join(map(chr, codes))

    def _positions(self, position: int, count: int) -> list[int]:
        positions, unpack, data = [], self.tag.unpack_from, self.data
        for _ in range(count):
            positions.append(position)
            position += 8 + unpack(data, position)[1]
        if position > self.end:
            raise ValueError("an element runs past its array")
        return positions

    def cells(self) -> list[int]:
        """The position of each cell, for `at`."""
        if self.count and self.kind != _CELL:
            raise ValueError("a cell array is missing")
        return self._positions(self.content, self.count)

    def records(self) -> list[dict[str, int]]:
        """The position of each field of each record, for `at`."""
        if not self.count:
            return []
        if self.kind != _STRUCT:
            raise ValueError("a structure is missing")
        (length,), after = self._values(self.content)
        _, start, stop, first = self._element(after)
        names = [self.data[at : at + length].partition(b"\0")[0].decode() for at in range(start, stop, length)]
        positions = self._positions(first, self.count * len(names))
        return [
            dict(zip(names, positions[at : at + len(names)], strict=True))
            for at in range(0, len(positions), len(names))
        ]

    def at(self, position: int) -> "Matrix":
        return Matrix(self.data, position, self.tag)


def variables(data: bytes) -> dict[str, Matrix]:
    if data[126:128] not in (b"IM", b"MI") or data.startswith(b"MATLAB 7.3"):
        raise ValueError("it is not a MAT-file of version 5 to 7")
    tag = struct.Struct("<II" if data[126:128] == b"IM" else ">II")
    found, position, allowance = {}, 128, EXPANSION_ALLOWANCE
    while position < len(data):
        kind, size = tag.unpack_from(data, position)
        if kind == _COMPRESSED:
            stream = zlib.decompressobj()
            expanded = stream.decompress(data[position + 8 : position + 8 + size], allowance + 1)
            if (allowance := allowance - len(expanded)) < 0:
                raise ValueError(f"it expands past the limit of {EXPANSION_ALLOWANCE >> 20} MiB")
            if not stream.eof:
                raise ValueError("it is cut short")
            matrix = Matrix(expanded, 0, tag)
        else:
            matrix = Matrix(data, position, tag)
        found[matrix.name.decode()] = matrix
        position += 8 + size
    return found
