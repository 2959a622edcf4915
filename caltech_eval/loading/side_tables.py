"""Tables that a user gives beside the annotations: the images' attributes, and a blacklist."""

from dataclasses import replace
from functools import partial

import numpy as np

from caltech_eval.boxes import GroundTruth
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.boxes.decisions import asked
from caltech_eval.errors import InputError, parsing
from caltech_eval.files.source import open_file
from caltech_eval.formats.common.image_lists import read_attributes
from caltech_eval.loading.image_names import NameIndex, count_known
from caltech_eval.loading.options import Options
from caltech_eval.loading.truth_images import unknown_names
from caltech_eval.messages import counted, listed
from caltech_eval.scoring.attributes import OF_OBJECTS
from caltech_eval.tables.cells import heading_key


def with_attributes(truth: GroundTruth, options: Options) -> GroundTruth:
    """From the user's table, which has a row for each image."""
    if not options.attributes:
        return truth
    file = open_file(options.attributes)
    index = NameIndex.of(truth.images)
    table = read_attributes(file, partial(count_known, index=index))
    place = index.places(table.names)
    unknown_names(truth, table.names, place, file.where)  # it refuses names that do not fit
    rows = np.flatnonzero(place != NOT_FOUND)
    uses = np.bincount(place[rows], minlength=len(truth.images))
    if uses.max() > 1:
        raise InputError(
            f"{file.where} has several rows for {truth.images.names[uses.argmax()]!r}."
        )
    attributes = dict(truth.images.attributes)
    columns = {_image_attribute_name(name): values for name, values in table.columns.items()}
    for name, values in columns.items():
        attributes[name] = np.full(len(truth.images), "", dtype=object)
        attributes[name][place[rows]] = values[rows]
    value = f"{listed(columns)} from {file.where}"
    if not uses.all():
        value += f", which lacks {counted(int((uses == 0).sum()), 'image')}"
    truth = replace(truth, images=replace(truth.images, attributes=attributes))
    return truth.deciding(asked(value, "attributes"), *table.decisions)


def _image_attribute_name(heading: str) -> str:
    """The picture's height must not be taken for the person's."""
    return f"image_{heading}" if heading_key(heading) in OF_OBJECTS else heading


def with_blacklist(truth: GroundTruth, options: Options) -> GroundTruth:
    """ILSVRC's pairs of an image's index and a WordNet id."""
    if not options.blacklist:
        return truth
    file = open_file(options.blacklist)
    image_of_id = dict(zip(map(str, truth.images.ids.tolist()), truth.images.names, strict=True))
    classes = {name: name for name in truth.classes}
    classes |= dict(zip(truth.class_list.codes, truth.classes, strict=False))
    with parsing(
        file.where, "a blacklist of image indices and class codes that the ground truth has"
    ):
        pairs = [line.replace(",", " ").replace(";", " ").split() for line in file.lines()]
        blacklist = frozenset(
            (image_of_id[image], classes[code])
            for image, code in filter(None, pairs)
            if image in image_of_id
        )
    value = counted(len(blacklist), "blacklisted pair")
    return replace(truth, blacklist=blacklist).deciding(asked(value, "blacklist"))
