"""The published detectors' curves that come with the program: recomputed, or else traced."""

import lzma
from functools import cache
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from caltech_eval.engine.curves import Curve
from caltech_eval.scoring.result import Result

DATA = Path(__file__).parent.parent / "data"


class RecomputedCurve(msgspec.Struct, frozen=True):
    """Scored by this program from published detections, in scripts/make_baselines.py."""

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
def recomputed() -> list[RecomputedCurve]:
    packed = (DATA / "baselines.json.xz").read_bytes()
    return msgspec.json.decode(lzma.decompress(packed), type=list[RecomputedCurve])


class PaperFigure(msgspec.Struct, frozen=True):
    repository: str  # on GitHub, where the paper was read
    commit: str
    path: str
    figure: str | None = None

    def __str__(self) -> str:
        return f"{self.figure or 'a plot'} of {self.path.rpartition('/')[2]} in {self.repository}"


class TracedCurve(msgspec.Struct, frozen=True):
    """From the vector plot in a paper, for a detector whose boxes are lost."""

    method: str
    variant: str
    benchmark: str
    split: str
    annotations: str
    subset: str
    metric: str
    legend_value: float  # in percent
    decimals: int
    source: PaperFigure
    note: str
    fppi: list[float]
    miss_rate: list[float]


@cache
def traced() -> list[TracedCurve]:
    packed = (DATA / "traced_curves.json.xz").read_bytes()
    return msgspec.json.decode(lzma.decompress(packed), type=list[TracedCurve])
