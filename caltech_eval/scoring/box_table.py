"""A row for every box that was loaded, with what happened to it and why. And a row per image."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from caltech_eval.boxes import Array, Bools, Boxes, Detections, Floats, GroundTruth, Ints, Texts
from caltech_eval.boxes.arrays import NOT_FOUND
from caltech_eval.engine.error_kinds import (
    KINDS,
    NOT_FALSE,
    Nearest,
    false_positive_kinds,
    nearest_boxes,
)
from caltech_eval.engine.operating_points import reaches
from caltech_eval.engine.outcomes import IGNORED, MATCHED, Outcomes
from caltech_eval.engine.ranking import stable_order
from caltech_eval.scoring.attributes import image_attributes
from caltech_eval.scoring.rules import Rules

TableColumns = dict[str, Array]
Value = TypeVar("Value")
_GROUND_TRUTH = "ground truth"
_TRUE_POSITIVE, _MISSED, _IGNORED = "true positive", "missed", "ignored"


class LoadedBoxes(NamedTuple):
    """The boxes before the protocol's steps."""

    truth: GroundTruth
    detections: Detections


def named_apart(attributes: Mapping[str, Value], taken: Collection[str]) -> dict[str, Value]:
    """An attribute must not replace a column of ours that has its name."""
    return {f"{name}_attribute" if name in taken else name: one for name, one in attributes.items()}


def _texts(values: object, count: int) -> Texts:
    return np.full(count, values, dtype=object)


def _looked_up(values: Array, rows: Ints, missing: object) -> Array:
    return np.append(values, np.array([missing], dtype=values.dtype))[rows]


def _class_names(boxes: Boxes) -> Texts:
    return np.array(boxes.classes, dtype=object)[boxes.label]


@dataclass(frozen=True, eq=False, repr=False)
class BoxTable:
    """Detections under the threshold are left out, and the boxes that they found are missed."""

    inputs: LoadedBoxes
    rules: Rules
    outcomes: Outcomes
    threshold: float

    @cached_property
    def _scored(self) -> LoadedBoxes:
        """The boxes of `outcomes` again, now with the row that each had in its input."""
        truth, detections = self.inputs
        truth = replace(truth, input_row=np.arange(len(truth)))
        detections = replace(detections, input_row=np.arange(len(detections)))
        return LoadedBoxes(*self.rules.prepare(truth, detections))

    @cached_property
    def _is_kept(self) -> Bools:
        return reaches(self._scored.detections.score, self.threshold)

    @property
    def _is_shown(self) -> Bools:
        """For each detection of the input."""
        given = self.inputs.detections
        is_unlisted = np.isin(given.classes, self.outcomes.detections.unlisted_classes)
        is_shown = reaches(given.score, self.threshold) & ~is_unlisted[given.label]
        # A step may have rounded the scores, and the threshold is one of those.
        is_shown[self._scored.detections.input_row] = self._is_kept
        return is_shown

    @cached_property
    def _kinds(self) -> Ints:
        return false_positive_kinds(self.outcomes, self.rules.strict)

    def by_box(self) -> TableColumns:
        """Image by image: the ground truth, and then the detections, in the order of the files."""
        of_truth, of_detections = nearest_boxes(self.outcomes, self._is_kept)
        truth = self._truth_columns(of_truth)
        detections = self._detection_columns(of_detections)
        is_shown = self._is_shown[detections["index"]]
        columns = {key: np.concatenate([truth[key], detections[key][is_shown]]) for key in truth}
        order = stable_order(columns["image"])
        columns = {key: column[order] for key, column in columns.items()}
        images = self.inputs.truth.images
        image = columns["image"]
        columns["image"] = np.array(images.names, dtype=object)[image]
        attributes = {name: values[image] for name, values in image_attributes(images).items()}
        is_truth = columns["side"] == _GROUND_TRUTH
        for boxes, is_own in zip(self.inputs, (is_truth, ~is_truth), strict=True):
            for name, values in _stated_attributes(boxes).items():
                attributes.setdefault(name, _texts("", len(image)))[is_own] = values[
                    columns["index"][is_own]
                ]
        return columns | named_apart(attributes, columns)

    def by_image(self) -> TableColumns:
        outcomes = self.outcomes
        images = outcomes.truth.images

        def count(boxes: Boxes, chosen: Bools) -> Ints:
            return np.bincount(boxes.image[chosen], minlength=len(images))

        is_found = outcomes.found_with(self._is_kept)
        kinds = np.where(self._is_kept, self._kinds, NOT_FALSE)
        columns = {
            "image": np.array(images.names, dtype=object),
            "counted": count(outcomes.truth, outcomes.counted),
            "ignored": count(outcomes.truth, ~outcomes.counted),
            "true_positives": count(outcomes.truth, is_found),
            "missed": count(outcomes.truth, outcomes.counted & ~is_found),
            "false_positives": count(outcomes.detections, kinds != NOT_FALSE),
        }
        for code, kind in enumerate(KINDS):
            columns[kind.replace(" ", "_")] = count(outcomes.detections, kinds == code)
        return columns | named_apart(image_attributes(images), columns)

    def _truth_columns(self, nearest: Nearest) -> TableColumns:
        outcomes = self.outcomes
        truth, detections = self._scored
        is_found = outcomes.found_with(self._is_kept)
        outcome = _texts(_IGNORED, len(truth))
        outcome[outcomes.counted] = _MISSED
        outcome[is_found] = _TRUE_POSITIVE
        match = np.where(is_found, outcomes.found_by, NOT_FOUND)
        scored = {
            "outcome": outcome,
            "ignored_by": self._truth_reasons,
            "visibility": _visibility(truth),
            **_about_partners(detections, nearest, match),
        }
        no_scores = np.full(len(self.inputs.truth), np.nan)
        return _all_rows(_GROUND_TRUTH, self.inputs.truth, no_scores, truth, scored)

    @cached_property
    def _truth_reasons(self) -> Texts:
        truth = self.outcomes.truth
        reasons = _texts("" if truth.ignored_by is None else truth.ignored_by, len(truth))
        reasons[~self.outcomes.counted & (reasons == "")] = "for their area"
        return reasons

    def _detection_columns(self, nearest: Nearest) -> TableColumns:
        outcomes = self.outcomes
        truth, detections = self._scored
        outcome = np.array([*KINDS, _IGNORED], dtype=object)[self._kinds]  # NOT_FALSE is the last
        outcome[outcomes.detection_outcome == MATCHED] = _TRUE_POSITIVE
        rows, boxes = outcomes.matches()
        match = np.full(len(detections), NOT_FOUND)
        match[rows] = boxes

        reasons = _texts("", len(detections))
        reasons[outcomes.detection_outcome == IGNORED] = "for their area, or outside the selection"
        reasons[~outcomes.is_ranked] = "by max_detections or min_score"
        on_ignored = ~outcomes.counted[boxes]
        reasons[rows[on_ignored]] = (
            "on a box that is ignored " + self._truth_reasons[boxes[on_ignored]]
        )
        scored = {
            "outcome": outcome,
            "ignored_by": reasons,
            "visibility": np.full(len(detections), np.nan),
            **_about_partners(truth, nearest, match),
        }
        given = self.inputs.detections
        return _all_rows("detection", given, given.score, detections, scored)


def _stated_attributes(boxes: Boxes) -> dict[str, Array]:
    """Those that no other column gives."""
    if not isinstance(boxes, GroundTruth):
        return dict(boxes.attributes)
    built_in = {"area": boxes.area, "occlusion": boxes.occluded}
    stated = {name: values for name, values in built_in.items() if values is not None}
    return {**stated, **boxes.attributes}


def _visibility(truth: GroundTruth) -> Floats:
    if truth.visibility is None:
        return np.full(len(truth), np.nan)
    return np.minimum(truth.visibility, 1)  # the kit has infinity for "nothing is hidden"


def _about_partners(other_side: Boxes, nearest: Nearest, match: Ints) -> TableColumns:
    assert other_side.input_row is not None
    return {
        "best_iou": nearest.iou,
        "best_iou_class": _looked_up(_class_names(other_side), nearest.row, ""),
        "match": _looked_up(other_side.input_row, match, NOT_FOUND),
    }


def _all_rows(
    side: str, given: Boxes, score: Floats, scored: Boxes, known: TableColumns
) -> TableColumns:
    """The columns of the scored boxes, with rows for those that a step has removed."""
    assert scored.input_row is not None
    removed_by = _texts("removed", len(given))
    for step, rows in scored.removed:
        removed_by[rows] = f"removed by the step {step}"
    is_removed = np.ones(len(given), dtype=bool)
    is_removed[scored.input_row] = False
    index = np.concatenate([scored.input_row, np.flatnonzero(is_removed)])
    order = stable_order(index)
    index = index[order]
    row = np.where(order < len(scored), order, NOT_FOUND)

    def column(key: str, if_removed: object) -> Array:
        return _looked_up(known[key], row, if_removed)

    own_class = _class_names(given)[index]
    x, y, width, height = given.xywh[index].T
    return {
        "image": given.image[index],
        "side": _texts(side, len(index)),
        "index": index,
        "class": np.where(own_class == "", _looked_up(_class_names(scored), row, ""), own_class),
        "score": score[index],
        "outcome": column("outcome", _IGNORED),
        "ignored_by": np.where(row == NOT_FOUND, removed_by[index], column("ignored_by", "")),
        "best_iou": column("best_iou", np.nan),
        "best_iou_class": column("best_iou_class", ""),
        "match": column("match", NOT_FOUND),
        "x": x,
        "y": y,
        "width": width,
        "height": height,
        "visibility": column("visibility", np.nan),
    }
