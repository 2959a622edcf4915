"""What a report leads with: one detector's score, or the paired differences of several."""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

from caltech_eval.analysis.bootstrap import Interval, compare, compare_each, interval
from caltech_eval.analysis.runs import badness
from caltech_eval.errors import InputError
from caltech_eval.output.table_cells import Cell, Percent
from caltech_eval.output.tables import PrintedTable
from caltech_eval.output.verdicts import (
    SLICES_BY_CHANCE,
    comparison_verdict,
    difference_cell,
    difference_text,
)
from caltech_eval.scoring.result import Result

DetectorPair = tuple[str, str]  # two detectors; the difference is the first minus the second
_PAIRED = "The detectors are paired: each resample scores both on the same images."
_BEST_BY_CHANCE = "The best of many owes some of its lead to chance; p does not allow for that."


class Bootstrap(NamedTuple):
    resamples: int
    seed: int


class Answer(NamedTuple):
    title: str  # the subset
    verdict: str
    numbers: Sequence[str] = ()
    table: PrintedTable | None = None
    notes: Sequence[str] = ()
    pairs: Sequence[DetectorPair] = ()  # those that were compared
    interval: Interval | None = None  # of a lone detector's score


def answer(results: Sequence[Result], metric: str | None, bootstrap: Bootstrap) -> Answer:
    """For the detectors on one subset."""
    if len(results) == 1:
        return _of_one(results[0], metric, bootstrap)
    try:
        if len(results) == 2:
            return _of_two(results[0], results[1], metric, bootstrap)
        return _against_best(results, metric, bootstrap)
    except InputError as not_comparable:
        # Each score then stands by itself.
        alone = [_of_one(result, metric, bootstrap) for result in results]
        scores = [f"{one.title}: {one.verdict}" for one in alone]
        return Answer(results[0].title, str(not_comparable), scores, notes=alone[0].notes)


def _of_one(result: Result, metric: str | None, bootstrap: Bootstrap) -> Answer:
    bounds = interval(result, metric, *bootstrap)
    score = Percent(bounds.value, interval=bounds.interval)
    verdict = f"{result.detector} has {result.metric(metric).heading} {score}."
    notes = [f"{_direction(result, metric)} {bounds.resampling}"]
    return Answer(result.title, verdict, notes=notes, interval=bounds)


def _of_two(first: Result, second: Result, metric: str | None, bootstrap: Bootstrap) -> Answer:
    comparison = compare(first, second, metric, *bootstrap)
    scores = ", and ".join(
        f"{one.detector} has {Percent(one.value(metric))}" for one in (first, second)
    )
    return Answer(
        first.title,
        comparison_verdict(comparison, first, second),
        [difference_text(comparison, first, second)],
        notes=[f"{scores}. {_direction(first, metric)}", f"{_PAIRED} {comparison.resampling}"],
        pairs=[(first.detector, second.detector)],
    )


def _against_best(results: Sequence[Result], metric: str | None, bootstrap: Bootstrap) -> Answer:
    lead = results[0].metric(metric)
    best, *others = sorted(results, key=lambda one: badness(one.value(lead), lead.lower_is_better))
    comparisons = compare_each(others, best, metric, *bootstrap)
    rows: list[list[Cell]] = [
        [
            other.detector,
            Percent(other.value(lead)),
            difference_cell(comparison),
            float(f"{comparison.p_value:.2g}"),
            comparison_verdict(comparison, other, best),
        ]
        for other, comparison in zip(others, comparisons, strict=True)
    ]
    columns = ["Detector", lead.heading, "Difference", "p", "Verdict"]
    verdict = f"Of these, {best.detector} has the best {lead.heading}: {Percent(best.value(lead))}."
    beaten = sum(comparison.better == "second" for comparison in comparisons)
    return Answer(
        best.title,
        "The scores are undefined." if isnan(best.value(lead)) else verdict,
        [f"It beats {beaten} of the {len(others)} below, beyond the noise of the test set."],
        PrintedTable(columns, rows, f"Each detector minus {best.detector}, in points"),
        [f"{_direction(best, metric)} {_BEST_BY_CHANCE}", f"{_PAIRED} {comparisons[0].resampling}"],
        pairs=[(other.detector, best.detector) for other in others],
    )


def _direction(result: Result, metric: str | None) -> str:
    better = "lower" if result.metric(metric).lower_is_better else "higher"
    return f"Scores are in %, and {better} is better."


def slice_differences(
    slices: Sequence[Result],
    pairs: Sequence[DetectorPair],
    metric: str | None,
    bootstrap: Bootstrap,
) -> list[PrintedTable]:
    """A table of the same pairs in each slice of one subset, if there are any."""
    of_part: dict[str, dict[str, Result]] = {}
    for result in slices:
        of_part.setdefault(result.part, {})[result.detector] = result
    rows: list[list[Cell]] = []
    for own in of_part.values():
        if pairs and all(name in own for pair in pairs for name in pair):
            _, second = pairs[0]  # the same in every pair
            firsts = [own[first] for first, _ in pairs]
            comparisons = compare_each(firsts, own[second], metric, *bootstrap)
            some = next(iter(own.values()))
            rows.append([*some.slice.values(), *map(difference_cell, comparisons)])
    if not rows:
        return []
    first = slices[0]
    columns = [*first.slice, *(f"{a} minus {b}" for a, b in pairs)]
    title = f"{first.subset}: paired differences of {first.metric(metric).heading} in each slice"
    return [PrintedTable(columns, rows, title, [SLICES_BY_CHANCE])]
