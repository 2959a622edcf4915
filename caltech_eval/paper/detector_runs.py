"""The runs of a paper's detectors. Of each, only what is printed is kept."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from caltech_eval.analysis.likely_causes import with_likely_causes
from caltech_eval.analysis.panels import Subject
from caltech_eval.analysis.plot_lines import RunCurves
from caltech_eval.analysis.runs import (
    DetectedImages,
    places_with_detections,
    refuse_parts_of_one_run,
)
from caltech_eval.analysis.summary import Summary, summarise
from caltech_eval.boxes import Decision, Detections
from caltech_eval.boxes.images import natural_key
from caltech_eval.errors import InputError
from caltech_eval.evaluation.damage import refuse_damage
from caltech_eval.evaluation.evaluate import evaluate_with, on_slice
from caltech_eval.loading.detections import load_detections
from caltech_eval.paper.keys import at
from caltech_eval.paper.score_columns import ScoreColumn
from caltech_eval.paper.truths import Truths, portable
from caltech_eval.progress import steps
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings
from caltech_eval.scoring.selection import Selection

_WILDCARD = re.compile(r"\*+|\?|\[[^\]]+\]")


class Need(NamedTuple):
    """A score that will be printed and, with a subject, its curves."""

    column: ScoreColumn
    subject: Subject | None = None


@dataclass(frozen=True)
class Run:
    path: str  # from the paper file's folder
    part: tuple[str, ...]  # what tells it from the others: the wildcards' text, or its number
    summaries: dict[str, Summary] = field(default_factory=dict)  # by column
    curves: dict[tuple[str, Subject], RunCurves] = field(default_factory=dict)

    def lacks(self, need: Need) -> bool:
        if need.subject is None:
            return str(need.column) not in self.summaries
        return (str(need.column), need.subject) not in self.curves


class Runs:
    """Those of one detector on one ground truth."""

    def __init__(self, detector: str, truth: str, truths: Truths) -> None:
        self.truths = truths
        self.truth = truth
        self.keys = ("detector", detector, truth)
        self.files = truths.paper.detectors[detector].files[truth]
        with at(*self.keys):
            matches = _matches(self.files.path, truths.folder)
        self.every = [Run(path, part) for path, part in matches.items()]
        self._decisions_said: list[Sequence[Decision]] = []

    def score(self, runs: Sequence[Run], needs: Sequence[Need]) -> None:
        """Each run's boxes are loaded for all that it lacks, and are then let go."""
        places: dict[str, DetectedImages] = {}
        with at(*self.keys):
            for run in steps(runs, "Run"):
                if lacking := list(filter(run.lacks, needs)):
                    detections = self.detections(run)
                    if len(runs) > 1:
                        places[run.path] = places_with_detections(detections)
                    self._keep(run, detections, lacking)
                    del detections
            if len(places) > 1:
                refuse_parts_of_one_run(places)

    def _keep(self, run: Run, detections: Detections, needs: Iterable[Need]) -> None:
        for column, subject in needs:
            if not run.lacks(Need(column, subject)):
                continue
            result = self.result(run, detections, column)
            run.summaries.setdefault(str(column), summarise(result, column.metric.key))
            if subject is not None:
                run.curves[str(column), subject] = subject.curves_of(result)

    def detections(self, run: Run) -> Detections:
        truth = self.truths.boxes(self.truth)
        keywords = self.truths.keywords(self.files.reading)
        boxes = load_detections(self.truths.whole_path(run.path), truth, **keywords)
        if boxes.decisions not in self._decisions_said:  # runs are mostly read alike
            self._decisions_said.append(boxes.decisions)
            self.truths.notes.say(*boxes.notes)
        boxes = Selection.of(self.files.settings.get("where")).only_run(boxes)
        if len(boxes.images) != len(truth.images):
            raise InputError(
                f"{run.path} has images without annotations, and a table needs the same images "
                f"for every row. List them all for `images` in [truth.{self.truth}]."
            )
        return boxes

    def settings(self, column: ScoreColumn) -> Settings:
        own = {name: value for name, value in self.files.settings.items() if name != "where"}
        of_truth = self.truths.paper.truths[self.truth].settings
        for name, value in own.items():
            if column.settings.get(name) not in (of_truth.get(name), value):
                raise InputError(f"Its {name} is not that of column.{column.scores_of}. Keep one.")
        return {**column.settings, **own}

    def result(self, run: Run, detections: Detections, column: ScoreColumn) -> Result:
        inputs = (self.truths.boxes(self.truth), detections)
        protocol = self.truths.protocol(self.truth)
        settings = self.settings(column)
        # Runs often have files of one name, so notes give the path.
        result = evaluate_with(*inputs, protocol, column.subset, settings, detector=run.path)
        if not run.summaries:
            if not self.files.as_is:
                refuse_damage(result)
            result = with_likely_causes(result, *inputs, settings)
        if column.slice.values:
            result = on_slice(result, *inputs, settings, column.slice)
        return replace(result, criteria=column.criteria)


def _matches(patterns: str | list[str], folder: str) -> dict[str, tuple[str, ...]]:
    """Each run's path, and its part."""
    found: dict[str, tuple[str, ...]] = {}
    for number, pattern in enumerate([patterns] if isinstance(patterns, str) else patterns):
        for path, wild in _expanded(os.path.normpath(portable(pattern)), folder).items():
            path = path.replace(os.sep, "/")  # results.json must be the same on every system
            if path in found:
                raise InputError(f"{path} is there twice, and would count as two runs.")
            found[path] = wild if isinstance(patterns, str) else (str(number), *wild)
    return found


def _expanded(pattern: str, folder: str) -> dict[str, tuple[str, ...]]:
    if not _WILDCARD.search(pattern) or os.path.exists(os.path.join(folder, pattern)):
        return {pattern: ()}
    paths = sorted(glob.glob(pattern, root_dir=folder or None), key=natural_key)
    if not paths:
        raise InputError(f"Nothing matches {pattern}. Paths begin at the paper file's folder.")
    form = re.compile("(.*)".join(map(re.escape, _WILDCARD.split(pattern))), re.IGNORECASE)
    return {path: _wild_parts(form, path) for path in paths}


def _wild_parts(form: re.Pattern[str], path: str) -> tuple[str, ...]:
    parts = form.fullmatch(path)
    return parts.groups() if parts else (path,)
