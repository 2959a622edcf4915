"""A Hugging Face Trainer for DETR and its relatives that logs a benchmark's scores.

Trainer's own gathering cuts the labels of a short last batch, and fails where two processes have
different numbers of boxes. So this keeps the boxes itself, and gathers them at the end.
"""

from types import SimpleNamespace

import torch
from accelerate.utils import gather_object
from transformers import Trainer
from transformers.image_transforms import center_to_corners_format


def canvas_sizes(inputs):
    """The height and width that each image's boxes are fractions of, in its original pixels.

    With `pad_size`, that is the padded canvas. The mask tells how much of it the image fills.
    """
    original = torch.stack([labels["orig_size"] for labels in inputs["labels"]]).cpu()
    if "pixel_mask" not in inputs:
        return original
    canvas = torch.stack([labels["size"] for labels in inputs["labels"]]).cpu()
    mask = inputs["pixel_mask"].cpu()
    filled = torch.stack([mask[:, :, 0].sum(1), mask[:, 0, :].sum(1)], dim=1)
    return original * canvas / filled


class ScoringTrainer(Trainer):
    def __init__(self, *arguments, evaluator, subsets=None, **keywords):
        """Give the image processor as `processing_class`, and an evaluator with a ground truth."""
        super().__init__(*arguments, **keywords)
        self.evaluator = evaluator
        self.subsets = subsets

    def prediction_step(self, model, inputs, prediction_loss_only, ignore_keys=None):
        loss, outputs, _ = super().prediction_step(model, inputs, False, ignore_keys)
        _, logits, pred_boxes, *_ = outputs
        sizes = canvas_sizes(inputs)
        found = self.processing_class.post_process_object_detection(
            SimpleNamespace(logits=logits, pred_boxes=pred_boxes),
            threshold=0,  # the default of 0.5 would cut the curve short
            target_sizes=sizes.to(logits.device),
        )
        for boxes, labels, size in zip(found, inputs["labels"], sizes, strict=True):
            entry = {key: value.cpu() for key, value in boxes.items()}
            entry["labels"] = self.names(entry["labels"])
            # The evaluator checks the targets against its ground truth, so wrong sizes cannot pass.
            corners = center_to_corners_format(labels["boxes"].cpu()) * size.flip(0).repeat(2)
            target = {"boxes": corners, "labels": self.names(labels["class_labels"])}
            # Earlier images come again to fill the last batch. The first copy counts.
            self.found.setdefault(labels["image_id"].item(), (entry, target))
        return loss, None, None

    def names(self, labels):
        return [self.model.config.id2label[label] for label in labels.tolist()]

    def evaluation_loop(self, *arguments, metric_key_prefix="eval", **keywords):
        self.found = {}
        output = super().evaluation_loop(
            *arguments, metric_key_prefix=metric_key_prefix, **keywords
        )
        of_image = dict(reversed(gather_object(list(self.found.items()))))
        self.evaluator.reset()
        for image_id, (entry, target) in of_image.items():
            self.evaluator.update(entry, target, image_id)
        for key, value in self.evaluator.compute_flat(self.subsets).items():
            output.metrics[f"{metric_key_prefix}_{key}"] = value
        return output
