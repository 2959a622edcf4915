import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import caltech_eval as ce
from support import (
    RESULTS,
    TRUTH,
    case_score,
    close,
    expected,
    headline,
    load,
    refusal,
    run,
    run_json,
    snapshot,
    write,
)

ANSWERS = expected("caltech/generated")["cases"]["case1"]


@pytest.fixture
def mine():
    return Path(shutil.copytree(RESULTS, "mine"))


def test_json_has_an_entry_per_detector_and_subset(mine):
    results = run_json(
        "evaluate", TRUTH, RESULTS, mine, "--subset", "reasonable", "--subset", "OCC=HEAVY"
    )["results"]
    assert [(r["detector"], r["protocol"], r["subset"]) for r in results] == [
        (name, "caltech", subset)
        for name in ("Generated", "mine")
        for subset in ("Reasonable", "Occ=heavy")
    ]
    first = results[0]
    assert (
        first["metrics"]["log_average_miss_rate"]
        == first["per_class"]["person"]["log_average_miss_rate"]
        == case_score()
    )
    assert list(first["counts"].values()) == [200, 174, 273, 139, 217, 158]
    assert first["signature"].startswith("caltech|Reasonable|truth=")
    assert first["signature"].endswith(f"|images=200|counted=174|caltech-eval={ce.__version__}")


def test_the_table_says_that_the_benchmark_is_partial():
    result = run("evaluate", TRUTH, RESULTS)
    assert "50.94" in result.stdout
    assert "not the full benchmark: only 4 of the 66 videos" in result.stdout
    assert result.stderr.count("Read ") == 2


def test_all_subsets_are_printed_in_full():
    printed = run("evaluate", TRUTH, RESULTS, "--all-subsets").stdout
    assert all(
        subset in printed and f"{100 * answer['lamr']:.2f}" in printed
        for subset, answer in ANSWERS.items()
    )


@pytest.mark.parametrize(
    ("options", "subset", "signed"),
    [
        ("--overlap 0.75", "Overlap=75", "|overlap=0.75|"),
        ("--height 20 inf --visibility 0.2 inf", "All", "|height=20,inf|visibility=0.2,inf|"),
        (
            "--set expansion=1.5 --set border=5,5,635,475",
            "Expand=150",
            "Reasonable|expansion=1.5|truth",
        ),
    ],
)
def test_custom_settings_are_applied_and_signed(options, subset, signed):
    (result,) = run_json("evaluate", TRUTH, RESULTS, *options.split())["results"]
    assert result["metrics"]["log_average_miss_rate"] == close(ANSWERS[subset]["lamr"])
    assert signed in result["signature"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--overlap 50", "overlap"),
        ("--overlap nan", "overlap"),
        ("--height 80 30", "lower end first"),
        ("--set boder=none", "border"),
        ("--subset Resonable", "Reasonable, All"),
        ("--protocol calteck", "caltech"),
        ("--dataset UsaTrain", "--dataset"),
    ],
)
def test_bad_options(options, message):
    assert message in refusal("evaluate", TRUTH, RESULTS, *options.split())


def test_another_frame_step():
    (result,) = run_json("evaluate", TRUTH, RESULTS, "--step", 60)["results"]
    assert result["counts"]["images"] == 100
    assert "frame step is 60" in " ".join(result["notes"])


def test_undefined_is_null():
    assert headline(TRUTH, RESULTS, "--height", 9000, "inf") is None


def test_detectors_with_one_name_are_told_apart():
    paths = [shutil.copytree(RESULTS, f"runs/{run_name}/HOG") for run_name in "ab"]
    results = run_json("evaluate", TRUTH, *paths)["results"]
    assert [result["detector"] for result in results] == ["a/HOG", "b/HOG"]
    assert all("height_factor" in result["signature"] for result in results)


def test_empty_files_mean_no_detections(mine):
    for path in mine.rglob("*.txt"):
        write(path)
    assert headline(TRUTH, mine) == 1


def test_per_frame_files_alone_or_beside_joined_ones(mine):
    for path in sorted(mine.rglob("*.txt")):
        rows = np.loadtxt(path, delimiter=",")
        for frame in range(30, int(rows[:, 0].max()) + 1, 30):
            np.savetxt(
                write(path.with_suffix("") / f"I{frame - 1:05}.txt"), rows[rows[:, 0] == frame, 1:]
            )
        path.unlink()
        before = snapshot(mine)
        assert headline(TRUTH, mine) == case_score()
        assert snapshot(mine) == before


def test_a_missing_video(mine):
    (mine / "set07/V001.txt").unlink()
    message = refusal("evaluate", TRUTH, mine)
    assert "set07/V001.txt" in message
    assert "an empty file means no detections" in message


@pytest.mark.parametrize("line", [1, 3])
@pytest.mark.parametrize(
    "row",
    ["30,1,2,3,4", "30,1,2", "30,nan,2,3,4,5", "30,1,2,inf,4,5", "30,1,x,3,4,5", "30,1,,3,4,5"],
)
def test_a_bad_row_is_named(mine, row, line):
    rows = ["30,1,2,3,4,5", "", "30,1,2,3,4,5"]
    rows[line - 1] = row
    write(mine / "set06/V001.txt", "\n".join(rows))
    assert f"{Path('set06/V001.txt')}, line {line}:" in refusal("evaluate", TRUTH, mine)


def test_a_file_of_words_is_not_taken_for_an_empty_one(mine):
    write(mine / "set06/V001.txt", "CUDA out of memory")
    assert str(Path("set06/V001.txt")) in refusal("evaluate", TRUTH, mine)


@pytest.mark.parametrize("frames", [(29, 59), range(60)])
def test_frames_counted_from_zero(mine, frames):
    for path in mine.rglob("*.txt"):
        write(path, "".join(f"{frame},1,2,30,60,1\n" for frame in frames))
    assert "--frame-base 0" in refusal("evaluate", TRUTH, mine)


def test_one_video_counted_from_zero_is_refused_but_a_dummy_row_is_not(mine):
    write(mine / "set07/V001.txt", "".join(f"{frame},1,2,30,60,1\n" for frame in (29, 59, 89)))
    assert "set07/V001 count frames from 0" in refusal("evaluate", TRUTH, mine)
    write(mine / "set07/V001.txt", "1,0,0,0,0,0")
    assert headline(TRUTH, mine, "--as-is") < 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "person 1O 1O 50 110\nperson 1 1 50 110"),
        ("a.csv", "image,x,y,w,h\na,n/a,n/a,n/a,5\na,1,1,5,5"),
    ],
)
def test_a_mistyped_first_row_is_not_taken_for_a_title(name, text):
    assert name in refusal("evaluate", write(name, text), RESULTS)


def test_a_lone_class_that_is_no_person_must_be_named():
    write("mine/set06_V000_I00029.txt", "car 0.9 10 10 50 110")
    assert "--class" in refusal("evaluate", TRUTH, "mine")


def test_results_pickle():
    result = ce.evaluate(*load(TRUTH, RESULTS), "coco")
    assert repr(result.metrics) == repr(pickle.loads(pickle.dumps(result)).metrics)


def test_boxes_without_size_are_scored_and_counted(mine):
    for path in mine.rglob("*.txt"):
        write(path, "30,1,2,0,60,1\n30,1,2,-4,60,1\n30,1,2,4,0,1\n")
    result = run("evaluate", TRUTH, mine, "--json")
    assert "12 boxes of zero or negative size" in result.stderr
    assert '"false_positives": 8' in result.stdout


def test_a_folder_of_several_detectors_is_not_merged():
    for name in "ab":
        shutil.copytree(RESULTS, f"res/{name}")
    assert "res/*" in refusal("evaluate", TRUTH, "res")


def test_wrong_paths():
    assert "does not exist" in refusal("evaluate", "nowhere", RESULTS)
    assert "not ground truth" in refusal("evaluate", RESULTS, TRUTH)
