"""A YOLO data set's data.yaml, which names the classes and the validation pictures.

As in Ultralytics, `val` is a folder of pictures, a file that lists pictures, or several of those.
A picture's labels are in the same path with "labels" for the last "images", or else beside it.
"""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.boxes import GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.files.file import File, file_on_disk
from caltech_eval.files.input_log import log_input, log_picture_folder
from caltech_eval.files.pictures import PICTURES
from caltech_eval.files.source import Source, open_file, open_source
from caltech_eval.formats.common.box_rows import box_table
from caltech_eval.formats.common.class_lists import read_yaml
from caltech_eval.formats.common.folders import annotated_images, images_of
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading, WrongFormatError
from caltech_eval.formats.common.splits import choose_split
from caltech_eval.formats.yolo.label_rows import YAML, keypoint_numbers, read_labels
from caltech_eval.messages import listed, option

_USUAL_SPLIT = "val"
_SPLITS = ("train", _USUAL_SPLIT, "test")


def mirrored(path: str, folder: str, other_folder: str) -> str:
    """The path with the last folder of that name replaced."""
    parts = os.path.abspath(path).split(os.sep)
    if folder in parts:
        last = len(parts) - 1 - parts[::-1].index(folder)
        parts[last] = other_folder
    return os.sep.join(parts)


def mirrored_as_typed(path: str, folder: str, other_folder: str) -> str:
    """Relative if the path is. Windows has no way from the current folder to another drive."""
    way = os.path.relpath(mirrored(path, folder, other_folder), path)
    return os.path.normpath(os.path.join(path, way))


def _find(entry: str, content: dict[str, Any], file: File) -> str:
    """Where an entry of `val` is. Data sets get moved, so `path` is often out of date."""
    here = os.path.dirname(file.where)
    root = os.path.expanduser(content.get("path") or "")
    roots = [os.path.join(here, root)]
    if root:
        roots += [root, os.path.join("datasets", root), here]
    # Roboflow writes "../valid/images" for a folder that is beside the file.
    names = [entry.replace("\\", "/"), entry.replace("\\", "/").removeprefix("../")]
    places = [os.path.normpath(os.path.join(root, name)) for name in names for root in roots]
    for place in places:
        if os.path.exists(place):
            return place
    raise InputError(
        f"{file.where} names the images {entry!r}, which are not in "
        f"{listed(dict.fromkeys(places))}. Fix its path, or give the folder of labels instead."
    )


def _followed(place: str) -> str:
    """Ultralytics follows links before it looks for labels. Older releases did not."""
    target = os.path.realpath(place)
    labels = mirrored(target, "images", "labels")
    return target if labels != target and os.path.isdir(labels) else place


def _listed_pictures(listing: str) -> list[str]:
    paths = []
    for line in open_file(listing).lines():
        line = line.replace("\\", "/")
        beside_list = os.path.join(os.path.dirname(listing), line)
        if not os.path.exists(beside_list):  # CVAT writes "data/" for the list's own folder
            beside_list = os.path.join(os.path.dirname(listing), line.removeprefix("data/"))
        from_here = not line.startswith("./") and os.path.exists(line)
        paths.append(line if from_here else beside_list)
        if not os.path.isfile(paths[-1]):
            raise InputError(f"{listing} lists {line}, which does not exist. Fix the list.")
        log_input(paths[-1])
    return paths


def _entries(content: dict[str, Any]) -> dict[str, list[str]]:
    """Of each split that the file has."""
    given = {name: content.get(name) for name in _SPLITS}
    given["val"] = given["val"] or content.get("validation")
    lists = {name: one if isinstance(one, list) else [one] for name, one in given.items() if one}
    return {name: list(map(str, entries)) for name, entries in lists.items()}


def _names_in_other_splits(
    paths: list[str], content: dict[str, Any], file: File
) -> dict[str, frozenset[str]]:
    """For each other split, the names that it has for other pictures than these."""
    own = {_stem(path): path for path in paths}
    shared = {}
    for split, entries in _entries(content).items():
        if split == _USUAL_SPLIT:
            continue
        others: list[str] = []
        with suppress(InputError):  # a split that is not on this machine has no results here
            for entry in entries:
                others += _unchecked_paths(_find(entry, content, file))
        namesakes = [path for path in others if _stem(path) in own and os.path.exists(path)]
        shared[split] = frozenset(
            _stem(path) for path in namesakes if not os.path.samefile(path, own[_stem(path)])
        )
    return shared


def _unchecked_paths(place: str) -> list[str]:
    """Those in a folder or a list. It is quick, for a training split may be large."""
    if os.path.isdir(place):
        return [os.path.join(place, name) for name in os.listdir(place)]
    folder = os.path.dirname(place)
    return [os.path.join(folder, line) for line in open_file(place).lines()]


def _stem(path: str) -> str:
    return os.path.basename(path).rpartition(".")[0]


def _pictures(entries: list[str], content: dict[str, Any], file: File) -> list[str]:
    paths = []
    for entry in entries:
        place = _followed(_find(entry, content, file))
        if os.path.isdir(place):
            log_picture_folder(place)
            log_input(mirrored(place, "images", "labels"))
            paths += [picture.where for picture in open_source(place).having(*PICTURES)]
        else:
            paths += _listed_pictures(place)
    if not paths:
        raise InputError(f"In {file.where}, {listed(entries)} holds no images.")
    return sorted(set(map(os.path.abspath, paths)))


def _label_file(picture: str) -> File | None:
    stem = os.path.splitext(picture)[0]
    for path in (f"{mirrored(stem, 'images', 'labels')}.txt", f"{stem}.txt"):
        log_input(path)
        if os.path.isfile(path):
            return file_on_disk(path.replace(os.sep, "/"), path)
    return None


def _refuse_other_pictures(paths: list[str], given: list[File], where: str) -> None:
    """Another split's pictures may have the same names."""
    given_paths = {os.path.realpath(file.where) for file in given}
    if given and given_paths.isdisjoint(map(os.path.realpath, paths)):
        labels = mirrored_as_typed(os.path.dirname(given[0].where) or os.curdir, "images", "labels")
        raise InputError(
            f"{where} is scored on the images of its val entry, and {option('images')} has others. "
            f"Name their split with {option('split')}, or give their labels instead: {labels}."
        )


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    file = source.only(*YAML)
    content = read_yaml(file)
    entries = _entries(content)
    if not hints.split and _USUAL_SPLIT not in entries:
        raise InputError(
            f"{file.where} has no val entry. Give {option('split')}, or the folder of labels."
        )
    split = choose_split(entries, hints.split or _USUAL_SPLIT, file.where)
    paths = _pictures(entries[split], content, file)
    is_open = not hints.split and hints.images is None
    other_splits = _names_in_other_splits(paths, content, file) if is_open else {}
    if not hints.split:
        _refuse_other_pictures(paths, hints.chosen_files(*PICTURES), source.where)
    pictures = [file_on_disk(path.replace(os.sep, "/"), path) for path in paths]
    labels = {place: _label_file(path) for place, path in enumerate(paths)}
    labelled = {place: label for place, label in labels.items() if label}
    if not labelled:
        raise InputError(
            f"No image of {file.where} has labels. Those of {paths[0]} should be in "
            f"{os.path.splitext(mirrored(paths[0], 'images', 'labels'))[0]}.txt."
        )
    table = box_table(list(labelled.values()))
    hints = replace(hints, keypoint_numbers=keypoint_numbers(file) or 0, images=file.where)
    try:
        reading = read_labels(table, images_of(table.files), hints)
    except WrongFormatError as error:  # the labels can be in no other format
        raise InputError(str(error)) from None
    truth = reading.boxes.over(annotated_images(pictures, hints), np.array(list(labelled)))
    truth = replace(truth, split=split, other_splits=other_splits)
    reading = replace(reading, boxes=truth, files=[file], images_by="name")
    return [replace(reading, pictures=pictures, class_file=file)]


def _recognises(source: Source, hints: Hints) -> bool:
    return source.alone and bool(source.having(*YAML))


YOLO_DATASET = Format("yolo-yaml", truth=Reader("a YOLO data set", _recognises, _read))
