"""WiderPerson's text file per image: the number of boxes, and then a row for each.

    Annotations/000001.jpg.txt    class x1 y1 x2 y2
    results/000001.txt            x1 y1 x2 y2 score

widerperson_val_info.mat lists the images to score and, for each subset, their counted rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import ClassList, Decision, Detections, Floats, GroundTruth, Ints, owners
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.boxes.decisions import ASKED, BESIDE, used_option
from caltech_eval.errors import InputError, parsing
from caltech_eval.files import mat_elements
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.folders import annotated_images, images_of, text_files
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.records import one_class
from caltech_eval.tables.cells import is_number

CLASSES = ("pedestrian", "rider", "partly visible", "ignore region", "crowd")  # from 1
LEVELS = ("easy", "medium", "hard")
LIST_NAME = "widerperson_val_info.mat"
_ROW_LENGTH = 5
_FILES_LOOKED_AT = 20


def _has_count_and_rows(file: File) -> bool:
    """Whether it begins with a count, and then with a row unless that count is 0."""
    lines = file.head().decode("utf-8-sig", errors="replace").strip().splitlines()
    if not lines:
        return False
    count = lines[0]
    row = lines[1].split() if len(lines) > 1 else []
    is_row = len(row) == _ROW_LENGTH and all(map(is_number, row))
    return count.strip().isdecimal() and (is_row or (not row and int(count) == 0))


def _all_have_counts(source: Source, hints: Hints) -> bool:
    files = filter(lambda file: file.head().strip(), text_files(source)[:_FILES_LOOKED_AT])
    first = next(files, None)
    return first is not None and _has_count_and_rows(first) and all(map(_has_count_and_rows, files))


def _read_rows(files: Sequence[File]) -> tuple[Ints, Floats]:
    """Each row's file, and the rows."""
    blocks = []
    for file in files:
        count, *lines = file.lines() or ["0"]
        with parsing(file.where, "a count and then rows of five numbers"):
            rows = np.array([line.split() for line in lines], dtype=np.float64)
            blocks.append(rows.reshape(len(lines), _ROW_LENGTH))
            stated = int(count)
        if stated != len(lines) or not np.isfinite(blocks[-1]).all():
            raise InputError(
                f"{file.where} says that it has {stated} boxes, and has "
                f"{int(np.isfinite(blocks[-1]).all(axis=1).sum())} rows of finite numbers. Fix it."
            )
    return owners(blocks), np.vstack([np.zeros((0, _ROW_LENGTH)), *blocks])


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    files = text_files(source)
    image, rows = _read_rows(files)
    is_class = np.isin(rows[:, 0], range(1, len(CLASSES) + 1))
    if not is_class.all():
        raise InputError(
            f"{files[image[np.argmin(is_class)]].where}: WiderPerson's annotations begin with a "
            f"class from 1 to {len(CLASSES)}. If these are detections, give them second."
        )
    truth = GroundTruth(
        images=annotated_images(files, hints),
        class_list=ClassList(CLASSES, tuple(range(1, len(CLASSES) + 1)), "id", declared=True),
        image=image,
        label=rows[:, 0].astype(np.int64) - 1,
        box=rows[:, 1:],
        convention="xyxy",
    )
    given = hints.chosen_files(".mat")
    lists = given or _own_lists(source)
    if not lists:
        return [Reading(boxes=truth, files=files)]
    reason = ASKED if given else BESIDE
    decisions = [Decision(f"images and subsets from {lists[0].where}", reason, "images")]
    decisions += [used_option("images")] if given else []
    return [Reading(boxes=_with_lists(truth, lists[0]), files=files, decisions=tuple(decisions))]


def _own_lists(source: Source) -> list[File]:
    """They are kept in the folder Evaluation, beside Annotations."""
    return (
        source.having(".mat") or source.above(LIST_NAME) or source.above(f"Evaluation/{LIST_NAME}")
    )


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    files = text_files(source)
    image, rows = _read_rows(files)
    found = Detections(
        images=images_of(files),
        box=rows[:, :4],
        convention="xyxy",
        score=rows[:, 4],
        **one_class(NO_CLASS, image),
    )
    return [Reading(boxes=found, files=files, images_by="file", convention_is_open=True)]


def _cells(file: File, variable: str) -> list[Floats]:
    # Every folder of text files is tried as WiderPerson's, and few of them get this far.
    from caltech_eval.files.isolation import parse_apart
    from caltech_eval.formats.caltech.evaluations import hdf5_cells

    what = "WiderPerson's lists of boxes"
    with parsing(file.where, what):
        if mat_elements.is_hdf5(file.head()):
            return [np.ravel(cell) for cell in parse_apart(hdf5_cells, file, what, variable)]
        matrix = mat_elements.variables(file.read())[variable]
        return [np.ravel(cell) for cell in matrix.numbers_of_cells()]


def _with_lists(truth: GroundTruth, file: File) -> GroundTruth:
    """The listed images, and each box's subsets."""
    names = ["".join(map(chr, letters)) for letters in _cells(file, "file_list")]
    place_of_name = {name: place for place, name in enumerate(truth.images.names)}
    missing = [name for name in names if name not in place_of_name]
    if missing:
        raise InputError(f"{file.where} lists the image {missing[0]!r}, which has no annotations.")
    places = np.array([place_of_name[name] for name in names], dtype=np.int64)
    box_count = np.bincount(truth.image, minlength=len(truth.images))
    first_box = box_count.cumsum() - box_count

    list_membership = np.zeros(len(truth), dtype=np.int64)
    for bit, level in enumerate(LEVELS):
        for place, rows in zip(places, _cells(file, f"{level}_gt_list"), strict=False):
            if not ((rows >= 1) & (rows <= box_count[place])).all():
                raise InputError(
                    f"{file.where} lists a box that the image {truth.images.names[place]!r} "
                    "lacks. Use the annotations that it came with."
                )
            list_membership[first_box[place] + rows.astype(np.int64) - 1] |= 1 << bit
    listed = replace(truth, list_membership=list_membership, subset_lists=LEVELS).on_images(places)
    return replace(listed, images=replace(listed.images, whole=truth.images))


def _recognises_truth(source: Source, hints: Hints) -> bool:
    files = text_files(source)
    has_its_name = bool(files) and files[0].name.lower().endswith(".jpg.txt")
    return has_its_name and _all_have_counts(source, hints)


WIDERPERSON = Format(
    "widerperson",
    truth=Reader("WiderPerson's annotations", _recognises_truth, _read_truth),
    detections=Reader("WiderPerson's results", _all_have_counts, _read_detections),
)
