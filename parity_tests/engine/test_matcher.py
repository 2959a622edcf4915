"""The vectorised matcher against a plain loop, on inputs full of ties."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import caltech_eval as ce
from caltech_eval.boxes.classes import join_classes
from caltech_eval.engine import overlap
from caltech_eval.engine.matching import Kind, Matching
from caltech_eval.engine.outcomes import Scene, score_scene
from caltech_eval.engine.overlap import Geometry
from caltech_eval.engine.ranking import falling, stable_order
from support import scene

boxes = st.tuples(st.integers(0, 3), st.integers(0, 1), st.integers(0, 4), st.integers(1, 3))
images, labels = st.integers(0, 1), st.sampled_from("aab")
scores = st.sampled_from([0.0, -0.0, 0.5, 0.5, 1.0, -1.0, np.inf, np.nan])


def plain_overlap(detection, box, kind, pixel):
    across, down = (
        min(detection[i] + detection[i + 2], box[i] + box[i + 2]) - max(detection[i], box[i]) + pixel for i in (0, 1)
    )
    if across <= 0 or down <= 0:
        return 0
    own, other = ((b[2] + pixel) * (b[3] + pixel) for b in (detection, box))
    return across * down / (own if kind == Kind.REGION else own + other - across * down)


def plain_matches(people, kinds, found, threshold, matching, pixel, most):
    taken, matches, seen = set(), {}, []
    for row in sorted(range(len(found)), key=lambda row: (not np.isnan(found[row][2]), -np.nan_to_num(found[row][2]))):
        image, detection, _, label = found[row]
        seen.append((image, label))
        if seen.count((image, label)) > most:
            continue
        for tier in ((Kind.COUNTED, Kind.DIFFICULT), (Kind.REGION, Kind.BYSTANDER, Kind.SPARE)):
            may_be_taken = matching.best_only and Kind.COUNTED in tier
            choices = [
                (plain_overlap(detection, box, kinds[at], pixel), at if matching.later_wins else -at, at)
                for at, (other_image, box, other_label) in enumerate(people)
                if (other_image, other_label) == (image, label)
                and kinds[at] in tier
                and (may_be_taken or at not in taken)
            ]
            best, _, at = max(choices, default=(-1, 0, 0))
            if (best > threshold if matching.strict else best >= threshold) and at not in taken:
                matches[row] = at
                taken |= {at} if kinds[at] in (Kind.COUNTED, Kind.SPARE) else set()
                break
    return matches


@pytest.mark.parametrize("best_only", [False, True])
@pytest.mark.parametrize("chunk", [3, 1 << 16])
@given(
    people=st.lists(st.tuples(images, boxes, labels, st.sampled_from([Kind.COUNTED] * 4 + list(Kind))), max_size=12),
    found=st.lists(st.tuples(images, boxes, scores, labels), max_size=16),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
    thresholds=st.sampled_from([(0.5,), (0.0, 1.0), (0.25, 1 / 3, 0.5)]),
    most=st.sampled_from([2, 100]),
)
def test_every_lane_equals_the_plain_loop(best_only, chunk, people, found, flags, thresholds, most):
    kinds, people = [row[3] for row in people], [row[:3] for row in people]
    swapped = [{Kind.COUNTED: Kind.SPARE, Kind.SPARE: Kind.COUNTED}.get(kind, kind) for kind in kinds]
    views = [kinds] if best_only else [kinds, swapped]
    matching, pixel = Matching(flags[0], flags[1], best_only), int(flags[2])
    truth, detections = join_classes(*scene(people, found, images=2))
    played = Scene(truth, detections, np.array(views, dtype=int), np.array(thresholds)[:, None], Geometry(pixel))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overlap, "_CHUNK", chunk)
        outcomes = score_scene(played, matching, "image", most)
    for view, view_kinds in enumerate(views):
        for level, threshold in enumerate(thresholds):
            lane = outcomes.claims.lanes >> (view * len(thresholds) + level) & 1 == 1
            matches = dict(zip(outcomes.ranking[outcomes.claims.rank[lane]], outcomes.claims.box[lane], strict=True))
            assert matches == plain_matches(people, view_kinds, found, threshold, matching, pixel, most)


@given(st.lists(st.tuples(st.integers(0, 2**33), st.floats(allow_nan=False) | scores), max_size=30))
def test_sorting_is_stable_with_nan_first(rows):
    group, score = np.array([row[0] // 2**32 * 2**32 for row in rows], dtype=int), np.array([row[1] for row in rows])
    wanted = sorted(range(len(rows)), key=lambda i: (group[i], (0, 0) if np.isnan(score[i]) else (1, -score[i])))
    assert stable_order(group, *falling(score)).tolist() == wanted


def test_a_pile_of_identical_boxes_is_matched_one_to_one():
    truth, detections = scene([(0, (50, 50, 41, 100))] * 200, [(0, (50, 50, 41, 100), 1)] * 500)
    result = ce.evaluate(truth, detections)
    assert result.outcomes.found_by.tolist() == list(range(200))[::-1]
    assert result.counts.false_positives == 300


def test_a_pile_past_the_limit_is_refused():
    truth, detections = scene([(0, (50, 50, 41, 100))] * 5000, [(0, (50, 50, 41, 100), 1)] * 50_000)
    with pytest.raises(ce.InputError, match=r"past the limit.*image0"):
        ce.evaluate(truth, detections)


def test_boxes_cannot_be_changed():
    truth, _ = scene([(0, (50, 50, 41, 100))], [])
    with pytest.raises(ValueError, match="read-only"):
        truth.box[0, 0] = 1
