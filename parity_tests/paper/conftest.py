import pytest

from support import run


@pytest.fixture(autouse=True)
def _project(_in_scratch_folder):
    run("demo", "--project", "project")
