"""The ground truths that a paper file names. Each is loaded once, when it is needed."""

import os

import numpy as np

from caltech_eval.benchmarks.registry import find_protocol
from caltech_eval.boxes import ClassList, Detections, GroundTruth
from caltech_eval.boxes.columns import Remembering
from caltech_eval.errors import InputError
from caltech_eval.evaluation.evaluate import evaluate_with, on_slice, protocol_for
from caltech_eval.evaluation.slices import Slice
from caltech_eval.loading.options import DECLARATIONS
from caltech_eval.loading.truth import load_ground_truth
from caltech_eval.paper.build_notes import Notes
from caltech_eval.paper.contents import PaperFile, Toml
from caltech_eval.paper.keys import at
from caltech_eval.paper.paper_file import lacks_path
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.result import Result
from caltech_eval.scoring.rules import Settings
from caltech_eval.scoring.selection import Selection


class Truths(Remembering):
    def __init__(self, paper: PaperFile, folder: str, notes: Notes) -> None:
        self.paper = paper
        self.folder = folder  # of the paper file
        self.notes = notes

    def has_boxes(self, name: str) -> bool:
        return self.paper.truths[name].path is not None

    def has_subsets(self, name: str) -> bool:
        protocol = self.protocol(name)
        return protocol is None or protocol.has_subsets

    def title(self, name: str) -> str:
        return self.paper.truths[name].title

    def boxes(self, name: str) -> GroundTruth:
        entry = self.paper.truths[name]
        if entry.path is None:
            raise lacks_path("truth", name, why="Without it there are no curves and no boxes.")
        with at("truth", name):
            return self.remember(Truths._load, self.whole_path(entry.path), entry.reading)

    def _load(self, path: str, reading: Toml) -> GroundTruth:
        truth = load_ground_truth(path, **self.keywords(reading))
        self.notes.say(*truth.notes)
        return truth

    def protocol(self, name: str) -> Protocol | None:
        """None only if there is neither a path nor a protocol."""
        entry = self.paper.truths[name]
        with at("truth", name, "protocol"):
            if entry.path is None:
                return find_protocol(entry.protocol) if entry.protocol else None
            protocol = protocol_for(entry.protocol, self.boxes(name))
        with at("truth", name):
            refuse_idle_settings(protocol, entry.settings)
        return protocol

    def blank_result(self, name: str, subset: str, settings: Settings, part: Slice) -> Result:
        """Of a detector that finds nothing. It says which published scores are comparable."""
        return self.remember(Truths._score_nothing, name, subset, settings, part)

    def _score_nothing(self, name: str, subset: str, settings: Settings, part: Slice) -> Result:
        truth = self.boxes(name)
        no_rows = np.zeros(0, dtype=np.int64)
        nothing = Detections(
            images=truth.images,
            class_list=ClassList.named([]),
            image=no_rows,
            label=no_rows,
            box=np.zeros((0, 4)),
            score=np.zeros(0),
        )
        whole = evaluate_with(truth, nothing, self.protocol(name), subset, settings)
        return on_slice(whole, truth, nothing, settings, part) if part.values else whole

    def whole_path(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.folder, portable(path)))

    def keywords(self, reading: Toml) -> Toml:
        """For a loader. Paths begin at the paper file's folder."""
        keywords = dict(reading)
        for name, value in reading.items():
            if DECLARATIONS[name].is_path and isinstance(value, str):
                keywords[name] = os.path.join(self.folder, portable(value))
        return keywords


def refuse_idle_settings(protocol: Protocol, settings: Settings) -> None:
    _, of_rules = Selection.split_from(settings)
    protocol.refuse_idle(of_rules, protocol.rules.changed(of_rules))


def portable(path: str) -> str:
    """An author on Windows may have a reviewer on Linux."""
    if not path.isprintable():
        raise InputError(f"In {path!r}, TOML has read a backslash as an escape. Write / instead.")
    return os.path.expanduser(path.replace("\\", "/"))
