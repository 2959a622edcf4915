"""Validate with Lightning, once against a loaded ground truth and once against the targets."""

import os

import job
import lightning
import torch

from caltech_eval.integrations.torchmetrics import CaltechEvalMetric


class Replay(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))
        self.miss_rate = CaltechEvalMetric("citypersons", ["Reasonable", "All"], truth="gt.json")
        self.precision = CaltechEvalMetric("coco")

    def validation_step(self, images):
        preds, targets = [], []
        for image in images.tolist():
            boxes, scores, labels = map(torch.from_numpy, job.planned(image))
            preds.append({"boxes": boxes, "scores": scores, "labels": labels + 1})
            boxes, labels = map(torch.from_numpy, job.people(image))
            image_id = torch.tensor(job.image_id(image))
            targets.append({"boxes": boxes, "labels": labels + 1, "image_id": image_id})
        self.miss_rate.update(preds, targets)
        self.precision.update(preds, targets)

    def on_validation_epoch_end(self):
        scores = self.miss_rate.compute() | self.precision.compute()
        self.log_dict(scores)
        job.save(scores)  # the log holds them in single precision
        self.miss_rate.reset()


processes = int(os.environ["WORLD_SIZE"])
strategy = "ddp" if processes > 1 else "auto"
trainer = lightning.Trainer(accelerator="cpu", devices=processes, strategy=strategy)
trainer.validate(Replay(), torch.utils.data.DataLoader(range(job.IMAGES), batch_size=2))
assert 0 < trainer.callback_metrics["Reasonable_MR2"] < 1
job.leave()
