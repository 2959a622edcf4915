"""MATLAB's two functions. Each case says whether MATLAB or Octave produced its answers."""

import json

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.formats.common.format import Reading
from caltech_eval.formats.memory.per_image import detections_by_image, truth_by_class
from caltech_eval.loading.in_memory import attach_detections
from support import FIXTURES, close
from support.matlab import CASES, MULTICLASS, assert_outputs, inputs, tables

INVALID = json.loads((FIXTURES / "matlab/invalid/invalid_inputs.json").read_text())["cases"]


def test_there_are_cases():
    assert (len(CASES), len(INVALID)) == (38, 10)


@pytest.mark.parametrize("name", CASES)
def test_generated_cases(name):
    case = CASES[name]
    assert_outputs(case, *inputs(case))
    if name == "nonfinite_scores":
        with pytest.raises(ce.InputError, match="NaN"):
            ce.evaluate_detection_miss_rate(*inputs(case))
        return
    miss, ap = (
        f(*inputs(case))[0]
        for f in (ce.evaluate_detection_miss_rate, ce.evaluate_detection_precision)
    )
    for at, label in enumerate(case["classes"]):
        objects = any(label in image["gt_labels"] for image in case["images"])
        found = any(label in image["det_labels"] for image in case["images"])
        matlab = case["expected"]["log_average_miss_rate"][at]
        assert miss[at] == close((matlab if found else 1) if objects else None)
        assert ap[at] == close(case["expected"]["average_precision"][at] if objects else None)


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, case in CASES.items()
        if "float64" in (case["dtypes"]["det_boxes"], case["dtypes"]["gt_boxes"])
    ],
)
def test_generic_equals_the_caltech_toolbox(name):
    detections, columns, threshold = inputs(CASES[name])
    truth = truth_by_class(columns)
    reading = Reading(boxes=detections_by_image(detections), files=[], images_by="row")
    found, _ = attach_detections(reading, truth, name)
    result = ce.evaluate(truth, found, "generic", overlap=threshold, bug_for_bug=True)
    counted = result.outcomes.true_positives().counted > 0
    answers = np.array(CASES[name]["bbgt_log_average_miss_rate"], dtype=float)
    np.testing.assert_allclose(result.class_values()[counted], answers[counted], rtol=1e-12)


def test_a_workspace_that_matlab_saved(public):
    case = json.loads((public / "matlab/real_plates.json").read_text())
    assert_outputs(case, *inputs(case))


@pytest.mark.parametrize(
    "function", [ce.evaluate_detection_miss_rate, ce.evaluate_detection_precision]
)
@pytest.mark.parametrize("case", INVALID, ids=lambda case: case["name"])
def test_invalid_inputs(case, function):
    with pytest.raises(ce.InputError):
        function(*inputs(case))


BOX = [[1, 1, 5, 5]]


@pytest.mark.parametrize(
    ("detections", "truth"),
    [
        ([], []),
        ([(BOX,)], [BOX]),
        ([(BOX, [1])], [BOX, BOX]),
        ([([[1, 2, 3]], [1])], [BOX]),
        ([(BOX, [1], [None])], {"a": [BOX]}),
        ([(BOX * 2, [1, 1], ["a", "b"])], [BOX]),
    ],
)
def test_further_invalid_inputs(detections, truth):
    with pytest.raises(ce.InputError):
        ce.evaluate_detection_miss_rate(detections, truth)


def test_one_class_gives_a_number_and_two_arrays():
    miss, fppi, rate = ce.evaluate_detection_miss_rate(
        [(BOX, [1], ["car"]), ([], [], [])], [BOX, BOX]
    )
    assert (miss, fppi.tolist(), rate.tolist()) == (close(0.5), [0], [0.5])


def test_matlabs_zero_is_mentioned(caplog):
    assert ce.evaluate_detection_miss_rate([([], [])], [BOX])[0] == 1
    assert "gives 0.00%, not 100.00%" in caplog.text


def test_single_scores_make_all_scores_single():
    found = [([[9, 9, 1, 1]], np.float32([0.5])), (BOX, np.float64([0.5 + 1e-12]))]
    assert ce.evaluate_detection_precision(found, [[], BOX])[0] == 0.5


def test_data_frames():
    assert_outputs(MULTICLASS, *tables(MULTICLASS), MULTICLASS["threshold"])
