"""Ground truth and detections written as COCO's JSON."""

from itertools import count
from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import Array, Boxes, ClassList, Detections, GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.formats.coco.annotations import OPTIONAL_KEYS
from caltech_eval.formats.common.folders import without_extension
from caltech_eval.formats.common.format import Writer
from caltech_eval.messages import listed


def _category_ids(class_list: ClassList) -> list[int]:
    """The classes' own ids, and new ones for the rest. COCO's count from 1."""
    if class_list.numbering != "id" or not class_list.declared:
        return list(range(1, len(class_list) + 1))
    new_ids = count(max(class_list.place_of_id, default=0) + 1)
    return [next(new_ids) if number is None else number for number in class_list.ids]


def _records(boxes: Boxes, more_columns: dict[str, Array]) -> list[dict[str, Any]]:
    columns = {
        "image_id": boxes.images.ids[boxes.image],
        "category_id": np.array(_category_ids(boxes.class_list), dtype=np.int64)[boxes.label],
        "bbox": boxes.xywh,
        **more_columns,
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _image_records(truth: GroundTruth) -> list[dict[str, Any]]:
    images = truth.images
    records = []
    for image_id, name, size in zip(images.ids.tolist(), images.names, images.sizes, strict=True):
        file_name = f"{name}.jpg" if name == without_extension(name) else name
        record = {"id": image_id, "file_name": file_name}
        if not np.isnan(size).any():
            record |= {"width": int(size[0]), "height": int(size[1])}
        records.append(record)
    return records


def _write_truth(truth: GroundTruth) -> bytes:
    columns = {
        "id": np.arange(1, len(truth) + 1),
        "area": truth.xywh[:, 2] * truth.xywh[:, 3],
        "iscrowd": truth.flag("crowd", "ignore").astype(int),
    }
    for name, column in truth.columns().items():
        if name in OPTIONAL_KEYS:
            columns[OPTIONAL_KEYS[name]] = column.astype(int) if column.dtype == bool else column
    classes = zip(_category_ids(truth.class_list), truth.class_list.names, strict=True)
    content = {
        "info": {},
        "images": _image_records(truth),
        "categories": [{"id": number, "name": name} for number, name in classes],
        "annotations": _records(truth, columns),
    }
    return msgspec.json.encode(content)


def _write_detections(found: Detections) -> bytes:
    if not np.isfinite(found.score).all():
        raise InputError(
            f"JSON cannot hold the scores of {found.name} that are not finite. "
            "Choose another format."
        )
    return msgspec.json.encode(_records(found, {"score": found.score}))


def _about_ids(detections: Detections) -> str:
    numbered = zip(_category_ids(detections.class_list), detections.classes, strict=True)
    classes = listed(f"{number} {name}" for number, name in numbered)
    return (
        f"COCO results have ids and no names. The classes are {classes}. Convert the ground truth "
        "too, and score against that: it gets the same ids."
    )


TRUTH_WRITER = Writer(
    _write_truth,
    keeps_ids=True,
    columns=tuple(OPTIONAL_KEYS),
    flags_as="",
    place="annotations.json",
)
DETECTION_WRITER = Writer(_write_detections, keeps_ids=True, beside_other_truth=_about_ids)
