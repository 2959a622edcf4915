"""The forms that a batch may have, brought to one: a list of dictionaries."""

from collections.abc import Mapping, Sequence
from typing import Any

from caltech_eval.boxes import Convention, convert
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.arrays import as_array

Entry = Mapping[str, Any]
Batch = Entry | Sequence[Entry] | Any

_SUPERVISION_DATA = ("iscrowd", "area")


def entries(
    batch: Batch, convention: Convention, of_truth: bool, prefers_names: bool = False
) -> list[Entry]:
    """`prefers_names` is for supervision's objects, which may have both names and numbers."""
    is_one = isinstance(batch, Mapping) or _is_supervision(batch)
    found: list[Entry] = []
    for item in [batch] if is_one or not hasattr(batch, "__iter__") else batch:
        if _is_supervision(item):
            found.append(_from_supervision(item, convention, of_truth, prefers_names))
        elif isinstance(item, Mapping):
            found += _by_image(item)
        else:
            raise InputError(
                f'Give a dictionary with "boxes" and so on, or a list of them, and not a '
                f"{type(item).__name__}. For rows of corners, a score and a class, that is "
                '{"boxes": rows[:, :4], "scores": rows[:, 4], "labels": rows[:, 5]}.'
            )
    return found


def _by_image(entry: Entry) -> list[Entry]:
    """A dictionary may hold, under each key, a list with an array for each image."""
    boxes = entry.get("boxes")
    if not isinstance(boxes, list | tuple) or not boxes or _is_one_box(boxes[0]):
        return [entry]
    try:
        per_image = zip(*entry.values(), strict=True)
        return [dict(zip(entry, values, strict=True)) for values in per_image]
    except (TypeError, ValueError):
        raise InputError(
            '"boxes" has an array for each image, so every other key needs as many entries.'
        ) from None


def _is_one_box(value: Any) -> bool:
    array = as_array(value)
    return array.ndim < 2 and array.size > 0


def _is_supervision(item: object) -> bool:
    return all(hasattr(item, name) for name in ("xyxy", "confidence", "class_id"))


def _from_supervision(
    item: Any, convention: Convention, of_truth: bool, prefers_names: bool
) -> Entry:
    data = getattr(item, "data", {})
    entry = {"boxes": convert(item.xyxy, "xyxy", convention), "labels": item.class_id}
    if "class_name" in data and (prefers_names or item.class_id is None):
        entry["labels"] = data["class_name"]
    entry["image_id"] = getattr(item, "metadata", {}).get("image_id")
    if of_truth:
        entry |= {key: data[key] for key in _SUPERVISION_DATA if key in data}
    else:
        entry["scores"] = item.confidence
    return {key: value for key, value in entry.items() if value is not None}
