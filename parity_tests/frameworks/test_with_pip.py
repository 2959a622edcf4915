"""The frameworks that pip installs. `tox -e torch` runs this."""

import copy
from pathlib import Path

import job
import pytest
import torch

import caltech_eval as ce
from caltech_eval.integrations import mmengine, torchmetrics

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
