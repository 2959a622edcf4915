"""The cases of evaluateObjectDetection, as the inputs that it takes."""

import json

import numpy as np
import pandas as pd

import caltech_eval as ce
from support import FIXTURES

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
