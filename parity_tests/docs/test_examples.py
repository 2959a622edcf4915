"""The manual's examples run, and its references are complete."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
from PIL import Image

import caltech_eval as ce
from caltech_eval.cli import COMMANDS
from caltech_eval.formats.loading import DETECTION_READERS, TRUTH_READERS
from support import FIXTURES, ROOT, run, write, write_seq

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


def shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(command, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path})


@pytest.fixture
def _workspace(public):
    Path("data-USA/res").mkdir(parents=True)
    links = {f"data-USA/res/{path.name}": path for path in (public / "caltech/res").iterdir()}
    links |= {
        "data-USA/res/Mine": public / "caltech/res/MS-CNN",
        "data-USA/annotations": public / "caltech/annotations",
    }
    for name, target in (links | {"new": public / "caltech/annotations-new/csp"}).items():
        Path(name).symlink_to(target)
    Image.new("RGB", (640, 480)).save(frame := io.BytesIO(), "JPEG")
    write_seq("data-USA/videos/set06/V000.seq", [frame.getvalue()] * 90)
    np.save("labels.npy", np.arange(30) % 3), np.save("scores.npy", np.random.default_rng(0).random((30, 3)))
    for side, name in (("gt", "truth"), ("pred", "mine")):
        shutil.copytree(FIXTURES / "segmentation/voc_generated" / side, f"masks/{name}")


@pytest.mark.usefixtures("_workspace")
@pytest.mark.parametrize("page", [page for page in PAGES if re.search(r"```(python|console|sh\ncaltech)", text(page))])
def test_examples(page):
    for line in (
        line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("caltech-eval")
    ):
        done = shell(line)
        assert done.returncode == ("exits with 1" in line), f"{line}\n{done.stderr}"
    for block in blocks(page, "console"):
        command, _, output = block.partition("\n")
        assert shell(command.removeprefix("$ ")).stdout == output
    exec("".join(blocks(page, "python")), {})


def test_every_format_example_holds_the_same_box():
    examples = re.findall(r'^```\w+ title="(.*?)"\n(.*?)^```', text("formats.md"), re.DOTALL | re.MULTILINE)
    paths = [write(name, content).parts for name, content in examples]
    truths = [ce.load_ground_truth(Path(*parts[:2])) for parts in paths if parts[0] == "truth"]
    found = [ce.load_detections(parts[0], truths[0]) for parts in paths if parts[0] != "truth"]
    assert all(boxes.xywh.tolist() == [[100, 120, 41, 96]] for boxes in truths + found)
    assert {
        ce.evaluate(truth, found[0] if truth is truths[0] else ce.load_detections("kit", truth), "generic").value()
        for truth in truths
    } == {0}
    binary = {"gt-mat", "dt-mat", "citypersons-mat", "matlab", "tfrecord", "images"}
    for readers, read in ((TRUTH_READERS, truths), (DETECTION_READERS, found)):
        assert {boxes.format for boxes in read} == {reader.name for reader in readers} - binary
    assert all(f"**`{name}`**" in text("formats.md") for name in binary)


def test_references_are_complete():
    settings = {name for protocol in ce.PROTOCOLS.values() for name in msgspec.structs.asdict(protocol.rules)}
    assert [name for name in (*settings, *ce.PROTOCOLS) if f"`{name}`" not in text("protocols.md")] == []
    assert [name for name in ce.__all__ if name not in text("api.md") and name != "__version__"] == []


@pytest.mark.parametrize("command", [name for section in COMMANDS.values() for name in section])
def test_every_command_has_help_with_an_example(command):
    assert f"`{command}" in text("commands.md")
    assert re.search(rf"Example:\s+caltech-eval {command}", run(command, "--help").stdout)


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for target in re.findall(r'(?:\]\(|src=")([^)"#]+)', text(page)):
        assert (PAGES[page].parent / target).exists()
