"""How the process ends. Python and click end with 1 on any failure, but 1 means a failed gate."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

import click

from caltech_eval.version import __version__

BAD_INPUT = 2
BUG = 70  # EX_SOFTWARE in sysexits.h
_SIGNAL_BASE = 128  # as in the shell
INTERRUPTED = 130  # by SIGINT


def exit_on_signal(number: int, frame: FrameType | None) -> None:
    """Exiting unwinds the stack, which removes any half-written file."""
    sys.exit(_SIGNAL_BASE + number)


def run_and_exit(run: Callable[[], int | None]) -> NoReturn:
    try:
        sys.exit(_code_of(run))
    except OSError as error:
        if error.strerror is None:  # a library has raised it, and not the system
            _report_bug()
        if error.filename is None:  # it is a standard stream
            _fail(f"The output cannot be written ({error.strerror}).", BAD_INPUT)
        _fail(f"{error.filename} cannot be used ({error.strerror}).", BAD_INPUT)
    except Exception:
        _report_bug()


def _report_bug() -> NoReturn:
    import traceback

    _fail(
        f"This is a bug in caltech-eval {__version__}. Please report it, with your command "
        f"and these lines:\n{traceback.format_exc().rstrip()}",
        BUG,
    )


def _code_of(run: Callable[[], int | None]) -> int | None:
    try:
        return run()
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except (click.Abort, KeyboardInterrupt) as stop:
        if isinstance(stop.__cause__, EOFError):  # click takes it for Ctrl-D, but we never prompt
            raise stop.__cause__ from None
        return INTERRUPTED


@contextmanager
def reporting_broken_pipe() -> Iterator[None]:
    """Where there is no SIGPIPE, click would know the error by its number, and exit with 1."""
    try:
        yield
    except BrokenPipeError as error:
        raise OSError(None, error.strerror) from error


def _fail(message: str, code: int) -> NoReturn:
    with suppress(OSError):  # standard error may be what failed
        click.echo(f"Error: {message}", err=True)
    os._exit(code)  # a normal exit would try to write the output again
