"""Helpers that tests share."""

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
from caltech_eval.boxes import Images, encode
from caltech_eval.cli import program

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
CASE = FIXTURES / "caltech/case1"
TRUTH, RESULTS = CASE / "annotations", CASE / "res/Generated"
COUNT_NAMES = {"images": "images", "gt_counted": "counted", "gt": "counted", "gt_ignored": "ignored"}
COUNT_NAMES |= {"tp": "true_positives", "fp": "false_positives"}
COUNT_NAMES |= {"dt_ignored": "ignored_detections", "ignored_dets": "ignored_detections"}


@cache
def expected(name):
    return json.loads((FIXTURES / f"expected/{name}.json").read_text(encoding="utf-8"))


def case_figure():
    return close(expected("caltech/generated")["cases"]["case1"]["Reasonable"]["lamr"], 1e-9)


def close(value, tolerance=1e-12):
    """null in an answer file stands for NaN."""
    return pytest.approx(float("nan") if value is None else value, abs=tolerance, nan_ok=True)


def assert_matches(result, answer):
    """Counts and the reference points exactly, the score to 1e-14."""
    wanted = {COUNT_NAMES[key]: value for key, value in answer.items() if key in COUNT_NAMES}
    assert {key: getattr(result.counts, key) for key in wanted} == wanted
    assert result.log_average_miss_rate == close(answer.get("lamr", answer.get("mr")), 1e-14)
    if points := answer.get("ref_miss", answer.get("miss_at_refs")):
        assert np.maximum(result.reference_miss_rates, 1e-10).tolist() == np.maximum(points, 1e-10).tolist()


def run(*arguments, code=0):
    result = CliRunner().invoke(program, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def run_json(*arguments, code=0):
    return json.loads(run(*arguments, "--json", code=code).stdout)


def figure(*arguments):
    """The headline figure of `evaluate`."""
    (result,) = run_json("evaluate", *arguments)["results"]
    return next(iter(result["metrics"].values()))


def refusal(*arguments):
    result = run(*arguments, code=2)
    assert not result.stdout
    return result.stderr


def write(path, content=""):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def write_vbb(path, frames, frame_count=30, version=1.4, order=("id", "pos", "occl", "lock", "posv"), **saving):
    """frames: {frame from 1: [(label, box[, visible box])]}"""
    lists, labels = np.empty((1, frame_count), dtype=object), []
    lists.fill(np.zeros((0, 0)))
    for frame, objects in frames.items():
        records = np.empty((1, len(objects)), dtype=[(name, object) for name in order])
        for index, (label, box, *visible) in enumerate(objects):
            labels.append(label)
            values = {"id": len(labels), "pos": box, "posv": [*visible, [0] * 4][0], "occl": len(visible), "lock": 0}
            records[0, index] = tuple(np.array(values[name]) for name in order)
        lists[0, frame - 1] = records
    annotation = {"nFrame": frame_count, "objLists": lists, "objLbl": np.array([labels], dtype=object)}
    scipy.io.savemat(write(path), {"A": annotation, "vers": version}, **saving)
    return Path(path)


def scene(people, found, images=1, name="", **fields):
    """people: (image, box[, label]); found: (image, box, score[, label]). Both in x, y, w, h."""
    images = Images.named([f"image{number}" for number in range(images)], (640, 480))

    def columns(rows, width):
        label, classes = encode([row[width] if len(row) > width else "person" for row in rows])
        box = np.array([row[1] for row in rows], dtype=float).reshape(-1, 4)
        image = np.array([row[0] for row in rows], dtype=np.int64)
        return {"images": images, "image": image, "box": box, "label": label, "classes": classes}

    fields = {"visible_box": np.zeros((len(people), 4))} | {k: np.array(v, dtype=float) for k, v in fields.items()}
    truth = ce.GroundTruth(**columns(people, 2), fields=fields, protocol="caltech")
    return truth, ce.Detections(**columns(found, 3), score=np.array([row[2] for row in found], dtype=float), name=name)


def kinds(*arguments, code=1):
    """What `check` finds, with the figure once mended."""
    return {finding["kind"]: finding["if_fixed"] for finding in run_json("check", *arguments, code=code)["findings"]}


def write_seq(path, frames, padding=0):
    header = (b"\xed\xfe\0\0".ljust(548, b"\0") + struct.pack("<7I", 640, 480, 24, 8, 0, 102, len(frames))).ljust(
        1024, b"\0"
    )
    return write(
        path, header + b"".join(struct.pack("<I", len(f) + 4) + f + b"\1" * 8 + bytes(padding) for f in frames)
    )


def load(truth_path, path):
    truth = ce.load_ground_truth(truth_path)
    return truth, ce.load_detections(path, truth)


def digest(content):
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def svg_texts(path):
    return [text.text or "" for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]
