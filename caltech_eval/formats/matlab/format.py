"""The variables of a MAT-file, and the choice of the one to read."""

import warnings
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import Boxes
from caltech_eval.boxes.decisions import used_option
from caltech_eval.errors import InputError, missing_extra
from caltech_eval.files.isolation import parse_apart
from caltech_eval.files.source import Source
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.messages import listed, option

_VARIABLES_NAMED = 30


class Workspace(NamedTuple):
    """A file's variables, as candidates for one side: ground truth, or detections."""

    names: list[str]
    readable: dict[str, Boxes]
    refused: dict[str, str]  # each with the reason


def read_workspace(data: bytes, is_truth: bool) -> Workspace:
    import tempfile

    import matio

    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        copy = Path(scratch, "copy.mat")  # mat-io reads only from a path
        copy.write_bytes(data)
        return workspace_of(matio.load_from_mat(copy), is_truth)


def workspace_of(variables: Mapping[str, Any], is_truth: bool) -> Workspace:
    workspace = Workspace(list(variables), {}, {})
    for name, value in variables.items():
        try:
            boxes = _boxes_of(value, is_truth)
        except InputError as error:
            workspace.refused[name] = str(error)
            continue
        if boxes is not None:
            workspace.readable[name] = boxes
    return workspace


def _boxes_of(value: Any, is_truth: bool) -> Boxes | None:
    from caltech_eval.formats.matlab import (  # only a run on such a file needs them
        labeler_objects,
        matlab_tables,
    )

    columns = matlab_tables.columns_of(value)
    are_definitions = matlab_tables.lists_label_definitions(columns)
    if not is_truth:
        return None if are_definitions else matlab_tables.table_detections(columns)
    if are_definitions:
        raise InputError(
            "it is a table of label definitions, which has no boxes. In the labeler, export the "
            "labels, and save that groundTruth object."
        )
    return matlab_tables.table_truth(columns) if columns else labeler_objects.object_truth(value)


def choose_variable(workspace: Workspace, name: str | None, is_truth: bool, where: str) -> str:
    _, readable, refused = workspace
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
    workspace = parse_apart(read_workspace, file, "a MAT-file", is_truth)
    name = choose_variable(workspace, hints.variable, is_truth, file.where)
    facts = [f"variable {name}"]
    if workspace.refused and hints.variable is None:
        facts.append(f"cannot read {listed(workspace.refused)}")
    reading = Reading(
        boxes=workspace.readable[name],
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
    truth=Reader("a MATLAB table or label object", _recognises, partial(_read, is_truth=True)),
    detections=Reader(
        "a MATLAB table or struct array", _recognises, partial(_read, is_truth=False)
    ),
)
