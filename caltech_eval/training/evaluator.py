"""Scoring inside a training loop: gather boxes image by image, then score them as files are."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self, cast

import numpy as np

from caltech_eval.boxes import Convention, Detections, GroundTruth, Images
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.boxes.conventions import CONVENTIONS
from caltech_eval.errors import InputError
from caltech_eval.evaluation.damage import damage
from caltech_eval.evaluation.evaluate import SettingValue, evaluate_with, protocol_for, subset_for
from caltech_eval.evaluation.notes import about_short_curve
from caltech_eval.formats.common.class_lists import Classes, read_class_list
from caltech_eval.formats.common.format import ImageKey, Reading
from caltech_eval.formats.memory import batches
from caltech_eval.formats.memory.entries import Batch, Entry, entries
from caltech_eval.loading.best_reading import FITS
from caltech_eval.loading.in_memory import attach_detections, describe_truth
from caltech_eval.messages import choose, counted
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.selection import Selection
from caltech_eval.training.accumulator import Accumulator, BoxesByImage

_WHERE = "The evaluator"
_USUAL_CUT_OFF = 0.0499  # the frameworks' defaults begin at 0.05, here in half precision
_NOT_IN_KEYS = re.compile(r"[^A-Za-z0-9]+")


class _Loaded(NamedTuple):
    truth: GroundTruth
    detections: Detections
    notes: list[str]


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
    truth_boxes : the same, optional
        For the ground truth, where it differs.
    relative : bool, optional
        Whether boxes are fractions of the image. By default they are if all the numbers are small.
    classes : path, list of str or dict, optional
        The names behind the labels.
    name : str
        The detector's name in the result.
    **settings
        The protocol's settings, `where` and `region`, as for `evaluate`.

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

    cut_off_advice = "lower the model's score threshold"  # an adapter names the setting

    def __init__(
        self,
        protocol: str | Protocol | None = None,
        subset: str | None = None,
        *,
        truth: GroundTruth | None = None,
        boxes: Convention = "xyxy",
        truth_boxes: Convention | None = None,
        relative: bool | None = None,
        classes: Classes | None = None,
        name: str = "detector",
        **settings: SettingValue,
    ) -> None:
        if not isinstance(truth, GroundTruth | None):
            raise InputError("truth= takes what load_ground_truth gives.")
        self.protocol = protocol_for(protocol, truth)
        # A misspelt name should not wait for the end of an epoch.
        self.subset = subset_for(subset, self.protocol, truth)
        _, of_rules = Selection.split_from(settings)
        self.protocol.refuse_idle(of_rules, self.protocol.rules.changed(of_rules))
        self._rules = self.protocol.rules.changed(of_rules)
        self.settings = settings
        self.truth = truth
        self.name = name
        self.boxes = _convention(boxes)
        self.truth_boxes = _convention(truth_boxes or boxes)
        self.relative = relative
        self.classes = None if classes is None else read_class_list(classes)
        self.reset()

    def reset(self) -> None:
        """Forget all the boxes, as at the end of an epoch."""
        self.accumulator = Accumulator()

    def update(self, detections: Batch, truth: Batch | None = None, image_id: Any = None) -> None:
        """Add a batch. An image that is given twice counts once, if it has an id.

        Parameters
        ----------
        detections : dict, supervision.Detections, or a list of them
            For each image: "boxes", "scores" and perhaps "labels".
        truth : the same, optional
            For each image: "boxes", and perhaps "labels" and flags such as "iscrowd".
        image_id : int, str, or a list of them, optional
            For each image, if neither side has the key "image_id".

        Notes
        -----
        With an id for each box, a dictionary holds many images.
        """
        if (truth is None) == (self.truth is None):
            fault = (
                "There is no ground truth" if truth is None else "The ground truth is there twice"
            )
            raise InputError(f"{fault}. Give it either to Evaluator(truth=...) or to every update.")
        prefers_names = self.truth is not None and self.classes is None
        found = entries(detections, self.boxes, False, prefers_names)
        annotated = [{}] * len(found) if truth is None else entries(truth, self.truth_boxes, True)
        ids = [None] * len(found) if image_id is None else batches.image_ids(image_id).tolist()
        for others, what in ((annotated, "ground truth"), (ids, "ids")):
            if len(others) != len(found):
                raise InputError(
                    f"This batch has detections for {len(found)} images and {what} for "
                    f"{len(others)}."
                )
        batch = Accumulator()
        for entry in zip(found, annotated, ids, strict=True):
            batch.merge(self._gather(*entry), from_other_process=False)
        self.accumulator.merge(batch, from_other_process=False)

    def _gather(self, found: Entry, annotated: Entry, image_id: Any) -> Accumulator:
        """Where both sides have ids, each keeps its own."""
        given_ids = (annotated.get("image_id"), found.get("image_id"), image_id)
        known_ids = [one for one in given_ids if one is not None]
        any_id = known_ids[0] if known_ids else 0
        accumulator = Accumulator(without_ids=0 if known_ids else 1)
        accumulator.detections = BoxesByImage(
            batches.records(found, batches.DETECTION_KEYS, any_id)
        )
        if self.truth is None:
            accumulator.truth = BoxesByImage(batches.records(annotated, batches.TRUTH_KEYS, any_id))
        if size := batches.image_size(annotated) or batches.image_size(found):
            accumulator.sizes = dict.fromkeys(accumulator.ids, size)
        return accumulator

    def merge(self, *others: Self) -> Self:
        """Add what other evaluators have gathered, in any order, and give this one back."""
        for other in others:
            if self._arguments() != other._arguments():
                raise InputError("Only evaluators that were made with the same arguments merge.")
            if self.truth is not None and other.accumulator.without_ids:
                raise InputError('To merge detections alone, give each image its "image_id".')
            self.accumulator.merge(other.accumulator)
        return self

    def _arguments(self) -> tuple[Any, ...]:
        classes = self.classes and (self.classes.names, self.classes.ids)
        protocol = (self.protocol.name, self.protocol.code_digest(), self.protocol.subsets)
        rules = self._rules.values
        return protocol, rules, self.subset, self.boxes, self.truth_boxes, self.relative, classes

    def compute(self, subset: str | None = None) -> Result:
        """Score all that was gathered, on the evaluator's subset or on the one that is named."""
        return self._score(self._load(), subset)

    def compute_flat(self, subsets: str | Sequence[str] | None = None) -> dict[str, float]:
        """Every score of each subset, as fractions, under keys such as "Occ_heavy_MR2" or "AP50".

        The keys have only letters, digits and underscores, which every logger accepts. The first
        is the headline. A log has no place for notes, so those that matter become warnings.
        """
        loaded = self._load()
        names = [subsets] if isinstance(subsets, str) else subsets or [self.subset]
        results = [self._score(loaded, name) for name in names]
        loaded.notes.extend(finding.message for finding in damage(results[0]))
        short = about_short_curve(results[0])
        if short and results[0].detections.score.min() >= _USUAL_CUT_OFF:
            loaded.notes.append(f"{short}: {self.cut_off_advice}.")
        for note in loaded.notes:
            warnings.warn(note, stacklevel=2)
        return {key: value for result in results for key, value in _flat(result).items()}

    def _score(self, loaded: _Loaded, subset: str | None) -> Result:
        truth, detections, notes = loaded
        subset = subset or self.subset
        result = evaluate_with(truth, detections, self.protocol, subset, self.settings)
        return replace(result, notes=(*result.notes, *notes))

    def _load(self) -> _Loaded:
        accumulator = self.accumulator
        if not accumulator.ids and self.truth is None:
            raise InputError("There is nothing to score. Call update first.")
        if len(set(map(type, accumulator.ids))) > 1:
            raise InputError("Some image ids are numbers and some are text. Make them all alike.")
        ids = sorted(
            accumulator.ids
        )  # this is the order of ties, whichever process saw which image
        numbers = [image_id for image_id in ids if not isinstance(image_id, str)]
        sizes: object = np.nan
        if accumulator.sizes:
            sizes = [accumulator.sizes.get(image, [np.nan, np.nan]) for image in ids]
        images = Images.named(list(map(str, ids)), sizes, numbers or None)
        images_by: ImageKey = "id" if numbers else "name"

        notes = []
        truth = self.truth
        if truth is None:
            truth = GroundTruth(images=images, **accumulator.truth.columns(ids, self.truth_boxes))
            truth = describe_truth(truth, self.classes, self.relative, "The ground truth")
            images_by = "row"
        elif accumulator.without_ids:
            _check_count(len(ids), len(truth.images))
            notes.append("The images have no ids, so they were taken in the ground truth's order.")
            images_by = "row"
        columns = accumulator.detections.columns(ids, self.boxes)
        columns.setdefault("score", np.zeros(0))
        found = Detections(images=images, name=self.name, **columns)
        has_one_class = self.classes is None and len(truth.classes) == 1
        if has_one_class and found.classes == ("0",):
            found = found.as_one_class(NO_CLASS)  # a model with one class calls it 0
            if self.truth is None and truth.classes[0] not in (NO_CLASS, "0"):
                notes.append(f"The label 0 was taken for the only class, {truth.classes[0]}.")
        reading = Reading(
            boxes=found,
            files=[],
            images_by=images_by,
            classes_by="name or number",
            units_are_open=True,
        )
        found, places = attach_detections(reading, truth, _WHERE, self.classes, self.relative)

        fitted = [one for one in found.decisions if one.reason == FITS]
        notes += [f"Read with {one.value}: {one.reason}." for one in fitted]
        if accumulator.reruns:
            images_twice = counted(len(accumulator.reruns), "image")
            notes.append(f"{images_twice} came twice with nearly equal boxes. One copy counts.")
        if unseen := len(truth.images) - len(set(places.tolist()) - {NOT_FOUND}):
            notes.append(f"{counted(unseen, 'image')} had no update, and so no detections.")
        return _Loaded(truth, found, notes)


def _convention(name: str) -> Convention:
    return cast(Convention, choose(name, CONVENTIONS, "convention of boxes"))


def _check_count(given: int, annotated: int) -> None:
    if given != annotated:
        raise InputError(
            f"{counted(given, 'image')} came without an id, and the ground truth has "
            f'{annotated:,}. Give each image its "image_id", or give them all in order.'
        )


def _flat(result: Result) -> Mapping[str, float]:
    words = _NOT_IN_KEYS.split(result.subset) if result.definition.has_subsets else []
    prefix = "".join(f"{word}_" for word in words if word)
    return {
        prefix + _NOT_IN_KEYS.sub("", metric.heading): result.value(metric.key)
        for metric in result.definition.metrics
    }
