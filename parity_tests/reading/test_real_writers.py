"""Files that supervision, globox and pandas write score as their boxes do from arrays."""

from pathlib import Path

import globox
import numpy as np
import pandas as pd
import pytest
import supervision as sv

import caltech_eval as ce
from support import write
from support.awkward import HEIGHT, WIDTH, make_awkward, scores_of
from support.writers import DETECTION_FORMS, TRUTH_FORMS, blank_png

DATA_SETS = {
    "plain": make_awkward(1, "plain", "plain", "mixed"),
    "digits": make_awkward(2, "digits from 1", "numbers", "mixed"),
    "two words": make_awkward(3, "two words", "spaces", "large"),
}


@pytest.fixture(params=DATA_SETS)
def data(request):
    return DATA_SETS[request.param]


def scores(truth_path, detections_path, **truth_options):
    truth = ce.load_ground_truth(truth_path, **truth_options)
    return scores_of(ce.evaluate(truth, ce.load_detections(detections_path, truth), "generic"))


def plain_detections(data):
    return DETECTION_FORMS["coco with its lists"].write(data, Path("found"))


def plain_truth(data):
    return TRUTH_FORMS["coco"].write(data, Path("truth"))


def supervision_detections(rows, **more):
    corners = np.array([row.numbers("xyxy") for row in rows], dtype=float).reshape(-1, 4)
    return sv.Detections(corners, class_id=np.array([row.label for row in rows], dtype=int), **more)


@pytest.mark.parametrize("form", ["yolo", "coco", "voc"])
def test_supervisions_data_sets(form, data):
    annotations = {}
    for image, rows in data.by_image(data.truth):
        path = write(f"source/{data.images[image]}.png", blank_png())
        annotations[str(path)] = supervision_detections(rows)
    dataset = sv.DetectionDataset(list(data.classes), list(annotations), annotations)
    options = {}
    if form == "yolo":
        truth = "set/labels"
        dataset.as_yolo("set/images", truth, "set/data.yaml")
    elif form == "coco":
        truth = "set/annotations.json"
        dataset.as_coco("set/images", truth)
    else:
        truth = "set/annotations"
        dataset.as_pascal_voc("set/images", truth)
        options = {"offset": (-1, -1)}  # it counts pixels from 1, as VOC does
    assert scores(truth, plain_detections(data), **options) == data.scores_from_arrays()


def test_supervisions_csv(data):
    with sv.CSVSink("found.csv") as sink:
        for image, rows in data.by_image(data.detections):
            names = np.array([data.classes[row.label] for row in rows])
            confidence = np.array([row.score for row in rows])
            found = supervision_detections(rows, confidence=confidence, data={"class_name": names})
            sink.append(found, {"image": f"{data.images[image]}.jpg"})
    assert scores(plain_truth(data), "found.csv") == data.scores_from_arrays()


def globox_set(data, rows):
    annotations = globox.AnnotationSet()
    for image, own in data.by_image(rows):
        boxes = [
            globox.BoundingBox.create(
                label=data.classes[row.label], coords=row.numbers("xyxy"), confidence=row.score
            )
            for row in own
        ]
        annotations.add(globox.Annotation(f"{data.images[image]}.jpg", (WIDTH, HEIGHT), boxes))
    return annotations


@pytest.mark.parametrize(
    ("method", "path", "keywords"),
    [
        ("save_coco", "truth.json", {"auto_ids": True}),
        ("save_pascal_voc", "truth", {}),
        ("save_cvat", "truth.xml", {}),
        ("save_labelme", "truth", {}),
        ("save_txt", "truth", {}),
    ],
)
def test_globoxs_ground_truth(method, path, keywords, data):
    if method == "save_txt" and " " in "".join(data.classes):
        keywords = {"separator": ","}
    getattr(globox_set(data, data.truth), method)(path, **keywords)
    assert scores(path, plain_detections(data)) == data.scores_from_arrays()


@pytest.mark.parametrize("conf_last", [False, True])
@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("box_format", ["LTRB", "LTWH", "XYWH"])
def test_globoxs_detections(box_format, relative, conf_last, data):
    globox_set(data, data.detections).save_txt(
        "found",
        box_format=globox.BoxFormat[box_format],
        relative=relative,
        conf_last=conf_last,
        separator="," if " " in "".join(data.classes) else " ",
    )
    try:
        assert scores(plain_truth(data), "found") == data.scores_from_arrays()
    except ce.InputError:
        # Rows of six fractions may be YOLO's, and only the boxes can tell that they are not.
        assert relative
        assert data.classes[0].isdecimal()


def test_globoxs_via_file_is_refused_by_name(data):
    for name in data.images:
        write(f"images/{name}.jpg", blank_png())
    globox_set(data, data.truth).save_via_json("truth.json", image_folder="images")
    with pytest.raises(ce.InputError, match="VIA"):
        ce.load_ground_truth("truth.json")


PANDAS_OPTIONS = {
    "defaults": {},
    "no index": {"index": False},
    "european": {"sep": ";", "decimal": ","},
    "tabs": {"sep": "\t", "index": False},
    "excel": {"encoding": "utf-8-sig", "lineterminator": "\r\n", "quoting": 1},
    "scientific": {"float_format": "%.10e"},
}


@pytest.mark.parametrize("options", PANDAS_OPTIONS)
def test_pandas_tables(options, data):
    def frame(rows):
        table = pd.DataFrame(rows)
        table["image"] = [f"{data.images[image]}.jpg" for image in table["image"]]
        table["label"] = [data.classes[label] for label in table["label"]]
        return table

    # An outer join gives an image without objects a row of blanks, and makes the rest floats.
    every_image = pd.DataFrame({"image": [f"{name}.jpg" for name in data.images]})
    truth = frame(data.truth).drop(columns="score").merge(every_image, how="outer")
    truth.to_csv("truth.csv", **PANDAS_OPTIONS[options])
    frame(data.detections).to_csv("found.csv", **PANDAS_OPTIONS[options])
    assert scores("truth.csv", "found.csv") == data.scores_from_arrays()
