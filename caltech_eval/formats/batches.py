"""What a training loop hands over: a dictionary of arrays per image, or one for many images."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from caltech_eval.boxes import Array, Ints, encode
from caltech_eval.engine.ranking import run_starts
from caltech_eval.errors import InputError, listed
from caltech_eval.formats.arrays import as_array, as_boxes, as_column, label_text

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
    "visible_boxes": "visible_box",
}
TRUTH_KEYS |= {name: name for name in ("difficult", "ignore", "area", "visibility", "occluded")}
TRUTH_KEYS |= {name: name for name in ("occluded_percent", "truncated_percent")}
_OTHER_KEYS = {"image_id", "image_size", "masks", "keypoints", "keypoints_scores", "orig_size", "size"}


def entries(batch: Batch) -> Sequence[Mapping[str, Any]]:
    found = [batch] if isinstance(batch, Mapping) else list(batch)
    if not all(isinstance(entry, Mapping) for entry in found):
        raise InputError('Give a dictionary with "image_id", "boxes" and so on, or a list of such dictionaries.')
    return found


def image_ids(value: Any) -> Array:
    ids = np.asarray(value) if isinstance(value, int | str | list | tuple) else as_array(value)
    return (ids.astype(np.int64) if ids.dtype.kind in "fu" else ids).ravel()


def split(entry: Mapping[str, Any], keys: Mapping[str, str], ids: Array) -> Iterator[tuple[ImageId, Record]]:
    """Each image's columns, copied, since a loop may reuse its buffers. `ids` has one entry, or one per box."""
    where = f"Image {listed(ids[:2].tolist())}"
    if unknown := entry.keys() - keys.keys() - _OTHER_KEYS:
        raise InputError(
            f"{where}: the key {unknown.pop()!r} is unknown. The keys are image_id, image_size, {listed(keys, 20)}."
        )
    if missing := ({"boxes", "scores"} & keys.keys()) - entry.keys():
        raise InputError(f"{where}: the key {missing.pop()!r} is missing.")
    count, record = len(as_boxes(entry["boxes"], where)), {}
    for key in entry.keys() & keys.keys():
        is_box = key.endswith("boxes")
        column = as_column(
            as_boxes(entry[key], where) if is_box else entry[key], count * (4 if is_box else 1), key, where
        )
        if key != "labels" and count and column.dtype.kind not in "biuf":
            raise InputError(f"{where}: {key} must be numbers, not {column.dtype}.")
        record[keys[key]] = column.reshape(-1, 4).copy() if is_box else column.copy()
    if len(ids) == 1:
        yield ids.tolist()[0], record
        return
    if len(ids) != count:
        raise InputError(
            f"{where}: there are {count} boxes but {len(ids)} image ids. Give one id, or one for each box."
        )
    if (ids[1:] < ids[:-1]).any():
        order = np.argsort(ids, kind="stable")
        ids, record = ids[order], {name: column[order] for name, column in record.items()}
    starts = np.flatnonzero(run_starts(ids)).tolist()
    for image, start, stop in zip(ids[starts].tolist(), starts, [*starts[1:], count], strict=False):
        yield image, {name: column[start:stop] for name, column in record.items()}


def joined(records: Sequence[Record]) -> tuple[Ints, Record]:
    """The number of boxes in each record, and their columns end to end."""
    filled = [record for record in records if len(record["box"])] or records[:1]
    if len(keys := {frozenset(record) for record in filled}) > 1:
        odd = frozenset.union(*keys) - frozenset.intersection(*keys)
        raise InputError(f"Some images were given with {listed(sorted(odd))} and some without. Give it for all.")
    columns = {name: np.concatenate([record[name] for record in filled]) for name in (filled[0] if filled else ())}
    return np.array([len(record["box"]) for record in records], dtype=np.int64), columns


def encode_labels(labels: Array) -> tuple[Ints, Sequence[str]]:
    if labels.dtype.kind in "iuf" and len(labels) and labels.min() >= 0 and labels.max() < 1 << 20:
        whole = labels.astype(np.int64, copy=False)
        present = np.bincount(whole) > 0
        return (np.cumsum(present) - 1)[whole], [str(number) for number in np.flatnonzero(present).tolist()]
    codes, distinct = encode(labels.tolist())
    return codes, [label_text(label) for label in distinct]
