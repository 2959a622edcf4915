"""Parts of messages: lists, counts, and options spelt as the user would type them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from caltech_eval.errors import InputError

_on_command_line = ContextVar("on_command_line", default=False)

# The settings that have a flag of their own. The others are given with --set.
SETTING_FLAGS = {
    "only_class": "class",
    "overlap": "overlap",
    "height": "height",
    "visibility": "visibility",
    "height_factor": "height_factor",
    "bug_for_bug": "bug_for_bug",
}


@contextmanager
def command_line(is_on: bool = True) -> Iterator[None]:
    """Within this, messages name flags. Otherwise they name Python's keywords."""
    token = _on_command_line.set(is_on)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def option(name: str, value: object = None, of_truth: bool = False) -> str:
    """`frame_base=0` in Python, and `--frame-base 0` on the command line."""
    if not _on_command_line.get():
        return _keyword(name, value)
    if name == "relative" and value is False:
        name = "pixels"
    if name == "columns":
        name = "column"
    if of_truth:
        name = f"truth_{name}"
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return flag
    if isinstance(value, dict):
        return " ".join(f"{flag} {key}={quoted(item)}" for key, item in value.items())
    if isinstance(value, tuple):
        return " ".join([flag, *(quoted(spell(item)) for item in value)])
    return f"{flag} {quoted(spell(value))}"


def setting(name: str, value: object = None) -> str:
    """As `option`, for a setting of a protocol."""
    if not _on_command_line.get():
        return _keyword(name, value)
    if name in SETTING_FLAGS:
        return option(SETTING_FLAGS[name], value)
    if value is None:
        return f"--set {name}"
    return f"--set {name}={quoted(spell(value))}"


def quoted(word: str) -> str:
    """One word of a command, as this system's shells take it."""
    if os.name != "nt":
        return shlex.quote(word)
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # cmd.exe and PowerShell share only double quotes. Backslashes before one would escape it.
    word = re.sub(r'(\\+)(?="|$)', r"\1\1", word)
    return '"' + word.replace('"', '""') + '"'


def command_text(*words: object) -> str:
    """A command of ours that the user can paste."""
    return " ".join(["caltech-eval", *(quoted(str(word)) for word in words)])


def _keyword(name: str, value: object) -> str:
    if value is None:
        return f"{name}="
    return f"{name}={value!r}"


def spell(value: object) -> str:
    """A value as `--set` takes it and as a signature shows it."""
    if isinstance(value, tuple | list):
        items = ",".join(map(spell, value))
        # The comma tells a list of one from a single value.
        return items if len(value) > 1 else f"{items},"
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)


def listed(names: Iterable[object], most: int = 8) -> str:
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    if len(texts) > most:
        return f"{shown} and {len(texts) - most:,} more"
    return shown


def counted(number: int, thing: str, things: str = "") -> str:
    """A number with its noun: "1 box", "1,200 boxes"."""
    if number == 1:
        return f"1 {thing}"
    return f"{number:,} {things or thing + 's'}"


def choose(wanted: str, names: Iterable[str], what: str) -> str:
    """The name that a user meant, in any letter case."""
    names = list(names)
    if wanted in names:
        return wanted
    alike = {name for name in names if name.casefold() == str(wanted).casefold()}
    if len(alike) != 1:
        choices = listed(dict.fromkeys(names), 40)
        raise InputError(f"There is no {what} named {wanted!r}. Choose from: {choices}.")
    return alike.pop()
