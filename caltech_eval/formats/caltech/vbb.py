"""Caltech's video annotations: vbb files, their text form, and converters' annotations.json."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import GroundTruth
from caltech_eval.boxes.conventions import first_non_finite
from caltech_eval.boxes.images import VIDEOS_PER_SET, video_name
from caltech_eval.errors import InputError, parsing
from caltech_eval.files import json_files, mat_elements
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.files.writing import Written
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading, Writer
from caltech_eval.formats.common.frame_names import MAX_FRAMES, by_video, frame_images, known_frames
from caltech_eval.formats.common.records import named_classes

_VERSIONS = (0.06, 1.0, 1.1, 1.2, 1.3, 1.4)
_FIRST_WITH_VISIBLE_BOX = 1.2
_NOT_OCCLUDED = (0.0, 0.0, 0.0, 0.0)
_ROW_LENGTH = 10
_TEXT_MARK = b"% vbb"
_TEXT_OBJECT = re.compile(
    r"lbl='(.*)'\s+str=(-?\d+)\s+end=(-?\d+)\s+hide=\S+\s+"
    r"pos\s*=\s*\[([^\]]*)\]\s+posv\s*=\s*\[([^\]]*)\]\s+"
    r"occl\s*=\s*\[([^\]]*)\]\s+lock\s*=\s*\[[^\]]*\]"
)


class Video(NamedTuple):
    """The objects of the scored frames, in stored order, which decides ties."""

    frame_count: int
    rows: list[Sequence[float]]  # the frame from 0, the box, the visible box, the occluded flag
    labels: list[str]


def _parse_mat(data: bytes, step: int) -> Video:
    variables = mat_elements.variables(data)
    if not variables.keys() >= {"A", "vers"}:
        raise ValueError("the variable A or vers is missing; it may be cut short")
    version = variables["vers"].numbers()[0]
    if version not in _VERSIONS:
        raise ValueError(f"version {version} is unknown")
    at = variables["A"].at
    numbers_at = variables["A"].numbers_at
    (fields,) = variables["A"].records()
    frames = at(fields["objLists"]).cells()
    label_cells = at(fields["objLbl"]).cells()
    (frame_count,) = at(fields["nFrame"]).numbers()
    if frame_count != len(frames):
        raise ValueError(f"it claims {frame_count:,.0f} frames and holds {len(frames):,}")

    video = Video(len(frames), [], [])
    labels: dict[float, str] = {}
    for frame in range(step - 1, len(frames), step):
        for record in at(frames[frame]).records():
            (object_id,) = numbers_at(record["id"])
            if not 1 <= object_id <= len(label_cells):
                raise ValueError(f"frame {frame + 1} has an object without a label")
            if object_id not in labels:
                labels[object_id] = at(label_cells[int(object_id) - 1]).text()
            x, y, w, h = numbers_at(record["pos"])
            visible = numbers_at(record["posv"]) if version >= _FIRST_WITH_VISIBLE_BOX else ()
            occluded = max(numbers_at(record["occl"]), default=0)
            video.rows.append((frame, x, y, w, h, *_visible_box(visible), occluded))
            video.labels.append(labels[object_id])
    return video


def _visible_box(values: Any) -> Sequence[float]:
    """Anything but four numbers stands for "not occluded"."""
    is_box = isinstance(values, list | tuple) and len(values) == 4
    return values if is_box else _NOT_OCCLUDED


def _parse_text(text: str, step: int) -> Video:
    head = re.search(r"nFrame=(\d+)\s+n=(\d+)", text)
    objects = _TEXT_OBJECT.findall(text)
    if not head or len(objects) != int(head[2]):
        raise ValueError("it is cut short, or lists fewer objects than its header says")
    video = Video(int(head[1]), [], [])
    for label, first_text, last_text, *lists in objects:
        first = int(first_text)  # frames count from 1 here, and an unused object has -1
        last = int(last_text)
        if last > video.frame_count:
            raise ValueError(f"an object ends at frame {last}, after the video")
        length = last - first + 1 if first > 0 else 0
        boxes, visible, occluded = (np.array(t.replace(";", " ").split(), float) for t in lists)
        columns = [boxes.reshape(length, 4), visible.reshape(length, 4), occluded.reshape(length)]
        frames = np.arange(length) + first
        rows = np.column_stack([frames - 1, *columns])[frames % step == 0]
        video.rows.extend(rows.tolist())
        video.labels.extend([label] * len(rows))
    return video


def _parse_json(annotation: dict[str, Any], step: int) -> Video:
    video = Video(int(annotation["nFrame"]), [], [])
    for key, objects in annotation["frames"].items():
        frame = int(key)
        if not 0 <= frame < video.frame_count:
            raise ValueError(f"frame {frame} lies outside its video")
        if (frame + 1) % step:
            continue
        for item in objects:
            x, y, w, h = map(float, item["pos"])
            visible = map(float, _visible_box(item["posv"]))
            video.rows.append((frame, x, y, w, h, *visible, bool(item.get("occl"))))
            video.labels.append(str(item["lbl"]))
    return video


def parse(file: File, step: int) -> Video:
    with parsing(file.where, "a vbb file"):
        data = file.read()
        if _is_text(data):
            return _parse_text(file.text(), step)
        return _parse_mat(data, step)


def _is_text(data: bytes) -> bool:
    return _TEXT_MARK in data[:64]


def _join(videos: Mapping[int, Video], step: int, where: str) -> GroundTruth:
    tables = [np.zeros((0, _ROW_LENGTH))]
    labels = []
    first_image = 0
    for number, video in videos.items():
        if not 0 <= video.frame_count <= MAX_FRAMES:
            raise InputError(
                f"{where}: {video_name(number)} claims {video.frame_count:,} frames; "
                f"the limit is {MAX_FRAMES:,}."
            )
        table = np.array(video.rows, dtype=np.float64).reshape(-1, _ROW_LENGTH)
        row = first_non_finite(table)
        if row is not None:
            raise InputError(
                f"{where}, {video_name(number)}, frame {table[row, 0] + 1:.0f}: a box is not "
                "finite. Fix the annotation."
            )
        table[:, 0] = first_image + table[:, 0] // step
        first_image += video.frame_count // step
        tables.append(table)
        labels += video.labels
    rows = np.concatenate(tables)
    return GroundTruth(
        images=frame_images({number: video.frame_count for number, video in videos.items()}, step),
        image=rows[:, 0].astype(np.int64),
        box=rows[:, 1:5],
        visible_box=rows[:, 5:9],
        occluded=rows[:, 9],
        **named_classes(labels),
    )


def _video_files(source: Source) -> dict[int, File]:
    files = source.having(".vbb") or [f for f in source.having(".txt") if _is_text(f.head())]
    return by_video(files)


def _recognises_files(source: Source, hints: Hints) -> bool:
    first_text = source.having(".txt")[:1]
    return bool(source.having(".vbb")) or any(_is_text(file.head()) for file in first_text)


def _read_files(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    files = _video_files(source)
    videos = {number: parse(files[number], hints.step) for number in hints.videos or ()}
    return [Reading(boxes=_join(videos, hints.step, source.where), files=list(files.values()))]


def _json_videos(source: Source) -> dict[int, dict[str, Any]]:
    file = source.only(".json")
    sets = json_files.decode(file, dict[str, dict[str, dict[str, Any]]])
    with parsing(file.where, "a converter's annotations.json"):
        return {
            int(set_name.removeprefix("set")) * VIDEOS_PER_SET + int(name[1:]): annotation
            for set_name, videos in sets.items()
            for name, annotation in videos.items()
        }


def _recognises_json(source: Source, hints: Hints) -> bool:
    keys = json_files.opening_keys(source)
    has_set = any(re.fullmatch(r"set\d\d", key) for key in keys)
    return has_set and any(re.fullmatch(r"V\d{3}", key) for key in keys)


def _read_json(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    file = source.only(".json")
    annotations = source.remember(_json_videos)
    with parsing(file.where, "a converter's annotations.json"):
        videos = {n: _parse_json(annotations[n], hints.step) for n in hints.videos or ()}
    return [Reading(boxes=_join(videos, hints.step, file.where), files=[file])]


def _write(truth: GroundTruth) -> Iterator[Written]:
    import scipy.io

    frames = known_frames(truth.images)
    for video in np.unique(frames.video).tolist():
        variables = {
            "A": _video_struct(truth.on_images(frames.video == video)),
            "vers": _VERSIONS[-1],
        }
        content = io.BytesIO()
        scipy.io.savemat(content, variables, do_compression=True)
        yield f"{video_name(video)}.vbb", content.getvalue()


def _video_struct(truth: GroundTruth) -> dict[str, Any]:
    """Each box becomes an object of its own, since only vbb knows who is who across frames."""
    frame_of_image = known_frames(truth.images).from_one
    frame = frame_of_image[truth.image]
    box = truth.xywh
    visible = np.zeros_like(box) if truth.visible_box is None else truth.visible_box
    occluded = np.zeros(len(box)) if truth.occluded is None else truth.occluded
    fields = [(name, object) for name in ("id", "pos", "occl", "lock", "posv")]
    object_lists = np.empty((1, frame_of_image.max()), dtype=object)
    object_lists.fill(np.zeros((0, 0)))
    for number in np.unique(frame).tolist():
        rows = np.flatnonzero(frame == number).tolist()
        objects = [(row + 1.0, box[row], float(occluded[row]), 0.0, visible[row]) for row in rows]
        object_lists[0, number - 1] = np.array(objects, fields)
    return {
        "nFrame": float(object_lists.size),
        "objLists": object_lists,
        "maxObj": float(len(box)),
        "objInit": np.ones(len(box)),
        "objLbl": np.where(truth.flagged, "ignore", np.array(truth.label_names, dtype=object)),
        "objStr": frame.astype(np.float64),
        "objEnd": frame.astype(np.float64),
        "objHide": np.zeros(len(box)),
        "altered": 0.0,
        "log": 0.0,
        "logLen": 0.0,
    }


VBB = Format(
    "vbb",
    truth=Reader("Caltech vbb annotations", _recognises_files, _read_files),
    truth_writer=Writer(
        _write, for_people=True, columns=("visible_box", "occluded"), flags_as="ignore regions"
    ),
    videos=_video_files,
)
VBB_JSON = Format(
    "vbb-json",
    truth=Reader("a converter's annotations.json", _recognises_json, _read_json),
    videos=lambda source: source.remember(_json_videos),
)
