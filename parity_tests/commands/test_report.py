import csv
import io
import shutil
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import caltech_eval as ce
from caltech_eval.analysis.breakdown import false_positive_kinds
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
    assert page.locator("table").first.locator("tbody td:first-child").all_inner_texts() == NAMES
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    text = page.inner_text("body")
    for words in (
        "50.94 [",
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
