import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import caltech_eval as ce
from caltech_eval.cli.demo import DATA
from caltech_eval.output import drawn_boxes
from support import refusal, run, scene, svg_texts, write, write_seq

A, B, C, D = ((x, 100, 41, 100) for x in (50, 200, 350, 500))
SMALL = (300, 300, 8, 20)
DEMO = DATA / "annotations", DATA / "res/Sliding-window", DATA / "res/Two-stage"
ON_DEMO = ("draw", *DEMO, "--pictures", DATA / "pictures")


def encoded(kind="PNG", size=(640, 480), grey=128):
    Image.new("L", size, grey).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def folder(*numbers, size=(640, 480)):
    for number in numbers:
        write(f"pictures/image{number}.png", encoded(size=size))
    return "pictures"


def scored(people, found, name="A", images=1, protocol=None):
    return ce.evaluate(*scene(people, found, images, name), protocol, as_is=True)


def boxes(ax):
    drawn = [(one.get_label(), tuple(one.get_bbox().bounds)) for one in ax.patches]
    return sorted((kind, tuple(np.round(box, 6))) for kind, box in drawn)


def chosen(figure):
    return re.search(r": (.*?)\. At", figure.get_label())[1].split(", ")


def test_every_kind_of_box_has_a_line_of_its_own():
    people = [(0, A), (0, B), (0, SMALL)]
    result = scored(people, [(0, A, 9), (0, C, 8), (0, B, 1), (0, D, 1)])
    figure = ce.draw(result, folder(0), score=5)
    (ax,) = figure.axes
    wanted = {"false positive": C, "ignored": SMALL, "missed": B, "true positive": A}
    assert boxes(ax) == list(wanted.items())
    assert len({str(one.get_linestyle()) for one in ax.patches}) == 4
    assert len({one.get_edgecolor() for one in ax.patches}) == 4
    (legend,) = figure.legends
    assert {text.get_text() for text in legend.get_texts()} == wanted.keys()


def test_each_detector_has_its_own_threshold_for_a_tenth_of_a_false_positive():
    found = [(0, A, 9), (0, C, 8), (0, D, 7), (0, B, 6)]
    scaled = [(image, box, 100 * score) for image, box, score in found]
    people = [(0, A), (0, B)]
    results = [scored(people, found, "A", 10), scored(people, scaled, "B", 10)]
    figure = ce.draw(results, folder(0))
    wanted = [("false positive", C), ("missed", B), ("true positive", A)]
    assert [boxes(ax) for ax in figure.axes] == [wanted, wanted]
    assert "At 0.1 FPPI, A keeps scores from 8, B keeps scores from 800." in figure.get_label()
    assert "as the detectors differ in none" in figure.get_label()


def test_under_average_precision_the_point_is_the_best_f1_and_classes_are_named():
    people = [(0, A, "cat"), (0, B, "$dog$")]
    found = [(0, A, 9, "cat"), (0, C, 8, "cat"), (0, B, 7, "$dog$"), (0, D, 6, "cat")]
    figure = ce.draw(scored(people, found, protocol="coco"), folder(0))
    assert "At the best F1, A keeps scores from 7. A detector has one" in figure.get_label()
    ce.save_plot(figure, "a.svg")
    assert [svg_texts("a.svg").count(name) for name in ("cat", "$dog$")] == [2, 1]


def test_the_frames_that_differ_most_among_those_with_a_picture():
    people = [(image, box) for image in range(5) for box in (A, B, C)]
    every = [(image, box, 1) for image, box in people]
    missed = {(1, A), (2, A), (2, B), (3, A), (3, B), (3, C)}
    some = [row for row in every if row[:2] not in missed]
    results = [scored(people, every, "A", 5), scored(people, some, "B", 5)]
    figure = ce.draw(results, folder(0, 1, 2, 4))
    assert chosen(figure) == ["image2", "image1"]
    assert "The 2 frames where the detectors differ most, of the 4 with" in figure.get_label()
    worst = ce.draw(results[1], "pictures", frames=1)
    assert chosen(worst) == ["image2"]
    assert "the most misses and false positives" in worst.get_label()
    named = ce.draw(results, "pictures", image=["image4.png", "image0"])
    assert chosen(named) == ["image4", "image0"]
    assert len(named.axes) == 4


@pytest.fixture(scope="module")
def demo():
    truth = ce.load_ground_truth(DEMO[0])
    return [ce.evaluate(truth, ce.load_detections(path, truth)) for path in DEMO[1:]]


def test_frames_of_a_video_are_far_apart_and_only_they_are_decoded(demo, monkeypatch):
    greys = [encoded("JPEG", (64, 48), grey) for grey in range(250)]
    write_seq("videos/set06/V000.seq", [greys[number % 250] for number in range(1500)])
    decoded = []
    decode = drawn_boxes._decode
    monkeypatch.setattr(drawn_boxes, "_decode", lambda *given: decoded.append(1) or decode(*given))
    figure = ce.draw(demo, "videos")
    numbers = [int(name[-5:]) for name in chosen(figure)]
    assert len(decoded) == 3
    assert "of the 50 with a picture" in figure.get_label()
    assert np.diff(sorted(numbers)).min() >= 300
    shown = [ax.images[0].get_array()[0, 0, 0] for ax in figure.axes[::2]]
    assert shown == [number % 250 for number in numbers]
    assert len(chosen(ce.draw(demo, "videos", frames=8))) == 8  # nearer, for want of others


def test_a_resized_picture_is_stretched_under_its_boxes():
    (ax,) = ce.draw(scored([(0, A)], [(0, A, 1)]), folder(0, size=(320, 240))).axes
    assert (ax.get_xlim(), ax.get_ylim()) == ((0, 640), (480, 0))
    assert boxes(ax) == [("true positive", A)]


@pytest.mark.parametrize("size", [(320, 240), (1280, 960)])
def test_resized_frames_of_a_benchmark_do_not_pass_for_its_own(size):
    write("resized/set06_V000_I02129.png", encoded(size=size))
    command = "draw", *DEMO, "--pictures=resized", "-o", "a.png"
    assert "those of UsaTest are 640 by 480" in refusal(*command)
    run(*command, "--image-size", 640, 480)


def test_boxes_in_fractions_fit_any_picture():
    truth, found = scene([(0, (0.5, 0.5, 0.25, 0.25))], [(0, (0.5, 0.5, 0.25, 0.25), 1)])
    images = replace(truth.images, sizes=np.full((1, 2), np.nan))
    truth, found = (replace(one, relative=True, images=images) for one in (truth, found))
    (ax,) = ce.draw(ce.evaluate(truth, found, "generic"), folder(0, size=(100, 300))).axes
    assert (ax.get_xlim(), ax.get_ylim()) == ((0, 1), (1, 0))
    assert ax.bbox.height / ax.bbox.width == pytest.approx(3)


def test_a_picture_that_does_not_fit_is_refused():
    with pytest.raises(ce.InputError, match="640 by 640 pixels, and its annotations are for 640"):
        ce.draw(scored([(0, A)], [(0, A, 1)]), folder(0, size=(640, 640)))
    write("truth.csv", "image,x,y,w,h\nimage0,500,100,41,100\n")
    write("mine.csv", "image,x,y,w,h,score\nimage0,500,100,41,100,1\n")
    command = "draw", "truth.csv", "mine.csv", "--pictures", folder(0, size=(320, 240)), "-oa.png"
    assert "--image-size" in refusal(*command)
    run(*command, "--image-size", 640, 480)


def test_the_file_has_its_printed_size_and_names_stay_text():
    names = ["$x$ <b>", "_mine"]
    done = run(*ON_DEMO, *(f"--name={name}" for name in names), "-o", "a.svg")
    assert set(names) <= set(svg_texts("a.svg"))
    assert Path("a.svg").read_text().count("<image") == 6
    assert done.stdout.startswith("The 3 frames where the detectors differ most")
    run(*ON_DEMO, "--width=single", "--figure-height=3", "--font=STIXGeneral", "-o", "a.pdf")
    pdf = Path("a.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 234 216 ]" in pdf
    assert b"STIXGeneral" in pdf
    assert b"/Type3" not in pdf


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--image=nothing"], "No scored image is named 'nothing'"),
        (["--image=set06_V000_I00029"], "has no picture of 'set06_V000_I00029'"),
        (["--image=set06_V000_I02129", "--frames=2"], "not both"),
        (["--score=1", "--fppi=1"], "--score and --fppi"),
        (["--subset=All", "--subset=Reasonable"], "one subset at a time"),
        (["--by=height=90"], "--by has no effect"),
        (["--figure-height=1", "--frames=9"], "too small"),
    ],
)
def test_bad_options(options, words):
    assert words in refusal(*ON_DEMO, *options, "-o", "a.pdf")
    assert not Path("a.pdf").exists()


def test_missing_pictures_and_other_ground_truth(demo):
    assert "--pictures" in refusal("draw", *DEMO, "-o", "a.pdf")
    write_seq("videos/clip.seq", [encoded("JPEG")] * 30)
    assert "set06/V000.seq" in refusal("draw", *DEMO, "--pictures=videos", "-o", "a.pdf")
    with pytest.raises(ce.InputError, match="one subset of one ground truth"):
        ce.draw([demo[0], ce.evaluate(*demo[1].inputs, subset="All")], DATA / "pictures")


def test_a_point_that_is_never_reached_is_said():
    figure = ce.draw(scored([(0, A)], [(0, C, 9), (0, A, 1)]), folder(0))
    assert "A keeps no detection" in figure.get_label()
    assert boxes(figure.axes[0]) == [("missed", A)]
