import os
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

import caltech_eval as ce
from caltech_eval.benchmarks.registry import BUILT_IN
from support import FIXTURES, RESULTS, TRUTH, close, headline, write

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")

collect_ignore = ["frameworks"]  # they need their own environments; see tox.ini

BOX_COLUMNS = slice(1, 5)  # of the kit's result files
EXACT_GRID = 1 / 8  # of a pixel; boxes on it survive any change of convention


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("CALTECH_EVAL_DATA"):
        pytest.skip("needs the real benchmarks; set CALTECH_EVAL_DATA (see docs/parity.md)")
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
    """The folder of the generated detector with its boxes on the exact grid, and its score."""
    folder = tmp_path_factory.mktemp("tidy")
    for path in RESULTS.rglob("*.txt"):
        rows = np.loadtxt(path, delimiter=",")
        rows[:, BOX_COLUMNS] = (rows[:, BOX_COLUMNS] / EXACT_GRID).round() * EXACT_GRID
        np.savetxt(write(folder / path.relative_to(RESULTS)), rows, "%.10g", ",")
    return SimpleNamespace(folder=folder, score=close(headline(TRUTH, folder)))


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _forget_registered_protocols():
    yield
    for name in ce.PROTOCOLS.keys() - BUILT_IN.keys():
        del ce.PROTOCOLS[name]


@pytest.fixture
def case_folder(request):
    """A synthetic case from the fixtures, or else a real one from the reference data."""

    def find(kind, case):
        if (FIXTURES / kind / case).exists():
            return FIXTURES / kind / case
        return request.getfixturevalue("public") / kind / case

    return find
