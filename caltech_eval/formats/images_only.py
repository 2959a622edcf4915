"""Images without annotations: a folder of image files, or a list of names.

This format is never guessed. It lets detections be converted without a ground truth.
"""

import numpy as np

from caltech_eval.boxes import Decision, GroundTruth
from caltech_eval.files.pictures import PICTURES
from caltech_eval.files.source import Source
from caltech_eval.formats.common.folders import annotated_images
from caltech_eval.formats.common.format import Format, Hints, Reader, Reading
from caltech_eval.formats.common.image_lists import read_image_list
from caltech_eval.formats.common.records import named_classes


def _read(source: Source, hints: Hints) -> list[Reading[GroundTruth]]:
    pictures = sorted(source.having(*PICTURES), key=lambda file: file.name)
    decisions: tuple[Decision, ...] = ()
    if pictures:
        files = pictures
        images = annotated_images(pictures, hints)
    else:
        files = [source.only(".txt", ".csv")]
        images, decisions = read_image_list(files[0], count_known=lambda names: 0)
    no_rows = np.zeros(0, dtype=np.int64)
    truth = GroundTruth(images=images, image=no_rows, box=np.zeros((0, 4)), **named_classes([]))
    return [Reading(boxes=truth, files=files, pictures=pictures, decisions=decisions)]


IMAGES = Format(
    "images",
    truth=Reader("image files, or a list of their names", lambda source, hints: False, _read),
)
