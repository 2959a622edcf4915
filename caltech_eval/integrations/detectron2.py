"""An evaluator for detectron2."""

from collections.abc import Mapping, Sequence
from typing import Any

from detectron2.data import MetadataCatalog
from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from caltech_eval.errors import InputError
from caltech_eval.formats.memory.tensors import as_array
from caltech_eval.integrations.common import MatchImages, Scorer, Subsets, label_names
from caltech_eval.messages import choose
from caltech_eval.training.accumulator import Accumulator

_TASK = "caltech_eval"
_TAKEN_FROM_VOC = (1, 1, 0, 0)  # by detectron2's loader, from x1, y1, x2 and y2
_IMAGE_KEYS = {"name": "file_name", "id": "image_id"}


class CaltechEvalEvaluator(DatasetEvaluator):  # type: ignore[misc]
    """Any protocol's scores, under keys such as caltech_eval/Reasonable_MR2.

    Parameters
    ----------
    dataset_name : str
        The registered data set. Its `thing_classes` name the model's labels.
    truth : path or GroundTruth, optional
        The benchmark's own annotations. By default, the data set's `json_file`.
    protocol : str, optional
    subsets : list of str, optional
    reading : dict, optional
        Keywords for `load_ground_truth`.
    match_images : {"name", "id"}
        Whether `file_name` or `image_id` says which image of the ground truth an input is.
    **settings
        The protocol's settings.
    """

    def __init__(
        self,
        dataset_name: str,
        truth: Any = None,
        protocol: str | None = None,
        subsets: Subsets = None,
        *,
        reading: Mapping[str, Any] | None = None,
        match_images: MatchImages = "name",
        **settings: Any,
    ) -> None:
        self.metadata = MetadataCatalog.get(dataset_name)
        if truth is None:
            truth = self.metadata.get("json_file")
        if truth is None:
            raise InputError(f"{dataset_name} has no json_file. Give truth= its annotations.")
        self.scorer = Scorer(truth, protocol, subsets, reading, **settings)
        self.scorer.evaluator.cut_off_advice = (
            "lower the model's SCORE_THRESH_TEST to 0.001, and raise TEST.DETECTIONS_PER_IMAGE"
        )
        self.image_key = _IMAGE_KEYS[choose(match_images, _IMAGE_KEYS, "value of match_images")]
        self.reset()

    @property
    def _is_from_xml(self) -> bool:
        """register_pascal_voc gives a data set its year."""
        return self.metadata.get("year") is not None

    def reset(self) -> None:
        self.accumulator = Accumulator()

    def process(
        self, inputs: Sequence[Mapping[str, Any]], outputs: Sequence[Mapping[str, Any]]
    ) -> None:
        classes = self.metadata.get("thing_classes")  # only loading the data set fills it in
        for image, output in zip(inputs, outputs, strict=True):
            if "instances" not in output:
                raise InputError("The model gives no instances. Proposals cannot be scored.")
            instances = output["instances"]
            labels = instances.pred_classes
            boxes = as_array(instances.pred_boxes.tensor)
            if self.scorer.has_voc_truth and self._is_from_xml:
                boxes = boxes + _TAKEN_FROM_VOC
            entry = {
                "image_id": image[self.image_key],
                "image_size": instances.image_size[::-1],
                "boxes": boxes,
                "scores": instances.scores,
                "labels": label_names(labels, classes) if classes else labels,
            }
            self.accumulator.merge(self.scorer.gather(entry), from_other_process=False)

    def evaluate(self) -> dict[str, dict[str, float]]:
        of_ranks = comm.gather(self.accumulator, dst=0)
        return {_TASK: self.scorer.scores(of_ranks)} if comm.is_main_process() else {}
