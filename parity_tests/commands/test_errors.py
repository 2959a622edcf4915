"""What happened to every box, and why."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.engine.error_kinds import KINDS
from caltech_eval.output.spreadsheets import columns_csv, csv_text
from support import (
    FIXTURES,
    RESULTS,
    TRUTH,
    close,
    csv_rows,
    load,
    refusal,
    run,
    run_json,
    scene,
    svg_texts,
    write,
)

TRUTH_CSV = """image,class,x,y,w,h,ignore
a,cat,0,0,10,10,0
a,dog,100,0,10,10,0
a,dog,200,0,10,10,0
a,cat,300,0,50,50,1
=b,dog,0,0,10,10,0
"""
FOUND_CSV = """image,class,score,x,y,w,h
a,cat,0.9,0,0,10,10
a,cat,0.8,0,0,10,8
a,cat,0.7,100,0,10,10
a,dog,0.6,206,0,10,10
a,dog,0.5,500,0,10,10
a,cat,0.4,310,0,10,10
=b,dog,0.3,0,0,10,10
"""


@pytest.fixture
def pets():
    return write("truth.csv", TRUTH_CSV), write("found.csv", FOUND_CSV)


def outcomes(side):
    return [row["outcome"] for row in csv_rows("boxes.csv") if row["side"] == side]


@pytest.mark.parametrize(("strict", "kind"), [(False, "wrong class"), (True, "background")])
def test_a_wrong_class_needs_the_iou_that_a_match_needs(strict, kind):
    inputs = scene([(0, (0, 0, 10, 10), "cat")], [(0, (0, 0, 10, 5), 1, "dog")])
    boxes = ce.evaluate(*inputs, "generic", strict=strict).to_frame("box")
    assert boxes["outcome"].tolist() == ["missed", kind]


def test_every_outcome(pets):
    run("errors", *pets, "-o", "boxes.csv", "--per-image", "images.csv")
    found = "true positive"
    assert outcomes("ground truth") == [found, found, "missed", "missed", "ignored"]
    false = ["duplicate", "wrong class", "poor localisation", "background"]
    assert outcomes("detection") == [found, found, *false, "ignored"]
    rows = csv_rows("boxes.csv")
    assert rows[0]["image"] == "'=b"
    assert [float(row["best_iou"]) for row in rows[-6:-1]] == [1, 0.8, 1, 0.25, 0]
    assert rows[-4]["best_iou_class"] == "dog"
    assert rows[-1]["ignored_by"] == "on a box that is ignored by the flag ignore"
    assert list(csv_rows("images.csv")[1].values()) == ["a", *"3112", *"41111"]


def test_at_a_score(pets):
    run("errors", *pets, "--score", 0.7, "-o", "boxes.csv", "--confusion", "matrix.csv")
    assert outcomes("ground truth")[0] == "missed"
    assert outcomes("detection") == ["true positive", "duplicate", "wrong class"]
    lines = ["True class,cat,dog,(missed)", "cat,1,0,0", "dog,1,0,2", "(nothing),1,0,0"]
    assert Path("matrix.csv").read_text().splitlines() == lines
    run("errors", *pets, "--score", 0.7, "--confusion", "matrix.svg")
    assert {"(missed)", "dog", "66.7"} <= set(svg_texts("matrix.svg"))


def test_poor_localisation_comes_before_the_wrong_class_as_in_tide():
    people = [(0, (0, 0, 10, 10), "cat"), (0, (6, 0, 10, 10), "dog")]
    result = ce.evaluate(*scene(people, [(0, (6, 0, 10, 10), 1, "cat")]), "generic")
    assert result.to_frame("box").outcome.iloc[-1] == "poor localisation"


def test_the_rules_that_ignore_or_remove_a_box_are_named():
    people = [(0, (100, 100, 12, 30)), (0, (1, 100, 41, 100)), (0, (300, 100, 41, 100), "car")]
    found = [(0, (100, 100, 12, 30), 1), (0, (1, 100, 41, 100), 1)]
    frame = ce.evaluate(*scene(people, found)).to_frame("box")
    assert frame.ignored_by.tolist() == [
        "for a height under 50 px",
        "at the image's border",
        "removed by the step keep_labels",
        "removed by the step drop_by_height",
        "on a box that is ignored at the image's border",
    ]
    assert frame.height.tolist() == [30, 100, 100, 30, 100]
    assert frame.visibility.tolist()[:2] == [1, 1]


CASES = dict.fromkeys(("caltech", "caltech-csp", "caltech-toolbox"), (TRUTH, RESULTS))
CASES |= dict.fromkeys(("citypersons", "kaist", "crowdhuman", "scut"), (TRUTH, RESULTS))
CASES |= dict.fromkeys(
    ("coco", "generic", "voc2007", "tf-pascal", "openimages-v2", "matlab-r2024b"),
    (FIXTURES / "coco/ties/gt.json", FIXTURES / "coco/ties/dt.json"),
)


@pytest.mark.parametrize("protocol", CASES)
def test_the_rows_are_the_inputs_and_add_up_to_the_counts(protocol):
    truth, found = load(*CASES[protocol])
    result = ce.evaluate(truth, found, protocol)
    frame = result.to_frame("box")
    for side, boxes in (("ground truth", truth), ("detection", found)):
        own = frame[frame.side == side].sort_values("index")
        assert own[["x", "y", "width", "height"]].to_numpy().tolist() == boxes.xywh.tolist()
    number = Counter(zip(frame.side, frame.outcome, strict=True))
    counts = result.counts
    assert number["detection", "true positive"] == counts.true_positives
    assert number["ground truth", "missed"] == counts.counted - counts.true_positives
    assert sum(number["detection", kind] for kind in KINDS) == counts.false_positives
    assert ((frame.outcome == "ignored") == (frame.ignored_by != "")).all()
    totals = result.to_frame("image").sum(numeric_only=True)
    assert (totals.counted, totals.false_positives) == (counts.counted, counts.false_positives)


def test_the_file_holds_the_frame():
    run("errors", TRUTH, RESULTS, "-o", "boxes.csv")
    frame = ce.evaluate(*load(TRUTH, RESULTS)).to_frame("box")
    written = [float(row["best_iou"] or "nan") for row in csv_rows("boxes.csv")]
    np.testing.assert_equal(written, frame.best_iou.tolist())


def test_bad_outputs(pets):
    assert ".csv" in refusal("errors", *pets, "-o", "boxes.xlsx")
    assert "would change the input" in refusal("errors", *pets, "-o", "found.csv")
    assert "png" in refusal("errors", *pets, "-o", "boxes.csv", "--confusion", "a.gif")
    assert not Path("boxes.csv").exists()


def test_the_least_confused_classes_are_joined():
    people = [(0, (20 * n, 0, 10, 10), name) for n, name in enumerate("abcd")]
    found = [(0, (20 * n, 0, 10, 10), 1, name) for n, name in enumerate("abdc")]
    matrix = ce.evaluate(*scene(people, found), "generic").confusion(0, most_classes=3)
    assert matrix.classes == ["c", "d", "other classes"]
    assert matrix.counts[:3, :3].tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 2]]


def test_who_finds_whom(pets):
    write("other.csv", "image,class,score,x,y,w,h\na,cat,1,0,0,10,10\na,dog,1,100,0,10,10")
    write("third.csv", "image,class,score,x,y,w,h\na,dog,1,200,0,10,10\na,dog,1,100,0,10,10")
    arguments = "compare", pets[0], "other.csv", "third.csv", "--metric=AP", "--resamples=20"
    finders = run_json(*arguments)["finders"]
    assert [finders[key] for key in ("both", "only_first", "only_second", "neither")] == [1] * 4
    assert [(one["name"], one["difference"]) for one in finders["classes"]] == [
        ("cat", 1),
        ("dog", close(-1 / 3)),
    ]
    assert "Only third" in run(*arguments).stdout
    by_miss_rate = run(*arguments[:4], "--protocol=generic", "--resamples=20").stdout
    assert "Each detector keeps all its detections." in by_miss_rate


def test_the_videos_that_account_for_a_difference():
    truth, found = load(TRUTH, RESULTS)
    video = truth.images.frames.video
    without_last = found.take(video[found.image] != video[-1])
    pair = ce.evaluate(truth, found), ce.evaluate(truth, without_last, as_is=True)
    assert ce.compare(*pair, resamples=20).finders.places[0].name == "set07/V001"


def test_misses_by_occlusion_and_crowding():
    people = [(0, (x, 100, 41, 100)) for x in (100, 120, 300)]
    inputs = scene(people, [(0, (100, 100, 41, 100), 1)], occluded=[0, 1, 2])
    errors = ce.break_down(ce.evaluate(*inputs, "generic"))
    assert errors.by_occlusion == [("none", 1, 0, 0), ("partial", 1, 1, 0), ("heavy", 1, 1, 0)]
    assert errors.by_crowding == [("isolated", 1, 1, 0), ("crowded", 2, 1, 0)]
    assert list(errors.thresholds) == ["every detection"]  # the curve reaches no FPPI at all


def test_the_report_covers_every_subset():
    other = FIXTURES / "caltech/case2/res/Generated"
    options = "--name=A", "--name=B", "--subset=R", "--subset=All", "--resamples=10"
    run("report", TRUTH, RESULTS, other, *options, "-o", "page.html")
    page = Path("page.html").read_text()
    for subset in ("Reasonable", "All"):
        assert all(f"{words} on {subset}" in page for words in ("Errors of A, B", "A and B"))
    assert page.count("Misses by crowding") == 2


def test_columns_are_written_as_rows_are():
    columns = {
        "image": np.array(["a,b", 'a "b"', "=1+1", ""], dtype=object),
        "match": np.array([-1, 0, 7, 2**40]),
        "score": np.array([0.1, -2.5, 1 / 3, 100.0]),
        "extreme": np.array([np.inf, -np.inf, np.nan, 0.0]),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    assert columns_csv(columns) == csv_text([list(columns), *rows])
