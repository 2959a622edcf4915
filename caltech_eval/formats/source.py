"""The files behind a path, be it a file, a folder or an archive. Nothing is ever unpacked to disk."""

import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import Any

from caltech_eval.errors import InputError

MAX_FILE_BYTES = 16 << 30
MAX_FILES = 5_000_000
MAX_DEPTH = 16
# Real archives of boxes expand 3 to 35 times; only tiny ones do more.
EXPANSION_ALLOWANCE, MAX_EXPANSION = 200 << 20, 50

_HEAD_BYTES = 1 << 14
_COMPRESSIONS = {".gz": "gzip", ".tgz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_JUNK = re.compile(r"(?:^|/)(?:\.[^/.]|__MACOSX(?:/|$)|~\$|Thumbs\.db$|desktop\.ini$)", re.IGNORECASE)


@contextmanager
def parsing(where: str, what: str) -> Iterator[None]:
    """Libraries' parsers raise all manner of errors on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{where} cannot be read as {what} ({reason}). Copy or export it again.") from error


@dataclass(frozen=True, slots=True)
class File:
    name: str  # within its source, with forward slashes
    where: str  # for messages
    read: Callable[..., bytes]  # everything, or at least the number of bytes given

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()

    @property
    def stem(self) -> str:
        return os.path.splitext(self.name.rpartition("/")[2])[0]

    @property
    def full_name(self) -> str:
        """With the folders above the source, which may name the set and the video."""
        return os.path.abspath(self.where).replace("\\", "/")

    def head(self) -> bytes:
        """Enough of the file to tell its format by."""
        return self.read(_HEAD_BYTES)

    def opening(self) -> "File":
        """The whole lines of the head."""
        head = self.head()
        lines = head if len(head) < _HEAD_BYTES else head[: max(head.rfind(b"\n"), head.rfind(b"\r"), 0)] or head
        return File(self.name, self.where, lambda size=-1: lines)

    def text(self) -> str:
        try:
            return self.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"{self.where} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None

    def lines(self) -> list[str]:
        return [line for line in map(str.strip, self.text().splitlines()) if line]


@dataclass(frozen=True, eq=False)
class Source:
    where: str
    name: str  # the folder's name, or the file's without its extensions
    files: list[File]
    alone: bool = False  # a single file was named, whatever its extension

    @cached_property
    def _by_suffix(self) -> dict[str, list[File]]:
        groups: dict[str, list[File]] = {}
        for file in self.files:
            groups.setdefault(file.suffix, []).append(file)
        return groups

    def having(self, *suffixes: str) -> list[File]:
        return [file for suffix in suffixes for file in self._by_suffix.get(suffix, [])]

    def expecting(self, *suffixes: str) -> list[File]:
        files = self.files if self.alone else self.having(*suffixes)
        if not files:
            raise InputError(f"{self.where} holds no {' or '.join(suffixes)} file. Check the path and the format.")
        return files

    def above(self, name: str, levels: int) -> list[File]:
        """Files of that name in the folders that hold this source, nearest first."""
        paths = (os.path.normpath(os.path.join(self.where, *[".."] * (up + 1), name)) for up in range(levels))
        return [_on_disk(name, path) for path in paths if os.path.isfile(path)]

    def the(self, *suffixes: str) -> File:
        first, *others = self.expecting(*suffixes)
        if others:
            raise InputError(f"{self.where} holds both {first.name} and {others[0].name}. Give the path of one.")
        return first


def open_source(path: str | os.PathLike[str] | Source) -> Source:
    if isinstance(path, Source):
        return path
    where = os.path.normpath(path)
    name = os.path.basename(os.path.abspath(where))
    if os.path.isdir(where):
        return Source(where, name, _sorted(_walk(where, "", set()), where))
    if not os.path.exists(where):
        raise InputError(f"{where} does not exist. Check the path.")
    file = _on_disk(name, where)
    if not os.path.isfile(where):
        raise InputError(f"{where} is a pipe or a device. Save its content to a file and name that.")
    is_tar = file.suffix == ".tar" or name.lower().endswith(".tgz")
    if not is_tar and file.suffix != ".zip":
        return Source(where, file.stem, [file], alone=True)
    with parsing(where, "an archive"):
        stream = where if file.name == name else io.BytesIO(file.read())
        return Source(where, file.stem, _sorted(_members(where, stream, is_tar), where))


def distinct_names(paths: Sequence[str]) -> list[str]:
    """The sources' names, with their folders where that is needed: a/results.json and b/results.json."""
    whole = [os.path.abspath(path) for path in paths]
    names = [os.path.basename(p) if os.path.isdir(p) else _on_disk(os.path.basename(p), p).stem for p in whole]
    shared = os.path.commonpath([os.path.dirname(path) for path in whole])
    names = [
        os.path.relpath(p, shared) if names.count(name) > 1 else name for p, name in zip(whole, names, strict=True)
    ]
    return [f"{name} ({at + 1})" if name in names[:at] else name for at, name in enumerate(names)]


def open_file(path: str | os.PathLike[str]) -> File:
    source = open_source(path)
    if not source.alone:
        raise InputError(f"{source.where} should be a single file.")
    return source.files[0]


def _sorted(files: Iterator[File], where: str) -> list[File]:
    found = []
    for file in files:
        found.append(file)
        if len(found) > MAX_FILES or file.name.count("/") > MAX_DEPTH:
            raise InputError(
                f"{where} is past the limit of {MAX_FILES:,} files or {MAX_DEPTH} levels of folders. "
                "Name the folder that holds the boxes."
            )
    return sorted(found, key=lambda file: file.name)


def _walk(folder: str, prefix: str, above: set[str]) -> Iterator[File]:
    if (real := os.path.realpath(folder)) in above:  # a link back up the tree
        return
    with parsing(folder, "a folder"):
        entries = [entry for entry in os.scandir(folder) if not _JUNK.search(entry.name)]
    for entry in entries:
        if entry.is_dir() and prefix.count("/") <= MAX_DEPTH:
            yield from _walk(entry.path, f"{prefix}{entry.name}/", above | {real})
        elif entry.is_file() or entry.is_dir() or not os.path.exists(entry.path):  # not a pipe, which would block
            yield _on_disk(prefix + entry.name, entry.path)


def _on_disk(name: str, path: str) -> File:
    plain, suffix = os.path.splitext(name)
    if compression := _COMPRESSIONS.get(suffix.lower()):
        return File(plain, path, partial(_decompress, path, compression))
    return File(name, path, partial(_read, path))


def _read(path: str, size: int = -1) -> bytes:
    with parsing(path, "a file"), open(path, "rb", buffering=0) as stream:
        if os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is past the limit of {MAX_FILE_BYTES >> 30} GiB for one file. Split it.")
        return stream.read(size)


def check_expansion(where: str, packed: int, expanded: int) -> None:
    if expanded > (limit := min(EXPANSION_ALLOWANCE + MAX_EXPANSION * packed, MAX_FILE_BYTES)):
        raise InputError(
            f"{where} expands to more than {limit >> 20:,} MiB, the limit for compressed data of its size. "
            "If it is genuine, unpack it first."
        )


def _decompress(path: str, compression: str, size: int = -1) -> bytes:
    expanded, packed = io.BytesIO(), os.path.getsize(path)
    with parsing(path, f"{compression} data"), import_module(compression).open(path) as stream:
        if size >= 0:
            return stream.read(size)
        while block := stream.read(1 << 22):
            check_expansion(path, packed, expanded.tell() + expanded.write(block))
    return expanded.getvalue()


def _members(where: str, stream: str | io.BytesIO, is_tar: bool) -> Iterator[File]:
    """Archives inside an archive are not opened, and links are passed over."""
    members: list[tuple[str, int, Callable[[], Any]]]
    if is_tar:
        import tarfile

        tar = tarfile.TarFile(stream) if isinstance(stream, str) else tarfile.TarFile(fileobj=stream)
        members = [(m.name, m.size, partial(tar.extractfile, m)) for m in tar if m.isfile()]
    else:
        import zipfile

        archive = zipfile.ZipFile(stream)
        members = [(m.filename, m.file_size, partial(archive.open, m)) for m in archive.infolist() if not m.is_dir()]
    check_expansion(where, os.path.getsize(where), sum(size for _, size, _ in members))
    for name, _, opener in members:
        name = name.replace("\\", "/").removeprefix("./")
        if not _JUNK.search(name):
            yield File(name, f"{where}/{name}", partial(_read_member, f"{where}/{name}", opener))


def _read_member(where: str, opener: Callable[[], Any], size: int = -1) -> bytes:
    with parsing(where, "an archive member"), opener() as stream:
        return stream.read(size)
