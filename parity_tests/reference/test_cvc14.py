"""CVC-14 beside DeformCAT's and DOD-SA's scripts. All the detections are made up."""

import shutil
from pathlib import Path

import pytest

import caltech_eval as ce
from support import FIXTURES, assert_matches, close, expected, load, scene, write
from support.agreement import (
    assert_agrees,
)

TINY = FIXTURES / "cvc14"
ANSWERS = expected("cvc14")["answers"]


def inputs(answer, folder):
    return load(*(folder / Path(answer[key]).name for key in ("truth", "detections")))


def check_default(truth, found, answer):
    assert truth.protocol == "cvc14"
    for subset, wanted in answer["without_faults"].items():
        result = ce.evaluate(truth, found, subset=subset)
        assert_matches(result, wanted)
        assert result.counts.counted == wanted["counted"]


@pytest.mark.parametrize("name", ANSWERS["tiny"])
def test_the_tiny_set(name):
    answer = ANSWERS["tiny"][name]
    truth, found = inputs(answer, TINY)
    check_default(truth, found, answer)
    for subset, value in answer["mr_with_only_dropped_people_and_id_0"].items():
        faulty = ce.evaluate(truth, found, subset=subset, bug_for_bug=True)
        assert 1e-5 <= faulty.value() - value < 2e-5


@pytest.mark.parametrize("name", ANSWERS["made_up_1"])
def test_the_real_annotations(name, public):
    answer = ANSWERS["made_up_1"][name]
    truth, found = inputs(answer, public / "cvc14")
    check_default(truth, found, answer)
    for subset, wanted in answer["script"].items():
        faulty = ce.evaluate(truth, found, subset=subset, bug_for_bug=True)
        # DOD-SA's copy adds nothing to the miss rates.
        assert_agrees(faulty.value(), wanted["mr"], 1e-14 if name == "deformcat" else 2e-5)
        assert faulty.counts.counted == wanted["counted"]


def test_the_scripts_addition_to_a_miss_rate_of_0():
    perfect = scene([(0, (9, 9, 20, 60))], [(0, (9, 9, 20, 60), 1)])
    assert ce.evaluate(*perfect, "cvc14", bug_for_bug=True).value() == close(1e-5)


@pytest.mark.parametrize(
    ("box", "is_counted"),
    [
        ((5, 5, 630, 461), True),
        ((5, 5, 20, 55), True),
        ((5, 5, 20, 54.9), False),
        *(((5 - (side == 0) / 2, 5 - (side == 1) / 2, 630, 461), False) for side in (0, 1)),
        ((5, 5, 630.5, 461), False),
        ((5, 5, 630, 461.5), False),
    ],
)
def test_who_is_counted(box, is_counted):
    assert ce.evaluate(*scene([(0, box)], []), "cvc14").counts.counted == is_counted


def test_the_night_is_from_20_to_6():
    for hour in (5, 6, 19, 20):
        write(f"raw/2014_05_01_{hour:02}_30_00_000000.txt", "99 99 20 60 1 0 0 0 0 1 0")
    truth = ce.load_ground_truth("raw")
    night = ce.evaluate(truth, ce.load_detections([], truth), subset="Night")
    assert [name[11:13] for name in night.truth.images.names] == ["05", "20"]


def test_the_raw_files():
    raw, converted = (ce.load_ground_truth(TINY / name) for name in ("raw", "truth_coco.json"))
    assert raw.protocol == "cvc14"
    assert sorted(raw.xywh.tolist()) == sorted(converted.xywh.tolist())
    assert len(raw.images) == len(converted.images)
    shutil.copytree(TINY / "raw/Day/Visible", "both/Day/Visible")
    shutil.copytree(TINY / "raw/Day/Visible", "both/Day/FIR")
    with pytest.raises(ce.InputError, match="both fir and visible"):
        ce.load_ground_truth("both")


def test_published_scores_are_of_their_own_camera(public):
    nothing = write("nothing.txt")
    visible = ce.verify(*load(public / "cvc14/CVC_annotation.json", nothing), "DeformCAT")
    thermal = ce.verify(*load(public / "cvc14/CVC-14_val_ir_coco_paired.json", nothing), "DOD-SA")
    assert (visible.claim, thermal.claim) == ("14.63", "23.1")
