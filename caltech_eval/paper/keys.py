"""Strict reading of TOML's tables, with errors that name the key."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, TypeVar

import msgspec

from caltech_eval.errors import InputError
from caltech_eval.messages import listed

AnyStruct = TypeVar("AnyStruct", bound=msgspec.Struct)


class KeyedError(InputError):
    """Its message names the key already."""


def key_path(*keys: str) -> str:
    """As TOML spells it: claims.Ours."city:Reasonable"."""
    return ".".join(
        key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key, ensure_ascii=False)
        for key in keys
    )


@contextmanager
def at(*keys: str) -> Iterator[None]:
    """Any error within is blamed on that key."""
    try:
        yield
    except KeyedError:
        raise
    except InputError as error:
        raise KeyedError(f"{key_path(*keys)}: {error}") from None


def refuse_unknown(table: Mapping[str, Any], known: Collection[str], *keys: str) -> None:
    for key, value in table.items():
        if key in known:
            continue
        near = get_close_matches(key.casefold(), known, 1)
        advice = f"Did you mean {near[0]}?" if near else f"Choose from: {listed(known, 24)}."
        if isinstance(value, dict) and keys:
            advice += ' A name with a dot needs quotes, as in [detector."YOLOv3.1"].'
        raise KeyedError(f"{key_path(*keys, key)} is not a known key. {advice}")


def checked(value: Any, kind: Any, *keys: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        reason, _, place = str(error).partition(" - at `$")
        reason = reason.replace("`object`", "`table`").replace("Object missing", "It lacks the")
        raise KeyedError(f"{key_path(*keys)}{place.rstrip('`')}: {reason}.") from None


def record(table: Mapping[str, Any], kind: type[AnyStruct], *keys: str) -> AnyStruct:
    refuse_unknown(table, kind.__struct_fields__, *keys)
    return checked(table, kind, *keys)


def split(
    table: Mapping[str, Any], kind: type[AnyStruct], *keys: str
) -> tuple[AnyStruct, dict[str, Any]]:
    """The record of the keys that it has, and the other keys."""
    own = {key: value for key, value in table.items() if key in kind.__struct_fields__}
    others = {key: value for key, value in table.items() if key not in own}
    return checked(own, kind, *keys), others
