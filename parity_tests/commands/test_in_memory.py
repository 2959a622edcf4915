"""Objects in place of files, the forms that `Evaluator` takes, and results for a notebook."""

import json
import re
import sys

import numpy as np
import pandas as pd
import pytest
import supervision as sv
from pycocotools.coco import COCO

import caltech_eval as ce
from support import FIXTURES, RESULTS, TRUTH, close, expected, load, write

GT, DT = FIXTURES / "coco/plain/gt.json", FIXTURES / "coco/plain/dt.json"
AP = close(expected("coco")["cases"]["plain"]["stats"]["AP"])
BOX, ELSEWHERE = [10.0, 10, 50, 90], [200.0, 10, 240, 90]
FOUND = {"boxes": [BOX], "scores": [0.9]}


def with_numpy(results):
    return [
        one | {"bbox": np.array(one["bbox"]), "image_id": np.int64(one["image_id"])}
        for one in results
    ]


@pytest.mark.parametrize("as_truth", [lambda: json.loads(GT.read_text()), lambda: COCO(GT)])
@pytest.mark.parametrize(
    "as_found", [list, with_numpy, pd.DataFrame, lambda r: COCO(GT).loadRes(r)]
)
def test_coco_objects(as_truth, as_found):
    truth = ce.load_ground_truth(as_truth())
    result = ce.evaluate(truth, ce.load_detections(as_found(json.loads(DT.read_text())), truth))
    from_files = ce.evaluate(*load(GT, DT))
    assert (result.value(), result.signature) == (AP, from_files.signature)
    assert len(result.notes) == len(from_files.notes)


def test_data_frames_follow_the_rules_of_tables():
    write("classes.txt", "a file in the working folder\nmust not be read")
    columns = {"image": ["a", "b"], "class": 0, "xmin": 1, "ymin": 1, "xmax": 9, "ymax": 9}
    truth = ce.load_ground_truth(pd.DataFrame(columns).set_index("image"))
    found = pd.DataFrame(columns | {"sure": [0.5, np.nan]})
    assert truth.classes == ("0",)
    detections = ce.load_detections(found[:1], truth, columns={"score": "sure"})
    assert ce.evaluate(truth, detections).average_precision == 0.5
    with pytest.raises(ce.InputError, match="no score column"):
        ce.load_detections(found, truth)
    with pytest.raises(ce.InputError, match="NaN"):
        ce.evaluate(truth, ce.load_detections(found, truth, columns={"score": "sure"}))


def scored(*batch, protocol="generic", **keywords):
    evaluator = ce.Evaluator(protocol, **keywords)
    evaluator.update(*batch)
    return evaluator.compute()


def test_images_without_ids_and_targets_without_boxes():
    evaluator = ce.Evaluator("generic")
    evaluator.update([FOUND, FOUND], [{"boxes": [BOX]}, {}])
    evaluator.update({}, {"boxes": [BOX]})
    other = ce.Evaluator("generic")
    other.update(FOUND, {"boxes": [BOX]})
    assert evaluator.merge(other).compute().counts == (4, 3, 0, 2, 1, 0)
    with pytest.raises(ce.InputError, match="some have none"):
        evaluator.update(FOUND, {"image_id": 9})


def test_detections_without_ids_need_every_image_of_a_loaded_truth():
    truth = ce.load_ground_truth(write("truth.csv", "image,x,y,w,h\na,1,1,5,5\nb,10,10,40,80"))
    result = scored([{}, FOUND], truth=truth)
    assert (result.counts.true_positives, "order" in result.notes[-1]) == (1, True)
    with pytest.raises(ce.InputError, match="1 image came without an id"):
        scored([FOUND], truth=truth)


def test_a_list_for_each_key():
    found = {"boxes": [np.zeros((0, 4)), np.array([BOX])], "scores": [[], [0.9]]}
    truth = {"image_id": [5, 7], "boxes": [[BOX], [BOX]], "class_labels": [[1], [1]]}
    assert scored(found, truth).counts[:4] == (2, 2, 0, 1)


def test_supervision():
    boxes = np.array([BOX, ELSEWHERE])
    found = sv.Detections(boxes, confidence=np.array([0.9, 0.8]), class_id=np.array([0, 0]))
    truth = sv.Detections(boxes, class_id=np.array([0, 1]), data={"iscrowd": np.array([0, 0])})
    result = scored([found, sv.Detections.empty()], [truth, sv.Detections.empty()])
    assert result.counts == (2, 2, 0, 1, 1, 0)
    assert scored(found, truth, boxes="xywh").counts == (1, 2, 0, 1, 1, 0)

    loaded = ce.load_ground_truth(write("t.csv", "image,class,x,y,w,h\na,dog,10,10,40,80"))
    found.data["class_name"] = np.array(["dog", "cat"])
    assert scored(found, None, "a", truth=loaded).per_class["dog"]["recall"] == 1
    with pytest.raises(ce.InputError, match="'scores' is missing"):
        scored(truth, truth)


@pytest.mark.parametrize("protocol", ["coco", "generic"])
def test_label_0_of_a_model_with_one_class(protocol):
    found = FOUND | {"labels": [0], "image_id": 1}
    annotation = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [10, 10, 40, 80]}
    categories = [{"id": 1, "name": "person"}]
    content = {"images": [{"id": 1}], "annotations": [annotation], "categories": categories}
    results = [scored(found, protocol=protocol, truth=ce.load_ground_truth(content))]
    for label in (1, "person"):
        results.append(scored(found, {"boxes": [BOX], "labels": [label]}, protocol=protocol))
    assert [result.counts.true_positives for result in results] == [1, 1, 1]


def test_fractions_are_treated_as_in_files():
    fractions = {"boxes": [[0.1, 0.1, 0.5, 0.9]]}
    found = fractions | {"scores": [1]}
    assert scored(found, fractions).average_precision == 1
    with pytest.raises(ce.InputError, match="measures in pixels"):
        scored(found, fractions, protocol="coco")
    with pytest.raises(ce.InputError, match="sizes are unknown"):
        scored(FOUND, fractions)
    centred = {"boxes": [[0.15, 0.5, 0.2, 0.8]], "orig_size": [100, 200]}
    assert scored(FOUND, centred, protocol="coco", truth_boxes="cxcywh").value() == close(1)


@pytest.mark.parametrize(
    "second",
    [
        {"boxes": [BOX, ELSEWHERE], "scores": [0.9, 0.1], "labels": [1, 1]},
        {"boxes": [BOX], "scores": [0.5], "labels": [1]},
        {"boxes": [BOX], "scores": [0.9], "labels": [2]},
        {"boxes": [[10, 10, 50, 94]], "scores": [0.9], "labels": [1]},
        {},
    ],
)
def test_a_second_update_with_other_boxes_is_an_error(second):
    first, other = ce.Evaluator("generic"), ce.Evaluator("generic")
    first.update(FOUND | {"labels": [1]}, {"image_id": 1})
    other.update(second, {"image_id": 1})
    for add in (lambda: first.update(second, {"image_id": 1}), lambda: first.merge(other)):
        with pytest.raises(ce.InputError, match="given twice"):
            add()


def test_a_rerun_in_half_precision_counts_once_and_is_noted():
    found = [FOUND, {"boxes": [[10, 10, 50.25, 90]], "scores": [0.898]}]
    result = scored(found, [{"image_id": 1, "boxes": [BOX]}] * 2)
    assert result.counts[3:5] == (1, 0)
    assert "came twice" in result.notes[-1]


def flat_evaluator(least_score):
    truth, found = load(TRUTH, RESULTS)
    evaluator = ce.Evaluator(truth=truth, boxes="xywh")
    for image, name in enumerate(truth.images.names):
        own = found.take((found.image == image) & (found.score >= least_score))
        evaluator.update({"image_id": name, "boxes": own.xywh, "scores": own.score})
    return evaluator


@pytest.mark.filterwarnings("error", "ignore:This is not the full benchmark")
def test_flat_scores():
    evaluator = flat_evaluator(-np.inf)
    scores = evaluator.compute_flat(list(evaluator.protocol.subsets))
    assert len(scores) == len(evaluator.protocol.subsets) * len(evaluator.protocol.metrics)
    assert all(re.fullmatch(r"\w+", key) and type(value) is float for key, value in scores.items())
    assert next(iter(scores)) == "Reasonable_MR2"
    assert scores["Occ_heavy_MR2"] == evaluator.compute("HO").value()


def test_a_cut_off_that_shortens_the_curve_is_a_warning():
    with pytest.warns(UserWarning, match="The curve ends at .* lower the model's score threshold"):
        flat_evaluator(0.6).compute_flat()


def test_frames_and_html(monkeypatch):
    result = scored(FOUND | {"labels": ["<b>"]}, {"boxes": [BOX] * 2, "labels": ["<b>", "dog"]})
    assert result.to_frame().average_precision.tolist() == [0.5]
    classes = result.to_frame("class")
    assert classes[["class", "counted", "recall"]].values.tolist() == [["<b>", 1, 1], ["dog", 1, 0]]
    assert result.to_frame("confusion").to_numpy().sum() == 2
    page = result._repr_html_()
    assert "<td>&lt;b&gt;</td>" in page
    assert "<td>50.00</td>" in page

    labels = ce.classify(["a", "b"], ["a", "a"])
    assert labels.to_frame().recall.tolist() == [1, 0]
    assert "accuracy 50.00%" in labels._repr_html_()
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ce.InputError, match=r"\[pandas\]"):
        result.to_frame()


def test_a_list_of_classes_is_never_replaced_by_a_better_fit():
    images = [{"id": number} for number in range(9)]
    annotations = [{"image_id": n, "category_id": 1, "bbox": [10, 10, 40, 80]} for n in range(9)]
    categories = [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]
    content = {"images": images, "annotations": annotations, "categories": categories}
    truth = ce.load_ground_truth(content)
    dogs = [FOUND | {"labels": [1], "image_id": number} for number in range(9)]
    assert scored(dogs, truth=truth, classes=["cat", "dog"]).average_precision == 0


@pytest.mark.parametrize(
    ("truth", "keywords", "words"),
    [
        ({"boxes": [BOX, ELSEWHERE], "labels": [0, -1]}, {}, "padding"),
        ({"boxes": [BOX, [0, 0, 0, 0]]}, {}, "padding"),
        ({"boxes": [BOX], "visibility": [30]}, {"protocol": "citypersons"}, "not percent"),
        ({"boxes": [BOX]}, {"classes": {"cat": 0}}, "from numbers to names"),
    ],
)
def test_targets_that_would_give_a_wrong_score(truth, keywords, words):
    with pytest.raises(ce.InputError, match=words):
        scored(FOUND, truth, **keywords)


def test_eurocity_scores_a_class_without_a_name():
    tags = {"occluded_percent": [0], "truncated_percent": [0], "labels": [1]}
    assert scored(FOUND, {"boxes": [BOX], **tags}, protocol="ecp").counts.true_positives == 1


def test_paths_in_place_of_boxes_are_explained():
    with pytest.raises(ce.InputError, match="load_ground_truth"):
        ce.evaluate("annotations", "results")
