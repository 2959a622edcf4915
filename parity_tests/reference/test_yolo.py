"""`ultralytics` and `yolov5` beside what those packages gave. `tox -e conda` runs them again."""

from dataclasses import replace

import numpy as np
import pytest

import caltech_eval as ce
from support import close, expected, scene
from support.yolo_scenes import SEEDS
from support.yolo_scenes import scene as seeded

PROTOCOL_OF = {
    "ultralytics 8.4.190": "ultralytics",
    "ultralytics 8.3.0": "yolov5",
    "yolov5 7.0.14": "yolov5",
}


def scored(seed, protocol):
    evaluator = ce.Evaluator(protocol)
    targets, found = zip(*seeded(seed), strict=True)
    evaluator.update(found, targets)
    return evaluator.compute()


@pytest.mark.parametrize("release", PROTOCOL_OF)
@pytest.mark.parametrize("seed", SEEDS)
def test_seeded_boxes(release, seed):
    result = scored(seed, PROTOCOL_OF[release])
    for key, value in expected("yolo")["answers"][release][seed].items():
        assert result.value(key) == close(value, 1e-6)


BOX = (0, 0, 20, 40)
HALF_FOUND = scene([(0, BOX), (0, (99, 0, 20, 40))], [(0, BOX, 0.9)])


@pytest.mark.parametrize(
    ("integration", "area"), [("to-zero", 0.495), ("to-zero-late", 0.505), ("to-corner", 0.75)]
)
def test_how_the_curve_ends(integration, area):
    assert ce.evaluate(*HALF_FOUND, "yolov5", integration=integration).value() == close(area)


def test_a_crowd_is_left_out_and_the_first_of_equal_boxes_is_taken():
    crowd = scene([(0, BOX), (0, (99, 0, 20, 40))], [(0, (99, 0, 20, 40), 0.9)], crowd=[0, 1])
    assert ce.evaluate(*crowd, "ultralytics").counts[1:5] == (1, 0, 0, 1)
    twins = scene([(0, BOX)] * 2, [(0, BOX, 0.9)])
    assert ce.evaluate(*twins, "ultralytics").outcomes.truth_outcome.tolist() == [1, 0]


def test_verify_tries_them_beside_coco():
    verdict = ce.verify(*HALF_FOUND, "75.00", "coco")
    assert [one.options for one in verdict.explanations] == ["--protocol yolov5"]


def test_a_resample_counts_each_copy():
    result = scored(3, "yolov5")
    evaluator = ce.Evaluator("yolov5")
    images = seeded(3)
    weights = [number % 2 for number in range(len(images))]
    for (targets, found), weight in zip(images, weights, strict=True):
        if weight:
            evaluator.update(found, targets)
    weighted = replace(result, outcomes=result.outcomes.weighted(np.array(weights)))
    assert weighted.value() == close(evaluator.compute().value())
