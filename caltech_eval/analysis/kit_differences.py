"""In which frames, and how, an ev file of the kit differs from our result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from caltech_eval.boxes import Bools, Floats, Ints
from caltech_eval.engine.outcomes import IGNORED, MATCHED, UNMATCHED
from caltech_eval.engine.ranking import falling, stable_order
from caltech_eval.formats.caltech.evaluations import KitRows
from caltech_eval.scoring.result import Result

DifferenceKind = Literal[
    "another box",
    "another filter",
    "another match",
    "a stale cache",
    "other images",
    "another score",
]
TOLERANCE = 1e-9  # kit 3.0.0 reshapes boxes by another formula, which moves their last bits
_X, _Y, _WIDTH, _HEIGHT, _SCORE = range(5)
_OUTCOME = -1
_SORTED_DECIMALS = 3  # of x, which orders equal scores
_TRUTH_OUTCOMES = {MATCHED: "found", UNMATCHED: "missed", IGNORED: "ignored"}
_DETECTION_OUTCOMES = {
    MATCHED: "a true positive",
    UNMATCHED: "a false positive",
    IGNORED: "ignored",
}


@dataclass(frozen=True)
class KitDifference:
    kind: DifferenceKind
    frame: str  # empty if it concerns the whole file
    description: str


class EvaluatedBoxes(NamedTuple):
    """Both sides' boxes, with their outcomes in the last column, as bbGt's evalRes gives them."""

    truth: KitRows
    detections: KitRows

    @classmethod
    def of(cls, result: Result) -> "EvaluatedBoxes":
        truth, found, outcomes = result.truth, result.detections, result.outcomes
        return cls(
            KitRows(truth.image, np.c_[truth.xywh, outcomes.truth_outcome]),
            KitRows(found.image, np.c_[found.xywh, found.score, outcomes.detection_outcome]),
        )

    def without_ignored(self) -> "EvaluatedBoxes":
        return EvaluatedBoxes(*(_take(side, side.rows[:, _OUTCOME] != IGNORED) for side in self))


def _take(side: KitRows, chosen: Bools | Ints) -> KitRows:
    return KitRows(side.image[chosen], side.rows[chosen])


@dataclass(frozen=True)
class FrameComparison:
    ours: EvaluatedBoxes
    kit: EvaluatedBoxes
    frame_names: tuple[str, ...]
    loaded_scores: Floats  # of all our detections, before any filter
    has_ignored: bool  # otherwise a box that only one side has is ignored by the other

    @cached_property
    def _suspects(self) -> Ints:
        """The frames that may differ. All the others are equal."""
        sides = zip(self.ours, self.kit, strict=True)
        return np.union1d(*(_unequal_frames(*pair, len(self.frame_names)) for pair in sides))

    @property
    def suspect_count(self) -> int:
        return len(self._suspects)

    def differences(self) -> Iterator[KitDifference]:
        """One for each frame that differs: the earliest in the order of the kit's steps."""
        for image in self._suspects.tolist():
            for kind, description in self._in_frame(image):
                yield KitDifference(kind, self.frame_names[image], description)
                break

    def _in_frame(self, image: int) -> Iterator[tuple[DifferenceKind, str]]:
        our_truth, our_detections = (side.rows[side.image == image] for side in self.ours)
        kit_truth, kit_detections = (side.rows[side.image == image] for side in self.kit)
        truth = list(_paired(our_truth, kit_truth, _is_same_person))
        detections = list(_paired(our_detections, kit_detections, _has_same_score))

        for ours, kit in truth:
            if ours is None or kit is None:
                kind: DifferenceKind = "another box" if self.has_ignored else "another filter"
                yield kind, _only_one_has("the ground-truth box", ours, kit)
            elif (ours[_OUTCOME] == IGNORED) != (kit[_OUTCOME] == IGNORED):
                yield "another filter", _other_outcome("the person", ours, kit, _TRUTH_OUTCOMES)
            elif not _is_close(ours[:_SCORE], kit[:_SCORE]):
                yield "another box", _other_place("a ground-truth box", ours, kit)
        for ours, kit in detections:
            if ours is None or kit is None:
                yield self._why_only_one_has(ours), _only_one_has("the detection", ours, kit)
            elif not _is_close(ours[:_SCORE], kit[:_SCORE]):
                what = f"the detection of score {ours[_SCORE]:g}"
                yield "another box", _other_place(what, ours, kit)

        for what, pairs, words in (
            ("the detection", detections, _DETECTION_OUTCOMES),
            ("the person", truth, _TRUTH_OUTCOMES),
        ):
            for ours, kit in pairs:
                if ours is not None and kit is not None and ours[_OUTCOME] != kit[_OUTCOME]:
                    yield "another match", _other_outcome(what, ours, kit, words)

    def _why_only_one_has(self, ours: Floats | None) -> DifferenceKind:
        """The only filter on detections is by height. Any other lack is of another run."""
        if self._has_foreign_scores:
            return "a stale cache"
        if not self.has_ignored:
            return "another match"
        if ours is None:
            return "another filter"
        heights = self.kit.detections.rows[:, _HEIGHT]
        is_past_heights = len(heights) and not heights.min() <= ours[_HEIGHT] <= heights.max()
        return "another filter" if is_past_heights else "a stale cache"

    @cached_property
    def _has_foreign_scores(self) -> bool:
        return not np.isin(self.kit.detections.rows[:, _SCORE], self.loaded_scores).all()


def _unequal_frames(ours: KitRows, kit: KitRows, image_count: int) -> Ints:
    our_count, kit_count = (np.bincount(side.image, minlength=image_count) for side in (ours, kit))
    has_other_count = our_count != kit_count
    ours, kit = (_sorted(_take(side, ~has_other_count[side.image])) for side in (ours, kit))
    is_unequal = ~_is_close(ours.rows, kit.rows)
    return np.union1d(np.flatnonzero(has_other_count), ours.image[is_unequal])


def _sorted(side: KitRows) -> KitRows:
    """Detections by their scores, as the kit has them. The few other boxes by all their numbers."""
    if side.rows.shape[1] > _SCORE + 1:
        keys = (*falling(side.rows[:, _SCORE]), *falling(side.rows[:, _X].round(_SORTED_DECIMALS)))
        return _take(side, stable_order(side.image, *keys))
    return _take(side, np.lexsort([*side.rows.T, side.image]))


def _is_close(rows: Floats, other: Floats) -> Bools:
    return np.asarray(np.isclose(rows, other, 0, TOLERANCE, equal_nan=True).all(axis=-1))


def _is_same_person(rows: Floats, row: Floats) -> Bools:
    """Reshaped, rounded or moved a little, the box still holds its former middle."""
    middles = rows[:, :_WIDTH] + rows[:, _WIDTH:_SCORE] / 2
    is_inside = (row[:_WIDTH] <= middles) & (middles <= row[:_WIDTH] + row[_WIDTH:_SCORE])
    return is_inside[:, _X] & is_inside[:, _Y]


def _has_same_score(rows: Floats, row: Floats) -> Bools:
    return np.isclose(rows[:, _SCORE], row[_SCORE], TOLERANCE, 0)


def _paired(
    ours: Floats, kit: Floats, may_be_same: Callable[[Floats, Floats], Bools]
) -> Iterator[tuple[Floats | None, Floats | None]]:
    """The rows that are not equal, each with the nearest that may be the same box."""
    is_free = np.ones(len(kit), dtype=bool)
    unequal = []
    for row in ours:
        equal = np.flatnonzero(is_free & _is_close(kit, row))
        is_free[equal[:1]] = False
        if not len(equal):
            unequal.append(row)
    for row in unequal:
        candidates = np.flatnonzero(is_free & may_be_same(kit, row))
        if not len(candidates):
            yield row, None
            continue
        nearest = candidates[np.abs(kit[candidates] - row).sum(axis=1).argmin()]
        is_free[nearest] = False
        yield row, kit[nearest]
    for row in kit[is_free]:
        yield None, row


def _box(row: Floats) -> str:
    return "[{:.7g} {:.7g} {:.7g} {:.7g}]".format(*row[:_SCORE])


def _only_one_has(what: str, ours: Floats | None, kit: Floats | None) -> str:
    if ours is not None:
        return f"the kit's file lacks {what} {_box(ours)}"
    assert kit is not None
    return f"only the kit's file has {what} {_box(kit)}"


def _other_place(what: str, ours: Floats, kit: Floats) -> str:
    return f"{what} is {_box(ours)} here, and {_box(kit)} in the kit's file"


def _other_outcome(what: str, ours: Floats, kit: Floats, words: dict[int, str]) -> str:
    own, other = (words.get(row[_OUTCOME], f"marked {row[_OUTCOME]:g}") for row in (ours, kit))
    return f"{what} {_box(ours)} is {own} here, and {other} in the kit's file"
