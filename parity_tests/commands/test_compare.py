from dataclasses import replace

import interval_coverage
import numpy as np
import pytest
import scipy.stats

import caltech_eval as ce
from caltech_eval.analysis import resampling
from caltech_eval.analysis.resampling import sampling_units
from caltech_eval.boxes import ClassList, Images
from caltech_eval.formats.common.frame_names import frame_images
from support import FIXTURES, RESULTS, TRUTH, close, load, run, run_json

OTHER = FIXTURES / "caltech/case2/res/Generated"


def duplicated(boxes, copies):
    """Every image literally repeated."""
    first = np.cumsum(copies) - copies
    rows = np.arange(len(boxes)).repeat(copies[boxes.image])
    copy = np.concatenate([np.zeros(0, int), *map(np.arange, copies[boxes.image])])
    images = Images.named([f"copy{n}" for n in range(copies.sum())], (640, 480))
    return replace(boxes.take(rows), images=images, image=first[boxes.image[rows]] + copy)


@pytest.mark.parametrize(
    "protocol",
    ["caltech", "crowdhuman", "matlab", "voc2007", "tf-weighted-pascal", "coco", "ilsvrc"],
)
@pytest.mark.parametrize("seed", range(3))
def test_weights_equal_literal_duplication(protocol, seed):
    rng = np.random.default_rng(seed)
    people = protocol in ("caltech", "crowdhuman")
    truth, detections = (
        load(TRUTH, RESULTS)
        if people
        else load(FIXTURES / "coco/flags/gt.json", FIXTURES / "coco/flags/dt.json")
    )
    detections = replace(detections, score=rng.random(len(detections)))
    name, unit = sampling_units(truth.images)
    assert name == ("videos" if people else "images")
    copies = rng.permutation(np.arange(unit.max() + 1) % 4)[unit]
    result = ce.evaluate(truth, detections, protocol)
    literal = ce.evaluate(duplicated(truth, copies), duplicated(detections, copies), protocol)
    weighted = replace(result, outcomes=result.outcomes.weighted(copies))
    assert weighted.metrics == close(literal.metrics)
    for point in ({"fppi": 0.3}, {"precision": 0.5}, {"score": 0.4}, {"best_f1": True}):
        ours, theirs = weighted.at(**point), literal.at(**point)
        assert ours.operating_point.counts == theirs.operating_point.counts
        assert ours.class_values("F1") == close(theirs.class_values("F1"))


def simulated(rng, videos, frames=12):
    """One person and one false positive per frame. A video's frames share its difficulty."""
    count = videos * frames
    images = frame_images(dict.fromkeys(range(videos), frames), step=1)
    image, box = np.arange(count), np.tile([[0.0, 0, 9, 9]], (count, 1))
    shared = {"images": images, "class_list": ClassList.named(["person"])}
    truth = ce.GroundTruth(image=image, box=box, label=image * 0, **shared)
    score = np.r_[
        rng.normal(0.5, 1, videos).repeat(frames) + rng.normal(0, 0.5, count),
        rng.normal(0, 1, count),
    ]
    found = ce.Detections(
        image=np.r_[image, image],
        box=np.r_[box, box + 50],
        label=np.r_[image, image] * 0,
        score=score,
        **shared,
    )
    return ce.evaluate(truth, found)


def test_coverage_by_simulation():
    rng = np.random.default_rng(1)
    true_value, by_video, by_image = simulated(rng, 20_000).value("AP"), [], []
    for _ in range(120):
        result = simulated(rng, 50)
        stills = replace(result.truth.images, frames=None)
        independent = ce.evaluate(replace(result.truth, images=stills), result.detections)
        for covered, sample in ((by_video, result), (by_image, independent)):
            low, high = ce.interval(sample, "AP", resamples=200).interval
            covered.append(low <= true_value <= high)
    assert 0.88 <= np.mean(by_video) < 1
    assert np.mean(by_image) < 0.8  # which is why frames are not resampled


def test_with_few_videos_the_interval_of_a_mean_is_students():
    result = simulated(np.random.default_rng(3), videos=6, frames=200).at(score=0.5)
    table = result.to_frame("image")
    recalls = table.true_positives.to_numpy().reshape(6, -1).mean(axis=1)
    students = scipy.stats.ttest_1samp(recalls, 0).confidence_interval()
    assert ce.interval(result, "recall").interval == close(tuple(students), 0.03)


def test_the_interval_allows_for_the_bias_of_rare_classes():
    """Plain percentiles hold the score in 3% of such sets. Forty sets leave much to chance."""
    assert interval_coverage.coverage("rare classes", sets=40, resamples=100, seed=1).min() > 0.8


def test_a_few_resamples_prove_nothing():
    found = run_json("compare", TRUTH, RESULTS, OTHER, "--resamples", 5)
    assert (found["better"], found["interval"][1] < 0) == (None, True)


@pytest.mark.parametrize(
    ("change", "words"), [({"overlap": 0.25}, "overlap"), ({"fppi": 0.1}, "operating point")]
)
def test_only_answers_to_one_question_are_compared(change, words):
    truth, found = load(TRUTH, RESULTS)
    with pytest.raises(ce.InputError, match=words):
        ce.compare(ce.evaluate(truth, found, **change), ce.evaluate(truth, found))


def test_other_boxes_in_the_same_images_are_not_compared():
    truth, found = load(TRUTH, RESULTS)
    with pytest.raises(ce.InputError, match="same ground-truth"):
        ce.compare(ce.evaluate(truth.moved((1, 1), (3, 0)), found), ce.evaluate(truth, found))


def test_output_is_seeded_and_antisymmetric():
    forward, again, backward = (
        run_json("compare", TRUTH, *pair) for pair in [(RESULTS, OTHER)] * 2 + [(OTHER, RESULTS)]
    )
    assert (
        forward
        == again
        != run_json("compare", TRUTH, RESULTS, OTHER, "--seed", 1, "--resamples", 50)
    )
    assert (
        forward["difference"]
        == -backward["difference"]
        == forward["values"][0] - forward["values"][1]
        < 0
    )
    assert forward["interval"] == close([-end for end in backward["interval"][::-1]])
    assert (forward["seed"], forward["p_value"]) == (0, backward["p_value"])
    printed = run("compare", TRUTH, RESULTS, OTHER).stdout
    assert all(
        words in printed for words in ("4 videos, seed 0", "not the noise between training runs")
    )


def test_a_detector_against_itself():
    found = run_json("compare", TRUTH, RESULTS, RESULTS)
    assert (found["difference"], found["interval"], found["p_value"]) == (0, [0, 0], 1)


def test_evaluate_with_an_interval():
    (result,) = run_json("evaluate", TRUTH, RESULTS, "--interval")["results"]
    low, high = result["intervals"]["log_average_miss_rate"]
    assert low < result["metrics"]["log_average_miss_rate"] < high


def test_real_gaps(usa_test, detector):
    first, close_by, better = (
        ce.evaluate(usa_test, detector(name)) for name in ("RPN+BF", "SA-FastRCNN", "SDS-RCNN")
    )
    assert ce.interval(first).interval == close((0.071, 0.125), 0.004)
    assert ce.compare(first, close_by).p_value > 0.5
    assert ce.compare(first, better).interval[0] > 0


def test_the_interval_is_the_same_in_any_number_of_threads(monkeypatch):
    result = ce.evaluate(*load(TRUTH, RESULTS))
    alone = ce.interval(result, resamples=120)
    monkeypatch.setattr(resampling, "_FEWEST_DETECTIONS_FOR_THREADS", 0)
    for cores in (1, 2, 4):
        monkeypatch.setattr(resampling.os, "cpu_count", lambda cores=cores: cores)
        assert ce.interval(result, resamples=120) == alone
