"""Rebuild the shipped baselines from the published detections. Needs CALTECH_EVAL_DATA."""

import lzma
import os
from dataclasses import replace
from pathlib import Path

import msgspec

import caltech_eval as ce
from caltech_eval.published.baselines import Baseline

TARGET = Path(__file__).parent.parent / "caltech_eval/data/baselines.json.xz"
CALTECH = {
    "HOG": "Dalal and Triggs",
    "ACF-Caltech": "Dollár et al.",
    "ACF+SDt": "Park et al.",
    "CCF": "Yang et al.",
    "ACF++": "Ohn-Bar and Trivedi",
    "DeepParts": "Tian et al.",
    "CompACT-Deep": "Cai et al.",
    "MS-CNN": "Cai et al.",
    "SA-FastRCNN": "Li et al.",
    "RPN+BF": "Zhang et al.",
    "F-DNN": "Du et al.",
    "F-DNN+SS": "Du et al.",
    "SDS-RCNN": "Brazil et al.",
}
KAIST = {
    "Fusion-RPN+BF": "König et al.",
    "IATDNN-IAMSS": "Guan et al.",
    "MSDS-RCNN": "Li et al.",
    "MBNet": "Zhou et al.",
    "MLPD": "Kim et al.",
    "probEn": "Chen et al.",
    "TFDet": "Zhang et al.",
}
# annotations, protocols, where a detector's results are, and the detectors with their authors
BENCHMARKS = [
    ("caltech/annotations", ["caltech"], "caltech/res/{}", CALTECH),
    ("caltech/annotations-new/*/gt-*.mat", ["caltech"], "caltech/res/{}", CALTECH),
    ("kaist/KAIST_annotation.json", ["kaist", "kaist-python"], "kaist/{}_result.txt*", KAIST),
    (
        "citypersons/val_gt.json",
        ["citypersons"],
        "citypersons/mgan.json.gz",
        {"MGAN": "Pang et al."},
    ),
]


def build(public):
    for annotations, protocols, results, detectors in BENCHMARKS:
        for truth in map(ce.load_ground_truth, sorted(public.glob(annotations))):
            for name, authors in detectors.items():
                (path,) = public.glob(results.format(name))
                detections = replace(ce.load_detections(path, truth), name=name)
                for protocol in protocols:
                    for subset in [None] if truth.filtered_for else ce.PROTOCOLS[protocol].subsets:
                        yield Baseline.of(ce.evaluate(truth, detections, protocol, subset), authors)


if __name__ == "__main__":
    baselines = list(build(Path(os.environ["CALTECH_EVAL_DATA"], "public")))
    TARGET.write_bytes(lzma.compress(msgspec.json.encode(baselines)))
    print(f"{len(baselines)} curves, {TARGET.stat().st_size:,} bytes")
