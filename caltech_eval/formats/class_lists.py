"""The names behind class numbers and codes: plain lists, data.yaml, label maps, Open Images' and ILSVRC's tables."""

import os
import re
from collections.abc import Sequence

from caltech_eval.boxes import Ints, encode
from caltech_eval.errors import InputError, listed
from caltech_eval.formats.options import Options, Path
from caltech_eval.formats.source import File, Source, open_file, parsing
from caltech_eval.formats.table import Table

ClassList = Path | File | Sequence[str] | None

_USUAL_NAMES = ("data.yaml", "classes.txt", "obj.names", "class_list.txt", "synsets.txt", "label_map.pbtxt")

# Tried in turn; one must fit every line.
_LINES = [
    re.compile(r"(?P<code>n\d{8})[\s,;]+(?P<number>\d+)[\s,;]+(?P<name>.+)"),
    re.compile(r"(?P<number>\d+)[\s,;]+(?P<code>n\d{8})[\s,;]+(?P<name>.+)"),
    re.compile(r'"?(?P<code>/[mg]/\w+|n\d{8})"?[\s,;]+(?P<name>.+)'),
    re.compile(r"(?P<number>\d+)[\s,;:]+(?P<name>.+)"),
]


def class_names(given: ClassList) -> dict[str, str]:
    """Each number or code, as text, with its name. Classes are in the list's order."""
    if isinstance(given, str | os.PathLike):
        given = open_file(given)
    if not isinstance(given, File):
        return {str(index): str(name) for index, name in enumerate(given or ())}
    if given.suffix in (".yaml", ".yml"):
        import yaml

        with parsing(given.where, "a data.yaml with a list of names"):
            names = yaml.load(given.text(), yaml.BaseLoader)["names"]  # every value stays text: "no" is a name
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {str(int(number)): name.strip() for number, name in pairs}
    if given.suffix == ".pbtxt":
        from caltech_eval.formats.tensorflow_messages import label_map

        return label_map(given)
    lines = [line for line in (line.strip(",; \t") for line in given.lines()) if line and not line.startswith("#")]
    for pattern in _LINES:
        header = len(lines) > 1 and not re.search(r"\d", lines[0]) and re.search(r"[,;\t]", lines[0])
        matches = [match.groupdict() for line in lines[bool(header) :] if (match := pattern.fullmatch(line))]
        if len(matches) == len(lines) - bool(header):
            return {m[key]: m["name"].strip('"') for m in matches for key in ("code", "number") if key in m}
    return class_names([line.strip('"') for line in lines])


def own_class_list(source: Source, levels: int) -> File | None:
    """One that came with the files: among them, or up to that many folders above."""
    inside = [file for file in source.files if os.path.basename(file.name).lower() in _USUAL_NAMES]
    found = inside + [file for name in _USUAL_NAMES for file in source.above(name, levels)]
    return next((file for file in found if file.suffix != ".txt" or not len(Table([file]))), None)


def truth_class_names(source: Source, options: Options, levels: int) -> tuple[dict[str, str], tuple[str, ...]]:
    """The ground truth's class names, and a note on where they were found."""
    own, shared = None if options.classes else own_class_list(source, levels), class_names(options.shared_classes)
    if own is None:
        return class_names(options.classes) or shared, ()
    if "0" in shared and shared != class_names(own):
        raise InputError(f"{own.where} differs from the --classes list. Name the ground truth's with --truth-classes.")
    return class_names(own), (f"classes from {own.where}",)


def class_ids(names: dict[str, str]) -> tuple[int, ...]:
    """The numbers of a list that states them. A plain list's positions need not be what result files use."""
    numbers = {name: int(key) for key, name in names.items() if key.isdecimal()}
    return () if "0" in names else tuple(numbers.values())


def named(label: Ints, classes: Sequence[str], names: dict[str, str], where: str) -> tuple[Ints, tuple[str, ...]]:
    """Labels recoded to the listed classes, followed by any others in alphabetical order."""
    if names and (stray := [name for name in classes if name.isdecimal() and name not in names]):
        raise InputError(
            f"{where} uses the class number {stray[0]}, but the class list has {listed(names, 3)}. "
            "Give each number with its name."
        )
    spelt = [names.get(name, name) for name in classes]
    recoded, found = encode(
        spelt, [*names.values(), *sorted(spelt, key=lambda name: name.rjust(20 * name.isdecimal()))]
    )
    return recoded[label], found
