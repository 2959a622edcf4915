"""The manual's examples run, and its references are complete."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import caltech_eval as ce
from caltech_eval.cli import COMMANDS
from caltech_eval.formats import registry
from caltech_eval.messages import spell
from support import FIXTURES, ROOT, run, write, write_seq
from support.systems import ON_WINDOWS, link_or_copy

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
WITH_LINKS = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "fixtures/README.md"]
EXAMPLE_BOX = [100, 120, 41, 96]
# These are described in words: they are binary, or their files hold no box.
WITHOUT_EXAMPLE = {
    "cvc14",
    "gt-mat",
    "dt-mat",
    "citypersons-mat",
    "matlab",
    "tfrecord",
    "images",
    "yolo-yaml",
    "widerperson",
    "mot",
}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


def has_examples(page):
    return re.search(r"```(python|console|sh\ncaltech)", text(page))


def shell(command):
    if ON_WINDOWS:  # cmd.exe has no such comments
        command = command.partition(" # ")[0]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    return subprocess.run(
        command, shell=True, capture_output=True, encoding="utf-8", env=environment
    )


@pytest.fixture
def _workspace(public):
    caltech = public / "caltech"
    Path("data-USA/res").mkdir(parents=True)
    for detector in (caltech / "res").iterdir():
        link_or_copy(Path("data-USA/res", detector.name), detector)
    link_or_copy("data-USA/res/Mine", caltech / "res/MS-CNN")
    link_or_copy("data-USA/annotations", caltech / "annotations")
    Path("data").mkdir()
    link_or_copy("data/caltech", caltech)
    shutil.copytree(caltech / "matlab-caches/AR-Ped", "results/UsaTest")
    link_or_copy("new", caltech / "annotations-new/csp")

    frame = io.BytesIO()
    Image.new("RGB", (640, 480)).save(frame, "JPEG")
    write_seq("data-USA/videos/set06/V000.seq", [frame.getvalue()] * 90)
    np.save("labels.npy", np.arange(30) % 3)
    np.save("scores.npy", np.random.default_rng(0).random((30, 3)))
    shutil.copytree(FIXTURES / "segmentation/voc_generated/gt", "masks/truth")
    shutil.copytree(FIXTURES / "segmentation/voc_generated/pred", "masks/mine")


@pytest.mark.usefixtures("_workspace")
@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)))
def test_examples(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        downloads = re.match(r"caltech-eval data \w", line)  # tests never use the network
        if line.startswith("caltech-eval") and not downloads:
            done = shell(line)
            assert done.returncode == ("exits with 1" in line), f"{line}\n{done.stderr}"
    for block in blocks(page, "console"):
        command, _, output = block.partition("\n")
        assert shell(command.removeprefix("$ ")).stdout == output
    for block in blocks(page, "py"):  # fragments for frameworks, which their own tests run
        compile(block, page, "exec")
    exec("".join(blocks(page, "python")), {})


def test_every_format_example_holds_the_same_box():
    titled_block = re.compile(r'^```\w+ title="(.*?)"\n(.*?)^```', re.DOTALL | re.MULTILINE)
    paths = [write(*example).parts for example in titled_block.findall(text("formats.md"))]
    truths = [ce.load_ground_truth(Path(*parts[:2])) for parts in paths if parts[0] == "truth"]
    found = [ce.load_detections(parts[0], truths[0]) for parts in paths if parts[0] != "truth"]
    for boxes in truths + found:
        assert boxes.xywh.tolist() == [EXAMPLE_BOX]
    for truth in truths:
        assert ce.evaluate(truth, ce.load_detections("kit", truth), "generic").value() == 0

    found_by_yolo = {"yolo-polygon"}
    assert {one.format for one in truths} == set(
        registry.names(True)
    ) - WITHOUT_EXAMPLE - found_by_yolo
    assert {one.format for one in found} == set(registry.names(False)) - WITHOUT_EXAMPLE
    assert all(f"**`{name}`**" in text("formats.md") for name in WITHOUT_EXAMPLE)


def test_every_protocol_and_public_name_is_described():
    assert [name for name in ce.PROTOCOLS if f"`{name}`" not in text("protocols.md")] == []
    public_names = set(ce.__all__) - {"__version__"}
    assert [name for name in public_names if name not in text("api.md")] == []


def test_every_setting_has_its_default_and_a_valid_example():
    row = re.compile(r"^\| `(\w+)` \|.* `?([^|`]+)`? \| `\1=(.*?)` \|", re.MULTILINE)
    rows = row.findall(text("settings.md"))
    all_rules = [protocol.rules for protocol in ce.PROTOCOLS.values()]
    assert {name for name, _, _ in rows} == {name for rules in all_rules for name in rules.values}

    for name, default, example in rows:
        owners = [type(rules)() for rules in all_rules if name in rules.values]
        defaults = {spell(rules.values[name]) for rules in owners}
        assert default.replace("empty", ",") in defaults
        if name != "class_overlaps":  # its example is in Python
            value = example.rstrip(",").split(",") if "," in example else example
            assert any(takes(rules, name, value) for rules in owners)


def takes(rules, name, value):
    try:
        return rules.changed({name: value}) != rules
    except ce.InputError:
        return False


def test_the_map_from_matlab_names_real_code():
    places = re.findall(r"`(\w+)` in `([\w/]+\.py)`", text("matlab-map.md"))
    assert len(places) > 20
    for name, path in places:
        source = (ROOT / "caltech_eval" / path).read_text(encoding="utf-8")
        assert re.search(rf"^(\s*def |class )?{name}\b", source, re.MULTILINE), name


def test_the_architecture_names_real_modules_and_tests():
    page = text("architecture.md")
    for path in re.findall(r"`(\w+/\w+\.py)`", page):
        assert (ROOT / "caltech_eval" / path).exists()
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("parity_tests/*/test_*.py"))
    assert [name for name in re.findall(r"`(test_\w+)`", page) if f"def {name}(" not in tests] == []


@pytest.mark.parametrize("command", [name for section in COMMANDS.values() for name in section])
def test_every_command_has_help_with_an_example(command):
    assert f"`{command}" in text("commands.md")
    page = run(command, "--help").stdout
    assert re.search(rf"Example:\s+caltech-eval {command}", page)
    first_section = re.search(r"(?im)^(main )?options:\n((.+\n)+)", page)[2]
    assert len(re.findall(r"(?m)^  -", first_section)) <= 9
    assert not re.search(r"(?m)^  [A-Z]+(\.\.\.)?$", page)  # an argument among the options


@pytest.mark.parametrize("page", sorted(WITH_LINKS), ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    # The index's directives quote the README, whose links are tested where they stand.
    prose = re.sub(r"(?ms)^```\{.*?^```", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r'(?:\]\(|src=")([^)"#]*)#?([^)"]*)', prose):
        if "://" in path:
            continue
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings
            ]


def test_every_format_is_listed_under_its_own_name():
    names = [*registry.names(of_truth=True), *registry.names(of_truth=False)]
    assert [registry.find_format(name).name for name in names] == names
