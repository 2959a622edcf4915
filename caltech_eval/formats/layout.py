"""What a table's columns mean: by its header if it has one, and otherwise by the format's own order."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from caltech_eval.boxes import FLAGS, Array, Convention, Floats, Ints, encode
from caltech_eval.errors import InputError
from caltech_eval.formats.table import Table, heading_cells, is_number

MAX_COORDINATE = 1e15  # areas stay finite, even in single precision

_ALIASES = {
    "image": "image imageid img imgid imagename filename file name path imagepath imname",
    "frame": "frame frameid framenumber frameno frameindex index imageindex imagenumber",
    "set": "set setid",
    "video": "video videoid videoname sequence seq",
    "class": "classname categoryname labelname predictedclass predclass class label category classid categoryid cls",
    "score": "score confidence conf scores prob probability",
    "x": "x xmin x1 left bbleft bboxx",
    "y": "y ymin y1 top bbtop bboxy",
    "x2": "xmax x2 right",
    "y2": "ymax y2 bottom",
    "cx": "cx xc xcenter xcentre centerx centrex",
    "cy": "cy yc ycenter ycentre centery centrey",
    "w": "w bbwidth bboxw bboxwidth width",
    "h": "h bbheight bboxh bboxheight height",
    "difficult": "difficult",
    "crowd": "iscrowd crowd isgroupof groupof",
    "ignore": "ignore",
    "visibility": "visibility visratio",
}
_FROM_ZERO = {"x0": "x", "y0": "y", "x1": "x2", "y1": "y2"}
_BOXES: dict[Convention, tuple[str, ...]] = {
    "xyxy": ("x", "y", "x2", "y2"),
    "cxcywh": ("cx", "cy", "w", "h"),
    "xywh": ("x", "y", "w", "h"),
}
_BOX_ROLES = {role for roles in _BOXES.values() for role in roles}
_TEXT = {"image", "class", "set", "video", *FLAGS}
_TRUTH_VALUES = {"": 0, "0": 0, "0.0": 0, "-1": 0, "false": 0, "no": 0, "1": 1, "1.0": 1, "true": 1, "yes": 1}


def plain_name(cell: str) -> str:
    """NumPy and spreadsheets write the class 3 as 3.0 or 3.000e+00."""
    name = unicodedata.normalize("NFKC", cell).strip().strip('"')
    return f"{float(name):.0f}" if "." in name and is_number(name) and float(name).is_integer() else name


def _convention(roles: dict[str, int]) -> Convention | None:
    return next((convention for convention, needed in _BOXES.items() if roles.keys() >= set(needed)), None)


@lru_cache(maxsize=64)
def _roles(line: str) -> dict[str, int]:
    names = [re.sub(r"\(.*|\[.*|[\W_]", "", cell.casefold()) for cell in heading_cells(line)]
    if "x0" in names:
        names = [_FROM_ZERO.get(name, name) for name in names]
    found = {role: [names.index(a) for a in aliases.split() if a in names] for role, aliases in _ALIASES.items()}
    roles = {role: positions[0] for role, positions in found.items() if positions}
    if "name" in names and len(found["image"]) > 1:  # beside an image column, a name is the class's
        roles["image"] = next(position for position in found["image"] if names[position] != "name")
        roles["class"] = names.index("name")
    return roles


def header(table: Table) -> dict[str, int]:
    """The position of each column that a header names, or nothing if no line names a whole box."""
    agreed: dict[str, int] = {}
    for file, count, lines in zip(table.files, table.counts.tolist(), table.above, strict=True):
        text = [line for line in lines if line.lstrip()[0] not in "%#"]
        if heading := next((line for line in reversed(lines) if _convention(_roles(line))), None):
            if agreed not in ({}, _roles(heading)):
                raise InputError(f"{file.where} has another header than the files before it. Give them the same.")
            if stray := [line for line in lines[lines.index(heading) + 1 :] if line in text and re.search(r"\d", line)]:
                raise InputError(f"{file.where}: {stray[0][:60]!r} is not a whole row. Mend or remove it.")
            agreed = _roles(heading)
        elif text and not count:
            raise InputError(f"{file.where} holds no rows of numbers, only {text[0][:60]!r}. Mend or remove it.")
    return dict(agreed)


@dataclass(frozen=True, eq=False)
class Rows:
    table: Table
    columns: dict[str, Array]
    box: Floats
    convention: Convention

    def distinct(self, role: str) -> tuple[Ints, tuple[str, ...]]:
        """A text column, as each row's index among its distinct values."""
        if role not in self.columns:
            return np.zeros(len(self.box), dtype=np.int64), ("",)
        codes, spellings = encode(self.columns[role].tolist())
        plain = [plain_name(name) for name in spellings]
        usual = {name.casefold(): name for name in reversed(plain)}  # a typed class may vary in its letter case
        merged, names = encode([usual[name.casefold()] for name in plain] if role == "class" else plain)
        return merged[codes], names

    def flags(self) -> dict[str, Array]:
        found = {}
        for role in self.columns.keys() & FLAGS:
            codes, names = self.distinct(role)
            for code, name in enumerate(names):
                if name.casefold() not in _TRUTH_VALUES:
                    place = self.table.place(int(np.argmax(codes == code)))
                    raise InputError(f"{place}: {role} is {name!r}. Write 0 or 1.")
            found[role] = np.array([_TRUTH_VALUES[name.casefold()] for name in names], dtype=bool)[codes]
        return found

    def boxes(self) -> dict[str, Any]:
        """The arguments that GroundTruth and Detections share."""
        label, classes = self.distinct("class")
        return {"box": self.box, "convention": self.convention, "label": label, "classes": classes}


def read_rows(table: Table, layout: str, optional: int = 0, without: Sequence[str] = ()) -> Rows:
    """`layout` lists the columns of a file without a header, such as "frame x y w h score"."""
    roles = {role: position for position, role in enumerate(layout.split())}
    if named := header(table):
        # Columns that the header calls something unknown keep their usual place.
        missing = {role: at for role, at in roles.items() if role not in _BOX_ROLES and role not in named}
        if "frame" in missing and "image" in named:
            named["frame"] = named.pop("image")
        roles = {role: at for role, at in missing.items() if at not in named.values()} | named
        if lost := missing.keys() - roles.keys():
            raise InputError(f"{table.files[0].where} has no {lost.pop()} column. Its header should name: {layout}.")
    convention = _convention(roles)
    if convention is None:
        raise InputError(f"{table.files[0].where} has no header that names a box, such as x,y,w,h or x1,y1,x2,y2.")
    roles = {role: at for role, at in roles.items() if role not in without}
    types = {at: object if role in _TEXT else float for role, at in roles.items()}
    read = table.read(types, ", ".join(sorted(roles, key=roles.__getitem__)), optional)
    columns = {role: read[at] for role, at in roles.items()}
    box = np.column_stack([columns.pop(role) for role in _BOXES[convention]])
    for values in (box, *(column[:, None] for role, column in columns.items() if role not in {*_TEXT, "score"})):
        if (row := first_non_finite(values)) is not None:
            raise InputError(f"{table.place(row)}: {values[row].tolist()} is not finite. Mend or remove the row.")
    if "image" in columns and len(box) and columns["image"][-1].strip().casefold() in ("total", "sum"):
        raise InputError(f"{table.place(len(box) - 1)} is a row of totals. Remove it.")
    return Rows(table, columns, box, convention)


def are_fractions(box: Floats) -> bool:
    """Of the image. Boxes may reach a little past its edge."""
    return bool(len(box) and np.mean(np.abs(box) <= 1.5) > 0.98 and (box % 1).any())


def first_non_finite(box: Floats) -> int | None:
    if not box.size or (box.min() > -MAX_COORDINATE and box.max() < MAX_COORDINATE):
        return None
    return int(np.argmin((np.abs(box) < MAX_COORDINATE).all(axis=1)))
