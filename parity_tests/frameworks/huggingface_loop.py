"""Evaluate a tiny DETR with the Trainer of the docs."""

import job
import torch
from huggingface_trainer import ScoringTrainer
from PIL import Image
from transformers import (
    DetrConfig,
    DetrForObjectDetection,
    DetrImageProcessorPil,
    ResNetConfig,
    TrainingArguments,
)

import caltech_eval as ce

NOTHING = -1000  # a logit whose probability is 0


class ReplayForObjectDetection(DetrForObjectDetection):
    """Transformers chooses the loss by the name of the class."""

    def forward(self, pixel_values, labels):
        output = super().forward(pixel_values, labels=labels)
        output.logits[:] = NOTHING
        output.logits[..., -1] = 0
        for row, target in enumerate(labels):
            planned = job.planned(target["image_id"].item() - job.image_id(0))
            boxes, scores, classes = map(torch.from_numpy, planned)
            size = boxes[:, 2:] - boxes[:, :2]
            centred = torch.cat([boxes[:, :2] + size / 2, size], dim=1)
            output.pred_boxes[row, : len(boxes)] = centred / torch.tensor(
                [job.WIDTH, job.HEIGHT] * 2
            )
            output.logits[row, range(len(boxes)), classes] = scores
        return output


def example(image):
    annotations = [
        {"bbox": [x1, y1, x2 - x1, y2 - y1], "category_id": int(label), "area": 1}
        for (x1, y1, x2, y2), label in zip(*job.people(image), strict=True)
    ]
    target = {"image_id": job.image_id(image), "annotations": annotations}
    picture = Image.open(f"images/{job.file_name(image)}")
    return processor(images=picture, annotations=target, return_tensors="pt")


def collate(examples):
    pixels = torch.cat([one["pixel_values"] for one in examples])
    return {"pixel_values": pixels, "labels": [dict(one["labels"][0]) for one in examples]}


processor = DetrImageProcessorPil(size={"height": 64, "width": 96})
backbone = ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[4])
sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 8}
config = DetrConfig(backbone_config=backbone, id2label=dict(enumerate(job.CLASSES)), **sizes)
arguments = TrainingArguments(
    "work", per_device_eval_batch_size=2, remove_unused_columns=False, use_cpu=True, report_to=[]
)
scores = {}
for protocol, subsets in job.PROTOCOLS.items():
    trainer = ScoringTrainer(
        ReplayForObjectDetection(config),
        arguments,
        collate,
        processing_class=processor,
        evaluator=ce.Evaluator(protocol, truth=ce.load_ground_truth("gt.json")),
        subsets=subsets,
    )
    scores |= trainer.evaluate(list(map(example, range(job.IMAGES))))
job.save(scores, "eval_")
job.leave()
