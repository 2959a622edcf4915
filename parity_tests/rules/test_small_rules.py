"""Rules that move a score only in rare cases, or only in its last bit."""

from math import inf

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.benchmarks import kaist
from caltech_eval.boxes.images import video_name
from caltech_eval.scoring.metrics import COCO_EPSILON
from support import scene

WIDE = (100, 100, 60, 100)


@pytest.mark.parametrize("protocol", ["caltech-csp", "caltech-toolbox"])
def test_the_text_loader_reshapes_counted_boxes_and_no_others(protocol):
    inputs = scene([(0, WIDE), (0, WIDE)], [], ignore=[False, True])
    assert ce.evaluate(*inputs, protocol).truth.xywh[:, 2].tolist() == [41, 60]


@pytest.mark.parametrize("protocol", ["caltech", "caltech-csp", "caltech-toolbox"])
def test_the_kit_multiplies_by_the_inverse_of_the_expansion(protocol):
    quotient = 23 / 1.25
    product = 23 * (1 / 1.25)
    assert quotient < product
    inputs = scene([], [(0, (9, 0, 9, height), 1) for height in (quotient, product)])
    result = ce.evaluate(*inputs, protocol, height=(23, inf), expansion=1.25)
    assert result.detections.xywh[:, 3].tolist() == [product]


def test_expand_150():
    inputs = scene([], [(0, (9, 0, 9, height), 1) for height in (33.3, 33.4)])
    assert ce.evaluate(*inputs, "caltech", "Expand=150").detections.xywh[:, 3].tolist() == [33.4]


def test_the_defaults_of_rules_that_a_user_turns_on():
    inputs = scene([(0, WIDE)], [(0, WIDE, 1)])
    result = ce.evaluate(*inputs, "crowdhuman", height=(50, 100), reshape_detections=True)
    assert result.counts.counted == 1
    assert result.detections.xywh[0, 2] == 41


def test_kaists_videos_are_those_of_its_annotation_file():
    day = [(6, 0), (6, 1), (6, 2), (6, 3), (6, 4), (7, 0), (7, 1), (7, 2), (8, 0), (8, 1), (8, 2)]
    night = [(9, 0), (10, 0), (10, 1), (11, 0), (11, 1)]
    for videos, listed in ((kaist.DAY_VIDEOS, day), (kaist.NIGHT_VIDEOS, night)):
        assert list(map(video_name, videos)) == [f"set{s:02}/V{v:03}" for s, v in listed]


def test_ar100_takes_100_detections_even_without_the_cap():
    for false_positives, recall in ((99, 1), (100, 0)):
        found = [(0, (400, 0, 9, 9), 2)] * false_positives + [(0, WIDE, 1)]
        result = ce.evaluate(*scene([(0, WIDE)], found), "coco", max_detections=None)
        assert result.value("AR100") == recall


def test_cocos_average_precision_is_over_all_thresholds():
    result = ce.evaluate(*scene([(0, WIDE)], [(0, (100, 100, 60, 72), 1)]), "coco")
    assert result.value("average_precision") == pytest.approx(0.5)


def test_pycocotools_epsilon():
    """accumulate divides by tp + fp + np.spacing(1)."""
    assert np.spacing(1) == COCO_EPSILON
