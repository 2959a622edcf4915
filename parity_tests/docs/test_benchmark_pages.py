"""Each benchmark's page has its protocol's subsets, and commands that run."""

import re
import shlex
import shutil
from math import inf
from pathlib import Path

import pytest
from PIL import Image

import caltech_eval as ce
from caltech_eval.messages import spell
from support import FIXTURES, ROOT, run, write
from support.server import serve_reference_data, serving

PAGES = {path.stem: path for path in sorted(ROOT.glob("docs/benchmarks/*.md"))}
WITHOUT_OWN_PROTOCOL = {"inria", "llvip-flir"}
OWN_FILES = {
    "crowdhuman": {
        "annotation_val.odgt": "crowdhuman/edge/baseline_gt.odgt",
        "mine.odgt": "crowdhuman/edge/baseline_dt.odgt",
    },
    "nightowls": {
        "nightowls_validation.json": "nightowls/generated-gt.json",
        "mine.json": "nightowls/generated-dt.json",
    },
    "tju-dhd": {
        "val.json": "citypersons/edge/baseline_gt.json",
        "mine.json": "citypersons/edge/baseline_dt.json",
    },
    "widerperson": {
        "Annotations": "widerperson/Annotations",
        "Evaluation/widerperson_val_info.mat": "widerperson/val_info.mat",
        "mine": "widerperson/pred",
    },
}
OCCLUSION_LEVELS = ("none", "partial", "heavy")


def span(ends, factor=1):
    least, most = (end * factor for end in ends)
    if least == inf:
        return "not occluded"
    return f"{least:g} or more" if most == inf else f"{least:g} to {most:g}"


def levels(numbers):
    return ", ".join(OCCLUSION_LEVELS[number] for number in numbers)


# For each heading: the setting, and how the manual writes its value.
COLUMNS = {
    "Height, px": ("height", span),
    "Visible, %": ("visibility", lambda ends: span(ends, factor=100)),
    "Occlusion": ("occlusion", levels),
    "Occluded, %": ("occlusion", span),
    "Truncated, %": ("truncation", span),
    "Time of day": ("time_of_day", str),
}


def subset_rows(page):
    table = re.search(r"^\| Subset \|.*\n(\|.*\n)+", PAGES[page].read_text("utf-8"), re.MULTILINE)
    headings, _, *rows = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in table[0].splitlines()
    )
    rows = [dict(zip(headings, row, strict=True)) for row in rows]
    return {row["Subset"].strip("`"): row for row in rows}


def names_in(cell):
    return set(re.findall(r"`(.*?)`", cell))


@pytest.mark.parametrize("page", sorted(PAGES.keys() - WITHOUT_OWN_PROTOCOL))
def test_the_table_of_subsets_is_the_protocols(page):
    protocol = ce.PROTOCOLS[page]
    rows = subset_rows(page)
    assert list(rows) == list(protocol.subsets)

    for subset, row in rows.items():
        aliases = {alias for alias, meant in protocol.subset_aliases.items() if meant == subset}
        assert names_in(row.get("Name in papers", "")) == aliases

        settings = dict(protocol.subsets[subset])
        values = protocol.rules.changed(settings).values
        for heading in row.keys() & COLUMNS.keys():
            name, in_words = COLUMNS[heading]
            assert row[heading] == in_words(values[name])
            settings.pop(name, None)
        settings.pop("ignored_labels", None)  # SCUT's page says that in words
        others = {f"{name}={spell(value)}" for name, value in settings.items()}
        assert names_in(row.get("Setting", "")) == others


def make_own_files(page):
    """Stand-ins for the files that `data` cannot download."""
    for name, fixture in OWN_FILES.get(page, {}).items():
        Path(name).parent.mkdir(exist_ok=True)
        copy = shutil.copytree if (FIXTURES / fixture).is_dir() else shutil.copy
        copy(FIXTURES / fixture, name)
    if page == "cvc14":
        write("mine.txt", "1,100,120,41,96,0.9")
    if page == "ecp":
        person = {"identity": "pedestrian", "x0": 100, "y0": 120, "x1": 141, "y1": 216}
        write("labels/val/roma/roma_00001.json", {"children": [person | {"tags": []}]})
        write("mine/roma_00001.json", {"children": [person | {"score": 0.9}]})
    if page == "llvip-flir":
        box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
        annotation = f"<annotation><object><name>person</name>{box}</object></annotation>"
        write("Annotations/010001.xml", annotation)
        write("Annotations/190001.xml", annotation)
        write("mine/190001.txt", "person 0.9 1 1 9 9")
        Image.new("RGB", (16, 16)).save(write("infrared/test/190001.jpg"))


@pytest.fixture
def github(public, monkeypatch):
    with serving(monkeypatch) as server:
        serve_reference_data(server, public, monkeypatch)
        yield server


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_run(page, github):
    make_own_files(page)
    commands = re.findall(r"^caltech-eval (.*)", PAGES[page].read_text("utf-8"), re.MULTILINE)
    assert commands
    for command in commands:
        words = shlex.split(command, comments=True)
        if words[0] == "data":
            words += github.mirror
        run(*words, code=0)
