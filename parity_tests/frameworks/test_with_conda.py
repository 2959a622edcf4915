"""The frameworks that need conda-forge's detectron2 or torchvision. `tox -e conda` runs this."""

import json
import shutil
from pathlib import Path

import job
import matplotlib
import pytest
import torch
from torchmetrics.detection import MeanAveragePrecision

import caltech_eval as ce
from caltech_eval.integrations.torchmetrics import CaltechEvalMetric
from support import ROOT, csv_rows, write


@job.CASES
def test_detectron2(case, processes):
    scores, printed = job.validate("detectron2_loop.py", case, processes)
    assert scores == job.from_files()
    assert "copypaste: Reasonable_MR2," in printed
    assert ("SCORE_THRESH_TEST" in printed) == (case == "idle")


def test_the_inputs_of_mean_average_precision():
    def tensors(keys, arrays):
        return dict(zip(keys, map(torch.from_numpy, arrays), strict=True))

    preds = [tensors(PRED_KEYS, job.planned(image)) for image in range(job.IMAGES)]
    targets = [tensors(TARGET_KEYS, job.people(image)) for image in range(job.IMAGES)]
    theirs = MeanAveragePrecision()(preds, targets)
    ours = CaltechEvalMetric("coco")(preds, targets)
    for their_key, our_key in {"map": "AP", "map_50": "AP50", "mar_1": "AR1"}.items():
        assert ours[our_key].item() == pytest.approx(theirs[their_key].item(), abs=1e-6)


PRED_KEYS = ("boxes", "scores", "labels")
TARGET_KEYS = ("boxes", "labels")


@pytest.fixture
def yolo(monkeypatch):
    """Offline. It would download a font all the same, so one is put in its place."""
    font = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
    write("settings/Ultralytics/Arial.ttf", font.read_bytes())
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(Path("settings").absolute()))
    monkeypatch.setenv("YOLO_OFFLINE", "true")
    monkeypatch.setenv("YOLO_AUTOINSTALL", "false")
    monkeypatch.syspath_prepend(ROOT / "docs/examples")
    from ultralytics import YOLO

    job.write_files()
    shutil.copytree("images", "set/images/val")
    for image in range(job.IMAGES):
        rows = [f"0 {x} 0.5 0.25 0.5\n" for x in (0.25, 0.5, 0.75) if image != job.EMPTY]
        write(f"set/labels/val/shot{image}.txt", "".join(rows))
    folder = Path("set").absolute()
    write("set/data.yaml", f"path: {folder}\ntrain: images/val\nval: images/val\nnames: [person]")
    return YOLO("yolo11n.yaml")


def test_ultralytics(yolo):
    from ultralytics_callback import add_score

    truth = ce.load_ground_truth("set/data.yaml")
    lenient = ce.PROTOCOLS["generic"].changed(overlap=0.1)  # the model is untrained
    results = add_score(yolo, truth, lenient)
    options = {"data": "set/data.yaml", "imgsz": 128, "batch": 2, "workers": 0, "plots": False}
    options |= {"project": Path("runs").absolute(), "conf": 1e-5}
    yolo.train(epochs=1, amp=False, pretrained=False, **options)
    first = results[0]
    (logged,) = csv_rows("runs/train/results.csv")
    assert float(logged["metrics/MR-2"]) == pytest.approx(first.value(), abs=1e-5)
    assert yolo.trainer.best_fitness == pytest.approx(1 - first.value(), abs=1e-5)

    yolo.val(**options)
    saved = Path("runs/val/predictions.json")
    from_file = ce.evaluate(truth, ce.load_detections(saved, truth), lenient)
    assert (results[-1].metrics, results[-1].counts) == (from_file.metrics, from_file.counts)
    assert len(json.loads(saved.read_text())) > from_file.counts.true_positives > 0
