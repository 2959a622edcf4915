"""YOLO's labels: boxes, polygons or poses."""

import math
from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Floats, GroundTruth, Images, Ints, convert
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.file import File
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import BOX_NUMBERS
from caltech_eval.formats.common.class_lists import own_class_file, read_yaml
from caltech_eval.formats.common.folders import annotated_images, text_table
from caltech_eval.formats.common.format import Hints, Reading, WrongRowError
from caltech_eval.formats.common.records import enclosed_fact
from caltech_eval.formats.yolo.rows import (
    ORIENTED_NUMBERS,
    Block,
    box_columns,
    enclosing_box,
    is_polygon,
    read_blocks,
    yolo_reading,
)
from caltech_eval.messages import counted, option
from caltech_eval.tables.table import Table

YAML = (".yaml", ".yml")
CLASS_LIST_LEVELS = 2  # data.yaml lies above labels/val
_VISIBILITIES = (0, 1, 2)


def keypoint_numbers(file: File | None) -> int | None:
    """How many numbers the keypoints of one row have, if the file is a pose data set's."""
    if file is None or file.suffix not in YAML:
        return None
    shape = read_yaml(file).get("kpt_shape")
    with parsing(file.where, "a data.yaml whose kpt_shape is two numbers"):
        return math.prod(map(int, shape)) if shape else None


def read_labels(table: Table, images: Images, hints: Hints) -> Reading[GroundTruth]:
    """There is an image for each file of the table."""
    index, blocks = read_blocks(table)
    box = np.zeros((len(table), BOX_NUMBERS))
    is_first = np.zeros(len(table), dtype=bool)
    polygons = poses = 0
    keypoint_numbers = None
    for block in blocks:
        if block.length == BOX_NUMBERS:
            box[block.rows] = block.values
        elif _is_pose_label(block, len(blocks), table, hints):
            box[block.rows] = block.values[:, :BOX_NUMBERS]
            poses += len(block.rows)
            keypoint_numbers = block.length - BOX_NUMBERS
        elif is_polygon(block.length):
            box[block.rows] = enclosing_box(block.values)
            polygons += len(block.rows)
        else:
            raise WrongRowError(
                f"{table.place(block.rows[0])}: {block.length} numbers after the class are no "
                "box, polygon or pose. If these are predictions, give the labels first."
            )
        # Ultralytics removes the rows of a file that repeat exactly.
        whole_rows = np.column_stack(
            [table.file_of_row[block.rows], index[block.rows], block.values]
        )
        is_first[block.rows[_first_occurrences(whole_rows)]] = True

    facts = [*enclosed_fact(polygons, "polygon")]
    if poses:
        facts.append(f"the keypoints of {counted(poses, 'row')} not scored")
    if not is_first.all():
        facts.append(
            f"{counted(int((~is_first).sum()), 'repeated row')} removed, as in Ultralytics"
        )
    columns = box_columns(table, index, box)
    truth = GroundTruth(images=images, keypoint_numbers=keypoint_numbers, **columns)
    return yolo_reading(truth.take(is_first), table, facts)


def _first_occurrences(rows: Floats) -> Ints:
    as_bytes = np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}")
    return np.unique(as_bytes.ravel(), return_index=True)[1]


def _is_pose_label(block: Block, block_count: int, table: Table, hints: Hints) -> bool:
    keypoints = block.values[:, BOX_NUMBERS:]
    if hints.keypoint_numbers is not None:
        return keypoints.shape[1] == hints.keypoint_numbers
    if block_count > 1:  # every pose of a data set has the same keypoints
        return False
    if keypoints.shape[1] % 3 == 0 and np.isin(keypoints[:, 2::3], _VISIBILITIES).all():
        return True
    if is_polygon(block.length) and block.length != ORIENTED_NUMBERS and _lie_in_box(block):
        raise InputError(
            f"{table.place(0)}: the rows may be polygons, or boxes with keypoints. For keypoints, "
            "give the data.yaml that has kpt_shape as the ground truth. For polygons, give "
            f"{option('format', 'yolo-polygon', of_truth=True)}."
        )
    return False


def _lie_in_box(block: Block) -> bool:
    """Whether the first four numbers make a box in the image that holds the further points."""
    corners = convert(block.values[:, :BOX_NUMBERS], "cxcywh", "xyxy").round(2)
    points = block.values[:, BOX_NUMBERS:].reshape(len(corners), -1, 2)
    inside = (points >= corners[:, None, :2]) & (points <= corners[:, None, 2:])
    not_labelled = points <= 0
    return bool(corners.min() >= 0 and corners.max() <= 1 and (inside | not_labelled).all())


def read_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    table = text_table(source, hints)
    if hints.keypoint_numbers is None:
        class_file = own_class_file(source, CLASS_LIST_LEVELS)
        hints = replace(hints, keypoint_numbers=keypoint_numbers(class_file))
    return [read_labels(table, annotated_images(table.files, hints, complete=False), hints)]


def read_polygon_truth(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    return read_truth(source, replace(hints, keypoint_numbers=0))
