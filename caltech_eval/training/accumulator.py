"""The boxes that an `Evaluator` has been given so far, by image."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from caltech_eval.boxes import Array, ClassList, Convention
from caltech_eval.boxes.classes import NO_CLASS, loose_name
from caltech_eval.errors import InputError
from caltech_eval.formats.memory import image_rows
from caltech_eval.formats.memory.image_rows import BoxColumns, ImageId, ImageRows
from caltech_eval.formats.memory.target_attributes import Values

_NO_ROWS = ImageRows({"box": np.zeros((0, 4))}, 0, 0)
_FLAG_COLUMNS = ("crowd", "difficult", "ignore")

# Two runs of a model on one image differ a little, above all in half precision.
_RERUN_TOLERANCE = 0.02  # of a box's size, and of a score
_RERUN_ROUNDING = 0.008  # of a coordinate
_RERUN_STRAYS = 0.1  # in two processes, so many of the boxes may fall on either side of a cut-off


@dataclass
class BoxesByImage:
    """The ground truth, or the detections."""

    rows: dict[ImageId, ImageRows] = field(default_factory=dict)

    def add(self, new: Mapping[ImageId, ImageRows]) -> None:
        # To keep the lesser of two copies makes the order of updates irrelevant.
        repeated = new.keys() & self.rows.keys()
        kept = {image: min(new[image], self.rows[image], key=_content) for image in repeated}
        self.rows |= new
        self.rows |= kept

    def differing(self, new: Mapping[ImageId, ImageRows]) -> list[ImageId]:
        repeated = new.keys() & self.rows.keys()
        return [image for image in repeated if _content(new[image]) != _content(self.rows[image])]

    @property
    def has_boxes(self) -> bool:
        return any(rows.stop > rows.start for rows in self.rows.values())

    @property
    def has_names(self) -> bool:
        """Whether the labels are names, or come with names."""
        columns = next((rows.columns for rows in self.rows.values() if rows.stop > rows.start), {})
        return "name" in columns or ("label" in columns and columns["label"].dtype.kind in "OUT")

    def columns(self, ids: list[ImageId], convention: Convention, by_name: bool) -> dict[str, Any]:
        """The arguments of GroundTruth or Detections, for these images in this order.

        `by_name` is for labels that have both a number and a name.
        """
        counts, columns = image_rows.joined([self.rows.get(image, _NO_ROWS) for image in ids])
        given_box = columns.pop("box", _NO_ROWS.record["box"])
        box = given_box.astype(np.float64, copy=False)
        image = np.arange(len(ids)).repeat(counts)
        names = columns.pop("name", None)
        if names is not None and (by_name or "label" not in columns):
            columns["label"] = names
        label, class_list = np.zeros_like(image), ClassList.named([NO_CLASS])
        if "label" in columns:
            label, class_list = image_rows.encode_labels(columns.pop("label"))
        others = {
            name: column > 0 if name in _FLAG_COLUMNS else column.astype(np.float64, copy=False)
            for name, column in columns.items()
        }
        return others | {
            "image": image,
            "label": label,
            "class_list": class_list,
            "box": box,
            "convention": convention,
            "single": given_box.dtype != np.float64,
        }

    def __getstate__(self) -> tuple[Any, ...]:
        """A few long arrays pickle much smaller than several for each image."""
        return list(self.rows), *image_rows.joined(list(self.rows.values()))

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.rows = image_rows.by_image(*state)


@dataclass
class Accumulator:
    """All that processes need to send each other."""

    detections: BoxesByImage = field(default_factory=BoxesByImage)
    truth: BoxesByImage = field(default_factory=BoxesByImage)
    sizes: dict[ImageId, list[float]] = field(default_factory=dict)
    attributes: dict[ImageId, Values] = field(default_factory=dict)  # the targets' further keys
    name_of_label: dict[int, str] = field(default_factory=dict)  # where labels came with names
    without_ids: int = 0  # so many images came without one, and are numbered as they came
    reruns: set[ImageId] = field(default_factory=set)  # they came twice, nearly alike

    @property
    def ids(self) -> set[ImageId]:
        return self.detections.rows.keys() | self.truth.rows.keys()

    def name_labels(self, pairs: Iterable[tuple[int, str]]) -> None:
        name_of_label = dict(self.name_of_label)
        for label, name in pairs:
            earlier = name_of_label.setdefault(label, name)
            if loose_name(earlier) != loose_name(name):
                raise InputError(
                    f"The label {label} is called both {earlier!r} and {name!r}. Number the "
                    "classes alike on both sides, or give their names as the labels."
                )
        self.name_of_label = name_of_label

    def merge(self, other: "Accumulator", from_other_process: bool = True) -> None:
        """Nothing is added if anything is refused."""
        has_images = all(one.detections.rows or one.truth.rows for one in (self, other))
        if has_images and bool(self.without_ids) != bool(other.without_ids):
            raise InputError('Some images have an "image_id" and some have none. Give it for all.')

        def numbered(of_image: dict[ImageId, Any]) -> dict[ImageId, Any]:
            if not other.without_ids:
                return of_image
            return {int(image) + self.without_ids: value for image, value in of_image.items()}

        found = numbered(other.detections.rows)
        annotated = numbered(other.truth.rows)
        for image in self.truth.differing(annotated):
            raise InputError(
                f"Image {image!r} was given twice, with different ground truth. "
                "Give each image its own id."
            )
        reruns = self.detections.differing(found)
        strays = _RERUN_STRAYS if from_other_process else 0
        for image in reruns:
            if not _are_reruns(found[image].record, self.detections.rows[image].record, strays):
                raise InputError(
                    f"Image {image!r} was given twice, with other detections. "
                    "Give all of an image's boxes in one update, and reset after each epoch."
                )
        if other.name_of_label:
            self.name_labels(other.name_of_label.items())
        self.detections.add(found)
        self.truth.add(annotated)
        self.sizes |= numbered(other.sizes)
        self.attributes |= numbered(other.attributes)
        self.reruns |= other.reruns.union(reruns)
        self.without_ids += other.without_ids


def _are_reruns(first: BoxColumns, second: BoxColumns, strays: float) -> bool:
    """Whether the boxes of each, but for that share of them, are in the other too."""
    counts = len(first["box"]), len(second["box"])
    allowed = int(strays * max(counts))
    if abs(counts[0] - counts[1]) > allowed or first.keys() != second.keys():
        return False
    for own, other in ((first, second), (second, first)):
        if sum(not _has_twin(own, row, other) for row in range(len(own["box"]))) > allowed:
            return False
    return True


def _has_twin(own: BoxColumns, row: int, other: BoxColumns) -> bool:
    box = own["box"][row].astype(np.float64)
    # In any convention, the box's size is one of these.
    size = np.minimum(np.abs(box[2:]), np.abs(box[2:] - box[:2])).max()
    is_alike = np.isclose(other["box"], box, _RERUN_ROUNDING, _RERUN_TOLERANCE * size).all(axis=1)
    is_alike &= np.isclose(other["score"], own["score"][row], _RERUN_TOLERANCE, _RERUN_ROUNDING)
    if "label" in own:
        is_alike &= other["label"] == own["label"][row]
    return bool(is_alike.any())


def _comparable(column: Array) -> list[Any]:
    """NaN is unequal to itself, and a model that has diverged gives it twice."""
    return (np.nan_to_num(column) if column.dtype.kind == "f" else column).tolist()


def _content(rows: ImageRows) -> list[Any]:
    """For comparing. The one with more boxes is the lesser."""
    record = rows.record
    count = len(record["box"])
    columns = [_comparable(record[name]) for name in sorted(record)] if count else []
    return [-count, *columns]
