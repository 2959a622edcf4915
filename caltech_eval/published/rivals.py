"""The published detectors that may stand beside a result, in three kinds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.boxes import Floats
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.published.baselines import Baseline, shipped
from caltech_eval.published.editions import CALTECH_NEW, Edition, edition_of
from caltech_eval.published.names import USUAL_VARIANTS, Name, choose_name, plain
from caltech_eval.published.results import Published, agrees, decimals_of, is_under, published
from caltech_eval.published.traced import traced
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import DETECTOR_SETTINGS, Result

Kind = Literal["recomputed", "traced", "copied"]  # the best first
MARKS: dict[Kind, str] = {"recomputed": "†", "traced": "‡", "copied": "§"}
EITHER_VERSION_MARK = "*"
MOST_UNASKED = 15
_CLASSICS = ("VJ", "HOG")  # every Caltech plot has them, for scale
_MOVED_BY_FAULTS = ("kaist-python",)  # under any other protocol, no fault touches a baseline
_NAMES_SUGGESTED = 20
_EXACT_DECIMALS = 6


@dataclass(frozen=True, kw_only=True)
class Rival:
    name: Name
    kind: Kind
    metrics: dict[str, float]
    source: str  # with whatever must be said about it
    decimals: dict[str, int]  # of each metric that a paper printed
    on_either_version: bool = False  # of Caltech's new annotations
    baseline: Baseline | None = None
    traced_curve: tuple[Floats, Floats] | None = None  # FPPI and miss rate

    @property
    def marks(self) -> str:
        return MARKS[self.kind] + (EITHER_VERSION_MARK if self.on_either_version else "")

    def is_among(self, scores: Mapping[str, float], key: str) -> bool:
        """Whether one of the user's detectors has this name and this score."""
        percent = Decimal(f"{100 * self.metrics[key]:.{self.decimals.get(key, _EXACT_DECIMALS)}f}")
        namesakes = [score for name, score in scores.items() if self.name.is_called(name)]
        return any(agrees(score, percent) for score in namesakes)


class Comparable(NamedTuple):
    rivals: list[Rival]
    notes: list[str]  # why some or all are missing


def find_rivals(
    result: Result,
    names: Sequence[str] = (),
    metric: str | None = None,
    with_curves: bool = False,
    first_choice: Sequence[Rival] = (),
) -> Comparable:
    """Those that are named, or else a readable choice. Each is of the best kind that there is.

    A further subset is given the first one's choice, so that all show the same rivals.
    """
    lead = result.metric(metric)
    every, why_none = _comparable(result, lead)
    if not every:
        return Comparable([], why_none)
    missing = f"for {result.protocol}, {result.subset}"
    usable = _best_kinds(every, with_curves)
    if not names:
        same = [usable[one.name.key] for one in first_choice if one.name.key in usable]
        chosen = same or _readable_choice(list(usable.values()), lead)
        return Comparable(chosen, [] if chosen else [f"No baselines {missing} have a curve."])

    found: dict[str, Rival] = {}
    notes = []
    for wanted in names:
        name = choose_name(wanted, (one.name for one in usable.values()))
        if name is not None:
            found[name.key] = usable[name.key]
        elif any(one.name.is_called(wanted) for one in every):
            raise InputError(
                f"No curve of {wanted} is known {missing}, only its score, for tables."
            )
        elif _is_published(wanted, result):
            notes.append(_why_not(wanted, lead.heading, result))
        else:
            choices = listed((one.name for one in usable.values()), _NAMES_SUGGESTED)
            raise InputError(
                f"There is no baseline named {wanted!r} {missing}. Choose from: {choices}."
            )
    return Comparable(list(found.values()), notes)


def named_rival(
    result: Result, wanted: str, metric: str, with_curve: bool
) -> tuple[Rival | None, list[str]]:
    """For a table across benchmarks, where a name need not be known on each. Or else why not."""
    lead = result.metric(metric)
    every, why_none = _comparable(result, lead)
    usable = _best_kinds(every, with_curve)
    name = choose_name(wanted, (one.name for one in usable.values()))
    if name is not None:
        return usable[name.key], []
    what = "curve" if with_curve else lead.heading
    return None, why_none or [_why_not(wanted, what, result)]


def _why_not(wanted: str, what: str, result: Result) -> str:
    text = f"No {what} of {wanted} is known for {result.protocol}, {result.subset}."
    for one in _published_for(result, edition_of(result)):
        if one.is_doubtful and one.name.is_called(wanted):
            text += f" The published {one.percent} is left out ({one.note})."
    return text


def is_published_anywhere(wanted: str) -> bool:
    return plain(wanted) in _published_names()


@cache
def _published_names() -> set[str]:
    names = {one.name for one in published()}
    names |= {Name(one.detector) for one in shipped()}
    names |= {Name(one.method, one.variant) for one in traced()}
    return {spelling for name in names for spelling in (name.key, plain(name.method))}


def _comparable(result: Result, lead: Metric) -> Comparable:
    missing = f"No baselines for {result.protocol}, {result.subset}"
    changed = _changes_to_benchmark(result)
    if changed:
        reason = "they were scored under the protocol's own settings, and this run changes"
        return Comparable([], [f"{missing}: {reason} {listed(changed)}."])
    every = [one for one in _of_every_kind(result) if lead.key in one.metrics]
    return Comparable(every, [] if every else [f"{missing}: {_why_none(result, lead)}."])


def _best_kinds(rivals: Sequence[Rival], with_curves: bool) -> dict[str, Rival]:
    of_name: dict[str, Rival] = {}
    for rival in rivals:
        if rival.kind != "copied" or not with_curves:
            of_name.setdefault(rival.name.key, rival)
    return of_name


def _is_published(wanted: str, result: Result) -> bool:
    """On another subset, so that a table of several subsets can leave a gap for it."""
    edition = edition_of(result)
    return any(one.edition == edition and one.name.is_called(wanted) for one in published())


def _readable_choice(rivals: list[Rival], lead: Metric) -> list[Rival]:
    """One variant of each method: the classics, and then the best scores of the best kinds."""
    sign = 1 if lead.lower_is_better else -1
    kinds = list(dict.fromkeys(rival.kind for rival in rivals))

    def preference(rival: Rival) -> tuple[bool, int, float]:
        is_classic = rival.name.method in _CLASSICS
        return not is_classic, kinds.index(rival.kind), sign * rival.metrics[lead.key]

    of_method: dict[str, Rival] = {}
    for variant in USUAL_VARIANTS:
        for rival in rivals:
            if rival.name.variant == variant:
                of_method.setdefault(plain(rival.name.method), rival)
    return sorted(of_method.values(), key=preference)[:MOST_UNASKED]


def _of_every_kind(result: Result) -> Iterator[Rival]:
    yield from _recomputed(result)
    edition = edition_of(result)
    if edition is not None:
        yield from _traced(result, edition)
        yield from _copied(result, edition)


def _recomputed(result: Result) -> Iterator[Rival]:
    wanted = (result.protocol, result.subset, result.fingerprint)
    for one in shipped():
        if (one.protocol, one.subset, one.fingerprint) == wanted:
            source = f"{one.detector} is by {one.authors}"
            yield Rival(
                name=Name(one.detector),
                kind="recomputed",
                metrics=one.metrics,
                source=f"{source}; {one.origin}" if one.origin else source,
                decimals={},
                baseline=one,
            )


def _traced(result: Result, edition: Edition) -> Iterator[Rival]:
    for one in traced():
        name = Name(one.method, one.variant)
        is_on_edition = (one.benchmark, one.split, one.annotations) == edition
        if is_on_edition and is_under(result.definition, result.subset, name, one.subset):
            key = result.metric(one.metric).key
            yield Rival(
                name=name,
                kind="traced",
                metrics={key: one.legend_value / 100},
                source=_with_note(f"{name} is traced from {one.source}", one.note),
                decimals={key: one.decimals},
                on_either_version=edition == CALTECH_NEW,
                traced_curve=(np.array(one.fppi), np.array(one.miss_rate)),
            )


def _published_for(result: Result, edition: Edition | None) -> list[Published]:
    on_edition = [one for one in published() if one.edition == edition]
    return [one for one in on_edition if one.is_for(result.definition, result.subset)]


def _copied(result: Result, edition: Edition) -> Iterator[Rival]:
    scores_of: dict[Name, list[Published]] = {}
    for one in _published_for(result, edition):
        if not one.is_doubtful:
            scores_of.setdefault(one.name, []).append(one)
    for name, scores in scores_of.items():
        of_key = {result.metric(one.metric).key: one for one in scores}
        sources = dict.fromkeys(_with_note(one.source, one.note) for one in scores)
        yield Rival(
            name=name,
            kind="copied",
            metrics={key: float(one.percent / 100) for key, one in of_key.items()},
            source=f"{name} is copied from {' and '.join(sources)}",
            decimals={key: decimals_of(one.percent) for key, one in of_key.items()},
            on_either_version=edition == CALTECH_NEW,
        )


def _with_note(source: str, note: str) -> str:
    return f"{source} ({note})" if note else source


def _changes_to_benchmark(result: Result) -> list[str]:
    harmless = set(DETECTOR_SETTINGS)
    if result.protocol not in _MOVED_BY_FAULTS:
        harmless.add("bug_for_bug")
    # Such as INRIA's lack of a border rule.
    implied = result.definition.adapt(result.truth, result.detections, result.rules)
    harmless.update(name for name, value in implied.items() if result.changes.get(name) == value)
    return sorted(result.changes.keys() - harmless)


def _why_none(result: Result, lead: Metric) -> str:
    if edition_of(result) is not None:
        return f"none is known with {lead.heading} on this subset"
    of_protocol = [one for one in shipped() if one.protocol == result.protocol]
    if not of_protocol:
        protocols = listed([*dict.fromkeys(one.protocol for one in shipped()), "crowdhuman"])
        return f"they exist only for the official annotations under {protocols}"
    of_subset = [one for one in of_protocol if one.subset == result.subset]
    sizes = ("{counted:,} in {images:,}".format(**one.counts) for one in of_subset)
    return (
        f"they were scored on other annotations ({listed(dict.fromkeys(sizes))}) than these, "
        f"which have {result.counts.counted:,} counted in {result.counts.images:,} images and "
        f"the fingerprint {result.fingerprint}"
    )
