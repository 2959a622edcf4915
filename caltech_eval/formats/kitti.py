"""KITTI's labels and results: a text file per image. NVIDIA's TAO uses the format too."""

from functools import partial

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import BoxRows, check_finite
from caltech_eval.formats.common.folders import annotated_images, first_row, images_of, text_table
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.records import with_regions
from caltech_eval.tables.cells import is_number
from caltech_eval.tables.table import Cells, Table

_ORDER = "class, truncation, occlusion, angle, x1, y1, x2, y2, seven numbers in 3-D"
_LABEL_WIDTH = 15
_RESULT_WIDTH = 16  # with the score
_TRUNCATION, _OCCLUSION, _BOX, _SCORE = 1, 2, range(4, 8), 15
_REGION = "DontCare"


def _has_width(width: int, source: Source, hints: Hints) -> bool:
    row = first_row(source, hints)
    return len(row) == width and not is_number(row[0]) and all(map(is_number, row[1:]))


def _rows(table: Table, width: int, expected: str) -> tuple[Cells, BoxRows]:
    cells = table.read(width, range(1, width), [0], expected=expected)
    box = np.column_stack([cells[position] for position in _BOX])
    check_finite(table, box)
    return cells, BoxRows(table, {"class": cells[0]}, box, "xyxy")


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    table = text_table(source, hints)
    cells, rows = _rows(table, _LABEL_WIDTH, _ORDER)
    truth = GroundTruth(
        images=annotated_images(table.files, hints),
        truncated_percent=100 * cells[_TRUNCATION].clip(min=0),  # a region has -1
        occluded=cells[_OCCLUSION].clip(min=0),
        image=table.file_of_row,
        **rows.box_columns(),
    )
    reading = Reading(
        boxes=with_regions(truth, _REGION),
        files=table.files,
        images_by="file",
        classes_by="name or number",
        decisions=table.decisions,
        facts=(f"{_REGION} as an ignore region for each class",)
        if _REGION in truth.classes
        else (),
    )
    return [reading]


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    table = text_table(source, hints)
    cells, rows = _rows(table, _RESULT_WIDTH, f"{_ORDER}, score")
    found = Detections(
        images=images_of(table.files),
        image=table.file_of_row,
        score=cells[_SCORE],
        **rows.box_columns(),
    )
    return [Reading(boxes=found, files=table.files, images_by="file", decisions=table.decisions)]


KITTI = Format(
    "kitti",
    truth=Reader("KITTI's labels", partial(_has_width, _LABEL_WIDTH), _read_truth),
    detections=Reader("KITTI's results", partial(_has_width, _RESULT_WIDTH), _read_detections),
    why_no_protocol="KITTI's own score uses another matcher, and is not offered.",
    suffix=".txt",
)
