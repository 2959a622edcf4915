"""Text files that list the boxes of all images: indexed results, VOC's comp4 files, ILSVRC's, and CSV with a header."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, Images, Ints, encode
from caltech_eval.boxes.images import parse_frames
from caltech_eval.errors import InputError
from caltech_eval.formats.class_lists import class_names, named, truth_class_names
from caltech_eval.formats.image_lists import NIGHT_VIDEOS
from caltech_eval.formats.layout import Rows, are_fractions, header, read_rows
from caltech_eval.formats.locating import locate_names, locate_numbers, look_up, match_names
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.per_image import text_files
from caltech_eval.formats.source import File, Source
from caltech_eval.formats.table import Table, is_number

_COMP = re.compile(r"(?:^|_)det_[a-z]+\d*_(.+)", re.IGNORECASE)
_TABLES = (".csv", ".tsv", ".txt")


def _only_table(source: Source) -> File | None:
    files = source.files if source.alone else source.having(".csv", ".tsv") + text_files(source)
    return files[0] if len(files) == 1 else None


def _opening(source: Source) -> Table:
    """The first rows of a source that is one table, which is enough to recognise it."""
    file = _only_table(source)
    if file is None or (file.suffix not in _TABLES and b"\0" in file.head()):
        return Table([])
    return Table([file.opening()])


def _is_csv(source: Source) -> bool:
    roles = header(_opening(source))
    return "image" in roles or roles.keys() >= {"frame", "video"} or roles.keys() >= {"frame", "class"}


def _has_width(width: int, source: Source) -> bool:
    table = _opening(source)
    if not table.files or parse_frames([table.files[0].full_name]):
        return False
    if width == 6 and (not table.sample or header(table)):
        return not table.sample or "frame" in header(table)
    return all(len(row) == width and all(map(is_number, row)) for row in table.sample[:1]) and bool(table.sample)


def _comp_files(source: Source) -> list[File]:
    return [file for file in source.having(".txt") if _COMP.search(file.stem)]


def _is_comp(source: Source) -> bool:
    return bool(_comp_files(source)) or (
        source.alone
        and any(
            len(row) == 6 and re.search(r"[\d.]", row[0]) and not is_number(row[0])
            for row in _opening(source).sample[:1]
        )
    )


def _image_names(rows: Rows) -> tuple[Ints, Sequence[str]]:
    if "image" in rows.columns:
        return rows.distinct("image")
    if "video" not in rows.columns:
        image, numbers = encode(rows.columns["frame"].tolist())
        return image, [f"{number:.15g}" for number in numbers]
    (set_, sets), (video, videos) = rows.distinct("set"), rows.distinct("video")
    image, frames = encode(list(zip(set_.tolist(), video.tolist(), rows.columns["frame"].tolist(), strict=True)))

    def part(name: str, template: str) -> str:
        return template.format(int(name)) if name.isdecimal() else name

    spelt = (f"{part(sets[s], 'set{:02}')}/{part(videos[v], 'V{:03}')}/{frame:.15g}" for s, v, frame in frames)
    return image, [name.lstrip("/") for name in spelt]


def _detections(rows: Rows, image: Ints, how: str, truth: GroundTruth, options: Options, where: str) -> Detections:
    columns = rows.boxes()
    numbered = dict(zip(map(str, truth.class_ids), truth.classes, strict=False))
    names = class_names(options.classes) or (numbered if numbered.keys() >= set(columns["classes"]) else {})
    columns["label"], columns["classes"] = named(columns["label"], columns["classes"], names, where)
    return Detections(images=truth.images, image=image, score=rows.columns["score"], notes=(how,), **columns)


def _read_indexed(source: Source, truth: GroundTruth, options: Options) -> Detections:
    file = _only_table(source) or source.the(*_TABLES)
    rows, frames = read_rows(Table([file]), "frame x y w h score"), truth.images.frames
    number, scope = rows.columns["frame"], np.ones(len(truth.images), dtype=bool)
    # KAIST's devkit writes a file for the day and one for the night, and each counts its own images from 1.
    if truth.protocol == "kaist" and frames and (half := re.search(r"(?<![a-z])(day|night)$", file.stem.lower())):
        scope = (frames.video >= NIGHT_VIDEOS) == (half[1] == "night")
    counted_within = number.max(initial=0) <= scope.sum()
    index, how = locate_numbers(number, truth.on_images(scope) if counted_within else truth, options, file.where)
    index = np.flatnonzero(scope)[index] if counted_within else index
    beyond = frozenset(truth.images.take(~scope).names if scope[index].all() else ())
    return replace(_detections(rows, index, how, truth, options, file.where), out_of_scope=beyond)


def _read_ilsvrc(source: Source, truth: GroundTruth, options: Options) -> Detections:
    rows = read_rows(Table([_only_table(source) or source.the(*_TABLES)]), "frame class score x y x2 y2")
    index, how = locate_numbers(rows.columns["frame"], truth, options, source.where, truth.images.ids)
    return _detections(rows, index, how, truth, options, source.where)


def _read_comp(source: Source, truth: GroundTruth, options: Options) -> Detections:
    files = _comp_files(source) or source.expecting(".txt")
    rows = read_rows(Table(files), "image score x y x2 y2")
    image, names = rows.distinct("image")
    index, how = locate_names(names, truth, options, source.where)
    label, classes = encode([match[1] if (match := _COMP.search(file.stem)) else "" for file in files])
    if len(classes) < len(files):
        twins = [file.name for file, code in zip(files, label, strict=True) if code == np.bincount(label).argmax()]
        raise InputError(f"{source.where} holds both {twins[0]} and {twins[1]}. Keep one run in each folder.")
    detections = _detections(rows, index[image], how, truth, Options(), source.where)
    return replace(detections, label=label[rows.table.file_of_row], classes=classes)


def _csv_rows(source: Source, scored: bool) -> tuple[Rows, bool]:
    """The rows, and whether they are Open Images' fractions."""
    table = Table([_only_table(source) or source.the(*_TABLES)])
    roles = header(table)
    if not roles.keys() & {"image", "frame"} or (scored and "score" not in roles):
        wanted = "image,class,score,x,y,w,h" if scored else "image,class,x,y,w,h"
        raise InputError(f"{source.where} needs a header that names its columns, such as {wanted}.")
    unused = ["frame", "set", "video"] * ("image" in roles) + ["score"] * (not scored)
    rows = read_rows(table, "", without=unused)
    return rows, are_fractions(rows.box)


def _read_csv_detections(source: Source, truth: GroundTruth, options: Options) -> Detections:
    rows, relative = _csv_rows(source, scored=True)
    image, names = _image_names(rows)
    numbers = np.array([name for name in names if name.isdecimal() and len(name) < 19], dtype=np.int64)
    if len(numbers) == len(names) and (match_names(names, truth.images.names) < 0).any():
        index, how = locate_numbers(numbers, truth, options, source.where, truth.images.ids)
    else:
        index, how = locate_names(names, truth, options, source.where)
        by_id = look_up(numbers, truth.images.ids)
        if truth.class_ids and len(numbers) == len(names) and (by_id >= 0).all() and (by_id != index).any():
            raise InputError(f"The numbers in {source.where} may be image ids or names. Write the whole file names.")
    return replace(_detections(rows, index[image], how, truth, options, source.where), relative=relative)


def _read_csv_truth(source: Source, options: Options) -> GroundTruth:
    rows, relative = _csv_rows(source, scored=False)
    (image, names), columns = _image_names(rows), rows.boxes()
    sizes = np.full((len(names), 2), np.nan)
    if rows.columns.keys() >= {"w", "h"}:  # beside corners, these are the image's
        sizes[image] = np.column_stack([rows.columns["w"], rows.columns["h"]])
        sizes[image[(sizes[image] <= rows.box[:, 2:] - rows.box[:, :2] + 1).all(axis=1)]] = np.nan
    listing, _ = truth_class_names(source, options, levels=0)
    columns["label"], columns["classes"] = named(columns["label"], columns["classes"], listing, source.where)
    fields = rows.flags() | {name: rows.columns[name] for name in rows.columns.keys() & {"visibility"}}
    protocol = "openimages-v2" if relative and "crowd" in fields else "voc2012" if "difficult" in fields else "generic"
    return GroundTruth(
        images=Images.named(names, sizes), image=image, relative=relative, fields=fields, protocol=protocol, **columns
    )


TRUTH = [Reader("csv", "a table with a header", _is_csv, _read_csv_truth)]
DETECTIONS = [
    Reader("voc", "VOC's comp4 files", _is_comp, _read_comp),
    Reader("csv", "a table with a header", _is_csv, _read_csv_detections),
    Reader("indexed", "one indexed text file", partial(_has_width, 6), _read_indexed),
    Reader("ilsvrc", "ILSVRC's predictions", partial(_has_width, 7), _read_ilsvrc),
]
