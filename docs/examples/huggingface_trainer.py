"""A Hugging Face Trainer for DETR and its relatives that logs a benchmark's scores.

Trainer's own gathering cuts the labels of a short last batch, and fails where two processes have
different numbers of boxes. So this keeps the boxes itself, and gathers them at the end.
"""

from types import SimpleNamespace

import torch
from accelerate.utils import gather_object
from transformers import Trainer


class ScoringTrainer(Trainer):
    def __init__(self, *arguments, evaluator, subsets=None, **keywords):
        """Give the image processor as `processing_class`, and an evaluator with a ground truth."""
        super().__init__(*arguments, **keywords)
        self.evaluator = evaluator
        self.subsets = subsets

    def prediction_step(self, model, inputs, prediction_loss_only, ignore_keys=None):
        loss, outputs, _ = super().prediction_step(model, inputs, False, ignore_keys)
        _, logits, pred_boxes, *_ = outputs
        found = self.processing_class.post_process_object_detection(
            SimpleNamespace(logits=logits, pred_boxes=pred_boxes),
            threshold=0,  # the default of 0.5 would cut the curve short
            target_sizes=torch.stack([labels["orig_size"] for labels in inputs["labels"]]),
        )
        names = self.model.config.id2label
        for boxes, labels in zip(found, inputs["labels"], strict=True):
            entry = {key: value.cpu() for key, value in boxes.items()}
            entry["labels"] = [names[label] for label in entry["labels"].tolist()]
            # Earlier images come again to fill the last batch. The first copy counts.
            self.found.setdefault(labels["image_id"].item(), entry)
        return loss, None, None

    def evaluation_loop(self, *arguments, metric_key_prefix="eval", **keywords):
        self.found = {}
        output = super().evaluation_loop(
            *arguments, metric_key_prefix=metric_key_prefix, **keywords
        )
        of_image = dict(reversed(gather_object(list(self.found.items()))))
        self.evaluator.reset()
        self.evaluator.update(list(of_image.values()), image_id=list(of_image))
        for key, value in self.evaluator.compute_flat(self.subsets).items():
            output.metrics[f"{metric_key_prefix}_{key}"] = value
        return output
