"""Run a parser in a second process, where a crash on a damaged file cannot end this one.

The readers of MAT-files are compiled code, and some damage ends the process that they run in.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from caltech_eval.errors import parsing
from caltech_eval.files.file import File

Value = TypeVar("Value")
_one_at_a_time = threading.Lock()


def parse_apart(parse: Callable[..., Value], file: File, what: str, *arguments: Any) -> Value:
    """parse(the file's bytes, *arguments). It must be a module's own function."""
    request = pickle.dumps((parse, (file.read(), *arguments)))
    with _one_at_a_time, parsing(file.where, what):
        worker = _worker(os.getpid())
        try:
            worker.stdin.write(request)
            worker.stdin.flush()
            value, failure = pickle.load(worker.stdout)
        except BaseException as error:
            _stop(worker)
            _worker.cache_clear()
            if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                raise ValueError("it is damaged, and crashed the library that reads it") from None
            raise
        if failure:
            raise ValueError(failure)
        return value


@cache
def _worker(parent: int) -> Any:
    """One worker serves all the files of a process, because importing the parser is slow."""
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    atexit.register(_stop, worker)
    return worker


def _stop(worker: Any) -> None:
    if worker.returncode is None:
        worker.kill()
        worker.communicate()


def _serve() -> None:
    answers = sys.stdout.buffer
    sys.stdout = sys.stderr  # whatever a library prints must not mix with the answers
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        parse, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = pickle.dumps((parse(*arguments), ""))
        except Exception as error:
            answer = pickle.dumps((None, str(error) or type(error).__name__))
        answers.write(answer)
        answers.flush()


if __name__ == "__main__":
    _serve()
