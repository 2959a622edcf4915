"""What the adapters share: an `Evaluator` from plain values, as a config file can hold them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from caltech_eval.boxes import Array, GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.formats.memory.tensors import whole_numbers
from caltech_eval.loading.truth import load_ground_truth
from caltech_eval.messages import listed
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.training.accumulator import Accumulator
from caltech_eval.training.evaluator import Evaluator

MatchImages = Literal["name", "id"]
Subsets = str | Sequence[str] | None


class Scorer:
    def __init__(
        self,
        truth: Any,
        protocol: str | Protocol | None,
        subsets: Subsets,
        reading: Mapping[str, Any] | None,
        per_class: bool = False,
        **keywords: Any,
    ) -> None:
        self.per_class = per_class
        if truth is not None and not isinstance(truth, GroundTruth):
            truth = load_ground_truth(truth, **(reading or {}))
        elif reading:
            raise InputError("reading= has no effect, since there is no ground truth to read.")
        self.evaluator = Evaluator(protocol, truth=truth, **keywords)
        names = [subsets] if isinstance(subsets, str) else subsets or []
        self.evaluator.protocol.refuse_mixed_names(names)
        self.subsets = list(map(self.evaluator.protocol.subset, names))  # a typo stops it now

    def gather(self, detections: Any, truth: Any = None, images_before: int = 0) -> Accumulator:
        """One batch, off its device and ready to be sent. The count places images without ids."""
        return self.evaluator._gather(detections, truth, None, images_before)

    def scores(self, batches: Iterable[Accumulator]) -> dict[str, float]:
        self.evaluator.reset()
        for batch in batches:
            self.evaluator.accumulator.merge(batch)
        return self.evaluator.compute_flat(self.subsets, self.per_class)

    @property
    def has_voc_truth(self) -> bool:
        """The frameworks' own readers of such files move the boxes by a pixel."""
        return self.evaluator.truth is not None and self.evaluator.truth.format == "voc"


def label_names(labels: Any, classes: Sequence[str]) -> Array:
    """Names leave no doubt which of the ground truth's classes a model's number means."""
    numbers = whole_numbers(labels, "Labels")
    if len(numbers) and not 0 <= numbers.min() <= numbers.max() < len(classes):
        raise InputError(
            f"The model has the labels {numbers.min()} to {numbers.max()}, and the classes "
            f"{listed(classes) or 'are unknown'}. Give classes= the model's whole list."
        )
    return np.array(classes, dtype=object)[numbers]
