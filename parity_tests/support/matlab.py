"""The cases of MATLAB's two functions, as the inputs that those take, and their comparison."""

import json

import numpy as np
import pandas as pd

import caltech_eval as ce
from support import FIXTURES
from support.agreement import assert_agrees, assert_curve

CASES = {path.stem: json.loads(path.read_text()) for path in sorted(FIXTURES.glob("matlab/*.json"))}
MULTICLASS = CASES["random_multiclass"]


def inputs(case):
    """The detections, the ground truth by class, and the threshold."""

    def typed(image, key):
        return np.array(image[key], dtype=float).astype(case["dtypes"][key])

    detections = []
    truth = {name: [] for name in case["classes"]}
    for image in case["images"]:
        row = [typed(image, "det_boxes").reshape(-1, 4), typed(image, "det_scores")]
        if case["label_column"]:
            categories = case.get("det_categories", case["classes"])
            row.append(pd.Categorical(image["det_labels"], categories))
        detections.append(tuple(row))
        boxes = typed(image, "gt_boxes").reshape(-1, 4)
        for name in truth:
            truth[name].append(boxes[np.array(image["gt_labels"], dtype=str) == name])
    return detections, truth, case["threshold"]


def tables(case):
    """The detections and the ground truth, as data frames that are laid out like MATLAB's."""
    detections, truth, _ = inputs(case)
    found = {
        "Boxes": [boxes for boxes, _, _ in detections],
        "Scores": [scores[:, None] for _, scores, _ in detections],
        "Labels": [np.array(labels, dtype=object)[:, None] for _, _, labels in detections],
    }
    return [
        pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})
        for columns in (found, truth)
    ]


def assert_outputs(case, *given):
    """Each function gives an average and the two columns of a curve, for each class."""
    answers = case["expected"]
    for function, keys in (
        (ce.evaluate_detection_miss_rate, ("log_average_miss_rate", "fppi", "miss_rate")),
        (ce.evaluate_detection_precision, ("average_precision", "recall", "precision")),
    ):
        averages, *columns = function(*given, bug_for_bug=True)
        right_averages, *right_columns = (answers[key] for key in keys)
        for average, answer in zip(averages, right_averages, strict=True):
            assert_agrees(average, answer, 1e-12 * abs(answer))
        for ours, theirs in zip(
            zip(*columns, strict=True), zip(*right_columns, strict=True), strict=True
        ):
            assert_curve(ours, theirs)
