import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import caltech_eval as ce
from caltech_eval.analysis.plot_lines import PlotLine
from caltech_eval.dropins.dbeval import DbEval
from caltech_eval.output.legends import legend_entry
from support import (
    CASE,
    FIXTURES,
    RESULTS,
    TRUTH,
    expected,
    refusal,
    run,
    snapshot,
    svg_texts,
    write,
)

ANSWERS = expected("caltech/generated")["cases"]["case1"]


@pytest.fixture
def result():
    truth = ce.load_ground_truth(TRUTH)
    return ce.evaluate(truth, ce.load_detections(RESULTS, truth))


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("new/a.PDF", b"%PDF"), ("a.svg", b"<?xml")]
)
def test_file_types(name, start):
    run("plot", TRUTH, RESULTS, "-o", name)
    assert Path(name).read_bytes().startswith(start)
    assert b"/Type3" not in Path(name).read_bytes()


def test_ticks_and_a_legend_from_worst_to_best():
    run(
        "plot",
        TRUTH,
        RESULTS,
        FIXTURES / "caltech/case2/res/Generated",
        "--name",
        "own",
        "--name",
        "other",
        "-o",
        "a.svg",
    )
    shown = svg_texts("a.svg")
    assert {".30", ".40", ".50", ".64", ".80", "1", "miss rate"} <= set(shown)
    assert [text.split()[1] for text in shown if text and "%" in text] == ["other", "own"]
    assert "50.94% own" in shown


def test_curves_as_csv(result):
    run("plot", TRUTH, RESULTS, "-o", "a.png", "--csv", "a.csv")
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [float(row["miss_rate"]) for row in rows] == result.curve.miss_rate.tolist()
    assert len(rows) == ANSWERS["Reasonable"]["tp"] + ANSWERS["Reasonable"]["fp"]


def test_it_draws_the_whole_staircase_on_the_callers_axes(result):
    ax = Figure().add_subplot()
    assert ce.plot(result, ax) is ax
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    x, y = ax.lines[0].get_data()
    assert not (np.diff(x) * np.diff(y)).any()
    assert np.diff(x) @ y[1:] == pytest.approx(
        np.diff(result.curve.fppi) @ result.curve.miss_rate[1:]
    )


def test_a_detector_that_found_nothing_and_an_undefined_score():
    for path in RESULTS.rglob("*.txt"):
        write("nothing" / path.relative_to(RESULTS))
    run("plot", TRUTH, "nothing", "-o", "a.svg")
    assert "100.00% nothing" in svg_texts("a.svg")
    run("plot", TRUTH, RESULTS, "--height", 9000, "inf", "--pr", "-o", "a.svg")
    assert "n/a Generated" in svg_texts("a.svg")


def test_bad_outputs_leave_nothing_behind():
    shutil.copytree(RESULTS, "mine")
    before = snapshot(".")
    assert "png, pdf, svg" in refusal("plot", TRUTH, "mine", "-o", "a.gif")
    assert "would change the input" in refusal(
        "plot", TRUTH, "mine", "-o", "a.png", "--csv", "mine/set06/V000.txt"
    )
    assert snapshot(".") == before


def test_demo():
    printed = run("demo").stdout
    assert "synthetic" in printed
    assert "caltech-eval evaluate data-USA/annotations" in printed
    assert Path("caltech-eval-demo.png").read_bytes().startswith(b"\x89PNG")


class TestDbeval:
    @pytest.fixture(autouse=True)
    def _layout(self, _in_scratch_folder):
        shutil.copytree(CASE, "data-USA")
        write("data-USA/res/Elsewhere/set00/V000.txt")

    def test_default_run(self):
        before = snapshot("data-USA")
        assert "Elsewhere is left out" in run("dbeval").stderr
        assert (
            Path("results/UsaTestRocReasonable.txt").read_text()
            == f"Generated {ANSWERS['Reasonable']['lamr']:.6f}\n"
        )
        assert Path("results/UsaTestRocReasonable.pdf").exists()
        assert snapshot("data-USA") == before

    def test_per_algorithm(self):
        run(
            "dbeval",
            "--experiment=all",
            "--experiment=Occ=heavy",
            "--plot-per-algorithm",
            "--plot-format=svg",
        )
        lines = [f"{name} {ANSWERS[name]['lamr']:.6f}" for name in ("All", "Occ=heavy")]
        assert Path("results/UsaTestRocGenerated.txt").read_text().splitlines() == lines
        assert f"{100 * ANSWERS['All']['lamr']:.0f}% All" in svg_texts(
            "results/UsaTestRocGenerated.svg"
        )

    def test_datasets_and_precision_mode(self):
        run("dbeval", "--dataset=usatest01", "--dataset=UsaTest02", "--pr", "--algorithm=generated")
        assert sorted(path.stem for path in Path("results").glob("*.txt")) == [
            f"UsaTest0{n}PrReasonable" for n in (1, 2)
        ]

    def test_wrong_folder(self):
        assert "--root" in refusal("dbeval", "--root", "elsewhere")


def test_the_kits_legend():
    lines = [
        PlotLine(name, value, None, None)
        for name, value in [("HOG", 0.685), ("B", 0.3), ("A", 0.085), ("C", 0.2)]
    ]
    assert [legend_entry(line, 0) for line in lines[::2]] == ["69% HOG", " 9% A"]
    for curves, names in [(1, "HOG A"), (3, "HOG A C"), (15, "HOG B A C")]:
        assert [
            line.name
            for line in DbEval(root=Path(), experiments=[], curves=curves, say=print).shown(lines)
        ] == names.split()
