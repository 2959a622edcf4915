"""One file to read, wherever it lies: on disk, compressed, or in an archive."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import IO

from caltech_eval.errors import InputError, parsing

Path = str | os.PathLike[str]

MAX_FILE_BYTES = 16 << 30
# Real archives of boxes expand 3 to 35 times; only tiny ones do more.
EXPANSION_ALLOWANCE = 200 << 20
MAX_EXPANSION = 50

_HEAD_BYTES = 1 << 14
_BLOCK_BYTES = 1 << 22
_COMPRESSIONS = {".gz": "gzip", ".tgz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


@dataclass(frozen=True, slots=True)
class File:
    name: str  # within its source, with forward slashes and without .gz
    where: str  # for messages
    open: Callable[[], IO[bytes]]
    compression: str = ""  # the name of the standard module that unpacks it

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()

    @property
    def stem(self) -> str:
        return os.path.splitext(self.name.rpartition("/")[2])[0]

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def full_name(self) -> str:
        """With the folders above the source, which may name the set and the video."""
        path = os.path.abspath(self.where).replace("\\", "/")
        return os.path.splitext(path)[0] if self.compression else path

    def head(self) -> bytes:
        """Enough of the file to tell its format by."""
        with parsing(self.where, "a file"), self.stream() as stream:
            return stream.read(_HEAD_BYTES)

    def cut_to_head(self) -> "File":
        """A file of its first whole lines, to look at without reading the rest."""
        head = self.head()
        if len(head) == _HEAD_BYTES:
            head = head.rpartition(b"\n")[0]
        return File(self.name, self.where, partial(io.BytesIO, head))

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        """The content, to be read a part at a time."""
        with self.open() as stream:
            yield import_module(self.compression).open(stream) if self.compression else stream

    def read(self) -> bytes:
        if self.compression:
            return b"".join(self.blocks(_BLOCK_BYTES))
        with parsing(self.where, "a file"), self.open() as stream:
            return stream.read()

    def blocks(self, size: int) -> Iterator[bytes]:
        with parsing(self.where, "a file"), self.open() as packed:
            packed_size = packed.seek(0, io.SEEK_END)
            packed.seek(0)
            stream = import_module(self.compression).open(packed) if self.compression else packed
            while block := stream.read(size):
                check_expansion(self.where, packed_size, stream.tell())
                yield block

    def text(self) -> str:
        try:
            return self.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(
                f"{self.where} is not UTF-8 text (byte {error.start}). Save it as UTF-8."
            ) from None

    def lines(self) -> list[str]:
        """The lines that are not blank, without the spaces around them."""
        return [line for line in map(str.strip, self.text().splitlines()) if line]


def file_on_disk(name: str, path: str) -> File:
    plain_name, suffix = os.path.splitext(name)
    compression = _COMPRESSIONS.get(suffix.lower(), "")
    return File(plain_name if compression else name, path, partial(_open, path), compression)


def _open(path: str) -> IO[bytes]:
    if os.path.getsize(path) > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is past the limit of {MAX_FILE_BYTES >> 30} GiB for one file. Split it."
        )
    return open(path, "rb")


def check_expansion(where: str, packed: int, unpacked: int) -> None:
    limit = min(EXPANSION_ALLOWANCE + MAX_EXPANSION * packed, MAX_FILE_BYTES)
    if unpacked > limit:
        raise InputError(
            f"{where} expands to more than {limit >> 20:,} MiB, the limit for compressed data of "
            "its size. If it is genuine, unpack it first."
        )
