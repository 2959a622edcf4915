"""The evaluator gives what the files give, however images are batched, shared out or repeated."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import caltech_eval as ce
from support import FIXTURES, RESULTS, TRUTH, case_score, close, expected, load

KEYS = {"crowd": "iscrowd", "visible_box": "visible_boxes"} | {
    k: k for k in ("area", "difficult", "occluded", "ignore")
}


def per_image(truth, detections, by_name=False):
    for index, (number, name) in enumerate(
        zip(truth.images.ids.tolist(), truth.images.names, strict=True)
    ):
        people, found = truth.take(truth.image == index), detections.take(detections.image == index)
        fields = {KEYS[key]: column for key, column in people.columns().items() if key in KEYS}
        yield (
            {"boxes": found.xywh, "scores": found.score}
            | ({"labels": found.label_names} if found.classes != ("",) else {}),
            {
                "image_id": name if by_name else number,
                "image_size": (640, 480),
                "boxes": people.xywh,
                "labels": people.label_names,
            }
            | fields,
        )


TIES = load(FIXTURES / "coco/ties/gt.json", FIXTURES / "coco/ties/dt.json")
IMAGES = list(per_image(*TIES))


def filled(protocol, images):
    evaluator = ce.Evaluator(protocol, boxes="xywh", classes=TIES[0].classes)
    for detections, truth in images:
        evaluator.update(detections, truth)
    return evaluator


@pytest.mark.parametrize(
    "protocol",
    ["coco", "generic", "matlab", "voc2012", "tf-weighted-pascal", "openimages-v2", "ilsvrc"],
)
@settings(max_examples=8)
@given(
    order=st.permutations(range(len(IMAGES))), shards=st.integers(1, 4), repeats=st.integers(0, 5)
)
def test_merged_shards_equal_one_pass(protocol, order, shards, repeats):
    images = [IMAGES[index] for index in order + order[:repeats]]
    first, *others = (
        pickle.loads(pickle.dumps(filled(protocol, images[shard::shards])))
        for shard in range(shards)
    )
    merged, from_files = (
        first.merge(*others).compute(),
        ce.evaluate(*TIES, protocol, **{"ties": "image"} if protocol == "voc2012" else {}),
    )
    np.testing.assert_equal(
        (merged.metrics, merged.per_class, merged.counts),
        (from_files.metrics, from_files.per_class, from_files.counts),
    )


@pytest.mark.parametrize(
    "protocol",
    [
        "caltech",
        "caltech-csp",
        "caltech-toolbox",
        "citypersons",
        "kaist",
        "kaist-python",
        "crowdhuman",
    ],
)
def test_pedestrian_protocols(protocol):
    inputs, evaluator = load(TRUTH, RESULTS), ce.Evaluator(protocol, boxes="xywh")
    evaluator.update(*zip(*per_image(*inputs, by_name=True), strict=True))
    result, from_files = evaluator.compute(), ce.evaluate(*inputs, protocol)
    assert (result.metrics, result.signature) == (from_files.metrics, from_files.signature)
    assert protocol != "caltech" or result.value() == case_score()


def test_ecp():
    evaluator, boxes = (
        ce.Evaluator("ecp"),
        [[10, 10, 50, 110], [100, 10, 140, 110], [200, 10, 240, 110]],
    )
    truth = {
        "boxes": boxes,
        "labels": ["pedestrian"] * 3,
        "occluded_percent": [0, 0, 40],
        "truncated_percent": [0] * 3,
    }
    evaluator.update({"image_id": 1, "boxes": boxes[:1], "scores": [1]}, truth)
    assert (evaluator.compute().value(), evaluator.compute("occluded").value()) == (close(0.5), 1)


def test_detections_alone_in_one_flat_batch():
    truth, found = TIES
    evaluator = ce.Evaluator(truth=truth, boxes="xywh")
    labels = np.array([truth.class_ids[truth.classes.index(name)] for name in found.label_names])
    evaluator.update(
        {
            "image_id": truth.images.ids[found.image],
            "boxes": found.xywh,
            "scores": found.score,
            "labels": labels,
        }
    )
    assert evaluator.compute().value() == close(expected("coco")["cases"]["ties"]["stats"]["AP"])
    evaluator.reset()
    assert evaluator.compute().value() == 0
    assert "40 images had no update" in evaluator.compute().notes[-1]


class DeviceTensor:
    """Like a tensor on an accelerator, it becomes an array only after detach and cpu."""

    def __init__(self, values, steps=()):
        self.values, self.steps, self.dtype = values, steps, "float32"

    def detach(self):
        return DeviceTensor(self.values, (*self.steps, "detach"))

    def cpu(self):
        return DeviceTensor(self.values, (*self.steps, "cpu"))

    def __array__(self, dtype=None, copy=None):
        assert self.steps == ("detach", "cpu")
        return self.values


def test_tensors_are_fetched_and_copied():
    box, evaluator = np.float32([[0, 0, 10, 10]]), ce.Evaluator("voc2012")
    evaluator.update(
        {"boxes": DeviceTensor(box), "scores": DeviceTensor(np.float32([1]))},
        {"image_id": DeviceTensor(np.array([7])), "boxes": box.copy()},
    )
    box += 50
    assert evaluator.compute().value() == 1


def test_a_repeat_that_differs_is_settled_the_same_way_in_any_order():
    runs = [
        ({"image_id": 1, "boxes": [[x, 0, 10, 10]], "scores": [1]}, {"boxes": [[0, 0, 10, 10]]})
        for x in (3.3, 3.4)
    ]
    assert [filled("tf-pascal", order).compute().value() for order in (runs, runs[::-1])] == [1, 1]


def test_one_id_for_two_images_is_refused():
    with pytest.raises(ce.InputError, match="different ground truth"):
        filled("coco", [IMAGES[0], (IMAGES[1][0], IMAGES[1][1] | {"image_id": 1})])


def test_an_image_in_several_updates_is_refused():
    evaluator = ce.Evaluator(truth=TIES[0])
    evaluator.update({"image_id": 1, "boxes": [[0, 0, 9, 9]], "scores": [1]})
    with pytest.raises(ce.InputError, match="in one update"):
        evaluator.update({"image_id": 1, "boxes": [[20, 0, 29, 9]], "scores": [1]})


def test_it_pickles_compactly():
    evaluator, row = (
        ce.Evaluator("coco"),
        {"boxes": np.ones((5, 4), "f4"), "labels": np.ones(5, "i2")},
    )
    evaluator.update(
        [row | {"image_id": n, "scores": np.ones(5, "f4")} for n in range(1000)], [row] * 1000
    )
    assert len(pickle.dumps(evaluator)) < 1.15 * 5000 * (22 + 18)


BOX = {"image_id": 1, "boxes": [[0, 0, 9, 9]]}


@pytest.mark.parametrize(
    ("detections", "truth", "message"),
    [
        (BOX | {"scores": [1]}, None, "ground truth"),
        (BOX, BOX, "'scores' is missing"),
        (BOX | {"scores": [1, 2]}, BOX, "1 boxes but 2 scores"),
        (BOX | {"scores": [1]}, BOX | {"is_crowd": [1]}, "'is_crowd' is unknown"),
        (BOX | {"scores": [1]}, BOX | {"is_crowed": [1]}, "If it means 'iscrowd'"),
        (BOX | {"scores": [1]}, BOX | {"category": [1]}, "If it means 'labels'"),
        (BOX | {"scores": [1], "score": [1]}, BOX, "'score' is unknown"),
        (BOX | {"scores": [1]}, BOX | {"boxes": [[np.nan, 0, 9, 9]]}, "not finite"),
        (BOX | {"scores": [1]}, BOX | {"boxes": [[50, 50, 9, 9]] * 4}, 'boxes="xywh"'),
    ],
)
def test_bad_batches(detections, truth, message):
    def score():
        evaluator = ce.Evaluator("coco")
        evaluator.update(detections, truth)
        evaluator.compute()

    with pytest.raises(ce.InputError, match=message):
        score()
