"""CrowdHuman's files: a JSON object per line and image."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import Array, Codes, Detections, GroundTruth, Images, Ints
from caltech_eval.formats import json_files
from caltech_eval.formats.json_files import Box, box_column
from caltech_eval.formats.locating import locate_names
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.source import Source

Columns = Callable[[list[Any]], dict[str, Array]]
_ABSENT = (np.nan, np.nan, np.nan, np.nan)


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


def _read(source: Source, shape: type, boxes: str, columns: Columns) -> tuple[Images, Ints, dict[str, Array]]:
    """The images, each box's image, and the boxes' columns. A repeated ID replaces the earlier line."""
    codes, lines, parts = Codes[str](), [], []
    for part in json_files.decode_lines(source.the(".odgt", ".jsonl", ".json"), shape):
        lines += [(codes[str(line.ID)], len(getattr(line, boxes)), line.width, line.height) for line in part]
        parts.append(columns([box for line in part for box in getattr(line, boxes)]))
    table = np.array(lines, dtype=np.float64).reshape(-1, 4)
    image, count = table[:, :2].astype(np.int64).T
    last = len(image) - 1 - np.unique(image[::-1], return_index=True)[1]
    kept = np.flatnonzero(np.isin(np.arange(len(image)), last).repeat(count))
    joined = {name: np.concatenate([part[name] for part in parts]).take(kept, axis=0) for name in parts[0]}
    return Images.named(list(codes), table[last, 2:]), image.repeat(count)[kept], joined


def _people(people: list[Person]) -> dict[str, Array]:
    ignored = [person.tag.lower() != "person" or person.extra.ignore != 0 for person in people]
    return {
        "box": box_column([person.fbox for person in people], len(people)),
        "visible_box": box_column([person.vbox or _ABSENT for person in people], len(people)),
        "head_box": box_column([person.hbox or _ABSENT for person in people], len(people)),
        "ignore": np.array(ignored, dtype=bool),
        "head_ignore": np.array([person.head_attr.ignore != 0 for person in people], dtype=bool),
    }


def _found(found: list[Found]) -> dict[str, Array]:
    scores = np.array([item.score for item in found], dtype=np.float64)
    return {"box": box_column([item.box for item in found], len(found)), "score": scores}


def _read_truth(source: Source, options: Options) -> GroundTruth:
    images, image, columns = _read(source, TruthLine, "gtboxes", _people)
    return GroundTruth(
        images=images,
        image=image,
        box=columns.pop("box"),
        label=np.zeros_like(image),
        classes=("person",),
        fields={name: column for name, column in columns.items() if not np.isnan(column).any()},
        protocol="crowdhuman",
    )


def _read_detections(source: Source, truth: GroundTruth, options: Options) -> Detections:
    images, image, columns = _read(source, ResultLine, "dtboxes", _found)
    index, how = locate_names(images.names, truth, options, source.where)
    sizes = np.full((len(truth.images) + 1, 2), np.nan)  # the last row is for frames that are not scored
    sizes[index] = images.sizes
    return Detections(
        images=truth.images.with_sizes(sizes[:-1]),
        image=index[image],
        box=columns["box"],
        score=columns["score"],
        label=np.zeros_like(image),
        classes=("",),
        notes=(how,),
    )


def _is_odgt(source: Source) -> bool:
    return bool(source.having(".odgt", ".jsonl")) or json_files.begins(rb'\{[^\n]*"[dg]tboxes"', source)


TRUTH = [Reader("odgt", "CrowdHuman's odgt", _is_odgt, _read_truth)]
DETECTIONS = [Reader("odgt", "CrowdHuman's odgt", _is_odgt, _read_detections)]
