"""What differs between Windows and the other systems."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

ON_WINDOWS = os.name == "nt"


def not_on_windows(thing):
    return pytest.mark.skipif(ON_WINDOWS, reason=f"Windows has no {thing}")


def _made_link(path, target):
    """Windows lets only some users make links. Wine makes none, and reports no error."""
    with suppress(OSError):
        os.symlink(target, path)
    return os.path.islink(path)


def link(path, target):
    if not _made_link(path, target):
        pytest.skip("symbolic links cannot be made here")


def link_or_copy(path, folder):
    if not _made_link(path, folder):
        shutil.copytree(Path(path).parent / folder, path)
