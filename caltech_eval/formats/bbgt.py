"""The toolbox's per-image text annotations, versions 0 to 3."""

import re
from collections.abc import Iterator

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.formats.layout import read_rows
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.per_image import images_of, opening_rows, text_files
from caltech_eval.formats.source import Source
from caltech_eval.formats.table import Table
from caltech_eval.formats.writing import Written, per_image_text, rows_text

_LAYOUT = "class x y w h occluded visible_x visible_y visible_w visible_h flagged angle"
_VERSION = re.compile(r"bbGt version\s*=\s*(\d+)", re.IGNORECASE)


def _is_bbgt(source: Source) -> bool:
    files = text_files(source)
    if files and _VERSION.search(files[0].head()[:200].decode(errors="replace")):
        return True
    return any(10 <= len(row) <= 12 and not row[0].isdecimal() for row in opening_rows(source).sample[:1])


def _read(source: Source, options: Options) -> GroundTruth:
    source.expecting(".txt")
    files, images = images_of(text_files(source) or source.files)
    table = Table(files)
    for file, lines in zip(files, table.above, strict=True):
        if (version := _VERSION.search("".join(lines))) and int(version[1]) > 3:
            raise InputError(f"{file.where} is of bbGt version {version[1]}. Save it as one of the versions 0 to 3.")
    rows = read_rows(table, _LAYOUT, optional=2)
    visible = np.column_stack([rows.columns[f"visible_{part}"] for part in "xywh"])
    fields = {name: rows.columns[name] for name in ("occluded", "angle")}
    fields |= {"visible_box": visible, "ignore": rows.columns["flagged"]}
    return GroundTruth(images=images, image=table.file_of_row, fields=fields, **rows.boxes())


TRUTH = [Reader("bbgt", "bbGt text annotations", _is_bbgt, _read)]


def write_truth(truth: GroundTruth) -> Iterator[Written]:
    """Version 3, with fractions kept: the toolbox rounds them as it reads."""
    visible, nothing = truth.fields.get("visible_box", np.zeros((len(truth), 4))), np.zeros(len(truth))
    occluded = truth.fields.get("occluded", visible.any(axis=1) & (visible != truth.xywh).any(axis=1))
    ignored, angle = truth.flagged, truth.fields.get("angle", nothing)
    numbers = np.column_stack([truth.xywh, occluded, visible, ignored, angle]).tolist()
    rows = [[name, *row] for name, row in zip(truth.label_names, numbers, strict=True)]
    return per_image_text(truth, rows, "% bbGt version=3\n")


def write_detections(detections: Detections) -> str:
    """The toolbox's single file, with images numbered from 1."""
    return rows_text(np.column_stack([detections.image + 1, detections.xywh, detections.score]).tolist(), ",")
