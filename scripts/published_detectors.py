"""The published detections that the baselines and the audit are made from."""

from dataclasses import replace
from typing import NamedTuple

import caltech_eval as ce
from caltech_eval.published.downloads import find_download


class Detector(NamedTuple):
    name: str
    authors: str
    path: str  # below public/
    origin: str = ""  # said beside its score, if the file is a third party's

    def load(self, public, truth):
        path = public / self.path
        if not path.exists():  # the largest are kept compressed
            path = public / f"{self.path}.gz"
        return replace(ce.load_detections(path, truth), name=self.name)


def detector_of(published):
    path = published.file
    if "matlab-caches" in path:  # get_reference_data.py writes these out as result files
        path = f"caltech/res/{published.name}"
    origin = ""
    if published.origin == "unconfirmed":
        origin = f"the file is a third party's, from {published.repository}"
    if published.doubt:
        origin += f", and {published.doubt}"
    return Detector(published.name, published.authors, path, origin)


def detectors_of(benchmark):
    return list(map(detector_of, find_download(benchmark).detectors))


CALTECH = detectors_of("caltech")
INRIA = detectors_of("inria")
KAIST = detectors_of("kaist")
CITYPERSONS = detectors_of("citypersons")
SCUT = detectors_of("scut")
