"""The scores of a whole job, with the intervals, diagnoses and baselines that go beside them."""

from collections.abc import Sequence
from typing import NamedTuple

from caltech_eval.analysis.bootstrap import RESAMPLES, interval
from caltech_eval.analysis.likely_causes import with_likely_causes
from caltech_eval.analysis.lines import Panel, panel, plotted_metric
from caltech_eval.analysis.summary import Summary, summarise, summarise_rival, with_classes_won
from caltech_eval.evaluation.job import Job
from caltech_eval.published.rivals import Rival, find_rivals
from caltech_eval.scoring.metrics import AVERAGE_PRECISION
from caltech_eval.scoring.protocol import Metric
from caltech_eval.scoring.result import Result

MOST_CLASSES_UNASKED = 40  # so many are listed one by one without being asked for

Baselines = Sequence[str] | None  # None for none, and no names for the usual choice


class Extras(NamedTuple):
    """What is wanted besides the scores."""

    baselines: Baselines = None
    per_class: bool = False
    best_f1: bool = False  # for each class, wherever the protocol has an AP
    score: float | None = None  # give precision, recall and F1 at this threshold
    with_interval: bool = False
    resamples: int = RESAMPLES
    seed: int = 0


class Scoreboard(NamedTuple):
    own: list[Summary]
    baselines: list[Summary]
    metrics: list[Metric]  # those to show, the leading one first
    shows_classes: bool

    @property
    def summaries(self) -> list[Summary]:
        return self.own + self.baselines

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for summary in self.own for note in summary.notes))


def scoreboard(job: Job, names: Sequence[str], extras: Extras) -> Scoreboard:
    own = []
    baselines: dict[str, list[Summary]] = {}
    shows_classes = extras.per_class or extras.score is not None
    for detections, result in job.scored(names):
        metrics = result.shown_metrics(job.metric)
        if result.subset == job.subsets[0]:
            result = with_likely_causes(result, job.truth, detections, job.settings)
        has_few_classes = 1 < len(result.truth.classes) <= MOST_CLASSES_UNASKED
        shows_classes |= has_few_classes and len(job.paths) == 1
        has_ap = AVERAGE_PRECISION.key in result.metrics
        summary = summarise(result, shows_classes or (extras.best_f1 and has_ap), extras.score)
        if extras.with_interval:
            found = interval(result, job.metric, extras.resamples, extras.seed)
            summary = summary.with_interval(metrics[0].key, found)
        own.append(summary)
        if result.subset not in baselines:
            rivals = _rivals(job, result, extras.baselines, job.metric, with_curves=False)
            baselines[result.subset] = [summarise_rival(rival, result) for rival in rivals]
        del result  # so that two results' boxes are never in memory together
    if job.protocol.ranks_by_classes_won and len(own) > 1:
        own = with_classes_won(own)
    others = [one for of_subset in baselines.values() for one in of_subset]
    return Scoreboard(own, others, metrics, shows_classes)


def panels(
    job: Job, results: Sequence[Result], precision_recall: bool, baselines: Baselines
) -> list[Panel]:
    """One for each subset."""
    made = []
    for subset in job.subsets:
        own = [result for result in results if result.subset == subset]
        metric = plotted_metric(own[0], precision_recall, job.metric)
        rivals = _rivals(job, own[0], baselines, metric.key, with_curves=True)
        made.append(panel(own, precision_recall, job.metric, rivals))
    return made


def _rivals(
    job: Job, result: Result, names: Baselines, metric: str | None, with_curves: bool
) -> list[Rival]:
    if names is None:
        return []
    rivals, why_none = find_rivals(result, names, metric, with_curves)
    job.say(*why_none)
    return rivals
