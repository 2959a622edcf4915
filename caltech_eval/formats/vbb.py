"""Caltech's video annotations: vbb files, their text form, and the annotations.json that converters make of them."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from caltech_eval.boxes import GroundTruth, encode
from caltech_eval.boxes.images import video_name
from caltech_eval.errors import InputError
from caltech_eval.formats import json_files, mat_elements
from caltech_eval.formats.caltech_datasets import MAX_FRAMES, Selection, by_video, known_frames, select_videos
from caltech_eval.formats.layout import first_non_finite
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.source import File, Source, parsing
from caltech_eval.formats.writing import Written

_VERSIONS = (0.06, 1.0, 1.1, 1.2, 1.3, 1.4)
_NOT_OCCLUDED = (0.0, 0.0, 0.0, 0.0)
_TEXT_OBJECT = re.compile(
    r"lbl='(.*)'\s+str=(-?\d+)\s+end=(-?\d+)\s+hide=\S+\s+"
    r"pos\s*=\s*\[([^\]]*)\]\s+posv\s*=\s*\[([^\]]*)\]\s+occl\s*=\s*\[([^\]]*)\]\s+lock\s*=\s*\[[^\]]*\]"
)


class Video(NamedTuple):
    frame_count: int
    # Of the scored frames, in stored order, which decides ties: the frame from 0, box, visible box and occluded flag.
    rows: list[Sequence[float]]
    labels: list[str]


def _parse_mat(data: bytes, step: int) -> Video:
    found = mat_elements.variables(data)
    if not found.keys() >= {"A", "vers"}:
        raise ValueError("the variable A or vers is missing; it may be cut short")
    if (version := found["vers"].numbers()[0]) not in _VERSIONS:
        raise ValueError(f"version {version} is unknown")
    at, (fields,) = found["A"].at, found["A"].records()
    frames, label_cells = at(fields["objLists"]).cells(), at(fields["objLbl"]).cells()
    (count,) = at(fields["nFrame"]).numbers()
    if count != len(frames):
        raise ValueError(f"it claims {count:,.0f} frames and holds {len(frames):,}")
    video, names = Video(len(frames), [], []), dict[float, str]()
    for frame in range(step - 1, len(frames), step):
        for record in at(frames[frame]).records():
            (identity,) = at(record["id"]).numbers()
            if not 1 <= identity <= len(label_cells):
                raise ValueError(f"frame {frame + 1} has an object without a label")
            if identity not in names:
                names[identity] = at(label_cells[int(identity) - 1]).text()
            x, y, w, h = at(record["pos"]).numbers()
            visible = at(record["posv"]).numbers() if version > 1.1 else _NOT_OCCLUDED
            occluded = max(at(record["occl"]).numbers(), default=0)
            video.rows.append((frame, x, y, w, h, *(visible if len(visible) == 4 else _NOT_OCCLUDED), occluded))
            video.labels.append(names[identity])
    return video


def _parse_text(text: str, step: int) -> Video:
    head, objects = re.search(r"nFrame=(\d+)\s+n=(\d+)", text), _TEXT_OBJECT.findall(text)
    if not head or len(objects) != int(head[2]):
        raise ValueError("it is cut short, or lists fewer objects than its header says")
    video = Video(int(head[1]), [], [])
    for label, first, last, *lists in objects:
        length = int(last) - int(first) + 1 if int(first) > 0 else 0
        boxes, visible, occluded = (np.array(values.replace(";", " ").split(), dtype=float) for values in lists)
        columns = [boxes.reshape(length, 4), visible.reshape(length, 4), occluded.reshape(length, 1)]
        if int(last) > video.frame_count:
            raise ValueError(f"an object ends at frame {last}, after the video")
        rows = np.column_stack([np.arange(length) + int(first) - 1, *columns])[-int(first) % step :: step]
        video.rows.extend(rows.tolist())
        video.labels.extend([label] * len(rows))
    return video


def _parse_json(annotation: dict[str, Any], step: int) -> Video:
    video = Video(int(annotation["nFrame"]), [], [])
    for frame, objects in annotation["frames"].items():
        if not 0 <= int(frame) < video.frame_count:
            raise ValueError(f"frame {frame} lies outside its video")
        for item in objects if (int(frame) + 1) % step == 0 else ():
            x, y, w, h = map(float, item["pos"])
            visible = item["posv"] if isinstance(item["posv"], list) and len(item["posv"]) == 4 else _NOT_OCCLUDED
            video.rows.append((int(frame), x, y, w, h, *map(float, visible), bool(item.get("occl"))))
            video.labels.append(str(item["lbl"]))
    return video


def parse(file: File, step: int) -> Video:
    with parsing(file.where, "a vbb file"):
        data = file.read()
        video = _parse_text(file.text(), step) if b"% vbb" in data[:64] else _parse_mat(data, step)
        if video.frame_count > MAX_FRAMES:
            raise ValueError(f"it claims {video.frame_count:,} frames, and the limit is {MAX_FRAMES:,}")
        return video


def join(selection: Selection, read: Callable[[int], tuple[Video, str]], where: str) -> GroundTruth:
    """One ground truth from the selected videos. `read` gives each, and where it is."""
    counts, tables, labels, first_image = {}, [], [], 0
    for number in selection.videos:
        video, place = read(number)
        table = np.array(video.rows, dtype=np.float64).reshape(-1, 10)
        if (row := first_non_finite(table)) is not None:
            raise InputError(f"{place}, frame {table[row, 0] + 1:.0f}: a box is not finite. Mend the annotation.")
        table[:, 0] = first_image + table[:, 0] // selection.step
        counts[number], first_image = video.frame_count, first_image + video.frame_count // selection.step
        tables.append(table)
        labels += video.labels
    rows, (label, classes) = np.concatenate(tables), encode(labels)
    return GroundTruth(
        images=selection.images(counts, where),
        image=rows[:, 0].astype(np.int64),
        box=rows[:, 1:5],
        label=label,
        classes=classes,
        fields={"visible_box": rows[:, 5:9], "occluded": rows[:, 9]},
        **selection.described,
    )


def annotation_files(source: Source) -> dict[int, File]:
    texts = (file for file in source.having(".txt") if b"% vbb" in file.head()[:64])
    return by_video(source.having(".vbb") or texts)


def _read_files(source: Source, options: Options) -> GroundTruth:
    files = annotation_files(source)
    selection = select_videos(files, options, source.where)
    return join(selection, lambda video: (parse(files[video], selection.step), files[video].where), source.where)


def _read_json(source: Source, options: Options) -> GroundTruth:
    file = source.the(".json")
    sets = json_files.decode(file, dict[str, dict[str, dict[str, Any]]])
    with parsing(file.where, "a converter's annotations.json"):
        videos = {int(s[3:]) * 1000 + int(v[1:]): found for s in sets for v, found in sets[s].items()}
        selection = select_videos(videos, options, source.where)
        return join(selection, lambda video: (_parse_json(videos[video], selection.step), file.where), source.where)


def _is_vbb(source: Source) -> bool:
    return bool(source.having(".vbb")) or any(b"% vbb" in file.head()[:64] for file in source.having(".txt")[:1])


TRUTH = [
    Reader("vbb", "Caltech vbb annotations", _is_vbb, _read_files),
    Reader("vbb-json", "a converter's annotations.json", partial(json_files.begins, rb'\{\s*"set\d\d"'), _read_json),
]


def write_truth(truth: GroundTruth) -> Iterator[Written]:
    """Each box becomes an object of its own, since only vbb knows who is who across frames."""
    import scipy.io

    frames = known_frames(truth.images)
    labels = np.where(truth.flagged, "ignore", np.array(truth.label_names, dtype=object))
    visible, occluded = (
        truth.fields.get("visible_box", np.zeros((len(truth), 4))),
        truth.fields.get("occluded", np.zeros(len(truth))),
    )
    box, frame = truth.xywh, frames.from_one[truth.image].astype(np.float64)
    for video in np.unique(frames.video).tolist():
        rows = np.flatnonzero(frames.video[truth.image] == video)
        lists = np.empty((1, frames.from_one[frames.video == video].max()), dtype=object)
        lists.fill(np.zeros((0, 0)))
        for number in np.unique(frame[rows]):
            here = [
                (n + 1.0, box[r], float(occluded[r]), 0.0, visible[r]) for n, r in enumerate(rows) if frame[r] == number
            ]
            lists[0, int(number) - 1] = np.array(
                here, [(name, object) for name in ("id", "pos", "occl", "lock", "posv")]
            )
        annotation = {"nFrame": float(lists.size), "objLists": lists, "maxObj": float(len(rows))}
        annotation |= {
            "objInit": np.ones(len(rows)),
            "objLbl": labels[rows],
            "objStr": frame[rows],
            "objEnd": frame[rows],
        }
        annotation |= {"objHide": np.zeros(len(rows)), "altered": 0.0, "log": 0.0, "logLen": 0.0}
        scipy.io.savemat(content := io.BytesIO(), {"A": annotation, "vers": _VERSIONS[-1]}, do_compression=True)
        yield f"{video_name(video)}.vbb", content.getvalue()
