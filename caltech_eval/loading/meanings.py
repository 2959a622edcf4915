"""What a box's four numbers mean, as far as the numbers themselves can tell."""

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from caltech_eval.boxes import B, Bools, Boxes, Convention, Decision, Floats, GroundTruth, convert
from caltech_eval.boxes.conventions import CONVENTIONS, first_non_finite
from caltech_eval.boxes.decisions import ASKED, BY_FORMAT, DECLARED, asked
from caltech_eval.errors import InputError
from caltech_eval.formats.common.format import Reading, WrongFormatError
from caltech_eval.loading.options import Options
from caltech_eval.messages import counted, listed, option

FLIPPED = "xyxy-flipped"
DESCRIPTIONS: dict[str, str] = dict(CONVENTIONS.items())
DESCRIPTIONS[FLIPPED] = "corners with top and bottom exchanged"

_LARGEST_FRACTION = 2  # a box may reach past the edge of its image, but not this far
_EDGE_TOLERANCE = 0.02  # of the image's side, for a box that must lie within it
_INVERTED_SHARE = 0.1
_SAMPLED_BOXES = 10_000
_STRAY_SHARE = 0.01  # of a detector's boxes in pixels may be as small as fractions


class Meaning(NamedTuple):
    """One meaning that the numbers may have."""

    convention: str
    reason: str
    is_documented: bool = True
    may_be_xywh: bool = False


def describe(convention: str, relative: bool) -> str:
    return DESCRIPTIONS[convention] + (" as fractions of the image" if relative else "")


def with_meaning(boxes: B, meaning: Meaning) -> B:
    decision = Decision(describe(meaning.convention, boxes.relative), meaning.reason, "boxes")
    if meaning.convention == FLIPPED:
        boxes = boxes.with_corners(boxes.box[:, [0, 3, 2, 1]])
    else:
        boxes = replace(boxes, convention=cast(Convention, meaning.convention))
    return boxes.deciding(decision)


def with_units(reading: Reading[B], options: Options) -> Reading[B]:
    """With its boxes marked as pixels or as fractions of the image."""
    boxes = reading.boxes
    row = first_non_finite(boxes.box)
    if row is not None:
        image = boxes.images.names[boxes.image[row]] or boxes.images.ids[boxes.image[row]]
        raise WrongFormatError(
            f"{reading.where}, image {image}: {boxes.box[row].tolist()} is not finite. "
            "Fix or remove it."
        )
    relative = _are_fractions(reading) if options.relative is None else options.relative
    return replace(reading, boxes=replace(boxes, relative=relative))


def _are_fractions(reading: Reading[B]) -> bool:
    boxes = reading.boxes
    if not len(boxes) or not (reading.units_are_open or boxes.relative):
        return boxes.relative
    is_small = _all_within(boxes.box, -_LARGEST_FRACTION, _LARGEST_FRACTION)
    if is_small.all():
        return boxes.relative or bool((boxes.box != np.floor(boxes.box)).any())
    small = boxes.box[is_small]
    fractions = np.count_nonzero((small % 1).any(axis=1) & small[:, 2:].all(axis=1))
    of_truth = isinstance(boxes, GroundTruth)
    if boxes.relative or fractions > (0 if of_truth else _STRAY_SHARE * len(boxes)):
        examples = boxes.image[[np.argmax(is_small), np.argmin(is_small)]]
        one, other = boxes.images.take(examples).names
        raise WrongFormatError(
            f"{reading.where} has boxes as fractions of the image (as in {one}) and in pixels (as "
            f"in {other}). Make them all alike, or give {option('relative', True, of_truth)} or "
            f"{option('relative', False, of_truth)}."
        )
    return False


def are_mostly_fractions(box: Floats) -> bool:
    """For a model that may put some of its boxes anywhere."""
    sample = box[:: len(box) // _SAMPLED_BOXES + 1]
    small = sample[_all_within(sample, -_LARGEST_FRACTION, _LARGEST_FRACTION)]
    return 2 * len(small) > len(sample) and bool((small % 1).any())


def _all_within(box: Floats, least: float, most: float) -> Bools:
    """For each row. NumPy is slow along an axis of four, so the columns are joined by hand."""
    first, second, third, fourth = ((box >= least) & (box <= most)).T
    return first & second & third & fourth


def _are_corners(box: Floats) -> Bools:
    return (box[:, 2] >= box[:, 0]) & (box[:, 3] >= box[:, 1])


def are_all_corners(box: Floats) -> bool:
    """But for the few that detectors invert."""
    return bool(_are_corners(box).mean() >= 1 - _INVERTED_SHARE)


def _are_flipped(box: Floats) -> Bools:
    return (box[:, 2] > box[:, 0]) & (box[:, 3] < box[:, 1])


def _are_possible(box: Floats, convention: Convention, relative: bool) -> Bools:
    """The rows that make a proper box: one with a size and, in fractions, within the image."""
    corners = convert(box, convention, "xyxy")
    possible = _are_corners(corners)
    if relative:
        possible &= _all_within(corners, -_EDGE_TOLERANCE, 1 + _EDGE_TOLERANCE)
    return possible


def _fixed_meaning(reading: Reading[B], options: Options) -> Meaning | None:
    if options.boxes:
        return Meaning(options.boxes, ASKED)
    if reading.convention_is_open and len(reading.boxes):
        return None
    has_header = reading.units_are_open and not reading.convention_is_open
    return Meaning(reading.boxes.convention, DECLARED if has_header else BY_FORMAT)


def truth_meaning(reading: Reading[GroundTruth], options: Options) -> Meaning:
    """The ground truth has no score to go by, so a reading must be the only one that is left."""
    truth = reading.boxes
    where = reading.where
    meaning = _fixed_meaning(reading, options)
    if meaning is None and truth.relative:
        return _fraction_meaning(truth.box, where)
    if meaning is None:
        return _pixel_meaning(truth, where)
    is_bare_yolo = reading.classes_by == "index" and not (options.format or reading.class_file)
    if is_bare_yolo and len(truth) and not options.boxes:
        in_image = _are_possible(truth.box, "cxcywh", relative=True)
        if not in_image.any() and _are_possible(truth.box, "xyxy", relative=True).all():
            raise question(where, ["cxcywh", "xyxy"], "as YOLO's boxes, all stick out of the image")
    return meaning


def _pixel_meaning(truth: GroundTruth, where: str) -> Meaning:
    are_corners = _are_corners(truth.box)
    if are_corners.all():
        return Meaning("xyxy", "every row fits that", may_be_xywh=True)
    if _are_flipped(truth.box).all():
        raise question(
            where, ["xywh", FLIPPED], "as corners, every box has its top below its bottom"
        )
    inverted = int(np.count_nonzero(~are_corners))
    if 2 * inverted > len(truth):
        return Meaning("xywh", f"{inverted:,} of {len(truth):,} rows cannot be corners")
    example = truth.images.names[truth.image[np.argmin(are_corners)]]
    doubt = f"as corners, {counted(inverted, 'box is', 'boxes are')} inverted, as in {example}"
    raise question(where, ["xyxy", "xywh"], doubt)


def _fraction_meaning(box: Floats, where: str) -> Meaning:
    fitting = [name for name in CONVENTIONS if _are_possible(box, name, relative=True).all()]
    if "xyxy" in fitting and "cxcywh" not in fitting:
        return Meaning("xyxy", "every row fits that")
    if "xyxy" not in fitting and fitting != ["xywh"]:
        return Meaning("cxcywh", "as in Padilla's files; not every row can be corners")
    raise question(where, ["cxcywh", fitting[-1] if len(fitting) == 1 else "xyxy"], "both fit")


def question(where: str, conventions: list[str], doubt: str) -> InputError:
    choices = "; ".join(
        f"{option('boxes', name, of_truth=True)} for {DESCRIPTIONS[name]}" for name in conventions
    )
    return InputError(f"The boxes of {where} can be read in two ways ({doubt}). Give {choices}.")


def refuse_inverted_truth(truth: GroundTruth, where: str) -> GroundTruth:
    inverted = int(np.count_nonzero(~_are_corners(truth.xyxy)))
    if 2 * inverted > len(truth):
        raise InputError(
            f"{inverted:,} of the {len(truth):,} boxes of {where} have a negative width or height. "
            f"If top and bottom are exchanged, give {option('boxes', FLIPPED, True)}. If the "
            f"numbers are x, y, width and height, give {option('boxes', 'xywh', True)}."
        )
    if inverted:
        boxes = counted(inverted, "ground-truth box has", "ground-truth boxes have")
        return truth.with_caveat(f"{boxes} a negative width or height, and cannot be matched.")
    return truth


def detection_meanings(reading: Reading[B], options: Options) -> list[Meaning]:
    """The meanings that most rows allow, the default first. Detectors do invert a few boxes."""
    meaning = _fixed_meaning(reading, options)
    if meaning is not None:
        return [meaning]
    box = reading.boxes.box
    relative = reading.boxes.relative
    documented = ("xyxy", "cxcywh" if relative else "xywh")
    meanings = [
        Meaning(name, "", name in documented)
        for name in sorted(CONVENTIONS, key=lambda name: name != "xyxy")
        if _are_possible(box, name, relative).mean() > 0.5
    ]
    if _are_flipped(box).all():
        meanings.append(Meaning(FLIPPED, "", is_documented=False))
    return meanings


def in_final_units(boxes: B, options: Options) -> B:
    """In pixels where the image sizes are known, and then scaled and moved as the user asked."""
    was_relative = boxes.relative
    if was_relative and not np.isnan(boxes.images.sizes[boxes.image]).any():
        boxes = boxes.in_pixels()
        if options.truncate:
            # Cartucho's converter cuts off the fractions, and counts pixels from 1.
            boxes = boxes.with_corners(np.trunc(boxes.xyxy) + 1)
            boxes = boxes.deciding(asked("cut to whole pixels", "truncate"))
    if options.scale or options.offset:
        boxes = boxes.moved(options.scale or (1, 1), options.offset or (0, 0))
    if options.scale:
        boxes = boxes.deciding(asked(f"times {listed(options.scale)}", "scale"))
    if options.offset:
        boxes = boxes.deciding(asked(f"plus {listed(options.offset)}", "offset"))
    _refuse_overflow(boxes)
    return boxes


def _refuse_overflow(boxes: Boxes) -> None:
    row = first_non_finite(boxes.box)
    if row is not None:
        raise InputError(f"{boxes.name}: the box {boxes.box[row].tolist()} is too large.")
