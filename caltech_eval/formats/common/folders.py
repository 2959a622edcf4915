"""Folders with a file for each image, and sources that are one text table."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from caltech_eval.boxes import Images
from caltech_eval.errors import InputError
from caltech_eval.files.file import File
from caltech_eval.files.input_log import log_picture_folder
from caltech_eval.files.pictures import PICTURES
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import begins_with_box, box_table, has_box_rows
from caltech_eval.formats.common.format import Hints
from caltech_eval.formats.common.splits import choose_split
from caltech_eval.messages import listed, option
from caltech_eval.tables.cells import is_number
from caltech_eval.tables.column_names import ColumnChoice
from caltech_eval.tables.table import Table

_EXTENSIONS = re.compile(
    "(?:" + "|".join(map(re.escape, (*PICTURES, ".txt", ".csv", ".xml", ".json"))) + ")+$",
    re.IGNORECASE,
)
_TABLES = (".csv", ".tsv")
# Cartucho's scripts move files into these folders, which its main program does not read.
_BACKUP_FOLDER = re.compile(r"(?:^|/)backup(?:_no_matches_found)?/")
# Lists that tools leave among the label files. An image may have one of these names, too.
_LIST_NAME = re.compile(
    r"classes|class_list|labels|darknet|synsets|notes|(?:train|val|valid|test|trainval)(?:[-_]?\w+)?"
)
_DOCUMENT_NAME = re.compile(r"readme|licen[cs]e")
_SPLIT_FOLDER = re.compile(r"(?:obj_)?(train|val|valid|validation|test)(?:_data|20\d\d)?")


def without_extension(name: str) -> str:
    return _EXTENSIONS.sub("", name.strip().replace("\\", "/"))


def has_extension(name: str) -> bool:
    return _EXTENSIONS.search(name.strip()) is not None


def is_backup(file: File) -> bool:
    return _BACKUP_FOLDER.search(file.name) is not None


def is_list_or_document(file: File) -> bool:
    name = file.stem.lower().partition(".")[0]
    if _DOCUMENT_NAME.fullmatch(name):  # a document may quote rows of boxes, but not begin with one
        return not begins_with_box(file)
    if not _LIST_NAME.fullmatch(name):
        return False
    head = file.head().strip()
    return bool(head) and not head.startswith(b"%") and not has_box_rows(file)


def files_of_images(source: Source, *suffixes: str) -> list[File]:
    return [file for file in source.expecting(*suffixes) if not is_backup(file)]


def pictures_beside(source: Source, files: Sequence[File]) -> tuple[list[File], str]:
    """Labelling tools write no file for a picture without objects, but keep it with the others."""
    log_picture_folder(source.where)
    folders = {file.folder for file in files}
    return [file for file in source.having(*PICTURES) if file.folder in folders], source.where


def text_files(source: Source) -> list[File]:
    """The files that may hold rows of boxes."""
    return source.remember(_text_files)


def _text_files(source: Source) -> list[File]:
    if source.alone:
        (file,) = source.files
        is_text = file.suffix in (".txt", *_TABLES) or b"\0" not in file.head()
        return [file] if is_text else []
    for suffixes in ([".txt"], _TABLES):
        files = [file for file in source.having(*suffixes) if not is_backup(file)]
        files = [file for file in files if not is_list_or_document(file)]
        if files:
            return files
    return []


def text_table(source: Source, hints: Hints) -> Table:
    """The rows of all the source's text files."""
    return source.remember(_text_table, hints.columns)


def only_table(source: Source, hints: Hints) -> Table:
    """For a format that has all its rows in one file."""
    if len(text_files(source)) != 1:
        source.only(".txt", *_TABLES)
    return text_table(source, hints)


def _text_table(source: Source, columns: tuple[ColumnChoice, ...]) -> Table:
    return box_table(text_files(source), columns)


def first_row(source: Source, hints: Hints) -> list[str]:
    return list(source.remember(_first_row, hints))


def begins_with_numbers(source: Source, hints: Hints, width: int, named: bool = False) -> bool:
    """Whether the first row has so many cells, and all are numbers but for a name in front."""
    row = first_row(source, hints)
    return list(map(is_number, row)) == [not named] + [True] * (width - 1)


def _first_row(source: Source, hints: Hints) -> list[str]:
    """It reads little, since a format may need only some of the files."""
    for file in text_files(source):
        for part in (file.cut_to_head(), file):
            if len(table := box_table([part], hints.columns)):
                return table.cells(0)
    return []


def images_of(files: Sequence[File]) -> Images:
    """An image for each file, named by its path below the folder that all the files share."""
    shared = posixpath.commonpath({file.folder.lstrip("/") for file in files} or {""})
    paths = [file.name.lstrip("/").removeprefix(shared).lstrip("/") for file in files]
    return Images.named([without_extension(path) for path in paths])


def annotated_images(files: Sequence[File], hints: Hints, complete: bool = True) -> Images:
    """As `images_of`, for a ground truth."""
    if hints.images is None and hints.split is None:
        _refuse_several_splits(files)
    images = images_of(files)
    seen: dict[str, File] = {}
    for name, file in zip(images.names, files, strict=True):
        if seen.setdefault(name, file) is not file:
            raise same_image_error(seen[name].where, file.where)
    return replace(images, complete=complete)


def same_image_error(first: str, second: str) -> InputError:
    return InputError(
        f"{first} and {second} are for the same image. Name one folder, or remove one."
    )


def split_of_folder(folder: str) -> str:
    names = (_SPLIT_FOLDER.fullmatch(part) for part in folder.lower().split("/"))
    return next((name[1] for name in names if name), "")


def _splits(files: Sequence[File]) -> dict[str, str]:
    """The split of each folder that is named after one."""
    splits = {
        folder: split_of_folder(folder) for folder in dict.fromkeys(file.folder for file in files)
    }
    return {folder: split for folder, split in splits.items() if split}


def _refuse_several_splits(files: Sequence[File]) -> None:
    splits = dict.fromkeys(_splits(files).values())
    if len(splits) > 1:
        example = next(file for file in files if split_of_folder(file.folder) not in ("", "train"))
        flag = option("split", split_of_folder(example.folder))
        raise InputError(
            f"The files are of several splits ({listed(splits)}). Name one, with {flag} or by "
            f"its folder: {os.path.dirname(example.where)}."
        )


def files_of_split(files: Sequence[File], wanted: str | None) -> list[File]:
    """Without those in the folders of other splits."""
    split = split_of_folder(wanted or "")
    splits = _splits(files) if split else {}
    return [file for file in files if splits.get(file.folder, split) == split]


def folder_of_split(source: Source, wanted: str | None) -> tuple[Source, str]:
    """The source with only the split's files, and its name, if any folder is a split's."""
    splits = _splits(source.files) if wanted else {}
    if not splits:
        return source, ""
    split = choose_split(dict.fromkeys(splits.values()), wanted, source.where)
    return replace(source, files=files_of_split(source.files, split)), split
