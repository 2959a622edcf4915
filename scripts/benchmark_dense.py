"""Seeded inputs for benchmark.py: crowds, many classes, checkpoints and a paper.

usage: benchmark_dense.py SEED
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import caltech_eval as ce
from caltech_eval.boxes import ClassList, Images
from caltech_eval.cli.demo import DATA
from caltech_eval.conversion.convert import converted

PUBLIC = Path(os.environ["CALTECH_EVAL_DATA"], "public")
CALTECH_DETECTORS = ["MS-CNN", "SDS-RCNN", "ACF++", "RPN+BF", "F-DNN"]
KAIST_DETECTORS = ["MBNet", "MLPD", "TFDet", "probEn", "MSDS-RCNN"]
CHECKPOINTS = 30
SMALL_RUNS = 300
LABEL_CLASSES = 10_000

PAPER = f"""
[truth.caltech]
path = "{PUBLIC}/caltech/annotations"
[truth.city]
path = "{PUBLIC}/citypersons/val_gt.json"
[truth.kaist]
path = "{PUBLIC}/kaist/KAIST_annotation.json"

[detector.Ours]
caltech = "checkpoints/epoch[1-5]"
city = "{PUBLIC}/citypersons/alfnet-*.json"
kaist = {[f"{PUBLIC}/kaist/{name}_result.txt" for name in KAIST_DETECTORS]}

[table.main]
columns = ["caltech:R", "caltech:HO", "caltech:All", "city:R", "city:HO", "kaist:Reasonable-all"]
rows = ["RPN+BF", "CSP", "MLPD", "Ours"]

[figure.caltech]
panels = ["caltech:R", "caltech:HO", "caltech:All"]
rows = ["HOG", "DeepParts", "RPN+BF", "Ours"]
[figure.others]
panels = ["city:R", "kaist:Reasonable-all"]
rows = ["CSP", "MLPD", "Ours"]
"""


def dense(rng, images, objects, detections, classes, side):
    """Objects anywhere in the image. Some detections fit them well, and the rest lie near."""
    shared = {"images": Images.named([f"shot{n}.jpg" for n in range(images)], (side, side))}
    shared["class_list"] = ClassList.named(f"class {n}" for n in range(classes))
    count = images * objects
    box = np.c_[rng.uniform(0, side - 140, (count, 2)), rng.uniform(20, 140, (count, 2))].round(1)
    label = rng.integers(classes, size=count)
    truth = ce.GroundTruth(image=np.arange(count) // objects, box=box, label=label, **shared)

    count = images * detections
    image = np.arange(count) // detections
    target = image * objects + rng.integers(objects, size=count)
    fits = rng.random(count) < min(1.5 * objects / detections, 0.7)
    error = rng.normal(0, np.where(fits, 3, 30)[:, None], (count, 4))
    found = ce.Detections(
        image=image,
        box=(box[target] + error).clip(1).round(1),
        label=np.where(fits, label[target], rng.integers(classes, size=count)),
        score=(0.6 * rng.random(count) + 0.39 * fits).round(4),
        **shared,
    )
    return truth, found


def write(folder, truth, found, formats):
    os.mkdir(folder)
    for name, (truth_path, path) in formats.items():
        converted(truth, None, name).save(f"{folder}/{truth_path}")
        converted(truth, replace(found, name="mine"), name).save(f"{folder}/{path}")


def main(seed):
    rng = np.random.default_rng(seed)
    coco = {"coco": ("gt.json", "dt.json")}
    for images in (300, 3000):
        job = dense(rng, images, objects=147, detections=300, classes=1, side=3000)
        write(f"crowd{images}", *job, coco | {"yolo": ("truth", "mine")})
    for classes in (1200, 12000):
        job = dense(rng, 1000, objects=10, detections=100, classes=classes, side=640)
        write(f"classes{classes}", *job, coco)

    labels = np.arange(50_000) % LABEL_CLASSES
    guesses = rng.integers(LABEL_CLASSES, size=len(labels))
    np.save("many-labels.npy", labels)
    np.save("many-guesses.npy", np.where(rng.random(len(labels)) < 0.7, labels, guesses))

    os.mkdir("checkpoints")
    for number in range(CHECKPOINTS):
        name = CALTECH_DETECTORS[number % len(CALTECH_DETECTORS)]
        Path(f"checkpoints/epoch{number + 1}").symlink_to(PUBLIC / "caltech/res" / name)
    os.mkdir("small-runs")
    of_demo = sorted([*DATA.glob("res/*"), *DATA.glob("runs/*")])
    for number in range(SMALL_RUNS):
        Path(f"small-runs/run{number}").symlink_to(of_demo[number % len(of_demo)])
    Path("paper.toml").write_text(PAPER)


if __name__ == "__main__":
    main(int(sys.argv[1]))
