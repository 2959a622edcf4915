"""A metric for mmengine and mmdetection 3. Importing this module registers it."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from mmengine.evaluator import BaseMetric
from mmengine.registry import METRICS

from caltech_eval.errors import InputError
from caltech_eval.formats.coco.annotations import category_names
from caltech_eval.formats.memory.tensors import as_array
from caltech_eval.integrations.common import MatchImages, Scorer, Subsets, label_names
from caltech_eval.messages import choose, listed
from caltech_eval.training.accumulator import Accumulator

_IMAGE_KEYS = {"name": "img_path", "id": "img_id"}


class CaltechEvalMetric(BaseMetric):  # type: ignore[misc]
    """Any protocol's scores, under keys such as caltech_eval/Reasonable_MR2.

    Parameters
    ----------
    truth : path or GroundTruth
        The benchmark's own annotations.
    protocol : str, optional
    subsets : list of str, optional
    reading : dict, optional
        Keywords for `load_ground_truth`.
    classes : list of str, optional
        The name of each of the model's labels. One class needs none.
    ann_file : path, optional
        Instead, the JSON of the CocoDataset, if that is not `truth`. It orders the labels.
    match_images : {"name", "id"}
        Whether `img_path` or `img_id` says which image of the ground truth a sample is.
    collect_device, prefix, collect_dir
        As for `BaseMetric`.
    **settings
        The protocol's settings.
    """

    default_prefix = "caltech_eval"

    def __init__(
        self,
        truth: Any,
        protocol: str | None = None,
        subsets: Subsets = None,
        *,
        reading: Mapping[str, Any] | None = None,
        classes: Sequence[str] | None = None,
        ann_file: str | None = None,
        match_images: MatchImages = "name",
        collect_device: str = "cpu",
        prefix: str | None = None,
        collect_dir: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(collect_device=collect_device, prefix=prefix, collect_dir=collect_dir)
        self.scorer = Scorer(truth, protocol, subsets, reading, **settings)
        self.scorer.evaluator.cut_off_advice = (
            "lower score_thr in the model's test_cfg to 0.001, and raise max_per_img"
        )
        self.image_key = _IMAGE_KEYS[choose(match_images, _IMAGE_KEYS, "value of match_images")]
        self.classes = classes
        is_json = isinstance(truth, str | os.PathLike) and os.fspath(truth).lower().endswith(
            ".json"
        )
        self.ann_file = ann_file or (truth if is_json else None)

    def process(self, data_batch: Any, data_samples: Sequence[Mapping[str, Any]]) -> None:
        # mmdetection's XMLDataset, unlike a CocoDataset of converted files, has names for ids.
        has_named_ids = any(isinstance(sample.get("img_id"), str) for sample in data_samples)
        is_from_xml = self.scorer.has_voc_truth and has_named_ids
        if self.classes is None:
            self.classes = self._classes_of_dataset(is_from_xml)
        for sample in data_samples:
            if sample.get(self.image_key) is None:
                raise InputError(f"A sample has no {self.image_key}. Add it to meta_keys.")
            instances = sample["pred_instances"]
            boxes = as_array(instances["bboxes"])  # they are in the original image's pixels already
            if is_from_xml:  # that loader takes 1 from every corner
                boxes = boxes + 1
            entry = {
                "image_id": sample[self.image_key],
                "boxes": boxes,
                "scores": instances["scores"],
                "labels": instances["labels"],
                "orig_size": sample.get("ori_shape"),
            }
            if self.classes:
                entry["labels"] = label_names(entry["labels"], self.classes)
            # Exactly one item for each image: mmengine removes its padding by counting them.
            self.results.append(self.scorer.gather(entry))

    def compute_metrics(self, results: list[Accumulator]) -> dict[str, float]:
        return self.scorer.scores(results)

    def _classes_of_dataset(self, is_from_xml: bool) -> list[str]:
        """CocoDataset numbers its classes in the order of its JSON, and not of the config."""
        names = (self.dataset_meta or {}).get("classes") or []
        names = [names] if isinstance(names, str) else list(names)
        if len(names) < 2 or is_from_xml:
            return names
        in_file = category_names(self.ann_file) if self.ann_file else []
        ordered = [name for name in in_file if name in names]
        if sorted(ordered) != sorted(names):
            raise InputError(
                f"The order of the labels {listed(names)} depends on the kind of data set. "
                "Give the metric ann_file= the JSON of your CocoDataset, or classes= in that order."
            )
        return ordered


METRICS.register_module(module=CaltechEvalMetric)
