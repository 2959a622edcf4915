"""COCO's JSON, with the further keys that CityPersons and KAIST put in it."""

import codecs
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import Array, Codes, Detections, GroundTruth, Images, Ints, encode
from caltech_eval.errors import InputError, listed
from caltech_eval.formats import json_files
from caltech_eval.formats.class_lists import class_names
from caltech_eval.formats.json_files import Box, box_column
from caltech_eval.formats.locating import locate_names, locate_numbers, match_names
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.source import Source

Flag = bool | float


class Image(msgspec.Struct, gc=False):
    id: int | str
    file_name: str = ""
    im_name: str = ""
    width: float | None = None
    height: float | None = None

    @property
    def name(self) -> str:
        return self.file_name or self.im_name or str(self.id)


class Category(msgspec.Struct, gc=False):
    id: int
    name: str = ""


class Annotation(msgspec.Struct, gc=False):
    image_id: int | str
    bbox: Box
    category_id: int = 1
    id: int | str | None = None
    iscrowd: Flag | None = None
    ignore: Flag | None = None
    difficult: Flag | None = None
    area: float | None = None
    height: float | None = None
    vis_ratio: float | None = None
    vis_bbox: Box | None = None
    occlusion: Flag | None = None


class Found(msgspec.Struct, gc=False):
    image_id: int | str
    bbox: Box
    score: float
    category_id: int = 1
    file_name: str = ""


class Annotations(msgspec.Struct):
    images: list[Image]
    annotations: list[Annotation]
    categories: list[Category] = []


class Results(msgspec.Struct):
    annotations: list[Found]
    images: list[Image] = []
    categories: list[Category] = []


_FLAGS = {"iscrowd": "crowd", "ignore": "ignore", "difficult": "difficult", "occlusion": "occluded"}
_PEOPLE_KEYS = {"visibility": "citypersons", "occluded": "kaist"}  # which tell those files from COCO's own


def _fields(records: Sequence[Annotation], box: Array) -> dict[str, Array]:
    """The optional keys that some annotation has. The others take the value that means nothing special."""
    defaults: dict[str, tuple[str, Any]] = {key: (name, 0) for key, name in _FLAGS.items()}
    defaults |= {
        "area": ("area", box[:, 2] * box[:, 3]),
        "height": ("height", box[:, 3]),
        "vis_ratio": ("visibility", 1),
    }
    fields = {"id_zero": np.array([record.id == 0 for record in records], dtype=bool)}
    for key, (name, default) in defaults.items():
        if (values := list(map(attrgetter(key), records))).count(None) < len(values):
            stored = np.array(values, dtype=np.float64)
            fields[name] = np.where(np.isnan(stored), default, stored)
    if any(record.vis_bbox for record in records):
        fields["visible_box"] = box_column((record.vis_bbox or (0, 0, 0, 0) for record in records), len(records))
    return fields


def _read_truth(source: Source, options: Options) -> GroundTruth:
    file = source.the(".json")
    content = json_files.decode(file, Annotations)
    records, numbered = content.annotations, all(isinstance(image.id, int) for image in content.images)
    listing = sorted(content.images, key=lambda image: image.id if numbered else str(image.id))  # the order of ties
    image, ids = encode([record.image_id for record in records], (image.id for image in listing))
    if len({image.id for image in listing}) < len(listing):
        raise InputError(f"{file.where} gives two images the same id. Make the ids distinct.")
    if len(ids) > len(listing):
        raise InputError(
            f"{file.where} annotates the image {ids[len(listing)]!r}, which its list of images lacks. Add it."
        )
    names = {category.id: category.name for category in content.categories}
    used = [record.category_id for record in records]
    label, class_ids = encode(used, sorted({*names, *used}))
    spelt = [names.get(number) or str(number) for number in class_ids]
    box = box_column(map(attrgetter("bbox"), records), len(records))
    fields, sizes = _fields(records, box), [(image.width, image.height) for image in listing]
    images = Images.named(
        [image.name if numbered else str(image.id) for image in listing], sizes, ids if numbered else None
    )
    return GroundTruth(
        images=images,
        image=image,
        box=box,
        label=label,
        classes=tuple(
            f"{name} ({number})" if spelt.count(name) > 1 else name
            for name, number in zip(spelt, class_ids, strict=True)
        ),
        class_ids=class_ids,
        fields=fields,
        protocol=next((name for key, name in _PEOPLE_KEYS.items() if key in fields and len(set(used)) == 1), "coco"),
    )


def _name_categories(ids: Ints, truth: GroundTruth, options: Options, where: str) -> list[str]:
    names, known = class_names(options.classes), dict(zip(truth.class_ids, truth.classes, strict=False))
    if not known and not names and truth.format == "yolo":
        names = {name if name.isdecimal() else str(index): name for index, name in enumerate(truth.classes)}
    if len(ids) == 1 and truth.protocol in ("citypersons", "kaist"):  # their other categories are not scored
        return [""]
    if not names or (len(ids) == 1 and len(names) == 1):
        return [known.get(number, str(number)) for number in ids.tolist()]
    # A list numbers its classes from 0, and COCO files usually do from 1.
    bases = [base for base in (0, 1) if all(str(number - base) in names for number in ids)] if "0" in names else [0]
    if len(bases) != 1 and known.keys() >= set(ids.tolist()):
        return [known[number] for number in ids.tolist()]
    if len(bases) != 1:
        raise InputError(
            f"The category ids of {where} ({listed(ids)}) do not settle whether the class list counts from 0 or 1. "
            "Give --classes a file with an id and a name on each line."
        )
    return [names.get(str(number - bases[0]), str(number)) for number in ids.tolist()]


def _locate_images(
    ids: list[int | str], names: dict[int | str, str], truth: GroundTruth, options: Options, where: str
) -> tuple[Ints, str]:
    """A file that names its images may number them differently, so names decide if the ground truth has them too."""
    if names and (match_names(list(names.values()), truth.images.names) >= 0).any():
        return locate_names([names.get(number, str(number)) for number in ids], truth, options, where)
    if truth.class_ids and set(map(str, truth.images.ids.tolist())) >= set(ids):  # COCO's ids, written as text
        ids = list(map(int, ids))
    if not all(isinstance(number, int) for number in ids):
        return locate_names(list(map(str, ids)), truth, options, where)
    return locate_numbers(_integers(ids, where), truth, options, where, truth.images.ids)


def _read_detections(source: Source, truth: GroundTruth, options: Options) -> Detections:
    file = source.the(".json")
    is_list = file.head().removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")
    content = Results([]) if is_list else json_files.decode(file, Results)
    image_codes, label_codes, parts = Codes[int | str](), Codes[int](), []
    own_names = {entry.id: name for entry in content.images if (name := entry.file_name or entry.im_name)}
    for records in json_files.decode_list(file, Found) if is_list else [content.annotations]:
        if records and records[0].file_name:  # Ultralytics' ids are not the annotations'
            own_names |= {record.image_id: record.file_name for record in records}
        parts.append(
            (
                image_codes.of([record.image_id for record in records]),
                label_codes.of([record.category_id for record in records]),
                box_column([record.bbox for record in records], len(records)),
                np.array([record.score for record in records], dtype=np.float64),
            )
        )
    image, label, box, score = map(np.concatenate, zip(*parts, strict=True))
    image_ids, ids = list(image_codes), list(label_codes)

    index, how = _locate_images(image_ids, own_names, truth, options, file.where)
    if categories := {category.id: category.name for category in content.categories if category.name}:
        names = [categories.get(number, str(number)) for number in ids]
    else:
        names = _name_categories(_integers(ids, file.where), truth, options, file.where)
    merged, classes = encode(names)
    return Detections(
        images=truth.images,
        image=index[image],
        box=box,
        score=score,
        label=merged[label],
        classes=classes,
        notes=(how,),
    )


def _integers(ids: Sequence[Any], where: str) -> Ints:
    try:
        return np.array(ids, dtype=np.int64)
    except OverflowError:
        raise InputError(f"{where} has an id of more than 63 bits. Write such ids as strings.") from None


def _is_coco(pattern: bytes, source: Source) -> bool:
    return json_files.begins(pattern, source) and not source.having(".txt", ".xml")[1:]


TRUTH = [Reader("coco", "COCO-style JSON", partial(_is_coco, rb"\{"), _read_truth)]
DETECTIONS = [Reader("coco", "COCO results", partial(_is_coco, rb"[\[{]"), _read_detections)]
