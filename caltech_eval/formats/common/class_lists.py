"""Lists of classes: plain lists, data.yaml, label maps, and Open Images' and ILSVRC's tables."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from caltech_eval.boxes import ClassList
from caltech_eval.boxes.classes import Numbering
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File, Path
from caltech_eval.files.source import Source, open_file
from caltech_eval.formats.common.box_rows import has_box_rows
from caltech_eval.formats.common.class_tables import read_class_table
from caltech_eval.formats.common.tensorflow_messages import read_label_map

Classes = Path | File | Sequence[str] | Mapping[int, str]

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


def _with_ids(names: Mapping[int, str]) -> ClassList:
    ids = tuple(sorted(names))
    numbering: Numbering = "index" if ids == tuple(range(len(ids))) else "id"
    return ClassList(tuple(names[number] for number in ids), ids, numbering, declared=True)


def _read_text(file: File) -> ClassList:
    names, ids, codes, _, decisions = read_class_table(file)
    if "" in names:
        raise InputError(f"{file.where} has no name for the class {ids[names.index('')]}. Add it.")
    if len(set(ids)) < len(ids):
        raise InputError(f"{file.where} gives two classes the same id. Make the ids distinct.")
    codes = [code for _, code in sorted(zip(ids, codes, strict=False))]
    class_list = _with_ids(dict(zip(ids, names, strict=True)))
    return replace(class_list, codes=tuple(codes), decisions=decisions)
