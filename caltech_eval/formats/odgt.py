"""CrowdHuman's files: a JSON object per line and image."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, Images, Ints, owners
from caltech_eval.formats import json_files
from caltech_eval.formats.json_files import Box, box_column, column
from caltech_eval.formats.locating import locate_names
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.source import Source


class Attributes(msgspec.Struct, gc=False, frozen=True):
    ignore: int | bool = 0


class Person(msgspec.Struct, gc=False):
    tag: str
    fbox: Box
    vbox: Box | None = None
    hbox: Box | None = None
    extra: Attributes = Attributes()
    head_attr: Attributes = Attributes()


class Found(msgspec.Struct, gc=False):
    box: Box
    score: float


class Line(msgspec.Struct, kw_only=True):
    ID: str | int
    width: float | None = None
    height: float | None = None


class TruthLine(Line, kw_only=True):
    gtboxes: list[Person]


class ResultLine(Line, kw_only=True):
    dtboxes: list[Found]


L = TypeVar("L", bound=Line)


def _lines(source: Source, shape: type[L]) -> dict[str, L]:
    """A repeated ID replaces the earlier line."""
    return {str(line.ID): line for line in json_files.decode(source.the(".odgt", ".jsonl", ".json"), shape, lines=True)}


def _flatten(lists: Sequence[list[Any]]) -> tuple[Ints, list[Any]]:
    return owners(lists), [item for items in lists for item in items]


def _read_truth(source: Source, options: Options) -> GroundTruth:
    lines = _lines(source, TruthLine)
    image, people = _flatten([line.gtboxes for line in lines.values()])
    fields = {
        "ignore": np.array(
            [person.tag.lower() != "person" or person.extra.ignore != 0 for person in people], dtype=bool
        ),
        "head_ignore": column(people, "head_attr.ignore") != 0,
    }
    for name, key in (("visible_box", "vbox"), ("head_box", "hbox")):
        if all(boxes := list(map(attrgetter(key), people))):
            fields[name] = box_column(boxes, len(people))
    return GroundTruth(
        images=Images.named(list(lines), [(line.width, line.height) for line in lines.values()]),
        image=image,
        box=box_column(map(attrgetter("fbox"), people), len(people)),
        label=np.zeros_like(image),
        classes=("person",),
        fields=fields,
        protocol="crowdhuman",
    )


def _read_detections(source: Source, truth: GroundTruth, options: Options) -> Detections:
    lines = _lines(source, ResultLine)
    index, how = locate_names(list(lines), truth, options, source.where)
    line, found = _flatten([line.dtboxes for line in lines.values()])
    sizes = np.full((len(truth.images) + 1, 2), np.nan)  # the last row is for frames that are not scored
    sizes[index] = np.array([(line.width, line.height) for line in lines.values()], dtype=np.float64).reshape(-1, 2)
    return Detections(
        images=truth.images.with_sizes(sizes[:-1]),
        image=index[line],
        box=box_column(map(attrgetter("box"), found), len(found)),
        score=column(found, "score"),
        label=np.zeros_like(line),
        classes=("",),
        notes=(how,),
    )


def _is_odgt(source: Source) -> bool:
    return bool(source.having(".odgt", ".jsonl")) or json_files.begins(rb'\{[^\n]*"[dg]tboxes"', source)


TRUTH = [Reader("odgt", "CrowdHuman's odgt", _is_odgt, _read_truth)]
DETECTIONS = [Reader("odgt", "CrowdHuman's odgt", _is_odgt, _read_detections)]
