"""KITTI's labels and results: a text file per image. NVIDIA's TAO uses the format too."""

from functools import partial

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import fixed_rows
from caltech_eval.formats.common.folders import (
    annotated_images,
    begins_with_numbers,
    images_of,
    text_table,
)
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.records import with_regions

_ORDER = "class truncation occlusion angle x y x2 y2 height width length X Y Z rotation score"
_EXPECTED = "class, truncation, occlusion, angle, x1, y1, x2, y2, seven numbers in 3-D"
_LABEL_WIDTH = 15
_RESULT_WIDTH = 16  # with the score
_REGION = "DontCare"


def _recognises(width: int, source: Source, hints: Hints) -> bool:
    return begins_with_numbers(source, hints, width, named=True)


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    rows = fixed_rows(text_table(source, hints), _ORDER, _EXPECTED, _LABEL_WIDTH)
    truth = rows.truth(
        annotated_images(rows.table.files, hints),
        truncated_percent=100 * rows.columns["truncation"].clip(min=0),  # a region has -1
        occluded=rows.columns["occlusion"].clip(min=0),
    )
    facts = (f"{_REGION} as an ignore region for each class",) if _REGION in truth.classes else ()
    return [rows.reading(with_regions(truth, _REGION), images_by="file", facts=facts)]


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    rows = fixed_rows(text_table(source, hints), _ORDER, f"{_EXPECTED}, score", _RESULT_WIDTH)
    found = rows.detections(images_of(rows.table.files))
    return [rows.reading(found, images_by="file", classes_by="name")]


KITTI = Format(
    "kitti",
    truth=Reader("KITTI's labels", partial(_recognises, _LABEL_WIDTH), _read_truth),
    detections=Reader("KITTI's results", partial(_recognises, _RESULT_WIDTH), _read_detections),
    why_no_protocol="KITTI's own score uses another matcher, and is not offered.",
    suffix=".txt",
)
