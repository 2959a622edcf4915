"""The kit's ev-*.mat: one detector on one experiment, with every box and its outcome.

It holds the structure R, whose `gtr` and `dtr` have a cell for each image. Kit 3.0.0 wrote one
table for all the images, and left out whatever was ignored.
"""

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import Floats, Frames, Ints, owners
from caltech_eval.boxes.images import VIDEOS_PER_SET
from caltech_eval.errors import parsing
from caltech_eval.files import mat_elements
from caltech_eval.files.file import File
from caltech_eval.files.isolation import parse_apart

RECORD = "R"
_TRUTH_COLUMNS = 5  # x, y, w, h, outcome
_DETECTION_COLUMNS = 6  # x, y, w, h, score, outcome
_PLACE_COLUMNS = 3  # set, video, frame


class KitRows(NamedTuple):
    image: Ints
    rows: Floats


class Evaluation(NamedTuple):
    experiment: str
    image_count: int
    truth: KitRows
    detections: KitRows
    frames: Frames | None = None  # of kit 3.0.0, which lists only the images with boxes


def stack_cells(cells: Sequence[Any], width: int) -> KitRows:
    """Each row's cell, and the rows. MATLAB stores a matrix column by column."""
    blocks = [np.asarray(cell, dtype=np.float64).reshape(width, -1).T for cell in cells]
    return KitRows(owners(blocks), np.vstack([np.zeros((0, width)), *blocks]))


def hdf5_cells(data: bytes, variable: str) -> list[Any]:
    import h5py

    with h5py.File(io.BytesIO(data)) as store:
        cells = [store[reference] for reference in store[variable][()].flat]
        return [() if "MATLAB_empty" in cell.attrs else cell[()] for cell in cells]


def hdf5_evaluation(data: bytes) -> Evaluation:
    import h5py

    with h5py.File(io.BytesIO(data)) as store:
        experiment = "".join(map(chr, store[RECORD]["stre"][()].flat))
    cells = {side: hdf5_cells(data, f"{RECORD}/{side}") for side in ("gtr", "dtr")}
    return _of_cells(experiment, cells["gtr"], cells["dtr"])


def read_evaluation(file: File) -> Evaluation:
    what = "an ev file of the Caltech kit"
    with parsing(file.where, what):
        if mat_elements.is_hdf5(file.head()):
            return parse_apart(hdf5_evaluation, file, what)
        return evaluation_of(mat_elements.variables(file.read()))


def evaluation_of(variables: Mapping[str, mat_elements.Matrix]) -> Evaluation:
    record = variables[RECORD]
    (fields,) = record.records()
    experiment = record.at(fields["stre"]).text()
    truth, detections = record.at(fields["gtr"]), record.at(fields["dtr"])
    if truth.is_struct:
        return _of_early_kit(experiment, truth, detections)
    return _of_cells(experiment, truth.numbers_of_cells(), detections.numbers_of_cells())


def _of_cells(experiment: str, truth: Sequence[Any], detections: Sequence[Any]) -> Evaluation:
    if len(truth) != len(detections):
        raise ValueError("gtr and dtr have different numbers of images")
    sides = stack_cells(truth, _TRUTH_COLUMNS), stack_cells(detections, _DETECTION_COLUMNS)
    return Evaluation(experiment, len(truth), *sides)


def _of_early_kit(
    experiment: str, truth: mat_elements.Matrix, detections: mat_elements.Matrix
) -> Evaluation:
    truth_places = _table(truth, "ind", _PLACE_COLUMNS)
    places = np.vstack([truth_places, _table(detections, "ind", _PLACE_COLUMNS)])
    distinct, image = np.unique(places.astype(np.int64), axis=0, return_inverse=True)
    truth_image, detection_image = np.split(image.ravel(), [len(truth_places)])
    set_number, video, frame = distinct.T
    return Evaluation(
        experiment,
        len(distinct),
        KitRows(truth_image, _table(truth, "bb", _TRUTH_COLUMNS)),
        KitRows(detection_image, _table(detections, "bb", _DETECTION_COLUMNS)),
        Frames(set_number * VIDEOS_PER_SET + video, frame, base=0),
    )


def _table(side: mat_elements.Matrix, field: str, width: int) -> Floats:
    (fields,) = side.records()
    return stack_cells([side.at(fields[field]).numbers()], width).rows
