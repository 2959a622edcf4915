"""`verify --against`, on the ev files that MATLAB wrote, and on files of a patched kit."""

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.benchmarks.caltech import EXPERIMENTS
from support import RESULTS, TRUTH, load, refusal, run, run_json, write
from support.ev_files import write_ev

SCORE, OUTCOME = 4, -1
USA = "caltech/annotations"
INRIA = "inria/data-INRIA/annotations"
WINDOWS = ("--height-factor", 100 / 128)  # that kit took every detector's boxes for windows
WRITTEN_BY_MATLAB = [
    (USA, "caltech/res/RPN+BF", "caltech/matlab-caches/AR-Ped", ()),
    (USA, "caltech/res/ACF+SDt", "caltech/matlab-caches/GBJim", ()),
    (USA, "caltech/res/ACF-Caltech", "caltech/matlab-caches/GBJim", ()),
    (USA, "caltech/res/ACF++", "caltech/matlab-caches/pytools-near", ()),
    (USA, "caltech/res/CCF", "caltech/matlab-caches/pytools-near", ()),
    (USA, "caltech/kit-3.0.0/dt-test-Test.mat", "caltech/kit-3.0.0", ()),
    *(
        (INRIA, f"inria/data-INRIA/res/{name}", "inria/results/InriaTest", WINDOWS)
        for name in ("HOG", "HWDalal", "HWPedro", "MyOpenCV", "OpenCV")
    ),
]


@pytest.mark.parametrize(("truth", "found", "against", "options"), WRITTEN_BY_MATLAB)
def test_every_box_equals_matlabs(truth, found, against, options, public):
    arguments = (public / truth, public / found, "--against", public / against, *options)
    verdict = run_json("verify", *arguments)
    (check,) = verdict["experiments"]
    assert verdict["equal"]
    assert verdict["boxes"] > 800
    assert check["computed"] == pytest.approx(check["kit_score"], abs=1e-6)
    assert check["score_is_written"] == ("3.0.0" not in against)


def test_a_real_patched_kit_is_explained(public):
    inputs = load(public / INRIA, public / "inria/data-INRIA/res/OpenCV")
    (check,) = ce.verify_against(*inputs, public / "inria/results").experiments
    assert {one.kind for one in check.differences} == {"another box"}
    assert check.explanation.options == "--set height_factor=0.78125"


def test_a_real_file_of_another_detector_is_stale(public, usa_test, detector):
    verdict = ce.verify_against(
        usa_test, detector("MS-CNN"), public / "caltech/matlab-caches/AR-Ped"
    )
    assert {one.kind for one in verdict.experiments[0].differences} == {"a stale cache"}


def test_the_early_kit_shows_a_difference_too(public):
    kit = public / "caltech/kit-3.0.0"
    inputs = load(public / USA, kit / "dt-test-Test.mat")
    (check,) = ce.verify_against(*inputs, kit, overlap=0.6).experiments
    assert {one.kind for one in check.differences} == {"another match"}


def test_an_ev_file_of_version_7_3_serves_as_detections(public):
    ev = public / "caltech/matlab-caches/AR-Ped/ev-Reasonable-RPN+BF.mat"
    assert round(100 * ce.evaluate(*load(ev, ev)).value(), 2) == 9.58


# ---- A kit with one thing changed


@pytest.fixture(scope="module")
def inputs():
    return load(TRUTH, RESULTS)


def verify(*options, against="results/UsaTest", code=0):
    return run("verify", TRUTH, RESULTS, "--against", against, *options, code=code).stdout


def first_with(cells, outcome):
    """The place of the first image with a row of this outcome, and that row's."""
    image = next(place for place, rows in enumerate(cells) if outcome in rows[:, OUTCOME])
    return image, list(cells[image][:, OUTCOME]).index(outcome)


def edited(side, outcome, column, added):
    def change(*sides):
        image, row = first_with(sides[side], outcome)
        sides[side][image][row, column] += added

    return change


def without(side, outcome):
    def change(*sides):
        image, row = first_with(sides[side], outcome)
        sides[side][image] = np.delete(sides[side][image], row, axis=0)

    return change


def test_every_experiment_is_compared(inputs):
    for experiment in EXPERIMENTS:
        write_ev(inputs, experiment)
    first_line = verify().splitlines()[0]
    assert first_line.startswith("Generated: 18 experiments, ")
    assert first_line.endswith(" boxes, all equal.")
    assert "2 experiments" in verify("--subset", "all", "--subset", "HO")


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        (edited(0, 1, 0, 0.001), "another box", "a ground-truth box is"),
        (edited(0, -1, 2, 1), "another box", "a ground-truth box is"),
        (without(0, -1), "another box", "lacks the ground-truth box"),
        (edited(1, 0, 1, 0.5), "another box", "the detection of score"),
        (edited(0, 0, OUTCOME, -1), "another filter", "missed here, and ignored"),
        (edited(0, 0, OUTCOME, 1), "another match", "missed here, and found"),
        (edited(1, 0, OUTCOME, -1), "another match", "a false positive here, and ignored"),
        (edited(1, 1, SCORE, 0.0001), "a stale cache", "lacks the detection"),
        (without(1, 1), "a stale cache", "lacks the detection"),
    ],
)
def test_one_changed_box_is_noticed(change, kind, words, inputs):
    verdict = ce.verify_against(*inputs, write_ev(inputs, change=change))
    (check,) = verdict.experiments
    (difference,) = check.differences
    assert (bool(verdict), check.frames_differing, check.explanation) == (False, 1, None)
    assert (difference.kind, difference.frame in inputs[0].images.names) == (kind, True)
    assert words in difference.description
    text = verify(code=1)
    assert f"{difference.frame}, {kind}" in text
    assert ("Delete dt-Generated.mat" in text) == (kind == "a stale cache")


@pytest.mark.parametrize(
    ("settings", "kind", "options"),
    [
        ({"border": None}, "another filter", "--set border=none"),
        ({"expansion": None}, "another filter", "--set expansion=none"),
        ({"expansion": 1}, "another filter", "--subset Expand=100"),
        ({"overlap": 0.75}, "another match", "--subset Overlap=75"),
        ({"reshape_truth": "nobody"}, "another box", "--set reshape_truth=nobody"),
    ],
)
def test_a_patched_kit_is_explained(settings, kind, options, inputs):
    path = write_ev(inputs, **settings)
    (check,) = ce.verify_against(*inputs, path).experiments
    assert ({one.kind for one in check.differences}, check.explanation.options) == ({kind}, options)
    assert "all equal" in verify(*options.split(), against=path)


def test_other_images_are_noticed(inputs):
    write_ev(inputs, change=lambda gtr, dtr: (gtr.pop(), dtr.pop()))
    assert "other images" in verify(code=1)


def test_the_score_that_the_kit_wrote_is_compared(inputs):
    write_ev(inputs)
    result = ce.evaluate(*inputs)
    scores = "results/UsaTestRocReasonable.txt"
    write(scores, f"Other 0.5\r\nGenerated {result.value():f}\r\n")
    assert "as written" in verify()
    write(scores, f"Generated {result.value() + 2e-6:f}\n")
    assert "another score" in verify(code=1)
    write(scores, f"Generated {result.value('MR-4'):f}\n")
    assert "the kit wrote the MR-4" in verify(code=1)
    for line in ("Generated NaN", "Generated 1", "generated 0,30"):
        write(scores, line)
        assert "another score" in verify(code=1)
    write(scores, "Generated 50.9%")
    assert "not a detector's name and its score" in refusal(
        "verify", TRUTH, RESULTS, "--against", "results"
    )


def test_which_detectors_files_are_taken(inputs):
    write_ev(inputs, name="F-DNN (ours)")
    assert verify().startswith("F-DNN (ours): 1 experiment")
    assert "Generated was taken for F-DNN (ours)" in verify()
    assert "no ev file" in refusal("verify", TRUTH, RESULTS, "--against=results", "--subset=All")
    write_ev(inputs, name="Other", overlap=0.75)
    assert "--name" in refusal("verify", TRUTH, RESULTS, "--against", "results")
    assert "all equal" in verify("--name", "F-DNN (ours)")
    write_ev(inputs, name="generated")
    assert verify().startswith("generated: 1 experiment")


def test_what_cannot_be_compared_stops(inputs):
    def refused(*options):
        return refusal("verify", TRUTH, RESULTS, *options)

    assert "--claim" in refused()
    assert "no file named like" in refused("--against", TRUTH)
    write_ev(inputs)
    own = write_ev(inputs, "Mine", subset="All")
    assert "the experiment Mine" in refused("--against", "results")
    assert "all equal" in verify("--subset", "All", against=own)
    assert "no ev file of Generated on All" in refused("--against", "results", "--subset", "All")
    assert "no effect" in refused("--against", own, "--claim", 9)
    assert "no detector named" in refused("--against", own, "--name", "HOG")
    write(own, own.read_bytes()[:500])
    assert "cannot be read as an ev file" in refused("--against", own, "--subset", "All")
