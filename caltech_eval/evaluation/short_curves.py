"""A score cut-off in the detector ends the miss-rate curve early, and so raises the miss rate."""

import numpy as np

from caltech_eval.scoring.result import Result


def about_short_curve(result: Result, metric: str | None = None) -> str:
    """Empty unless the curve ends before the last FPPI that the score uses."""
    counts = result.counts
    last_fppi = counts.false_positives / counts.images / len(result.truth.classes)
    could_find_more = len(result.detections) and counts.true_positives < counts.counted
    if not (result.metric(metric).lower_is_better and last_fppi < 1 and could_find_more):
        return ""
    return (
        f"The curve ends at {last_fppi:.3g} false positives per image, and its last miss rate is "
        f"carried on to 1. The lowest score is {np.fmin.reduce(result.detections.score):.4g}"
    )
