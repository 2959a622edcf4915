import os
from functools import cache
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

import caltech_eval as ce
from caltech_eval.benchmarks.registry import BUILT_IN
from support import FIXTURES, RESULTS, TRUTH, close, headline, write
from support.agreement import NOTES
from support.reference_data import (
    BENCHMARKS,
    MAINTAINERS_ONLY,
    FolderAbsent,
    MaintainersOnly,
    Public,
)
from support.summary import summary_lines

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150
)
settings.load_profile("seeded")

collect_ignore = ["frameworks"]  # they need their own environments; see tox.ini

BOX_COLUMNS = slice(1, 5)  # of the kit's result files
EXACT_GRID = 1 / 8  # of a pixel; boxes on it survive any change of convention


def real_data_record(item, call, report):
    """What a test did with the real data, or None if it used none."""
    if call.excinfo and call.excinfo.errisinstance((FolderAbsent, MaintainersOnly)):
        # A rewritten input belongs to the benchmark that was asked for, not to its absent source.
        benchmark, *_ = [*NOTES.benchmarks, call.excinfo.value.benchmark]
        return {"benchmark": benchmark, "outcome": call.excinfo.typename}
    if not NOTES.benchmarks and (report.skipped or "public" not in item.fixturenames):
        return None
    # usa_test is loaded once, so only the first test that takes it asks for its files.
    used = [BENCHMARKS["caltech"]] if "usa_test" in item.fixturenames else NOTES.benchmarks
    benchmark = used[0] if used else None
    return {"benchmark": benchmark, "outcome": report.outcome, "comparisons": NOTES.comparisons}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.when == "teardown":
        NOTES.clear()
    elif report.when == "call" or not report.passed:
        report.real_data = real_data_record(item, call, report)  # xdist sends it with the report
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    yield  # so that the table comes after pytest's own list of skips
    reports = chain.from_iterable(terminalreporter.stats.values())
    tests = [report.real_data for report in reports if getattr(report, "real_data", None)]
    lines = summary_lines(tests)
    if len(lines) > 1:
        terminalreporter.section("agreement with the references, on real data")
    for line in lines:
        terminalreporter.write_line(line)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("CALTECH_EVAL_DATA"):
        pytest.skip("needs the real benchmarks; set CALTECH_EVAL_DATA (see docs/parity.md)")
    return Path(os.environ["CALTECH_EVAL_DATA"]).resolve()


@pytest.fixture(scope="session")
def public(data, tmp_path_factory):
    return Public(data / "public", tmp_path_factory.mktemp("rewritten"), on_use=NOTES.use)


@pytest.fixture(autouse=True)
def _skip_without_the_maintainers_files(request):
    needed = MAINTAINERS_ONLY.get(request.node.name)
    if needed and not (request.getfixturevalue("data") / needed).exists():
        raise MaintainersOnly(needed)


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
        return request.getfixturevalue("public") / f"{kind}/{case}"

    return find
