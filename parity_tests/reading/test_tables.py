"""Boxes and labels are read by one set of rules, and every dropped line is reported."""

import pandas as pd
import pytest
from PIL import Image

import caltech_eval as ce
from caltech_eval.tables import table
from support import RESULTS, TRUTH, close, headline, refusal, write
from support.systems import link

BOXES = "image,class,x,y,w,h", "a,cat,0,0,9,9", "b,dog,0,0,9,9"
LABELS = "id,label", "1,cat", "2,dog"
FRAME = {"image": ["a"], "x": [1], "y": [2], "w": [3], "h": [4]}


def read_boxes(path):
    truth = ce.load_ground_truth(path)
    return len(truth), truth.decisions


def read_labels(path):
    result = ce.classify(path, ["cat", "dog"])
    return result.matrix.sum(), result.decisions


@pytest.mark.parametrize(("lines", "read"), [(BOXES, read_boxes), (LABELS, read_labels)])
@pytest.mark.parametrize(
    ("form", "kind"),
    [
        ("My first results\n{0}\n{1}\n{2}", "1 title"),
        ("{0}\n{1}\n# checked by hand\n{2}", "1 comment"),
        ("% one\n% two\n{0}\n{1}\n{2}", "2 comments"),
        ("{0}\n{1}\n{0}\n{2}", "1 repeated header"),
        ("\ufeff{0}\n{1}\n\ufeff{0}\n{2}", "1 repeated header"),
    ],
)
def test_a_dropped_line_is_reported(lines, read, form, kind):
    count, decisions = read(write("table.csv", form.format(*lines)))
    assert count == 2
    assert any(f"{kind} passed over" in decision.value for decision in decisions)


def test_a_comment_does_not_replace_the_header():
    table = write("table.csv", "image,x,y,w,h\n# was: image,y,x,h,w\na,1,2,3,4")
    assert ce.load_ground_truth(table).xywh.tolist() == [[1, 2, 3, 4]]


def test_the_rows_below_too_many_titles_are_not_lost():
    table = write("table.csv", "A long preface\n" * 25 + "\n".join(BOXES))
    with pytest.raises(ce.InputError):
        ce.load_ground_truth(table)


@pytest.mark.parametrize(
    ("name", "spelling", "is_same"),
    [
        ("hot dog", "Hot_Dog", True),
        ("tvmonitor", "tv/monitor", True),
        ("cat", "cat.", True),
        ("size 1-2", "size 12", False),
        ("grade A", "grade A-", False),
    ],
)
def test_one_rule_for_class_names(name, spelling, is_same):
    write("truth.csv", f"image,class,x,y,w,h\na,{name},0,0,9,9\na,owl,50,0,9,9")
    write("found.csv", f"image,class,x,y,w,h,score\na,{spelling},0,0,9,9,1\na,owl,50,0,9,9,1")
    wanted = 1 if is_same else 0.5
    assert headline("truth.csv", "found.csv", "--protocol=voc2012") == wanted
    assert ce.classify([name, "owl"], [spelling, "owl"]).metrics["overall_accuracy"] == wanted


def test_occlusion_and_truncation_can_be_given_a_role():
    rows = ["a,100,50,40,100,0,0", "a,200,50,40,100,2,0", "a,300,50,40,100,0,0.9"]
    write("truth.csv", "\n".join(["image,x,y,w,h,hidden,cut", *rows]))
    write("found.csv", "image,x,y,w,h,score\na,100,50,40,100,1")
    files = "truth.csv", "found.csv", "--column=occluded=hidden", "--column=truncated=cut"
    assert headline(*files, "--protocol=kaist") == close(1 / 2)
    write("truth.csv", "\n".join(["image,x,y,w,h,hidden,cut", *rows]).replace(",2,", ",60,"))
    assert headline(*files, "--protocol=ecp") == close(0, 1e-9)


def test_a_data_frame_whose_index_repeats_a_column():
    frame = pd.DataFrame(FRAME).set_index("image", drop=False)
    assert ce.load_ground_truth(frame).xywh.tolist() == [[1, 2, 3, 4]]
    labels = pd.DataFrame({"id": [1, 2], "label": ["a", "b"]}).set_index("id", drop=False)
    assert ce.classify(labels, labels[::-1]).metrics["overall_accuracy"] == 1


def test_a_data_frame_with_nested_columns():
    columns = {("image", "") if key == "image" else ("box", key): FRAME[key] for key in FRAME}
    assert ce.load_ground_truth(pd.DataFrame(columns)).xywh.tolist() == [[1, 2, 3, 4]]
    with pytest.raises(ce.InputError, match="'box' holds several values"):
        ce.load_ground_truth(pd.DataFrame({"image": ["a"], "box": [[1, 2, 3, 4]]}))


def test_corners_with_loose_detections_are_not_doubted():
    """Read as x, y, w, h, both sides would be larger and overlap more."""
    for number in range(30):
        write(f"gt/{number}.txt", "cat 200 200 230 230")
        write(f"dt/{number}.txt", "cat 0.9 204 204 234 234")
    assert headline("gt", "dt") == 1


def test_numbers_that_are_ambiguous_names_are_no_positions():
    write(
        "truth.csv",
        "image,x,y,w,h\n" + "".join(f"{f}/{n}.jpg,0,0,9,9\n" for f in "ab" for n in "12"),
    )
    write("found.json", [{"image_id": 2, "bbox": [0, 0, 9, 9], "score": 1}])
    assert "a/2.jpg, b/2.jpg" in refusal("evaluate", "truth.csv", "found.json")


def test_a_data_yaml_that_names_a_linked_folder():
    Image.new("RGB", (10, 10)).save(write("store/images/val/a.jpg"))
    write("store/labels/val/a.txt", "0 .5 .5 .5 .5")
    write("project/data.yaml", "val: val\nnames: [car]")
    link("project/val", "../store/images/val")
    assert len(ce.load_ground_truth("project/data.yaml")) == 1


def test_numpy_splits_rows_as_the_plain_path_does(monkeypatch):
    truth = ce.load_ground_truth(TRUTH)
    quoted = write("a.csv", 'image,class,x,y,w,h\n"a,1",hot dog,1e1,+.5,9.,0.1\nb,"cat",-0,2,3,4')
    refusals = []

    def read():
        found, boxes = ce.load_detections(RESULTS, truth), ce.load_ground_truth(quoted)
        columns = found.image, found.xywh, found.score, boxes.xywh, boxes.label
        return [column.tolist() for column in columns], list(boxes.images.names), boxes.classes

    def refuse(*arguments):
        refusals.append(arguments)
        raise ValueError

    by_numpy = read()
    monkeypatch.setattr(table, "_split_by_numpy", refuse)
    assert read() == by_numpy
    assert refusals


def with_column(heading, first, second):
    rows = zip(BOXES, (heading, first, second), strict=True)
    return write("truth.csv", "\n".join(map(",".join, rows)))


@pytest.mark.parametrize(
    ("heading", "values", "cause"),
    [
        ("box_angle", ("0", "30"), "rotated boxes are not read"),
        ("data_split", ("one", "two"), "If it is the split"),
        ("view", ("gate", "lobby"), "a video or a camera"),
    ],
)
def test_a_column_that_may_change_the_score_is_asked_about(heading, values, cause):
    path = with_column(heading, *values)
    with pytest.raises(ce.InputError, match=cause):
        ce.load_ground_truth(path)
    assert len(ce.load_ground_truth(path, columns={"unused": heading})) == 2
    assert len(ce.load_ground_truth(with_column(heading, values[0], values[0]))) == 2


def test_two_columns_for_one_role_must_agree():
    assert ce.load_ground_truth(with_column("width", "9", "9.0")).xywh[:, 2].tolist() == [9, 9]
    with pytest.raises(ce.InputError, match="two columns that may be the y: y, top"):
        ce.load_ground_truth(with_column("top", "0", "5"))


def test_the_images_width_beside_the_boxes():
    truth = ce.load_ground_truth(write("t.csv", "image,x,y,w,h,width,height\na,1,2,3,4,640,480"))
    assert truth.xywh.tolist() == [[1, 2, 3, 4]]
    assert truth.images.sizes.tolist() == [[640, 480]]
