"""The console log of `darknet detector test -ext_output`."""

import re

import numpy as np

from caltech_eval.boxes import Detections, Images
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.records import named_classes, refuse_repeated_images

_IMAGE = re.compile(r"(?:Enter Image Path: *)*(.+): Predicted in ")
_BOX = re.compile(
    r"(.+): (\d+)%\s+\(left_x: *(-?\d+) +top_y: *(-?\d+) +width: *(-?\d+) +height: *(-?\d+)\)"
)
_SCORED_LINE = re.compile(r": \d+%")


def _recognises(source: Source, hints: Hints) -> bool:
    return source.alone and b": Predicted in " in source.files[0].head()


def _read(source: Source, hints: Hints) -> list[Reading[Detections]]:
    file = source.only(".txt", ".log")
    image_names: list[str] = []
    class_names = []
    rows = []
    for line in file.lines():
        if image := _IMAGE.match(line):
            image_names.append(image[1])
        elif image_names and (box := _BOX.match(line)):
            class_names.append(box[1])
            rows.append([len(image_names) - 1, *map(float, box.groups()[1:])])
        elif image_names and _SCORED_LINE.search(line):
            raise InputError(
                f"{file.where}: {line[:60]!r} has no whole box. Run Darknet with -ext_output."
            )
    refuse_repeated_images(image_names, file.where)
    table = np.array(rows).reshape(-1, 6)
    found = Detections(
        images=Images.named(image_names),
        image=table[:, 0].astype(np.int64),
        score=table[:, 1] / 100,
        box=table[:, 2:],
        **named_classes(class_names),
    )
    return [Reading(boxes=found, files=[file])]


DARKNET = Format("darknet", detections=Reader("a Darknet log", _recognises, _read))
