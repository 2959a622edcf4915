"""Load one detector's output for a ground truth."""

from dataclasses import replace
from typing import Any

import numpy as np

from caltech_eval.benchmarks.registry import DATASETS
from caltech_eval.boxes import ClassList, Decision, Detections, GroundTruth, Origin, encode
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.decisions import DECLARED, asked, used_option
from caltech_eval.errors import InputError
from caltech_eval.files.file import Path
from caltech_eval.files.source import Source, open_input
from caltech_eval.formats.common.class_lists import Classes, own_class_file, read_class_list
from caltech_eval.formats.common.folders import without_extension
from caltech_eval.formats.common.format import Reading
from caltech_eval.formats.common.frame_names import known_frames
from caltech_eval.formats.registry import detection_reader
from caltech_eval.loading import accounting, meanings
from caltech_eval.loading.candidates import Candidate, choose_candidate, read_candidates
from caltech_eval.loading.class_joins import join_classes
from caltech_eval.loading.image_joins import is_named_after_an_image
from caltech_eval.loading.options import (
    XY,
    BoxOption,
    ClassMatch,
    ColumnNames,
    ImageMatch,
    Options,
    Unannotated,
    refuse_idle_options,
)
from caltech_eval.loading.truth_images import with_empty_images
from caltech_eval.loading.unscored import unknown_ids
from caltech_eval.messages import counted, option
from caltech_eval.scoring.rules import ways_to_sizes


def load_detections(
    path: Path | Any,
    truth: GroundTruth,
    *,
    format: str | None = None,
    boxes: BoxOption | None = None,
    relative: bool | None = None,
    frame_base: int | None = None,
    scale: XY | None = None,
    offset: XY | None = None,
    classes: Classes | None = None,
    columns: ColumnNames | None = None,
    variable: str | None = None,
    truncate: bool = False,
    unannotated: Unannotated | None = None,
    match_images: ImageMatch | None = None,
    match_classes: ClassMatch | None = None,
) -> Detections:
    """Read one detector's output from a file, a folder or an archive.

    Parameters
    ----------
    path : str, path, list, COCO or DataFrame
        The detector is named after it. A list of COCO results, pycocotools' object and a data
        frame are read as their files would be.
    truth : GroundTruth
        It says which images and classes there are. Where the files can be read in several ways,
        the way that fits it decisively best is taken.
    format, boxes, relative, scale, offset, classes, columns, variable, truncate, unannotated
        As for `load_ground_truth`.
    frame_base : int, optional
        The number of a video's first frame, or of the first image where images are numbered.
    match_images : {"name", "file-name", "id", "position", "natural", "file-order"}, optional
        How the file refers to the ground truth's images.
    match_classes : {"name", "id", "id-1", "from-0", "from-1", "coco91"}, optional
        What its class numbers are.

    Returns
    -------
    Detections
        Their `notes` say how the files were read.

    Raises
    ------
    InputError
        If the files are damaged or can be read in several ways, or a keyword has no effect.

    Examples
    --------
    >>> ce.load_detections(DEMO / "res/Two-stage", truth)
    <Detections 'Two-stage': 1,928 boxes in 600 images>
    """
    options = Options.among(locals())
    if not isinstance(truth, GroundTruth):
        raise InputError(f"truth must be what load_ground_truth gave, not {type(truth).__name__}.")
    source = open_input(path)
    found = read_detections(source, truth, options)
    if len(found):  # no option can act on an empty file
        refuse_idle_options(options, found.decisions, source.where)
    return found


def read_detections(path: Path | Source, truth: GroundTruth, options: Options) -> Detections:
    """`load_detections`, without the check that each option had an effect."""
    source = open_input(path)
    if options.unannotated:
        truth = replace(truth, images=replace(truth.images, unannotated=options.unannotated))
    hints = replace(
        options.hints,
        keypoint_numbers=truth.keypoint_numbers,
        scored_images=truth.images,
        split=truth.split or None,
    )
    candidates = read_candidates(source, truth, options, hints)
    candidates = [_within_part(candidate, truth) for candidate in candidates]
    chosen = choose_candidate(candidates, truth, options)
    _refuse_other_split(chosen.reading, truth)
    chosen, truth = with_unannotated(chosen, truth)
    reading = chosen.reading
    listing, decisions = _class_listing(reading, source, options)
    found = finish(chosen, listing, truth, options)

    found = found.deciding(*decisions, *(listing.decisions if listing else ()), *reading.decisions)
    if reading.videos_by_frame:
        found = replace(found, without_file=_frames_without_file(chosen, truth))
    if options.match_images and options.frame_base is not None and found.images.frames is None:
        found = found.deciding(used_option("match_images"))
    if not source.in_memory:
        found = replace(found, origin=Origin(source.where, options.given()))
    unread = accounting.unread_files(
        reading, source, lambda file: is_named_after_an_image(file.full_name, truth)
    )
    facts = [*reading.facts, *unread, *_facts(chosen, found)]
    description = detection_reader(found.format).description
    amount = counted(len(found), "detection")
    return accounting.with_summary(found, source, description, amount, facts, of_truth=False)


def finish(
    chosen: Candidate, listing: ClassList | None, truth: GroundTruth, options: Options
) -> Detections:
    """The chosen reading in the ground truth's units, and with its classes."""
    found = chosen.boxes(truth)
    if found.relative and truth.relative and len(truth):
        # Without the sizes of all its images, the ground truth has stayed in fractions.
        unknown = np.full_like(found.images.sizes, np.nan)
        found = replace(found, images=replace(found.images, sizes=unknown))
    found = meanings.in_final_units(found, options)
    if len(found) and len(truth) and found.relative != truth.relative:
        where = chosen.reading.where if found.relative else "The ground truth"
        raise InputError(
            f"{where} has boxes as fractions of the image, and the image sizes are unknown. "
            f"Give {ways_to_sizes(truth)}."
        )
    return join_classes(replace(chosen.reading, boxes=found), listing, truth, options)


def _refuse_other_split(reading: Reading[Detections], truth: GroundTruth) -> None:
    if not truth.other_splits or not len(reading.boxes):
        return
    images = reading.boxes.images
    names = [
        name or str(number) for name, number in zip(images.names, images.ids.tolist(), strict=True)
    ]
    for split, shared_names in truth.other_splits.items():
        stems = {name.lstrip("0") for name in shared_names}  # an id has lost its zeros
        if stems.issuperset(without_extension(name).lstrip("0") for name in names):
            raise InputError(
                f"The images of {reading.where} are named like those of two splits. Give "
                f"{option('split', truth.split)} or {option('split', split)}."
            )


def with_unannotated(chosen: Candidate, truth: GroundTruth) -> tuple[Candidate, GroundTruth]:
    """The images that the ground truth lacks, where the user has called such images empty."""
    strays = chosen.join.strays
    if not strays or truth.images.unannotated != "empty":
        return chosen, truth
    added, names = encode(strays.values())
    place = chosen.join.place.copy()
    place[list(strays)] = len(truth.images) + added
    chosen = chosen._replace(join=chosen.join._replace(place=place))
    extended = with_empty_images(truth, names)
    images = extended.images
    if chosen.join.is_by_id:  # another detector's results may have the same ids
        ids = np.r_[truth.images.ids, list(map(int, names))]
        images = replace(images, ids=ids, lacks_names=True)
    elif images.lacks_names:
        raise unknown_ids(f"{chosen.reading.where} has detections for the image {names[0]!r}")
    else:
        images = replace(images, without_id=(*images.without_id, *names))
    return chosen, replace(extended, images=images)


def _frames_without_file(chosen: Candidate, truth: GroundTruth) -> frozenset[str]:
    needs_file = np.isin(known_frames(truth.images).video, list(chosen.reading.videos_by_frame))
    needs_file[chosen.join.place[chosen.join.place != NOT_FOUND]] = False
    return frozenset(truth.images.take(needs_file).names)


def _class_listing(
    reading: Reading[Detections], source: Source, options: Options
) -> tuple[ClassList | None, list[Decision]]:
    if not any(reading.boxes.classes):
        return None, []
    if reading.classes_by == "name":
        own_names = Decision("classes by name, so your list is not needed", DECLARED, "classes")
        return None, [] if options.classes is None else [own_names]
    if options.classes is not None:
        return read_class_list(options.classes), [asked("classes from your list", "classes")]
    file = own_class_file(source)
    if file is None:
        return None, []
    decision = Decision(f"classes from {file.where}", "it lies with the detections", "classes")
    return read_class_list(file), [decision]


def _within_part(candidate: Candidate, truth: GroundTruth) -> Candidate:
    """A kit may write a file for each part of its data set, such as the night, counted from 1."""
    reading = candidate.reading
    frames = truth.images.frames
    dataset = DATASETS.get(truth.dataset)
    if dataset is None or frames is None or reading.images_by != "position":
        return candidate
    ending = reading.boxes.name.lower().replace("_", "-").rpartition("-")[2]
    if ending not in dataset.parts:
        return candidate
    in_part = np.flatnonzero(np.isin(frames.video, dataset.parts[ending]))
    place = candidate.join.place
    if ((place != NOT_FOUND) & (place < len(in_part))).all():
        place = in_part[place]
    if not np.isin(place, in_part).all():
        return candidate
    decision = candidate.join.decision._replace(value=f"the {ending} images, by its name")
    found = replace(reading.boxes, only_part=ending)
    join = candidate.join._replace(place=place, decision=decision)
    return candidate._replace(reading=replace(reading, boxes=found), join=join)


def _facts(chosen: Candidate, found: Detections) -> list[str]:
    facts = []
    unscored = len(chosen.reading.boxes) - len(found)
    if unscored:
        kind = "frames" if found.images.frames else "images"
        facts.append(f"{counted(unscored, 'row')} on {kind} that are not scored, left out")
    if chosen.join.strays and found.images.unannotated == "empty":
        empty = counted(len(set(chosen.join.strays.values())), "image")
        facts.append(f"{empty} without annotations taken as empty")
    without_file = len(found.images) - int(np.count_nonzero(chosen.join.place != NOT_FOUND))
    if chosen.reading.images_by == "file" and without_file:
        facts.append(
            f"{counted(without_file, 'image has', 'images have')} no file, so no detections"
        )
    without_area = int(np.count_nonzero(~found.has_area))
    if without_area:
        facts.append(
            f"{counted(without_area, 'box', 'boxes')} of zero or negative size, scored as they are"
        )
    return facts
