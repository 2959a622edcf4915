"""The files of Ultralytics and of labelling tools, and the formats that are refused by name."""

import pytest

import caltech_eval as ce
from support import refusal, write
from support.awkward import HEIGHT, WIDTH
from support.writers import blank_png

BOX = "0.5 0.5 0.25 0.5"
BOX_IN_PIXELS = [3 * WIDTH / 8, HEIGHT / 4, WIDTH / 4, HEIGHT / 2]
DIAMOND = "0.375 0.5 0.5 0.25 0.625 0.5 0.5 0.75"  # the same box encloses it
KEYPOINTS = "0.45 0.4 2 0.55 0.6 1 0 0 0"
COCO_CLASS_COUNT = 80
TOOTHBRUSH = (79, 90)  # COCO's last class: its index, and its id


def data_set(yaml, label=f"0 {BOX}", folder="set"):
    for name in "ab":
        write(f"{folder}/images/val/{name}.png", blank_png())
    write(f"{folder}/labels/val/a.txt", label)
    write(f"{folder}/images/train/c.png", blank_png())
    write(f"{folder}/labels/train/c.txt", label)
    return write("set/data.yaml", f"names: [cat]\n{yaml}" if "nc:" not in yaml else yaml)


@pytest.mark.parametrize(
    ("yaml", "folder"),
    [
        ("val: images/val", "set"),
        ("val: [images/val]", "set"),
        ("val: ../images/val", "set"),
        ("path: ../elsewhere\nval: images/val", "elsewhere"),
        ("path: /content/moved\nval: images/val", "set"),
        ("path: mine\nval: images/val", "datasets/mine"),
        ("val: val.txt", "set"),
    ],
)
def test_where_a_data_yaml_points(yaml, folder):
    write("set/val.txt", "./images/val/a.png\n./images/val/b.png\n")
    truth = ce.load_ground_truth(data_set(yaml, folder=folder))
    assert truth.images.names == ("a", "b")
    assert (truth.label_names, truth.xywh.tolist()) == (["cat"], [BOX_IN_PIXELS])


@pytest.mark.parametrize(
    ("label", "prediction", "more"),
    [
        (BOX, f"{BOX} 0.9", ""),
        (BOX, f"{BOX} 0.9 7", ""),
        (DIAMOND, f"{DIAMOND} 0.9", ""),
        (DIAMOND, f"{DIAMOND} 0.9 7", ""),
        (f"{DIAMOND} 0.4 0.6", f"{DIAMOND} 0.4 0.6 0.9", ""),
        (f"{BOX} {KEYPOINTS}", f"{BOX} {KEYPOINTS} 0.9", "kpt_shape: [3, 3]"),
        (f"{BOX} {KEYPOINTS}", f"{BOX} {KEYPOINTS} 0.9 7", "kpt_shape: [3, 3]"),
    ],
)
def test_each_kind_of_row(label, prediction, more):
    truth = ce.load_ground_truth(data_set(f"val: images/val\n{more}", f"0 {label}"))
    found = ce.load_detections(write("mine/a.txt", f"0 {prediction}").parent, truth)
    assert truth.xywh.tolist() == found.xywh.tolist() == [BOX_IN_PIXELS]
    assert found.score.tolist() == [0.9]
    assert ("1 polygon" in truth.notes[0]) == label.startswith(DIAMOND)


@pytest.mark.parametrize("category", [TOOTHBRUSH[0], TOOTHBRUSH[0] + 1, TOOTHBRUSH[1]])
def test_each_numbering_of_predictions_json(category):
    yaml = f"nc: {COCO_CLASS_COUNT}\nval: images/val"
    truth = ce.load_ground_truth(data_set(yaml, f"{TOOTHBRUSH[0]} {BOX}"))
    record = {"image_id": "a", "category_id": category, "bbox": BOX_IN_PIXELS, "score": 0.9}
    found = ce.load_detections(write("predictions.json", [record]), truth)
    assert ce.evaluate(truth, found).average_precision == 1


@pytest.mark.parametrize(
    ("name", "path", "content"),
    [
        ("VisDrone", "a.txt", "684,8,273,116,1,4,0,0\n406,119,265,70,1,4,0,0"),
        ("VisDrone", "video.txt", "1,0,593,43,174,190,1,4,0,0"),
        ("IDL", "truth.idl", '"left/a.png": (10, 20, 60, 140);'),
        ("PredictionString", "submission.csv", "image_id,PredictionString\na,0.9 10 20 30 40"),
        (
            "CreateML",
            "boxes.json",
            [{"image": "a.jpg", "annotations": [{"label": "cat", "coordinates": {"x": 1}}]}],
        ),
        ("VIA", "via.json", {"a.jpg1": {"filename": "a.jpg", "regions": []}}),
    ],
)
def test_formats_that_are_refused_by_name(name, path, content):
    given = write(path, content).parts[0]
    assert name in refusal("evaluate", given, given)
    assert name in refusal("evaluate", write("truth.csv", "image,x,y,w,h\n1,1,1,5,5"), given)


def cvat_image(shape):
    image = f'<image name="a.jpg" width="200" height="200">{shape}</image>'
    return write("annotations.xml", f"<annotations><version>1.1</version>{image}</annotations>")


@pytest.mark.parametrize(
    ("tag", "numbers", "corners"),
    [
        ("ellipse", 'cx="50" cy="60" rx="20" ry="10"', [30, 50, 70, 70]),
        ("ellipse", 'cx="50" cy="60" rx="20" ry="10" rotation="90"', [40, 40, 60, 80]),
        ("mask", 'rle="0, 12" left="5" top="6" width="4" height="3"', [5, 6, 9, 9]),
    ],
)
def test_cvats_shapes_give_their_enclosing_box(tag, numbers, corners):
    truth = ce.load_ground_truth(cvat_image(f'<{tag} label="cat" {numbers}/>'))
    assert truth.xyxy.tolist() == [corners]


def test_labels_that_may_be_polygons_or_poses():
    row = f"0 {BOX} 0.45 0.4 0.55 0.6 0.5 0.7"
    write("labels/a.txt", row)
    size = {"image_size": (WIDTH, HEIGHT)}
    with pytest.raises(ce.InputError, match="polygons, or boxes with keypoints"):
        ce.load_ground_truth("labels", **size)
    as_polygon = ce.load_ground_truth("labels", format="yolo-polygon", **size)
    assert as_polygon.xyxy[0] == pytest.approx(
        [0.25 * WIDTH, 0.4 * HEIGHT, 0.55 * WIDTH, 0.7 * HEIGHT]
    )
    as_pose = ce.load_ground_truth(data_set("val: images/val\nkpt_shape: [3, 2]", row))
    assert as_pose.xywh[0] == pytest.approx(BOX_IN_PIXELS)


@pytest.mark.parametrize(
    ("format", "row"), [("yolo-polygon", DIAMOND), ("yolo-pose", f"{BOX} 0.45 0.4 0.55 0.6")]
)
def test_predictions_whose_kind_is_named(format, row):
    truth = ce.load_ground_truth(data_set("val: images/val"))
    write("found/a.txt", f"0 {row} 0.9")
    found = ce.load_detections("found", truth, format=format)
    assert found.xywh[0] == pytest.approx(BOX_IN_PIXELS)
    assert found.score.tolist() == [0.9]
