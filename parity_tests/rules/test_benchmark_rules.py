"""Rules of the other benchmarks that their reference cases do not isolate."""

from dataclasses import replace

import numpy as np
import pytest

import caltech_eval as ce
from caltech_eval.benchmarks.crowdhuman import jaccard_indices
from caltech_eval.benchmarks.voc import miss_rates_against_precision
from caltech_eval.boxes import Images
from caltech_eval.engine.summaries import precisions
from support import close, load, scene, write

PERSON, ELSEWHERE, THIRD = (100, 100, 40, 100), (300, 100, 40, 100), (500, 100, 40, 100)
PLAIN = {"visibility": 1, "occluded": 0, "occluded_percent": 0, "truncated_percent": 0}


def evaluate(protocol, people, found, images=1, fields=None, **settings):
    fields = {name: [value] * len(people) for name, value in PLAIN.items()} | (fields or {})
    people, found = [(0, *row) for row in people], [(0, *row) for row in found]
    return ce.evaluate(*scene(people, found, images, **fields), protocol, **settings)


def outcomes(*arguments, **settings):
    return evaluate(*arguments, **settings).outcomes.detection_outcome.tolist()


@pytest.mark.parametrize(
    ("protocol", "rounded"),
    [
        ("cvc14", True),
        ("citypersons", True),
        ("nightowls", True),
        ("kaist-python", True),
        ("crowdhuman", True),
        ("kaist", False),
        ("ecp", False),
    ],
)
def test_rounded_references(protocol, rounded):
    # 46 / 1455 lies between 0.0316 and 10 ** -1.5.
    result = evaluate(protocol, [(PERSON,), (ELSEWHERE,)], [(THIRD, 2)] * 46 + [(PERSON, 1)], 1455)
    assert result.reference_miss_rates[2] == (1 if rounded else 0.5)


@pytest.mark.parametrize(
    ("protocol", "powers"),
    [
        ("caltech", np.arange(-16, 1) / 4),
        ("citypersons", np.arange(-16, 1) / 4),
        ("crowdhuman", np.arange(-8, 1) / 2),
    ],
)
def test_mr4(protocol, powers):
    # Each false positive is followed by a hit, so the miss rate tells how many were allowed.
    people = [((10 + 12 * n, 10, 4, 60),) for n in range(40)]
    found = [
        row
        for n, (box,) in enumerate(people)
        for row in (((20, 300, 40, 100), -2 * n), (box, -2 * n - 1))
    ]
    allowed = np.minimum(10**powers * 12_345 // 1, 40)
    assert evaluate(protocol, [*people, ((500, 300, 40, 100),)], found, 12_345).value(
        "MR-4"
    ) == close(np.exp(np.log(1 - allowed / 41).mean()))


def test_precision_mode():
    result = evaluate(
        "caltech",
        [(PERSON,), (ELSEWHERE,), (THIRD,)],
        [((9, 300, 40, 100), 3), (PERSON, 2), (ELSEWHERE, 1)],
    )
    assert result.metrics["mean_precision"] == close((7 * 1 / 2 + 2 / 3 + 0) / 9)


@pytest.mark.parametrize(
    ("protocol", "floor"),
    [("kaist", 1e-10), ("ecp", 1e-10), ("cartucho", 1e-10), ("kaist-python", 0), ("generic", 0)],
)
def test_floors(protocol, floor):
    assert evaluate(protocol, [(PERSON,)], [(PERSON, 1)]).value("MR-2") == pytest.approx(
        floor, rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    ("x", "y", "inside"),
    [(5, 5, 1), (4, 5, 0), (5, 4, 0), (595, 407, 1), (596, 407, 0), (595, 408, 0)],
)
def test_kaist_border(x, y, inside):
    assert evaluate("kaist", [((x, y, 40, 100),)], []).counts.counted == inside


def test_kaist_labels_and_rounding():
    people = [(PERSON, label) for label in ("people", "person?", "cyclist", "car")] + [
        ((100, 100, 20, 54.5), "person")
    ]
    assert [
        evaluate(protocol, people, []).counts[1:3] for protocol in ("kaist", "kaist-python")
    ] == [(1, 3), (0, 4)]


def test_kaist_day_night_and_per_image_results():
    for video in ("08_V002", "09_V000"):
        write(
            f"truth/set{video}_I00019.txt",
            "% bbGt version=3\n" + "person 99 99 40 100 0 0 0 0 0 0 0\n" * int(video[1]),
        )
    write("mine/set09_V000_I00019.txt", "person 10.00004 20 50 120 0.123456789")
    inputs = load("truth", "mine")
    day, night = (ce.evaluate(*inputs, subset=f"Reasonable-{time}") for time in ("day", "night"))
    assert (day.counts[:2], night.counts[:2]) == ((1, 8), (1, 9))
    assert (night.detections.xywh.tolist(), night.detections.score.tolist()) == (
        [[11, 21, 40, 100]],
        [0.12345679],
    )


def test_crowdhuman_clips_and_adds_its_epsilon():
    assert evaluate(
        "crowdhuman", [], [((-9, -9, 700, 700), 1), ((650, 490, 9, 9), 1)]
    ).detections.xyxy.tolist() == [
        [0, 0, 640, 480],
        [639, 479, 640, 480],
    ]
    for excess, hit in ((0.48e-6, 0), (0.52e-6, 1)):
        assert outcomes("crowdhuman", [((0, 0, 2, 1),)], [((0, 0, 1 + excess, 1), 1)]) == [hit]
    assert outcomes("crowdhuman", [((0, 0, 2, 1),)], [((0, 0, 1, 1), 1)], union_epsilon=0) == [0]


def test_the_jaccard_index_keeps_scores_above_each_threshold():
    result = evaluate("crowdhuman", [(PERSON,)], [(PERSON, 0.5), (ELSEWHERE, 0.15), (THIRD, 0.91)])
    assert jaccard_indices(result.outcomes, result.rules) == close(
        [1 / 3] * 2 + [1 / 2] * 3 + [0] * 5, 1e-6
    )
    assert (
        evaluate("crowdhuman", [((0, 0, 2, 1),)], [((0, 0, 1, 1), 1)], union_epsilon=0).value("JI")
        == 0
    )


def test_the_jaccard_thresholds_are_tenths():
    result = evaluate("crowdhuman", [(PERSON,)], [(PERSON, 0.901)])
    assert jaccard_indices(result.outcomes, result.rules) == close([1] * 10, 1e-5)


def test_visibility_is_a_fraction():
    assert evaluate("citypersons", [(PERSON,)], [], visibility=(1, 1)).counts.counted == 1
    with pytest.raises(ce.InputError, match="fraction"):
        evaluate("citypersons", [(PERSON,)], [], visibility=(65, 100))


def test_only_ilsvrc_ranks_by_classes_won():
    assert [name for name, protocol in ce.PROTOCOLS.items() if protocol.ranks_by_classes_won] == [
        "ilsvrc"
    ]


def test_the_jaccard_index_pairs_optimally_and_shelters():
    people = [((0, 0, 10, 10),), ((3, 0, 10, 10),), (PERSON,), ((90, 90, 99, 200), "mask")]
    result = evaluate(
        "crowdhuman", people, [((1, 0, 10, 10), 3), ((-1, 0, 10, 10), 2), ((150, 100, 30, 50), 1)]
    )
    assert (result.counts.true_positives, result.value("JI")) == (1, close(1, 1e-6))


def test_crowdhuman_visible_and_head_boxes():
    person = {"tag": "person", "fbox": [0, 0, 9, 90], "vbox": [0, 0, 9, 50], "hbox": [0, 0, 9, 10]}
    line = {
        "ID": "a",
        "width": 99,
        "height": 99,
        "gtboxes": [person, person | {"head_attr": {"ignore": 1}}],
        "dtboxes": [],
    }
    results = [
        ce.evaluate(*load(write("a.odgt", line), "a.odgt"), subset=body)
        for body in ("full", "visible", "head")
    ]
    assert [(result.truth.xywh[0, 3], result.counts.counted) for result in results] == [
        (90, 2),
        (50, 2),
        (10, 1),
    ]


def test_ecp_classes_groups_and_clipping():
    def item(identity, x, tags=(), **more):
        return {
            "identity": identity,
            "x0": x,
            "y0": 900,
            "x1": x + 50,
            "y1": 1000,
            "tags": tags,
        } | more

    rider = item("rider", 100, children=[item("bicycle", 120, y1=1100)])
    groups = [
        item("person-group-far-away", 300),
        item("person-group-far-away", 400, ["depiction"]),
        item("rider+vehicle-group-far-away", 500),
    ]
    write(
        "truth/a.json",
        {
            "children": [
                item("pedestrian", -9),
                rider,
                *groups,
                item("pedestrian", 1900, ["behind-glass"]),
            ]
        },
    )
    old = {
        "identity": "cyclist",
        "mincol": 100,
        "minrow": 900,
        "maxcol": 169,
        "maxrow": 1023,
        "confidencevalues": [0.5],
    }
    write("mine/a.json", {"children": [old]})
    inputs = load("truth", "mine")
    assert ce.evaluate(*inputs).truth.xyxy[:, ::2].tolist() == [
        [0, 41],
        [100, 150],
        [300, 350],
        [1900, 1920],
    ]
    riders = ce.evaluate(*inputs, only_class="rider", neighbours="enforce")
    assert riders.truth.xyxy.tolist() == [[100, 900, 170, 1024], [500, 900, 550, 1000]]
    assert riders.detections.xyxy.tolist() == [[100, 900, 170, 1024]]
    assert list(ce.evaluate(*inputs).per_class) == ["pedestrian"]


def test_ecp_sums_the_union_in_its_own_order():
    truth, found = scene(
        [(0, (0, 0, 0.1, 100))],
        [(0, (0, 0, 0.05, 100), 1)],
        occluded_percent=[0],
        truncated_percent=[0],
    )
    shared, own, other = np.array([[0.1], [0.3], [0.7]])
    geometry = ce.PROTOCOLS["ecp"].rules.geometry(truth, found)
    assert geometry.iou(shared, own, other, False) == shared / (
        shared + (own - shared) + (other - shared)
    )
    assert geometry.iou(shared, own, other, False) != shared / (own + other - shared)


def test_citypersons_names_its_class():
    assert list(evaluate("citypersons", [(PERSON,)], []).per_class) == ["pedestrian"]


@pytest.mark.parametrize(
    ("protocol", "ignore", "difficult", "crowd"),
    [
        ("generic", "region", "bystander", "region"),
        ("voc2012", "bystander", "bystander", "counted"),
        ("tf-pascal", "bystander", "bystander", "counted"),
        ("openimages-v2", "region", "counted", "region"),
        ("coco", "spare", "counted", "region"),
        ("matlab", "counted", "counted", "counted"),
    ],
)
def test_flags(protocol, ignore, difficult, crowd):
    effects = {
        "counted": [1, 0, 0],
        "region": [-1, -1, -1],
        "bystander": [-1, -1, 0],
        "spare": [-1, 0, 0],
    }
    for flag, kind in {"ignore": ignore, "difficult": difficult, "crowd": crowd}.items():
        assert (
            outcomes(
                protocol,
                [(PERSON,)],
                [(PERSON, 3), (PERSON, 2), ((110, 110, 9, 9), 1)],
                fields={flag: [1]},
            )
            == effects[kind]
        )


def test_tensorflow_drops_low_scores_empty_boxes_and_the_excess():
    found = [(ELSEWHERE, -10), (ELSEWHERE, -9.99), ((1, 1, 0, 5), 1), ((1, 1, 5, 0), 1)]
    assert outcomes("tf-pascal", [(PERSON,)], found) == [-1, 0]
    assert (
        evaluate("tf-pascal", [(PERSON,)], [(ELSEWHERE, 1)] * 10_001).counts.false_positives
        == 10_000
    )


@pytest.mark.parametrize(
    ("area", "sizes"),
    [(0, "s"), (1024, "sm"), (1025, "m"), (9216, "ml"), (9217, "l"), (1e10, "l"), (1.05e10, "")],
)
def test_coco_sizes(area, sizes):
    result = evaluate("coco", [(PERSON,)], [(PERSON, 1)], fields={"area": [area]})
    assert "".join(size for size in "sml" if result.value(f"AR{size}") == 1) == sizes
    assert result.counts.counted == bool(sizes)


def test_coco_with_one_overlap():
    result = evaluate("coco", [(PERSON,)], [((100, 100, 40, 60), 1)], overlap=0.5)
    assert [result.value(key) for key in ("AP", "AP50", "AP75")] == close([1, 1, np.nan])


def test_ilsvrc_keeps_ties_in_image_order():
    truth, found = scene([(1, PERSON)], [(1, PERSON, 1), (0, PERSON, 1)], images=2)
    assert [ce.evaluate(truth, found, protocol).value() for protocol in ("ilsvrc", "voc2012")] == [
        0.5,
        1,
    ]


def test_fractions_are_scored_only_where_pixels_do_not_matter():
    inputs = [
        replace(boxes, relative=True, images=Images.named(["a"]))
        for boxes in scene([(0, (0.1, 0.1, 0.2, 0.2))], [(0, (0.1, 0.1, 0.2, 0.3), 1)])
    ]
    assert ce.evaluate(*inputs, "generic").value("AP") == 1
    for protocol in ("voc2012", "coco", "caltech"):
        with pytest.raises(ce.InputError, match="image_size"):
            ce.evaluate(*inputs, protocol)


def test_cartuchos_own_miss_rate():
    # Precision never exceeds 0.5, so only the last two levels read the curve.
    people, found = (
        [(PERSON, "a"), (THIRD, "a")],
        [(ELSEWHERE, 2, "a"), (PERSON, 1, "a"), (PERSON, 1, "b")],
    )
    assert evaluate("cartucho", people, found, bug_for_bug=True).class_values("MR-2") == close(
        [0.5 ** (2 / 9), np.nan]
    )
    assert miss_rates_against_precision(evaluate("cartucho", people, found[:2]).curve, (0.5,)) == [
        0.5
    ]


def test_only_matlab_computes_in_single_precision():
    inputs = [
        replace(boxes, single=True)
        for boxes in scene([(0, (0, 0, 1, 1))], [(0, (0, 0, 0.5 - 1e-10, 1), 1)])
    ]
    assert [ce.evaluate(*inputs, protocol).value("AP") for protocol in ("matlab", "generic")] == [
        1,
        0,
    ]


def test_a_recall_that_is_never_reached_does_not_borrow_from_the_next_class():
    result = evaluate(
        "generic",
        [(PERSON, "a"), (THIRD, "a"), (PERSON, "b")],
        [(PERSON, 1, "a"), (PERSON, 1, "b")],
    )
    assert precisions(result.outcomes.true_positives(), [0.5, 1]).tolist() == [[1, 0], [1, 1]]


def test_unlabelled_detections_take_the_chosen_class():
    inputs = load(
        write("truth/a.txt", "cat 0 0 9 9\ndog 20 0 29 9").parent, write("mine.txt", "1,20,0,9,9,1")
    )
    assert [ce.evaluate(*inputs, only_class=name).value() for name in ("cat", "Dog")] == [0, 1]
