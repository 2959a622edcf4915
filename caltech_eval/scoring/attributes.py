"""What is known of each image and each box, to choose them by and to show beside their errors."""

import posixpath
from collections.abc import Callable

import numpy as np

from caltech_eval.boxes import Array, Boxes, Floats, GroundTruth, Images, Texts
from caltech_eval.boxes.images import VIDEOS_PER_SET
from caltech_eval.tables.cells import heading_key

# Detections have these too.
SIZES: dict[str, Callable[[Floats], Floats]] = {
    "height": lambda xywh: xywh[:, 3],
    "width": lambda xywh: xywh[:, 2],
    "area": lambda xywh: xywh[:, 2] * xywh[:, 3],
}
OF_OBJECTS = (*SIZES, "visibility", "occlusion")  # the built-in ones
_SURELY_PERCENT = 2


def _texts(values: object) -> Texts:
    return np.array(values, dtype=object)


def image_attributes(images: Images) -> dict[str, Array]:
    """Those of the files come first, and take the place of a built-in one of the same name."""
    built_in = {}
    if any("/" in name for name in images.names):
        built_in["folder"] = _texts([posixpath.dirname(name) for name in images.names])
    if images.frames is not None:
        sets = (images.frames.video // VIDEOS_PER_SET).tolist()
        built_in["set"] = _texts([f"set{number:02}" for number in sets])
    if (videos := images.videos) is not None:
        video, names = videos
        built_in["video"] = _texts(names)[video]
    own = set(map(heading_key, images.attributes))
    return {**images.attributes, **{name: built_in[name] for name in built_in if name not in own}}


def size_of(name: str, boxes: Boxes) -> Floats:
    """An object's own area or height is taken where its file states one, as the protocols do."""
    stated = getattr(boxes, name, None)
    return SIZES[name](boxes.xywh) if stated is None else stated


def object_attributes(truth: GroundTruth) -> dict[str, Array]:
    built_in = {name: size_of(name, truth) for name in SIZES}
    if (visible := visibility(truth)) is not None:
        built_in["visibility"] = visible
    if truth.occluded is not None:
        built_in["occlusion"] = truth.occluded
    return {
        **built_in,
        **{name: values for name, values in truth.attributes.items() if name not in SIZES},
    }


def are_percent(shares: Floats) -> bool:
    stated = shares[np.isfinite(shares)]
    return len(stated) > 0 and bool(np.median(stated) > _SURELY_PERCENT)


def visibility(truth: GroundTruth) -> Floats | None:
    if truth.visibility is not None and are_percent(truth.visibility):
        return truth.visibility
    if truth.visibility is not None:
        return np.minimum(truth.visibility, 1)  # the kit has infinity for "nothing is hidden"
    if truth.visible_box is None:
        return None
    visible = SIZES["area"](truth.visible_box)
    share = visible / np.maximum(SIZES["area"](truth.xywh), np.finfo(float).tiny)
    return np.where(truth.visible_box.any(axis=1), np.minimum(share, 1), 1)
