"""Scores from papers' tables, plots and leaderboards, each with its source.

A language model transcribed them, so each is to be checked against that source before it is cited.
"""

import csv
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from caltech_eval.benchmarks.registry import BUILT_IN, benchmarks
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.published.bundled_curves import DATA, RecomputedCurve, recomputed
from caltech_eval.published.detector_names import Name, choose_name, plain
from caltech_eval.published.editions import edition_of, edition_of_fingerprint, editions_to_claim
from caltech_eval.scoring.benchmark import Edition
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result

OTHER_PROGRAMS = [one for benchmark in benchmarks() for one in benchmark.other_programs]
_ROUNDING_ERROR = 1e-12
_NAMES_SUGGESTED = 5
_DOUBTFUL = "doubtful:"  # in the note of data/results.csv, before the reason


def decimals_of(percent: Decimal) -> int:
    return -int(percent.as_tuple().exponent)


def agrees(value: float, percent: Decimal, tolerance: float = 0) -> bool:
    """Whether a fraction would be printed as that percentage, or is within so many points of it."""
    half_last_digit = 0.5 * 10.0 ** -decimals_of(percent)
    return abs(100 * value - float(percent)) <= max(half_last_digit, tolerance) + _ROUNDING_ERROR


def agrees_if_cut(value: float, percent: Decimal) -> bool:
    """Whether it is that percentage once its further digits are cut off, as 66.667 is 66.6."""
    last_digit = 10.0 ** -decimals_of(percent)
    return 0 <= 100 * value - float(percent) < last_digit - _ROUNDING_ERROR


def is_under(protocol: Protocol, subset: str, name: Name, published_subset: str) -> bool:
    """Whether something that was published was scored by a protocol's rules, on its subset."""
    scorers = [one.protocol for one in OTHER_PROGRAMS if one.called in name.variant]
    if scorers and protocol.name not in scorers:
        return False
    unlike_the_usual = [one.protocol for one in OTHER_PROGRAMS if not one.gives_usual_scores]
    if not scorers and protocol.name in unlike_the_usual:
        return False
    return protocol.subset_aliases.get(published_subset, published_subset) == subset


@dataclass(frozen=True)
class Published:
    name: Name
    edition: Edition
    subset: str
    metric: str  # its heading
    percent: Decimal
    source: str
    note: str
    year: str
    venue: str

    @property
    def is_doubtful(self) -> bool:
        """Its source printed it, but probably under another definition."""
        return _DOUBTFUL in self.note

    def is_for(self, protocol: Protocol, subset: str) -> bool:
        return is_under(protocol, subset, self.name, self.subset)

    @property
    def reproduced(self) -> bool:
        """Whether a recomputed curve, which was scored from boxes, gives this score."""
        for curve in _curves_by_method().get(plain(self.name.method), []):
            protocol = BUILT_IN[curve.protocol]
            edition = edition_of_fingerprint(curve.protocol, curve.fingerprint)
            if edition == self.edition and self.is_for(protocol, curve.subset):
                value = curve.metrics[protocol.metric(self.metric).key]
                if agrees(value, self.percent):
                    return True
        return False


@cache
def _curves_by_method() -> dict[str, list[RecomputedCurve]]:
    by_method: dict[str, list[RecomputedCurve]] = {}
    for curve in recomputed():
        by_method.setdefault(plain(curve.detector), []).append(curve)
    return by_method


def _rows(name: str) -> list[dict[str, str]]:
    with open(DATA / name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def published() -> list[Published]:
    papers = {row["method"]: row for row in _rows("methods.csv")}
    return [
        Published(
            name=Name(row["method"], row["variant"]),
            edition=Edition(row["benchmark"], row["split"], row["annotations"]),
            subset=row["subset"],
            metric=row["metric"],
            percent=Decimal(row["value"]),
            source=row["source"],
            note=row["note"],
            year=papers.get(row["method"], {}).get("year", ""),
            venue=papers.get(row["method"], {}).get("venue", ""),
        )
        for row in _rows("results.csv")
    ]


def search(text: str) -> list[Published]:
    """By a part of a detector's name, or of a benchmark's with its split: "caltech-test"."""
    part = plain(text)
    return [
        score
        for score in published()
        if part in score.name.key or part in plain(score.edition.benchmark + score.edition.split)
    ]


def on_other_annotations(percent: Decimal, result: Result, metric: str | None) -> list[Published]:
    """Where that very score is listed for the result's subset, but not on its annotations."""
    own = edition_of(result)
    if own is None:
        return []
    heading = result.metric(metric).heading
    return [
        one
        for one in published()
        if one.edition.reannotates(own)
        and (one.metric, str(one.percent)) == (heading, str(percent))
        and one.is_for(result.definition, result.subset)
    ]


def look_up(wanted: str, result: Result, metric: str | None) -> Published:
    """A detector's score on a result's benchmark and subset, on its annotations if there is one."""
    heading = result.metric(metric).heading
    named = []
    for edition in editions_to_claim(result):
        scores = [one for one in published() if (one.edition, one.metric) == (edition, heading)]
        scores = [one for one in scores if one.is_for(result.definition, result.subset)]
        name = choose_name(wanted, (one.name for one in scores))
        named += [one for one in scores if one.name == name]
    if len({one.edition.benchmark for one in named}) > 1:
        choices = listed(f"{one.percent} on {one.edition.benchmark}" for one in named)
        raise InputError(f"{wanted} has a score on each part. Give one as the claim: {choices}.")
    if named:
        return named[0]
    near = dict.fromkeys(
        f"{one.name} ({one.edition.benchmark}, {one.subset})" for one in search(wanted)
    )
    suggestion = f": {listed(near, _NAMES_SUGGESTED)}" if near else ""
    raise InputError(
        f"No {heading} of {wanted!r} is known for {result.protocol}, {result.subset}. Give the "
        f"claim as a percentage, such as 9.58, or a name from `caltech-eval published`{suggestion}."
    )
