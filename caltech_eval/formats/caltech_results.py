"""The kit's result folders: set06/V000.txt for a video, or set06/V000/I00029.txt for a frame."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Bools, Detections, GroundTruth
from caltech_eval.boxes.images import Frames, parse_frames, video_name
from caltech_eval.errors import FrameShiftError, InputError, listed
from caltech_eval.formats.caltech_datasets import by_video, known_frames
from caltech_eval.formats.layout import are_fractions, read_rows
from caltech_eval.formats.locating import locate_frames
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.per_image import opening_rows
from caltech_eval.formats.source import Source
from caltech_eval.formats.table import Table, is_number
from caltech_eval.formats.writing import Written, rows_text


def _is_results(source: Source) -> bool:
    files = source.having(".txt", ".csv")
    if any(by_video([file]) for file in files if file.stem[-4:-3] in "Vv"):
        return True
    if not any(parse_frames([file.full_name]) for file in files[:3]):
        return False
    rows = [row for row in opening_rows(source).sample if len(row) == 5 and all(map(is_number, row))]
    return bool(rows) and not are_fractions(np.array(rows, dtype=float)[:, 1:])  # those would be YOLO's labels


def _read(source: Source, truth: GroundTruth, options: Options) -> Detections:
    """The kit joins a video's frame files as it goes, so a folder may hold both layouts. The joined file wins."""
    files, own = source.having(".txt", ".csv"), truth.images.frames
    wanted = set() if own is None else set(own.video.tolist())
    joined = {video: file for video, file in by_video(files).items() if video in wanted or own is None}
    parsed = ((file, parse_frames([file.full_name])) for file in files)
    apart = {file: f for file, f in parsed if f and f.video[0] in wanted and f.video[0] not in joined}
    if missing := sorted(wanted - joined.keys() - {int(frame.video[0]) for frame in apart.values()}):
        raise InputError(
            f"{source.where} has no results for {listed((f'{video_name(video)}.txt' for video in missing), 3)}. "
            "Add each (an empty file means no detections), or score part of the data set with --dataset."
        )
    pieces = []
    if joined or not apart:
        rows = read_rows(Table(list(joined.values())), "frame x y w h score")
        if len(rows.box) > 9 and (rows.box[:, 0] == -1).all():
            raise InputError(f"{rows.table.place(0)} has MOT's columns. Remove the second, which is always -1.")
        number = rows.columns["frame"]
        whole = np.where(number % 1 == 0, number, -1).astype(np.int64)
        frames = Frames(np.array(list(joined), dtype=np.int64)[rows.table.file_of_row], whole, 1)
        _refuse_frame_zero(frames, rows.box[:, 3] > 0, options, source.where)
        index, _, how = locate_frames(frames, truth, options, source.where)
        pieces.append((rows, index))
    if apart:
        rows = read_rows(Table(list(apart)), "x y w h score")
        videos, numbers, bases = zip(*apart.values(), strict=True)
        frames = Frames(np.concatenate(videos), np.concatenate(numbers), bases[0])
        index, _, how = locate_frames(frames, truth, options, source.where)
        scored, copies = np.unique(index[index >= 0], return_counts=True)
        if (copies > 1).any():
            first, second, *_ = (
                file.where for file, at in zip(apart, index, strict=True) if at == scored[copies.argmax()]
            )
            raise InputError(f"{first} and {second} are for the same frame. Name each detector's own folder.")
        pieces.append((rows, index[rows.table.file_of_row]))
    image = np.concatenate([index for _, index in pieces])
    detections = Detections(
        images=truth.images,
        image=image,
        box=np.concatenate([rows.box for rows, _ in pieces]),
        convention=pieces[0][0].convention,
        score=np.concatenate([rows.columns["score"] for rows, _ in pieces]),
        label=np.zeros_like(image),
        classes=("",),
        notes=(how,),
    )
    if not apart:
        return detections
    return replace(detections, fields={"frame_file": np.arange(len(image)) >= len(image) - len(pieces[-1][1])})


def _refuse_frame_zero(frames: Frames, real: Bools, options: Options, where: str) -> None:
    """A file that lists every frame from 0 has rows on the scored frames too, each one frame late."""
    if options.frame_base is None and all((real & (frames.number == frame)).any() for frame in (0, 1, 2)):
        raise FrameShiftError(
            f"{where} has detections on frames 0, 1, 2, ..., but the kit's result files count from 1. "
            "Give --frame-base 0 if it counts from 0, or else --frame-base 1."
        )


def write_detections(detections: Detections) -> Iterator[Written]:
    frames = known_frames(detections.images)
    rows = np.column_stack([frames.from_one[detections.image], detections.xywh, detections.score])
    for video in np.unique(frames.video).tolist():
        yield f"{video_name(video)}.txt", rows_text(rows[frames.video[detections.image] == video].tolist(), ",")


DETECTIONS = [Reader("caltech", "the Caltech kit's result files", _is_results, _read)]
