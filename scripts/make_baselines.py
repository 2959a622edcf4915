"""Rebuild the shipped baselines from the published detections. Needs CALTECH_EVAL_DATA."""

import lzma
import os
from pathlib import Path

import msgspec
from published_detectors import CALTECH, CITYPERSONS, INRIA, KAIST, SCUT

import caltech_eval as ce
from caltech_eval.published.bundled_curves import RecomputedCurve

TARGET = Path(__file__).parent.parent / "caltech_eval/data/baselines.json.xz"
# The annotations, the protocols, and the detectors.
BENCHMARKS = [
    ("caltech/annotations", ["caltech"], CALTECH),
    ("caltech/annotations-new/*/gt-*.mat", ["caltech"], CALTECH),
    ("inria/data-INRIA/annotations", ["caltech"], INRIA),
    ("kaist/KAIST_annotation.json", ["kaist", "kaist-python"], KAIST),
    ("citypersons/val_gt.json", ["citypersons"], CITYPERSONS),
    ("scut/scut_test_1x.json", ["scut"], SCUT),
]


def baselines_of(detector, detections, truth, protocol):
    for subset in [None] if truth.filtered_for else ce.PROTOCOLS[protocol].subsets:
        result = ce.evaluate(truth, detections, protocol, subset)
        if result.counts.counted:
            yield RecomputedCurve.of(result, detector.authors, detector.origin)


def build(public):
    for annotations, protocols, detectors in BENCHMARKS:
        for truth in map(ce.load_ground_truth, sorted(public.glob(annotations))):
            for detector in detectors:
                detections = detector.load(public, truth)
                for protocol in protocols:
                    yield from baselines_of(detector, detections, truth, protocol)


if __name__ == "__main__":
    baselines = list(build(Path(os.environ["CALTECH_EVAL_DATA"], "public")))
    TARGET.write_bytes(lzma.compress(msgspec.json.encode(baselines)))
    print(f"{len(baselines)} curves, {TARGET.stat().st_size:,} bytes")
