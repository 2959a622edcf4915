"""The boxes that an `Evaluator` has been given so far, by image."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from caltech_eval.boxes import ClassList, Convention
from caltech_eval.boxes.classes import NO_CLASS
from caltech_eval.boxes.conventions import first_non_finite
from caltech_eval.errors import InputError
from caltech_eval.formats.memory import batches
from caltech_eval.formats.memory.batches import ImageId, Record

_NO_BOXES: Record = {"box": np.zeros((0, 4))}
_FLAG_COLUMNS = ("crowd", "difficult", "ignore")
_RERUN_TOLERANCE = 0.02  # of a box's coordinates, between two runs of a model on one image
_MOST_INVERTED = 0.25  # of the boxes, if they are corners
_FEWEST_TO_JUDGE = 4


@dataclass
class Gathered:
    records: dict[ImageId, Record] = field(default_factory=dict)

    def check_truth(self, new: dict[ImageId, Record]) -> None:
        for image in new.keys() & self.records.keys():
            if _content(new[image]) != _content(self.records[image]):
                raise InputError(
                    f"Image {image!r} was given twice, with different ground truth. "
                    "Give each image its own id."
                )

    def check_detections(self, new: dict[ImageId, Record]) -> None:
        for image in new.keys() & self.records.keys():
            if not _may_be_reruns(new[image], self.records[image]):
                raise InputError(
                    f"Image {image!r} was given twice, with other detections. "
                    "Give all of an image's boxes in one update."
                )

    def add(self, new: dict[ImageId, Record]) -> None:
        # Two runs on one image can differ in their last bits. To keep the lesser makes the
        # order of updates irrelevant.
        repeated = new.keys() & self.records.keys()
        kept = {image: min(new[image], self.records[image], key=_content) for image in repeated}
        self.records |= new | kept

    def columns(self, ids: list[ImageId], convention: Convention) -> dict[str, Any]:
        """The arguments of GroundTruth or Detections, for these images in this order."""
        counts, columns = batches.joined([self.records.get(image, _NO_BOXES) for image in ids])
        given_box = columns.pop("box", _NO_BOXES["box"])
        box = given_box.astype(np.float64, copy=False)
        image = np.arange(len(ids)).repeat(counts)
        row = first_non_finite(box)
        if row is not None:
            raise InputError(f"Image {ids[image[row]]}: the box {box[row].tolist()} is not finite.")
        if convention == "xyxy" and len(box) >= _FEWEST_TO_JUDGE:
            is_inverted = (box[:, 2] < box[:, 0]) | (box[:, 3] < box[:, 1])
            if is_inverted.mean() > _MOST_INVERTED:
                raise InputError(
                    "Many boxes are not corners (x1, y1, x2, y2). "
                    'For x, y, width and height, give Evaluator(boxes="xywh").'
                )
        label, class_list = np.zeros_like(image), ClassList.named([NO_CLASS])
        if "label" in columns:
            label, class_list = batches.encode_labels(columns.pop("label"))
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
        return list(self.records), *batches.joined(list(self.records.values()))

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        ids, counts, columns = state
        stops = np.cumsum(counts)
        self.records = {
            image: {name: column[start:stop] for name, column in columns.items()}
            for image, start, stop in zip(
                ids, (stops - counts).tolist(), stops.tolist(), strict=True
            )
        }


def _may_be_reruns(first: Record, second: Record) -> bool:
    """Whether the best box of each is in the other."""
    if not len(first["box"]) or not len(second["box"]):
        return len(first["box"]) == len(second["box"])
    for own, other in ((first, second), (second, first)):
        best = own["box"][own["score"].argmax()]
        tolerance = _RERUN_TOLERANCE * np.abs(best).max()
        if (
            not np.isclose(other["box"], best, rtol=_RERUN_TOLERANCE, atol=tolerance)
            .all(axis=1)
            .any()
        ):
            return False
    return True


def _content(record: Record) -> list[Any]:
    """For comparing. A record with more boxes is the lesser."""
    count = len(record["box"])
    columns = [record[name].tolist() for name in sorted(record)] if count else []
    return [-count, *columns]
