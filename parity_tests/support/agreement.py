"""Comparisons with the references' answers. Each is noted, for the table that ends a run."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

FULL_SCORES = "Full-precision scores"
PRINTED_SCORES = "Printed scores"
CURVES = "Curves"
KINDS = (FULL_SCORES, PRINTED_SCORES, CURVES)


@dataclass
class Notes:
    """What the running test has done, in plain values, which xdist can send between processes."""

    benchmarks: list = field(default_factory=list)  # of the real files that it asked for
    comparisons: list = field(default_factory=list)  # (kind, how many, the largest difference)

    def use(self, benchmark):
        self.benchmarks.append(benchmark)

    def clear(self):
        self.benchmarks = []
        self.comparisons = []


NOTES = Notes()


def largest_difference(ours, answers):
    """null in an answer file stands for NaN, which agrees only with NaN."""
    ours, answers = np.array(ours, dtype=float), np.array(answers, dtype=float)
    if ours.shape != answers.shape:
        return np.inf
    differs = (ours != answers) & ~(np.isnan(ours) & np.isnan(answers))
    differences = np.abs(ours[differs] - answers[differs])
    return float(np.where(np.isnan(differences), np.inf, differences).max(initial=0))


def note_scores(ours, answers, kind):
    difference = largest_difference(ours, answers)
    defined = ~np.isnan(np.array(answers, dtype=float))
    NOTES.comparisons.append((kind, int(defined.sum()), difference))
    return difference


def assert_agrees(ours, answers, tolerance=1e-12, kind=FULL_SCORES):
    """One score or a list of them, as fractions."""
    difference = note_scores(ours, answers, kind)
    assert difference <= tolerance, f"{ours} is not the reference's {answers}"


def assert_printed(ours, printed, scale=100):
    """Our fraction rounds to the printed text, which is a percentage unless the scale is 1."""
    note_scores(ours, float(printed) / scale, PRINTED_SCORES)
    decimals = len(printed.partition(".")[2])
    assert f"{scale * ours:.{decimals}f}" == printed


def assert_curve(ours, answers):
    """Each side is the columns of one curve. They are equal to the last bit."""
    difference = largest_difference(ours, answers)
    NOTES.comparisons.append((CURVES, 1, difference))
    assert difference == 0


def sha256_of(numbers):
    """Of little-endian doubles, row by row. Adding 0 makes a negative zero positive."""
    return hashlib.sha256((np.asarray(numbers) + 0.0).astype("<f8").tobytes()).hexdigest()


def assert_curve_digest(ours, digest, curves=1):
    """A digest can show that curves differ, but not by how much."""
    is_equal = sha256_of(ours) == digest
    NOTES.comparisons.append((CURVES, curves, 0.0 if is_equal else np.inf))
    assert is_equal, "the curve does not have the digest of the reference's"
