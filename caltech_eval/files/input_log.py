"""A record of what a command has read or looked for, so that no output can take its place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class InputLog:
    """Each path has its links resolved, and maps to the name under which the user knows it."""

    paths: dict[str, str] = field(default_factory=dict)
    picture_folders: set[str] = field(default_factory=set)  # a new picture there would be input


_current: ContextVar[InputLog | None] = ContextVar("input_log", default=None)


@contextmanager
def logging_inputs() -> Iterator[None]:
    token = _current.set(InputLog())
    try:
        yield
    finally:
        _current.reset(token)


def current_log() -> InputLog:
    """Outside `logging_inputs`, nothing is kept."""
    return _current.get() or InputLog()


def log_input(path: str | os.PathLike[str]) -> None:
    current_log().paths.setdefault(os.path.realpath(path), os.fspath(path))


def log_picture_folder(path: str) -> None:
    current_log().picture_folders.add(os.path.realpath(path))
