"""The scores of a whole job, with the intervals, diagnoses and baselines that go beside them."""

import os
from collections.abc import Sequence
from math import inf
from typing import Literal, NamedTuple

from caltech_eval.analysis.likely_causes import with_likely_causes
from caltech_eval.analysis.requirements import Gate, Requirement
from caltech_eval.analysis.runs import (
    RunSummary,
    badness,
    in_order_of_numbers,
    places_with_detections,
    refuse_parts_of_one_run,
    summarise_runs,
)
from caltech_eval.analysis.summary import Summary, summarise, summarise_baseline, with_classes_won
from caltech_eval.boxes.images import natural_key
from caltech_eval.errors import InputError
from caltech_eval.evaluation.job import Job
from caltech_eval.messages import option
from caltech_eval.scoring.metrics import AVERAGE_PRECISION
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import Result

MOST_CLASSES_UNASKED = 40  # so many are listed one by one without being asked for

RowOrder = Literal["given", "name", "score"]


class Extras(NamedTuple):
    """What is wanted besides the scores."""

    baselines: Sequence[str] | None = None  # None for none, and no names for the usual choice
    per_class: bool = False
    best_f1_beside_ap: bool = False
    requirements: Sequence[Requirement] = ()
    with_interval: bool = False
    resamples: int = 0  # of the interval
    seed: int = 0
    of_runs: bool = False  # give the best, the mean and the standard deviation


class Scoreboard(NamedTuple):
    own: list[Summary]
    baselines: list[Summary]
    metrics: list[Metric]  # those to show, the leading one first
    shows_classes: bool
    runs: list[RunSummary]
    gate: Gate

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for summary in self.own for note in summary.notes))

    def summaries(self, order: RowOrder | None) -> list[Summary]:
        every = self.own + self.baselines
        if order == "name":
            return sorted(every, key=lambda one: natural_key(one.detector.casefold()))
        if order == "score":
            return best_first(every, self.metrics[0])
        if order == "given":
            return every
        names = in_order_of_numbers(list(dict.fromkeys(one.detector for one in self.own)))
        place = {name: number for number, name in enumerate(names)}
        return sorted(self.own, key=lambda one: place[one.detector]) + self.baselines


def best_first(summaries: Sequence[Summary], metric: Metric) -> list[Summary]:
    """By each detector's score on the first subset."""
    of_row = {
        one.row: badness(one.metrics[metric.key], metric.lower_is_better)
        for one in summaries
        if one.part == summaries[0].part
    }
    return sorted(summaries, key=lambda one: of_row.get(one.row, inf))


def _baselines(
    result: Result, names: Sequence[str], job: Job, of_first_subset: Sequence[Summary]
) -> list[Summary]:
    from caltech_eval.published.baselines import find_baselines  # few runs need it

    first_choice = [one.baseline for one in of_first_subset if one.baseline]
    comparable, why_none = find_baselines(result, names, job.metric, first_choice=first_choice)
    job.say(*why_none)
    return [summarise_baseline(one, result) for one in comparable]


def scoreboard(job: Job, names: Sequence[str], extras: Extras) -> Scoreboard:
    if extras.of_runs and not 1 < len(job.paths) == len(set(map(os.path.realpath, job.paths))):
        raise InputError(f"{option('summary')} needs two runs or more, and each of them once.")
    own = []
    published: dict[str, list[Summary]] = {}
    verdicts = []
    places = {}
    shows_classes = extras.per_class or any(one.kind == "score" for one in job.criteria)
    for detections, result in job.scored(names):
        metrics = result.shown_metrics(job.metric)
        if result.part == job.subsets[0]:
            result = with_likely_causes(result, job.truth, detections, job.settings)
            if extras.of_runs:
                places[result.detector] = places_with_detections(detections)
        has_few_classes = 1 < len(result.truth.classes) <= MOST_CLASSES_UNASKED
        shows_classes |= has_few_classes and len(job.paths) == 1
        has_ap = AVERAGE_PRECISION.key in result.metrics
        with_best_f1 = shows_classes or bool(job.criteria) or (extras.best_f1_beside_ap and has_ap)
        summary = summarise(result, job.metric, with_best_f1)
        for requirement in extras.requirements:
            verdicts += requirement.verdicts(result)
        if extras.with_interval:
            from caltech_eval.analysis.bootstrap import interval  # few runs need it

            bounds = interval(result, job.metric, extras.resamples, extras.seed)
            summary = summary.with_interval(metrics[0].key, bounds)
        own.append(summary)
        if extras.baselines is not None and result.subset not in published:
            of_first_subset = next(filter(None, published.values()), [])
            published[result.subset] = _baselines(result, extras.baselines, job, of_first_subset)
        del result  # so that two results' boxes are never in memory together
    if extras.of_runs:
        refuse_parts_of_one_run(places)
    if job.protocol.ranks_by_classes_won and len(job.paths) > 1:
        own = with_classes_won(own)

    key = metrics[0].key
    baselines = []
    for subset, summaries in published.items():
        scores = {one.detector: one.metrics[key] for one in own if one.part == subset}
        baselines += [
            one for one in summaries if one.baseline and not one.baseline.is_among(scores, key)
        ]
    runs = summarise_runs(own, metrics[0]) if extras.of_runs else []
    return Scoreboard(own, baselines, metrics, shows_classes, runs, Gate(verdicts))
