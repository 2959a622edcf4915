"""Exit codes for a build, and one threshold for deployment."""

import json
import operator
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import caltech_eval as ce
from caltech_eval.cli.demo import DATA
from support import (
    FIXTURES,
    close,
    csv_rows,
    invoke,
    load,
    refusal,
    run,
    run_json,
    svg_texts,
    write,
)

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
        (["MR-2<=20", "MR-4<1%"], 1),
        (["MR-2>19,5", "mean_precision>50"], 0),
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
    assert ("Not met" in done.stderr) == bool(code)
    assert ("dog has 50.0000% (AP over the whole curve)" in done.stderr) != ("cat" in condition)


@pytest.mark.parametrize(
    ("condition", "code"), [("recall>=60", 1), ("F1>=50", 0), ("dog:recall>0", 1)]
)
def test_with_a_score_a_condition_is_on_that_threshold(condition, code, pets):
    run("evaluate", *pets, "--score", 0.85, "--require", condition, code=code)


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("AP=50", "not a condition"),
        ("AP>=0.5", "Write 50"),
        ("AP>=1", "Write 100, or 1%"),
        ("MR-2<=101", "from 0 to 100"),
        ("mAP>5", "AP"),
        ("cow:AP>5", "cat"),
        *((f"{name}>5", "--fppi") for name in ("recall", "Precision", "f1", "miss rate", "FPPI")),
    ],
)
def test_a_bad_condition(condition, words, pets):
    assert words in refusal("evaluate", *pets, "--require", condition)


def test_an_undefined_score_passes_no_gate():
    run("evaluate", TRUTH, GOOD, "--height", 9000, "inf", "--require=MR-2<=100", code=1)
    run("compare", TRUTH, GOOD, POOR, "--height", 9000, "inf", "--fail-if-worse", code=1)
    run("evaluate", TRUTH, GOOD, "--height", 9000, "inf", "--require=*:MR-2<=100", code=1)


@pytest.mark.parametrize("point", ["--precision=0.5", "--fppi=0.4"])
@pytest.mark.parametrize("condition", ["FPPI<=1", "miss-rate<=100", "recall>=0", "cat:FPPI<=1"])
def test_a_point_that_no_threshold_reaches_fails(point, condition, pets):
    write("found.csv", "image,class,score,x,y,w,h\na,cat,.9,90,0,9,9")
    done = run("evaluate", *pets, point, "--require", condition, code=1)
    assert "no score threshold" in done.stderr


def test_a_point_that_is_not_reached_fails_a_comparison_too(pets):
    write("found.csv", "image,class,score,x,y,w,h\na,cat,.9,90,0,9,9")
    run("compare", *pets, "found.csv", "--fppi=0.1", "--metric=recall", "--fail-if-worse", code=1)


def test_detectors_are_not_ranked_by_the_precision_that_chose_their_thresholds():
    assert "recall" in refusal(
        "compare", TRUTH, GOOD, POOR, "--precision=0.9", "--metric=precision"
    )


def test_two_images_prove_nothing(pets):
    write("truth.csv", "image,class,x,y,w,h\na,dog,50,0,9,9\nb,dog,0,0,9,9")
    write("none.csv", "image,class,score,x,y,w,h\n")
    write("found.csv", "image,class,score,x,y,w,h\na,dog,.9,50,0,9,9\nb,dog,.8,0,0,9,9")
    found = run_json("compare", *pets, "none.csv", "--metric=AP")
    assert (found["better"], found["worse"], found["p_value"]) == (None, "second", 0.5)


def test_a_value_that_misses_its_bound_does_not_look_like_it(pets):
    done = run("evaluate", *pets, "--score=0", "--require=recall>=66.6667", code=1)
    assert "has 66.6666666667% (recall at a score of 0" in done.stderr


@pytest.mark.parametrize(
    "option", ["--score=nan", "--precision=90", "--precision=nan", "--fppi=-1", "--margin=nan"]
)
def test_a_bad_point_or_margin(option):
    assert option.partition("=")[0] in refusal(
        "compare", TRUTH, GOOD, POOR, "--fail-if-worse", option
    )


def test_gates_in_python():
    truth, found = load(TRUTH, GOOD)
    result = ce.evaluate(truth, found, fppi=0.1)
    recall = ce.at_fppi(result.curve, 0.1).recall
    assert result.operating_point.recall == result.value("recall") == recall
    assert result.metrics["recall"] > recall  # the protocol's own, with every detection
    assert ce.require(result, "MR-2<20", f"recall>{100 * recall - 0.01:.2f}")
    assert not ce.require(result, "MR-2<20", f"recall>{100 * recall + 0.01:.2f}")
    assert ce.require(result, f"recall>{100 * recall + 0.01:.2f}", fppi=1)
    assert not ce.verify(truth, found, "12.34")
    with pytest.raises(ce.InputError, match="fppi="):
        ce.require(ce.evaluate(truth, found), "recall>=50")


@pytest.mark.parametrize(("pair", "code"), [((GOOD, POOR), 0), ((POOR, GOOD), 1), ((GOOD,) * 2, 0)])
@pytest.mark.parametrize("metric", ["MR-2", "precision"])
def test_fail_if_worse(pair, code, metric):
    options = "--resamples", 200, "--metric", metric
    run("compare", TRUTH, *pair, *options, "--fail-if-worse", code=code)
    run("compare", TRUTH, *pair, *options)


def test_a_loss_in_few_videos_is_no_noise():
    case = FIXTURES / "inputs/fail-if-worse-passes"
    arguments = "compare", case / "gt", case / "new", case / "old", "--fail-if-worse"
    printed = run(*arguments, "--margin=99", code=1).stdout
    assert "new is worse" in printed
    assert "noise of the test set" not in printed
    assert run_json(*arguments, code=1)["interval"][0] == 0


def test_a_loss_beyond_the_margin_fails_whatever_the_interval_says():
    people = [f"{image},0,0,9,9" for image in range(10)]
    write("truth.csv", "\n".join(["image,x,y,w,h", *people]))
    for name, images in {"a": people[:4], "b": people[4:]}.items():
        write(f"{name}.csv", "\n".join(["image,x,y,w,h,score", *(f"{row},1" for row in images)]))
    arguments = "compare", "truth.csv", "a.csv", "b.csv", "--metric=AP"
    found = run_json(*arguments, "--fail-if-worse", code=1)
    assert found["interval"][0] < found["difference"] == close(-0.2)
    assert found["interval"][1] > 0
    assert "noise of the test set" not in run(*arguments).stdout
    assert "within the noise" in run(*arguments, "--fail-if-worse", "--margin=20").stdout
    assert "--fail-if-worse" in refusal(*arguments, "--margin=1")


@pytest.mark.parametrize("point", ["--score=0.6", "--precision=0.9", "--fppi=0.05", "--best-f1"])
def test_every_command_is_at_the_same_point(point):
    key = "at_" + point[2:].partition("=")[0].replace("-", "_")
    wanted = run_json("evaluate", TRUTH, GOOD, point)["results"][0]["operating_points"][key]
    run("errors", TRUTH, GOOD, point, "--per-image=images.csv")
    for count in ("true_positives", "false_positives"):
        assert sum(int(row[count]) for row in csv_rows("images.csv")) == wanted[count]

    compared = run_json("compare", TRUTH, GOOD, POOR, point, "--metric=recall", "--resamples=50")
    assert compared["values"][0] == wanted["recall"]
    finders = compared["finders"]
    assert finders["both"] + finders["only_first"] == wanted["true_positives"]

    run("report", TRUTH, GOOD, point, "--resamples=5", "-o", "a.html")
    assert f"counted at the score threshold for {wanted['at']}" in Path("a.html").read_text("utf-8")


def test_the_python_functions_are_at_the_same_point():
    truth, found = load(TRUTH, GOOD)
    result = ce.evaluate(truth, found)
    wanted = ce.at_fppi(result.curve, 0.05)
    assert ce.break_down(result, fppi=0.05).point == wanted
    assert ce.compare(result, result, resamples=1, fppi=0.05).finders.both == wanted.true_positives
    assert result.to_frame("image", fppi=0.05).false_positives.sum() == wanted.false_positives
    assert "threshold for 0.05 FPPI" in ce.report([result], resamples=1, fppi=0.05)


@pytest.mark.parametrize("command", ["errors", "compare", "report"])
def test_errors_are_counted_at_one_point(command):
    more = {"errors": [], "compare": [POOR], "report": ["-o", "a.html"]}[command]
    assert "--score and --fppi" in refusal(command, TRUTH, GOOD, *more, "--score=0.5", "--fppi=1")


@pytest.mark.parametrize(
    "scores",
    [(0.7235328, 0.3), (0.72353279590, 0.72353279589), (-1.2345678, -2), (1234567.5, 1234567.25)],
)
def test_a_printed_threshold_gives_its_counts(scores):
    write("truth.csv", "image,x,y,w,h\na,0,0,9,9")
    write("found.csv", "image,x,y,w,h,score\na,0,0,9,9,{}\na,50,0,9,9,{}".format(*scores))
    files = "truth.csv", "found.csv"
    table = run("evaluate", *files, "--precision=1").stdout
    from_table = table.partition("the precision given")[2].split()[0]
    from_errors = run("errors", *files, "--best-f1").stdout.partition("scores of")[2].split()[0]
    for printed in (from_table, from_errors):
        (result,) = run_json("evaluate", *files, f"--score={printed}")["results"]
        point = result["operating_points"]["at_score"]
        assert (point["true_positives"], point["false_positives"]) == (1, 0)


def test_classes_that_the_list_lacks_are_left_out_everywhere():
    case = FIXTURES / "inputs/unannotated-classes-in-threshold"
    files = case / "gt.json", case / "dt.json"
    (result,) = run_json("evaluate", *files, "--score=0.5")["results"]
    assert list(result["per_class"]) == ["person"]
    assert result["operating_points"]["at_score"]["precision"] == 1
    assert sum("list of classes" in note for note in result["notes"]) == 1
    run("errors", *files, "-o", "boxes.csv")
    assert {row["class"] for row in csv_rows("boxes.csv")} == {"person"}


def test_without_a_class_list_other_classes_are_false(pets):
    write("found.csv", "image,class,score,x,y,w,h\na,cat,.9,0,0,9,9\na,cow,.8,90,0,9,9")
    (result,) = run_json("evaluate", *pets, "--score=0.5")["results"]
    assert result["operating_points"]["at_score"]["precision"] == 0.5


# ---- Any mix of the options

COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
MEASURES = ("precision", "recall", "f1", "miss_rate", "fppi")
POINTS = {
    "score": st.sampled_from([0.0, 0.3, 0.75, 2.0]),
    "precision": st.sampled_from([0.3, 0.75, 1.0]),
    "fppi": st.sampled_from([0.0, 0.2, 1.0]),
    "best_f1": st.just(True),
}
points = st.lists(st.sampled_from(list(POINTS)), max_size=2, unique=True).flatmap(
    lambda kinds: st.fixed_dictionaries({kind: POINTS[kind] for kind in kinds})
)
conditions = st.tuples(
    st.sampled_from(["", "cat", "*"]),
    st.sampled_from([*MEASURES, "average_precision", "log_average_miss_rate"]),
    st.sampled_from(list(COMPARISONS)),
    st.sampled_from([0, 25, 50, 75, 100]),
)
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def write_job(seed):
    """Eight images with a cat and a dog each, and two detectors with few distinct scores."""
    rng = np.random.default_rng(seed)
    objects = [f"{image},{name},0,0,9,9" for image in range(8) for name in ("cat", "dog")]
    write("truth.csv", "\n".join(["image,class,x,y,w,h", *objects]))
    for name in "ab":
        found = [row for row in objects if rng.random() < 0.7]
        found += [row.replace(",0,0,", ",50,0,") for row in objects if rng.random() < 0.4]
        rows = [f"{row},{rng.integers(1, 5) / 4}" for row in found]
        write(f"{name}.csv", "\n".join(["image,class,x,y,w,h,score", *rows]))


def flags(point):
    return ["--best-f1" if kind == "best_f1" else f"--{kind}={point[kind]}" for kind in point]


def holds(result, kind, class_name, key, comparison, bound):
    """From the JSON's numbers alone."""
    of_class = result["per_class"]
    tables = {"": [result["metrics"] | result["operating_points"]], "*": of_class.values()}
    for values in tables.get(class_name) or [of_class[class_name]]:
        if key in MEASURES:
            values = values[f"at_{kind}"]
        if values[key] is None or values.get("score", 0) is None:
            return False
        if not COMPARISONS[comparison](round(100 * values[key], 9), bound):
            return False
    return True


@in_one_folder
@given(st.integers(0, 99), points, st.lists(conditions, min_size=1, max_size=2))
def test_the_exit_code_follows_from_the_numbers(seed, point, wanted):
    write_job(seed)
    required = []
    kinds = []
    for class_name, key, comparison, bound in wanted:
        number = bound / 100 if key == "fppi" else bound
        required.append(f"--require={class_name}:{key}{comparison}{number}".replace("=:", "="))
        usable = [kind for kind in point if kind != key] or list(point)
        kinds.append(usable if key in MEASURES else ["any"])
    done = invoke("evaluate", "truth.csv", "a.csv", "b.csv", "--json", *flags(point), *required)
    if any(len(usable) != 1 for usable in kinds):
        assert done.exit_code == 2
        return
    results = json.loads(done.stdout)["results"]
    pairs = list(zip(kinds, wanted, strict=True))
    all_hold = all(holds(one, kind, *condition) for one in results for (kind,), condition in pairs)
    assert done.exit_code == (0 if all_hold else 1)
    assert ("Every requirement is met" in done.stderr) == all_hold


@settings(in_one_folder, max_examples=50)
@given(st.integers(0, 99), st.sampled_from(["MR-2", "AP", "F1", "miss_rate"]), st.integers(0, 30))
def test_the_exit_code_of_compare_follows_from_the_numbers(seed, metric, margin):
    write_job(seed)
    options = f"--metric={metric}", f"--margin={margin}", "--score=0.5", "--resamples=30", "--json"
    done = invoke("compare", "truth.csv", "a.csv", "b.csv", "--fail-if-worse", *options)
    found = json.loads(done.stdout)
    sign = 1 if metric in ("MR-2", "miss_rate") else -1
    loss, *ends = np.round(100 * sign * np.array([found["difference"], *found["interval"]]), 9)
    assert done.exit_code == (loss > margin or (loss > 0 and min(ends) >= 0))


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
