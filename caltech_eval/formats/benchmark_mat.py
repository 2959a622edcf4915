"""MAT-files with a cell per image: the Caltech kit's gt-*.mat and dt-*.mat, and CityPersons' anno_val.mat."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth, Images, Ints, owners
from caltech_eval.engine.curves import ratio
from caltech_eval.errors import InputError
from caltech_eval.formats import mat_elements
from caltech_eval.formats.caltech_datasets import usa_test_images
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.source import File, Source, parsing

_CITYPERSONS_SIZE, _PEDESTRIAN = (2048, 1024), 1


def _stack(cells: Sequence[Any], width: int) -> tuple[Ints, Floats]:
    """MATLAB stores columns first, and whole numbers in narrow types."""
    blocks = [np.asarray(cell, dtype=np.float64).reshape(width, -1).T for cell in cells]
    return owners(blocks), np.vstack([np.zeros((0, width)), *blocks])


def _cells(file: File, name: str) -> list[Any]:
    data = file.read()
    if data.startswith(b"MATLAB 7.3"):
        import h5py

        with h5py.File(io.BytesIO(data)) as store:
            cells = [store[reference] for reference in store[name][()].flat]
            return [() if "MATLAB_empty" in cell.attrs else cell[()] for cell in cells]
    matrix = mat_elements.variables(data)[name]
    return [matrix.at(position).numbers() for position in matrix.cells()]


def _is_cache(name: str, source: Source) -> bool:
    if len(files := source.having(".mat")) > 1 and len(files) == len(source.files):
        source.the(".mat")
    with suppress(Exception):  # another kind of MAT-file, or a damaged one
        return len(files) == 1 and all(np.size(cell) % 5 == 0 for cell in _cells(files[0], name))
    return files[0].stem.startswith(f"{name}-")


def _read_truth(source: Source, options: Options) -> GroundTruth:
    file = source.the(".mat")
    subset = re.search(r"gt-(.+)", file.stem, re.IGNORECASE)
    if not subset:
        raise InputError(
            f"{file.where} is filtered for a subset that only its name can tell. Name it like gt-Reasonable.mat."
        )
    with parsing(file.where, "a gt file of the Caltech kit"):
        image, rows = _stack(cells := _cells(file, "gt"), 5)
    images = usa_test_images()
    return GroundTruth(
        images=images if len(images) == len(cells) else Images.named([str(n + 1) for n in range(len(cells))]),
        image=image,
        box=rows[:, :4],
        label=np.zeros_like(image),
        classes=("person",),
        fields={"ignore": rows[:, 4]},
        protocol="caltech",
        filtered_for=subset[1],
        notes=(f"already filtered for {subset[1]}",),
    )


def _read_detections(source: Source, truth: GroundTruth, options: Options) -> Detections:
    file = source.the(".mat")
    with parsing(file.where, "a dt file of the Caltech kit"):
        image, rows = _stack(cells := _cells(file, "dt"), 5)
    if len(cells) != len(truth.images):
        raise InputError(
            f"{file.where} has {len(cells):,} images and the ground truth has {len(truth.images):,}. "
            "They are paired by position, so use the same --dataset and --step as the kit did."
        )
    columns: dict[str, Any] = {"image": image, "box": rows[:, :4], "score": rows[:, 4], "label": np.zeros_like(image)}
    return Detections(images=truth.images, classes=("",), reshaped=True, notes=("already reshaped",), **columns)


def _citypersons_cells(file: File) -> list[tuple[str, Sequence[float]]]:
    (matrix,) = mat_elements.variables(file.read()).values()
    records = [matrix.at(position).records()[0] for position in matrix.cells()]
    return [(matrix.at(record["im_name"]).text(), matrix.at(record["bbs"]).numbers()) for record in records]


def _is_citypersons(source: Source) -> bool:
    with suppress(Exception):  # any other MAT-file
        return any(_citypersons_cells(file) for file in source.having(".mat")[:1])
    return False


def _read_citypersons(source: Source, options: Options) -> GroundTruth:
    file = source.the(".mat")
    with parsing(file.where, "CityPersons annotations"):
        names, cells = zip(*_citypersons_cells(file), strict=True)
        image, rows = _stack(cells, 10)
    visibility = ratio(rows[:, 8] * rows[:, 9], rows[:, 3] * rows[:, 4])
    return GroundTruth(
        images=Images.named(names, _CITYPERSONS_SIZE),
        image=image,
        box=rows[:, 1:5],
        label=np.zeros_like(image),
        classes=("pedestrian",),
        class_ids=(_PEDESTRIAN,),
        fields={"ignore": rows[:, 0] != _PEDESTRIAN, "visible_box": rows[:, 6:], "visibility": visibility},
        protocol="citypersons",
    )


TRUTH = [
    Reader("gt-mat", "a gt-*.mat of the Caltech kit", partial(_is_cache, "gt"), _read_truth),
    Reader("citypersons-mat", "CityPersons' anno_*.mat", _is_citypersons, _read_citypersons),
]
DETECTIONS = [Reader("dt-mat", "a dt-*.mat of the Caltech kit", partial(_is_cache, "dt"), _read_detections)]
