"""The rules that ports of dbEval get wrong, each on a scene small enough to work out by hand."""

import math

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.scoring.people_steps import reshape
from support import close, headline, run, scene, write, write_vbb

PERSON, ELSEWHERE, THIRD = (100, 100, 41, 100), (300, 100, 41, 100), (500, 100, 41, 100)


def outcomes(people, found, subset=None, name="", settings=None, **fields):
    people, found = [(0, *row) for row in people], [(0, box, 1) for box in found]
    result = ce.evaluate(
        *scene(people, found, name=name, **fields), subset=subset, **settings or {}
    )
    return result.outcomes.truth_outcome.tolist(), result.outcomes.detection_outcome.tolist()


def counted(box, subset=None, visible=(0, 0, 0, 0)):
    return outcomes([(box,)], [], subset, visible_box=[visible])[0] == [0]


def test_person_fa_vanishes_and_is_no_ignore_region():
    assert outcomes([(PERSON,), (ELSEWHERE, "person-fa")], [ELSEWHERE]) == ([0], [0])


@pytest.mark.parametrize("label", ["people", "person?", "ignore"])
def test_ignore_labels_absorb_any_number(label):
    assert outcomes([(PERSON, label)], [PERSON, PERSON]) == ([-1], [-1, -1])


def test_annotations_are_not_rounded():
    assert not counted((100, 100, 20, 49.6))


@pytest.mark.parametrize(
    ("x", "y", "inside"),
    [
        (5, 5, True),
        (4.9, 5, False),
        (5, 4.9, False),
        (594, 375, True),
        (594.1, 375, False),
        (594, 375.1, False),
    ],
)
def test_border_rule_without_a_shift(x, y, inside):
    assert counted((x, y, 41, 100)) == inside


def test_border_rule_comes_before_reshaping():
    assert counted((6, 100, 10, 100))
    assert not counted((4, 100, 100, 100))


def test_a_visible_box_equal_to_the_full_box_is_visibility_one():
    subsets = ["Reasonable", "Occ=partial", "Occ=none", "Occ=heavy"]
    assert [counted(PERSON, subset, PERSON) for subset in subsets] == [True, True, False, False]


def test_visibility_includes_both_ends_and_is_not_capped():
    assert all(
        counted((100, 100, 40, 100), s, (0, 0, 40, 65)) for s in ("Occ=partial", "Occ=heavy")
    )
    assert [counted(PERSON, s, (0, 0, 50, 100)) for s in ("Reasonable", "Occ=partial")] == [
        True,
        False,
    ]


def test_counted_boxes_and_detections_are_reshaped():
    wide = (20.5, 100, 200, 100)
    assert outcomes([(wide,)], [PERSON]) == outcomes([(PERSON,)], [wide]) == ([1], [1])


def test_ignored_boxes_keep_their_shape_and_use_the_detections_area():
    assert outcomes([((0, 100, 600, 100),)], [PERSON]) == ([-1], [-1])


def test_a_counted_box_beats_a_better_ignored_one_and_a_duplicate_falls_back():
    assert outcomes([(PERSON, "people"), ((105, 100, 41, 100),)], [PERSON] * 2) == (
        [-1, 1],
        [1, -1],
    )


def test_height_filter():
    heights = [23.9, 24, 99.9, 100]
    result = ce.evaluate(*scene([], [(0, (9, 9, 9, h), 1) for h in heights]), subset="Scale=medium")
    assert result.detections.xywh[:, 3].tolist() == [24, 99.9]


def test_height_filter_multiplies_by_the_reciprocal():
    assert 50 * (1 / 1.5) < 50 / 1.5
    assert outcomes([], [(9, 9, 9, 50 * (1 / 1.5))], "Expand=150")[1] == [0]


@pytest.mark.parametrize(
    "name", ["HOG", "FtrMine", "PoseInv", "HikSvm", "AFS", "AFS+Geo", "MLS", "FeatSynth", "Mine"]
)
def test_height_factor_goes_by_name(name):
    inputs = scene([(0, PERSON)], [(0, (100, 100, 64, 128), 1)], name=name)
    result, windowed = ce.evaluate(*inputs), name not in ("FeatSynth", "Mine")
    assert result.detections.xywh[0, [1, 3]].tolist() == ([114, 100] if windowed else [100, 128])
    assert (
        ("100/128" in " ".join(result.notes))
        == ("height_factor=0.78125" in result.signature)
        == windowed
    )
    assert ce.evaluate(*inputs, height_factor=1).detections.xywh[0, 3] == 128


def test_reshaping_goes_through_differences():
    assert (
        reshape(np.array([[0, 0, 300.7, 50.3]]), 0.41)[0, 2]
        == 300.7 + (50.3 * 0.41 - 300.7)
        != 50.3 * 0.41
    )


def test_overlap_of_exactly_the_threshold_matches():
    assert outcomes(
        [((100, 100, 41, 150),)],
        [(100, 100, 41, 75)],
        settings={"reshape_truth": "nobody", "reshape_detections": False},
    ) == ([1], [1])


def test_the_last_of_equal_boxes_wins():
    assert outcomes([(PERSON,), (PERSON,)], [PERSON])[0] == [0, 1]


def test_the_upper_height_is_excluded():
    assert [counted((100, 100, 20, h), "Scale=medium") for h in (30, 79.9, 80)] == [
        True,
        True,
        False,
    ]


def test_equal_scores_stay_in_image_order_then_file_order():
    found = [(image, box, 1) for image in range(40)[::-1] for box in (ELSEWHERE, PERSON)]
    curve = ce.evaluate(*scene([(image, PERSON) for image in range(20)], found, 40)).curve
    assert np.diff(curve.true_positives, prepend=0).tolist() == [0, 1] * 20 + [0, 0] * 20


def test_a_nan_score_stops_the_run_or_ranks_first():
    inputs = scene([(0, PERSON)], [(0, PERSON, math.inf), (0, PERSON, math.nan)])
    with pytest.raises(ce.InputError, match="1 score of NaN"):
        ce.evaluate(*inputs)
    result = ce.evaluate(*inputs, bug_for_bug=True)
    assert result.outcomes.detection_outcome.tolist() == [0, 1]


def test_references_are_not_rounded():
    # 46 / 1455 lies between 0.0316 and 10 ** -1.5.
    found = [(0, THIRD, 2)] * 46 + [(0, PERSON, 1)]
    result = ce.evaluate(*scene([(0, PERSON), (0, ELSEWHERE)], found, 1455))
    assert result.reference_miss_rates.tolist() == [1, 1] + [0.5] * 7


def test_there_is_no_floor():
    assert ce.evaluate(*scene([(0, PERSON)], [(0, THIRD, 2), (0, PERSON, 1)])).value() == 0


def test_images_without_annotations_count():
    result = ce.evaluate(*scene([(0, PERSON), (0, ELSEWHERE)], [(0, THIRD, 2), (0, PERSON, 1)], 10))
    assert result.value() == close(0.5 ** (5 / 9))


def test_no_detections_give_one_point_and_the_worst_score():
    result = ce.evaluate(*scene([(0, PERSON)], []))
    assert (result.value(), result.curve.fppi.tolist(), result.curve.recall.tolist()) == (
        1,
        [0],
        [0],
    )


def test_nobody_counted_is_undefined():
    result = ce.evaluate(*scene([], [(0, PERSON, 1)]))
    assert math.isnan(result.value())
    assert "undefined" in result.notes[0]


def test_halves_round_away_from_zero():
    settings = {"round_truth": True, "border": None, "reshape_truth": "nobody"}
    result = ce.evaluate(*scene([(0, (-2.5, 0.49999999999999994, 20.5, 50.5))], []), **settings)
    assert result.truth.xywh.tolist() == [[-3, 0, 21, 51]]


def test_integer_storage_does_not_overflow():
    small = [np.array(box, dtype=np.uint8) for box in ((200, 200, 82, 200), (200, 200, 82, 150))]
    write_vbb("truth/set06/V000.vbb", {30: [("person", *small)]})
    write("mine/set06/V000.txt", "30,200,200,82,200,1")
    assert headline("truth", "mine", "--subset", "Occ=partial") == 0


def test_per_frame_files_are_rounded_only_on_request():
    write_vbb("truth/set06/V000.vbb", {30: [("person", PERSON), ("person", ELSEWHERE)]})
    write("mine/set06/V000/I00029.txt", "500,100,41,100,0.999991\n100,100,41,100,0.999992")
    assert headline("truth", "mine") == close(0.5)
    assert headline("truth", "mine", "--bug-for-bug") == close(0.5 ** (1 / 9))
    assert (
        "the reference program gives 92.59%, not 50.00%" in run("evaluate", "truth", "mine").stdout
    )


@pytest.mark.parametrize(
    ("dataset", "folder", "right", "kit"),
    [
        ("ETH", 0, 1, 1),
        ("eth", 0, 1, 0),
        ("ETH01", 0, 1, 0),
        ("TudBrussels", 0, 1, 1),
        ("InriaTest", 1, 1, 1),
        ("Daimler", 0, 0, 0),
    ],
)
def test_datasets_without_a_border_rule(dataset, folder, right, kit):
    write_vbb(f"truth/set0{folder}/V000.vbb", {1: [("person", (0, 0, 41, 100))]}, 2)
    truth = ce.load_ground_truth("truth", dataset=dataset)
    detections = ce.load_detections(write(f"FeatSynth/set0{folder}/V000.txt").parent.parent, truth)
    result = ce.evaluate(truth, detections)
    assert (result.counts.images, result.counts.counted) == (2, right)
    assert result.rules.height_factor == (100 / 128 if dataset == "InriaTest" else 1)
    assert ce.evaluate(truth, detections, bug_for_bug=True).counts.counted == kit
