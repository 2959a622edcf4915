"""CityPersons, KAIST, CrowdHuman and EuroCity Persons against their official programs."""

import json

import numpy as np
import pytest
import scipy.io

import caltech_eval as ce
from caltech_eval.benchmarks.crowdhuman import jaccard_indices
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import TruePositives
from caltech_eval.scoring.metrics import REFERENCES
from support import FIXTURES, assert_matches, close, expected, load, refusal, run, write
from support.agreement import (
    PRINTED_SCORES,
    assert_agrees,
    assert_printed,
)
from support.rewritten import kaist_as_bbgt, mbnet_by_image

CITYPERSONS, KAIST, CROWDHUMAN, ECP = map(expected, ["citypersons", "kaist", "crowdhuman", "ecp"])


def edge(benchmark, case, suffix="json"):
    return load(*(FIXTURES / benchmark / f"edge/{case}_{side}.{suffix}" for side in ("gt", "dt")))


@pytest.mark.parametrize("case", CITYPERSONS["edge_cases"])
def test_citypersons_edge_cases(case):
    result = ce.evaluate(*edge("citypersons", case))
    assert result.protocol == "citypersons"
    assert_matches(result, CITYPERSONS["edge_cases"][case]["right"])


@pytest.mark.parametrize("annotations", ["val_gt.json", "anno_val.mat"])
@pytest.mark.parametrize("name", CITYPERSONS["detectors"])
def test_citypersons(name, annotations, public):
    answers = CITYPERSONS["detectors"][name]
    inputs = load(public / "citypersons" / annotations, public / "citypersons" / answers["file"])
    assert list(answers["official"]) == list(ce.PROTOCOLS["citypersons"].subsets)
    for subset, answer in answers["official"].items():
        assert_matches(ce.evaluate(*inputs, subset=subset), answer)
    for subset, published in (answers["published"] or {}).items():
        half_a_digit = max(1e-12, 0.5 * 0.1 ** len(str(published).partition(".")[2]))
        score = ce.evaluate(*inputs, subset=subset).value()
        assert_agrees(score, float(published) / 100, half_a_digit / 100, PRINTED_SCORES)


@pytest.mark.parametrize("case", KAIST["edge_cases"])
def test_kaist_edge_cases(case):
    answers, inputs = KAIST["edge_cases"][case], edge("kaist", case)
    assert_matches(ce.evaluate(*inputs), answers["right"])
    without_floor = {"mr": 0} if case in ("zero_miss_at_last_ref", "all_found") else {}
    assert_matches(ce.evaluate(*inputs, "kaist-python"), answers["right"] | without_floor)


@pytest.mark.parametrize(
    ("benchmark", "protocol", "case", "key"),
    [
        ("kaist", "kaist-python", "image_without_detections", "official_python"),
        ("kaist", "kaist-python", "gt_id_zero", "official_python"),
        ("citypersons", "citypersons", "gt_id_zero", "official"),
    ],
)
def test_faults_are_reported_and_reproduced_on_request(benchmark, protocol, case, key):
    answer, inputs = expected(benchmark)["edge_cases"][case][key], edge(benchmark, case)
    assert_matches(ce.evaluate(*inputs, protocol, bug_for_bug=True), answer)
    (note,) = (note for note in ce.evaluate(*inputs, protocol).notes if "reference" in note)
    assert f"the reference program gives {answer['mr']:.2%}" in note


@pytest.fixture(scope="module", params=["KAIST_annotation.json", "annotations_bbgt.tar.gz"])
def kaist(request, public):
    return ce.load_ground_truth(public / f"kaist/{request.param}")


@pytest.mark.parametrize("name", KAIST["detectors"])
def test_kaist(name, kaist, public):
    answers = KAIST["detectors"][name]
    detections = ce.load_detections(public / "kaist" / answers["file"], kaist)
    for subset, answer in (
        answers.get("official_devkit", {}) | answers.get("devkit_rules_on_other_setups", {})
    ).items():
        assert_matches(ce.evaluate(kaist, detections, subset=subset), answer)
    for subset, published in answers.get("published_devkit", {}).items():
        # TFDet's page has 4.47 where the devkit itself gives 4.46.
        known = {("TFDet", "Reasonable-all"): "4.46"}.get((name, subset), published)
        assert_printed(ce.evaluate(kaist, detections, subset=subset).value(), known)
    if kaist.format == "coco":  # the script reads only the JSON form, whose ids it trips over
        for subset, answer in answers["official_python"].items():
            result = ce.evaluate(kaist, detections, "kaist-python", subset, bug_for_bug=True)
            assert_matches(result, answer)
            if published := answers.get("published_python", {}).get(subset):
                assert_printed(result.value(), published)


def test_kaist_per_image_results(kaist, public):
    detections = ce.load_detections(public / "kaist/MBNet-repo_per_image.tar.gz", kaist)
    for subset, answer in KAIST["detectors"]["MBNet-repo"]["official_devkit"].items():
        assert_matches(ce.evaluate(kaist, detections, subset=subset), answer)


def test_kaists_rewritten_folders(public, tmp_path):
    """The tests above take the authors' own folders instead, where those are at hand."""
    kaist_as_bbgt(public, tmp_path / "truth.tar.gz")
    mbnet_by_image(public, tmp_path / "found.tar.gz")
    inputs = load("truth.tar.gz", "found.tar.gz")
    for subset, answer in KAIST["detectors"]["MBNet-repo"]["official_devkit"].items():
        assert_matches(ce.evaluate(*inputs, subset=subset), answer)


@pytest.mark.parametrize("half", ["day", "night"])
def test_kaist_day_and_night_files_restart_at_one(half, public):
    rows = np.loadtxt(public / "kaist/MLPD_result.txt", delimiter=",")
    rows = (
        rows[rows[:, 0] <= 1455]
        if half == "day"
        else rows[rows[:, 0] > 1455] - [1455, 0, 0, 0, 0, 0]
    )
    np.savetxt(path := f"result-test-{half}.txt", rows, delimiter=",")
    result = ce.evaluate(
        *load(public / "kaist/KAIST_annotation.json", path), subset=f"reasonable-{half}"
    )
    assert_matches(result, KAIST["detectors"]["MLPD"]["official_devkit"][f"Reasonable-{half}"])
    assert f"--subset Reasonable-{half}" in refusal(
        "evaluate", public / "kaist/KAIST_annotation.json", path
    )


def test_reading_the_kaist_curves_that_matlab_saved(public):
    curves = scipy.io.loadmat(public / "kaist/MBNet-matlab-curves.mat", simplify_cells=True)["res"]
    assert len(curves) == 9
    for saved in curves:
        images = {"Reasonable-day": 1455, "Reasonable-night": 797}.get(saved["name"], 2252)
        _, fppi, recall = saved["roc"].T
        hit = np.diff(recall, prepend=0) > 0
        counted = np.array([round(hit.sum() / recall[-1])])
        hits = TruePositives(
            np.zeros(hit.sum(), int), np.round(fppi[hit] * images), None, counted, images
        )
        value = summaries.log_average(
            summaries.miss_rates(hits, REFERENCES["exact"]), ce.PROTOCOLS["kaist"].rules.floor
        )
        assert_agrees(value[0], KAIST["matlab_curves"]["mr"][saved["name"]], 1e-14)


@pytest.mark.parametrize("case", CROWDHUMAN["edge_cases"])
def test_crowdhuman_edge_cases(case):
    answers, inputs = CROWDHUMAN["edge_cases"][case], edge("crowdhuman", case, "odgt")
    result = ce.evaluate(*inputs)
    assert_matches(result, answers["right"])
    if answers["right"]["gt"]:
        assert result.value("JI") == close(answers["official_ji"]["ji"])
        sampled = ce.evaluate(*inputs, references="exact", on_arrival=False)
        assert sampled.value() == close(answers["with_caltech_sampling"])
    if answers["official"].get("mr") is not None:
        assert [result.value("AP"), result.value("MR-4")] == [
            close(answers["official"][key]) for key in ("ap", "mr4")
        ]


@pytest.mark.parametrize("name", CROWDHUMAN["detectors"])
def test_crowdhuman(name, case_folder, request):
    answers = CROWDHUMAN["detectors"][name]
    official, names = answers["official"], [answers["gt"], answers["file"]]
    if name == "generated4370":  # too large for the repository
        files = [request.getfixturevalue("data") / "generated/crowdhuman" / one for one in names]
    else:
        files = [case_folder("crowdhuman", one) for one in names]
    result = ce.evaluate(*load(*files))
    assert_matches(result, official)
    *scores, recall = result.metrics.values()
    assert_agrees(scores, [official[key] for key in ("mr", "mr4", "ap", "ji")])
    assert recall == close(result.counts.true_positives / result.counts.counted)
    indices = jaccard_indices(result.outcomes, result.rules).tolist()
    assert indices == [close(level["ji"]) for level in official["ji_by_score_threshold"]]


def ecp_edge(case):
    truth, found = json.loads((FIXTURES / f"ecp/edge/{case}.json").read_text()).values()
    for folder, frames in (("truth/city", truth), ("mine", found)):
        for name, frame in frames.items():
            write(f"{folder}/{name}.json", frame)
    return load("truth", "mine")


@pytest.mark.parametrize("case", ECP["edge_cases"])
def test_ecp_edge_cases(case):
    assert_matches(ce.evaluate(*ecp_edge(case)), ECP["edge_cases"][case]["right"])


def test_ecp_always_states_its_rule():
    ecp_edge("baseline")
    assert "neighbours=ignore" in run("evaluate", "truth", "mine").stdout
    assert (
        "neighbours=enforce"
        in run("evaluate", "truth", "mine", "--set", "neighbours=enforce").stdout
    )


@pytest.mark.parametrize("name", ECP["detectors"])
def test_ecp(name, public):
    answers = ECP["detectors"][name]
    inputs = load(public / "ecp/converted-citypersons_gt.tar.gz", public / "ecp" / answers["file"])
    for key, answer in answers["official"].items():
        person, subset, neighbours = key.split("/")
        result = ce.evaluate(*inputs, subset=subset, only_class=person, neighbours=neighbours)
        assert_matches(result, answer)
        assert list(result.per_class) == [person]
