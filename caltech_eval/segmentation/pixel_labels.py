"""What the values of the masks mean, decided from all of them: the protocol and each label."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from caltech_eval.boxes import Bools, Ints
from caltech_eval.boxes.classes import Colour
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option
from caltech_eval.segmentation.mask_protocols import (
    BINARY,
    BLACK,
    GREYS,
    ISPRS,
    PLAIN,
    VOC2012,
    VOID,
    WHITE,
    MaskProtocol,
)
from caltech_eval.segmentation.masks import MAX_CLASSES
from caltech_eval.segmentation.pairs import MaskPair
from caltech_eval.segmentation.pixel_counts import MaskContents, Pixel, PixelCounts, position_of

Palette = Literal["index", "colours"]

_ISPRS_NAMES = ("noboundary", "top_mosaic", "top_potsdam")
# Any drawing program offers these colours, so a few of them do not make a data set ISPRS's.
_FEWEST_ISPRS_CLASSES = 5
_HALF_WHITE = 128
_LEAST_LABELLED_SHARE = 0.01
_MOST_GREY_CLASSES = 200


def _is_read_by_colour(pixel: Pixel, palette: Palette | None) -> bool:
    return pixel.number is None or (palette == "colours" and pixel.colour is not None)


def _level(pixel: Pixel, palette: Palette | None) -> int | None:
    """The number or the grey level. None for a colour."""
    if pixel.colour is not None and _is_read_by_colour(pixel, palette):
        return GREYS.get(pixel.colour)
    return pixel.number


def guess_protocol(
    counts: PixelCounts, pairs: Sequence[MaskPair], palette: Palette | None, may_be_binary: bool
) -> tuple[MaskProtocol, str]:
    """The protocol and the reason. A palette tells nothing: VOC's serves other data sets too."""
    true_pixels = counts.truth.pixels
    true_levels = {_level(pixel, palette) for pixel in true_pixels}
    levels = {_level(pixel, palette) for pixel in counts.predicted.pixels}
    if may_be_binary:
        if all(pixel.form == "bits" for pixel in true_pixels) and levels <= {0, 1, VOID}:
            return BINARY, "the true masks have one bit for each pixel"
        has_white = VOID in true_levels | levels
        if has_white and (true_levels <= {0, VOID} or _are_black_and_white(true_pixels)):
            return BINARY, "the true masks have only black and white"
        if true_levels == {0, 1, VOID} and VOID not in levels:
            _refuse_mixed_binary(counts.truth, palette)
    if None not in true_levels or palette == "colours":
        return PLAIN, "the masks show no benchmark's colours"

    colours = {pixel.colour for pixel in true_pixels if pixel.number is None}
    if len(colours & VOC2012.colours.keys()) >= len(colours & ISPRS.colours.keys()):
        if colours & VOC2012.colours.keys() - {BLACK}:
            return VOC2012, "the true masks have VOC's colours"
        return PLAIN, "the masks show no benchmark's colours"
    has_isprs_name = any(word in pairs[0].truth.name.casefold() for word in _ISPRS_NAMES)
    has_most_classes = len(colours - {BLACK}) >= _FEWEST_ISPRS_CLASSES
    would_ignore_black = BLACK in colours and colours <= ISPRS.colours.keys()
    if would_ignore_black and not has_isprs_name and not has_most_classes:
        raise InputError(
            "Black in the true masks may be a class, or a border that ISPRS leaves out. "
            f"List the classes with {option('colours')}, or give {option('protocol', 'isprs')}."
        )
    return ISPRS, "the true masks have ISPRS's colours"


def refuse_grey_masks(counts: PixelCounts) -> None:
    """Smoothed edges and probabilities are no labels. As labels, white would be left out."""
    if any(_level(pixel, None) is None for pixel in counts.truth.pixels):
        return  # the masks have colours
    true_levels = _pixels_by_level(counts.truth, counts.counts.sum(axis=1))
    levels = _pixels_by_level(counts.predicted, counts.counts.sum(axis=0))
    greys = {level: count for level, count in true_levels.items() if level not in (0, VOID)}
    # Grey is an edge around the white. Classes have low numbers; they may be sparse, but less so.
    are_numbered = max(greys, default=0) < _HALF_WHITE
    most_edge = true_levels[VOID] * (_LEAST_LABELLED_SHARE if are_numbered else 1)
    is_edge = 0 < sum(greys.values()) < most_edge
    # Thin objects are mostly edge, and then nearly every level occurs.
    has_grey_truth = is_edge or len(greys) > _MOST_GREY_CLASSES
    has_grey_predictions = not greys and not levels.keys() <= {0, 1, VOID}
    if VOID in true_levels and (has_grey_truth or has_grey_predictions):
        raise InputError(
            "The masks are black and white with grey in them, as smoothed edges and probability "
            f"maps are. Give {option('threshold', _HALF_WHITE)} to count that level and above as "
            f"foreground or, if the levels are classes, {option('ignore', VOID)}."
        )


def refuse_other_numbering(counts: PixelCounts) -> None:
    """MATLAB counts classes from 1, and plotting programs spread them from black to white."""
    true_levels, levels = (
        sorted({_level(pixel, None) or 0 for pixel in side.pixels})
        for side in (counts.truth, counts.predicted)
    )
    if len(true_levels) != len(levels) or len(levels) == 1:
        return
    is_one_off = set(np.subtract(true_levels, levels).tolist()) in ({1}, {-1})
    is_spread = len(levels) > 2 and set(true_levels) & set(levels) == {0}
    if is_one_off or is_spread:
        raise InputError(
            f"The true masks have the labels {listed(true_levels)}, and the predicted ones "
            f"{listed(levels)}. Number the classes alike or, if they are so already, give "
            f"{option('protocol', 'plain')}."
        )


def _pixels_by_level(side: MaskContents, counts: Ints) -> Counter[int]:
    """Of grey masks. A palette holds class numbers."""
    by_level = Counter[int]()
    for pixel, count in zip(side.pixels, counts.tolist(), strict=True):
        level = _level(pixel, None)
        if level is not None and pixel.form != "palette":
            by_level[level] += count
    return by_level


def with_threshold(counts: PixelCounts, threshold: float) -> PixelCounts:
    """Grey masks as masks of 0 and 1. A side that has only 0 and 1 is such already."""

    def two_levels(side: MaskContents) -> tuple[MaskContents, Bools]:
        levels = [_level(pixel, "colours") for pixel in side.pixels]
        if None in levels:
            where = side.first_file[side.pixels[levels.index(None)]].where
            raise InputError(f"{option('threshold')} is for grey masks, and {where} has colours.")
        least = 1 if set(levels) <= {0, 1} else threshold
        binary = MaskContents()
        binary.add([Pixel("bits", 0), Pixel("bits", 1)], side.first_file[side.pixels[0]])
        is_foreground = np.array(levels) >= least
        return binary, np.array([~is_foreground, is_foreground])

    truth, true_groups = two_levels(counts.truth)
    predicted, groups = two_levels(counts.predicted)
    return PixelCounts(truth, predicted, true_groups @ counts.counts @ groups.T)


def _are_black_and_white(pixels: Sequence[Pixel]) -> bool:
    return {(pixel.number, pixel.colour) for pixel in pixels} == {(0, BLACK), (1, WHITE)}


def _refuse_mixed_binary(truth: MaskContents, palette: Palette | None) -> None:
    for pixels in truth.together:
        if {1, VOID} <= {_level(pixel, palette) for pixel in pixels}:
            return
    raise InputError(
        "Some true masks have the label 1, and the others have 255. If both mean the foreground, "
        f"give {option('protocol', 'binary')}. To leave out 255, give {option('ignore', VOID)}."
    )


def with_palette_colours(protocol: MaskProtocol, counts: PixelCounts) -> MaskProtocol:
    """Each colour gets the index that the true masks' palette gives it, or else a free number."""
    indices = defaultdict(set)
    for pixel in counts.truth.pixels:
        if pixel.colour is not None and pixel.number is not None:
            indices[pixel.colour].add(pixel.number)
    colours = {colour: min(own) for colour, own in indices.items()}
    is_one_to_one = sum(map(len, indices.values())) == len(set(colours.values()))
    if not is_one_to_one:
        colours = {}
    pixels = [*counts.truth.pixels, *counts.predicted.pixels]
    seen = {pixel.colour for pixel in pixels if pixel.colour is not None}
    if seen <= GREYS.keys() and any(pixel.colour is None for pixel in pixels):
        return protocol  # a palette of greys beside grey masks
    if any(pixel.colour is None for pixel in pixels) or (protocol.classes and not is_one_to_one):
        raise InputError(f"The colours have no class numbers. List them with {option('colours')}.")
    used = {VOID, *colours.values()}
    free = (label for label in range(MAX_CLASSES + len(used)) if label not in used)
    colours.update(zip(sorted(seen - colours.keys()), free, strict=False))
    return replace(protocol, colours=colours)


def labels_of(side: MaskContents, protocol: MaskProtocol, palette: Palette | None) -> list[int]:
    """The label of each of `side.pixels`."""
    labels = []
    for pixel in side.pixels:
        label = pixel.number
        if pixel.colour is not None and _is_read_by_colour(pixel, palette):
            label = protocol.colours.get(pixel.colour)
        if label is None:
            file = side.first_file[pixel]
            raise InputError(
                f"{file.where} has the unknown colour {pixel.colour} at "
                f"{position_of(pixel, file)}. Check {option('protocol')} or give "
                f"{option('colours')}, and resize masks only by nearest neighbour."
            )
        labels.append(_final(label, protocol))
    return labels


def _final(label: int, protocol: MaskProtocol) -> int:
    if protocol.white_is_one and label == VOID != protocol.ignore:
        return 1
    return label


def refuse_conflicting_palettes(counts: PixelCounts, protocol: MaskProtocol) -> None:
    """Reading by index is right only if one colour does not stand for two labels."""
    entries = [
        (pixel, side.first_file[pixel].where)
        for side in (counts.truth, counts.predicted)
        for pixel in side.pixels
    ]
    in_palettes = [entry for entry in entries if entry[0].form == "palette"]
    meanings: dict[Colour | None, tuple[int, str]] = {}
    if protocol.colours is not GREYS:
        for colour, label in protocol.colours.items():
            meanings[colour] = (label, "the table of colours")
    elif all(pixel.colour in GREYS for pixel, _ in in_palettes):
        # Programs that shrink PNG files turn grey levels into a palette of greys.
        for pixel, where in entries:
            level = _level(pixel, None)
            if pixel.form != "palette" and level is not None:
                meanings[level, level, level] = (_final(level, protocol), where)
    for pixel, where in in_palettes:
        if pixel.colour is None or pixel.number is None or not pixel.owns_colour:
            continue
        label = _final(pixel.number, protocol)
        other_label, other_where = meanings.setdefault(pixel.colour, (label, where))
        if other_label != label:
            raise InputError(
                f"The colour {pixel.colour} is label {label} in the palette of {where}, but label "
                f"{other_label} in {other_where}. Give {option('palette', 'colours')} to compare "
                f"the colours, or {option('palette', 'index')} to compare the indices."
            )
