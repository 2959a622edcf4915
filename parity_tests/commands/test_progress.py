"""A long job shows progress on a terminal, and none in a pipe or a log."""

import io
import sys
import time

import pytest

from caltech_eval.cli import program, progress_line
from caltech_eval.cli.console import say
from caltech_eval.progress import steps, watchers
from support import RESULTS, TRUTH

PATIENCE_SECONDS = 20
ERASE_LINE = "\x1b[2K"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def _no_silence(monkeypatch):
    monkeypatch.setattr(progress_line, "SILENCE_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")


def wait_for(text, stream):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while text not in stream.getvalue():
        assert time.monotonic() < deadline, stream.getvalue()
        time.sleep(0.01)


def test_the_line_counts_the_loops_and_goes_before_any_output(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress_line.showing_progress():
        wait_for("Working", terminal)
        for detector in steps("ab", "Detector"):
            for resample in steps(iter(lambda: 0, 1), "Resample"):
                wait_for(f"Detector {'ab'.index(detector)}/2, Resample {resample}", terminal)
                break
        monkeypatch.setattr(progress_line, "SILENCE_SECONDS", PATIENCE_SECONDS)
        say("A note")
    before, _, after = terminal.getvalue().partition("A note\n")
    assert "Detector" not in before.rpartition(ERASE_LINE)[2]
    assert (after, watchers) == ("", [])


def test_a_pipe_gets_no_progress(capsys):
    program(["compare", str(TRUTH), str(RESULTS), str(RESULTS)], standalone_mode=False)
    printed = capsys.readouterr()
    assert all(line.startswith("Read ") for line in printed.err.splitlines())
    assert "\x1b" not in printed.out + printed.err
