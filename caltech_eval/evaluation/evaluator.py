"""Scoring inside a training loop: gather boxes image by image, then score them as files are."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from caltech_eval.boxes import Convention, Detections, Floats, GroundTruth, Images
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.conventions import CONVENTIONS
from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import SettingValue, evaluate_with, protocol_for, subset_for
from caltech_eval.evaluation.gathered import Gathered
from caltech_eval.formats.common.class_lists import Classes, read_class_list
from caltech_eval.formats.common.format import ImageKey, Reading
from caltech_eval.formats.memory import batches
from caltech_eval.formats.memory.arrays import as_array
from caltech_eval.formats.memory.batches import Batch, ImageId, Record
from caltech_eval.loading.fit import FITS
from caltech_eval.loading.in_memory import attach_detections, describe_truth
from caltech_eval.messages import choose, counted
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result

_WHERE = "The evaluator"


class Evaluator:
    """Gathers a model's boxes batch by batch, and scores them under any protocol.

    It takes lists, NumPy arrays, and tensors on any device. It can be pickled and merged.

    Parameters
    ----------
    protocol : str or Protocol, optional
        It may be left out if `truth` is given.
    subset : str, optional
    truth : GroundTruth, optional
        A loaded ground truth. Without one, give the ground truth to every `update`.
    boxes : {"xyxy", "xywh", "cxcywh"}
        What the four numbers of a box are.
    classes : path, list of str or dict, optional
        The names behind the labels.
    name : str
        The detector's name in the result.
    **settings
        The protocol's settings, as for `evaluate`.

    Examples
    --------
    >>> evaluator = ce.Evaluator("coco", classes=["cat", "dog"])
    >>> evaluator.update(
    ...     {"boxes": [[10, 10, 50, 90]], "scores": [0.9], "labels": [1]},
    ...     {"image_id": 7, "boxes": [[10, 10, 50, 90]], "labels": [1]},
    ... )
    >>> round(evaluator.compute().value("AP50"), 6)
    1.0
    """

    def __init__(
        self,
        protocol: str | Protocol | None = None,
        subset: str | None = None,
        *,
        truth: GroundTruth | None = None,
        boxes: Convention = "xyxy",
        classes: Classes | None = None,
        name: str = "detector",
        **settings: SettingValue,
    ) -> None:
        self.protocol = protocol_for(protocol, truth)
        # A misspelt name should not wait for the end of an epoch.
        self.subset = subset_for(subset, self.protocol, truth)
        self.protocol.refuse_idle(settings, self.protocol.rules.changed(settings))
        self.settings = settings
        self.truth = truth
        self.name = name
        self.boxes: Convention = choose(boxes, CONVENTIONS, "value of boxes=")  # type: ignore[assignment]
        self.classes = None if classes is None else read_class_list(classes)
        self.reset()

    def reset(self) -> None:
        """Forget all the boxes, as at the end of an epoch."""
        self._detections = Gathered()
        self._truth = Gathered()
        self._sizes: dict[ImageId, list[float]] = {}

    def update(self, detections: Batch, truth: Batch | None = None) -> None:
        """Add a batch. An image that is given twice counts once.

        Parameters
        ----------
        detections : dict, or list of dict
            For each image: "boxes", "scores" and perhaps "labels".
        truth : dict, or list of dict, optional
            For each image: "boxes", and perhaps "labels" and flags such as "iscrowd".

        Notes
        -----
        One of the two has the "image_id". With an id for each box, a dictionary holds many images.
        """
        if (truth is None) == (self.truth is None):
            raise InputError(
                "Give the ground truth either to Evaluator(truth=...) or to every update, not both."
            )
        found_entries = batches.entries(detections)
        truth_entries = [{}] * len(found_entries) if truth is None else batches.entries(truth)
        if len(found_entries) != len(truth_entries):
            raise InputError(
                f"This batch has detections for {len(found_entries)} images and ground truth for "
                f"{len(truth_entries)}."
            )
        for found_entry, truth_entry in zip(found_entries, truth_entries, strict=True):
            found = _records(found_entry, truth_entry, batches.DETECTION_KEYS)
            annotated = (
                {} if truth is None else _records(truth_entry, found_entry, batches.TRUTH_KEYS)
            )
            self._add(found, annotated)
            size = truth_entry.get("image_size", found_entry.get("image_size"))
            if size is not None:
                self._sizes |= dict.fromkeys(found | annotated, as_array(size).ravel()[:2].tolist())

    def merge(self, *others: Self) -> Self:
        """Add what other evaluators have gathered, in any order, and give this one back."""
        for other in others:
            if self._arguments() != other._arguments():
                raise InputError("Only evaluators that were made with the same arguments merge.")
            self._add(other._detections.records, other._truth.records)
            self._sizes |= other._sizes
        return self

    def _arguments(self) -> tuple[Any, ...]:
        classes = self.classes and (self.classes.names, self.classes.ids)
        protocol = (self.protocol.name, self.protocol.code_digest(), self.protocol.subsets)
        rules = self.protocol.rules.changed(self.settings).values
        return protocol, rules, self.subset, self.boxes, classes

    def _add(self, found: dict[ImageId, Record], annotated: dict[ImageId, Record]) -> None:
        self._truth.check_truth(annotated)
        self._detections.check_detections(found)
        self._truth.add(annotated)
        self._detections.add(found)

    def compute(self, subset: str | None = None) -> Result:
        """Score all that was gathered, on the evaluator's subset or on the one that is named."""
        given_ids = self._detections.records.keys() | self._truth.records.keys()
        if len(set(map(type, given_ids))) > 1 or (not given_ids and self.truth is None):
            raise InputError("Call update first, with image ids that are all numbers or all names.")
        ids = sorted(given_ids)  # this is the order of ties, whichever process saw which image
        numbers = [image_id for image_id in ids if not isinstance(image_id, str)]
        images = Images.named(list(map(str, ids)), self._image_sizes(ids), numbers or None)
        images_by: ImageKey = "id" if numbers else "name"

        truth = self.truth
        if truth is None:
            truth = GroundTruth(images=images, **self._truth.columns(ids, self.boxes))
            truth = describe_truth(truth, self.classes, _WHERE)
            images_by = "row"
        columns = self._detections.columns(ids, self.boxes)
        columns.setdefault("score", np.zeros(0))
        reading = Reading(
            boxes=Detections(images=images, name=self.name, **columns),
            files=[],
            images_by=images_by,
            classes_by="name or number",
        )
        detections, image_places = attach_detections(reading, truth, _WHERE, self.classes)
        result = evaluate_with(
            truth, detections, self.protocol, subset or self.subset, self.settings
        )

        notes = [
            f"Read with {one.value}: {one.reason}."
            for one in detections.decisions
            if one.reason == FITS
        ]
        unseen = len(truth.images) - len(set(image_places.tolist()) - {NOT_FOUND})
        if unseen:
            notes.append(f"{counted(unseen, 'image')} had no update, and so no detections.")
        return replace(result, notes=(*result.notes, *notes))

    def _image_sizes(self, ids: list[ImageId]) -> Floats | float:
        if not self._sizes:
            return np.nan
        return np.array([self._sizes.get(image, [np.nan, np.nan]) for image in ids])


def _records(
    entry: Mapping[str, Any], partner: Mapping[str, Any], keys: Mapping[str, str]
) -> dict[ImageId, Record]:
    image_id = entry.get("image_id", partner.get("image_id"))
    if image_id is None:
        raise InputError('Each image needs an "image_id": a number or a name.')
    return dict(batches.split(entry, keys, batches.image_ids(image_id)))
