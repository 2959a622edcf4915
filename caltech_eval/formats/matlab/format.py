"""The variables of a MAT-file, and the choice of the one to read."""

import warnings
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import Boxes, Detections, GroundTruth
from caltech_eval.errors import InputError, missing_extra
from caltech_eval.files.isolation import parse_apart
from caltech_eval.files.source import Source
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading, used_option
from caltech_eval.formats.matlab import tables
from caltech_eval.formats.matlab.objects import object_truth
from caltech_eval.messages import listed, option

_VARIABLES_NAMED = 30


class Candidates(NamedTuple):
    """The variables that hold one side: ground truth, or detections."""

    readable: dict[str, Boxes]
    refused: dict[str, str]  # each with the reason


class Workspace(NamedTuple):
    names: list[str]
    truths: Candidates
    detections: Candidates


def read_workspace(data: bytes) -> Workspace:
    import tempfile

    import matio

    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        copy = Path(scratch, "copy.mat")  # mat-io reads only from a path
        copy.write_bytes(data)
        return workspace_of(matio.load_from_mat(copy))


def workspace_of(variables: Mapping[str, Any]) -> Workspace:
    truths = _candidates(variables, _as_truth)
    return Workspace(list(variables), truths, _candidates(variables, _as_detections))


def _candidates(variables: Mapping[str, Any], read: Callable[[Any], Boxes | None]) -> Candidates:
    candidates = Candidates({}, {})
    for name, value in variables.items():
        try:
            boxes = read(value)
        except InputError as error:
            candidates.refused[name] = str(error)
            continue
        if boxes is not None:
            candidates.readable[name] = boxes
    return candidates


def _as_truth(value: Any) -> GroundTruth | None:
    columns = tables.columns_of(value)
    if tables.lists_label_definitions(columns):
        raise InputError(
            "it is a table of label definitions, which has no boxes. In the labeler, export the "
            "labels, and save that groundTruth object."
        )
    return tables.table_truth(columns) if columns else object_truth(value)


def _as_detections(value: Any) -> Detections | None:
    columns = tables.columns_of(value)
    return None if tables.lists_label_definitions(columns) else tables.table_detections(columns)


def choose_variable(workspace: Workspace, name: str | None, is_truth: bool, where: str) -> str:
    readable, refused = workspace.truths if is_truth else workspace.detections
    what = "ground truth" if is_truth else "detections"
    if name in readable:
        return name
    if name in refused:
        raise InputError(f"{where}, variable {name}: {refused[name]}")
    if name is not None:
        problem = f"does not hold {what}" if name in workspace.names else "is not there"
        others = f"These hold {what}: {listed(readable, _VARIABLES_NAMED)}"
        if not readable:
            others = f"No variable holds {what}: there are {listed(workspace.names)}"
        raise InputError(f"{where}: the variable {name} {problem}. {others}.")
    if not readable and refused:
        reasons = [f"{where}, variable {name}: {reason}" for name, reason in refused.items()]
        raise InputError("\n".join(reasons))
    if not readable:
        raise InputError(
            f"{where} holds no table or struct array of {what}; "
            f"its variables are {listed(workspace.names)}."
        )
    first, *further = readable.values()
    if further and not (is_truth and all(_are_equal(first, boxes) for boxes in further)):
        raise InputError(
            f"{where} holds these candidates for {what}: {listed(readable, _VARIABLES_NAMED)}. "
            f"Name one with {option('variable', of_truth=is_truth)}."
        )
    return next(iter(readable))


def _are_equal(one: Boxes, other: Boxes) -> bool:
    """A workspace often holds a groundTruth object, and its table too."""
    if one.classes != other.classes or len(one.images) != len(other.images):
        return False
    other_columns = other.columns()
    return all(np.array_equal(own, other_columns[name]) for name, own in one.columns().items())


def _read(source: Source, hints: Hints, is_truth: bool) -> list[Reading[Any]]:
    if find_spec("matio") is None:
        raise missing_extra("matlab", "Reading MATLAB tables")
    file = source.only(".mat")
    workspace = parse_apart(read_workspace, file, "a MAT-file")
    name = choose_variable(workspace, hints.variable, is_truth, file.where)
    readable, refused = workspace.truths if is_truth else workspace.detections
    facts = [f"variable {name}"]
    if refused and hints.variable is None:
        facts.append(f"cannot read {listed(refused)}")
    reading = Reading(
        boxes=readable[name],
        files=[file],
        images_by="row",
        facts=tuple(facts),
        decisions=(used_option("variable"),),
    )
    return [reading]


def _recognises(source: Source, hints: Hints) -> bool:
    return bool(source.having(".mat")) and not source.having(".xml")


MATLAB = Format(
    "matlab",
    protocol="matlab",
    truth=Reader(
        "a MATLAB table or label object",
        _recognises,
        lambda source, hints: _read(source, hints, is_truth=True),
    ),
    detections=Reader(
        "a MATLAB table or struct array",
        _recognises,
        lambda source, hints: _read(source, hints, is_truth=False),
    ),
)
