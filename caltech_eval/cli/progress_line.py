"""No long silence: on a terminal, a line says what a command is doing."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from caltech_eval.progress import Loop, watchers

SILENCE_SECONDS = 1.5
_BAR_WIDTH = 24


@contextmanager
def showing_progress() -> Iterator[None]:
    """Unless standard error goes to a pipe or a log."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    watchers.append(_ProgressLine())
    watchers[-1].show_later()
    try:
        yield
    finally:
        watchers.pop().hide()


class _ProgressLine:
    """It appears after each silence, and goes before any output."""

    def __init__(self) -> None:
        self.loops: list[Loop] = []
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
            bars = [ProgressBar(one.total, one.done, _BAR_WIDTH) for one in loops if one.total]
            grid = Table.grid(padding=(0, 1))
            grid.add_row(spinner, *bars[:1], ", ".join(map(str, loops)) or "Working")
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
