"""The error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input or usage. The message gives the file, the place and the way out."""


class FrameShiftError(InputError):
    """The detections miss the scored frames, as they do when frames are counted from the wrong number."""


def listed(names: Iterable[object], most: int = 8) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def choose(wanted: str, names: Iterable[str], what: str) -> str:
    """The name that a user meant, in any letter case."""
    names = list(names)
    if wanted in names:
        return wanted
    known = {name.casefold(): name for name in names}
    if wanted.casefold() not in known:
        raise InputError(f"There is no {what} named {wanted!r}. Choose from: {listed(known.values(), 40)}.")
    return known[wanted.casefold()]


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f'{purpose} needs the "{extra}" extra. In the caltech-eval clone, run: pip install ".[{extra}]"'
        ) from error
