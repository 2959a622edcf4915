"""A slice is scored as if its images were the only ones, or its objects the only counted ones."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import caltech_eval as ce
from support import (
    FIXTURES,
    RESULTS,
    TRUTH,
    close,
    csv_rows,
    invoke,
    load,
    refusal,
    run,
    run_json,
    svg_texts,
    write,
)

CALTECH = (TRUTH, RESULTS)
# At the gate, a near person is found and a far one is missed. In the lobby, one of each is found.
PEOPLE = """image,x,y,w,h,camera,distance
a,0,0,20,50,gate,10
a,100,0,10,25,gate,40
b,0,0,20,50,lobby,12
b,100,0,10,25,lobby,45
"""
FOUND = """image,x,y,w,h,score
a,0,0,20,50,0.9
b,0,0,20,50,0.8
b,100,0,10,25,0.7
b,200,0,20,50,0.6
"""


@pytest.fixture
def files():
    return write("truth.csv", PEOPLE), write("found.csv", FOUND)


def counts(entry):
    return tuple(
        entry["counts"][key] for key in ("images", "counted", "true_positives", "false_positives")
    )


def entries(*arguments):
    return run_json("evaluate", *arguments)["results"]


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ("--where camera=gate", (1, 2, 1, 0)),
        ("--where Camera=LOBBY", (1, 2, 2, 1)),
        ("--where camera!=gate", (1, 2, 2, 1)),
        ("--where distance>=30", (2, 2, 1, 1)),  # a detection has no distance
        ("--where height<30", (2, 2, 1, 0)),  # but it has a height
        ("--where camera=lobby --where distance<30", (1, 1, 1, 1)),
        ("--region 90,0,150,0,150,60,90,60", (2, 2, 1, 0)),
    ],
)
def test_what_a_selection_counts(files, selection, expected):
    (entry,) = entries(*files, *selection.split())
    assert counts(entry) == expected
    assert re.search(r"\|(where|region)=", entry["signature"])


@pytest.mark.parametrize("protocol", ["voc2007", "coco", "matlab", "tf-pascal", "crowdhuman"])
def test_under_other_protocols(files, protocol):
    whole, near, far = entries(
        *files, "--by", "distance=30", "--protocol", protocol, "--image-size", 300, 99
    )
    assert (whole["slice"], near["slice"]) == ({}, {"distance": "under 30"})
    assert [counts(one) for one in (near, far)] == [(2, 2, 2, 1), (2, 2, 1, 1)]


def test_corloc_is_of_the_images_with_an_object_of_the_slice():
    truth = write("truth.csv", "image,x,y,w,h\na,0,0,20,50\nb,0,0,10,25")
    found = write("found.csv", "image,x,y,w,h,score\na,0,0,20,50,1")
    _, short, tall = entries(truth, found, "--protocol", "tf-pascal", "--by", "height=30")
    assert (short["metrics"]["corloc"], tall["metrics"]["corloc"]) == (0, 1)


def test_a_selection_that_changes_nothing_keeps_the_signature(files):
    (plain,) = entries(*files)
    (same,) = entries(*files, "--where", "camera=gate,lobby", "--where", "distance<99")
    assert same["signature"] == plain["signature"]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (
            "--by weather",
            "camera, folder. The objects have: height, width, area, distance",
        ),
        ("--where camera=roof", "never 'roof'. It is: gate, lobby"),
        ("--where distance>99", "distance is: 10, 12, 40, 45"),
        ("--where camera=gate --where camera=lobby", "No image has"),
        ("--where camera<3", "camera is no number"),
        ("--where distance<__import__('os')", "is not a number"),
        ("--where camera", "is not a condition"),
        ("--by distance=40,30", "rising numbers"),
        ("--region 0,0,5,5", "three corners"),
    ],
)
def test_refusals(files, selection, message):
    assert message in refusal("evaluate", *files, *selection.split())


def test_too_many_slices(files):
    rows = "".join(f"a,0,0,20,50,{number}\n" for number in range(1001))
    truth = write("many.csv", f"image,x,y,w,h,distance\n{rows}b,0,0,20,50,0")
    assert "1,001 slices" in refusal("evaluate", truth, files[1], "--by", "distance")


def test_images_are_chosen_as_by_pycocotools():
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    folder = FIXTURES / "coco/plain"
    content = json.loads((folder / "gt.json").read_text())
    for place, image in enumerate(content["images"]):
        image["light"] = "day" if place % 3 else "night"
    path = write("gt.json", content)
    result = ce.evaluate(*load(path, folder / "dt.json"), by="light")
    assert len(result.slices) == 2
    for one in result.slices:
        truth = COCO(str(path))
        reference = COCOeval(truth, truth.loadRes(str(folder / "dt.json")), "bbox")
        chosen = [image for image in content["images"] if image["light"] == one.slice["light"]]
        reference.params.imgIds = [image["id"] for image in chosen]
        reference.evaluate(), reference.accumulate(), reference.summarize()
        for key, value in zip(one.metrics, reference.stats, strict=False):
            assert value == -1 or one.metrics[key] == close(value)


def test_by_set_is_each_set_alone(public, usa_test, detector):
    slices = ce.evaluate(usa_test, detector("RPN+BF"), by="set").slices
    assert len(slices) == 5
    for number, one in enumerate(slices, start=1):
        truth = ce.load_ground_truth(public / "caltech/annotations", dataset=f"UsaTest{number:02}")
        alone = ce.evaluate(truth, ce.load_detections(public / "caltech/res/RPN+BF", truth))
        assert (one.metrics, one.counts) == (alone.metrics, alone.counts)


def test_a_slice_has_no_baselines(public):
    arguments = (public / "caltech/annotations", public / "caltech/res/RPN+BF", "--baselines")
    assert not any(one["baseline"] for one in entries(*arguments, "--where", "set=6"))
    sliced = entries(*arguments, "--by", "set")
    assert {one["title"] for one in sliced if one["baseline"]} == {"Reasonable"}


def test_attributes_from_a_table_of_images(files):
    table = write("light.csv", "\ufeffLighting\n\nLight;File\r\nday;a.jpg\r\n")
    _, *slices = entries(*files, "--attributes", table, "--by", "light")
    assert {one["slice"]["Light"]: counts(one) for one in slices} == {
        "day": (1, 2, 1, 0),
        "(none)": (1, 2, 2, 1),
    }
    twice = write("twice.csv", "image,light\na,day\na.jpg,night")
    assert "several rows for 'gate/a'" in refusal("evaluate", *files, "--attributes", twice)


@pytest.mark.parametrize("units", [",lx", "-,lx"])
def test_a_row_of_units_is_not_the_header(files, units):
    table = write("light.csv", f"image,light\n{units}\na,10\nb,900")
    (dark,) = entries(*files, "--attributes", table, "--where", "light<100")
    assert counts(dark) == (1, 2, 1, 0)


def test_merged_cells(files):
    merged = write("merged.csv", re.sub(r"(gate|lobby)(,4)", r"\2", PEOPLE))
    assert "line 3: the camera is missing" in refusal("evaluate", merged, files[1])


def test_a_region_whose_edges_cross_is_refused(files):
    assert "cross" in refusal("evaluate", *files, "--region", "0,0,640,0,0,480,640,480")
    (concave,) = entries(*files, "--region", "0,0,640,0,640,480,320,60,0,480,0,0")
    assert counts(concave) == (2, 4, 3, 1)


def test_a_missing_visibility_is_not_a_low_one():
    rows = "image,x,y,w,h,visibility,ignore\na,10,10,41,100,1,0\na,200,10,41,100,,{}"
    found = write("found.csv", "image,x,y,w,h,score\na,10,10,41,100,0.9"), "--protocol=citypersons"
    assert "no visibility" in refusal("evaluate", write("truth.csv", rows.format(0)), *found)
    (entry,) = entries(write("truth.csv", rows.format(1)), *found)
    assert counts(entry) == (1, 1, 1, 0)


def test_a_visibility_in_percent_is_compared_as_it_is_written():
    truth = write("truth.csv", "image,x,y,w,h,visibility\na,0,0,20,50,100\nb,0,0,20,50,40")
    (entry,) = entries(truth, write("found.csv", FOUND), "--where", "visibility>65")
    assert entry["counts"]["counted"] == 1


def test_a_comma_in_a_number_is_not_guessed(files):
    def light(first, second):
        return "--attributes", write("light.csv", f"image;light\na;{first}\nb;{second}")

    (dark,) = entries(*files, *light("1,200", "900,5"), "--where", "light<100")
    assert counts(dark) == (1, 2, 1, 0)
    assert "'1,200'" in refusal("evaluate", *files, *light("1,200", 30), "--where", "light<100")
    assert "'1,000'" in refusal("evaluate", *files, *light(1200, 30), "--where", "light<1,000")


def test_a_line_break_in_a_cell_does_not_cut_its_row_short(files):
    table = write("light.csv", 'image,note,light\na,"blurred,\nand dark",10\nb,5" lens,900')
    assert "line 2: a quote is not closed" in refusal("evaluate", *files, "--attributes", table)


@pytest.mark.parametrize("typed", ["Rain", "RAIN", "rain."])
def test_a_value_in_two_spellings_is_one_value(files, typed):
    weather = "--attributes", write("weather.csv", f"image,weather\na,rain\nb,{typed}")
    for wanted in ("rain", typed):
        (rain,) = entries(*files, *weather, "--where", f"weather={wanted}")
        assert counts(rain) == (2, 4, 3, 1)
    _, rain = entries(*files, *weather, "--by", "weather")
    assert rain["slice"] == {"weather": "rain"}


def test_attributes_of_cvat_and_coco(files):
    pose = '<attribute name="pose">{}</attribute>'
    box = f'<box label="p" xtl="0" ytl="0" xbr="20" ybr="50">{pose}</box>'
    cvat = write(
        "cvat.xml",
        f'<annotations><image name="a" width="300" height="99">{box.format("sits")}'
        f'<tag label="night"/></image><image name="b" width="300" height="99">{box.format("walks")}'
        "</image></annotations>",
    )
    annotation = {"category_id": 1, "bbox": [0, 0, 20, 50]}
    coco = {
        "images": [
            {"id": 2, "file_name": "b", "night": False},
            {"id": 1, "file_name": "a", "night": True},
        ],
        "categories": [{"id": 1, "name": "p"}],
        "annotations": [
            annotation | {"id": 1, "image_id": 2, "attributes": {"pose": "walks"}},
            annotation | {"id": 2, "image_id": 1, "attributes": {"pose": "sits"}},
        ],
    }
    for truth in (cvat, write("coco.json", coco)):
        assert counts(entries(truth, files[1], "--where", "night=true")[0]) == (1, 1, 1, 0)
        assert counts(entries(truth, files[1], "--where", "pose=walks")[0]) == (2, 1, 1, 2)


def test_a_requirement_holds_for_every_slice(files):
    condition = ("--score", 0.5, "--require", "recall>=70")
    run("evaluate", *files, *condition)
    done = run("evaluate", *files, *condition, "--by", "camera", code=1)
    assert "Not met: recall>=70. found, all, camera=gate has 50" in done.stderr
    assert not ce.require(ce.evaluate(*load(*files), by="camera", score=0.5), "recall>=70")


def test_tables_and_frames_name_the_slices(files):
    rows = csv_rows(run("evaluate", *files, "--by", "camera", "--table", "csv").stdout)
    assert [row["slice_camera"] for row in rows] == ["", "gate", "lobby"]
    result = ce.evaluate(*load(*files), by="camera")
    assert result.to_frame().slice_camera.tolist()[1:] == ["gate", "lobby"]
    boxes = result.to_frame("box").query("outcome == 'missed'")
    assert (boxes.camera.tolist(), boxes.distance.tolist()) == (["gate"], ["40"])
    assert result.to_frame("image").camera.tolist() == ["gate", "lobby"]
    assert re.search(r"gate +1 +1 +0", run("errors", *files, "--by", "camera").stdout)


def test_a_panel_for_each_slice_and_the_worst_first():
    run("plot", *CALTECH, "--by", "set", "-o", "sets.svg")
    assert {"Reasonable (set=set06)", "Reasonable (set=set07)"} <= set(svg_texts("sets.svg"))
    run("report", *CALTECH, "--by", "video", "--resamples", 20, "-o", "page.html")
    table = Path("page.html").read_text().partition("the worst first")[2].partition("</table>")[0]
    slices = ce.evaluate(*load(*CALTECH), by="video").slices
    worst_first = [one.slice["video"] for one in sorted(slices, key=lambda one: -one.value())]
    assert re.findall(r"set\d+/V\d+", table) == worst_first


def test_compare_and_verify(files):
    rows = FOUND.splitlines()
    other = write("other.csv", "\n".join([*rows[:3], "a,100,0,10,25,0.7", rows[4]]))
    options = ("--metric", "AP", "--resamples", 20, "--fail-if-worse")
    run("compare", *files, other, *options)
    verdict = run_json("compare", *files, other, *options, "--by", "camera", code=1)
    assert [one["difference"] for one in verdict["slices"]] == [-0.5, 0.5]
    verdict = run_json("verify", *files, "--metric=AP", "--claim=50.00", "--by=camera", code=1)
    assert "--where camera=gate" in [one["options"] for one in verdict["explanations"]]


def test_check_finds_a_mistake_in_one_slice():
    truth, found = load(*CALTECH)
    is_late = truth.images.frames.video[found.image] == truth.images.frames.video[-1]
    mistaken = replace(found.with_xywh(found.xywh * np.where(is_late, 2, 1)[:, None]), origin=None)
    *others, last = ce.check(truth, mistaken, by="video").slices.values()
    assert "scale" in [finding.kind for finding in last.findings]
    assert not any(finding.kind == "scale" for one in others for finding in one.findings)
    done = invoke("check", *CALTECH, "--where", "video!=set06/V000", "--by", "set")
    assert "set=set07, as it is" in done.stdout


def test_one_of_several_runs(files):
    head, *rows = FOUND.splitlines()
    both = [f"{head},epoch", f"{rows[0]},1", *(f"{row},2" for row in rows)]
    arguments = (files[0], write("both.csv", "\n".join(both)))
    assert "--where epoch=1" in refusal("evaluate", *arguments)
    assert counts(entries(*arguments, "--where", "epoch=2")[0]) == (2, 4, 3, 1)
    run("convert", *arguments, "--to", "coco", "--where", "epoch=1", "-o", "one.json")
    assert len(json.loads(Path("one.json").read_text())) == 1


def test_in_a_paper_file(files):
    paper = write(
        "paper.toml",
        """
        [truth.site]
        path = "truth.csv"
        by = "camera"
        [truth.far]
        path = "truth.csv"
        where = "distance>=30"
        [detector.Mine]
        site = "found.csv"
        far = "found.csv"
        [table.main]
        columns = ["site:all:AP", "far:all:AP"]
        [figure.curves]
        panels = ["site:all:AP"]
        formats = ["svg"]
        """,
    )
    built = ce.build_paper(paper, "out")
    (row,) = csv_rows(Path("out/main.csv"))
    assert list(row.values())[1:5] == ["75.00", "50.00", "100.00", "50.00"]
    assert "camera gate" in built.files["main.md"]
    assert "distance>=30" in built.tables["main"].key[0]
    assert "generic (camera=lobby)" in svg_texts("out/curves.svg")


def test_in_a_training_loop():
    evaluator = ce.Evaluator("generic", boxes="xywh", where="height<30")
    boxes = [[0, 0, 20, 50], [100, 0, 10, 25]]
    evaluator.update([{"boxes": boxes[:1], "scores": [1]}], [{"boxes": boxes}])
    assert evaluator.compute().counts[1:] == (1, 1, 0, 0, 1)


def test_the_height_of_a_picture_is_not_that_of_a_person(files):
    sizes = "--attributes", write("sizes.csv", "image,width,height\na,640,480\nb,320,240")
    (small,) = entries(*files, *sizes, "--where", "height<30")
    assert counts(small) == (2, 2, 1, 0)
    (large,) = entries(*files, *sizes, "--where", "image_height>300")
    assert counts(large) == (1, 2, 1, 0)


@pytest.mark.parametrize("gap", ["", "NaN", "NA", "n/a"])
def test_a_missing_number(files, gap):
    rain = "--attributes", write("rain.csv", f"image,rain,site\na,{gap},x\nb,1.5,y")
    _, wet, unknown = entries(*files, *rain, "--by", "rain=1")
    assert (wet["slice"], counts(wet)) == ({"rain": "1 or more"}, (1, 2, 2, 1))
    assert (unknown["slice"], counts(unknown)) == ({"rain": "(none)"}, (1, 2, 1, 0))


def test_values_that_are_words(files):
    rows = "image,market,site\na,NA,caf\u00e9\nb,EU,cafe\u0301"
    sites = "--attributes", write("sites.csv", rows)
    _, *slices = entries(*files, *sites, "--by", "market", "--by", "site")
    assert [tuple(one["slice"].values()) for one in slices] == [("EU", "café"), ("NA", "café")]
    (both,) = entries(*files, *sites, "--where", "site=cafe\u0301")
    assert counts(both) == (2, 4, 3, 1)


def test_a_value_that_looks_like_a_comparison(files):
    speeds = "--attributes", write("speeds.csv", "image,speed\na,<30\nb,>=30")
    (slow,) = entries(*files, *speeds, "--where", "speed=<30")
    assert counts(slow) == (1, 2, 1, 0)
    assert "never '<30'" in refusal("evaluate", *files, "--where", "distance=<30")


def test_a_region_in_fractions(files):
    message = refusal("evaluate", *files, "--region", "0,0,0.5,0,0.5,1,0,1")
    assert "within the region. Its corners are in pixels." in message


def test_one_attribute_twice(files):
    message = refusal("evaluate", *files, "--by", "height=30", "--by", "height=40")
    assert "height twice" in message


def test_by_nothing_in_python(files):
    truth = ce.load_ground_truth(files[0])
    assert not ce.evaluate(truth, ce.load_detections(files[1], truth), by=None).slices


def test_occlusion_is_an_attribute_and_a_column(files):
    box = '<box label="person" occluded="{}" xtl="0" ytl="0" xbr="20" ybr="50"/>'
    image = '<image name="{}" width="640" height="480">{}</image>'
    images = image.format("a", box.format(0)) + image.format("b", box.format(1))
    cvat = write("cvat.xml", f"<annotations><version>1.1</version>{images}</annotations>")
    (hidden,) = entries(cvat, files[1], "--where", "occluded=1")
    assert counts(hidden) == (2, 1, 1, 2)

    truth = ce.load_ground_truth(TRUTH)
    boxes = ce.evaluate(truth, ce.load_detections(RESULTS, truth)).to_frame("box")
    levels = boxes[boxes.side == "ground truth"].sort_values("index").occlusion
    assert levels.tolist() == truth.occluded.tolist()


def test_slices_of_signed_numbers_have_their_own_macros(files):
    write("lanes.csv", "image,lane\na,-1.5\nb,1.5")
    recipe = """version = 1
[truth.road]
path = "truth.csv"
attributes = "lanes.csv"
by = "lane"
[detector.Ours]
road = "found.csv"
[table.main]
columns = ["road:all"]
rows = [["Ours"]]
"""
    run("paper", write("paper.toml", recipe), "-o", "out")
    macros = Path("out/numbers.tex").read_text()
    assert "MainOursRoadLaneMinusOnePointFive" in macros
    assert "MainOursRoadLaneOnePointFive" in macros


def test_check_names_the_slice(files):
    assert "all (where distance<30), as" in run("check", *files, "--where", "distance<30").stdout


def test_a_size_needs_pixels_under_every_protocol():
    write("labels/a.txt", "0 0.5 0.5 0.2 0.4")
    write("found/a.txt", "0 0.5 0.5 0.2 0.4 0.9")
    arguments = "labels", "found", "--where", "height>30"
    error = refusal("evaluate", *arguments).partition("Error")[2]
    assert "--image-size" in error
    assert "--protocol" not in error
    assert counts(entries(*arguments, "--image-size", 100, 100)[0]) == (1, 1, 1, 0)
