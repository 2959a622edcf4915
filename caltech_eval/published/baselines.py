"""Published detectors' curves, scored by this program. scripts/make_baselines.py builds them."""

import lzma
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
import numpy as np

from caltech_eval.engine.curves import Curve
from caltech_eval.messages import choose, listed
from caltech_eval.scoring.result import DETECTOR_SETTINGS, Result

DATA = Path(__file__).parent.parent / "data"
_MOVED_BY_FAULTS = ("kaist-python",)  # under any other protocol, no fault touches a baseline


class Baseline(msgspec.Struct, frozen=True):
    detector: str
    authors: str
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
    def of(cls, result: Result, authors: str) -> Self:
        corners = result.curve.corners()
        return cls(
            detector=result.detector,
            authors=authors,
            protocol=result.protocol,
            subset=result.subset,
            fingerprint=result.fingerprint,
            signature=result.signature,
            metrics=result.metrics,
            counts=result.counts._asdict(),
            steps=np.diff(corners.true_positives - corners.false_positives, prepend=0).tolist(),
        )


class Comparable(NamedTuple):
    baselines: list[Baseline]
    notes: list[str]  # why there are none


@cache
def shipped() -> list[Baseline]:
    packed = (DATA / "baselines.json.xz").read_bytes()
    return msgspec.json.decode(lzma.decompress(packed), type=list[Baseline])


def find_baselines(result: Result, names: Sequence[str] = ()) -> Comparable:
    """Those that are comparable with a result: all of them, or the ones that are named."""
    of_protocol = [one for one in shipped() if one.protocol == result.protocol]
    of_subset = [one for one in of_protocol if one.subset == result.subset]
    found = [one for one in of_subset if one.fingerprint == result.fingerprint]
    changed = _changes_to_benchmark(result)
    if not of_protocol:
        reason = f"they exist only for {listed(dict.fromkeys(one.protocol for one in shipped()))}"
    elif changed:
        reason = (
            "they were scored under the protocol's own settings, and this run changes "
            + listed(changed)
        )
    elif not found:
        sizes = ("{counted:,} in {images:,}".format(**one.counts) for one in of_subset)
        reason = (
            f"they were scored on other annotations ({listed(dict.fromkeys(sizes))}) than these, "
            f"which have {result.counts.counted:,} counted in {result.counts.images:,} images and "
            f"the fingerprint {result.fingerprint}"
        )
    else:
        known = [one.detector for one in found]
        chosen = {choose(name, known, "baseline") for name in names} or set(known)
        return Comparable([one for one in found if one.detector in chosen], [])
    return Comparable([], [f"No baselines for {result.protocol}, {result.subset}: {reason}."])


def _changes_to_benchmark(result: Result) -> list[str]:
    harmless = set(DETECTOR_SETTINGS)
    if result.protocol not in _MOVED_BY_FAULTS:
        harmless.add("bug_for_bug")
    return sorted(result.changes.keys() - harmless)
