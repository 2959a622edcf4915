"""COCO's annotation file, with the further keys that the pedestrian benchmarks put in it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from caltech_eval.boxes import FLAGS, ClassList, Codes, Floats, GroundTruth, Images, Ints, Texts
from caltech_eval.boxes.arrays import NOT_FOUND, look_up
from caltech_eval.errors import InputError
from caltech_eval.files import json_files
from caltech_eval.files.file import Path
from caltech_eval.files.source import Source, open_file
from caltech_eval.formats.common.format import Hints, Reading
from caltech_eval.formats.common.records import (
    Box,
    BoxColumns,
    attribute_columns,
    box_column,
    joined_parts,
    with_rotation_caveat,
)
from caltech_eval.messages import counted, listed

Id = int | str
Flag = bool | float
_SIMPLEST = (
    '{"images": [{"id": 1}], "annotations": [{"image_id": 1, "category_id": 1, '
    '"bbox": [x, y, w, h]}]}'
)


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


class _CocoAnnotation(msgspec.Struct, gc=False):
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
    bbox_vis: Box | None = None  # converters have their own names for the visible box
    vbox: Box | None = None
    occlusion: Flag | None = None
    occl: Any = None  # SCUT's flag
    occluded: Any = None  # NightOwls' flag


# The optional columns, each with its key.
OPTIONAL_KEYS = {
    "ignore": "ignore",
    "difficult": "difficult",
    "occluded": "occlusion",
    "visible_box": "vis_bbox",
    "visibility": "vis_ratio",
    "height": "height",
    "area": "area",
}
_OTHERS_FLAGS = ("occl", "occluded")  # other tools put anything there, so only true and 1 count


class _CocoFile(msgspec.Struct):
    images: msgspec.Raw
    annotations: msgspec.Raw
    categories: list[Category] = []


# COCO's own keys, and those within its masks, are no attributes.
_USUAL_KEYS = frozenset(
    [
        *Image.__struct_fields__,
        *_CocoAnnotation.__struct_fields__,
        *("license", "coco_url", "flickr_url", "date_captured"),
        *("segmentation", "counts", "size", "keypoints", "num_keypoints"),
    ]
)


def _attributes(raw: msgspec.Raw) -> dict[str, Texts]:
    """The further keys of a list of records. Most files have none, and are not decoded again."""
    keys = json_files.sampled_keys(raw) - _USUAL_KEYS
    return attribute_columns(json_files.decode_keys(raw, sorted(keys))) if keys else {}


def integers(ids: Sequence[Any], where: str) -> Ints:
    try:
        return np.fromiter(ids, np.int64, len(ids))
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
    categories = json_files.decode(open_file(path), _CocoFile).categories
    return [str(category.name) for category in categories]


def _have_further_keys(records: Sequence[_CocoAnnotation]) -> bool:
    """Most files have none, and one look at all is much faster than a look at each."""
    return any(
        one.ignore is not None
        or one.difficult is not None
        or one.height is not None
        or one.vis_ratio is not None
        or one.vis_bbox is not None
        or one.bbox_vis is not None
        or one.vbox is not None
        or one.occlusion is not None
        or one.occl is not None
        or one.occluded is not None
        for one in records
    )


def _floats(values: Sequence[Any]) -> Floats:
    """None becomes NaN."""
    return np.fromiter(values, np.float64, len(values))


def _columns(records: Sequence[_CocoAnnotation], image_codes: Codes[Id], where: str) -> BoxColumns:
    """Of one part of the list. The optional ones go by their keys, and are NaN where missing."""
    columns = {
        "image": image_codes.of([one.image_id for one in records]),
        "category": integers([one.category_id for one in records], where),
        "box": box_column([one.bbox for one in records]),
        "id": _floats([None if type(one.id) is str else one.id for one in records]),
    }
    keys = ["iscrowd", "area"]
    if _have_further_keys(records):
        keys += ["ignore", "difficult", "height", "vis_ratio", "occlusion"]
        for key in _OTHERS_FLAGS:
            if any(map(attrgetter(key), records)):
                columns[key] = _floats([getattr(one, key) == 1 for one in records])
        visible = [one.vis_bbox or one.bbox_vis or one.vbox for one in records]
        if any(visible):
            columns["vis_bbox"] = box_column([box or (0, 0, 0, 0) for box in visible])
    for key in keys:
        values = list(map(attrgetter(key), records))
        if any(value is not None for value in values):
            columns[key] = _floats(values)
    return columns


def _optional_columns(columns: BoxColumns) -> dict[str, Any]:
    """Those that some annotation has, with a default for the others."""
    _, _, width, height = columns["box"].T
    defaults = {"area": width * height, "height": height, "visibility": 1}
    occlusion = next((key for key in ("occlusion", *_OTHERS_FLAGS) if key in columns), "")
    optional = {}
    for name, key in (OPTIONAL_KEYS | {"crowd": "iscrowd", "occluded": occlusion}).items():
        if key in columns:
            column = np.where(np.isnan(columns[key]), defaults.get(name, 0), columns[key])
            optional[name] = column != 0 if name in FLAGS else column
    return optional


def _images(
    listing: list[Image], attributes: dict[str, Texts], where: str
) -> tuple[Images, list[Id]]:
    """The images by rising id, which is the order in which pycocotools breaks ties."""
    are_numbered = all(isinstance(image.id, int) for image in listing)
    keys: list[Any] = [image.id if are_numbered else str(image.id) for image in listing]
    order = sorted(range(len(listing)), key=keys.__getitem__)
    listing = [listing[place] for place in order]
    ids = [image.id for image in listing]
    if len(set(ids)) < len(ids):
        raise InputError(f"{where} gives two images the same id. Make the ids distinct.")
    sizes = [(image.width, image.height) for image in listing]
    if are_numbered:
        names = [image.name or str(image.id) for image in listing]
        images = Images.named(names, sizes, integers(ids, where))
    else:
        images = Images.named([str(image_id) for image_id in ids], sizes)
    attributes = {name: column[order] for name, column in attributes.items()}
    return replace(images, attributes=attributes, file_order=np.array(order, dtype=np.int64)), ids


def read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    file = source.only(".json")
    content = json_files.decode(file, _CocoFile, _SIMPLEST)
    parts = json_files.decode_inner_list(file, "images", content.images, Image, _SIMPLEST)
    listing = list(chain.from_iterable(parts))
    images, listed_ids = _images(listing, _attributes(content.images), file.where)
    image_codes = Codes[Id]()
    image_codes.of(listed_ids)
    parts = json_files.decode_inner_list(
        file, "annotations", content.annotations, _CocoAnnotation, _SIMPLEST
    )
    columns = joined_parts([_columns(records, image_codes, file.where) for records in parts])
    if unlisted := list(image_codes)[len(listed_ids) :]:
        raise InputError(
            f"{file.where} annotates the image {unlisted[0]!r}, but does not list it. Add it."
        )
    category = columns["category"]
    class_list = category_list(content.categories, file.where)
    if not content.categories:
        class_list = ClassList.numbered(np.unique(category).tolist(), "id")

    truth = GroundTruth(
        images=images,
        class_list=class_list,
        image=columns["image"],
        label=look_up(category, integers(class_list.ids, file.where)),
        box=columns["box"],
        annotation_id=columns["id"],
        attributes=_attributes(content.annotations),
        **_optional_columns(columns),
    )
    truth = _without_unlisted(_without_image_height(truth), category)
    truth = with_rotation_caveat(truth, truth.attributes.get("rotation", ()))
    keys = {key for name, key in OPTIONAL_KEYS.items() if name in truth.columns()}
    if any(image.im_name for image in listing):
        keys.add("im_name")
    return [Reading(boxes=truth, files=[file], keys=frozenset(keys))]


def _without_image_height(truth: GroundTruth) -> GroundTruth:
    """Some converters write the image's height into each annotation."""
    height = truth.height
    if height is None:
        return truth
    image_height = truth.images.sizes[truth.image, 1]
    is_the_images = (height == image_height).all()
    if np.isnan(image_height).any():
        is_the_images = (height == height[0]).all() and (height > truth.box[:, 3] + 1).any()
    return replace(truth, height=None) if is_the_images else truth


def _without_unlisted(truth: GroundTruth, category: Ints) -> GroundTruth:
    unlisted = truth.label == NOT_FOUND
    if not unlisted.any():
        return truth
    return truth.take(~unlisted).with_caveat(
        f"Not scored, as in pycocotools: {counted(int(unlisted.sum()), 'annotation')} of "
        f"categories that the file does not list ({listed(np.unique(category[unlisted]))})."
    )
