"""evaluateObjectDetection, bboxPrecisionRecall and bboxOverlapRatio against their answers."""

import json

import numpy as np
import pandas as pd
import pytest

import caltech_eval as ce
from support import FIXTURES, expected
from support.matlab_metrics import (
    AVERAGES,
    CASES,
    CURVES,
    assert_rows,
    detections_of,
    metrics_of,
    numbers,
    truth_of,
    unit_box,
)

# scripts/save_matlab_answers.m writes this. It is there only if someone has run it in MATLAB.
MATLAB_ANSWERS = FIXTURES / "expected/matlab-object-detection.json"


def of_kind(kind):
    return [name for name, case in CASES.items() if case["kind"] == kind]


@pytest.fixture
def real(public):
    return lambda name: json.loads((public / f"matlab-metrics/{name}.json").read_text())


def assert_answer(metrics, case):
    """Every part of the answer is checked: one that is not known here is a KeyError."""
    for part, answer in case["expected"].items():
        if part == "bboxPrecisionRecall":
            assert_precision_recall(case, case["thresholds"][0], answer)
            continue
        if part in ("ClassMetrics", "DatasetMetrics", "ImageMetrics", "metricsByArea"):
            rows = {
                "ClassMetrics": metrics.class_metrics.values(),
                "DatasetMetrics": [metrics.dataset_metrics],
                "ImageMetrics": metrics.image_metrics,
                "metricsByArea": metrics.metrics_by_area(numbers(case.get("area_ranges", []))),
            }[part]
            assert_rows(rows, [answer] if part == "DatasetMetrics" else answer)
            continue
        positive = [one for one in case["thresholds"] if one > 0]  # confusionMatrix refuses 0
        ours = {
            "ConfusionMatrix": metrics.confusion_matrix(),
            "NormalizedConfusionMatrix": metrics.confusion_matrix(normalize=True),
            "confusionMatrix": metrics.confusion_matrix(case.get("score_thresholds", []), positive),
            "precisionRecall_scores": [row["Scores"] for row in metrics.class_metrics.values()],
        }[part]
        for matrix, expected_matrix in zip(ours, answer, strict=True):
            np.testing.assert_array_equal(matrix, numbers(expected_matrix), err_msg=part)


def assert_precision_recall(case, threshold, answer):
    boxes = [(boxes, labels) for boxes, _, labels in detections_of(case)]
    ours = ce.bbox_precision_recall(boxes, truth_of(case), threshold, bug_for_bug=True)
    answers = [answer["precision"], answer["recall"]]
    np.testing.assert_allclose(ours, answers, rtol=0, atol=case.get("tolerance", 0))


def assert_overlaps(case):
    ours = ce.bbox_overlap_ratio(case["a"], case["b"], case["ratio"])
    np.testing.assert_allclose(ours, case["expected"], rtol=0, atol=case.get("tolerance", 0))


# ---- The synthetic cases


@pytest.mark.parametrize("name", of_kind("object_detection"))
def test_object_detection(name):
    assert_answer(metrics_of(CASES[name], bug_for_bug=True), CASES[name])


@pytest.mark.parametrize("name", of_kind("bbox_precision_recall"))
def test_precision_recall(name):
    assert_precision_recall(CASES[name], CASES[name]["threshold"], CASES[name]["expected"])


@pytest.mark.parametrize("name", of_kind("overlap"))
def test_overlap(name):
    assert_overlaps(CASES[name])


def test_every_case_is_of_a_tested_kind():
    kinds = {case["kind"] for case in CASES.values()}
    assert kinds == {"object_detection", "bbox_precision_recall", "overlap"}


# ---- Real MATLAB, and real boxes


@pytest.mark.parametrize("name", ["plates", "course_note_R2026"])
def test_real_boxes(real, name):
    assert_answer(metrics_of(real(name), bug_for_bug=True), real(name))


def test_random_overlaps_in_the_documentation():
    """MATLAB's default random stream is NumPy's old one from this seed, filled in by columns."""
    stream = np.random.RandomState(5489)
    a, b = (10 * stream.rand(4, count).T + [0, 0, 10, 10] for count in (5, 10))
    printed = expected("matlab-overlaps")["first_rows"]
    ours = ce.bbox_overlap_ratio(a, b)[: len(printed)]
    np.testing.assert_allclose(ours, printed, rtol=0, atol=5e-5)


def test_the_examples_in_the_documentation(real):
    assert_overlaps(real("doc_overlap_pair"))
    case = real("doc_bbox_precision_recall")
    assert_precision_recall(case, case["threshold"], case["expected"])
    (image,) = case["images"]
    assert ce.bbox_precision_recall(image["det_boxes"], image["gt_boxes"]) == (1 / 3, 0.5)


def test_the_curves_of_saved_figures(real):
    assert_saved_figure(real("pcb_curves_roboflow"))
    assert_saved_figure(real("pcb_curves_tdd"))


def assert_saved_figure(case):
    """Only the order of the hits is known, so boxes that give that order stand in."""
    answer = case["expected"]
    for label, (objects, hits) in enumerate(zip(case["objects"], case["hits"], strict=True)):
        boxes = [unit_box(place) if hit == "1" else unit_box(-1) for place, hit in ranked(hits)]
        found = [(boxes, -np.arange(len(hits), dtype=float))]
        metrics = ce.evaluate_object_detection(found, [[unit_box(n) for n in range(objects)]])
        row = {key: [answer[key][label]] for key in ("AP", "Precision", "Recall")}
        assert_rows(metrics.class_metrics.values(), [row])

    truth = [[[0, 0, area, 1]] for area in case["areas"]]
    metrics = ce.evaluate_object_detection([([], [])] * len(truth), truth)
    by_area = metrics.metrics_by_area(numbers(case["area_ranges"]))
    assert [row["NumObjects"] for row in by_area] == answer["NumObjectsByArea"]


def ranked(hits):
    """Each detection, with the number of hits before it."""
    return zip(np.cumsum([0] + [hit == "1" for hit in hits[:-1]]).tolist(), hits, strict=True)


# ---- Answers that a user saved in MATLAB


def assert_saved_answers(saved):
    """The script saves each part as one flat list, in NumPy's order, with null for NaN."""
    assert saved["cases"]
    for name, answer in saved["cases"].items():
        metrics = metrics_of(CASES[name], bug_for_bug=True)
        ours = {
            key: np.concatenate([row[key].ravel() for row in metrics.class_metrics.values()])
            for key in ("AP", "LAMR", *CURVES)
        }
        ours["ConfusionMatrix"] = metrics.confusion_matrix().ravel()
        assert answer.keys() == ours.keys()
        for key, values in answer.items():
            theirs = np.array(values, dtype=float).ravel()
            np.testing.assert_allclose(ours[key], theirs, 0, AVERAGES, err_msg=f"{name}: {key}")


def as_the_script_saves(case):
    answer = case["expected"]
    flat = {
        key: np.concatenate([numbers(row[key]).ravel() for row in answer["ClassMetrics"]])
        for key in ("AP", "LAMR", *CURVES)
    }
    flat["ConfusionMatrix"] = np.ravel(answer["ConfusionMatrix"])
    return {
        key: json.loads(pd.Series(v).to_json(orient="values", double_precision=15))
        for key, v in flat.items()
    }


def test_saved_answers_are_compared():
    saved = {"cases": {"degenerate_classes": as_the_script_saves(CASES["degenerate_classes"])}}
    assert_saved_answers(saved)
    saved["cases"]["degenerate_classes"]["AP"][0] = 0.5
    with pytest.raises(AssertionError, match="degenerate_classes: AP"):
        assert_saved_answers(saved)


if MATLAB_ANSWERS.exists():

    def test_answers_saved_in_matlab():
        assert_saved_answers(json.loads(MATLAB_ANSWERS.read_text()))


def test_the_functions_of_the_manual():
    found = [([[10, 10, 20, 40], [50, 10, 20, 40]], [0.9, 0.8], ["a", "b"])]
    objects = [([[14, 10, 20, 40], [50, 10, 20, 40]], ["a", "b"])]  # the first has an IoU of 2/3
    metrics = ce.evaluate_object_detection(found, objects, np.arange(0.5, 1, 0.05))
    of_all, of_classes = metrics.summarize()
    assert (of_all["NumObjects"], of_all["mAP0.5"], of_all["mAP0.75"]) == (2, 1, 0.5)
    assert (of_classes["a"]["AP0.65"], of_classes["a"]["APOverlapAvg"]) == (1, 0.4)
    assert metrics.average_precision(overlap_threshold=[0.75, 0.5]).tolist() == [[0, 1], [1, 1]]
    precision, recall, scores = metrics.precision_recall("a", 0.75)
    assert [one[0].tolist() for one in (precision, recall, scores)] == [
        [[1, 0]],
        [[0, 0]],
        [1, 0.9],
    ]
    with pytest.raises(ce.InputError, match="not one of the thresholds"):
        metrics.average_precision("a", 0.52)
