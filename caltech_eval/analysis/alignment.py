"""Estimate the scale and offset that carry a detector's boxes onto the annotations."""

from collections.abc import Iterator

import numpy as np

from caltech_eval.boxes import Detections, Floats, GroundTruth, convert
from caltech_eval.engine.ranking import falling, place_in_run, run_starts, stable_order

_IMAGES, _PEOPLE_PER_IMAGE, _TRIALS, _TOLERANCE = 600, 4, 300, 0.008
_SIMPLE_RATIOS = [p / q for p, q in sorted(((p, q) for p in range(1, 17) for q in range(1, 17)), key=sum)]


def _likely_pairs(truth: GroundTruth, detections: Detections, height_factor: float) -> tuple[Floats, Floats]:
    """The best detection of each annotated image with its tallest annotations, as centres and sizes."""
    order = stable_order(detections.image, *falling(detections.score))
    best = order[run_starts(detections.image[order])]
    best = best[np.isin(detections.image[best], truth.image)]
    best = best[stable_order(*falling(detections.score[best]))[:_IMAGES]]
    row_of_image = np.full(len(truth.images), -1)
    row_of_image[detections.image[best]] = best
    people = stable_order(truth.image, *falling(truth.xywh[:, 3]))
    people = people[(place_in_run(truth.image[people]) < _PEOPLE_PER_IMAGE) & (row_of_image[truth.image[people]] >= 0)]
    found = convert(detections.box[row_of_image[truth.image[people]]], detections.convention, "cxcywh")
    return found * [1, 1, 1, height_factor], convert(truth.box[people], truth.convention, "cxcywh")


def _fit(found: Floats, people: Floats, with_offset: bool) -> tuple[Floats, Floats]:
    """Least squares along each axis, over the pairs in the second-last dimension."""
    if not with_offset:
        scale = (found * people)[..., :2].sum(axis=-2) / (found[..., :2] ** 2).sum(axis=-2)
        return scale, np.zeros_like(scale)
    # People stand near the horizon, so their centres alone say little about the vertical scale. Heights do.
    found_mean, people_mean = (boxes.mean(axis=-2, keepdims=True) * [1, 1, 0, 0] for boxes in (found, people))
    x, y = (found - found_mean) * [1, 1, 0, 0.5], (people - people_mean) * [1, 1, 0, 0.5]
    products, squares = (x * y).sum(axis=-2), (x * x).sum(axis=-2)
    scale = (products[..., :2] + products[..., 2:]) / (squares[..., :2] + squares[..., 2:])
    return scale, people_mean[..., 0, :2] - scale * found_mean[..., 0, :2]


def _agreeing(found: Floats, people: Floats, scale: Floats, offset: Floats) -> Floats:
    scale, offset = scale[..., None, :], offset[..., None, :]
    near = (np.abs(found[:, :2] * scale + offset - people[:, :2]) < 0.25 * people[:, 2:]).all(axis=-1)
    return near & (np.abs(np.log(found[:, 3] * scale[..., 1] / people[:, 3])) < 0.3)


def _tidy(scale: float, side: float, sides: Floats, tolerance: float) -> float:
    """The simplest factor near the estimate: resized pictures have round sizes."""
    usual = [1, *sides.tolist(), *_SIMPLE_RATIOS[:60], *(side / np.arange(32, 4097, 32)).tolist(), *_SIMPLE_RATIOS]
    return next((value for value in usual if abs(value / scale - 1) < tolerance), float(f"{scale:.4g}"))


def alignments(truth: GroundTruth, detections: Detections, height_factor: float) -> Iterator[tuple[Floats, Floats]]:
    """A scale alone, then a scale with an offset, each by random sample consensus."""
    found, people = _likely_pairs(truth, detections, height_factor)
    if len(found) < 8:
        return
    samples, size = np.random.default_rng(0).integers(len(found), size=(_TRIALS, 2)), truth.images.sizes[0]
    for with_offset in (False, True):
        with np.errstate(all="ignore"):
            chosen = samples[:, : 1 + with_offset]
            agreeing = _agreeing(found, people, *_fit(found[chosen], people[chosen], with_offset))
            best = agreeing[agreeing.sum(axis=1).argmax()]
            for _ in range(4):
                if best.sum() < 4:
                    break
                scale, offset = _fit(found[best], people[best], with_offset)
                best = _agreeing(found, people, scale, offset)
            else:
                if (scale > 0).all():
                    yield _tidied(scale, found[best], people[best], size, with_offset)


def _tidied(scale: Floats, found: Floats, people: Floats, size: Floats, with_offset: bool) -> tuple[Floats, Floats]:
    tidy = np.array([_tidy(value, side, size, _TOLERANCE) for value, side in zip(scale, size, strict=True)])
    if not with_offset:
        return tidy, np.zeros(2)
    if abs(scale[1] / tidy[0] - 1) < 8 * _TOLERANCE:  # letterboxing keeps the shape, and x is the surer estimate
        tidy[1] = tidy[0]
    offset = np.median(people[:, :2] - found[:, :2] * tidy, axis=0)
    centred = (size - size.max()) / 2  # the padding that makes the picture square
    return tidy, np.where(np.abs(offset - centred) < 3, centred, np.where(np.abs(offset) < 2, 0, offset.round()))
