"""Results that are not whole: cut short, written twice, or with their classes exchanged.

An absurd score misleads nobody, but a plausible score from half a file does. So these findings are
made on every run, and stop it. Each has a wide margin: no weak detector may be taken for damaged.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from caltech_eval.boxes import Detections
from caltech_eval.boxes.arrays import NOT_FOUND, Bools
from caltech_eval.engine.ranking import run_starts
from caltech_eval.errors import InputError
from caltech_eval.loading.best_reading import Sample
from caltech_eval.messages import counted, listed, option, setting
from caltech_eval.scoring.people import WINDOW_HEIGHT_FACTOR
from caltech_eval.scoring.result import Result

# In 39 complete public result files, the longest stretch holds 1.7% of the counted people.
_LOST_SHARE = 0.05
_FEWEST_LOST_IMAGES = 10  # that have objects
_SOUND_RECALL = 0.3  # on the other images
_BY_CHANCE = 1e-6  # that so many images in a row have no detection

_FEWEST_REPEATED_ROWS = 5
_IMAGES_COMPARED = 200

_FEWEST_OBJECTS = 4  # of a class
_LOST_RECALL = 0.1
_EXCHANGED_SHARE = 0.8
_EXCHANGES_NAMED = 4

_FEWEST_MATCHES = 20
_NEAR_WINDOW = 0.06  # how far the ratio of the heights may be from a window's


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    if_fixed: float | None = None


def damage(result: Result) -> list[Finding]:
    return [
        *missing_files(result.inputs.detections),
        *_silent_stretch(result),
        *_repeated_rows(result),
        *_exchanged_classes(result),
    ]


def refuse_damage(result: Result) -> None:
    if messages := " ".join(finding.message for finding in damage(result)):
        raise InputError(
            f"{result.detector or 'The detector'} looks damaged. {messages} "
            f"To score it as it is, give {option('as_is', True)}."
        )


def missing_files(detections: Detections) -> list[Finding]:
    """dbEval stops on these too."""
    if not detections.without_file:
        return []
    missing = [name for name in detections.images.names if name in detections.without_file]
    if not missing:
        return []
    message = (
        f"It has no file for {counted(len(missing), 'frame')}, such as {missing[0]}. "
        "Write an empty file for a frame without detections."
    )
    return [Finding("missing-files", message)]


def padded_window(result: Result) -> list[Finding]:
    """Such boxes still match, so only the score shows it. It is a doubt, and stops no run."""
    factor = result.rules.values.get("height_factor")
    if factor is None:  # only the pedestrian protocols have one
        return []
    rows, boxes = result.outcomes.matches()
    is_counted = result.outcomes.counted[boxes]
    if is_counted.sum() < _FEWEST_MATCHES:
        return []
    heights = result.detections.xywh[rows[is_counted], 3]
    ratios = np.sort(heights / result.truth.xywh[boxes[is_counted], 3])
    ratio = float(ratios[len(ratios) // 2])  # numpy.median would import numpy.ma, for 5 ms
    size = f"The boxes are {ratio:.2f} times as tall as the people whom they match"
    if abs(ratio * WINDOW_HEIGHT_FACTOR - 1) < _NEAR_WINDOW:
        remedy = setting("height_factor", factor * WINDOW_HEIGHT_FACTOR)
        return [Finding("padded-window", f"{size}, like a padded window. If so, give {remedy}.")]
    if abs(ratio / WINDOW_HEIGHT_FACTOR - 1) < _NEAR_WINDOW:
        remedy = setting("height_factor", factor / WINDOW_HEIGHT_FACTOR)
        cause = "as if a window's padding were taken from boxes that had none"
        return [Finding("padded-window", f"{size}, {cause}. If so, give {remedy}.")]
    return []


def _silent_stretch(result: Result) -> Iterator[Finding]:
    images = result.truth.images
    loaded = result.inputs.detections
    has_detections = np.bincount(loaded.image, minlength=len(loaded.images)) > 0
    if len(loaded.images) != len(images):  # a step has chosen some
        has_detections = has_detections[np.isin(loaded.images.names, images.names)]
    objects = np.bincount(result.truth.image[result.outcomes.counted], minlength=len(images))
    stretch = np.cumsum(run_starts(has_detections))
    lost = np.bincount(stretch, objects * ~has_detections)
    if not lost.any():
        return
    is_within = stretch == lost.argmax()
    lost_images = int(np.count_nonzero(objects[is_within]))
    if lost_images < _FEWEST_LOST_IMAGES or lost.max() < _LOST_SHARE * objects.sum():
        return
    recall = result.counts.true_positives / max(objects[~is_within].sum(), 1)
    chance = _chance_of_stretch(has_detections[objects > 0], lost_images)
    if recall >= _SOUND_RECALL and chance < _BY_CHANCE:
        first, *_, last = np.flatnonzero(is_within).tolist()
        yield Finding(
            "missing-images",
            f"It has no detection in the {last - first + 1:,} images from {images.names[first]} to "
            f"{images.names[last]}, which hold {lost.max() / objects.sum():.0%} of the objects. "
            f"Elsewhere it finds {recall:.0%}. Run the detector on every image, or name the images "
            f"that it ran on with {option('images')}.",
        )


def _chance_of_stretch(has_detections: Bools, length: int) -> float:
    """At most, if the images without detections lay anywhere."""
    drawn = np.arange(length)
    silent = np.count_nonzero(~has_detections)
    return len(has_detections) * float(np.prod((silent - drawn) / (len(has_detections) - drawn)))


def _repeated_rows(result: Result) -> Iterator[Finding]:
    found = result.inputs.detections
    image_count = len(found.images)
    # Only an image in which some one score comes again can have every row twice.
    some_score = np.full(image_count, np.nan)
    some_score[found.image] = found.score
    uses = np.bincount(found.image[found.score == some_score[found.image]], minlength=image_count)
    suspects = np.flatnonzero(uses > 1)
    if not len(suspects):
        return
    is_compared = np.zeros(image_count, dtype=bool)
    step = len(suspects) // _IMAGES_COMPARED + 1
    is_compared[suspects[::step]] = True
    compared = found.take(is_compared[found.image])
    table = np.column_stack([compared.image, compared.label, compared.score, compared.box])
    as_bytes = table.view(f"V{table.itemsize * table.shape[1]}").ravel()
    _, first_row, copies = np.unique(as_bytes, return_index=True, return_counts=True)
    image = compared.image[first_row]
    is_doubled = ~np.isin(image, image[copies == 1])
    names = [found.images.names[at] for at in np.unique(image[is_doubled]).tolist()]
    # One public file, that of Part-CNN on INRIA, has one such image.
    if is_doubled.sum() >= _FEWEST_REPEATED_ROWS and (len(names) > 1 or image_count == 1):
        yield Finding(
            "repeated-rows",
            f"Every row is there twice in some images, such as {listed(names[:2])}. "
            "Was a second run appended to the file? Write it anew.",
        )


def _exchanged_classes(result: Result) -> Iterator[Finding]:
    outcomes = result.outcomes
    objects = outcomes.counted_per_class
    found = np.diff(outcomes.true_positives().class_starts)
    is_lost = (
        (objects >= _FEWEST_OBJECTS)
        & (found < _LOST_RECALL * objects)
        & (outcomes.detections_per_class > 0)
    )
    if is_lost.sum() < 2:
        return
    truth = result.truth.take(outcomes.counted & is_lost[result.truth.label])
    sample = Sample(truth, [result.detections])
    detected_as = sample.fit(result.detections).detection_label
    taken_for = {}
    for label in np.unique(sample.truth.label).tolist():
        labels = detected_as[(sample.truth.label == label) & (detected_as != NOT_FOUND)]
        uses = np.bincount(labels, minlength=1)
        is_consistent = uses.max() >= max(_FEWEST_OBJECTS, _EXCHANGED_SHARE * len(labels))
        if is_consistent and uses.argmax() != label:
            taken_for[label] = int(uses.argmax())
    # Classes are exchanged only if they lead back to one another.
    while strays := taken_for.keys() - set(taken_for.values()):
        taken_for = {label: other for label, other in taken_for.items() if label not in strays}
    if taken_for:
        names = result.truth.classes
        exchanges = [f"{names[other]} on {names[label]}" for label, other in taken_for.items()]
        pairs = listed(exchanges, _EXCHANGES_NAMED)
        yield Finding(
            "wrong-classes",
            f"The boxes of one class lie on the objects of another: {pairs}. Give the detector's "
            f"own list of classes, in its order, with {option('classes')}.",
        )
