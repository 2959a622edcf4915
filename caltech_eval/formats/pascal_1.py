"""PASCAL Annotation Version 1.00: a text file per image, as INRIA Person and Penn-Fudan have."""

import re

from caltech_eval.boxes import GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.folders import annotated_images, text_files
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.records import Drawing, Shape, drawn_truth

_VERSION = b"PASCAL Annotation Version 1.00"
_SIZE = re.compile(r"Image size[^:]*:\s*(\d+)\s*x\s*(\d+)")
_COUNT = re.compile(r"Objects with ground truth\s*:\s*(\d+)")
_BOX_START = "Bounding box for object"
_POINT = r"\(\s*(-?\d+(?:\.\d+)?)\s*,\s*(-?\d+(?:\.\d+)?)\s*\)"
_BOX = re.compile(rf'{_BOX_START} \d+ "([^"]+)"[^:]*:\s*{_POINT}\s*-\s*{_POINT}')


def _recognises(source: Source, hints: Hints) -> bool:
    return any(_VERSION in file.head() for file in text_files(source)[:1])


def _class_name(label: str) -> str:
    """A person's label may go on to say what they do, as in PASpersonWalking."""
    return "person" if label.startswith("PASperson") else label.removeprefix("PAS")


def _drawing(file: File) -> Drawing:
    text = file.read().decode("latin-1")  # INRIA's files name their database in it
    shapes = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith(_BOX_START):
            box = _BOX.fullmatch(line)
            if box is None:
                raise InputError(f"{file.where}, line {number}: this is no whole box. Fix it.")
            shapes.append(Shape(_class_name(box[1]), list(map(float, box.groups()[1:]))))
    count = _COUNT.search(text)
    if count is None:
        raise InputError(f"{file.where} is no PASCAL 1.00 annotation, as the others are. Move it.")
    if int(count[1]) != len(shapes):
        raise InputError(
            f"{file.where} says that it has {count[1]} objects, and has {len(shapes)}."
        )
    size = _SIZE.search(text)
    return Drawing((int(size[1]), int(size[2])) if size else (0, 0), shapes)


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    source.expecting(".txt")
    files = text_files(source)
    images = annotated_images(files, hints, complete=False)  # INRIA's negatives have no file
    truth, _ = drawn_truth(images, list(map(_drawing, files)))
    return [Reading(boxes=truth, files=files, images_by="file")]


PASCAL_1 = Format(
    "pascal-1", truth=Reader("PASCAL 1.00 annotations", _recognises, _read), suffix=".txt"
)
