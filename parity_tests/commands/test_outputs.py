"""No command loses an input, mixes two runs, or leaves half of its output."""

import ntpath
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import caltech_eval as ce
from caltech_eval.files import source
from caltech_eval.files.writing import write_folder
from support import RESULTS, TRUTH, close, headline, refusal, run, snapshot, write
from support.systems import link, not_on_windows

LABEL = "0 0.5 0.5 0.5 0.5"
KAIST_PERSON = "% bbGt version=3\nperson 100 100 30 60 0 0 0 0 0 0 0\n"


@pytest.fixture
def yolo():
    write("set/data.yaml", "names: [cat]")
    write("set/labels/val/a.txt", LABEL)
    write("mine/a.txt", f"{LABEL} 0.9")
    return "set/labels/val", "mine"


def assert_refused_without_a_trace(words, *arguments):
    before = snapshot(".")
    assert words in refusal(*arguments)
    assert snapshot(".") == before


def test_a_file_that_was_found_is_protected(yolo):
    arguments = ("plot", *yolo, "-o", "a.png", "--csv", "set/data.yaml")
    assert_refused_without_a_trace("would change the input", *arguments)


def test_no_output_lands_where_the_next_run_would_read_it(yolo):
    for place in ("set/labels/classes.txt", "mine/curves.csv"):
        arguments = ("plot", *yolo, "-o", "a.png", "--csv", place)
        assert_refused_without_a_trace("would change the input", *arguments)


def test_inputs_are_protected_through_links(yolo):
    link("link.csv", "mine/a.txt")
    assert_refused_without_a_trace("would change the input", "plot", *yolo, "-o", "link.csv")

    Path("mine/a.txt").rename("elsewhere.csv")
    link("mine/a.txt", "../elsewhere.csv")
    assert_refused_without_a_trace("would change the input", "plot", *yolo, "-o", "elsewhere.csv")


def test_two_outputs_are_not_one_file(yolo):
    assert_refused_without_a_trace(
        "the same file", "plot", *yolo, "-o", "x.png", "--csv", "./x.png"
    )


def test_force_does_not_mix_two_runs():
    write("two.csv", "image,class,x,y,w,h\na,cat,1,1,5,5\nb,cat,1,1,5,5")
    write("one.csv", "image,class,x,y,w,h\na,cat,2,2,5,5")
    output = ("--to", "text", "-o", "out", "--force")
    run("convert", "two.csv", *output)
    run("convert", "two.csv", *output)
    assert_refused_without_a_trace("such as b.txt", "convert", "one.csv", *output)


@pytest.mark.parametrize("moves_before", range(4))
def test_an_interrupted_overwrite_is_undone(moves_before, monkeypatch):
    write("old.csv", "image,class,x,y,w,h\na,cat,1,1,5,5\nb,cat,1,1,5,5")
    write("new.csv", "image,class,x,y,w,h\na,cat,2,2,5,5\nb,cat,2,2,5,5")
    run("convert", "old.csv", "--to", "text", "-o", "out")
    before = snapshot(".")
    moves = iter(range(moves_before))
    replace = os.replace

    def interrupted(origin, destination):
        if next(moves, None) is None:
            raise KeyboardInterrupt
        replace(origin, destination)

    monkeypatch.setattr(os, "replace", interrupted)
    run("convert", "new.csv", "--to", "text", "-o", "out", "--force", code=1)
    assert snapshot(".") == before


@pytest.mark.parametrize("to", ["text", "voc", "yolo"])
def test_relative_paths_do_not_become_hidden_files(to):
    write("truth.csv", "image,class,x,y,w,h\n./imgs/a.jpg,cat,1,1,5,5\n./imgs/b.jpg,cat,1,1,5,5")
    write("found.csv", "image,class,score,x,y,w,h\n./imgs/a.jpg,cat,0.9,1,1,5,5")
    size = ("--image-size", 16, 16)
    run("convert", "truth.csv", "found.csv", *size, "--to", to, "-o", "out")
    assert not any(path.name.startswith(".") for path in snapshot("out"))
    assert headline("truth.csv", "out", *size) == close(0.5)


@pytest.mark.parametrize("to", ["coco", "bbgt", "caltech", "text", "voc"])
def test_kaists_one_pixel_shift_survives_conversion(to):
    write("truth/set06_V000_I00019.txt", KAIST_PERSON)
    write("mine/set06_V000_I00019.txt", "person 108 100 138 160 0.9")
    output = {"coco": "out.json", "bbgt": "out.txt"}.get(to, "out")
    run("convert", "truth", "mine", "--to", to, "-o", output)
    truth = ce.load_ground_truth("truth")
    for path in ("mine", output):
        scored = ce.evaluate(truth, ce.load_detections(path, truth)).detections
        assert scored.xywh.tolist() == [[109, 101, 30, 60]]


@not_on_windows("/dev/full")
@pytest.mark.parametrize("arguments", [["protocols"], ["evaluate", TRUTH, RESULTS, "--json"]])
def test_a_full_disk_on_standard_output(arguments):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "caltech_eval", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("The output cannot be written (No space left on device).\n")


def test_detectors_on_two_windows_drives(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(source.os, "path", ntpath)
        names = source.distinct_names([r"C:\runs\mine.json", r"D:\runs\mine.json"])
    assert names == [r"C:\runs\mine.json", r"D:\runs\mine.json"]


def test_dbeval_does_not_write_among_the_detectors():
    shutil.copytree(TRUTH.parent, "data-USA")
    assert_refused_without_a_trace("would change the input", "dbeval", "--results=data-USA/res/out")


def test_old_files_outlive_an_undoing_that_is_interrupted(monkeypatch):
    for name in "abc":
        write(f"out/{name}.txt", f"old {name}")
    moves = []
    replace = os.replace

    def interrupted(*paths):
        moves.append(paths)
        if len(moves) > 3:
            raise KeyboardInterrupt
        replace(*paths)

    monkeypatch.setattr(os, "replace", interrupted)
    monkeypatch.setattr(os, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_folder("out", [(f"{name}.txt", "new") for name in "abc"])
    assert {b"old a", b"old b", b"old c"} <= set(snapshot("out").values())
