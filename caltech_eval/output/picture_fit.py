"""Whether a picture is the one that was annotated, or a resized copy of it."""

from PIL import Image

from caltech_eval.analysis.breakdown import videos_or_images
from caltech_eval.benchmarks.registry import DATASETS
from caltech_eval.boxes import Floats, GroundTruth
from caltech_eval.errors import InputError
from caltech_eval.formats.common.frame_names import padded_size
from caltech_eval.messages import option
from caltech_eval.output.drawn_boxes import annotated_size

_SAME_SHAPE = 0.01  # a resized picture's sides were rounded
_MOST_OUTSIDE = 0.1  # of the objects; some annotations have a few


def checked_extent(truth: GroundTruth, image: int, picture: Image.Image) -> Floats:
    """The picture's size in the units of the boxes, if it is certain where they belong."""
    extent = annotated_size(truth, image, picture)
    if truth.relative:
        return extent
    about = f"The picture of {truth.images.names[image]!r} is {picture.width} by {picture.height}"
    advice = f"Give the size that was annotated as {option('image_size')}."
    x_scale, y_scale = picture.size / extent
    if abs(x_scale / y_scale - 1) > _SAME_SHAPE:
        raise InputError(
            f"{about} pixels, and its annotations are for {extent[0]:g} by {extent[1]:g}. It may "
            "be cropped, padded or stretched, so give the pictures that were annotated."
        )
    usual = _size_that_pictures_replaced(truth)
    if usual and tuple(extent) != usual:
        raise InputError(
            f"{about} pixels, and those of {truth.dataset} are {usual[0]} by {usual[1]}. {advice}"
        )
    _, video = videos_or_images(truth.images)
    top_left = truth.xyxy[video[truth.image] == video[image], :2]
    is_outside = (top_left >= extent).any(axis=1)
    if is_outside.sum() > _MOST_OUTSIDE * len(top_left):
        raise InputError(f"{about} pixels, and some of the objects lie outside it. {advice}")
    return extent


def _size_that_pictures_replaced(truth: GroundTruth) -> tuple[int, int] | None:
    """The benchmark's, if the sizes were read from pictures, which may have been resized."""
    asked = {decision.option for decision in truth.decisions}
    if "pictures" not in asked or "image_size" in asked:
        return None
    name = (truth.dataset or "").casefold()  # a part of a data set has a longer name
    sizes = (one.image_size for one in DATASETS.values() if name.startswith(one.name.casefold()))
    return padded_size(truth.images.names) or next(sizes, None)
