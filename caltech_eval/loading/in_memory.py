"""Boxes that a program holds in memory, put through the same decisions as a file's.

But for one: nothing is chosen by how well it fits. A model changes from epoch to epoch, and what
its numbers mean does not.
"""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import ClassList, Detections, GroundTruth, Ints
from caltech_eval.errors import InputError
from caltech_eval.formats.common.format import Reading
from caltech_eval.loading import meanings
from caltech_eval.loading.candidates import Candidate, combine, question
from caltech_eval.loading.datasets import with_frames
from caltech_eval.loading.detections import finish, with_unannotated
from caltech_eval.loading.image_numbers import number_joins
from caltech_eval.loading.options import Options
from caltech_eval.loading.truth_classes import with_class_list
from caltech_eval.messages import option


class OpenNumberingError(InputError):
    """The images' numbers can be read in several ways. Further batches may settle it."""


def describe_truth(
    truth: GroundTruth, listing: ClassList | None, relative: bool | None, where: str
) -> GroundTruth:
    """With its classes named and in order, and its images marked as frames if they are."""
    options = Options(relative=relative)
    reading = Reading(boxes=truth, files=[], where=where, units_are_open=True)
    truth = meanings.with_units(reading, options).boxes
    truth = meanings.refuse_inverted_truth(truth, where)
    if len(truth) and (truth.box.max(axis=1) <= 0).any():
        raise InputError(f"{where} has a box of zeros or less. If it is padding, leave it out.")
    truth = with_frames(with_class_list(truth, listing, options, where), options)
    return meanings.in_final_units(truth, options)


def attach_detections(
    reading: Reading[Detections],
    truth: GroundTruth,
    where: str,
    listing: ClassList | None = None,
    options: Options | None = None,
) -> tuple[Detections, Ints]:
    """The detections over the ground truth's images and classes, and where each image went."""
    options = replace(options or Options(), own_numbering=True)
    if options.relative is None and reading.units_are_open:
        options = replace(options, relative=meanings.are_mostly_fractions(reading.boxes.box))
    reading = meanings.with_units(replace(reading, where=where), options)
    chosen = _only_possible(combine([reading], truth, options))
    chosen, truth = with_unannotated(chosen, truth)
    return finish(chosen, listing, truth, options), chosen.join.place


def _only_possible(candidates: list[Candidate]) -> Candidate:
    possible = [one for one in candidates if one.join.error is None]
    if not possible:
        assert candidates[0].join.error is not None
        raise candidates[0].join.error
    if len(possible) > 1 and possible[0].join.is_by_position:
        raise OpenNumberingError(str(question(possible)))
    return possible[0]


def refuse_unknown_order(truth: GroundTruth, options: Options, where: str) -> None:
    """For images that come without ids."""
    positions = np.arange(1, len(truth.images) + 1)
    if len(number_joins(positions, True, truth, options, where)) > 1:
        raise InputError(
            "The images have no ids, and those of the ground truth have more than one order. Give "
            f'each image its "image_id". Or give {option("match_images", "position")} if they come '
            f"sorted by id or name, {option('match_images', 'natural')} if img2 comes before "
            f"img10, or {option('match_images', 'file-order')}."
        )
