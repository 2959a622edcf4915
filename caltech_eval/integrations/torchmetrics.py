"""A metric for torchmetrics and Lightning, with the inputs of MeanAveragePrecision."""

import pickle
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from torchmetrics import Metric

from caltech_eval.boxes import Convention
from caltech_eval.errors import InputError
from caltech_eval.integrations.common import Scorer, Subsets

_BASE_KEYWORDS = (
    "compute_on_cpu",
    "compute_with_cache",
    "dist_sync_fn",
    "dist_sync_on_step",
    "distributed_available_fn",
    "process_group",
    "sync_on_compute",
)


class CaltechEvalMetric(Metric):  # type: ignore[misc]
    """Any protocol's scores, as a dictionary of tensors under keys such as Reasonable_MR2.

    Parameters
    ----------
    protocol : str, optional
    subsets : list of str, optional
    truth : path or GroundTruth, optional
        The benchmark's own annotations. The targets then give the ids, and are checked against it.
    reading : dict, optional
        Keywords for `load_ground_truth`.
    box_format : {"xyxy", "xywh", "cxcywh"}
    iou_type : {"bbox"}
    class_metrics : bool
        Add the leading score of each class, under keys such as AP_cat.
    **keywords
        Those of `Evaluator`, such as `classes` and settings, and those of `Metric`.
    """

    is_differentiable = False
    higher_is_better = None  # miss rates and precisions come in one dictionary
    full_state_update = False
    batches: list[torch.Tensor]

    def __init__(
        self,
        protocol: str | None = None,
        subsets: Subsets = None,
        *,
        truth: Any = None,
        reading: Mapping[str, Any] | None = None,
        box_format: Convention = "xyxy",
        iou_type: str = "bbox",
        class_metrics: bool = False,
        **keywords: Any,
    ) -> None:
        if iou_type not in ("bbox", ("bbox",), ["bbox"]):
            raise InputError('Only boxes are scored, so iou_type must be "bbox".')
        super().__init__(**{key: keywords.pop(key) for key in _BASE_KEYWORDS if key in keywords})
        self.scorer = Scorer(
            truth, protocol, subsets, reading, class_metrics, boxes=box_format, **keywords
        )
        # A state may hold only tensors, so each batch is kept as the bytes of its pickle.
        self.add_state("batches", [], dist_reduce_fx=None)
        self._images_without_ids = 0

    def update(self, preds: Any, target: Any = None) -> None:
        if not self.batches:  # a new epoch
            self._images_without_ids = 0
        batch = self.scorer.gather(preds, target, self._images_without_ids)
        self._images_without_ids += batch.without_ids
        packed = bytearray(pickle.dumps(batch))
        self.batches.append(torch.frombuffer(packed, dtype=torch.uint8))

    def compute(self) -> dict[str, torch.Tensor]:
        batches = [pickle.loads(batch.cpu().numpy().tobytes()) for batch in self.batches]
        is_shared_out = self._is_synced and torch.distributed.get_world_size() > 1
        if is_shared_out and any(batch.without_ids for batch in batches):
            if self.scorer.evaluator.truth is not None:
                raise InputError('Across processes, each image needs its "image_id".')
            warnings.warn(
                'Without "image_id", the images that a sampler repeats count twice.', stacklevel=2
            )
        scores = self.scorer.scores(batches)
        dtype = torch.float32 if self.device.type == "mps" else torch.float64  # it has no doubles
        return {
            key: torch.tensor(value, dtype=dtype, device=self.device)
            for key, value in scores.items()
        }

    def _sync_dist(self, dist_sync_fn: Any = None, process_group: Any = None) -> None:
        """The default needs equally many batches on all ranks."""
        group = process_group or self.process_group
        of_ranks: list[Any] = [None] * torch.distributed.get_world_size(group)
        torch.distributed.all_gather_object(of_ranks, [one.cpu() for one in self.batches], group)
        self.batches = [batch for own in of_ranks for batch in own]
