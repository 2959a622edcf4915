"""Damaged and oversized files give a result or our own error: no crash, hang or full memory."""

import gzip
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import caltech_eval as ce
from caltech_eval.files.source import open_file
from caltech_eval.formats.caltech import seq
from support import FIXTURES, TRUTH, load, refusal, write, write_seq, write_vbb
from support.damage import survives
from support.samples import VBB_OBJECTS, VBB_TEXT
from support.systems import ON_WINDOWS, link

FRAME = "set06_V000_I00029"
RIDER = {"identity": "rider", "x0": 1, "y0": 2, "x1": 30, "y1": 80, "tags": ["occluded>10"]}
ECP = {"children": [RIDER]}
XML = (
    "<annotation><size><width>9</width></size><object><name>a</name>"
    "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax></bndbox>"
    "</object></annotation>"
)
CVAT = (
    '<annotations><image name="a" width="9" height="9"><polygon label="a" points="1,1;5,2;3,4"/>'
    '<box label="b" xtl="1" ytl="1" xbr="5" ybr="5" rotation="9"/></image></annotations>'
)
LABELME = {"shapes": [{"label": "a", "points": [[1, 1], [5, 5]], "shape_type": "circle"}]}


def cache(name):
    scipy.io.savemat(
        f"{name}-All.mat", {name: np.array([None, *[np.ones((2, 5))] * 200], dtype=object)[1:]}
    )
    return Path(f"{name}-All.mat")


def copied(name):
    return Path(shutil.copy(FIXTURES / name, "."))


TRUTHS = {
    "vbb": lambda: write_vbb("set06/V000.vbb", VBB_OBJECTS, 60),
    "compressed vbb": lambda: write_vbb("set06/V000.vbb", VBB_OBJECTS, 60, do_compression=True),
    "vbb text": lambda: write("set06/V000.txt", VBB_TEXT),
    "vbb json": lambda: write(
        "a.json",
        {
            "set06": {
                "V000": {
                    "nFrame": 60,
                    "frames": {"29": [{"pos": [9, 9, 30, 70], "posv": 0, "lbl": "person"}]},
                }
            }
        },
    ),
    "bbgt": lambda: write(
        f"{FRAME}.txt", "% bbGt version=3\n" + "person 9 9 30 70 1 9 9 30 60 0 0\n" * 2
    ),
    "gt mat": lambda: cache("gt"),
    "coco": lambda: copied("kaist/edge/baseline_gt.json"),
    "odgt": lambda: copied("crowdhuman/edge/baseline_gt.odgt"),
    "ecp": lambda: write("a.json", ECP),
    "voc": lambda: write("a.xml", XML),
    "cvat": lambda: write("a.xml", CVAT),
    "labelme": lambda: write("a.json", LABELME),
    "text": lambda: write("a.txt", "cat 1 2 30 40 difficult\nhot dog 1 2 30 40\n"),
    "yolo": lambda: write("a.txt", "0 0.5 0.5 0.1 0.1\n1 0.5 0.5 0.1 0.1\n"),
    "csv": lambda: write(
        "a.csv", 'image,class,x,y,w,h,difficult\na,"b c",1,2,3,4,0\nb,c,1,2,3,4,\n'
    ),
}
DETECTIONS = {
    "kit": lambda: write("set06/V000.txt", "30,1,2,30,60,0.5\n60,1,2,30,60,0.5\n"),
    "per frame": lambda: write("set06/V000/I00029.txt", "1,2,30,60,0.5\n" * 2),
    "indexed": lambda: write("a.txt", "frame;x;y;w;h;score\n1;1;2;30;60;1\n2;1,5;2;30;60;0,5\n"),
    "comp4": lambda: write("comp4_det_test_person.txt", f"{FRAME} 0.5 1 2 30 60\n" * 2),
    "yolo": lambda: write(f"{FRAME}.txt", "0 0.5 0.5 0.1 0.2 0.9\n" * 2),
    "csv": lambda: write("a.csv", "set,video,frame,x,y,w,h,score\n6,0,30,1,2,30,60,0.5\n"),
    "coco": lambda: write(
        "a.json", [{"image_id": 1, "category_id": 1, "bbox": [1, 2, 30, 60], "score": 0.5}] * 2
    ),
    "darknet": lambda: write(
        "a.txt",
        f"{FRAME}.jpg: Predicted in 1\nperson: 88%\t(left_x: 3 top_y: 1 width: 30 height: 60)",
    ),
    "zip": lambda: Path(
        shutil.make_archive("a", "zip", write("in/a.txt", "1,1,2,30,60,0.5").parent)
    ),
    "tar": lambda: Path(
        shutil.make_archive("a", "gztar", write("in/a.txt", "1,1,2,30,60,0.5").parent)
    ),
}


@pytest.mark.parametrize("name", TRUTHS)
def test_mutated_ground_truth(name):
    def use(path):
        truth = ce.load_ground_truth(path)
        assert ce.evaluate(truth, ce.load_detections(nothing, truth)).signature

    nothing = write("empty/nothing.json", "[]")
    survives(TRUTHS[name](), use)


@pytest.mark.parametrize("name", DETECTIONS)
def test_mutated_detections(name):
    truth = ce.load_ground_truth(TRUTH, dataset="UsaTest01001")
    survives(
        DETECTIONS[name](),
        lambda path: ce.evaluate(truth, ce.load_detections(path, truth), as_is=True).metrics,
    )


def test_mutated_video():
    survives(
        write_seq("a.seq", [b"\xff\xd8abc"] * 40), lambda path: list(seq.frames(open_file(path), 1))
    )


def test_mutated_records():
    survives(copied("tfod/plain/detections.tfrecord"), lambda path: load(path, path), rounds=40)


def test_mutated_detection_cache():
    truth = ce.load_ground_truth(TRUTH)
    survives(cache("dt"), lambda path: ce.load_detections(path, truth), rounds=100)


def test_mutated_citypersons_annotations():
    boxes = np.array([[1, 9, 9, 30, 70, 24000, 9, 9, 30, 60]], dtype=np.uint16)
    image = {"cityname": "ulm", "im_name": "ulm_000000_000019_leftImg8bit.png", "bbs": boxes}
    scipy.io.savemat("anno_val.mat", {"anno_val_aligned": np.array([image] * 3, dtype=object)})
    survives(Path("anno_val.mat"), ce.load_ground_truth, rounds=100)


def zeros(stream):
    with stream:
        for _ in range(1500):
            stream.write(bytes(1 << 20))


def cap_memory():
    import resource  # Windows has no such module

    resource.setrlimit(resource.RLIMIT_AS, (1200 << 20,) * 2)


@pytest.mark.parametrize("name", ["bomb.json.gz", "bomb.tar.gz", "bomb.zip"])
def test_expansion_is_refused_under_a_cap_on_memory_and_time(name):
    if name.endswith("zip"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            zeros(archive.open("set06/V000.txt", "w"))
    else:
        write(name, gzip.compress(b"[" + b" " * (1 << 24)) * 600)
    done = subprocess.run(
        [sys.executable, "-m", "caltech_eval", "evaluate", TRUTH, name],
        preexec_fn=None if ON_WINDOWS else cap_memory,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 2
    assert "expands to more than" in done.stderr


def test_nesting_is_limited():
    write("mine/" + "deep/" * 30 + "a.txt")
    assert "levels of folders" in refusal("evaluate", TRUTH, "mine")
    assert "deep.json" in refusal("evaluate", TRUTH, write("deep.json", '[{"a": ' + "[" * 100_000))


def test_a_link_up_the_tree_is_not_followed():
    write("mine/a.txt")
    link("mine/loop", Path("mine").absolute())
    assert len(ce.load_detections("mine", ce.load_ground_truth(TRUTH))) == 0


def test_xml_entities_are_refused():
    assert "entities" in refusal(
        "evaluate", write("a.xml", f'<!DOCTYPE a [<!ENTITY a "b">]>{XML}'), "."
    )
