"""Lists of classes: plain lists, data.yaml, label maps, and Open Images' and ILSVRC's tables."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from caltech_eval.boxes import ClassList
from caltech_eval.boxes.classes import Numbering
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File, Path
from caltech_eval.files.source import Source, open_file
from caltech_eval.formats.common.box_rows import has_box_rows
from caltech_eval.formats.common.class_tables import CODE, read_class_table
from caltech_eval.formats.common.tensorflow_messages import read_label_map
from caltech_eval.tables.cells import PADDING, heading_key
from caltech_eval.tables.columns import heads_a_series

Classes = Path | File | Sequence[str] | Mapping[int, str]

_GAP = r'"?[\s,;:]+"?'
_ID = r"(?P<id>\d{1,15}(?:\.0+|\.\d+[eE]\+0\d)?)"  # a spreadsheet may write 1.0 or 1.00E+00
_WORDNET = r"(?P<code>n\d{8})"
_CODE = rf"(?P<code>{CODE})"
# The forms of a line. One of them must fit every line.
_LINE_FORMS = [
    re.compile(rf'"?{start}{_GAP}(?P<name>.+)')
    for start in (f"{_WORDNET}{_GAP}{_ID}", f"{_ID}{_GAP}{_WORDNET}", _CODE, _ID)
]
_LINE_FORMS.append(re.compile(rf'(?P<name>.+?)[,;\t]"?{_ID}'))  # "limit: 30" is a name
_LINE_FORMS.append(re.compile(r"(?P<name>[^:]+):(?:\d+,\d+,\d+:.*|::)"))  # CVAT's labelmap.txt
_HEADINGS = {"classes", "classname", "classnames", "labels", "labelname", "names", "categories"}
_HEADINGS_OF_SHEETS = {"class", "label", "name", "category"}  # in other files, they may be classes
_LIST_NAMES = (
    *("data.yaml", "dataset.yaml", "classes.txt", "obj.names", "class_list.txt"),
    *("darknet.labels", "_darknet.labels", "synsets.txt", "label_map.pbtxt"),
)


def own_class_file(source: Source, levels_above: int = 0) -> File | None:
    """A list of classes that came with the files: among them, or just above."""
    found = [file for file in source.files if os.path.basename(file.name).lower() in _LIST_NAMES]
    for level in range(levels_above):
        found += [file for name in _LIST_NAMES for file in source.above(name, level + 1)]
    return next(filter(_is_no_label_file, found), None)


def _is_no_label_file(file: File) -> bool:
    """An image may be called "classes" too."""
    return file.suffix != ".txt" or (bool(file.lines()) and not has_box_rows(file))


def read_class_list(given: Classes) -> ClassList:
    if isinstance(given, str | os.PathLike):
        given = open_file(given)
    if isinstance(given, Mapping):
        if not all(str(number).removesuffix(".0").isdecimal() for number in given):
            raise InputError('A dictionary of classes goes from numbers to names: {1: "cat"}.')
        return _with_ids({int(number): str(name) for number, name in given.items()})
    if not isinstance(given, File):
        return ClassList.indexed(map(str, given))
    if given.suffix in (".yaml", ".yml"):
        return yaml_classes(read_yaml(given), given.where)
    if given.suffix == ".pbtxt":
        return _with_ids(read_label_map(given))
    return _read_text(given)


def read_yaml(file: File) -> dict[str, Any]:
    import yaml

    with parsing(file.where, "a YOLO data.yaml"):
        content = yaml.load(file.text(), yaml.BaseLoader)  # values stay text: "no" is a name
        if not isinstance(content, dict):
            raise ValueError("it has no keys, such as names")
        return content


def yaml_classes(content: dict[str, Any], where: str) -> ClassList:
    names = content.get("names")
    with parsing(where, "a data.yaml with names, or with nc, the number of classes"):
        if isinstance(names, dict):
            return _with_ids({int(number): name.strip() for number, name in names.items()})
        if isinstance(names, list):
            return ClassList.indexed(name.strip() for name in names)
        return ClassList.indexed(map(str, range(int(content["nc"]))))


def _with_ids(names: Mapping[int, str], codes: Mapping[int, str] | None = None) -> ClassList:
    ids = tuple(sorted(names))
    numbering: Numbering = "index" if ids == tuple(range(len(ids))) else "id"
    return ClassList(
        names=tuple(names[number] for number in ids),
        ids=ids,
        numbering=numbering,
        declared=True,
        codes=tuple(codes[number] for number in ids) if codes else (),
    )


def _read_text(file: File) -> ClassList:
    if table := read_class_table(file):
        return _class_list(table.names, table.ids, table.codes, file)
    lines = [line.strip(PADDING) for line in file.lines() if not line.startswith("# ")]
    lines = [line for line in lines if line]
    if not lines:
        raise InputError(f"{file.where} lists no class. Write a name on each line.")
    for form in _LINE_FORMS:
        matches = [form.fullmatch(line) for line in lines]
        rows = [match for match in matches if match]
        if not rows or not (len(rows) == len(lines) or _is_table(rows, len(lines))):
            continue
        titles = matches.index(rows[0])
        if None in matches[titles:]:
            line = lines[matches.index(None, titles)]
            raise InputError(
                f"{file.where}: {line[:60]!r} is not like the other lines, such as "
                f"{rows[0][0][:60]!r}. Fix or remove it."
            )
        names = [row["name"].strip('"') for row in rows]
        ids = [int(float(row["id"])) for row in rows if "id" in form.groupindex]
        codes = [row["code"] for row in rows if "code" in form.groupindex]
        return _class_list(names, ids, codes, file)
    if len(lines) > 1 and _may_be_heading(lines, file):
        raise InputError(
            f"{file.where} begins with {lines[0]!r}, which may be a header or class 0. "
            'Remove a header, or write each class with its id, as in "0 person".'
        )
    return ClassList.indexed(lines)


def _may_be_heading(lines: list[str], file: File) -> bool:
    first, second = lines[:2]
    if file.suffix not in (".csv", ".tsv"):
        return heading_key(first) in _HEADINGS
    return heads_a_series([first], second) or heading_key(first) in _HEADINGS | _HEADINGS_OF_SHEETS


def _is_table(rows: list[re.Match[str]], line_count: int) -> bool:
    """Whether some lines are ids with names. "2 wheeler" and "3 wheeler" are just names."""
    are_most = 2 * len(rows) > line_count
    gaps = [row[0][: row.start("name")] for row in rows]
    if not any(gaps):  # the names come first, and one such as "size 1,5" may fit by chance
        return are_most
    if all(re.search(r"[,;:\t]|n\d{8}|^/", gap) for gap in gaps):
        return True
    first_words = [row[0].split()[0] for row in rows]
    is_counting = first_words == [str(number) for number in range(len(rows))]
    is_counting |= first_words == [str(number + 1) for number in range(len(rows))]
    return is_counting and len(rows) > 1 and are_most


def _class_list(names: list[str], ids: list[int], codes: list[str], file: File) -> ClassList:
    ids = ids or list(range(len(names)))
    if "" in names:
        raise InputError(f"{file.where} has no name for the class {ids[names.index('')]}. Add it.")
    if len(set(ids)) < len(ids):
        raise InputError(f"{file.where} gives two classes the same id. Make the ids distinct.")
    return _with_ids(dict(zip(ids, names, strict=True)), dict(zip(ids, codes, strict=False)))
