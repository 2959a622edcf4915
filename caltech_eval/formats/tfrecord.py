"""TFRecord files of tf.Example, which hold an image's annotations and detections side by side."""

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from caltech_eval.boxes import Detections, GroundTruth, Images, encode
from caltech_eval.errors import InputError, needs_extra
from caltech_eval.formats.class_lists import class_ids, class_names, named, truth_class_names
from caltech_eval.formats.locating import locate_names
from caltech_eval.formats.options import Options, Reader
from caltech_eval.formats.source import File, Source, parsing
from caltech_eval.formats.tensorflow_messages import message_classes

Example = dict[str, Sequence[Any]]
_FLAGS = {"difficult": "difficult", "group_of": "crowd", "is_crowd": "crowd"}
_NAME = re.compile(r"\.(?:tf)?records?(?:-\d+-of-\d+)?$|-\d{5}-of-\d{5}(?:\.\w+)?$", re.IGNORECASE)


def _payloads(file: File) -> Iterator[bytes]:
    with needs_extra("tfrecord", "Reading TFRecord files"):
        import google_crc32c

    data, position, number = file.read(), 0, 1

    def checked(size: int) -> bytes:
        block, stored = data[position : position + size], data[position + size : position + size + 4]
        crc = google_crc32c.value(block)
        if stored != struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF):
            raise InputError(
                f"{file.where}, record {number}: it is cut short, or its checksum is wrong. Write it again."
            )
        return block

    while position < len(data):
        size = int.from_bytes(checked(8), "little")
        position += 12
        yield checked(size)
        position, number = position + size + 4, number + 1


def examples(file: File) -> Iterator[Example]:
    parse = message_classes()["Example"].FromString
    for payload in _payloads(file):
        with parsing(file.where, "records of tf.Example"):
            features = ((entry.key, entry.value) for entry in parse(payload).features.feature)
            yield {
                key: list(value.float_list.value or value.int64_list.value or value.bytes_list.value)
                for key, value in features
                if key != "image/encoded"
            }


def _by_image(source: Source) -> dict[str, Example]:
    """Of records with the same source id, the first counts."""
    found: dict[str, Example] = {}
    for file in source.files if source.alone else [file for file in source.files if _NAME.search(file.name)]:
        for example in examples(file):
            names = [*example.get("image/source_id", ()), *example.get("image/filename", ())]
            name = next(filter(None, names), len(found))
            found.setdefault(name.decode(errors="replace") if isinstance(name, bytes) else str(name), example)
    return found


def _columns(records: dict[str, Example], keys: Sequence[str], optional: Sequence[str], where: str) -> dict[str, Any]:
    """A record without these keys has no boxes, and one without an optional key has it false."""
    counts = [len(example.get(keys[0], ())) for example in records.values()]
    columns = {"image": np.arange(len(records)).repeat(counts)}
    for key in (*keys, *optional):
        lists = [e.get(key) or [0] * (n * (key in optional)) for e, n in zip(records.values(), counts, strict=True)]
        for name, values, count in zip(records, lists, counts, strict=True):
            if len(values) != count or (values and isinstance(values[0], bytes)):
                raise InputError(f"{where}, image {name!r}: {key} needs {count} numbers, one for each box.")
        columns[key.rpartition("/")[2]] = np.fromiter(chain.from_iterable(lists), np.float64)
    return columns


def _boxes(columns: dict[str, Any], names: dict[str, str], where: str) -> dict[str, Any]:
    box = np.column_stack([columns[corner] for corner in ("xmin", "ymin", "xmax", "ymax")])
    label, numbers = encode(columns["label"].tolist())
    label, classes = named(label, [f"{number:.0f}" for number in numbers], names, where)
    relative = not len(box) or bool(np.median(box[:, 2:]) <= 1.5)
    return {"box": box, "convention": "xyxy", "relative": relative, "label": label, "classes": classes}


def _corners(kind: str) -> list[str]:
    return [f"image/{kind}/bbox/{corner}" for corner in ("xmin", "ymin", "xmax", "ymax")]


def _read_truth(source: Source, options: Options) -> GroundTruth:
    records, (names, notes) = _by_image(source), truth_class_names(source, options, levels=1)
    flags = [f"image/object/{key}" for key in _FLAGS]
    columns = _columns(records, [*_corners("object"), "image/object/class/label"], flags, source.where)
    with parsing(source.where, "records of tf.Example"):
        sizes = [[float((e.get(f"image/{side}") or [0])[0]) for side in ("width", "height")] for e in records.values()]
        spelt = (
            zip(e.get("image/object/class/label", ()), e.get("image/object/class/text", ()), strict=False)
            for e in records.values()
        )
        names = names or {str(number): text.decode() for number, text in sorted(set(chain.from_iterable(spelt)))}
    fields = {"difficult": columns["difficult"], "crowd": columns["group_of"] + columns["is_crowd"]}
    return GroundTruth(
        images=Images.named(list(records), sizes if options.relative is None else np.nan),
        image=columns["image"],
        fields=fields,
        class_ids=class_ids(names),
        class_codes=names,
        protocol="tf-pascal",
        notes=notes,
        **_boxes(columns, names, source.where),
    )


def _read_detections(source: Source, truth: GroundTruth, options: Options) -> Detections:
    records = _by_image(source)
    keys = [*_corners("detection"), "image/detection/label", "image/detection/score"]
    columns, names = _columns(records, keys, (), source.where), class_names(options.classes) or dict(truth.class_codes)
    index, how = locate_names(list(records), truth, options, source.where)
    boxes = _boxes(columns, names, source.where)
    return Detections(images=truth.images, image=index[columns["image"]], score=columns["score"], notes=(how,), **boxes)


def _is_tfrecord(source: Source) -> bool:
    return any(_NAME.search(file.name) for file in source.files if "rec" in file.suffix or "-of-" in file.name)


TRUTH = [Reader("tfrecord", "TFRecord", _is_tfrecord, _read_truth)]
DETECTIONS = [Reader("tfrecord", "TFRecord", _is_tfrecord, _read_detections)]
