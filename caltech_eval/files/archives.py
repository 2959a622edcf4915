"""The files in a zip or tar archive. Nothing is unpacked to disk, and links are passed over."""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from caltech_eval.errors import parsing
from caltech_eval.files.file import File, check_expansion

_ZIP_UTF8_FLAG = 0x800


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], Any]


def is_archive(file: File) -> bool:
    return file.suffix in (".zip", ".tar") or file.where.lower().endswith(".tgz")


def archive_files(archive: File) -> list[File]:
    with parsing(archive.where, "an archive"):
        members = _zip_members(archive) if archive.suffix == ".zip" else _tar_members(archive)
    unpacked_size = sum(member.size for member in members)
    check_expansion(archive.where, os.path.getsize(archive.where), unpacked_size)
    files = []
    for member in members:
        name = member.name.replace("\\", "/").removeprefix("./")
        files.append(File(name, f"{archive.where}/{name}", member.open))
    return files


def _tar_members(archive: File) -> list[_Member]:
    import tarfile

    if archive.compression:
        tar = tarfile.TarFile(fileobj=io.BytesIO(archive.read()))
    else:
        tar = tarfile.TarFile(archive.where)
    entries = [entry for entry in tar if entry.isfile()]
    return [_Member(entry.name, entry.size, partial(tar.extractfile, entry)) for entry in entries]


def _zip_members(archive: File) -> list[_Member]:
    import zipfile

    opened = zipfile.ZipFile(io.BytesIO(archive.read()) if archive.compression else archive.where)
    members = []
    for entry in opened.infolist():
        name = entry.filename
        if not entry.flag_bits & _ZIP_UTF8_FLAG:
            # macOS writes names in UTF-8 without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        if not entry.is_dir():
            members.append(_Member(name, entry.file_size, partial(opened.open, entry)))
    return members
