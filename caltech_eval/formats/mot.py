"""MOTChallenge: a file for each sequence, whose rows are frame, track, x, y, w, h and more.

A benchmark's folder has SEQUENCE/gt/gt.txt, SEQUENCE/det/det.txt and SEQUENCE/seqinfo.ini. Results
are SEQUENCE.txt. Frames count from 1, and the image of a frame is called SEQUENCE/000001.
"""

import configparser
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import ClassList, Detections, Floats, GroundTruth, Images, Ints, encode
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import box_table, check_finite
from caltech_eval.formats.common.folders import text_files
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.frame_names import MAX_FRAMES
from caltech_eval.messages import counted
from caltech_eval.tables.cells import as_number, is_number
from caltech_eval.tables.table import Table

_ORDER = "frame, track, x, y, w, h, a score or a flag, and up to three more numbers"
_FRAME, _BOX, _SCORE_OR_FLAG, _CLASS, _VISIBILITY = 0, slice(2, 6), 6, 7, 8
_WIDTH_WITH_CLASSES = 9  # of the ground truth since 2016
_WIDTHS = range(7, 11)
_NO_TRACK = -1
_PEDESTRIAN = 1
_IGNORED_PEOPLE = (2, 7, 8, 12)  # on a vehicle, static, distractor, reflection
_INFO = "seqinfo.ini"
_OWN_NAMES = ("gt", "det")  # of a sequence's files, and of their folders


class _Sequence(NamedTuple):
    name: str
    length: int
    size: tuple[float, float]


def _files(source: Source, own_name: str) -> list[File]:
    """A benchmark's folder holds both sides."""
    files = text_files(source)
    others = [file for file in files if source.alone or file.stem not in _OWN_NAMES]
    return [file for file in files if file.stem == own_name] or others


def _has_its_rows(files: Sequence[File], hints: Hints) -> bool:
    first = next((file for file in files if file.head().strip()), None)
    if first is None or hints.columns:
        return False
    table = box_table([first.cut_to_head()])
    row = table.cells(0) if len(table) and not table.header else []
    if len(row) not in _WIDTHS or not all(map(is_number, row[:2])):
        return False
    # A damaged number further on is reported when the rows are read.
    frame, track, *rest = map(as_number, filter(is_number, row))
    is_in_pixels = max(rest[:4]) > 1
    # VisDrone's rows end in a class, truncation and occlusion, which are whole and not negative.
    is_visdrone = len(row) == max(_WIDTHS) and all(cell.isdecimal() for cell in row[_CLASS:])
    has_tracks = len(row) >= _WIDTH_WITH_CLASSES and track.is_integer() and not is_visdrone
    return is_in_pixels and frame.is_integer() and (track == _NO_TRACK or has_tracks)


def _read_rows(files: Sequence[File]) -> tuple[Table, Floats, Ints]:
    """The table, its numbers and its frames."""
    table = box_table(files)
    width = max(len(table.cells(0)) if len(table) else 0, min(_WIDTHS))
    values = np.column_stack(list(table.read(width, range(width), expected=_ORDER).values()))
    check_finite(table, values[:, :_SCORE_OR_FLAG])
    frame = values[:, _FRAME].astype(np.int64)
    is_frame = (frame == values[:, _FRAME]) & (frame >= 1) & (frame <= MAX_FRAMES)
    if not is_frame.all():
        place = table.place(int(np.argmin(is_frame)))
        raise InputError(f"{place}: MOTChallenge's frames are whole numbers that count from 1.")
    return table, values, frame


def _folder_of_sequence(file: File) -> str:
    folder = os.path.dirname(file.full_name)
    return os.path.dirname(folder) if os.path.basename(folder) in _OWN_NAMES else folder


def _sequence_name(file: File) -> str:
    return os.path.basename(_folder_of_sequence(file)) if file.stem in _OWN_NAMES else file.stem


def _sequence(source: Source, file: File, last_frame: int) -> _Sequence:
    """Without its seqinfo.ini, a sequence ends with its last annotated frame."""
    name = _sequence_name(file)
    folder = _folder_of_sequence(file)
    nearby = [*source.having(".ini"), *source.above(_INFO), *source.above(_INFO, 2)]
    info = next((one for one in nearby if one.full_name == f"{folder}/{_INFO}"), None)
    if info is None or file.stem not in _OWN_NAMES:
        return _Sequence(name, last_frame, (0, 0))
    with parsing(info.where, "a seqinfo.ini with seqLength, imWidth and imHeight"):
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_string(info.text())
        section = parser["Sequence"]
        length = int(section["seqLength"])
        if not last_frame <= length <= MAX_FRAMES:
            raise ValueError(f"seqLength is {length}, and frame {last_frame} is annotated")
        return _Sequence(name, length, (float(section["imWidth"]), float(section["imHeight"])))


def _image_name(sequence: str, frame: int) -> str:
    return f"{sequence}/{frame:06}"


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    files = _files(source, "gt") or source.expecting(".txt")
    table, values, frame = _read_rows(files)
    is_flag = np.isin(values[:, _SCORE_OR_FLAG], (0, 1))
    if not is_flag.all():
        raise InputError(
            f"{table.place(int(np.argmin(is_flag)))}: this row has a score, so these are "
            "MOTChallenge's results. Give the ground truth first, and then the detections."
        )
    last_frames = np.zeros(len(files), dtype=np.int64)
    np.maximum.at(last_frames, table.file_of_row, frame)
    sequences = [_sequence(source, *pair) for pair in zip(files, last_frames.tolist(), strict=True)]
    if len({one.name for one in sequences}) < len(sequences):
        raise InputError(
            f"{source.where} has two sequences of one name. Give the folder of one split."
        )
    lengths = np.array([one.length for one in sequences])
    names = [_image_name(one.name, number + 1) for one in sequences for number in range(one.length)]
    images = Images.named(names, np.repeat([one.size for one in sequences], lengths, axis=0))
    videos = np.array([one.name for one in sequences], dtype=object).repeat(lengths)

    first_images = lengths.cumsum() - lengths
    truth = GroundTruth(
        images=replace(images, attributes={"video": videos}),
        class_list=ClassList.named(["person"]),
        image=first_images[table.file_of_row] + frame - 1,
        label=np.zeros_like(frame),
        box=values[:, _BOX],
        ignore=values[:, _SCORE_OR_FLAG] == 0,
    )
    facts = []
    if values.shape[1] == _WIDTH_WITH_CLASSES and (values[:, _CLASS] > 0).any():
        _refuse_own_classes(source, values[:, _CLASS])
        is_ignored = np.isin(values[:, _CLASS], _IGNORED_PEOPLE)
        is_person = is_ignored | (values[:, _CLASS] == _PEDESTRIAN)
        ignore = truth.flag("ignore") | is_ignored
        truth = replace(truth, ignore=ignore, visibility=values[:, _VISIBILITY]).take(is_person)
        if not is_person.all():
            others = counted(int((~is_person).sum()), "box", "boxes")
            facts.append(f"{others} of vehicles, occluders and crowds removed")
    return [Reading(boxes=truth, files=files, decisions=table.decisions, facts=tuple(facts))]


def _refuse_own_classes(source: Source, classes: Floats) -> None:
    """CVAT exports any classes in this format, and lists them beside the ground truth."""
    listings = [file for file in source.files if file.stem == "labels"] + source.above("labels.txt")
    if listings and (classes != _PEDESTRIAN).any():
        raise InputError(
            f"{listings[0].where} gives the class numbers another meaning than MOTChallenge's, "
            "whose results have no classes. Export the annotations as COCO or as CVAT's XML."
        )


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    files = _files(source, "det") or source.expecting(".txt")
    table, values, frame = _read_rows(files)
    sequences = list(map(_sequence_name, files))
    scored = hints.scored_images.videos if hints.scored_images else None
    if len(files) == 1 and scored is not None and len(scored[1]) == 1:
        sequences = list(scored[1])  # the results of a lone sequence may have any name
    image, pairs = encode(zip(table.file_of_row.tolist(), frame.tolist(), strict=True))
    found = Detections(
        images=Images.named([_image_name(sequences[file], number) for file, number in pairs]),
        class_list=ClassList.named([NO_CLASS]),
        image=image,
        label=np.zeros_like(image),
        box=values[:, _BOX],
        score=values[:, _SCORE_OR_FLAG],
    )
    return [Reading(boxes=found, files=files, decisions=table.decisions)]


def _recognises_truth(source: Source, hints: Hints) -> bool:
    return _has_its_rows(_files(source, "gt"), hints)


def _recognises_detections(source: Source, hints: Hints) -> bool:
    return _has_its_rows(_files(source, "det"), hints)


MOT = Format(
    "mot",
    truth=Reader("MOTChallenge's ground truth", _recognises_truth, _read_truth),
    detections=Reader("MOTChallenge's results", _recognises_detections, _read_detections),
    why_no_protocol="MOTChallenge's own score uses another matcher, and is not offered.",
)
