"""SCUT, NightOwls, WiderPerson, TJU-DHD and INRIA, and the columns of today's papers."""

import json
import shutil
from pathlib import Path

import pytest

import caltech_eval as ce
from support import (
    FIXTURES,
    RESULTS,
    TRUTH,
    close,
    expected,
    headline,
    refusal,
    run,
    run_json,
    write,
)
from support.agreement import (
    PRINTED_SCORES,
    assert_agrees,
    assert_printed,
)

LAST_BITS = 1e-14
SIX_DECIMALS = 5e-7
NIGHTOWLS = FIXTURES / "nightowls"
WIDERPERSON = FIXTURES / "widerperson"
WIDERPERSON_LISTS = ("--images", WIDERPERSON / "val_info.mat")
PAPERS_NAMES = {
    "R": "Reasonable",
    "RS": "Reasonable_small",
    "Small": "Reasonable_small",
    "HO": "Reasonable_occ=heavy",
    "R+HO": "Reasonable+heavy",
}


def load(truth_path, path):
    truth = ce.load_ground_truth(truth_path)
    return truth, ce.load_detections(path, truth)


@pytest.mark.parametrize("name", expected("scut")["answers"])
def test_scut(name, public):
    truth, detections = load(public / "scut/scut_test_1x.json", public / "scut/res" / name)
    answers = expected("scut")["answers"][name]
    assert answers.keys() == ce.PROTOCOLS["scut"].subsets.keys()
    for subset, answer in answers.items():
        result = ce.evaluate(truth, detections, subset=subset)
        assert (result.protocol, result.counts.counted) == ("scut", answer["counted"])
        scores = [result.value(), result.value("MR-2")]
        assert_agrees(scores, [answer["mr4"], answer["mr2"]], LAST_BITS)
        assert_printed(result.value(), f"{answer['published_mr4_percent']:.2f}")


def test_scut_after_conversion(public):
    files = public / "scut/scut_test_1x.json", public / "scut/res/yolov3"
    run("convert", files[0], "--to", "caltech", "-o", "vbb")
    run("convert", *files, "--to", "coco", "--class", "walk_person", "-o", "found.json")
    for subset in ("Reasonable", "Occ=partial"):
        answer = close(expected("scut")["answers"]["yolov3"][subset]["mr4"])
        assert headline("vbb", files[1], "--subset", subset) == answer
        assert headline(files[0], "found.json", "--subset", subset) == answer


def test_scut_detections_with_its_two_labels(public):
    truth = ce.load_ground_truth(public / "scut/scut_test_1x.json")
    people = truth.take(truth.labelled(["walk_person", "ride_person"]))
    rows = zip(
        truth.images.ids[people.image].tolist(),
        people.label.tolist(),
        people.xywh.tolist(),
        strict=True,
    )
    found = [
        {"image_id": image, "category_id": label + 1, "bbox": box, "score": 0.5}
        for image, label, box in rows
    ]
    result = ce.evaluate(truth, ce.load_detections(write("found.json", json.dumps(found)), truth))
    assert result.value("recall") == 1


@pytest.mark.parametrize("name", expected("nightowls")["cases"])
@pytest.mark.parametrize(
    ("answers", "bug_for_bug"), [("answers_without_fault", False), ("answers", True)]
)
def test_nightowls(name, answers, bug_for_bug):
    truth, detections = load(NIGHTOWLS / "generated-gt.json", NIGHTOWLS / f"{name}.json")
    for subset, answer in expected("nightowls")["cases"][name][answers].items():
        result = ce.evaluate(truth, detections, subset=subset, bug_for_bug=bug_for_bug)
        assert (result.protocol, result.counts.counted) == ("nightowls", answer["counted"])
        assert result.value() == close(answer["0.5"]["mr"], LAST_BITS)
        assert result.reference_miss_rates.tolist() == close(answer["0.5"]["miss_rates"], LAST_BITS)
        assert any("one another's overlaps" in note for note in result.notes) != bug_for_bug


def test_nightowls_where_the_script_would_fail():
    found = json.loads((NIGHTOWLS / "generated-dt.json").read_text())
    found.sort(key=lambda one: -one["score"])  # each image's detections are now far apart
    files = NIGHTOWLS / "generated-gt.json", write("found.json", json.dumps(found))
    answer = expected("nightowls")["cases"]["generated-dt"]["answers_without_fault"]["Reasonable"]
    assert headline(*files) == close(answer["0.5"]["mr"])
    assert "not together in the file" in refusal("evaluate", *files, "--bug-for-bug")


def test_alfnets_copy_of_the_citypersons_script(public):
    inputs = load(public / "citypersons/val_gt.json", public / "citypersons-more/csp.json")
    answers = expected("citypersons-csp")
    for name, is_mixed in [("official", False), ("liuwei16/ALFNet copy", True)]:
        for subset, answer in answers[name].items():
            result = ce.evaluate(*inputs, subset=subset, mixed_overlaps=is_mixed)
            assert_agrees(result.value(), answer, LAST_BITS)
    (explanation,) = ce.verify(*inputs, "36.94", subset="RS").explanations
    assert explanation.description == "ALFNet's copy of the script"


@pytest.mark.parametrize("subset", expected("widerperson")["answers"])
def test_widerperson(subset):
    files = WIDERPERSON / "Annotations", WIDERPERSON / "pred"
    (result,) = run_json("evaluate", *files, *WIDERPERSON_LISTS, "--subset", subset)["results"]
    answer = expected("widerperson")["answers"][subset]
    assert list(result["metrics"].values()) == close(
        [answer["mr"], answer["ap"], answer["recall"]], LAST_BITS
    )


def test_widerpersons_lists_and_counts():
    shutil.copytree(WIDERPERSON, "set")
    files = "set/Annotations", "set/pred"
    assert "widerperson_val_info.mat" in refusal("evaluate", *files)
    write("set/Evaluation/widerperson_val_info.mat", Path("set/val_info.mat").read_bytes())
    assert headline(*files) == close(expected("widerperson")["answers"]["hard"]["mr"])
    write("set/pred/000001.txt", "2\n1 1 20 50 0.9\n")
    assert "says that it has 2 boxes" in refusal("evaluate", *files)
    write("set/Annotations/000001.jpg.txt", "0\n")
    assert "lists a box that the image '000001' lacks" in refusal("evaluate", *files)


def test_widerpersons_real_lists(public):
    """The real annotations were not at hand, so each image gets more boxes than it can have."""
    import h5py

    path = public / "widerperson/widerperson_val_info.mat"
    with h5py.File(path) as store:
        names = [bytes(store[cell][()].astype("u1")).decode() for cell in store["file_list"][0]]
        lists = [store[cell] for cell in store["hard_gt_list"][0]]
        rows = [[] if "MATLAB_empty" in one.attrs else one[()].ravel().tolist() for one in lists]
    for name, listed in zip(names, rows, strict=True):
        count = int(max(listed, default=0)) + 1
        write(f"Annotations/{name}.jpg.txt", f"{count}\n" + "1 1 1 20 50\n" * count)
    truth = ce.load_ground_truth("Annotations", images=path)
    assert (len(truth.images), truth.in_list("hard").sum()) == (1000, sum(map(len, rows)))


@pytest.mark.parametrize("protocol", ["citypersons", "tju-dhd"])
def test_the_names_that_papers_give_the_subsets(protocol, public):
    inputs = load(public / "citypersons/val_gt.json", public / "citypersons-more/csp.json")
    results = {name: ce.evaluate(*inputs, protocol, name) for name in PAPERS_NAMES}
    assert {name: result.subset for name, result in results.items()} == PAPERS_NAMES
    for name in ("R", "RS", "HO"):
        assert results[name].value() == close(
            expected("citypersons-csp")["official"][PAPERS_NAMES[name]]
        )
    assert len(ce.PROTOCOLS["tju-dhd"].subsets) == 5


def test_caltechs_further_columns(usa_test, detector):
    assert round(100 * ce.evaluate(usa_test, detector("RPN+BF"), subset="R+HO").value(), 1) == 24.0
    assert ce.evaluate(usa_test, detector("RPN+BF"), subset="ho").subset == "Occ=heavy"


def test_recall_is_a_metric():
    answer = expected("caltech/generated")["cases"]["case1"]["Reasonable"]
    (result,) = run_json("evaluate", TRUTH, RESULTS, "--metric", "recall")["results"]
    assert result["metrics"]["recall"] == close(answer["tp"] / answer["gt_counted"])


def test_the_scores_that_matlab_wrote_for_inria(public):
    inria = public / "inria"
    written = dict(
        map(str.split, (inria / "results/InriaTestRocReasonable.txt").read_text().splitlines())
    )
    assert len(written) == 5
    caches = inria / "results/InriaTest"
    for name, score in written.items():
        # That kit took every detector's boxes for windows.
        from_text = (
            inria / "data-INRIA/annotations",
            inria / "data-INRIA/res" / name,
            "--height-factor",
            100 / 128,
        )
        evaluated = caches / f"ev-Reasonable-{name}.mat"
        for arguments in (from_text, (caches, caches / f"dt-{name}.mat"), (evaluated, evaluated)):
            assert_agrees(headline(*arguments), float(score), SIX_DECIMALS, PRINTED_SCORES)
    assert "only the detections that Reasonable keeps" in refusal(
        "evaluate", from_text[0], evaluated, "--subset", "All"
    )


@pytest.mark.parametrize(
    ("key", "annotations", "results"),
    [
        ("InriaTest/HOG", "inria/data-INRIA/annotations", "inria/data-INRIA/res/HOG"),
        ("UsaTest/VJ", "caltech/annotations", "caltech/res-more/VJ"),
    ],
)
def test_vj_and_inria(key, annotations, results, public):
    inputs = load(public / annotations, public / results)
    for subset, answer in expected("caltech/vj-and-inria")["answers"][key].items():
        assert_agrees(ce.evaluate(*inputs, subset=subset).value(), answer, LAST_BITS)


@pytest.mark.parametrize("name", ["dt-test-Test.mat", "ev-reasonable Test.mat"])
def test_the_caches_of_an_early_kit(name, public):
    kit = public / "caltech/kit-3.0.0"
    result = ce.evaluate(*load(kit / "gt-test-reasonable.mat", kit / name))
    assert_printed(result.value(), "39.3187")
    assert result.annotations == "original annotations"


def test_pedestrons_val_json(public):
    result = ce.evaluate(
        *load(public / "caltech/coco-style/pedestron-val.json", public / "caltech/res/RPN+BF")
    )
    assert result.counts.counted == 805
    assert result.annotations.startswith("Pedestron's val.json")


def test_a_folder_of_gt_files_is_one_ground_truth(public):
    folder = public / "caltech/annotations-new/pedestron"
    found = public / "caltech/res/RPN+BF"
    together = run_json("evaluate", folder, found, "--all-subsets")["results"]
    assert [result["subset"] for result in together] == ["Reasonable", "All", "Occ=heavy"]
    for result in together:
        (alone,) = run_json("evaluate", folder / f"gt-{result['subset']}.mat", found)["results"]
        assert result == alone
    assert "Reasonable, All, Occ=heavy" in refusal("evaluate", folder, found, "--subset", "R+HO")
    assert "Convert one gt file" in refusal("convert", folder, "--to", "coco", "-o", "out.json")
