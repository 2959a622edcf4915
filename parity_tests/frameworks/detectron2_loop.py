"""Validate with detectron2's loader and loop."""

import os

import job
import torch
from detectron2.config import get_cfg
from detectron2.data import build_detection_test_loader
from detectron2.data.datasets import register_coco_instances
from detectron2.evaluation import inference_on_dataset, print_csv_format
from detectron2.structures import Boxes, Instances
from detectron2.utils.logger import setup_logger

from caltech_eval.integrations.detectron2 import CaltechEvalEvaluator


class Replay(torch.nn.Module):
    def forward(self, inputs):
        outputs = []
        for image in inputs:
            planned = job.planned(image["image_id"] - job.image_id(0))
            boxes, scores, labels = map(torch.from_numpy, planned)
            fields = {"pred_boxes": Boxes(boxes), "scores": scores, "pred_classes": labels}
            outputs.append({"instances": Instances((job.HEIGHT, job.WIDTH), **fields)})
        return outputs


if os.environ["WORLD_SIZE"] != "1":
    torch.distributed.init_process_group("gloo")
setup_logger()
register_coco_instances("shots", {}, "gt.json", "images")
config = get_cfg()
config.DATALOADER.NUM_WORKERS = 0
evaluators = [
    CaltechEvalEvaluator("shots", "gt.json", "citypersons", ["Reasonable", "All"]),
    CaltechEvalEvaluator("shots", match_images="id"),
]
scores = {}
for evaluator in evaluators:
    results = inference_on_dataset(
        Replay(), build_detection_test_loader(config, "shots"), evaluator
    )
    print_csv_format(results)
    scores |= results.get("caltech_eval", {})
job.save(scores)
job.leave()
