"""In a training loop, a mistake in the wiring raises, and a bad model never does."""

import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import supervision as sv
from hypothesis import given, settings
from hypothesis import strategies as st

import caltech_eval as ce
from support import RESULTS, TRUTH, close, load

IDS = [30, 10, 20, 40]  # as in the file
NAMES = {1: "person", 3: "car"}
LABELS = [1, 3]


def corners(image_id):
    return np.array([[image_id, 10, image_id + 30, 90], [200, image_id, 280, image_id + 40.0]])


def coco(**options):
    boxes = [(n, box, label) for n in IDS for box, label in zip(corners(n), LABELS, strict=True)]
    return ce.load_ground_truth(
        {
            "images": [
                {"id": n, "file_name": f"i{n}.jpg", "width": 400, "height": 200} for n in IDS
            ],
            "categories": [{"id": number, "name": name} for number, name in NAMES.items()],
            "annotations": [
                {"image_id": n, "category_id": label, "bbox": [*box[:2], *(box[2:] - box[:2])]}
                for n, box, label in boxes
            ],
        },
        **options,
    )


def target(image_id, **changes):
    return {"image_id": image_id, "boxes": corners(image_id), "labels": LABELS} | changes


def found(n, **changes):
    return {"boxes": corners(n), "scores": [0.9, 0.8], "labels": LABELS} | changes


def warned(evaluator):
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        evaluator.compute_flat()
    return [str(one.message) for one in seen]


def test_targets_beside_a_ground_truth_give_ids_and_attributes():
    evaluator = ce.Evaluator(truth=coco(), by="light")
    for n in IDS:
        evaluator.update(found(n), target(n, light="day" if n < 25 else "night"))
    assert not warned(evaluator)
    scores = evaluator.compute_flat(per_class=True)
    assert [scores[key] for key in ("AP", "light_night_AP", "AP_car")] == [close(1)] * 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (lambda n: {"boxes": corners(n) * 0.8}, "resizes or pads"),
        (lambda n: {"boxes": corners(n) + np.array([0, 20, 0, 20])}, "resizes or pads"),
        (lambda n: {"labels": [0, 1]}, "labels contradict"),
        (lambda n: {"image_id": n + 1}, "image id 11"),
    ],
)
def test_targets_that_contradict_the_truth_raise_at_the_first_batch(changes, message):
    with pytest.raises(ce.InputError, match=message):
        ce.Evaluator(truth=coco()).update([{}] * 4, [target(n) | changes(n) for n in IDS])


def test_the_reading_options_of_files():
    evaluator = ce.Evaluator(truth=coco(), scale=(2, 2), match_classes="from-0", frame_base=0)
    for place, n in enumerate(sorted(IDS)):
        halved = {"boxes": corners(n) / 2, "labels": [0, 1]}
        evaluator.update(found(n, **halved), target(place, **halved))
    assert evaluator.compute().value() == close(1)
    with pytest.raises(ce.InputError, match="frame_base= has no effect"):
        ce.Evaluator("coco", frame_base=0)


def test_an_order_that_cannot_be_known():
    with pytest.raises(ce.InputError, match="more than one order"):
        ce.Evaluator(truth=coco()).update(found(30))
    for way, order in {"file-order": IDS, "position": sorted(IDS)}.items():
        evaluator = ce.Evaluator(truth=coco(), match_images=way)
        evaluator.update(list(map(found, order)))
        assert evaluator.compute().value() == close(1)


def test_ids_that_do_not_meet():
    with pytest.raises(ce.InputError, match="same id on both sides"):
        ce.Evaluator("coco").update(found(10, image_id=0), target(10))
    evaluator = ce.Evaluator("coco")
    evaluator.update([found(n, image_id=n) for n in IDS], list(map(target, sorted(IDS))))
    assert evaluator.compute().value() == close(1)


def named(labels, **more):
    data = {"class_name": np.array(["person", "car"])}
    return sv.Detections(corners(10), class_id=np.array(labels), data=data, **more)


def test_names_that_contradict_numbers():
    sure = {"confidence": np.ones(2)}
    with pytest.raises(ce.InputError, match="called both"):
        ce.Evaluator("coco").update(named([0, 1], **sure), named([1, 0]))
    with pytest.raises(ce.InputError, match="in classes= it is 'car'"):
        ce.Evaluator("coco", classes=["car", "person"]).update(named([0, 1], **sure), target(10))
    evaluator = ce.Evaluator("coco")
    evaluator.update(named([0, 1], **sure), named([5, 6]))
    assert evaluator.compute().value() == close(1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (lambda box: {"boxes": box * 3}, "scale"),
        (lambda box: {"boxes": np.c_[box[:, :2], box[:, 2:] - box[:, :2]]}, "corner-boxes"),
        (lambda box: {"labels": [0, 1]}, "class-shift"),
        (lambda box: {"boxes": box * np.nan}, "not finite"),
    ],
)
def test_a_likely_cause_is_a_warning_once(changes, cause):
    evaluator = ce.Evaluator(truth=coco())
    for epoch in range(2):
        evaluator.reset()
        evaluator.update([found(n, **changes(corners(n))) for n in IDS], image_id=IDS)
        assert any(cause in text for text in warned(evaluator)) == (epoch == 0)
    assert evaluator.compute().value() < 0.05


ANY_NUMBER = st.floats(-500, 500) | st.floats(0, 1) | st.sampled_from([np.nan, np.inf, 0])
ANY_ROW = st.tuples(*[ANY_NUMBER] * 5, st.integers(0, 4) | st.just(np.nan))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("protocol", ["coco", "generic", "citypersons", "voc2012"])
@pytest.mark.parametrize("is_loaded", [True, False])
@settings(max_examples=15)
@given(outputs=st.lists(st.lists(ANY_ROW, max_size=6), min_size=4, max_size=4))
def test_a_bad_model_never_raises(protocol, is_loaded, outputs):
    more = {"visibility": (0, np.inf)} if protocol == "citypersons" else {}
    classes = ["none", "person", "bus", "car", "cat"]
    keywords = {"truth": coco()} if is_loaded else {"classes": classes}
    evaluator = ce.Evaluator(protocol, **keywords, **more)
    for n, rows in zip(IDS, outputs, strict=True):
        evaluator.update(np.array(rows).reshape(-1, 6), target(n, image_size=(400, 200)))
    assert 0 <= next(iter(evaluator.compute_flat().values())) <= 1


def ultralytics_results(n):
    boxes = SimpleNamespace(
        xyxy=corners(n), conf=np.ones(2), cls=np.array([0.0, 2.0]), orig_shape=(200, 400)
    )
    return SimpleNamespace(boxes=boxes, names={0: "person", 2: "car"}, path=f"val/i{n}.jpg")


def pipeline_list(n):
    keys = ("xmin", "ymin", "xmax", "ymax")
    return [
        {"score": 0.9 / label, "label": NAMES[label], "box": dict(zip(keys, box, strict=True))}
        for box, label in zip(corners(n), LABELS, strict=True)
    ]


def rows(n):
    return np.c_[corners(n), [0.9, 0.8], LABELS]


@pytest.mark.parametrize(
    "form", [ultralytics_results, pipeline_list, rows, lambda n: rows(n).tolist()]
)
def test_what_libraries_return(form):
    one_by_one, at_once = ce.Evaluator(truth=coco()), ce.Evaluator(truth=coco())
    for n in IDS:
        one_by_one.update(form(n), image_id=None if form is ultralytics_results else n)
    at_once.update(list(map(form, IDS)), image_id=IDS)
    assert one_by_one.compute().value() == at_once.compute().value() == close(1)


def test_an_image_for_which_a_pipeline_finds_nothing():
    evaluator = ce.Evaluator(truth=coco())
    evaluator.update([], image_id=10)
    evaluator.update([[], pipeline_list(30), pipeline_list(40)], image_id=[20, 30, 40])
    assert evaluator.compute().value("AR100") == close(0.5)
    assert not warned(evaluator)


@pytest.mark.parametrize("form", ["row", "column", "records", "batch"])
def test_the_objects_column(form):
    objects = {"id": [7, 8], "bbox": [[10, 10, 30, 80], [200, 10, 80, 40]], "category": LABELS}
    objects["area"] = [0, 0]
    records = [dict(zip(objects, one, strict=True)) for one in zip(*objects.values(), strict=True)]
    row = {"image_id": 1, "image": object(), "width": 400, "height": 200, "objects": objects}
    forms = {"row": row, "column": objects, "records": row | {"objects": records}}
    forms["batch"] = {key: [value] for key, value in row.items()}
    evaluator = ce.Evaluator("coco", truth_boxes="xywh")
    evaluator.update(found(10), forms[form])
    assert evaluator.compute().value("APm") == close(1)


def test_further_keys_are_attributes():
    evaluator = ce.Evaluator("generic", by=["camera", "distance=30"])
    for n, camera in [(10, "gate"), (20, "lobby")]:
        more = {"camera": camera, "distance": np.array([5, 50]), "path": Path("a"), "grid": [[1]]}
        evaluator.update({"boxes": corners(n)[:1], "scores": [1], "labels": [1]}, target(n, **more))
    recalls = {tuple(one.slice.values()): one.value("recall") for one in evaluator.compute().slices}
    assert recalls[("lobby", "under 30")] == 1
    assert recalls[("gate", "30 or more")] == 0
    assert len(recalls) == 4


def fed(evaluator, detections=found, targets=target, ids=IDS):
    """An epoch in batches of one image."""
    evaluator.reset()
    for n in ids:
        evaluator.update(detections(n), targets(n))
    return evaluator


def resized_target(n):
    return target(n, boxes=corners(n) * 0.8)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ce.Evaluator(truth=coco(images=["i20.jpg", "i40.jpg"])),
        lambda: ce.Evaluator(truth=coco(), unannotated="skip"),
        lambda: ce.Evaluator(truth=coco(), unannotated="empty"),
    ],
)
def test_targets_are_checked_where_other_images_are_passed_over(make):
    assert fed(make()).compute().value() == close(1)
    with pytest.raises(ce.InputError, match="resizes or pads"):
        fed(make(), targets=resized_target)


def test_targets_without_ids_show_a_shuffled_loader():
    def epoch(ids):
        evaluator = ce.Evaluator(truth=coco(), match_images="file-order")
        return fed(evaluator, targets=lambda n: {"boxes": corners(n) if n != 30 else []}, ids=ids)

    assert epoch(IDS).compute().value() == close(1)
    with pytest.raises(ce.InputError, match="images' order"):
        epoch([30, 40, 10, 20])


def test_positions_from_0_as_ids_in_any_order(tmp_path):
    names = "abcdef"
    for place, name in enumerate(names):
        x1, y1, x2, y2 = corners(place * 40)[0]
        (tmp_path / f"{name}.xml").write_text(
            f"<annotation><object><name>cat</name><bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin>"
            f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object></annotation>"
        )
    evaluator = ce.Evaluator("coco", truth=ce.load_ground_truth(tmp_path))
    for place in (2, 4, 1, 3, 0, 5):
        boxes = {"boxes": corners(place * 40)[:1]}
        evaluator.update(boxes | {"scores": [0.5]}, boxes | {"image_id": place})
    assert evaluator.compute().value() == close(1)


@pytest.mark.parametrize(
    ("options", "divisor"), [({"scale": (2, 2)}, 2), ({"relative": True}, [400, 200] * 2)]
)
def test_targets_may_be_in_the_units_of_the_truth(options, divisor):
    evaluator = ce.Evaluator(truth=coco(), **options)
    fed(evaluator, lambda n: found(n, boxes=corners(n) / divisor))
    assert evaluator.compute().value() == close(1)


def test_the_targets_numbers_do_not_matter_if_the_loop_names_the_detections():
    evaluator = ce.Evaluator(truth=coco())
    fed(evaluator, lambda n: found(n, labels=["person", "car"]), lambda n: target(n, labels=[0, 1]))
    assert evaluator.compute().value() == close(1)


def test_an_evaluator_works_once_its_advice_is_followed():
    evaluator = ce.Evaluator(truth=coco())
    with pytest.raises(ce.InputError, match='only "image_id"'):
        fed(evaluator, targets=resized_target)
    fed(evaluator, targets=lambda n: {"image_id": n})
    assert evaluator.compute().value() == close(1)


@pytest.mark.parametrize("empty", [{"boxes": None}, {"objects": []}])
def test_a_first_target_without_boxes(empty):
    evaluator = ce.Evaluator(truth=coco())
    fed(evaluator, targets=lambda n: {"image_id": n, **empty} if n == IDS[0] else target(n))
    assert evaluator.compute().value() == close(1)


def test_sides_in_two_orders_keep_each_images_size():
    sizes = {10: (400, 200), 20: (800, 400)}
    detections = [found(n, image_id=n, boxes=corners(n) / (sizes[n] * 2)) for n in (10, 20)]
    evaluator = ce.Evaluator("coco")
    evaluator.update(detections, [target(n, image_size=sizes[n]) for n in (20, 10)])
    assert evaluator.compute().value() == close(1)


@pytest.mark.parametrize(("unit", "blow"), [(1, 0.001), (0.001, 1000), (0.001, 0)])
def test_boxes_that_collapse_or_explode_in_a_later_epoch(unit, blow):
    def epoch(factor):
        detections = [found(n, boxes=corners(n) * unit * factor) for n in IDS]
        evaluator.reset()
        evaluator.update(detections, [target(n, boxes=corners(n) * unit) for n in IDS])
        return evaluator.compute().value("recall")

    evaluator = ce.Evaluator("generic")
    assert [epoch(1), epoch(blow), epoch(1)] == [1, 0, 1]


def test_a_model_whose_numbers_mean_no_person_misses_everybody():
    evaluator = ce.Evaluator("crowdhuman", truth=coco())
    fed(evaluator, lambda n: found(n, labels=[7, 9]))
    assert evaluator.compute().value() == close(1)


def test_an_epoch_without_detections_keeps_the_keys_of_the_classes():
    evaluator = ce.Evaluator("coco")
    fed(evaluator, lambda n: {}, lambda n: target(n, class_name=["person", "car"]))
    with pytest.warns(UserWarning, match="no detections"):
        assert evaluator.compute_flat(per_class=True)["AP_car"] == 0


def test_no_detections_beside_targets_with_an_id_for_each_box():
    evaluator = ce.Evaluator("coco")
    evaluator.update({}, target(10) | {"image_id": [10, 20]})
    assert evaluator.compute().value() == 0


def test_an_images_attribute_that_is_repeated_for_each_box():
    evaluator = ce.Evaluator(truth=coco(), by="light")
    for n in IDS:
        light = "day" if n < 25 else "night"
        evaluator.update(found(n), target(n) | {"image_id": [n, n], "light": [light, light]})
    assert evaluator.compute_flat()["light_night_AP"] == close(1)


def test_a_notebook_shows_tables():
    truth, detections = load(TRUTH, RESULTS)
    result = ce.evaluate(truth, detections, by="set")
    shown = {
        "set=set07": result.slices,
        "Difference": ce.compare(result, result, resamples=20),
        "Misses by height": ce.break_down(result),
        "<td>scale</td>": ce.check(truth, ce.load_detections(RESULTS, truth, scale=(2, 2))),
    }
    for text, thing in shown.items():
        assert text in thing._repr_html_()
        for table in thing._repr_html_().split("<table>")[1:]:
            headings, *rows = table.split("<tr>")[1:]
            assert {row.count("<td>") for row in rows} == {headings.count("<th>")}
    page = ce.report([result], resamples=20)
    assert len(repr(page)) < 100 < len(page)
    assert "<table" not in page._repr_html_()
