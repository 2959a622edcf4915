"""Output that appears whole or not at all, and never in place of an input."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from caltech_eval.boxes import Boxes, Images
from caltech_eval.boxes.images import without_extension
from caltech_eval.errors import InputError
from caltech_eval.formats import options

Written = tuple[str, str | bytes]  # a file's name within its folder, and its content


def rows_text(rows: Iterable[Sequence[object]], separator: str = " ") -> str:
    """Numbers are written with every digit, so that they read back the same."""

    def cell(value: object) -> str:
        if isinstance(value, str) and not re.fullmatch(r'[^\s,;"%#][^\s,;"]*', value):
            return '"' + " ".join(value.split()).replace('"', '""') + '"'
        return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)

    return "".join(separator.join(map(cell, row)) + "\n" for row in rows)


def file_stems(images: Images) -> list[str]:
    """A name for each image's file. Folders become part of the name."""
    return [without_extension(name).strip("/").replace("/", "_") for name in images.names]


def per_image_text(boxes: Boxes, rows: Sequence[Sequence[object]], first_line: str = "") -> Iterator[Written]:
    """A file for every image, empty ones too."""
    grouped: list[list[Sequence[object]]] = [[] for _ in boxes.images.names]
    for image, row in zip(boxes.image.tolist(), rows, strict=True):
        grouped[image].append(row)
    for stem, own in zip(file_stems(boxes.images), grouped, strict=True):
        yield f"{stem}.txt", first_line + rows_text(own)


def protect(inputs: Iterable[options.Path | None], *outputs: options.Path | None, of_pictures: bool = False) -> None:
    for output in (Path(path) for path in outputs if path):
        for source in (Path(path) for path in inputs if path):
            target, kept = output.resolve(), source.resolve()
            if kept.is_relative_to(target) or (target.is_relative_to(kept) and _may_be_read(target, of_pictures)):
                raise InputError(f"Writing {output} would change the input {source}. Choose another place.")


def refuse_overwrite(path: options.Path) -> None:
    if os.path.lexists(path) and not (os.path.isdir(path) and not os.listdir(path)):
        raise InputError(f"{path} exists already. Choose another name, or give --force to overwrite.")


def _may_be_read(path: Path, of_pictures: bool) -> bool:
    """Inside an input folder, only a plot or a page cannot be mistaken for boxes on the next run."""
    return path.suffix.lower() not in (".pdf", ".svg", ".html") and (
        path.suffix.lower() != ".png" or of_pictures or path.exists()
    )


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """A scratch folder on the same file system, so that a rename can put its content in place."""
    import tempfile

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
            yield Path(folder)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}). Choose another place.") from error


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def write_file(path: options.Path, content: str | bytes) -> None:
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file. Give the name of a file to write.")
    with _staged(path) as scratch:
        (scratch / "file").write_bytes(_encoded(content))
        os.replace(scratch / "file", path)


def write_folder(folder: options.Path, files: Iterable[Written]) -> int:
    """Adds or replaces files once all are made, and deletes nothing. Gives their number."""
    folder, names = Path(folder).absolute(), set()
    with _staged(folder / "new" if folder.is_dir() else folder) as scratch:
        for name, content in files:
            # Names come from users' files and archives, which must not choose where we write.
            if name in names or any(part in ("", ".", "..") for part in name.split("/")) or set(name) & set("\\:\0"):
                raise InputError(f"{name!r} is not usable as a file name, or occurs twice. Rename that image or class.")
            names.add(name)
            (scratch / "new" / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / "new" / name).write_bytes(_encoded(content))
        if names and not folder.exists():
            os.replace(scratch / "new", folder)
        else:
            for name in names:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                os.replace(scratch / "new" / name, folder / name)
    return len(names)
