"""What a training loop hands over: a dictionary of arrays for each image, or for many images."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from caltech_eval.boxes import Array, ClassList, Ints, encode
from caltech_eval.engine.ranking import run_starts
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.arrays import as_array, as_boxes, as_column, label_text
from caltech_eval.messages import listed

Batch = Mapping[str, Any] | Sequence[Mapping[str, Any]]
Record = dict[str, Array]  # one image's columns
ImageId = int | str

# The keys that are read, with the column that each fills.
DETECTION_KEYS = {"boxes": "box", "scores": "score", "labels": "label"}
TRUTH_KEYS = {
    "boxes": "box",
    "labels": "label",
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
}
_MAX_COUNTED_LABEL = 1 << 20


def entries(batch: Batch) -> Sequence[Mapping[str, Any]]:
    found = [batch] if isinstance(batch, Mapping) else list(batch)
    if not all(isinstance(entry, Mapping) for entry in found):
        raise InputError('Give a dictionary with "image_id", "boxes" and so on, or a list of them.')
    return found


def image_ids(value: Any) -> Array:
    is_plain = isinstance(value, int | str | list | tuple)
    ids = np.asarray(value) if is_plain else as_array(value)
    if ids.dtype.kind in "fu":
        ids = ids.astype(np.int64)
    return ids.ravel()


def _record(entry: Mapping[str, Any], keys: Mapping[str, str], where: str) -> Record:
    """The entry's columns. They are copied, since a loop may use its buffers again."""
    for key in entry.keys() - keys.keys() - _OTHER_KEYS:
        raise InputError(
            f"{where}: the key {key!r} is unknown. "
            f"The keys are image_id, image_size, {listed(keys, 20)}."
        )
    for key in ("boxes", "scores"):
        if key in keys and key not in entry:
            raise InputError(f"{where}: the key {key!r} is missing.")
    count = len(as_boxes(entry["boxes"], where))
    record = {}
    for key in entry.keys() & keys.keys():
        if key.endswith("boxes"):
            column = as_boxes(entry[key], where)
            as_column(column[:, 0], count, key, where)
        else:
            column = as_column(entry[key], count, key, where)
        if key != "labels" and count and column.dtype.kind not in "biuf":
            raise InputError(f"{where}: {key} must be numbers, not {column.dtype}.")
        record[keys[key]] = column.copy()
    return record


def split(
    entry: Mapping[str, Any], keys: Mapping[str, str], ids: Array
) -> Iterator[tuple[ImageId, Record]]:
    """Each image's columns. `ids` has one entry, or one for each box."""
    where = f"Image {listed(ids[:2].tolist())}"
    record = _record(entry, keys, where)
    count = len(record["box"])
    if len(ids) == 1:
        yield ids.item(), record
        return
    if len(ids) != count:
        raise InputError(
            f"{where}: there are {count} boxes but {len(ids)} image ids. "
            "Give one id, or one for each box."
        )
    if (ids[1:] < ids[:-1]).any():
        order = np.argsort(ids, kind="stable")
        ids = ids[order]
        record = {name: column[order] for name, column in record.items()}
    starts = np.flatnonzero(run_starts(ids)).tolist()
    for image, start, stop in zip(ids[starts].tolist(), starts, [*starts[1:], count], strict=False):
        yield image, {name: column[start:stop] for name, column in record.items()}


def joined(records: Sequence[Record]) -> tuple[Ints, Record]:
    """The number of boxes in each record, and their columns end to end."""
    counts = np.array([len(record["box"]) for record in records], dtype=np.int64)
    filled = [record for record in records if len(record["box"])] or records[:1]
    key_sets = {frozenset(record) for record in filled}
    if len(key_sets) > 1:
        odd = frozenset.union(*key_sets) - frozenset.intersection(*key_sets)
        raise InputError(
            f"Some images were given with {listed(sorted(odd))} and some without. Give it for all."
        )
    names = next(iter(key_sets), ())
    return counts, {name: np.concatenate([record[name] for record in filled]) for name in names}


def encode_labels(labels: Array) -> tuple[Ints, ClassList]:
    are_small_numbers = labels.dtype.kind in "iuf" and len(labels) > 0
    are_small_numbers = are_small_numbers and 0 <= labels.min() <= labels.max() < _MAX_COUNTED_LABEL
    if not are_small_numbers:
        codes, distinct = encode(labels.tolist())
        return codes, ClassList.named(map(label_text, distinct))
    # Counting is much faster than sorting or hashing.
    whole = labels.astype(np.int64, copy=False)
    is_used = np.bincount(whole) > 0
    code_of_number = np.cumsum(is_used) - 1
    return code_of_number[whole], ClassList.named(map(str, np.flatnonzero(is_used).tolist()))
