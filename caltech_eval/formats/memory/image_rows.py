"""Columns of boxes, cut into the rows of each image and joined again."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Array, ClassList, Ints, encode
from caltech_eval.engine.ranking import running_total
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.tensors import label_text, whole_numbers
from caltech_eval.messages import listed

BoxColumns = dict[str, Array]
ImageId = int | str

_MAX_COUNTED_LABEL = 1 << 20


class ImageRows(NamedTuple):
    """One image's part of a batch."""

    columns: BoxColumns
    start: int
    stop: int

    @property
    def record(self) -> BoxColumns:
        return {name: column[self.start : self.stop] for name, column in self.columns.items()}


def by_image(ids: Sequence[ImageId], counts: Ints, columns: BoxColumns) -> dict[ImageId, ImageRows]:
    bounds = pairwise(running_total(counts).tolist())
    return {image: ImageRows(columns, *own) for image, own in zip(ids, bounds, strict=True)}


def joined(of_images: Sequence[ImageRows]) -> tuple[Ints, BoxColumns]:
    """The number of boxes of each image, and their columns end to end."""
    counts = np.array([rows.stop - rows.start for rows in of_images], dtype=np.int64)
    stretches: list[ImageRows] = []  # of images that follow one another in one batch
    for rows in of_images:
        if stretches and stretches[-1].columns is rows.columns and stretches[-1].stop == rows.start:
            stretches[-1] = ImageRows(rows.columns, stretches[-1].start, rows.stop)
        elif rows.stop > rows.start:
            stretches.append(rows)
    filled = [rows.record for rows in stretches or of_images[:1]]
    if len(filled) == 1:
        return counts, filled[0]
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
    if are_small_numbers and labels.min() < 0:
        raise InputError(f"The label {labels.min():g} is negative. If it is padding, leave it out.")
    are_small_numbers = are_small_numbers and labels.max() < _MAX_COUNTED_LABEL
    if not are_small_numbers:
        codes, distinct = encode(labels.tolist())
        return codes, ClassList.named(map(label_text, distinct))
    # Counting is much faster than sorting or hashing.
    whole = whole_numbers(labels, "Labels that are not names").astype(np.int64, copy=False)
    is_used = np.bincount(whole) > 0
    code_of_number = np.cumsum(is_used) - 1
    return code_of_number[whole], ClassList.named(map(str, np.flatnonzero(is_used).tolist()))
