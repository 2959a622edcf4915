"""Scoring inside a training loop: gather boxes image by image, then evaluate them as files would be."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from caltech_eval.boxes import Convention, Detections, GroundTruth, Images, Ints
from caltech_eval.errors import InputError, choose
from caltech_eval.formats import batches
from caltech_eval.formats.arrays import as_array
from caltech_eval.formats.batches import Batch, ImageId, Record
from caltech_eval.formats.class_lists import ClassList, class_names, named
from caltech_eval.formats.layout import first_non_finite
from caltech_eval.formats.locating import locate_names, locate_numbers
from caltech_eval.formats.options import Options
from caltech_eval.protocols.evaluation import evaluate, find_protocol, find_subset
from caltech_eval.protocols.result import Result

_NO_BOXES: Record = {"box": np.zeros((0, 4))}


class Evaluator:
    """Takes detections with their ground truth, or detections alone against a loaded `truth`.

    `boxes` is the convention of the boxes given to `update`, and `classes` has the names behind their labels.
    Further keywords are the protocol's settings, as for `evaluate`.
    """

    def __init__(
        self,
        protocol: str | None = None,
        subset: str | None = None,
        *,
        truth: GroundTruth | None = None,
        boxes: Convention = "xyxy",
        classes: ClassList | Mapping[int, str] = None,
        name: str = "detector",
        **settings: Any,
    ) -> None:
        definition = find_protocol(protocol, truth)
        find_subset(subset, definition, truth)
        definition.rules.changed(settings)  # a misspelt name should not wait for the end of an epoch
        self.protocol, self.subset, self.settings = definition.name, subset, settings
        self.truth, self.name = truth, name
        self.boxes = choose(boxes, ["xyxy", "xywh", "cxcywh"], "box convention")
        self.classes = {str(k): v for k, v in classes.items()} if isinstance(classes, Mapping) else class_names(classes)
        self.reset()

    def reset(self) -> None:
        self._found: dict[ImageId, Record] = {}
        self._people: dict[ImageId, Record] = {}
        self._sizes: dict[ImageId, list[float]] = {}

    def update(self, detections: Batch, truth: Batch | None = None) -> None:
        """Add a dictionary per image, or one dictionary whose "image_id" has an entry per box.

        Detections have "boxes", "scores" and perhaps "labels". Ground truth has "boxes", perhaps "labels", and flags
        such as "iscrowd". Either has the "image_id", by which an image that is given twice counts once.
        """
        if (truth is None) == (self.truth is None):
            raise InputError(
                "Give the ground truth either to Evaluator(truth=...) or to every update, and not to both."
            )
        found = batches.entries(detections)
        people = found if truth is None else batches.entries(truth)
        if len(found) != len(people):
            raise InputError(f"This batch has detections for {len(found)} images and ground truth for {len(people)}.")
        for ours, theirs in zip(found, people, strict=True):
            if "image_id" not in ours and "image_id" not in theirs:
                raise InputError('Each image needs an "image_id": a number or a name, the same in every process.')
            ids = [
                batches.image_ids(a["image_id"] if "image_id" in a else b["image_id"])
                for a, b in ((ours, theirs), (theirs, ours))
            ]
            new_found = dict(batches.split(ours, batches.DETECTION_KEYS, ids[0]))
            new_people = {} if truth is None else dict(batches.split(theirs, batches.TRUTH_KEYS, ids[1]))
            self._add(new_found, new_people)
            if (size := theirs.get("image_size", ours.get("image_size"))) is not None:
                self._sizes |= dict.fromkeys(new_found | new_people, as_array(size).ravel()[:2].tolist())

    def merge(self, *others: Self) -> Self:
        """Add what other evaluators have gathered. The order makes no difference."""
        for other in others:
            if any(
                getattr(self, key) != getattr(other, key)
                for key in ("protocol", "subset", "settings", "boxes", "classes")
            ):
                raise InputError("Only evaluators that were made with the same arguments can be merged.")
            self._add(other._found, other._people)
            self._sizes |= other._sizes
        return self

    def _add(self, found: dict[ImageId, Record], people: dict[ImageId, Record]) -> None:
        for image in people.keys() & self._people.keys():
            if _content(people[image]) != _content(self._people[image]):
                raise InputError(f"Image {image!r} was given twice, with different ground truth. Give each its own id.")
        for image in found.keys() & self._found.keys():
            if not _alike(found[image], self._found[image]):
                raise InputError(f"Image {image!r} was given twice, with other detections. Give them in one update.")
        self._people |= people
        # Two runs of one image can differ in their last bits. Keeping the lesser makes the order irrelevant.
        repeats = {
            image: min(found[image], self._found[image], key=_content) for image in found.keys() & self._found.keys()
        }
        self._found |= found | repeats

    def compute(self, subset: str | None = None) -> Result:
        images = self._found.keys() | self._people.keys()
        if len({type(image) for image in images}) > 1 or (not images and self.truth is None):
            raise InputError("Call update before compute, with image ids that are all numbers or all names.")
        ids = sorted(images)  # the order of ties, whichever process saw which image
        sizes = (
            np.array([self._sizes.get(image, [np.nan] * 2) for image in ids]).reshape(-1, 2) if self._sizes else np.nan
        )
        truth, index, names = self.truth, np.arange(len(ids)), self.classes
        if truth is None:
            listing = Images.named([str(image) for image in ids], sizes)
            truth = GroundTruth(images=listing, **self._columns(self._people, ids, index, names))
        else:
            index = self._locate(ids, truth)
            names = names or dict(zip(map(str, truth.class_ids), truth.classes, strict=False))
        known = np.full((len(truth.images) + 1, 2), np.nan)
        known[index] = sizes
        columns = self._columns(self._found, ids, index, names)
        score = columns.pop("fields").get("score", np.zeros(0))
        found = Detections(images=truth.images.with_sizes(known[:-1]), score=score, name=self.name, **columns)
        result = evaluate(truth, found.take(found.image >= 0), self.protocol, subset or self.subset, **self.settings)
        if unseen := len(truth.images) - np.count_nonzero(index >= 0):
            return replace(
                result, notes=(*result.notes, f"{unseen:,} images had no update, so they have no detections.")
            )
        return result

    def _locate(self, ids: list[Any], truth: GroundTruth) -> Ints:
        if ids and isinstance(ids[0], str):
            index, _ = locate_names(ids, truth, Options(), "The evaluator")
        else:
            index, _ = locate_numbers(
                np.array(ids, dtype=np.int64), truth, Options(), "The evaluator", truth.images.ids
            )
        if len(np.unique(index[index >= 0])) < np.count_nonzero(index >= 0):
            raise InputError("One image was given under two spellings of its name. Use one.")
        return index

    def _columns(
        self, records: dict[ImageId, Record], ids: list[ImageId], index: Ints, names: dict[str, str]
    ) -> dict[str, Any]:
        counts, columns = batches.joined([records.get(image, _NO_BOXES) for image in ids])
        stored = columns.pop("box", _NO_BOXES["box"])
        box, owner = stored.astype(np.float64, copy=False), np.arange(len(ids)).repeat(counts)
        if (row := first_non_finite(box)) is not None:
            raise InputError(f"Image {ids[owner[row]]}: the box {box[row].tolist()} is not finite.")
        if self.boxes == "xyxy" and len(box) > 3 and (box[:1000, 2:] < box[:1000, :2]).any(axis=1).mean() > 0.25:
            raise InputError('Many boxes are not corners (x1, y1, x2, y2). For sizes, give Evaluator(boxes="xywh").')
        label, classes = (
            batches.encode_labels(columns.pop("label")) if "label" in columns else (np.zeros_like(owner), [""])
        )
        # Numbers beyond a loaded file's categories are classes without ground truth, as they are in a results file.
        known = names if names is self.classes else {**names, **{c: c for c in classes if c not in names}}
        label, classes = named(label, classes, known, "The evaluator")
        fields = {name: column.astype(np.float64, copy=False) for name, column in columns.items()}
        boxes = {"image": index[owner], "box": box, "convention": self.boxes, "single": stored.dtype != np.float64}
        return boxes | {"label": label, "classes": classes, "fields": fields}

    def __getstate__(self) -> dict[str, Any]:
        """A few long arrays in place of several per image."""
        packed = {
            key: (list(vars(self)[key]), *batches.joined(list(vars(self)[key].values())))
            for key in ("_found", "_people")
        }
        return vars(self) | packed

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for key in ("_found", "_people"):
            ids, counts, columns = state[key]
            spans = zip(ids, np.cumsum(counts).tolist(), counts.tolist(), strict=True)
            vars(self)[key] = {i: {name: c[stop - n : stop] for name, c in columns.items()} for i, stop, n in spans}


def _alike(first: Record, second: Record) -> bool:
    """Whether these can be two runs of a model on one image: the best box of the one is in the other."""
    if not (len(first["box"]) and len(second["box"])):
        return True
    best = first["box"][first["score"].argmax()]
    return bool(np.isclose(second["box"], best, rtol=0.02, atol=0.02 * np.abs(best).max()).all(axis=1).any())


def _content(record: Record) -> list[Any]:
    return [-len(record["box"]), *(record[name].tolist() for name in sorted(record) if len(record["box"]))]
