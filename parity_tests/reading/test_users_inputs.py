"""Files as real tools write them: each gives the right score, or an error that names the cause."""

import json
import os
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from support import FIXTURES, close, invoke

CASES = tomllib.loads((FIXTURES / "expected/inputs.toml").read_text(encoding="utf-8"))
FOUR_DECIMALS = 6e-5
BAD_INPUT = 2
NEVER = "(?!)"


def one_line(text):
    return " ".join(text.split())


def test_every_input_has_a_case():
    used = {case.get("folder", name) for name, case in CASES.items()}
    assert {folder.name for folder in (FIXTURES / "inputs").iterdir()} == used


@pytest.mark.parametrize("name", CASES)
def test_input(name):
    case = CASES[name]
    os.chdir(shutil.copytree(FIXTURES / "inputs" / case.get("folder", name), "input"))
    done = invoke(*shlex.split(case["run"]), *(["--json"] if "gives" in case else []))

    if done.exit_code == BAD_INPUT:
        error = done.stderr[done.stderr.rindex("Error") :]
        assert re.search(case.get("refuses", NEVER), one_line(error), re.IGNORECASE), error
        return
    assert case.keys() & {"gives", "says", "writes", "exit"}, "it must be refused"
    assert done.exit_code == case.get("exit", 0)
    assert re.search(case.get("says", ""), one_line(done.output), re.IGNORECASE)
    for path, pattern in case.get("writes", {}).items():
        assert re.search(pattern, Path(path).read_text())
    if "gives" in case:
        result = json.loads(done.stdout)["results"][0]
        values = result | result["counts"] | result["metrics"]
        assert {key: values[key] for key in case["gives"]} == close(case["gives"], FOUR_DECIMALS)
