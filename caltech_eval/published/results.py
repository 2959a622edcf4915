"""Scores from papers' tables, plots and leaderboards, each with its source."""

import csv
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from caltech_eval.benchmarks.registry import EDITIONS
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.published.baselines import DATA, shipped
from caltech_eval.scoring.metrics import MISS_RATE
from caltech_eval.scoring.result import Result

_BENCHMARK_OF_PROTOCOL = {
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
_SAME_DETECTOR = {
    "acf": "acfcaltech",
    "safrcnn": "safastrcnn",
    "mlpd(vgg16)": "mlpd",
    "mgan(releasedmodel)": "mgan",
}
_PUNCTUATION = re.compile(r"[\s_-]|\+(?=.)")  # a final + is part of the name: ACF-Caltech+
_ROUNDING_ERROR = 1e-12
_NAMES_SUGGESTED = 5


def decimals_of(percent: Decimal) -> int:
    return -int(percent.as_tuple().exponent)


def agrees(value: float, percent: Decimal) -> bool:
    """Whether a fraction would be printed as that percentage, to as many digits as it has."""
    half_last_digit = 0.5 * 10.0 ** -decimals_of(percent)
    return abs(100 * value - float(percent)) <= half_last_digit + _ROUNDING_ERROR


def _plain_name(name: str) -> str:
    plain = _PUNCTUATION.sub("", name.casefold())
    return _SAME_DETECTOR.get(plain, plain)


@dataclass(frozen=True)
class Published:
    benchmark: str
    annotations: str
    detector: str
    subset: str
    percent: Decimal
    source: str
    note: str

    def is_of(self, detector: str) -> bool:
        return _plain_name(self.detector) == _plain_name(detector)

    def is_for(self, protocol: str, subset: str) -> bool:
        if "acfTest" in self.subset:
            return protocol == "caltech-toolbox"
        family = protocol.partition("-")[0]
        return self.benchmark == _BENCHMARK_OF_PROTOCOL.get(family) and self.subset == subset

    def is_on(self, fingerprint: str) -> bool:
        if self.annotations not in ("original", "new"):  # only Caltech has several editions
            return True
        return EDITIONS.get(fingerprint, "").startswith(self.annotations)

    @property
    def reproduced(self) -> bool:
        """Whether a shipped baseline, scored from its authors' detections, gives this score."""
        return any(
            agrees(baseline.metrics[MISS_RATE.key], self.percent)
            for baseline in shipped()
            if self.is_for(baseline.protocol, baseline.subset)
            and self.is_on(baseline.fingerprint)
            and self.is_of(baseline.detector)
        )


@cache
def published() -> list[Published]:
    rows = csv.DictReader((DATA / "published.csv").read_text("utf-8").splitlines())
    return [_from_row(row) for row in rows]


def _from_row(row: dict[str, str]) -> Published:
    value = round(Decimal(row["value"]), int(row["decimals"]))
    return Published(
        benchmark=row["benchmark"],
        annotations=row["annotations"],
        detector=row["detector"],
        subset=_SUBSETS.get(row["benchmark"], {}).get(row["setup"], row["setup"]),
        percent=value.scaleb(2) if row["unit"] == "fraction" else value,
        source=row["source_url"],
        note=row["note"],
    )


def search(text: str) -> list[Published]:
    """By a part of a detector's or a benchmark's name."""
    part = _plain_name(text)
    return [
        score
        for score in published()
        if part in _plain_name(score.detector) or part in _plain_name(score.benchmark)
    ]


def look_up(name: str, result: Result) -> list[Published]:
    """A detector's scores on a result's benchmark and subset, the most precise first.

    If some are on the result's own edition of the annotations, only those are given.
    """
    of_detector = [score for score in published() if score.is_of(name)]
    scores = [score for score in of_detector if score.is_for(result.protocol, result.subset)]
    if not scores:
        alike = of_detector or search(name)
        near = dict.fromkeys(f"{one.detector} ({one.benchmark}, {one.subset})" for one in alike)
        suggestion = f": {listed(near, _NAMES_SUGGESTED)}" if near else ""
        raise InputError(
            f"No score of {name!r} is known for {result.protocol}, {result.subset}. Give the claim "
            f"as a percentage, such as 9.58, or a name from `caltech-eval published`{suggestion}."
        )
    on_same_annotations = [score for score in scores if score.is_on(result.fingerprint)]
    return sorted(on_same_annotations or scores, key=lambda score: -decimals_of(score.percent))
