"""What qualifies a score is said under the table and in the JSON. Otherwise nothing is said."""

import pytest

from support import RESULTS, TRUTH, run, run_json, write

BOXES = [[20 * place, 0, 10, 10] for place in range(3)]


def coco_files(scores, **more):
    annotations = [
        {"id": number, "image_id": 1, "category_id": 1, "bbox": box}
        for number, box in enumerate(BOXES, 1)
    ]
    lists = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "cat"}]}
    found = [one | {"score": score} | more for one, score in zip(annotations, scores, strict=False)]
    return write("gt.json", lists | {"annotations": annotations}), write("dt.json", found)


def notes(*arguments):
    (result,) = run_json("evaluate", *arguments)["results"]
    printed = run("evaluate", *arguments).stdout.splitlines()
    assert set(result["notes"]) <= set(printed)
    return result["notes"]


def test_an_ordinary_run_has_no_note():
    assert notes(*coco_files([0.9, 0.8, 0.7])) == []


@pytest.mark.parametrize(
    ("scores", "more", "options", "words"),
    [
        ([], {}, [], "no detections at all"),
        ([1, 1, 1], {}, [], "all scores are equal"),
        ([0.9, 0.8, 0.7], {}, ["--set", "max_detections=2"], "1 detection left out by the cap"),
        ([0.9, 0.8], {"segmentation": {"counts": "ab", "size": [9, 9]}}, [], "no mask AP"),
    ],
)
def test_each_qualifier_is_one_line(scores, more, options, words):
    (note,) = notes(*coco_files(scores, **more), *options)
    assert words in note


def test_ignored_people_are_counted_by_rule():
    (note,) = (note for note in notes(TRUTH, RESULTS) if note.startswith("Ignored"))
    assert "273 of 447" in note
    assert all(rule in note for rule in ("label", "height under 50 px", "65% visible", "border"))


@pytest.mark.parametrize(
    ("protocol", "words"),
    [
        ("coco", "IoU 0.5 to 0.95"),
        ("voc2007", "11 recalls"),
        ("voc2012", "area under the precision envelope"),
        ("generic", "area under the precision envelope"),
        ("matlab", "without an envelope"),
    ],
)
def test_it_says_which_ap_this_is(protocol, words):
    arguments = ("evaluate", *coco_files([0.9, 0.8, 0.7]), "--protocol", protocol)
    assert words in run(*arguments).stdout
    assert words in run_json(*arguments)["results"][0]["definitions"]["average_precision"]
