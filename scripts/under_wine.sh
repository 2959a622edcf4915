#!/bin/sh
# Runs the tests of the current folder's checkout with Python for Windows, under Wine.
# Usage: under_wine.sh FOLDER [pytest's arguments]
# It needs wine, micromamba and pip. The first run installs Python and the packages in FOLDER.
set -eu
mkdir -p "$1"
folder=$(realpath "$1")
shift
export WINEPREFIX="$folder/prefix" WINEDEBUG=-all
# Wine's own C library lacks functions that NumPy calls, so Microsoft's, from conda-forge, is used.
export WINEDLLOVERRIDES="ucrtbase=n,b;winedbg.exe=d"

if [ ! -d "$folder/python" ]; then
    micromamba create -y -q -p "$folder/python" --platform win-64 -c conda-forge python=3.11
fi
if [ ! -d "$folder/packages" ]; then
    python - > "$folder/requirements.txt" <<'END'
import tomllib
from pathlib import Path

file = tomllib.loads(Path("pyproject.toml").read_text())
extras = file["project"]["optional-dependencies"]
del extras["all"]
for group in (file["project"]["dependencies"], *extras.values(), file["dependency-groups"]["test"]):
    print(*group, sep="\n")
# Needed on Windows only, which pip overlooks when it runs on another system.
print("colorama", "tzdata", sep="\n")
END
    python -m pip install -q --no-compile --target "$folder/packages" --platform win_amd64 \
        --python-version 3.11 --only-binary :all: -r "$folder/requirements.txt"
fi

# Wine's drive Z: is the root folder.
printf 'Z:%s\n' "$folder/packages" > "$folder/python/Lib/site-packages/packages.pth"
# The checkout is not installed, and the manual's examples call it by name.
printf '@python -m caltech_eval %%*\r\n' > "$folder/python/caltech-eval.cmd"
export PYTHONPATH="Z:$PWD" WINEPATH="Z:$folder/python;Z:$folder/python/Library/bin"
if [ -n "${CALTECH_EVAL_DATA:-}" ]; then
    CALTECH_EVAL_DATA="Z:$(realpath "$CALTECH_EVAL_DATA")"
fi
export MPLBACKEND=Agg  # there is no screen
wine winecfg -v win10
wine "$folder/python/python.exe" -m pytest "$@"
