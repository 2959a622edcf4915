"""Boxes that a program holds in memory, put through the same decisions as a file's."""

from dataclasses import replace

from caltech_eval.boxes import ClassList, Detections, GroundTruth, Ints
from caltech_eval.errors import InputError
from caltech_eval.formats.common.format import Reading
from caltech_eval.loading import conventions
from caltech_eval.loading.candidates import choose_candidate, combine
from caltech_eval.loading.datasets import with_frames
from caltech_eval.loading.detections import finish
from caltech_eval.loading.options import Options
from caltech_eval.loading.truth_classes import with_class_list


def describe_truth(
    truth: GroundTruth, listing: ClassList | None, relative: bool | None, where: str
) -> GroundTruth:
    """With its classes named and in order, and its images marked as frames if they are."""
    options = Options(relative=relative)
    reading = Reading(boxes=truth, files=[], units_are_open=True)
    truth = conventions.with_units(reading, options, where)
    truth = conventions.refuse_inverted_truth(truth, where)
    if len(truth) and (truth.box.max(axis=1) <= 0).any():
        raise InputError(f"{where} has a box of zeros or less. If it is padding, leave it out.")
    truth = with_frames(with_class_list(truth, listing, options, where), options)
    return conventions.in_final_units(truth, options)


def attach_detections(
    reading: Reading[Detections],
    truth: GroundTruth,
    where: str,
    listing: ClassList | None = None,
    relative: bool | None = None,
) -> tuple[Detections, Ints]:
    """The detections over the ground truth's images and classes, and where each image went."""
    # The list says what each number is, so no other numbering is tried.
    numbering = listing and ("from-0" if listing.numbering == "index" else "id")
    options = Options(relative=relative, match_classes=numbering or None)
    reading = replace(reading, boxes=conventions.with_units(reading, options, where))
    chosen = choose_candidate(combine([reading], truth, options, where), truth, options, where)
    return finish(chosen, listing, truth, options, where), chosen.join.place
