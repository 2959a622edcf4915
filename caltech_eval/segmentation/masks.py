"""One mask file. Only the forms whose values reach us unchanged are read."""

import io
import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from caltech_eval.boxes import Array
from caltech_eval.boxes.classes import Colour
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File
from caltech_eval.files.npy import NPY_MAGIC, load_npy

Form = Literal["bits", "numbers", "palette", "colours"]

MAX_CLASSES = 4096
_FORMATS = ("PNG", "TIFF", "BMP")
_FORM_OF_MODE: dict[str, Form] = {
    "1": "bits",
    "P": "palette",
    "PA": "palette",
    "RGB": "colours",
    "RGBA": "colours",
    **dict.fromkeys(("L", "LA", "I", "I;16", "I;16L", "I;16B"), "numbers"),
}
_BITS_PER_SAMPLE, _PHOTOMETRIC, _ORIENTATION, _SAMPLE_FORMAT = 258, 262, 274, 339  # TIFF's tags
_WHITE_IS_ZERO = 0
_SIGNED = 2
_TRANSPARENT, _OPAQUE = 0, 255


@dataclass(frozen=True)
class Mask:
    pixels: Any  # a Pillow image, or an array
    form: Form
    width: int
    height: int
    palette: tuple[Colour, ...] = ()

    def rows(self, top: int, bottom: int) -> Array:
        """Numbers, or colours as `packed` gives them."""
        if isinstance(self.pixels, np.ndarray):
            return self.pixels[top:bottom]
        strip = self.pixels.crop((0, top, self.width, min(bottom, self.height)))
        if self.form == "colours":
            values = np.frombuffer(strip.convert("RGBA").tobytes(), "<u4") & 0xFFFFFF
            return values.reshape(strip.height, strip.width)
        if strip.mode in ("LA", "PA"):
            strip = strip.getchannel(0)
        if self.form == "bits":
            return np.asarray(strip).astype(np.uint8)
        return np.asarray(strip)


def packed(colour: Colour) -> int:
    return int.from_bytes(bytes(colour), "little")


def unpacked(value: int) -> Colour:
    red, green, blue = value.to_bytes(3, "little")
    return red, green, blue


def open_mask(file: File) -> Mask:
    if file.head().startswith(NPY_MAGIC):
        return _from_array(load_npy(file), file.where)
    from PIL import Image, UnidentifiedImageError

    with (
        parsing(file.where, "a mask"),
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
    ):
        try:
            picture = Image.open(io.BytesIO(file.read()))
        except UnidentifiedImageError:
            raise ValueError("it is damaged, or is no PNG, TIFF, BMP or .npy file") from None
        problem = _changes_values(picture) or _uses_alpha(picture)
        if problem:
            raise InputError(
                f"{file.where} {problem}. Save each mask as a PNG with 8 or 16 bits of grey, a "
                "palette, or 8 bits of RGB, or as a .npy file of integers."
            )
        picture.load()
    form = _FORM_OF_MODE[picture.mode]
    palette: tuple[Colour, ...] = ()
    if form == "palette":
        values = picture.getpalette() or []
        palette = tuple(zip(values[::3], values[1::3], values[2::3], strict=True))
    return Mask(picture, form, picture.width, picture.height, palette)


def _from_array(array: Array, where: str) -> Mask:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    elif array.ndim == 3 and array.shape[0] == 1:
        array = array[0]
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biu":
        raise InputError(
            f"{where} holds {array.dtype} of shape {array.shape}. A mask needs one integer for "
            "each pixel, in rows and columns. Of scores, save the argmax."
        )
    height, width = array.shape
    if array.dtype.kind == "b":
        return Mask(array.astype(np.uint8), "bits", width, height)
    return Mask(array, "numbers", width, height)


def _changes_values(picture: Any) -> str:
    """Why the values that Pillow gives may not be the labels that were saved, or ""."""
    if picture.format not in _FORMATS:
        return f"is a {picture.format} file, and that format can change the labels"
    if getattr(picture, "n_frames", 1) > 1:
        return f"has {picture.n_frames} pages or frames, and a mask has one"
    if picture.mode == "F":
        return "holds floats, and labels are integers"
    if picture.mode not in _FORM_OF_MODE:
        return f"has the colour mode {picture.mode}"
    arguments = picture.tile[0][3]
    stored_mode = arguments if isinstance(arguments, str) else arguments[0]
    depth = stored_mode.partition(";")[2]
    if picture.format == "TIFF":
        tags = picture.tag_v2
        depth = str(max(tags.get(_BITS_PER_SAMPLE, (1,))))
        if "jpeg" in picture.info.get("compression", ""):
            return "is compressed as JPEG, which changes the labels"
        if tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO:
            return "stores white as 0, so its values would be inverted"
        if tags.get(_ORIENTATION, 1) != 1:
            return "has an orientation tag, so its pixels would be moved"
        if picture.mode == "L" and _SIGNED in tags.get(_SAMPLE_FORMAT, ()):
            return "holds signed 8-bit numbers"
    if picture.mode.startswith("RGB") and depth[:2] in ("15", "16"):
        return "has 16-bit colour, of which only 8 bits would be read"
    if picture.mode == "L" and depth[:1] in ("2", "4"):
        return f"has {depth[0]}-bit grey, whose values would be scaled up to 255"
    return ""


def _uses_alpha(picture: Any) -> str:
    """Transparency is harmless where it follows from the colour."""
    if not picture.mode.endswith("A"):
        return ""
    lowest, highest = picture.getchannel("A").getextrema()
    if lowest == highest and lowest in (_TRANSPARENT, _OPAQUE):
        return ""
    seen = [value for _, value in picture.getcolors(MAX_CLASSES) or ()]
    colours = {value[:-1] for value in seen}
    if len(colours) == len(seen) > 1:
        return ""
    return "may have labels in its alpha channel, which is not read"
