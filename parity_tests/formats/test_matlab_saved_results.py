"""MATLAB's functions on what real MATLAB saved. mat-io reads the files, without our readers."""

import matio
import numpy as np

import caltech_eval as ce
from support import expected
from support.matlab import assert_outputs
from support.matlab_metrics import assert_rows, unit_box


def test_the_curves_of_a_vehicle_detector(public):
    found, truth = (
        matio.load_from_mat(public / f"matlab/vehicles_{name}_v7.mat")[name]
        for name in ("detectionResults", "groundTruth")
    )
    assert_outputs(expected("matlab-vehicles"), found, truth.to_dict("list"))


def test_the_tables_of_a_saved_metrics_object(public):
    """MATLAB saved each pair's overlap but no masks, so boxes with those overlaps stand in."""
    path = public / "matlab-labels/instance_metrics_R2024b.mat"
    saved = matio.load_from_mat(path)["metrics"].properties
    assert saved["PredTable"].equals(saved["PredTableAllClass"])

    truth = [[] for _ in range(len(saved["ImageMetrics"]))]
    for place, image in enumerate(saved["TruthTable"]["ImgIdx"]):
        truth[int(image) - 1].append(unit_box(place))
    found = [([], []) for _ in truth]
    for pair in saved["PredTable"].itertuples():
        boxes, scores = found[int(pair.ImgIdx) - 1]
        # MATLAB's 0 for no object becomes a place where there is none.
        place = pair.AssignedTruthIdx - 1
        boxes.append(unit_box(place, pair.OverlapScore) if place >= 0 else unit_box(place))
        scores.append(float(pair.Score))
    metrics = ce.evaluate_object_detection(found, truth, saved["OverlapThreshold"].ravel())

    for name, rows in (
        ("ClassMetrics", metrics.class_metrics.values()),
        ("DatasetMetrics", [metrics.dataset_metrics]),
        ("ImageMetrics", metrics.image_metrics),
    ):
        answers = saved[name].to_dict("records")
        for answer in answers:  # MATLAB has a column where we have a list
            answer |= {key: answer[key].ravel() for key in ("AP", "mAP") if key in answer}
        assert_rows(rows, answers)
    for name, normalize in (("ConfusionMatrix", False), ("NormalizedConfusionMatrix", True)):
        np.testing.assert_array_equal(metrics.confusion_matrix(normalize=normalize), [saved[name]])
