import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

import caltech_eval as ce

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


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
