"""The rules that the generated cases of these two leave open, as their scripts state them."""

from dataclasses import replace

import numpy as np
import pytest

import caltech_eval as ce
from support import scene

PERSON = (0, 0, 40, 100)
ELSEWHERE = (300, 0, 40, 100)


def test_an_occluded_pedestrian_of_nightowls_is_half_visible():
    inputs = scene([(0, PERSON)], [], occluded=[1])
    result = ce.evaluate(*inputs, "nightowls", visibility=(0.5, 0.5))
    assert (result.counts.counted, result.truth.classes) == (1, ("pedestrian",))


@pytest.mark.parametrize(
    ("images", "scores"),
    [
        ([0, 1, 0], [0.9, 0.5, 0.1]),  # the row after the last
        ([0, 1, 1, 0], [0.1, 0.5, 0.5, 0.9]),  # the row before the first, counted from the end
    ],
)
def test_the_early_script_fails_just_outside_an_images_rows(images, scores):
    found = [(image, PERSON, score) for image, score in zip(images, scores, strict=True)]
    with pytest.raises(ce.InputError, match="not together"):
        ce.evaluate(*scene([(0, PERSON)], found, images=2), "nightowls", bug_for_bug=True)


def test_the_early_script_counts_a_negative_row_from_the_end():
    found = [(0, ELSEWHERE, 0.1), (1, ELSEWHERE, 0.5), (0, PERSON, 0.9)]
    result = ce.evaluate(*scene([(0, PERSON)], found, images=2), "nightowls", bug_for_bug=True)
    assert result.detections.xywh[0].tolist() == list(PERSON)


def widerperson(people, found, listed):
    truth, detections = scene([(0, box) for box in people], [(0, *one) for one in found])
    truth = replace(truth, subset_lists=("hard",), list_membership=np.array(listed))
    return ce.evaluate(truth, detections, "widerperson")


def test_widerperson_gives_no_second_choice():
    result = widerperson([PERSON, (4, 0, 40, 100)], [(PERSON, 0.9), (PERSON, 0.8)], [1, 1])
    assert (result.counts.true_positives, result.counts.false_positives) == (1, 1)


def test_widerperson_takes_the_first_of_two_equal_boxes():
    assert widerperson([PERSON, PERSON], [(PERSON, 0.9)], [1, 0]).counts.true_positives == 1


@pytest.mark.parametrize(("false_score", "precision"), [(0.9995, 0.5), (0.9985, 1)])
def test_widerpersons_first_threshold_is_0_999(false_score, precision):
    found = [(PERSON, 1), (ELSEWHERE, false_score), (ELSEWHERE, 0)]
    assert widerperson([PERSON], found, [1]).average_precision == precision


def test_widerperson_with_equal_scores():
    assert widerperson([PERSON], [(PERSON, 0.5), (ELSEWHERE, 0.5)], [1]).average_precision == 0.5
