"""Ground truth and detections: read-only columns over a list of images and a list of classes."""

from caltech_eval.boxes.arrays import Array, Bools, Codes, Floats, Ints, Texts, encode, owners
from caltech_eval.boxes.classes import ClassList, PeopleLabels
from caltech_eval.boxes.columns import B, Boxes
from caltech_eval.boxes.conventions import Convention, convert
from caltech_eval.boxes.decisions import Decision
from caltech_eval.boxes.detections import Detections, Origin
from caltech_eval.boxes.ground_truth import FLAGS, GroundTruth
from caltech_eval.boxes.images import Frames, Images

__all__ = [
    "FLAGS",
    "Array",
    "B",
    "Bools",
    "Boxes",
    "ClassList",
    "Codes",
    "Convention",
    "Decision",
    "Detections",
    "Floats",
    "Frames",
    "GroundTruth",
    "Images",
    "Ints",
    "Origin",
    "PeopleLabels",
    "Texts",
    "convert",
    "encode",
    "owners",
]
