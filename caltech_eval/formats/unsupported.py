"""Formats that are known and not read. Each is refused by its name."""

import re

from caltech_eval.errors import InputError
from caltech_eval.files import json_files
from caltech_eval.files.source import Source
from caltech_eval.formats.common.folders import text_table
from caltech_eval.formats.common.format import Hints
from caltech_eval.messages import option
from caltech_eval.tables.cells import as_number, is_number
from caltech_eval.tables.table import Table

_PICKLE_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_IDL_LINE = re.compile(rb'\s*"[^"\n]+"\s*:\s*\(\s*-?\d')  # "left/a.png": (10, 20, 60, 140)
_VISDRONE_WIDTHS = (8, 10)  # of its images and of its videos
_CLASS_LAST = ("x", "y", "x2", "y2", "score", "class")
_ADVICE = "Convert it to COCO JSON, or to CSV with a header such as image,class,x,y,w,h."


def _not_read(where: str, name: str) -> InputError:
    return InputError(f"{where} is in the format of {name}, which is not read. {_ADVICE}")


def refuse_pickles(source: Source) -> None:
    if not source.files:
        return
    all_are_pickles = len(source.having(*_PICKLE_SUFFIXES)) == len(source.files)
    if all_are_pickles or (source.alone and source.files[0].head().startswith(_PICKLE_STARTS)):
        raise InputError(
            f"{source.where} is a pickle, which is never opened because loading one can run any "
            "code. Save the boxes as COCO JSON or CSV, or give the arrays to Evaluator."
        )


def refuse_other_tools(source: Source) -> None:
    keys = json_files.opening_keys(source)
    if {"image", "coordinates"} <= keys or {"imagefilename", "coordinates"} <= keys:
        raise _not_read(source.where, "Apple's CreateML")
    if {"frame_id", "filename", "objects"} <= keys:
        raise _not_read(source.where, "Darknet's result.json")
    if {"original_width", "rectanglelabels"} <= keys:
        raise _not_read(source.where, "Label Studio's own JSON")
    via_table = any(b"region_shape_attributes" in file.head() for file in source.having(".csv")[:1])
    via_project = any(key.startswith("_via_") for key in keys)
    if via_table or via_project or "shape_attributes" in keys or {"filename", "regions"} <= keys:
        raise _not_read(source.where, "VIA, the VGG Image Annotator")
    heads = [file.head() for file in source.having(".csv", ".idl", ".txt")[:1]]
    if any(b"PredictionString" in head.partition(b"\n")[0] for head in heads):
        raise _not_read(source.where, "Kaggle's PredictionString, whose order of numbers varies")
    if (source.alone and source.having(".idl")) or any(map(_IDL_LINE.match, heads)):
        raise _not_read(source.where, "ETH's and TUD's IDL")
    if source.alone and source.having(".xlsx", ".xls", ".ods"):
        raise InputError(f"{source.where} is a spreadsheet. Save the sheet as CSV.")


def refuse_other_rows(source: Source, hints: Hints) -> None:
    """For plain rows of numbers, which a format of ours could take for its own."""
    table = text_table(source, hints)
    if len(table) and not table.header and not hints.columns:
        _refuse_visdrone(table)
        _refuse_class_last(table)


def _refuse_visdrone(table: Table) -> None:
    """Whole numbers: a box in pixels, and then a flag, a class, truncation and occlusion."""
    row = table.cells(0)
    is_whole = len(row) in _VISDRONE_WIDTHS and all(
        cell.lstrip("-").isdecimal() for cell in row[:2]
    )
    if is_whole and all(map(is_number, row)) and max(map(as_number, row[2:6])) > 1:
        raise _not_read(table.files[int(table.file_of_row[0])].where, "VisDrone")


def _refuse_class_last(table: Table) -> None:
    """A box, a score and a class, as in YOLOv5's tensors. Its x could pass for a class."""
    if (table.widths != len(_CLASS_LAST)).any() or not _ends_in_score_and_class(table.cells(0)):
        return
    if all(_ends_in_score_and_class(table.cells(row)) for row in range(len(table))):
        columns = {role: str(number) for number, role in enumerate(_CLASS_LAST, 1)}
        raise InputError(
            f"{table.place(0)}: the rows seem to be a box, a score and then a class. Say so with "
            f"{option('columns', columns)}. For a place and a size, write w and h for x2 and y2."
        )


def _ends_in_score_and_class(row: list[str]) -> bool:
    if not all(map(is_number, row)):
        return False
    first, *sides, score, label = (as_number(cell) for cell in row)
    begins_with_box = max(sides) > 1 or not first.is_integer()
    return begins_with_box and 0 < score <= 1 and label.is_integer()
