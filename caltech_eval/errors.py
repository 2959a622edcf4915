"""The errors that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place and the fix.

    Examples
    --------
    >>> try:
    ...     ce.load_ground_truth("nowhere")
    ... except ce.InputError as error:
    ...     print(error)
    nowhere does not exist. Check the path.
    """


class FrameShiftError(InputError):
    """The detections miss the scored frames, because they count frames from another number."""


def missing_extra(extra: str, purpose: str) -> InputError:
    return InputError(
        f'{purpose} needs the "{extra}" extra. '
        f'In the caltech-eval clone, run: pip install ".[{extra}]"'
    )


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise missing_extra(extra, purpose) from error


@contextmanager
def parsing(where: str, what: str) -> Iterator[None]:
    """Libraries raise errors of every type on a damaged file. This turns them into ours."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise InputError(
            f"{where} cannot be read as {what} ({reason}). Fix it, or export it again."
        ) from error
