"""Estimate the scale and the offset that carry a detector's boxes onto the ground truth.

The best detection of an image is probably on one of its tallest objects. Random sample consensus
finds the mapping that most such pairs agree on. Boxes here are a centre and a size.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Detections, Floats, GroundTruth, convert
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine.ranking import falling, place_in_run, run_starts, stable_order

_IMAGES = 600
_OBJECTS_PER_IMAGE = 4
_FEWEST_PAIRS = 8
_TRIALS = 300
_REFINEMENTS = 4
_FEWEST_AGREEING = 4
_CENTRE_TOLERANCE = 0.25  # of the object's width and height
_LOG_HEIGHT_TOLERANCE = 0.3

_SCALE_TOLERANCE = 0.008  # a simple factor this near the estimate is taken for the true one
_SAME_SHAPE_TOLERANCE = 8 * _SCALE_TOLERANCE
_PADDING_TOLERANCE = 3  # in pixels
_NO_OFFSET_TOLERANCE = 2
_RATIOS = [p / q for p, q in sorted(product(range(1, 17), repeat=2), key=sum)]  # simplest first
_SIMPLEST_RATIOS = _RATIOS[:60]
_NETWORK_SIDES = np.arange(32, 4097, 32)

_CENTRE = slice(0, 2)
_SIZE = slice(2, 4)
_HEIGHT = 3


class Alignment(NamedTuple):
    scale: Floats  # x and y
    offset: Floats


class _MatchedBoxes(NamedTuple):
    found: Floats
    annotated: Floats

    def take(self, chosen: Floats) -> "_MatchedBoxes":
        return _MatchedBoxes(self.found[chosen], self.annotated[chosen])


def alignments(
    truth: GroundTruth, detections: Detections, height_factor: float
) -> Iterator[Alignment]:
    """A scale alone, and then a scale with an offset, where the boxes support one."""
    pairs = _likely_pairs(truth, detections, height_factor)
    if len(pairs.found) < _FEWEST_PAIRS:
        return
    image_size = truth.images.sizes[0]
    for with_offset in (False, True):
        with np.errstate(all="ignore"):  # a trial may draw boxes without a size
            estimate = _consensus(pairs, with_offset)
        if estimate is not None:
            yield _simplified(*estimate, image_size, with_offset)


def _likely_pairs(
    truth: GroundTruth, detections: Detections, height_factor: float
) -> _MatchedBoxes:
    order = stable_order(detections.image, *falling(detections.score))
    best = order[run_starts(detections.image[order])]
    best = best[np.isin(detections.image[best], truth.image)]
    best = best[stable_order(*falling(detections.score[best]))[:_IMAGES]]
    best_of_image = np.full(len(truth.images), NOT_FOUND)
    best_of_image[detections.image[best]] = best

    tallest = stable_order(truth.image, *falling(truth.xywh[:, _HEIGHT]))
    tallest = tallest[place_in_run(truth.image[tallest]) < _OBJECTS_PER_IMAGE]
    tallest = tallest[best_of_image[truth.image[tallest]] != NOT_FOUND]
    partners = best_of_image[truth.image[tallest]]
    found = convert(detections.box[partners], detections.convention, "cxcywh")
    annotated = convert(truth.box[tallest], truth.convention, "cxcywh")
    return _MatchedBoxes(found * [1, 1, 1, height_factor], annotated)


def _consensus(pairs: _MatchedBoxes, with_offset: bool) -> tuple[Floats, _MatchedBoxes] | None:
    """The scale, and the pairs that agree with it."""
    drawn = np.random.default_rng(0).integers(len(pairs.found), size=(_TRIALS, 2))
    pairs_needed = 2 if with_offset else 1
    trials = _agreeing(pairs, _fit(pairs.take(drawn[:, :pairs_needed]), with_offset))
    agreeing = trials[trials.sum(axis=1).argmax()]
    for _ in range(_REFINEMENTS):
        if agreeing.sum() < _FEWEST_AGREEING:
            return None
        alignment = _fit(pairs.take(agreeing), with_offset)
        agreeing = _agreeing(pairs, alignment)
    if not (alignment.scale > 0).all() or not agreeing.any():
        return None
    return alignment.scale, pairs.take(agreeing)


def _fit(pairs: _MatchedBoxes, with_offset: bool) -> Alignment:
    """Least squares along each axis, over the pairs in the second-last dimension."""
    found, annotated = pairs
    if not with_offset:
        products = (found * annotated).sum(axis=-2)
        scale = products[..., _CENTRE] / (found**2).sum(axis=-2)[..., _CENTRE]
        return Alignment(scale, np.zeros_like(scale))

    # People stand near the horizon, so their centres say little about the vertical scale.
    # Their heights do, and so those count too.
    only_centre = [1, 1, 0, 0]
    weights = [1, 1, 0, 0.5]
    found_mean = found.mean(axis=-2, keepdims=True) * only_centre
    annotated_mean = annotated.mean(axis=-2, keepdims=True) * only_centre
    x = (found - found_mean) * weights
    y = (annotated - annotated_mean) * weights
    products = (x * y).sum(axis=-2)
    squares = (x * x).sum(axis=-2)
    scale = products[..., _CENTRE] + products[..., _SIZE]
    scale /= squares[..., _CENTRE] + squares[..., _SIZE]
    return Alignment(scale, annotated_mean[..., 0, _CENTRE] - scale * found_mean[..., 0, _CENTRE])


def _agreeing(pairs: _MatchedBoxes, alignment: Alignment) -> Bools:
    found, annotated = pairs
    scale = alignment.scale[..., None, :]
    offset = alignment.offset[..., None, :]
    distance = np.abs(found[:, _CENTRE] * scale + offset - annotated[:, _CENTRE])
    is_near = (distance < _CENTRE_TOLERANCE * annotated[:, _SIZE]).all(axis=-1)
    height_ratio = found[:, _HEIGHT] * scale[..., 1] / annotated[:, _HEIGHT]
    return is_near & (np.abs(np.log(height_ratio)) < _LOG_HEIGHT_TOLERANCE)


def _simplest_factor(estimate: float, side: float, image_size: Floats) -> float:
    """Resized images have round sizes, and fractions are multiplied by a side of the image."""
    from_network_sizes = (side / _NETWORK_SIDES).tolist()
    for factor in [1, *image_size.tolist(), *_SIMPLEST_RATIOS, *from_network_sizes, *_RATIOS]:
        if abs(factor / estimate - 1) < _SCALE_TOLERANCE:
            return factor
    return float(f"{estimate:.4g}")


def _simplified(
    estimate: Floats, pairs: _MatchedBoxes, image_size: Floats, with_offset: bool
) -> Alignment:
    scale = np.array(
        [_simplest_factor(estimate[axis], image_size[axis], image_size) for axis in (0, 1)]
    )
    if not with_offset:
        return Alignment(scale, np.zeros(2))
    if abs(estimate[1] / scale[0] - 1) < _SAME_SHAPE_TOLERANCE:
        scale[1] = scale[0]  # letterboxing keeps the shape, and x is the surer estimate
    offset = np.median(pairs.annotated[:, _CENTRE] - pairs.found[:, _CENTRE] * scale, axis=0)
    padding_to_square = (image_size - image_size.max()) / 2
    is_that_padding = np.abs(offset - padding_to_square) < _PADDING_TOLERANCE
    rounded = np.where(np.abs(offset) < _NO_OFFSET_TOLERANCE, 0, offset.round())
    return Alignment(scale, np.where(is_that_padding, padding_to_square, rounded))
