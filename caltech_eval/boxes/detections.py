"""A detector's boxes and scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from caltech_eval.boxes.arrays import Bools, Floats, Texts
from caltech_eval.boxes.columns import Boxes
from caltech_eval.errors import InputError
from caltech_eval.messages import listed, option


class Origin(NamedTuple):
    """What was loaded, so that it can be loaded again with other options."""

    path: str
    options: Mapping[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Detections(Boxes):
    """One detector's boxes, as `load_detections` gives them. All is read-only.

    Attributes
    ----------
    images : Images
        The images of the ground truth.
    classes, class_ids : tuple
        The detector's classes, named as in the ground truth, and their numbers or None.
    image, label : ndarray of int, shape (n,)
        For each box, its place in `images` and in `classes`.
    xywh, xyxy : ndarray of float, shape (n, 4)
        The boxes as x, y, width and height, or as corners.
    score : ndarray of float, shape (n,)
        Higher means more confident.
    notes, decisions : tuple
        How the file was read, as a sentence and as records.

    Examples
    --------
    >>> found = ce.load_detections(DEMO / "res/Two-stage", truth)
    >>> found.name, found.xywh.shape
    ('Two-stage', (1928, 4))
    """

    score: Floats
    from_frame_file: Bools | None = None  # the row is from a file for one frame, not for a video
    borrowed_box: Floats | None = None  # set in scoring: the box that a faulty script matches

    reshaped: bool = False  # to a fixed aspect ratio, by the program that wrote the file
    pixels_from_zero: bool = False  # the format says that the first pixel is 0
    filtered_for: str = ""  # the subset whose height filter the file has been through
    only_part: str = ""  # the file covers only this part of the data set, such as "night"
    unjoined_classes: str = ""  # why its classes cannot be told among the ground truth's
    unlisted_classes: tuple[str, ...] = ()  # set in scoring: not in the ground truth's list
    origin: Origin | None = None
    runs_by: tuple[str, ...] = ()  # the attributes that may tell models, runs or epochs apart
    without_file: frozenset[str] = frozenset()  # frames, where the format needs a file for each

    @property
    def run_columns(self) -> dict[str, Texts]:
        return {name: self.attributes[name] for name in self.runs_by}

    def refuse_mixed_runs(self) -> None:
        for name, column in self.run_columns.items():
            values = list(dict.fromkeys(column.tolist()))
            if len(values) > 1:
                raise InputError(
                    f"{self.name} has the column {name!r} with several values ({listed(values)}), "
                    f"so it may hold several runs. Score one, as with "
                    f"{option('where', f'{name}={values[0]}')}. If the column does not matter, "
                    f"give {option('columns', {'unused': name})}."
                )
