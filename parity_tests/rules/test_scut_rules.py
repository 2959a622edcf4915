"""SCUT's constants, each probed at its limit. The values are those of dbEval_scut.m."""

from math import inf

import pytest

import caltech_eval as ce
from support import scene

STEP = 2**-10
# subset: height range, and the values of the flag occl that count
SUBSETS = {
    "Reasonable": (50, inf, [0, 1]),
    "All": (20, inf, [0, 1]),
    "Reasonable-walk-person": (50, inf, [0, 1]),
    "Scale=near": (80, inf, [0]),
    "Scale=medium": (30, 80, [0]),
    "Scale=far": (20, 30, [0]),
    "Occ=none": (50, inf, [0]),
    "Occ=partial": (50, inf, [1]),
}


def scored(box, subset=None, label="walk_person", occluded=0, found=()):
    inputs = scene([(0, box, label)], [(0, one, 1) for one in found], occluded=[occluded])
    return ce.evaluate(*inputs, "scut", subset)


def around(*limits):
    return [limit + change for limit in limits if limit < inf for change in (-STEP, 0, STEP)]


@pytest.mark.parametrize("subset", SUBSETS)
def test_heights_and_occlusion(subset):
    low, high, flags = SUBSETS[subset]
    for height in around(low, high):
        for flag in (0, 1):
            counted = scored((50, 50, 9, height), subset, occluded=flag).counts.counted
            assert counted == (low <= height < high and flag in flags)
    heights = around(low / 1.25, high * 1.25)
    kept = scored((50, 50, 9, 60), subset, found=[(9, 9, 9, h) for h in heights]).detections
    assert kept.xywh[:, 3].tolist() == [h for h in heights if low / 1.25 <= h < high * 1.25]


def test_the_border():
    for beyond in (0, STEP):
        boxes = [(10 - beyond, 50, 30, 60), (50, 10 - beyond, 30, 60)]
        boxes += [(670 + beyond, 50, 30, 60), (50, 510 + beyond, 30, 60)]
        assert [scored(box).counts.counted for box in boxes] == [not beyond] * 4


def test_counted_people_and_detections_are_reshaped():
    box = (50, 50, 30, 100)
    result = scored(box, found=[box])
    assert result.truth.xywh.tolist() == result.detections.xywh.tolist() == [[42, 50, 46, 100]]
    assert scored(box, label="squat_person").truth.xywh.tolist() == [list(box)]


def test_the_other_kind_of_person_is_ignored():
    box = (50, 50, 30, 100)
    for subset, counts in {
        "Reasonable-walk-person": (0, 1),
        "Reasonable-ride-person": (1, 0),
    }.items():
        assert scored(box, subset, "ride_person").counts[1:3] == counts


def test_a_detections_least_height_is_a_product():
    """As in the kit, where 28 times the reciprocal of 1.25 is a last bit above 22.4."""
    inputs = scene([], [(0, (9, 9, 9, 28 / 1.25), 1)])
    assert not len(ce.evaluate(*inputs, "scut", height=(28, inf)).detections)
