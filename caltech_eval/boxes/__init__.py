"""Ground truth and detections: immutable columns over one list of images."""

from caltech_eval.boxes.columns import (
    FLAGS,
    B,
    Boxes,
    Codes,
    Convention,
    Detections,
    GroundTruth,
    convert,
    encode,
    owners,
)
from caltech_eval.boxes.images import Images
from caltech_eval.boxes.types import Array, Bools, Floats, Ints

__all__ = [
    "FLAGS",
    "Array",
    "B",
    "Bools",
    "Boxes",
    "Codes",
    "Convention",
    "Detections",
    "Floats",
    "GroundTruth",
    "Images",
    "Ints",
    "convert",
    "encode",
    "owners",
]
