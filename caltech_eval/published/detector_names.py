"""Which published detector a name means: "RepLoss", or "RepLoss (input 1.3x)"."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from caltech_eval.errors import InputError
from caltech_eval.messages import listed

USUAL_VARIANTS = ("", "input 1x")  # what a bare name means, in this order
_SAME_METHOD = {"safrcnn": "safastrcnn"}
_PUNCTUATION = re.compile(r"[\s_-]|\+(?=[^(])")  # a final + is part of the name: ACF-Caltech+
_CHOICES_NAMED = 20


@cache
def plain(name: str) -> str:
    """The same for the ways in which papers spell one name."""
    letters = _PUNCTUATION.sub("", re.sub(r"\s", "", name.casefold()))
    return _SAME_METHOD.get(letters, letters)


class Name(NamedTuple):
    method: str
    variant: str = ""

    def __str__(self) -> str:
        return f"{self.method} ({self.variant})" if self.variant else self.method

    @property
    def key(self) -> str:
        return plain(str(self))

    def is_called(self, wanted: str) -> bool:
        """With its variant, or without."""
        return plain(wanted) in (self.key, plain(self.method))


def choose_name(wanted: str, names: Iterable[Name]) -> Name | None:
    """None if no name fits. Of two spellings of one name, the first is given."""
    distinct: dict[str, Name] = {}
    for name in names:
        distinct.setdefault(name.key, name)
    if plain(wanted) in distinct:
        return distinct[plain(wanted)]
    variants = [name for name in distinct.values() if plain(name.method) == plain(wanted)]
    variants = [name for name in variants if name.variant in USUAL_VARIANTS] or variants
    if len(variants) > 1:
        choices = listed((f'"{name}"' for name in variants), _CHOICES_NAMED)
        raise InputError(f"{wanted} has several published variants. Name one: {choices}.")
    return variants[0] if variants else None
