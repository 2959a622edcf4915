"""EuroCity Persons: a JSON file per image."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, Images, Ints, encode, owners
from caltech_eval.errors import InputError
from caltech_eval.formats import json_files
from caltech_eval.formats.json_files import Box, box_column
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.per_image import images_of, locate_files
from caltech_eval.formats.source import File, Source

IMAGE_SIZE = (1920, 1024)


class Item(msgspec.Struct):
    identity: str
    x0: float = np.nan
    y0: float = np.nan
    x1: float = np.nan
    y1: float = np.nan
    score: float | None = None
    tags: list[str] = []
    children: list["Item"] = []
    # Older detections include their last row and column.
    mincol: float | None = None
    minrow: float = np.nan
    maxcol: float = np.nan
    maxrow: float = np.nan
    confidencevalues: list[float] = []

    @property
    def corners(self) -> Box:
        if self.mincol is None:
            return self.x0, self.y0, self.x1, self.y1
        return self.mincol, self.minrow, self.maxcol + 1, self.maxrow + 1

    @property
    def corners_with_children(self) -> Box:
        x0, y0, x1, y1 = zip(*(item.corners for item in (self, *self.children)), strict=True)
        return min(x0), min(y0), max(x1), max(y1)

    def percent(self, kind: str) -> int:
        """From a tag such as occluded>40. The last one wins."""
        return [0, *(int(tag[1]) for text in self.tags if (tag := re.fullmatch(rf"{kind}>(\d{{1,3}})", text)))][-1]


class Frame(msgspec.Struct):
    children: list[Item]


def _items(files: Sequence[File]) -> tuple[Ints, list[Item], dict[str, Any]]:
    frames = [json_files.decode(file, Frame).children for file in files]
    items = [item for frame in frames for item in frame]
    label, classes = encode([{"cyclist": "rider"}.get(item.identity, item.identity) for item in items])
    box = box_column((item.corners for item in items), len(items))
    file = owners(frames)
    return file, items, {"box": box, "convention": "xyxy", "label": label, "classes": classes}


def _read_truth(source: Source, options: Options) -> GroundTruth:
    files, images = images_of(source.expecting(".json"))
    image, items, columns = _items(files)
    fields = {f"{kind}_percent": np.array([item.percent(kind) for item in items]) for kind in ("occluded", "truncated")}
    fields["corners_with_vehicle"] = box_column((item.corners_with_children for item in items), len(items))
    for name, tags in (("unusual", {"sitting-lying", "behind-glass"}), ("depiction", {"depiction"})):
        fields[name] = np.array([not tags.isdisjoint(item.tags) for item in items], dtype=bool)
    return GroundTruth(
        images=Images.named(images.names, IMAGE_SIZE), image=image, fields=fields, protocol="ecp", **columns
    )


def _read_detections(source: Source, truth: GroundTruth, options: Options) -> Detections:
    files = source.expecting(".json")
    index, notes = locate_files(files, source, truth, options)
    file, items, columns = _items(files)
    scores = [next(iter(item.confidencevalues), None) if item.score is None else item.score for item in items]
    if None in scores:
        raise InputError(f"{files[file[scores.index(None)]].where} has a detection without a score. Add one.")
    return Detections(
        images=truth.images, image=index[file], score=np.array(scores, dtype=float), notes=notes, **columns
    )


_is_ecp = partial(json_files.begins, rb'\{(?s:.*?)"children"')
TRUTH = [Reader("ecp", "EuroCity Persons frames", _is_ecp, _read_truth)]
DETECTIONS = [Reader("ecp", "EuroCity Persons frames", _is_ecp, _read_detections)]
