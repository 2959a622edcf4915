"""Folders with one file per image."""

import os
import posixpath
import re
from collections.abc import Sequence

import numpy as np

from caltech_eval.boxes import GroundTruth, Images, Ints
from caltech_eval.boxes.images import parse_frames, without_extension
from caltech_eval.errors import InputError, listed
from caltech_eval.formats.locating import locate_names
from caltech_eval.formats.options import Options
from caltech_eval.formats.source import File, Source
from caltech_eval.formats.table import Table

# Lists and notes that tools leave among the label files. An image may have one of these names, too.
_BESIDE = {
    "classes",
    "class_list",
    "labels",
    "synsets",
    "train",
    "val",
    "valid",
    "test",
    "trainval",
    "license",
    "readme",
}
_SPLIT = re.compile(r"train|val|valid|test", re.IGNORECASE)


def text_files(source: Source) -> list[File]:
    def aside(file: File) -> bool:
        return file.stem.lower().split(".")[0] in _BESIDE and not len(Table([file.opening()])) and bool(file.lines())

    return [file for file in source.having(".txt") if not aside(file)]


def opening_rows(source: Source) -> Table:
    """Enough of the text files to tell their format by."""
    files, rows = [], 0
    for file in text_files(source):
        files.append(file.opening())
        if (rows := rows + files[-1].read().count(b"\n")) > 400:
            break
    return Table(files)


def images_of(files: Sequence[File]) -> tuple[list[File], Images]:
    """The files in the order of their images, and those images, named by the path below the folder they all share."""
    if (
        frames := parse_frames([file.name for file in files]) or parse_frames([f.full_name for f in files])
    ) is not None:
        files = [files[at] for at in np.lexsort([frames.number, frames.video])]
    shared = len(posixpath.commonpath({posixpath.dirname(file.name).lstrip("/") for file in files}))
    names = [without_extension(file.name.lstrip("/")[shared:].lstrip("/")) for file in files]
    if frames is not None and parse_frames(names) is None:  # the folders name the set and the video
        names = [without_extension(file.full_name[file.full_name.lower().rfind("set") :]) for file in files]
    splits = {part.lower(): file for file in files for part in file.name.split("/")[:-1] if _SPLIT.fullmatch(part)}
    if len(splits) > 1:
        example = next(file for name, file in splits.items() if not name.startswith("train"))
        raise InputError(
            f"The files are of several splits ({listed(splits)}). Name one: {os.path.dirname(example.where)}."
        )
    keys = names if frames is None else np.sort(frames.video * 10**7 + frames.number).tolist()
    _refuse_twins(files, keys)
    return list(files), Images.named(names)


def locate_files(
    files: Sequence[File], source: Source, truth: GroundTruth, options: Options
) -> tuple[Ints, tuple[str, ...]]:
    """Each file's image, and how they were read."""
    index, how = locate_names([file.full_name for file in files], truth, options, source.where)
    _refuse_twins([file for file, at in zip(files, index, strict=True) if at >= 0], index[index >= 0].tolist())
    missing = len(truth.images) - np.count_nonzero(index >= 0)
    return index, (how, f"{missing:,} images have no file, so no detections")[: 2 if missing else 1]


def _refuse_twins(files: Sequence[File], keys: Sequence[object]) -> None:
    seen: dict[object, File] = {}
    for file, key in zip(files, keys, strict=True):
        if (first := seen.setdefault(key, file)) is not file:
            raise InputError(f"{first.where} and {file.where} are for the same image. Name one folder, or remove one.")
