"""Each usual mistake, applied to a detector that is right, is named with the figure that it hid."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.cli.demo import DATA
from caltech_eval.engine.suppression import survivors
from support import FIXTURES, close, expected, headline, kinds, run, scene, snapshot, write

SERIOUS = {"frame-shift", "corner-boxes", "centre-boxes", "scale", "duplicates"}


def corners(rows):
    return rows + np.c_[np.zeros((len(rows), 3)), rows[:, 1:3], np.zeros(len(rows))]


def centres(rows):
    return rows + np.c_[np.zeros(len(rows)), rows[:, 3:5] / 2, np.zeros((len(rows), 3))]


def scaled(x, y):
    return lambda rows: rows * [1, x, y, x, y, 1]


def unsuppressed(rows):
    return np.vstack([rows, rows + [0, 1, 1, 0, 0, -1e-6], rows - [0, 1, 0.5, 0, 0, 2e-6]])


MISTAKES = {
    "frames from 0": (lambda rows: rows - [1, 0, 0, 0, 0, 0], {"frame-shift"}),
    "frames from 2": (lambda rows: rows + [1, 0, 0, 0, 0, 0], {"frame-shift"}),
    "corners": (corners, {"corner-boxes"}),
    "centres": (centres, {"centre-boxes"}),
    "doubled": (scaled(2, 2), {"scale"}),
    "416 square": (scaled(416 / 640, 416 / 480), {"scale"}),
    "y alone": (scaled(1, 512 / 480), {"scale"}),
    "normalised": (scaled(1 / 640, 1 / 480), {"scale"}),
    "normalised after padding": (scaled(1 / 640, 1 / 640), {"scale"}),
    "letterboxed": (lambda rows: rows + [0, 0, 80, 0, 0, 0], {"scale"}),
    "letterboxed and resized": (
        lambda rows: scaled(0.8, 0.8)(rows + [0, 0, 80, 0, 0, 0]),
        {"scale"},
    ),
    "yolo's numbers": (
        lambda rows: scaled(1 / 640, 1 / 480)(centres(rows)),
        {"centre-boxes", "scale"},
    ),
    "scaled corners": (lambda rows: scaled(1.5, 1.5)(corners(rows)), {"corner-boxes", "scale"}),
    "no suppression": (unsuppressed, {"duplicates"}),
}


@pytest.fixture(params=["synthetic", "RPN+BF", "ACF++"])
def right(request):
    if request.param == "synthetic":
        return DATA / "annotations", DATA / "res/Two-stage"
    folder = request.getfixturevalue("public") / "caltech"
    return folder / "annotations", folder / "res" / request.param


def spoil(folder, mistake):
    for path in folder.rglob("*.txt"):
        rows = np.loadtxt(path.read_text().replace(",", " ").splitlines(), ndmin=2)
        np.savetxt(write("mine" / path.relative_to(folder)), mistake(rows), "%.12g")
    return "mine"


@pytest.mark.parametrize("name", MISTAKES)
def test_each_mistake_is_named(name, right):
    mistake, wanted = MISTAKES[name]
    found = kinds(right[0], spoil(right[1], mistake))
    assert found.keys() - {"short-curve"} == wanted
    assert [found[kind] for kind in wanted] == [
        close(headline(*right), 0.01 if name == "no suppression" else 1e-3)
    ] * len(wanted)


@pytest.mark.parametrize(
    "name", ["corners", "416 square", "letterboxed and resized", "yolo's numbers"]
)
def test_evaluate_names_the_cause_and_its_options_mend_it(name):
    truth, detector = DATA / "annotations", DATA / "res/Two-stage"
    spoil(detector, MISTAKES[name][0])
    before = snapshot("mine")
    cause = next(
        line
        for line in run("evaluate", truth, "mine").stdout.splitlines()
        if "likely cause" in line
    )
    assert headline(truth, "mine") > 0.9
    assert headline(truth, "mine", *cause.split("With ")[1].split(",")[0].split()) == close(
        headline(truth, detector), 1e-3
    )
    assert snapshot("mine") == before


def test_cut_off_scores(right):
    found = kinds(
        right[0], spoil(right[1], lambda rows: rows[rows[:, 5] > np.quantile(rows[:, 5], 0.92)])
    )
    assert found["short-curve"] is None
    assert not found.keys() & SERIOUS


def test_missing_images(right):
    found = kinds(right[0], spoil(right[1], lambda rows: rows[rows[:, 0] < 0.7 * rows[:, 0].max()]))
    assert found.keys() - {"short-curve"} == {"missing-images"}


def test_one_forgotten_video(public):
    write(Path(shutil.copytree(public / "caltech/res/MS-CNN", "mine")) / "set07/V001.txt")
    assert kinds(public / "caltech/annotations", "mine") == {"missing-images": None}


def test_images_numbered_one_off():
    rows = np.loadtxt(DATA / "res/Two-stage/set06/V000.txt", delimiter=",") / [30, 1, 1, 1, 1, 1]
    np.savetxt("mine.txt", rows[rows[:, 0] > 1] - [1, 0, 0, 0, 0, 0])
    assert kinds(DATA / "annotations", "mine.txt")["frame-shift"] < 0.25


def test_classes_numbered_from_zero():
    folder = FIXTURES / "coco/plain"
    found = [
        box | {"category_id": box["category_id"] - 1}
        for box in json.loads((folder / "dt.json").read_text())
    ]
    right = close(expected("coco")["cases"]["plain"]["stats"]["AP"])
    assert kinds(folder / "gt.json", write("mine.json", found))["class-shift"] == right
    assert (
        headline(folder / "gt.json", "mine.json", "--classes", FIXTURES / "voc/plain/classes.txt")
        == right
    )


def test_a_sound_detector_exits_with_0():
    assert (
        "None of the usual mistakes"
        in run("check", DATA / "annotations", DATA / "res/Two-stage").stdout
    )


@pytest.mark.parametrize("name", expected("caltech/usatest")["results"])
def test_no_real_detector_is_accused(name, usa_test, detector):
    found = {finding.kind for finding in ce.check(usa_test, detector(name)).findings}
    # SSD's file for set06/V013 really does stop a fifth of the way through the video.
    assert found - {"short-curve"} == ({"missing-images"} if name == "SSD" else set())


def test_a_subset_that_is_hard_for_everyone_is_not_a_mistake(public):
    arguments = (
        public / "caltech/annotations",
        public / "caltech/res/RPN+BF",
        "--subset",
        "Scale=far",
    )
    assert "likely cause" not in run("evaluate", *arguments).stdout


def test_suppression_is_greedy():
    _, chain = scene([], [(0, (3 * step, 0, 10, 10), -step) for step in range(5)])
    assert survivors(chain, 0.5).tolist() == [True, False, True, False, True]
