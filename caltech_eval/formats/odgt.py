"""CrowdHuman's files: a JSON object per image, one to a line or, from mmdetection, in one list."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, Images
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.errors import InputError
from caltech_eval.files import json_files
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.records import (
    Box,
    BoxColumns,
    box_column,
    joined_parts,
    one_class,
    refuse_repeated_images,
)

_SUFFIXES = (".odgt", ".jsonl", ".json")
_ABSENT = (np.nan, np.nan, np.nan, np.nan)


class _Attributes(msgspec.Struct, gc=False, frozen=True):
    ignore: int | bool = 0


class _Person(msgspec.Struct, gc=False):
    tag: str
    fbox: Box
    vbox: Box | None = None
    hbox: Box | None = None
    extra: _Attributes = _Attributes()
    head_attr: _Attributes = _Attributes()


class _DetectedBox(msgspec.Struct, gc=False):
    box: Box
    score: float
    tag: int | str | None = None


class _ImageLine(msgspec.Struct, kw_only=True):
    name: str | int = msgspec.field(name="ID")
    width: float | None = None
    height: float | None = None


class _TruthLine(_ImageLine, kw_only=True):
    boxes: list[_Person] = msgspec.field(name="gtboxes")


class _ResultLine(_ImageLine, kw_only=True):
    boxes: list[_DetectedBox] = msgspec.field(name="dtboxes")


def _recognises(source: Source, hints: Hints) -> bool:
    has_its_keys = not json_files.opening_keys(source).isdisjoint({"gtboxes", "dtboxes"})
    return has_its_keys or bool(source.having(".odgt", ".jsonl"))


def _read(file: File, shape: type, columns_of: Callable[[list[Any]], BoxColumns]) -> BoxColumns:
    decode = json_files.decode_list if json_files.is_list(file) else json_files.decode_lines
    names: list[str] = []
    sizes = []
    counts = []
    parts = []
    for lines in decode(file, shape):
        names += [str(line.name) for line in lines]
        sizes += [(line.width, line.height) for line in lines]
        counts += [len(line.boxes) for line in lines]
        parts.append(columns_of([box for line in lines for box in line.boxes]))
    refuse_repeated_images(names, file.where)
    columns = joined_parts(parts)
    image = np.arange(len(names)).repeat(counts)
    return columns | one_class(NO_CLASS, image) | {"images": Images.named(names, sizes)}


def _people_columns(people: list[_Person]) -> BoxColumns:
    ignored = [person.tag.lower() != "person" or person.extra.ignore != 0 for person in people]
    return {
        "box": box_column([person.fbox for person in people]),
        "visible_box": box_column([person.vbox or _ABSENT for person in people]),
        "head_box": box_column([person.hbox or _ABSENT for person in people]),
        "ignore": np.array(ignored, dtype=bool),
        "head_ignore": np.array([person.head_attr.ignore != 0 for person in people], dtype=bool),
    }


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    file = source.only(*_SUFFIXES)
    columns = _read(file, _TruthLine, _people_columns)
    for name in ("visible_box", "head_box"):
        if np.isnan(columns[name]).any():
            del columns[name]
    return [Reading(boxes=GroundTruth(**columns).as_one_class("person"), files=[file])]


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    file = source.only(*_SUFFIXES)
    tags: set[object] = set()

    def found_columns(found: list[_DetectedBox]) -> BoxColumns:
        tags.update([item.tag for item in found])
        return {
            "box": box_column([item.box for item in found]),
            "score": np.array([item.score for item in found], dtype=np.float64),
        }

    found = Detections(**_read(file, _ResultLine, found_columns))
    if len(tags - {None}) > 1:
        raise InputError(f"{file.where} has detections with several tags. Keep only the people.")
    return [Reading(boxes=found, files=[file])]


ODGT = Format(
    "odgt",
    truth=Reader("CrowdHuman's odgt", _recognises, _read_truth),
    detections=Reader("CrowdHuman's odgt", _recognises, _read_detections),
)
