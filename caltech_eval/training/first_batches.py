"""The first batches, tried against a loaded ground truth, so that a mistake shows early."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from caltech_eval.boxes import GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.formats.memory import batches
from caltech_eval.loading.in_memory import refuse_unknown_order
from caltech_eval.training.gathering import Pair, gather
from caltech_eval.training.loading import WHERE, Loader
from caltech_eval.training.wiring import TargetCheck

_IMAGES_TRIED = 16  # of a batch


@dataclass
class FirstBatches:
    loader: Loader
    truth: GroundTruth
    is_for_people: bool
    is_first: bool = True
    targets: TargetCheck = field(default_factory=TargetCheck)

    def check(self, pairs: Sequence[Pair]) -> None:
        """The first batch's ids and labels, and the first targets."""
        if not pairs:
            return
        pairs = pairs[:_IMAGES_TRIED]
        lacks_ids = pairs[0].image_id is None
        is_first = self.is_first
        if is_first and lacks_ids:
            refuse_unknown_order(self.truth, self.loader.options, WHERE)
        # Where images were chosen, a whole batch may rightly be of others.
        if self.truth.images.is_chosen or self.truth.images.unannotated:
            return
        if is_first:
            self._check_detections(pairs)
            self.is_first = False
        if not self.targets.is_done and (is_first or not lacks_ids):
            self._check_targets(pairs)

    def _check_detections(self, pairs: Sequence[Pair]) -> None:
        shortened = [Pair(batches.first_boxes(pair.found), {}, pair.image_id) for pair in pairs]
        gathered = gather(shortened, self.loader)
        found, _, _ = self.loader.attach(gathered, self.truth, self.loader.boxes, is_partial=True)
        is_for_people = self.is_for_people or self.truth.people_labels is not None
        needs_classes = len(self.truth.used_classes) > 1 and not is_for_people
        if found.unjoined_classes and needs_classes:
            raise InputError(found.unjoined_classes)

    def _check_targets(self, pairs: Sequence[Pair]) -> None:
        if not any("boxes" in pair.target for pair in pairs):
            return
        gathered = gather(map(_target_as_detections, pairs), self.loader)
        convention = self.loader.truth_boxes
        placed, _, _ = self.loader.attach(gathered, self.truth, convention, is_partial=True)
        self.targets.add(placed, self.truth)


def _target_as_detections(pair: Pair) -> Pair:
    """So that it is read as the detections are."""
    known = {key: pair.target[key] for key in pair.target.keys() & batches.DETECTION_KEYS}
    known["scores"] = np.ones(len(pair.target.get("boxes", ())))
    return pair._replace(found=known)
