"""Who counts in each subset, probed at and just past every limit that its reference program has."""

from dataclasses import replace
from math import inf

import numpy as np
import pytest

import caltech_eval as ce
from support import RESULTS, TRUTH, load, scene

STEP = 2**-10
# subset: height range, visibility range
CALTECH = {
    "Reasonable": (50, inf, 0.65, inf),
    "All": (20, inf, 0.2, inf),
    "Scale=large": (100, inf, inf, inf),
    "Scale=near": (80, inf, inf, inf),
    "Scale=medium": (30, 80, inf, inf),
    "Scale=far": (20, 30, inf, inf),
    "Occ=none": (50, inf, inf, inf),
    "Occ=partial": (50, inf, 0.65, 1),
    "Occ=heavy": (50, inf, 0.2, 0.65),
    "R+HO": (50, inf, 0.2, inf),
}
CITYPERSONS = {
    "Reasonable": (50, inf, 0.65, inf),
    "Reasonable_small": (50, 75, 0.65, inf),
    "Reasonable_occ=heavy": (50, inf, 0.2, 0.65),
    "All": (20, inf, 0.2, inf),
    "bare": (50, inf, 0.9, inf),
    "partial": (50, inf, 0.65, 0.9),
    "heavy": (50, inf, 0, 0.65),
    "middle": (75, 100, 0.65, inf),
    "large": (100, inf, 0.65, inf),
    "Reasonable+heavy": (50, inf, 0.2, inf),
}
# subset: height range, occlusion levels
KAIST = {
    "Reasonable-all": (55, inf, [0, 1]),
    "Scale=near": (115, inf, [0]),
    "Scale=medium": (45, 115, [0]),
    "Scale=far": (1, 45, [0]),
    "Occ=none": (1, inf, [0]),
    "Occ=partial": (1, inf, [1]),
    "Occ=heavy": (1, inf, [2]),
    "Reasonable_small": (50, 75, [0, 1]),
    "Reasonable_occ=heavy": (50, inf, [2]),
    "All": (20, inf, [0, 1, 2]),
    "All(h>=1)-all": (1, inf, [0, 1, 2]),
}
# subset: height range, occlusion range and truncation limit with their upper ends excluded
ECP = {
    "reasonable": (40, inf, 0, 40, 40),
    "small": (30, 60, 0, 40, 40),
    "occluded": (40, inf, 40, 80, 80),
    "all": (20, inf, 0, 80, 80),
}


def around(*limits, step=STEP):
    return [
        limit + change
        for limit in limits
        if limit < inf
        for change in (-step, 0, step)
        if limit + change >= 0
    ]


def counts(protocol, subset, height, width=20, **fields):
    inputs = scene(
        [(0, (100, 100, width, height))], [], **{name: [value] for name, value in fields.items()}
    )
    return ce.evaluate(*inputs, protocol, subset).counts.counted == 1


def kept(protocol, subset, heights):
    return (
        ce.evaluate(*scene([], [(0, (9, 0, 9, h), 1) for h in heights]), protocol, subset)
        .detections.xywh[:, 3]
        .tolist()
    )


@pytest.mark.parametrize("subset", CALTECH)
def test_caltech(subset):
    low, high, least, most = CALTECH[subset]
    for height in around(low, high):
        visible = (0, 0, 20, 0.99 * min(most, 1) * height) if least < inf else (0, 0, 0, 0)
        assert counts("caltech", subset, height, visible_box=visible) == (low <= height < high)
    for fraction in [*around(least, most), 0.99] if high == inf else []:
        assert counts("caltech", subset, 128, 16, visible_box=(0, 0, 16, 128 * fraction)) == (
            least <= fraction <= most
        )
    heights = around(low / 1.25, high * 1.25)
    assert kept("caltech", subset, heights) == [h for h in heights if low / 1.25 <= h < high * 1.25]


@pytest.mark.parametrize(("protocol", "most"), [("caltech-csp", inf), ("caltech-toolbox", 1)])
def test_the_text_loaders_reasonable(protocol, most):
    for visible in (64, 65, 100, 101):
        assert counts(protocol, None, 100, visible_box=(0, 0, 20, visible), occluded=1) == (
            0.65 <= visible / 100 <= most
        )


def test_csps_small():
    assert [counts("caltech-csp", "Small", height) for height in (49, 50, 75, 76)] == [
        False,
        True,
        True,
        False,
    ]


def test_caltech_aspect_ratios():
    for width in (30.9, 31.1, 50.9, 51.1):
        typical = 31 < width < 51
        assert (
            counts("caltech", "Ar=typical", 100, width),
            counts("caltech", "Ar=atypical", 100, width),
        ) == (
            typical,
            not typical,
        )
    truth, nothing = scene([(0, (100, 100, 64, 128))], [])
    assert [
        ce.evaluate(truth, nothing, aspect=sign * (0.5 - 0.41)).counts.counted for sign in (1, -1)
    ] == [0, 0]


@pytest.mark.parametrize("subset", CITYPERSONS)
def test_citypersons(subset):
    low, high, least, most = CITYPERSONS[subset]
    for height in around(low, high):
        assert counts("citypersons", subset, height, visibility=least) == (low <= height <= high)
    for fraction in around(least, most):
        assert counts("citypersons", subset, low, visibility=fraction) == (
            least <= fraction <= most
        )
    heights = around(low / 1.25, high * 1.25)
    assert kept("citypersons", subset, heights) == [
        h for h in heights if low / 1.25 <= h < high * 1.25
    ]


@pytest.mark.parametrize("protocol", ["kaist", "kaist-python"])
@pytest.mark.parametrize("subset", KAIST)
def test_kaist(subset, protocol):
    low, high, levels = KAIST[subset]
    for height in around(low, high, step=1):
        assert counts(protocol, subset, height, occluded=levels[0]) == (low <= height <= high)
    assert [level for level in range(3) if counts(protocol, subset, low, occluded=level)] == levels
    assert kept(protocol, subset, [0.5, 400]) == [0.5, 400]


@pytest.mark.parametrize("subset", ECP)
def test_ecp(subset):
    low, high, least, most, truncated = ECP[subset]

    def counted(height=low, occluded=least, truncated=0):
        return counts("ecp", subset, height, occluded_percent=occluded, truncated_percent=truncated)

    assert all(counted(height=height) == (low <= height <= high) for height in around(low, high))
    assert all(
        counted(occluded=percent) == (least <= percent < most) for percent in around(least, most)
    )
    assert all(counted(truncated=percent) == (percent < truncated) for percent in around(truncated))
    heights = around(low / 1.25, high * 1.25)
    assert kept("ecp", subset, heights) == [h for h in heights if low / 1.25 < h < high * 1.25]


def test_without_limits_everyone_counts():
    truth, nothing = scene([(0, (0, 0, 1, 0.25))], [], visibility=[0])
    assert ce.evaluate(truth, nothing, "crowdhuman").counts.counted == 1
    assert (
        ce.evaluate(
            truth, nothing, "citypersons", height=(0.25, 0.25), visibility=np.zeros(2)
        ).counts.counted
        == 1
    )


def test_subsets_that_filter_on_nothing_need_no_field():
    truth, nothing = scene([(0, (100, 100, 40, 100))], [])
    bare = replace(truth, visible_box=None)
    assert ce.evaluate(bare, nothing, visibility=(0, inf)).counts.counted == 1
    assert ce.evaluate(bare, nothing, "kaist", occlusion=(0, 1, 2)).counts.counted == 1


def test_csp_offers_no_subset_in_which_it_can_count_nobody():
    assert not {"Occ=none", "Scale=near", "Ar=all"} & ce.PROTOCOLS["caltech-csp"].subsets.keys()


def test_work_that_subsets_share_changes_no_score():
    truth, detections = load(TRUTH, RESULTS)
    subsets = list(ce.PROTOCOLS["caltech"].subsets)
    # Going back again meets both the subsets that are still kept and those that are not.
    for subset in [*subsets, *reversed(subsets)]:
        shared = ce.evaluate(truth, detections, subset=subset)
        alone = ce.evaluate(replace(truth), replace(detections), subset=subset)
        assert (shared.signature, shared.counts) == (alone.signature, alone.counts)
        np.testing.assert_equal(shared.metrics, alone.metrics)
