"""YOLO's text files as formats, and their writer."""

from collections.abc import Iterator

import numpy as np

from caltech_eval.boxes import Boxes, Detections, convert
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.files.writing import Written
from caltech_eval.formats.common.box_rows import BOX_NUMBERS
from caltech_eval.formats.common.folders import first_row, text_table
from caltech_eval.formats.common.format import Format, Hints, Reader
from caltech_eval.formats.common.text_writing import file_per_image
from caltech_eval.formats.yolo.labels import read_polygon_truth, read_truth
from caltech_eval.formats.yolo.predictions import (
    read_detections,
    read_polygon_detections,
    read_pose_detections,
)
from caltech_eval.formats.yolo.rows import CLASS_FILE
from caltech_eval.messages import option
from caltech_eval.tables.cells import is_number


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
                f"Give {option('images')} or {option('image_size')}."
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
    write_truth=_write,
    write_detections=_write,
    plain_rows="file per image",
)
YOLO_POLYGON = Format(
    "yolo-polygon",
    truth=Reader("YOLO polygons", _never, read_polygon_truth),
    detections=Reader("YOLO polygons", _never, read_polygon_detections),
    plain_rows="file per image",
)
YOLO_POSE = Format(
    "yolo-pose",
    detections=Reader("YOLO poses", _never, read_pose_detections),
    plain_rows="file per image",
)
