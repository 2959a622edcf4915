"""The forms that a batch may have, brought to one: a dictionary for each image.

Other libraries' objects are known by their attributes, so that none of them is imported.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from caltech_eval.boxes import Convention, convert
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.tensors import as_array, whole_numbers

Entry = Mapping[str, Any]
Batch = Entry | Sequence[Entry] | Any

OWN_PATH = "path of the result"  # a key for an id to fall back on; no user's key is spelt so
_ROW_WIDTH = 6  # a box, a score and a class
_PIPELINE_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_OBJECTS_LABELS = ("category", "category_id", "label")


def entries(batch: Batch, convention: Convention, of_truth: bool) -> list[Entry]:
    is_one = isinstance(batch, Mapping) or not hasattr(batch, "__iter__")
    if is_one or _is_library_object(batch) or _are_rows(batch) or _is_pipeline_list(batch):
        batch = [batch]
    return [entry for item in batch for entry in _entries_of(item, convention, of_truth)]


def _entries_of(item: Any, convention: Convention, of_truth: bool) -> list[Entry]:
    if isinstance(item, Mapping):
        return _from_dictionary(item, of_truth)
    if _is_library_object(item):
        entry = _from_supervision(item) if hasattr(item, "class_id") else _from_ultralytics(item)
    elif _is_pipeline_list(item):
        entry = _from_pipeline(item)
    elif _are_rows(item) and not of_truth:
        rows = as_array(item)
        has_class = np.isfinite(rows[:, 5])
        if not has_class.all():  # a model that has diverged; such rows are left out later
            rows = np.where(has_class[:, None], rows, [np.nan] * 5 + [0])
        return [{"boxes": rows[:, :4], "scores": rows[:, 4], "labels": rows[:, 5]}]
    elif hasattr(item, "__len__") and not len(item):
        return [{}]
    else:
        rows_too = "" if of_truth else ", rows of a box, a score and a class,"
        raise InputError(
            f'Give a dictionary with "boxes" and so on{rows_too} or a list of them, and not a '
            f"{type(item).__name__}."
        )
    entry["boxes"] = convert(as_array(entry["boxes"]), "xyxy", convention)
    if of_truth:
        del entry["scores"]
    else:
        entry = {key: value for key, value in entry.items() if key in _OF_DETECTIONS}
    return [{key: value for key, value in entry.items() if value is not None}]


# ---- Dictionaries


def _from_dictionary(entry: Entry, of_truth: bool) -> list[Entry]:
    """It may hold, under each key, a list with an entry for each image."""
    if of_truth and "boxes" not in entry and ("objects" in entry or "bbox" in entry):
        return _from_objects_column(entry)
    boxes = entry.get("boxes")
    if not isinstance(boxes, list | tuple) or not boxes or _is_one_box(boxes[0]):
        return [entry]
    return _by_image(entry, "boxes")


def _by_image(entry: Entry, key: str) -> list[Entry]:
    try:
        per_image = zip(*entry.values(), strict=True)
        return [dict(zip(entry, values, strict=True)) for values in per_image]
    except (TypeError, ValueError):
        raise InputError(
            f'"{key}" has an entry for each image, so every other key needs as many entries.'
        ) from None


def _is_one_box(value: Any) -> bool:
    array = as_array(value)
    return array.ndim < 2 and array.size > 0


def _from_objects_column(row: Entry) -> list[Entry]:
    """Rows of a Hugging Face data set, or their column "objects" alone."""
    if "objects" not in row:
        row = {"objects": row}
    objects = row["objects"]
    if not isinstance(objects, Mapping):
        if len(objects) and not (isinstance(objects[0], Mapping) and _has_one_box(objects[0])):
            return [one for own in _by_image(row, "objects") for one in _from_objects_column(own)]
        objects = {key: [one[key] for one in objects] for key in next(iter(objects), ())}
    entry = {key: value for key, value in (*row.items(), *objects.items()) if key != "objects"}
    entry.pop("id", None)
    entry["boxes"] = entry.pop("bbox", None)
    if label_key := next((key for key in _OBJECTS_LABELS if key in objects), None):
        entry["labels"] = entry.pop(label_key)
    if "width" in row and "height" in row:
        entry["image_size"] = entry.pop("width"), entry.pop("height")
    return [entry]


def _has_one_box(record: Entry) -> bool:
    return _is_one_box(record.get("bbox"))


# ---- Other libraries' own forms

_OF_DETECTIONS = ("boxes", "scores", "labels", "class_name", "image_id", "orig_size", OWN_PATH)


def _are_rows(item: Any) -> bool:
    if isinstance(item, list | tuple) and item and isinstance(item[0], list | tuple):
        return len(item[0]) == _ROW_WIDTH and all(map(np.isscalar, item[0]))
    return tuple(getattr(item, "shape", ()))[1:] == (_ROW_WIDTH,)


def _is_pipeline_list(item: Any) -> bool:
    """What Hugging Face's pipeline gives for one image."""
    first = item[0] if isinstance(item, list) and item else None
    return isinstance(first, Mapping) and isinstance(first.get("box"), Mapping)


def _from_pipeline(records: Sequence[Entry]) -> dict[str, Any]:
    return {
        "boxes": [[record["box"][corner] for corner in _PIPELINE_CORNERS] for record in records],
        "scores": [record.get("score") for record in records],
        "labels": [record["label"] for record in records],
    }


def _is_library_object(item: object) -> bool:
    return hasattr(item, "xyxy") or hasattr(getattr(item, "boxes", None), "xyxy")


def _from_supervision(item: Any) -> dict[str, Any]:
    return {
        **getattr(item, "data", {}),
        "image_id": getattr(item, "metadata", {}).get("image_id"),
        "boxes": item.xyxy,
        "scores": item.confidence,
        "labels": item.class_id,
    }


def _from_ultralytics(item: Any) -> dict[str, Any]:
    """Its Results, or their Boxes."""
    boxes = getattr(item, "boxes", item)
    labels = whole_numbers(boxes.cls, "Labels")
    names = getattr(item, "names", None)
    return {
        OWN_PATH: getattr(item, "path", None),
        "orig_size": boxes.orig_shape,
        "boxes": boxes.xyxy,
        "scores": boxes.conf,
        "labels": labels,
        "class_name": names and [names[label] for label in labels.tolist()],
    }
