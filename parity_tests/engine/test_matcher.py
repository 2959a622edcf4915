"""The vectorised matcher against a plain loop, on inputs full of ties."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import caltech_eval as ce
from caltech_eval.engine import iou
from caltech_eval.engine.iou import Geometry
from caltech_eval.engine.match_all import match_all
from caltech_eval.engine.match_input import MatchInput
from caltech_eval.engine.matching import MAX_RUNS, Matching, Role
from caltech_eval.engine.ranking import falling, stable_order
from caltech_eval.scoring.object_steps import share_classes
from support import scene

FIRST_CHOICE = (Role.COUNTED, Role.DIFFICULT)
SECOND_CHOICE = (Role.REGION, Role.BYSTANDER, Role.SPARE)
MATCHED_ONLY_ONCE = (Role.COUNTED, Role.SPARE)
IN_OTHER_AREA_RANGE = {Role.COUNTED: Role.SPARE, Role.SPARE: Role.COUNTED}
TOO_MANY_FOR_ONE_PASS = tuple(np.linspace(0, 1, MAX_RUNS + 2))
PERSON = (50, 50, 41, 100)


class Annotated(NamedTuple):
    image: int
    box: tuple
    label: str


class Found(NamedTuple):
    image: int
    box: tuple
    score: float
    label: str


boxes = st.tuples(st.integers(0, 3), st.integers(0, 1), st.integers(0, 4), st.integers(1, 3))
images = st.integers(0, 1)
labels = st.sampled_from("aab")
scores = st.sampled_from([0.0, -0.0, 0.5, 0.5, 1.0, -1.0, np.inf, np.nan])
roles = st.sampled_from([Role.COUNTED] * 4 + list(Role))


def nan_first_then_falling(score):
    return (0, 0) if np.isnan(score) else (1, -score)


def plain_iou(detection, box, role, pixel):
    def shared_length(axis):
        stop = min(detection[axis] + detection[axis + 2], box[axis] + box[axis + 2])
        return max(stop - max(detection[axis], box[axis]) + pixel, 0)

    def area(xywh):
        return (xywh[2] + pixel) * (xywh[3] + pixel)

    shared = shared_length(0) * shared_length(1)
    if not shared:
        return 0
    if role == Role.REGION:
        return shared / area(detection)
    return shared / (area(detection) + area(box) - shared)


def plain_matches(people, box_roles, found, threshold, matching, pixel, most):
    """{row of a detection: row of its box}"""
    matches = {}
    taken = set()
    seen = Counter()
    for row in sorted(range(len(found)), key=lambda row: nan_first_then_falling(found[row].score)):
        detection = found[row]
        group = (detection.image, detection.label)
        seen[group] += 1
        if seen[group] > most:
            continue
        for choice in (FIRST_CHOICE, SECOND_CHOICE):
            sees_taken_boxes = matching.best_only and choice is FIRST_CHOICE
            candidates = []
            for at, person in enumerate(people):
                is_candidate = (person.image, person.label) == group and box_roles[at] in choice
                if is_candidate and (sees_taken_boxes or at not in taken):
                    overlap = plain_iou(detection.box, person.box, box_roles[at], pixel)
                    candidates.append((overlap, at if matching.later_wins else -at, at))
            best_iou, _, best = max(candidates, default=(-1, 0, 0))
            passes = best_iou > threshold if matching.strict else best_iou >= threshold
            if passes and best not in taken:
                matches[row] = best
                if box_roles[best] in MATCHED_ONLY_ONCE:
                    taken.add(best)
                break
    return matches


@pytest.mark.parametrize("best_only", [False, True])
@pytest.mark.parametrize("pairs_at_once", [3, iou.PAIRS_AT_ONCE])
@given(
    annotated=st.lists(st.tuples(st.builds(Annotated, images, boxes, labels), roles), max_size=12),
    found=st.lists(st.builds(Found, images, boxes, scores, labels), max_size=16),
    strict=st.booleans(),
    later_wins=st.booleans(),
    pixel=st.integers(0, 1),
    thresholds=st.sampled_from([(0.5,), (0.0, 1.0), (0.25, 1 / 3, 0.5), TOO_MANY_FOR_ONE_PASS]),
    most=st.sampled_from([2, 100]),
)
def test_every_run_equals_the_plain_loop(
    best_only, pairs_at_once, annotated, found, strict, later_wins, pixel, thresholds, most
):
    people = [person for person, _ in annotated]
    area_ranges = [[role for _, role in annotated]]
    if not best_only:
        area_ranges.append([IN_OTHER_AREA_RANGE.get(role, role) for role in area_ranges[0]])
    matching = Matching(strict, later_wins, best_only)
    truth, detections = share_classes(*scene(people, found, images=2), only_class=None)
    role_table = np.array(area_ranges, dtype=int)
    boxes = MatchInput(truth, detections, role_table, np.c_[list(thresholds)], Geometry(pixel))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(iou, "PAIRS_AT_ONCE", pairs_at_once)
        patch.setattr(iou, "_SWEEP_ABOVE", 0 if pairs_at_once == 3 else iou._SWEEP_ABOVE)
        outcomes = match_all(boxes, matching, "image", most)

    for area_range, box_roles in enumerate(area_ranges):
        for level, threshold in enumerate(thresholds):
            matches = dict(zip(*outcomes.matches(area_range, level), strict=True))
            wanted = plain_matches(people, box_roles, found, threshold, matching, pixel, most)
            assert matches == wanted


@given(st.lists(st.tuples(st.sampled_from([0, 2**32, 2**33]), st.floats() | scores), max_size=30))
def test_sorting_is_stable_with_nan_first(rows):
    group = np.array([group for group, _ in rows], dtype=int)
    score = np.array([score for _, score in rows])
    wanted = sorted(range(len(rows)), key=lambda at: (group[at], nan_first_then_falling(score[at])))
    assert stable_order(group, *falling(score)).tolist() == wanted


def test_a_pile_of_identical_boxes_is_matched_one_to_one():
    result = ce.evaluate(*scene([(0, PERSON)] * 200, [(0, PERSON, 1)] * 500))
    assert result.outcomes.found_by.tolist() == list(range(200))[::-1]
    assert result.counts.false_positives == 300


def test_a_pile_past_the_limit_is_refused():
    truth, detections = scene([(0, PERSON)] * 5000, [(0, PERSON, 1)] * 50_000)
    with pytest.raises(ce.InputError, match=r"past the limit.*image0"):
        ce.evaluate(truth, detections)


def test_boxes_cannot_be_changed():
    truth, _ = scene([(0, PERSON)], [])
    with pytest.raises(ValueError, match="read-only"):
        truth.box[0, 0] = 1


@pytest.mark.parametrize("least_iou", [1e-37, 0.1, 0.5, 0.9])
@pytest.mark.parametrize("geometry", [Geometry(), Geometry(pixel=1), Geometry(dtype=np.float32)])
def test_the_sweep_through_a_crowd_finds_every_pair(least_iou, geometry, monkeypatch):
    random = np.random.default_rng(0)
    box = np.c_[random.integers(-50, 900, (300, 2)), random.integers(-2, 200, (300, 2))]
    moved = np.r_[box, box + random.integers(-9, 9, box.shape), box * [1, 1, 2, 1], [[1e9] * 4]]
    truth, found = scene([(0, one) for one in box], [(0, one, 1) for one in moved])
    sides = iou.Grouped(found, found.image), iou.Grouped(truth, truth.image)

    def pairs():
        listed = iou.overlapping_pairs(*sides, least_iou, geometry, np.arange(300) % 3 == 0)
        return sorted(zip(*(column.tolist() for column in listed), strict=True))

    swept = pairs()
    monkeypatch.setattr(iou, "_SWEEP_ABOVE", np.inf)
    assert swept == pairs() != []


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 2**32 - 1, 2**35 - 1])] * 4), min_size=1))
def test_keys_that_do_not_fit_into_one_integer(rows):
    keys = np.array(rows).T
    assert stable_order(*keys).tolist() == np.lexsort(keys[::-1]).tolist()
