"""The frameworks that pip installs. `tox -e torch` runs this."""

import copy
from pathlib import Path

import job
import pytest
import shapes
import torch
from transformers import (
    DetrConfig,
    DetrForObjectDetection,
    DetrImageProcessorPil,
    ResNetConfig,
    TrainingArguments,
)

import caltech_eval as ce
from caltech_eval.integrations import mmengine, torchmetrics
from support import ROOT

PRED = {"boxes": torch.tensor([[0.0, 0, 9, 9]]), "scores": torch.ones(1), "labels": torch.zeros(1)}
TARGET = {"boxes": PRED["boxes"], "labels": torch.zeros(1)}


@job.CASES
def test_mmengine(case, processes):
    scores, printed = job.validate("mmengine_loop.py", case, processes)
    assert scores == job.from_files()
    assert Path("work/best_caltech_eval_Reasonable_MR2_epoch_1.pth").exists()
    assert ("lower score_thr" in printed) == (case == "idle")


@job.CASES
@pytest.mark.parametrize("script", ["lightning_loop.py", "huggingface_loop.py"])
def test_loop(script, case, processes):
    scores, _ = job.validate(script, case, processes)
    assert scores == job.from_files()


def test_mmengine_does_not_guess_the_order_of_labels():
    job.write_files()
    metric = mmengine.CaltechEvalMetric(ce.load_ground_truth("gt.json"))
    metric.dataset_meta = {"classes": ("person", "rider")}
    with pytest.raises(ce.InputError, match="ann_file="):
        metric.process({}, [])


def test_a_metric_can_be_called_copied_moved_and_reset():
    metric = torchmetrics.CaltechEvalMetric("generic")
    assert metric([PRED], [TARGET])["AP"] == 1
    assert metric([PRED | {"boxes": PRED["boxes"] + 50}], [TARGET])["AP"] == 0
    assert copy.deepcopy(metric).to("cpu").half().compute()["AP"] == 0.5
    metric.reset()
    metric.update([PRED], [TARGET])
    assert metric.compute()["AP"] == 1


def test_lists_of_tensors():
    rows = torch.tensor([[0.0, 0, 9, 9], [20, 0, 29, 9]], requires_grad=True).bfloat16()
    evaluator = ce.Evaluator("generic")
    found = {"boxes": list(rows), "scores": list(rows[:, 2]), "image_id": [torch.tensor(3)] * 2}
    evaluator.update(found, {"boxes": list(rows)})
    evaluator.update({"boxes": [rows], "scores": [rows[:, 2]]}, {"boxes": [rows]}, torch.ones(1))
    assert evaluator.compute().counts == (2, 4, 0, 4, 0, 0)


def test_the_keywords_of_torchmetrics():
    keywords = {"iou_type": "bbox", "class_metrics": True, "dist_sync_on_step": False}
    metric = torchmetrics.CaltechEvalMetric("coco", classes=["cat"], **keywords)
    assert metric([PRED], [TARGET | {"area": torch.zeros(1)}])["AP_cat"] == pytest.approx(1)
    with pytest.raises(ce.InputError, match="iou_type"):
        torchmetrics.CaltechEvalMetric("coco", iou_type="segm")


class OwnTargetsForObjectDetection(DetrForObjectDetection):
    def forward(self, pixel_values, labels, pixel_mask=None):
        output = super().forward(pixel_values, pixel_mask, labels=labels)
        output.logits[:] = -1000
        output.logits[..., -1] = 0
        for row, target in enumerate(labels):
            count = len(target["boxes"])
            output.pred_boxes[row, :count] = target["boxes"]
            output.logits[row, range(count), target["class_labels"]] = torch.rand(count)
        return output


ON_CANVAS = {"size": {"max_height": 96, "max_width": 96}, "pad_size": {"height": 96, "width": 96}}
BY_EDGE = {"size": {"shortest_edge": 64, "longest_edge": 128}}


def detr_scores(keywords, pads_in="processor", keeps_mask=True):
    from huggingface_trainer import ScoringTrainer

    processor = DetrImageProcessorPil(**keywords)

    def processed(images):
        targets = [{"image_id": n, "annotations": shapes.records(n)} for n in images]
        return processor(list(map(shapes.picture, images)), targets, return_tensors="pt")

    def collate(images):
        if pads_in == "processor":
            batch = dict(processed(images))
        else:  # the targets then stay fractions of their own images
            parts = [processed([image]) for image in images]
            batch = {"labels": [part["labels"][0] for part in parts]}
            for key in ("pixel_values", "pixel_mask"):
                pads = [(0, 128 - one[key].shape[-1], 0, 128 - one[key].shape[-2]) for one in parts]
                padded = map(torch.nn.functional.pad, [one[key] for one in parts], pads)
                batch[key] = torch.cat(list(padded))
        if not keeps_mask:
            del batch["pixel_mask"]
        return batch | {"labels": list(map(dict, batch["labels"]))}

    backbone = ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[4])
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 8}
    config = DetrConfig(backbone_config=backbone, id2label=dict(enumerate(shapes.CLASSES)), **sizes)
    arguments = TrainingArguments(
        "work",
        per_device_eval_batch_size=2,
        remove_unused_columns=False,
        use_cpu=True,
        report_to=[],
    )
    shapes.write_files()
    evaluator = ce.Evaluator(truth=ce.load_ground_truth("gt.json"))
    model = OwnTargetsForObjectDetection(config)
    trainer = ScoringTrainer(
        model, arguments, collate, processing_class=processor, evaluator=evaluator
    )
    return trainer.evaluate(list(range(len(shapes.SIZES))))


@pytest.mark.parametrize(
    ("keywords", "pads_in"),
    [
        (ON_CANVAS, "processor"),
        (BY_EDGE, "processor"),
        (BY_EDGE, "collate"),
        ({"size": {"height": 64, "width": 64}}, "processor"),
    ],
)
def test_detr_with_its_own_processor(keywords, pads_in, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/examples")
    assert detr_scores(keywords, pads_in)["eval_AP"] == pytest.approx(1)


def test_padding_without_its_mask_raises(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs/examples")
    with pytest.raises(ce.InputError, match="resizes or pads"):
        detr_scores(ON_CANVAS, keeps_mask=False)
