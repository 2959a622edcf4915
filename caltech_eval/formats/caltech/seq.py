"""Norpix .seq videos with JPEG or PNG frames, as Caltech's are."""

import struct
from collections.abc import Iterator

from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File
from caltech_eval.formats.common.frame_names import MAX_FRAMES

_MAGIC = b"\xed\xfe\0\0"
_HEADER_BYTES = 1024
_DESCRIPTION_OFFSET = 548
_SIZE_BYTES = 4  # before each frame; the size includes them
_TIMESTAMP_BYTES = 8  # after each frame
_SUFFIXES = {102: ".jpg", 201: ".jpg", 1: ".png", 2: ".png"}  # by the header's image format
_PICTURE_STARTS = (b"\xff", b"\x89")
_MAX_SIDE = 1 << 15
_MAX_FRAME_BYTES = 1 << 28


def frames(file: File, step: int) -> Iterator[tuple[int, str, bytes]]:
    """The frames step, 2 * step, ..., counted from 1: number from 0, extension and bytes."""
    count, suffix = _read_header(file)
    with parsing(file.where, "a video"), file.stream() as stream:
        stream.read(_HEADER_BYTES)
        size_bytes = stream.read(_SIZE_BYTES)
        for number in range(count or MAX_FRAMES):
            if not count and not size_bytes:  # a recording that was never closed has no count
                return
            size = int.from_bytes(size_bytes, "little") - _SIZE_BYTES
            picture = stream.read(size) if 0 < size <= _MAX_FRAME_BYTES else b""
            if len(picture) != size or not picture.startswith(_PICTURE_STARTS):
                raise InputError(
                    f"{file.where} is cut short or damaged at frame {number + 1} of {count}. "
                    "Download it again."
                )
            if (number + 1) % step == 0:
                yield number, suffix, picture
            stream.read(_TIMESTAMP_BYTES)
            size_bytes = stream.read(_SIZE_BYTES)
            if size_bytes == bytes(_SIZE_BYTES):  # some recorders pad the timestamp to 16 bytes
                stream.read(_TIMESTAMP_BYTES - _SIZE_BYTES)
                size_bytes = stream.read(_SIZE_BYTES)


def frame_count(file: File) -> int:
    count, _ = _read_header(file)
    return count or sum(1 for _ in frames(file, 1))


def _read_header(file: File) -> tuple[int, str]:
    """The number of frames, and the extension of their files."""
    head = file.head()
    if len(head) < _HEADER_BYTES or not head.startswith(_MAGIC):
        raise InputError(f"{file.where} is not a Norpix .seq video. Download it again.")
    width, height, _, _, _, image_format, count = struct.unpack_from(
        "<7I", head, _DESCRIPTION_OFFSET
    )
    if max(width, height) > _MAX_SIDE or count > MAX_FRAMES:
        raise InputError(
            f"{file.where} claims {count:,} frames of {width:,} by {height:,} pixels, past the "
            f"limit of {MAX_FRAMES:,} frames or {_MAX_SIDE:,} pixels a side. Download it again."
        )
    if image_format not in _SUFFIXES:
        raise InputError(
            f"{file.where} has frames of format {image_format}. Only JPEG and PNG frames are read."
        )
    return count, _SUFFIXES[image_format]
