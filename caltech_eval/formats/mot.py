"""MOTChallenge: a file for each sequence, whose rows are frame, track, x, y, w, h and more.

A benchmark's folder has SEQUENCE/gt/gt.txt, SEQUENCE/det/det.txt and SEQUENCE/seqinfo.ini. Results
are SEQUENCE.txt. Frames count from 1, and the image of a frame is called SEQUENCE/000001.
"""

import os
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth, Images, encode
from caltech_eval.boxes.arrays import are_whole
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import BoxRows, box_table, fixed_rows
from caltech_eval.formats.common.folders import text_files
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.frame_names import MAX_FRAMES
from caltech_eval.messages import counted
from caltech_eval.tables.cells import as_number, heading_key, is_number

_ORDER = "frame track x y w h score kind visibility"  # a ground truth has a flag for the score
_EXPECTED = "frame, track, x, y, w, h, a score or a flag, and up to three more numbers"
_HEADER = "frame,id,bbleft,bbtop,bbwidth,bbheight,conf"  # as its manual names the columns
_HEADERS = {
    "gt": (f"{_HEADER},x,y,z", f"{_HEADER},class,visibility"),
    "det": (f"{_HEADER},x,y,z", _HEADER),
}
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


def _recognises(own_name: str, source: Source, hints: Hints) -> bool:
    first = next((file for file in _files(source, own_name) if file.head().strip()), None)
    if first is None or hints.columns:
        return False
    table = box_table([first.cut_to_head()])
    is_plain = ",".join(map(heading_key, table.header)) in ("", *_HEADERS[own_name])
    row = table.cells(0) if len(table) and is_plain else []
    if len(row) not in _WIDTHS or not all(map(is_number, row[:2])):
        return False
    # A damaged number further on is reported when the rows are read.
    frame, track, *rest = map(as_number, filter(is_number, row))
    is_in_pixels = max(rest[:4]) > 1
    # VisDrone's rows end in a class, truncation and occlusion, which are whole and not negative.
    is_visdrone = len(row) == max(_WIDTHS) and all(cell.isdecimal() for cell in row[-3:])
    has_tracks = len(row) >= _WIDTH_WITH_CLASSES and track.is_integer() and not is_visdrone
    return is_in_pixels and frame.is_integer() and (track == _NO_TRACK or has_tracks)


def _read_rows(source: Source, own_name: str) -> BoxRows:
    table = box_table(_files(source, own_name) or source.expecting(".txt"))
    width = max(len(table.cells(0)) if len(table) else 0, min(_WIDTHS))
    rows = fixed_rows(table, _ORDER, _EXPECTED, width)
    frame = rows.columns["frame"]
    is_frame = are_whole(frame) & (frame >= 1) & (frame <= MAX_FRAMES)
    table.refuse_rows(~is_frame, "MOTChallenge's frames are whole numbers that count from 1.")
    return rows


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
    import configparser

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
    rows = _read_rows(source, "gt")
    table = rows.table
    files = table.files
    frame = rows.frames()
    flag = rows.columns["score"]
    advice = "Give the ground truth first, and then the detections."
    table.refuse_rows(~np.isin(flag, (0, 1)), f"this row has a score, as results do. {advice}")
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
    images = replace(images, attributes={"video": videos})

    first_images = lengths.cumsum() - lengths
    image = first_images[table.file_of_row] + frame - 1
    truth = rows.truth(images, image, ignore=flag == 0, visibility=None).as_one_class("person")
    facts: tuple[str, ...] = ()
    has_kinds = len(table) and len(table.cells(0)) == _WIDTH_WITH_CLASSES
    if has_kinds and (rows.columns["kind"] > 0).any():
        kind = rows.columns["kind"]
        _refuse_own_classes(source, kind)
        is_ignored = np.isin(kind, _IGNORED_PEOPLE)
        is_person = is_ignored | (kind == _PEDESTRIAN)
        ignore = truth.flag("ignore") | is_ignored
        truth = replace(truth, ignore=ignore, visibility=rows.columns["visibility"]).take(is_person)
        if not is_person.all():
            others = counted(int((~is_person).sum()), "box", "boxes")
            facts = (f"{others} of vehicles, occluders and crowds removed",)
    return [rows.reading(truth, classes_by="name", facts=facts)]


def _refuse_own_classes(source: Source, classes: Floats) -> None:
    """CVAT exports any classes in this format, and lists them beside the ground truth."""
    listings = [file for file in source.files if file.stem == "labels"] + source.above("labels.txt")
    if listings and (classes != _PEDESTRIAN).any():
        raise InputError(
            f"{listings[0].where} gives the class numbers another meaning than MOTChallenge's, "
            "whose results have no classes. Export the annotations as COCO or as CVAT's XML."
        )


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    rows = _read_rows(source, "det")
    sequences = list(map(_sequence_name, rows.table.files))
    scored = hints.scored_images.videos if hints.scored_images else None
    if len(sequences) == 1 and scored is not None and len(scored[1]) == 1:
        sequences = list(scored[1])  # the results of a lone sequence may have any name
    image, pairs = encode(zip(rows.table.file_of_row.tolist(), rows.frames().tolist(), strict=True))
    images = Images.named([_image_name(sequences[file], number) for file, number in pairs])
    return [rows.reading(rows.detections(images, image), classes_by="name")]


MOT = Format(
    "mot",
    truth=Reader("MOTChallenge's ground truth", partial(_recognises, "gt"), _read_truth),
    detections=Reader("MOTChallenge's results", partial(_recognises, "det"), _read_detections),
    why_no_protocol="MOTChallenge's own score uses another matcher, and is not offered.",
)
