"""Exit codes for a build, and one threshold for deployment."""

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.cli.demo import DATA
from support import FIXTURES, close, load, refusal, run, run_json, svg_texts, write

TRUTH = DATA / "annotations"
GOOD, POOR = DATA / "res/Two-stage", DATA / "res/Sliding-window"  # 19.57 and 42.5
COCO = FIXTURES / "coco/ties/gt.json", FIXTURES / "coco/ties/dt.json"


@pytest.fixture
def pets():
    write("truth.csv", "image,class,x,y,w,h\na,cat,0,0,9,9\na,dog,50,0,9,9\nb,dog,0,0,9,9")
    write("found.csv", "image,class,score,x,y,w,h\na,cat,.9,0,0,9,9\na,dog,.8,50,0,9,9")
    return "truth.csv", "found.csv"


@pytest.mark.parametrize(
    ("conditions", "code"),
    [
        (["MR-2<=20"], 0),
        (["mr-2 < 19.57"], 1),
        (["MR-2<=20", "recall>=100%", "MR-4<1"], 1),
        (["MR-2>19,5", "recall>50"], 0),
    ],
)
def test_require(conditions, code):
    done = run("evaluate", TRUTH, GOOD, *(f"--require={one}" for one in conditions), code=code)
    assert "19.57" in done.stdout
    assert ("Not met" in done.stderr) == bool(code)


def test_every_detector_must_meet_it():
    printed = run_json("evaluate", TRUTH, GOOD, POOR, "--require=MR-2<=20", code=1)
    assert [one["met"] for one in printed["requirements"]] == [True, False]


@pytest.mark.parametrize(
    ("condition", "code"),
    [("cat:AP>=100", 0), ("dog:AP>50", 1), ("dog:AP>=50", 0), ("*:AP>50", 1), ("*:AP>=50", 0)],
)
def test_require_of_a_class(condition, code, pets):
    done = run("evaluate", *pets, "--require", condition, code=code)
    assert ("dog has 50.0000" in done.stderr) == bool(code)


@pytest.mark.parametrize(
    ("condition", "code"), [("recall>=60", 1), ("F1>=50", 0), ("dog:recall>0", 1)]
)
def test_with_a_score_a_condition_is_on_that_threshold(condition, code, pets):
    run("evaluate", *pets, "--score", 0.85, "--require", condition, code=code)


@pytest.mark.parametrize(
    ("condition", "words"),
    [("AP=50", "not a condition"), ("AP>=0.5", "Write 50"), ("mAP>5", "AP"), ("cow:AP>5", "cat")],
)
def test_a_bad_condition(condition, words, pets):
    assert words in refusal("evaluate", *pets, "--require", condition)


def test_an_undefined_score_passes_no_gate():
    run("evaluate", TRUTH, GOOD, "--height", 9000, "inf", "--require=MR-2<=100", code=1)
    run("compare", TRUTH, GOOD, POOR, "--height", 9000, "inf", "--fail-if-worse", code=1)


@pytest.mark.parametrize(("pair", "code"), [((GOOD, POOR), 0), ((POOR, GOOD), 1), ((GOOD,) * 2, 0)])
@pytest.mark.parametrize("metric", ["MR-2", "precision"])
def test_fail_if_worse(pair, code, metric):
    options = "--resamples", 200, "--metric", metric
    run("compare", TRUTH, *pair, *options, "--fail-if-worse", code=code)
    run("compare", TRUTH, *pair, *options)


def test_one_threshold_over_all_classes():
    truth, found = load(*COCO)

    def counts(least_score):
        kept = ce.evaluate(truth, found.take(found.score >= least_score), "generic").counts
        return kept.true_positives, kept.false_positives, kept.counted - kept.true_positives

    at = {score: counts(score) for score in np.unique(found.score).tolist()}
    options = "--protocol=generic", "--score=0.5", "--precision=0.3"
    points = run_json("evaluate", *COCO, *options)["results"][0]["operating_points"]
    keys = ("true_positives", "false_positives", "false_negatives")
    assert tuple(points["at_score"][key] for key in keys) == counts(0.5)
    best_f1 = max(2 * tp / (2 * tp + fp + fn) for tp, fp, fn in at.values())
    assert points["at_best_f1"]["f1"] == close(best_f1)
    most_found = max(tp for tp, fp, _ in at.values() if tp >= 0.3 * (tp + fp))
    assert points["at_precision"]["true_positives"] == most_found
    assert at[points["at_precision"]["score"]][0] == most_found

    assert "one threshold for all classes" in run("evaluate", *COCO, *options).stdout
    run("plot", *COCO, "--protocol=generic", "--f1", "-o", "a.svg")
    assert {"score threshold", f"{100 * best_f1:.2f}% dt"} <= set(svg_texts("a.svg"))
