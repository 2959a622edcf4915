"""PASCAL 1.00, MOTChallenge and KITTI."""

import re

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import caltech_eval as ce
from support import refusal, run_json, write
from support.agreement import (
    PRINTED_SCORES,
    assert_agrees,
)

KITTI_3D = "1 1 1 0 0 0 0"
PASCAL = """# Compatible with PASCAL Annotation Version 1.00
Database : "Rh\N{LATIN SMALL LETTER O WITH CIRCUMFLEX}ne-Alpes"
Image size (X x Y x C) : 640 x 480 x 3
Objects with ground truth : 2 { "PASperson" "PASpersonStanding" }
Bounding box for object 1 "PASperson" (Xmin, Ymin) - (Xmax, Ymax) : (10, 20) - (60, 140)
Bounding box for object 2 "PASpersonStanding" (Xmin, Ymin) - (Xmax, Ymax) : (70, 20) - (90, 80)
"""


def scored(*arguments):
    (result,) = run_json("evaluate", *arguments)["results"]
    return result["counts"] | result["metrics"]


# The answers are from pycocotools 2.0.11, with KITTI's DontCare as a crowd.
@pytest.mark.parametrize(
    ("truth", "found", "options", "answer"),
    [
        ("mot/TUD-Campus/gt.txt", "mot/TUD-Campus/det.txt", [], (359, 0.3125, 0.7109)),
        ("mot/TUD-Campus", "mot/TUD-Campus", [], (359, 0.3125, 0.7109)),
        ("kitti/label_2", "kitti/results", ["--class=Car"], (381, 0.4442, 0.6357)),
    ],
)
def test_real_files(truth, found, options, answer, public):
    values = scored(public / truth, public / found, "--protocol=coco", *options)
    counted, *scores = answer
    assert values["counted"] == counted
    assert_agrees([values["AP"], values["AP50"]], scores, 6e-5, PRINTED_SCORES)


def test_penn_fudan_beside_pycocotools(public):
    """No detector's results can be downloaded, so each person gets one seeded detection."""
    rng = np.random.default_rng(0)
    paths = sorted(public.glob("pennfudan/Annotation/*.txt"))
    annotations, results = [], []
    lines = ["image,score,x,y,w,h"]
    for image, path in enumerate(paths):
        for corners in re.findall(r"\((\d+), (\d+)\) - \((\d+), (\d+)\)", path.read_text()):
            left, top, right, bottom = map(int, corners)
            box = [left, top, right - left, bottom - top]
            person = {"id": len(annotations) + 1, "bbox": box, "area": box[2] * box[3]}
            moved = (box + box[2] * rng.uniform(-0.3, 0.3, 4)).tolist()
            score = rng.random()
            place = {"image_id": image, "category_id": 1}
            annotations.append(place | person | {"iscrowd": 0})
            results.append(place | {"bbox": moved, "score": score})
            lines.append(",".join(map(str, [f"{path.stem}.png", score, *moved])))

    listing = {"images": [{"id": image} for image in range(len(paths))], "categories": [{"id": 1}]}
    truth = COCO(write("gt.json", listing | {"info": {}, "annotations": annotations}))
    reference = COCOeval(truth, truth.loadRes(results), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()

    found = write("found.csv", "\n".join(lines))
    values = scored(public / "pennfudan/Annotation", found, "--protocol=coco")
    assert values["counted"] == 423
    assert_agrees([values["AP"], values["AP50"]], reference.stats[:2])


def test_pascal_in_latin_1():
    write("truth/a.txt", PASCAL.encode("latin-1"))
    truth = ce.load_ground_truth("truth")
    assert truth.xyxy.tolist() == [[10, 20, 60, 140], [70, 20, 90, 80]]
    assert (truth.classes, truth.protocol) == (("person",), "generic")
    assert truth.images.sizes.tolist() == [[640, 480]]


@pytest.mark.parametrize(("cut", "words"), [(8, "line 6"), (96, "says that it has 2")])
def test_a_pascal_file_that_is_cut_short(cut, words):
    write("truth/a.txt", PASCAL[:-cut])
    with pytest.raises(ce.InputError, match=words):
        ce.load_ground_truth("truth")


@pytest.fixture
def mot():
    """Frame 1 of each sequence has a pedestrian, a static person, a car and a flagged box."""
    rows = ["1,1,0,0,9,9,1,1,1", "1,2,20,0,9,9,1,7,1", "1,3,40,0,9,9,1,3,1", "1,4,60,0,9,9,0,1,1"]
    found = "".join(f"1,-1,{x},0,9,9,0.{9 - x // 20}\n" for x in (0, 20, 40, 60))
    for name in ("MOT17-02", "MOT17-04"):
        write(f"train/{name}/gt/gt.txt", "\n".join(rows))
        write(f"train/{name}/det/det.txt", found)
        write(f"results/{name}.txt", found.replace("-1", "5").replace("\n", ",-1,-1,-1\n"))
    write("train/MOT17-02/seqinfo.ini", "[Sequence]\nseqLength=7\nimWidth=100\nimHeight=50")


@pytest.mark.usefixtures("mot")
@pytest.mark.parametrize("found", ["train", "results"])
def test_a_benchmarks_folder(found):
    values = scored("train", found, "--protocol=generic")
    wanted = {"images": 8, "counted": 2, "ignored": 4, "true_positives": 2, "false_positives": 2}
    assert {key: values[key] for key in wanted} == wanted
    truth = ce.load_ground_truth("train")
    result = ce.evaluate(truth, ce.load_detections(found, truth), "generic")
    assert ce.interval(result, resamples=1).resampling.unit == "videos"


@pytest.mark.usefixtures("mot")
def test_one_sequence():
    values = scored("train/MOT17-02/gt/gt.txt", "results/MOT17-02.txt", "--protocol=generic")
    assert (values["images"], values["true_positives"]) == (7, 1)
    assert "ground truth first" in refusal("evaluate", "results", "train", "--protocol=generic")
    write("train/MOT17-02/gt/labels.txt", "cat\ndog\nbird")
    assert "another meaning" in refusal("evaluate", "train", "results", "--protocol=generic")


@pytest.mark.parametrize("protocol", ["generic", "coco"])
def test_dont_care_is_a_region_for_every_class(protocol):
    rows = ["Car 0 0 0 0 0 9 9", "Pedestrian 0 0 0 20 0 29 9", "DontCare -1 -1 -10 50 0 99 50"]
    write("labels/1.txt", "".join(f"{row} {KITTI_3D}\n" for row in rows))
    found = [*rows[:2], "Car 0 0 0 60 0 69 9", "Pedestrian 0 0 0 70 0 79 9"]
    write("results/1.txt", "".join(f"{row} {KITTI_3D} 0.9\n" for row in found))
    values = scored("labels", "results", "--protocol", protocol)
    assert (values["counted"], values["true_positives"], values["false_positives"]) == (2, 2, 0)
    assert "another matcher" in refusal("evaluate", "labels", "results")
    for files in (("results", "results"), ("labels", "labels")):
        assert "ground truth first" in refusal("evaluate", *files, "--protocol", protocol)
