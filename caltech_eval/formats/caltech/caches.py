"""The kit's caches, gt-*.mat and dt-*.mat: a cell for each image, with a row for each box."""

import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from caltech_eval.boxes import ClassList, Detections, Floats, GroundTruth, Images, Ints, owners
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.errors import InputError, parsing
from caltech_eval.files import mat_elements
from caltech_eval.files.file import File
from caltech_eval.files.isolation import parse_apart
from caltech_eval.files.source import Source
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading

_ROW_LENGTH = 5  # x, y, w, h, and then the ignore flag or the score


def stack_cells(cells: Sequence[Any], width: int) -> tuple[Ints, Floats]:
    """Each row's cell, and the rows. MATLAB stores a matrix column by column."""
    blocks = [np.asarray(cell, dtype=np.float64).reshape(width, -1).T for cell in cells]
    return owners(blocks), np.vstack([np.zeros((0, width)), *blocks])


def hdf5_cells(data: bytes, variable: str) -> list[Any]:
    import h5py

    with h5py.File(io.BytesIO(data)) as store:
        cells = [store[reference] for reference in store[variable][()].flat]
        return [() if "MATLAB_empty" in cell.attrs else cell[()] for cell in cells]


def _read_cells(source: Source, variable: str) -> tuple[int, Ints, Floats]:
    """The number of images, each row's image, and the rows."""
    file = source.only(".mat")
    what = f"a {variable} file of the Caltech kit"
    with parsing(file.where, what):
        if mat_elements.is_hdf5(file.head()):
            cells = parse_apart(hdf5_cells, file, what, variable)
        else:
            matrix = mat_elements.variables(file.read())[variable]
            cells = [matrix.at(position).numbers() for position in matrix.cells()]
        return len(cells), *stack_cells(cells, _ROW_LENGTH)


def _is_cache(source: Source, variable: str) -> bool:
    files = source.having(".mat")
    if len(files) > 1 and len(files) == len(source.files):
        source.only(".mat")
    if len(files) != 1:
        return False
    if files[0].stem.startswith(f"{variable}-"):
        return True
    try:
        source.remember(_read_cells, variable)
    except InputError:  # another kind of MAT-file
        return False
    return True


def _subset_of(file: File) -> str:
    subset = re.search(r"gt-(.+)", file.stem, re.IGNORECASE)
    if not subset:
        raise InputError(
            f"{file.where} is filtered for a subset that only its name can tell. "
            "Name it like gt-Reasonable.mat."
        )
    return subset[1]


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    file = source.only(".mat")
    subset = _subset_of(file)
    image_count, image, rows = source.remember(_read_cells, "gt")
    truth = GroundTruth(
        images=Images.named([str(number + 1) for number in range(image_count)]),
        class_list=ClassList.named(["person"]),
        image=image,
        label=np.zeros_like(image),
        box=rows[:, :4],
        ignore=rows[:, 4] > 0,
        filtered_for=subset,
    )
    facts = (f"already filtered for {subset}",)
    return [Reading(boxes=truth, files=[file], images_by="row", facts=facts)]


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    image_count, image, rows = source.remember(_read_cells, "dt")
    found = Detections(
        images=Images.numbered(np.arange(image_count)),
        class_list=ClassList.named([NO_CLASS]),
        image=image,
        label=np.zeros_like(image),
        box=rows[:, :4],
        score=rows[:, 4],
        reshaped=True,
    )
    files = [source.only(".mat")]
    return [Reading(boxes=found, files=files, images_by="row", facts=("already reshaped",))]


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
