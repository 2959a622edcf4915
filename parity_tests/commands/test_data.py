"""The data command. It only ever talks to a server that the test starts on loopback."""

import hashlib
import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import caltech_eval as ce
from caltech_eval.published import downloads
from caltech_eval.published.downloads import Catalogue, Download, RemoteFile
from support import refusal, run, snapshot, write

CONTENT = b"the annotations"
NOT_FOUND = 404
REAL = downloads.catalogue()
FILE = RemoteFile(
    save_as="labels/a.txt",
    url="https://first.invalid/main/a.txt",
    size=len(CONTENT),
    sha256=hashlib.sha256(CONTENT).hexdigest(),
    fallback_urls=("https://second.invalid/spare/a.txt",),
)
TOY = Download("toy", "A toy", "its page", "Be kind.", "some/one", "copy", "", "labels", [FILE])


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            own.asked.append(self.path)
            if self.path not in own.files:
                self.send_error(NOT_FOUND)
                return
            self.send_response(200)
            self.end_headers()
            self.wfile.write(own.files[self.path])

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        own.files = {}
        own.asked = []
        own.mirror = ("--mirror", f"http://127.0.0.1:{own.server_port}")
        threading.Thread(target=own.serve_forever, args=[0.01], daemon=True).start()
        yield own
        own.shutdown()


@pytest.fixture
def _toy(monkeypatch):
    monkeypatch.setattr(downloads, "catalogue", lambda: Catalogue([TOY], []))


def test_the_list_has_every_home_page():
    listing = run("data").stdout
    assert all(one.home_page in listing for one in REAL.downloads + REAL.manual)
    assert all(one.terms in listing for one in REAL.downloads)


def test_what_must_be_asked_for(server):
    assert "annotation_val.odgt" in refusal("data", "crowdhuman", *server.mirror)
    assert "caltech" in refusal("data", "calteck", *server.mirror)
    assert not server.asked


@pytest.mark.usefixtures("_toy")
def test_nothing_is_fetched_twice(server):
    server.files["/main/a.txt"] = CONTENT
    for _ in range(2):
        done = run("data", "toy", "-o", "my data", *server.mirror)
        assert done.stdout == "caltech-eval evaluate 'my data/toy/labels' YOUR_DETECTIONS\n"
        assert "Be kind." in done.stderr
        assert "a third party's copy" in done.stderr
    assert (server.asked, Path("my data/toy/labels/a.txt").read_bytes()) == (
        ["/main/a.txt"],
        CONTENT,
    )


@pytest.mark.usefixtures("_toy")
@pytest.mark.parametrize("first", [{}, {"/main/a.txt": b"other bytes"}])
def test_the_fallback_goes_through_the_mirror(first, server):
    server.files |= first | {"/spare/a.txt": CONTENT}
    run("data", "toy", *server.mirror)
    assert server.asked == ["/main/a.txt", "/spare/a.txt"]
    assert list(snapshot(Path("data")).values()) == [CONTENT]


@pytest.mark.usefixtures("_toy")
def test_nothing_is_kept_of_a_wrong_file(server):
    server.files["/main/a.txt"] = b"other bytes"
    message = refusal("data", "toy", *server.mirror)
    assert all(words in message for words in ("SHA-256", str(NOT_FOUND), "--mirror"))
    assert not snapshot(Path("data"))


@pytest.mark.usefixtures("_toy")
def test_a_changed_file_is_never_replaced(server):
    mine = write("data/toy/labels/a.txt", "my corrections")
    assert "is not the published file" in refusal("data", "toy", *server.mirror)
    assert (server.asked, Path(mine).read_text()) == ([], "my corrections")


@pytest.mark.usefixtures("_toy")
def test_a_bad_mirror_and_a_bad_folder(server):
    assert "takes an address" in refusal("data", "toy", "--mirror", "127.0.0.1")
    write("data/toy", "a file")
    server.files["/main/a.txt"] = CONTENT
    assert "could not be downloaded" in refusal("data", "toy", *server.mirror)


@pytest.mark.parametrize("download", REAL.downloads, ids=lambda one: one.name)
def test_each_download_gives_known_annotations(download, server, public):
    sizes = {file.size for file in download.files}
    copies = [
        path.read_bytes()
        for path in public.rglob("*")
        if path.is_file() and path.stat().st_size in sizes
    ]
    by_digest = {hashlib.sha256(content).hexdigest(): content for content in copies}
    server.files |= {urlsplit(file.url).path: by_digest[file.sha256] for file in download.files}

    _, _, path, _ = shlex.split(run("data", download.name, *server.mirror).stdout)
    truth = ce.load_ground_truth(path)
    assert ce.evaluate(truth, ce.load_detections(write("nothing.txt"), truth)).annotations
