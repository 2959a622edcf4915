"""Files that could pass for another kind, and names that could pass for something else."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import caltech_eval as ce
from support import refusal, run, run_json, write
from support.writers import blank_png

BOX = "0.5 0.5 0.25 0.5"
DIAMOND = "0.375 0.5 0.5 0.25 0.625 0.5 0.5 0.75"
COCO_KEYPOINTS = " ".join(["0.5 0.5 1"] * 17)
HEADER = "image,class,x,y,w,h"
VOC_BOX = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>20</xmax><ymax>50</ymax></bndbox>"


def counts(*arguments):
    found = run_json("evaluate", *arguments)["results"][0]["counts"]
    return found["counted"], found["true_positives"], found["false_positives"]


def data_set(label, more="", name="a"):
    write(f"set/images/val/{name}.png", blank_png())
    write(f"set/labels/val/{name}.txt", label)
    return write("set/data.yaml", f"names: [cat]\nval: images/val\n{more}")


def voc_file(path, label="person", size=""):
    write(path, f"<annotation>{size}<object><name>{label}</name>{VOC_BOX}</object></annotation>")


@pytest.mark.parametrize(
    ("label", "prediction", "more"),
    [
        (f"{BOX} {COCO_KEYPOINTS}", f"{BOX} {COCO_KEYPOINTS}", "kpt_shape: [17, 3]"),
        (f"{BOX} 0.5 0.5 1 0.5 0.5 1 0 0 0", f"{BOX} {'0.5 0.5 0.9 ' * 3}", "kpt_shape: [3, 3]"),
        (BOX, f"{BOX} {COCO_KEYPOINTS}", ""),
        (DIAMOND, DIAMOND, ""),
    ],
)
def test_poses_and_oriented_boxes_without_confidences(label, prediction, more):
    write("found/a.txt", f"0 {prediction}")
    assert "save_conf=True" in refusal("evaluate", data_set(f"0 {label}", more), "found")


@pytest.mark.parametrize("names", [("0", "00", "7"), ("1", "01", "001"), ("01", "02", "03")])
def test_classes_that_are_equal_as_numbers(names):
    rows = [f"a,{name},{100 * place},0,20,50" for place, name in enumerate(names)]
    write("truth.csv", "\n".join([HEADER, *rows]))
    write("found.csv", "\n".join([f"{HEADER},score", *(f"{row},0.9" for row in rows)]))
    assert counts("truth.csv", "found.csv") == (3, 3, 0)


def test_an_image_that_is_called_license():
    for name in ("a", "license"):
        data_set(f"0 {BOX}", name=name)
        write(f"found/{name}.txt", f"0 {BOX} 0.9")
    write("found/README.txt", f"Each row is like this:\n0 {BOX} 0.9")
    assert counts("set/labels/val", "found") == (2, 2, 0)


def test_the_class_after_the_score():
    write("truth/a.txt", "0 100 120 140 216\n1 300 200 460 280")
    write("found/a.txt", "100 120 140 216 0.95 0\n300 200 460 280 0.9 1")
    advice = refusal("evaluate", "truth", "found").partition("Say so with ")[2].partition(". ")[0]
    assert counts("truth", "found", *shlex.split(advice)) == (2, 2, 0)


def test_rows_without_a_class():
    write("truth/a.txt", "person 100 120 140 216")
    write("found/a.txt", "100 120 140 216 0.95")
    assert "--column" in refusal("evaluate", "truth", "found")
    roles = ("x", "y", "x2", "y2", "score")
    columns = [f"--column={role}={number}" for number, role in enumerate(roles, 1)]
    assert counts("truth", "found", *columns) == (1, 1, 0)


def test_the_pictures_of_another_split():
    write("set/images/test/a.png", blank_png())
    write("found/a.txt", f"0 {BOX} 0.9")
    message = refusal("evaluate", data_set(f"0 {BOX}"), "found", "--images", "set/images/test")
    assert str(Path("set/labels/test")) in message
    assert counts("set/data.yaml", "found", "--images", "set/images/val") == (1, 1, 0)


def test_a_bad_label_is_blamed_and_not_the_data_yaml():
    label = Path("labels/val/a.txt")
    assert f"{label}, line 1" in refusal("evaluate", data_set("0 0.5 0.5"), ".")


def test_a_list_of_pictures_as_cvat_writes_it():
    data_set(f"0 {BOX}")
    write("set/val.txt", "data/images/val/a.png")
    assert len(ce.load_ground_truth(write("set/data.yaml", "names: [cat]\nval: val.txt"))) == 1


@pytest.mark.parametrize("name", ["default", "Test"])
def test_an_image_set_as_cvat_names_it(name):
    voc_file("truth/Annotations/a.xml")
    write(f"truth/ImageSets/Main/{name}.txt", "a\nempty")
    assert ce.load_ground_truth("truth").images.names == ("a", "empty")


def test_detections_on_the_images_that_a_list_leaves_out():
    for name in "ab":
        voc_file(f"truth/{name}.xml")
    rows = [f"{name},person,1,1,19,49,0.9" for name in "ab"]
    arguments = ("truth", "found.csv", "--images", write("list.txt", "a"))
    write("found.csv", "\n".join([f"{HEADER},score", *rows]))
    assert counts(*arguments) == (1, 1, 0)
    assert "1 row on images that are not scored, left out" in run("evaluate", *arguments).stderr


def test_kaist_with_every_frame():
    size = "<size><width>640</width><height>512</height></size>"
    for frame in (19, 20):
        voc_file(f"truth/set06/V000/I{frame:05}.xml", size=size)
    assert "step=20" in ce.load_ground_truth("truth").caveats[0]
    assert "step=20" not in "".join(ce.load_ground_truth("truth", step=20).caveats)


def test_converted_coco_results_say_their_class_ids():
    write("truth.csv", f"{HEADER}\na,dog,0,0,20,50\na,car,50,0,20,50")
    write("found.csv", f"{HEADER},score\na,car,50,0,20,50,0.9")
    said = run("convert", "truth.csv", "found.csv", "--to", "coco", "-o", "found.json").output
    run("convert", "truth.csv", "--to", "coco", "-o", "truth.json")
    truth = ce.load_ground_truth("truth.json")
    assert ", ".join(map("{} {}".format, truth.class_ids, truth.classes)) in " ".join(said.split())
    assert counts("truth.json", "found.json") == (2, 1, 0)


def test_a_class_list_in_the_wrong_order_is_diagnosed():
    rows = [f"a,{name},{100 * place},0,20,50" for place, name in enumerate(["cat", "dog"])]
    write("truth.csv", "\n".join([HEADER, *rows]))
    write("found/a.txt", "0 0.9 0 0 20 50\n1 0.8 100 0 120 50")
    right = run("evaluate", "truth.csv", "found", "--classes", write("right.txt", "cat\ndog"))
    assert "wrong-classes" not in right.output
    truth = ce.load_ground_truth("truth.csv")
    swapped = ce.load_detections("found", truth, classes=["dog", "cat"], match_classes="from-0")
    assert [finding.kind for finding in ce.check(truth, swapped).findings] == ["wrong-classes"]


def test_darknets_json_is_refused_by_name():
    write("result.json", '[{"frame_id": 1, "filename": "a.png", "objects": []}]')
    assert "Darknet's result.json" in refusal("evaluate", data_set(f"0 {BOX}"), "result.json")


def test_arguments_of_the_wrong_type():
    path = data_set(f"0 {BOX}")
    truth = ce.load_ground_truth(path, image_size=np.array([64, 48]))
    assert truth.images.sizes.tolist() == [[64, 48]]
    for call, message in [
        (lambda: ce.load_ground_truth(path, images=[]), "names no image"),
        (lambda: ce.load_detections([{"image_id": 1}], truth), "missing required field `bbox`"),
        (lambda: ce.load_detections(np.ones((2, 7)), truth), "use Evaluator"),
        (lambda: ce.load_detections("found", str(path)), "what load_ground_truth gave"),
        (lambda: ce.load_detections("found", truth, columns=["score=7"]), "a dictionary"),
    ]:
        with pytest.raises(ce.InputError, match=message):
            call()


def test_json_that_is_no_results_is_refused_with_its_cause():
    path = data_set(f"0 {BOX}")
    box = {"image_id": "a", "bbox": [1, 1, 20, 40]}
    for content, cause in [
        ([box], "needs a score"),
        ([box | {"score": 0.5, "category_id": "person"}], "number of its class"),
        ({"shapes": [{"label": "person", "points": [[1, 1], [9, 9]]}]}, "LabelMe"),
    ]:
        assert cause in refusal("evaluate", path, write("found.json", content))
