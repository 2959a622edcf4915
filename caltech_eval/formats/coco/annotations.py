"""COCO's annotation file, with the further keys that the pedestrian benchmarks put in it."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import ClassList, Floats, GroundTruth, Images, Ints, encode
from caltech_eval.boxes.arrays import NOT_FOUND, look_up
from caltech_eval.errors import InputError
from caltech_eval.files import json_files
from caltech_eval.files.file import Path
from caltech_eval.files.source import Source, open_file
from caltech_eval.formats.common.format import Hints, Reading
from caltech_eval.formats.common.records import Box, box_column
from caltech_eval.messages import counted, listed

Id = int | str
Flag = bool | float


class Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str | int | None = None
    im_name: str | None = None
    width: float | None = None
    height: float | None = None

    @property
    def name(self) -> str:
        """Empty if the file gives only the id."""
        if self.file_name is not None and self.file_name != "":
            return str(self.file_name)
        return self.im_name or ""


class Category(msgspec.Struct, gc=False):
    id: int
    name: str | int | None = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: Id
    bbox: Box
    category_id: int = 1
    id: Id | None = None
    iscrowd: Flag | None = None
    ignore: Flag | None = None
    difficult: Flag | None = None
    area: float | None = None
    height: float | None = None
    vis_ratio: float | None = None
    vis_bbox: Box | None = None
    occlusion: Flag | None = None
    occl: Any = None  # SCUT's flag
    occluded: Any = None  # NightOwls' flag


class _Annotations(msgspec.Struct):
    images: list[Image]
    annotations: list[_Annotation]
    categories: list[Category] = []


class _Categories(msgspec.Struct):
    categories: list[Category] = []


def integers(ids: Sequence[Any], where: str) -> Ints:
    try:
        return np.array(ids, dtype=np.int64)
    except OverflowError:
        raise InputError(f"{where} has an id of more than 63 bits. Write it as text.") from None


def category_list(categories: Sequence[Category], where: str) -> ClassList:
    names: dict[int, str] = {}
    for category in categories:
        name = str(category.id if category.name in (None, "") else category.name)
        if names.setdefault(category.id, name) != name:
            raise InputError(f"{where} has two categories with the id {category.id}. Fix one.")
    ids = tuple(sorted(names))
    return ClassList(tuple(names[number] for number in ids), ids, "id", declared=True)


def category_names(path: Path) -> list[str]:
    """In the order in which the file lists them."""
    categories = json_files.decode(open_file(path), _Categories).categories
    return [str(category.name) for category in categories]


def _optional_column(records: Sequence[_Annotation], key: str, default: Any) -> Floats | None:
    """None if no annotation has the key."""
    values = list(map(attrgetter(key), records))
    if values.count(None) == len(values):
        return None
    column = np.array(values, dtype=np.float64)
    return np.where(np.isnan(column), default, column)


def _flag_column(records: Sequence[_Annotation], key: str) -> Floats | None:
    column = _optional_column(records, key, 0)
    return None if column is None else column != 0


def _occlusion_column(records: Sequence[_Annotation]) -> Floats | None:
    """Other tools put anything under these flags' keys, so only true and 1 count."""
    for key in ("occl", "occluded"):
        if records and records[0].occlusion is None and any(map(attrgetter(key), records)):
            return np.array([getattr(one, key) == 1 for one in records], dtype=np.float64)
    return _optional_column(records, "occlusion", 0)


def _images(listing: list[Image], where: str) -> tuple[Images, list[Id]]:
    """The images by rising id, which is the order in which pycocotools breaks ties."""
    are_numbered = all(isinstance(image.id, int) for image in listing)
    listing = sorted(listing, key=lambda image: image.id if are_numbered else str(image.id))
    ids = [image.id for image in listing]
    if len(set(ids)) < len(ids):
        raise InputError(f"{where} gives two images the same id. Make the ids distinct.")
    sizes = [(image.width, image.height) for image in listing]
    if are_numbered:
        names = [image.name or str(image.id) for image in listing]
        return Images.named(names, sizes, integers(ids, where)), ids
    return Images.named([str(image_id) for image_id in ids], sizes), ids


def read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    file = source.only(".json")
    content = json_files.decode(file, _Annotations)
    records = content.annotations
    images, listed_ids = _images(content.images, file.where)
    image, ids = encode([record.image_id for record in records], listed_ids)
    if len(ids) > len(listed_ids):
        raise InputError(
            f"{file.where} annotates the image {ids[len(listed_ids)]!r}, which its list of images "
            "lacks. Add it."
        )
    category = integers([record.category_id for record in records], file.where)
    class_list = category_list(content.categories, file.where)
    if not content.categories:
        class_list = ClassList.numbered(np.unique(category).tolist(), "id")
    box = box_column(map(attrgetter("bbox"), records), len(records))

    height = _optional_column(records, "height", box[:, 3])
    # Some converters write the image's height into each annotation.
    if height is not None and _is_image_height(height, box[:, 3], images.sizes[image, 1]):
        height = None
    visible_box = None
    if any(record.vis_bbox for record in records):
        visible = (record.vis_bbox or (0, 0, 0, 0) for record in records)
        visible_box = box_column(visible, len(records))
    annotation_ids = [record.id if isinstance(record.id, int) else None for record in records]
    truth = GroundTruth(
        images=images,
        class_list=class_list,
        image=image,
        label=look_up(category, integers(class_list.ids, file.where)),
        box=box,
        annotation_id=np.array(annotation_ids, dtype=np.float64),
        crowd=_flag_column(records, "iscrowd"),
        ignore=_flag_column(records, "ignore"),
        difficult=_flag_column(records, "difficult"),
        occluded=_occlusion_column(records),
        area=_optional_column(records, "area", box[:, 2] * box[:, 3]),
        visibility=_optional_column(records, "vis_ratio", 1),
        height=height,
        visible_box=visible_box,
    )
    truth = _without_unlisted(truth, category)
    return [Reading(boxes=truth, files=[file], keys=_dialect_keys(content, truth))]


def _is_image_height(height: Floats, box_height: Floats, image_height: Floats) -> bool:
    if not np.isnan(image_height).any():
        return bool((height == image_height).all())
    return bool((height == height[0]).all() and (height > box_height + 1).any())


def _without_unlisted(truth: GroundTruth, category: Ints) -> GroundTruth:
    unlisted = truth.label == NOT_FOUND
    if not unlisted.any():
        return truth
    return truth.take(~unlisted).with_caveat(
        f"Not scored, as in pycocotools: {counted(int(unlisted.sum()), 'annotation')} of "
        f"categories that the file does not list ({listed(np.unique(category[unlisted]))})."
    )


def _dialect_keys(content: _Annotations, truth: GroundTruth) -> frozenset[str]:
    present = {
        "im_name": any(image.im_name for image in content.images),
        "ignore": truth.ignore is not None,
        "height": truth.height is not None,
        "vis_ratio": truth.visibility is not None,
        "occlusion": truth.occluded is not None,
    }
    return frozenset(key for key, is_present in present.items() if is_present)
