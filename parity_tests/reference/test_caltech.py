"""dbEval's answers under Octave, the files that MATLAB wrote, and the published figures."""

import h5py
import numpy as np
import pytest
import scipy.io

import caltech_eval as ce
from caltech_eval.benchmarks.caltech import EXPERIMENTS
from caltech_eval.scoring import metrics
from support import FIXTURES, assert_matches, expected, run
from support.agreement import (
    PRINTED_SCORES,
    assert_agrees,
    assert_curve_digest,
    assert_printed,
    sha256_of,
)
from support.systems import link_or_copy

USA_TEST, VARIANTS = expected("caltech/usatest")["results"], expected("caltech/variants")


def kit_lists(result):
    """The kit's matched lists: in each image, counted boxes first and the best detections first."""
    truth, found, outcomes = result.truth, result.detections, result.outcomes
    people = np.c_[truth.xywh, outcomes.truth_outcome][
        np.lexsort([outcomes.truth_outcome < 0, truth.image])
    ]
    return people, np.c_[found.xywh, found.score, outcomes.detection_outcome][
        np.lexsort([-found.score, found.image])
    ]


def stacked(cells, width):
    return np.vstack([np.zeros((0, width)), *(cell for cell in cells if cell.size)])


@pytest.mark.parametrize("case", ["case1", "case2", "case3"])
def test_generated_cases_on_all_experiments(case):
    answers = expected("caltech/generated")["cases"][case]
    assert list(answers) == list(EXPERIMENTS)
    truth = ce.load_ground_truth(FIXTURES / "caltech" / case / "annotations")
    detections = ce.load_detections(FIXTURES / "caltech" / case / "res/Generated", truth)
    for subset, answer in answers.items():
        assert_matches(ce.evaluate(truth, detections, "caltech", subset), answer)


@pytest.mark.parametrize("name", USA_TEST)
def test_real_detectors_box_for_box(name, usa_test, detector):
    for subset, answer in USA_TEST[name].items():
        result = ce.evaluate(usa_test, detector(name), subset=subset)
        assert_matches(result, answer)
        assert result.reference_miss_rates.tolist() == answer["ref_miss"]
        digests = [sha256_of(rows) for rows in kit_lists(result)]
        assert digests == [answer["gt_sha256"], answer["dt_sha256"]]


@pytest.mark.parametrize("name", USA_TEST)
def test_full_curves(name, usa_test, detector):
    curve = ce.evaluate(usa_test, detector(name)).curve
    answer = expected("caltech/curves")["curves"][name]
    assert len(curve.score) == answer["points"]
    assert_curve_digest(np.c_[curve.score, curve.fppi, curve.recall], answer["sha256"])


def test_ground_truth_that_matlab_wrote(public, usa_test, detector):
    paths = list(public.glob("caltech/matlab-caches/*/gt-*.mat"))
    assert len(paths) == 21
    for path in paths:
        result, cells = (
            ce.evaluate(usa_test, detector("RPN+BF"), subset=path.stem[3:]),
            scipy.io.loadmat(path)["gt"],
        )
        np.testing.assert_array_equal(
            np.c_[result.truth.xywh, result.outcomes.truth_outcome < 0], stacked(cells.flat, 5)
        )
        assert np.bincount(result.truth.image, minlength=4024).tolist() == [
            len(cell) for cell in cells.flat
        ]


def test_detections_that_matlab_wrote(public, usa_test, detector):
    paths = list(public.glob("caltech/matlab-caches/*/dt-*.mat"))
    assert len(paths) == 11
    for path in paths:
        found = ce.evaluate(usa_test, detector(path.stem[3:]), expansion=None).detections
        ours = np.c_[found.xywh, found.score][np.argsort(found.image, kind="stable")]
        np.testing.assert_array_equal(ours, stacked(scipy.io.loadmat(path)["dt"].flat, 5))


def test_matches_that_matlab_wrote(public, usa_test, detector):
    paths = list(public.glob("caltech/matlab-caches/*/ev-*.mat"))
    assert (len(paths), sum(map(h5py.is_hdf5, paths))) == (5, 1)
    for path in paths:
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                sides = [
                    [file[cell] for cell in file["R"][side][()].flat] for side in ("gtr", "dtr")
                ]
                sides = [
                    [cell[()].T for cell in side if "MATLAB_empty" not in cell.attrs]
                    for side in sides
                ]
        else:
            sides = [scipy.io.loadmat(path)["R"][side][0, 0].flat for side in ("gtr", "dtr")]
        _, subset, name = path.stem.split("-", 2)
        for ours, theirs in zip(
            kit_lists(ce.evaluate(usa_test, detector(name), subset=subset)), sides, strict=True
        ):
            np.testing.assert_array_equal(ours, stacked(theirs, ours.shape[1]))


def test_dbeval_writes_the_score_files_that_matlab_wrote(public, tmp_path):
    link_or_copy((tmp_path / "data-USA"), public / "caltech")
    paths = list(public.glob("caltech/matlab-caches/*/UsaTestRoc*.txt"))
    assert len(paths) == 3
    for path in paths:
        lines = path.read_text().splitlines()
        run(
            "dbeval",
            "--experiment",
            path.stem[10:],
            *(f"--algorithm={line.split()[0]}" for line in lines),
        )
        assert (tmp_path / "results" / path.name).read_text().splitlines() == lines


# From the papers' abstracts, their authors' pages and a compiled table. See docs/parity.md.
PUBLISHED = {
    "DeepParts": {"Reasonable": "11.89"},
    "CompACT-Deep": {"Reasonable": "11.75"},
    "SA-FastRCNN": {"Reasonable": "9.68"},
    "F-DNN+SS": {"Reasonable": "8.18"},
    "MS-CNN": {"Reasonable": "9.95", "Occ=partial": "19.24", "Occ=heavy": "59.94"},
    "RPN+BF": {"Reasonable": "9.58", "Occ=partial": "24.23", "Occ=heavy": "74.36"},
    "F-DNN": {"Reasonable": "8.65", "Occ=partial": "15.41", "Occ=heavy": "55.13"},
    "SDS-RCNN": {"Reasonable": "7.36", "Occ=partial": "14.86", "Occ=heavy": "58.55"},
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_figures(name, usa_test, detector):
    for subset, published in PUBLISHED[name].items():
        assert_printed(ce.evaluate(usa_test, detector(name), subset=subset).value(), published)


def test_the_command_prints_all_fourteen(public):
    lines = run(
        "evaluate", public / "caltech/annotations", *(public / "caltech/res").iterdir()
    ).stdout.splitlines()
    printed = {
        words[0]: words[1] for words in map(str.split, lines) if words and words[0] in USA_TEST
    }
    assert printed == {
        name: f"{100 * answers['Reasonable']['lamr']:.2f}" for name, answers in USA_TEST.items()
    }


def test_reference_points_have_the_kits_bits():
    assert (metrics.REFERENCES["exact"], metrics.REFERENCES_4["exact"]) == (
        tuple(expected("caltech/usatest")["samples"]),
        tuple(VARIANTS["mr4"]["samples"]),
    )


def test_mr4(usa_test, detector):
    for name, answers in VARIANTS["mr4"]["results"].items():
        result = ce.evaluate(usa_test, detector(name))
        assert_agrees(result.value("MR-4"), answers["Reasonable"]["lamr"], 1e-14)


def test_precision_recall_mode(usa_test, detector):
    for name, answers in VARIANTS["pr"]["results"].items():
        result, answer = ce.evaluate(usa_test, detector(name)), answers["Reasonable"]
        assert (
            metrics.reference_precisions(result.outcomes, result.rules)[0].tolist()
            == answer["ref_precision"]
        )
        assert_agrees(result.metrics["mean_precision"], answer["mean_precision"], 1e-14)


def test_one_set(public):
    truth = ce.load_ground_truth(public / "caltech/annotations", dataset="usatest02")
    for name, answers in VARIANTS["subset"]["results"].items():
        result = ce.evaluate(truth, ce.load_detections(public / "caltech/res" / name, truth))
        assert_matches(result, answers["Reasonable"])
        assert "full benchmark" not in " ".join(result.notes)


# The kit under Octave with one rule changed: counted boxes, then HOG, RPN+BF and MS-CNN in percent.
TRAPS = {
    "person-fa made an ignore region": (1014, 68.4284, 9.5280, 9.9344),
    "person-fa treated as person": (1043, 69.2260, 11.5530, 12.1018),
    "people and person? discarded": (1014, 68.7782, 11.3271, 12.0668),
    "annotations rounded to whole pixels": (1034, 68.3845, 10.0043, 10.5362),
    "annotations shifted by -1 to be 0-based": (1018, 67.9127, 9.7925, 9.2596),
    "no border rule": (1118, 68.7636, 11.0041, 12.2405),
    "border rule applied after reshaping": (1002, 68.4625, 9.5968, 9.8798),
    "a visible box equal to the full box taken as invisible": (989, 67.9983, 9.1159, 9.4305),
    "counted boxes not reshaped": (1014, 68.7331, 10.3151, 10.9513),
    "ignored person boxes reshaped too": (1014, 68.4649, 9.6214, 9.8732),
    "union used for ignored boxes": (1014, 68.7635, 10.9627, 11.8885),
    "no height filter on detections": (1014, 78.3958, 9.5773, 9.9704),
    "detections not reshaped": (1014, 77.7687),
    "no 100/128 height factor": (1014, 73.3415),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_each_trap_has_its_known_size(trap, usa_test, detector):
    counted, *percents = TRAPS[trap]
    for name, percent in zip(["HOG", "RPN+BF", "MS-CNN"], percents, strict=False):
        result = ce.evaluate(usa_test, detector(name), **ce.PROTOCOLS["caltech"].variants[trap])
        assert result.counts.counted == counted
        assert_agrees(result.value(), percent / 100, 5.1e-7, PRINTED_SCORES)
