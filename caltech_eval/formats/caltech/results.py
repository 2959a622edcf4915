"""The kit's result folders: set06/V000.txt for a video, or set06/V000/I00029.txt for a frame.

The kit joins a video's frame files as it goes, so a folder may hold both. The video's file wins.
"""

import re
from collections.abc import Iterator

import numpy as np

from caltech_eval.boxes import Detections, Frames, Images, Ints
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.boxes.images import video_name
from caltech_eval.engine.ranking import run_starts
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.files.writing import Written
from caltech_eval.formats.common.box_rows import BoxRows, box_table, read_rows
from caltech_eval.formats.common.folders import (
    begins_with_numbers,
    first_row,
    same_image_error,
    text_files,
)
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading, Writer
from caltech_eval.formats.common.frame_names import by_video, known_frames, parse_frames, video_of
from caltech_eval.formats.common.records import one_class
from caltech_eval.formats.common.text_writing import rows_text
from caltech_eval.messages import counted, listed, option
from caltech_eval.tables.cells import as_number

_VIDEO_ORDER = "frame x y w h score"
_FRAME_ORDER = "x y w h score"
_KITS_FRAME_FILE = re.compile(r"I\d+", re.IGNORECASE)  # in its video's folder


def _recognises(source: Source, hints: Hints) -> bool:
    if any(video_of(file) is not None for file in source.having(".txt", ".csv")):
        return True
    files = text_files(source)
    if not files or parse_frames([files[0].full_name]) is None:
        return False
    if not begins_with_numbers(source, hints, len(_FRAME_ORDER.split())):
        return False
    # YOLO's labels have five numbers too, but the last four are fractions.
    return max(as_number(cell) for cell in first_row(source, hints)[1:]) > 1


def _frame_files(files: list[File], videos: set[int]) -> dict[File, Frames]:
    """The files for single frames of those videos."""
    found: dict[File, Frames] = {}
    seen: dict[tuple[int, int], File] = {}
    for file in files:
        frame = parse_frames([file.full_name])
        if frame is not None and frame.video[0] in videos:
            first = seen.setdefault((frame.video[0], frame.number[0]), file)
            if first is not file:
                raise same_image_error(first.where, file.where)
            found[file] = frame
    return found


def _read_video_files(files: dict[int, File], hints: Hints) -> tuple[BoxRows, Ints, Frames]:
    table = box_table(list(files.values()), hints.columns)
    rows = read_rows(table, _VIDEO_ORDER, hints)
    number = rows.frames()
    video = np.array(list(files), dtype=np.int64)[table.file_of_row]
    # Rows of one frame follow one another, so each run of them is looked up only once.
    starts_run = run_starts(video) | run_starts(number)
    return rows, np.cumsum(starts_run) - 1, Frames(video[starts_run], number[starts_run], 1)


def _read(source: Source, hints: Hints) -> list[Reading[Detections]]:
    files = source.having(".txt", ".csv")
    all_video_files = by_video(files)
    wanted = set(all_video_files)
    if hints.scored_images is not None:
        wanted = set(known_frames(hints.scored_images).video.tolist())
    video_files = {video: file for video, file in all_video_files.items() if video in wanted}
    frame_files = {}
    if video_files.keys() < wanted:
        frame_files = _frame_files(files, wanted - video_files.keys())
    missing = wanted - video_files.keys() - {frame.video[0] for frame in frame_files.values()}
    if missing:
        names = listed((f"{video_name(video)}.txt" for video in sorted(missing)), 3)
        raise InputError(
            f"{source.where} has no results for {names}. Add each (an empty file means no "
            f"detections), or score part of the data set with {option('dataset')}."
        )

    rows, image, frames = _read_video_files(video_files, hints)
    parts = [rows] if video_files or not frame_files else []
    if frame_files:
        parts.append(read_rows(box_table(list(frame_files), hints.columns), _FRAME_ORDER, hints))
        image = np.r_[image, len(frames.video) + parts[-1].table.file_of_row]
        frames = _with_frame_files(frames, list(frame_files.values()))
    if len({part.convention for part in parts}) > 1:
        raise InputError(f"The files in {source.where} have different headers. Make them equal.")
    found = Detections(
        images=Images.numbered(np.arange(len(frames.video)), frames),
        box=np.concatenate([part.box for part in parts]),
        convention=parts[0].convention,
        score=np.concatenate([part.columns["score"] for part in parts]),
        from_frame_file=np.arange(len(image)) >= len(rows) if frame_files else None,
        **one_class(NO_CLASS, image),
    )
    facts = [fact for part in parts for fact in part.facts]
    if len(all_video_files) > len(video_files):
        others = counted(len(all_video_files) - len(video_files), "video")
        facts.append(f"the files of {others} outside the ground truth not read")
    reading = Reading(
        boxes=found,
        files=files,
        images_by="frame",
        facts=tuple(facts),
        videos_by_frame={
            int(frame.video[0])
            for file, frame in frame_files.items()
            if _KITS_FRAME_FILE.fullmatch(file.stem)
        },
        decisions=tuple(decision for part in parts for decision in part.decisions),
    )
    return [reading]


def _with_frame_files(frames: Frames, of_files: list[Frames]) -> Frames:
    video = np.concatenate([frame.video for frame in of_files])
    named = Frames(video, np.concatenate([frame.number for frame in of_files]), of_files[0].base)
    if not len(frames.video):
        return named
    if named.base is None:
        raise InputError(
            "Frame files beside video files must be named as in set06/V000/I00029.txt."
        )
    return Frames(np.r_[frames.video, named.video], np.r_[frames.number, named.from_one], 1)


def _write(found: Detections) -> Iterator[Written]:
    frames = known_frames(found.images)
    rows = np.column_stack([frames.from_one[found.image], found.xywh, found.score])
    video_of_row = frames.video[found.image]
    for video in np.unique(frames.video).tolist():
        yield f"{video_name(video)}.txt", rows_text(rows[video_of_row == video].tolist(), ",")


RESULTS = Format(
    "caltech",
    detections=Reader("the Caltech kit's result files", _recognises, _read),
    detection_writer=Writer(_write, for_people=True),
)
