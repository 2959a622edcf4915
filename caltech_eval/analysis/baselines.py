"""Published detectors' curves, computed by this program and shipped with it. scripts/make_baselines.py builds them."""

import lzma
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from caltech_eval.engine.curves import Curve
from caltech_eval.errors import choose, listed
from caltech_eval.protocols.result import Result

DATA = Path(__file__).parent.parent / "data"
# Settings that say how to read one detector, and leave the benchmark as it is.
_OWN_SETTINGS = {"height_factor", "only_class"}


class Baseline(msgspec.Struct, frozen=True):
    detector: str
    authors: str
    protocol: str
    subset: str
    fingerprint: str
    signature: str
    metrics: dict[str, float]
    counts: dict[str, int]
    steps: list[int]  # from corner to corner of the staircase: true positives gained or, if negative, false ones

    @property
    def curve(self) -> Curve:
        steps = np.array(self.steps)
        true, false = np.cumsum(np.maximum(steps, 0)), np.cumsum(np.maximum(-steps, 0))
        return Curve(np.full(len(steps), np.nan), true, false, self.counts["counted"], self.counts["images"])

    @classmethod
    def of(cls, result: Result, authors: str) -> "Baseline":
        corners = result.curve.corners()
        steps = np.diff(corners.true_positives - corners.false_positives, prepend=0).tolist()
        described = result.protocol, result.subset, result.fingerprint, result.signature
        return cls(result.detector, authors, *described, result.metrics, result.counts._asdict(), steps)


@cache
def shipped() -> list[Baseline]:
    packed = (DATA / "baselines.json.xz").read_bytes()
    return msgspec.json.decode(lzma.decompress(packed), type=list[Baseline])


def _harmless(result: Result) -> set[str]:
    """Only KAIST's Python script has faults that would move a baseline."""
    return set() if result.protocol == "kaist-python" else {"bug_for_bug"}


def find_baselines(result: Result, names: Sequence[str] = ()) -> tuple[list[Baseline], list[str]]:
    """Those that are comparable with a result, or else a note that says why none is."""
    candidates = [b for b in shipped() if b.protocol == result.protocol]
    found = [b for b in candidates if (b.subset, b.fingerprint) == (result.subset, result.fingerprint)]
    if not candidates:
        reason = f"they exist only for {listed(dict.fromkeys(b.protocol for b in shipped()))}"
    elif changed := sorted(result.changes.keys() - _OWN_SETTINGS - _harmless(result)):
        reason = f"they were scored under the protocol's own rules, and this run changes {listed(changed)}"
    elif not found:
        sizes = dict.fromkeys(
            f"{b.counts['counted']:,} in {b.counts['images']:,}" for b in candidates if b.subset == result.subset
        )
        reason = (
            f"they were scored on other annotations ({listed(sizes)}) than these, which have {result.counts.counted:,} "
            f"counted in {result.counts.images:,} images and the fingerprint {result.fingerprint}"
        )
    else:
        chosen = {choose(name, (b.detector for b in found), "baseline") for name in names}
        return [b for b in found if b.detector in chosen or not names], []
    return [], [f"No baselines for {result.protocol}, {result.subset}: {reason}."]
