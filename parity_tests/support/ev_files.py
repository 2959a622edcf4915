"""Our own outcomes in the layout of the kit's ev files. They show no parity."""

import numpy as np
import scipy.io

import caltech_eval as ce
from support import write


def write_ev(inputs, experiment="Reasonable", name="Generated", change=None, **settings):
    """`change` may edit the lists of each image's rows, for the ground truth and the detections."""
    result = ce.evaluate(*inputs, subset=settings.pop("subset", experiment), **settings)
    truth, found, outcomes = result.truth, result.detections, result.outcomes
    truth_rows = np.c_[truth.xywh, outcomes.truth_outcome]
    found_rows = np.c_[found.xywh, found.score, outcomes.detection_outcome]
    images = range(len(truth.images))
    gtr = [truth_rows[truth.image == image] for image in images]
    dtr = [found_rows[found.image == image] for image in images]
    # evalRes puts the ignored boxes last, and the highest scores first.
    gtr = [rows[np.argsort(rows[:, -1] == -1, kind="stable")] for rows in gtr]
    dtr = [rows[np.argsort(-rows[:, -2], kind="stable")] for rows in dtr]
    if change:
        change(gtr, dtr)
    record = {"stra": name, "stre": experiment}
    record |= {"gtr": np.fromiter(gtr, dtype=object), "dtr": np.fromiter(dtr, dtype=object)}
    path = write(f"results/UsaTest/ev-{experiment}-{name}.mat")
    scipy.io.savemat(path, {"R": record})
    return path
