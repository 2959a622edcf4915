import os
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

import caltech_eval as ce
from support import FIXTURES, RESULTS, TRUTH, close, figure, write

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("CALTECH_EVAL_DATA"):
        pytest.skip("needs the real benchmarks, which may not be redistributed; set CALTECH_EVAL_DATA (docs/parity.md)")
    return Path(os.environ["CALTECH_EVAL_DATA"]).resolve()


@pytest.fixture(scope="session")
def public(data):
    return data / "public"


@pytest.fixture(scope="session")
def usa_test(public):
    return ce.load_ground_truth(public / "caltech/annotations")


@pytest.fixture(scope="session")
def detector(public, usa_test):
    return cache(lambda name: ce.load_detections(public / "caltech/res" / name, usa_test))


@pytest.fixture(scope="session")
def tidy(tmp_path_factory):
    """The generated detector on a grid of 1/8 pixel, which survives a change of box convention, and its figure."""
    folder = tmp_path_factory.mktemp("tidy")
    for path in RESULTS.rglob("*.txt"):
        rows = np.loadtxt(path, delimiter=",")
        rows[:, 1:5] = (rows[:, 1:5] * 8).round() / 8
        np.savetxt(write(folder / path.relative_to(RESULTS)), rows, "%.10g", ",")
    return SimpleNamespace(folder=folder, figure=close(figure(TRUTH, folder)))


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def case_folder(request):
    """A synthetic case from the fixtures, or else a real one from the reference data."""

    def find(kind, case):
        return (
            folder if (folder := FIXTURES / kind / case).exists() else request.getfixturevalue("public") / kind / case
        )

    return find
