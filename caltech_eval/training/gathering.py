"""One batch of a loop: its detections paired with its targets, and copied into an accumulator."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.errors import InputError
from caltech_eval.formats.memory import batches
from caltech_eval.formats.memory.entries import OWN_PATH, Batch, Entry, entries
from caltech_eval.formats.memory.image_rows import ImageId
from caltech_eval.training.accumulator import Accumulator, BoxesByImage
from caltech_eval.training.loading import Loader
from caltech_eval.training.wiring import refuse_other_ids


class EntryPair(NamedTuple):
    """What was given for one image, or for many if there is an id for each box."""

    found: Entry
    target: Entry
    image_id: Any  # from either side or from the argument, or None


def pairs_of(
    detections: Batch, truth: Batch | None, image_id: Any, loader: Loader
) -> list[EntryPair]:
    found = entries(detections, loader.boxes, of_truth=False)
    targets = None if truth is None else entries(truth, loader.truth_boxes, of_truth=True)
    ids = None if image_id is None else batches.image_ids(image_id).tolist()
    if not found and len(targets or ids or ()) == 1:  # an empty list, for one image
        found = [{}]
    for others, what in ((targets, "ground truth"), (ids, "ids")):
        if others is not None and len(others) != len(found):
            raise InputError(
                f"This batch has detections for {len(found)} images and {what} for {len(others)}."
            )
    targets = targets or [{}] * len(found)
    ids = ids or [None] * len(found)
    targets = _in_order_of(found, targets)
    pairs = []
    for one, target, given_id in zip(found, targets, ids, strict=True):
        own_path = None if loader.truth is None else one.get(OWN_PATH)
        candidates = (target.get("image_id"), one.get("image_id"), given_id, own_path)
        first_id = next((name for name in candidates if name is not None), None)
        pairs.append(EntryPair(one, target, first_id))
    return pairs


def _in_order_of(found: Sequence[Entry], targets: list[Entry]) -> list[Entry]:
    """Where every entry of both sides has one id, the sides may come in two orders."""
    of_detections = _single_ids(found)
    of_targets = of_detections and _single_ids(targets)
    if not of_targets or of_targets == of_detections:
        return targets
    if set(of_detections) != set(of_targets):
        refuse_other_ids(of_detections, of_targets)
    target_of_id = dict(zip(of_targets, targets, strict=True))
    if len(target_of_id) < len(targets):  # the copies of an image must still be compared
        return targets
    return [target_of_id[image] for image in of_detections]


def _single_ids(side: Sequence[Entry]) -> list[ImageId]:
    """The id of each entry, or nothing unless each is of exactly one image."""
    given = [entry.get("image_id") for entry in side]
    if any(one is None for one in given):
        return []
    # A lone dictionary with one id and one box may be a whole batch that has no other box.
    if len(side) == 1 and np.ndim(side[0]["image_id"]):
        return []
    ids = [batches.image_ids(one) for one in given]
    if any(len(own) != 1 for own in ids):
        return []
    return [own.item() for own in ids]


def gather(pairs: Iterable[EntryPair], loader: Loader) -> Accumulator:
    batch = Accumulator()
    for pair in pairs:
        batch.merge(_gather_pair(pair, loader), from_other_process=False)
    return batch


def _gather_pair(pair: EntryPair, loader: Loader) -> Accumulator:
    """Where both sides have ids, each keeps its own."""
    found, target, image_id = pair
    gathered = Accumulator()
    if image_id is None:
        gathered.without_ids = 1
        image_id = 0
    gathered.detections = BoxesByImage(batches.records(found, batches.DETECTION_KEYS, image_id))
    if loader.truth is None or loader.classes:  # otherwise only the names are read
        gathered.name_labels(batches.label_names(found))
    if loader.truth is None:
        batches.refuse_near_misses(target)
        gathered.truth = BoxesByImage(batches.records(target, batches.TRUTH_KEYS, image_id))
        gathered.name_labels(batches.label_names(target))
    gathered.attributes = batches.attributes(target, image_id)
    if size := batches.image_size(target) or batches.image_size(found):
        gathered.sizes = dict.fromkeys(gathered.ids, size)
    return gathered
