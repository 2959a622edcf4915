"""The improved annotations, CSP's copy of the kit, and the toolbox's own protocol."""

import h5py
import numpy as np
import pytest
import scipy.io

import caltech_eval as ce
from support import assert_matches, close, expected, headline, refusal, run, write
from support.agreement import (
    assert_printed,
)

VARIANTS = expected("caltech/variants")
PERSON = "person 100 100 41 100 0 0 0 0 0"


@pytest.mark.parametrize(("variant", "edition"), [("csp", "912"), ("pedestron", "847")])
def test_improved_annotations(variant, edition, public):
    for name, answers in VARIANTS[f"new-{variant}"]["results"].items():
        for subset, answer in answers.items():
            truth = ce.load_ground_truth(
                public / f"caltech/annotations-new/{variant}/gt-{subset}.mat"
            )
            result = ce.evaluate(truth, ce.load_detections(public / "caltech/res" / name, truth))
            assert_matches(result, answer)
            assert result.subset == subset
            assert edition in result.annotations


def test_published_figures_on_the_improved_annotations(public):
    published = {"MS-CNN": "8.08", "RPN+BF": "7.28", "F-DNN": "6.89", "SDS-RCNN": "6.44"}
    truth = public / "caltech/annotations-new/csp"
    for name, score in published.items():
        assert_printed(headline(truth, public / "caltech/res" / name), score)


def test_text_annotations_under_csp(usa_test, detector):
    for name, answers in VARIANTS["text-gt"]["results"].items():
        assert_matches(ce.evaluate(usa_test, detector(name), "caltech-csp"), answers["Reasonable"])


def test_the_sample_text_files_give_pedestrons_boxes(public):
    text = ce.load_ground_truth(public / "caltech/annotations-new/samples")
    cache = ce.load_ground_truth(public / "caltech/annotations-new/pedestron/gt-Reasonable.mat")
    cache = cache.on_images(
        np.array([cache.images.names.index(name) for name in text.images.names])
    )
    ours, theirs = (
        ce.evaluate(truth, ce.load_detections(write("none.txt"), truth)) for truth in (text, cache)
    )
    assert (ours.protocol, ours.counts.images) == ("caltech-csp", 8)
    assert ours.fingerprint == theirs.fingerprint


@pytest.mark.parametrize(
    ("name", "published"), [("AcfCaltech+Dets.txt", "28.91"), ("AcfCaltechDets.txt", "43.88")]
)
def test_toolbox(name, published, public, usa_test):
    detections = ce.load_detections(public / "caltech/res-toolbox" / name, usa_test)
    result = ce.evaluate(usa_test, detections, "caltech-toolbox")
    assert_matches(result, expected("caltech/toolbox")[name])
    assert_printed(result.value(), published)


def test_dt_files_that_matlab_wrote(public, usa_test):
    for path in public.glob("caltech/matlab-caches/*/dt-*.mat"):
        result = ce.evaluate(usa_test, ce.load_detections(path, usa_test))
        assert_matches(result, expected("caltech/usatest")["results"][path.stem[3:]]["Reasonable"])


def cells(path, name, *rows):
    scipy.io.savemat(path, {name: np.array([None, *rows], dtype=object)[1:]})
    return path


def test_caches_are_used_as_they_are():
    truth = cells(
        "gt-Reasonable.mat",
        "gt",
        np.uint8([[0, 0, 200, 200, 0], [250, 0, 9, 9, 1]]),
        np.zeros((0, 5)),
    )
    found = cells("dt-HOG.mat", "dt", np.array([[0, 0, 200, 200, 0.5]]), np.zeros((0, 0)))
    assert headline(truth, found) == 0
    assert "already filtered for Reasonable" in refusal("evaluate", truth, found, "--subset", "All")
    assert "already filtered" in refusal("evaluate", truth, found, "--height", 20, 30)
    assert "gt-Reasonable.mat" in refusal(
        "evaluate", cells("new.mat", "gt", np.zeros((1, 5))), found
    )
    assert "paired by position" in refusal(
        "evaluate", truth, cells("dt-short.mat", "dt", np.zeros((0, 5)))
    )


def test_a_cache_saved_as_hdf5():
    with h5py.File("gt-All.mat", "w", userblock_size=512) as file:
        full, empty = (
            file.create_dataset("#refs#/a", data=[[1], [2], [3], [40], [0]]),
            file.create_dataset("#refs#/b", data=[0, 5]),
        )
        empty.attrs["MATLAB_empty"] = 1
        file.create_dataset("gt", data=[[empty.ref], [full.ref]], dtype=h5py.ref_dtype)
    with open("gt-All.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    truth = ce.load_ground_truth("gt-All.mat")
    assert (truth.image.tolist(), truth.xywh.tolist()) == ([1], [[1, 2, 3, 40]])


def scored(text, found="", protocol="caltech-csp", subset=None, name="set06_V000_I00029.txt"):
    truth = ce.load_ground_truth(write(f"truth/{name}", text).parent)
    return ce.evaluate(truth, ce.load_detections(write("mine.txt", found), truth), protocol, subset)


@pytest.mark.parametrize("name", ["set06_V000_I00029.txt", "set06_V000_I00029.jpg.txt"])
@pytest.mark.parametrize(
    ("text", "counted"),
    [
        (PERSON, 1),
        (f"% bbGt version=1\n{PERSON}", 1),
        (f"% bbGt version=2\n{PERSON} 1", 0),
        (f"% bbGt version=3\n{PERSON} 0 0", 1),
        ("% bbGt version=3", 0),
    ],
)
def test_bbgt_versions(name, text, counted):
    assert scored(text, name=name).counts.counted == counted


def test_an_unknown_bbgt_version():
    with pytest.raises(ce.InputError, match="version 4"):
        scored(f"% bbGt version=4\n{PERSON}")


@pytest.mark.parametrize(
    ("line", "subset", "csp", "toolbox"),
    [
        ("person 100 100 20 49.5 0 0 0 0 0", None, (1, 0), (1, 0)),
        ("person 100 100 41 100 1 100 100 41 100", None, (0, 1), (0, 1)),
        ("person 100 100 41 100 0 100 100 41 10", None, (1, 0), (1, 0)),
        ("person 100 100 41 100 1 100 100 50 100", None, (1, 0), (0, 1)),
        ("people 100 100 41 100 0 0 0 0 0", None, (1, 0), (0, 1)),
        ("person? 100 100 41 100 0 0 0 0 0", None, (1, 0), (0, 0)),
        ("ignore 100 100 41 100 0 0 0 0 0", None, (0, 1), (0, 0)),
        ("person 100 100 30 75 0 0 0 0 0", "Small", (1, 0), (1, 0)),
        ("person 100 100 30 76 0 0 0 0 0", "Small", (0, 1), (1, 0)),
    ],
)
def test_the_text_loaders_rules(line, subset, csp, toolbox):
    assert scored(line, subset=subset).counts[1:3] == csp
    assert scored(line, protocol="caltech-toolbox").counts[1:3] == toolbox


def test_detections_are_not_reshaped_and_only_the_toolbox_keeps_short_ones_and_has_a_floor():
    found = "1,20.5,100,200,100,3\n1,100,100,41,100,2\n1,300,100,9,39,1"
    csp, toolbox = scored(PERSON, found), scored(PERSON, found, "caltech-toolbox")
    assert (csp.outcomes.detection_outcome.tolist(), csp.value()) == ([0, 1], 0)
    assert (toolbox.outcomes.detection_outcome.tolist(), toolbox.value()) == (
        [0, 1, 0],
        close(1e-10 ** (1 / 9)),
    )


def test_a_rotated_box_is_set_upright():
    result = scored("% bbGt version=3\nignore 100 100 40 100 0 0 0 0 0 0 90")
    np.testing.assert_allclose(result.truth.xywh, [[70, 130, 100, 40]])


def test_protocols_lists_them_all():
    listing = run("protocols").stdout
    assert all(f"{name}: " in listing for name in ce.PROTOCOLS)
    assert "height=50,75 visibility=0.65,inf" in listing
    assert "border=5,5,635,507" in run("protocols", "KAIST").stdout
    assert "odgt" in run("protocols", "--formats").stdout
