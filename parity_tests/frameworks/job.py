"""Five images with planned detections, for a framework's own validation loop to replay.

Five do not divide between two processes, so a sampler pads. The fourth image is empty. In the
case "idle", only the third image has detections, so one process has no boxes at all.
"""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import caltech_eval as ce

HERE = Path(__file__).parent
WIDTH, HEIGHT = 256, 128  # powers of two, so that fractions of them are exact
IMAGES = 5
EMPTY, BUSY = 3, 2
CLASSES = ["rider", "person"]  # in the JSON's order, which is the order of the labels
PROTOCOLS = {"citypersons": ["Reasonable", "All"], "coco": None}
CASES = pytest.mark.parametrize(("case", "processes"), [("full", 1), ("full", 2), ("idle", 2)])
KEYS = {
    "Reasonable_MR2": ("citypersons", "Reasonable", "MR-2"),
    "All_MR4": ("citypersons", "All", "MR-4"),
    "AP": ("coco", "all", "AP"),
    "AR1": ("coco", "all", "AR1"),
}


def image_id(image):
    return 10 + image


def file_name(image):
    return f"shot{image}.png"


def people(image):
    """Corners, and labels."""
    if image == EMPTY:
        return np.zeros((0, 4), "f4"), np.zeros(0, int)
    boxes = [[x + image, 20, x + image + 32, 20 + height] for x, height in [(8, 80), (60, 60)]]
    return np.array([*boxes, [120, 30, 136, 66], [150, 20, 182, 100]], "f4"), np.array([1, 1, 1, 0])


def planned(image):
    """Corners, scores with ties, and labels."""
    if image == EMPTY or (Path("idle").exists() and image != BUSY):
        return np.zeros((0, 4), "f4"), np.zeros(0, "f4"), np.zeros(0, int)
    boxes, labels = people(image)
    random = np.random.default_rng(image)
    boxes = np.r_[boxes + random.integers(-4, 5, boxes.shape), [[200, 20, 232, 100]] * 2]
    boxes[image % 2] = [210, 10, 240, 90]
    scores = random.integers(1, 8, len(boxes)) / 8
    return boxes.astype("f4"), scores.astype("f4"), np.r_[labels, 1, 1]


def _record(image, box, label):
    x1, y1, x2, y2 = box.tolist()
    return {
        "image_id": image_id(image),
        "category_id": int(label) + 1,
        "bbox": [x1, y1, x2 - x1, y2 - y1],
    }


def write_files(case="full"):
    if case == "idle":
        Path("idle").touch()
    Path("images").mkdir()
    images, annotations, results = [], [], []
    for image in range(IMAGES):
        noise = np.random.default_rng(image).integers(255, size=(HEIGHT, WIDTH, 3), dtype="u1")
        Image.fromarray(noise).save(Path("images", file_name(image)))
        size = {"width": WIDTH, "height": HEIGHT}
        images.append({"id": image_id(image), "file_name": file_name(image), **size})
        for box, label in zip(*people(image), strict=True):
            record = _record(image, box, label)
            area = record["bbox"][2] * record["bbox"][3]
            more = {"id": len(annotations) + 1, "area": area, "iscrowd": 0, "vis_ratio": 1}
            annotations.append(record | more)
        for box, score, label in zip(*planned(image), strict=True):
            results.append(_record(image, box, label) | {"score": float(score)})
    categories = [{"id": number, "name": name} for number, name in enumerate(CLASSES, 1)]
    content = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    Path("gt.json").write_text(json.dumps(content))
    Path("dt.json").write_text(json.dumps(results))


def from_files(path="dt.json"):
    truth = ce.load_ground_truth("gt.json")
    found = ce.load_detections(path, truth)
    scores = {
        key: ce.evaluate(truth, found, protocol, subset).value(metric)
        for key, (protocol, subset, metric) in KEYS.items()
    }
    assert all(0 < value < 1 for value in scores.values())
    return scores


def save(scores, prefix=""):
    """In a loop's process."""
    plain = {key.removeprefix(prefix): float(value) for key, value in scores.items()}
    Path(f"scores{os.environ['RANK']}.json").write_text(json.dumps(plain))


def validate(script, case, processes):
    """The scores that the first process gave, and what it printed."""
    write_files(case)
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        port = listener.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo"}
    shared |= {"WORLD_SIZE": processes, "LOCAL_WORLD_SIZE": processes, "OMP_NUM_THREADS": 1}
    shared |= {"PYTHONPATH": HERE.parents[1] / "docs/examples", "HF_HUB_OFFLINE": 1}
    children = []
    for rank in range(processes):
        own = {key: str(value) for key, value in shared.items()}
        own |= {"RANK": str(rank), "LOCAL_RANK": str(rank)}
        with open(f"log{rank}", "w") as log:
            command = [sys.executable, HERE / script]
            children.append(subprocess.Popen(command, env=os.environ | own, stdout=log, stderr=log))
    try:
        for rank, child in enumerate(children):
            assert child.wait(240) == 0, Path(f"log{rank}").read_text()
    finally:
        for child in children:
            child.kill()
    scores = json.loads(Path("scores0.json").read_text())
    return {key: scores[key] for key in KEYS}, Path("log0").read_text()


def leave():
    """Ends a loop's process. Gloo's threads may abort it if Python shuts down around them."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
