"""The first batches, tried against a loaded ground truth, so that a mistake shows early."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.errors import InputError
from caltech_eval.formats.memory import batches
from caltech_eval.formats.memory.entries import Entry
from caltech_eval.formats.memory.tensors import as_boxes
from caltech_eval.loading.in_memory import OpenNumberingError, refuse_unknown_order
from caltech_eval.loading.unscored import passes_over
from caltech_eval.training.accumulator import Accumulator
from caltech_eval.training.gathering import EntryPair, gather
from caltech_eval.training.loading import WHERE, Loader
from caltech_eval.training.wiring import TargetCheck

_IMAGES_TRIED = 16  # of a batch
_BATCHES_TRIED = 100  # if their targets settle nothing, the loop is not slowed any longer


@dataclass
class FirstBatches:
    loader: Loader
    truth: GroundTruth
    is_for_people: bool
    is_first: bool = True
    batches_tried: int = 0
    model_gives_names: bool = False
    targets: TargetCheck = field(default_factory=TargetCheck)

    def check(self, pairs: Sequence[EntryPair], batch: Accumulator, images_before: int) -> None:
        """The first batch's ids and labels, and the first targets.

        Images without ids are those after the first `images_before` of the ground truth.
        """
        pairs = pairs[:_IMAGES_TRIED]
        if self.is_first and pairs:
            if batch.without_ids:
                refuse_unknown_order(self.truth, self.loader.options, WHERE)
            self._check_detections(pairs)
            self.is_first = False
        if self.targets.is_done or self.batches_tried >= _BATCHES_TRIED:
            return
        self.model_gives_names |= batch.detections.has_names
        if any(_box_count(pair.target) for pair in pairs):
            self._check_targets(pairs, images_before)
            self.batches_tried += 1

    def _check_detections(self, pairs: Sequence[EntryPair]) -> None:
        shortened = [
            EntryPair(batches.first_boxes(pair.found), {}, pair.image_id) for pair in pairs
        ]
        found = self._placed(gather(shortened, self.loader), self.loader)
        is_for_people = self.is_for_people or self.truth.people_labels is not None
        needs_classes = len(self.truth.used_classes) > 1 and not is_for_people
        if found is not None and found.unjoined_classes and needs_classes:
            raise InputError(found.unjoined_classes)

    def _check_targets(self, pairs: Sequence[EntryPair], images_before: int) -> None:
        gathered = Accumulator()
        if pairs[0].image_id is None:
            gathered.without_ids = images_before
        gathered.merge(gather(map(_target_as_detections, pairs), self.loader))
        readings = [self._placed(gathered, loader) for loader in self._target_loaders()]
        placed = [one for one in readings if one is not None]
        if self.model_gives_names and not gathered.detections.has_names:
            # The loop has named the model's labels, so the targets' numbers say nothing of them.
            placed = [one.as_one_class(NO_CLASS) for one in placed]
        if placed:
            self.targets.add(placed, self.truth.for_images_of(placed[0]))

    def _target_loaders(self) -> list[Loader]:
        """Targets are in the model's units, or in the ground truth's own."""
        as_model = replace(self.loader, boxes=self.loader.truth_boxes)
        options = self.loader.options
        if not (options.scale or options.offset or options.relative):
            return [as_model]
        own_units = replace(options, scale=None, offset=None, relative=self.truth.relative)
        return [as_model, replace(as_model, options=own_units)]

    def _placed(self, gathered: Accumulator, loader: Loader) -> Detections | None:
        """The boxes on the ground truth's images, unless one batch is too little to place them."""
        try:
            found, _, _ = loader.attach(gathered, self.truth)
        except OpenNumberingError:
            return None
        except InputError:
            if passes_over(self.truth.images):  # a whole batch may rightly be of other images
                return None
            raise
        return found


def _box_count(target: Entry) -> int:
    return len(as_boxes(target.get("boxes"), "A target"))


def _target_as_detections(pair: EntryPair) -> EntryPair:
    """So that it is read as the detections are."""
    known = {key: pair.target[key] for key in pair.target.keys() & batches.DETECTION_KEYS}
    known["scores"] = np.ones(_box_count(pair.target))
    return pair._replace(found=known)
