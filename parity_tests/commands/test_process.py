"""The program as a process: what it imports, and how it ends."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import RESULTS, TRUTH, refusal, write, write_seq
from support.systems import ON_WINDOWS, not_on_windows

PROGRAM = [sys.executable, "-m", "caltech_eval"]
RUN = "from caltech_eval.cli import program; program({}, standalone_mode=False)"


def modules_after(code):
    command = [sys.executable, "-Xutf8", "-c", f"{code}; import sys; print(*sys.modules)"]
    return set(subprocess.check_output(command, encoding="utf-8").split())


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import caltech_eval", {"numpy", "matplotlib", "scipy", "h5py"}),
        (RUN.format(["--help"]), {"numpy", "rich"}),
        (
            RUN.format(["evaluate", str(TRUTH), str(RESULTS)]),
            {"matplotlib", "scipy", "h5py", "PIL", "pandas", "torch", "jinja2"},
        ),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(code, absent):
    loaded = modules_after(code)
    assert "caltech_eval" in loaded
    assert not absent & loaded


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen(
        [*PROGRAM, "published"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        message, code = process.stderr.read(), process.wait()
    if ON_WINDOWS:  # which has no SIGPIPE
        assert (message.partition(b" (")[0], code) == (b"Error: The output cannot be written", 2)
    else:
        assert (message, code) == (b"", -signal.SIGPIPE)


@not_on_windows("signals that one process can send to another")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(stop):
    write_seq("a.seq", [b"\xff\xd8a"] * 300_000)
    with subprocess.Popen(
        [*PROGRAM, "extract", "a.seq", "--step=1", "-o", "out"], stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and not next(Path().glob(".partial-*/new/images/*"), None):
            time.sleep(0.01)
        process.send_signal(stop)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + stop)
    assert [path.name for path in Path().iterdir()] == ["a.seq"]


def test_an_unwritable_place():
    assert "cannot be written" in refusal("plot", TRUTH, RESULTS, "-o", write("file") / "a.png")


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "google_crc32c", None)
    assert 'pip install ".[tfrecord]"' in refusal("evaluate", write("a.tfrecord"), "a.tfrecord")


def test_a_caltech_run_imports_no_other_benchmark_and_no_baseline(public):
    paths = public / "caltech/annotations", public / "caltech/res/HOG"
    code = RUN.format(["evaluate", *map(str, paths)])
    loaded = modules_after(code)
    waiting = ("benchmarks.coco", "formats.coco", "published.baselines", "analysis.bootstrap")
    assert "caltech_eval.benchmarks.caltech" in loaded
    assert not loaded & {f"caltech_eval.{name}" for name in waiting}
