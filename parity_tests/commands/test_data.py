"""The data command, and the script that gets the reference data, against a server on loopback."""

import gzip
import os
import shlex
import stat
import time
from pathlib import Path

import get_reference_data
import pytest
from click.testing import CliRunner

import caltech_eval as ce
from caltech_eval.published import downloads
from caltech_eval.published.bundled_curves import recomputed
from caltech_eval.published.downloads import Catalogue, Download
from caltech_eval.published.origins import origins
from support import close, refusal, run, run_json, snapshot, write
from support.server import CUT_OFF, origin_of, serve_reference_data, serving
from support.systems import ON_WINDOWS

CONTENT = b"the annotations"
FIRST, SPARE, OTHER = "some/one/main/a b+.txt", "some/two/main/a.txt", "some/one/main/b.txt"
REAL = downloads.catalogue()
TOY = Download(
    "toy", "A toy", "its page", "Be kind.", "some/one", "copy", "", "labels", {"labels": "toy"}
)
BOTH_FILES = {Path("data/toy/labels/a.txt"): CONTENT, Path("data/toy/labels/b.txt"): b""}
CODE = (".py", ".m", ".c", ".cpp", ".h", ".sh", ".ipynb", ".zip", ".pkl")


@pytest.fixture
def server(monkeypatch):
    with serving(monkeypatch) as own:
        yield own


@pytest.fixture
def toy(server, monkeypatch):
    """The server, with a benchmark of two files."""
    monkeypatch.setattr(downloads, "catalogue", lambda: Catalogue([TOY], []))
    monkeypatch.setitem(origins(), "toy/a.txt", origin_of(CONTENT, FIRST, SPARE))
    monkeypatch.setitem(origins(), "toy/b.txt", origin_of(b"", OTHER))
    server.files |= {FIRST: CONTENT, OTHER: b""}
    return server


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def test_the_list_has_every_home_page():
    listing = run("data").stdout
    assert all(one.home_page in listing for one in REAL.downloads + REAL.manual)
    assert all(one.terms in listing for one in REAL.downloads)
    assert "RPN+BF" in listing


def test_what_must_be_asked_for(server):
    assert "annotation_val.odgt" in refusal("data", "crowdhuman", *server.mirror)
    assert "caltech" in refusal("data", "calteck", *server.mirror)
    assert "kaist" in refusal("data", "cvc14", "--detections", *server.mirror)
    assert not server.asked


def test_nothing_is_fetched_twice_and_one_connection_serves(toy):
    labels = r'"my data\toy\labels"' if ON_WINDOWS else "'my data/toy/labels'"
    for _ in range(2):
        done = run("data", "toy", "-o", "my data", *toy.mirror)
        assert done.stdout == f"caltech-eval evaluate {labels} YOUR_DETECTIONS\n"
        assert "Be kind." in done.stderr
        assert "a third party's copy" in done.stderr
    assert (toy.asked, len(toy.connections)) == ([FIRST, OTHER], 1)
    assert Path("my data/toy/labels/a.txt").read_bytes() == CONTENT


def test_files_get_the_usual_permissions(toy):
    run("data", "toy", *toy.mirror)
    modes = {stat.S_IMODE(os.stat(path).st_mode) for path in [*BOTH_FILES, write("mine.txt")]}
    assert len(modes) == 1


@pytest.mark.parametrize("first", [None, b"other bytes", CONTENT + b" and more"])
def test_the_fallback_goes_through_the_mirror(first, toy):
    toy.files |= {FIRST: first, SPARE: CONTENT}
    run("data", "toy", *toy.mirror)
    assert toy.asked == [FIRST, SPARE, OTHER]
    assert snapshot("data") == BOTH_FILES


def test_a_wrong_file_is_not_kept_and_the_others_are(toy):
    toy.files[FIRST] = b"other bytes"
    message = refusal("data", "toy", *toy.mirror)
    assert all(words in message for words in ("1 file could not", "SHA-256", "404", "--mirror"))
    assert list(snapshot("data")) == [Path("data/toy/labels/b.txt")]


def test_it_waits_as_long_as_the_server_asks(toy, waits):
    toy.troubles[FIRST] = [(429, {"Retry-After": 7}), (503, {}), (503, {})]
    said = run("data", "toy", *toy.mirror).stderr
    assert "The server answers 429. Waiting 7 s" in said
    assert (waits, snapshot("data")) == ([7, 1, 2], BOTH_FILES)


def test_a_file_that_is_cut_off_is_fetched_again(toy, waits):
    toy.troubles[FIRST] = [CUT_OFF, CUT_OFF]
    assert "The connection failed" in run("data", "toy", *toy.mirror).stderr
    assert snapshot("data") == BOTH_FILES


@pytest.mark.parametrize(
    ("trouble", "words", "requests"),
    [
        ((429, {"Retry-After": 1}), "stays too busy", 12),
        ((429, {"Retry-After": 3600}), "60 minutes", 1),
        (CUT_OFF, "could not be downloaded", 6),
    ],
)
def test_the_retries_have_a_bound(trouble, words, requests, toy, waits):
    toy.troubles |= {FIRST: [trouble] * 100, SPARE: [trouble] * 100}
    assert words in refusal("data", "toy", *toy.mirror)
    assert (len(toy.asked), snapshot("data")) == (requests, {})


def test_a_changed_file_is_never_replaced(toy):
    mine = write("data/toy/labels/a.txt", "my corrections")
    assert "is not the published file" in refusal("data", "toy", *toy.mirror)
    assert (toy.asked, Path(mine).read_text()) == ([], "my corrections")


def test_a_bad_mirror_and_a_bad_folder(toy):
    assert "takes an address" in refusal("data", "toy", "--mirror", "127.0.0.1")
    write("data/toy", "a file")
    message = refusal("data", "toy", *toy.mirror)
    assert "cannot be written" in message
    assert "mirror" not in message


def test_no_origin_is_a_program():
    addresses = [address for origin in origins().values() for address in origin.addresses]
    assert addresses
    assert not [address for address in addresses if address.lower().endswith(CODE)]


@pytest.fixture
def github(server, public, monkeypatch):
    serve_reference_data(server, public, monkeypatch)
    return server


@pytest.mark.parametrize("download", REAL.downloads, ids=lambda one: one.name)
def test_each_download_gives_known_annotations(download, github):
    _, _, path, _ = run("data", download.name, *github.mirror).stdout.split()
    truth = ce.load_ground_truth(path)
    assert ce.evaluate(truth, ce.load_detections(write("nothing.txt"), truth)).annotations


@pytest.mark.parametrize(
    "name", ["caltech", "caltech-new-csp", "inria", "kaist", "citypersons", "scut"]
)
def test_the_detections_give_the_shipped_baselines(name, github):
    done = run("data", name, "--detections", *github.mirror)
    _, _, truth, first = shlex.split(done.stdout, posix=not ON_WINDOWS)
    paths = sorted(Path("data", name, "res").iterdir())
    assert Path(first) in paths

    results = run_json("evaluate", truth, *paths)["results"]
    ours = {result["detector"]: result["metrics"]["log_average_miss_rate"] for result in results}
    shipped = [one for one in recomputed() if one.signature in {r["signature"] for r in results}]
    theirs = {one.detector: one.metrics["log_average_miss_rate"] for one in shipped}
    assert ours == close(theirs, 1e-14)  # NumPy's releases differ in the last bit of a logarithm

    credit = Path("data", name, "CREDIT.md").read_text(encoding="utf-8")
    assert all(f"{one.detector} is by {one.authors}" in credit for one in shipped)
    assert all(line in done.stderr for line in credit.splitlines())
    assert ("third party's file" in credit) == any(one.origin for one in shipped)


def get(*arguments, code=0):
    done = CliRunner().invoke(get_reference_data.main, arguments, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def unpacked(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def test_the_script_builds_the_reference_data_and_goes_on_where_it_stopped(github, public):
    last_of_caltech = origins()["caltech/video/peds30.seq"].addresses
    github.troubles |= {address: [(404, {})] for address in last_of_caltech}
    assert "peds30.seq" in get("real", "--only", "caltech", *github.mirror, code=1)
    assert [path.name for path in Path("real/public").iterdir()] == ["caltech"]
    assert len(list(Path("real/public/caltech/res").glob("*/*/*.txt"))) == 14 * 66

    get("real", *github.mirror)
    assert len(github.asked) == len(origins()) + len(last_of_caltech)
    assert len(github.connections) == 2
    built = [path for path in Path("real/public").rglob("*") if path.is_file()]
    assert len(built) == len(origins()) - 1 + 10 * 66
    for path in built:
        assert unpacked(path) == unpacked(public / path.relative_to("real/public")), path
