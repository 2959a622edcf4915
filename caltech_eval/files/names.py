"""File names: which of them a system can hold, and how they are shown."""

import os
import re
from collections.abc import Iterable

_FORBIDDEN_EVERYWHERE = re.compile(r"[\\:\0]")
# Windows also drops a last dot or space, and takes some names for devices.
_FORBIDDEN_ON_WINDOWS = re.compile(
    r'[<>:"/\\|?*\0-\x1f]|[. ]$|^(?=(?:CON|PRN|AUX|NUL|COM\d|LPT\d) *(?:\.|$))', re.IGNORECASE
)


def is_usable(name: str) -> bool:
    """Whether this system can hold a file under that name, which may have folders."""
    forbidden = _FORBIDDEN_ON_WINDOWS if os.name == "nt" else _FORBIDDEN_EVERYWHERE
    return not any(map(forbidden.search, name.split("/")))


def portable_stems(texts: Iterable[str]) -> list[str]:
    """Distinct file names that every system can hold. For files that nobody reads back."""
    stems: dict[str, str] = {}  # by their lower case, because many disks ignore case
    for text in texts:
        stem = plain = _FORBIDDEN_ON_WINDOWS.sub("_", text)
        number = 1
        while stem.casefold() in stems:
            number += 1
            stem = f"{plain} ({number})"
        stems[stem.casefold()] = stem
    return list(stems.values())


def as_text(name: str) -> str:
    """Python keeps bytes that are not UTF-8 as codes that cannot be written. They are spelt out."""
    return os.fsencode(name).decode(errors="backslashreplace")
