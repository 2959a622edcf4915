"""The console log of `darknet detector test -ext_output`."""

import re

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, encode
from caltech_eval.errors import InputError
from caltech_eval.formats.locating import locate_names
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.source import Source

_IMAGE = re.compile(r"(?:Enter Image Path: *)*(.+): Predicted in ")
_BOX = re.compile(r"(.+): (\d+)%\s+\(left_x: *(-?\d+) +top_y: *(-?\d+) +width: *(-?\d+) +height: *(-?\d+)\)")


def _read(source: Source, truth: GroundTruth, options: Options) -> Detections:
    file, names, rows, labels = source.the(".txt", ".log"), list[str](), [], []
    for line in file.lines():
        if image := _IMAGE.match(line):
            names.append(image[1])
        elif names and (box := _BOX.match(line)):
            labels.append(box[1])
            rows.append([len(names) - 1, *map(float, box.groups()[1:])])
        elif names and re.search(r": \d+%", line):
            raise InputError(f"{file.where}: {line[:60]!r} has no whole box. Run Darknet with -ext_output.")
    index, how = locate_names(names, truth, options, file.where)
    table, (label, classes) = np.array(rows).reshape(-1, 6), encode(labels)
    return Detections(
        images=truth.images,
        image=index[table[:, 0].astype(np.int64)],
        box=table[:, 2:],
        score=table[:, 1] / 100,
        label=label,
        classes=classes,
        notes=(how,),
    )


DETECTIONS = [
    Reader(
        "darknet", "a Darknet log", lambda source: source.alone and b": Predicted in " in source.files[0].head(), _read
    )
]
