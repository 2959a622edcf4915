"""Baselines, published figures and verify."""

from pathlib import Path

import make_baselines
import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.engine import summaries
from caltech_eval.engine.curves import TruePositives
from caltech_eval.published.bundled_curves import recomputed
from caltech_eval.published.quoted_scores import published, search
from caltech_eval.scoring.metrics import REFERENCES
from support import (
    FIXTURES,
    RESULTS,
    ROOT,
    TRUTH,
    close,
    expected,
    headline,
    refusal,
    run,
    run_json,
    svg_texts,
    write,
)

ANSWERS = expected("caltech/generated")["cases"]["case1"]


@pytest.mark.parametrize(
    ("claim", "code"),
    [("50.94", 0), ("50.9%", 0), ("51", 0), ("50,942", 0), ("50.90", 1), ("50.95", 1)],
)
def test_claims_are_compared_at_their_printed_precision(claim, code):
    verdict = run_json("verify", TRUTH, RESULTS, "--claim", claim, code=code)
    assert (verdict["reproduced"], verdict["computed"]) == (
        not code,
        close(ANSWERS["Reasonable"]["lamr"]),
    )


def test_each_explanations_options_give_its_figure():
    verdict = run_json(
        "verify", TRUTH, RESULTS, "--claim", f"{100 * ANSWERS['Occ=heavy']['lamr']:.3f}", code=1
    )
    assert [one["description"] for one in verdict["explanations"]] == ["the subset Occ=heavy"]
    assert verdict["variants_tried"] == len(verdict["variants"]) > 30
    for variant in verdict["variants"][1:]:
        assert headline(TRUTH, RESULTS, *variant["options"].split()) == variant["value"]


def test_the_words():
    printed = run("verify", TRUTH, RESULTS, "--claim", "1.234", "--effects", code=1).stdout
    assert all(words in printed for words in ("Not reproduced", "variants tried", "no border rule"))
    assert "is a fraction" in run("verify", TRUTH, RESULTS, "--claim", "0.5094", code=1).stdout
    assert "caltech-eval published" in refusal("verify", TRUTH, RESULTS, "--claim", "Nobody")


@pytest.mark.parametrize(
    ("folder", "suffix", "case", "claim", "explanation"),
    [
        (
            "kaist",
            "json",
            "image_without_detections",
            "33.33",
            "the protocol kaist-python, bug for bug",
        ),
        ("citypersons", "json", "gt_id_zero", "75.00", "the protocol citypersons, bug for bug"),
        (
            "crowdhuman",
            "odgt",
            "fppi_exactly_on_ref",
            "40.74",
            "Caltech's reference points and sampling",
        ),
    ],
)
def test_other_protocols(folder, suffix, case, claim, explanation):
    files = (FIXTURES / folder / f"edge/{case}_{side}.{suffix}" for side in ("gt", "dt"))
    assert explanation in [
        one["description"]
        for one in run_json("verify", *files, "--claim", claim, code=1)["explanations"]
    ]


def test_real_claims(public, usa_test, detector):
    found, others = (
        detector("RPN+BF"),
        [ce.load_ground_truth(public / "caltech/annotations-new/csp")],
    )
    assert ce.verify(usa_test, found, "rpn+bf").claim == "9.58"
    assert ce.verify(others[0], found, "RPN+BF").claim == "7.28"
    for claim, words in [
        ("7.28", "912 pedestrians"),
        ("11.00", "no border rule"),
        ("10.004", "rounded"),
        ("18.60", "MR-4"),
    ]:
        (explanation,) = ce.verify(usa_test, found, claim, also_truth=others).explanations
        assert words in explanation.description


def test_the_shipped_baselines_are_what_the_script_builds(public):
    rebuilt = list(make_baselines.build(public))
    assert [(b.detector, b.signature, b.steps, b.counts) for b in rebuilt] == [
        (b.detector, b.signature, b.steps, b.counts) for b in recomputed()
    ]


def test_the_shipped_curves_give_the_kits_figures():
    assert (ROOT / "caltech_eval/data/baselines.json.xz").stat().st_size < 10**6
    answers = expected("caltech/usatest")["results"]
    original = [
        b
        for b in recomputed()
        if b.protocol == "caltech"
        and b.counts["counted"] + b.counts["ignored"] == 5051
        and b.subset in answers.get(b.detector, ())
    ]
    assert len(original) == 13 * 18
    for baseline in original:
        curve = baseline.curve
        false = curve.false_positives.repeat(np.diff(curve.true_positives, prepend=0))
        hits = TruePositives(
            np.zeros(len(false), int), false, None, np.array([curve.counted]), curve.images
        )
        assert (
            summaries.miss_rates(hits, REFERENCES["exact"])[0].tolist()
            == answers[baseline.detector][baseline.subset]["ref_miss"]
        )
        assert baseline.metrics["log_average_miss_rate"] == close(
            answers[baseline.detector][baseline.subset]["lamr"]
        )


@pytest.mark.parametrize(
    ("truth", "options", "count"),
    [
        ("caltech/annotations", "--baselines --subset Occ=heavy", 15),
        ("caltech/annotations", "--baseline hog --baseline MS-CNN", 2),
        ("caltech/annotations-new/pedestron/gt-All.mat", "--baselines", 15),
        ("kaist/annotations_bbgt.tar.gz", "--baseline MLPD --baseline GAFF", 2),
        ("citypersons/anno_val.mat", "--baseline MGAN --baseline CSP", 2),
        ("caltech/annotations", "--baselines --overlap 0.6", 0),
        ("caltech/annotations", "--baselines --dataset UsaTest01", 0),
    ],
)
def test_baselines_appear_only_where_they_are_comparable(truth, options, count, public):
    arguments = public / truth, write("mine.txt"), *options.split()
    own, *others = run_json("evaluate", *arguments)["results"]
    assert [(other["baseline"], other["signature"].split("truth=")[1]) for other in others] == [
        (True, own["signature"].split("truth=")[1])
    ] * count
    assert ("No baselines" in run("plot", *arguments, "-o", "a.svg").stderr) == (not count)
    assert sum("%" in text for text in svg_texts("a.svg")) == count + 1


def test_why_there_are_no_baselines():
    assert (
        "other annotations (1,014 in 4,024"
        in run("plot", TRUTH, RESULTS, "--baselines", "-o", "a.png").stderr
    )
    assert (
        "exist only for"
        in run("evaluate", TRUTH, RESULTS, "--baselines", "--protocol", "generic").stderr
    )
    assert Path("a.png").exists()


def test_figures_that_were_only_read_are_marked_apart():
    assert len(published()) == 1369
    status = {(str(f.percent), f.subset): f.reproduced for f in search("RPN+BF")}
    assert (status["9.58", "Reasonable"], status["24.01", "R+HO"]) == (True, True)
    lines = run("published", "RepLoss").stdout.splitlines()
    assert all(
        "only read" in line and "CVPR" in line for line in lines if line.startswith("RepLoss")
    )
