"""How often the 95% interval holds the true value, on simulated test sets.

usage: python scripts/interval_coverage.py [--sets 400] [--resamples 1000] [--seed 0]

The true value is the score on a set so large that sampling no longer matters.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

import caltech_eval as ce
from caltech_eval.boxes import ClassList, Images
from caltech_eval.formats.common.frame_names import frame_images

FRAMES = 60  # of a video, as in Caltech's test set
CLASSES = 40
IMAGES = 200  # of a set with rare classes
MANY_VIDEOS = 20_000
MANY_IMAGES = 400_000
NEVER_FOUND = 0.04  # of the people, as for a good detector on Caltech
BOX = np.array([0.0, 0, 10, 10])
GAINS = (0, 0.3)  # of the two detectors, in the standard deviations of a score


def scored(images, classes, objects, false, scores):
    """`objects` and `false` are each an image and a class per box. Every object is detected."""
    image, label = map(np.concatenate, zip(objects, false, strict=True))
    box = BOX + np.outer(np.arange(len(image)), [20, 0, 0, 0])  # no two overlap
    shared = {"images": images, "class_list": ClassList.named(classes)}
    count = len(objects[0])
    truth = ce.GroundTruth(image=image[:count], label=label[:count], box=box[:count], **shared)
    found = ce.Detections(image=image, label=label, box=box, score=scores[0], **shared)
    return [ce.evaluate(truth, replace(found, score=score), "generic") for score in scores]


def boxes_at(rng, rate):
    """The image of each box, where `rate` is the number to expect in each image."""
    return np.arange(len(rate)).repeat(rng.poisson(rate))


def video_set(rng, videos):
    """Videos differ in their crowds, their clutter and their difficulty, for each detector."""
    people = boxes_at(rng, rng.lognormal(-1, 0.8, videos).repeat(FRAMES))
    false = boxes_at(rng, rng.lognormal(0.3, 0.5, videos).repeat(FRAMES))
    video = people // FRAMES
    ease = rng.normal(2, 0.6, videos)[video] + rng.normal(0, 0.9, len(people))
    ease[rng.random(len(people)) < NEVER_FOUND] = -np.inf
    scores = []
    for gain in GAINS:
        own = rng.normal(gain, 0.25, videos)[video] + rng.normal(0, 0.4, len(people))
        scores.append(np.r_[ease + own, rng.normal(0, 1, len(false))])
    images = frame_images(dict.fromkeys(range(videos), FRAMES), step=1)
    return scored(images, ["person"], (people, people * 0), (false, false * 0), scores)


def class_set(rng, image_count):
    """The nth class is n times as rare as the first, and rarer classes are harder."""
    shares = 1 / np.arange(1, CLASSES + 1)
    shares /= shares.sum()
    image = boxes_at(rng, np.full(image_count, 2))
    label = rng.choice(CLASSES, len(image), p=shares)
    false_image = boxes_at(rng, np.full(image_count, 6))
    false_label = rng.choice(CLASSES, len(false_image), p=shares)
    ease = np.linspace(2, 1, CLASSES)[label] + rng.normal(0, 0.9, len(image))
    scores = [
        np.r_[ease + rng.normal(gain, 0.4, len(image)), rng.normal(0, 1, len(false_image))]
        for gain in GAINS
    ]
    images = Images.named([f"image{number}" for number in range(image_count)])
    classes = [f"class{number}" for number in range(CLASSES)]
    return scored(images, classes, (image, label), (false_image, false_label), scores)


CASES = {
    "6 videos": (video_set, 6, MANY_VIDEOS, "MR-2"),
    "16 videos": (video_set, 16, MANY_VIDEOS, "MR-2"),
    "66 videos": (video_set, 66, MANY_VIDEOS, "MR-2"),
    "rare classes": (class_set, IMAGES, MANY_IMAGES, "AP"),
}


def coverage(name, sets, resamples, seed):
    """Of the first detector's score, and of the difference between the two."""
    make, size, large_size, metric = CASES[name]
    rng = np.random.default_rng(seed)
    true_first, true_second = (result.value(metric) for result in make(rng, large_size))
    holds = []
    for _ in range(sets):
        first, second = make(rng, size)
        low, high = ce.interval(first, metric, resamples).interval
        least, most = ce.compare(first, second, metric, resamples).interval
        holds.append([low <= true_first <= high, least <= true_first - true_second <= most])
    return np.mean(holds, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=400)
    parser.add_argument("--resamples", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    measure = partial(coverage, **vars(parser.parse_args()))
    print("| Test set | One score | A difference |\n| --- | ---: | ---: |")
    with ProcessPoolExecutor() as pool:
        for name, (score, difference) in zip(CASES, pool.map(measure, CASES), strict=True):
            print(f"| {name}, {CASES[name][-1]} | {score:.0%} | {difference:.0%} |")


if __name__ == "__main__":
    main()
