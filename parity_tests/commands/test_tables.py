"""What `evaluate` does with several detectors: order, digits, the best, and their summary."""

import shutil
import statistics

import pytest

from caltech_eval.analysis.runs import in_order_of_numbers
from caltech_eval.cli.demo import DATA
from caltech_eval.output.latex import escape, macro_name
from caltech_eval.output.table_cells import Percent, with_ranks
from support import FIXTURES, close, csv_rows, refusal, run, run_json

TRUTH = DATA / "annotations"
MR = "log_average_miss_rate"
COCO = FIXTURES / "coco/plain/gt.json", FIXTURES / "coco/plain/dt.json"


@pytest.fixture
def epochs():
    """In the order that a shell gives. The second is the best."""
    sources = {"epoch1": "Sliding-window", "epoch10": "Transformer", "epoch2": "Two-stage"}
    return [shutil.copytree(DATA / "res" / source, name) for name, source in sources.items()]


def names(*arguments):
    return [one["detector"] for one in run_json("evaluate", TRUTH, *arguments)["results"]]


def test_order(epochs):
    assert names(*epochs) == ["epoch1", "epoch2", "epoch10"]
    assert names(*epochs, "--sort", "given") == epochs
    assert names(*epochs, "--sort", "score") == ["epoch10", "epoch2", "epoch1"]
    assert names(*epochs, "--sort=name", "--name=b", "--name=C", "--name=a") == ["a", "b", "C"]


def test_only_what_a_shell_misorders_is_moved():
    assert in_order_of_numbers(["z", "e10", "a", "e9"]) == ["z", "e9", "a", "e10"]
    assert in_order_of_numbers(["YOLOv8", "YOLOv5"]) == ["YOLOv8", "YOLOv5"]


def test_the_best_is_marked_in_text_and_decimals_can_be_set(epochs):
    lines = run("evaluate", TRUTH, *epochs, "--decimals", 1).stdout.splitlines()
    rows = {line.split()[0]: line.split()[1:3] for line in lines if line.startswith("epoch")}
    assert rows["epoch2"][0] == "19.6"
    assert [name for name, cells in rows.items() if "*" in cells] == ["epoch10"]


@pytest.mark.parametrize(
    ("values", "lower_is_better", "ranks"),
    [
        ([0.1004, 0.0996, 0.2, 0.3], True, [1, 1, 2, 0]),
        ([0.1, 0.2004, 0.1996, 0.3], False, [0, 2, 2, 1]),
        ([0.1, float("nan")], True, [0, 0]),
    ],
)
def test_ranks_are_judged_on_the_printed_digits(values, lower_is_better, ranks):
    column = [Percent(value, decimals=1) for value in values]
    assert [cell.rank for cell in with_ranks(column, lower_is_better)] == ranks


def test_a_summary_of_runs(epochs):
    options = "--summary", "--subset=Reasonable", "--subset=All"
    printed = run_json("evaluate", TRUTH, *epochs, *options)
    for summary in printed["summary"]:
        own = [one for one in printed["results"] if one["subset"] == summary["subset"]]
        values = [one["metrics"][MR] for one in own]
        assert summary["mean"][MR] == close(statistics.mean(values))
        assert summary["sd"][MR] == close(statistics.stdev(values))
        assert (summary["best_detector"], summary["best"][MR]) == ("epoch10", values[2])
    text = run("evaluate", TRUTH, *epochs, *options).stdout
    assert f"{100 * statistics.mean(values):.2f} ± {100 * statistics.stdev(values):.2f}" in text
    assert "chosen on Reasonable" in text
    rows = csv_rows(run("evaluate", TRUTH, *epochs, "--summary", "--table=csv").stdout)
    assert [row["detector"] for row in rows[3:]] == ["best (epoch10)", "mean", "sd"]
    assert "two runs" in refusal("evaluate", TRUTH, epochs[0], "--summary")


def test_classes_in_csv():
    (result,) = run_json("evaluate", *COCO)["results"]
    rows = csv_rows(run("evaluate", *COCO, "--per-class", "--table", "csv").stdout)
    assert [row["class"] for row in rows] == list(result["per_class"])
    assert float(rows[0]["AP_percent"]) == close(100 * result["per_class"][rows[0]["class"]]["AP"])
    assert sum(int(row["counted"]) for row in rows) == result["counts"]["counted"]


def test_a_detector_that_is_a_baseline_is_listed_once(public):
    files = public / "caltech/annotations", public / "caltech/res/RPN+BF"
    every = run_json("evaluate", *files, "--baselines")["results"]
    assert [one["baseline"] for one in every if one["detector"] == "RPN+BF"] == [False]
    namesake = run_json("evaluate", *files, "--name", "HOG", "--baseline", "HOG")["results"]
    assert [one["baseline"] for one in namesake] == [False, True]


def test_every_subset_has_the_baselines_of_the_first(public):
    files = public / "caltech/annotations", public / "caltech/res/MS-CNN"
    table = run("evaluate", *files, "--baselines", "--subset=R", "--subset=Occ=heavy").stdout
    assert "Part-CNN" in table  # among the best on the first subset alone
    assert "n/a" not in table


def test_latex_text_and_macro_names():
    assert escape("a--b ''\N{GREEK SMALL LETTER LAMDA}") == r"a-{}-b '{}'$\lambda$"
    assert macro_name("RPN+BF", "Occ=heavy", "MR-4") == "RPNPlusBFOccHeavyMRFour"
    assert macro_name("é", "\N{GREEK SMALL LETTER BETA}") == "EBeta"
