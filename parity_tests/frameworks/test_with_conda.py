"""The frameworks that need conda-forge's detectron2 or torchvision. `tox -e conda` runs this."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import job
import matplotlib
import numpy as np
import pytest
import shapes
import torch
from detectron2.data import DatasetCatalog, DatasetMapper, build_detection_test_loader
from detectron2.data.datasets import register_coco_instances, register_pascal_voc
from detectron2.data.transforms import ResizeShortestEdge
from detectron2.evaluation import inference_on_dataset
from detectron2.modeling import detector_postprocess
from detectron2.structures import ImageList, Instances
from torchmetrics.detection import MeanAveragePrecision
from torchvision.models.detection.transform import GeneralizedRCNNTransform
from torchvision.transforms import v2

import caltech_eval as ce
from caltech_eval.integrations.detectron2 import CaltechEvalEvaluator
from caltech_eval.integrations.torchmetrics import CaltechEvalMetric
from support import ROOT, close, csv_rows, expected, write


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

    yolo.val(save_json=True, **options)
    saved = Path("runs/val/predictions.json")
    from_file = ce.evaluate(truth, ce.load_detections(saved, truth), lenient)
    assert (results[-1].metrics, results[-1].counts) == (from_file.metrics, from_file.counts)
    assert len(json.loads(saved.read_text())) > from_file.counts.true_positives > 0


def test_ultralytics_with_its_own_letterbox(yolo, monkeypatch):
    from ultralytics.models.yolo.detect import DetectionValidator
    from ultralytics.nn.tasks import DetectionModel
    from ultralytics_callback import add_score

    update_metrics = DetectionValidator.update_metrics

    def with_own_targets(validator, preds, batch):
        targets = [validator._prepare_batch(place, batch) for place in range(len(preds))]
        own = [
            {"bboxes": one["bboxes"], "cls": one["cls"], "conf": torch.rand(len(one["cls"]))}
            for one in targets
        ]
        update_metrics(validator, own, batch)

    monkeypatch.setattr(DetectionValidator, "update_metrics", with_own_targets)
    monkeypatch.setattr(DetectionValidator, "coco_evaluate", lambda *_, **__: pytest.fail("it ran"))
    shutil.rmtree("set")
    shapes.write_files()
    yolo.model = DetectionModel("yolo11n.yaml", nc=len(shapes.CLASSES), verbose=False)
    yolo.model.names = dict(enumerate(shapes.CLASSES))
    results = add_score(yolo, ce.load_ground_truth("gt.json"))
    yolo.val(data="set/data.yaml", imgsz=640, batch=2, workers=0, plots=False, project="runs")
    assert results[0].value() == pytest.approx(1)


@pytest.mark.usefixtures("yolo")  # for its settings
@pytest.mark.parametrize(
    ("package", "is_old", "release"),
    [
        ("ultralytics", False, "ultralytics 8.4.190"),
        ("ultralytics", True, "ultralytics 8.3.0"),
        ("yolov5", True, "yolov5 7.0.14"),
    ],
)
def test_the_stored_answers_are_those_of_the_installed_releases(package, is_old, release):
    old_releases = {"PYTHONPATH": os.environ["OLD_YOLO_RELEASES"]} if is_old else {}
    command = [sys.executable, job.HERE / "yolo_reference.py", package]
    printed = subprocess.check_output(command, env=os.environ | old_releases, text=True)
    (answers,) = json.loads(printed.splitlines()[-1]).values()
    assert answers == [close(one, 1e-9) for one in expected("yolo")["answers"][release]]


def test_ultralytics_results_and_boxes(yolo):
    pictures = sorted(map(str, Path("set/images/val").iterdir()))
    results = yolo.predict(pictures, conf=1e-6, max_det=5, imgsz=128)
    evaluator = ce.Evaluator("coco")
    evaluator.update(results, [one.boxes for one in results])
    assert evaluator.compute().value("AR100") == pytest.approx(1)
    by_path = ce.Evaluator(truth=ce.load_ground_truth("set/data.yaml"))
    by_path.update(results)
    assert len(by_path.compute().inputs.detections) == 5 * len(pictures)


@pytest.mark.parametrize("truth", ["gt.json", "VOC2012"])
def test_detectron2_with_its_own_mapper(truth, monkeypatch):
    monkeypatch.setitem(vars(np), "str", str)  # its VOC loader is older than NumPy 1.24
    shapes.write_files()
    name = f"shapes of {truth}"
    if truth == "VOC2012":
        register_pascal_voc(name, truth, "val", 2012, shapes.CLASSES)
    else:
        register_coco_instances(name, {}, truth, "VOC2012/JPEGImages")
    mapper = DatasetMapper(True, augmentations=[ResizeShortestEdge(400, 500)], image_format="BGR")

    def own_targets(inputs):
        canvas = ImageList.from_tensors([one["image"] for one in inputs], size_divisibility=64)
        outputs = []
        for one, size in zip(inputs, canvas.image_sizes, strict=True):
            targets = one["instances"]
            fields = {"pred_boxes": targets.gt_boxes, "pred_classes": targets.gt_classes}
            found = Instances(size, scores=torch.rand(len(targets)), **fields)
            outputs.append({"instances": detector_postprocess(found, one["height"], one["width"])})
        return outputs

    loader = build_detection_test_loader(DatasetCatalog.get(name), mapper=mapper)
    evaluator = CaltechEvalEvaluator(name, truth, **shapes.STRICT)
    scores = inference_on_dataset(own_targets, loader, evaluator)
    assert scores["caltech_eval"]["AP"] == pytest.approx(1)


def test_torchvision_with_its_own_transforms():
    shapes.write_files()
    pictures = [v2.functional.to_image(shapes.picture(n)) / 255 for n in range(len(shapes.SIZES))]
    targets = [
        {"image_id": n, "boxes": torch.tensor(shapes.corners(n)).float()}
        | {"labels": torch.tensor(shapes.LABELS)}
        for n in range(len(pictures))
    ]
    transform = GeneralizedRCNNTransform(400, 500, [0.5] * 3, [0.2] * 3).eval()
    canvas, resized = transform(pictures, targets)
    found = [one | {"scores": torch.rand(len(one["boxes"]))} for one in resized]
    assert CaltechEvalMetric("coco")(found, resized)["AP"] == pytest.approx(1)
    with pytest.raises(ce.InputError, match="resizes or pads"):
        CaltechEvalMetric(truth="gt.json").update(found, resized)
    found = transform.postprocess(found, canvas.image_sizes, [one.shape[1:] for one in pictures])
    assert CaltechEvalMetric(truth="gt.json")(found, targets)["AP"] == pytest.approx(1)
