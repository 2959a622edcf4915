"""Published detectors' curves, scored by this program. scripts/make_baselines.py builds them."""

import lzma
from functools import cache
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from caltech_eval.engine.curves import Curve
from caltech_eval.scoring.result import Result

DATA = Path(__file__).parent.parent / "data"


class Baseline(msgspec.Struct, frozen=True):
    detector: str
    authors: str
    origin: str  # what must be said of the file of detections, if it is a third party's
    protocol: str
    subset: str
    fingerprint: str
    signature: str
    metrics: dict[str, float]
    counts: dict[str, int]
    # From corner to corner of the staircase: true positives gained or, if negative, false ones.
    steps: list[int]

    @property
    def curve(self) -> Curve:
        steps = np.array(self.steps)
        return Curve(
            score=np.full(len(steps), np.nan),
            true_positives=np.cumsum(np.maximum(steps, 0)),
            false_positives=np.cumsum(np.maximum(-steps, 0)),
            counted=self.counts["counted"],
            images=self.counts["images"],
        )

    @classmethod
    def of(cls, result: Result, authors: str, origin: str) -> Self:
        corners = result.curve.corners()
        return cls(
            detector=result.detector,
            authors=authors,
            origin=origin,
            protocol=result.protocol,
            subset=result.subset,
            fingerprint=result.fingerprint,
            signature=result.signature,
            metrics=result.metrics,
            counts=result.counts._asdict(),
            steps=np.diff(corners.true_positives - corners.false_positives, prepend=0).tolist(),
        )


@cache
def shipped() -> list[Baseline]:
    packed = (DATA / "baselines.json.xz").read_bytes()
    return msgspec.json.decode(lzma.decompress(packed), type=list[Baseline])
