"""A claim is reproduced only by the user's own files, and a near miss is explained."""

import pytest

import caltech_eval as ce
from caltech_eval.cli.demo import DATA
from support import close, headline, refusal, run, run_json, write

TRUTH, MINE = DATA / "annotations", DATA / "res/Two-stage"  # 19.5706
PAPER = f"[truth.demo]\npath = '{TRUTH}'\n[detector.Mine]\ndemo = '{MINE}'\n"


@pytest.mark.parametrize(("claim", "is_cut"), [("19.5", True), ("19", True), ("19.4", False)])
def test_a_claim_with_its_digits_cut(claim, is_cut):
    verdict = run_json("verify", TRUTH, MINE, "--claim", claim, code=1)
    cut = [one for one in verdict["explanations"] if "digits cut" in one["description"]]
    assert len(cut) == is_cut
    for one in cut:
        run("verify", TRUTH, MINE, "--claim", claim, *one["options"].split())


@pytest.mark.parametrize(("tolerance", "code"), [(0.1, 0), (0.05, 1), (0, 1), (-1, 2), ("nan", 2)])
def test_tolerance(tolerance, code):
    run("verify", TRUTH, MINE, "--claim=19.65", f"--tolerance={tolerance}", code=code)
    text = f'{PAPER}[claims.Mine]\ntolerance = {tolerance}\n"demo:R" = "19.65"'
    done = run("paper", write("paper.toml", text), code=code)
    assert ("within 0.1 points" in done.stdout) == (code == 0)


def test_a_broken_run_does_not_reproduce_a_fraction():
    write("truth.csv", "image,x,y,w,h\n" + "".join(f"{n},0,0,9,9\n" for n in range(200)))
    write("found.csv", "image,x,y,w,h,score\n0,0,0,9,9,1")
    arguments = "verify", "truth.csv", "found.csv", "--metric=AP"
    assert "Write 50, or else 0.5%" in refusal(*arguments, "--claim=0.5")
    run(*arguments, "--claim=0.5%")
    text = "[truth.t]\npath='truth.csv'\n[detector.A]\nt='found.csv'\n[claims.A]\ntolerance=0.5\n"
    assert "fraction" in refusal("paper", write("paper.toml", f"{text}'t:all:AP'='0.347'"))


def test_a_claim_is_never_checked_on_a_shipped_baseline(public):
    text = f"""
        [truth.caltech]
        path = '{public}/caltech/annotations'
        [detector."RPN+BF (mine)"]
        caltech = '{public}/caltech/res/HOG'
        [claims."RPN+BF"]
        "caltech:Reasonable" = "9.58"
    """
    assert "RPN+BF (mine)" in refusal("paper", write("paper.toml", text))


@pytest.mark.parametrize(
    "parts",
    [
        {"a": ["a,cat"], "b": ["b,cat", "b,dog"]},
        {"cat": ["a,cat", "b,cat"], "dog": ["b,dog"]},
        {"a": ["a,cat"], "b": []},
        {"1a": ["a,cat"], "1b": ["b,cat"], "2a": ["a,cat"], "2b": ["b,cat"]},
    ],
    ids=["per image", "per class", "one is empty", "of two runs"],
)
def test_the_parts_of_a_run_are_not_runs(parts):
    write("truth.csv", "image,class,x,y,w,h\na,cat,0,0,9,9\nb,cat,0,0,9,9\nb,dog,0,0,9,9")
    paths = []
    for name, rows in parts.items():
        lines = ["image,class,score,x,y,w,h", *(f"{row},1,0,0,9,9" for row in rows)]
        paths.append(write(f"dt/{name}.csv", "\n".join(lines)))
    assert "parts of one run" in refusal("evaluate", "truth.csv", *paths, "--summary")
    text = "[truth.t]\npath='truth.csv'\n[detector.A]\nt='dt/*.csv'\n[table.a]\ncolumns=['t:all']"
    assert "parts of one run" in refusal("paper", write("paper.toml", text))


def test_an_untrained_checkpoint_is_a_run():
    write("truth.csv", "image,x,y,w,h\na,0,0,9,9\nb,0,0,9,9")
    write("epoch0.csv", "image,score,x,y,w,h\n")
    write("epoch1.csv", "image,score,x,y,w,h\na,1,0,0,9,9\nb,1,0,0,9,9")
    found = run_json("evaluate", "truth.csv", "epoch0.csv", "epoch1.csv", "--summary")
    assert found["summary"][0]["best_detector"] == "epoch1"


def test_shards_that_share_an_image_are_parts_and_a_stray_box_is_a_run():
    def boxes(name, images):
        return write(name, "image,x,y,w,h,score\n" + "".join(f"{n},0,0,9,9,1\n" for n in images))

    truth = boxes("truth.csv", range(100))
    shards = boxes("rank0.csv", range(51)), boxes("rank1.csv", range(50, 100))
    assert "parts of one run" in refusal("evaluate", truth, *shards, "--summary", "--as-is")
    epochs = boxes("epoch1.csv", [99]), boxes("epoch2.csv", range(90))
    run("evaluate", truth, *epochs, "--summary", "--as-is")


def test_no_run_is_the_best_where_none_has_a_score():
    runs = DATA / "runs/seed1", DATA / "runs/seed2"
    assert "none is the best" in refusal(
        "evaluate", TRUTH, *runs, "--height", 9000, "inf", "--summary"
    )


def test_a_doubtful_score_is_no_baseline(public):
    files = public / "citypersons/anno_val.mat", public / "citypersons-more/csp.json"
    arguments = "evaluate", *files, "--subset=Reasonable_small"
    shown = [one["detector"] for one in run_json(*arguments, "--baselines")["results"]]
    assert len(shown) > 1
    assert not [name for name in shown if name.startswith(("RepLoss", "OR-CNN"))]
    done = run(*arguments, "--baseline=RepLoss")
    assert "42.6" not in done.stdout
    assert "doubtful" in done.stderr


def test_a_claim_that_is_listed_under_other_annotations(usa_test, detector):
    verdict = ce.verify(usa_test, detector("SDS-RCNN"), "6.44")
    assert not verdict.reproduced
    assert "6.44 is listed for SDS-RCNN on the new annotations" in verdict.notes[0]


def test_kaist_with_and_without_its_shift(public):
    files = public / "kaist/KAIST_annotation.json", public / "kaist/MLPD_result.txt"
    shifted = headline(*files, "--offset", 1, 1)
    verdict = run_json("verify", *files, "--claim", f"{100 * shifted:.4f}", code=1)
    assert verdict["explanations"][0]["options"] == "--offset 1 1"
    assert verdict["explanations"][0]["value"] == close(shifted)
