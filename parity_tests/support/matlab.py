"""The cases of MATLAB's two functions, as the inputs that those take."""

import json

import numpy as np
import pandas as pd

from support import FIXTURES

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
