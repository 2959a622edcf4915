"""The files behind a path, which may be a file, a folder or an archive."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from caltech_eval.boxes.columns import Remembering
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.archives import archive_files, is_archive
from caltech_eval.files.file import File, Path, file_on_disk
from caltech_eval.files.input_log import log_input
from caltech_eval.files.names import as_text
from caltech_eval.files.python_objects import as_file

MAX_FILES = 5_000_000
MAX_DEPTH = 16

# Hidden files, and what macOS, Windows and Office leave in folders.
LITTER = re.compile(
    r"(?:^|/)(?:\.[^/._]|__MACOSX(?:/|$)|~\$|Thumbs\.db$|desktop\.ini$)", re.IGNORECASE
)


@dataclass(frozen=True, eq=False, repr=False)
class Source(Remembering):
    """Several formats may ask for the same content, so they read it through `remember`."""

    where: str
    name: str  # the folder's name, or the file's without its extension
    files: list[File]  # sorted by name
    alone: bool = False  # a single file was named, whatever its extension
    in_memory: bool = False  # so no file lies beside it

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
            raise InputError(
                f"{self.where} holds no {' or '.join(suffixes)} file. "
                "Check the path and the format."
            )
        return files

    def only(self, *suffixes: str) -> File:
        first, *others = self.expecting(*suffixes)
        if others:
            raise InputError(
                f"{self.where} holds both {first.name} and {others[0].name}. Give the path of one."
            )
        return first

    def above(self, name: str, level: int = 1) -> list[File]:
        """The file of that name, if there is one, in the folder so many levels above the source."""
        if self.in_memory:
            return []
        path = os.path.normpath(os.path.join(self.where, *[os.pardir] * level, name))
        log_input(path)  # even if it is absent: the next run would find it
        return [file_on_disk(name, path)] if os.path.isfile(path) else []


def open_input(given: Path | Source | Any) -> Source:
    """Boxes may also be objects in memory."""
    if isinstance(given, str | os.PathLike | Source):
        return open_source(given)
    file = as_file(given)
    return Source(file.where, file.stem, [file], alone=True, in_memory=True)


def open_source(path: Path | Source) -> Source:
    if isinstance(path, Source):
        return path
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A path is needed, not a {type(path).__name__}.")
    where = os.path.normpath(path)
    name = as_text(os.path.basename(os.path.abspath(where)))
    log_input(where)
    if os.path.isdir(where):
        return Source(where, name, _checked(_walk(where, "", set()), where))
    if not os.path.exists(where):
        raise InputError(f"{where} does not exist. Check the path.")
    if not os.path.isfile(where):
        raise InputError(f"{where} is a pipe or a device. Save its content to a file.")
    file = file_on_disk(name, where)
    if is_archive(file):
        return Source(where, file.stem, _checked(archive_files(file), where))
    return Source(where, file.stem, [file], alone=True)


def open_file(path: Path) -> File:
    source = open_source(path)
    if not source.alone:
        raise InputError(f"{source.where} should be a single file.")
    return source.files[0]


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """A name for each source, with folders where that is needed: a/run.json and b/run.json."""
    whole_paths = [os.path.abspath(path) for path in paths]
    short_names = [_short_name(path) for path in whole_paths]
    names: list[str] = []
    for path, name in zip(whole_paths, short_names, strict=True):
        if short_names.count(name) > 1:
            name = _below_shared_folder(path, whole_paths)
        if name in names:
            name = f"{name} ({len(names) + 1})"
        names.append(as_text(name))
    return names


def _short_name(path: str) -> str:
    name = os.path.basename(path)
    return name if os.path.isdir(path) else file_on_disk(name, path).stem


def _below_shared_folder(path: str, paths: Sequence[str]) -> str:
    try:
        shared = os.path.commonpath([os.path.dirname(other) for other in paths])
    except ValueError:  # two Windows drives share no folder
        return path
    return os.path.relpath(path, shared).replace(os.sep, "/")


def _is_litter(file: File) -> bool:
    if LITTER.search(file.name):
        return True
    # macOS keeps a file's attributes in a binary "._" file. A text file so named is data.
    return "/._" in f"/{file.name}" and file.head().startswith(b"\0")


def _checked(files: Iterable[File], where: str) -> list[File]:
    kept = []
    for file in files:
        if not _is_litter(file):
            kept.append(file)
        if len(kept) > MAX_FILES or file.name.count("/") > MAX_DEPTH:
            raise InputError(
                f"{where} is past the limit of {MAX_FILES:,} files or {MAX_DEPTH} levels of "
                "folders. Name the folder that holds the boxes."
            )
    return sorted(kept, key=lambda file: file.name)


def _walk(folder: str, prefix: str, ancestors: set[str]) -> Iterator[File]:
    real_folder = os.path.realpath(folder)
    if real_folder in ancestors:  # a link back up the tree
        return
    with parsing(folder, "a folder"):
        entries = [entry for entry in os.scandir(folder) if not LITTER.search(entry.name)]
    for entry in entries:
        if entry.is_symlink():
            log_input(entry.path)
        name = prefix + entry.name
        if entry.is_dir() and prefix.count("/") <= MAX_DEPTH:
            yield from _walk(entry.path, f"{name}/", ancestors | {real_folder})
            continue
        # A broken link gives an error if it is read. A pipe would block, so it is passed over.
        if entry.is_file() or entry.is_dir() or not os.path.exists(entry.path):
            yield file_on_disk(name, entry.path)
