"""Paper files on the demo's data, which a test has written to the folder "project"."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support import run, write

START = """
[truth.demo]
path = "annotations"
[detector.Old]
demo = "res/Two-stage"
[detector.Ours]
demo = "runs/seed*"
"""
TABLE = '[table.main]\ncolumns = ["demo:Reasonable", "demo:HO"]\n'
SEEDS = [f"project/runs/seed{seed}" for seed in (1, 2, 3)]


def build(text, code=0):
    return run("paper", write("project/paper.toml", text), "-o", "out", code=code)


def output(name):
    return Path("out", name).read_text(encoding="utf-8")


def results():
    return {
        (one["name"], one["column"]): one for one in json.loads(output("results.json"))["results"]
    }


def compiled(article):
    if not shutil.which("pdflatex") or not shutil.which("pdftotext"):
        pytest.skip("needs pdflatex and pdftotext")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", article.name]
    for _ in range(2):
        done = subprocess.run(command, cwd=article.parent, capture_output=True, encoding="latin-1")
        assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    pdf = article.with_suffix(".pdf")
    return subprocess.check_output(["pdftotext", "-layout", pdf, "-"], encoding="utf-8")
