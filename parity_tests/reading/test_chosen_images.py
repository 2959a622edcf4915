"""Exactly the images that were asked for are scored."""

import json
from pathlib import Path

import pytest
from PIL import Image

import caltech_eval as ce
from support import refusal, run, run_json, write, write_seq

BOX = "0,0,20,50"


def table(path, images):
    heading = "image,x,y,w,h" + (",score" if "found" in path else "")
    rows = [f"{name},{BOX}" + (",0.9" if "found" in path else "") for name in images]
    return write(path, "\n".join([heading, *rows]))


def counts(*arguments):
    keys = ("images", "counted", "true_positives", "false_positives")
    results = run_json("evaluate", *arguments)["results"]
    return [tuple(one["counts"][key] for key in keys) for one in results]


def test_a_list_of_names_in_python():
    truth = ce.load_ground_truth(table("truth.csv", "abc"), images=["c.jpg", "a"])
    found = ce.load_detections(table("found.csv", "ab"), truth)
    assert sorted(truth.images.names) == ["a", "c"]
    assert ce.evaluate(truth, found).counts.true_positives == len(found) == 1
    assert "1 other image with 1 box left out" in truth.notes[0]


def test_no_detection_is_left():
    arguments = table("truth.csv", "ab"), table("found.csv", "b"), "--images", write("a.txt", "a")
    assert "found.csv" in refusal("evaluate", *arguments).partition("Error")[2]


def test_all_detectors_get_the_same_empty_images():
    arguments = table("truth.csv", "a"), table("found1.csv", "ab"), table("found2.csv", "ac")
    message = refusal("evaluate", *arguments)
    assert "--unannotated empty" in message
    assert "--unannotated skip" in message
    assert counts(*arguments, "--unannotated", "empty") == [(3, 1, 1, 1)] * 2
    assert counts(*arguments, "--unannotated", "skip") == [(1, 1, 1, 0)] * 2
    run("compare", *arguments, "--unannotated", "empty", "--resamples", 20)
    run("check", *arguments[:2], "--unannotated", "empty", code=0)


def test_a_split_of_a_table():
    truth = write("truth.csv", f"image,x,y,w,h,split\na,{BOX},train\nb,{BOX},test\nc,{BOX},test")
    found = table("found.csv", "b")
    assert "--split test" in refusal("evaluate", truth, found)
    assert counts(truth, found, "--split", "TEST") == [(2, 2, 1, 0)]
    assert "the split test" in run("evaluate", truth, found, "--split", "test").stderr
    assert "train, test" in refusal("evaluate", truth, found, "--split", "val")


@pytest.mark.parametrize("typed", ["Test", "test."])
def test_a_split_in_two_spellings_is_one_split(typed):
    rows = f"image,x,y,w,h,split\na,{BOX},train\nb,{BOX},test\nc,{BOX},{typed}"
    assert ce.load_ground_truth(write("truth.csv", rows), split="test").images.names == ("b", "c")


def test_a_subset_of_cvat_in_two_spellings_is_one_split():
    image = '<image name="{}" subset="{}" width="9" height="9"/>'
    images = "".join(map(image.format, "abc", ["Train", "Test", "test"]))
    truth = write("truth.xml", f"<annotations>{images}</annotations>")
    assert ce.load_ground_truth(truth, split="test").images.names == ("b", "c")


@pytest.mark.parametrize("heading", ["set", "folder"])
def test_splits_under_another_heading(heading):
    rows = f"image,x,y,w,h,{heading}\na,{BOX},train\nb,{BOX},test\nc,{BOX},test"
    files = write("truth.csv", rows), table("found.csv", "b")
    assert "--split test" in refusal("evaluate", *files)
    assert counts(*files, "--split", "test") == [(2, 2, 1, 0)]


def test_the_folders_of_one_split():
    truth = write("truth.csv", f"image,x,y,w,h,folder\na,{BOX},test/day\nb,{BOX},test/night")
    assert counts(truth, table("found.csv", "ab")) == [(2, 2, 2, 0)]
    write(truth, f"{truth.read_text()}\nc,{BOX},train/day")
    assert counts(truth, table("found.csv", "ab"), "--split", "test") == [(2, 2, 2, 0)]


@pytest.mark.parametrize("blank", ["", "NA"])
def test_a_row_without_its_split_is_not_left_out(blank):
    truth = write("truth.csv", f"image,split,x,y,w,h\na,train,{BOX}\nb,test,{BOX}\nb,{blank},{BOX}")
    with pytest.raises(ce.InputError, match="line 4: the split is missing"):
        ce.load_ground_truth(truth, split="test")


@pytest.mark.parametrize("side", ["truth", "found", "list"])
def test_some_names_have_lost_their_zeros(side):
    names = dict.fromkeys(["truth", "found", "list"], ("0998", "0999", "1000"))
    names[side] = ("998", "999", "1000")
    files = table("truth.csv", names["truth"]), table("found.csv", names["found"])
    listing = write("list.txt", "\n".join(names["list"]))
    assert counts(*files, "--images", listing) == [(3, 3, 3, 0)]
    assert counts(*files, "--unannotated", "skip") == [(3, 3, 3, 0)]


def test_names_that_differ_only_in_zeros_stay_apart():
    files = table("truth.csv", ["01", "001"]), table("found.csv", ["001", "01"])
    assert counts(*files) == [(2, 2, 2, 0)]
    files = table("truth.csv", ["001.jpg"]), table("found.csv", ["001.jpg", "1.jpg"])
    assert counts(*files, "--unannotated", "empty") == [(2, 1, 1, 1)]


def test_lost_zeros_do_not_join_two_splits():
    truth = write("truth.csv", f"image,x,y,w,h,split\n1.jpg,{BOX},train\n001.jpg,{BOX},val")
    write(truth, f"{truth.read_text()}\nb.jpg,{BOX},val")
    assert counts(truth, table("found.csv", ["1.jpg", "b.jpg"]), "--split", "val") == [(2, 2, 1, 0)]


def test_row_numbers_are_no_names_without_zeros():
    truth = table("truth.csv", ["000.jpg", "001.jpg"])
    weather = write("weather.csv", ",frame,weather\n0,001.jpg,sun\n1,000.jpg,rain")
    images = ce.load_ground_truth(truth, attributes=weather).images
    assert images.attributes["weather"].tolist() == ["rain", "sun"]
    listing = write("list.csv", "0\n001.jpg")
    assert ce.load_ground_truth(truth, images=listing).images.names == ("001.jpg",)


def test_a_split_that_the_files_do_not_have():
    with pytest.raises(ce.InputError, match=r"no splits.*images="):
        ce.load_ground_truth(table("truth.csv", "a"), split="val")


def yolo_folders(names_of_split):
    for split, names in names_of_split.items():
        for name in names:
            write(f"labels/{split}/{name}.txt", "0 0.5 0.5 0.2 0.4")


@pytest.mark.parametrize("options", [{}, {"images": "images"}])
def test_the_pictures_of_another_split_are_no_empty_images(options):
    yolo_folders({"val": "ab", "test": "c"})
    for name in ("val/a", "val/b", "val/empty1", "test/c", "test/empty2"):
        Path("images", name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (100, 100)).save(f"images/{name}.png")
    truth = ce.load_ground_truth("labels", split="test", **options)
    assert truth.images.names == ("c", "empty2")


@pytest.fixture(params=["a table", "folders"])
def splits(request):
    """The image a is for training, and b and c are for testing."""
    if request.param == "a table":
        rows = f"image,x,y,w,h,split\na,{BOX},train\nb,{BOX},test\nc,{BOX},test"
        return write("truth.csv", rows)
    corners = "<xmin>0</xmin><ymin>0</ymin><xmax>20</xmax><ymax>50</ymax>"
    xml = f"<annotation><object><name>person</name><bndbox>{corners}</bndbox></object></annotation>"
    for name in ("train/a", "test/b", "test/c"):
        write(f"truth/{name}.xml", xml)
    return "truth"


def test_a_split_does_not_hide_false_positives_on_empty_images(splits):
    arguments = splits, table("found.csv", "abd"), "--split", "test"
    message = refusal("evaluate", *arguments)
    assert "the image 'd'" in message
    assert "--unannotated empty" in message
    assert counts(*arguments, "--unannotated", "empty") == [(3, 2, 1, 1)]
    assert counts(*arguments, "--unannotated", "skip") == [(2, 2, 1, 0)]
    assert counts(splits, table("found.csv", "ab"), "--split", "test") == [(2, 2, 1, 0)]


def test_a_listed_image_of_another_split_is_not_empty(splits):
    arguments = splits, table("found.csv", "abd"), "--split", "test"
    assert counts(*arguments, "--images", write("night.txt", "a\nb\nd")) == [(2, 1, 1, 1)]


def test_splits_that_number_their_images_anew():
    rows = f"image,x,y,w,h,split\na,{BOX},train\nb,{BOX},train\na,{BOX},test"
    arguments = write("truth.csv", rows), table("found.csv", "ab"), "--split", "test"
    assert "the image 'b'" in refusal("evaluate", *arguments)
    assert counts(*arguments, "--images", write("test.txt", "a\nb")) == [(2, 1, 1, 1)]


def test_empty_images_need_ids_where_the_results_have_no_names():
    box = {"category_id": 1, "bbox": [0, 0, 20, 50]}
    annotations = {
        "images": [{"id": 7, "file_name": "a.jpg"}],
        "annotations": [{"id": 1, "image_id": 7, **box}],
        "categories": [{"id": 1, "name": "person"}],
    }
    results = [{"image_id": number, "score": 0.9, **box} for number in (7, 20)]
    files = write("truth.json", json.dumps(annotations)), write("found.json", json.dumps(results))
    arguments = *files, "--unannotated", "empty", "--images"
    assert "the id after each name" in refusal("evaluate", *arguments, write("names.txt", "a\nb"))
    assert counts(*arguments, write("ids.txt", "a 7\nb 20")) == [(2, 1, 1, 1)]


def split_table(numbers):
    rows = [f"{number},{split},{BOX}" for split in numbers for number in numbers[split]]
    return write("truth.csv", "\n".join(["image,split,x,y,w,h", *rows]))


def split_folders(numbers):
    for split in numbers:
        for number in numbers[split]:
            write(f"labels/{split}/{number:06}.txt", "person 0 0 20 50")
    return "labels"


def results_by_id(ids, path="found.json"):
    found = [{"image_id": one, "bbox": [0, 0, 20, 50], "score": 0.9} for one in ids]
    return write(path, json.dumps(found))


@pytest.mark.parametrize("make_truth", [split_table, split_folders])
def test_an_id_that_no_split_has_is_asked_about(make_truth):
    truth = make_truth({"val": [10, 20], "train": [30, 40]})
    assert counts(truth, results_by_id([10, 20, 30]), "--split", "val") == [(2, 2, 2, 0)]
    arguments = truth, results_by_id([10, 20, 30, 15]), "--split", "val"
    message = refusal("evaluate", *arguments)
    assert "image id 15" in message
    assert "--unannotated empty" in message
    assert counts(*arguments, "--unannotated", "empty") == [(3, 2, 2, 1)]
    assert counts(*arguments, "--unannotated", "skip") == [(2, 2, 2, 0)]


def test_a_frame_that_no_split_has_is_asked_about():
    for split, frame in [("val", 29), ("val", 59), ("train", 89)]:
        write(f"labels/{split}/set06_V000_I{frame:05}.txt", "person 100 100 141 200")

    def arguments(*frames):
        write("found/set06/V000.txt", "".join(f"{one},100,100,41,100,0.9\n" for one in frames))
        return "labels", "found", "--split", "val", "--protocol", "generic"

    assert counts(*arguments(30, 60, 90)) == [(2, 2, 2, 0)]
    with_stray = arguments(30, 60, 90, 120)
    assert "frame 120 of set06/V000" in refusal("evaluate", *with_stray)
    assert counts(*with_stray, "--unannotated", "empty") == [(3, 2, 2, 1)]
    assert counts(*with_stray, "--unannotated", "skip") == [(2, 2, 2, 0)]


@pytest.mark.parametrize("by_id", [True, False])
def test_an_annotated_image_outside_the_only_image_set_is_not_empty(by_id):
    corners = "<xmin>0</xmin><ymin>0</ymin><xmax>20</xmax><ymax>50</ymax>"
    xml = f"<annotation><object><name>person</name><bndbox>{corners}</bndbox></object></annotation>"
    names = ["000010", "000020", "000030"]
    for name in names:
        write(f"voc/Annotations/{name}.xml", xml)
    write("voc/ImageSets/Main/test.txt", "000010\n000020")
    found = results_by_id(map(int, names)) if by_id else table("found.csv", names)
    assert counts("voc", found, "--unannotated", "empty") == [(2, 2, 2, 0)]


def test_a_further_frame_is_empty_whatever_the_results_format():
    for frame in (29, 59):
        write(f"truth/set06_V000_I{frame:05}.txt", "% bbGt version=3\nperson 0 0 20 50" + " 0" * 7)
    write("found/set06/V000.txt", "".join(f"{one},{BOX},0.9\n" for one in (30, 60, 90)))
    by_name = table("found.csv", [f"set06_V000_I{frame:05}" for frame in (29, 59, 89)])
    for found in ("found", by_name):
        arguments = "truth", found, "--protocol", "generic"
        assert counts(*arguments, "--unannotated", "empty") == [(3, 2, 2, 1)]
        assert counts(*arguments, "--unannotated", "skip") == [(2, 2, 2, 0)]


def test_a_column_that_serves_for_slices_is_not_called_unused():
    truth = write("truth.csv", f"image,x,y,w,h,weather\na,{BOX},rain\nb,{BOX},sun")
    said = run("evaluate", truth, table("found.csv", "ab"), "--by", "weather").stderr
    assert "columns without a role: weather" in said
    assert "not used" not in said


def test_a_voc_result_file_with_two_runs():
    rows = "image,score,x1,y1,x2,y2,model\na,0.9,0,0,20,50,small\na,0.8,0,0,20,50,large"
    arguments = table("truth.csv", "a"), write("comp4_det_test_person.txt", rows)
    assert "--where model=small" in refusal("evaluate", *arguments)
    assert counts(*arguments, "--where", "model=large") == [(1, 1, 1, 0)]


def test_a_folder_of_videos_chooses_their_frames():
    frames = [f"set06_V{video:03}_I00029" for video in (0, 1)]
    write_seq("videos/set06/V001.seq", [b"\xff\xd8abc"] * 30)
    truth = ce.load_ground_truth(table("truth.csv", frames), images="videos")
    assert truth.images.names == (frames[1],)
    with pytest.raises(ce.InputError, match="No video in videos"):
        ce.load_ground_truth(table("truth.csv", frames[:1]), images="videos")


def coco_truth(ids):
    images = [{"id": number, "file_name": f"{name}.jpg"} for name, number in ids.items()]
    boxes = [{"image_id": one, "category_id": 1, "bbox": [0, 0, 20, 50]} for one in ids.values()]
    classes = [{"id": 1, "name": "person"}]
    return write("truth.json", {"images": images, "annotations": boxes, "categories": classes})


def test_an_empty_image_does_not_get_the_id_of_one_that_is_left_out():
    files = coco_truth({"a": 1, "b": 2, "c": 3}), results_by_id([1, 2, 3])
    choice = "--images", write("list.txt", "a\nb\nd"), "--unannotated", "empty"
    assert counts(*files, *choice) == [(3, 2, 2, 0)]


def test_results_by_id_on_an_empty_image_and_on_one_that_is_left_out():
    found = results_by_id([11, 15, 20, 31])
    by_name = table("truth.csv", ["011.jpg", "015.jpg", "020.jpg"]), found
    assert counts(*by_name, "--images", write("list.txt", "011\n015\n031")) == [(3, 2, 2, 1)]
    by_id = coco_truth({"a": 11, "b": 15, "c": 20}), found, "--unannotated", "empty"
    assert counts(*by_id, "--images", write("ids.txt", "a 11\nb 15\nd 31")) == [(3, 2, 2, 1)]


@pytest.mark.parametrize("other", ["v1/3", "v2/1"])
@pytest.mark.parametrize("zeros", ["", "00"])
def test_a_frame_of_another_split_is_not_empty(other, zeros):
    frames = {"v1/1": "val", "v1/2": "val", other: "train"}
    rows = [f"{frame.replace('/', ',')},{split},{BOX}" for frame, split in frames.items()]
    truth = write("truth.csv", "\n".join(["video,frame,split,x,y,w,h", *rows]))
    found = table("found.csv", [frame.replace("/", f"/{zeros}") for frame in [*frames, "v1/9"]])
    assert counts(truth, found, "--split", "val", "--unannotated", "empty") == [(3, 2, 2, 1)]


def test_a_listed_empty_frame_with_a_flat_name():
    files = table("truth.csv", ["v1/001"]), table("found.csv", ["v1/1", "v1/2"])
    assert counts(*files, "--images", write("list.txt", "v1_001\nv1_002")) == [(2, 1, 1, 1)]


def test_a_flat_name_is_found_beside_an_empty_image_of_the_same_number():
    files = table("truth.csv", ["camA_0001"]), table("found.csv", ["camA/0001", "camB/0001"])
    listed = write("list.txt", "camA/0001.jpg\ncamB/0001.jpg")
    assert counts(*files, "--images", listed) == [(2, 1, 1, 1)]


@pytest.mark.parametrize("in_results", ["{}/{}", "{}/{:04}", "{}_{}", "{}_{:04}.jpg"])
@pytest.mark.parametrize("in_truth", ["{}/{}", "{}/{:04}", "{}_{:04}"])
def test_any_spelling_of_a_camera_and_a_number(in_truth, in_results):
    def found(*images):
        return table("found.csv", [in_results.format(*image) for image in images])

    truth = split_table({"val": [in_truth.format("a", 1)], "train": [in_truth.format("b", 1)]})
    if (in_truth, in_results) == ("{}_{:04}", "{}_{}"):  # no folder, so a_1 is another name
        assert "lacks" in refusal("evaluate", truth, found(("a", 1)), "--split", "val")
        return
    arguments = truth, found(("a", 1), ("b", 1), ("a", 9)), "--split", "val"
    assert counts(*arguments, "--unannotated", "empty") == [(2, 1, 1, 1)]
    listed = write("list.txt", in_truth.format("a", 1) + "\n" + in_results.format("a", 9))
    assert counts(*arguments, "--images", listed) == [(2, 1, 1, 1)]


@pytest.mark.parametrize("listed", ["a\nb\nd", "a\nb\nc\nd"])
def test_an_id_is_not_made_up_for_an_empty_image(listed):
    files = coco_truth({"a": 1, "b": 2, "c": 3}), results_by_id([1, 2, 4])
    choice = "--images", write("list.txt", listed), "--unannotated", "empty"
    assert "the id after each name" in refusal("evaluate", *files, *choice)


@pytest.mark.parametrize(("further", "images"), [(50, 3), (3, 4), (60, 4)])
@pytest.mark.parametrize("as_tables", [False, True])
def test_several_detectors_share_an_empty_image_by_its_id(as_tables, further, images):
    found = results_by_id([1, 50]), results_by_id([2, further], "other.json")
    if as_tables:
        found = table("found.csv", [1, 50]), table("found2.csv", [2, further])
    arguments = coco_truth({"a": 1, "b": 2}), *found, "--unannotated", "empty"
    assert counts(*arguments) == [(images, 2, 1, 1)] * 2


@pytest.mark.parametrize("order", [1, -1])
def test_an_empty_image_by_name_may_be_another_detector_s_by_id(order):
    found = [table("found.csv", "ad"), results_by_id([1, 3], "other.json")][::order]
    arguments = coco_truth({"a": 1, "b": 2}), *found, "--unannotated", "empty"
    assert "the id after each name" in refusal("evaluate", *arguments)


@pytest.mark.parametrize("further", [99, 102])
def test_ids_that_count_from_neither_0_nor_1_are_not_one_off(further):
    files = coco_truth({"a": 100, "b": 101}), results_by_id([100, 101, further])
    assert "--frame-base" not in refusal("evaluate", *files)
    assert counts(*files, "--unannotated", "empty") == [(3, 2, 2, 1)]


@pytest.mark.parametrize("empty", ["b", "z"])
def test_an_empty_image_of_one_detector_does_not_shift_another_s_positions(empty):
    truth = write("truth.csv", f"image,x,y,w,h\na,{BOX}\nc,100,0,20,50")
    by_position = write("by_position.txt", "1 0 0 20 50 0.9\n2 100 0 20 50 0.8")
    arguments = truth, by_position, table("found.csv", ["a", empty]), "--unannotated", "empty"
    assert counts(*arguments) == [(3, 2, 2, 0), (3, 2, 1, 1)]
