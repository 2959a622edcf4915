"""What a training loop hands over: a dictionary of arrays for each image, or for many images."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from caltech_eval.boxes import Array
from caltech_eval.engine.ranking import run_starts
from caltech_eval.errors import InputError
from caltech_eval.formats.memory import target_attributes
from caltech_eval.formats.memory.entries import OWN_PATH
from caltech_eval.formats.memory.image_rows import BoxColumns, ImageId, ImageRows, by_image
from caltech_eval.formats.memory.target_attributes import Values
from caltech_eval.formats.memory.tensors import as_array, as_boxes, as_column, whole_numbers
from caltech_eval.messages import listed

# The keys that are read, with the column that each fills.
_SHARED_KEYS = {"boxes": "box", "labels": "label", "class_labels": "label", "class_name": "name"}
DETECTION_KEYS = {**_SHARED_KEYS, "scores": "score"}
TRUTH_KEYS = {
    **_SHARED_KEYS,
    "iscrowd": "crowd",
    "group_of": "crowd",
    "difficult": "difficult",
    "ignore": "ignore",
    "area": "area",
    "visibility": "visibility",
    "visible_boxes": "visible_box",
    "occluded": "occluded",
    "occluded_percent": "occluded_percent",
    "truncated_percent": "truncated_percent",
}
_OTHER_KEYS = {
    "image_id",
    "image_size",
    "masks",
    "keypoints",
    "keypoints_scores",
    "orig_size",
    "size",
    OWN_PATH,
}
_READ_KEYS = frozenset([*TRUTH_KEYS, "image_id", "image_size", "orig_size"])
_BOXES_TRIED = 100


def image_ids(value: Any) -> Array:
    """Numbers or names, from one or many of either."""
    if isinstance(value, list | tuple):
        value = [one.item() if hasattr(one, "item") else one for one in value]
    if isinstance(value, os.PathLike | str):
        value = [value]
    if isinstance(value, list) and any(isinstance(one, os.PathLike) for one in value):
        value = list(map(os.fspath, value))
    ids = np.asarray(value) if isinstance(value, int | list) else as_array(value)
    if ids.dtype.kind in "fu":
        ids = whole_numbers(ids, "Image ids").astype(np.int64, copy=False)
    return ids.ravel()


def image_size(entry: Mapping[str, Any]) -> list[float]:
    """Width and height, or nothing. Hugging Face gives them the other way round."""
    if entry.get("image_size") is not None:
        return as_array(entry["image_size"]).ravel()[:2].tolist()
    return as_array(entry.get("orig_size")).ravel()[:2][::-1].tolist()


def _record(entry: Mapping[str, Any], keys: Mapping[str, str], where: str) -> BoxColumns:
    """The entry's columns. They are copied, since a loop may use its buffers again."""
    are_detections = "scores" in keys
    # The further keys of a target are attributes.
    if are_detections and (unknown := entry.keys() - keys.keys() - _OTHER_KEYS):
        raise InputError(
            f"{where}: the key {unknown.pop()!r} is unknown. "
            f"The keys are image_id, image_size, {listed(keys, 20)}."
        )
    record = {"box": as_boxes(entry.get("boxes"), where).copy()}
    count = len(record["box"])
    for key in entry.keys() & keys.keys() - {"boxes"}:
        if keys[key] in record:
            raise InputError(f"{where}: {key!r} says the same as another key. Give one of them.")
        if key.endswith("boxes"):
            column = as_boxes(entry[key], where)
            as_column(column[:, 0], count, key, where)
        else:
            column = as_column(entry[key], count, key, where)
        if keys[key] not in ("label", "name") and count and column.dtype.kind not in "biuf":
            raise InputError(f"{where}: {key} must be numbers, not {column.dtype}.")
        record[keys[key]] = column.copy()
    if count and are_detections and "score" not in record:
        raise InputError(f"{where}: the key 'scores' is missing.")
    return record


def records(
    entry: Mapping[str, Any], keys: Mapping[str, str], default_id: Any
) -> dict[ImageId, ImageRows]:
    """Each image's columns. The entry has one id, or one for each box."""
    own_id = entry.get("image_id")
    ids = image_ids(default_id if own_id is None else own_id)
    where = f"Image {listed(ids[:2].tolist())}"
    record = _record(entry, keys, where)
    count = len(record["box"])
    if len(ids) == 1:
        return {ids.item(): ImageRows(record, 0, count)}
    if own_id is None and not count:  # nothing was found in any image of the other side
        return dict.fromkeys(ids.tolist(), ImageRows(record, 0, 0))
    if len(ids) != count:
        raise InputError(
            f"{where}: there are {count} boxes but {len(ids)} image ids. "
            "Give one id, or one for each box."
        )
    if (ids[1:] < ids[:-1]).any():
        order = np.argsort(ids, kind="stable")
        ids = ids[order]
        record = {name: column[order] for name, column in record.items()}
    starts = np.flatnonzero(run_starts(ids))
    return by_image(ids[starts].tolist(), np.diff(starts, append=count), record)


def _further_keys(target: Mapping[str, Any]) -> list[str]:
    return [key for key in target if key not in TRUTH_KEYS and key not in _OTHER_KEYS]


def refuse_near_misses(target: Mapping[str, Any]) -> None:
    for key in _further_keys(target):
        given = {*target, "labels"} if "class_labels" in target else target
        target_attributes.refuse_near_miss(str(key), _READ_KEYS, frozenset(given))


def attributes(target: Mapping[str, Any], default_id: Any) -> dict[ImageId, Values]:
    """Of each image of the target, which has one id, or one for each box."""
    values = target_attributes.values_of(target, _further_keys(target))
    if not values:
        return {}
    ids = image_ids(default_id).tolist()
    if len(ids) == 1:
        return {ids[0]: values}
    rows_of: dict[ImageId, list[int]] = {}
    for row, image in enumerate(ids):
        rows_of.setdefault(image, []).append(row)
    per_box = [key for key, own in values.items() if isinstance(own, list) and len(own) == len(ids)]
    return {
        image: values | {key: [values[key][row] for row in rows] for key in per_box}
        for image, rows in rows_of.items()
    }


def label_names(entry: Mapping[str, Any]) -> list[tuple[int, str]]:
    """Each label with its name, if the entry has both."""
    if "class_name" not in entry or "labels" not in entry:
        return []
    labels = whole_numbers(entry["labels"], "Labels beside class_name").ravel().tolist()
    names = map(str, as_array(entry["class_name"]).ravel())
    return sorted(set(zip(labels, names, strict=False)))  # so that an error is always the same


def first_boxes(found: Mapping[str, Any]) -> Mapping[str, Any]:
    """A part of a dictionary that holds many images."""
    if found.get("image_id") is None or len(image_ids(found["image_id"])) <= _BOXES_TRIED:
        return found
    per_box = found.keys() & {*DETECTION_KEYS, "image_id"}
    return {key: found[key][:_BOXES_TRIED] for key in per_box}
