"""The loops that are running, for the line that a terminal shows during a long silence.

Any loop may report through `steps`. That costs nothing unless a line is there to watch.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import length_hint
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Loop:
    def __init__(self, what: str, total: int) -> None:
        self.what = what
        self.total = total  # 0 if it is not known
        self.done = 0

    def __str__(self) -> str:
        return f"{self.what} {self.done:,}" + (f"/{self.total:,}" if self.total else "")


class Watcher(Protocol):
    loops: list[Loop]  # the outermost first

    def hide(self) -> None: ...

    def show_later(self) -> None: ...


watchers: list[Watcher] = []  # one, while a command runs on a terminal


def steps(items: Iterable[Item], what: str) -> Iterable[Item]:
    """The items, which are counted as they are taken."""
    if not watchers or length_hint(items) == 1:
        return items
    return _counted(items, Loop(what, length_hint(items)), watchers[-1].loops)


def _counted(items: Iterable[Item], loop: Loop, running: list[Loop]) -> Iterator[Item]:
    running.append(loop)
    try:
        for item in items:
            yield item
            loop.done += 1
    finally:
        running.remove(loop)


@contextmanager
def paused() -> Iterator[None]:
    """Around any output, so that the line does not mix with it."""
    for watcher in watchers:
        watcher.hide()
    yield
    for watcher in watchers:
        watcher.show_later()
