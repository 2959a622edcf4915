"""The arguments of MATLAB's functions: lists with an entry for each image, or data frames."""

import logging
from collections.abc import Mapping
from typing import Any

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.formats.common.format import Reading
from caltech_eval.formats.matlab.matlab_tables import table_truth
from caltech_eval.formats.memory.per_image import (
    detections_by_image,
    frame_columns,
    truth_by_class,
    truth_by_image,
)
from caltech_eval.loading.in_memory import attach_detections
from caltech_eval.scoring.result import Result

_TABLE_COLUMNS = 3  # boxes, scores and labels


def is_data_frame(table: Any) -> bool:
    return hasattr(table, "columns")


def read_truth(truth: Any) -> GroundTruth:
    if is_data_frame(truth):
        columns = frame_columns(truth)
        boxes = table_truth(columns) if len(columns) > 1 else None
        return truth_by_class(columns) if boxes is None else boxes
    if isinstance(truth, Mapping):
        return truth_by_class(truth)
    entries = list(truth)
    if any(map(is_boxes_and_labels, entries)):
        return truth_by_image([_boxes_and_labels(entry) for entry in entries])
    return truth_by_class({NO_CLASS: entries})


def _boxes_and_labels(entry: Any) -> tuple[Any, Any]:
    """An image without objects may be given as an empty list."""
    return entry if is_boxes_and_labels(entry) else (entry, [])


def is_boxes_and_labels(entry: Any) -> bool:
    """As opposed to two boxes, which are four numbers each."""
    if not isinstance(entry, tuple | list) or len(entry) != 2:
        return False
    boxes = entry[0]
    return is_sequence(boxes) and (not len(boxes) or is_sequence(boxes[0]))


def is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0


def is_by_class(given: Any, truth: GroundTruth) -> bool:
    """Whether the outputs have an entry for each class, or are those of the one class."""
    if is_data_frame(given):
        return len(given.columns) > 1
    return isinstance(given, Mapping) or truth.classes != (NO_CLASS,)


def rows_of(table: Any) -> list[Any]:
    if not is_data_frame(table):
        return list(table)
    columns = list(frame_columns(table).values())[:_TABLE_COLUMNS]
    return list(zip(*columns, strict=True))


def attached(detections: Detections, truth: GroundTruth) -> Detections:
    reading = Reading(boxes=detections, files=[], images_by="row")
    found, _ = attach_detections(reading, truth, "The list of detections")
    return found


def read_detections(detections: Any, truth: GroundTruth) -> Detections:
    return attached(detections_by_image(rows_of(detections)), truth)


def log_notes(result: Result) -> None:
    for note in result.notes:
        logging.getLogger("caltech_eval").warning(note)
