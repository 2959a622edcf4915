"""What version 0.1.0 converted still opens whole, and its fingerprints still hold.

Version 0.1.0 wrote each folder of fixtures/stored/0.1.0 from the files in `source`.
"""

import pytest

import caltech_eval as ce
from caltech_eval.scoring import fingerprints
from support import FIXTURES, close

STORED = FIXTURES / "stored/0.1.0"
OBJECTS = ("source/truth.csv", "source/found.csv")
PEOPLE = ("source/people", "source/walker.txt")
IMAGE_SIZE = (128, 128)
# Worked out by hand. The cat's AP is 2/3 and the others' 1; one of the two people is found.
OBJECTS_AP = 8 / 9
PEOPLE_AP = 1 / 2
# As version 0.1.0 printed them for the sources.
OBJECTS_FINGERPRINT = "6c462f3ccfb7"
PEOPLE_FINGERPRINT = "6368987f85fd"


def scored(truth_path, detections_path, **options):
    truth = ce.load_ground_truth(STORED / truth_path, **options)
    return ce.evaluate(truth, ce.load_detections(STORED / detections_path, truth), "generic")


@pytest.mark.parametrize(
    "files",
    [
        OBJECTS,
        ("coco/truth.json", "coco/found.json"),
        *((f"{form}/truth", f"{form}/found") for form in ("voc", "text", "yolo")),
        *((OBJECTS[0], f"{form}/found") for form in ("voc", "text", "yolo")),
    ],
    ids=" ".join,
)
def test_objects(files):
    result = scored(*files, image_size=IMAGE_SIZE)
    assert (result.average_precision, len(result.detections)) == (close(OBJECTS_AP), 5)
    if files[0] != "yolo/truth":  # that format cannot hold the difficult box
        assert result.fingerprint == OBJECTS_FINGERPRINT


@pytest.mark.parametrize(
    "files", [PEOPLE, ("caltech/truth", "caltech/found"), ("bbgt/truth", "bbgt/found.txt")]
)
def test_people(files):
    result = scored(*files)
    assert (result.average_precision, result.fingerprint) == (PEOPLE_AP, PEOPLE_FINGERPRINT)


def test_a_fingerprint_does_not_depend_on_how_many_boxes_are_digested_at_once(monkeypatch):
    monkeypatch.setattr(fingerprints, "_ROWS_AT_ONCE", 2)
    assert scored(*OBJECTS, image_size=IMAGE_SIZE).fingerprint == OBJECTS_FINGERPRINT
