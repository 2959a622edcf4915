"""Rows of boxes as text, and the names of their files."""

import re
from collections.abc import Iterable, Iterator, Sequence

from caltech_eval.boxes import Boxes, Images
from caltech_eval.files.writing import Written
from caltech_eval.formats.common.folders import without_extension

_NEEDS_NO_QUOTES = re.compile(r'[^\s,;"%#][^\s,;"]*')


def cell_text(value: object) -> str:
    """Numbers get every digit, so that they read back the same."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str) and not _NEEDS_NO_QUOTES.fullmatch(value):
        one_line = " ".join(value.split())
        return '"' + one_line.replace('"', '""') + '"'
    return str(value)


def rows_text(rows: Iterable[Sequence[object]], separator: str = " ") -> str:
    return "".join(separator.join(map(cell_text, row)) + "\n" for row in rows)


def file_stems(images: Images) -> list[str]:
    """A name for each image's file. Folders become part of the name."""
    stems = []
    for name in images.names:
        parts = [part for part in without_extension(name).split("/") if part not in ("", ".", "..")]
        stems.append("_".join(parts).replace(":", "").lstrip("."))  # a dot would hide the file
    return stems


def file_per_image(
    boxes: Boxes, rows: Sequence[Sequence[object]], first_line: str = ""
) -> Iterator[Written]:
    """A text file for every image, empty ones too."""
    rows_of_image: list[list[Sequence[object]]] = [[] for _ in boxes.images.names]
    for image, row in zip(boxes.image.tolist(), rows, strict=True):
        rows_of_image[image].append(row)
    for stem, own_rows in zip(file_stems(boxes.images), rows_of_image, strict=True):
        yield f"{stem}.txt", first_line + rows_text(own_rows)
