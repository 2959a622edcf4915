"""The kit's caches, with an entry for each image and a row for each box.

gt-*.mat has the people of one subset, dt-*.mat has a detector's boxes, and ev-*.mat has both after
matching. Kit 3.0.0 wrote structs in place of cells, and had not yet reshaped the boxes in them.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import (
    ClassList,
    Detections,
    Floats,
    Frames,
    GroundTruth,
    Images,
    Ints,
    owners,
)
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.errors import InputError, parsing
from caltech_eval.files import mat_elements
from caltech_eval.files.file import File
from caltech_eval.files.isolation import parse_apart
from caltech_eval.files.source import Source
from caltech_eval.formats.caltech.evaluations import (
    RECORD,
    Evaluation,
    evaluation_of,
    hdf5_cells,
    read_evaluation,
    stack_cells,
)
from caltech_eval.formats.common.format import Format, Hints, ImageKey, Reader, Reading
from caltech_eval.messages import listed

_ROW_LENGTH = 5  # x, y, w, h, and then the ignore flag or the score
_IGNORED = -1  # in an ev file, which has the outcome in place of the flag and after the score
_USUAL_SUBSET = "reasonable"


class _Cache(NamedTuple):
    image_count: int
    image: Ints
    rows: Floats
    is_reshaped: bool = True
    subset: str = ""  # an ev file states it
    frames: Frames | None = None  # if it has only the images with boxes


def _read_cache(file: File, variable: str) -> _Cache:
    what = f"a {variable} file of the Caltech kit"
    with parsing(file.where, what):
        if mat_elements.is_hdf5(file.head()):
            if file.stem.lower().startswith("ev-"):
                return _of_evaluation(read_evaluation(file), variable, file)
            cells = parse_apart(hdf5_cells, file, what, variable)
            return _Cache(len(cells), *stack_cells(cells, _ROW_LENGTH))
        variables = mat_elements.variables(file.read())
        if variable not in variables and RECORD in variables:
            return _of_evaluation(evaluation_of(variables), variable, file)
        matrix = variables[variable]
        if matrix.is_struct:
            cells = [matrix.at(fields["bb"]).numbers() for fields in matrix.records()]
        else:
            cells = matrix.numbers_of_cells()
        return _Cache(len(cells), *stack_cells(cells, _ROW_LENGTH), not matrix.is_struct)


def _of_evaluation(matched: Evaluation, variable: str, file: File) -> _Cache:
    if variable == "dt":
        image, rows = matched.detections
    elif matched.frames is None:
        image, rows = matched.truth
        rows[:, -1] = rows[:, -1] == _IGNORED
    else:
        raise InputError(
            f"{file.where} is an ev file of kit 3.0.0, which has neither the ignored boxes nor the "
            "list of images. Give the gt file beside it as the ground truth."
        )
    return _Cache(
        matched.image_count, image, rows, subset=matched.experiment, frames=matched.frames
    )


def _only_cache(source: Source, variable: str) -> _Cache:
    return _read_cache(source.only(".mat"), variable)


def _named_caches(source: Source, kind: str) -> list[File]:
    return [file for file in source.having(".mat") if file.stem.lower().startswith(f"{kind}-")]


def _is_cache(source: Source, variable: str) -> bool:
    files = source.having(".mat")
    if variable == "gt" and _named_caches(source, "gt"):
        return True
    if len(files) > 1 and len(files) == len(source.files):
        source.only(".mat")
    if len(files) != 1:
        return False
    if _named_caches(source, variable) or _named_caches(source, "ev"):
        return True
    try:
        source.remember(_only_cache, variable)
    except InputError:  # another kind of MAT-file
        return False
    return True


def _subset_of(file: File) -> str:
    subset = re.search(r"gt-(?:test-|train-)?(.+)", file.stem, re.IGNORECASE)
    if not subset:
        raise InputError(
            f"{file.where} is filtered for a subset that only its name can tell. "
            "Name it like gt-Reasonable.mat."
        )
    return subset[1]


def _truth_caches(files: Sequence[File]) -> dict[str, _Cache]:
    """By subset, with Reasonable first."""
    caches: dict[str, _Cache] = {}
    for file in sorted(files, key=lambda file: not file.stem.lower().endswith(_USUAL_SUBSET)):
        cache = _read_cache(file, "gt")
        subset = cache.subset or _subset_of(file)
        first = next(iter(caches.values()), cache)
        is_alike = (cache.image_count, cache.is_reshaped) == (first.image_count, first.is_reshaped)
        if subset in caches or not is_alike:
            raise InputError(
                f"{file.where} is not of the same data set as the other gt files, or repeats a "
                "subset. Name one file, or the folder of one data set."
            )
        caches[subset] = cache
    return caches


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    files = _named_caches(source, "gt") or [source.only(".mat")]
    caches = _truth_caches(files)
    subsets = tuple(caches)
    first = caches[subsets[0]]
    images_of_subset = [cache.image for cache in caches.values()]
    rows = np.vstack([cache.rows for cache in caches.values()])
    truth = GroundTruth(
        images=Images.named([str(number + 1) for number in range(first.image_count)]),
        class_list=ClassList.named(["person"]),
        image=np.concatenate(images_of_subset),
        label=np.zeros(len(rows), dtype=np.int64),
        box=rows[:, :4],
        ignore=rows[:, 4] > 0,
        filtered_for=subsets[0],
        needs_reshaping=not first.is_reshaped,
    )
    if len(subsets) > 1:
        truth = replace(truth, list_membership=1 << owners(images_of_subset), subset_lists=subsets)
    facts = (f"already filtered for {listed(subsets, len(subsets))}",)
    return [Reading(boxes=truth, files=files, images_by="row", facts=facts)]


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    cache = source.remember(_only_cache, "dt")
    found = Detections(
        images=Images.numbered(np.arange(cache.image_count), cache.frames),
        class_list=ClassList.named([NO_CLASS]),
        image=cache.image,
        label=np.zeros_like(cache.image),
        box=cache.rows[:, :4],
        score=cache.rows[:, 4],
        reshaped=cache.is_reshaped,
        filtered_for=cache.subset,
    )
    facts = ("already reshaped",) if cache.is_reshaped else ()
    images_by: ImageKey = "row" if cache.frames is None else "frame"
    return [Reading(boxes=found, files=[source.only(".mat")], images_by=images_by, facts=facts)]


GT_CACHE = Format(
    "gt-mat",
    truth=Reader("a gt-*.mat of the Caltech kit", lambda s, _: _is_cache(s, "gt"), _read_truth),
)
DT_CACHE = Format(
    "dt-mat",
    detections=Reader(
        "a dt-*.mat of the Caltech kit", lambda s, _: _is_cache(s, "dt"), _read_detections
    ),
)
