"""CityPersons' anno_val.mat: a cell for each image, with its name and a row for each box."""

from collections.abc import Sequence

import numpy as np

from caltech_eval.boxes import ClassList, GroundTruth, Images
from caltech_eval.engine.curves import ratio
from caltech_eval.errors import InputError, parsing
from caltech_eval.files import mat_elements
from caltech_eval.files.source import Source
from caltech_eval.formats.caltech.evaluations import stack_cells
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading

_ROW_LENGTH = 10  # the class, the box, an instance id, the visible box
_PEDESTRIAN = 1


def _read_cells(source: Source) -> list[tuple[str, Sequence[float]]]:
    file = source.only(".mat")
    with parsing(file.where, "CityPersons annotations"):
        (matrix,) = mat_elements.variables(file.read()).values()
        records = [matrix.at(position).records()[0] for position in matrix.cells()]
        return [
            (matrix.at(record["im_name"]).text(), matrix.at(record["bbs"]).numbers())
            for record in records
        ]


def _recognises(source: Source, hints: Hints) -> bool:
    try:
        return bool(source.having(".mat") and source.remember(_read_cells))
    except InputError:  # another kind of MAT-file
        return False


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    file = source.only(".mat")
    with parsing(file.where, "CityPersons annotations"):
        names, cells = zip(*source.remember(_read_cells), strict=True)
        image, rows = stack_cells(cells, _ROW_LENGTH)
    box = rows[:, 1:5]
    visible_box = rows[:, 6:]
    truth = GroundTruth(
        images=Images.named(names, ids=range(1, len(names) + 1)),  # as in the JSON form
        class_list=ClassList(("pedestrian",), (_PEDESTRIAN,), "id", declared=True),
        image=image,
        label=np.zeros_like(image),
        box=box,
        ignore=rows[:, 0] != _PEDESTRIAN,
        visible_box=visible_box,
        visibility=ratio(visible_box[:, 2] * visible_box[:, 3], box[:, 2] * box[:, 3]),
    )
    return [Reading(boxes=truth, files=[file])]


CITYPERSONS = Format("citypersons-mat", truth=Reader("CityPersons' anno_*.mat", _recognises, _read))
