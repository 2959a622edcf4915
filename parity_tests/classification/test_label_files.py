"""Label files as people and tools write them give the right score, or a question."""

import numpy as np
import pandas as pd
import pytest

import caltech_eval as ce
from support import close, refusal, run, run_json, write
from support.systems import ON_WINDOWS

IDS = "id,label\n1,cat\n2,dog\n3,cat\n4,bird"
NUMBERS = "0\n1\n0\n2"
NAMES = "cat\ndog\ncat\nbird"


def files(labels, predictions):
    truth = write("truth.csv", labels)
    if predictions is None:  # one file serves as both
        return truth, truth
    return truth, write("mine.csv", predictions)


def scored(labels, predictions, *options):
    return run_json("classify", *files(labels, predictions), *options)["results"][0]


# Each pair has four samples, of which the third is wrong.
READABLE = {
    "get_dummies": (
        "bird,cat,dog\nFalse,True,False\nFalse,False,True\nFalse,True,False\nTrue,False,False",
        "cat\ndog\ndog\nbird",
    ),
    "get_dummies in quotes, below a comment": (
        '# mine\n"id","cat","dog"\n"1","True","False"\n"2","False","True"\n"3","True","False"\n'
        '"4","False","True"',
        "id,pred\n4,dog\n3,dog\n2,dog\n1,cat",
    ),
    "Kaggle's ids, shuffled": (
        "PassengerId,Survived\n892,0\n893,1\n894,0\n895,1",
        "PASSENGERID;SURVIVED\n895;1\n894;1\n893;1\n892;0",
    ),
    "an id with an unusual heading": (
        "Patient,Stage\n17,0\n4,1\n23,0\n9,2",
        "Patient,Stage\n9,2\n23,1\n4,1\n17,0",
    ),
    "a pandas series": (",0\n0,0\n1,1\n2,0\n3,2", ",0\n0,0\n1,1\n2,1\n3,2"),
    "the index of a test split": (
        "Unnamed: 0,y\n71,0\n5,1\n33,0\n8,2",
        "Unnamed: 0,0\n0,0\n1,1\n2,1\n3,2",
    ),
    "a row number beside an id": (
        ",id,label\n0,a,0\n1,b,1\n2,c,0\n3,d,2",
        ",id,label\n0,d,2\n1,c,1\n2,b,1\n3,a,0",
    ),
    "R's row names": ('"x"\n"a"\n"b"\n"a"\n"c"', '"","x"\n"1","a"\n"2","b"\n"3","b"\n"4","c"'),
    "R's write.table": (NAMES, '"x"\n"1" "cat"\n"2" "dog"\n"3" "dog"\n"4" "bird"'),
    "R's write.table, with numbered scores": (
        '"x"\n"1" 1\n"2" 2\n"3" 1\n"4" 2',
        '"1" "2"\n"1" .8 .2\n"2" .1 .9\n"3" .4 .6\n"4" .3 .7',
    ),
    "two ranks that look like marks": ("1,0\n0,1\n1,0\n0,1", "top1,top2\n0,1\n1,0\n1,0\n1,0"),
    "two columns that make an id": (
        "video_id,frame_id,label\n1,1,0\n1,2,1\n2,1,0\n2,2,2",
        "video_id,frame_id,pred\n2,2,2\n2,1,1\n1,2,1\n1,1,0",
    ),
    "ids without a header": ("10,0\n11,1\n12,0\n13,2", "13,2\n12,1\n11,1\n10,0"),
    "equal file names in two folders": (
        "a/1.jpg 0\na/2.jpg 1\nb/1.jpg 0\nb/2.jpg 2",
        "b/2.jpg 2\nb/1.jpg 1\na/2.jpg 1\na/1.jpg 0",
    ),
    "names with numbers": (
        "Boeing 737\nBoeing 747\nBoeing 737\nAirbus 320",
        "Boeing 737\nBoeing 747\nBoeing 747\nAirbus 320",
    ),
    "names with commas": (
        "tench, Tinca tinca\nhen\ntench, Tinca tinca\nkite",
        "tench, Tinca tinca\nhen\nhen\nkite",
    ),
    "file names and names of two words": (
        "my a.jpg hot dog\nb.jpg cat\nc.jpg hot dog\nd.jpg bird",
        "d.jpg bird 0.6\nc.jpg cat 0.7\nb.jpg cat 0.8\nmy a.jpg hot dog 0.9",
    ),
    "a header with spaces between the columns": (
        "image label\na hot dog\nb cat\nc hot dog\nd bird",
        "image prediction\nd bird\nc cat\nb cat\na hot dog",
    ),
    "a label and its score": (IDS, "id,label,score\n1,cat,.9\n2,dog,.8\n3,dog,.7\n4,bird,.6"),
    "a label and a confidence without a header": (NUMBERS, "0,0.9\n1,0.8\n1,0.7\n2,0.6"),
    "features beside the labels": (
        "V1,V2,Class,ModelScore,ModelPrediction\n.5,3.1,0,.1,0\n2.5,.1,1,.9,1\n.5,.2,0,.6,1\n"
        "1.5,.2,1,.7,1",
        None,
    ),
    "a loss beside the scores": (
        NAMES,
        "cat,dog,bird,loss\n.8,.1,.1,2.5\n.1,.8,.1,2.5\n.3,.6,.1,2.5\n0,.1,.9,2.5",
    ),
    "a feature beside the probabilities": (
        NAMES,
        "age,cat,dog,bird\n2.5,.8,.1,.1\n2.5,.1,.8,.1\n3.5,.3,.6,.1\n2.5,0,.1,.9",
    ),
    "features with gaps beside marked scores": (
        NAMES,
        "age,fare,p_cat,p_dog,p_bird\n,2.5,.8,.1,.1\n3,1.5,.1,.8,.1\n4,,.3,.6,.1\n5,2,0,.1,.9",
    ),
    "numbered scores out of order": (
        NUMBERS,
        "prob_2,prob_0,prob_1\n.1,.8,.1\n.1,.1,.8\n.1,.3,.6\n.9,0,.1",
    ),
    "marked names": (NAMES, "P(dog),P(cat),P(bird)\n.1,.8,.1\n.8,.1,.1\n.6,.3,.1\n.1,0,.9"),
    "ranks with their scores": (
        NUMBERS,
        "pred_1,prob_1,pred_2,prob_2\n0,.8,1,.1\n1,.8,0,.1\n1,.6,0,.3\n2,.9,1,.1",
    ),
    "a ranked list in one cell": (IDS, "id,label\n1,cat dog\n2,dog cat\n3,dog cat\n4,bird cat"),
    "one-hot below names": (
        "image,dog,cat,bird\na,0,1,0\nb,1,0,0\nc,0,1,0\nd,0,0,1",
        "image,bird,cat,dog\na,.1,.8,.1\nb,.1,.1,.8\nc,.1,.3,.6\nd,.9,0,.1",
    ),
    "one-hot below names that are like headings": (
        "target,top hat,bird\n0,1,0\n1,0,0\n0,1,0\n0,0,1",
        "pred\ntop hat\ntarget\ntarget\nbird",
    ),
    "one-hot below numbers, beside pandas' index": (
        ",1,2,3\n0,1,0,0\n1,0,1,0\n2,1,0,0\n3,0,0,1",
        ",pred\n3,3\n2,2\n1,2\n0,1",
    ),
    "the true labels' heading, with a confidence": (
        "target\n0\n1\n0\n1",
        "target,confidence\n0,.9\n1,.8\n1,.7\n1,.6",
    ),
    "one score for a named class": ("a\nb\na\nb", "prob_a\n0,9\n0,2\n0,3\n0,1"),
    "one score in a pandas series": ("y\n0\n1\n0\n1", "0\n.1\n.9\n.6\n.8"),
    "row numbers before scores": (NUMBERS, "0,.8,.1,.1\n1,.1,.8,.1\n2,.3,.6,.1\n3,0,.1,.9"),
    "booleans and numbers": ("False\nTrue\nFalse\nTrue", "0\n1\n1\n1"),
    "other spellings": ("hot dog\ncat\nhot dog\nowl", "Hot_Dog\ncat.\ncat\nowl"),
    "two files that were joined": (
        IDS.replace("\n3", "\nid,label\n3"),
        "1,cat\n2,dog\n3,dog\n4,bird",
    ),
    "a header in one file": ("species\n" + NAMES, "cat\ndog\ndog\nbird"),
    "numpy.savetxt": ("# label\n0.0e+00\n1.0e+00\n0.0e+00\n2.0e+00", "0\n1\n1\n2"),
    "a spreadsheet": (
        "Results of 2024;;\n;;\nID;True Label;\n1;cat;\n;;\n2;dog;\n3;cat;\n4;bird;",
        'Predictions\n\n"Id","Predicted"\n"1","CAT"\n"2","Dog"\n"3","dog"\n"4","bird"',
    ),
}


@pytest.mark.parametrize("form", READABLE)
def test_readable_files(form):
    result = scored(*READABLE[form])
    assert result["counts"]["counted"] == 4
    assert result["metrics"]["overall_accuracy"] == 0.75
    assert result["metrics"]["top_1_error"] == 0.25


# The files, a part of the message, and the options that then give three of four right.
QUESTIONS = {
    "PyCaret's Label is the prediction": (
        ("Kind,Label,Score\n0,0,0.9\n1,1,0.8\n0,1,0.6\n2,2,0.7", None),
        "--column label=Kind",
        ["--column", "label=Kind"],
    ),
    "a feature that is called Class": (
        ("id,mood,Class\n1,0,1\n2,1,0\n3,0,0\n4,2,1", "id,mood\n1,0\n2,1\n3,1\n4,2"),
        "--column label=mood",
        ["--column", "label=mood"],
    ),
    "a shuffled index beside a count of the rows": (
        (",y\n2,0\n0,1\n3,0\n1,2", ",0\n0,0\n1,1\n2,1\n3,2"),
        "--column id=none",
        ["--column", "id=none"],
    ),
    "a header or a sample": (
        ("species\n" + NAMES, "species\ncat\ndog\ndog\nbird"),
        "may be a header or a sample",
        ["--column", "label=species"],
    ),
    "a sample or a header": (
        ("bird\ncat\ncat\ndog", "bird\ncat\ndog\ndog"),
        "--no-header",
        ["--no-header"],
    ),
    "pandas' heading or a sample": (
        ("0\n0\n1\n0\n2", "0\n0\n1\n1\n2"),
        "--column label=0",
        ["--column", "label=0"],
    ),
    "one-hot rows or two ranks, which are ranks": (
        ("1,0\n0,1\n1,0\n0,1", "0,1\n1,0\n1,0\n1,0"),
        "one-hot marks, or two ranked labels. Give --kind scores or --kind labels",
        ["--kind", "labels"],
    ),
    "one-hot rows or two ranks, which are marks": (
        ("1,0\n0,1\n1,0\n0,1", "1,0\n0,1\n0,1\n0,1"),
        "one-hot marks, or two ranked labels. Give --kind scores or --kind labels",
        ["--kind", "scores"],
    ),
    "one-hot rows or three models": (
        ("1\n0\n0\n1", "0,1,0\n1,0,0\n0,1,0\n0,1,0"),
        "another model's. If so, score one with --column prediction=",
        ["--column", "prediction=2"],
    ),
    "pandas' headings or a one-hot row": (
        ("0,1\n1,0\n0,1\n1,0\n0,1", "0,1\n.9,.1\n.2,.8\n.4,.6\n.3,.7"),
        "If it is a header, name the columns, as in --column label="
        + ('"0,1"' if ON_WINDOWS else "0,1"),
        ["--column", "label=0,1"],
    ),
    "two unknown columns": (
        ("Sex,Stage\nm,0\nf,1\nm,0\nm,2", "0\n1\n1\n2"),
        "--column label=NAME",
        ["--column", "label=stage"],
    ),
    "two models": (
        ("label,pred_a,pred_b\n0,1,0\n1,1,1\n0,2,1\n2,0,2", None),
        "--column prediction=NAME",
        ["--column", "prediction=pred_b"],
    ),
    "one file without a header": (
        ("0,0\n1,1\n0,1\n2,2", None),
        "no header",
        ["--column", "label=1", "--column", "prediction=2"],
    ),
    "one file with unknown headings above 0 and 1": (
        ("Survived,svm\n0,0\n1,1\n0,1\n1,1", None),
        "is both inputs",
        ["--column", "label=1", "--column", "prediction=2"],
    ),
    "a feature or a class": (
        (NAMES, "cat,dog,bird,age\n3.5,1,1,9\n1,3.5,1,9\n1,3.5,1,9\n1,1,3.5,9"),
        "--column score=",
        ["--column", "score=cat,dog,bird"],
    ),
    "a copy of the truth": (
        ("0\n1\n0\n1", "label,score\n0,.1\n1,.9\n0,.6\n1,.8"),
        "may be a copy",
        ["--column", "score=score"],
    ),
    "a copy of the truth in other letters": (
        ("y_true\nno\nyes\nno\nyes", "y_true,confidence\nNO,.1\nYES,.9\nNO,.6\nYES,.8"),
        "may be a copy",
        ["--column", "score=confidence"],
    ),
    "labels against their scores": (
        (NUMBERS, "pred,p0,p1,p2\n0,.8,.1,.1\n1,.8,.1,.1\n1,.8,.1,.1\n2,.8,.1,.1"),
        "--kind labels",
        ["--kind", "labels"],
    ),
    "other ids": (
        (IDS, "id,label\n5,cat\n6,dog\n7,dog\n8,bird"),
        "no row for the id '1'",
        ["--column", "id=none"],
    ),
    "percentages": (("0\n1\n0\n1", "10.5\n90\n60\n80"), "--threshold", ["--threshold", "50"]),
    "classes from 1": ((NUMBERS, "1\n2\n2\n3"), "--shift -1", ["--shift", "-1"]),
    "scores in another order than the marks": (
        ("bird,cat,dog\n0,1,0\n0,0,1\n0,1,0\n1,0,0", ".8,.1,.1\n.1,.8,.1\n.3,.6,.1\n0,.1,.9"),
        "--classes",
        ["--classes", "classes.txt"],
    ),
    "numbers and names": ((NAMES, "0\n1\n1\n2"), "--classes", ["--classes", "classes.txt"]),
}


@pytest.mark.parametrize("case", QUESTIONS)
def test_a_question_names_the_option_that_settles_it(case):
    contents, message, options = QUESTIONS[case]
    write("classes.txt", "cat\ndog\nbird")
    assert message in refusal("classify", *files(*contents))
    assert scored(*contents, *options)["metrics"]["overall_accuracy"] == 0.75


@pytest.mark.parametrize(
    ("labels", "predictions", "message"),
    [
        ("cat\nCat\ndog\ncat", NAMES, "differ only in letter case"),
        (IDS, "id,label\n1,cat\n1,dog\n3,cat\n4,bird", "the id '1' in 2 rows"),
        (IDS, "id,label\n1,cat\n2,\n3,cat\n4,bird", "line 3: the label is missing"),
        (NUMBERS, "1\n1\nNaN\n2", "line 3: 'NaN' marks a missing value"),
        ("0\n1\n0", "score\n0.1\nnan\n0.3", "line 3: a score is missing or NaN"),
        ("0\n1\n0", "0.9,0.1\n0.2,O.8\n0.7,0.3", "line 2: 'O.8' is not a number"),
        (NUMBERS, "0,.8,.1,.1\n1,.1,.8,.1\n1,.3,.6,.1\n2,0,.1,.9", "may hold ids or labels"),
        ("0,1\n1,0", "1\n0", "may hold ids or labels. Add a header, or give --column id=1"),
        ("1\n2\n0", "0,1\n1,2\n2,0", "may hold ids or labels"),
        ("hot dog\nhot_dog\ndog\nhot dog", NAMES, "differ only in"),
        ("0\n1\n0", "1,1,0\n1,1,1\n0,0,0", "another model's"),
        ("a\nb\na", "b,b,a\nb,b,b\na,a,a", "another model's"),
        ("0\n1\n0", ".2,.1\n.9,.7\n.4,.3", "another model's"),
        ("b,a\n0,1\n1,0", "0\n1", "To join numbers and names"),
        ("a\nb", "a,A,b\n.5,.4,.1\n.1,.1,.8", "are of one class"),
        ("1,0,0\n0,1,0", ".9,.1\n.2,.8", "2 columns of scores for 3 classes"),
        ("0 1 1 0", "0 1 0 0", "on one line"),
        ("0 1 2 1 2\n2 0", "0 1 2 2 2\n2 0", "one sample's labels on each line"),
        ("cat dog dog cat", "cat dog cat cat", "on one line"),
        ("id,label\n1,1\n2,1\nTotal,2", None, "line 4 is a row of totals"),
        ("0\n1", "age,fare\n1.5,7.2\n4.5,3.1", "name all their columns with --column score="),
        ("Sex,Survived\n1,0\n0,1\n0,0", "0.1\n0.9\n0.6", "--column label=NAME"),
        ("True\nFalse\nTrue", "score,age\n.8,20\n.1,21\n.9,22", "choose other columns"),
        ("id true label\n1 a\n2 b", "id pred\n2 b\n1 a", "heading of several words in quotes"),
        ("0.5\n0.25", "0\n1", "no column of true labels"),
        (NUMBERS, b"\x80\x02\xff", "not UTF-8 text"),
        (NUMBERS, "1\n2\n".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_damaged_files(labels, predictions, message):
    assert message in refusal("classify", *files(labels, predictions))


@pytest.mark.parametrize(
    "options",
    [
        ["--threshold", "0.5"],
        ["--positive", "cat"],
        ["--shift", "1"],
        ["--top", "9"],
        ["--column", "id=nothing"],
        ["--column", "colour=label"],
        ["--curves", "curves.png"],
        ["--json", "--table", "csv"],
    ],
)
def test_an_option_without_effect_is_refused(options):
    refusal("classify", *files(IDS, IDS), *options)


def test_scores_for_the_labels_minus_1_and_1():
    contents = "-1\n1\n-1\n1", "0.9 0.1\n0.2 0.8\n0.4 0.6\n0.3 0.7"
    assert "--classes" in refusal("classify", *files(*contents))
    result = scored(*contents, "--classes", write("classes.txt", "-1\n1"))
    assert result["metrics"]["overall_accuracy"] == 0.75


def test_the_header_beats_the_order_of_the_class_list():
    classes = write("classes.txt", "cat\ndog\nbird")
    scores = "bird,cat,dog\n.1,.8,.1\n.1,.1,.8\n.1,.3,.6\n.9,0,.1"
    for labels in (NAMES, NUMBERS):
        assert scored(labels, scores, "--classes", classes)["metrics"]["overall_accuracy"] == 0.75


def test_a_class_list_settles_letter_case():
    labels = ["a", "A", "a", "A"]
    assert ce.classify(labels, ["a"] * 4, classes=["a", "A"]).metrics["overall_accuracy"] == 0.5
    assert ce.classify(labels, ["a"] * 4, classes=["a", "b"]).metrics["overall_accuracy"] == 1


@pytest.mark.parametrize("classes", [["2", "0", "1"], {10: "2", 20: "0", 30: "1"}])
def test_a_class_list_names_marks_and_scores_alike(classes):
    result = ce.classify(np.eye(3, dtype=int), np.eye(3) / 2, classes=classes)
    assert (result.classes, result.metrics["overall_accuracy"]) == (["2", "0", "1"], 1)


def test_two_classes_may_share_a_name():
    result = ce.classify([0, 1, 2], [1, 1, 2], classes=["crane", "crane", "hen"])
    assert result.classes == ["crane (0)", "crane (1)", "hen"]
    assert result.metrics["overall_accuracy"] == close(2 / 3)


def test_multi_hot_rows_against_scikit_learn():
    from sklearn.metrics import average_precision_score

    rng = np.random.default_rng(0)
    marks = rng.integers(2, size=(60, 4))
    scores = rng.random(marks.shape) + 0.3 * marks
    result = ce.classify(marks, scores)
    assert result.metrics["mean_average_precision"] == close(average_precision_score(marks, scores))
    assert result.matrix.sum() == marks.any(axis=1).sum() < len(marks)


def test_boxes_whose_corners_are_class_numbers_are_not_several_models():
    labels = "".join(f"{label}\n" for label in range(30))
    guesses = "".join(f"{label} 1 1 9 9\n" for label in [0, *range(29)])
    assert scored(labels, guesses)["metrics"]["top_1_error"] == close(29 / 30)


def test_a_wide_table_is_checked_to_its_last_row():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 50
    scores = rng.random((200, 50))
    pd.DataFrame({"label": labels}).to_csv("truth.csv")
    frame = pd.DataFrame(scores).add_prefix("logit_")
    frame.sample(frac=1, random_state=0).to_csv("mine.csv")
    assert ce.classify("truth.csv", "mine.csv").metrics == close_to(ce.classify(labels, scores))
    frame.iloc[-1, 7] = np.nan
    frame.to_csv("mine.csv")
    assert "line 201" in refusal("classify", "truth.csv", "mine.csv")


def close_to(result):
    return pytest.approx(result.metrics, nan_ok=True)


def test_data_frames_are_read_by_their_headings():
    truth = pd.DataFrame({"id": [7, 8, 9], "species": ["a", "b", "a"]})
    predictions = pd.DataFrame({"id": [9, 8, 7], "species": ["b", "b", "a"]})
    assert ce.classify(truth, predictions).matrix.tolist() == [[1, 1], [0, 1]]


def test_pandas_headings_can_be_chosen():
    options = "--column", "label=0", "--column", "prediction=1"
    result = scored("0,1\n0,0\n1,1\n0,1\n2,2", None, *options)
    assert result["metrics"]["overall_accuracy"] == 0.75


def test_one_data_frame_holds_both_sides():
    frame = pd.DataFrame({"y_true": [0, 1, 0, 1], "score": [0.1, 0.9, 0.6, 0.8]})
    assert ce.classify(frame, frame).metrics["overall_accuracy"] == 0.75


def test_decisions_are_printed_and_in_the_json():
    contents = READABLE["Kaggle's ids, shuffled"]
    assert "Read rows paired by the ids" in run("classify", *files(*contents)).stderr
    assert scored(*contents)["decisions"][0] == {
        "value": "the true labels from column Survived of truth.csv, and not from PassengerId",
        "reason": "no other column is left",
        "option": "columns",
    }


def test_a_plot_cannot_replace_an_input_or_the_other_plot():
    inputs = write("truth.svg", "0\n1"), write("mine.csv", "0.1\n0.9")
    assert "would change the input" in refusal("classify", *inputs, "--plot", "truth.svg")
    assert "same file" in refusal("classify", *inputs, "--plot", "a.png", "--curves", "a.png")


@pytest.mark.parametrize(("classes", "right"), [("ham\nspam", 3), ("True\nFalse", 1)])
def test_true_and_false_beside_numbers_with_a_list_of_classes(classes, right):
    files = write("y.csv", "label\nFalse\nTrue\nTrue\nFalse"), write("p.csv", "pred\n0\n1\n0\n0")
    for sides in (files, files[::-1]):
        options = {"columns": {"label": 1, "prediction": 1}}
        result = ce.classify(*sides, classes=write("names.txt", classes), **options)
        assert result.matrix.shape == (2, 2)
        assert result.matrix.trace() == right
