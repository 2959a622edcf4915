"""YOLO's predictions: boxes, polygons or poses, each with a confidence and perhaps a track id."""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Detections
from caltech_eval.boxes.arrays import are_whole
from caltech_eval.errors import InputError
from caltech_eval.files.source import Source
from caltech_eval.formats.common.box_rows import BOX_NUMBERS
from caltech_eval.formats.common.folders import images_of, text_table
from caltech_eval.formats.common.format import Hints, Reading, WrongRowError
from caltech_eval.formats.common.records import enclosed_fact
from caltech_eval.formats.text import no_scores_error
from caltech_eval.formats.yolo.rows import (
    CLASS_FILE,
    ORIENTED_NUMBERS,
    Block,
    box_columns,
    enclosing_box,
    is_polygon,
    read_blocks,
    yolo_reading,
)
from caltech_eval.messages import option

_COCO_POSE_NUMBERS = BOX_NUMBERS + 17 * 3
# The lengths of common rows that lack a confidence, and the rare rows that have the same length.
_WITHOUT_CONFIDENCE = {
    ORIENTED_NUMBERS: ("oriented boxes", "poses of one keypoint", "yolo-pose"),
    _COCO_POSE_NUMBERS: ("poses", "polygons of 27 points", "yolo-polygon"),
}


def _without_track_ids(blocks: list[Block], source: Source) -> list[Block]:
    """A confidence is at most 1, so a last column of whole numbers from 1 is the track id."""
    # Our own conversion keeps a detector's scores, which may be any numbers.
    is_converted = any(file.name == CLASS_FILE for file in source.files)
    untracked = []
    for block in blocks:
        last = block.values[:, -1]
        is_track = are_whole(last) & (last >= 1)
        has_room_for_both = block.length > BOX_NUMBERS + 1
        is_no_confidence = last.max() > 1 or block.length % 2 == 0
        if has_room_for_both and is_track.all() and is_no_confidence:
            block = Block(block.rows, block.values[:, :-1])
            if is_polygon(block.length) and len(blocks) > 1:
                raise _track_error(source)
        elif is_track.all() and last.max() > 1 and not is_converted:
            box = block.values[:, :BOX_NUMBERS]
            if block.length == BOX_NUMBERS + 1 and len(blocks) == 1 and np.abs(box).max() <= 1:
                raise _track_error(source)
        untracked.append(block)
    return untracked


def _track_error(source: Source) -> InputError:
    return InputError(
        f"{source.where} has track ids where the confidences should be. Track again with "
        "save_conf=True. If the last column does hold scores, add a header line that says so: "
        "class cx cy w h score."
    )


def _pose_fits(keypoint_numbers: int, hints: Hints) -> bool:
    """Whether so many numbers between the box and the last column are keypoints."""
    if hints.keypoint_numbers is not None:
        # Ultralytics may add a visibility to keypoints that were labelled without one.
        return keypoint_numbers in (hints.keypoint_numbers, hints.keypoint_numbers * 1.5)
    if keypoint_numbers % 3 == 0:
        return True
    # With one more, they would be keypoints with visibilities, and no confidence.
    return keypoint_numbers % 2 == 0 and (keypoint_numbers + 1) % 3 != 0


def _refuse_missing_confidences(lengths: set[int], source: Source, hints: Hints) -> None:
    """Without its confidence, a row of one task can pass for a row of another."""
    if len(lengths) != 1:
        return
    (length,) = lengths
    after_box = length - BOX_NUMBERS
    if after_box == 0:
        raise no_scores_error(source)
    if hints.keypoint_numbers:
        if _pose_fits(after_box, hints) and not _pose_fits(after_box - 1, hints):
            raise no_scores_error(source)
    elif hints.keypoint_numbers is None and length in _WITHOUT_CONFIDENCE:
        kind, other_kind, other_format = _WITHOUT_CONFIDENCE[length]
        raise InputError(
            f"{source.where} seems to hold {kind} without confidences, which cannot be ranked. "
            f"Predict with save_conf=True. If they are {other_kind} with confidences, give "
            f"{option('format', other_format)}."
        )


def read_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    table = text_table(source, hints)
    index, blocks = read_blocks(table)
    _refuse_missing_confidences({block.length for block in blocks}, source, hints)
    tracked_lengths = [block.length for block in blocks]
    blocks = _without_track_ids(blocks, source)
    facts = []
    if tracked_lengths != [block.length for block in blocks]:
        facts.append("track ids not used")
    images = images_of(table.files)

    def reading(format_name: str, as_polygons: bool, *more_facts: str) -> Reading[Detections]:
        box = np.zeros((len(table), BOX_NUMBERS))
        score = np.zeros(len(table))
        for block in blocks:
            score[block.rows] = block.values[:, -1]
            box[block.rows] = block.values[:, :BOX_NUMBERS]
            if as_polygons and block.length > BOX_NUMBERS + 1:
                box[block.rows] = enclosing_box(block.values[:, :-1])
        found = Detections(images=images, score=score, **box_columns(table, index, box))
        return replace(yolo_reading(found, table, [*facts, *more_facts]), format_name=format_name)

    lengths = {block.length - 1 for block in blocks}  # without the confidence
    if lengths <= {BOX_NUMBERS}:
        return [reading("yolo", False)]
    readings = []
    if all(length == BOX_NUMBERS or is_polygon(length) for length in lengths):
        polygons = sum(len(block.rows) for block in blocks if block.length > BOX_NUMBERS + 1)
        readings.append(reading("yolo-polygon", True, *enclosed_fact(polygons, "polygon")))
    if len(lengths) == 1 and _pose_fits(min(lengths) - BOX_NUMBERS, hints):
        pose = reading("yolo-pose", False, "keypoints not scored")
        readings = [pose] if hints.keypoint_numbers else [*readings, pose]
    if not readings:
        odd = max(blocks, key=lambda block: (block.length % 2 == 0, -len(block.rows)))
        raise WrongRowError(
            f"{table.place(odd.rows[0])}: the numbers after the class are no box, polygon or pose "
            "with a confidence. Predict with save_conf=True."
        )
    # Oriented boxes are common, and poses with two keypoints are not.
    first, *others = readings
    first_is_default = not others or lengths == {ORIENTED_NUMBERS}
    others = [replace(other, is_default=False) for other in others]
    return [replace(first, is_default=first_is_default), *others]


def read_polygon_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    return read_detections(source, replace(hints, keypoint_numbers=0))


def read_pose_detections(source: Source, hints: Hints) -> list[Reading[Detections]]:
    _, blocks = read_blocks(text_table(source, hints))
    lengths = [block.length for block in _without_track_ids(blocks, source)]
    keypoint_numbers = max(lengths, default=0) - BOX_NUMBERS - 1
    return read_detections(source, replace(hints, keypoint_numbers=keypoint_numbers))
