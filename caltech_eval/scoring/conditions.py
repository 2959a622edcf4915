"""Conditions on an attribute, such as camera=gate or distance<30, and the values they meet."""

import operator
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from caltech_eval.boxes import Array, Bools, Floats, GroundTruth, encode
from caltech_eval.boxes.images import natural_key
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option, spell
from caltech_eval.scoring.attributes import image_attributes, object_attributes
from caltech_eval.tables.cells import (
    as_number,
    heading_key,
    in_one_spelling,
    is_number,
    may_be_thousands,
    unclear_comma,
    value_key,
)

NO_VALUE = "(none)"  # of an image or an object that lacks the attribute

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_FORM = re.compile(r"([^=!<>]+)(==?|!=|<=?|>=?)([^=].*)")  # a value may be "<18"
_NO_NUMBER = ("nan", "na", "n/a", "#n/a", "null", "none")  # as pandas, R and spreadsheets write it
_VALUES_NAMED = 30


class Condition(NamedTuple):
    name: str
    comparison: str
    values: tuple[str, ...]  # one of which it must equal, or none; or the bound of an ordering

    def __str__(self) -> str:
        return f"{self.name}{self.comparison}{','.join(self.values)}"

    @classmethod
    def parse(cls, text: str) -> Self:
        parts = _FORM.fullmatch(_composed(text.strip())) if isinstance(text, str) else None
        if not parts:
            raise InputError(
                f'{option("where", text)} is not a condition. Write "camera=gate", '
                '"camera=gate,lobby", "weather!=rain" or "distance<30".'
            )
        name, comparison, value = (part.strip() for part in parts.groups())
        if comparison not in _ORDERINGS:
            values = tuple(one.strip() for one in value.split(","))
            return cls(name, comparison.replace("==", "="), values)
        if not is_number(value) or np.isnan(as_number(value)):
            raise InputError(f"{option('where', text)}: {value!r} is not a number.")
        if may_be_thousands(value):
            raise unclear_comma(option("where", text), value)
        return cls(name, comparison, (value,))

    def holds(self, column: Array, must_occur: bool = True) -> Bools:
        if self.comparison in _ORDERINGS:
            compare = _ORDERINGS[self.comparison]
            return compare(as_numbers(column, self.name), as_number(self.values[0]))
        code, present = encode(column.tolist())
        texts = value_texts(present)
        chosen = np.zeros(len(texts), dtype=bool)
        whole = ",".join(self.values)
        values = [whole] if whole in texts else self.values  # a value may have a comma in it
        for value in values:
            places = _places_of(value, texts)
            if not places and must_occur:
                choices = listed(in_order(texts), _VALUES_NAMED)
                flag = option("where", str(self))
                raise InputError(f"{flag}: {self.name} is never {value!r}. It is: {choices}.")
            chosen[places] = True
        if self.comparison == "!=":
            chosen = ~chosen
        return chosen[code]


def value_texts(values: Iterable[object]) -> list[str]:
    """Among numbers, NA means that there is no value. Among words, it may be North America."""
    texts = in_one_spelling(list(map(_value_text, values)))
    distinct = set(texts) - {NO_VALUE}
    gaps = {text for text in distinct if text.casefold() in _NO_NUMBER}
    others = distinct - gaps
    if gaps and others and all(map(is_number, others)):
        return [NO_VALUE if text in gaps else text for text in texts]
    return texts


def _value_text(value: object) -> str:
    is_nan = value != value
    return NO_VALUE if value == "" or is_nan else _composed(spell(value))


def _composed(text: str) -> str:
    """An accent may be stored apart from its letter, as macOS does."""
    return unicodedata.normalize("NFC", text)


def in_order(texts: Iterable[str]) -> list[str]:
    """Each once. Numbers go by their size, and the lack of a value comes last."""
    distinct = set(texts)
    values = sorted(distinct - {NO_VALUE})
    values.sort(key=as_number if all(map(is_number, values)) else natural_key)
    return [*values, NO_VALUE] if NO_VALUE in distinct else values


def _places_of(value: str, texts: list[str]) -> list[int]:
    """The value in any letter case, or else as the same number."""
    for spelling in (value_key, _as_plain_number):
        places = [at for at, text in enumerate(texts) if spelling(text) == spelling(value)]
        if places:
            return places
    return []


def _as_plain_number(text: str) -> str:
    """The same for 6, 06, 6.0 and set06."""
    digits = text.removeprefix("set")
    return spell(as_number(digits)) if is_number(digits) else text


def as_numbers(column: Array, name: str) -> Floats:
    """NaN where the value is missing."""
    if column.dtype != object:
        return column
    code, present = encode(column.tolist())
    texts = ["nan" if text == NO_VALUE else text for text in value_texts(present)]
    words = [text for text in texts if not is_number(text)]
    if words:
        raise InputError(f"{name} is no number: it has values such as {listed(words, 3)}.")
    with_comma = [text for text in texts if "," in text]
    if with_comma and all(map(may_be_thousands, with_comma)):
        raise unclear_comma(name, with_comma[0])
    return np.array([as_number(text) for text in texts])[code]


def find_attribute(name: str, attributes: Mapping[str, Array]) -> str | None:
    """By its name, however that is spelt."""
    if name in attributes:
        return name
    return next((known for known in attributes if heading_key(known) == heading_key(name)), None)


def unknown_attribute(name: str, truth: GroundTruth) -> InputError:
    of_images = listed(image_attributes(truth.images), _VALUES_NAMED) or "none"
    of_objects = listed(object_attributes(truth), _VALUES_NAMED)
    return InputError(
        f"There is no attribute named {name!r}. The images have: {of_images}. The objects have: "
        f"{of_objects}. To add some, give {option('attributes')} a table with a row for each image."
    )


def what_there_is(conditions: Sequence[Condition], attributes: Mapping[str, Array]) -> str:
    """The values of those attributes, for a message."""
    sentences = []
    for name in dict.fromkeys(condition.name for condition in conditions):
        texts = in_order(value_texts(attributes[name].tolist()))
        numbers = [as_number(text) for text in texts if is_number(text)]
        if len(numbers) > _VALUES_NAMED:
            sentences.append(f"{name} runs from {min(numbers):g} to {max(numbers):g}.")
        else:
            sentences.append(f"{name} is: {listed(texts, _VALUES_NAMED)}.")
    return " ".join(sentences)
