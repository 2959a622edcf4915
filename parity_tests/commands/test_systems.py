"""What differs between systems: encodings, file names, shells, and the ways a process can end."""

import ntpath
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from caltech_eval import messages
from caltech_eval.files import names
from caltech_eval.formats.yolo import dataset
from support import BAD_INPUT, RESULTS, TRUTH, refusal, run, run_json, write
from support.systems import ON_WINDOWS, not_on_windows

PROGRAM = [sys.executable, "-m", "caltech_eval"]
BUG = 70
INTERRUPTED = 130
WINDOWS = SimpleNamespace(name="nt")  # in place of the module os
NO_BYTES_IN_NAMES = not_on_windows("file names that are not Unicode")


def two_files(*classes):
    rows = [f"a.jpg,{name},10,20,50,80" for name in classes]
    truth = write("truth.csv", "\n".join(["image,class,x,y,w,h", *rows]))
    found = write("found.csv", "\n".join(["image,class,x,y,w,h,score", *(f"{r},1" for r in rows)]))
    return truth, found


def test_redirected_output_is_utf8_with_line_feeds():
    command = [*PROGRAM, "evaluate", *two_files("行人", "汽车"), "--per-class", "--table", "csv"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "行人" in printed.decode()
    assert "汽车" in printed.decode()
    assert b"\r" not in printed


@NO_BYTES_IN_NAMES
def test_a_detector_whose_file_name_is_not_utf8():
    truth, found = two_files("car")
    found = found.rename(os.fsdecode(b"caf\xe9.csv"))
    assert run_json("evaluate", truth, found)["results"][0]["detector"] == r"caf\xe9"
    run("plot", truth, found, "-o", "plot.svg")


@NO_BYTES_IN_NAMES
def test_an_image_name_that_is_not_utf8_is_refused_where_it_must_be_written():
    write(os.fsdecode(b"truth/caf\xe9.txt"), "% bbGt version=3\nperson 1 1 30 60 0 0 0 0 0 0 0\n")
    assert "not UTF-8" in refusal("convert", "truth", "--to", "coco", "-o", "out.json")


def failing_with(error):
    code = f"""
import click, errno
from caltech_eval import cli
from caltech_eval.cli import protocols
def fail(**_): raise {error}
protocols.command.callback = fail
cli.main()
"""
    return subprocess.run([sys.executable, "-c", code, "protocols"], capture_output=True, text=True)


@pytest.mark.parametrize("error", ["KeyError", "EOFError"])
def test_a_bug_has_its_own_exit_code_and_keeps_its_traceback(error):
    done = failing_with(error)
    assert done.returncode == BUG
    assert "This is a bug in caltech-eval" in done.stderr
    assert "Traceback" in done.stderr
    assert done.stderr.rstrip().endswith(error)


@pytest.mark.parametrize(
    ("error", "code"),
    [
        ("KeyboardInterrupt", INTERRUPTED),
        ("click.Abort", INTERRUPTED),
        ("OSError(errno.EPIPE, 'Broken pipe')", BAD_INPUT),
        ("OSError(errno.EACCES, 'Permission denied', 'folder')", BAD_INPUT),
        ("click.FileError('a')", BAD_INPUT),
    ],
)
def test_only_a_failed_gate_exits_with_1(error, code):
    done = failing_with(error)
    assert done.returncode == code
    assert "Traceback" not in done.stderr


@not_on_windows("way to start a program with a closed stream")
@pytest.mark.parametrize(
    ("redirection", "code"), [(">&-", 2), ("2>&-", 0), (">&- 2>&-", 2), (">/dev/full 2>&1", 2)]
)
def test_closed_streams(redirection, code):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *PROGRAM, "evaluate", TRUTH, RESULTS]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == code
    assert "Traceback" not in done.stderr


def in_the_shell(line):
    line = line.replace("caltech-eval", f"{messages.quoted(sys.executable)} -m caltech_eval", 1)
    return subprocess.run(line, shell=True, capture_output=True, encoding="utf-8", check=True)


def test_the_next_command_works_in_this_systems_shell():
    in_the_shell(run("demo", "--project", "Tom's R&D").stdout.splitlines()[-1])
    record = Path("Tom's R&D/out/results.json").read_text(encoding="utf-8")
    assert "runs/seed1" in record
    assert "runs\\" not in record


def test_wildcards_work_in_this_systems_shell():
    for name in ("First", "Second"):
        shutil.copytree(RESULTS, f"res/{name}")
    printed = in_the_shell(messages.command_text("evaluate", TRUTH) + " res/*").stdout
    assert "First" in printed
    assert "Second" in printed


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"data\caltech", r"data\caltech"),
        ("traffic light", '"traffic light"'),
        ("1,2", '"1,2"'),
        ("my data\\", '"my data\\\\"'),
        ('5" nail', '"5"" nail"'),
    ],
)
def test_windows_gets_double_quotes(monkeypatch, word, typed):
    monkeypatch.setattr(messages, "os", WINDOWS)
    with messages.command_line():
        assert messages.option("class", word) == f"--class {typed}"


def test_labels_on_another_drive(monkeypatch):
    monkeypatch.setattr(dataset, "os", SimpleNamespace(path=ntpath, sep="\\"))
    assert dataset.mirrored_as_typed(r"Q:\set\images\val", "images", "labels") == (
        r"Q:\set\labels\val"
    )


def test_every_class_gets_a_plot_that_every_system_can_hold():
    classes = ["person?", "person*", "CON", "etc.", "Car", "car"]
    write("input/ground-truth/a.txt", "\n".join(f"{name} 1 1 9 9" for name in classes))
    write("input/detection-results/a.txt", "\n".join(f"{name} 0.9 1 1 9 9" for name in classes))
    run("map")
    stems = {path.stem for path in Path("output/classes").iterdir()}
    assert stems == {"person_", "person_ (2)", "_CON", "etc_", "Car", "car (2)"}


@pytest.mark.parametrize("name", ["person?.txt", "a/con.txt", "NUL", "a./b.txt", "a /b.txt"])
def test_names_that_only_windows_refuses(monkeypatch, name):
    assert names.is_usable(name) != ON_WINDOWS
    monkeypatch.setattr(names, "os", WINDOWS)
    assert not names.is_usable(name)
    assert names.is_usable("console/.a b.txt")


def test_a_class_in_a_file_name_is_kept_or_refused():
    arguments = "convert", *two_files("person?"), "--to", "voc", "-o", "out"
    if ON_WINDOWS:
        assert "not usable as a file name" in refusal(*arguments)
    else:
        run(*arguments)
        assert list(Path("out").rglob("*person[?].txt"))


def test_an_output_that_another_program_has_open():
    arguments = "convert", two_files("car")[0], "--to", "coco", "-o", "out.json", "--force"
    with write("out.json", "old").open():
        if ON_WINDOWS:
            assert "Close it" in refusal(*arguments)
        else:
            run(*arguments)
    assert (Path("out.json").read_text() == "old") == ON_WINDOWS
