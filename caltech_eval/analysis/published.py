"""Figures read in papers' tables, plots and leaderboards, each with its source."""

import csv
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from caltech_eval.analysis.baselines import DATA, shipped
from caltech_eval.errors import InputError, listed
from caltech_eval.protocols.editions import EDITIONS
from caltech_eval.protocols.result import Result

_BENCHMARKS = {
    "caltech": "caltech-test",
    "citypersons": "citypersons-val",
    "kaist": "kaist-test",
    "crowdhuman": "crowdhuman-val",
}
# The tables' names for subsets, where they are not ours.
_SUBSETS = {
    "caltech-test": {"Heavy": "Occ=heavy"},
    "citypersons-val": {
        "Small": "Reasonable_small",
        "Heavy (vis 0-0.65)": "heavy",
        "Heavy (vis 0.2-0.65)": "Reasonable_occ=heavy",
    },
    "crowdhuman-val": {"MR": "full"},
}
_ALIASES = {"acf": "acfcaltech", "safrcnn": "safastrcnn", "mlpd(vgg16)": "mlpd", "mgan(releasedmodel)": "mgan"}


def agrees(value: float, percent: Decimal) -> bool:
    """Whether a fraction would be printed as that percentage, to as many digits as it has."""
    return abs(100 * value - float(percent)) <= 0.5 * 10.0 ** int(percent.as_tuple().exponent) + 1e-12


def _key(name: str) -> str:
    key = re.sub(r"[\s_-]|\+(?=.)", "", name.casefold())
    return _ALIASES.get(key, key)


@dataclass(frozen=True)
class Published:
    benchmark: str
    annotations: str
    detector: str
    subset: str
    percent: Decimal
    source: str
    note: str

    def is_for(self, protocol: str, subset: str) -> bool:
        if "acfTest" in self.subset:
            return protocol == "caltech-toolbox"
        return (self.benchmark, self.subset) == (_BENCHMARKS.get(protocol.partition("-")[0]), subset)

    def is_on(self, fingerprint: str) -> bool:
        return self.annotations not in ("original", "new") or EDITIONS.get(fingerprint, "").startswith(self.annotations)

    @property
    def reproduced(self) -> bool:
        """Whether one of the shipped baselines, scored from its authors' detections, gives this figure."""
        same = (b for b in shipped() if self.is_for(b.protocol, b.subset) and self.is_on(b.fingerprint))
        return any(
            _key(b.detector) == _key(self.detector) and agrees(b.metrics["log_average_miss_rate"], self.percent)
            for b in same
        )


@cache
def published() -> list[Published]:
    figures = []
    for row in csv.DictReader((DATA / "published.csv").read_text("utf-8").splitlines()):
        percent = round(Decimal(row["value"]), int(row["decimals"])).scaleb(2 * (row["unit"] == "fraction"))
        subset = _SUBSETS.get(row["benchmark"], {}).get(row["setup"], row["setup"])
        figures.append(
            Published(
                row["benchmark"], row["annotations"], row["detector"], subset, percent, row["source_url"], row["note"]
            )
        )
    return figures


def search(text: str) -> list[Published]:
    return [
        figure for figure in published() if _key(text) in _key(figure.detector) or _key(text) in _key(figure.benchmark)
    ]


def look_up(name: str, result: Result) -> list[Published]:
    """A detector's figures for a result's benchmark and subset: on the same annotations if any, most precise first."""
    named = [figure for figure in published() if _key(figure.detector) == _key(name)]
    figures = [figure for figure in named if figure.is_for(result.protocol, result.subset)]
    if not figures:
        near = dict.fromkeys(
            f"{figure.detector} ({figure.benchmark}, {figure.subset})" for figure in named or search(name)
        )
        raise InputError(
            f"No figure of {name!r} is known for {result.protocol}, {result.subset}. Give the claim as a percentage, "
            f"such as 9.58, or a name from `caltech-eval published`{': ' + listed(near, 5) if near else ''}."
        )
    figures = [figure for figure in figures if figure.is_on(result.fingerprint)] or figures
    return sorted(figures, key=lambda figure: int(figure.percent.as_tuple().exponent))
