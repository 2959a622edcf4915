"""The table that ends a run, and the manual's list of the tests that only maintainers can run."""

import re

import numpy as np
import pytest

from support import ROOT, agreement, write
from support.reference_data import MAINTAINERS_ONLY, FolderAbsent, Public
from support.summary import NO_REAL_DATA, summary_lines

MOST_MAINTAINERS_ONLY = 15


def test_the_manual_lists_the_tests_that_only_maintainers_can_run():
    page = (ROOT / "docs/parity.md").read_text(encoding="utf-8")
    _, _, table = page.partition("| Test | What it needs |")
    assert sorted(re.findall(r"`(test_.*?)`", table)) == sorted(MAINTAINERS_ONLY)
    assert len(MAINTAINERS_ONLY) <= MOST_MAINTAINERS_ONLY
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("parity_tests/*/test_*.py"))
    for name in MAINTAINERS_ONLY:
        assert f"def {name.partition('[')[0]}(" in sources


def test_a_benchmark_that_is_absent_is_skipped(tmp_path):
    write("public/caltech/a.txt")
    public = Public(tmp_path / "public", tmp_path / "scratch", on_use=lambda benchmark: None)
    assert (public / "caltech/a.txt").exists()
    assert not (public / "caltech/lost.txt").exists()  # its test must fail, not skip
    for name in ("kaist/KAIST_annotation.json", "kaist/annotations_bbgt.tar.gz"):
        with pytest.raises(FolderAbsent, match="public/kaist"):
            public / name


@pytest.mark.parametrize(
    ("ours", "answers", "difference"),
    [
        ([0.5, 0.25], [0.5, 0.75], 0.5),
        ([np.nan], [None], 0),
        ([np.nan], [0.5], np.inf),
        ([0.5], [None], np.inf),
        ([0.5], [0.5, 0.5], np.inf),
    ],
)
def test_the_largest_difference(ours, answers, difference):
    assert agreement.largest_difference(ours, answers) == difference


def test_the_table_shows_what_the_comparisons_measured():
    agreement.assert_agrees([0.5, 0.25, np.nan], [0.5, 0.251, None], 0.01)
    agreement.assert_printed(0.12344, "12.34")
    with pytest.raises(AssertionError):
        agreement.assert_curve_digest([1, 2], agreement.sha256_of([1, 3]))
    _, row, *notes = summary_lines(
        [
            {"benchmark": "SCUT", "outcome": "failed", "comparisons": agreement.NOTES.comparisons},
            {"benchmark": "KAIST", "outcome": "FolderAbsent"},
        ]
    )
    assert row.split() == ["SCUT", "2", "0.001", "1", "4e-05", "1", "inf"]
    assert "Tests on real data: 0 passed, 1 failed." in notes
    assert notes[-1] == "Skipped, with no score checked: KAIST."


def test_there_is_no_table_without_real_data():
    assert summary_lines([]) == [NO_REAL_DATA]
