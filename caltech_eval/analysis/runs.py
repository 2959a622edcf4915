"""Several runs or checkpoints of one method: their order, their mean, and the best."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf, isnan, nan

import numpy as np

from caltech_eval.analysis.summary import Summary
from caltech_eval.boxes import Detections, Ints
from caltech_eval.boxes.images import natural_key
from caltech_eval.errors import InputError
from caltech_eval.messages import listed
from caltech_eval.scoring.protocol import Metric

_NUMBER = re.compile(r"\d+")
_UNTRAINED_SHARE = 0.02  # of the places where the largest run has detections
_PADDING_SHARE = 0.1  # a distributed sampler gives a few images to two processes


@dataclass(frozen=True)
class RunSummary:
    """Of all the detectors on one subset or slice. Each dictionary has a value for every metric."""

    subset: str
    runs: int
    best_detector: str  # by the leading metric on the first subset
    best: dict[str, float]
    mean: dict[str, float]
    sd: dict[str, float]


DetectedImages = dict[str, Ints]  # for each class, the images in which a run has detected it


def places_with_detections(detections: Detections) -> DetectedImages:
    image_count = len(detections.images)
    pairs = np.unique(detections.label * image_count + detections.image)
    label, image = np.divmod(pairs, image_count)
    labels, starts = np.unique(label, return_index=True)
    names = [detections.classes[one] for one in labels.tolist()]
    return dict(zip(names, np.split(image.astype(np.int32), starts[1:]), strict=False))


def refuse_parts_of_one_run(runs: Mapping[str, DetectedImages]) -> None:
    """Runs detect the same classes in the same images. Files per image, video or class do not."""

    def size(path: str) -> int:
        return sum(map(len, runs[path].values()))

    def shared(one: DetectedImages, other: DetectedImages) -> int:
        return sum(np.isin(one[name], other[name]).sum() for name in one.keys() & other.keys())

    largest = max(runs, key=size)
    largest_images = {image for images in runs[largest].values() for image in images.tolist()}
    # A nearly empty file may be an untrained checkpoint, unless the largest too has one image.
    least_size = 0 if len(largest_images) == 1 else max(_UNTRAINED_SHARE * size(largest), 1)
    others = [path for path in runs if path != largest and size(path) >= least_size]
    apart = [
        path for path in others if shared(runs[path], runs[largest]) <= _PADDING_SHARE * size(path)
    ]
    if apart and 2 * len(apart) >= len(others):
        raise InputError(
            f"{listed([largest, *apart], 3)} cover different images or classes, so they are parts "
            "of one run, not several runs. Give the folder of a run's files, or join them in one."
        )


def mean_and_sd(values: Sequence[float]) -> tuple[float, float]:
    """The sample standard deviation, which divides by n - 1. One undefined run gives NaN."""
    sd = float(np.std(values, ddof=1)) if len(values) > 1 else nan
    return float(np.mean(values)), sd


def badness(value: float, lower_is_better: bool) -> float:
    """To sort scores by, the best first and the undefined last."""
    if isnan(value):
        return inf
    return value if lower_is_better else -value


def place_of_best(values: Sequence[float], metric: Metric) -> int:
    """Of equal scores, the first."""
    if all(map(isnan, values)):
        raise InputError(f"{metric.heading} is undefined for every run, so none is the best.")
    return int(np.argmin([badness(value, metric.lower_is_better) for value in values]))


def summarise_runs(summaries: Sequence[Summary], lead: Metric) -> list[RunSummary]:
    of_subset: dict[str, list[Summary]] = {}
    for summary in summaries:
        of_subset.setdefault(summary.part, []).append(summary)
    first_subset = of_subset[summaries[0].part]
    best = place_of_best([one.metrics[lead.key] for one in first_subset], lead)
    made = []
    for subset, runs in of_subset.items():
        mean = {}
        sd = {}
        for key in runs[0].metrics:
            mean[key], sd[key] = mean_and_sd([one.metrics[key] for one in runs])
        made.append(
            RunSummary(subset, len(runs), runs[best].detector, runs[best].metrics, mean, sd)
        )
    return made


def in_order_of_numbers(names: Sequence[str]) -> list[str]:
    """A shell gives epoch10 before epoch2. This undoes that, and moves nothing else."""
    families: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        families.setdefault(_NUMBER.sub("0", name), []).append(place)
    ordered = list(names)
    for places in families.values():
        members = [names[place] for place in places]
        if len(set(map(len, members))) > 1:  # a shell orders numbers of equal length rightly
            for place, name in zip(places, sorted(members, key=natural_key), strict=True):
                ordered[place] = name
    return ordered
