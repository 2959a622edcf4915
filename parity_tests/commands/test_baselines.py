"""The three kinds of published detector, their names, and the audit."""

import make_audit
import pytest

import caltech_eval as ce
from caltech_eval.published.baselines import MOST_UNASKED, find_baselines
from caltech_eval.published.detector_names import Name, choose_name
from support import refusal, run, run_json, svg_texts, write

CALTECH = "caltech/annotations"
CITYPERSONS = "citypersons/val_gt.json"


def baselines(public, annotations, *options):
    _, *others = run_json("evaluate", public / annotations, write("mine.txt"), *options)["results"]
    return {one["detector"]: one for one in others}


def named(*names):
    return [f"--baseline={name}" for name in names]


@pytest.mark.parametrize(
    ("wanted", "variants", "chosen"),
    [
        ("reploss", ["input 1.3x", "input 1x", ""], ""),
        ("RepLoss", ["input 1.3x", "input 1x"], "input 1x"),
        ("Rep-Loss (Input 1.3x)", ["input 1.3x", ""], "input 1.3x"),
        ("RepLoss", ["input 1.3x"], "input 1.3x"),
    ],
)
def test_which_variant_a_name_means(wanted, variants, chosen):
    assert choose_name(wanted, [Name("RepLoss", one) for one in variants]).variant == chosen


def test_names_that_are_ambiguous_or_differ_by_a_plus():
    with pytest.raises(ce.InputError, match=r'"FPN \(a\)", "FPN \(b\)"'):
        choose_name("FPN", [Name("FPN", "a"), Name("FPN", "b")])
    names = [Name("ACF-Caltech", "toolbox"), Name("ACF-Caltech+", "toolbox")]
    assert [choose_name(str(name), names) for name in names] == names


def test_each_name_gets_its_best_kind(public):
    options = named("VJ", "LDCF", "MGAN")
    found = baselines(public, CALTECH, *options)
    kinds = {name: one["rival"]["kind"] for name, one in found.items()}
    assert kinds == {"VJ": "recomputed", "LDCF": "traced", "MGAN": "copied"}
    assert [bool(one["signature"]) for one in found.values()] == [True, False, False]
    for style in ("text", "markdown", "latex"):
        table = run("evaluate", public / CALTECH, "mine.txt", *options, "--table", style).stdout
        rows = ["VJ †", "LDCF ‡", "MGAN §"]
        if style == "latex":
            rows = [r"VJ\textsuperscript{\dag{}}", "\n" + r"\ddag{} From the legend"]
        assert all(words in table for words in (*rows, "third party's", "language model"))
    table = run("evaluate", public / CALTECH, "mine.txt", *options, "--table", "csv").stdout
    assert [line.rpartition(",")[2] for line in table.splitlines()] == ["kind", "", *kinds.values()]


def test_plots_take_the_kinds_with_curves(public):
    arguments = "plot", public / CALTECH, write("mine.txt"), "-o", "a.svg"
    run(*arguments, *named("VJ", "LDCF"))
    assert {"94.73% VJ", "24.80% LDCF ‡"} <= set(svg_texts("a.svg"))
    assert "only its score" in refusal(*arguments, *named("MGAN"))
    assert "no baseline named 'Nobody'" in refusal(*arguments, *named("Nobody"))


def test_a_copied_score_keeps_its_digits_and_may_lack_a_subset(public):
    options = *named("RepLoss", "RepLoss (input 1.3x)"), "--subset=R", "--subset=HO"
    lines = run("evaluate", public / CITYPERSONS, write("mine.txt"), *options).stdout.splitlines()
    rows = [line.replace(" *", "").split()[-3:] for line in lines if line.startswith("RepLoss")]
    assert rows == [["§", "11.6", "n/a"], ["§", "13.2", "n/a"]]


@pytest.mark.parametrize("version", ["csp", "pedestron"])
def test_results_on_the_new_annotations_stand_beside_either_version(version, public):
    found = baselines(public, f"caltech/annotations-new/{version}", *named("RepLoss", "RPN+BF"))
    assert [one["rival"]["on_either_version"] for one in found.values()] == [True, False]


@pytest.mark.parametrize(
    ("annotations", "options"),
    [
        ("caltech/coco-style/pedestron-val.json", ""),
        (CALTECH, "--protocol caltech-csp"),
        (CALTECH, "--overlap 0.6"),
        (CITYPERSONS, "--protocol tju-dhd"),
        (CITYPERSONS, "--set mixed_overlaps=true"),
        ("kaist/KAIST_annotation.json", "--protocol kaist-python --bug-for-bug"),
    ],
)
def test_no_baseline_beside_other_annotations_or_rules(annotations, options, public):
    assert not baselines(public, annotations, "--baselines", *options.split())


@pytest.mark.parametrize(
    "annotations",
    [
        CALTECH,
        CITYPERSONS,
        "kaist/KAIST_annotation.json",
        "scut/scut_test_1x.json",
        "inria/data-INRIA/annotations",
    ],
)
def test_the_usual_choice_on_every_subset(annotations, public):
    truth = ce.load_ground_truth(public / annotations)
    nothing = ce.load_detections(write("mine.txt"), truth)
    for subset in ce.PROTOCOLS[truth.protocol].subsets:
        result = ce.evaluate(truth, nothing, subset=subset)
        found, _ = find_baselines(result)
        assert bool(result.counts.counted) == (3 <= len(found) <= MOST_UNASKED)
    if annotations == CALTECH:
        assert {"VJ", "HOG"} <= {one.name.method for one in found}


def test_a_claim_by_name_is_of_the_subset_and_the_metric_asked_for(public):
    files = public / CITYPERSONS, public / "citypersons-more/csp.json"
    assert run_json("verify", *files, "--claim", "CSP")["claim"] == "11.0"
    assert run_json("verify", *files, "--claim", "CSP", "--subset", "heavy")["claim"] == "49.3"
    assert run_json("verify", *files, "--claim", "RepLoss (input 1.3x)", code=1)["claim"] == "11.6"
    files = public / "caltech/annotations-new/csp", public / "caltech/res/RPN+BF"
    assert run_json("verify", *files, "--claim", "RPN+BF", "--metric", "MR-4")["claim"] == "16.8"


def test_published_as_json():
    printed = run_json("published", "RepLoss")
    assert "language model" in printed["notes"][0]
    assert {(one["year"], one["venue"]) for one in printed["results"]} == {(2018, "CVPR")}
    assert all(one["source"] and 0 < one["value"] < 1 for one in printed["results"])


def test_the_audit_is_what_the_script_writes(public):
    page = make_audit.TARGET.read_text(encoding="utf-8")
    assert make_audit.page(public) == page
    for scores in ("| 6.38 | 6.48 |", "| 5.50 | 5.76 |"):
        assert f"{scores} equal under the Python script's faults |" in page
