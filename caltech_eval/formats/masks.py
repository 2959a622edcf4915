"""Segmentation masks: palette and grey pictures by their index, and colour pictures through a table."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from caltech_eval.boxes import Array
from caltech_eval.errors import InputError
from caltech_eval.formats.image_lists import read_image_list
from caltech_eval.formats.locating import match_names
from caltech_eval.formats.options import Path
from caltech_eval.formats.source import File, open_file, open_source, parsing

Colour = tuple[int, int, int]
_LOSSLESS = (".png", ".tif", ".tiff", ".bmp", ".gif")
_DECORATION = re.compile(r"(?:_(?:label|noBoundary|class))+(?=\.\w+$)")  # ISPRS adds these to a tile's name
_STRIP_PIXELS, _UNKNOWN = 1 << 20, -1


def mask_pairs(truth: Path, predicted: Path, listing: Path | None = None) -> list[tuple[File, File]]:
    sources = open_source(truth), open_source(predicted)
    masks, guesses = (source.expecting(*_LOSSLESS) for source in sources)
    if sources[0].alone and sources[1].alone:
        return [(masks[0], guesses[0])]
    names = [[_DECORATION.sub("", file.name) for file in files] for files in (masks, guesses)]
    wanted = read_image_list(open_file(listing))[0].names if listing else names[0]
    indices = [match_names(wanted, known) for known in names]
    for source, index in zip(sources, indices, strict=True):
        if (index < 0).any():
            raise InputError(
                f"{source.where} has no mask for {wanted[np.argmin(index)]}. Add it, or give --images a list."
            )
    if not listing and (extra := set(range(len(guesses))) - set(indices[1].tolist())):
        raise InputError(
            f"{guesses[min(extra)].where} has no ground truth in {sources[0].where}. Add it, or give --images."
        )
    return [(masks[mask], guesses[guess]) for mask, guess in zip(*indices, strict=True)]


def open_mask(file: File) -> Any:
    from PIL import Image

    with (
        parsing(file.where, "a mask"),
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
    ):
        picture = Image.open(io.BytesIO(file.read()))
        if picture.format == "JPEG" or picture.mode == "F":
            raise ValueError("labels do not survive as JPEG or as fractions; use PNG")
        picture.load()
    return picture


def colours_in(picture: Any) -> set[Colour]:
    """Of a thinned copy, which is enough to tell a data set by."""
    thinned = picture.resize((min(picture.width, 1024), min(picture.height, 1024)), 0)
    return {colour for _, colour in thinned.convert("RGB").getcolors(1 << 12) or ()}


def read_colours(path: Path) -> dict[str, Colour]:
    """A class on each line: its name, and its red, green and blue, in either order."""
    colours, file = dict[str, Colour](), open_file(path)
    for line in file.lines():
        if numbers := re.search(
            r"(?<![\w.])(\d{1,3})[\s,;]+(\d{1,3})[\s,;]+(\d{1,3})[\s,;]*$|^(\d{1,3})[\s,;]+(\d{1,3})[\s,;]+(\d{1,3})\b",
            line,
        ):
            red, green, blue = (min(int(part), 255) for part in numbers.groups() if part)
            colours[line.replace(numbers[0], "").strip(' \t,;:"') or str(len(colours))] = red, green, blue
    if len(set(colours.values())) < max(len(colours), 2):
        raise InputError(
            f"{file.where} needs a line for each class with a colour of its own, such as: road 128 64 128."
        )
    return colours


class MaskReader:
    """Turns pictures into labels, a strip at a time, so that memory follows one tile."""

    def __init__(self, colours: Mapping[Colour, int]) -> None:
        # Every colour's label plus 1. The pages of a zeroed array take no memory until they are written.
        self._labels = np.zeros(1 << 24, dtype=np.int16)
        for (red, green, blue), label in colours.items():
            self._labels[red | green << 8 | blue << 16] = label - _UNKNOWN

    def strips(self, picture: Any, where: str) -> Iterator[Array]:
        rows = max(_STRIP_PIXELS // picture.width, 1)
        for top in range(0, picture.height, rows):
            strip = picture.crop((0, top, picture.width, min(top + rows, picture.height)))
            if not picture.mode.startswith("RGB"):
                yield np.asarray(strip.getchannel(0) if picture.mode in ("LA", "PA") else strip) * np.uint8(1)
                continue
            packed = np.frombuffer(strip.convert("RGBA").tobytes(), "<u4").reshape(strip.height, -1) & 0xFFFFFF
            labels = self._labels.take(packed) + _UNKNOWN
            if labels.min() == _UNKNOWN:
                y, x = map(int, np.unravel_index(labels.argmin(), labels.shape))
                raise InputError(
                    f"{where} has the unknown colour {strip.getpixel((x, y))[:3]} at x={x}, y={top + y}. "
                    "Check --protocol or give --colours, and resize masks only by nearest neighbour."
                )
            yield labels
