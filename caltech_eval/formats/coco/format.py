"""COCO's JSON as a format."""

from caltech_eval.files import json_files
from caltech_eval.files.source import Source
from caltech_eval.formats.coco import annotations, results, writers
from caltech_eval.formats.common.folders import text_files
from caltech_eval.formats.common.format import Format, Hints, Reader

# Near its start, a file has some of these, unless it is an empty list.
_KEYS = {"images", "annotations", "categories", "info", "licenses", "image_id", "bbox"}


def _recognises_results(source: Source, hints: Hints) -> bool:
    keys = json_files.opening_keys(source)
    if not source.having(".json") or (keys and keys.isdisjoint(_KEYS)):
        return False
    # Tools leave a JSON file among their files for each image.
    return source.alone or len(source.having(".xml")) + len(text_files(source)) < 2


def _recognises_truth(source: Source, hints: Hints) -> bool:
    return _recognises_results(source, hints) and not json_files.is_list(source.having(".json")[0])


COCO = Format(
    "coco",
    truth=Reader("COCO-style JSON", _recognises_truth, annotations.read_truth),
    detections=Reader("COCO results", _recognises_results, results.read_detections),
    protocol="coco",
    truth_writer=writers.TRUTH_WRITER,
    detection_writer=writers.DETECTION_WRITER,
)
