"""No long silence: on a terminal, a line says what a command is doing.

Any loop may report through `steps`. That costs nothing, and shows nothing, outside `shown`.
"""

import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

Item = TypeVar("Item")
SILENCE_SECONDS = 1.5
_BAR_WIDTH = 24


@dataclass(eq=False)
class _Loop:
    what: str
    total: int
    done: int = 0


class _Line:
    """It appears after each silence, and goes before any output."""

    def __init__(self) -> None:
        self.loops: list[_Loop] = []  # the outermost first
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._live: Any = None

    def show_later(self) -> None:
        self._timer = threading.Timer(SILENCE_SECONDS, self._show)
        self._timer.daemon = True
        self._timer.start()

    def hide(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._live:
                self._live.stop()
            self._timer = self._live = None

    def _show(self) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.spinner import Spinner
        from rich.table import Table

        spinner = Spinner("line")

        def line() -> Table:
            loops = list(self.loops)
            bars = [ProgressBar(loop.total, loop.done, _BAR_WIDTH) for loop in loops[:1]]
            counts = ", ".join(f"{loop.what} {loop.done:,}/{loop.total:,}" for loop in loops)
            grid = Table.grid(padding=(0, 1))
            grid.add_row(spinner, *bars, counts or "Working")
            return grid

        with self._lock:
            if self._timer is threading.current_thread():  # otherwise output has come since
                self._live = Live(
                    get_renderable=line,
                    console=Console(stderr=True),
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._live.start(refresh=True)


_lines: list[_Line] = []  # one, while progress is shown


@contextmanager
def shown() -> Iterator[None]:
    """Unless standard error goes to a pipe or a log."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    _lines.append(_Line())
    _lines[-1].show_later()
    try:
        yield
    finally:
        _lines.pop().hide()


@contextmanager
def paused() -> Iterator[None]:
    """Around any output."""
    for line in _lines:
        line.hide()
    yield
    for line in _lines:
        line.show_later()


def steps(items: Collection[Item], what: str) -> Iterator[Item]:
    """The items, which are counted as they are taken."""
    if not _lines or len(items) < 2:
        yield from items
        return
    loops = _lines[-1].loops
    loop = _Loop(what, len(items))
    loops.append(loop)
    try:
        for item in items:
            yield item
            loop.done += 1
    finally:
        loops.remove(loop)
