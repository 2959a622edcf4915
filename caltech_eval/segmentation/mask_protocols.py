"""The protocols of segmentation: their classes, colours and ignored label."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from caltech_eval.boxes import Decision
from caltech_eval.boxes.classes import Colour
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.source import open_file
from caltech_eval.formats.common.class_tables import read_class_table

VOID = 255
WHITE = (255, 255, 255)
BLACK = (0, 0, 0)
GREYS = {(level, level, level): level for level in range(256)}


@dataclass(frozen=True)
class MaskProtocol:
    name: str
    headline: str
    ignore: int | None
    classes: Mapping[int, str] = field(default_factory=dict)  # if empty, any number is a class
    colours: Mapping[Colour, int] = field(default_factory=lambda: GREYS)
    white_is_one: bool = False
    absent_is_zero: bool = False  # a fault of the reference program
    decisions: tuple[Decision, ...] = ()  # on the lines of a table of colours that were passed over


def _voc_colour(label: int) -> Colour:
    """As VOClabelcolormap.m: the label's bits are dealt out to red, green and blue in turn."""
    channels = [0, 0, 0]
    for bit in range(8):
        turn, channel = divmod(bit, 3)
        channels[channel] |= (label >> bit & 1) << (7 - turn)
    red, green, blue = channels
    return red, green, blue


_VOC_CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat"),
    *("chair", "cow", "diningtable", "dog", "horse", "motorbike", "person", "pottedplant"),
    *("sheep", "sofa", "train", "tvmonitor"),
)
_ISPRS_CLASSES = {
    "impervious surface": WHITE,
    "building": (0, 0, 255),
    "low vegetation": (0, 255, 255),
    "tree": (0, 255, 0),
    "car": (255, 255, 0),
    "clutter": (255, 0, 0),
}

PLAIN = MaskProtocol("plain", "mean_iou", ignore=VOID)
BINARY = MaskProtocol(
    "binary", "mean_iou", ignore=None, classes={0: "background", 1: "foreground"}, white_is_one=True
)
VOC2012 = MaskProtocol(
    "voc2012",
    "mean_iou",
    ignore=VOID,
    classes=dict(enumerate(_VOC_CLASSES)),
    colours={_voc_colour(label): label for label in (*range(len(_VOC_CLASSES)), VOID)},
)
VOC2007 = replace(VOC2012, name="voc2007", headline="mean_recall", absent_is_zero=True)
ISPRS = MaskProtocol(
    "isprs",
    "overall_accuracy",
    ignore=0,
    classes=dict(enumerate(_ISPRS_CLASSES, 1)),
    colours={colour: label for label, colour in enumerate([BLACK, *_ISPRS_CLASSES.values()])},
)
PROTOCOLS = {protocol.name: protocol for protocol in (PLAIN, BINARY, VOC2012, VOC2007, ISPRS)}

_EXAMPLE = "Write a line for each class, such as: road 128 64 128."


def protocol_from_colours(path: Path) -> MaskProtocol:
    """The file has a class on each line: its name, and its red, green and blue."""
    file = open_file(path)
    table = read_class_table(file, of_colours=True)
    if len(table.colours) < max(len(table.names), 2):
        raise InputError(f"{file.where} needs two classes or more, each with a colour. {_EXAMPLE}")
    names: dict[int, str] = {}
    colours: dict[Colour, int] = {}
    for label, name, colour in zip(table.ids, table.names, table.colours, strict=True):
        if max(colour) > max(WHITE) or colour in colours:
            raise InputError(
                f"{file.where}, class {name or label}: each class needs its own colour, with "
                "values up to 255."
            )
        colours[colour] = label
        names.setdefault(label, name or str(label))
    ignore = max(len(names), VOID)
    return replace(PLAIN, ignore=ignore, classes=names, colours=colours, decisions=table.decisions)
