"""Seeded inputs for benchmark.py. usage: benchmark_inputs.py FOLDER SIZE SEED"""

import io
import os
import struct
import sys
from dataclasses import replace
from pathlib import Path

import google_crc32c
import numpy as np
from PIL import Image

import caltech_eval as ce
from caltech_eval.benchmarks.caltech import EXPERIMENTS
from caltech_eval.boxes import ClassList, Images
from caltech_eval.cli.demo import DATA
from caltech_eval.conversion.convert import converted
from caltech_eval.formats.common.tensorflow_messages import message_classes

sys.path.append(str(Path(__file__).parent.parent / "parity_tests"))
from support.ev_files import write_ev

SCALES = {"small": 0.01, "real": 1, "tenfold": 10}
PAPER_RUNS = 30
PAPER_OF_RUNS = """
[truth.coco]
path = "gt.json"
[detector.Ours]
coco = "runs/*.json"
[column.strict]
score = "coco"
overlap = 0.9
[table.main]
columns = ["coco", "strict"]
[figure.curves]
panels = ["coco"]
per_class = false
"""


def objects(rng, images, classes=80, per_image=100):
    """Like COCO's validation set: about 7 objects in an image, and a few common classes."""

    def boxes(count):
        size = (
            np.minimum(rng.lognormal(3.9, 0.9, (count, 1)) * rng.lognormal(0, 0.3, (count, 2)), 400)
            + 2
        )
        return np.c_[rng.random((count, 2)) * ([640, 480] - size), size]

    def labels(count):
        return (classes * rng.random(count) ** 3).astype(int)

    image = np.arange(images).repeat(np.minimum(rng.geometric(1 / 7.4, images), 60))
    shared = {"images": Images.named([f"{n + 1:012}" for n in range(images)], (640, 480))}
    shared["class_list"] = ClassList.named(f"c{n:02}" for n in range(classes))
    crowd = rng.random(len(image)) < 0.012
    truth = ce.GroundTruth(
        image=image, box=boxes(len(image)).round(2), label=labels(len(image)), crowd=crowd, **shared
    )
    count = images * per_image
    source, kind, error = (
        np.sort(rng.integers(len(image), size=count)),
        rng.random(count),
        rng.uniform(0.02, 0.2, count),
    )
    near = truth.box[source] + rng.normal(0, 0.6, (count, 4)) * error[:, None] * np.tile(
        truth.box[source, 2:], 2
    )
    box = np.where(kind[:, None] < 0.18, np.abs(near), boxes(count)).round(2)
    score = np.where(
        kind < 0.18, np.clip(rng.normal(1 - 4 * error, 0.15), 0, 1), rng.beta(1, 9, count)
    ).round(5)
    label = np.where(kind < 0.5, truth.label[source], labels(count))
    return truth, ce.Detections(image=image[source], box=box, label=label, score=score, **shared)


def write_records(truth, found):
    def masked(block):
        crc = google_crc32c.value(block)
        return block + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    with open("boxes.tfrecord", "wb") as stream:
        for index, name in enumerate(truth.images.names):
            people, own = truth.take(truth.image == index), found.take(found.image == index)
            values = {"source_id": [name.encode()], "object/class/label": people.label + 1}
            values |= {"detection/label": own.label + 1, "detection/score": own.score}
            for kind, boxes in (("object", people), ("detection", own)):
                values |= {
                    f"{kind}/bbox/{c}": v / 640
                    for c, v in zip(["xmin", "ymin", "xmax", "ymax"], boxes.xyxy.T, strict=True)
                }
            example = message_classes()["Example"]()
            for key, column in values.items():
                feature, kind = (
                    example.features.feature.add(key=f"image/{key}").value,
                    np.asarray(column).dtype.kind,
                )
                getattr(
                    feature, {"S": "bytes_list", "i": "int64_list", "f": "float_list"}[kind]
                ).value.extend(list(column))
            payload = example.SerializeToString()
            stream.write(masked(struct.pack("<Q", len(payload))) + masked(payload))
    Path("map.pbtxt").write_text(
        "".join(f"item {{id: {n} name: '{c}'}}" for n, c in enumerate(truth.classes, 1))
    )
    Path("input.pbtxt").write_text(
        "label_map_path: 'map.pbtxt' tf_record_input_reader {input_path: 'boxes.tfrecord'}"
    )
    Path("eval.pbtxt").write_text("metrics_set: 'pascal_voc_detection_metrics'")


def write_caltech(rng, size):
    """The demo's data, or the real test set. The tenfold size adds low-scoring detections."""
    folder = DATA if size == "small" else Path(os.environ["CALTECH_EVAL_DATA"], "public/caltech")
    Path("data-USA/res").mkdir(parents=True)
    Path("data-USA/annotations").symlink_to(folder / "annotations")
    truth = ce.load_ground_truth(folder / "annotations")
    for ours, name in zip(
        "AB",
        ["Two-stage", "Transformer"] if size == "small" else ["MS-CNN", "SDS-RCNN"],
        strict=True,
    ):
        found = ce.load_detections(folder / "res" / name, truth)
        if size == "tenfold":
            extra = np.tile(np.arange(10) > 0, len(found))
            found = found.take(np.arange(len(found)).repeat(10))
            moved = found.box + extra[:, None] * rng.normal(0, 60, (len(found), 4)) * [1, 0.2, 0, 0]
            found = replace(
                found,
                box=moved.round(4),
                score=(found.score - extra * (1 + rng.random(len(found)))).round(6),
            )
        converted(truth, found, "caltech").save(f"data-USA/res/{ours}")
    found = ce.load_detections("data-USA/res/A", truth)
    for experiment in EXPERIMENTS:
        write_ev((truth, found), experiment, "A")


def main(folder, size, seed):
    os.chdir(folder)
    rng, scale = np.random.default_rng(int(seed)), SCALES[size]
    write_caltech(rng, size)
    truth, found = objects(rng, int(5000 * scale))
    converted(truth, None, "coco").save("gt.json")
    converted(truth, found, "coco").save("dt.json")
    os.mkdir("runs")
    for run in range(PAPER_RUNS):
        os.link("dt.json", f"runs/{run}.json")
    Path("runs.toml").write_text(PAPER_OF_RUNS)
    many, _ = objects(rng, int(30_000 * scale), per_image=10)
    converted(many, None, "coco").save("many-images.json")
    truth, found = objects(rng, max(int(1000 * scale), 30), classes=20, per_image=30)
    truth = replace(truth, crowd=None)
    converted(truth, None, "text").save("input/ground-truth")
    converted(truth, found, "text").save("input/detection-results")
    write_records(truth, found)

    labels = rng.integers(1000 if scale >= 1 else 10, size=int(50_000 * scale))
    scores = rng.random((len(labels), labels.max() + 1), dtype=np.float32)
    scores[np.arange(len(labels)), labels] += 0.5
    np.save("labels.npy", labels), np.save("scores.npy", scores)
    for side in ("truth", "mine"):
        os.makedirs(f"masks/{side}")
        patches = rng.integers(6, size=(600, 600) if scale >= 1 else (60, 60), dtype=np.uint8)
        Image.fromarray(patches.repeat(10, 0).repeat(10, 1)).save(f"masks/{side}/0.png")
        for tile in range(1, int(scale)):
            os.link(f"masks/{side}/0.png", f"masks/{side}/{tile}.png")

    Image.fromarray(rng.integers(255, size=(60, 80, 3), dtype=np.uint8)).resize((640, 480)).save(
        jpeg := io.BytesIO(), "JPEG"
    )
    frames, frame = (
        max(int(1800 * scale), 60),
        struct.pack("<I", jpeg.tell() + 4) + jpeg.getvalue() + b"\1" * 8,
    )
    header = b"\xed\xfe\0\0".ljust(548, b"\0") + struct.pack("<7I", 640, 480, 24, 8, 0, 102, frames)
    Path("video.seq").write_bytes(header.ljust(1024, b"\0") + frame * frames)


if __name__ == "__main__":
    main(*sys.argv[1:])
