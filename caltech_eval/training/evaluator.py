"""Scoring inside a training loop: gather boxes image by image, then score them as files are.

A mistake in the wiring raises, as early as it shows. A bad model never does.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self, cast

from caltech_eval.analysis.likely_causes import with_likely_causes
from caltech_eval.boxes import Convention, GroundTruth
from caltech_eval.boxes.conventions import CONVENTIONS
from caltech_eval.errors import InputError
from caltech_eval.evaluation.damage import damage
from caltech_eval.evaluation.evaluate import evaluate_with, protocol_for, sliced, subset_for
from caltech_eval.evaluation.notes import about_ignored, about_short_curve
from caltech_eval.evaluation.slices import By
from caltech_eval.formats.common.class_lists import Classes, read_class_list
from caltech_eval.formats.memory.entries import Batch
from caltech_eval.loading.options import Options
from caltech_eval.messages import choose
from caltech_eval.scoring.people import PeopleRules
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result, Slices
from caltech_eval.scoring.selection import Selection
from caltech_eval.training.accumulator import Accumulator
from caltech_eval.training.first_batches import FirstBatches
from caltech_eval.training.gathering import gather, pairs_of
from caltech_eval.training.loading import Loaded, Loader, with_person_class
from caltech_eval.training.log import flat_scores, warn_once
from caltech_eval.training.wiring import refuse_other_names

_USUAL_CUT_OFF = 0.0499  # the frameworks' defaults begin at 0.05, here in half precision
_FOR_LOADED_TRUTH = ("frame_base", "match_images", "unannotated")
_READING_OPTIONS = ("scale", "offset", "match_classes", *_FOR_LOADED_TRUTH)


class Evaluator:
    """Gathers a model's boxes batch by batch, and scores them under any protocol.

    It takes lists, NumPy arrays, and tensors on any device. It can be pickled and merged.

    Parameters
    ----------
    protocol : str or Protocol, optional
        It may be left out if `truth` is given.
    subset : str, optional
    truth : GroundTruth, optional
        A loaded ground truth. Without one, the targets of every `update` are the ground truth.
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
    by : str or list of str, optional
        Attributes to slice by, as for `evaluate`. The targets' further keys are attributes.
    **keywords
        The protocol's settings, `where` and `region`, as for `evaluate`. And `scale`, `offset`,
        `frame_base`, `match_images`, `match_classes` and `unannotated`, as for `load_detections`.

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
        by: By = (),
        **keywords: Any,
    ) -> None:
        if not isinstance(truth, GroundTruth | None):
            raise InputError("truth= takes what load_ground_truth gives.")
        reading = {key: keywords.pop(key) for key in _READING_OPTIONS if key in keywords}
        options = Options(relative=relative, **reading)
        if truth is None:
            for key in options.given().keys() & _FOR_LOADED_TRUTH:
                raise InputError(f"{key}= has no effect without truth=. Leave it out.")
        elif options.unannotated:
            truth = replace(truth, images=replace(truth.images, unannotated=options.unannotated))
        self.protocol = protocol_for(protocol, truth)
        # A misspelt name should not wait for the end of an epoch.
        self.subset = subset_for(subset, self.protocol, truth)
        self._selection, of_rules = Selection.split_from(keywords)
        self._rules = self.protocol.rules.changed(of_rules)
        self.protocol.refuse_idle(of_rules, self._rules)
        self.settings = keywords
        self.by = by
        self.truth = truth
        listing = None if classes is None else read_class_list(classes)
        conventions = _convention(boxes), _convention(truth_boxes or boxes)
        self._loader = Loader(truth, *conventions, listing, options, name)
        self._first_batches = None
        if truth is not None:
            self._first_batches = FirstBatches(self._loader, truth, self._is_for_people)
        self._warned: set[str] = set()
        self.reset()

    def reset(self) -> None:
        """Forget all the boxes, as at the end of an epoch."""
        self.accumulator = Accumulator()

    def update(self, detections: Batch, truth: Batch | None = None, image_id: Any = None) -> None:
        """Add a batch. An image that is given twice counts once, if it has an id.

        Parameters
        ----------
        detections : dict, or a list of them
            For each image: "boxes", "scores" and perhaps "labels". Or rows of a box, a score and
            a class, or what supervision, Ultralytics or Hugging Face's pipeline gives.
        truth : the same, optional
            For each image: "boxes", and perhaps "labels" and flags such as "iscrowd". Beside a
            loaded ground truth, they give the ids, and are checked against it.
        image_id : int, str, or a list of them, optional
            For each image, if neither side has the key "image_id".

        Notes
        -----
        With an id for each box, a dictionary holds many images.
        """
        batch = self._gather(detections, truth, image_id, self.accumulator.without_ids)
        self.accumulator.merge(batch, from_other_process=False)

    def _gather(
        self, detections: Batch, truth: Batch | None, image_id: Any, images_before: int
    ) -> Accumulator:
        """One batch, checked and off its device."""
        if truth is None and self.truth is None:
            raise InputError(
                "There is no ground truth. Give it to Evaluator(truth=...), or to every update."
            )
        pairs = pairs_of(detections, truth, image_id, self._loader)
        batch = gather(pairs, self._loader)
        if self._loader.classes:
            refuse_other_names(batch.name_of_label, self._loader.classes)
        if self._first_batches:
            self._first_batches.check(pairs, batch, images_before)
        return batch

    @property
    def _is_for_people(self) -> bool:
        return isinstance(self._rules, PeopleRules)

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
        loader = self._loader
        classes = loader.classes and (loader.classes.names, loader.classes.ids)
        reading = (loader.boxes, loader.truth_boxes, loader.options, classes)
        protocol = (self.protocol.name, self.protocol.code_digest(), self.protocol.subsets)
        return protocol, self._rules.values, self.subset, self._selection, reading

    def compute(self, subset: str | None = None) -> Result:
        """Score all that was gathered, on the evaluator's subset or on the one that is named."""
        loaded = self._load()
        return self._with_findings(self._score(loaded, subset), loaded)

    def compute_flat(
        self, subsets: str | Sequence[str] | None = None, per_class: bool = False
    ) -> dict[str, float]:
        """Every score of each subset, as fractions, under keys such as "Occ_heavy_MR2" or "AP50".

        The keys have only letters, digits and underscores, which every logger accepts. The first
        is the headline. Slices have keys such as "camera_gate_AP", and `per_class` adds such as
        "AP_cat". A log has no place for notes, so each becomes a warning, once.
        """
        loaded = self._load()
        names = [subsets] if isinstance(subsets, str) else subsets or [self.subset]
        self.protocol.refuse_mixed_names(names)
        results = [self._score(loaded, name) for name in dict.fromkeys(names)]
        first = self._with_findings(results[0], loaded)
        routine = about_ignored(first)
        warn_once([note for note in first.notes if note not in routine], self._warned)
        return flat_scores(results, per_class)

    def _load(self) -> Loaded:
        if self._first_batches:
            self._first_batches.targets.refuse_if_at_odds()
        loaded = self._loader.load(self.accumulator)
        if len(loaded.detections) and len(loaded.truth):
            self._loader = replace(self._loader, has_read_boxes=True)
        if self._is_for_people:
            return loaded._replace(detections=with_person_class(loaded.detections, loaded.truth))
        return loaded

    def _score(self, loaded: Loaded, subset: str | None) -> Result:
        inputs = loaded.truth, loaded.detections
        result = evaluate_with(*inputs, self.protocol, subset or self.subset, self.settings)
        return replace(result, slices=Slices(sliced(result, *inputs, self.settings, self.by)))

    def _with_findings(self, result: Result, loaded: Loaded) -> Result:
        with suppress(InputError):  # a guess at a cause must not end the training
            result = with_likely_causes(result, loaded.truth, loaded.detections, self.settings)
        notes = [finding.message for finding in damage(result)]
        short = about_short_curve(result)
        if short and result.detections.score.min() >= _USUAL_CUT_OFF:
            notes.append(f"{short}: {self.cut_off_advice}.")
        return replace(result, notes=(*result.notes, *notes, *loaded.notes))


def _convention(name: str) -> Convention:
    return cast(Convention, choose(name, CONVENTIONS, "convention of boxes"))
