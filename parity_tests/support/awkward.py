"""Seeded data sets with awkward names and boxes, and their scores from arrays."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import caltech_eval as ce

# With whole pixels and sides that are powers of two, every convention holds a box exactly.
WIDTH = 1024
HEIGHT = 512

CLASS_NAMES = {
    "plain": ("cat", "dog", "bird"),
    "one": ("person",),
    "digits": ("2", "0", "1"),
    "digits from 1": ("1", "2", "3", "10"),
    "repeated": ("crane", "cat", "crane"),
    "two words": ("traffic light", "speed limit 30", "speed limit 50"),
    "both cases": ("K", "k", "Q"),
}
IMAGE_NAMES = {
    "plain": [f"img{number}" for number in range(1, 13)],
    "one": ["only"],
    "numbers": [f"{number:04}" for number in (7, 1, 3, 2, 12)],
    "two folders": [f"{folder}/{number:04}" for folder in ("cam1", "cam2") for number in (1, 2, 3)],
    "spaces": [f"photo {number}" for number in range(1, 6)],
    "many": [f"frame_{number}" for number in range(150)],
}
SIDES = {"mixed": (0.02, 0.5), "large": (0.6, 0.95), "tiny": (0.004, 0.012)}  # of the image's


class Row(NamedTuple):
    image: int
    label: int
    x: int
    y: int
    w: int
    h: int
    score: float | None = None

    def numbers(self, convention):
        x, y, w, h = self.x, self.y, self.w, self.h
        return {
            "xywh": [x, y, w, h],
            "xyxy": [x, y, x + w, y + h],
            "cxcywh": [x + w / 2, y + h / 2, w, h],
            "fractions": [(x + w / 2) / WIDTH, (y + h / 2) / HEIGHT, w / WIDTH, h / HEIGHT],
            "polygon": [
                side / size
                for point in [(x, y + h / 2), (x + w / 2, y), (x + w, y + h), (x + w / 4, y + h)]
                for side, size in zip(point, (WIDTH, HEIGHT), strict=True)
            ],
        }[convention]


@dataclass(frozen=True)
class Awkward:
    classes: tuple[str, ...]
    images: list[str]
    truth: list[Row]
    detections: list[Row]
    order: list[int]  # in which the images are written

    def shuffled(self, seed):
        rng = np.random.default_rng(seed)

        def mixed(items):
            return [items[at] for at in rng.permutation(len(items))]

        rows = {"truth": mixed(self.truth), "detections": mixed(self.detections)}
        return replace(self, order=mixed(self.order), **rows)

    def by_image(self, rows):
        groups = {image: [] for image in self.order}
        for row in rows:
            groups[row.image].append(row)
        return groups.items()

    def scores_from_arrays(self):
        evaluator = ce.Evaluator("generic", boxes="xywh")
        found = dict(self.by_image(self.detections))
        for image, objects in self.by_image(self.truth):
            scores = [row.score for row in found[image]]
            evaluator.update(
                _arrays(found[image]) | {"scores": scores}, _arrays(objects) | {"image_id": image}
            )
        return scores_of(evaluator.compute())


def _arrays(rows):
    boxes = [row.numbers("xywh") for row in rows]
    return {"boxes": boxes, "labels": [f"class {row.label}" for row in rows]}


def scores_of(result):
    rounded = [round(result.value(metric), 9) for metric in ("AP", "MR-2")]
    return *rounded, result.counts


def make_awkward(seed, classes, images, sides, skill=0.8, objects_per_image=3):
    """`skill` is the chance that a detection is on its object, and that it has its class."""
    rng = np.random.default_rng(seed)
    names = CLASS_NAMES[classes]
    image_count = len(IMAGE_NAMES[images])

    def anywhere(image):
        w, h = (rng.uniform(*SIDES[sides], 2) * [WIDTH, HEIGHT]).round().astype(int).tolist()
        x, y = rng.integers([WIDTH - w, HEIGHT - h]).tolist()
        return Row(image, int(rng.integers(len(names))), x, y, w, h)

    def near(row):
        x_shift, y_shift = (rng.uniform(0, 0.1, 2) * [row.w, row.h]).astype(int).tolist()
        label = row.label if rng.random() < skill else int(rng.integers(len(names)))
        return Row(row.image, label, row.x + x_shift, row.y, row.w - x_shift, row.h - y_shift)

    truth = []
    found = []
    for image in range(image_count):
        is_background = image == 1
        objects = [anywhere(image) for _ in range(0 if is_background else objects_per_image)]
        truth += objects
        found += [near(row) if rng.random() < skill else anywhere(image) for row in objects]
        found += [anywhere(image) for _ in range(rng.integers(3))]
    scores = (rng.permutation(len(found)) + 1) / (len(found) + 1)  # distinct, so order is no matter
    found = [row._replace(score=score) for row, score in zip(found, scores.tolist(), strict=True)]
    return Awkward(names, IMAGE_NAMES[images], truth, found, list(range(image_count)))
