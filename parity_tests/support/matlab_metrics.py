"""The cases of evaluateObjectDetection, as the inputs that it takes, and their comparison."""

import json

import numpy as np
import pandas as pd

import caltech_eval as ce
from support import FIXTURES
from support.agreement import assert_agrees, assert_curve

AVERAGES = 1e-12
CURVE_COLUMNS = [("Precision", "Recall"), ("MR", "FPPI")]
CURVES = sum(CURVE_COLUMNS, ())
SPACING = 10  # between the unit boxes that stand in for MATLAB's pairing tables
CASES = {
    path.stem: json.loads(path.read_text())
    for path in sorted(FIXTURES.glob("matlab-metrics/*.json"))
}


def numbers(values):
    """The files spell NaN and infinity as text."""
    return np.array(values, dtype=float)


def _boxes(case, values):
    return np.array(values, dtype=np.float32 if case.get("single") else float).reshape(-1, 4)


def truth_of(case):
    return [
        (_boxes(case, image["gt_boxes"]), pd.Categorical(image["gt_labels"], case["classes"]))
        for image in case["images"]
    ]


def detections_of(case):
    return [
        (
            _boxes(case, image["det_boxes"]),
            numbers(image.get("det_scores", [])),
            pd.Categorical(image["det_labels"], case["classes"]),
        )
        for image in case["images"]
    ]


def metrics_of(case, **options):
    return ce.evaluate_object_detection(
        detections_of(case), truth_of(case), case["thresholds"], **options
    )


def unit_box(place, width=1.0):
    return [SPACING * place, 0, width, 1]


def assert_rows(rows, answers):
    for row, answer in zip(rows, answers, strict=True):
        for key, value in answer.items():
            assert np.shape(row[key]) == np.shape(value), key
            if key == "NumObjects":
                assert row[key] == value
            elif key not in CURVES:
                assert_agrees(row[key], value, AVERAGES)
        for y, x in CURVE_COLUMNS:
            for at in range(len(answer.get(y, answer.get(x, [])))):  # one for each threshold
                assert_curve([row[y][at], row[x][at]], [answer[y][at], answer[x][at]])
