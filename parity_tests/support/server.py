"""A stand-in for GitHub on loopback. No test may ask any other server."""

import gzip
import hashlib
import io
import threading
from collections import defaultdict
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np
import scipy.io

from caltech_eval.published.origins import HostedFile, origins
from support import expected

FRAME_STEP = 30
CUT_OFF = "cut off"  # a trouble: the connection drops in the middle of the file


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        address = unquote(self.path).lstrip("/")
        self.server.asked.append(address)
        self.server.connections.add(self.client_address)
        troubles = self.server.troubles[address]
        trouble = troubles.pop(0) if troubles else None
        content = self.server.files.get(address)
        if isinstance(trouble, tuple):
            self.answer(*trouble)
        elif content is None:
            self.answer(HTTPStatus.NOT_FOUND, {})
        else:
            content = content if isinstance(content, bytes) else content.read_bytes()
            self.answer(HTTPStatus.OK, {}, content, trouble == CUT_OFF)

    def answer(self, status, headers, content=b"", cut_off=False):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if cut_off else content)
        self.close_connection = cut_off

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {}  # bytes or a path, by address
        server.troubles = defaultdict(list)  # CUT_OFF or (status, headers), each to happen once
        server.asked = []
        server.connections = set()
        server.mirror = ("--mirror", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def origin_of(content, *addresses):
    return HostedFile(len(content), hashlib.sha256(content).hexdigest(), addresses)


def serve_reference_data(server, public, monkeypatch):
    """Each file under its origin's path. Those that public/ may have only in part get stand-ins."""
    for name, origin in origins().items():
        server.files[origin.addresses[0]] = public / name
        if (public / f"{name}.gz").exists():
            server.files[origin.addresses[0]] = gzip.decompress(
                (public / f"{name}.gz").read_bytes()
            )

    scores = "caltech/matlab-caches/pytools-near/UsaTestRocScale=near.txt"
    coco = "coco/val2014_100/gt.json"  # the maintainers' copy lacks the masks
    stand_ins = {
        coco: (public / coco).read_bytes(),
        scores: b"a first line\n" + (public / scores).read_bytes(),
        "caltech/matlab-caches/AR-Ped/dt-SDS-RCNN.mat": cache_of(public / "caltech/res/SDS-RCNN"),
    }
    for name, content in stand_ins.items():
        addresses = origins()[name].addresses
        monkeypatch.setitem(origins(), name, origin_of(content, *addresses))
        server.files[addresses[0]] = content


def cache_of(results):
    """A dt-*.mat with the rows of these result files."""
    cells = []
    for video, frame_count in sorted(expected("caltech/frame-counts").items()):
        rows = np.loadtxt(results / f"{video}.txt", delimiter=",", ndmin=2)
        frames = range(FRAME_STEP, frame_count + 1, FRAME_STEP)
        cells += [rows[rows[:, 0] == frame, 1:] for frame in frames]
    content = io.BytesIO()
    scipy.io.savemat(content, {"dt": np.fromiter(cells, dtype=object)})
    return content.getvalue()
