"""Norpix .seq videos with JPEG or PNG frames, as Caltech's are."""

import struct
from collections.abc import Iterator

from caltech_eval.errors import InputError
from caltech_eval.formats.caltech_datasets import MAX_FRAMES
from caltech_eval.formats.source import File

_MAGIC, _HEADER_BYTES, _TIMESTAMP_BYTES = b"\xed\xfe\0\0", 1024, 8
_SUFFIXES = {102: ".jpg", 201: ".jpg", 1: ".png", 2: ".png"}
_MAX_SIDE = 1 << 15


def frames(file: File, step: int) -> Iterator[tuple[int, str, bytes]]:
    """Number from 0, file extension and unchanged bytes of frames step, 2 * step, ..., counted from 1."""
    head = file.head()
    if len(head) < _HEADER_BYTES or not head.startswith(_MAGIC):
        raise InputError(f"{file.where} is not a Norpix .seq video. Download it again.")
    width, height, _, _, _, kind, count = struct.unpack_from("<7I", head, 548)
    if max(width, height) > _MAX_SIDE or count > MAX_FRAMES:
        raise InputError(
            f"{file.where} claims {count:,} frames of {width:,} by {height:,} pixels, past the limit of "
            f"{MAX_FRAMES:,} frames or {_MAX_SIDE:,} pixels a side. It is damaged: download it again."
        )
    if kind not in _SUFFIXES:
        raise InputError(f"{file.where} has frames of format {kind}. Only JPEG and PNG frames can be copied out.")
    data, position = file.read(), _HEADER_BYTES
    for number in range(count or MAX_FRAMES):
        if not count and position >= len(data):  # a recording that was never closed has no count
            return
        size = int.from_bytes(data[position : position + 4], "little")  # includes these four bytes
        if size <= 4 or position + size > len(data) or data[position + 4] not in (0xFF, 0x89):
            raise InputError(
                f"{file.where} is cut short or damaged at frame {number + 1} of {count}. Download it again."
            )
        if (number + 1) % step == 0:
            yield number, _SUFFIXES[kind], data[position + 4 : position + size]
        position += size + _TIMESTAMP_BYTES
        if data[position : position + 4] == bytes(4):  # some recorders pad the timestamp
            position += _TIMESTAMP_BYTES
