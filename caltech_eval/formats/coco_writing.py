"""Ground truth and detections written as COCO's JSON."""

from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import Array, Boxes, Detections, GroundTruth
from caltech_eval.boxes.images import without_extension
from caltech_eval.errors import InputError


def _category_ids(truth: GroundTruth) -> list[int]:
    first = max(truth.class_ids, default=0) + 1
    return [*truth.class_ids, *range(first, first + len(truth.classes) - len(truth.class_ids))]


def _records(boxes: Boxes, truth: GroundTruth, columns: dict[str, Array]) -> list[dict[str, Any]]:
    ids = {
        "image_id": boxes.images.ids[boxes.image],
        "category_id": np.array(_category_ids(truth), dtype=int)[boxes.label],
    }
    columns = ids | {"bbox": boxes.xywh} | columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*(c.tolist() for c in columns.values()), strict=True)]


def write_truth(truth: GroundTruth) -> bytes:
    keys = {"ignore": "ignore", "difficult": "difficult", "occluded": "occlusion", "visible_box": "vis_bbox"}
    keys |= {"visibility": "vis_ratio", "height": "height", "area": "area"}
    columns = {"id": np.arange(1, len(truth) + 1), "area": truth.xywh[:, 2] * truth.xywh[:, 3]}
    columns["iscrowd"] = truth.flag("crowd", "ignore").astype(int)
    columns |= {keys[name]: values * 1 for name, values in truth.fields.items() if name in keys}
    images = [
        {"id": number, "file_name": name if name != without_extension(name) else f"{name}.jpg"}
        | ({} if np.isnan(size).any() else {"width": int(size[0]), "height": int(size[1])})
        for number, name, size in zip(truth.images.ids.tolist(), truth.images.names, truth.images.sizes, strict=True)
    ]
    categories = [
        {"id": number, "name": name} for number, name in zip(_category_ids(truth), truth.classes, strict=True)
    ]
    return msgspec.json.encode(
        {"info": {}, "images": images, "categories": categories, "annotations": _records(truth, truth, columns)}
    )


def write_detections(detections: Detections, truth: GroundTruth) -> bytes:
    if not np.isfinite(detections.score).all():
        raise InputError(
            f"JSON cannot hold the scores of {detections.name} that are not finite. Choose another format."
        )
    return msgspec.json.encode(_records(detections, truth, {"score": detections.score}))
