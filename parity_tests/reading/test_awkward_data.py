"""In any format, a data set scores as it does from arrays, or the run stops. Never otherwise."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import caltech_eval as ce
from support.awkward import CLASS_NAMES, HEIGHT, IMAGE_NAMES, SIDES, WIDTH, make_awkward, scores_of
from support.systems import ON_WINDOWS
from support.writers import DETECTION_FORMS, TRUTH_FORMS, belong_together

STOPPED = "stopped"
MOST_REFUSED = 0.05
# Each kind of class name, image name and box, at least once.
DATA_SETS = [
    ("plain", "plain", "mixed"),
    ("one", "one", "mixed"),
    ("digits", "numbers", "mixed"),
    ("digits from 1", "plain", "tiny"),
    ("repeated", "two folders", "mixed"),
    ("two words", "spaces", "mixed"),
    ("both cases", "plain", "mixed"),
    ("plain", "two folders", "large"),
    ("one", "numbers", "tiny"),
]
SIZELESS_FORMS = ("text", "csv")


def can_hold(data, truth_form):
    """Whether the files would say which data set they are of."""
    if truth_form == "text xywh" and all(row.w >= row.x and row.h >= row.y for row in data.truth):
        return False  # they would be a valid data set of corners, which is the format's default
    has_repeated_names = len(set(data.classes)) < len(data.classes)
    return TRUTH_FORMS[truth_form].has_class_numbers or not has_repeated_names


def outcomes(data, truth_forms=TRUTH_FORMS, detection_forms=DETECTION_FORMS):
    """{(form of the ground truth, form of the detections): the scores, or STOPPED}"""
    found = {}
    has_repeated_names = len(set(data.classes)) < len(data.classes)
    if ON_WINDOWS and len(set(map(str.lower, data.classes))) < len(set(data.classes)):
        # VOC has a file for each class, and no two files there differ only in case.
        detection_forms = [name for name in detection_forms if name != "voc"]
    with TemporaryDirectory() as scratch:
        paths = {
            name: DETECTION_FORMS[name].write(data, Path(scratch, "found", name))
            for name in detection_forms
            if DETECTION_FORMS[name].has_class_numbers or not has_repeated_names
        }
        for truth_form in (form for form in truth_forms if can_hold(data, form)):
            path = TRUTH_FORMS[truth_form].write(data, Path(scratch, "truth", truth_form, "set"))
            size = (WIDTH, HEIGHT) if truth_form.startswith(SIZELESS_FORMS) else None
            truth = unless_stopped(ce.load_ground_truth, path, image_size=size)
            for form in (form for form in paths if belong_together(truth_form, form)):
                scores = STOPPED if truth is STOPPED else unless_stopped(score, truth, paths[form])
                found[truth_form, form] = scores
    return found


def score(truth, path):
    return scores_of(ce.evaluate(truth, ce.load_detections(path, truth), "generic"))


def unless_stopped(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except ce.InputError:
        return STOPPED


def wrong_numbers(data, found):
    right = data.scores_from_arrays()
    return {forms: scores for forms, scores in found.items() if scores not in (right, STOPPED)}


@pytest.mark.parametrize(("classes", "images", "sides"), DATA_SETS)
def test_every_pair_of_forms(classes, images, sides):
    data = make_awkward(0, classes, images, sides)
    found = outcomes(data)
    assert wrong_numbers(data, found) == {}
    assert outcomes(data.shuffled(1)) == found

    refused = Counter(truth_form for (truth_form, _), one in found.items() if one is STOPPED)
    print(f"{refused.total()} of {len(found)} refused: {dict(refused)}")
    if classes == "both cases":  # a ground truth without a class list must stop there
        assert refused.keys().isdisjoint(["coco", "data.yaml", "yolo", "yolo polygons"])
    else:
        if classes == "two words":  # "speed limit 30 1 2 3 4" may have a column too many
            del refused["text xywh"]
        assert refused.total() <= MOST_REFUSED * len(found)


def test_thousands_of_rows():
    data = make_awkward(0, "two words", "many", "mixed", objects_per_image=15)
    assert len(data.truth) > 2000
    found = outcomes(data, ["coco", "yolo", "text xyxy"])
    assert set(found.values()) == {data.scores_from_arrays()}


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    classes=st.sampled_from(list(CLASS_NAMES)),
    images=st.sampled_from([name for name in IMAGE_NAMES if name != "many"]),
    sides=st.sampled_from(list(SIDES)),
    skill=st.sampled_from([1, 0.8, 0.6]),
    truth_form=st.sampled_from(list(TRUTH_FORMS)),
)
def test_any_mixture(seed, classes, images, sides, skill, truth_form):
    data = make_awkward(seed, classes, images, sides, skill, objects_per_image=5)
    assert wrong_numbers(data, outcomes(data, [truth_form])) == {}
