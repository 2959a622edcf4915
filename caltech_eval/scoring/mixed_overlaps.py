"""A fault of the early CityPersons script, which NightOwls and ALFNet copied.

It computes an image's overlaps once, with a row for each detection by falling score. After the
height filter, it takes a detection's row to be its position in the file less that of the best
detection that is left. So a detection can get the overlaps of another, which is to get its box.
"""

from dataclasses import replace

import numpy as np

from caltech_eval.boxes import Detections
from caltech_eval.engine.ranking import falling, place_in_run, stable_order
from caltech_eval.errors import InputError
from caltech_eval.scoring.people_steps import Shortest, fits_height, is_person
from caltech_eval.scoring.rules import Range


def find_borrowed_boxes(
    detections: Detections,
    *,
    mixed_overlaps: bool,
    only_class: str | None,
    height: Range,
    expansion: float | None,
    shortest_detection: Shortest,
) -> Detections:
    """This comes first, while each detection still has its position in the file."""
    if not mixed_overlaps:
        return detections
    people = np.flatnonzero(is_person(detections, only_class))
    ranked = people[stable_order(detections.image[people], *falling(detections.score[people]))]
    kept = ranked
    if expansion is not None:
        kept = ranked[fits_height(detections, height, expansion, shortest_detection)[ranked]]
    image = detections.image[kept]
    best = kept[np.arange(len(kept)) - place_in_run(image)]
    row = kept - best

    first_row = np.searchsorted(detections.image[ranked], image, "left")
    row_count = np.searchsorted(detections.image[ranked], image, "right") - first_row
    is_outside = (row >= row_count) | (row < -row_count)
    if is_outside.any():
        raise InputError(
            "The reference program fails on these detections, because those of the image "
            f"{detections.images.names[image[is_outside][0]]!r} are not together in the file."
        )
    borrowed = detections.xywh.copy()
    borrowed[kept] = detections.xywh[ranked[first_row + row % row_count]]  # -1 is the last row
    return replace(detections, borrowed_box=borrowed)


def use_borrowed_boxes(detections: Detections) -> Detections:
    """This comes last, because the height filter sees each detection's own box."""
    if detections.borrowed_box is None:
        return detections
    return detections.with_xywh(detections.borrowed_box)
