"""The protocols of segmentation: their classes, colours and ignored label."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from caltech_eval.errors import InputError
from caltech_eval.files.file import File, Path
from caltech_eval.files.source import open_file
from caltech_eval.formats.common.class_tables import read_class_table
from caltech_eval.segmentation.masks import Colour
from caltech_eval.tables.cells import PADDING, as_number, heading_key, is_number
from caltech_eval.tables.columns import columns_like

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

_GAP = r'[\s,;:"()\[\]]+'
_CHANNELS = _GAP.join(rf"(?P<{name}>\d+)(?:\.0+)?" for name in ("red", "green", "blue"))
_COLOUR_LINES = (
    re.compile(rf"(?:(?P<name>.*?){_GAP})?{_CHANNELS}(?:{_GAP})?"),
    re.compile(rf"{_CHANNELS}{_GAP}(?P<name>.+)"),
)
_ID_AND_NAME = re.compile(rf"(\d{{1,4}}){_GAP}(\D.*)")
_CHANNEL_HEADINGS = {"r": "r", "red": "r", "g": "g", "green": "g", "b": "b", "blue": "b"}


_OPAQUE = 255
_EXAMPLE = "Write a line for each class, such as: road 128 64 128."


class _ClassColour(NamedTuple):
    place: str  # for messages
    label: int
    name: str
    colour: Colour


def protocol_from_colours(path: Path) -> MaskProtocol:
    """The file has a class on each line: its name, and its red, green and blue."""
    file = open_file(path)
    names: dict[int, str] = {}
    colours: dict[Colour, int] = {}
    for place, label, name, colour in _headed_colours(file) or _plain_colours(file):
        if max(colour) > max(WHITE) or colour in colours:
            raise InputError(f"{place}: each class needs its own colour, with values up to 255.")
        colours[colour] = label
        names.setdefault(label, name or str(label))
    if len(colours) < 2:
        raise InputError(f"{file.where} has fewer than two colours. {_EXAMPLE}")
    return replace(PLAIN, ignore=max(len(names), VOID), classes=names, colours=colours)


def _headed_colours(file: File) -> list[_ClassColour]:
    """Nothing, unless a header names the classes and the three channels."""
    table = read_class_table(file)
    channels = columns_like(table.sheet.header, ("r|red", "g|green", "b|blue")) if table else []
    if table is None or len(channels) != len(WHITE):
        return []
    rows = []
    for row, name in enumerate(table.names):
        place = f"{file.where}, class {name!r}"
        cells = [table.columns[at][row] for at in channels]
        if not all(is_number(cell) and as_number(cell) in range(_OPAQUE + 1) for cell in cells):
            raise InputError(f"{place}: red, green and blue are whole numbers from 0 to 255.")
        red, green, blue = (int(as_number(cell)) for cell in cells)
        label = table.ids[row] if table.ids else row
        rows.append(_ClassColour(place, label, name, (red, green, blue)))
    return rows


def _plain_colours(file: File) -> list[_ClassColour]:
    """The name may stand before the colour, or after it."""
    rows: list[_ClassColour] = []
    for number, line in enumerate(file.text().splitlines(), 1):
        line = line.strip(PADDING)
        if not line or line.startswith("#"):
            continue
        place = f"{file.where}, line {number}"
        match = _COLOUR_LINES[0].fullmatch(line) or _COLOUR_LINES[1].fullmatch(line)
        if match:
            colour = (int(match["red"]), int(match["green"]), int(match["blue"]))
            name = (match["name"] or "").strip(PADDING)
            rows.append(_ClassColour(place, len(rows), name, colour))
        elif rows or re.search(rf"\d{_GAP}\d", line):
            raise InputError(f"{place} has no red, green and blue. {_EXAMPLE}")
        else:
            _check_heading(line, place)
    if rows and all(row.colour[-1] == _OPAQUE and re.search(r"\b\d+$", row.name) for row in rows):
        raise InputError(f"{file.where} has a fourth channel. Remove it. {_EXAMPLE}")
    return _with_own_ids(rows)


def _with_own_ids(rows: list[_ClassColour]) -> list[_ClassColour]:
    """If every name begins with one, as in "7 road"."""
    numbered = []
    for row in rows:
        parts = _ID_AND_NAME.fullmatch(row.name)
        if not parts:
            return rows
        numbered.append(row._replace(label=int(parts[1]), name=parts[2]))
    return numbered if len({row.name for row in numbered}) == len(rows) else rows  # "2 wheeler"


def _check_heading(line: str, place: str) -> None:
    keys = [heading_key(word) for word in re.split(_GAP, line)]
    order = "".join(_CHANNEL_HEADINGS.get(key, "") for key in keys)
    ends_with_colour = bool({keys[0], keys[-1]} & _CHANNEL_HEADINGS.keys())
    if len(order) == 3 and (order != "rgb" or not ends_with_colour):
        raise InputError(f"{place}: the columns must be the name, then red, green and blue.")
