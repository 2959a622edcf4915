"""Half a file stops the run. A complete file, or a weak detector, does not."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import caltech_eval as ce
from support import RESULTS, TRUTH, close, headline, kinds, load, refusal, run, write
from support.systems import link_or_copy


@pytest.mark.parametrize(
    ("damage", "kind"),
    [
        (lambda lines: lines[: len(lines) * 3 // 4], "missing-images"),
        (lambda lines: lines * 2, "repeated-rows"),
    ],
)
def test_a_damaged_kaist_file(public, damage, kind):
    lines = (public / "kaist/MLPD_result.txt").read_text().splitlines()
    arguments = public / "kaist/KAIST_annotation.json", write("mine.txt", "\n".join(damage(lines)))
    for command in ("evaluate", "errors", "verify --claim=7.58", "plot -o a.png"):
        assert "--as-is" in refusal(*command.split(), *arguments)
    assert headline(*arguments, "--as-is") > 0.15
    assert kind in kinds(*arguments)

    text = f"[truth.k]\npath = '{arguments[0]}'\n[table.t]\ncolumns = ['k']\n"
    text += "[detector.Mine]\nk = 'mine.txt'\n"
    assert "as_is=True" in refusal("paper", write("paper.toml", text))
    run("paper", write("paper.toml", text + "as_is = true"))


@pytest.mark.parametrize(
    ("annotations", "pattern"),
    [
        ("caltech/annotations", "caltech/res/*"),
        ("caltech/annotations", "caltech/res-more/*"),
        ("inria/data-INRIA/annotations", "inria/dt-*.mat"),
        ("kaist/KAIST_annotation.json", "kaist/[!M]*_result.txt*"),
        ("kaist/KAIST_annotation.json", "kaist/M*[tDN]_result.txt"),
    ],
)
def test_no_complete_real_file_is_stopped(public, annotations, pattern):
    """Nor is any that the baselines and the audit are built from, which their own tests show."""
    truth = ce.load_ground_truth(public / annotations)
    paths = list(public.glob(pattern))
    assert paths
    for path in paths:
        result = ce.evaluate(truth, ce.load_detections(path, truth))
        assert "padded window" not in " ".join(result.notes)


@pytest.mark.parametrize("kept", [0.5, 0.1, 0.01, 0.001])
def test_a_weak_detector_is_not_stopped(usa_test, detector, kept):
    found = detector("RPN+BF")
    confident = found.take(found.score >= np.quantile(found.score, 1 - kept))
    assert ce.evaluate(usa_test, confident).counts.true_positives > 0


@pytest.mark.parametrize(("factor", "advice"), [(128 / 100, 100 / 128), (100 / 128, 128 / 100)])
def test_a_padded_window_and_the_reverse(factor, advice):
    truth, found = load(TRUTH, RESULTS)
    x, y, width, height = found.xywh.T
    padded = np.column_stack([x, y - (factor - 1) * height / 2, width, factor * height])
    mistaken = replace(found.with_xywh(padded), origin=None)
    findings = {one.kind: one.message for one in ce.check(truth, mistaken).findings}
    assert f"height_factor={advice}" in findings["padded-window"]
    assert any("times as tall" in note for note in ce.evaluate(truth, mistaken).notes)
    fixed = ce.evaluate(truth, mistaken, height_factor=advice)
    assert fixed.value() == close(ce.evaluate(truth, found).value(), 1e-9)
    assert not any("times as tall" in note for note in fixed.notes)


def test_dbeval_stops_only_where_the_kit_does():
    Path("data-USA/res").mkdir(parents=True)
    link_or_copy("data-USA/annotations", TRUTH)
    rows = (RESULTS / "set06/V000.txt").read_text()
    write("data-USA/res/Twice/set06/V000.txt", rows * 2)
    arguments = ("dbeval", "--dataset", "UsaTest01001", "--experiment", "Reasonable")
    run(*arguments)
    write("data-USA/res/Frames/set06/V000/I00029.txt", "1,2,30,60,0.5")
    assert "no file for" in refusal(*arguments)


def test_in_a_training_loop_damage_is_a_warning():
    evaluator = ce.Evaluator("generic", boxes="xywh")
    box = [0, 0, 20, 50]
    evaluator.update([{"boxes": [box] * 2, "scores": [1, 1]}] * 9, [{"boxes": [box]}] * 9)
    with pytest.warns(UserWarning, match="Every row is there twice"):
        evaluator.compute_flat()
