"""However labels are written, the score is the one from arrays, or the run stops."""

import csv
import io
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import caltech_eval as ce
from support import write

CLASS_NAMES = (
    ("0", "1", "2", "3"),
    ("cat", "dog", "bird", "fox"),
    ("Boeing 737", "Boeing 747", "Airbus 320", "Cessna 172"),
    ("hot dog", "dog", "true frog", "top hat"),
    ("tench, Tinca tinca", "hen", "kite", "great white shark, man-eater"),
    ("1", "A", "7", "B"),
    ("target", "background", "clutter", "None"),
)
ID_FORMS = {
    "": "{}",
    "id": "{}",
    "PassengerId": "9{:02}",
    "File Name": "val/{}.jpg",
    "sample_id": "s{}",
}
TRUE_HEADINGS = ("label", "Species", "y_true", "TRUE LABEL")
PREDICTED_HEADINGS = ("label", "Species", "y_pred", "Predicted Class")
COMPARED = ("overall_accuracy", "kappa", "mean_f1", "top_1_error")
SEEDS = range(400)
MAX_SHARE_OF_REFUSALS = 0.05


class Case(NamedTuple):
    labels: np.ndarray
    predicted: np.ndarray
    files: tuple[str, str]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def save(rng, name, header, rows):
    text = io.StringIO()
    delimiter = pick(rng, ",;\t")
    writer = csv.writer(text, delimiter=delimiter, lineterminator=pick(rng, ("\n", "\r\n")))
    if header and rng.random() < 0.2:
        writer.writerows([["Run 3 of our model"], []])
    writer.writerows([header, *rows] if header else rows)
    write(name, text.getvalue().encode(pick(rng, ("utf-8", "utf-8-sig"))))
    return name


def awkward_case(seed):
    rng = np.random.default_rng(seed)
    names = pick(rng, CLASS_NAMES)
    labels = rng.permutation(np.arange(pick(rng, (8, 12, 40))) % len(names))
    scores = rng.random((len(labels), len(names))) + 0.4 * np.eye(len(names))[labels]
    scores /= scores.sum(axis=1, keepdims=True)
    predicted = scores.argmax(axis=1)

    has_header = rng.random() < 0.7
    true_header = [pick(rng, TRUE_HEADINGS)]
    true_rows = [[names[label]] for label in labels]
    form = pick(rng, ("label", "confidence", "scores") if has_header else ("label", "confidence"))
    header = [pick(rng, PREDICTED_HEADINGS)]
    rows = [[names[label]] for label in predicted]
    if form == "confidence":
        header.append("confidence")
        rows = [[*row, best] for row, best in zip(rows, scores.max(axis=1), strict=True)]
    elif form == "scores":
        order = rng.permutation(len(names))
        prefix = pick(rng, ("", "prob_"))
        header = [prefix + names[column] for column in order]
        rows = scores[:, order].tolist()

    if rng.random() < 0.6:
        heading = pick(rng, list(ID_FORMS))
        true_header.insert(0, heading)
        header.insert(0, heading)
        for number, pair in enumerate(zip(true_rows, rows, strict=True)):
            for row in pair:
                row.insert(0, ID_FORMS[heading].format(number))
        rows = [rows[row] for row in rng.permutation(len(rows))]
    if not has_header:
        true_header = header = []
    files = save(rng, "truth.csv", true_header, true_rows), save(rng, "mine.csv", header, rows)
    return Case(labels, predicted, files)


def is_read(case):
    try:
        result = ce.classify(*case.files)
    except ce.InputError:
        return False
    wanted = ce.classify(case.labels, case.predicted, kind="labels", shift=0)
    assert result.matrix.sum() == len(case.labels)
    for key in COMPARED:
        assert result.metrics[key] == pytest.approx(wanted.metrics[key])
    return True


@given(st.integers(0, 2**32))
def test_the_score_is_that_of_the_arrays_or_the_run_stops(seed):
    is_read(awkward_case(seed))


def test_few_files_are_refused():
    refused = [seed for seed in SEEDS if not is_read(awkward_case(seed))]
    assert len(refused) <= MAX_SHARE_OF_REFUSALS * len(SEEDS)
