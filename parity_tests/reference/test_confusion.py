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
from support.agreement import (
    assert_agrees,
)

SUMMARIES = ("overall_accuracy", "kappa", "mean_recall", "mean_f1")
KIT_TOLERANCE = 1e-9  # in per cent
VOID = 255
VOC_CLASSES = 21
BLACK = (0, 0, 0)
WHITE = (255, 255, 255)
BLUE = (0, 0, 255)
ISPRS_COLOURS = [WHITE, BLUE, (0, 255, 255), (0, 255, 0), (255, 255, 0), (255, 0, 0)]
VOC_AEROPLANE = (128, 0, 0)
VOC_TV_MONITOR = (0, 64, 128)
VOC_VOID = (224, 224, 192)
# The classes that the three real masks and their predictions hold.
VOC_LABELS = {BLACK: 0, VOC_AEROPLANE: 1, (128, 128, 0): 3, (128, 64, 0): 17, VOC_VOID: VOID}


def result_of(*arguments):
    return run_json(*arguments)["results"][0]


def per_class(result, key):
    return [values[key] for values in result["per_class"].values()]


def assert_scores(result, answers):
    assert result["counts"]["counted"] == answers["n"]
    for key in SUMMARIES:
        assert_agrees(result["metrics"][key], answers[key])
    if "labels" in answers:
        assert result["confusion_matrix"] == answers["confusion_rows_are_truth"]
        for key in ("precision", "recall", "f1"):
            assert_agrees(per_class(result, key), answers[key])


def test_the_worked_example():
    sizes = [40, 10, 20, 30]  # TP, FP, FN and TN
    matrix = ce.ConfusionMatrix(["no", "yes"])
    matrix.update(np.repeat([1, 0, 1, 0], sizes), np.repeat([1, 1, 0, 0], sizes))
    result = matrix.compute()
    *counts, precision, recall, f1, iou = result.per_class["yes"].values()
    assert counts == sizes
    values = (precision, recall, result.metrics["overall_accuracy"], f1, iou)
    assert [f"{value:.1%}" for value in values] == ["80.0%", "66.7%", "70.0%", "72.7%", "57.1%"]


@pytest.mark.parametrize(
    ("case", "prefix", "predictions"),
    [("cifar10", "cifar10_test", "probabilities"), ("imagenet_val", "imagenet_val", "top1")],
)
def test_real_classifiers(case, prefix, predictions, public):
    files = [public / f"classification/{prefix}_{name}.npy" for name in ("labels", predictions)]
    result = result_of("classify", *files)
    answers = expected("classification")["cases"][case]
    assert_scores(result, answers)
    for key, error in expected("ilsvrc_classification")["cases"][case].items():
        k = key.removeprefix("top")[0]
        assert_agrees(result["metrics"][f"top_{k}_error"], error)
    for k, error in answers.get("top_k_error", {}).items():
        assert_agrees(result["metrics"][f"top_{k}_error"], error)
    assert (result["metrics"]["top_5_error"] is None) == (predictions == "top1")


@pytest.mark.parametrize("seed", range(12))
def test_against_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([3, 7, 300]))
    labels = np.r_[np.arange(count), rng.integers(count, size=400)]
    scores = rng.random((len(labels), count)) + 0.5 * (np.arange(count) == labels[:, None])
    for k in (1, 2):
        accuracy = metrics.top_k_accuracy_score(labels, scores, k=k)
        assert ce.top_k_error(labels, scores, k) == close(1 - accuracy)

    scores = scores.round(1)  # for ties
    predicted = scores.argmax(axis=1)
    result = ce.classify(labels, scores)
    np.testing.assert_array_equal(result.matrix, metrics.confusion_matrix(labels, predicted))
    precision = metrics.precision_score(labels, predicted, average="macro", zero_division=np.nan)
    wanted = {
        "top_1_error": 1 - metrics.accuracy_score(labels, predicted),
        "kappa": metrics.cohen_kappa_score(labels, predicted),
        "mean_precision": precision,
        "mean_f1": metrics.f1_score(labels, predicted, average="macro"),
        "mean_iou": metrics.jaccard_score(labels, predicted, average="macro"),
    }
    assert {key: result.metrics[key] for key in wanted} == close(wanted)
    for label in range(3):
        values = result.per_class[str(label)]
        against_rest = (labels == label, scores[:, label])
        assert values["roc_auc"] == close(metrics.roc_auc_score(*against_rest))
        assert values["average_precision"] == close(metrics.average_precision_score(*against_rest))


def test_matrices_merge_and_a_bad_batch_changes_nothing():
    whole = ce.ConfusionMatrix(ignore=VOID)
    first = ce.ConfusionMatrix(ignore=VOID)
    second = ce.ConfusionMatrix(ignore=VOID)
    for matrix in (first, whole):
        matrix.update(np.uint8([[0, VOID], [1, 1]]), np.uint8([[0, 9], [1, 0]]))
    for matrix in (second, whole):
        matrix.update(np.int64([4, VOID]), np.int64([2, VOID]))
    with pytest.raises(ce.InputError, match="negative"):
        first.update([1, -1], [1, 1])
    first.merge(pickle.loads(pickle.dumps(second)))
    assert first.counts.tolist() == whole.counts.tolist()

    result = first.compute()
    assert result.matrix.sum() == 4
    assert result.metrics["mean_recall"] == 0.5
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
    "ids in another order": (
        "a.jpg 0\nb.jpg 1\nc.jpg 0\nd.jpg 2",
        "image;label\nd;2\nc;1\nb;1\na;0",
    ),
    "pandas": (
        ",label\n0,0\n1,1\n2,0\n3,2",
        "0,1,2\n0.8,0.1,0.1\n0.1,0.8,0.1\n0.3,0.6,0.1\n0.0,0.1,0.9",
    ),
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
    "a fold and a confidence": (
        "label,fold\n0,1\n1,2\n0,2\n2,0",
        "pred,confidence\n0,0.9\n1,0.8\n1,0.7\n2,0.6",
    ),
    "one-hot": ("1,0,0\n0,1,0\n1,0,0\n0,0,1", "1,0,0\n0,1,0\n0,1,0\n0,0,1"),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(form):
    labels, predictions = FORMS[form]
    result = result_of("classify", write("labels.txt", labels), write("mine.csv", predictions))
    assert result["metrics"]["overall_accuracy"] == close(3 / 4)
    assert result["metrics"]["kappa"] == close(7 / 11)
    assert result["metrics"]["top_1_error"] == close(1 / 4)


def test_several_true_labels_and_the_localisation_form():
    labels = write("labels.txt", "1 2\n3\n2 3 4\n" * 8)
    guesses = [(2, 4), (1, 3), (4, 2)] * 8
    rows = [f"{first} 1 1 9 9 {second} 2 2 8 8\n" for first, second in guesses]
    errors = result_of("classify", labels, write("mine.txt", "".join(rows)))["metrics"]
    assert errors["top_1_error"] == close((1 / 2 + 1 + 2 / 3) / 3)
    assert errors["top_2_error"] == close((1 / 2 + 1 / 3) / 3)
    assert errors["top_3_error"] is None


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
    files = write("labels.txt", labels), write("mine.txt", predictions)
    assert message in refusal("classify", *files)


@pytest.mark.parametrize("negatives", [20_000, 29_000])
def test_miss_rate_per_window(negatives):
    # Two negatives may pass. That lets through the positives above the third best: 6 of 10.
    best_negatives = [2.5, 4.5, 6.5, 8.5]
    other_negatives = np.linspace(-9, -1, negatives - len(best_negatives))
    positives = np.arange(1, 11)
    np.save("labels.npy", np.repeat([-1, 1], [negatives, len(positives)]))
    np.save("scores.npy", np.r_[other_negatives, best_negatives, positives])
    result = result_of("classify", "labels.npy", "scores.npy", "--curves", "curves.svg")
    assert result["metrics"]["miss_rate_at_1e-4_fppw"] == close(0.4)
    texts = {"false positives per window", "40.00% 1", "true positive rate", "precision"}
    assert texts <= set(svg_texts("curves.svg"))


def test_the_matrix_stays_readable_with_many_classes():
    labels = np.arange(3000) % 1000
    np.save("labels.npy", labels)
    np.save("mine.npy", np.where(labels == 617, 618, labels))
    run("classify", "labels.npy", "mine.npy", "--plot", "matrix.svg")
    texts = {"617", "618", "mine: the 40 most confused of 1,000 classes"}
    assert texts <= set(svg_texts("matrix.svg"))


@pytest.mark.parametrize("case", ["voc", "voc_generated"])
def test_voc_segmentation(case, case_folder):
    folders = [case_folder("segmentation", case) / side for side in ("gt", "pred")]
    kits = expected("voc_segmentation")["cases"][case]
    result = result_of("segment", *folders, "--protocol", "voc2012")
    assert_scores(result, expected("segmentation_confusion")["cases"][case])
    assert result["confusion_matrix"] == kits["voc2012"]["counts_rows_are_truth"]
    percents = kits["voc2012"]["per_class_percent"]
    ious = [None if iou is None else 100 * iou for iou in per_class(result, "iou")]
    assert ious == close(percents, KIT_TOLERANCE)
    defined = [percent for percent in percents if percent is not None]
    assert 100 * result["metrics"]["mean_iou"] == close(np.mean(defined), KIT_TOLERANCE)

    faulty = ce.segment(*folders, "voc2007", bug_for_bug=True)
    recalls = [100 * values["recall"] for values in faulty.per_class.values()]
    assert recalls == close(kits["voc2007"]["per_class_percent"], KIT_TOLERANCE)
    headline = next(iter(faulty.metrics.values()))
    assert 100 * headline == close(kits["voc2007"]["mean_percent"], KIT_TOLERANCE)
    right = ce.segment(*folders, "voc2007")
    assert right.metrics["mean_recall"] == result["metrics"]["mean_recall"]
    assert ("gives 26.55%" in right.notes[-1]) == (case == "voc")


def scikit_learns_answers(true, predicted):
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        true, predicted, zero_division=np.nan
    )
    return {
        "n": len(true),
        "overall_accuracy": metrics.accuracy_score(true, predicted),
        "kappa": metrics.cohen_kappa_score(true, predicted),
        "mean_recall": np.nanmean(recall),
        "mean_f1": np.nanmean(f1),
        "labels": np.union1d(true, predicted),
        "confusion_rows_are_truth": metrics.confusion_matrix(true, predicted).tolist(),
        "precision": precision,
        "recall": recall,
        "f1": f1,
    }


@pytest.mark.parametrize(
    ("suffix", "options"), [("_rgb", []), ("", ["--protocol", "isprs"]), ("", ["--ignore", 0])]
)
def test_isprs(suffix, options, public):
    """No predictions can be downloaded, so the true masks are shifted, and get seeded noise."""
    rng = np.random.default_rng(0)
    colours = np.array([BLACK, *ISPRS_COLOURS])  # 0 is the border between classes
    counted_truth, counted_predictions = [], []
    for path in sorted(public.glob("segmentation/isprs/gt/*.png")):
        true = np.array(Image.open(path))
        shifted = np.roll(true, 9, axis=1)
        noise = rng.integers(1, len(colours), true.shape)
        predicted = np.where((shifted == 0) | (rng.random(true.shape) < 0.05), noise, shifted)
        for side, labels in (("gt", true), ("pred", predicted)):
            mask(f"{side}{suffix}/{path.name}", colours[labels] if suffix else labels)
        counted_truth.append(true[true > 0])
        counted_predictions.append(predicted[true > 0])
    answers = scikit_learns_answers(*map(np.concatenate, (counted_truth, counted_predictions)))
    assert_scores(result_of("segment", f"gt{suffix}", f"pred{suffix}", *options), answers)


def test_voc_masks_in_colour(public):
    folder = public / "segmentation/voc"
    pixels = {"gt": [], "pred": []}
    for side, masks in pixels.items():
        for path in sorted((folder / f"{side}_rgb").iterdir()):
            colours = np.array(Image.open(path).convert("RGB"))
            labels = np.zeros(colours.shape[:2], int)
            for colour, label in VOC_LABELS.items():
                labels[(colours == colour).all(axis=2)] = label
            mask(f"{side}/{path.name}", labels)
            masks.append(labels.ravel())
    true, predicted = map(np.concatenate, pixels.values())
    is_counted = true != VOID
    matrix = metrics.confusion_matrix(
        true[is_counted], predicted[is_counted], labels=range(VOC_CLASSES)
    )
    indexed = ce.segment("gt", "pred", "voc2012")
    coloured = ce.segment(folder / "gt_rgb", folder / "pred_rgb")
    assert coloured.matrix.tolist() == indexed.matrix.tolist() == matrix.tolist()


def mask(path, pixels):
    Image.fromarray(np.uint8(pixels)).save(write(path))


def test_colours_borders_and_a_table_of_ones_own():
    mask("truth/a_label_noBoundary.tif", [[WHITE, BLUE, BLACK, BLUE]])
    mask("mine/a_class.png", [[WHITE, WHITE, BLUE, BLUE]])
    result = ce.segment("truth", "mine")
    assert result.protocol == "isprs"
    assert result.matrix[:2, :2].tolist() == [[1, 0], [1, 1]]
    assert result.matrix.sum() == 3

    mask("mine/a_class.png", [[WHITE, (9, 8, 7), BLUE, BLUE]])
    message = refusal("segment", "truth", "mine")
    assert "a_class.png has the unknown colour (9, 8, 7) at x=1, y=0" in message
    table = "name,r,g,b\nvoid,0,0,0\nclass 1,255,255,255\nsky,0,0,255\nodd,9,8,7"
    result = ce.segment("truth", "mine", colours=write("colours.csv", table), ignore=0)
    assert result.classes == ["class 1", "sky", "odd"]
    assert result.matrix.tolist() == [[1, 0, 0], [0, 1, 1], [0, 0, 0]]


def test_each_protocols_colours_and_ignored_label():
    mask("isprs.png", [[*ISPRS_COLOURS, BLACK]])
    mask("numbers.png", [[1, 2, 3, 4, 5, 6, 0]])
    assert ce.segment("isprs.png", "numbers.png").matrix.tolist() == np.eye(6).tolist()

    mask("voc.png", [[VOC_AEROPLANE, VOC_TV_MONITOR, VOC_VOID, BLACK]])
    mask("numbers.png", [[1, 20, VOID, 0]])
    right = np.diagonal(ce.segment("voc.png", "numbers.png").matrix)
    assert np.flatnonzero(right).tolist() == [0, 1, 20]
    assert ce.segment("numbers.png", "numbers.png").classes == ["0", "1", "20"]
    for protocol, recall in (("voc2007", 3 / VOC_CLASSES), ("voc2012", 1)):
        result = ce.segment("voc.png", "voc.png", protocol, bug_for_bug=True)
        assert result.metrics["mean_recall"] == close(recall)
    mask("beyond.png", [[(128, 64, 128)] * 4])
    assert "unknown colour" in refusal("segment", "voc.png", "beyond.png")


def test_hard_scores_are_not_taken_for_ranked_lists():
    labels = np.array([0, 1, 1, 0])
    for scores in (np.eye(2)[labels], 2 * np.eye(3, dtype=int)[labels]):
        assert ce.classify(labels, scores).metrics["overall_accuracy"] == 1
    with pytest.raises(ce.InputError, match="kind="):
        ce.classify(labels, np.eye(2, dtype=int)[labels])


def test_a_class_that_is_called_like_a_heading():
    labels = write("labels.txt", "target\nbackground\ntarget\nbackground")
    assert ce.classify(labels, labels).matrix.sum() == 4


def test_array_labels_from_one():
    with pytest.raises(ce.InputError, match="shift="):
        ce.classify([1, 2], np.eye(3)[:2])
    assert ce.classify([1, 2], [[0.9, 0.1], [0.2, 0.8]]).metrics["overall_accuracy"] == 1


def test_a_single_score_decides_at_its_threshold():
    assert ce.classify([0, 1, 1], [0.2, 0.5, 1.0]).matrix.tolist() == [[1, 0], [0, 2]]
    assert ce.classify(["no", "yes"], [-0.1, 0.1]).metrics["overall_accuracy"] == 1


@pytest.mark.parametrize("white", [1, 255])
def test_black_and_white_masks(white):
    mask("truth/a.png", [[0, 0]])
    mask("truth/b.png", [[0, 255]])
    mask("mine/a.png", [[0, white]])
    mask("mine/b.png", [[0, white]])
    assert ce.segment("truth", "mine").matrix.tolist() == [[2, 1], [0, 1]]


def test_mask_errors_name_the_file():
    mask("truth/a.png", [[0, 1]])
    mask("truth/b.png", [[0, VOID]])
    mask("mine/a.png", [[0, 1]])
    assert "no mask for b.png" in refusal("segment", "truth", "mine")
    path = Path("mine/b.png")
    for pixels, message in [
        ([[0, 1, 1]], f"{path} is 3 by 1"),
        ([[21, 0]], f"{path} has the label 21"),
        ([[VOID, 0]], "label 255"),
    ]:
        mask("mine/b.png", pixels)
        assert message in refusal("segment", "truth", "mine", "--protocol", "voc2012")
    mask("mine/b.png", [[0, VOID]])
    assert "100.00" in run("segment", "truth", "mine", "--plot", "matrix.png").stdout
    assert Path("matrix.png").exists()
    write("mine/b.png", b"\x89PNG")
    assert "a mask" in refusal("segment", "truth", "mine")


def test_a_large_tile_opens_without_a_warning():
    side = 10_000
    Image.new("P", (side, side)).save("a.png", compress_level=1)
    with warnings.catch_warnings(action="error"):
        assert ce.segment("a.png", "a.png").matrix.tolist() == [[side * side]]


def test_palette_masks_are_read_by_index():
    folder = FIXTURES / "segmentation/voc_generated"
    for path in (folder / "pred").iterdir():
        picture = Image.open(path)
        picture.putpalette([200, 0, 0] * 255 + [0, 0, 0])
        picture.save(write(f"mine/{path.name}"))
    original = ce.segment(folder / "gt", folder / "pred")
    assert ce.segment(folder / "gt", "mine").metrics == original.metrics
