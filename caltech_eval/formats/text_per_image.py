"""A text file per image with a class and a box on each line: YOLO's, Cartucho's, Padilla's and KAIST's."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from caltech_eval.boxes import Boxes, Detections, Floats, GroundTruth, convert
from caltech_eval.errors import InputError
from caltech_eval.formats.class_lists import class_names, named, own_class_list, truth_class_names
from caltech_eval.formats.image_lists import PICTURES, describe_pictures, padded_size
from caltech_eval.formats.layout import Rows, are_fractions, header, read_rows
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.per_image import images_of, locate_files, opening_rows, text_files
from caltech_eval.formats.source import Source, open_source
from caltech_eval.formats.table import Table, is_number
from caltech_eval.formats.writing import Written, per_image_text

_TRUTH_LAYOUTS = {"yolo": "class cx cy w h", "text": "class x y x2 y2"}
_DETECTION_LAYOUTS = {
    "yolo": "class cx cy w h score",
    "text": "class score x y x2 y2",
    "kaist": "class x y x2 y2 score",
}


def _ordered(box: Floats) -> float:
    """The share that would be corners in the right order."""
    return float((box[:, 2:] >= box[:, :2]).all(axis=1).mean())


def _inside(box: Floats) -> float:
    """The share that would be a centre and a size within the image."""
    return float((np.abs(box[:, :2] - 0.5) + box[:, 2:] / 2 <= 0.51).all(axis=1).mean())


def _truth_format(values: Floats, numbered: bool) -> str:
    return "yolo" if numbered and are_fractions(values) else "text"


def _detection_format(values: Floats, numbered: bool) -> str:
    """Is the score the first number or the last?"""
    before, after = values[:, :4], values[:, 1:]
    if are_fractions(before) and are_fractions(after):
        score_first = not numbered or (_inside(before) < 0.7 and max(_inside(after), _ordered(after)) > 0.95)
        return "text" if score_first else "yolo"
    if are_fractions(before) or are_fractions(after):
        return "yolo" if are_fractions(before) else "text"
    first, last = np.median(np.abs(values[:, [0, 4]]), axis=0)
    return "kaist" if _ordered(after) < 0.5 and last < first else "text"


def _guess(tell: Callable[[Floats, bool], str], width: int, source: Source) -> str | None:
    table = opening_rows(source)
    if not table.files:
        return None
    if header(table) or not table.sample:
        return "text"
    rows = [row for row in table.sample if len(row) == width and all(map(is_number, row[1:]))]
    values = np.nan_to_num(np.array([row[1:] for row in rows], dtype=float), posinf=1, neginf=0)
    return tell(values, all(is_number(row[0]) for row in rows)) if rows else None


_guess_truth, _guess_detections = partial(_guess, _truth_format, 5), partial(_guess, _detection_format, 6)


def _boxes(rows: Rows, name: str, names: dict[str, str], where: str) -> dict[str, Any]:
    columns = rows.boxes()
    columns["label"], columns["classes"] = named(columns["label"], columns["classes"], names, where)
    relative = name == "yolo" or are_fractions(rows.box)
    # Corners are hardly ever inverted. Where many would be, the numbers are a place and a size, as in Padilla's files.
    if name != "yolo" and len(rows.box) and not header(rows.table) and _ordered(rows.box) < 0.75:
        columns["convention"] = "cxcywh" if relative else "xywh"
    return columns | {"relative": relative}


def _read_truth(name: str, source: Source, options: Options) -> GroundTruth:
    files, images = images_of(text_files(source) or source.expecting(".txt"))
    rows = read_rows(Table(files), _TRUTH_LAYOUTS[name])
    if name == "yolo" and any(len(row) > 6 for row in rows.table.sample):
        raise InputError(f"{source.where} has polygons or keypoints. Export boxes, with five numbers on each line.")
    names, notes = truth_class_names(source, options, levels=2 if name == "yolo" else 0)
    truth = GroundTruth(
        images=images,
        image=rows.table.file_of_row,
        fields={"difficult": rows.table.marked} | rows.flags(),
        format=name,
        protocol="generic" if name == "yolo" else "voc2012",
        notes=notes,
        **_boxes(rows, name, names, source.where),
    )
    if name != "yolo" or options.images:
        return truth
    # YOLO keeps pictures beside their labels, or in a folder "images" that mirrors "labels".
    head, found, tail = os.path.abspath(source.where).rpartition(f"{os.sep}labels")
    beside = open_source(mirror) if found and os.path.isdir(mirror := f"{head}{os.sep}images{tail}") else source
    return describe_pictures(truth, beside).noting(f"sizes from {beside.where}") if beside.having(*PICTURES) else truth


def _read_detections(name: str, source: Source, truth: GroundTruth, options: Options) -> Detections:
    files = text_files(source)
    index, notes = locate_files(files, source, truth, options)
    rows = read_rows(Table(files), _DETECTION_LAYOUTS[name])
    truths = truth.classes if truth.format == "yolo" and not any(map(str.isdecimal, truth.classes)) else None
    names = class_names(options.classes or own_class_list(source, 0) or (truths if name == "yolo" else None))
    images = truth.images
    if files and (size := padded_size(files[0].name)):
        images = replace(images, sizes=np.tile(size, (len(images), 1)))
    columns = _boxes(rows, name, names, source.where)
    return Detections(
        images=images, image=index[rows.table.file_of_row], score=rows.columns["score"], notes=notes, **columns
    )


def refuse_yolo_without_confidences(source: Source) -> None:
    if _guess_truth(source) == "yolo":
        raise InputError(
            f"{source.where} holds YOLO boxes without confidences, so they cannot be ranked. "
            "Predict again with save_conf=True (or --save-conf). If these are the labels, give them first."
        )


def write_text(boxes: Boxes) -> Iterator[Written]:
    numbers = np.column_stack([boxes.score, boxes.xyxy]) if isinstance(boxes, Detections) else boxes.xyxy
    columns = zip(boxes.label_names, numbers.tolist(), boxes.flagged.tolist(), strict=True)
    return per_image_text(boxes, [[name, *row, *["difficult"] * flagged] for name, row, flagged in columns])


def write_yolo(boxes: Boxes) -> Iterator[Written]:
    sizes = np.ones((1, 2)) if boxes.relative else boxes.images.sizes[boxes.image]
    if np.isnan(sizes).any():
        raise InputError("YOLO's boxes are fractions of the image. Give --images FOLDER or --image-size WIDTH HEIGHT.")
    fractions = convert(boxes.box, boxes.convention, "cxcywh") / np.tile(sizes, 2)
    rows = np.column_stack([boxes.label, fractions, *([boxes.score] if isinstance(boxes, Detections) else [])])
    yield from per_image_text(boxes, rows.tolist())
    yield "classes.txt", "".join(f"{name}\n" for name in boxes.classes)


def _is(guess: Callable[[Source], str | None], name: str, source: Source) -> bool:
    return guess(source) == name


_DESCRIPTIONS = {
    "yolo": "YOLO text",
    "text": "per-image text, the score first",
    "kaist": "per-image text, the score last",
}
TRUTH = [
    Reader(name, _DESCRIPTIONS[name].partition(",")[0], partial(_is, _guess_truth, name), partial(_read_truth, name))
    for name in _TRUTH_LAYOUTS
]
DETECTIONS = [
    Reader(name, _DESCRIPTIONS[name], partial(_is, _guess_detections, name), partial(_read_detections, name))
    for name in _DETECTION_LAYOUTS
]
