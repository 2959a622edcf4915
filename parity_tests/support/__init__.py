"""Helpers that tests share. The other modules here make inputs of particular kinds."""

import csv
import hashlib
import json
import struct
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.io
from click.testing import CliRunner

import caltech_eval as ce
from caltech_eval.boxes import FLAGS, ClassList, Images, encode
from caltech_eval.cli import program
from support.agreement import assert_agrees

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures"
CASE = FIXTURES / "caltech/case1"
TRUTH = CASE / "annotations"
RESULTS = CASE / "res/Generated"

IMAGE_SIZE = (640, 480)
BAD_INPUT = 2  # the exit code
MISS_RATE_FLOOR = 1e-10  # some references have it, and some do not
# The names of the counts in the answer files, and ours.
COUNT_NAMES = {
    "images": "images",
    "gt_counted": "counted",
    "gt": "counted",
    "gt_ignored": "ignored",
    "tp": "true_positives",
    "fp": "false_positives",
    "dt_ignored": "ignored_detections",
    "ignored_dets": "ignored_detections",
}

# ---- The reference programs' answers


@cache
def expected(name):
    return json.loads((FIXTURES / f"expected/{name}.json").read_text(encoding="utf-8"))


def case_score():
    return close(expected("caltech/generated")["cases"]["case1"]["Reasonable"]["lamr"], 1e-9)


def close(value, tolerance=1e-12):
    """null in an answer file stands for NaN."""
    return pytest.approx(float("nan") if value is None else value, abs=tolerance, nan_ok=True)


def assert_matches(result, answer):
    """Counts and the reference points exactly, the score to 1e-14."""
    wanted = {COUNT_NAMES[key]: value for key, value in answer.items() if key in COUNT_NAMES}
    assert {key: getattr(result.counts, key) for key in wanted} == wanted
    assert_agrees(result.log_average_miss_rate, answer.get("lamr", answer.get("mr")), 1e-14)
    points = answer.get("ref_miss", answer.get("miss_at_refs"))
    if points:
        ours = np.maximum(result.reference_miss_rates, MISS_RATE_FLOOR)
        assert ours.tolist() == np.maximum(points, MISS_RATE_FLOOR).tolist()


def digest(content):
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


# ---- Running the program


def invoke(*arguments):
    return CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)


def run(*arguments, code=0):
    result = invoke(*arguments)
    assert result.exit_code == code, result.output
    return result


def run_json(*arguments, code=0):
    return json.loads(run(*arguments, "--json", code=code).stdout)


def headline(*arguments):
    """The leading score of `evaluate`."""
    (result,) = run_json("evaluate", *arguments)["results"]
    return next(iter(result["metrics"].values()))


def refusal(*arguments):
    result = run(*arguments, code=BAD_INPUT)
    assert not result.stdout
    return result.stderr


def kinds(*arguments, code=1):
    """What `check` finds, each with the score after its fix."""
    findings = run_json("check", *arguments, code=code)["findings"]
    return {finding["kind"]: finding["if_fixed"] for finding in findings}


def load(truth_path, path):
    truth = ce.load_ground_truth(truth_path)
    return truth, ce.load_detections(path, truth)


# ---- Files


def write(path, content=""):
    """Anything but text and bytes is written as JSON."""
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def csv_rows(text_or_path):
    text = text_or_path if "\n" in str(text_or_path) else Path(text_or_path).read_text("utf-8")
    return list(csv.DictReader(text.splitlines()))


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def svg_texts(path):
    elements = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return [element.text or "" for element in elements]


VBB_FIELDS = ("id", "pos", "occl", "lock", "posv")
NO_VISIBLE_BOX = [0, 0, 0, 0]


def write_vbb(path, frames, frame_count=30, version=1.4, order=VBB_FIELDS, **saving):
    """frames: {frame from 1: [(label, box) or (label, box, visible box), ...]}"""
    lists = np.empty((1, frame_count), dtype=object)
    lists.fill(np.zeros((0, 0)))
    labels = []
    for frame, objects in frames.items():
        records = np.empty((1, len(objects)), dtype=[(name, object) for name in order])
        for place, (label, box, *visible) in enumerate(objects):
            labels.append(label)
            values = {"id": len(labels), "pos": box, "occl": len(visible), "lock": 0}
            values["posv"] = visible[0] if visible else NO_VISIBLE_BOX
            records[0, place] = tuple(np.array(values[name]) for name in order)
        lists[0, frame - 1] = records
    video = {"nFrame": frame_count, "objLists": lists, "objLbl": np.array([labels], dtype=object)}
    scipy.io.savemat(write(path), {"A": video, "vers": version}, **saving)
    return Path(path)


SEQ_MAGIC = b"\xed\xfe\0\0"
SEQ_DESCRIPTION_OFFSET = 548
SEQ_HEADER_BYTES = 1024
SEQ_JPEG = 102
SEQ_TIMESTAMP = b"\1" * 8


def write_seq(path, frames, padding=0):
    description = struct.pack("<7I", *IMAGE_SIZE, 24, 8, 0, SEQ_JPEG, len(frames))
    header = SEQ_MAGIC.ljust(SEQ_DESCRIPTION_OFFSET, b"\0") + description
    parts = [header.ljust(SEQ_HEADER_BYTES, b"\0")]
    for frame in frames:
        parts += [struct.pack("<I", len(frame) + 4), frame, SEQ_TIMESTAMP, bytes(padding)]
    return write(path, b"".join(parts))


# ---- Boxes in memory


def scene(people, found, images=1, name="", **columns):
    """people: (image, box[, label]); found: (image, box, score[, label]). Boxes are x, y, w, h."""
    image_list = Images.named([f"image{number}" for number in range(images)], IMAGE_SIZE)

    def shared(rows, label_place):
        names = [row[label_place] if len(row) > label_place else "person" for row in rows]
        label, classes = encode(names)
        return {
            "images": image_list,
            "class_list": ClassList.named(classes),
            "image": np.array([row[0] for row in rows], dtype=np.int64),
            "box": np.array([row[1] for row in rows], dtype=float).reshape(-1, 4),
            "label": label,
        }

    optional = {"visible_box": np.zeros((len(people), 4))}
    for key, values in columns.items():
        optional[key] = np.array(values, dtype=bool if key in FLAGS else float)
    truth = ce.GroundTruth(**shared(people, 2), **optional, protocol="caltech")
    score = np.array([row[2] for row in found], dtype=float)
    return truth, ce.Detections(**shared(found, 3), score=score, name=name)
