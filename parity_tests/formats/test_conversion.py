"""Each writer round-trips, and ground truth is read in each form."""

import hashlib
import json
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from PIL import Image

import caltech_eval as ce
from caltech_eval.formats.registry import TARGETS
from support import (
    FIXTURES,
    RESULTS,
    TRUTH,
    case_score,
    close,
    headline,
    refusal,
    run,
    run_json,
    snapshot,
    write,
    write_seq,
)


def convert(to, *inputs):
    output = f"{len(inputs)}{to}" + {"coco": ".json", "bbgt": ".txt" * (len(inputs) > 1)}.get(
        to, ""
    )
    return output, run("convert", *inputs, "--to", to, "-o", output).stderr


@pytest.mark.parametrize("to", TARGETS)
def test_detections_round_trip(to, tidy):
    assert headline(TRUTH, convert(to, TRUTH, tidy.folder)[0]) == tidy.score


@pytest.mark.parametrize("to", ["caltech", "bbgt", "coco"])
def test_ground_truth_round_trips_with_every_subset(to):
    def scores(truth):
        results = run_json(
            "evaluate", truth, RESULTS, *["--protocol", "caltech"] * (to == "bbgt"), "--all-subsets"
        )["results"]
        return [(result["metrics"], result["signature"]) for result in results]

    assert scores(convert(to, TRUTH)[0]) == scores(TRUTH)


@pytest.mark.parametrize("to", ["voc", "text", "yolo"])
def test_forms_without_visibility_say_so(to):
    path, notes = convert(to, TRUTH)
    assert "cannot hold: visible box" in notes
    assert "needs each person's visibility" in refusal("evaluate", path, RESULTS)
    ours, theirs = (
        run_json("evaluate", t, RESULTS, "--visibility", 0, "inf")["results"][0]
        for t in (path, TRUTH)
    )
    assert ours["counts"]["counted"] == theirs["counts"]["counted"]
    assert ("no ignore regions" in notes) == (to == "yolo") == (ours["counts"] != theirs["counts"])


def test_a_converted_copy_is_the_same_under_protocols_that_know_only_classes():
    ours, theirs = (
        run_json("evaluate", t, RESULTS, "--protocol=generic")["results"]
        for t in (convert("coco", TRUTH)[0], TRUTH)
    )
    assert (ours, list(ours[0]["per_class"])) == (
        [theirs[0] | {key: ours[0][key] for key in ("notes", "warnings")}],
        ["person"],
    )


def test_one_class_keeps_its_number():
    write("truth/a.txt", "cat 0 0 9 9\ndog 0 0 9 9")
    run("convert", "truth", "--class", "dog", "--image-size", 10, 10, "--to", "yolo", "-o", "out")
    assert Path("out/a.txt").read_text() == "1 0.45 0.45 0.9 0.9\n"


def test_the_converters_annotations_json():
    sets = {}
    for path in TRUTH.glob("*/*.vbb"):
        video = scipy.io.loadmat(path, mat_dtype=True)["A"][0, 0]
        frames = {
            str(frame): [
                {
                    "pos": o["pos"][0].tolist(),
                    "posv": o["posv"][0].tolist() if o["posv"].any() else 0,
                    "lbl": video["objLbl"][0, int(o["id"].item()) - 1].item(),
                }
                for o in objects.flat
            ]
            for frame, objects in enumerate(video["objLists"][0])
            if objects.size
        }
        sets.setdefault(path.parent.name, {})[path.stem] = {
            "nFrame": int(video["nFrame"].item()),
            "frames": frames,
        }
    assert headline(write("annotations.json", sets), RESULTS) == case_score()


def test_pedestrons_json():
    image = {"id": 1, "file_name": "set06_V000_I00029.jpg"}
    box = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [100, 100, 41, 100], "iscrowd": False}
    annotations = [box, box | {"bbox": [300, 0, 300, 400], "iscrowd": True}]
    truth = write(
        "test.json",
        {
            "images": [image],
            "annotations": annotations,
            "categories": [{"id": 1, "name": "pedestrain"}],
        },
    )
    found = write("mine.txt", "1,400,100,41,100,2\n1,100,100,41,100,1")
    assert "visibility" in refusal("evaluate", truth, found)
    (result,) = run_json("evaluate", truth, found, "--visibility", 0, "inf")["results"]
    assert list(result["counts"].values()) == [1, 1, 1, 1, 0, 1]


def test_yolo_labels_take_sizes_names_and_empty_images_from_their_data_set():
    write("set/data.yaml", "names: [cat, traffic light]")
    write("set/labels/val/a.txt", "1 0.5 0.5 0.5 0.5")
    for name in "ab":
        Image.new("RGB", (200, 100)).save(write(f"set/images/val/{name}.JPG"), "JPEG")
    write("mine/a.txt", "traffic light 0.9 50 25 150 75")
    write("mine/b.txt", "traffic light 0.95 50 25 150 75")
    (result,) = run_json("evaluate", "set/labels/val", "mine")["results"]
    assert (result["protocol"], result["counts"]["images"]) == ("generic", 2)
    assert result["per_class"]["traffic light"]["average_precision"] == 0.5

    shutil.rmtree("set/images")
    assert "--images" in refusal("evaluate", "set/labels/val", "mine")
    listing = write("list.txt", "a.jpg\nb.jpg\n")
    assert "--image-size" in refusal("evaluate", "set/labels/val", "mine", "--images", listing)
    assert headline(
        "set/labels/val", "mine", "--images", listing, "--image-size", 200, 100
    ) == close(0)


def test_several_splits_are_not_scored_together():
    for split in ("train", "val"):
        write(f"set/labels/{split}/{split}1.txt", "0 0.5 0.5 0.5 0.5")
    folder = Path("set/labels/val")
    assert f"--split val or by its folder: {folder}" in refusal("evaluate", "set", ".")


def test_a_results_file_name_outranks_its_id_and_one_key_does_not_make_a_pedestrian_benchmark():
    box = {"bbox": [0, 0, 9, 9], "occlusion": 0}
    images = [{"id": 1, "file_name": "2.jpg"}, {"id": 2, "file_name": "1.jpg"}]
    annotations = [box | {"image_id": n, "category_id": n} for n in (1, 2)]
    found = [
        box | {"image_id": 3 - n, "file_name": f"{3 - n}.jpg", "category_id": n, "score": 1}
        for n in (1, 2)
    ]
    assert headline(
        write("gt.json", {"images": images, "annotations": annotations}), write("dt.json", found)
    ) == close(1)


def test_nothing_is_overwritten_unasked_and_an_input_never():
    shutil.copytree(RESULTS, "mine")
    write("out.json", "precious")
    before = snapshot(".")
    assert "--force" in refusal("convert", TRUTH, "mine", "--to", "coco", "-o", "out.json")
    for place in ("mine", "mine/set06", "."):
        assert "would change the input" in refusal(
            "convert", TRUTH, "mine", "--to", "caltech", "-o", place, "--force"
        )
    assert snapshot(".") == before
    run("convert", TRUTH, "mine", "--to", "coco", "-o", "out.json", "--force")
    assert Path("out.json").read_text().startswith("[{")


@pytest.mark.parametrize("to", ["text", "voc"])
def test_names_never_choose_where_we_write(to):
    truth = write(
        "in/truth.csv", "image,class,x,y,w,h\n../../up,cat,1,1,5,5\n/abs/down,cat,1,1,5,5"
    )
    run("convert", truth, "--to", to, "-o", "a/b/out")
    assert {path.parts[:3] for path in snapshot(".")} == {("in", "truth.csv"), ("a", "b", "out")}
    found = write("in/found.csv", "image,class,score,x,y,w,h\n../../up,../../../x,1,1,1,5,5")
    assert "not usable as a file name" in refusal("convert", truth, found, "--to", "voc", "-o", "c")
    assert not Path("c").exists()


@pytest.mark.parametrize("padding", [0, 8])
def test_extract(padding):
    frames = [b"\xff\xd8" + bytes([number]) * 9 for number in range(61)]
    write_seq("videos/set06/V001.seq", frames, padding)
    run("extract", "videos", "--annotations", TRUTH, "-o", "out")
    pictures = {path.name: content for path, content in snapshot("out/images").items()}
    assert pictures == {"set06_V001_I00029.jpg": frames[29], "set06_V001_I00059.jpg": frames[59]}
    ours, whole = (
        ce.load_ground_truth("out/annotations"),
        ce.load_ground_truth(TRUTH, dataset="UsaTest01002"),
    )
    np.testing.assert_array_equal(ours.xywh, whole.xywh[whole.image < 2])
    assert "--force" in refusal("extract", "videos", "-o", "out")


@pytest.mark.parametrize(("to", "place"), [("yolo", "labels"), ("coco", "annotations.json")])
def test_extract_puts_annotations_where_their_tools_look(to, place):
    write_seq("videos/set06/V001.seq", [b"\xff\xd8abc"] * 61)
    run("extract", "videos", "--annotations", TRUTH, "--to", to, "-o", "out")
    assert {path.name for path in Path("out").iterdir()} == {"images", place}


def test_a_format_of_one_class_gets_the_people():
    rows = [f"set06_V000_I00029,{name},{x},0,20,50" for x, name in enumerate(["car", "person"])]
    truth = write("truth.csv", "\n".join(["image,class,x,y,w,h", *rows]))
    found = write(
        "found.csv", "\n".join(["image,class,x,y,w,h,score", *(f"{row},1" for row in rows)])
    )
    output, said = convert("caltech", truth, found)
    assert "1 detection of others is left out" in said
    (written,) = snapshot(output).values()
    assert list(map(float, written.decode().split(","))) == [30, 1, 0, 20, 50, 1]


def test_a_damaged_video_leaves_nothing():
    whole = write_seq("videos/a.seq", [b"\xff\xd8abc"] * 60).read_bytes()
    for content, message in [
        (whole[:-30], "frame 59"),
        (whole[:572] + struct.pack("<I", 2**31) + whole[576:], "limit"),
    ]:
        write("videos/b.seq", content)
        assert message in refusal("extract", "videos", "-o", "out")
        assert [path.name for path in Path().iterdir()] == ["videos"]


def test_extract_a_real_video(public):
    video = public / "caltech/video/peds30.seq"
    run("extract", video, "--step", 1, "-o", "out")
    pictures = snapshot("out")
    assert len({hashlib.sha256(content).digest() for content in pictures.values()}) == 30
    assert all(
        content in video.read_bytes() and Image.open(path).convert("L").size == (640, 480)
        for path, content in pictures.items()
    )


def coco_and_table(categories):
    """The last two classes have a box each, and the table finds both."""
    boxes = {number: [30 * number, 0, 20, 20] for number in list(categories)[-2:]}
    truth = {
        "images": [{"id": 7, "file_name": "a.jpg", "width": 400, "height": 100}],
        "categories": [{"id": number, "name": name} for number, name in categories.items()],
        "annotations": [{"image_id": 7, "category_id": at, "bbox": boxes[at]} for at in boxes],
    }
    rows = [f"a.jpg,{categories[at]},{30 * at},0,20,20,0.9" for at in boxes]
    return write("gt.json", truth), write("dt.csv", "\n".join(["image,class,x,y,w,h,score", *rows]))


@pytest.mark.parametrize("ids", [(5, 9), (0, 1)])
def test_converted_results_have_the_ground_truths_category_ids(ids):
    output, _ = convert("coco", *coco_and_table(dict(zip(ids, ("car", "bus"), strict=True))))
    written = json.loads(Path(output).read_text())
    assert [(one["image_id"], one["category_id"]) for one in written] == [(7, at) for at in ids]


@pytest.mark.parametrize("to", ["voc", "text", "yolo"])
def test_a_class_with_an_empty_namesake_keeps_its_name(to):
    truth, found = coco_and_table({0: "car", 1: "bus", 2: "car"})
    size = "--image-size", 400, 100
    assert headline(convert(to, truth)[0], found, *size, "--protocol", "generic") == 0
    converted = ce.load_detections(convert(to, truth, found)[0], ce.load_ground_truth(truth))
    assert sorted(converted.label_names) == ["bus", "car (2)"]


def test_conversion_keeps_classes_that_the_ground_truths_list_lacks():
    case = FIXTURES / "inputs/unannotated-classes-in-threshold"
    run("convert", case / "gt.json", case / "dt.json", "--to", "text", "-o", "out")
    rows = [row for path in Path("out").iterdir() for row in path.read_text().splitlines()]
    assert len(rows) == len(json.loads((case / "dt.json").read_text()))
