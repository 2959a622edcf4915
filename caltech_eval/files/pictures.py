"""Picture files: which there are, and their sizes."""

from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File

PICTURES = (
    *(".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    *(".avif", ".jp2", ".heic", ".heif", ".dng", ".pfm", ".ppm", ".pgm", ".gif"),
)
_EXIF_ORIENTATION = 274
_QUARTER_TURNS = (5, 6, 7, 8)


def picture_size(file: File) -> tuple[int, int] | None:
    """Width and height as the picture is shown. None for a type that Pillow does not know."""
    from PIL import Image

    try:
        with parsing(file.where, "an image"), file.open() as stream, Image.open(stream) as picture:
            # Asking a PNG without EXIF data for it would decode all its pixels.
            exif = picture.getexif() if "exif" in picture.info else {}
            if exif.get(_EXIF_ORIENTATION) in _QUARTER_TURNS:
                return picture.height, picture.width
            return picture.size
    except InputError:
        if file.suffix in Image.registered_extensions():
            raise
        return None
