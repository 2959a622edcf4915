"""Which predicted mask belongs to which true mask."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from caltech_eval.boxes import Decision
from caltech_eval.errors import InputError
from caltech_eval.files.file import File, Path
from caltech_eval.files.input_log import log_picture_folder
from caltech_eval.files.pictures import PICTURES
from caltech_eval.files.source import Source, open_file, open_source
from caltech_eval.messages import counted, listed, option

MASK_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".npy")
_PHOTO_SUFFIXES = (".jpg", ".jpeg")
_ISPRS_ENDINGS = re.compile(r"(?:_(?:label|noBoundary|class))+$")  # added to a tile's name


class MaskPair(NamedTuple):
    truth: File
    predicted: File


def mask_pairs(
    truth: Path, predicted: Path, listing: Path | None
) -> tuple[list[MaskPair], list[str]]:
    """The pairs in the order of their names, and notes on the files that are not scored."""
    true_source = open_source(truth)
    source = open_source(predicted)
    if true_source.alone and source.alone:
        if listing is not None:
            raise InputError(f"{option('images')} is for folders of masks. Leave it out.")
        return [MaskPair(true_source.files[0], source.files[0])], []

    true_masks = _masks(true_source, source)
    masks = _masks(source, true_source)
    notes = [*_other_files(true_source, true_masks), *_other_files(source, masks)]
    if listing is not None:
        wanted, dropped_lines = _listed_names(listing, true_masks)
        notes += [f"Read {one.value} ({one.reason})." for one in dropped_lines]
        notes.append(f"Only the masks that {listing} lists are scored.")
        true_masks = _find(wanted, wanted, true_masks, true_source.where)
    names = [_image_name(file) for file in true_masks]
    found = _find(names, [file.name for file in true_masks], masks, source.where)
    if listing is None and len(found) < len(masks):
        extra = min(set(masks) - set(found), key=lambda file: file.name)
        raise InputError(
            f"{extra.where} has no ground truth in {true_source.where}. Add it, or list the masks "
            f"to score with {option('images')}."
        )
    pairs = map(MaskPair, true_masks, found)
    return sorted(pairs, key=lambda pair: pair.truth.name), notes


def _image_name(file: File) -> str:
    return _ISPRS_ENDINGS.sub("", file.name[: len(file.name) - len(file.suffix)])


def _masks(source: Source, other: Source) -> list[File]:
    if source.alone:
        return source.files
    log_picture_folder(source.where)
    masks = [file for file in source.files if file.suffix in MASK_SUFFIXES]
    names = set(map(_image_name, masks))
    other_names = set(map(_image_name, other.having(*PICTURES, *MASK_SUFFIXES)))
    for file in source.having(*PICTURES):
        name = _image_name(file)
        is_photo = file.suffix in _PHOTO_SUFFIXES and name not in other_names and bool(masks)
        if name not in names and not is_photo:
            kind = "JPEG" if file.suffix in _PHOTO_SUFFIXES else file.suffix[1:].upper()
            raise InputError(
                f"{file.where} is a {kind} file, and that format can change the labels. "
                "Save the masks as PNG or .npy."
            )
    source.expecting(*MASK_SUFFIXES)
    return masks


def _other_files(source: Source, masks: Sequence[File]) -> list[str]:
    used = set(masks)
    others = [file.name for file in source.files if file not in used]
    if not others:
        return []
    files = counted(len(others), "other file")
    return [f"Not read as masks: {files} in {source.where} ({listed(others, 3)})."]


def _listed_names(listing: Path, masks: Sequence[File]) -> tuple[list[str], Sequence[Decision]]:
    from caltech_eval.formats.common.image_lists import read_image_list
    from caltech_eval.loading.image_names import NameIndex, count_known

    index = NameIndex([_image_name(file) for file in masks])
    images, dropped = read_image_list(open_file(listing), lambda names: count_known(names, index))
    return [_ISPRS_ENDINGS.sub("", name.removesuffix(".npy")) for name in images.names], dropped


def _find(
    names: Sequence[str], titles: Sequence[str], masks: Sequence[File], where: str
) -> list[File]:
    """One mask for each name, and no mask twice. `titles` are the names for messages."""
    known = [_image_name(file) for file in masks]
    if list(names) == known and len(set(known)) == len(known):
        return list(masks)
    from caltech_eval.loading.image_names import NameIndex  # slow to import

    index = NameIndex(known)
    title_of_mask: dict[File, str] = {}
    for name, title in zip(names, titles, strict=True):
        candidates = [masks[place] for place in index.candidates(name)]
        if not candidates:
            raise InputError(
                f"{where} has no mask for {title}. Add it, or list the masks to score with "
                f"{option('images')}."
            )
        if len(candidates) > 1:
            rivals = listed(file.name for file in candidates)
            raise InputError(f"{where} has several masks for {title}: {rivals}. Keep one.")
        (mask,) = candidates
        if mask in title_of_mask:
            raise InputError(
                f"{mask.where} may be the mask for {title_of_mask[mask]} or for {title}. "
                "Give each image one mask, in the same sub-folders on both sides."
            )
        title_of_mask[mask] = title
    return list(title_of_mask)
