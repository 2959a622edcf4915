"""Load a ground truth."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from caltech_eval.boxes import Decision, GroundTruth, Images
from caltech_eval.boxes.decisions import ASKED
from caltech_eval.errors import InputError
from caltech_eval.files.file import File, Path
from caltech_eval.files.source import Source, open_input
from caltech_eval.formats.common.class_lists import Classes
from caltech_eval.formats.common.folders import folder_of_split
from caltech_eval.formats.common.format import Format, Hints, WrongFormatError
from caltech_eval.formats.registry import readers
from caltech_eval.loading import accounting, meanings
from caltech_eval.loading.datasets import in_frame_order, with_benchmark
from caltech_eval.loading.options import (
    XY,
    BoxOption,
    ColumnNames,
    Options,
    Unannotated,
    refuse_idle_options,
)
from caltech_eval.loading.recognition import possible_formats, refuse_other_side
from caltech_eval.loading.side_tables import with_attributes, with_blacklist
from caltech_eval.loading.truth_classes import name_truth_classes
from caltech_eval.loading.truth_images import describe_images
from caltech_eval.loading.videos import select_videos, with_videos
from caltech_eval.messages import counted, option


def load_ground_truth(
    path: Path | Any,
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
    dataset: str | None = None,
    step: int | None = None,
    images: Path | Sequence[str] | None = None,
    split: str | None = None,
    attributes: Path | None = None,
    pictures: Path | None = None,
    image_size: XY | None = None,
    blacklist: Path | None = None,
) -> GroundTruth:
    """Read annotations from a file, a folder or an archive.

    Every keyword overrides a decision that is otherwise made from the files.

    Parameters
    ----------
    path : str, path, dict, COCO or DataFrame
        A COCO dictionary, pycocotools' object and a data frame are read as their files would be.
    format : str, optional
        A name from ``caltech-eval protocols --formats``.
    boxes : {"xywh", "xyxy", "cxcywh", "xyxy-flipped"}, optional
        What the four numbers of a box are.
    relative : bool, optional
        Whether they are fractions of the image.
    frame_base : int, optional
        The number of a video's first frame in the images' names.
    scale, offset : (float, float), optional
        Multiply x and y, and then add to them.
    classes : path, list of str or dict, optional
        The names behind class numbers or codes.
    columns : dict, optional
        The heading, or the number from 1, of the column with each role: ``{"class": "species"}``.
    variable : str, optional
        The variable of a MAT-file.
    truncate : bool
        Cut fractions to whole pixels, as Cartucho's YOLO converter does.
    dataset : str, optional
        Which videos to score, such as "UsaTrain" or "UsaTest02".
    step : int, optional
        Score every so many frames.
    images : path or list of str, optional
        The images to score: a folder of them, a file that lists them, or their names. Annotations
        and detections on other images are left out.
    unannotated : {"empty", "skip"}, optional
        What an image without annotations is: one without objects, or one that is not scored.
    split : str, optional
        The entry of a data.yaml, a VOC image set, a CVAT subset, or a value of a split column.
    attributes : path, optional
        A table with a row for each image, whose columns `evaluate` can choose images by.
    pictures : path, optional
        Image files, for their sizes. They never change which images are scored.
    image_size : (float, float), optional
        The width and height of every image.
    blacklist : path, optional
        ILSVRC's pairs of an image and a class to leave out.

    Returns
    -------
    GroundTruth
        Its `notes` say how the files were read.

    Raises
    ------
    InputError
        If the files are damaged or can be read in several ways, or a keyword has no effect.

    Examples
    --------
    >>> ce.load_ground_truth(DEMO / "annotations", dataset="UsaTest01001")
    <GroundTruth 'annotations': 635 boxes in 600 images>
    """
    options = Options.among(locals())
    source = open_input(path)
    truth = read_truth(source, options)
    refuse_idle_options(options, truth.decisions, source.where)
    return truth


def read_truth(path: Path | Source, options: Options) -> GroundTruth:
    """`load_ground_truth`, without the check that each option had an effect."""
    whole = open_input(path)
    source, split = folder_of_split(whole, options.split)
    others = _images_left_out(whole, source) if split else None
    errors = []
    for format in possible_formats(source, options, of_truth=True):
        try:
            return _read_as(format, source, options, split, others)
        except WrongFormatError as error:
            errors.append(error)
    refuse_other_side(source, options.hints, of_truth=True)
    raise errors[-1]


def _images_left_out(whole: Source, part: Source) -> Images:
    kept = {file.name for file in part.files}
    return Images.named([file.name for file in whole.files if file.name not in kept])


def _read_as(
    format: Format, source: Source, options: Options, split: str, others: Images | None
) -> GroundTruth:
    """`split` is the folder that was chosen, if any, and `others` are the images outside it."""
    assert format.truth is not None
    hints = options.hints
    chosen = None
    if format.videos is not None:
        chosen = select_videos(format.videos(source), options, source.where)
        hints = replace(hints, videos=chosen.videos, step=chosen.step)
    (reading,) = format.truth.read(source, hints)
    if not len(reading.boxes.images):
        raise _no_images(source)
    truth = replace(reading.boxes, name=source.name, format=format.name)
    if others:
        truth = replace(truth, images=replace(truth.images, of_other_splits=others))
    reading = meanings.with_units(replace(reading, boxes=truth, where=source.where), options)
    if reading.confirm and not options.boxes:
        reading.confirm(reading.boxes)
    meaning = meanings.truth_meaning(reading, options)
    is_unmoved = not (options.scale or options.offset)
    truth = replace(reading.boxes, may_be_xywh=meaning.may_be_xywh and is_unmoved)
    truth = meanings.with_meaning(truth, meaning)
    if format.videos is None:
        truth = meanings.refuse_inverted_truth(truth, source.where)
    truth = name_truth_classes(replace(reading, boxes=truth), source, options)
    truth = in_frame_order(replace(reading, boxes=truth))
    truth = describe_images(replace(reading, boxes=truth), source, options)
    if chosen is None:
        truth = with_benchmark(reading, truth, options)
    else:
        truth = with_videos(truth, chosen, options)
    if not len(truth.images):
        raise _no_images(source)
    truth = with_attributes(with_blacklist(truth, options), options)
    truth = meanings.in_final_units(truth, options)

    if split := truth.split or split:
        reason = ASKED if options.split else "the default"
        truth = truth.deciding(Decision(f"the split {split}", reason, "split"))
    truth = truth.deciding(*reading.decisions)
    unread = accounting.unread_files(reading, source, partial(_annotates_an_image, hints=hints))
    amount = f"{counted(len(truth), 'box', 'boxes')} in {counted(len(truth.images), 'image')}"
    facts = [*reading.facts, *unread]
    return accounting.with_summary(truth, source, format.truth.description, amount, facts, True)


def _no_images(source: Source) -> InputError:
    return InputError(
        f"{source.where} has no image to score. Check the path, {option('dataset')} and "
        f"{option('step')}."
    )


def _annotates_an_image(file: File, hints: Hints) -> bool:
    alone = Source(file.where, file.stem, [file], alone=True)
    try:
        for format, reader in readers(of_truth=True, source=alone):
            if format.suffix == file.suffix and reader.recognises(alone, hints):
                return len(reader.read(alone, hints)[0].boxes) > 0
    except InputError:  # something else, such as a file of results
        pass
    return False
