"""Seeded boxes in single precision, for Ultralytics' and YOLOv5's own code to score too."""

import numpy as np

SEEDS = range(8)
CLASSES = 5


def scene(seed):
    """For each image, the targets and the detections. Objects lie close, so that they compete."""
    rng = np.random.default_rng(seed)
    images = []
    for _ in range(3 + 6 * seed):
        count = rng.integers(0, 9)
        corner = rng.random((count, 2)) * (12 if seed % 2 else 200)
        boxes = np.c_[corner, corner + 40 + rng.random((count, 2)) * 15]
        labels = rng.integers(0, CLASSES - 1, count)  # the last class has no object
        copied = rng.integers(0, max(count, 1), rng.integers(0, 3 * count + 1))
        found = boxes[copied] + rng.normal(0, 1 + seed % 3, (len(copied), 4))
        is_confused = rng.random(len(copied)) < 0.15
        # In half of the scenes, nothing is taken for the first class.
        confused_with = rng.integers(1, CLASSES, len(copied))
        found_labels = np.where(is_confused, confused_with, np.maximum(labels[copied], seed // 4))
        scores = np.sort(rng.random(len(copied)))[::-1]
        targets = {"boxes": boxes.astype("f4"), "labels": labels}
        images.append(
            (targets, {"boxes": found.astype("f4"), "labels": found_labels, "scores": scores})
        )
    return images
