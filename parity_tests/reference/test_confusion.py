"""Classification and segmentation against scikit-learn, the ILSVRC kit and the VOC kits."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn import metrics

import caltech_eval as ce
from support import FIXTURES, close, expected, refusal, run, run_json, svg_texts, write

SUMMARIES = ("overall_accuracy", "kappa", "mean_recall", "mean_f1")


def result_of(*arguments):
    return run_json(*arguments)["results"][0]


def assert_figures(result, answers):
    assert result["counts"]["counted"] == answers["n"]
    assert [result["metrics"][key] for key in SUMMARIES] == close([answers[key] for key in SUMMARIES])
    if "labels" in answers:
        assert result["confusion_matrix"] == answers["confusion_rows_are_truth"]
        for key in ("precision", "recall", "f1"):
            assert [figures[key] for figures in result["per_class"].values()] == close(answers[key])


def test_the_worked_example():
    matrix = ce.ConfusionMatrix(["no", "yes"])
    matrix.update(np.repeat([1, 0, 1, 0], [40, 10, 20, 30]), np.repeat([1, 1, 0, 0], [40, 10, 20, 30]))
    result = matrix.compute()
    *counts, precision, recall, f1, iou = result.per_class["yes"].values()
    assert counts == [40, 10, 20, 30]
    assert [f"{v:.1%}" for v in (precision, recall, result.metrics["overall_accuracy"], f1, iou)] == [
        "80.0%",
        "66.7%",
        "70.0%",
        "72.7%",
        "57.1%",
    ]


@pytest.mark.parametrize(
    ("case", "files"), [("cifar10", "cifar10_test_{} probabilities"), ("imagenet_val", "imagenet_val_{} top1")]
)
def test_real_classifiers(case, files, public):
    pattern, predictions = files.split()
    result = result_of(
        "classify", *(public / f"classification/{pattern.format(name)}.npy" for name in ("labels", predictions))
    )
    answers = expected("classification")["cases"][case]
    assert_figures(result, answers)
    tops = {key[3]: error for key, error in expected("ilsvrc_classification")["cases"][case].items()}
    for k, error in [*tops.items(), *answers.get("top_k_error", {}).items()]:
        assert result["metrics"][f"top_{k}_error"] == close(error)
    assert (result["metrics"]["top_5_error"] is None) == (predictions == "top1")


@pytest.mark.parametrize("seed", range(12))
def test_against_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([3, 7, 300]))
    labels = np.r_[np.arange(count), rng.integers(count, size=400)]
    scores = rng.random((len(labels), count)) + 0.5 * (np.arange(count) == labels[:, None])
    for k in (1, 2):
        assert ce.top_k_error(labels, scores, k) == close(1 - metrics.top_k_accuracy_score(labels, scores, k=k))
    scores = scores.round(1)
    result, predicted = ce.classify(labels, scores), scores.argmax(axis=1)
    np.testing.assert_array_equal(result.matrix, metrics.confusion_matrix(labels, predicted))
    wanted = {
        "top_1_error": 1 - metrics.accuracy_score(labels, predicted),
        "kappa": metrics.cohen_kappa_score(labels, predicted),
        "mean_precision": metrics.precision_score(labels, predicted, average="macro", zero_division=np.nan),
        "mean_f1": metrics.f1_score(labels, predicted, average="macro"),
        "mean_iou": metrics.jaccard_score(labels, predicted, average="macro"),
    }
    assert {key: result.metrics[key] for key in wanted} == close(wanted)
    for label in range(3):
        figures, own = result.per_class[str(label)], (labels == label, scores[:, label])
        assert [figures["roc_auc"], figures["average_precision"]] == close(
            [metrics.roc_auc_score(*own), metrics.average_precision_score(*own)]
        )


def test_matrices_merge_and_a_bad_batch_changes_nothing():
    whole, first, second = (ce.ConfusionMatrix(ignore=255) for _ in range(3))
    batches = [np.uint8([[0, 255], [1, 1]]), np.uint8([[0, 9], [1, 0]])], [np.int64([4, 255]), np.int64([2, 255])]
    for part, batch in zip((first, second), batches, strict=True):
        part.update(*batch), whole.update(*batch)
    with pytest.raises(ce.InputError, match="negative"):
        first.update([1, -1], [1, 1])
    assert first.merge(pickle.loads(pickle.dumps(second))).counts.tolist() == whole.counts.tolist()
    result = first.compute()
    assert (result.matrix.sum(), result.metrics["mean_recall"]) == (4, 0.5)
    assert "left out of the means" in result.notes[0]
    first.reset()
    assert np.isnan(first.compute().metrics["overall_accuracy"])


FORMS = {
    "numbers": ("0\n1\n0\n2", "0\n1\n1\n2"),
    "from one, with scores": ("1\n2\n1\n3", "0.8,0.1,0.1\n0.1,0.8,0.1\n0.3,0.6,0.1\n0,0.1,0.9"),
    "names": ("cat\nhot dog\ncat\nbird", "Cat\nhot dog\nhot dog\nbird"),
    "headers and titles": (
        "\ufeffMy labels\r\nlabel\r\ncat\r\ndog\r\n\r\ncat\r\nbird\r\n",
        "prediction\ncat\ndog\ndog\nbird\n",
    ),
    "ids in another order": ("a.jpg 0\nb.jpg 1\nc.jpg 0\nd.jpg 2", "image;label\nd;2\nc;1\nb;1\na;0"),
    "pandas": (",label\n0,0\n1,1\n2,0\n3,2", "0,1,2\n0.8,0.1,0.1\n0.1,0.8,0.1\n0.3,0.6,0.1\n0.0,0.1,0.9"),
    "named scores": (
        "id,label\n1,cat\n2,dog\n3,cat\n4,bird",
        "id;dog;cat;bird\n1;0,1;0,8;0,1\n2;0,8;0,1;0,1\n3;0,6;0,3;0,1\n4;0,1;0;0,9",
    ),
    "ranked lists": ("1\n2\n1\n3", "1 2 3\n2 1\n2 1 3\n3 1 2"),
    "further columns": (
        "note,label,file,\nok,cat,a,\n,dog,b,\nok,cat,c,\nok,bird,d,",
        "cat,dog,bird,file,note\n.8,.1,.1,a,x\n.1,.8,.1,b,x\n.3,.6,.1,c,x\n0,.1,.9,d,x",
    ),
    "one file for both": ("label,prediction\n0,0\n1,1\n0,1\n2,2",) * 2,
    "a fold and a confidence": ("label,fold\n0,1\n1,2\n0,2\n2,0", "pred,confidence\n0,0.9\n1,0.8\n1,0.7\n2,0.6"),
    "one-hot": ("1,0,0\n0,1,0\n1,0,0\n0,0,1", "1,0,0\n0,1,0\n0,1,0\n0,0,1"),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(form):
    result = result_of("classify", write("labels.csv", FORMS[form][0]), write("mine.csv", FORMS[form][1]))
    assert [result["metrics"][key] for key in ("overall_accuracy", "kappa", "top_1_error")] == close(
        [3 / 4, 7 / 11, 1 / 4]
    )


def test_several_true_labels_and_the_localisation_form():
    labels = write("labels.txt", "1 2\n3\n2 3 4\n" * 8)
    guesses = [(2, 4), (1, 3), (4, 2)] * 8
    result = result_of("classify", labels, write("mine.txt", "".join(f"{a} 1 1 9 9 {b} 2 2 8 8\n" for a, b in guesses)))
    assert [result["metrics"][f"top_{k}_error"] for k in (1, 2, 3)] == [
        close((1 / 2 + 1 + 2 / 3) / 3),
        close((1 / 2 + 1 / 3) / 3),
        None,
    ]


@pytest.mark.parametrize(
    ("labels", "predictions", "message"),
    [
        ("0\n1", "0\n1\n1", "has 2 samples"),
        ("1\n2", "0.1,0.2,0.7\n0.1,0.2,0.7", "--shift"),
        ("0\n5", "0.1,0.9\n0.2,0.8", "2 columns"),
        ("0\n1", "0.1,nan\n0.2,0.8", "NaN"),
        ("0\n1", "0.1,0.9\n0.2,0.3,0.5", "line 2"),
        ("a\nb", "0.1\n0.9", "--positive"),
        ("0\n1\n0\n1", "0,12\n0,93\n0,25\n0,77", "--kind scores"),
        ("\n".join(map(str, range(12))), "\n".join(map(str, range(1, 13))), "--shift -1"),
        ("", "", "no labels"),
    ],
)
def test_bad_or_ambiguous_labels(labels, predictions, message):
    assert message in refusal("classify", write("labels.txt", labels), write("mine.txt", predictions))


@pytest.mark.parametrize("negatives", [20_000, 29_000])
def test_miss_rate_per_window(negatives):
    # Two of the negatives may pass. They let through the positives above the third best negative: 6 of 10.
    np.save("labels.npy", np.repeat([-1, 1], [negatives, 10]))
    np.save("scores.npy", np.r_[np.linspace(-9, -1, negatives - 4), 2.5, 4.5, 6.5, 8.5, np.arange(1, 11)])
    result = result_of("classify", "labels.npy", "scores.npy", "--curves", "curves.svg")
    assert result["metrics"]["miss_rate_at_1e-4_fppw"] == close(0.4)
    assert {"false positives per window", "40.00% 1", "true positive rate", "precision"} <= set(svg_texts("curves.svg"))


def test_the_matrix_stays_readable_with_many_classes():
    labels = np.arange(3000) % 1000
    np.save("labels.npy", labels), np.save("mine.npy", np.where(labels == 617, 618, labels))
    run("classify", "labels.npy", "mine.npy", "--plot", "matrix.svg")
    assert {"617", "618", "mine: the 40 most confused of 1,000 classes"} <= set(svg_texts("matrix.svg"))


@pytest.mark.parametrize("case", ["voc", "voc_generated"])
def test_voc_segmentation(case, case_folder):
    folders = [case_folder("segmentation", case) / side for side in ("gt", "pred")]
    result, kits = result_of("segment", *folders, "--protocol", "voc2012"), expected("voc_segmentation")["cases"][case]
    assert_figures(result, expected("segmentation_confusion")["cases"][case])
    assert result["confusion_matrix"] == kits["voc2012"]["counts_rows_are_truth"]
    percents = kits["voc2012"]["per_class_percent"]
    assert [f["iou"] and 100 * f["iou"] for f in result["per_class"].values()] == close(percents, 1e-9)
    assert 100 * result["metrics"]["mean_iou"] == close(np.mean([p for p in percents if p is not None]), 1e-9)

    faulty, right = (ce.segment(*folders, "voc2007", bug_for_bug=flag) for flag in (True, False))
    assert [100 * f["recall"] for f in faulty.per_class.values()] == close(kits["voc2007"]["per_class_percent"], 1e-9)
    assert 100 * next(iter(faulty.metrics.values())) == close(kits["voc2007"]["mean_percent"], 1e-9)
    assert right.metrics["mean_recall"] == result["metrics"]["mean_recall"]
    assert ("gives 26.55%" in right.notes[-1]) == (case == "voc")


@pytest.mark.parametrize(("suffix", "options"), [("_rgb", []), ("", ["--protocol", "isprs"]), ("", ["--ignore", 0])])
def test_isprs(suffix, options, public):
    folders = (public / f"segmentation/isprs/{side}{suffix}" for side in ("gt", "pred"))
    assert_figures(result_of("segment", *folders, *options), expected("segmentation_confusion")["cases"]["isprs"])


def test_voc_masks_in_colour(public):
    folder, listing = public / "segmentation/voc", write("crops.txt", "crop_1\ncrop_23\ncrop_114")
    indexed = ce.segment(folder / "gt", folder / "pred", "voc2012", images=listing)
    assert ce.segment(folder / "gt_rgb", folder / "pred_rgb").matrix.tolist() == indexed.matrix.tolist()


def mask(path, pixels):
    Image.fromarray(np.uint8(pixels)).save(write(path))


def test_colours_borders_and_a_table_of_ones_own():
    white, blue, black, odd = (255, 255, 255), (0, 0, 255), (0, 0, 0), (9, 8, 7)
    mask("truth/a_label_noBoundary.tif", [[white, blue, black, blue]])
    mask("mine/a_class.png", [[white, white, blue, blue]])
    result = ce.segment("truth", "mine")
    assert (result.protocol, result.matrix[:2, :2].tolist(), result.matrix.sum()) == ("isprs", [[1, 0], [1, 1]], 3)
    mask("mine/a_class.png", [[white, odd, blue, blue]])
    assert "a_class.png has the unknown colour (9, 8, 7) at x=1, y=0" in refusal("segment", "truth", "mine")
    colours = write("colours.csv", "name,r,g,b\nvoid,0,0,0\nclass 1,255,255,255\nsky,0,0,255\nodd,9,8,7")
    result = ce.segment("truth", "mine", colours=colours, ignore=0)
    assert (result.classes, result.matrix.tolist()) == (["class 1", "sky", "odd"], [[1, 0, 0], [0, 1, 1], [0, 0, 0]])


def test_each_protocols_colours_and_ignored_label():
    mask(
        "isprs.png", [[(255, 255, 255), (0, 0, 255), (0, 255, 255), (0, 255, 0), (255, 255, 0), (255, 0, 0), (0, 0, 0)]]
    )
    mask("numbers.png", [[1, 2, 3, 4, 5, 6, 0]])
    assert ce.segment("isprs.png", "numbers.png").matrix.tolist() == np.eye(6).tolist()
    mask("voc.png", [[(128, 0, 0), (0, 64, 128), (224, 224, 192), (0, 0, 0)]])
    mask("numbers.png", [[1, 20, 255, 0]])
    assert np.flatnonzero(np.diagonal(ce.segment("voc.png", "numbers.png").matrix)).tolist() == [0, 1, 20]
    assert ce.segment("numbers.png", "numbers.png").classes == ["0", "1", "20"]
    for protocol, recall in (("voc2007", 3 / 21), ("voc2012", 1)):
        assert ce.segment("voc.png", "voc.png", protocol, bug_for_bug=True).metrics["mean_recall"] == close(recall)
    mask("beyond.png", [[(128, 64, 128)] * 4])
    assert "unknown colour" in refusal("segment", "voc.png", "beyond.png")


def test_hard_scores_are_not_taken_for_ranked_lists():
    labels = np.array([0, 1, 1, 0])
    for scores in (np.eye(2)[labels], 2 * np.eye(3, dtype=int)[labels]):
        assert ce.classify(labels, scores).metrics["overall_accuracy"] == 1
    with pytest.raises(ce.InputError, match="--kind"):
        ce.classify(labels, np.eye(2, dtype=int)[labels])


def test_a_class_that_is_called_like_a_heading():
    labels = write("labels.txt", "target\nbackground\ntarget\nbackground")
    assert ce.classify(labels, labels).matrix.sum() == 4


def test_array_labels_from_one():
    with pytest.raises(ce.InputError, match="--shift"):
        ce.classify([1, 2], np.eye(3)[:2])
    assert ce.classify([1, 2], [[0.9, 0.1], [0.2, 0.8]]).metrics["overall_accuracy"] == 1


def test_a_single_score_decides_at_its_threshold():
    assert ce.classify([0, 1, 1], [0.2, 0.5, 1.0]).matrix.tolist() == [[1, 0], [0, 2]]
    assert ce.classify(["no", "yes"], [-0.1, 0.1]).metrics["overall_accuracy"] == 1


@pytest.mark.parametrize("white", [1, 255])
def test_black_and_white_masks(white):
    mask("truth/a.png", [[0, 0]]), mask("truth/b.png", [[0, 255]])
    mask("mine/a.png", [[0, white]]), mask("mine/b.png", [[0, white]])
    assert ce.segment("truth", "mine").matrix.tolist() == [[2, 1], [0, 1]]


def test_mask_errors_name_the_file():
    mask("truth/a.png", [[0, 1]]), mask("truth/b.png", [[0, 255]]), mask("mine/a.png", [[0, 1]])
    assert "no mask for b.png" in refusal("segment", "truth", "mine")
    for pixels, message in [
        ([[0, 1, 1]], "mine/b.png is 3 by 1"),
        ([[21, 0]], "mine/b.png has the label 21"),
        ([[255, 0]], "label 255"),
    ]:
        mask("mine/b.png", pixels)
        assert message in refusal("segment", "truth", "mine", "--protocol", "voc2012")
    mask("mine/b.png", [[0, 255]])
    assert "100.00" in run("segment", "truth", "mine", "--plot", "matrix.png").stdout
    assert Path("matrix.png").exists()
    assert "a mask" in refusal("segment", "truth", write("mine/b.png", b"\x89PNG").parent)


def test_a_large_tile_opens_without_a_warning():
    Image.new("P", (10_000, 10_000)).save("a.png", compress_level=1)
    with warnings.catch_warnings(action="error"):
        assert ce.segment("a.png", "a.png").matrix.tolist() == [[10**8]]


def test_palette_masks_are_read_by_index():
    folder = FIXTURES / "segmentation/voc_generated"
    for path in (folder / "pred").iterdir():
        picture = Image.open(path)
        picture.putpalette([200, 0, 0] * 255 + [0, 0, 0])
        picture.save(write(f"mine/{path.name}"))
    assert ce.segment(folder / "gt", "mine").metrics == ce.segment(folder / "gt", folder / "pred").metrics
