"""One pass over all masks, which counts pairs of pixel values before they are given a meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from caltech_eval.boxes import Array, Codes, Ints
from caltech_eval.boxes.classes import Colour
from caltech_eval.engine.confusion import Confusion
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.progress import steps
from caltech_eval.segmentation.masks import MAX_CLASSES, Form, Mask, open_mask, packed, unpacked
from caltech_eval.segmentation.pairs import MaskPair

_STRIP_PIXELS = 1 << 20  # so that the memory needed is little more than two masks
_ALL_COLOURS = 1 << 24
_LOWEST_NUMBER, _HIGHEST_NUMBER = -(1 << 15), (1 << 16) - 1
_UNSEEN = -1


class Pixel(NamedTuple):
    """A value as a file stores it."""

    form: Form
    number: int | None  # None in a colour mask
    colour: Colour | None = None  # in a colour mask, or from the palette
    owns_colour: bool = True  # no earlier entry of the palette has the same colour


@dataclass
class MaskContents:
    """What the true masks, or the predicted ones, hold."""

    codes: Codes[Pixel] = field(default_factory=Codes)
    first_file: dict[Pixel, File] = field(default_factory=dict)
    together: set[frozenset[Pixel]] = field(default_factory=set)  # the values of each mask

    @property
    def pixels(self) -> list[Pixel]:
        return list(self.codes)

    def add(self, pixels: Sequence[Pixel], file: File) -> Ints:
        for pixel in pixels:
            self.first_file.setdefault(pixel, file)
        self.together.add(frozenset(pixels))
        codes = self.codes.of(pixels)
        if len(self.codes) > MAX_CLASSES + 1:  # one more for the ignored label
            raise _too_many(file)
        return codes


class PixelCounts(NamedTuple):
    truth: MaskContents
    predicted: MaskContents
    counts: Ints  # a row for each of `truth.pixels`, a column for each of `predicted.pixels`


class _Coder:
    """Gives small numbers to colours and to wide integers, so that pairs of them can be counted."""

    def __init__(self) -> None:
        # Each value's code plus 1. The pages of a zeroed array take no memory until written.
        self._table = np.zeros(_ALL_COLOURS, dtype=np.int16)
        self.values: list[int] = []

    def reset(self) -> None:
        self._table[self.values] = 0
        self.values = []

    def encode(self, values: Array, file: File) -> Array:
        if values.dtype == np.uint8:
            return values
        if values.dtype != np.uint32 or values.max() >= _ALL_COLOURS:
            values = values.astype(np.intp, copy=False)  # negative ones use the table's far end
        codes = self._table.take(values) + _UNSEEN
        if codes.min() == _UNSEEN:
            is_new = codes == _UNSEEN
            is_new[:, 1:] &= values[:, 1:] != values[:, :-1]  # fewer to sort
            new = np.unique(values[is_new]).tolist()
            if len(self.values) + len(new) > MAX_CLASSES + 1:
                raise _too_many(file)
            self._table[new] = np.arange(len(new)) + len(self.values) - _UNSEEN
            self.values += new
            codes = self._table.take(values) + _UNSEEN
        return codes

    def decode(self, codes: Ints) -> list[int]:
        if not self.values:
            return codes.tolist()
        return [self.values[code] for code in codes.tolist()]


def count_pixels(pairs: Iterable[MaskPair]) -> PixelCounts:
    truth = MaskContents()
    predicted = MaskContents()
    coders = (_Coder(), _Coder())
    counts = np.zeros((0, 0), dtype=np.int64)
    for pair in steps(pairs, "Mask"):
        true_pixels, pixels, own_counts = _count_pair(pair, coders)
        rows = truth.add(true_pixels, pair.truth)
        columns = predicted.add(pixels, pair.predicted)
        more_rows = len(truth.codes) - counts.shape[0]
        more_columns = len(predicted.codes) - counts.shape[1]
        if more_rows or more_columns:
            counts = np.pad(counts, ((0, more_rows), (0, more_columns)))
        counts[np.ix_(rows, columns)] += own_counts
    return PixelCounts(truth, predicted, counts)


def _count_pair(
    pair: MaskPair, coders: tuple[_Coder, _Coder]
) -> tuple[list[Pixel], list[Pixel], Ints]:
    truth = open_mask(pair.truth)
    predicted = open_mask(pair.predicted)
    if (truth.width, truth.height) != (predicted.width, predicted.height):
        raise InputError(
            f"The masks differ in size: {pair.truth.where} is {truth.width} by {truth.height} and "
            f"{pair.predicted.where} is {predicted.width} by {predicted.height}. "
            "Resize the prediction by nearest neighbour."
        )
    true_coder, coder = coders
    true_coder.reset()
    coder.reset()
    matrix = Confusion()
    step = max(_STRIP_PIXELS // truth.width, 1)
    for top in range(0, truth.height, step):
        true_codes = true_coder.encode(_rows(truth, top, step, pair.truth), pair.truth)
        codes = coder.encode(_rows(predicted, top, step, pair.predicted), pair.predicted)
        matrix.add(true_codes, codes)
    rows = np.flatnonzero(matrix.counts.any(axis=1))
    columns = np.flatnonzero(matrix.counts.any(axis=0))
    true_pixels = [_pixel(truth, value) for value in true_coder.decode(rows)]
    pixels = [_pixel(predicted, value) for value in coder.decode(columns)]
    return true_pixels, pixels, matrix.counts[np.ix_(rows, columns)]


def _rows(mask: Mask, top: int, count: int, file: File) -> Array:
    values = mask.rows(top, top + count)
    if mask.form == "numbers" and values.dtype.itemsize > 2:
        for value in (int(values.min()), int(values.max())):
            if not _LOWEST_NUMBER <= value <= _HIGHEST_NUMBER:
                raise InputError(
                    f"{file.where} has the label {value}, which does not fit in 16 bits. "
                    "A mask holds class numbers, not the ids of objects."
                )
    return values


def _pixel(mask: Mask, value: int) -> Pixel:
    if mask.form == "colours":
        return Pixel(mask.form, None, unpacked(value))
    if value < len(mask.palette) and mask.form == "palette":
        colour = mask.palette[value]
        return Pixel(mask.form, value, colour, mask.palette.index(colour) == value)
    return Pixel(mask.form, value)


def _too_many(file: File) -> InputError:
    return InputError(
        f"With {file.where}, the masks have more than {MAX_CLASSES:,} labels or colours. "
        "Check that it is a mask, and resize masks only by nearest neighbour."
    )


def position_of(pixel: Pixel, file: File) -> str:
    """Where a file first has the value, for a message."""
    mask = open_mask(file)
    value = pixel.number
    if value is None and pixel.colour is not None:
        value = packed(pixel.colour)
    first = (mask.rows(0, mask.height) == value).argmax()
    y, x = divmod(int(first), mask.width)
    return f"x={x}, y={y}"
