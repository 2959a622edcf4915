"""EuroCity Persons: a JSON file per image, for ground truth and detections alike."""

import re
from collections.abc import Sequence

import msgspec
import numpy as np

from caltech_eval.boxes import Bools, Detections, GroundTruth, owners
from caltech_eval.errors import InputError
from caltech_eval.files import json_files
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.folders import annotated_images, files_of_images, images_of
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.records import Box, BoxColumns, box_column, named_classes

_OLD_CLASS_NAMES = {"cyclist": "rider"}


class _EcpObject(msgspec.Struct):
    identity: str
    x0: float = np.nan
    y0: float = np.nan
    x1: float = np.nan
    y1: float = np.nan
    score: float | None = None
    tags: list[str] = []
    children: list["_EcpObject"] = []  # what a rider rides
    # Older detections have these keys instead, and include their last row and column.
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

    @property
    def confidence(self) -> float | None:
        if self.score is None and self.confidencevalues:
            return self.confidencevalues[0]
        return self.score

    def percent(self, kind: str) -> int:
        """From a tag such as occluded>40. The last one wins."""
        for text in reversed(self.tags):
            if tag := re.fullmatch(rf"{kind}>(\d{{1,3}})", text):
                return int(tag[1])
        return 0


class _EcpFrame(msgspec.Struct):
    children: list[_EcpObject]


def _recognises(source: Source, hints: Hints) -> bool:
    keys = json_files.opening_keys(source)
    return "children" in keys and keys.isdisjoint({"images", "annotations", "categories"})


def _read_items(files: Sequence[File]) -> tuple[list[_EcpObject], BoxColumns]:
    """The objects of all the files, and the columns that ground truth and detections share."""
    frames = [json_files.decode(file, _EcpFrame).children for file in files]
    items = [item for frame in frames for item in frame]
    columns = named_classes(_OLD_CLASS_NAMES.get(item.identity, item.identity) for item in items)
    box = box_column(item.corners for item in items)
    return items, columns | {"image": owners(frames), "box": box, "convention": "xyxy"}


def _tagged(items: list[_EcpObject], *tags: str) -> Bools:
    return np.array([not set(tags).isdisjoint(item.tags) for item in items], dtype=bool)


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    files = files_of_images(source, ".json")
    items, columns = _read_items(files)
    truth = GroundTruth(
        images=annotated_images(files, hints),
        occluded_percent=np.array([item.percent("occluded") for item in items]),
        truncated_percent=np.array([item.percent("truncated") for item in items]),
        corners_with_vehicle=box_column(item.corners_with_children for item in items),
        sitting_or_behind_glass=_tagged(items, "sitting-lying", "behind-glass"),
        depiction=_tagged(items, "depiction"),
        **columns,
    )
    return [Reading(boxes=truth, files=files, images_by="file")]


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    files = files_of_images(source, ".json")
    items, columns = _read_items(files)
    scores = [item.confidence for item in items]
    if None in scores:
        file = files[columns["image"][scores.index(None)]]
        raise InputError(f"{file.where} has a detection without a score. Add one.")
    found = Detections(images=images_of(files), score=np.array(scores, dtype=float), **columns)
    return [Reading(boxes=found, files=files, images_by="file")]


ECP = Format(
    "ecp",
    suffix=".json",
    truth=Reader("EuroCity Persons frames", _recognises, _read_truth),
    detections=Reader("EuroCity Persons frames", _recognises, _read_detections),
)
