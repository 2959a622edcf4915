"""The list of formats. Those that say what they are come first, and plain rows of text last.

Imports are a large part of a run, so a format's module waits until a source could be in it.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, NamedTuple

from caltech_eval.boxes import Detections
from caltech_eval.files.source import Source
from caltech_eval.formats.common.format import Format, Reader

_ANY: tuple[str, ...] = ()
_JSON = (".json",)
_MAT = (".mat",)

# For each name: where its `Format` is, and the suffixes of which a source must have one.
_FORMATS = {
    "tfrecord": ("tfrecord.TFRECORD", _ANY),
    "yolo-yaml": ("yolo.dataset.YOLO_DATASET", (".yaml", ".yml")),
    "vbb": ("caltech.vbb.VBB", _ANY),
    "vbb-json": ("caltech.vbb.VBB_JSON", _JSON),
    "odgt": ("odgt.ODGT", (".odgt", ".jsonl", *_JSON)),
    "labelme": ("labelme.LABELME", _JSON),
    "ecp": ("ecp.ECP", _JSON),
    "cvat": ("cvat.CVAT", (".xml",)),
    "coco": ("coco.format.COCO", _JSON),
    "pascal-1": ("pascal_1.PASCAL_1", _ANY),
    "gt-mat": ("caltech.caches.GT_CACHE", _MAT),
    "dt-mat": ("caltech.caches.DT_CACHE", _MAT),
    "citypersons-mat": ("citypersons.CITYPERSONS", _MAT),
    "widerperson": ("widerperson.WIDERPERSON", _ANY),
    "matlab": ("matlab.format.MATLAB", _MAT),
    "darknet": ("yolo.darknet_log.DARKNET", _ANY),
    "cvc14": ("cvc14.CVC14", _ANY),
    "mot": ("mot.MOT", _ANY),
    "caltech": ("caltech.results.RESULTS", _ANY),
    "voc": ("voc.VOC", _ANY),
    "csv": ("csv_table.CSV", _ANY),
    "bbgt": ("caltech.bbgt.BBGT", _ANY),
    "kitti": ("kitti.KITTI", _ANY),
    "indexed": ("indexed.INDEXED", _ANY),
    "ilsvrc": ("indexed.ILSVRC", _ANY),
    "yolo": ("yolo.format.YOLO", _ANY),
    "yolo-polygon": ("yolo.format.YOLO_POLYGON", _ANY),
    "yolo-pose": ("yolo.format.YOLO_POSE", _ANY),
    "text": ("text.TEXT", _ANY),
    "kaist": ("text.KAIST", _ANY),
    "images": ("images_only.IMAGES", _ANY),
}


class Target(NamedTuple):
    truth_format: str
    detection_format: str


# What `convert` writes: the formats in which a tool takes its two inputs
TARGETS = {
    "caltech": Target("vbb", "caltech"),
    "bbgt": Target("bbgt", "indexed"),
    "coco": Target("coco", "coco"),
    "voc": Target("voc", "voc"),
    "yolo": Target("yolo", "yolo"),
    "text": Target("text", "text"),
}


def find_format(name: str) -> Format:
    place, _ = _FORMATS[name]
    module, _, constant = place.rpartition(".")
    return getattr(import_module(f"caltech_eval.formats.{module}"), constant)


def detection_reader(name: str) -> Reader[Detections]:
    reader = find_format(name).detections
    assert reader is not None
    return reader


def names(of_truth: bool) -> list[str]:
    return [format.name for format, _ in readers(of_truth)]


def readers(of_truth: bool, source: Source | None = None) -> Iterator[tuple[Format, Reader[Any]]]:
    """Of the ground truth or of detections, in order. With a source, those that it could need."""
    for name, (_, suffixes) in _FORMATS.items():
        if source is None or not suffixes or source.having(*suffixes):
            format = find_format(name)
            if reader := format.reader(of_truth):
                yield format, reader
