"""The ground truths and the runs that a paper file names. Each is loaded once, when needed."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.analysis.likely_causes import with_likely_causes
from caltech_eval.analysis.runs import places_with_detections, refuse_parts_of_one_run
from caltech_eval.analysis.summary import Summary, summarise
from caltech_eval.boxes import ClassList, Detections, GroundTruth
from caltech_eval.boxes.columns import Remembering
from caltech_eval.boxes.images import natural_key
from caltech_eval.errors import InputError
from caltech_eval.evaluation.damage import refuse_damage
from caltech_eval.evaluation.evaluate import evaluate_with, on_slice, protocol_for, subset_for
from caltech_eval.evaluation.slices import Slice, slices_of
from caltech_eval.loading.detections import load_detections
from caltech_eval.loading.options import DECLARATIONS
from caltech_eval.loading.truth import load_ground_truth
from caltech_eval.messages import choose
from caltech_eval.paper.file import PaperFile, Toml
from caltech_eval.paper.keys import at
from caltech_eval.scoring.protocol import Metric, Protocol
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings
from caltech_eval.scoring.selection import Selection

_WILDCARD = re.compile(r"\*+|\?|\[[^\]]+\]")


class Column(NamedTuple):
    truth: str
    subset: str
    metric: Metric
    slice: Slice = Slice()

    def __str__(self) -> str:
        part = f"{self.subset}[{self.slice}]" if self.slice.values else self.subset
        return f"{self.truth}:{part}:{self.metric.heading}"


@dataclass(frozen=True)
class Run:
    path: str  # from the paper file's folder
    part: tuple[str, ...]  # what tells it from the others: the wildcards' text, or its number
    truth: GroundTruth
    detections: Detections
    protocol: Protocol
    settings: Settings
    as_is: bool
    _summaries: dict[tuple[str, Slice], Summary] = field(default_factory=dict)

    def result(self, column: Column) -> Result:
        """It holds every box's outcome, so it is not kept."""
        inputs = (self.truth, self.detections)
        # Runs often have files of one name, so notes give the path.
        result = evaluate_with(
            *inputs, self.protocol, column.subset, self.settings, detector=self.path
        )
        if not self._summaries:
            if not self.as_is:
                refuse_damage(result)
            result = with_likely_causes(result, *inputs, self.settings)
        if column.slice.values:
            result = on_slice(result, *inputs, self.settings, column.slice)
        self._summaries.setdefault((column.subset, column.slice), summarise(result))
        return result

    def summary(self, column: Column) -> Summary:
        if (column.subset, column.slice) not in self._summaries:
            self.result(column)
        return self._summaries[column.subset, column.slice]


class PaperInputs(Remembering):
    def __init__(self, paper: PaperFile, folder: str, say: Callable[..., None]) -> None:
        self.paper = paper
        self.folder = folder
        self.say = say

    def truth(self, name: str) -> GroundTruth:
        entry = self.paper.truths[name]
        with at("truth", name):
            return self._load(load_ground_truth, _portable(entry.path), entry.reading)

    def protocol(self, truth: str) -> Protocol:
        entry = self.paper.truths[truth]
        with at("truth", truth, "protocol"):
            protocol = protocol_for(entry.protocol, self.truth(truth))
        with at("truth", truth):
            _, settings = Selection.split_from(entry.settings)
            protocol.refuse_idle(settings, protocol.rules.changed(settings))
        return protocol

    def column(self, text: str) -> Column:
        """TRUTH:SUBSET or TRUTH:SUBSET:METRIC."""
        parts = [part.strip() for part in text.split(":")]
        if len(parts) > 3:
            raise InputError(f"{text!r} is not TRUTH:SUBSET or TRUTH:SUBSET:METRIC.")
        truth, subset, metric = [*parts, "", ""][:3]
        truth = choose(truth, self.paper.truths, "[truth]")
        protocol = self.protocol(truth)
        subset = subset_for(subset, protocol, self.truth(truth))
        return Column(truth, subset, protocol.metric(metric))

    def with_slices(self, texts: Sequence[str]) -> list[Column]:
        """Each column, and after it the slices that its ground truth's `by` asks for."""
        typed: dict[str, list[str]] = {}
        for text in texts:
            subset = [*text.split(":"), ""][1].strip()
            typed.setdefault(self.column(text).truth, []).append(subset)
        for truth, subsets in typed.items():
            self.protocol(truth).refuse_mixed_names(subsets)
        columns = []
        for column in map(self.column, texts):
            columns.append(column)
            if by := self.paper.truths[column.truth].by:
                with at("truth", column.truth, "by"):
                    slices = slices_of(self.blank_result(column), by)
                columns += [column._replace(slice=one) for one in slices]
        return columns

    def runs(self, detector: str, truth: str) -> list[Run]:
        return self.remember(PaperInputs._load_runs, detector, truth)

    def _load_runs(self, detector: str, truth: str) -> list[Run]:
        files = self.paper.detectors[detector].files.get(truth)
        if files is None:
            return []
        settings = dict(files.settings)
        of_one_run = Selection.of(settings.pop("where", None))
        settings = self.paper.truths[truth].settings | settings
        annotations = self.truth(truth)
        runs = []
        with at("detector", detector, truth):
            for path, part in self._matches(files.path).items():
                boxes = self._load(load_detections, path, files.reading, annotations)
                boxes = of_one_run.only_run(boxes)
                if len(boxes.images) != len(annotations.images):
                    raise InputError(
                        f"{path} has images without annotations, and a table needs the same images "
                        f"for every row. List them all for `images` in [truth.{truth}]."
                    )
                protocol = self.protocol(truth)
                runs.append(Run(path, part, annotations, boxes, protocol, settings, files.as_is))
            if len(runs) > 1:
                places = {run.path: places_with_detections(run.detections) for run in runs}
                refuse_parts_of_one_run(places)
        return runs

    def blank_result(self, column: Column) -> Result:
        """Of a detector that finds nothing. It says which published scores are comparable."""
        return self.remember(PaperInputs._score_nothing, column.truth, column.subset, column.slice)

    def _score_nothing(self, truth_name: str, subset: str, part: Slice) -> Result:
        truth = self.truth(truth_name)
        no_rows = np.zeros(0, dtype=np.int64)
        nothing = Detections(
            images=truth.images,
            class_list=ClassList.named([]),
            image=no_rows,
            label=no_rows,
            box=np.zeros((0, 4)),
            score=np.zeros(0),
        )
        protocol = self.protocol(truth_name)
        settings = self.paper.truths[truth_name].settings
        with at("truth", truth_name):
            whole = evaluate_with(truth, nothing, protocol, subset, settings)
            return on_slice(whole, truth, nothing, settings, part) if part.values else whole

    def _load(self, loader: Callable[..., Any], path: str, reading: Toml, *truth: Any) -> Any:
        keywords = dict(reading)
        for name, value in reading.items():
            if DECLARATIONS[name].is_path and isinstance(value, str):
                keywords[name] = os.path.join(self.folder, _portable(value))
        path = os.path.normpath(os.path.join(self.folder, path))
        return self.remember(PaperInputs._read, loader, path, *truth, **keywords)

    def _read(self, loader: Callable[..., Any], path: str, *truth: Any, **keywords: Any) -> Any:
        boxes = loader(path, *truth, **keywords)
        self.say(*boxes.notes)
        return boxes

    def _matches(self, patterns: str | list[str]) -> dict[str, tuple[str, ...]]:
        """Each run's path, and its part."""
        found: dict[str, tuple[str, ...]] = {}
        for number, pattern in enumerate([patterns] if isinstance(patterns, str) else patterns):
            for path, wild in self._expanded(os.path.normpath(_portable(pattern))).items():
                if path in found:
                    raise InputError(f"{path} is there twice, and would count as two runs.")
                found[path] = wild if isinstance(patterns, str) else (str(number), *wild)
        return found

    def _expanded(self, pattern: str) -> dict[str, tuple[str, ...]]:
        if not _WILDCARD.search(pattern) or os.path.exists(os.path.join(self.folder, pattern)):
            return {pattern: ()}
        paths = sorted(glob.glob(pattern, root_dir=self.folder or None), key=natural_key)
        if not paths:
            raise InputError(f"Nothing matches {pattern}. Paths begin at the paper file's folder.")
        form = re.compile("(.*)".join(map(re.escape, _WILDCARD.split(pattern))), re.IGNORECASE)
        return {path: _wild_parts(form, path) for path in paths}


def _wild_parts(form: re.Pattern[str], path: str) -> tuple[str, ...]:
    parts = form.fullmatch(path)
    return parts.groups() if parts else (path,)


def _portable(path: str) -> str:
    """An author on Windows may have a reviewer on Linux."""
    if not path.isprintable():
        raise InputError(f"In {path!r}, TOML has read a backslash as an escape. Write / instead.")
    return os.path.expanduser(path.replace("\\", "/"))
