import shutil
from pathlib import Path
from statistics import geometric_mean

import pytest
from PIL import Image

import caltech_eval as ce
from caltech_eval.dropins import cartucho
from support import close, digest, expected, refusal, run, snapshot, write
from support.agreement import (
    assert_agrees,
)

CASES = expected("cartucho")["cases"]


@pytest.mark.parametrize("case", [case for case in CASES if "mAP" in CASES[case]])
def test_console_and_output_file_to_the_character(case, case_folder):
    answers = CASES[case]
    shutil.copytree(case_folder("cartucho", case.partition("+")[0]), "input")
    assert run("map", "-na", "-np", *answers["args"]).stdout == answers["stdout"]
    assert Path("output/output.txt").read_text() == answers["output_txt"]

    ignored = answers["args"][1:] if "ignore" in case else []
    overlaps = [("chair", 0.7), ("sofa", 0.3)] if "iou" in case else []
    result = cartucho.score(Path("input"), ignored, overlaps, bug_for_bug=True)
    assert_agrees(result.value(), answers["mAP"])
    for name in answers["ap"]:
        scores = list(result.per_class[name].values())
        assert_agrees(scores, [answers["ap"][name], answers["lamr"][name]])
    assert case != "sample" or answers["stdout"].endswith("mAP = 31.05%\n")


def test_the_right_miss_rate_is_the_default(case_folder):
    """The revision of 2019 had the right axis, but divided by the images that hold the class."""
    folder, answers = case_folder("cartucho", "dense"), CASES["dense"]
    result = cartucho.score(folder, [], [], bug_for_bug=False)
    assert result.per_class["never_found"]["log_average_miss_rate"] == 1
    assert "1 - precision" in result.notes[-1]
    for name in ("ant", "bee", "crab", "duck", "eel"):
        curve = result.curves[name]
        assert curve.images == 18
        fppi = curve.false_positives / answers["n_images_with_class"][name]
        rates = [[1, *curve.miss_rate[fppi <= 10 ** (quarter / 4)]][-1] for quarter in range(-8, 1)]
        assert geometric_mean(max(rate, 1e-10) for rate in rates) == close(
            answers["lamr_2019_02_to_2020_05"][name]
        )


@pytest.mark.parametrize(
    ("case", "line"),
    [
        ("difficult_first", "100.00% = thing AP "),
        ("name_contains_difficult", "100.00% = difficult_terrain AP "),
    ],
)
def test_inputs_that_stop_the_original(case, line, case_folder):
    assert (
        run("map", "-np", "--input", case_folder("cartucho", case)).stdout.splitlines()[0] == line
    )


@pytest.fixture
def _small():
    write("input/ground-truth/a.txt", "$cat$ 10 10 50 50\n../dog 60 10 90 50")
    write("input/detection-results/a.txt", "$cat$ 0.9 10 10 50 50\nbird 0.5 1 1 9 9")
    Image.new("RGB", (100, 60)).save(write("input/images-optional/a.png"))


@pytest.mark.usefixtures("_small")
def test_plots_and_pictures_are_added_and_nothing_is_deleted():
    write("output/mine.txt", "precious")
    before = snapshot("input")
    run("map")
    plots = [
        "mAP",
        "lamr",
        "ground-truth-info",
        "detection-results-info",
        "classes/$cat$",
        "classes/.._dog",
    ]
    assert {path.as_posix() for path in snapshot("output")} == {
        f"output/{name}"
        for name in ["mine.txt", "output.txt", "images/a.jpg", *(f"{plot}.png" for plot in plots)]
    }
    red, green, _ = Image.open("output/images/a.jpg").getpixel((30, 50))
    assert green > red + 50
    assert snapshot("input") == before


@pytest.mark.usefixtures("_small")
def test_failures_exit_with_2():
    assert "between 0 and 1" in refusal("map", "--set-class-iou", "$cat$", "1.5")
    assert "no class named 'cow'" in refusal("map", "--set-class-iou", "cow", "0.5")
    write("input/ground-truth/b.txt")
    assert "b.txt has no partner" in refusal("map")
    assert not Path("output").exists()


def rows(folder):
    return {
        path.name: [
            [name, *map(float, rest)] for name, *rest in map(str.split, text.decode().splitlines())
        ]
        for path, text in snapshot(folder).items()
    }


def test_its_yolo_converter(public):
    labels = public / "cartucho/yolo/labels"
    run("convert", labels, "--truncate", "--to", "text", "-o", "truncated")
    assert digest(rows("truncated")) == expected("cartucho_converters")["sha256"]["yolo"]
    assert (ce.load_ground_truth(labels).xyxy % 1).any()


def test_its_darknet_converter(public):
    images = write("images.txt", "horses.jpg\nperson.jpg")
    run(
        "convert",
        images,
        public / "cartucho/darknet_log/result.txt",
        "--truth-format",
        "images",
        "--to",
        "text",
        "-o",
        "out",
    )
    assert digest(rows("out")) == expected("cartucho_converters")["sha256"]["darknet_log"]
