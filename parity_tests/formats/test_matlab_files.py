"""Tables and struct arrays in MAT-files."""

import sys
import warnings
from pathlib import Path

import matio
import pytest
import scipy.io

import caltech_eval as ce
from support import close, expected, headline, refusal, run, run_json
from support.agreement import (
    assert_agrees,
    assert_printed,
)
from support.damage import survives
from support.matlab import MULTICLASS, tables


def assert_file_result(*arguments):
    (result,) = run_json("evaluate", *arguments, "--bug-for-bug")["results"]
    assert (result["protocol"], list(result["per_class"])) == ("matlab", MULTICLASS["classes"])
    for key in ("log_average_miss_rate", "average_precision"):
        assert [figures[key] for figures in result["per_class"].values()] == close(
            MULTICLASS["expected"][key]
        )


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_tables_in_a_workspace(version):
    detections, truth = tables(MULTICLASS)
    truth.insert(0, "imageFilename", [f"{number}.jpg" for number in range(len(truth))])
    with warnings.catch_warnings(action="ignore"):
        matio.save_to_mat(
            "work.mat",
            {"first": detections, "second": detections, "labels": truth},
            version=version,
        )
    assert "first, second. Name one with --variable" in refusal("evaluate", "work.mat", "work.mat")
    assert_file_result("work.mat", "work.mat", "--variable", "second")


def test_convert_takes_the_variable_for_its_only_file():
    _, truth = tables(MULTICLASS)
    records = truth.to_records(index=False)
    scipy.io.savemat("work.mat", {"every": records, "few": records[:3]})
    run("convert", "work.mat", "--variable", "few", "--to", "coco", "-o", "few.json")
    assert len(ce.load_ground_truth("few.json").images) == 3


def test_struct_arrays():
    for name, table in zip(["found", "truth"], tables(MULTICLASS), strict=True):
        scipy.io.savemat(f"{name}.mat", {name: table.to_records(index=False)})
    assert_file_result("truth.mat", "found.mat")


def test_tables_that_matlab_saved(public):
    files = [
        public / f"matlab/vehicles_{name}_v7.mat" for name in ("groundTruth", "detectionResults")
    ]
    answers = expected("matlab-vehicles")
    assert_agrees(headline(*files), answers["expected"]["log_average_miss_rate"][0])
    (result,) = run_json("evaluate", *files)["results"]
    printed = answers["printed_by_matlab"]["average_precision"]
    assert_printed(result["metrics"]["average_precision"], printed, scale=1)


@pytest.mark.parametrize(
    "name", ["tables_categoricals_v7", "tables_categoricals_v73", "struct_array_v73"]
)
def test_workspaces_without_boxes(name, public):
    assert "holds no table or struct array of ground truth" in refusal(
        "evaluate", public / f"matlab/{name}.mat", "."
    )


@pytest.mark.parametrize("version", ["v7", "v7.3", "uncompressed"])
def test_mutated_tables(version):
    _, truth = tables(MULTICLASS)
    if version == "uncompressed":
        scipy.io.savemat("truth.mat", {"truth": truth[:3].to_records(index=False)})
    else:
        with warnings.catch_warnings(action="ignore"):
            matio.save_to_mat("truth.mat", {"truth": truth[:3]}, version=version)
    survives(Path("truth.mat"), ce.load_ground_truth, rounds=25)


def test_without_the_extra(monkeypatch):
    scipy.io.savemat("any.mat", {"a": 1})
    monkeypatch.setitem(sys.modules, "matio", None)
    assert 'pip install ".[matlab]"' in refusal("evaluate", "any.mat", "any.mat")
