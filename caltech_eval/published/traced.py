"""Curves that were traced from the vector plots in papers, for detectors whose boxes are lost."""

import lzma
from functools import cache

import msgspec

from caltech_eval.published.baselines import DATA


class Figure(msgspec.Struct, frozen=True):
    repository: str  # on GitHub, where the paper was read
    commit: str
    path: str
    figure: str | None = None

    def __str__(self) -> str:
        return f"{self.figure or 'a plot'} of {self.path.rpartition('/')[2]} in {self.repository}"


class Traced(msgspec.Struct, frozen=True):
    method: str
    variant: str
    benchmark: str
    split: str
    annotations: str
    subset: str
    metric: str
    legend_value: float  # in percent
    decimals: int
    source: Figure
    note: str
    fppi: list[float]
    miss_rate: list[float]


@cache
def traced() -> list[Traced]:
    packed = (DATA / "traced_curves.json.xz").read_bytes()
    return msgspec.json.decode(lzma.decompress(packed), type=list[Traced])
