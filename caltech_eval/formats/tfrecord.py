"""TFRecord files of tf.Example, which hold an image's annotations and detections side by side."""

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from caltech_eval.boxes import Array, ClassList, Detections, GroundTruth, Images
from caltech_eval.errors import InputError, needs_extra, parsing
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.tensorflow_messages import message_classes
from caltech_eval.messages import counted

Example = dict[str, Sequence[Any]]

_FILE_NAME = re.compile(
    r"\.(?:tf)?records?(?:-\d+-of-\d+)?$|-\d{5}-of-\d{5}(?:\.\w+)?$", re.IGNORECASE
)
_GZIP_MAGIC = b"\x1f\x8b\x08"
_LENGTH_BYTES = 8
_CHECKSUM_BYTES = 4
_CHECKSUM_OFFSET = 0xA282EAD8
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def _payloads(file: File) -> Iterator[bytes]:
    """A record is its length and its payload, each followed by a checksum."""
    with needs_extra("tfrecord", "Reading TFRecord files"):
        import google_crc32c

    if file.head().startswith(_GZIP_MAGIC):  # TensorFlow's GZIP option keeps the extension
        file = replace(file, compression="gzip")
    data = file.read()

    def checked(start: int, size: int, record: int) -> bytes:
        block = data[start : start + size]
        crc = google_crc32c.value(block)
        masked = ((crc >> 15 | crc << 17) + _CHECKSUM_OFFSET) & 0xFFFFFFFF
        if data[start + size : start + size + _CHECKSUM_BYTES] != struct.pack("<I", masked):
            raise InputError(
                f"{file.where}, record {record}: it is cut short, or its checksum is wrong. "
                "Write it again."
            )
        return block

    position = 0
    record = 1
    while position < len(data):
        size = int.from_bytes(checked(position, _LENGTH_BYTES, record), "little")
        position += _LENGTH_BYTES + _CHECKSUM_BYTES
        yield checked(position, size, record)
        position += size + _CHECKSUM_BYTES
        record += 1


def examples(file: File) -> Iterator[Example]:
    parse = message_classes()["Example"].FromString
    for payload in _payloads(file):
        example: Example = {}
        with parsing(file.where, "records of tf.Example"):
            for entry in parse(payload).features.feature:
                if entry.key != "image/encoded":
                    lists = entry.value
                    values = lists.float_list.value or lists.int64_list.value
                    example[entry.key] = list(values or lists.bytes_list.value)
        yield example


def _record_files(source: Source) -> list[File]:
    return source.files if source.alone else [f for f in source.files if _FILE_NAME.search(f.name)]


def _read_records(source: Source) -> tuple[dict[str, Example], tuple[str, ...]]:
    """The records by image. Of those with one source id the first counts, as in TensorFlow."""
    records: dict[str, Example] = {}
    repeats = 0
    for file in _record_files(source):
        for example in examples(file):
            names = [*example.get("image/source_id", ()), *example.get("image/filename", ())]
            name = next(filter(None, names), len(records))
            text = name.decode(errors="replace") if isinstance(name, bytes) else str(name)
            repeats += records.setdefault(text, example) is not example
    fact = f"{counted(repeats, 'record')} with a repeated source id left out, as in TensorFlow"
    return records, (fact,) if repeats else ()


class _RecordColumns:
    """The boxes of all records. A record without their keys has none."""

    def __init__(self, records: dict[str, Example], kind: str, where: str) -> None:
        self._records = records
        self._prefix = f"image/{kind}/"
        self._where = where
        self._counts = [len(e.get(f"{self._prefix}bbox/xmin", ())) for e in records.values()]

    def column(self, name: str, optional: bool = False) -> Array:
        key = self._prefix + name
        lists = []
        for (image, example), count in zip(self._records.items(), self._counts, strict=True):
            values = example.get(key, ())
            if optional and not values:
                values = [0] * count
            if len(values) != count or (values and isinstance(values[0], bytes)):
                raise InputError(
                    f"{self._where}, image {image!r}: {key} needs {count} numbers, "
                    "one for each box."
                )
            lists.append(values)
        return np.fromiter(chain.from_iterable(lists), np.float64)

    def shared(self, label_name: str) -> dict[str, Any]:
        """The arguments that GroundTruth and Detections share."""
        ids, label = np.unique(self.column(label_name).astype(np.int64), return_inverse=True)
        return {
            "image": np.arange(len(self._counts)).repeat(self._counts),
            "box": np.column_stack([self.column(f"bbox/{corner}") for corner in _CORNERS]),
            "convention": "xyxy",
            "label": label,
            "class_list": ClassList.numbered(ids.tolist(), "id"),
        }


def _with_class_names(class_list: ClassList, records: dict[str, Example]) -> ClassList:
    names: dict[int | None, str] = {}
    for example in records.values():
        ids = example.get("image/object/class/label", ())
        texts = example.get("image/object/class/text", ())
        names.update(zip(ids, (text.decode() for text in texts), strict=False))
    spelt = tuple(names.get(number) or str(number) for number in class_list.ids)
    return replace(class_list, names=spelt)


def _size(example: Example) -> list[float]:
    return [float((example.get(f"image/{side}") or [0])[0]) for side in ("width", "height")]


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    records, facts = source.remember(_read_records)
    boxes = _RecordColumns(records, "object", source.where)
    columns = boxes.shared("class/label")
    with parsing(source.where, "records of tf.Example"):
        images = Images.named(list(records), [_size(example) for example in records.values()])
        columns["class_list"] = _with_class_names(columns["class_list"], records)
    crowd = boxes.column("group_of", optional=True) + boxes.column("is_crowd", optional=True)
    difficult = boxes.column("difficult", optional=True)
    truth = GroundTruth(images=images, difficult=difficult > 0, crowd=crowd > 0, **columns)
    files = _record_files(source)
    return [Reading(boxes=truth, files=files, classes_by="id", units_are_open=True, facts=facts)]


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    records, facts = source.remember(_read_records)
    boxes = _RecordColumns(records, "detection", source.where)
    images = Images.named(list(records))
    found = Detections(images=images, score=boxes.column("score"), **boxes.shared("label"))
    files = _record_files(source)
    return [Reading(boxes=found, files=files, classes_by="id", units_are_open=True, facts=facts)]


def _recognises(source: Source, hints: Hints) -> bool:
    likely = (file for file in source.files if "rec" in file.name.lower() or "-of-" in file.name)
    return any(_FILE_NAME.search(file.name) for file in likely)


TFRECORD = Format(
    "tfrecord",
    protocol="tf-pascal",
    class_list_levels=1,
    truth=Reader("TFRecord", _recognises, _read_truth),
    detections=Reader("TFRecord", _recognises, _read_detections),
)
