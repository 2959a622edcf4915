"""One table for all images, whose header names its columns. Open Images' files are of this kind."""

from dataclasses import replace
from itertools import compress

import numpy as np

from caltech_eval.boxes import B, Detections, Floats, GroundTruth, Images, Ints, encode
from caltech_eval.boxes.images import is_id
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import BoxRows, read_rows
from caltech_eval.formats.common.column_roles import (
    PLACE_ROLES,
    candidate_columns,
    find_layout,
    missing_column,
)
from caltech_eval.formats.common.folders import (
    has_extension,
    only_table,
    split_of_folder,
    text_files,
    text_table,
)
from caltech_eval.formats.common.format import Format, Hints, ImageKey, Reader, Reading
from caltech_eval.formats.common.splits import choose_split
from caltech_eval.tables.cells import in_one_spelling, is_number
from caltech_eval.tables.table import Table

_VIDEO_SUFFIXES = (".mp4", ".avi", ".mov", ".mkv", ".seq", ".webm")
_NUMBERED_PLACES = {"set": "set{:02}", "video": "V{:03}"}  # as the Caltech kit names them


def _recognises(source: Source, hints: Hints) -> bool:
    if len(text_files(source)) != 1:
        return False
    table = text_table(source, hints)
    if not table.header:
        return "image" in candidate_columns((), hints.columns)
    roles = find_layout(table, "", hints.columns, ()).roles
    return "image" in roles or "frame" in roles


def _read_rows(table: Table, hints: Hints, scored: bool) -> BoxRows:
    rows = read_rows(table, "", hints, unwanted=() if scored else ["score"])
    if rows.columns.keys().isdisjoint({"image", "frame"}):
        raise missing_column(table, "image")
    if scored and "score" not in rows.columns:
        raise missing_column(table, "score")
    for role in ("set", "folder"):  # "train" and "test" are splits under these headings too
        place, places = rows.distinct(role)
        splits = np.array(list(map(split_of_folder, places)), dtype=object)
        if all(splits) and len(set(splits)) > 1 and (hints.split or not scored):
            return replace(rows, columns={"split": splits[place], **rows.columns})
    return rows


def _refuse_blanks(rows: BoxRows, role: str, codes: Ints, names: tuple[str, ...]) -> None:
    """Merged cells leave them."""
    missing = ("", "NA") if role == "split" else ("",)  # R's NA; a place may be called so
    blanks = [code for code, name in enumerate(names) if name in missing]
    rows.table.refuse_rows(np.isin(codes, blanks), f"the {role} is missing. Name it in every row.")


def _splits(rows: BoxRows) -> tuple[Ints, tuple[str, ...]]:
    """Each row's split, and their names."""
    spelling, spellings = rows.distinct("split")
    split_of_spelling, splits = encode(in_one_spelling(spellings))
    return split_of_spelling[spelling], splits


def _of_split(rows: BoxRows, hints: Hints, scored: bool) -> tuple[BoxRows, str]:
    """The rows of one split, and its name. Two splits may have images of one name."""
    code, splits = _splits(rows)
    truth_is_chosen = hints.scored_images is not None and hints.scored_images.is_chosen
    chosen_otherwise = hints.images is not None or truth_is_chosen
    if not any(splits) or (chosen_otherwise and not hints.split):
        return rows, ""
    _refuse_blanks(rows, "split", code, splits)
    split = choose_split(splits, hints.split, rows.table.files[0].where)
    is_kept = code == splits.index(split)
    if is_kept.all():
        return rows, split
    (sheet,) = rows.table.sheets
    table = Table([replace(sheet, lines=list(compress(sheet.lines, is_kept.tolist())))])
    return _read_rows(table, hints, scored), split


def _images_outside(rows: BoxRows, split: str) -> Images:
    code, splits = _splits(rows)
    image, images = _images(rows)
    outside = np.unique(image[code != splits.index(split)])
    return images.take(outside)


def _with_image_attributes(truth: GroundTruth, rows: BoxRows) -> GroundTruth:
    """A column is an attribute of the images if each image has one value in it."""
    first_row = np.unique(truth.image, return_index=True)[1]
    has_shared_images = len(first_row) < len(truth)
    of_images = {}
    for role in PLACE_ROLES:
        if role in rows.columns:
            code, names = rows.distinct(role)
            of_images[role] = np.array(names, dtype=object)[code[first_row]]
    of_objects = {}
    for name, column in truth.attributes.items():
        is_constant = (column == column[first_row][truth.image]).all()
        # With one row for each image, a measurement such as a distance is still the object's.
        if is_constant and (has_shared_images or not all(map(is_number, column.tolist()))):
            of_images[name] = column[first_row]
        else:
            of_objects[name] = column
    return replace(truth, images=replace(truth.images, attributes=of_images), attributes=of_objects)


def _name_parts(rows: BoxRows) -> list[tuple[Ints, list[str]]]:
    """The columns that together name each row's image, outermost first."""
    parts = []
    for role in (*PLACE_ROLES, "image"):
        if role not in rows.columns:
            continue
        codes, names = rows.distinct(role)
        if role == "image" or (role != "folder" and any(names)):  # the top folder has no name
            _refuse_blanks(rows, role, codes, names)
        template = _NUMBERED_PLACES.get(role)
        spelt = [template.format(int(name)) if template and is_id(name) else name for name in names]
        parts.append((codes, spelt))
    if "frame" in rows.columns and _frame_is_part_of_name(rows):
        codes, numbers = encode(rows.columns["frame"].tolist())
        parts.append((codes, [f"{number:.15g}" for number in numbers]))
    return parts


def _frame_is_part_of_name(rows: BoxRows) -> bool:
    if "image" not in rows.columns:
        return True
    image, names = rows.distinct("image")
    pairs = set(zip(image.tolist(), rows.columns["frame"].tolist(), strict=True))
    return len(pairs) > len(names) or any(name.lower().endswith(_VIDEO_SUFFIXES) for name in names)


def _images(rows: BoxRows) -> tuple[Ints, Images]:
    """Each row's image, and the images, with ids if the table has numbers that may be ids."""
    parts = _name_parts(rows)
    image, keys = encode(zip(*(codes.tolist() for codes, _ in parts), strict=True))
    names = []
    for key in keys:
        *places, name = (spelt[code] for code, (_, spelt) in zip(key, parts, strict=True))
        for place in reversed(places):
            if place and not name.startswith(f"{place}/"):
                name = f"{place}/{name}"
        names.append(name)

    id_codes, id_texts = rows.distinct("image_id") if "image_id" in rows.columns else parts[-1]
    first_rows = np.unique(image, return_index=True)[1]
    numbers = [id_texts[code] for code in id_codes[first_rows].tolist()]
    ids = [int(number) for number in numbers if is_id(number)]
    ends_in_video_frame = "image" not in rows.columns and len(parts) > 1
    has_ids = len(set(ids)) == len(names) and not ends_in_video_frame
    return image, Images.named(names, _sizes(rows, image, len(names)), ids if has_ids else None)


def _sizes(rows: BoxRows, image: Ints, count: int) -> Floats:
    sizes = np.full((count, 2), np.nan)
    if not rows.columns.keys() >= {"image_width", "image_height"}:
        return sizes
    given = np.column_stack([rows.columns["image_width"], rows.columns["image_height"]])
    sizes[image] = given
    if rows.convention == "xyxy":
        # Beside the corners, "width" and "height" may just as well repeat the box's size.
        box_size = rows.box[:, 2:] - rows.box[:, :2]
        repeats_box = (np.abs(given - box_size) <= 1).all(axis=1)
        if repeats_box.all() or (given != sizes[image]).any():
            sizes[:] = np.nan
    return sizes


def _reading(boxes: B, rows: BoxRows, images_by: ImageKey = "name") -> list[Reading[B]]:
    boxes = boxes.take(rows.has_box)
    boxes = boxes.of_classes(np.flatnonzero(boxes.boxes_per_class).tolist())
    return [rows.reading(boxes, images_by=images_by, units_are_open=True)]


def _refuse_notes(rows: BoxRows) -> None:
    """A row without a box lists an image without objects, unless it is some other text."""
    is_blank = ~rows.has_box
    if "image" not in rows.columns or not is_blank.any():
        return
    names = rows.columns["image"]
    all_have_extensions = all(map(has_extension, set(names[~is_blank].tolist())))
    for row in np.flatnonzero(is_blank).tolist():
        is_like_the_others = rows.table.has_delimiter(row) and not all_have_extensions
        if not has_extension(names[row]) and not is_like_the_others:
            raise InputError(
                f"{rows.table.place(row)}: {names[row][:60]!r} may be an image without objects, "
                "or a note. Remove the line, or write it like the other images."
            )


def _read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    all_rows = _read_rows(only_table(source, hints), hints, scored=False)
    rows, split = _of_split(all_rows, hints, scored=False)
    _refuse_notes(rows)
    advice = "If the image has no objects, leave the class and the box empty."
    rows.table.refuse_rows(rows.box.max(axis=1) <= 0, f"this is no box. {advice}")
    image, images = _images(rows)
    if rows is not all_rows:
        images = replace(images, of_other_splits=_images_outside(all_rows, split))
    images = replace(images, complete=False, file_order=np.arange(len(images)))
    truth = _with_image_attributes(rows.truth(images, image, split=split), rows)
    # The order of a table's rows means nothing, so it must not decide ties.
    by_name = sorted(range(len(images)), key=images.names.__getitem__)
    truth = truth.on_images(np.array(by_name, dtype=np.int64))
    if not images.ids_declared:
        truth = replace(truth, images=replace(truth.images, ids=images.ids))
    return _reading(truth, rows)


def _read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    all_rows = _read_rows(only_table(source, hints), hints, scored=True)
    rows, _ = _of_split(all_rows, hints, scored=True)
    image, images = _images(rows)
    images_by: ImageKey = "name or id" if images.ids_declared else "name"
    if rows.columns.keys().isdisjoint({"image", *PLACE_ROLES}) and images.ids_declared:
        images_by = "name or id" if "class" in rows.columns else "position"
    return _reading(rows.detections(images, image), rows, images_by)


def _protocol(truth: GroundTruth) -> str:
    if truth.relative and truth.crowd is not None:
        return "openimages-v2"
    return "generic" if truth.difficult is None else "voc2012"


CSV = Format(
    "csv",
    protocol=_protocol,
    truth=Reader("a table with a header", _recognises, _read_truth),
    detections=Reader("a table with a header", _recognises, _read_detections),
)
