import csv
import io
import re
import shutil
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import caltech_eval as ce
from caltech_eval.analysis.breakdown import false_positive_kinds
from caltech_eval.cli.demo import DATA
from caltech_eval.output import report
from caltech_eval.output.answers import Bootstrap
from support import FIXTURES, RESULTS, TRUTH, close, run, scene, svg_texts, write, write_seq

NAMES = ["a_b&c", "$x$", "_mine", "=1+1", "<img src=x onerror=alert(1)>|[red]*"]


def test_errors_are_broken_down():
    a, b, c = (100, 100, 41, 100), (300, 100, 25, 60), (510, 100, 21, 100)
    found = [
        ((400, 300, 41, 100), 9),
        (a, 8),
        (a, 7),
        ((320, 100, 25, 60), 6),
        (b, 5),
        ((400, 300, 41, 100), 4),
        (c, 3),
    ]
    visible = [(0, 0, 0, 0), (0, 0, 0, 0), (510, 100, 21, 70)]
    result = ce.evaluate(
        *scene(
            [(0, a), (0, b), (0, c)], [(0, *row) for row in found], images=3, visible_box=visible
        )
    )
    assert false_positive_kinds(result).tolist() == [0, -1, 2, 1, -1, 0, -1]
    errors = ce.break_down(result)
    assert [point.score for point in errors.thresholds.values()] == [close(None), 5]
    assert [kind.number for kind in errors.false_positives] == [1, 1, 1]
    assert errors.by_height == [("50 to 80", 1, 0, 0), ("80 to 120", 2, 1, 0)]
    assert errors.by_visibility == [("65% to 90%", 1, 1, 0), ("90% or more", 2, 0, 0)]
    assert errors.worst == [("image0", 3, 1, 3)]
    for code, kind in enumerate(errors.false_positives):
        without = ce.evaluate(
            result.truth, result.detections.take(false_positive_kinds(result) != code)
        )
        assert kind.if_removed == without.value()


def named(*arguments):
    return (
        *arguments[:1],
        TRUTH,
        *[RESULTS] * len(NAMES),
        *(f"--name={name}" for name in NAMES),
        *arguments[1:],
    )


def test_names_stay_text():
    assert all(name in run(*named("evaluate")).stdout for name in NAMES)
    latex = run(*named("evaluate", "--table", "latex")).stdout
    assert all(
        text in latex
        for text in (
            r"a\_b\&c &",
            r"\$x\$ &",
            r"\textbar{}{[}red]{*}",
            r"\toprule",
            r"\textbf{50.94}",
        )
    )
    markdown = run(*named("evaluate", "--table", "markdown")).stdout
    assert all(
        text in markdown
        for text in (r"| a\_b\&c |", r"\$x\$", r"\<img", r"\|\[red]\*", "**50.94**")
    )
    run(*named("plot", "-o", "a.svg", "--csv", "a.csv"))
    assert {f"50.94% {name}" for name in NAMES} <= set(svg_texts("a.svg"))
    for table in (run(*named("evaluate", "--table", "csv")).stdout, Path("a.csv").read_text()):
        assert {row["detector"] for row in csv.DictReader(table.splitlines())} == {
            *NAMES,
            "'=1+1",
        } - {"=1+1"}


def test_only_the_best_is_bold():
    worse = FIXTURES / "caltech/case2/res/Generated"
    rows = run(
        "evaluate", TRUTH, worse, RESULTS, "--subset=All", "--subset=Reasonable", "--table=latex"
    ).stdout.splitlines()
    assert [row.count("textbf") for row in rows if "Generated &" in row] == [0, 2]


@pytest.fixture(scope="module")
def browser():
    if not (
        program := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_in_a_browser(width, browser):
    Image.new("RGB", (640, 480), "grey").save(frame := io.BytesIO(), "JPEG")
    write_seq("videos/set06/V000.seq", [frame.getvalue()] * 1500)
    for name in ce.load_ground_truth(TRUTH, dataset="UsaTest02001").images.names:
        write(f"videos/{name}.jpg", frame.getvalue())
    run(
        *named(
            "report",
            "-o",
            "page.html",
            "--pictures",
            "videos",
            "--resamples",
            50,
            "--subset=Reasonable",
            "--subset=All",
        )
    )
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: events.append(request.url.partition(":")[0]))
    page.on("console", events.append), page.on("dialog", events.append)
    page.goto(Path("page.html").absolute().as_uri())
    assert [event for event in events if event != "data"] == ["file"]
    scores = page.locator("h2 + section table").first
    assert scores.locator("tbody td:first-child").all_inner_texts() == NAMES
    assert page.locator(".side-by-side").first.locator("th").all_inner_texts()[1:] == NAMES
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    text = page.inner_text("body")
    for words in (
        "has the best MR-2: 50.94",
        "truth=",
        "poor localisation",
        "Misses by visibility",
        "Worst videos",
        "0.1 FPPI",
        "Largest misses",
        "set06_V000_I",
        "set07_V000_I",
    ):
        assert words in text


@pytest.mark.parametrize("protocol", ["coco", "voc2007", "generic"])
def test_several_classes(protocol):
    files = FIXTURES / "coco/plain/gt.json", FIXTURES / "coco/plain/dt.json"
    run("report", *files, "--protocol", protocol, "--resamples", 20, "-o", "page.html")
    assert "never_found" in Path("page.html").read_text()
    run("plot", *files, "--protocol", protocol, "--pr", "-o", "a.svg")
    assert {"recall", "0.00% never_found"} <= set(svg_texts("a.svg"))
    assert run("compare", *files, files[1], "--protocol", protocol, "--resamples", 20).stdout


@pytest.fixture(scope="module")
def demo():
    """Three detectors, from the worst to the best."""
    truth = ce.load_ground_truth(DATA / "annotations")
    names = ("Sliding-window", "Two-stage", "Transformer")
    return [ce.evaluate(truth, ce.load_detections(DATA / "res" / name, truth)) for name in names]


def lead(page):
    return page.partition("<h2>")[0]


def intervals(text):
    return re.findall(r"-?[\d.]+ \[-?[\d.]+, -?[\d.]+\]", text)


def printed(value, bounds):
    return "{:.2f} [{:.2f}, {:.2f}]".format(*(100 * one for one in (value, *bounds)))


def rows_of(page, title):
    table = page.partition(f"<h3>{title}")[2].partition("</table>")[0]
    rows = [re.findall(r"<td.*?>(.*?)</td>", row) for row in table.split("<tr")[2:]]
    return {name: cells for name, *cells in rows}


def test_two_detectors_lead_with_what_compare_says():
    files = DATA / "annotations", DATA / "res/Two-stage", DATA / "res/Transformer"
    options = "--resamples=60", "--seed=3"
    *_, numbers, verdict, _ = run("compare", *files, *options).stdout.splitlines()
    run("report", *files, *options, "-o", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert numbers in lead(page)
    assert verdict in lead(page)
    assert intervals(page) == intervals(numbers) != []


def test_more_detectors_are_each_compared_with_the_best(demo):
    compared = [ce.compare(one, demo[2], resamples=40) for one in (demo[1], demo[0])]
    page = ce.report(demo, resamples=40)
    assert "Transformer has the best MR-2" in lead(page)
    assert intervals(page) == [printed(one.difference, one.interval) for one in compared]


def test_one_detector_leads_with_its_interval(demo):
    bounds = ce.interval(demo[0], resamples=40)
    page = ce.report(demo[:1], resamples=40)
    assert intervals(lead(page)) == [printed(bounds.value, bounds.interval)]


def test_slices_get_paired_differences(demo):
    pair = [ce.evaluate(*one.inputs, by="height=90") for one in demo[:2]]
    slices = zip(*(one.slices for one in pair), strict=True)
    compared = [ce.compare(*both, resamples=20) for both in [pair, *slices]]
    page = ce.report(pair, resamples=20)
    assert intervals(page) == [printed(one.difference, one.interval) for one in compared]
    assert lead(ce.report(pair[0].slices, resamples=20)).count("Sliding-window has MR-2") == 2


def test_answers_to_other_questions_are_kept_apart(demo):
    page = ce.report([demo[0], ce.evaluate(*demo[1].inputs, overlap=0.7)], resamples=10)
    assert "different settings: overlap" in lead(page)
    assert "Errors of Two-stage on Reasonable (overlap=0.7)" in page


def test_errors_stand_side_by_side_at_one_kind_of_point(demo):
    truth, found = demo[1].inputs
    short = ce.evaluate(truth, found.take(found.score > 0.8))
    assert 0.1 < short.curve.fppi[-1] < 1 < demo[0].curve.fppi[-1]
    for pair, fppi in (([demo[0], short], 0.1), (demo[:2], 1)):
        page = ce.report(pair, resamples=5)
        errors = [ce.break_down(one, fppi=fppi) for one in pair]
        assert f"counted at the score threshold for {fppi} FPPI," in page
        assert f"Each detector is at its score threshold for {fppi} FPPI" in page
        missed = [str(one.point.false_negatives) for one in errors]
        assert rows_of(page, "At the operating point")["Missed"] == missed
        _, *cells = rows_of(page, "Misses by height")["50 to 80"]
        assert [int(cell.split()[0]) for cell in cells] == [e.by_height[0].missed for e in errors]


def test_each_f1_curve_has_its_own_score_axis(demo, monkeypatch):
    truth, found = demo[0].inputs
    narrow = ce.evaluate(truth, replace(found, score=0.99 + found.score / 1000, name="narrow"))
    figures = []
    monkeypatch.setattr(report, "_drawn", figures.append)
    ce.report([demo[0], narrow], resamples=5)
    limits = [one.axes[0].get_xlim() for one in figures if one.axes[0].get_ylabel() == "F1"]
    scores = [one.curve.score[np.isfinite(one.curve.score)] for one in (demo[0], narrow)]
    assert limits == [(min(own), max(own)) for own in scores]


def test_of_many_detectors_only_the_first_and_the_best_are_kept(demo, monkeypatch):
    monkeypatch.setattr(report, "MOST_DETAILED", 3)
    alive = weakref.WeakSet()

    def results():
        for number, skill in enumerate([0, 1, 0, 2, 0, 0, 1, 2, 0]):
            assert len(alive) <= 4
            result = replace(demo[skill], detector=f"run{number}")
            alive.add(result)
            yield result

    page = report.report_page(results(), None, None, Bootstrap(5, 0))
    assert len(rows_of(page, "caltech, Reasonable")) == 9
    assert "Errors of run0, run3, run7 on" in page
    assert "has all 9 detectors" in lead(page)
