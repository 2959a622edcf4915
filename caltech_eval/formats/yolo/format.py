"""YOLO's text files as formats, and their writer."""

import os
import re
from collections.abc import Iterator, Sequence

import numpy as np

from caltech_eval.boxes import Boxes, Detections, GroundTruth, convert
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.files.input_log import log_input, log_picture_folder
from caltech_eval.files.pictures import PICTURES
from caltech_eval.files.source import Source, open_source
from caltech_eval.files.writing import Written
from caltech_eval.formats.common.box_rows import BOX_NUMBERS
from caltech_eval.formats.common.folders import first_row, pictures_beside, text_table
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading, Writer
from caltech_eval.formats.common.text_writing import file_per_image
from caltech_eval.formats.yolo.dataset import mirrored, mirrored_as_typed
from caltech_eval.formats.yolo.label_rows import CLASS_LIST_LEVELS, read_polygon_truth, read_truth
from caltech_eval.formats.yolo.prediction_rows import (
    read_detections,
    read_polygon_detections,
    read_pose_detections,
)
from caltech_eval.formats.yolo.rows import CLASS_FILE
from caltech_eval.messages import option
from caltech_eval.tables.cells import is_number

_DARKNET_LISTS = ("train.txt", "valid.txt", "val.txt", "test.txt")


def _darknet_lists(source: Source, reading: Reading[GroundTruth], split: str | None) -> list[File]:
    lists = [file for file in source.having(".txt") if file.name.lower() in _DARKNET_LISTS]
    return [file for file in lists if file not in reading.files]


def _pictures(source: Source, files: Sequence[File]) -> tuple[list[File], str]:
    """Beside the labels, or in a folder "images" that mirrors "labels"."""
    pictures, _ = pictures_beside(source, files)
    folders = {re.sub(r"(^|/)labels(/|$)", r"\1images\2", file.folder) for file in files}
    pictures = pictures or [file for file in source.having(*PICTURES) if file.folder in folders]
    mirror = mirrored(source.where, "labels", "images")
    if pictures or mirror == os.path.abspath(source.where):
        return pictures, source.where
    log_input(mirror)
    log_picture_folder(mirror)
    pictures = open_source(mirror).having(*PICTURES) if os.path.isdir(mirror) else []
    return pictures, mirrored_as_typed(source.where, "labels", "images")


def _recognises(source: Source, hints: Hints) -> bool:
    row = first_row(source, hints)
    is_plain = not text_table(source, hints).header
    is_plain &= not any(choice.column.isdecimal() for choice in hints.columns)
    return is_plain and len(row) > BOX_NUMBERS and all(map(is_number, row))


def _write(boxes: Boxes) -> Iterator[Written]:
    fractions = convert(boxes.box, boxes.convention, "cxcywh")
    if not boxes.relative:
        sizes = boxes.images.sizes[boxes.image]
        if np.isnan(sizes).any():
            raise InputError(
                "YOLO's boxes are fractions of the image, and the image sizes are unknown. "
                f"Give {option('pictures')} or {option('image_size')}."
            )
        fractions = fractions / np.tile(sizes, 2)
    columns = [boxes.label, fractions]
    if isinstance(boxes, Detections):
        columns.append(boxes.score)
    yield from file_per_image(boxes, np.column_stack(columns).tolist())
    yield CLASS_FILE, "".join(f"{name}\n" for name in boxes.classes)


def _never(source: Source, hints: Hints) -> bool:
    """The reader of "yolo" finds polygons and poses by itself. These names only settle a doubt."""
    return False


YOLO = Format(
    "yolo",
    truth=Reader("YOLO labels", _recognises, read_truth),
    detections=Reader("YOLO text", _recognises, read_detections),
    truth_writer=Writer(_write, in_fractions=True, flags_as=None, place="labels"),
    detection_writer=Writer(_write, in_fractions=True),
    suffix=".txt",
    class_list_levels=CLASS_LIST_LEVELS,
    image_lists=_darknet_lists,
    pictures=_pictures,
    plain_rows="file per image",
)
YOLO_POLYGON = Format(
    "yolo-polygon",
    truth=Reader("YOLO polygons", _never, read_polygon_truth),
    detections=Reader("YOLO polygons", _never, read_polygon_detections),
    class_list_levels=CLASS_LIST_LEVELS,
    pictures=_pictures,
    plain_rows="file per image",
)
YOLO_POSE = Format(
    "yolo-pose",
    detections=Reader("YOLO poses", _never, read_pose_detections),
    plain_rows="file per image",
)
