"""PASCAL VOC: an XML file per image, and a text file of detections per class.

ILSVRC's annotations are the same. KAIST's add an occlusion level, and may have x, y, w and h.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from caltech_eval.boxes import ClassList, Detections, GroundTruth, Images, encode
from caltech_eval.boxes.classes import NO_CLASS, is_wordnet_code
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.files.writing import Written
from caltech_eval.files.xml_files import parse_xml
from caltech_eval.formats.common.box_rows import (
    BoxRows,
    box_table,
    check_finite,
    names_and_numbers,
    numbers_at_end,
    read_rows,
)
from caltech_eval.formats.common.folders import (
    annotated_images,
    files_of_images,
    first_row,
    is_backup,
    pictures_beside,
    text_table,
)
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading, Writer
from caltech_eval.formats.common.records import Drawing, Shape, drawn_truth, with_rotation_caveat
from caltech_eval.formats.common.text_writing import cell_text, file_stems, rows_text
from caltech_eval.tables.cells import NO, YES, as_number, is_number

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_SPLITS = ("test", "val", "trainval", "train", "default")  # the last is CVAT's
IMAGE_SETS = [f"ImageSets/Main/{name}.txt" for name in _SPLITS]
_ILSVRC_LISTS = ["val.txt"]
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_RESULT_NAME = re.compile(r"(?:^|_)det_[a-z]+\d*_(.+)", re.IGNORECASE)  # comp4_det_test_person
_RESULT_ORDER = "image score x y x2 y2"
_RESULT_NUMBERS = 5
_FLAG_VALUES = YES | NO | {"", "unspecified"}


class _VocFile(NamedTuple):
    drawing: Drawing
    difficult: list[bool]
    occlusion: list[float]
    rotations: list[str]


def _text(element: "Element", tag: str) -> str:
    return element.findtext(tag, "").strip()


def _number(element: "Element", tag: str) -> float:
    if not _text(element, tag):
        raise ValueError(f"an object has no <{tag}>")
    return as_number(_text(element, tag))


def _shape(item: "Element") -> Shape:
    name = _text(item, "name")
    if not name:
        raise ValueError("an object has no <name>")
    if len(item.findall("bndbox")) > 1:
        raise ValueError("an object has several <bndbox>; give each box its own <object>")
    if item.find("bndbox/w") is not None:
        x, y, w, h = (_number(item, f"bndbox/{tag}") for tag in "xywh")
        return Shape(name, (x, y, x + w, y + h))
    return Shape(name, [_number(item, f"bndbox/{tag}") for tag in _CORNERS])


def _is_difficult(item: "Element") -> bool:
    text = (_text(item, "difficult") or _text(item, "Difficult")).lower()
    if text not in _FLAG_VALUES:
        raise ValueError(f"<difficult> is {text!r}, not 0 or 1")
    return text in YES


def _is_rotation(attribute: "Element") -> bool:
    return _text(attribute, "name") == "rotation"


def _read_annotation(file: File) -> _VocFile:
    with parsing(file.where, "a VOC annotation"):
        root = parse_xml(file)
        if root.tag != "annotation":
            raise ValueError(f"its root is <{root.tag}>, not <annotation>")
        items = root.findall("object") + root.findall("objects/object")  # not their parts
        levels = [_text(item, "occlusion") for item in items]
        size = [float(_text(root, f"size/{side}") or 0) for side in ("width", "height")]
        return _VocFile(
            drawing=Drawing(size, [_shape(item) for item in items]),
            difficult=[_is_difficult(item) for item in items],
            occlusion=[float(level) if level.isdecimal() else np.nan for level in levels],
            rotations=[_text(one, "value") for one in root.iter("attribute") if _is_rotation(one)],
        )


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    files = files_of_images(source, ".xml")
    images = annotated_images(files, hints, complete=False)
    annotations = [_read_annotation(file) for file in files]
    truth, _ = drawn_truth(images, [one.drawing for one in annotations])
    truth = with_rotation_caveat(truth, (angle for one in annotations for angle in one.rotations))
    difficult = np.array([flag for one in annotations for flag in one.difficult], dtype=bool)
    occlusion = np.array([level for one in annotations for level in one.occlusion])
    has_levels = len(occlusion) > 0 and not np.isnan(occlusion).any()
    reading = Reading(
        boxes=replace(truth, difficult=difficult, occluded=occlusion if has_levels else None),
        files=files,
        images_by="file",
        classes_by="name or number",
        listed_classes_only=True,
    )
    return [reading]


def _recognises_truth(source: Source, hints: Hints) -> bool:
    return not all(map(is_backup, source.having(".xml")))


def _image_sets(source: Source, reading: Reading[GroundTruth], split: str | None) -> list[File]:
    names = _ILSVRC_LISTS if reading.boxes.class_list.codes else IMAGE_SETS
    if split and not reading.boxes.class_list.codes:
        names = [*names, f"ImageSets/Main/{split}.txt"]
    endings = tuple(name.lower() for name in names)
    inside = [file for file in source.having(".txt") if file.name.lower().endswith(endings)]
    return inside or [file for name in names for file in source.above(name)]


def _protocol(truth: GroundTruth) -> str:
    return "ilsvrc" if any(map(is_wordnet_code, truth.class_list.codes)) else "voc2012"


def _is_named(source: Source, of_truth: bool) -> bool:
    """Only a renamed file of results is plain rows."""
    return of_truth or not source.alone or "det_" in source.name


def _result_files(source: Source) -> list[File]:
    return [file for file in source.having(".txt") if _RESULT_NAME.search(file.stem)]


def _recognises_results(source: Source, hints: Hints) -> bool:
    if _result_files(source):
        return True
    if not source.alone or text_table(source, hints).header:
        return False
    row = first_row(source, hints)
    return numbers_at_end(row) == _RESULT_NUMBERS and not is_number(row[0])


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    files = _result_files(source) or source.expecting(".txt")
    named = [_RESULT_NAME.search(file.stem) for file in files]
    class_of_file, names = encode(match[1] if match else NO_CLASS for match in named)
    if len(names) < len(files):
        repeated = np.flatnonzero(class_of_file == np.bincount(class_of_file).argmax())
        first, second = (files[place].name for place in repeated[:2])
        raise InputError(f"{source.where} holds both {first} and {second}. Keep one run in it.")

    table = box_table(files, hints.columns)
    if table.header:
        rows = read_rows(table, _RESULT_ORDER, hints, unwanted=["class"])
    else:
        columns = names_and_numbers(table, _RESULT_NUMBERS, _RESULT_ORDER)
        rows = BoxRows.in_order(table, _RESULT_ORDER, columns)
        check_finite(table, rows.box)
    image, image_names = rows.distinct("image")
    found = rows.detections(Images.named(image_names), image)
    found = replace(
        found, class_list=ClassList.named(names), label=class_of_file[table.file_of_row]
    )
    return [rows.reading(found)]


def _write_truth(truth: GroundTruth) -> Iterator[Written]:
    from xml.etree import ElementTree

    def add(parent: "Element", tag: str, **children: object) -> "Element":
        element = ElementTree.SubElement(parent, tag)
        for name, value in children.items():
            text = value if isinstance(value, str) else cell_text(value)
            ElementTree.SubElement(element, name).text = text
        return element

    stems = file_stems(truth.images)
    roots = [ElementTree.Element("annotation") for _ in stems]
    sizes = np.nan_to_num(truth.images.sizes).tolist()
    for root, stem, (width, height) in zip(roots, stems, sizes, strict=True):
        ElementTree.SubElement(root, "filename").text = f"{stem}.jpg"
        add(root, "size", width=width, height=height, depth=3)
    objects = zip(truth.image, truth.label_names, truth.xyxy.tolist(), truth.flagged, strict=True)
    for image, name, box, flag in objects:
        item = add(
            roots[image], "object", name=name, pose="Unspecified", truncated=0, difficult=int(flag)
        )
        add(item, "bndbox", **dict(zip(_CORNERS, box, strict=True)))
    for stem, root in zip(stems, roots, strict=True):
        ElementTree.indent(root)
        yield f"Annotations/{stem}.xml", ElementTree.tostring(root, "unicode") + "\n"
    yield IMAGE_SETS[0], "".join(f"{stem}\n" for stem in stems)


def _write_detections(found: Detections) -> Iterator[Written]:
    stems = file_stems(found.images)
    numbers = np.column_stack([found.score, found.xyxy])
    used = set(found.used_classes or found.classes)
    for label, name in enumerate(found.classes):
        if name in used:
            own = found.label == label
            rows = zip(found.image[own].tolist(), numbers[own].tolist(), strict=True)
            text = rows_text([stems[image], *row] for image, row in rows)
            yield f"comp4_det_test_{name}.txt", text


VOC = Format(
    "voc",
    truth=Reader("VOC XML", _recognises_truth, _read_truth),
    detections=Reader("VOC's comp4 files", _recognises_results, _read_detections),
    truth_writer=Writer(_write_truth),
    detection_writer=Writer(_write_detections),
    plain_rows="one file",
    is_named=_is_named,
    protocol=_protocol,
    suffix=".xml",
    class_list_levels=1,
    image_lists=_image_sets,
    pictures=pictures_beside,
)
