"""The annotated boxes, with every column that some benchmark has."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from caltech_eval.boxes.arrays import Bools, Floats, Ints, Texts
from caltech_eval.boxes.classes import PeopleLabels
from caltech_eval.boxes.columns import Boxes
from caltech_eval.errors import InputError

FLAGS = ("ignore", "difficult", "crowd")  # the ways in which files say "do not count this box"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class GroundTruth(Boxes):
    """The annotated boxes of a data set, as `load_ground_truth` gives them. All is read-only.

    Attributes
    ----------
    images : Images
        The scored images, with their `names`, `ids` and `sizes`.
    classes, class_ids : tuple
        A distinct name for each class, and its number in the file or None.
    image, label : ndarray of int, shape (n,)
        For each box, its place in `images` and in `classes`.
    xywh, xyxy : ndarray of float, shape (n, 4)
        The boxes as x, y, width and height, or as corners.
    ignore, difficult, crowd, visible_box, visibility, ... : ndarray or None
        Further columns. A column is None if the file does not have it.
    protocol : str
        The protocol that `evaluate` uses unless it is given one.
    notes, decisions : tuple
        How the file was read, as a sentence and as records.

    Examples
    --------
    >>> truth = ce.load_ground_truth(DEMO / "annotations")
    >>> truth.images.names[0], truth.classes, truth.protocol
    ('set06_V000_I00029', ('person',), 'caltech')
    """

    ignore: Bools | None = None
    difficult: Bools | None = None
    crowd: Bools | None = None
    annotation_id: Floats | None = None  # NaN for a box that has none
    area: Floats | None = None  # of the object's mask, which is not that of its box
    height: Floats | None = None  # where the file states it apart from the box
    angle: Floats | None = None  # in degrees
    visible_box: Floats | None = None  # x, y, w, h; four zeros if nothing is hidden
    visibility: Floats | None = None  # the visible fraction
    occluded: Floats | None = None  # a flag or a level
    occluded_percent: Floats | None = None
    truncated_percent: Floats | None = None
    head_box: Floats | None = None  # x, y, w, h
    head_ignore: Bools | None = None
    corners_with_vehicle: Floats | None = None  # around a rider and what they ride
    sitting_or_behind_glass: Bools | None = None
    depiction: Bools | None = None  # a person on a poster, or the like
    list_membership: Ints | None = None  # a bit for each of `subset_lists` that has the box
    ignored_by: Texts | None = None  # set in scoring: the rule that ignores the box, or ""
    has_other_label: Bools | None = None  # set in scoring: it is no person, but a group or the like
    is_outside: Bools | None = None  # set in scoring: only the selection keeps it from counting
    uncredited: Bools | None = None  # set in scoring: a match with it is a false positive

    protocol: str = ""
    why_no_protocol: str = ""  # its benchmark's own is not offered, so the user must name one
    may_be_xywh: bool = False  # it was read as corners only because every row allows that
    dataset: str = ""  # the benchmark's data set, as the user spelt it
    split: str = ""  # the one that was read, of a data set that has several
    # Unless the user has named the split: the others, with the images' names that they have too.
    other_splits: Mapping[str, frozenset[str]] = field(default_factory=dict)
    people_labels: PeopleLabels | None = None  # None unless it is a pedestrian data set
    other_videos: frozenset[int] = frozenset()  # annotated, but outside the data set
    filtered_for: str = ""  # the subset that the file has been reduced to already
    needs_reshaping: bool = False  # although it is filtered
    subset_lists: tuple[str, ...] = ()  # the subsets that the files give as lists of boxes
    keypoint_numbers: int | None = None  # in each row, if it is a pose data set
    blacklist: frozenset[tuple[str, str]] = frozenset()  # pairs of an image and a class

    _KEPT_FOR_REUSE: ClassVar[int] = 8  # the subsets of a wide table

    def flag(self, *names: str) -> Bools:
        """Where any of these columns is set. A column that the file lacked is false."""
        flagged = np.zeros(len(self), dtype=bool)
        for name in names:
            column = getattr(self, name)
            if column is not None:
                flagged |= column > 0
        return flagged

    def for_images_of(self, detections: Boxes) -> "GroundTruth":
        """The detections may have further images, which the user has called empty."""
        own = self.images.names
        images = detections.images
        if images.names == own:
            return self
        if images.unannotated == "empty" and images.names[: len(own)] == own:
            return replace(self, images=images)
        raise InputError(
            "These detections were loaded for another ground truth. Load them again with this one."
        )

    def in_list(self, subset: str) -> Bools | None:
        """The boxes that the files list for a subset, if they have such a list."""
        names = [name.casefold() for name in self.subset_lists]
        if self.list_membership is None or subset.casefold() not in names:
            return None
        return self.list_membership & (1 << names.index(subset.casefold())) > 0

    @property
    def flagged(self) -> Bools:
        return self.flag(*FLAGS)
