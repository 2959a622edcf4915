"""Baselines: other people's scores, and which of the published ones may stand beside a result."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.published.bundled_curves import RecomputedCurve, TracedCurve, recomputed, traced
from caltech_eval.published.detector_names import USUAL_VARIANTS, Name, choose_name, plain
from caltech_eval.published.editions import LEADERBOARDS, edition_of, leaderboard_of
from caltech_eval.published.marks import EITHER_VERSION_MARK, MARKS, BaselineKind
from caltech_eval.published.quoted_scores import Published, agrees, decimals_of, is_under, published
from caltech_eval.scoring.benchmark import Edition, Leaderboard
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import DETECTOR_SETTINGS, Result

MOST_UNASKED = 15
_NAMES_SUGGESTED = 20
_EXACT_DECIMALS = 6


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """Someone else's scores on one subset. Tables, plots and paper files all hold this record."""

    name: Name
    kind: BaselineKind
    metrics: dict[str, float]
    source: str  # with whatever must be said about it
    decimals: dict[str, int] = field(default_factory=dict)  # of each metric that a paper printed
    sd: float | None = None  # of a quoted score
    on_either_version: bool = False  # its paper does not say which version of the annotations
    recomputed: RecomputedCurve | None = None
    traced: TracedCurve | None = None

    @property
    def marks(self) -> str:
        return MARKS[self.kind] + (EITHER_VERSION_MARK if self.on_either_version else "")

    @property
    def from_third_party(self) -> bool:
        """Whether it was recomputed from a file of detections that is not its authors'."""
        return bool(self.recomputed and self.recomputed.origin)

    @property
    def signature(self) -> str:
        return self.recomputed.signature if self.recomputed else ""

    def known_decimals(self, key: str, wanted: int) -> int:
        """A score from a paper gets no digit that the paper did not print."""
        return min(wanted, self.decimals.get(key, wanted))

    def is_among(self, scores: Mapping[str, float], key: str) -> bool:
        """Whether one of the user's detectors has this name and this score."""
        percent = Decimal(f"{100 * self.metrics[key]:.{self.decimals.get(key, _EXACT_DECIMALS)}f}")
        namesakes = [score for name, score in scores.items() if self.name.is_called(name)]
        return any(agrees(score, percent) for score in namesakes)


class Comparable(NamedTuple):
    baselines: list[Baseline]
    notes: list[str]  # why some or all are missing


def find_baselines(
    result: Result,
    names: Sequence[str] = (),
    metric: str | None = None,
    with_curves: bool = False,
    first_choice: Sequence[Baseline] = (),
) -> Comparable:
    """Those that are named, or else a readable choice. Each is of the best kind that there is.

    A further subset is given the first one's choice, so that all show the same baselines.
    """
    lead = result.metric(metric)
    every, why_none = _comparable(result, lead)
    if not every:
        return Comparable([], why_none)
    missing = f"for {result.protocol}, {result.subset}"
    usable = _best_kinds(every, with_curves)
    if not names:
        same = [usable[one.name.key] for one in first_choice if one.name.key in usable]
        chosen = same or _readable_choice(list(usable.values()), lead, result)
        return Comparable(chosen, [] if chosen else [f"No baselines {missing} have a curve."])

    named: dict[str, Baseline] = {}
    notes = []
    for wanted in names:
        name = choose_name(wanted, (one.name for one in usable.values()))
        if name is not None:
            named[name.key] = usable[name.key]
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
    return Comparable(list(named.values()), notes)


def named_baseline(
    result: Result, wanted: str, metric: str, with_curve: bool
) -> tuple[Baseline | None, list[str]]:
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
    names |= {Name(one.detector) for one in recomputed()}
    names |= {Name(one.method, one.variant) for one in traced()}
    return {spelling for name in names for spelling in (name.key, plain(name.method))}


def _comparable(result: Result, lead: Metric) -> Comparable:
    missing = f"No baselines for {result.protocol}, {result.subset}"
    if result.slice:
        return Comparable([], [])
    changed = _changes_to_benchmark(result)
    if changed:
        reason = "they were scored under the protocol's own settings, and this run changes"
        return Comparable([], [f"{missing}: {reason} {listed(changed)}."])
    every = [one for one in _of_every_kind(result) if lead.key in one.metrics]
    return Comparable(every, [] if every else [f"{missing}: {_why_none(result, lead)}."])


def _best_kinds(baselines: Sequence[Baseline], with_curves: bool) -> dict[str, Baseline]:
    of_name: dict[str, Baseline] = {}
    for baseline in baselines:
        if baseline.kind != "copied" or not with_curves:
            of_name.setdefault(baseline.name.key, baseline)
    return of_name


def _is_published(wanted: str, result: Result) -> bool:
    """On another subset, so that a table of several subsets can leave a gap for it."""
    edition = edition_of(result)
    return any(one.edition == edition and one.name.is_called(wanted) for one in published())


def _readable_choice(baselines: list[Baseline], lead: Metric, result: Result) -> list[Baseline]:
    """One variant of each method: the classics, and then the best scores of the best kinds."""
    board = leaderboard_of(result)
    classics = board.classics if board else ()
    sign = 1 if lead.lower_is_better else -1
    kinds = list(dict.fromkeys(baseline.kind for baseline in baselines))

    def preference(baseline: Baseline) -> tuple[bool, int, float]:
        is_classic = baseline.name.method in classics
        return not is_classic, kinds.index(baseline.kind), sign * baseline.metrics[lead.key]

    of_method: dict[str, Baseline] = {}
    for variant in USUAL_VARIANTS:
        for baseline in baselines:
            if baseline.name.variant == variant:
                of_method.setdefault(plain(baseline.name.method), baseline)
    return sorted(of_method.values(), key=preference)[:MOST_UNASKED]


def _of_every_kind(result: Result) -> Iterator[Baseline]:
    """The best kind first."""
    yield from _recomputed(result)
    board = leaderboard_of(result)
    if board is not None:
        yield from _traced(result, board)
        yield from _copied(result, board)


def _recomputed(result: Result) -> Iterator[Baseline]:
    wanted = (result.protocol, result.subset, result.fingerprint)
    for one in recomputed():
        if (one.protocol, one.subset, one.fingerprint) == wanted:
            source = f"{one.detector} is by {one.authors}"
            yield Baseline(
                name=Name(one.detector),
                kind="recomputed",
                metrics=one.metrics,
                source=f"{source}; {one.origin}" if one.origin else source,
                recomputed=one,
            )


def _traced(result: Result, board: Leaderboard) -> Iterator[Baseline]:
    for one in traced():
        name = Name(one.method, one.variant)
        is_on_edition = (one.benchmark, one.split, one.annotations) == board.edition
        if is_on_edition and is_under(result.definition, result.subset, name, one.subset):
            key = result.metric(one.metric).key
            yield Baseline(
                name=name,
                kind="traced",
                metrics={key: one.legend_value / 100},
                source=_with_note(f"{name} is traced from {one.source}", one.note),
                decimals={key: one.decimals},
                on_either_version=board.version_unknown,
                traced=one,
            )


def _published_for(result: Result, edition: Edition | None) -> list[Published]:
    on_edition = [one for one in published() if one.edition == edition]
    return [one for one in on_edition if one.is_for(result.definition, result.subset)]


def _copied(result: Result, board: Leaderboard) -> Iterator[Baseline]:
    scores_of: dict[Name, list[Published]] = {}
    for one in _published_for(result, board.edition):
        if not one.is_doubtful:
            scores_of.setdefault(one.name, []).append(one)
    for name, scores in scores_of.items():
        of_key = {result.metric(one.metric).key: one for one in scores}
        sources = dict.fromkeys(_with_note(one.source, one.note) for one in scores)
        yield Baseline(
            name=name,
            kind="copied",
            metrics={key: float(one.percent / 100) for key, one in of_key.items()},
            source=f"{name} is copied from {' and '.join(sources)}",
            decimals={key: decimals_of(one.percent) for key, one in of_key.items()},
            on_either_version=board.version_unknown,
        )


def _with_note(source: str, note: str) -> str:
    return f"{source} ({note})" if note else source


def _changes_to_benchmark(result: Result) -> list[str]:
    harmless = set(DETECTOR_SETTINGS)
    if not any(fault.moves_baselines for fault in result.definition.faults):
        harmless.add("bug_for_bug")
    # Such as INRIA's lack of a border rule.
    implied = result.definition.adapt(result.truth, result.detections, result.rules)
    harmless.update(name for name, value in implied.items() if result.changes.get(name) == value)
    return sorted(result.changes.keys() - harmless)


def _why_none(result: Result, lead: Metric) -> str:
    if edition_of(result) is not None:
        return f"none is known with {lead.heading} on this subset"
    of_protocol = [one for one in recomputed() if one.protocol == result.protocol]
    if not of_protocol:
        protocols = [one.protocol for one in recomputed()]
        protocols += [name for board in LEADERBOARDS if board.images for name in board.protocols]
        names = listed(dict.fromkeys(protocols))
        return f"they exist only for the official annotations under {names}"
    of_subset = [one for one in of_protocol if one.subset == result.subset]
    sizes = ("{counted:,} in {images:,}".format(**one.counts) for one in of_subset)
    return (
        f"they were scored on other annotations ({listed(dict.fromkeys(sizes))}) than these, "
        f"which have {result.counts.counted:,} counted in {result.counts.images:,} images and "
        f"the fingerprint {result.fingerprint}"
    )
