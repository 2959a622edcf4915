"""How matlab-r2024b differs from the older functions, and from MATLAB's own faults."""

import numpy as np
import pandas as pd
import pytest

import caltech_eval as ce
from support import close
from support.matlab_metrics import CASES, detections_of, metrics_of, truth_of

OBJECT = [0, 0, 10, 10]
GRAZING = [9, 9, 10, 10]
ELSEWHERE = [50, 50, 10, 10]


def grazed():
    """The older functions find the object with the second box. The newer one never finds it."""
    truth = [[OBJECT]]
    metrics = ce.evaluate_object_detection([([GRAZING, OBJECT], [0.9, 0.8])], truth)
    return metrics.results[0].truth, metrics.results[0].detections


def test_a_note_gives_the_older_score_only_where_it_differs():
    (note,) = ce.evaluate(*grazed(), "matlab-r2024b").notes
    assert "MR-2 is 0.00%, not 100.00%, and AP is 50.00%, not 0.00%" in note
    assert not metrics_of(CASES["perfect"]).results[0].notes


@pytest.mark.parametrize(
    ("protocol", "claim", "other"),
    [("matlab", "0.0", "matlab-r2024b"), ("matlab-r2024b", "50.0", "matlab")],
)
def test_verify_explains_a_claim_by_the_other_function(protocol, claim, other):
    verdict = ce.verify(*grazed(), claim, protocol, metric="AP")
    assert not verdict.reproduced
    assert f"the protocol {other}" in [one.description for one in verdict.explanations]


def test_a_class_without_objects_is_undefined():
    case = CASES["degenerate_classes"]  # c has only detections, and d has nothing
    metrics = metrics_of(case)
    assert np.isnan([metrics.class_metrics[name]["AP"] for name in "cd"]).all()
    assert metrics.dataset_metrics["mAPOverlapAvg"] == 0.5
    assert any("gives 33.33%, not 50.00%" in note for note in metrics.results[0].notes)
    boxes = [(boxes, labels) for boxes, _, labels in detections_of(case)]
    precision, recall = ce.bbox_precision_recall(boxes, truth_of(case))
    np.testing.assert_array_equal(
        [precision, recall], [[1, 1, np.nan, np.nan], [1, 0, np.nan, np.nan]]
    )


def test_a_hit_on_the_score_threshold_is_kept():
    inputs = [([OBJECT], [0.5])], [[OBJECT]]
    right = ce.evaluate_object_detection(*inputs)
    assert right.confusion_matrix(0.5, 0.5).tolist() == [[1, 0], [0, 0]]
    faulty = ce.evaluate_object_detection(*inputs, bug_for_bug=True)
    assert faulty.confusion_matrix(0.5, 0.5).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith(("random", "no_"))])
def test_by_default_the_confusion_matrix_loses_no_box(name):
    metrics = metrics_of(CASES[name])
    objects = [row["NumObjects"] for row in metrics.class_metrics.values()]
    scores = metrics.results[0].detections.score
    for least_score in np.unique(scores):
        counts = metrics.confusion_matrix(least_score, metrics.thresholds[0])
        assert counts[:-1].sum(axis=1).tolist() == objects
        assert counts[:, :-1].sum() == np.count_nonzero(scores >= least_score)


def test_a_resampled_image_counts_as_often_in_the_fppi_of_its_class():
    result = metrics_of(CASES["random_3"]).results[0]
    weights = np.arange(len(result.truth.images)) + 1
    holders = [set(result.truth.image[result.truth.label == label]) for label in (0, 1)]
    images = result.outcomes.weighted(weights).true_positives().images
    assert images[:2].tolist() == [weights[list(own)].sum() for own in holders]


def frame(rows):
    return pd.DataFrame(
        {n: pd.Series(cells, dtype=object) for n, cells in enumerate(zip(*rows, strict=True))}
    )


def test_every_form_of_the_inputs_gives_the_same():
    case = CASES["random_3"]
    found = detections_of(case)
    truth = truth_of(case)
    by_class = {
        name: [boxes[labels == name] for boxes, labels in truth] for name in case["classes"]
    }
    plain_found = [
        (image["det_boxes"], image["det_scores"], image["det_labels"]) for image in case["images"]
    ]
    plain_truth = [(image["gt_boxes"], image["gt_labels"]) for image in case["images"]]
    loaded = metrics_of(case).results[0]
    for inputs in [
        (frame(found), frame(truth)),
        (found, by_class),
        (plain_found, plain_truth),
        (loaded.detections, loaded.truth),
    ]:
        metrics = ce.evaluate_object_detection(*inputs, case["thresholds"], bug_for_bug=True)
        assert metrics.dataset_metrics["mAP"].tolist() == close(
            case["expected"]["DatasetMetrics"]["mAP"]
        )


def test_the_order_of_the_classes():
    truth = [([OBJECT, ELSEWHERE], ["b", "a"])]
    plain = [([OBJECT], [0.9], ["c"])]
    categorical = [([OBJECT], [0.9], pd.Categorical(["c"], ["c", "b", "a"]))]
    assert ce.evaluate_object_detection(plain, truth).class_names == ("a", "b", "c")
    assert ce.evaluate_object_detection(categorical, truth).class_names == ("c", "b", "a")
    assert ce.evaluate_object_detection(plain, truth, classes=list("bcad")).class_names == tuple(
        "bcad"
    )


def test_metrics_by_area_of_one_class_among_several():
    metrics = metrics_of(CASES["wrong_class_first"])
    (row,) = metrics.metrics_by_area([0, np.inf], "b")
    assert (row["AreaRange"], row["Precision"].tolist()) == ((0, np.inf), [[1, 0]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.confusion_matrix(overlap_threshold=0.6), "not one of the thresholds"),
        (lambda m: m.metrics_by_area([100, 50]), "rising edges"),
        (lambda m: m.metrics_by_area([0, 50], "zebra"), "zebra"),
        (lambda m: ce.evaluate_object_detection([([], [])], [[OBJECT]], [0.5, 0.5]), "distinct"),
        (lambda m: ce.evaluate_object_detection([([], [])], [[OBJECT]], 50), "overlap=50"),
        (lambda m: ce.evaluate_object_detection([([], [])], [[OBJECT], []]), "training tables"),
        (
            lambda m: ce.evaluate_object_detection([([], [])], [([OBJECT], ["a"])], classes=["b"]),
            "has a too",
        ),
        (lambda m: ce.bbox_overlap_ratio([[0, 0, 0, 5]], [OBJECT]), "no area"),
        (lambda m: ce.bbox_overlap_ratio([OBJECT], [OBJECT], "Max"), "Union"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ce.InputError, match=message):
        call(metrics_of(CASES["perfect"]))


def test_overlaps_are_single_unless_one_side_is_double():
    single = np.array([OBJECT], dtype=np.float32)
    assert ce.bbox_overlap_ratio(single, single.astype(np.int32)).dtype == np.float32
    assert ce.bbox_overlap_ratio(single, [OBJECT]).dtype == np.float64
    assert ce.bbox_overlap_ratio([], [OBJECT]).shape == (0, 1)


@pytest.mark.parametrize(
    ("boxes", "truth", "answer"),
    [
        ([OBJECT, ELSEWHERE], [OBJECT], (0.5, 1.0)),
        (OBJECT, np.array([OBJECT, ELSEWHERE]), (1.0, 0.5)),
        ([], [OBJECT], (1.0, 0.0)),
        ([[], [OBJECT, ELSEWHERE]], [[OBJECT], [OBJECT]], (0.5, 0.5)),
    ],
)
def test_precision_and_recall_of_one_image_or_of_several(boxes, truth, answer):
    assert ce.bbox_precision_recall(boxes, truth) == answer
